"""The tests of gene sets, in plain words."""

import pandas as pd

from gnnrai.analysis import gene_findings, set_nouns
from gnnrai.analysis.glossary import INTERACTION_SCORE, Term
from gnnrai.analysis.run import Run
from gnnrai.stats.false_discoveries import SIGNIFICANT
from gnnrai.stats.gene_sets import MIN_GENES
from gnnrai.stats.log_rank import cross_validation_inflation

_PUBLISHED_PAIR_SCORE = (
    "The score is the mean size of a pair's integrated Hessian in the paper's second model. Two biodomains that each "
    "predict well, or share genes, score high without interacting: only q allows for that."
)
RANKED_BY_SIZE = (
    "An earlier release ranked these sets by their weight in the model, which mostly follows their size. Train again "
    "to have them tested."
)
TERMS = {
    "rank": Term("Rank", "By its test, which allows for its size and for co-expression"),
    "model_rank": Term("Model's rank", "By its score, which grows with the number of its genes"),
    "direction": Term("Direction", "Which way its genes go, beside the other measured genes"),
    "genes": Term("Genes", "Its measured genes"),
}
"""The columns that mean something else in a table of genes."""
_NAMED = 3


def count(table: pd.DataFrame, noun: str) -> str:
    """For rows of `Run.pathways` or `enrichment`."""
    tested = table["pathway"][table["q_value"].notna()].nunique()
    if not tested:
        return f"No {noun} could be tested: each has too few measured genes, or leaves too few to compare with."
    significant = table["pathway"][table["q_value"] <= SIGNIFICANT].nunique()
    sentence = f"Tested {noun}s that stand out at a false-discovery rate of 5%: {significant:,} of {tested:,}."
    untested = table["pathway"].nunique() - tested
    return f"{sentence} Not tested: {untested:,}." if untested else sentence


def drivers(row: pd.Series) -> str:
    test = f"p = {row['p_value']:.2g}, q = {row['q_value']:.2g}."
    if not row["driving_genes"]:
        return f"{test} None of its genes stands out on its own."
    return f"{test} Its driving genes, {row['direction']}: {row['driving_genes']}."


def leading_sets(run: Run) -> list[str]:
    """A sentence on the run's own gene sets, or none if they were not tested."""
    table = run.pathways()
    if "q_value" not in table or table["q_value"].isna().all():
        return []
    noun = set_nouns.of_run(run)
    significant = table[table["q_value"] <= SIGNIFICANT].drop_duplicates("pathway")
    if significant.empty:
        return [f"No {noun} stands out from the other genes, once size and co-expression are allowed for."]
    notes = gene_findings.directions(run, significant)
    best = "; ".join((significant["pathway"] + " (" + notes + ")").head(_NAMED))
    if len(significant) == 1:
        return [f"One {noun} stands out from the other genes: {best}."]
    return [f"{len(significant):,} {noun}s stand out from the other genes, led by {best}."]


def pair_score(run: Run) -> str:
    """What the score of a pair of gene sets means in this run."""
    return INTERACTION_SCORE if run.method.corrects_interactions(run.spec) else _PUBLISHED_PAIR_SCORE


def methods(run: Run) -> list[str]:
    """Sentences for the methods paragraph. A run of an earlier release has none for what it did not do."""
    sentences = []
    if "shared_genes" in run.interactions() and run.has_interactions and run.method.corrects_interactions(run.spec):
        sentences.append(
            "A pair's score excluded what either set's own curve or their shared genes explained, was divided by the "
            "two sets' usual levels, and was weighted by its agreement with the held-out outcomes."
        )
    pathways = run.pathways()
    if "q_value" in pathways and pathways["q_value"].notna().any():
        sentences.append(
            f"Gene sets with at least {MIN_GENES} measured genes were tested against the other genes of their layer, "
            "for a rise, a fall or both. A set's p was the larger of that from rotations of the outcome, which keep "
            "co-expression, and that among random sets of its size, and its q was Benjamini and Hochberg's."
        )
    if "kaplan_meier" in run.task.figures and run.manifest.folds > 1:
        sentences.append(
            "Because cross-validated scores depend on each other's outcomes, the variance of the risk groups' log-rank "
            f"statistic and log hazard ratio was multiplied by {cross_validation_inflation(run.manifest.folds):.2g}."
        )
    return sentences
