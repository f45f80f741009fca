"""The command that checks this computer."""

from typing import Annotated

import typer
from typer import Option

from gnnrai.api import checking

commands = typer.Typer()


@commands.command()
def check(offline: Annotated[bool, Option("--offline", help="Leave out the catalogue's addresses.")] = False) -> None:
    """Check the GPU, the saving of figures and the catalogue's addresses. The exit status is 1 if any fails."""
    results = checking.check(offline)
    for result in results.itertuples():
        print(f"{result.status:8}{result.part}: {result.finding}")
        if result.advice:
            print(f"{'':8}{result.advice}")
    if (results["status"] == "fails").any():
        raise typer.Exit(1)
