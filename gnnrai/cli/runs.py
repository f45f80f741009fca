"""Commands that train runs, and apply them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from typer import Argument, Option

from gnnrai.analysis import experiments, findings
from gnnrai.analysis.listing import load_run
from gnnrai.analysis.run import Run
from gnnrai.api import additions
from gnnrai.cli import outcome_options as options
from gnnrai.cli.findings import print_findings
from gnnrai.cli.terminal import Keep, fetch_missing, pairs, progress_bar
from gnnrai.data.corrections import Corrections
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.treatment import GapRule, LoadingRule
from gnnrai.jobs import devices, queue
from gnnrai.jobs.choices import build_spec
from gnnrai.jobs.repeating import with_earlier_defaults
from gnnrai.models.settings import Preset
from gnnrai.models.spec import Device, GraphUse
from gnnrai.models.table import MAIN_METHODS, PEERS
from gnnrai.names import ALL
from gnnrai.nn.settings import Convolution
from gnnrai.spelling import spelled
from gnnrai.store.layout import MAX_PERMUTATIONS
from gnnrai.store.status import Job

commands = typer.Typer()
Workers = Annotated[int | None, Option(help="Worker processes. [default: one per core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Send the fits to this Dask scheduler.")]
Peers = Annotated[list[str] | None, Option(metavar="NAME", help=f"Also train this method: {', '.join(PEERS)}, or all.")]


def _peers(names: Sequence[str]) -> Sequence[str]:
    return PEERS if ALL in names else spelled(names, list(PEERS), "peer")


@commands.command()
def train(
    cohort: str,
    name: Annotated[str, Option(help="The run's name. Repeating the command resumes the run.")],
    label: options.Label = None,
    case: options.Case = None,
    control: options.Control = None,
    value: options.Value = None,
    time: options.Time = None,
    event: options.Event = None,
    event_value: options.EventValue = None,
    time_unit: options.Unit = None,
    task: options.Task = None,
    model: Annotated[
        str | None, Option(metavar="|".join(MAIN_METHODS), help="[default: multilevel for survival, else gnnrai]")
    ] = None,
    convolution: Annotated[
        Convolution | None, Option(case_sensitive=False, help="The graph layer. All but tuned are PyTorch Geometric's.")
    ] = None,
    preset: Annotated[Preset, Option(help="paper: as near to the published method as it can be.")] = "default",
    gene_sets: Annotated[str | None, Option(metavar="NAME|FILE|none", help="none: one graph of each layer.")] = None,
    domain: Annotated[list[str] | None, Option(metavar="SET", help="Train only these gene sets.")] = None,
    prespecified: Annotated[
        bool, Option("--prespecified", help="The gene sets were chosen without these samples.")
    ] = False,
    network: Annotated[
        str | None, Option(metavar="NAME|FILE|correlation|inferred", help="The source of edges.")
    ] = None,
    connect_genes: Annotated[
        bool | None, Option(help="Join each set's genes by shortest paths. [default: only in GNNRAI's paper preset]")
    ] = None,
    infer_edges: Annotated[
        bool | None, Option(help="Multilevel-GNN: infer edges from expression, and keep those that the network lists.")
    ] = None,
    edge_weights: Annotated[bool, Option(help="Use the network's weights, or count all edges alike.")] = True,
    evidence: Annotated[
        list[str] | None, Option(metavar="NAME|FILE|RUN", help="Outside evidence for the gene list, from other people.")
    ] = None,
    layer: Annotated[list[str] | None, Option(help="Use only these layers.")] = None,
    keep: Keep = None,
    drop: Annotated[list[str] | None, Option(metavar="COL=VALUE", help="Leave these samples out.")] = None,
    drop_outliers: Annotated[bool, Option("--drop-outliers", help="Leave out samples far from the rest.")] = False,
    covariate: Annotated[
        list[str] | None, Option(help="Feed this column to the model. none: not even the cohort's own.")
    ] = None,
    adjust_for: Annotated[
        list[str] | None, Option(help="Regress this column out. none: not even the cohort's own.")
    ] = None,
    column_type: options.ColumnTypes = None,
    missing_value: options.MissingValues = None,
    as_is: options.AsIs = None,
    loading: Annotated[LoadingRule | None, Option(help="Whether to remove each sample's overall level.")] = None,
    gaps: Annotated[GapRule | None, Option(help="What a missing value means.")] = None,
    horizon: Annotated[float | None, Option(metavar="MONTHS", help="Parts long from short survivors.")] = None,
    hold_out: Annotated[str | None, Option(metavar="COL", help="Each fold is one site, batch or study.")] = None,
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
    permutations: Annotated[int, Option(metavar="B", help="Also run the permutation test, with B in all.")] = 0,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Train and explain a model, with cross-validation. The outcome is the cohort's own, unless another is named."""
    fetch_missing(cohort)
    spec = build_spec(
        cohort,
        outcome=OutcomeChoice.from_options(label, value, time, event, time_unit, case, control, task, event_value),
        corrections=Corrections.from_options(**options.corrections(column_type, missing_value, as_is)),
        model=model,
        convolution=convolution,
        horizon=horizon,
        preset=preset,
        gene_sets=gene_sets,
        domains=domain or (),
        prespecified=prespecified,
        network=network,
        connect_genes=connect_genes,
        infer_edges=infer_edges,
        edge_weights=edge_weights,
        graph=graph,
        evidence=evidence or (),
        complete_only=complete_only,
        search=search,
        layers=layer or (),
        keep=pairs(keep, "--keep"),
        drop=pairs(drop, "--drop"),
        drop_outliers=drop_outliers,
        covariates=covariate,
        adjust_for=adjust_for,
        settings={key: values[-1] for key, values in pairs(setting, "--set").items()},
        loading=loading,
        gaps=gaps,
        hold_out=hold_out,
        folds=folds,
        repeats=repeats,
        seed=seed,
        epochs=epochs,
        ensemble=ensemble,
    )
    spec = with_earlier_defaults(spec, name, gene_sets, network)
    fetch_missing(spec.gene_sets, spec.network, *spec.evidence)
    peers = _peers(peer or ())
    job = Job.checked(device=device, workers=workers, permutations=permutations, peers=peers, scheduler=scheduler)
    run = queue.submit(spec, name, job)
    print(f"Training on {devices.describe(device, workers, scheduler)}: {findings.description(run)}", flush=True)
    _announce_permutations(run, permutations, device, scheduler)
    with _status_bar() as on_status:
        queue.finish(run, on_status)
    _print_findings_and_peers(run)


