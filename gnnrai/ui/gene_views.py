"""The Biomarkers page's summary, and its views of many genes at once."""

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, gene_findings, left_out
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.run import Run
from gnnrai.analysis.subgroups import subgroup_effects, subgroup_summary
from gnnrai.names import ALL
from gnnrai.plots.gene_heat_map import usual_columns
from gnnrai.ui import choice, gene_panel, picking, results, significance_panel, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_PERMUTATIONS = (
    "The GNNRAI paper's own test retrains the model on shuffled outcomes. The q-values above do not need it."
)
_SUBGROUP_TERMS = {
    "p_value": Term("p", "The chance of subgroups this different if the gene had one effect in all", "%.2g"),
    "q_value": Term("q", "The share of false differences to expect among the genes with this q or less", "%.2g"),
}


def begin(title: str) -> tuple[Run, str]:
    """As `results.begin`, but a run's gene list is shown while its models still train."""
    chosen = choice.current()
    run = chosen.run
    if run is None or not run.has_gene_list or ALL in run.gene_sets():
        return results.begin(title, for_panels=False)
    st.title(title)
    widgets.mark_simulated(chosen.simulated)
    with st.container():
        status = run.status()
        if status.active:
            st.info(
                "The genes' ranks and q-values are final. What the models lean on joins them once they are trained."
            )
        else:
            results.note_progress(run)
        if chosen.gene_set and Form("unfinished run").toggle("Only the biodomain that is chosen in the sidebar"):
            return run, chosen.gene_set
    return run, ALL


def summary(run: Run, gene_set: str) -> None:
    """What was found, and what casts doubt on it."""
    if not run.has_gene_list:
        _earlier_summary(run, gene_set)
        return
    st.write(plain(f"{gene_findings.count(run, gene_set)} {gene_findings.RANK}"))
    for warning in gene_findings.warnings(run):
        st.warning(plain(warning))
    if gene_findings.hits(run, gene_set).empty:
        st.warning(gene_findings.NOTHING_FOUND)
    confounding = run.table_file("confounders").exists() and gene_findings.confounding_warning(run)
    if confounding:
        st.warning(plain(confounding))


def _earlier_summary(run: Run, gene_set: str) -> None:
    st.write(f"{run.method.words.gene_score} {gene_findings.RANKED_BY_MODEL}")
    if not findings.has_signal(run, gene_set):
        st.warning(findings.NO_SIGNAL)
    confounding = findings.confounding_warning(run)
    if confounding:
        st.warning(plain(confounding))
    significance_panel.show(run, lambda: findings.significant_genes(run, gene_set))


def footnotes(run: Run, gene_set: str) -> None:
    """What was left out, and the permutation test."""
    if not run.has_gene_list:
        return
    notes = " ".join([gene_findings.untested(run), *left_out.sentences(run)]).strip()
    if notes:
        st.caption(plain(notes))
    if ALL in run.gene_sets() and not run.method.is_locked:
        significance_panel.show(run, lambda: gene_findings.permutation_count(run, gene_set), _PERMUTATIONS)


def heat_map(run: Run, form: Form, gene_set: str, layer: str, of_class: str | None) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = form.select("Genes shown", [10, 20, 30, 50, 100], 30, width=140)
        offered = list(dict.fromkeys([*usual_columns(run), *run.grouping_columns()]))
        columns = form.part(run.spec.cohort).several("Sample columns", offered, usual_columns(run))
    with widgets.errors_in_place():
        widgets.figure(widgets.cached(plots.heat_map, run, gene_set, top, layer, of_class, columns))


def subgroups(run: Run, form: Form, gene_set: str, layer: str) -> None:
    column = gene_panel.subgroup_column(run)
    if column is None:
        return
    effects = widgets.cached(subgroup_effects, run, column)
    effects = effects.merge(run.biomarkers(gene_set, layer)[["gene", "layer"]])
    st.write(plain(subgroup_summary(effects, column)))
    side_by_side = effects.pivot(index=["gene", "layer"], columns="subgroup", values="effect")
    side_by_side = side_by_side.add_prefix(f"{column} ").reset_index()
    rows = effects[["gene", "layer", "rank", "p_value", "q_value"]].drop_duplicates().merge(side_by_side)
    title = run.task.outcome(run.samples).effect_words.title
    terms = {name: Term(name, f"{title} in this subgroup", "%.3g") for name in side_by_side.columns[2:]}
    look = {"terms": terms | _SUBGROUP_TERMS, "height": 300}
    row = picking.table(
        form.part("subgroups"), rows, "gene", f"effects by {column}", run.manifest.about.simulated, **look
    )
    if row is not None:
        widgets.figure(plots.gene_subgroups(run, row["gene"], row["layer"], column, effects))
