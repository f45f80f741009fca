"""Commands that train, use and manage runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from gnnrai import api, workspace
from gnnrai.cli.terminal import fetch_missing, pairs, progress_bar
from gnnrai.csv_text import to_csv
from gnnrai.data import library
from gnnrai.data.cohort import Cohort
from gnnrai.errors import UserError, some
from gnnrai.results import findings
from gnnrai.results.validation import verdict
from gnnrai.runs import checkpoint, devices, experiments, export, manage, queue
from gnnrai.runs.choices import build_spec, spelled
from gnnrai.runs.run import Run, list_runs, load_run
from gnnrai.spec import ALL, PEERS, Device, GraphUse, ModelName, Preset

commands = typer.Typer()
Keep = Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Use only these samples. LOW..HIGH is a range.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Send the fits to this Dask scheduler.")]
Peers = Annotated[list[str] | None, Option(metavar="NAME", help=f"Also train this method: {', '.join(PEERS)}, or all.")]


def _peers(names: Sequence[str]) -> Sequence[str]:
    return PEERS if ALL in names else spelled(names, list(PEERS), "peer")


@commands.command()
def train(
    cohort: str,
    name: Annotated[str, Option(help="The run's name. Repeating the command resumes the run.")],
    model: Annotated[ModelName | None, Option(help="[default: multilevel for survival, else gnnrai]")] = None,
    preset: Annotated[Preset, Option(help="paper: the model as published.")] = "default",
    gene_sets: Annotated[str | None, Option(metavar="NAME|FILE|none", help="none: one graph of each layer.")] = None,
    domain: Annotated[list[str] | None, Option(metavar="SET", help="Train only these gene sets.")] = None,
    network: Annotated[
        str | None, Option(metavar="NAME|FILE|correlation|inferred", help="The source of edges.")
    ] = None,
    edge_weights: Annotated[bool, Option(help="Use the network's weights, or count all edges alike.")] = True,
    layer: Annotated[list[str] | None, Option(help="Use only these layers.")] = None,
    keep: Keep = None,
    drop: Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Leave these samples out.")] = None,
    drop_outliers: Annotated[bool, Option("--drop-outliers", help="Leave out samples far from the rest.")] = False,
    covariate: Annotated[list[str] | None, Option(help="Feed this column to the model.")] = None,
    adjust_for: Annotated[list[str] | None, Option(help="Regress this column out.")] = None,
    horizon: Annotated[float | None, Option(metavar="MONTHS", help="Parts long from short survivors.")] = None,
    folds: int | None = None,
    repeats: int | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    ensemble: Annotated[int | None, Option(help="Seeds averaged in each fold.")] = None,
    setting: Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any advanced setting.")] = None,
    graph: Annotated[
        GraphUse, Option(help="Shuffle the edges, or leave them out, to see whether they help.")
    ] = "given",
    complete_only: Annotated[bool, Option("--complete-only", help="Use only samples with every layer.")] = False,
    search: Annotated[bool, Option("--search", help="Search settings inside each training fold.")] = False,
    peer: Peers = None,
    permutations: Annotated[int, Option(metavar="B", help="Also give q-values, from B permutations in all.")] = 0,
    device: Device = "auto",
    workers: Annotated[int | None, Option(help="Worker processes. [default: one per core]")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Train and explain a model, with cross-validation."""
    fetch_missing(cohort)
    options = {"folds": folds, "repeats": repeats, "seed": seed, "epochs": epochs, "ensemble": ensemble}
    spec = build_spec(
        cohort,
        model=model,
        horizon=horizon,
        preset=preset,
        gene_sets=gene_sets,
        domains=domain or (),
        network=network,
        edge_weights=edge_weights,
        graph=graph,
        complete_only=complete_only,
        search=search,
        layers=layer or (),
        keep=pairs(keep, "--keep"),
        drop=pairs(drop, "--drop"),
        drop_outliers=drop_outliers,
        covariates=covariate,
        adjust_for=adjust_for,
        settings={key: values[-1] for key, values in pairs(setting, "--set").items()},
        **options,
    )
    fetch_missing(spec.gene_sets, spec.network)
    run = queue.submit(spec, name, device, workers, permutations, _peers(peer or ()), scheduler)
    print(f"Training on {devices.describe(device, workers, scheduler)}: {findings.description(run)}", flush=True)
    _follow(run, permutations, device)


@commands.command()
def permute(
    run: str,
    permutations: Annotated[int | None, Option(metavar="B", help="In all. [default: 20; paper preset: 300]")] = None,
    device: Device = "auto",
    workers: int | None = None,
    scheduler: Scheduler = None,
) -> None:
    """Give a run's genes and interactions q-values, or add permutations to them."""
    trained = load_run(run)
    permutations = permutations or queue.DEFAULT_PERMUTATIONS[trained.spec.preset]
    queue.resume(trained, device, workers, permutations, scheduler=scheduler)
    _follow(trained, permutations, device)


@commands.command()
def compare(run: str, peer: Peers = None, workers: int | None = None) -> None:
    """Train other methods on a run's folds, by default all of them."""
    trained = load_run(run)
    queue.resume(trained, workers=workers, peers=_peers(peer or [ALL]))
    _follow(trained, 0, "auto")


