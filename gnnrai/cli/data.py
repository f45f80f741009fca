"""Commands that get data into the workspace."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gnnrai.cli import layer_options, sheet_report
from gnnrai.cli import outcome_options as options
from gnnrai.cli.inspecting import inspect
from gnnrai.cli.terminal import progress_bar
from gnnrai.data import summary
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError
from gnnrai.readers.gene_sets import read_gene_sets
from gnnrai.readers.network import read_network
from gnnrai.sources import catalogue, library
from gnnrai.sources.importing import import_cohort, import_study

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
    notes = [*cohort.about.notes, *sheet_report.of_cohort(cohort)]
    print(f"Imported {cohort.name}: {'; '.join(sizes)}. {summary.outcome(cohort)}", *notes, sep="\n- ")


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
    log: layer_options.Log = None,
    no_log: layer_options.NoLog = None,
    counts: layer_options.Counts = None,
    zeros: layer_options.Zeros = None,
    samples_in: layer_options.SamplesIn = None,
    id_column: layer_options.IdColumn = None,
    sample_column: layer_options.SampleColumn = None,
    value_column: layer_options.ValueColumn = None,
    ids: layer_options.Ids = None,
    kind: layer_options.Kind = None,
    annotation: layer_options.Annotation = None,
    sequenced: layer_options.Sequenced = None,
    species: layer_options.Species = None,
    network_names: Annotated[
        Path | None, Option(help="The genes of the network's ids, such as STRING's protein.info.")
    ] = None,
    gene_sets: Annotated[Path | None, Option(help="A GMT file to store as the gene sets NAME.")] = None,
    set_column: layer_options.SetColumn = None,
    network: Annotated[Path | None, Option(help="An edge list to store as the network NAME.")] = None,
) -> None:
    """Import a cohort, gene sets or a network. Priors imported with a cohort become its defaults."""
    sets = replace(read_gene_sets(gene_sets, species, set_column), name=name) if gene_sets else None
    edges = replace(read_network(network, network_names, species), name=name) if network else None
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
            "sample_column": sample_column,
            "value_column": value_column,
            "sequenced": sequenced,
            "zeros": zeros,
        }
        scales = {"unlogged": log, "logged": no_log, "counts": counts}
        given["scale"] = [f"{layer}={scale}" for scale, layers in scales.items() for layer in layers or ()]
        cohort = import_cohort(
            name,
            layer_options.layer_files(given, species),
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
        for prior in (sets, edges):
            if prior:
                print(*prior.notes, sep="\n")
        return
    if sets:
        print(f"Imported {len(sets.sets):,} gene sets as {library.store(sets)}.", *sets.notes, sep="\n- ")
    if edges:
        print(f"Imported {len(edges.edges):,} edges as {library.store(edges)}.", *edges.notes, sep="\n- ")


commands.command()(inspect)
