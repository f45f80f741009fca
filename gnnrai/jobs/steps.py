"""What a run still lacks, as steps in an order that yields results early."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnrai.names import ALL
from gnnrai.pipeline.stacks import equal_parts, largest_stack, layer_sizes, stacks
from gnnrai.store.layout import Fit, RunFolder

_NODES_AS_SLOW_AS_A_LAYER = 250
"""The fixed cost of a layer's step, for estimating the time left."""
_BASELINE_FITS_PER_STEP = 3
_LEAST_PASSES = 400
"""A fit's fixed work takes as long as this many samples' passes through its model."""
_TINY_WORK = 5e6
"""In nodes times samples times epochs. It takes about two seconds."""


@dataclass(frozen=True, eq=False)
class Step:
    """A call of a function in `gnnrai.pipeline.worker`. It is done once `result` exists, and waits for its `needs`."""

    function: str
    arguments: tuple[Any, ...]
    result: Path
    needs: frozenset[Path] = frozenset()
    cost: float = 0

    @property
    def portable(self) -> bool:
        """Whether a cluster can do it."""
        return self.function in ("train_fits", "train_permutations")

    @property
    def uses_gpu(self) -> bool:
        return self.portable and self.arguments[-1] == "cuda"


def steps_left(run: RunFolder, device: str, permutations: int, peers: Sequence[str]) -> tuple[list[Step], float]:
    """The steps still to do, and the cost of the whole job. Only a neural model's training goes to the `device`."""
    if not run.method.epochs(run.spec):
        device = "cpu"
    costs = {gene_set: _fit_cost(run, gene_set) for gene_set in run.trained_sets}
    steps = list(_peers(run, peers, max(costs.values())))
    if permutations > run.permutations():
        steps += _permutations(run, device, permutations, run.manifest.folds * sum(costs.values()))
    total = sum(step.cost for step in steps)
    if not run.results(ALL).exists():
        total += sum(cost * len(run.fits(gene_set, run.spec.model)) for gene_set, cost in costs.items())
        steps = _training(run, device, costs) + steps
    distinct = {step.result: step for step in steps}
    return [step for step in distinct.values() if not step.result.exists()], total or 1


def is_tiny(run: RunFolder, steps: Sequence[Step]) -> bool:
    """Whether the steps take less time than one more worker needs to start."""
    if any(step.function == "combine_peer_results" for step in steps) or run.spec.search:
        return False
    epochs = max(1, run.method.epochs(run.spec))
    cost = sum(step.cost for step in steps)
    return cost * max(len(run.samples) * epochs, _LEAST_PASSES) < _TINY_WORK


def _fit_cost(run: RunFolder, gene_set: str) -> float:
    return sum(size + _NODES_AS_SLOW_AS_A_LAYER for size in layer_sizes(run, gene_set))


def _fit_steps(
    run: RunFolder, groups: Iterable[Sequence[Fit]], device: str, cost: float, needs: Iterable[Path] = ()
) -> list[Step]:
    """A group is done once its first fit is saved. Until then it is redone whole, so resuming changes no rounding."""
    return [
        Step("train_fits", (fits, device), run.work_file(fits[0]), frozenset(needs), cost * len(fits))
        for fits in groups
    ]


def _results(steps: Iterable[Step]) -> frozenset[Path]:
    return frozenset(step.result for step in steps)


def _training(run: RunFolder, device: str, costs: dict[str, float]) -> list[Step]:
    confounders = Step("check_confounders", (), run.table_file("confounders"))
    gene_list = Step("list_genes", (), run.table_file("gene_list"))
    steps = [gene_list, confounders]
    for gene_set in run.separate_sets:
        steps += _gene_set(run, gene_set, device, costs[gene_set], [gene_list, confounders])
    steps.append(Step("explain_interactions", (), run.table_file("interactions"), _results(steps)))
    steps.append(Step("find_changed_pairs", (), run.table_file("pairs")))
    return steps + _gene_set(run, ALL, device, costs.get(ALL, 0), steps)


def _gene_set(run: RunFolder, gene_set: str, device: str, cost: float, earlier: list[Step]) -> list[Step]:
    """Its fits, and then their combination, which also waits for the `earlier` steps."""
    if run.results(gene_set).exists():
        return []
    own, *baselines = run.models(gene_set)
    steps = _fit_steps(run, stacks(run, gene_set, run.fits(gene_set, own), device), device, cost)
    for baseline in baselines:
        steps += _fit_steps(run, equal_parts(run.fits(gene_set, baseline), _BASELINE_FITS_PER_STEP), "cpu", 0)
    return [*steps, Step("combine_results", (gene_set,), run.results(gene_set), _results([*earlier, *steps]))]


def _peers(run: RunFolder, peers: Sequence[str], cost: float) -> Iterator[Step]:
    for peer in peers:
        if peer not in run.peers():
            fits = _fit_steps(run, equal_parts(run.fits(ALL, peer), 1), "cpu", cost, [run.results(ALL)])
            yield from fits
            yield Step("combine_peer_results", (peer,), run.peer_results(peer), _results(fits))


def _permutations(run: RunFolder, device: str, count: int, cost: float) -> list[Step]:
    """They come in fixed groups, so that resuming stacks each fit with the same companions."""
    smallest_stack = min(largest_stack(run, gene_set, device) for gene_set in run.trained_sets)
    group_size = max(1, smallest_stack // run.manifest.folds)
    needs = frozenset([run.results(ALL)])
    steps = []
    for start in range(0, count + 1, group_size):
        group = range(start, min(start + group_size, count + 1))
        missing = [number for number in group if not run.permutation_file(number).exists()]
        if missing:
            result = run.permutation_file(missing[0])
            steps.append(Step("train_permutations", (missing, device), result, needs, cost * len(missing)))
    return [*steps, Step("conclude_permutations", (count,), run.significance(count), _results(steps))]
