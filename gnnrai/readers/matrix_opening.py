"""The first rows of a matrix, from which its shape is worked out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from gnnrai.readers.numbers import to_numbers
from gnnrai.readers.table import Chunk, Table

_HEAD_ROWS = 300
_FEWEST_VALUES = 8
_UNLIKE_DECADES = 1.5
_LARGEST_COUNT = 10**4
"""Larger numbers may be whole only because they were rounded."""


class Opening:
    """A table, with the chunks that have been read ahead. `head` is its first rows."""

    def __init__(self, table: Table, first_chunk: Chunk) -> None:
        self.table = table
        self.header = table.first_row
        self.file_name = table.file_name
        self.ahead = [first_chunk]
        self.head = first_chunk.rows(0, _HEAD_ROWS)
        # Only whether a cell is a number matters here, so any comma may count as a decimal one.
        numbers, is_word = to_numbers(self.head.cells, ";", table.file_name)
        self.numbers = numbers.reshape(-1, len(self.header))
        self.is_word = is_word.reshape(self.numbers.shape)

    def below(self, rows: int, header: list[str]) -> "Opening":
        """The table under another header, without its first rows."""
        first_chunk = self.ahead[0]
        return Opening(replace(self.table, first_row=header), first_chunk.rows(rows, len(first_chunk.lines)))

    def read_ahead(self, most_chunks: int) -> bool:
        """Read more chunks, and say whether there were any."""
        chunks = list(islice(self.table.chunks, most_chunks))
        self.ahead += chunks
        return bool(chunks)

    def chunks(self) -> Iterator[Chunk]:
        """All of the table's rows. They can be read once."""
        while self.ahead:
            yield self.ahead.pop(0)
        yield from self.table.chunks

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """For each column, the usual `size` of its numbers as a power of ten, and whether they are `whole` (1 or 0).

        Zeros do not count. Both are NaN where the first rows hold too few numbers to tell.
        """
        sizes = pd.DataFrame(np.abs(np.where(np.isinf(self.numbers) | (self.numbers == 0), np.nan, self.numbers)))
        usual = sizes.median().where(sizes.count() >= _FEWEST_VALUES)
        share_whole = (sizes % 1 == 0).sum() / sizes.count()
        is_clear = ((share_whole == 1) | (share_whole < 0.2)) & (usual < _LARGEST_COUNT)
        return pd.DataFrame({"size": np.log10(usual), "whole": share_whole.round().where(is_clear)})


def unlike_the_rest(profiles: pd.DataFrame) -> pd.Series:
    """Which columns hold another sort of number than most do. Two samples of one experiment never differ so much."""
    usual = profiles.quantile(0.5, interpolation="lower")
    distance = (profiles - usual).abs()
    return (distance["size"] > _UNLIKE_DECADES) | (distance["whole"] == 1)
