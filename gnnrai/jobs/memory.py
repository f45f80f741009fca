"""About how much memory a worker needs for a run. The factors were measured with benchmarks/scale.py."""

from gnnrai.names import ALL
from gnnrai.store.layout import RunFolder

_BYTES_FOR_ANY_RUN = int(0.75 * 2**30)
_BYTES_PER_VALUE = 4
_COPIES_FOR_TESTS = 5
"""Of every measured feature: the cohort, its tested values and their residuals, with and without normalisation."""
_COPIES_FOR_A_FIT = 3.5
"""Of the model's features, beside the cohort."""


def bytes_per_worker(run: RunFolder) -> int:
    """For the most demanding step."""
    modelled = sum(len(names) for names in run.features(ALL).values())
    measured = max(modelled, sum(layer.measured for layer in run.manifest.treatments.values()))
    contrasts = len(run.task.words.targets)
    by_step = [
        _COPIES_FOR_TESTS * measured,
        measured + _COPIES_FOR_A_FIT * modelled,
        # Combining holds every contrast's attributions, and copies them twice to write them.
        measured + 3 * contrasts * modelled,
    ]
    return _BYTES_FOR_ANY_RUN + int(_BYTES_PER_VALUE * len(run.samples) * max(by_step))
