"""Each statistic in one line, in a biologist's words. The pages and the report share them."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import pandas as pd

from gnnrai.analysis import titles
from gnnrai.analysis.number_formats import P_VALUE, column_formats
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_title
from gnnrai.data.layer_kinds import layer_title

INTERVAL = "The 95% interval: the range of true values that fit these samples."
RIDGE = "Ridge regression is a simple linear model, trained on the same genes and samples."
CLINICAL = "A model of the declared clinical columns alone, without any gene."
INTERACTION_SCORE = (
    "The score is how far a pair's joint effect departs from the sum of its own effects, beyond what its shared genes "
    "explain. About 1 is usual for those two gene sets."
)
PATHWAY_SCORE = "How far the pathway's genes, together, move the held-out predictions. It grows with their number."
SAMPLE_SCORE = "Higher means more like a case, or a higher risk."
_P_OR_Q = re.compile(r"[pq]_value|[a-z_]+_[pq]")


class Term(NamedTuple):
    title: str
    meaning: str | None = None
    form: str | None = None
    """How to print a number, as `number_formats.column_formats` reads it."""
    cells: Callable[[str], str] | None = None
    """The title of a code name in the column."""


COLUMNS = {
    "value": Term("Value", "The measure, in samples that the model never trained on", "%.3f"),
    "ridge": Term("Ridge", RIDGE, "%.3f"),
    "ci_low": Term("95% from", INTERVAL, "%.3f"),
    "ci_high": Term("95% to", INTERVAL, "%.3f"),
    "change": Term("Change", "The difference in the measure, on the same samples", "%.3f"),
    "change_low": Term("Change, 95% from", INTERVAL, "%.3f"),
    "change_high": Term("Change, 95% to", INTERVAL, "%.3f"),
    "sample_id": Term("Sample"),
    "before": Term("Before", form="%.3f"),
    "after": Term("After", form="%.3f"),
    "gene_a": Term("Gene"),
    "gene_b": Term("With"),
    "metric": Term("Measure", cells=titles.metric),
    "model": Term("Model", cells=titles.model),
    "layer": Term("Layer", cells=titles.layer),
    "layer_a": Term("Layer", cells=titles.layer),
    "layer_b": Term("Its layer", cells=titles.layer),
    "gene_set": Term("Gene set", cells=titles.gene_set),
    "score": Term("Score", SAMPLE_SCORE, "%.3g"),
    "z_score": Term("z-score", "Standard deviations above the mean score of its layer", "%.2f"),
    "key": Term("Key", "It stands out from the other genes, with a q of 0.05 or less"),
    "driving_genes": Term("Driving genes", "Its strongest genes that go its way, each with a p under 0.05"),
    "set_q": Term(
        "Set q", "The q of its standing out from the other genes, allowing for size and co-expression", P_VALUE
    ),
    "kind": Term("Kind", "Synergy: the two together do more than their sum. Redundancy: either one is enough."),
    "connector": Term("Connector", "It is not listed in the gene set, but lies on a shortest path between its genes"),
    "shared_genes": Term("Shared genes", "The measured genes that are in both"),
    "direction": Term("Direction", "Which way the model reads it"),
    "difference": Term("Difference", "Between the outcome's groups, in the gene's own units and unadjusted", "%.2f"),
    "stability": Term("Stability", "The share of folds and seeds in which the gene is in the top tenth", "%.2f"),
    "informative_share": Term(
        "Informative in",
        "For a gene that passes the permutation test, the share of correctly predicted samples in which it stands out",
        "%.2f",
    ),
    "mean_share": Term("Mean share", "The share of samples in which it is informative, averaged over the runs", "%.2f"),
    "effect": Term(
        "Plain effect",
        "The classes' difference, or log hazard ratio, per standard deviation, without any model",
        "%.2f",
    ),
    "plain_q": Term("Plain q", "The q of a plain test of this gene alone, unadjusted", P_VALUE),
    "target_risk_score": Term("AD risk score", "Published evidence for a role in Alzheimer's, from 0 to 5", "%.2f"),
    "p_value": Term("p", "The chance of a result this strong if there were no real link", P_VALUE),
    "q_value": Term("q", "The share of false findings to expect among the rows with this q or less", P_VALUE),
    "hits": Term("Hits", "Its significant genes"),
    "measured": Term("Measured", "Its genes that were measured"),
    "expected": Term("Expected", "The hits that chance alone would give", "%.2f"),
    "share": Term("Share", "The share of its genes that were found", "%.2f"),
    "hazard_ratio": Term(
        "Hazard ratio", "2 means that the high group has events at twice the low group's rate", "%.2f"
    ),
    "median_months": Term("Median months", "When half of the group has had the event. Empty if never reached.", "%.1f"),
    "times_in_top_tenth": Term("Times in top tenth", "In how many of ten trainings the pair ranked in the top tenth"),
    "confounded": Term("Confounded", "It is linked with the outcome, at p < 0.01"),
    "adjusted": Term("Adjusted for", "This run regressed it out of every gene"),
    "set_a": Term("Gene set", cells=titles.gene_set),
    "set_b": Term("With", cells=titles.gene_set),
    "class": Term("Marks", "The class whose prediction it moves most"),
}


def run_terms(run: Run) -> dict[str, Term]:
    """The columns whose meaning depends on the run's outcome."""
    terms = {name: Term(metric.title, metric.meaning, "%.3f") for name, metric in run.task.metrics.items()}
    terms["effect"] = COLUMNS["effect"]._replace(meaning=run.task.words.effect)
    terms["score"] = COLUMNS["score"]._replace(meaning=run.task.words.score, form=run.task.words.score_form)
    terms["metric"] = COLUMNS["metric"]._replace(cells=partial(titles.metric, known=run.task.metrics))
    terms["column"] = Term("Sample column", cells=partial(column_title, cohort=run.spec.cohort))
    return terms


def term(column: str, known: Mapping[str, Term] | None = None) -> Term:
    """A column that is not listed may be named after a user's run, so only plain names are restyled."""
    listed = (known or {}).get(column) or COLUMNS.get(column)
    if listed:
        usual = COLUMNS.get(column, listed)
        return listed._replace(cells=listed.cells or usual.cells)
    if column.startswith("in "):
        return Term(f"In {layer_title(column.removeprefix('in '))}", "How many of them this layer measures")
    if column.startswith("rank in "):
        return Term(f"Rank in {column.removeprefix('rank in ')}", "Empty if that run did not measure it")
    if column.startswith("r in "):
        return Term(column, "The two genes' correlation in that group, freed of their means' changes", "%.2f")
    if layer_title(column) != column:
        return Term(layer_title(column))
    is_plain_name = column.isidentifier() and column.islower()
    return Term(column.replace("_", " ").capitalize() if is_plain_name else column)


def formats(rows: pd.DataFrame, known: Mapping[str, Term] | None = None) -> dict[str, str]:
    """One printf format for each of the table's columns of fractions."""
    forms = {column: P_VALUE if _P_OR_Q.fullmatch(column) else term(column, known).form for column in rows}
    return column_formats(rows, forms)


def with_titles(rows: pd.DataFrame, known: Mapping[str, Term] | None = None) -> pd.DataFrame:
    """The table with titles in place of the code names in its cells. A named index becomes columns."""
    rows = rows.reset_index(drop=not any(rows.index.names))
    for column in rows.select_dtypes(exclude=["number", "bool"]):
        title_of = term(column, known).cells
        if title_of:
            names = rows[column].astype(object)
            rows[column] = names.map({name: title_of(str(name)) for name in names.dropna().unique()})
    return rows
