"""The edges whose coupling changes with the outcome, in plain words."""

import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data.layer_kinds import layer_title
from gnnrai.errors import counted, some
from gnnrai.stats.false_discoveries import significant


def changed(run: Run) -> pd.DataFrame:
    return significant(run.pairs())


def title(pair: pd.Series) -> str:
    """Of a row of `Run.pairs`."""
    if pair["layer_a"] == pair["layer_b"]:
        return f"{pair['gene_a']} with {pair['gene_b']}"
    owner = "its" if pair["gene_a"] == pair["gene_b"] else f"{pair['gene_b']}'s"
    return f"{pair['gene_a']}'s {layer_title(pair['layer_a'])} with {owner} {layer_title(pair['layer_b'])}"


def summary(run: Run) -> str:
    """For a run that has tested some edge."""
    tested = counted(run.pairs().at[0, "edges_tested"], "edge")
    titles = [title(pair) for _, pair in changed(run).iterrows()]
    if not titles:
        return f"Of {tested}, none changes its coupling, at a false-discovery rate of 5%."
    count = f"Of {tested}, the coupling changes along {len(titles):,}"
    return f"{count}, at a false-discovery rate of 5%: {some(titles, 3)}."
