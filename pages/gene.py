"""Gene: all that the workspace holds about one gene."""

import streamlit as st

from gnnrai.analysis.gene_profile import GeneProfile
from gnnrai.ui import gene_choice, gene_panel, gene_summary, results

run, gene = gene_choice.begin()
if run:
    profile = GeneProfile(run, gene)
    gene_summary.finding(profile)
    gene_summary.function(gene, profile)
    gene_panel.tabs(profile)
else:
    gene_summary.function(gene, None)
    results.explain_absence(None)
    st.header("In other runs", anchor=False)
    gene_panel.other_runs(gene, None)
