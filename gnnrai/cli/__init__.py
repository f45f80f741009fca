"""The command line. A user's error exits with status 2 and a plain message."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gnnrai.cli import (
    checking,
    clinical,
    data,
    exports,
    manage,
    panels,
    predicting,
    replicating,
    runs,
    samples,
    subgroups,
)
from gnnrai.errors import UserError, in_plain_words
from gnnrai.jobs.pool import THIS_PROCESS
from gnnrai.late_imports import collect_garbage_as_usual
from gnnrai.paths import APP_ROOT
from gnnrai.ui import access

commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
Port = Annotated[int | None, Option(min=1, max=65535, help="The dashboard's port. [default: 8501, or the next]")]
Host = Annotated[str | None, Option(help="The address to listen on. Beyond this machine, that needs --sign-in.")]
SignIn = Annotated[Path | None, Option(metavar="FILE", help="A TOML file with the OpenID provider and who may enter.")]
Home = Annotated[Path | None, Option("--workspace", metavar="FOLDER", help="Use this workspace, as GNNRAI_HOME does.")]


@commands.callback(invoke_without_command=True)
def without_command(
    context: typer.Context, port: Port = None, host: Host = None, sign_in: SignIn = None, home: Home = None
) -> None:
    """Find biomarkers in multi-omics cohorts. Without a command, open the dashboard."""
    if home:
        os.environ["GNNRAI_HOME"] = str(home.resolve())
    if context.invoked_subcommand is None:
        app(port, host, sign_in)


@commands.command()
def app(port: Port = None, host: Host = None, sign_in: SignIn = None) -> None:
    """Open the dashboard. Its address holds a secret, which GNNRAI_TOKEN can set."""
    from streamlit.web import cli

    THIS_PROCESS.is_available = False
    collect_garbage_as_usual()
    if sign_in:
        os.environ[access.VARIABLE] = str(sign_in.resolve())
    access.require_safe(host or "127.0.0.1")
    arguments = ["run", str(APP_ROOT / "app.py")]
    if port:
        arguments.append(f"--server.port={port}")
    if host:
        arguments.append(f"--server.address={host}")
    cli.main(arguments, "streamlit")


for module in (data, samples, runs, subgroups, panels, predicting, replicating, clinical, exports, manage, checking):
    commands.add_typer(module.commands)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show every name.
    try:
        commands(prog_name="gnnrai")
    except (UserError, OSError, MemoryError) as error:
        print(f"Error: {in_plain_words(error)}", file=sys.stderr)
        sys.exit(2)
