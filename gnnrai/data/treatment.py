"""What a run may do, and did, about a layer's loading and gaps."""

from typing import Literal

from gnnrai.frozen import Frozen

LoadingRule = Literal["auto", "remove", "keep"]
"""Whether to remove each sample's loading. With "auto", that is done in a large layer that shows one."""
GapRule = Literal["auto", "undetected", "random"]
"""What a gap means. With "auto", that is judged for each feature."""


class Treatment(Frozen):
    """Counts of one layer's features, over all of a run's samples. Each fold decides on its own training samples."""

    measured: int
    chosen: int
    """Those that the models are offered. The next four counts are of these."""
    too_sparse: int
    constant: int
    undetected: int
    """Those that are used, and whose gaps count as below the detection limit."""
    with_random_gaps: int
    references: int
    """How many features measure each sample's loading. It is 0 if none is removed."""

    @property
    def used(self) -> int:
        return self.chosen - self.too_sparse - self.constant
