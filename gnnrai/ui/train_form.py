"""The form that starts a run. Each of its sections shows some fields, and returns the spec's values that they set."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gnnrai.analysis import titles
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.data.column_titles import column_title, column_titles
from gnnrai.data.columns import as_text
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design
from gnnrai.data.run_sheet import run_sheet
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import some
from gnnrai.jobs import devices, usual_run
from gnnrai.jobs.choices import preset_adjustment, proposed_spec, suited_to_size, with_preset
from gnnrai.jobs.manage import free_name
from gnnrai.jobs.usual_run import Started
from gnnrai.models.folds import MAX_FOLDS
from gnnrai.models.spec import RunSpec
from gnnrai.models.table import MAIN_METHODS
from gnnrai.pipeline import evidence
from gnnrai.sources.likely_outcome import likely_kind
from gnnrai.store.status import Job
from gnnrai.ui import (
    actions,
    choice,
    column_fields,
    message_bar,
    outcome_fields,
    too_good_panel,
    train_evidence,
    train_priors,
    train_samples,
    train_settings,
    value_fields,
    widgets,
)
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_NAME = "Name of the run"
_AS_IMPORTED = ""
_RANDOM_FOLDS = ""
_MODEL = (
    "A GNN, or graph neural network, learns from each gene together with its neighbours in the gene network. "
    "Every model is scored beside a simple ridge regression."
)


def start_from(run: Run) -> None:
    """Fill the form with a run's settings."""
    start_from_spec(run.spec)


def start_from_spec(spec: RunSpec) -> None:
    """Fill the form with these settings."""
    form = Form("train", spec.cohort)
    form.clear()
    form.keep("template", spec)


@dataclass(frozen=True)
class _Places:
    """Where the fields stand. One field's options follow from another's answer, so they are not asked in this order."""

    outcome: DeltaGenerator
    adjustment: DeltaGenerator
    outcome_details: DeltaGenerator
    priors: train_priors.Places
    remarks: DeltaGenerator
    start: DeltaGenerator
    heading: DeltaGenerator
    model: DeltaGenerator
    inputs: DeltaGenerator
    sections: DeltaGenerator


def _lay_out() -> _Places:
    """The question and the button that starts a run come first. All that has a good default follows them."""
    outcome, adjustment = st.columns(2)
    outcome_details = st.container()
    gene_sets, chosen_sets = st.columns(2)
    remarks = st.container()
    start = st.container()
    heading = st.container()
    model, network = st.columns([3, 2])
    return _Places(
        outcome=outcome.container(horizontal=True),
        adjustment=adjustment,
        outcome_details=outcome_details,
        priors=train_priors.Places(gene_sets, chosen_sets, network),
        remarks=remarks,
        start=start,
        heading=heading,
        model=model.container(horizontal=True),
        inputs=st.container(),
        sections=st.container(),
    )


def _introduce(cohort: Cohort) -> None:
    if cohort.design.label:
        st.write(plain(f"A new run on {cohort.name}. The usual choices are filled in, so you can start at once."))
    else:
        st.write(plain(f"A new run on {cohort.name}."))
        st.info(plain(f"'{cohort.name}' was imported without an outcome. To train on it, choose one of its columns."))
    too_good_panel.show(cohort)


