"""A run's gene list in plain words: what was found, why a gene has its rank, and how it was done."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gnnrai.analysis import glossary, titles
from gnnrai.analysis.gene_list import EVIDENCE, LAYERS, NETWORK, NORMALISATION, PATTERN
from gnnrai.analysis.gene_tests import held_fixed
from gnnrai.analysis.glossary import Term
from gnnrai.analysis.run import Run
from gnnrai.data.column_titles import column_titles
from gnnrai.errors import counted, listed, some
from gnnrai.models.method import Cite
from gnnrai.names import ALL
from gnnrai.stats.false_discoveries import SIGNIFICANT, significant

RANK = (
    "The rank is the order in which to follow genes up. It joins each gene's own test with how the gene moves with the "
    "strongest genes, and with what its neighbours, its other layers and any outside evidence say."
)
RANKED_BY_MODEL = (
    "An earlier release trained this run, so its rank and directions are the model's, and its plain effects are not "
    "adjusted. Train it again for a tested list of every measured gene."
)
NOTHING_FOUND = "No gene is significant, so the order of this list may be noise."
SHARE_TITLES = {
    PATTERN: "Moving with the strongest genes",
    NETWORK: "Its neighbours in the network",
    LAYERS: "Its other layers",
    EVIDENCE: "Outside evidence",
    NORMALISATION: "Weaker without normalisation",
}
_TERMS = {
    "rank": Term("Rank", "The order in which to follow genes up"),
    "direction": Term("Direction", "Which way the measured values go"),
    "class": Term("Marks", "The class in which it stands out most"),
    "effect_low": Term("95% from", glossary.INTERVAL, "%.3g"),
    "effect_high": Term("95% to", glossary.INTERVAL, "%.3g"),
    "q_value": Term("q", "The share of false findings to expect among all measured genes with this q or less", "%.2g"),
    "plain_q": Term("Plain q", "The q from each gene's own test alone, as limma or a Cox model would give it", "%.2g"),
    "priority": Term("Priority", "The size of its own z, plus what the other sources add or take away", "%.1f"),
    "subgroup": Term("Subgroup"),
}
_OF_MODEL = {
    "model_rank": Term(
        "Model's rank", "The order of the scores: what the model leans on. Empty if it used no such gene.", "%d"
    ),
    "permutation_q": Term(
        "Permutation q", "The q from retraining on shuffled outcomes, within this list alone", "%.2g"
    ),
}


def terms(run: Run) -> dict[str, Term]:
    """The columns of a table of genes."""
    of_run = glossary.run_terms(run) | _OF_MODEL | {"class": glossary.COLUMNS["class"]}
    of_run["score"] = Term("Model's score", run.method.words.gene_score, "%.3g")
    if not run.has_gene_list:
        return of_run
    title, meaning, _ = run.task.outcome(run.samples).effect_words
    return of_run | _TERMS | {"effect": Term(title, f"{meaning}{holding_fixed(run)}", "%.3g")}


def holding_fixed(run: Run) -> str:
    """The end of a sentence on the genes' tests. It is empty if they allow for no column."""
    fixed = column_titles(held_fixed(run.manifest.design), run.spec.cohort)
    return f", with {listed(fixed)} held fixed" if fixed else ""


def hits(run: Run, gene_set: str = ALL) -> pd.DataFrame:
    return significant(run.biomarkers(gene_set))


def significant_count(table: pd.DataFrame) -> str:
    """How many of the table's genes are significant, as a sentence without its full stop."""
    found = significant(table)["gene"].nunique()
    subject = "One gene is" if found == 1 else f"{found:,} genes are"
    of_all = table["gene"][table["plain_p"].notna()].nunique()
    return f"{subject} significant at a false-discovery rate of 5%, of {of_all:,} tested"


def count(run: Run, gene_set: str = ALL) -> str:
    """How many genes are significant, of how many."""
    table = run.biomarkers(gene_set)
    alone = table["gene"][table["plain_q"] <= SIGNIFICANT].nunique()
    sentence = f"{significant_count(table)}{holding_fixed(run)}."
    if alone == significant(table)["gene"].nunique():
        return sentence
    return f"{sentence} Their own tests alone would find {alone:,}."


def directions(run: Run, rows: pd.DataFrame) -> pd.Series:
    """Which way each row goes and, if the run has several layers, in which of them."""
    if len(run.manifest.layers) == 1:
        return rows["direction"]
    return rows["layer"].map(titles.layer) + ", " + rows["direction"]


def permutation_count(run: Run, gene_set: str = ALL) -> str:
    table = run.biomarkers(gene_set)
    found = table["gene"][table["permutation_q"] <= SIGNIFICANT].nunique()
    return f"The permutation test finds {counted(found, 'gene')} among those that the model used."


