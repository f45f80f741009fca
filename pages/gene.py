"""Gene: all that the workspace holds about one gene."""

import streamlit as st

from gnnrai.names import ALL
from gnnrai.ui import gene_panel, gene_views

run, _ = gene_views.begin("Gene")
rows = run.biomarkers()
rows = rows[rows["gene"] == st.query_params.get("gene", rows["gene"][0])]
if rows.empty:
    st.info("This run did not measure that gene.")
else:
    gene_panel.show(run, ALL, rows.iloc[0])
