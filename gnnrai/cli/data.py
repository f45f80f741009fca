"""Commands that get data into the workspace."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from gnnrai import atomic
from gnnrai.cli import outcome_options as options
from gnnrai.cli.terminal import pairs, progress_bar
from gnnrai.csv_text import to_csv
from gnnrai.data import genes, summary
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.readers.matrix_columns import Side
from gnnrai.readers.network import read_network
from gnnrai.readers.sheet import read_sheet
from gnnrai.sources import catalogue, guesses, library
from gnnrai.sources.importing import import_cohort, import_study
from gnnrai.sources.layer_file import LayerFile
from gnnrai.sources.layers import guess_scale
from gnnrai.sources.ledger import Ledger
from gnnrai.sources.symbols import one_column_per_gene

commands = typer.Typer()


@commands.command()
def fetch(name: str) -> None:
    """Download a cohort or prior from the catalogue, or any cBioPortal study by its id."""
    with progress_bar() as report:
        library.fetch(name, report)
    entry = catalogue.entries().get(name)
    if entry:
        print(f"{entry.description}\nSource: {entry.source}\nTerms: {entry.terms}\nCite: {entry.citation}")
    if name in library.available(Cohort):
        _report(library.load_cohort(name))


def _report(cohort: Cohort) -> None:
    sizes = (
        f"{name} has {len(values)} samples, {values.shape[1]:,} features" for name, values in cohort.layers.items()
    )
    print(f"Imported {cohort.name}: {'; '.join(sizes)}. {summary.outcome(cohort)}", *cohort.about.notes, sep="\n- ")


@commands.command("import")
def import_files(
    name: str,
    omics: Annotated[list[str] | None, Option(metavar="LAYER=FILE", help="A matrix. Repeat for each layer.")] = None,
    samples: Annotated[Path | None, Option(help="The sample sheet.")] = None,
    label: options.Label = None,
    value: options.Value = None,
    time: options.Time = None,
    event: options.Event = None,
    event_value: options.EventValue = None,
    time_unit: options.Unit = None,
    task: options.Task = None,
    study: Annotated[Path | None, Option(help="A cBioPortal study's archive or folder, in place of all else.")] = None,
    case: options.Case = None,
    control: options.Control = None,
    group: Annotated[str | None, Option(help="The donor column. A donor's samples share a fold.")] = None,
    batch: Annotated[str | None, Option(help="The batch or site column. It is checked for confounding.")] = None,
    covariate: Annotated[list[str] | None, Option(help="A column to feed to the model.")] = None,
    adjust_for: Annotated[list[str] | None, Option(help="A column to regress out.")] = None,
    check: Annotated[list[str] | None, Option(help="A column to check for confounding, and no more.")] = None,
    split: Annotated[str | None, Option(help="A train/test column that replaces cross-validation.")] = None,
    sheet_id_column: options.SheetIdColumn = None,
    column_type: options.ColumnTypes = None,
    missing_value: options.MissingValues = None,
    as_is: options.AsIs = None,
    log: Annotated[list[str] | None, Option(metavar="LAYER", help="Take log2 of this layer.")] = None,
    no_log: Annotated[list[str] | None, Option(metavar="LAYER", help="Leave this layer's scale as it is.")] = None,
    counts: Annotated[list[str] | None, Option(metavar="LAYER", help="Treat this layer as raw counts.")] = None,
    samples_in: Annotated[list[str] | None, Option(metavar="LAYER=rows|columns", help="Where its samples lie.")] = None,
    id_column: Annotated[list[str] | None, Option(metavar="LAYER=COL", help="The column that names its genes.")] = None,
    ids: Annotated[list[str] | None, Option(metavar="LAYER=genes|entrez|other", help="What its ids are.")] = None,
    kind: Annotated[
        list[str] | None, Option(metavar="LAYER=KIND", help="What it measures, if its name doesn't say.")
    ] = None,
    annotation: Annotated[list[str] | None, Option(metavar="LAYER=FILE", help="A file with its probes' genes.")] = None,
    network_names: Annotated[
        Path | None, Option(help="The genes of the network's ids, such as STRING's protein.info.")
    ] = None,
    gene_sets: Annotated[Path | None, Option(help="A GMT file to store as the gene sets NAME.")] = None,
    network: Annotated[Path | None, Option(help="An edge list to store as the network NAME.")] = None,
) -> None:
    """Import a cohort, gene sets or a network. Priors imported with a cohort become its defaults."""
    sets = replace(read_gene_sets(gene_sets), name=name) if gene_sets else None
    edges = replace(read_network(network, network_names), name=name) if network else None
    if study:
        _report(import_study(name, study))
        return
    only_priors = (sets or edges) and not (omics or samples)
    if not only_priors:
        if not omics:
            raise UserError("A cohort needs --omics LAYER=FILE, and to be trained on, --samples FILE and an outcome.")
        given = {
            "path": omics,
            "samples_in": samples_in,
            "id_column": id_column,
            "ids": ids,
            "kind": kind,
            "annotation": annotation,
        }
        scales = {"unlogged": log, "logged": no_log, "counts": counts}
        given["scale"] = [f"{layer}={scale}" for scale, layers in scales.items() for layer in layers or ()]
        cohort = import_cohort(
            name,
            _layer_files(given),
            samples,
            label,
            value=value,
            time=time,
            event=event,
            event_value=event_value,
            time_unit=time_unit,
            task=task,
            case=case,
            control=control,
            group=group,
            batch=batch,
            split=split,
            covariates=covariate or (),
            adjust_for=adjust_for or (),
            check=check or (),
            sheet_id_column=sheet_id_column,
            **options.corrections(column_type, missing_value, as_is),
            gene_sets=sets,
            network=edges,
        )
        _report(cohort)
        return
    if sets:
        print(f"Imported {len(sets.sets):,} gene sets as {library.store(sets)}.")
    if edges:
        print(f"Imported {len(edges.edges):,} edges as {library.store(edges)}.", *edges.notes)


def _layer_files(by_field: dict[str, list[str] | None]) -> dict[str, LayerFile]:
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
    return {layer: LayerFile(**own) for layer, own in fields.items()}


@commands.command()
def inspect(
    file: Path,
    kind: Annotated[Literal["matrix", "samples", "gene-sets", "network"], Option("--as", help="What the file holds.")],
    out: Annotated[Path | None, Option(help="Write the tidy reading to this CSV file.")] = None,
    samples_in: Annotated[Side | None, Option(help="Where a matrix's samples lie.")] = None,
    id_column: Annotated[str | None, Option(help="The column that names a matrix's genes.")] = None,
    annotation: Annotated[
        Path | None, Option(help="A file with the genes of its probes, or of a network's ids.")
    ] = None,
) -> None:
    """Show how a file is read, without storing it."""
    notes: Sequence[str] = ()
    if kind == "matrix":
        matrix = LayerFile(file, samples_in, id_column, annotation).read()
        layer = guesses.layer_name(matrix)
        ledger = Ledger()
        table = one_column_per_gene(layer, matrix.values, ledger)
        found = f"samples in {matrix.samples_in}, features named by {genes.kind_of(matrix.values.columns)}"
        scale = f"As the layer {layer}, its values would count as {guess_scale(layer, table)}."
        notes = [f"Read as: {matrix.format}, {found}. {scale}", *matrix.notes, *ledger.notes]
    elif kind == "samples":
        sheet = read_sheet(file)
        table = sheet.typed(sheet.cells.columns[:1]).reset_index(drop=True)
    elif kind == "gene-sets":
        table = read_gene_sets(file).table()
    else:
        network = read_network(file, annotation)
        table = network.edges
        notes = network.notes
    print(f"{len(table):,} rows, {table.shape[1]:,} columns", table.iloc[:5, :8].to_string(), *notes, sep="\n")
    if out:
        atomic.write(out, to_csv(table))
