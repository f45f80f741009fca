"""What a run still lacks, as steps in an order that yields results early."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnrai.runs.layout import RunFolder
from gnnrai.spec import ALL

_NODES_AS_SLOW_AS_A_LAYER = 250
"""The fixed cost of a layer's step, for estimating the time left."""


@dataclass(frozen=True)
class Step:
    """A call of a function in `gnnrai.runs.worker`. It is done once `result` exists, and waits for its `needs`."""

    function: str
    arguments: tuple[Any, ...]
    result: Path
    needs: frozenset[Path] = frozenset()
    cost: float = 0


def steps_left(run: RunFolder, device: str, permutations: int, peers: Sequence[str]) -> tuple[list[Step], float]:
    """The steps still to do, and the cost of the whole job."""
    costs = {gene_set: _fit_cost(run, gene_set) for gene_set in run.trained_sets}
    spec, added = run.manifest.spec, list(_peers(run, device, peers, max(costs.values())))
    if permutations > run.permutations():
        added += _permutations(run, device, permutations, run.manifest.folds * sum(costs.values()))
    total, steps = sum(step.cost for step in added), added
    if not run.results(ALL).exists():
        total += sum(cost * len(run.fits(gene_set, spec.model)) for gene_set, cost in costs.items())
        steps = _training(run, device, costs) + added
    return [step for step in steps if not step.result.exists()], total or 1


def _fit_cost(run: RunFolder, gene_set: str) -> float:
    sizes = map(len, run.features(ALL).values()) if gene_set == ALL else run.manifest.gene_sets[gene_set].values()
    return sum(size + _NODES_AS_SLOW_AS_A_LAYER for size in sizes)


def _results(steps: list[Step]) -> frozenset[Path]:
    return frozenset(step.result for step in steps)


def _training(run: RunFolder, device: str, costs: dict[str, float]) -> list[Step]:
    confounders = Step("check_confounders", (), run.path / "confounders.parquet")
    steps = [confounders]
    for gene_set in (*run.separate_sets, ALL):
        if gene_set == ALL:
            steps.append(Step("explain_interactions", (), run.path / "interactions.parquet", _results(steps)))
        if not run.results(gene_set).exists():
            network = run.manifest.spec.model
            fits = [
                Step("train_fit", (fit, device), run.work_file(fit), cost=costs[gene_set] if model == network else 0)
                for model in run.models(gene_set)
                for fit in run.fits(gene_set, model)
            ]
            needs = _results([*(steps if gene_set == ALL else [confounders]), *fits])
            steps += [*fits, Step("combine_results", (gene_set,), run.results(gene_set), needs)]
    return steps


def _peers(run: RunFolder, device: str, peers: Sequence[str], cost: float) -> Iterator[Step]:
    after = frozenset([run.results(ALL)])
    for peer in (name for name in peers if name not in run.peers()):
        fits = [Step("train_fit", (fit, device), run.work_file(fit), after, cost) for fit in run.fits(ALL, peer)]
        yield from fits
        yield Step("combine_peer_results", (peer,), run.peer_results(peer), _results(fits))


def _permutations(run: RunFolder, device: str, count: int, cost: float) -> list[Step]:
    after = frozenset([run.results(ALL)])
    nulls = [Step("train_permutation", (n, device), run.permutation_file(n), after, cost) for n in range(count + 1)]
    return [*nulls, Step("conclude_permutations", (count,), run.significance(count), _results(nulls))]
