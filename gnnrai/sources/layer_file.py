"""A layer's file, and how to read it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from gnnrai.data.genes import Species
from gnnrai.data.layer_kinds import LAYER_KINDS, kind_of_layer
from gnnrai.data.scales import Scale, Zeros
from gnnrai.errors import UserError, some
from gnnrai.readers.id_maps import read_id_map
from gnnrai.readers.matrix import Matrix, read_matrix
from gnnrai.readers.picks import Side
from gnnrai.readers.source import Source
from gnnrai.sources.sequenced import with_listed_samples
from gnnrai.sources.symbols import Ids

Place = str | Path | Source


@dataclass(frozen=True)
class LayerFile:
    """A layer's matrix, with corrections to how it is read. What is left as None is worked out from the file.

    Args:
        path: The file.
        samples_in: "rows" or "columns".
        id_column: The column that names the genes, or the row of a header that has several.
        annotation: A file that gives the genes of its probes.
        ids: "genes", "entrez", or "other" to keep the features' names.
        scale: "logged" to use the values as they are, "unlogged" to take log2, or "counts" for log2 counts per million.
        kind: What it measures, such as "mrna" or "protein". A layer that is named after a kind is of that kind.
        sample_column: The column that names the samples, or the row of a header that has several.
        value_column: In a long table, the column of values, or "none" if each row is a mutation. Where each sample
            has several columns, what the titles of the right ones share, such as "Intensity". With "all", each column
            of numbers is a sample or a feature.
        sequenced: For a list of mutations, a file that lists the samples that were sequenced, such as the sample
            sheet. Those without a mutation then count as 0, and not as lacking the layer.
        zeros: "measured", or "undetected" if a zero stands for a gap.
        species: "human", "mouse" or "rat".

    Example:
        >>> gnnrai.LayerFile("counts.tsv", scale="counts", kind="mrna")
        >>> gnnrai.LayerFile("long.csv", sample_column="well", id_column="analyte", value_column="concentration")
    """

    path: Place
    samples_in: Side | None = None
    id_column: str | None = None
    annotation: Place | None = None
    ids: Ids | None = None
    scale: Scale | None = None
    kind: str | None = None
    sample_column: str | None = None
    value_column: str | None = None
    sequenced: Place | None = None
    zeros: Zeros | None = None
    species: Species | None = None

    def __post_init__(self) -> None:
        choices_by_field = {"samples_in": Side, "ids": Ids, "scale": Scale, "zeros": Zeros, "species": Species}
        for field, choices in choices_by_field.items():
            value = getattr(self, field)
            if value not in (None, *get_args(choices)):
                raise UserError(f"'{value}' is not one of: {some(get_args(choices))}.")
        kind_of_layer("", self.kind)

    def completed(self, layer: str, matrix: Matrix) -> "LayerFile":
        """With the kind and the scale that the file's format implies, where the user has stated none."""
        implied_kind = None if layer in LAYER_KINDS else matrix.layer or None
        return replace(self, kind=self.kind or implied_kind, scale=self.scale or matrix.scale)

    def read(self, sample_ids: Collection[str] = ()) -> Matrix:
        matrix = read_matrix(
            self.path, sample_ids, self.samples_in, self.id_column, self.sample_column, self.value_column
        )
        if self.sequenced:
            matrix = with_listed_samples(matrix, self.sequenced)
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
