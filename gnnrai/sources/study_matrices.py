"""A study's matrix of any size, read from a stream one block of rows at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from gnnrai.data import genes
from gnnrai.errors import UserError, some
from gnnrai.readers import limits
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.matrix_result import Matrix

BLOCK_BYTES = 2**25


def read_in_blocks(content: IO[bytes], scratch_file: Path, averages: bool) -> Matrix:
    """`scratch_file` holds each block in turn. With `averages`, only each gene's mean over its probes is kept."""
    blocks = []
    means = _GeneMeans()
    left_out: dict[str, list[str]] = defaultdict(list)
    rows = 0
    for matrix in _blocks(content, scratch_file):
        for reason, names in matrix.left_out.items():
            left_out[reason] += names
        rows += matrix.values.shape[1]
        if averages:
            means.add(matrix.values)
        else:
            blocks.append(matrix.values.astype("float32"))
        limits.require_matrix_within(scratch_file.name, len(matrix.values), len(means.sums) if averages else rows)
    values = means.result() if averages else pd.concat(blocks, axis=1)
    distinct = {reason: list(dict.fromkeys(names)) for reason, names in left_out.items()}
    notes = [f"left out as {reason}: {some(names)}." for reason, names in distinct.items()]
    if rows > values.shape[1]:
        notes.append(f"{rows:,} probes were averaged into {values.shape[1]:,} genes.")
    return replace(matrix, values=values, left_out=distinct, notes=[f"{scratch_file.name}: {note}" for note in notes])


def _blocks(content: IO[bytes], scratch_file: Path) -> Iterator[Matrix]:
    """Each block is read as a file of its own, under the header."""
    block = _whole_lines(content)
    header = next((line for line in BytesIO(block) if line.strip() and not line.startswith(b"#")), b"")
    above = b""
    lines_before = 0
    while block or not above:
        following = _whole_lines(content)
        if len(following) < BLOCK_BYTES:
            # A last block of a few rows might show too little of its columns.
            block += following
            following = b""
        scratch_file.write_bytes(above + block)
        try:
            yield read_matrix(scratch_file, samples_in="columns")
        except UserError as error:
            if not lines_before or ", line " not in str(error):
                raise
            raise UserError(f"{error} Add {lines_before - 1:,} to the number of the line.") from error
        lines_before += block.count(b"\n")
        above = header
        block = following


def _whole_lines(content: IO[bytes]) -> bytes:
    return content.read(BLOCK_BYTES) + content.readline(limits.MAX_LINE_LENGTH)


class _GeneMeans:
    """Running sums over each gene's probes. A probe of several genes counts for the first."""

    def __init__(self) -> None:
        self.samples = pd.Index([])
        self.sums: dict[str, np.ndarray] = {}
        self.counts: dict[str, np.ndarray] = {}

    def add(self, values: pd.DataFrame) -> None:
        if self.samples.empty:
            self.samples = values.index
        by_probe = np.ascontiguousarray(values.reindex(self.samples).to_numpy("float32").T)
        is_measured = np.isfinite(by_probe)
        filled = np.where(is_measured, by_probe, np.float32(0))
        for name, row, measured in zip(values.columns, filled, is_measured, strict=True):
            members = genes.members(name)
            gene = next((member for member in members if genes.look_up(member)), members[0])
            if gene not in self.sums:
                self.sums[gene] = np.zeros(len(row), "float32")
                self.counts[gene] = np.zeros(len(row), "int32")
            self.sums[gene] += row
            self.counts[gene] += measured

    def result(self) -> pd.DataFrame:
        means = np.array(list(self.sums.values()))
        with np.errstate(invalid="ignore"):
            for row, counts in zip(means, self.counts.values(), strict=True):
                row /= counts
        return pd.DataFrame(means.T, self.samples, list(self.sums), copy=False)
