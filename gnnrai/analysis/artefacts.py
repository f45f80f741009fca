"""Loading, depth and missingness that follow the outcome. A model would learn them as readily as biology."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gnnrai.data.checks import CONFOUNDED_BELOW, association
from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.layer_kinds import LayerKind
from gnnrai.data.treatment import LoadingRule
from gnnrai.models.normalisation import Normalisation, background, holds_log_amounts
from gnnrai.stats.loading import offsets

_LEAST_FEATURES = 20
_ONE_SIDED_SHARE = 0.75
_LEAST_GAP_DIFFERENCE = 0.02


def of_cohort(cohort: Cohort) -> list[str]:
    """The warnings for a run with the cohort's own outcome and the defaults."""
    return warnings(cohort, cohort.samples, cohort.design, list(cohort.layers)) if cohort.design.label else []


def warnings(
    cohort: Cohort, samples: pd.DataFrame, design: Design, layers: Sequence[str], loading: LoadingRule = "auto"
) -> list[str]:
    """For a run on these samples and layers. `samples` and `design` hold the run's outcome."""
    known = samples[design.task.is_known(samples)]
    result = []
    for layer in layers:
        values = background(cohort.layers[layer])
        has_layer = pd.Series(known.index.isin(values.index), known.index)
        sheet = known[has_layer]
        if len(sheet) < 2:
            continue
        found = [
            *_of_presence(has_layer, known, design),
            *_of_loading(values.loc[sheet.index], sheet, design, cohort.layer_kind(layer), loading),
            *_of_gaps(values.loc[sheet.index], sheet, design, cohort.layer_kind(layer)),
        ]
        result += [f"{layer}: {sentence}" for sentence in found]
    return result


def _p_value(measure: np.ndarray | pd.Series, sheet: pd.DataFrame, design: Design) -> float:
    name = f"measure against {design.label}"
    return association(name, sheet.assign(**{name: measure}), design)


def _extremes(measure: np.ndarray, sheet: pd.DataFrame, design: Design) -> tuple[pd.Series, str, str]:
    """The measure's mean in each of the outcome's groups, and the groups with the lowest and the highest."""
    means = pd.Series(measure, sheet.index).groupby(design.task.groups(sheet), observed=True).mean()
    return means, means.idxmin(), means.idxmax()


def _of_presence(has_layer: pd.Series, sheet: pd.DataFrame, design: Design) -> Iterator[str]:
    p_value = _p_value(has_layer.astype(str), sheet, design)
    if p_value < CONFOUNDED_BELOW:
        yield (
            f"whether a sample has this layer follows the outcome (p = {p_value:.1g}). Check the result on the samples "
            "that have every layer (--complete-only)."
        )


def _of_loading(
    values: pd.DataFrame, sheet: pd.DataFrame, design: Design, kind: LayerKind, rule: LoadingRule
) -> Iterator[str]:
    values = values.loc[:, values.max() > values.min()] if holds_log_amounts(values, kind) else values.iloc[:, :0]
    if values.shape[1] < _LEAST_FEATURES:
        return
    removed = Normalisation.fit(values, kind, rule, "random").loading
    if removed.features:
        shifts = removed.offsets(values)
    elif _one_sided_share(values, sheet, design) >= _ONE_SIDED_SHARE:
        shifts = offsets(values.to_numpy(float), values.mean().to_numpy(float))
    else:
        return
    p_value = _p_value(shifts, sheet, design)
    if not p_value < CONFOUNDED_BELOW:
        return
    means, low, high = _extremes(shifts, sheet, design)
    finding = (
        f"the samples' overall level (loading or depth) follows the outcome. It is {means[high] - means[low]:.2g} log "
        f"units higher in '{high}' than in '{low}' (p = {p_value:.1g})."
    )
    if removed.features:
        yield f"{finding} It is removed from each sample. If nearly everything truly rises, keep it (--loading keep)."
    else:
        yield (
            f"{finding} It is not removed, so most features will seem to change. Unless they were chosen because they "
            "do, remove it (--loading remove)."
        )


def _one_sided_share(values: pd.DataFrame, sheet: pd.DataFrame, design: Design) -> float:
    """The largest share of the features that go the same way with the outcome."""
    responses = design.task.outcome(sheet).responses()
    deviations = (values - values.mean()).fillna(0).to_numpy()
    rising = (deviations.T @ (responses - responses.mean(0)) > 0).mean(0)
    return float(np.maximum(rising, 1 - rising).max())


def _of_gaps(values: pd.DataFrame, sheet: pd.DataFrame, design: Design, kind: LayerKind) -> Iterator[str]:
    """Shallow sequencing leaves zeros, which no division by the library's size fills."""
    is_absent = values.isna()
    if kind.may_be_counts and holds_log_amounts(values, kind):
        is_absent |= values == 0
    shares = is_absent.mean(axis=1).to_numpy()
    p_value = _p_value(shares, sheet, design)
    if not p_value < CONFOUNDED_BELOW:
        return
    means, low, high = _extremes(shares, sheet, design)
    if means[high] - means[low] >= _LEAST_GAP_DIFFERENCE:
        yield (
            f"the share of values that are missing or undetected follows the outcome: {means[high]:.0%} in '{high}', "
            f"and {means[low]:.0%} in '{low}' (p = {p_value:.1g}). If sample quality or depth is the cause, features "
            "near the detection limit will seem to be markers."
        )
