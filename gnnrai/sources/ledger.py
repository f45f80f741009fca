"""A record of what an import dropped, merged or transformed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from gnnrai.data.scales import ScaleVerdict

COLUMNS = ["layer", "kind", "id", "fate", "became"]


@dataclass
class Ledger:
    """`notes` sum up in sentences. `table` lists each sample and feature that did not pass unchanged."""

    notes: list[str] = field(default_factory=list)
    scales: dict[str, ScaleVerdict] = field(default_factory=dict)
    _parts: list[pd.DataFrame] = field(default_factory=list)

    def record(
        self,
        layer: str,
        kind: Literal["sample", "feature", "row or column"],
        ids: Iterable[str],
        fate: str,
        became: Sequence[str] | str = "",
    ) -> None:
        """Note one fate for these ids. `became` is a new name for each, or one for all."""
        listed = list(ids)
        if listed:
            rows = {"layer": layer, "kind": kind, "id": listed, "fate": fate, "became": became}
            self._parts.append(pd.DataFrame(rows))

    def table(self) -> pd.DataFrame:
        if not self._parts:
            return pd.DataFrame(columns=COLUMNS)
        return pd.concat(self._parts, ignore_index=True)
