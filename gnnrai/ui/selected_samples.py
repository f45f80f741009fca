"""Selecting samples on an embedding, to compare them with the rest or to leave them out of a new run."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st

from gnnrai.analysis.chosen_samples import compare_samples
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.errors import counted
from gnnrai.jobs.choices import proposed_spec
from gnnrai.names import SAMPLE_ID
from gnnrai.plots.samples import samples_at
from gnnrai.plots.theme import Drawing
from gnnrai.ui import background, downloads, group_tables, navigation, run_panels, train_form, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_MOST_LISTED = 20
_MOST_OFFERED = 5000


@dataclass
class Selection:
    """It outlasts the plots, so that the same samples stay marked in another colouring, method or model.

    A new `version` makes each plot a new widget, which forgets its own lasso. `is_adjusted` is whether the plot on
    which they were selected shows adjusted values, since that is where their genes are then compared.
    """

    ids: list[str] = field(default_factory=list)
    version: int = 0
    is_adjusted: bool = True

    @classmethod
    def of(cls, cohort: str) -> "Selection":
        return Form("embeddings", cohort).keep("selection", cls())

    def replace(self, ids: list[str]) -> None:
        self.ids = ids
        self.version += 1


def figure(drawing: Drawing, selection: Selection, is_adjusted: bool = True) -> None:
    """An embedding on which a lasso selects samples."""
    drawing.update_layout(dragmode="lasso")
    rows = drawing.table.index.get_indexer(selection.ids)
    if (rows >= 0).any():
        marked = set(rows.astype(str))
        for trace in drawing.data:
            trace.selectedpoints = [place for place, row in enumerate(trace.ids) if row in marked]
    key = f"{drawing.title} {selection.version}"
    state = widgets.figure(drawing, key, on_select="rerun", selection_mode="lasso")
    places = [(point["curve_number"], point["point_index"]) for point in state.selection.points]
    if places:
        selection.replace(list(samples_at(drawing, places)))
        selection.is_adjusted = is_adjusted
        st.rerun()


def panel(
    selection: Selection, cohort: Cohort, run: Run | None, among: pd.Index, adjust_for: tuple[str, ...] = ()
) -> None:
    """What can be done with the selected samples. `among` are those in the plot."""
    ids = list(among.intersection(selection.ids, sort=False))
    if ids:
        st.subheader(f"{counted(len(ids), 'sample')} selected")
    if len(ids) <= _MOST_LISTED and len(among) <= _MOST_OFFERED:
        _list(selection, among, ids)
    if not ids:
        return
    with st.container(horizontal=True):
        if cohort.design.label and st.button("Leave them out of a new run", icon=":material/person_remove:"):
            _open_train(cohort, run, ids)
        st.button("Clear the selection", on_click=selection.replace, args=([],), icon=":material/deselect:")
        downloads.csv(pd.DataFrame({SAMPLE_ID: ids}), "selected samples", cohort.about.simulated, "Download their ids")
    st.caption("Leave a sample out for a technical reason only. Leaving out those that disagree flatters any model.")
    with widgets.errors_in_place():
        _comparison(cohort, ids, among, adjust_for if selection.is_adjusted else ())


def _list(selection: Selection, among: pd.Index, ids: list[str]) -> None:
    """For a keyboard or a phone, and to correct a lasso."""
    key = f"selected samples {selection.version} {len(among)}"
    st.multiselect(
        "Selected samples",
        among,
        ids,
        key=key,
        on_change=lambda: selection.replace(st.session_state[key]),
        placeholder="Select samples by name",
        label_visibility="collapsed",
    )


def _open_train(cohort: Cohort, run: Run | None, ids: list[str]) -> None:
    """The form starts from the chosen run, or else from the cohort's defaults."""
    spec = run.spec if run and not run.method.is_locked else proposed_spec(cohort.name)
    dropped = tuple(dict.fromkeys([*spec.drop.get(SAMPLE_ID, ()), *ids]))
    train_form.start_from_spec(spec.model_copy(update={"drop": spec.drop | {SAMPLE_ID: dropped}}))
    st.session_state[run_panels.TAB_KEY] = run_panels.FORM_TAB
    st.switch_page(navigation.page("Train"))


def _comparison(cohort: Cohort, ids: list[str], among: pd.Index, adjust_for: tuple[str, ...]) -> None:
    compare = partial(compare_samples, cohort, ids, among=list(among), adjust_for=adjust_for)
    key = ("comparison", cohort.name, cohort.checksum, tuple(ids), tuple(among), adjust_for)
    comparison = background.result(key, compare, "Comparing them with the rest...")
    if comparison is None:
        return
    st.write(plain(comparison.summary()))
    st.markdown("**Sample columns**")
    st.caption("A p means nothing for a column that guided your choice: the colours, or the outcome of a model.")
    group_tables.columns(comparison.columns, "selected samples' columns", cohort)
    st.markdown("**Genes, after adjustment**" if adjust_for else "**Genes**")
    group_tables.genes(comparison.genes, "selected samples' genes", cohort)
