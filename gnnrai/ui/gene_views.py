"""The Biomarkers page's summary, and its views of many genes at once."""

from functools import partial

import streamlit as st

from gnnrai import plots
from gnnrai.analysis import findings, gene_findings, left_out, set_nouns
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.run import Run
from gnnrai.analysis.subgroups import subgroup_effects, subgroup_summary
from gnnrai.data.column_titles import column_title
from gnnrai.names import ALL
from gnnrai.plots.gene_heat_map import shown_genes, usual_columns
from gnnrai.ui import choice, downloads, gene_links, gene_table, picking, results, significance_panel, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_PERMUTATIONS = (
    "The GNNRAI paper's own test retrains the model on shuffled outcomes. The q-values above do not need it."
)
_UNFINISHED = "unfinished run"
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
    downloads.name_files_after(run.name)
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
        label = f"Only the {set_nouns.of_run(run)} that is chosen in the sidebar"
        if chosen.gene_set and Form(_UNFINISHED).toggle(label):
            return run, chosen.gene_set
    return run, ALL


def show_all_gene_sets() -> None:
    """Takes effect from the next rerun."""
    Form(_UNFINISHED).clear()
    choice.choose(biodomain=ALL)


def summary(run: Run, gene_set: str) -> None:
    """What was found, and what casts doubt on it."""
    if not run.has_gene_list:
        _earlier_summary(run, gene_set)
        return
    count, warnings = widgets.cached(_count_and_warnings, run, gene_set)
    st.write(plain(count if gene_set == ALL else f"In {gene_set}: {count}"))
    for warning in warnings:
        st.warning(plain(warning))
    gene_table.warn_of_confounding(run)


def _count_and_warnings(run: Run, gene_set: str) -> tuple[str, list[str]]:
    warnings = list(gene_findings.warnings(run))
    if gene_findings.hits(run, gene_set).empty:
        warnings.append(gene_findings.NOTHING_FOUND)
    return gene_findings.count(run, gene_set), warnings


def _earlier_summary(run: Run, gene_set: str) -> None:
    st.write(f"{run.method.words.gene_score} {gene_findings.RANKED_BY_MODEL}")
    if not findings.has_signal(run, gene_set):
        st.warning(findings.NO_SIGNAL)
    gene_table.warn_of_confounding(run)
    significance_panel.show(run, lambda: findings.significant_genes(run, gene_set))


def footnotes(run: Run, gene_set: str) -> None:
    """What was left out, and the permutation test."""
    if not run.has_gene_list:
        return
    notes = " ".join([widgets.cached(gene_findings.untested, run), *left_out.sentences(run)]).strip()
    if notes:
        st.caption(plain(notes))
    if ALL in run.gene_sets() and not run.method.is_locked:
        significance_panel.show(run, lambda: gene_findings.permutation_count(run, gene_set), _PERMUTATIONS)


def heat_map(run: Run, form: Form, gene_set: str, layer: str, of_class: str | None) -> None:
    title = partial(column_title, cohort=run.spec.cohort)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        top = form.select("Genes shown", [10, 20, 30, 50, 100], 30, width=140)
        offered = list(dict.fromkeys([*usual_columns(run), *run.grouping_columns()]))
        columns = form.part(run.spec.cohort).several("Sample columns", offered, usual_columns(run), format_func=title)
    with widgets.errors_in_place():
        widgets.figure(widgets.cached(plots.heat_map, run, gene_set, top, layer, of_class, columns))
        genes = sorted(set(widgets.cached(shown_genes, run, gene_set, top, layer, of_class)["gene"]))
        st.caption("Open a gene:")
        gene_links.links({gene: plain(gene) for gene in genes})


def subgroup_column(run: Run) -> str | None:
    """Asks for the column, which stays the same from one view to the next."""
    design = run.manifest.design
    offered = [name for name in run.grouping_columns() if name not in design.outcome_names]
    if not offered:
        st.info("The sample sheet has no column to form subgroups by.")
        return None
    guess = next((name for name in offered if name.casefold() in ("sex", "gender")), None)
    title = partial(column_title, cohort=run.spec.cohort)
    return Form("subgroups").select("Subgroups by", offered, guess, format_func=title, width=220)


def subgroups(run: Run, form: Form, gene_set: str, layer: str) -> None:
    column = subgroup_column(run)
    if column is None:
        return
    effects = widgets.cached(subgroup_effects, run, column)
    effects = effects.merge(run.biomarkers(gene_set, layer)[["gene", "layer"]])
    column_name = column_title(column, run.spec.cohort)
    st.write(plain(subgroup_summary(effects, column_name)))
    side_by_side = effects.pivot(index=["gene", "layer"], columns="subgroup", values="effect")
    side_by_side = side_by_side.add_prefix(f"{column_name} ").reset_index()
    rows = effects[["gene", "layer", "rank", "p_value", "q_value"]].drop_duplicates().merge(side_by_side)
    title = run.task.outcome(run.samples).effect_words.title
    terms = {name: Term(name, f"{title} in this subgroup", "%.3g") for name in side_by_side.columns[2:]}
    look = {"terms": terms | _SUBGROUP_TERMS, "height": 300}
    row = picking.table(
        form.part("subgroups"), rows, "gene", f"effects by {column}", run.manifest.about.simulated, **look
    )
    if row is not None:
        widgets.figure(plots.gene_subgroups(run, row["gene"], row["layer"], column, effects))