def show(cohort: Cohort) -> None:
    if cohort.samples.columns.empty:
        st.info(plain(f"'{cohort.name}' has no outcome or sample columns, so it can be predicted but not trained on."))
        return
    form = Form("train", cohort.name)
    template: RunSpec | None = form.keep("template", None)
    with st.container():
        _introduce(cohort)
    places = _lay_out()

    earlier = template.outcome if template else None
    with places.outcome:
        kind = _outcome_kind(form, cohort, earlier)
    outcome = None
    if kind != _AS_IMPORTED:
        with places.outcome_details:
            outcome = _other_outcome(form.part("outcome"), cohort, kind, earlier)
        if outcome is None:
            return
    imported = cohort.design.corrections
    with places.sections:
        corrections = template.corrections if template else Corrections()
        corrections = column_fields.ask(form.part("columns"), cohort.samples, imported, corrections, cohort.name)
    with places.outcome_details:
        doubts = form.part("doubts")
        of_outcome = outcome_fields.settle_doubts(doubts, cohort.samples, outcome, imported | corrections)
        declared = [name for name in cohort.design.clinical if not outcome or name not in outcome.columns]
        of_declared = column_fields.settle_doubts(doubts, cohort.samples, declared, imported | corrections)
        if of_outcome is None or of_declared is None:
            return
        corrections |= of_outcome | of_declared
        notes: list[str] = []
        sheet, design = run_sheet(cohort, outcome, corrections, (), notes)
        known = sheet[design.task.is_known(sheet)]
        counts = f"This outcome is known for {len(known)} samples: {design.task.counts(known)}."
        st.caption(plain(" ".join([counts, *notes] if outcome else [counts])))

    usual = proposed_spec(cohort.name, outcome=outcome, corrections=corrections)
    values: dict[str, Any] = {"outcome": usual.outcome, "horizon": usual.horizon}
    if template:
        usual = template if usual.outcome == template.outcome else template.model_copy(update=values)
    with places.outcome:
        values |= _horizon(form.part("horizon of", *design.read_from), usual)
    places.heading.subheader("More choices", anchor=False)
    with places.model:
        model = form.select("Model", MAIN_METHODS, usual.model, format_func=_model_title, help=_MODEL)
    # The priors and settings belong to one model. The samples and columns stay when the model changes.
    start = usual if model == usual.model else proposed_spec(cohort.name, model, outcome, corrections)
    start = start.model_copy(update=usual.model_dump(include={"adjust_for", "covariates", "hold_out"}))
    with places.model:
        start = with_preset(start, train_settings.preset(form.part(model), start), cohort, design)
    values |= train_priors.ask(form.part(model), start, places.priors)
    if not template:
        with_priors = suited_to_size(start.model_copy(update=values), cohort)
        start = start.model_copy(update={"ensemble": with_priors.ensemble, "settings": with_priors.settings})
    values |= _columns(form, cohort, design, usual.model_copy(update={"adjust_for": start.adjust_for}), places)
    used = [*values["adjust_for"], *values["covariates"]]
    with places.remarks:
        _point_out_unadjusted(cohort, design, start, used)
        of_used = column_fields.settle_doubts(doubts, cohort.samples, used, imported | corrections)
    if of_used is None:
        return
    values["corrections"] = corrections | of_used
    with places.sections:
        values |= train_samples.ask(form.part("samples"), cohort, sheet, design, usual, places.remarks)
        values |= value_fields.ask(form, cohort, usual, values, places.remarks)
        values["evidence"] = train_evidence.ask(form.part("evidence"), usual)
        settings, job = train_settings.ask(form, start)
    with places.start:
        _start_button(form, cohort, start, values | settings, job)


def _model_title(model: str) -> str:
    return MAIN_METHODS[model].words.summary


def _outcome_kind(form: Form, cohort: Cohort, earlier: OutcomeChoice | None) -> str:
    kinds = {kind: task.title for kind, task in TASKS.items()}
    guess = _AS_IMPORTED
    if cohort.design.label:
        kinds = {_AS_IMPORTED: f"As imported: {cohort.design.task.words.outcome}", **kinds}
    else:
        guess = likely_kind(cohort.samples) or ""
    explanation = "What you want to find markers of. Any column of the sample sheet can be the outcome of a run."
    return form.select("Outcome", kinds, earlier.kind if earlier else guess, format_func=kinds.get, help=explanation)


def _other_outcome(form: Form, cohort: Cohort, kind: str, earlier: OutcomeChoice | None) -> OutcomeChoice | None:
    """The columns that decide the folds are not offered."""
    design = cohort.design
    sheet = cohort.samples[[name for name in cohort.samples if name not in (design.group, design.split)]]
    return outcome_fields.ask(form, kind, sheet, lambda name: as_text(sheet[name]), earlier, design.outcome_names)


