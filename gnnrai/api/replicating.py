"""Testing a run's genes in other samples, from Python."""

from collections.abc import Iterable, Mapping

from gnnrai.analysis.replication import Replication
from gnnrai.analysis.run import Run
from gnnrai.api.predicting import cohort_for
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.recoding import Recoding, recoded
from gnnrai.pipeline import replicate as pipeline
from gnnrai.sources import frames


def replicate(
    run: Run,
    cohort: str | Cohort | frames.InMemory,
    keep: selection.Rules | None = None,
    *,
    layers: Mapping[str, str] | None = None,
    top: int | None = None,
    recode: Recoding | None = None,
    as_is: Iterable[str] = (),
) -> Replication:
    """Test a run's genes in another cohort, tissue or platform. Samples that the run has seen are left out.

    Args:
        run: A run with a list of genes.
        cohort: A cohort or a stored one's name, or data in memory as `train` takes them. It needs the run's outcome.
        keep: The values that the samples must have, by sample column. By default, all new samples count.
        layers: The cohort's layer to compare each of the run's with. By default they pair by name, or else by kind.
        top: How many of the run's top genes to test together. By default its significant ones, or else the top 20.
        recode: By sample column, the run's name for each of the cohort's values, as in {"diagnosis": {"case": "AD"}}.
        as_is: The outcome's column, if its classes that have no match in the run are to be left out.

    Returns:
        The replication, with a table of its `genes`, a `summary` of the listed ones together, and `notes`.

    Example:
        >>> run = gnnrai.train("bader-csf", drop={"site": ["Sweden"]})
        >>> gnnrai.replicate(run, "bader-csf", {"site": ["Sweden"]}).genes.head(20)
    """
    return pipeline.replicate(run, recoded(cohort_for(run, cohort), recode, as_is), keep or {}, layers, top)