@commands.command()
def experiment(
    run: str,
    name: Annotated[str, Argument(help=f"One of: {', '.join(experiments.QUESTIONS)}.")],
    device: Device = "auto",
    workers: int | None = None,
) -> None:
    """Retrain a run with one thing changed, and compare."""
    trained = load_run(run)
    for variant in experiments.submit(trained, name, device, workers):
        _wait(variant)
    rows = experiments.comparison(trained).loc[lambda rows: rows["experiment"] == name]
    simulated = [findings.SIMULATED] * trained.manifest.about.simulated
    print(*simulated, *(experiments.conclusion(row) for _, row in rows.iterrows()), sep="\n")


def _wait(run: Run) -> None:
    with progress_bar() as report:
        queue.finish(run, lambda status: report(status.progress, status.summary()))


def _follow(run: Run, permutations: int, device: Device) -> None:
    if permutations > run.permutations() and ALL in run.gene_sets() and not run.status().scheduler:
        print(f"{permutations} permutations will take {queue.permutation_cost(run, permutations, device)}.", flush=True)
    _wait(run)
    simulated = findings.SIMULATED if run.manifest.about.simulated else None
    lines = [simulated, *run.manifest.notes, *findings.findings(run), findings.confounding_warning(run)]
    print(*filter(None, lines), *[findings.peer_verdict(run)] * bool(run.peers()), sep="\n")


@commands.command()
def predict(
    run: str,
    cohort: str,
    out: Annotated[Path, Option(help="The CSV file of scores to write.")],
    keep: Keep = None,
    rescale: Annotated[bool, Option("--rescale", help="For another platform. Scores become ranks.")] = False,
    validation: Annotated[Path | None, Option(help="Write each gene set's metrics to this CSV file.")] = None,
    by: Annotated[str | None, Option(metavar="COL", help="Split the validation by this sample column.")] = None,
    explain: Annotated[Path | None, Option(help="Write each sample's 20 weightiest genes to this CSV file.")] = None,
) -> None:
    """Score a cohort with a run's models. No sample is scored by a model that trained on it."""
    fetch_missing(cohort)
    trained, rules = load_run(run), pairs(keep, "--keep")
    prediction = api.apply(trained, cohort, rules, rescale=rescale)
    table = prediction.table()
    files = {out: table} | ({validation: prediction.validation(by)} if validation else {})
    if explain:
        attributions = api.explain(trained, cohort, list(table["sample_id"]), rules, rescale=rescale)
        files[explain] = attributions.groupby("sample_id").head(20)
    for path, rows in files.items():
        path.write_text(to_csv(rows, prediction.simulated), "utf-8")
    print(f"Scored {table['score'].count()} of {len(table)} samples into {out}.", *prediction.notes, sep="\n")
    if prediction.design.has_outcome(prediction.samples).any():
        print(verdict(prediction, findings.main_metric(trained)))


@commands.command("export")
def export_to(
    name: Annotated[str, Argument(metavar="RUN_OR_COHORT")],
    folder: Path,
    anndata: Annotated[bool, Option("--anndata", help="Also write a cohort as .h5ad and .h5mu files.")] = False,
) -> None:
    """Write a run's tables and figures, or a cohort's tables, to a folder."""
    runs, cohorts = workspace.names("runs"), library.available(Cohort)
    sources: list[Run | Cohort] = [load_run(name)] if name in runs else []
    sources += [library.load_cohort(name)] if name in cohorts else []
    if not sources:
        raise UserError(f"There is no run or cohort called '{name}'. There are: {some([*runs, *cohorts], 20)}.")
    print(
        f"Exported to {folder}.",
        *[note for source in sources for note in export.export(source, folder, anndata=anndata)],
        sep="\n",
    )


@commands.command("list")
def list_workspace() -> None:
    """List the workspace's cohorts and runs."""
    print(f"Workspace: {workspace.home()}\nCohorts: {', '.join(library.available(Cohort))}")
    runs = list_runs()
    print(manage.overview(runs).to_string(index=False, na_rep="", float_format="{:.3f}".format) if runs else "No runs.")


@commands.command()
def cancel(run: str) -> None:
    """Stop a queued or training run. Its finished fits are kept."""
    queue.cancel(load_run(run))


@commands.command()
def rename(run: str, name: str) -> None:
    """Give a run another name."""
    manage.rename_run(load_run(run), name)


@commands.command()
def delete(
    kind: Literal["run", "cohort"], name: str, yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete a run or a cohort."""
    if yes or typer.confirm(f"Delete the {kind} '{name}' for good?", abort=True):
        manage.delete_run(load_run(name)) if kind == "run" else manage.delete_cohort(name)


@commands.command()
def save_checkpoint(run: str, file: Path) -> None:
    """Write a finished run as one file. It holds the sample sheet and each sample's results."""
    checkpoint.save_checkpoint(load_run(run), file)


@commands.command()
def load_checkpoint(file: Path, name: Annotated[str | None, Option(help="[default: the file's name]")] = None) -> None:
    """Add a checkpoint file to the workspace as a run."""
    print(f"Loaded as '{checkpoint.load_checkpoint(file, name or manage.free_name(file.stem)).name}'.")
