"""Commands that get data into the workspace."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from gnnrai.cli.terminal import pairs, progress_bar
from gnnrai.csv_text import to_csv
from gnnrai.data import catalogue, library, summary
from gnnrai.data.cohort import Cohort
from gnnrai.data.importing import import_cohort, import_study
from gnnrai.errors import UserError, some
from gnnrai.readers.matrix import read_matrix
from gnnrai.readers.priors import read_gene_sets, read_network
from gnnrai.readers.sheet import read_sheet, typed
from gnnrai.readers.survival import TimeUnit

commands = typer.Typer()


@commands.command()
def fetch(name: str) -> None:
    """Download a cohort or prior from the catalogue, or any cBioPortal study by its id."""
    with progress_bar() as report:
        library.fetch(name, report)
    if entry := catalogue.entries().get(name):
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
    label: Annotated[str | None, Option(help="The sheet's column with the outcome.")] = None,
    time: Annotated[
        str | None, Option(help="For survival, the column with the time of the event or of censoring.")
    ] = None,
    event: Annotated[str | None, Option(help="For survival, the column that says whether the event happened.")] = None,
    time_unit: TimeUnit | None = None,
    study: Annotated[Path | None, Option(help="A cBioPortal study's archive or folder, in place of all else.")] = None,
    case: Annotated[
        str | None, Option(help="The case class. Other classes than it and the control are unused.")
    ] = None,
    control: Annotated[str | None, Option(help="The reference class.")] = None,
    group: Annotated[str | None, Option(help="The donor column. A donor's samples share a fold.")] = None,
    batch: Annotated[str | None, Option(help="The batch or site column. It is checked for confounding.")] = None,
    covariate: Annotated[list[str] | None, Option(help="A column to feed to the model.")] = None,
    adjust_for: Annotated[list[str] | None, Option(help="A column to regress out.")] = None,
    check: Annotated[list[str] | None, Option(help="A column to check for confounding, and no more.")] = None,
    split: Annotated[str | None, Option(help="A train/test column that replaces cross-validation.")] = None,
    log: Annotated[list[str] | None, Option(metavar="LAYER", help="Take log2 of this layer.")] = None,
    no_log: Annotated[list[str] | None, Option(metavar="LAYER", help="Leave this layer's scale as it is.")] = None,
    gene_sets: Annotated[Path | None, Option(help="A GMT file to store as the gene sets NAME.")] = None,
    network: Annotated[Path | None, Option(help="An edge list to store as the network NAME.")] = None,
) -> None:
    """Import a cohort, gene sets or a network. Priors imported with a cohort become its defaults."""
    sets = replace(read_gene_sets(gene_sets), name=name) if gene_sets else None
    edges = replace(read_network(network), name=name) if network else None
    if study:
        _report(import_study(name, study))
        return
    if omics or samples or not (sets or edges):
        if not (omics and samples):
            raise UserError("A cohort needs --omics LAYER=FILE, --samples FILE, and --label or --time and --event.")
        files = pairs(omics, "--omics")
        if repeated := [layer for layer, paths in files.items() if len(paths) > 1]:
            raise UserError(f"Give one file for each layer, not several for {some(repeated)}.")
        cohort = import_cohort(
            name,
            {layer: paths[0] for layer, paths in files.items()},
            samples,
            label,
            time=time,
            event=event,
            time_unit=time_unit,
            case=case,
            control=control,
            group=group,
            batch=batch,
            split=split,
            covariates=covariate or (),
            adjust_for=adjust_for or (),
            check=check or (),
            log=dict.fromkeys(log or (), True) | dict.fromkeys(no_log or (), False),
            gene_sets=sets,
            network=edges,
        )
        _report(cohort)
        return
    if sets:
        print(f"Imported {len(sets.sets):,} gene sets as {library.store(sets)}.")
    if edges:
        print(f"Imported {len(edges.edges):,} edges as {library.store(edges)}.")


@commands.command()
def inspect(
    file: Path,
    kind: Annotated[Literal["matrix", "samples", "gene-sets", "network"], Option("--as", help="What the file holds.")],
    out: Annotated[Path | None, Option(help="Write the tidy reading to this CSV file.")] = None,
) -> None:
    """Show how a file is read, without storing it."""
    notes: list[str] = []
    if kind == "matrix":
        table, notes = read_matrix(file)
    elif kind == "samples":
        source, cells = read_sheet(file)
        table = typed(source, cells, cells.columns[:1]).reset_index(drop=True)
    else:
        table = read_gene_sets(file).table() if kind == "gene-sets" else read_network(file).edges
    print(f"{len(table):,} rows, {table.shape[1]:,} columns", table.iloc[:5, :8].to_string(), *notes, sep="\n")
    if out:
        out.write_text(to_csv(table), "utf-8")
