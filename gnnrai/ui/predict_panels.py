"""The Predict page's panels. The models run in a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import glossary, kept_validations
from gnnrai.analysis.clinical.terms import patient_terms
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction, verdict
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title
from gnnrai.data.columns import as_text
from gnnrai.data.tasks.readings import Prevalence
from gnnrai.jobs.pool import in_worker
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.sources import library
from gnnrai.ui import downloads, validation_panels, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_RANK = "The rank of its score among these samples, from 0 to 1"


@st.cache_resource(max_entries=32, show_spinner="Applying the models...")
def _apply(function: str, key: str, arguments: tuple[Any, ...], _run: Run, _cohort: Cohort) -> Any:
    return in_worker("predict", function, _run, _cohort, *arguments)


@dataclass(frozen=True)
class Request:
    """A run, and the samples that it is to be applied to."""

    run: Run
    cohort: Cohort
    keep: selection.Rules
    rescale: bool

    @property
    def key(self) -> str:
        cohort = self.cohort
        run = self.run
        return repr(
            (run.path, run.manifest.created, cohort.name, cohort.checksum, cohort.design, self.keep, self.rescale)
        )

    def prediction(self) -> Prediction:
        return _apply("predict", self.key, (self.keep, self.rescale), self.run, self.cohort)

    def explanation(self, sample: str, gene_set: str) -> pd.DataFrame:
        return _apply("explain", self.key, ([sample], self.keep, self.rescale, gene_set), self.run, self.cohort)


def keep_rules(form: Form, name: str) -> dict[str, list[str]]:
    """Which of a cohort's samples to predict. No rule means all of them."""
    sheet = library.load_cohort(name).samples
    columns = [column for column in sheet if 1 < sheet[column].nunique() <= selection.MAX_GROUPS]
    if not columns:
        return {}
    left, right = st.columns(2)
    with left:
        column = form.optional(
            "Only samples by", columns, nothing="All samples", title=partial(column_title, cohort=name)
        )
    if column is None:
        return {}
    with right:
        values = form.several(
            plain(f"Where {column_title(column, name)} is"), as_text(sheet[column].dropna().sort_values()).unique()
        )
    return {column: values} if values else {}


def notes(request: Request) -> None:
    """Every layer has a note on how many of its genes were found. Any further one is a warning."""
    prediction = request.prediction()
    if len(prediction.notes) > len(request.run.manifest.layers):
        st.warning("\n- ".join(map(plain, [f"On {prediction.cohort}:", *prediction.notes])))
    else:
        st.caption(plain(" ".join([f"{prediction.cohort}.", *prediction.notes])))
    if not request.run.manifest.about.simulated:
        widgets.mark_simulated(prediction.simulated)


def validation(form: Form, known: Sequence[Request]) -> None:
    """For cohorts whose outcomes are known."""
    internal = []
    for request in known:
        prediction = request.prediction()
        if len(kept_validations.external_ids(prediction)) < kept_validations.FEWEST:
            internal.append(prediction)
            continue
        with widgets.errors_in_place():
            validation_panels.of_prediction(
                form.part("validation", prediction.cohort), request.run, prediction, request.key
            )
    _by_gene_set_and_group(form, known, internal)


def _by_gene_set_and_group(form: Form, requests: Sequence[Request], without_summary: Sequence[Prediction]) -> None:
    run = requests[0].run
    known = [request.prediction() for request in requests]
    left, right = st.columns(2)
    with left:
        metrics = run.task.metrics
        measures = [name for name in known[0].measures if metrics[name].chance is not None]
        metric = form.select("Measure", measures, format_func=lambda name: metrics[name].title)
    with right:
        explanation = "Such as a brain region or a site."
        by = form.optional(
            "Split by",
            _shared_columns(known),
            nothing="Whole cohorts",
            title=partial(column_title, cohort=known[0].cohort),
            help=explanation,
        )
    for prediction in without_summary:
        widgets.lead(verdict(prediction, metric))
    table = pd.concat(widgets.remember(Prediction.validation, each.key, each.prediction(), by) for each in requests)
    if len(table):
        simulated = any(prediction.simulated for prediction in known)
        from gnnrai.plots.validation import marked_if_internal

        widgets.figure(marked_if_internal(plots.validation_grid(run, table, metric, simulated), known))
        downloads.csv(table, "validation", simulated, "Download all measures as CSV")


