"""External validations and held-out sites, on the Performance and Predict pages."""

from functools import partial

import streamlit as st

from gnnrai.analysis import external, kept_validations
from gnnrai.analysis.clinical.terms import TABLE_TITLES, clinical_terms
from gnnrai.analysis.external import Validation
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction
from gnnrai.data.column_titles import column_title
from gnnrai.data.selection import grouping_columns
from gnnrai.ui import actions, choice, message_bar, navigation, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

TAB = "Validation"


def _sentences(validation: Validation) -> None:
    accuracy, *others = validation.summary()
    widgets.lead(accuracy)
    failures = validation.failures()
    if failures:
        st.warning(plain(" ".join(failures)))
    widgets.bullets(sentence for sentence in others if sentence not in failures)


def _figures_and_tables(validation: Validation, state: object) -> None:
    """`state` changes whenever the validation does."""
    from gnnrai.plots.external import validation_figures

    for place, figure in enumerate(widgets.remember(validation_figures, state, validation).values()):
        if place % 2 == 0:
            columns = st.columns(2)
        with columns[place % 2]:
            widgets.figure(figure)
    with st.expander("The numbers behind these figures"):
        terms = clinical_terms(validation.design)
        for name, rows in widgets.remember(Validation.tables, state, validation).items():
            st.markdown(f"**{TABLE_TITLES[name]}**")
            widgets.table(rows, f"{validation.name} {name}", validation.simulated, terms=terms)


def sites_side_by_side(run: Run, gene_set: str) -> None:
    """Nothing, unless the run held out each site."""
    sites = widgets.cached(external.held_out_sites, run, gene_set)
    if not sites:
        return
    state = (run.path, run.manifest.created, gene_set)
    table = widgets.remember(external.side_by_side, state, sites)
    widgets.table(table, "held-out sites", sites[0].simulated, terms=clinical_terms(run.manifest.design))
    st.caption(f"Each one's cut-off was locked on the others. The {TAB} tab has each one's curves.")
    for site in sites:
        if site.failures():
            st.warning(plain(f"{site.name}: {' '.join(site.failures())}"))


def of_run(run: Run, gene_set: str) -> None:
    """One of the validations that the run keeps, or of the sites that it held out."""
    state = (run.path, run.manifest.created, kept_validations.stamps(run), gene_set)
    kept = widgets.remember(kept_validations.validations, state, run)
    sites = widgets.cached(external.held_out_sites, run, gene_set)
    by_title = {validation.name: validation for validation in kept}
    by_title |= {f"Held out: {site.name}": site for site in sites}
    if not by_title:
        st.info("This run has no external validation. Predict a cohort that has outcomes, and keep the result.")
    else:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            title = Form("validation", actions.identity(run)).select("Validated in", by_title)
            validation = by_title[title]
            if validation in kept:
                _remove(run, validation.name)
        if validation in kept and len(run.separate_sets) > 1:
            st.caption("A kept validation is of the model over all gene sets.")
        _sentences(validation)
        _figures_and_tables(validation, (state, title))
    navigation.link("Predict", "Validate it in another cohort")


def _remove(run: Run, name: str) -> None:
    key = f"validation {name} of {actions.identity(run)}"
    with st.popover("Remove this validation", icon=":material/delete:", key=f"removing {key}"):
        st.write(
            plain(f"Take '{name}' out of this run and its report? Predicting that cohort again can bring it back.")
        )
        remove = partial(kept_validations.remove_validation, run, name)
        actions.button("Remove it", f"remove {key}", remove, lambda _: message_bar.post(f"Removed '{name}'."))


def of_prediction(form: Form, run: Run, prediction: Prediction, state: object) -> None:
    """For a prediction with enough external samples. `state` changes whenever the prediction does."""
    offered = grouping_columns(prediction.samples, prediction.design)
    finding = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = f"Clinical columns of {plain(prediction.cohort)}"
        explanation = "What a doctor already knows of these people. The score is set beside them."
        columns = form.several(
            label,
            offered,
            kept_validations.declared_columns(prediction),
            format_func=partial(column_title, cohort=prediction.cohort),
            help=explanation,
        )
        state = (state, columns)
        validation = widgets.remember(_validation, state, (run, prediction), columns)
        is_kept = validation.name in dict(kept_validations.stamps(run))
        actions.button(
            "Replace the kept validation" if is_kept else "Keep this validation",
            f"keep validation {validation.name} of {actions.identity(run)}",
            partial(kept_validations.keep_validation, run, prediction, columns),
            partial(_kept, run),
            type="secondary" if is_kept else "primary",
            icon=":material/bookmark:",
            help="It is stored with the run, without any sample's id, and enters the run's report.",
        )
    with finding:
        _sentences(validation)
    _figures_and_tables(validation, state)


def _validation(subject: tuple[Run, Prediction], columns: list[str]) -> Validation:
    return kept_validations.validation_of(*subject, columns)


def _kept(run: Run, validation: Validation) -> None:
    choice.choose(cohort=run.spec.cohort, run=run.name)
    message_bar.post(f"Run '{run.name}' keeps '{validation.name}': see its report, or {TAB} on the Performance page.")
