"""One gene in detail: its values, why it has its rank, its subgroups, its part in the model, and its neighbours."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from gnnrai import plots
from gnnrai.analysis import annotation, gene_findings
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.networks import MAX_NEIGHBOURS
from gnnrai.analysis.run import Run
from gnnrai.analysis.subgroups import subgroup_effects
from gnnrai.data.feature_names import genes_of
from gnnrai.data.genes import full_name
from gnnrai.errors import UserError, some
from gnnrai.ui import downloads, widgets
from gnnrai.ui.fields import Form
from gnnrai.ui.widgets import plain

_COLUMNS = [
    *("rank", "gene", "connector", "layer", "class", "direction"),
    *("effect", "effect_low", "effect_high", "q_value", "plain_q"),
    *("model_rank", "score", "z_score", "stability", "permutation_q", "informative_share", "target_risk_score"),
]
_SOURCE_TERMS = {
    "used": Term("Used", "A source that does not clearly help in these data is not used"),
    "trust": Term("Trust", "Its weight, where a gene's own z and the pattern weigh 1 together", "%.2f"),
    "typical_share": Term("Typical share", "How far it moves a typical gene's priority", "%.2f"),
}


def columns(run: Run, rows: pd.DataFrame) -> list[str]:
    """The columns of a table of genes that are worth showing for this run."""
    optional = {
        "layer": len(run.spec.layers) > 1,
        "z_score": run.method.ranks_within_layers,
        "model_rank": run.has_gene_list,
        "permutation_q": run.has_gene_list,
        "informative_share": "informative_share" in rows and rows["informative_share"].any(),
    }
    return [name for name in _COLUMNS if name in rows and rows[name].notna().any() and optional.get(name, True)]


def show(run: Run, gene_set: str, row: pd.Series) -> None:
    gene = row["gene"]
    layer = row["layer"]
    st.header(plain(f"{gene} ({widgets.layer_title(layer)}), rank {row['rank']}"), anchor=False)
    if run.has_gene_list:
        st.write(plain(gene_findings.effect(run, row)))
    symbol = genes_of(gene)[0]
    sets = some(run.sets_of(gene, layer), 16) or "none of the run's gene sets"
    sentences = [full_name(gene), f"In: {sets}", "Pick another row of the table to see another gene."]
    st.caption(plain(". ".join(filter(None, sentences))))
    links = [f"[{site}]({address})" for site, address in annotation.public_pages(symbol).items()]
    if links:
        st.markdown(f"Read about it on {', '.join(links)}.")
    panels: dict[str, Callable[[], None]] = {"Its values": lambda: _values(run, gene, layer)}
    if run.has_gene_list:
        panels["Why this rank"] = lambda: _sources(run, gene, layer)
    panels["By subgroup"] = lambda: _subgroups(run, gene, layer)
    if gene_set in run.gene_sets():
        panels["Its effect on the model"] = lambda: _attributions(run, gene_set, row)
        panels["Its neighbours"] = lambda: _neighbours(run, gene_set, gene, layer)
    widgets.tabs("gene tab", panels)


def subgroup_column(run: Run) -> str | None:
    """Asks for the column, which stays the same from one view to the next."""
    design = run.manifest.design
    offered = [name for name in run.grouping_columns() if name not in design.outcome_names]
    if not offered:
        st.info("The sample sheet has no column to form subgroups by.")
        return None
    guess = next((name for name in offered if name.casefold() in ("sex", "gender")), None)
    return Form("subgroups").select("Subgroups by", offered, guess, width=220)


def _values(run: Run, gene: str, layer: str) -> None:
    explanation = "Without normalisation or adjustment. The direction and the effect are those of the tested values."
    as_tested = run.has_gene_list and not Form("gene values").toggle("Values as imported", help=explanation)
    try:
        widgets.figure(plots.gene_values(run, gene, layer, as_tested))
    except UserError as error:
        st.info(plain(f"The measured values cannot be shown. {error}"))


def _sources(run: Run, gene: str, layer: str) -> None:
    widgets.figure(plots.gene_sources(run, gene, layer))
    st.caption(plain(f"How far each source was trusted, for all {widgets.layer_title(layer)} features:"))
    sources = gene_findings.sources(run).query("layer == @layer").drop(columns="layer")
    widgets.table(sources, f"{layer} sources", run.manifest.about.simulated, terms=_SOURCE_TERMS)


def _subgroups(run: Run, gene: str, layer: str) -> None:
    column = subgroup_column(run)
    if column:
        effects = widgets.cached(subgroup_effects, run, column)
        widgets.figure(plots.gene_subgroups(run, gene, layer, column, effects))


def _attributions(run: Run, gene_set: str, row: pd.Series) -> None:
    gene = row["gene"]
    layer = row["layer"]
    if pd.isna(row["score"]):
        st.info(f"The {run.method.words.noun} did not use this gene.")
        return
    st.caption(
        f"It is number {row['model_rank']:,.0f} among the genes that the {run.method.words.noun} leans on. A model "
        "also leans on genes that only cancel noise, and shares its weight among genes that move together."
    )
    widgets.figure(widgets.cached(plots.gene_attributions, run, gene, layer, gene_set))
    if run.marked_classes:
        rows = run.attributions(gene, layer, gene_set)
        downloads.csv(rows, f"{gene} attributions", run.manifest.about.simulated, "Download them for every class")


def _neighbours(run: Run, gene_set: str, gene: str, layer: str) -> None:
    neighbours = widgets.cached(Run.neighbours, run, gene, layer, gene_set)
    if neighbours.empty:
        st.info("This gene has no neighbour of its own layer in the model's graph.")
        return
    left, right = st.columns(2)
    with left:
        widgets.figure(widgets.cached(plots.gene_neighbours, run, gene, layer, gene_set))
    with right:
        st.caption(
            f"Its {len(neighbours)} neighbours in the first fold's graph. The figure shows up to {MAX_NEIGHBOURS}."
        )
        widgets.table(
            neighbours,
            f"{gene} neighbours",
            run.manifest.about.simulated,
            terms=gene_findings.terms(run),
            column_order=["rank", "gene", "direction", "q_value", "score"],
        )
