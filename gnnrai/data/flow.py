"""How a cohort's samples and features became a run's. It is stored with the run, and names no sample."""

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.frozen import Frozen


class Step(Frozen):
    what: str
    count: int


class LayerFlow(Frozen):
    """`changes` counts what the import did to features and samples. The shares are among the run's samples."""

    features: int
    changes: tuple[Step, ...]
    samples: int
    missing_share: float
    complete_features: int

    @property
    def renamed(self) -> int:
        return sum(step.count for step in self.changes if step.what.startswith("feature renamed"))

    @classmethod
    def of(cls, cohort: Cohort, layer: str, samples: pd.Index) -> "LayerFlow":
        values = cohort.layers[layer]
        is_missing = np.isnan(values.to_numpy())[values.index.isin(samples)]
        return cls(
            features=values.shape[1],
            changes=import_changes(cohort, layer),
            samples=len(is_missing),
            missing_share=is_missing.sum() / max(1, is_missing.size),
            complete_features=int((~is_missing.any(0)).sum()),
        )


class Flow(Frozen):
    """`samples` has the number that remained after each step."""

    samples: tuple[Step, ...]
    layers: dict[str, LayerFlow]


def import_changes(cohort: Cohort, layer: str) -> tuple[Step, ...]:
    if cohort.ledger is None:
        return ()
    counts = cohort.ledger[cohort.ledger["layer"] == layer].groupby(["kind", "fate"], sort=False).size()
    return tuple(Step(what=f"{kind} {fate}", count=count) for (kind, fate), count in counts.items())
