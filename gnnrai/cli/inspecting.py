"""The command that shows how a file is read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from typer import Option

from gnnrai import atomic
from gnnrai.cli import layer_options, sheet_report
from gnnrai.csv_text import to_csv
from gnnrai.data import genes
from gnnrai.data.layer_kinds import LAYER_KINDS
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.readers.network import read_network
from gnnrai.readers.picks import Side
from gnnrai.readers.sheet import read_sheet
from gnnrai.sources import guesses
from gnnrai.sources.layer_file import LayerFile
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.scale_verdicts import judge
from gnnrai.sources.symbols import one_column_per_gene


def inspect(
    file: Path,
    kind: Annotated[Literal["matrix", "samples", "gene-sets", "network"], Option("--as", help="What the file holds.")],
    out: Annotated[Path | None, Option(help="Write the tidy reading to this CSV file.")] = None,
    samples_in: Annotated[Side | None, Option(help="Where a matrix's samples lie.")] = None,
    id_column: Annotated[str | None, Option(help="The column that names a matrix's genes.")] = None,
    sample_column: Annotated[str | None, Option(help=layer_options.SAMPLE_COLUMN)] = None,
    value_column: Annotated[str | None, Option(help=layer_options.VALUE_COLUMN)] = None,
    annotation: Annotated[
        Path | None, Option(help="A file with the genes of its probes, or of a network's ids.")
    ] = None,
    species: layer_options.Species = None,
    set_column: layer_options.SetColumn = None,
) -> None:
    """Show how a file is read, without storing it."""
    notes: Sequence[str] = ()
    if kind == "matrix":
        layer_file = LayerFile(
            file,
            samples_in,
            id_column,
            annotation,
            sample_column=sample_column,
            value_column=value_column,
            species=species,
        )
        table, notes = _matrix(layer_file)
    elif kind == "samples":
        sheet = read_sheet(file)
        table = sheet.typed(sheet.cells.columns[:1]).reset_index(drop=True)
        notes = ["", sheet_report.of_sheet(table)]
    elif kind == "gene-sets":
        sets = read_gene_sets(file, species, set_column)
        table = sets.table()
        notes = sets.notes
    else:
        network = read_network(file, annotation, species)
        table = network.edges
        notes = network.notes
    print(f"{len(table):,} rows, {table.shape[1]:,} columns", table.iloc[:5, :8].to_string(), *notes, sep="\n")
    if out:
        atomic.write(out, to_csv(table))


def _matrix(file: LayerFile) -> tuple[pd.DataFrame, list[str]]:
    """The values under their genes' names, on the file's own scale, and notes on the reading."""
    matrix = file.read()
    layer = guesses.layer_name(matrix)
    ledger = Ledger()
    table = one_column_per_gene(layer, matrix.values, ledger, species=file.species)
    verdict = judge(matrix.values.to_numpy(), LAYER_KINDS[layer], matrix.scale)
    found = f"samples in {matrix.samples_in}, features named by {genes.kind_of(matrix.values.columns)}"
    scale = f"As the layer {layer}, its values would count as {verdict.scale}, since {verdict.reason}."
    return table, [f"Read as: {matrix.format}, {found}. {scale}", *matrix.notes, *ledger.notes]