def _horizon(form: Form, start: RunSpec) -> dict[str, Any]:
    if not start.horizon:
        return {}
    explanation = "The time at which accuracy is judged: who had the event by then, and who was followed for longer."
    horizon = form.number(
        "Horizon, in months", start.horizon, min_value=0.1, step=6.0, format="%g", help=explanation, width=160
    )
    return {"horizon": horizon}


def _columns(form: Form, cohort: Cohort, design: Design, start: RunSpec, places: _Places) -> dict[str, Any]:
    """`design` has the run's outcome. The one that was imported can be adjusted for, but is never fed to a model."""
    taken = (*design.outcome_names, design.group, design.split)
    columns = [name for name in cohort.samples if name not in taken]
    inputs = [name for name in columns if name not in cohort.design.outcome_names]
    title = partial(column_title, cohort=cohort.name)
    with places.adjustment:
        explanation = "Take out what these columns explain, such as age, so that the findings cannot come from them."
        adjust_for = form.several(
            "Adjust for", columns, start.adjust_for, format_func=title, help=explanation, placeholder="Nothing"
        )
    left, middle, right = places.inputs.columns(3)
    with left:
        explanation = "The kinds of measurement to use."
        layers = form.several(
            "Layers", cohort.layers, start.layers, format_func=titles.layer, help=explanation, placeholder="Choose some"
        )
    with middle:
        explanation = "Give these columns to the model beside the genes. Never choose one that defines the outcome."
        covariates = form.several(
            "Covariates", inputs, start.covariates, format_func=title, help=explanation, placeholder="None"
        )
    with right:
        hold_out = _hold_out(form, cohort, design, start)
    return {"layers": layers, "adjust_for": adjust_for, "covariates": covariates, "hold_out": hold_out}


def _point_out_unadjusted(cohort: Cohort, design: Design, start: RunSpec, used: list[str]) -> None:
    """A visitor's own choice of columns stays when the preset changes."""
    left_in = preset_adjustment(cohort, design, start.method, start.preset, used)
    if left_in:
        st.caption(plain(f"The paper also adjusts for {some(column_titles(left_in, cohort.name))}."))


def _hold_out(form: Form, cohort: Cohort, design: Design, start: RunSpec) -> str | None:
    taken = (*design.outcome_names, *cohort.design.outcome_names, design.group, design.split)
    counts = cohort.samples.nunique()
    columns = [name for name in counts.index[counts.between(2, MAX_FOLDS)] if name not in taken]
    explanation = (
        "A model is scored on samples that it never trained on. Leaving out one site, batch or study at a time shows "
        "whether it works somewhere new."
    )
    ways = {_RANDOM_FOLDS: f"The test rows of {design.split}" if design.split else "Random samples, in turn"}
    ways |= {name: f"Each {column_title(name, cohort.name)} in turn" for name in columns}
    column = form.select("Hold out", ways, start.hold_out or _RANDOM_FOLDS, format_func=ways.get, help=explanation)
    return column or None


def _start_button(form: Form, cohort: Cohort, start: RunSpec, values: dict[str, Any], job: Job) -> None:
    usual_name = f"{cohort.name} run"

    def started(result: Started) -> None:
        form.forget(_NAME)
        choice.choose_new_run(result.run)
        if result.warning:
            message_bar.post(result.warning, warning=True)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = form.text(_NAME, placeholder=free_name(usual_name), width=320)
        actions.button(
            "Start training",
            f"train {cohort.name} {cohort.checksum}",
            partial(_submit, start, values, name or usual_name, job),
            started,
            type="primary",
            icon=":material/play_arrow:",
            disabled=not values["layers"],
        )
    if not values["layers"]:
        st.info("Choose at least one layer, under More choices.")
    place = plain(devices.describe(job.device, scheduler=job.scheduler))
    st.caption(f"Trains on: {place}. You can close this tab: training goes on while gnnrai is open.")


def _submit(start: RunSpec, values: dict[str, Any], name: str, job: Job) -> Started:
    settings = start.settings.checked(**values.get("settings", dict(start.settings)))
    named = evidence.named(values["evidence"])
    spec = RunSpec.checked(**dict(start) | values | {"settings": settings, "evidence": named})
    return usual_run.start(spec, name, job, widgets.fetch)
