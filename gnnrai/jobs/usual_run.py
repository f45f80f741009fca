"""From a cohort's name to a queued run: the downloads that it needs, and the usual choices."""

from collections.abc import Callable
from typing import NamedTuple

from gnnrai.analysis import titles
from gnnrai.analysis.listing import list_runs
from gnnrai.analysis.run import Run
from gnnrai.jobs import queue
from gnnrai.jobs.choices import proposed_spec
from gnnrai.models.spec import RunSpec
from gnnrai.sources import library
from gnnrai.sources.catalogue import DownloadFailed
from gnnrai.store.status import Job

Fetch = Callable[[str], object]
"""Puts the cohort or prior of this name into the workspace."""


class Started(NamedTuple):
    """`warning` is empty unless the run differs from what was asked for."""

    run: Run
    warning: str


def start_usual(cohort: str, gene_set: str | None = None, fetch: Fetch = library.fetch) -> Started:
    """Queue the usual run on a built-in or public cohort, or on one of its gene sets. An equal run is used again."""
    fetch(cohort)
    spec = proposed_spec(cohort)
    if gene_set:
        spec = spec.model_copy(update={"domains": (gene_set,)})
    spec, warning = _with_priors(spec, fetch)
    checksum = library.load_cohort(cohort).checksum
    for run in list_runs():
        if run.spec == spec and run.manifest.cohort_checksum == checksum:
            if run.status().stopped:
                queue.resume(run)
            return Started(run, warning)
    return Started(queue.submit_new(spec, f"{cohort} {gene_set or 'run'}"), warning)


def start(spec: RunSpec, name: str, job: Job, fetch: Fetch = library.fetch) -> Started:
    """Download the priors that the spec names, and queue a new run."""
    spec, warning = _with_priors(spec, fetch)
    return Started(queue.submit_new(spec, name, job), warning)


def _with_priors(spec: RunSpec, fetch: Fetch) -> tuple[RunSpec, str]:
    """The spec that can be trained, and a warning if it differs.

    The method's usual network is one that nobody had to choose, so a run goes on without it where it cannot be had.
    """
    if library.needs_download(spec.gene_sets):
        fetch(spec.gene_sets)
    try:
        if library.needs_download(spec.network):
            fetch(spec.network)
    except DownloadFailed:
        if spec.network != spec.method.usual_network or spec.connect_genes:
            raise
        stand_in = spec.method.learned_networks[0]
        warning = (
            f"The network '{titles.prior(spec.network)}' could not be downloaded, so this run uses "
            f"{titles.in_sentence(titles.prior(stand_in))}. Train it again when you are online."
        )
        return spec.model_copy(update={"network": stand_in}), warning
    return spec, ""
