"""The command line. A user's error exits with status 2 and a plain message."""

import io
import sys
from typing import Annotated

import typer

from gnnrai import workspace
from gnnrai.cli import data, runs
from gnnrai.errors import UserError

commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The dashboard's port. [default: 8501, or the next]")]


@commands.callback(invoke_without_command=True)
def without_command(context: typer.Context, port: Port = None) -> None:
    """Find biomarkers in multi-omics cohorts. Without a command, open the dashboard."""
    if context.invoked_subcommand is None:
        app(port)


@commands.command()
def app(port: Port = None) -> None:
    """Open the dashboard."""
    from streamlit.web import cli

    cli.main(["run", str(workspace.APP_ROOT / "app.py"), *([f"--server.port={port}"] if port else [])], "streamlit")


commands.add_typer(data.commands)
commands.add_typer(runs.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every name.
    try:
        commands(prog_name="gnnrai")
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
