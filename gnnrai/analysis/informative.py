"""Genes by the share of samples in which they are informative: the GNNRAI paper's table 2."""

from collections.abc import Sequence

import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.errors import UserError, some

EXPLANATION = (
    "A gene is informative in a correctly predicted sample if it passes the permutation test, and moves that sample's "
    "prediction further than 95% of genes do under shuffled outcomes, in any gene set or layer."
)
NONE_FOUND = "No gene is informative in any sample. That takes a gene that passes the permutation test."


def rank_across(runs: Sequence[Run]) -> pd.DataFrame:
    """Genes by the share of correctly predicted samples in which they are informative, averaged over the runs.

    This is the GNNRAI paper's table 2. A sample counts once, in however many layers and gene sets the gene is
    informative for it. A run that did not use a gene gives it a share of 0.

    Args:
        runs: One or more runs that have had a permutation test, usually of several cohorts.

    Returns:
        A row per gene that is informative anywhere, with its `rank`, its `mean_share`, and its number of samples and
        its share in each run.

    Example:
        >>> gnnrai.rank_across([brain, spinal_fluid]).head(20)
    """
    if not runs:
        raise UserError("Give at least one run.")
    untested = [run.name for run in runs if not run.permutations()]
    if untested:
        raise UserError(f"Test the significance of these runs first: {some(untested)}.")
    found = {run.name: _of_run(run) for run in runs}
    shares = pd.DataFrame({f"share in {name}": rows["share"] for name, rows in found.items()}, dtype=float).fillna(0)
    counts = pd.DataFrame(index=shares.index)
    for name, rows in found.items():
        if "samples" in rows:
            counts[f"samples in {name}"] = rows["samples"].reindex(shares.index, fill_value=0)
    table = pd.concat([shares.mean(axis=1).rename("mean_share"), counts, shares], axis=1).rename_axis("gene")
    table = table[table["mean_share"] > 0].sort_values(["mean_share", "gene"], ascending=[False, True])
    table.insert(0, "rank", range(1, len(table) + 1))
    return table


def _of_run(run: Run) -> pd.DataFrame:
    """By gene, its `share` and its `samples`. A test from an earlier release has only its best gene set's share."""
    path = run.informative_file(run.permutations())
    if path.exists():
        rows = run.stored(path).set_index("gene")
        return rows.assign(share=rows["samples"] / rows["correct_samples"])
    return run.biomarkers(None).groupby("gene")["informative_share"].max().to_frame("share")