def leading(run: Run, gene_set: str = ALL) -> str:
    """The significant genes that rank first, or else `NOTHING_FOUND`."""
    ranked = hits(run, gene_set).drop_duplicates("gene")
    if ranked.empty:
        return NOTHING_FOUND
    names = ranked["gene"] + " (" + directions(run, ranked) + ")"
    if not run.marked_classes:
        return f"The first to follow up: {', '.join(names.head(5))}."
    by_class = [", ".join(names[ranked["class"] == name].head(3)) for name in run.marked_classes]
    return f"The first to follow up, for each class: {'; '.join(filter(None, by_class))}."


def warnings(run: Run) -> Iterator[str]:
    """What the list could not do."""
    table = run.biomarkers()
    fixed = column_titles(held_fixed(run.manifest.design), run.spec.cohort)
    for layer, p_values in table.groupby("layer")["plain_p"]:
        if p_values.isna().all():
            reason = f"nothing tells the outcome apart from {listed(fixed)}" if fixed else "it has too few samples"
            yield f"No feature of the layer {titles.layer(str(layer))} could be tested: {reason}."
    sources = run.table("gene_sources")
    own = sources["source"][sources["is_own_result"]].unique()
    if len(own):
        yield (
            f"The evidence {some(map(titles.prior, own))} was not used. It cannot be told from these samples' own "
            "results, and those must not count twice."
        )


def untested(run: Run) -> str:
    """Empty if every feature was tested."""
    missing = int(run.biomarkers()["plain_p"].isna().sum())
    if not missing:
        return ""
    return (
        f"{counted(missing, 'feature')} could not be tested, being nearly constant or too rarely measured. They "
        "come last, with a q of 1."
    )


def sources(run: Run) -> pd.DataFrame:
    """A row for each layer and source: whether the ranking `used` it, and how far it typically moves a priority."""
    table = run.table("gene_sources")
    return table.assign(used=table["typical_share"] > 0)[["layer", "source", "used", "trust", "typical_share"]]


def effect(run: Run, row: pd.Series) -> str:
    """One gene's effect, interval and q-value."""
    if np.isnan(row["plain_p"]):
        return "It could not be tested: it is nearly constant, too rarely measured, or tied to a fixed column."
    outcome = run.task.outcome(run.samples)
    title = outcome.effect_words.title.lower()
    numbers = row[["effect", "effect_low", "effect_high"]].to_numpy(float)
    if outcome.effects_are_per_spread:
        title = f"{title.removeprefix('log ')} per standard deviation"
        numbers = np.exp(numbers.clip(-50, 50))
    value, low, high = numbers
    verdict = "significant" if row["q_value"] <= SIGNIFICANT else "not significant"
    return (
        f"Measured: {row['direction']}, with a {title} of {value:.3g} (95% interval {low:.3g} to {high:.3g})"
        f"{holding_fixed(run)}. It is {verdict}: p = {row['plain_p']:.2g}, q = {row['q_value']:.2g}."
    )


def method_sentences(run: Run, cite: Cite) -> Iterator[str]:
    """For the methods paragraph."""
    words = run.task.outcome(run.samples).effect_words
    test, paper = words.test
    yield f"Every measured feature was tested by {test}{cite(paper)}{holding_fixed(run)}."
    if run.manifest.design.group:
        yield "The tests allowed for the samples that share a donor."
    table = run.table("gene_sources")
    offered = set(table["share"][~table["is_own_result"]])
    phrases = {
        NETWORK: "its neighbours in the network",
        LAYERS: "the same gene's other layers",
        EVIDENCE: f"outside evidence ({', '.join(map(titles.prior, run.spec.evidence))})",
    }
    others = [phrase for share, phrase in phrases.items() if share in offered]
    ranked_by = ["its own test", f"its covariance with a score of the strongest features{cite('patterns')}", *others]
    yield (
        f"Each feature was ranked by an estimate of its true z from {listed(ranked_by)}, weighted by how well they "
        "predicted an independent part of the data."
    )
    if NORMALISATION in offered:
        yield "A feature was ranked lower if it was weaker without normalisation."
    if run.spec.graph == "given":
        others.insert(0, "the features most correlated with it")
    weighted = f", with weights{cite('weights')} learned on other features from {listed(others)}" if others else ""
    yield f"Its q-value came from the Benjamini-Hochberg procedure over all features of all layers{weighted}."


def permutation_sentence(run: Run) -> str:
    """The permutation test's statistic is not the size of an attribution."""
    return (
        f"Permutation q-values came from retraining on {counted(run.permutations(), 'permutation')} of the outcome. "
        "Their statistic was not the attribution's size, but the partial correlation of a gene's held-out values with "
        "the outcome, in the direction that the model gave the gene."
    )
