"""Rows that a program marks as controls, decoys or doubtful."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.readers.table import Chunk


class RowRule(NamedTuple):
    """It marks a row whose cell, in any of the `columns`, begins with the `pattern` or is a number `above` a limit.

    A marked row is left out for the `reason` or, without `drops`, kept and named.
    """

    reason: str
    columns: tuple[str, ...]
    pattern: str = ""
    above: float | None = None
    drops: bool = True

    def marks(self, cells: pd.Series) -> np.ndarray:
        if self.above is not None:
            numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
            return (numbers > self.above).to_numpy()
        matching = [cell for cell in cells.dropna().unique() if cell and re.match(self.pattern, cell, re.IGNORECASE)]
        return cells.isin(matching).to_numpy()


class RowRules:
    """Those of a layout's rules whose columns a table has."""

    def __init__(self, header: Sequence[str], rules: Sequence[RowRule]) -> None:
        self._checks = [
            (rule, place) for rule in rules for place, title in enumerate(header) if title.casefold() in rule.columns
        ]
        self.places = sorted({place for _, place in self._checks})

    def in_chunk(self, chunk: Chunk) -> pd.DataFrame:
        return self.in_cells(chunk.frame(self.places))

    def in_cells(self, cells: pd.DataFrame) -> pd.DataFrame:
        """For each row, the reason why it is `dropped` and the reason why it is `doubtful`. Either may be empty."""
        reasons = pd.DataFrame("", cells.index, ["dropped", "doubtful"])
        for rule, place in reversed(self._checks):
            reasons.loc[rule.marks(cells[place]), "dropped" if rule.drops else "doubtful"] = rule.reason
        return reasons


def names_by_reason(names: pd.Series, reasons: pd.Series) -> dict[str, list[str]]:
    """The names that have a reason, each once."""
    grouped = names.groupby(reasons.to_numpy(), sort=False)
    return {str(reason): list(own.unique()) for reason, own in grouped if reason}