def _shared_columns(predictions: Sequence[Prediction]) -> list[str]:
    """The columns by which every one of the cohorts can be split."""
    first, *others = (selection.grouping_columns(prediction.samples, prediction.design) for prediction in predictions)
    return [column for column in first if all(column in columns for columns in others)]


def _prevalence(form: Form, prediction: Prediction, gene_set: str) -> Prevalence:
    """A field for each class but the first, which takes the rest. None while they hold the run's own shares."""
    shares = {} if prediction.ranked else prediction.readings[gene_set].shares()
    guesses = {name: min(max(round(100 * share, 1), 0.1), 99.9) for name, share in list(shares.items())[1:]}
    explanation = "How common it is among people like those who are tested. A probability means nothing without this."
    limits = {"min_value": 0.01, "max_value": 99.99, "step": 1.0, "format": "%g", "width": 260}
    with st.container(horizontal=True):
        percents = {
            name: form.number(f"Prevalence of {plain(name)}, in %", guess, help=explanation, **limits)
            for name, guess in guesses.items()
        }
    return None if percents == guesses else {name: percent / 100 for name, percent in percents.items()}


def samples(form: Form, request: Request, gene_set: str) -> None:
    """What each score says stands first. Samples that no model may score come last."""
    prediction = request.prediction()
    prevalence = _prevalence(form, prediction, gene_set)
    table = prediction.table(gene_set, prevalence).sort_values("score", key=pd.Series.isna, kind="stable")
    st.write(plain(prediction.meaning(gene_set, prevalence)))
    run = request.run
    cautions = widgets.remember(
        kept_validations.cautions, (run.path, run.manifest.created, kept_validations.stamps(run)), run
    )
    if cautions:
        st.warning(plain(" ".join(cautions)))
    terms = patient_terms(prediction.design)
    columns = [name for name in terms if name in table]
    if "call" not in table and "predicted" in table:
        columns.insert(0, "predicted")
    state = widgets.table(
        table,
        f"predictions {prediction.cohort}",
        prediction.simulated,
        score=_RANK if prediction.ranked else None,
        column_order=[SAMPLE_ID, *columns],
        terms=glossary.run_terms(run) | terms,
        key=f"predicted {prediction.cohort} {request.keep}",
        on_select="rerun",
        selection_mode="single-row-required",
        height=280,
    )
    st.caption("Tick a row to see what moves that sample's score.")
    _one_sample(request, table[SAMPLE_ID].iloc[next(iter(state.selection.rows), 0)], gene_set)
    if len(columns) + 1 < table.shape[1]:
        name = f"predictions {prediction.cohort} in full"
        downloads.csv(table, name, prediction.simulated, "Download the predictions with every column")
    with st.expander("Genes found, by gene set"):
        coverage = prediction.coverage.replace({"gene_set": {ALL: run.title(ALL)}})
        widgets.table(coverage, f"coverage {prediction.cohort}", prediction.simulated)


def _one_sample(request: Request, sample: str, gene_set: str) -> None:
    from gnnrai.plots.validation import survival_curve

    prediction = request.prediction()
    attributions = request.explanation(sample, gene_set)
    if attributions.empty:
        st.info("No model may score this sample: it lacks their layers, or all of them trained on it.")
        return
    places = st.columns(2 if prediction.has_curves else 1)
    with places[0]:
        widgets.figure(plots.explanation(request.run, attributions, simulated=prediction.simulated))
    if prediction.has_curves:
        with places[1]:
            widgets.figure(survival_curve(prediction, sample, gene_set))
    downloads.csv(attributions, f"explanation {sample}", prediction.simulated, "Download all its genes")
