"""Applying a run to other samples, from Python."""

from collections.abc import Sequence

import pandas as pd

from gnnrai.analysis.external import Validation
from gnnrai.analysis.kept_validations import keep_validation
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.recoding import Recoding, recoded
from gnnrai.data.tasks.readings import Prevalence
from gnnrai.errors import UserError, some
from gnnrai.names import ALL
from gnnrai.sources import frames, library


def cohort_for(run: Run, data: str | Cohort | frames.InMemory) -> Cohort:
    """Data in memory are not stored. Their sample columns are those that the run has."""
    if isinstance(data, str):
        return library.load_cohort(data)
    if isinstance(data, Cohort):
        return data
    layers = run.manifest.layers
    if not frames.has_layer_names(data):
        if len(layers) > 1:
            raise UserError(f"The run has the layers {some(layers)}. Say which this is, as in {{'{layers[0]}': data}}.")
        data = {layers[0]: data}
    columns = [*run.samples.columns, *run.manifest.design.read_from]
    return frames.cohort_from("the given data", data, None, Design(), None, columns, run.manifest.kinds)


def apply(
    run: Run,
    cohort: str | Cohort | frames.InMemory,
    keep: selection.Rules | None = None,
    *,
    rescale: bool = False,
    recode: Recoding | None = None,
    as_is: Sequence[str] = (),
) -> Prediction:
    """Apply a run's models to a cohort, and see how well they carry over.

    Args:
        run: A finished run.
        cohort: A cohort or a stored one's name, or data in memory as `train` takes them.
        keep: The values that the samples must have, by sample column. By default, all samples are scored.
        rescale: For samples from another platform. Scores then become ranks.
        recode: By sample column, the run's name for each value, or two units: {"age": {"days": "years"}}.
        as_is: Sample columns to take as they are. A category that the run never saw then counts as typical.

    Returns:
        The prediction, with its `table()` of scores, its `coverage` of the run's genes, and its `validation()`.

    Example:
        >>> gnnrai.apply(run, "demo-alzheimers", {"site": ["north"]}).validation()
    """
    from gnnrai.pipeline import predict

    return predict.predict(run, recoded(cohort_for(run, cohort), recode, as_is), keep, rescale)


def predict(
    run: Run,
    cohort: str | Cohort | frames.InMemory,
    keep: selection.Rules | None = None,
    *,
    rescale: bool = False,
    recode: Recoding | None = None,
    as_is: Sequence[str] = (),
    prevalence: Prevalence = None,
) -> pd.DataFrame:
    """Score a cohort's samples, each by the models that never trained on it or on its donor.

    Args:
        run: A finished run.
        cohort: A cohort or a stored one's name, or data in memory as `train` takes them.
        keep: The values that the samples must have, by sample column. By default, all samples are scored.
        rescale: For samples from another platform. Scores then become ranks.
        recode: By sample column, the run's name for each value, or two units: {"age": {"days": "years"}}.
        as_is: Sample columns to take as they are. A category that the run never saw then counts as typical.
        prevalence: For classes, the share of cases among those tested, or each class's by name. By default, the run's.

    Returns:
        A row per sample, with its `sample_id` and `score`, and what that says: a probability and a call, a risk group
        and a chance of survival, or an interval.

    Example:
        >>> gnnrai.predict(run, "new-samples")
    """
    return apply(run, cohort, keep, rescale=rescale, recode=recode, as_is=as_is).table(prevalence=prevalence)


def validate(
    run: Run,
    cohort: str | Cohort | frames.InMemory,
    keep: selection.Rules | None = None,
    *,
    rescale: bool = False,
    recode: Recoding | None = None,
    as_is: Sequence[str] = (),
    clinical: Sequence[str] | None = None,
) -> Validation:
    """Validate a run in samples that it never met, and keep the result with the run and in its report.

    Args:
        run: A finished run.
        cohort: A cohort with the run's outcome or a stored one's name, or data in memory as `train` takes them.
        keep: The values that the samples must have, by sample column. By default, all samples are scored.
        rescale: For samples from another platform. Scores then become ranks.
        recode: By sample column, the run's name for each value, or two units: {"age": {"days": "years"}}.
        as_is: Sample columns to take as they are. A category that the run never saw then counts as typical.
        clinical: The cohort's columns for the clinical baseline. By default, those that it or the run declares.

    Returns:
        The validation, with its `summary()` and `tables()`. It replaces one of the same cohort and `keep`.

    Example:
        >>> gnnrai.validate(run, "demo-alzheimers", {"site": ["west"]}).summary()
    """
    return keep_validation(run, apply(run, cohort, keep, rescale=rescale, recode=recode, as_is=as_is), clinical)


def explain(
    run: Run,
    cohort: str | Cohort | frames.InMemory,
    samples: Sequence[str],
    keep: selection.Rules | None = None,
    *,
    rescale: bool = False,
    recode: Recoding | None = None,
    as_is: Sequence[str] = (),
    gene_set: str = ALL,
) -> pd.DataFrame:
    """How far each gene moves each of these samples' predictions from the typical training sample's.

    Args:
        run: A finished run.
        cohort: A cohort or a stored one's name, or data in memory as `train` takes them.
        samples: The ids of the samples to explain.
        keep: The values that the cohort's samples must have, by sample column.
        rescale: For samples from another platform.
        recode: By sample column, the run's name for each value, or two units: {"age": {"days": "years"}}.
        as_is: Sample columns to take as they are. A category that the run never saw then counts as typical.
        gene_set: A biodomain's name, or "all" for the model over all of them.

    Returns:
        A row per sample and gene, with each sample's weightiest genes first.

    Example:
        >>> gnnrai.explain(run, "new-samples", ["S1", "S2"])
    """
    from gnnrai.pipeline import predict

    return predict.explain(run, recoded(cohort_for(run, cohort), recode, as_is), samples, keep, rescale, gene_set)
