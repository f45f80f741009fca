"""How a run's genes fare in other samples, as tables and in words."""

from dataclasses import dataclass

import pandas as pd

from gnnrai.analysis.glossary import Term
from gnnrai.data.layer_kinds import layer_title
from gnnrai.errors import counted
from gnnrai.stats.false_discoveries import SIGNIFICANT

LEAST_LISTED = 20
"""A run with fewer significant genes has this many of its top genes tested together."""
POOLING = (
    "A pooled effect takes both studies to be in the same units. The run's top genes were chosen for their large "
    "effects, so the new effect is the fair estimate, and the pooled one is a little high."
)
TERMS = {
    "rank": Term("Rank", "In the run's own list"),
    "effect": Term("Effect", "In the run's samples", "%.3g"),
    "new_effect": Term("New effect", "In the new samples", "%.3g"),
    "new_low": Term("New from", "The new effect's 95% interval", "%.3g"),
    "new_high": Term("New to", "The new effect's 95% interval", "%.3g"),
    "new_p": Term("New p", "Of the gene's own test in the new samples, in either direction", "%.2g"),
    "new_q": Term("New q", "The new p, allowing for the number of listed genes", "%.2g"),
    "replicated": Term("Replicated", "The same direction, and a new p under 0.05. Chance gives that to 1 gene in 40."),
    "listed": Term("Listed", "It is among the genes that are tested together"),
    "pooled_effect": Term("Pooled effect", POOLING, "%.3g"),
    "pooled_low": Term("Pooled from", "The pooled effect's 95% interval", "%.3g"),
    "pooled_high": Term("Pooled to", "The pooled effect's 95% interval", "%.3g"),
    "difference_p": Term(
        "Difference p", "A small one says that the two effects differ, so trust no pooled one", "%.2g"
    ),
}


@dataclass(frozen=True, repr=False)
class Replication:
    """A run's genes in other samples. `replicate` gives one, and printing it gives the verdict.

    Args:
        cohort: The new samples' cohort.
        genes: A row for each of the run's genes that could be tested there, in the run's order.
        summary: The `listed` genes together: a row for each layer and, with more than two classes, each class.
        simulated: Whether the run or the cohort is simulated.
        notes: Which samples and genes were left out, and what the tests were adjusted for.

    Example:
        >>> replication = gnnrai.replicate(run, "bader-csf", {"site": ["Sweden"]})
        >>> replication.genes.query("listed and replicated")
    """

    cohort: str
    genes: pd.DataFrame
    summary: pd.DataFrame
    simulated: bool
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([*self.verdict(), *self.notes])

    def verdict(self) -> list[str]:
        """A paragraph for each row of the summary. With several rows, each is judged at a stricter level."""
        return [" ".join(parts) for parts in self.findings()]

    def findings(self) -> list[tuple[str, str]]:
        """Each paragraph of the verdict, as its finding and the evidence for that."""
        level = SIGNIFICANT / len(self.summary)
        return [self._paragraph(row, level) for _, row in self.summary.iterrows()]

    def _paragraph(self, row: pd.Series, level: float) -> tuple[str, str]:
        subject = "The list"
        if len(self.summary) > 1:
            subject = f"The {layer_title(row['layer'])} list" + (f" for {row['class']}" if "class" in row else "")
        if row["p_value"] <= level:
            outcome = "holds"
        elif row["p_value"] >= 1 - level / 2:
            outcome = "goes the opposite way"
        else:
            outcome = "is not confirmed"
        return (
            f"{subject} {outcome} in {counted(row['samples'], 'sample')} of {self.cohort}: p = {row['p_value']:.2g} "
            f"for its {counted(row['genes'], 'gene')} together.",
            f"Of them, {row['agreeing']:,} went the same way, where "
            f"chance and co-expression would give {row['chance_low']:,} to {row['chance_high']:,} "
            f"(p = {row['sign_p']:.2g}). Tested one by one at p < 0.05, {row['replicated']:,} replicated and "
            f"{row['reversed']:,} reversed.",
        )
