"""The commands that ask who is in a cohort. They need no run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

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
    _report(save_groups(found, out))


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
