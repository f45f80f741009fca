"""The command that tests whether the genes' effects differ by a sample column."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gnnrai import atomic
from gnnrai.analysis.listing import load_run
from gnnrai.analysis.subgroups import subgroup_effects, subgroup_summary
from gnnrai.csv_text import to_csv

commands = typer.Typer()


@commands.command()
def subgroups(
    run: str,
    column: Annotated[str, Argument(metavar="COL", help="A sample column. One of many numbers is cut into thirds.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="Gets each gene's effect in each subgroup, and its test.")],
) -> None:
    """Test whether each gene's effect differs by a sample column, such as sex."""
    trained = load_run(run)
    effects = subgroup_effects(trained, column)
    atomic.write(out, to_csv(effects, trained.manifest.about.simulated))
    print(subgroup_summary(effects, column), f"Wrote {out}.", sep="\n")
