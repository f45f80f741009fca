"""Commands that write tables, figures and reports."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gnnrai.analysis.damage import require_sound
from gnnrai.analysis.listing import load_run
from gnnrai.analysis.run import Run
from gnnrai.cli.terminal import warn_of_samples
from gnnrai.csv_text import is_sample_level
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError, some
from gnnrai.exports.bundle import save_bundle
from gnnrai.exports.folder import export
from gnnrai.exports.images import MILLIMETRES, Width, save_figure
from gnnrai.exports.report import save_report
from gnnrai.names import ALL
from gnnrai.sources import library
from gnnrai.spelling import spelled
from gnnrai.store import workspace

commands = typer.Typer()
RunOrCohort = Annotated[str, Argument(metavar="RUN_OR_COHORT")]
ColumnWidth = Annotated[Width, Option(help=f"The figures' column width: {some(MILLIMETRES.values())} mm.")]


@commands.command("export")
def export_to(
    name: RunOrCohort,
    folder: Path,
    width: ColumnWidth = "double",
    figures: Annotated[bool, Option(help="Also write a run's figures and report.")] = True,
    anndata: Annotated[bool, Option("--anndata", help="Also write a cohort as .h5ad and .h5mu files.")] = False,
) -> None:
    """Write a run's tables, figures and report, or a cohort's tables, to a folder."""
    runs = workspace.names("runs")
    cohorts = library.available(Cohort)
    sources: list[Run | Cohort] = []
    if name in runs:
        run = load_run(name)
        require_sound(run)
        sources.append(run)
    if name in cohorts:
        sources.append(library.load_cohort(name))
    if not sources:
        raise UserError(f"There is no run or cohort called '{name}'. There are: {some([*runs, *cohorts], 20)}.")
    warn_of_samples(folder)
    notes = []
    for source in sources:
        notes += export(source, folder, figures=figures, anndata=anndata, width=width)
    print(f"Exported to {folder}.", *notes, sep="\n")


@commands.command()
def report(run: str, file: Path) -> None:
    """Write a run's findings, figures, caveats and methods as one HTML file, which names no sample."""
    save_report(load_run(run), file)


@commands.command()
def bundle(run: str, file: Path, width: ColumnWidth = "double") -> None:
    """Write a zip of everything about a run, with its imported inputs and the command that reproduces it."""
    trained = load_run(run)
    warn_of_samples(file)
    print(f"Wrote {file}.", *save_bundle(trained, file, width), sep="\n")


@commands.command()
def figure(
    source: RunOrCohort,
    name: Annotated[str, Argument(help="Such as roc or kaplan_meier. Any other word lists them.")],
    file: Annotated[Path, Argument(help="Ends in .svg, .pdf, .png or .html, or in .csv for the figure's data.")],
    width: ColumnWidth = "double",
    domain: Annotated[str, Option(metavar="SET", help="The biodomain.")] = ALL,
    layer: Annotated[str, Option(help="The layer. [default: all, or else the first]")] = "",
    gene: Annotated[str, Option(help="The gene to show, or to split patients by.")] = "",
    pathway: Annotated[str, Option(help="The pathway to show, or to split patients by.")] = "",
    by: Annotated[Literal["value", "importance"], Option(help="What of it splits the patients.")] = "value",
    column: Annotated[str, Option(metavar="COL", help="The sample column to colour or group by.")] = "",
    measure: Annotated[str, Option(help="A metric of the run's outcome, such as auc or r2.")] = "",
    method: Annotated[Literal["pca", "tsne"], Option(help="How to flatten an embedding.")] = "pca",
    fold: Annotated[int, Option(min=1, help="The fold whose embedding to draw.")] = 1,
    top: Annotated[int | None, Option(min=1, max=200, help="How many genes or pairs to show.")] = None,
    of_class: Annotated[str | None, Option("--class", help="With over two classes, whose markers to show.")] = None,
    beside: Annotated[list[str] | None, Option(metavar="RUN", help="Another run for compare_runs.")] = None,
    title: Annotated[str | None, Option(help="Another title. An empty one removes it.")] = None,
    x_label: Annotated[str | None, Option(help="Another label for the horizontal axis.")] = None,
    y_label: Annotated[str | None, Option(help="Another label for the vertical axis.")] = None,
) -> None:
    """Write one figure, with the choices that its page offers."""
    from gnnrai.plots.by_name import OF_COHORTS, OF_RUNS, View, draw

    (name,) = spelled([name.replace("-", "_")], [*OF_RUNS, *OF_COHORTS], "figure")
    others = [load_run(other) for other in beside or ()]
    view = View(domain, layer, gene, pathway, by, column, measure, method, fold - 1, top, others, of_class)
    subject = library.load_cohort(source) if name in OF_COHORTS else load_run(source)
    drawing = draw(subject, name, view)
    if is_sample_level(drawing.table):
        warn_of_samples(file)
    notes = save_figure(drawing.retitled(title, x_label, y_label), file, width)
    print(f"Wrote {file}.", *notes, sep="\n")
