"""The Gene page's tabs: its values and survival, its company, why it has its rank, and what others found."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import annotation, gene_elsewhere, gene_findings, hazards, survival, titles
from gnnrai.analysis.gene_profile import GeneProfile
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.run import Run
from gnnrai.analysis.subgroups import subgroup_effects
from gnnrai.errors import UserError, counted, some
from gnnrai.names import ALL, LEARNED_NETWORKS
from gnnrai.sources import library
from gnnrai.stats.false_discoveries import significant
from gnnrai.ui import choice, downloads, gene_table, gene_views, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.gene_summary import feature_title
from gnnrai.ui.widgets import plain

FeaturePanel = Callable[[GeneProfile, str, str], None]
"""Shows one feature of a gene, given its name and its layer."""
_SOURCE_TERMS = {
    "used": Term("Used", "A source that does not clearly help in these data is not used"),
    "trust": Term("Trust", "Its weight, where a gene's own z and the pattern weigh 1 together", "%.2f"),
    "typical_share": Term("Typical share", "How far it moves a typical gene's priority", "%.2f"),
}
_SET_TERMS = {
    "pathway": Term("Gene set"),
    "collection": Term("From", cells=titles.prior),
    "layer": Term("Layer", "The layer in which the set stands out most"),
    "direction": Term("The set's direction", "Which way its genes go, beside the other measured genes"),
    "q_value": Term("The set's q", "At 0.05 or less, its genes follow the outcome more than the other genes do"),
}
_EVIDENCE_TERMS = {
    "part": Term("Measure"),
    "value": Term("Value", "In the source's own units. For an effect, above 0 is up and below 0 is down.", "%.2f"),
    "percentile": Term("Percentile", "At 99, only 1% of the source's genes have a value of larger size", "%.1f"),
    "in_ranking": Term("Offered to the ranking", "If so, the rank here is not independent of it"),
}
_RUN_TERMS = {
    "same_cohort": Term("Same cohort", "Such a run shares samples with this one, so it is no independent check"),
    "gene": Term("Feature"),
    "ranked": Term("Out of", "The features that the run ranked"),
    "direction": Term("Direction", "Which way the measured values go"),
    "effect": Term("Effect", "Its units differ between outcomes and platforms", "%.2f"),
    "effect_kind": Term("The effect is a", cells=titles.in_sentence),
}


def tabs(profile: GeneProfile) -> None:
    """Only those that have something to show. A gene that was not measured still has its other runs."""
    run = profile.run
    is_ranked = not profile.results().empty
    panels: dict[str, Callable[[], None]] = {}
    if profile.features:
        panels["Values"] = partial(_values, profile)
    if is_ranked and survival.has_curves(run):
        panels["Survival"] = partial(_of_one_feature, profile, _survival)
    panels["Other runs"] = partial(other_runs, profile.gene, run)
    if is_ranked:
        panels["Neighbours"] = partial(_of_one_feature, profile, _neighbours)
    panels["Gene sets"] = partial(_gene_sets, profile)
    panels["Outside evidence"] = partial(_evidence, profile)
    if is_ranked and run.has_gene_list:
        panels["Why this rank"] = partial(_of_one_feature, profile, _sources)
    if is_ranked:
        panels["Subgroups"] = partial(_of_one_feature, profile, _subgroups)
        panels["In the model"] = partial(_of_one_feature, profile, _attributions)
    widgets.tabs("gene tab", panels)


def _of_one_feature(profile: GeneProfile, panel: FeaturePanel) -> None:
    """Asks which, if the gene has several. The answer holds for all of this gene's tabs."""
    rows = profile.results()
    features = {
        feature_title(profile.gene, feature, layer): (feature, layer)
        for feature, layer in zip(rows["gene"], rows["layer"], strict=True)
    }
    title = next(iter(features))
    if len(features) > 1:
        title = Form("gene", profile.gene).segments("Layer", list(features), title)
    panel(profile, *features[title])


def _values(profile: GeneProfile) -> None:
    run = profile.run
    try:
        run.cohort()
    except UserError as error:
        st.info(plain(f"The measured values cannot be shown. {error}"))
        return
    figures = st.container()
    explanation = "Without normalisation or adjustment. The direction and the effect are those of the tested values."
    as_imported = not run.has_gene_list or Form("gene values").toggle("Values as imported", help=explanation)
    with figures:
        for feature, layer in profile.features:
            as_tested = profile.is_tested(feature, layer) and not as_imported
            with widgets.errors_in_place():
                widgets.figure(widgets.cached(plots.gene_values, run, feature, layer, as_tested))


def _survival(profile: GeneProfile, feature: str, layer: str) -> None:
    run = profile.run
    split = survival.Split("gene", feature, layer)
    widgets.figure(widgets.cached(plots.kaplan_meier, run, split))
    ratios = widgets.cached(hazards.hazard_ratios, run, split, ALL, run.manifest.design.clinical)
    widgets.table(ratios, f"{feature} hazard ratios", run.manifest.about.simulated)


def other_runs(gene: str, run: Run | None) -> None:
    table = gene_elsewhere.in_runs(gene, run)
    found = table[table["note"].isna()]
    if found.empty:
        st.info("No other run in this workspace has a result for it.")
    else:
        st.write(plain(_other_runs_in_brief(found)))
        order = ["run", "same_cohort", "gene", "layer", "rank", "ranked", "direction", "q_value"]
        order += ["effect", "effect_kind", "outcome"]
        needless = {"same_cohort": not found["same_cohort"].any(), "gene": (found["gene"] == gene).all()}
        order = [column for column in order if not needless.get(column)]
        simulated = choice.current().simulated
        widgets.table(found, f"{gene} in other runs", simulated, terms=_RUN_TERMS, column_order=order)
    for note, rows in table.groupby("note"):
        st.caption(plain(f"{note}: {some(rows['run'], 20)}."))


