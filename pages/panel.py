"""Panel: from a run to a few markers in one locked formula."""

import streamlit as st

from gnnrai.analysis.panel import PanelRun
from gnnrai.names import ALL
from gnnrai.ui import panel_form, panel_results, results

run, _ = results.begin("Panel")
if run.method.is_locked:
    panel_results.show(PanelRun.of(run))
elif ALL in run.gene_sets():
    st.write(
        "A panel is a few markers that an assay can measure, in one locked formula. They are chosen anew inside each "
        "of this run's training folds, so the accuracy that you see is what such a panel has in new samples."
    )
    panel_form.show(run)
else:
    st.info("A panel can be made once the run is finished.")
