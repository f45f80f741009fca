"""Gene: all that the workspace holds about one gene."""

import streamlit as st

from gnnrai.analysis.gene_profile import GeneProfile
from gnnrai.ui import gene_choice, gene_panel, gene_summary

run, gene = gene_choice.begin()
profile = GeneProfile(run, gene) if run else None
if profile:
    gene_summary.finding(profile)
gene_summary.function(gene, profile)
if profile:
    gene_panel.tabs(profile)
else:
    st.header("In other runs", anchor=False)
    gene_panel.other_runs(gene, None)