@commands.command()
def resume(
    run: str,
    device: Annotated[Device | None, Option(help="[default: as before]")] = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS|none", help="A Dask scheduler, or none. [default: as before]")
    ] = None,
) -> None:
    """Finish a stopped run, or its stopped permutation test or other methods."""
    with _status_bar() as on_status:
        finished = additions.resume(
            load_run(run), device=device, workers=workers, scheduler=scheduler, on_status=on_status
        )
    _print_findings_and_peers(finished)


@commands.command()
def permute(
    run: str,
    permutations: Annotated[int | None, Option(metavar="B", help="In all. [default: 20; paper preset: 300]")] = None,
    device: Device = "auto",
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Test the model's genes and interactions by permutation, as the paper does, or add permutations."""
    trained = load_run(run)
    _announce_permutations(trained, queue.permutations_for(trained, permutations), device, scheduler)
    with _status_bar() as on_status:
        additions.permute(
            trained, permutations, device=device, workers=workers, scheduler=scheduler, on_status=on_status
        )
    _print_findings_and_peers(trained)


@commands.command()
def compare(run: str, peer: Peers = None, workers: Workers = None) -> None:
    """Train other methods on a run's folds, by default all of them."""
    with _status_bar() as on_status:
        trained = additions.compare(load_run(run), _peers(peer or [ALL]), workers=workers, on_status=on_status)
    _print_findings_and_peers(trained)


@commands.command()
def experiment(
    run: str,
    name: Annotated[str, Argument(help=f"One of: {', '.join(experiments.QUESTIONS)}.")],
    device: Device = "auto",
    workers: Workers = None,
) -> None:
    """Retrain a run with one thing changed, and compare."""
    trained = load_run(run)
    with _status_bar() as on_status:
        rows = additions.experiment(trained, name, device=device, workers=workers, on_status=on_status)
    if trained.manifest.about.simulated:
        print(findings.SIMULATED)
    for _, row in rows.iterrows():
        print(experiments.conclusion(row))


@contextmanager
def _status_bar() -> Iterator[queue.OnStatus]:
    with progress_bar() as report:
        yield lambda status: report(status.current.progress, status.summary())


def _announce_permutations(run: Run, permutations: int, device: Device, scheduler: str | None) -> None:
    """Only a finished run knows how long its fits take, and only on this machine."""
    if run.permutations() < permutations <= MAX_PERMUTATIONS and ALL in run.gene_sets() and not scheduler:
        print(f"{permutations} permutations will take {queue.permutation_cost(run, permutations)}.", flush=True)


def _print_findings_and_peers(run: Run) -> None:
    print_findings(run)
    if run.peers():
        print(findings.peer_verdict(run))
