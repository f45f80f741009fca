"""A table of a run's ranked genes, as the Biomarkers and Gene pages show it."""

from typing import Any

import pandas as pd
import streamlit as st

from gnnrai.analysis import annotation, confounding, gene_findings
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.run import Run
from gnnrai.data.genes import full_name
from gnnrai.names import ALL
from gnnrai.ui import widgets
from gnnrai.ui.widgets import plain

_MAIN_COLUMNS = [
    *("rank", "gene", "connector", "layer", "class", "direction", "effect", "effect_low", "effect_high"),
    *("q_value", "permutation_q", "full_name"),
]
_MORE_COLUMNS = [
    *("plain_p", "plain_q", "model_rank", "score", "z_score", "stability", "informative_share", "target_risk_score"),
]
_TERMS = {
    "full_name": Term("Full name"),
    "plain_p": Term("Plain p", "The p of each gene's own test, before allowing for the number of genes"),
}


def listed(run: Run, gene_set: str = ALL) -> pd.DataFrame:
    """The biomarkers, with what is known of them from elsewhere. The table is shared, so do not change it."""
    return widgets.cached(_annotated, run, gene_set, bool(annotation.risk_scores(run)))


def _annotated(run: Run, gene_set: str, has_risk_scores: bool) -> pd.DataFrame:
    table = run.biomarkers(gene_set)
    names = {gene: full_name(gene) or None for gene in table["gene"].unique()}
    table["full_name"] = table["gene"].map(names)
    return annotation.with_risk_scores(table, run) if has_risk_scores else table


def columns(run: Run, rows: pd.DataFrame, more: bool = False) -> list[str]:
    """Those that are worth showing for this run. `more` adds the plain tests, and what the model leans on."""
    optional = {
        "layer": len(run.spec.layers) > 1,
        "z_score": run.method.ranks_within_layers,
        "model_rank": run.has_gene_list,
        "permutation_q": run.has_gene_list,
        "informative_share": "informative_share" in rows and rows["informative_share"].any(),
    }
    # A run without a gene list is ranked by its model, whose columns therefore always show.
    wanted = [*_MAIN_COLUMNS[:-1], *_MORE_COLUMNS, "full_name"] if more or not run.has_gene_list else _MAIN_COLUMNS
    return [name for name in wanted if name in rows and optional.get(name, True) and rows[name].notna().any()]


def show(run: Run, rows: pd.DataFrame, name: str, more: bool = False, **options: Any) -> None:
    terms = gene_findings.terms(run) | _TERMS
    order = columns(run, rows, more)
    widgets.table(rows[order], name, run.manifest.about.simulated, terms=terms, **options)


def absence(run: Run) -> str:
    """Why a gene is not in the run's whole list."""
    return "Not measured in this run" if run.has_gene_list else "Not used by this run's model"


def warn_of_confounding(run: Run) -> None:
    warning = confounding.confounding_warning(run)
    if warning:
        st.warning(plain(warning))
