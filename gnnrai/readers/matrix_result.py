"""A matrix as it was read, whatever the shape of its file."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from gnnrai.readers.picks import Offers, Side


@dataclass(frozen=True, eq=False)
class Matrix:
    """`values` is samples by features, as read. A feature may repeat. The rest says how the file was read."""

    file_name: str
    values: pd.DataFrame
    format: str
    samples_in: Side
    layer: str = ""
    """The kind of layer that the format implies, if any."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """Rows and columns, by the reason."""
    notes: list[str] = field(default_factory=list)
    scale: Literal["logged", "unlogged"] | None = None
    """The scale that the format implies, if any."""
    offers: Offers = field(default_factory=dict)
    is_long: bool = False
    """Whether each row of the file is one sample and one feature."""
