"""Matching a new cohort's layers, genes and sample columns to a run's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.priors import locate
from gnnrai.errors import UserError, counted, some
from gnnrai.models.layer_scale import LayerScale
from gnnrai.models.preprocessing import Preprocessor, encode
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.pipeline.matching_columns import matched_columns
from gnnrai.pipeline.panel_matching import layers_of_folds, run_fingerprints
from gnnrai.pipeline.shifts import Shift
from gnnrai.store.layout import REGULATORS, RunFolder

MIN_COVERAGE = 0.5
MIN_TO_RESCALE = 10
_LEAST_TO_SHOW_ABSENCE = 10
_OFTEN_UNDETECTED_Z = 1.5
"""The fill of a feature that many training samples lacked is this near its centre, in standard deviations."""
_MOST_UNEXPECTED_BLANKS = 0.2
_USUAL_OFFSET = 1


class Matched(NamedTuple):
    """`layers` holds the usable ones. `coverage` has a row per gene set and layer.

    `ids_in_run` gives the run's id of each sample that has the very values of one of the run's.
    """

    layers: dict[str, pd.DataFrame]
    samples: pd.DataFrame
    coverage: pd.DataFrame
    ids_in_run: pd.Series
    notes: list[str]


def match(run: RunFolder, cohort: Cohort, keep: selection.Rules, rescale: bool) -> Matched:
    notes: list[str] = []
    samples = selection.choose(cohort.samples, keep, {})
    if not len(samples):
        raise UserError("No sample is left to predict.")
    preprocessor = Preprocessor.restore(run.stored_model(run.stored_fits()[-1]))
    layers = {}
    for name, values in cohort.layers.items():
        chosen = values.loc[values.index.isin(samples.index), _is_measured(values, preprocessor.layers.get(name))]
        if len(chosen):
            layers[name] = chosen
    coverage = _coverage(run, layers)
    hashes = run_fingerprints(run, {name: cohort.layers[name].loc[values.index] for name, values in layers.items()})
    of_folds = layers_of_folds(run, layers)
    layers = {name: layers[name] for name in _covered_layers(coverage, cohort, notes)}
    samples = matched_columns(run, cohort, samples, notes)
    if rescale:
        fewest = min(map(len, layers.values()))
        if fewest < MIN_TO_RESCALE:
            raise UserError(f"Rescaling needs at least {MIN_TO_RESCALE} samples in each layer, not {fewest}.")
        notes.append("Each gene was rescaled within these samples, so scores are only ranks, from 0 to 1.")
    else:
        layers = _on_training_scale(run, preprocessor, cohort, layers, samples, notes)
    same = hashes.merge(run.table("fingerprints"), on=["layer", "fingerprint"], suffixes=("", "_in_run"))
    return Matched(layers | of_folds, samples, coverage, same.set_index(SAMPLE_ID)[f"{SAMPLE_ID}_in_run"], notes)


def _is_measured(values: pd.DataFrame, scale: LayerScale | None) -> np.ndarray:
    """Marks the features that the new cohort measured. An empty one may be there and undetected, or only listed.

    It counts as undetected if it was so in some training samples and the new ones are few, or if it was so in many.
    That is, unless the features that training always detected are blank too, as in a partly filled template.
    """
    has_values: np.ndarray = values.notna().any().to_numpy()
    if scale is None:
        return has_values
    place = locate(scale.features, values.columns)
    has_fill = ~np.isnan(scale.fill)
    expected = has_values[place[(place >= 0) & ~has_fill]]
    if len(expected) and (~expected).mean() > _MOST_UNEXPECTED_BLANKS:
        return has_values
    is_often_undetected = np.abs(scale.fill - scale.coefficients[0]) < _OFTEN_UNDETECTED_Z * scale.scale
    may_be_undetected = has_fill if len(values) < _LEAST_TO_SHOW_ABSENCE else is_often_undetected
    return has_values | np.isin(np.arange(len(has_values)), place[may_be_undetected])


def _coverage(run: RunFolder, layers: dict[str, pd.DataFrame]) -> pd.DataFrame:
    features = run.table("features")
    overall = features.drop_duplicates(["layer", "feature"]).assign(gene_set=ALL)
    rows = pd.concat([overall, features[features["gene_set"] != REGULATORS]], ignore_index=True).assign(found=False)
    for name, values in layers.items():
        rows["found"] |= (rows["layer"] == name) & (locate(rows["feature"], values.columns) >= 0)
    found = rows.groupby(["gene_set", "layer"], sort=False)["found"]
    return found.agg(genes="size", found="sum", share="mean").reset_index()


def _covered_layers(coverage: pd.DataFrame, cohort: Cohort, notes: list[str]) -> list[str]:
    shares = coverage[coverage["gene_set"] == ALL].set_index("layer")["share"]
    if shares.max() < MIN_COVERAGE:
        found = ", ".join(f"{share:.0%} of {layer_title(name)}" for name, share in shares.items())
        raise UserError(
            f"Of the run's genes, '{cohort.name}' has {found}. Half are needed in some layer. "
            f"Its own layers are called {some(cohort.layers)}."
        )
    for name, share in shares.items():
        note = f"{name}: {share:.0%} of the run's genes were found"
        if share < MIN_COVERAGE:
            note += ", so that layer is not used"
        elif share < 1:
            note += ", the others count as typical"
        notes.append(f"{note}.")
    return list(shares.index[shares >= MIN_COVERAGE])


def _on_training_scale(
    run: RunFolder,
    preprocessor: Preprocessor,
    cohort: Cohort,
    layers: dict[str, pd.DataFrame],
    samples: pd.DataFrame,
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    """The layers whose values lie where the run's did. Others would get confident and meaningless scores.

    The last stored model is a baseline's where there is one, and that is always standardised.
    """
    if not preprocessor.standardised:
        return layers
    faults = {}
    for layer, values in layers.items():
        if layer not in preprocessor.layers:
            continue
        adjusters = encode(preprocessor.adjusters, samples.loc[values.index])
        scale = preprocessor.layers[layer]
        shift = Shift.of(scale, values, adjusters)
        mismatch = _other_transform(run, cohort, layer)
        if shift.is_severe or (mismatch and shift.is_notable):
            title = layer_title(layer)
            fault = f"The {title} values of '{cohort.name}' are not on the scale of the training data: {shift}."
            faults[layer] = f"{fault} {mismatch}".strip()
        else:
            notes += [f"{layer}: {doubt}" for doubt in (*_doubts(shift, mismatch), *_loading_doubts(scale, values))]
    if len(faults) == len(layers):
        raise UserError(
            f"{' '.join(faults.values())} If they come from another platform or unit, ask for rescaling (--rescale). "
            "If not, import them as the training data were (--counts, --log or --no-log)."
        )
    notes += [f"{fault} That layer is not used, unless you ask for rescaling (--rescale)." for fault in faults.values()]
    return {layer: values for layer, values in layers.items() if layer not in faults}


def _other_transform(run: RunFolder, cohort: Cohort, layer: str) -> str:
    """A sentence, if the two imports are known to have treated the layer differently."""
    trained = run.manifest.about.scales.get(layer)
    new = cohort.about.scales.get(layer)
    if not trained or not new or trained.scale == new.scale:
        return ""
    return f"The run's values were {trained.transform}, but the new ones were {new.transform}."


def _loading_doubts(scale: LayerScale, values: pd.DataFrame) -> Iterator[str]:
    if not scale.loading.features:
        return
    unmeasured = (~scale.loading.is_measurable(values)).sum()
    if unmeasured:
        yield f"The loading of {counted(unmeasured, 'sample')} is not removed, since its reference features are absent."
    offset = np.median(scale.loading.offsets(values))
    if abs(offset) > _USUAL_OFFSET:
        yield f"The overall level differs from the training samples' by {offset:+.1f} log units, which was removed."


def _doubts(shift: Shift, mismatch: str) -> Iterator[str]:
    if mismatch:
        yield f"{mismatch} Unless that gives the same unit, which TPM and CPM are not, the scores are wrong."
    if shift.is_notable:
        yield (
            f"The values are shifted: {shift}. Unless these samples truly differ that much, trust the scores' order "
            "more than their size."
        )
    if shift.strays:
        yield f"These lie far outside the training samples' range, so check their units: {some(shift.strays)}."
