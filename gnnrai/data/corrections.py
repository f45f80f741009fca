"""What a user says of sample columns, where their values would be read otherwise."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from gnnrai.data.columns import find_columns
from gnnrai.frozen import Frozen

ColumnType = Literal["number", "categories", "feature"]
"""The last is for a table that is both matrix and sheet, and marks a column that is no sample column at all."""


class Corrections(Frozen):
    """By column: its type, and the values that stand for "missing". No value of an `as_is` column is doubted."""

    types: dict[str, ColumnType] = {}
    missing: dict[str, tuple[str, ...]] = {}
    as_is: tuple[str, ...] = ()

    @classmethod
    def from_options(
        cls,
        column_types: Mapping[str, str] | None = None,
        missing_values: Mapping[str, Any] | None = None,
        as_is: Iterable[str] = (),
    ) -> Self:
        """From the options of Python. A single missing value stands for a list of one."""
        missing = {}
        for name, values in (missing_values or {}).items():
            missing[name] = [str(value) for value in np.atleast_1d(values)]
        return cls.checked(types=dict(column_types or {}), missing=missing, as_is=tuple(as_is))

    def as_options(self) -> Iterator[tuple[str, str]]:
        """The options of the command line that give these."""
        for name, column_type in self.types.items():
            yield "column_type", f"{name}={column_type}"
        for name, values in self.missing.items():
            for value in values:
                yield "missing_value", f"{name}={value}"
        for name in self.as_is:
            yield "as_is", name

    @property
    def features(self) -> list[str]:
        """The columns that are said to be measurements."""
        return [name for name, column_type in self.types.items() if column_type == "feature"]

    @property
    def columns(self) -> list[str]:
        """The sample columns of which anything is said."""
        named = dict.fromkeys([*self.types, *self.missing, *self.as_is])
        return [name for name in named if name not in self.features]

    def spelled_as(self, sheet: pd.DataFrame) -> "Corrections":
        """With each column in the sheet's own letter case. A column that the sheet lacks is refused."""
        spelling = dict(zip(self.columns, find_columns(sheet, self.columns), strict=True))
        return Corrections(
            types={spelling.get(name, name): column_type for name, column_type in self.types.items()},
            missing={spelling.get(name, name): values for name, values in self.missing.items()},
            as_is=tuple(spelling.get(name, name) for name in self.as_is),
        )

    def __or__(self, later: "Corrections") -> "Corrections":
        """Both together. Where they differ on a type, the later wins."""
        missing = dict(self.missing)
        for name, values in later.missing.items():
            missing[name] = tuple(dict.fromkeys([*missing.get(name, ()), *values]))
        as_is = tuple(dict.fromkeys([*self.as_is, *later.as_is]))
        return Corrections(types=self.types | later.types, missing=missing, as_is=as_is)
