"""Report: the run for a paper, and as one file to keep or share."""

from functools import partial

import streamlit as st

from gnnrai.analysis.caveats import caveats
from gnnrai.exports.bundle import save_bundle
from gnnrai.exports.command import command
from gnnrai.exports.methods import methods
from gnnrai.exports.report import report_page
from gnnrai.names import ALL
from gnnrai.ui import downloads, results, widgets
from gnnrai.ui.widgets import plain

run, _ = results.begin("Report")
if ALL not in run.gene_sets():
    st.stop()

left, right = st.columns(2, border=True)
with left:
    st.markdown("**The report**")
    st.write("Findings, caveats, figures, baselines and methods, as one page that opens offline. It names no sample.")
    downloads.button("Download the report", partial(report_page, run), f"{run.name} report", ".html", type="primary")
with right:
    st.markdown("**Everything, as a zip**")
    st.write("The report, tables, figures and checkpoint, your imported data, and the command that reproduces the run.")
    downloads.button("Download the zip", downloads.written(save_bundle, run), run.name, ".zip", sample_level=True)

st.header("Caveats", anchor=False)
widgets.bullets(widgets.cached(caveats, run))

st.header("Methods", anchor=False)
st.caption("Written for your paper, from what this run really did.")
written = widgets.cached(methods, run)
for heading, text in written.sections.items():
    st.markdown(f"**{heading}.** {plain(text)}")
st.caption("\n".join(f"1. {plain(reference, links=True)}" for reference in written.references))
downloads.button("Download as text", written.text, f"{run.name} methods", ".txt")

with st.expander("The command that reproduces this run"):
    st.code(command(run), None, wrap_lines=True)
