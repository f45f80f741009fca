"""How the columns of a table repeat and cross each other, in its first rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from gnnrai.readers.matrix_opening import Opening

_SAMPLED_LEVELS = 500
_REPEATING = 0.75
"""A column repeats if it has at most so many different values per row."""
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class CodedColumn:
    """A column's cells in the rows that were read ahead, as codes for its different values."""

    place: int
    title: str
    is_text: bool
    codes: np.ndarray
    levels: int
    examples: list[str]

    @classmethod
    def of(cls, opening: Opening, place: int) -> "CodedColumn":
        encoded = pa.concat_arrays([chunk.take([place]) for chunk in opening.ahead]).dictionary_encode()
        examples = [cell for cell in encoded.dictionary[:_SAMPLED_LEVELS].to_pylist() if cell]
        is_text = opening.is_word[:, place].sum() > np.isfinite(opening.numbers[:, place]).sum()
        codes = encoded.indices.to_numpy().astype("int64")
        return cls(place, opening.header[place], bool(is_text), codes, len(encoded.dictionary), examples)

    @property
    def repeats(self) -> bool:
        return self.levels <= _REPEATING * len(self.codes)


def count_combinations(*columns: CodedColumn) -> int:
    """How many different combinations of values these columns hold."""
    codes = columns[0].codes
    for column in columns[1:]:
        codes = pd.factorize(codes * column.levels + column.codes)[0]
    return int(codes.max()) + 1


def cross(first: CodedColumn, second: CodedColumn) -> bool:
    """Whether the values of each occur with several of the other's, as samples and features do."""
    return count_combinations(first, second) * _REPEATING >= max(first.levels, second.levels)


def form_grid(first: CodedColumn, second: CodedColumn) -> bool:
    """Whether they tell the rows apart, and at least half of their possible pairs occur."""
    pairs = count_combinations(first, second)
    is_filled = 2 * pairs >= first.levels * second.levels
    return is_filled and pairs >= _NEARLY_ALL * len(first.codes) and cross(first, second)
