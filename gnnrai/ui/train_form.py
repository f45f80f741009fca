"""The form that starts a run. Each of its sections shows some fields, and returns the spec's values that they set."""

from functools import partial
from typing import Any

import streamlit as st

from gnnrai.analysis.run import Run
from gnnrai.data import too_good
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import as_text
from gnnrai.data.corrections import Corrections
from gnnrai.data.design import Design
from gnnrai.data.priors import GeneSets, Network
from gnnrai.data.run_sheet import run_sheet
from gnnrai.data.tasks import TASKS
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.errors import some
from gnnrai.jobs import devices, queue
from gnnrai.jobs.choices import preset_adjustment, proposed_spec, with_preset
from gnnrai.jobs.manage import free_name
from gnnrai.models.folds import MAX_FOLDS
from gnnrai.models.spec import RunSpec, can_connect
from gnnrai.models.table import MAIN_METHODS
from gnnrai.names import CORRELATION, INFERRED, NO_GENE_SETS
from gnnrai.pipeline import evidence
from gnnrai.sources import catalogue, library
from gnnrai.sources.likely_outcome import likely_kind
from gnnrai.store.status import Job
from gnnrai.ui import (
    actions,
    choice,
    column_fields,
    outcome_fields,
    train_evidence,
    train_samples,
    train_settings,
    value_fields,
    widgets,
)
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_NAME = "Name of the run"
_PRIOR_TITLES = {
    NO_GENE_SETS: "None: one graph of each layer",
    CORRELATION: "Correlations in the training samples",
    INFERRED: "Inferred from the training samples (no motif pruning)",
}
_AS_IMPORTED = ""
_RANDOM_FOLDS = ""


def start_from(run: Run) -> None:
    """Fill the form with a run's settings."""
    form = Form("train", run.spec.cohort)
    form.clear()
    form.keep("template", run.spec)


def show(cohort: Cohort) -> None:
    form = Form("train", cohort.name)
    template: RunSpec | None = form.keep("template", None)
    st.write(plain(f"A new run on {cohort.name}. Choose another cohort in the sidebar, or on the Data page."))
    if cohort.samples.columns.empty:
        st.info(plain(f"'{cohort.name}' has no outcome or sample columns, so it can be predicted but not trained on."))
        return
    if not cohort.design.label:
        st.info(plain(f"'{cohort.name}' was imported without an outcome. To train on it, choose one of its columns."))

    with st.container():
        for sentence in widgets.remember(too_good.warnings, cohort.checksum, cohort):
            st.warning(plain(sentence))

    first_row = st.container(horizontal=True)
    earlier = template.outcome if template else None
    with first_row:
        kind = _outcome_kind(form, cohort, earlier)
    outcome = None
    imported = cohort.design.corrections
    corrections = template.corrections if template else Corrections()
    # The container stays, so that the other fields keep their place when the kind changes.
    with st.container():
        if kind != _AS_IMPORTED:
            outcome = _other_outcome(form.part("outcome"), cohort, kind, earlier)
            if outcome is None:
                return
        corrections = column_fields.ask(form.part("columns"), cohort.samples, imported, corrections)
        doubts = form.part("doubts")
        of_outcome = outcome_fields.settle_doubts(doubts, cohort.samples, outcome, imported | corrections)
        declared = [name for name in cohort.design.clinical if not outcome or name not in outcome.columns]
        of_declared = column_fields.settle_doubts(doubts, cohort.samples, declared, imported | corrections)
        if of_outcome is None or of_declared is None:
            return
        corrections |= of_outcome | of_declared
        notes: list[str] = []
        sheet, design = run_sheet(cohort, outcome, corrections, (), notes)
        if outcome:
            known = sheet[design.task.is_known(sheet)]
            counts = f"This outcome is known for {len(known)} samples: {design.task.counts(known)}."
            st.caption(plain(" ".join([counts, *notes])))

    usual = proposed_spec(cohort.name, outcome=outcome, corrections=corrections)
    values: dict[str, Any] = {"outcome": usual.outcome, "horizon": usual.horizon}
    if template:
        usual = template if usual.outcome == template.outcome else template.model_copy(update=values)
    with first_row:
        model = form.select("Model", MAIN_METHODS, usual.model, format_func=_model_title)
        values |= _horizon(form.part("horizon of", *design.read_from), usual)
    # The priors and settings belong to one model. The samples and columns stay when the model changes.
    start = usual if model == usual.model else proposed_spec(cohort.name, model, outcome, corrections)
    start = start.model_copy(update=usual.model_dump(include={"adjust_for", "covariates", "hold_out"}))
    with first_row:
        start = with_preset(start, train_settings.preset(form.part(model), start), cohort, design)
    values |= _priors(form.part(model), start)
    values |= _columns(form, cohort, design, usual.model_copy(update={"adjust_for": start.adjust_for}))
    with st.container():
        _point_out_unadjusted(cohort, design, start, [*values["adjust_for"], *values["covariates"]])
    with st.container():
        used = [*values["adjust_for"], *values["covariates"]]
        of_used = column_fields.settle_doubts(doubts, cohort.samples, used, imported | corrections)
    if of_used is None:
        return
    values["corrections"] = corrections | of_used
    values |= _hold_out(form, cohort, design, usual)
    values |= train_samples.ask(form.part("samples"), cohort, sheet, design, usual)
    values |= value_fields.ask(form, cohort, usual, values)
    values["evidence"] = train_evidence.ask(form.part("evidence"), usual)
    settings, job = train_settings.ask(form, start)
    _start_button(form, cohort, start, values | settings, job)


