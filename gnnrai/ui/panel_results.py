"""A panel's accuracy, markers, stand-ins and formula."""

from functools import partial

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import confounding, findings, panel_findings, panel_formula, titles
from gnnrai.analysis.panel import PanelRun
from gnnrai.ui import downloads, navigation, panel_form, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain


def show(panel: PanelRun) -> None:
    if panel.manifest.not_held_out:
        st.warning(plain(panel.manifest.not_held_out))
    if panel.is_found:
        markers, *details = panel_findings.sentences(panel)
        widgets.lead(
            markers
            if panel.manifest.not_held_out
            else f"{markers} {widgets.cached(findings.verdict_sentences, panel)[0]}"
        )
        st.write(plain(" ".join(details)))
    else:
        st.warning(panel_findings.NO_PANEL)
    tabs = {"Accuracy": _accuracy}
    if panel.is_found:
        tabs |= {"Markers": _markers, "Stand-ins": _stand_ins, "Formula": _formula}
    tabs["Another panel"] = _another
    widgets.tabs("panel tab", {title: partial(draw, panel) for title, draw in tabs.items()})


def _accuracy(panel: PanelRun) -> None:
    accuracy, *comparisons = widgets.cached(findings.verdict_sentences, panel)
    if panel.manifest.not_held_out or not panel.is_found:
        st.write(plain(accuracy.removeprefix(panel.manifest.not_held_out).strip()))
    widgets.bullets(comparisons)
    warning = confounding.confounding_warning(panel)
    if warning:
        st.warning(plain(warning))
    metrics = panel.task.metrics
    metric = Form("panel").select("Measure", metrics, format_func=lambda name: metrics[name].title, width=260)
    widgets.figure(widgets.cached(plots.panel_sizes, panel, metric))
    if panel.manifest.notes:
        st.caption(plain(" ".join(titles.notes(panel))))


def _markers(panel: PanelRun) -> None:
    markers = panel.markers()
    unused = [column for column in ("forced", "reference") if not markers[column].any()]
    terms = panel_findings.terms(panel)
    order = list(markers.columns.drop(unused))
    widgets.table(markers, "panel", panel.manifest.about.simulated, terms=terms, column_order=order)
    widgets.figure(widgets.cached(plots.panel_selections, panel))


def _stand_ins(panel: PanelRun) -> None:
    st.write(
        "If a marker cannot be assayed, these follow it most closely. A stand-in needs a weight of its own, so do not "
        "swap it into the formula: under Another panel, name the marker in Must not hold."
    )
    stand_ins = panel.stand_ins()
    if len(stand_ins):
        widgets.table(stand_ins, "stand-ins", panel.manifest.about.simulated, terms=panel_findings.terms(panel))
    markers = panel.markers().merge(stand_ins, "left", ["gene", "layer"])
    alone = markers.loc[markers["stand_in"].isna(), "gene"]
    if len(alone):
        st.caption(plain(f"No candidate has a correlation of 0.5 with: {', '.join(alone)}."))


def _formula(panel: PanelRun) -> None:
    from gnnrai.exports.workbook import workbook

    st.write("The workbook scores one sample from the panel's own measurements, just as Predict does.")
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.button("Download the workbook", partial(workbook, panel), panel.name, ".xlsx", type="primary")
        navigation.link("Predict", "Predict or validate in other samples")
    st.markdown("\n".join(f"1. {plain(step)}" for step in panel_formula.steps(panel)))
    constants = panel_formula.constants(panel)
    order = list(constants.columns.drop(["selected_share", "forced", "reference", "units"]))
    terms = panel_findings.terms(panel)
    widgets.table(constants, "panel formula", panel.manifest.about.simulated, terms=terms, column_order=order)
    st.caption(plain(" ".join(panel_findings.caveats(panel))))


def _another(panel: PanelRun) -> None:
    source = panel.source()
    if source is None:
        st.info(plain(f"The run '{panel.settings.source}', from which this panel was made, is not in this workspace."))
    else:
        panel_form.show(source, like=panel)
