"""How the Predict page begins: with a run, and the cohorts that it is to predict."""

from dataclasses import dataclass

import streamlit as st

from gnnrai.analysis.listing import statuses
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.priors import locate
from gnnrai.names import ALL
from gnnrai.sources import library
from gnnrai.ui import choice, data_panels, navigation, results, widgets
from gnnrai.ui.fields import Form

_COHORTS = "Cohorts to predict"


@dataclass
class _Arrival:
    """`cohort` is the last one that the visitor came with, and `asked` is what the link or the sidebar says now."""

    cohort: str | None = None
    asked: str | None = None


def begin(form: Form) -> tuple[Run, str, list[str]]:
    """The run, its biodomain and the cohorts' names. Without a finished run, the page ends with the way to get one."""
    chosen = choice.current()
    runs = {run.name: run for run in statuses() if ALL in run.gene_sets()}
    st.title("Predict")
    if not runs:
        _explain_absence(chosen)
        st.stop()
    available = library.available(Cohort)
    arrived_with = _arrived_with(form, chosen, available)
    run = chosen.run or _best_suited(list(runs.values()), arrived_with)
    widgets.mark_simulated(run.manifest.about.simulated)

    left, right = st.columns(2)
    with left:
        names = form.several(
            _COHORTS, available, [arrived_with] if arrived_with else [], placeholder="Choose one or more"
        )
        if names != [arrived_with]:
            navigation.set_in_url(samples=None)
    with right:
        widgets.steered_select(
            "Run to apply",
            list(runs),
            run.name if run.name in runs else None,
            lambda name: choice.choose_run(runs[name]),
            format_func=lambda name: f"{name} ({runs[name].task.words.outcome} in {runs[name].spec.cohort})",
        )
    _links()
    if run.name not in runs:
        _say_how_far(run)
        st.stop()
    return run, chosen.gene_set or ALL, names


def _arrived_with(form: Form, chosen: choice.Choice, available: list[str]) -> str | None:
    """The cohort that a link names, or the sidebar's if it has no run. A new one replaces the visitor's last answer."""
    arrival = form.keep("arrival", _Arrival())
    asked = st.query_params.get("samples") or (None if chosen.run else chosen.cohort)
    if asked != arrival.asked and asked in available:
        arrival.cohort = asked
        form.forget(_COHORTS)
    arrival.asked = asked
    return arrival.cohort if arrival.cohort in available else None


def _best_suited(runs: list[Run], cohort: str | None) -> Run:
    """The newest of the runs that find most of their features in the cohort."""
    layers = library.load_cohort(cohort).layers if cohort else {}

    def suitability(run: Run) -> tuple[float, float]:
        features = {name: genes for name, genes in run.features(ALL).items() if name in layers}
        shares = [(locate(genes, layers[name].columns) >= 0).mean() for name, genes in features.items()]
        return round(max(shares, default=0), 1), run.manifest.created

    return max(runs, key=suitability)


def _links() -> None:
    with st.container(horizontal=True):
        navigation.link("Data", "Import new samples", tab=data_panels.IMPORT_TAB)
        navigation.link("Train", "Upload a checkpoint", tab="Upload a checkpoint")


def _say_how_far(run: Run) -> None:
    if run.gene_sets():
        results.note_progress(run)
    else:
        results.explain_absence(run)


def _explain_absence(chosen: choice.Choice) -> None:
    widgets.mark_simulated(chosen.simulated)
    if chosen.run:
        _say_how_far(chosen.run)
    else:
        st.info("Predicting takes a finished run, and there is none yet. Train one on a cohort that has an outcome.")
        navigation.link("Data", "Choose a cohort to train on")
    _links()
