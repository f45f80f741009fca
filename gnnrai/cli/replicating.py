"""The command that tests a run's genes in other samples."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gnnrai import atomic
from gnnrai.analysis.listing import load_run
from gnnrai.api import replicating
from gnnrai.cli.exports import ColumnWidth
from gnnrai.cli.outcome_options import AsIs, Recode
from gnnrai.cli.terminal import Keep, fetch_missing, pairs
from gnnrai.csv_text import file_name, to_csv
from gnnrai.data.recoding import parse_recoding
from gnnrai.errors import counted
from gnnrai.exports.images import write_figures

commands = typer.Typer()


@commands.command()
def replicate(
    run: str,
    cohort: str,
    out: Annotated[Path, Option(help="The CSV file to write, with a row for each gene.")],
    keep: Keep = None,
    layer: Annotated[
        list[str] | None, Option(metavar="LAYER=THEIRS", help="Compare this layer of the run with that of the cohort.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, help="Test this many top genes together, not the significant ones.")
    ] = None,
    recode: Recode = None,
    as_is: AsIs = None,
    figures: Annotated[Path | None, Option(help="Draw the effects into this folder.")] = None,
    width: ColumnWidth = "double",
) -> None:
    """Test a run's genes in another cohort, tissue or platform. Samples that the run has seen are left out."""
    trained = load_run(run)
    fetch_missing(cohort)
    layers = {ours: theirs[-1] for ours, theirs in pairs(layer, "--layer").items()}
    replication = replicating.replicate(
        trained, cohort, pairs(keep, "--keep"), layers=layers, top=top, recode=parse_recoding(recode), as_is=as_is or ()
    )
    atomic.write(out, to_csv(replication.genes, replication.simulated))
    print(f"Wrote {counted(len(replication.genes), 'gene')} to {out}.", replication, sep="\n")
    if figures:
        from gnnrai.plots.replication import pooled_effects, replicated_effects

        drawings = {}
        for name in replication.summary["layer"].unique():
            drawings[f"replicated_effects-{file_name(name)}"] = replicated_effects(replication, name)
            drawings[f"pooled_effects-{file_name(name)}"] = pooled_effects(replication, name)
        notes = write_figures(drawings, figures, width)
        print(f"Drew {len(drawings)} figures into {figures}.", *notes, sep="\n")