def _model_title(model: str) -> str:
    return MAIN_METHODS[model].words.summary


def _outcome_kind(form: Form, cohort: Cohort, earlier: OutcomeChoice | None) -> str:
    titles = {kind: task.title for kind, task in TASKS.items()}
    guess = _AS_IMPORTED
    if cohort.design.label:
        titles = {_AS_IMPORTED: f"As imported: {cohort.design.task.words.outcome}", **titles}
    else:
        guess = likely_kind(cohort.samples) or ""
    explanation = "What the model learns to predict. Any column of the sample sheet can be the outcome of a run."
    return form.select("Outcome", titles, earlier.kind if earlier else guess, format_func=titles.get, help=explanation)


def _other_outcome(form: Form, cohort: Cohort, kind: str, earlier: OutcomeChoice | None) -> OutcomeChoice | None:
    """The columns that decide the folds are not offered."""
    design = cohort.design
    sheet = cohort.samples[[name for name in cohort.samples if name not in (design.group, design.split)]]
    return outcome_fields.ask(form, kind, sheet, lambda name: as_text(sheet[name]), earlier, design.outcome_names)


def _horizon(form: Form, start: RunSpec) -> dict[str, Any]:
    if not start.horizon:
        return {}
    explanation = "The AUC tells those who had the event by then from those followed for longer."
    horizon = form.number(
        "Horizon, in months", start.horizon, min_value=0.1, step=6.0, format="%g", help=explanation, width=180
    )
    return {"horizon": horizon}


def _priors(form: Form, start: RunSpec) -> dict[str, Any]:
    left, right = st.columns(2)
    with left:
        options = [*library.offered(GeneSets), NO_GENE_SETS]
        gene_sets = _prior(form, "Gene sets", options, start.gene_sets, "The biodomains or pathways.")
    with right:
        options = [*library.offered(Network), *start.method.learned_networks]
        network = _prior(form, "Network", options, start.network, "Which genes are linked in the graphs.")
    domains: list[str] = []
    with widgets.errors_in_place():
        domains = _domains(form.part("sets of", gene_sets), gene_sets, start)
    is_prespecified = False
    if gene_sets in library.imported(GeneSets):
        explanation = "A list that matches these samples' top genes is otherwise taken to have been chosen on them."
        is_prespecified = form.checkbox("These sets were chosen on other samples", start.prespecified, help=explanation)
    values = {"gene_sets": gene_sets, "network": network, "domains": domains, "prespecified": is_prespecified}
    with st.container():
        connects = can_connect(start.method, gene_sets, network) and _connect_genes(form.part(start.preset), start)
    return values | {"connect_genes": connects}


def _connect_genes(form: Form, start: RunSpec) -> bool:
    explanation = "Adds the measured genes that lie between a set's own in the network. They are marked as connectors."
    return form.checkbox("Connect each set's genes by shortest paths", start.connect_genes, help=explanation)


