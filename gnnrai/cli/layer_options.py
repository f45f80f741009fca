"""The options that say how each layer's file is read."""

from typing import Annotated, Any

from typer import Option

from gnnrai.cli.terminal import pairs
from gnnrai.data import genes
from gnnrai.errors import UserError
from gnnrai.sources.layer_file import LayerFile

SAMPLE_COLUMN = "The column that names the samples."
VALUE_COLUMN = "A long table's column of values, or the block to read where samples have several columns. Or: all."

Repeated = list[str] | None
Log = Annotated[Repeated, Option(metavar="LAYER", help="Take log2 of this layer.")]
NoLog = Annotated[Repeated, Option(metavar="LAYER", help="Leave this layer's scale as it is.")]
Counts = Annotated[Repeated, Option(metavar="LAYER", help="Treat this layer as raw counts.")]
Zeros = Annotated[Repeated, Option(metavar="LAYER=measured|undetected", help="What a zero stands for.")]
SamplesIn = Annotated[Repeated, Option(metavar="LAYER=rows|columns", help="Where its samples lie.")]
IdColumn = Annotated[Repeated, Option(metavar="LAYER=COL", help="The column that names its genes.")]
SampleColumn = Annotated[Repeated, Option(metavar="LAYER=COL", help=SAMPLE_COLUMN)]
ValueColumn = Annotated[Repeated, Option(metavar="LAYER=COL", help=VALUE_COLUMN)]
Ids = Annotated[Repeated, Option(metavar="LAYER=genes|entrez|other", help="What its ids are.")]
Kind = Annotated[Repeated, Option(metavar="LAYER=KIND", help="What it measures, unless it is named after that.")]
Annotation = Annotated[Repeated, Option(metavar="LAYER=FILE", help="A file with its probes' genes.")]
Sequenced = Annotated[Repeated, Option(metavar="LAYER=FILE", help="The samples that were searched for mutations.")]
SetColumn = Annotated[str | None, Option(metavar="COL", help="In a long table of gene sets, the sets' names.")]
Species = Annotated[genes.Species | None, Option(help="Whose genes these are. By default their ids tell.")]


def layer_files(by_field: dict[str, Repeated], species: genes.Species | None) -> dict[str, LayerFile]:
    """From LAYER=VALUE options, by the field of `LayerFile` that they set."""
    fields: dict[str, dict[str, Any]] = {}
    for field, given in by_field.items():
        flag = {"path": "--omics", "scale": "--log, --no-log or --counts"}.get(field, f"--{field.replace('_', '-')}")
        for layer, values in pairs(given, flag).items():
            if len(values) > 1 or (field != "path" and layer not in fields):
                raise UserError(
                    f"Give {flag} once for each layer, and only for layers that you import: not so for {layer}."
                )
            fields.setdefault(layer, {})[field] = values[0]
    return {layer: LayerFile(**own, species=species) for layer, own in fields.items()}
