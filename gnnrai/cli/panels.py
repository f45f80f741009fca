"""The command that makes a panel."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gnnrai.analysis.listing import load_run
from gnnrai.api import panels
from gnnrai.cli.findings import print_findings
from gnnrai.cli.terminal import print_table
from gnnrai.models.panel.method import MAX_SIZE, USUAL_SIZE

commands = typer.Typer()
_MARKER = "GENE|LAYER:GENE|FILE"


@commands.command()
def panel(
    run: Annotated[str, Argument(help="A finished run, which gives the samples, the outcome and the folds.")],
    name: Annotated[str, Option(help="The panel's name. It is a run: export, predict and report take it.")],
    size: Annotated[int, Option(metavar="K", help=f"How many markers, from 1 to {MAX_SIZE}.")] = USUAL_SIZE,
    layer: Annotated[list[str] | None, Option(help="Choose only from these layers.")] = None,
    candidates: Annotated[list[str] | None, Option(metavar=_MARKER, help="Choose only from these.")] = None,
    force: Annotated[list[str] | None, Option(metavar=_MARKER, help="The panel must hold these.")] = None,
    without: Annotated[list[str] | None, Option(metavar=_MARKER, help="The panel must not hold these.")] = None,
    prespecified: Annotated[
        bool, Option("--prespecified", help="The candidates and forced markers were chosen without these samples.")
    ] = False,
) -> None:
    """Choose a few markers inside each of a run's training folds, and lock one formula for new samples."""
    made = panels.panel(
        load_run(run),
        name,
        size=size,
        layers=layer or (),
        candidates=_markers(candidates),
        force=_markers(force),
        without=_markers(without),
        prespecified=prespecified,
    )
    print_findings(made)
    if made.is_found:
        print_table(made.markers()[["gene", "layer", "weight", "selected_share"]])


def _markers(options: list[str] | None) -> list[str | Path]:
    return [Path(option) if Path(option).is_file() else option for option in options or []]