def _prior(form: Form, label: str, options: list[str], guess: str, explanation: str) -> str:
    return form.select(label, dict.fromkeys([*options, guess]), guess, format_func=_prior_title, help=explanation)


def _prior_title(name: str) -> str:
    if library.needs_download(name):
        size = catalogue.entries()[name].size
        return f"{name} (downloads {size / 1e6:.1f} MB)" if size else f"{name} (needs a download)"
    return _PRIOR_TITLES.get(name, name)


def _domains(form: Form, name: str, start: RunSpec) -> list[str]:
    """The sets to train on, among the gene sets of this name. None of them means the usual ones."""
    if name == NO_GENE_SETS:
        return []
    if library.needs_download(name):
        label = plain(f"Download {name} now, to choose among its {start.method.words.gene_set}s")
        actions.button(label, f"fetch {name}", partial(widgets.fetch, name), icon=":material/download:")
        return []
    prior = library.load(GeneSets, name)
    usual = f"The usual {len(prior.defaults)} of {len(prior.sets)}" if prior.defaults else f"All {len(prior.sets)}"
    label = f"{start.method.words.gene_set.capitalize()}s"
    return form.several(label, prior.sets, start.domains, placeholder=usual)


def _columns(form: Form, cohort: Cohort, design: Design, start: RunSpec) -> dict[str, Any]:
    """`design` has the run's outcome. The one that was imported can be adjusted for, but is never fed to a model."""
    taken = (*design.outcome_names, design.group, design.split)
    columns = [name for name in cohort.samples if name not in taken]
    inputs = [name for name in columns if name not in cohort.design.outcome_names]
    left, middle, right = st.columns(3)
    with left:
        layers = form.several("Layers", cohort.layers, start.layers, placeholder="Choose at least one")
    with middle:
        explanation = "Regress these columns out of every gene, so that the findings cannot come from them."
        adjust_for = form.several("Adjust for", columns, start.adjust_for, help=explanation, placeholder="Nothing")
    with right:
        explanation = "Give these columns to the model beside the genes. Never choose one that defines the outcome."
        covariates = form.several("Covariates", inputs, start.covariates, help=explanation, placeholder="None")
    return {"layers": layers, "adjust_for": adjust_for, "covariates": covariates}


def _point_out_unadjusted(cohort: Cohort, design: Design, start: RunSpec, used: list[str]) -> None:
    """A visitor's own choice of columns stays when the preset changes."""
    left_in = preset_adjustment(cohort, design, start.method, start.preset, used)
    if left_in:
        st.caption(plain(f"The paper also adjusts for {some(left_in)}."))


def _hold_out(form: Form, cohort: Cohort, design: Design, start: RunSpec) -> dict[str, Any]:
    taken = (*design.outcome_names, *cohort.design.outcome_names, design.group, design.split)
    counts = cohort.samples.nunique()
    columns = [name for name in counts.index[counts.between(2, MAX_FOLDS)] if name not in taken]
    explanation = "Leaving out one site, batch or study at a time shows whether a model works somewhere new."
    titles = {_RANDOM_FOLDS: f"The test rows of {design.split}" if design.split else "Random folds of the samples"}
    titles |= {name: f"Each {name} in turn" for name in columns}
    column = form.select(
        "Hold out", titles, start.hold_out or _RANDOM_FOLDS, format_func=titles.get, help=explanation, width=320
    )
    return {"hold_out": column or None}


def _start_button(form: Form, cohort: Cohort, start: RunSpec, values: dict[str, Any], job: Job) -> None:
    usual_name = f"{cohort.name} run"

    def started(run: Run) -> None:
        form.forget(_NAME)
        choice.choose_new_run(run)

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
    place = plain(devices.describe(job.device, scheduler=job.scheduler))
    st.caption(f"Trains on: {place}. You can close this tab: training goes on while gnnrai is open.")


def _submit(start: RunSpec, values: dict[str, Any], name: str, job: Job) -> Run:
    settings = start.settings.checked(**values.get("settings", dict(start.settings)))
    named = evidence.named(values["evidence"])
    spec = RunSpec.checked(**dict(start) | values | {"settings": settings, "evidence": named})
    for prior in (spec.gene_sets, spec.network):
        if library.needs_download(prior):
            widgets.fetch(prior)
    return queue.submit_new(spec, name, job)
