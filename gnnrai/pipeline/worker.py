"""The steps that a worker process can be given. Each reads the run's folder, and saves its result there.

Each imports only what it needs, so that the gene list does not wait for torch.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from gnnrai import atomic
from gnnrai.analysis.run import Run
from gnnrai.data.cohort import Cohort
from gnnrai.store import items, workspace
from gnnrai.store.layout import Fit


def _open(path: Path) -> tuple[Run, Cohort]:
    return _opened(path, (path / workspace.MANIFEST).stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _opened(path: Path, _stamp: int) -> tuple[Run, Cohort]:
    """On a cluster, the cohort lies inside the run's folder."""
    run = Run(path)
    if (path / "cohort").exists():
        return run, items.read(Cohort, path / "cohort")
    return run, run.cohort()


def list_genes(path: Path) -> None:
    from gnnrai.pipeline.gene_list import write_gene_list

    write_gene_list(*_open(path))


def check_confounders(path: Path) -> None:
    from gnnrai.pipeline.confounding import confounders

    run, _ = _open(path)
    table = confounders(run.samples, run.manifest.design, run.folds)
    atomic.write(run.table_file("confounders"), table.to_parquet())


def find_changed_pairs(path: Path) -> None:
    from gnnrai.pipeline.pairs import changed_pairs

    run, cohort = _open(path)
    atomic.write(run.table_file("pairs"), changed_pairs(run, cohort).to_parquet(index=False))


def train_fits(path: Path, fits: Sequence[Fit], device: str) -> None:
    """Fits of one method and gene set. The first one is saved last, and marks them all as done."""
    from gnnrai.pipeline import fitting

    run, cohort = _open(path)
    results = fitting.results(run, cohort, fits, device)
    for fit, result in reversed(list(zip(fits, results, strict=True))):
        run.save_fit(fit, result)


def combine_results(path: Path, gene_set: str) -> None:
    from gnnrai.pipeline import combine

    run, cohort = _open(path)
    combine.combine(run, cohort, gene_set)


def combine_peer_results(path: Path, peer: str) -> None:
    from gnnrai.pipeline import combine

    run, _ = _open(path)
    combine.combine_peer(run, peer)


def explain_interactions(path: Path) -> None:
    from gnnrai.pipeline.interactions import rank_interactions

    run, _ = _open(path)
    atomic.write(run.table_file("interactions"), rank_interactions(run).to_parquet(index=False))


def train_permutations(path: Path, numbers: Sequence[int], device: str) -> None:
    """The first one is saved last, and marks them all as done."""
    from gnnrai.pipeline import significance

    run, cohort = _open(path)
    results = significance.permutation_results(run, cohort, numbers, device)
    run.permutation_file(0).parent.mkdir(exist_ok=True)
    for number in reversed(numbers):
        workspace.write_arrays(run.permutation_file(number), results[number])


def conclude_permutations(path: Path, permutations: int) -> None:
    from gnnrai.pipeline import significance

    run, _ = _open(path)
    significance.conclude(run, permutations)
