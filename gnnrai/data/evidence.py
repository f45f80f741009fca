"""Outside evidence on genes, from other people than a run's own."""

from dataclasses import dataclass

import pandas as pd

from gnnrai.frozen import Frozen


class Origin(Frozen):
    """The samples of the run that gave some evidence. `fingerprints` are of its `features`, by layer."""

    run: str
    cohort_checksum: str
    samples: list[str]
    features: dict[str, list[str]]
    fingerprints: list[str]


@dataclass(frozen=True, eq=False)
class Evidence:
    """`values` has a row for each gene, and a column for each part that is trusted separately, such as a layer.

    A part with both signs gives effects. Any other only tells how likely a gene is to matter.
    """

    title: str
    values: pd.DataFrame
    origin: Origin | None = None


def by_part(genes: pd.Series, parts: pd.Series, values: pd.Series) -> pd.DataFrame:
    """Rows of a long table as `Evidence.values`. A gene's repeats within a part are averaged."""
    return values.groupby([genes.rename(None), parts.rename(None)]).mean().dropna().unstack()
