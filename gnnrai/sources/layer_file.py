"""A layer's file, and how to read it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from gnnrai.data.layer_kinds import kind_of_layer
from gnnrai.errors import UserError, some
from gnnrai.readers.id_maps import read_id_map
from gnnrai.readers.matrix import Matrix, read_matrix
from gnnrai.readers.matrix_columns import Side
from gnnrai.readers.source import Source
from gnnrai.sources.layers import Scale
from gnnrai.sources.symbols import Ids

Place = str | Path | Source


@dataclass(frozen=True)
class LayerFile:
    """A layer's matrix, with corrections to how it is read. What is left as None is worked out from the file.

    Args:
        path: The file.
        samples_in: "rows" or "columns".
        id_column: The column that names the genes.
        annotation: A file that gives the genes of its probes.
        ids: "genes", "entrez", or "other" to keep the features' names.
        scale: "logged" to use the values as they are, "unlogged" to take log2, or "counts" for log2 counts per million.
        kind: What it measures, such as "mrna" or "protein". By default the layer's name tells that.

    Example:
        >>> gnnrai.LayerFile("counts.tsv", scale="counts", kind="mrna")
    """

    path: Place
    samples_in: Side | None = None
    id_column: str | None = None
    annotation: Place | None = None
    ids: Ids | None = None
    scale: Scale | None = None
    kind: str | None = None

    def __post_init__(self) -> None:
        for value, choices in ((self.samples_in, Side), (self.ids, Ids), (self.scale, Scale)):
            if value not in (None, *get_args(choices)):
                raise UserError(f"'{value}' is not one of: {some(get_args(choices))}.")
        kind_of_layer("", self.kind)

    def read(self, sample_ids: Collection[str] = ()) -> Matrix:
        matrix = read_matrix(self.path, sample_ids, self.samples_in, self.id_column)
        if not self.annotation:
            return matrix
        probes = matrix.values.columns
        names = probes.map(read_id_map(self.annotation, probes))
        note = f"{matrix.file_name}: {names.notna().sum():,} of {len(names):,} probes have a gene, and are kept."
        return replace(
            matrix,
            values=matrix.values.loc[:, names.notna()].set_axis(names.dropna(), axis=1, copy=False),
            left_out=matrix.left_out | {"probes without a gene": list(probes[names.isna()])},
            notes=[*matrix.notes, note],
        )
