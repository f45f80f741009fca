"""The commands that ask who is in a cohort. They need no run."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gnnrai.cli.exports import ColumnWidth
from gnnrai.cli.terminal import Keep, fetch_missing, pairs, print_table, warn_of_samples

commands = typer.Typer()
Folder = Annotated[Path, Option("--out", metavar="FOLDER", help="Gets the tables as CSV files.")]
Layers = Annotated[list[str] | None, Option("--layer", metavar="NAME", help="Use only these layers.")]
AdjustFor = Annotated[list[str] | None, Option(metavar="COL", help="Regress this sample column out first, or none.")]


@commands.command()
def subtypes(
    cohort: str,
    out: Folder,
    layers: Layers = None,
    adjust_for: AdjustFor = None,
    keep: Keep = None,
    drop: Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Leave these samples out.")] = None,
    count: Annotated[int | None, Option(metavar="K", help="Cut into K groups, even if they are not distinct.")] = None,
    figures: Annotated[bool, Option(help="Write the figures too.")] = True,
) -> None:
    """Look for subtypes of the samples, with their stability, markers and survival."""
    from gnnrai.analysis import subtyping
    from gnnrai.analysis.findings import SIMULATED
    from gnnrai.exports.sample_groups import save_groups

    fetch_missing(cohort)
    found = subtyping.subtypes(
        cohort,
        layers=layers or (),
        adjust_for=_columns(adjust_for),
        keep=pairs(keep, "--keep"),
        drop=pairs(drop, "--drop"),
        count=count,
    )
    if found.cohort.about.simulated:
        print(SIMULATED)
    print(found.verdict(), *found.warnings(), *found.notes(), sep="\n")
    print_table(found.candidates)
    _report(save_groups(found, out, figures))


@commands.command()
def embedding(
    cohort: str,
    file: Annotated[Path, Argument(help="Ends in .svg, .pdf, .png or .html, or in .csv for each sample's place.")],
    layers: Layers = None,
    adjust_for: AdjustFor = None,
    method: Annotated[Literal["pca", "tsne"], Option(help="How to flatten the samples.")] = "pca",
    column: Annotated[str | None, Option(metavar="COL", help="The sample column to colour by.")] = None,
    width: ColumnWidth = "double",
) -> None:
    """Draw a cohort's samples by their measurements, with or without adjustment."""
    from gnnrai.exports.images import save_figure
    from gnnrai.plots.samples import cohort_embedding
    from gnnrai.sources import library

    fetch_missing(cohort)
    drawing = cohort_embedding(library.load_cohort(cohort), layers or (), method, column, _columns(adjust_for) or ())
    notes = save_figure(drawing, file, width)
    print(f"Wrote {file}.", *notes, sep="\n")
    warn_of_samples(file)


@commands.command()
def compare_samples(
    cohort: str,
    select: Annotated[list[str], Option(metavar="COL=VALUE", help="The samples to compare, such as sample_id=S01.")],
    out: Folder,
    layers: Layers = None,
    adjust_for: AdjustFor = None,
) -> None:
    """Compare some samples with the rest, in their sample columns and their genes."""
    from gnnrai.analysis import chosen_samples
    from gnnrai.analysis.findings import SIMULATED
    from gnnrai.exports.sample_groups import save_groups

    fetch_missing(cohort)
    comparison = chosen_samples.compare_samples(
        cohort, pairs(select, "--select"), layers=layers or (), adjust_for=_columns(adjust_for) or ()
    )
    if comparison.cohort.about.simulated:
        print(SIMULATED)
    print(comparison.summary())
    _report(save_groups(comparison, out))


def _columns(given: list[str] | None) -> list[str] | None:
    from gnnrai.jobs.choices import NO_COLUMNS

    return [] if given == [NO_COLUMNS] else given or None


def _report(files: list[Path]) -> None:
    print(f"Wrote {', '.join(map(str, files))}.")
    warn_of_samples(files[0])