def _other_runs_in_brief(found: pd.DataFrame) -> str:
    others = found[~found["same_cohort"]]
    if others.empty:
        return "Only runs on this same cohort have it, and they are no independent check."
    others = others.dropna(subset="q_value")
    if others.empty:
        return "Runs on other cohorts rank it, but none of them tested it."
    cohorts = counted(others["cohort"].nunique(), "other cohort")
    significant_in = significant(others)["cohort"].unique()
    if not len(significant_in):
        return f"It was tested in {cohorts}, and is significant in none."
    return (
        f"It was tested in {cohorts}, and is significant in {some(significant_in)}. That confirms a finding only "
        "where the outcome is alike and the direction agrees."
    )


def _neighbours(profile: GeneProfile, feature: str, layer: str) -> None:
    run = profile.run
    neighbours = profile.neighbours().query("layer == @layer")
    gene_set = profile.modelled_in(feature, layer, choice.current().gene_set)
    network = titles.prior(run.spec.network)
    if neighbours.empty and gene_set is None and run.spec.network in LEARNED_NETWORKS:
        st.info("This run learns its gene network from the cohort, and no trained model has this gene so far.")
        return
    if neighbours.empty:
        st.info(plain(f"No measured gene of this layer is linked with it in the gene network ({network})."))
        return
    count = f"The gene network ({network}) links it with {counted(len(neighbours), 'measured gene')}."
    if neighbours["q_value"].notna().any():
        count += f" Significant among them: {len(significant(neighbours)):,}."
    st.write(plain(count))
    if gene_set and len(widgets.cached(Run.neighbours, run, feature, layer, gene_set)):
        widgets.figure(widgets.cached(plots.gene_neighbours, run, feature, layer, gene_set))
    rows = gene_table.listed(run).merge(neighbours[["gene", "layer"]])
    gene_table.show(run, rows, f"{feature} neighbours", height=320)


def _gene_sets(profile: GeneProfile) -> None:
    run = profile.run
    table = profile.gene_sets()
    if table.empty:
        st.info("It is in none of this run's gene sets, and in none of the built-in Reactome pathways.")
        return
    if ALL not in run.gene_sets():
        st.caption("The sets are tested once the run is finished.")
    order = [column for column in table if table[column].notna().any()]
    if len(run.spec.layers) == 1 and "layer" in order:
        order.remove("layer")
    name = f"gene sets of {profile.gene}"
    widgets.table(table, name, run.manifest.about.simulated, terms=_SET_TERMS, column_order=order)


def _evidence(profile: GeneProfile) -> None:
    run = profile.run
    table = profile.evidence()
    if table.empty and run.spec.evidence:
        st.info("This run's outside evidence does not list it.")
    elif table.empty:
        st.info("There is none for it here. A new run can take a published table or another study as evidence.")
    else:
        widgets.table(table, f"evidence on {profile.gene}", run.manifest.about.simulated, terms=_EVIDENCE_TERMS)
        st.caption("Published evidence is no independent check if this cohort was a part of it.")
    effects = annotation.ALZHEIMERS_EFFECTS
    can_fetch = annotation.is_on_alzheimers(run) and library.needs_download(effects)
    if can_fetch and st.button("Download published Alzheimer's effects", icon=":material/download:"):
        widgets.fetch(effects)
        st.rerun()


def _sources(profile: GeneProfile, feature: str, layer: str) -> None:
    run = profile.run
    if not profile.is_tested(feature, layer):
        st.info("It could not be tested, so it comes last.")
        return
    widgets.figure(widgets.cached(plots.gene_sources, run, feature, layer))
    sources = gene_findings.sources(run).query("layer == @layer").drop(columns="layer")
    terms = _SOURCE_TERMS | {"source": Term("Source", cells=_source_title)}
    with st.expander(plain(f"How far each source was trusted, for all {titles.layer(layer)} features")):
        widgets.table(sources, f"{layer} sources", run.manifest.about.simulated, terms=terms)


def _source_title(source: str) -> str:
    """A source's stored title may hold the name of a network or of evidence."""
    return " ".join(titles.prior(word) if library.is_provided(word) else word for word in source.split(" "))


def _subgroups(profile: GeneProfile, feature: str, layer: str) -> None:
    column = gene_views.subgroup_column(profile.run)
    if column:
        effects = widgets.cached(subgroup_effects, profile.run, column)
        widgets.figure(plots.gene_subgroups(profile.run, feature, layer, column, effects))


def _attributions(profile: GeneProfile, feature: str, layer: str) -> None:
    run = profile.run
    gene_set = profile.modelled_in(feature, layer, choice.current().gene_set)
    if gene_set is None and ALL not in run.gene_sets():
        st.info("No model with this gene is trained so far. Its rank and its test need none.")
        return
    if gene_set is None:
        st.info("The model did not use this gene. Its rank and its test do not depend on the model.")
        return
    rows = run.biomarkers(gene_set, layer).query("gene == @feature").dropna(subset="score")
    if rows.empty:
        st.info("It has no score from the model, which left it out or met no held-out sample with this layer.")
        return
    model = "the model" if gene_set == ALL else f"the model of {gene_set}"
    st.write(
        plain(
            f"It is number {rows['model_rank'].iloc[0]:,.0f} among the genes that {model} leans on. A model also "
            "leans on genes that only cancel noise, and shares its weight among genes that move together."
        )
    )
    widgets.figure(widgets.cached(plots.gene_attributions, run, feature, layer, gene_set))
    if run.marked_classes:
        by_class = run.attributions(feature, layer, gene_set)
        downloads.csv(
            by_class, f"{feature} attributions", run.manifest.about.simulated, "Download them for every class"
        )
