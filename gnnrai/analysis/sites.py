"""The held-out scores of a run that left out each site, batch or study in turn."""

import pandas as pd

from gnnrai.analysis.run import Run
from gnnrai.data.columns import as_text
from gnnrai.models.folds import held_out_values
from gnnrai.names import ALL, SAMPLE_ID


def scores_by_site(run: Run, models: list[str], gene_set: str = ALL, layer: str = ALL) -> dict[str, pd.DataFrame]:
    """For each site, a row for each of these models and each sample, averaged over repeats. Other runs have none."""
    column = run.spec.hold_out
    if not column:
        return {}
    rows = run.predictions(gene_set, layer).dropna(subset="score")
    rows = pd.concat([rows[rows["model"] == model] for model in models])
    score_columns = [name for name in rows if name.startswith("score")]
    scores = rows.groupby(["model", SAMPLE_ID], sort=False)[score_columns].mean().reset_index()
    sites = scores[SAMPLE_ID].map(as_text(run.samples[column]))
    return {site: scores[sites == site] for site in held_out_values(sites)}
