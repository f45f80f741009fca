"""Each feature's own test against the outcome, in any cohort: moderated, adjusted, and aware of donors."""

import numpy as np
import pandas as pd

from gnnrai.arrays import blocks
from gnnrai.data.cohort import Cohort
from gnnrai.data.columns import as_text
from gnnrai.data.design import Design
from gnnrai.data.tasks.task import Task
from gnnrai.models.layer_scale import is_usable
from gnnrai.models.normalisation import normalised
from gnnrai.models.preprocessing import encode_columns
from gnnrai.models.spec import RunSpec
from gnnrai.stats.feature_tests import FeatureTests, TestDesign, membership
from gnnrai.store.layout import RunFolder

_LEAST_DIFFERENT = 5


def held_fixed(design: Design) -> list[str]:
    """The sample columns that every test allows for: those adjusted for, the covariates, and the batch."""
    names = dict.fromkeys([*design.adjust_for, *design.covariates, design.batch])
    return [name for name in names if name]


def design_of_tests(samples: pd.DataFrame, design: Design) -> TestDesign:
    """A gap in a column counts as its mean, as it does in a model. Samples without a batch form one more."""
    columns = [name for name in held_fixed(design) if name != design.batch]
    batches = pd.factorize(as_text(samples[design.batch]))[0] if design.batch else np.zeros(len(samples), int)
    return TestDesign(encode_columns(columns, samples), batches, design.donors(samples))


def tested_values(cohort: Cohort, layer: str, samples: pd.DataFrame, spec: RunSpec | None = None) -> pd.DataFrame:
    """[sample, feature]: the normalised layer, for the samples that have it. A feature that is too rare is empty.

    A run's `spec` may have rules of its own for loading and gaps.
    """
    stored = cohort.layers[layer]
    ids = samples.index[samples.index.isin(stored.index)]
    if not ids.equals(stored.index):
        stored = stored.loc[ids]
    kind = cohort.layer_kind(layer)
    values = normalised(stored, kind, spec.loading, spec.gaps) if spec else normalised(stored, kind)
    values.loc[:, ~is_usable(stored) | _is_nearly_constant(stored)] = np.nan
    return values


def _is_nearly_constant(stored: pd.DataFrame) -> np.ndarray:
    """Marks the features in which all but a few samples are alike, as a gene that is mutated in two is."""
    all_values = stored.to_numpy()
    samples, features = all_values.shape
    different = np.zeros(features, int)
    for columns in blocks(features, samples):
        values = np.fmax(all_values[:, columns].T, -np.inf, order="C")
        middle = np.partition(values, samples // 2, axis=1)[:, samples // 2]
        different[columns] = (values != middle[:, None]).sum(1)
    return np.asarray(different < min(_LEAST_DIFFERENT, samples / 4))


def values_of_run(run: RunFolder, cohort: Cohort, layer: str, spec: RunSpec | None = None) -> pd.DataFrame:
    """The `tested_values` of a run's own samples, without the features that are its outcome or give that away."""
    values = tested_values(cohort, layer, run.samples, spec or run.spec)
    outcome_names = [name.casefold() for name in (*run.manifest.design.outcome_names, *cohort.design.outcome_names)]
    is_outcome = values.columns.str.casefold().isin(outcome_names)
    is_outcome |= values.columns.isin(run.manifest.outcome_copies.get(layer, []))
    return values.loc[:, ~is_outcome] if is_outcome.any() else values


def adjusted_values(run: RunFolder, cohort: Cohort, layer: str, features: list[str]) -> pd.DataFrame:
    """A few features as they were tested, less what the fixed columns explain beside the outcome. It is for figures."""
    values = values_of_run(run, cohort, layer)[features].astype(float)
    sheet = run.samples.loc[values.index]
    fixed, batches, _ = design_of_tests(sheet, run.manifest.design)
    fixed = np.hstack([fixed, membership(batches).T.toarray()[:, 1:]])
    columns = np.hstack([fixed, run.task.outcome(sheet).responses()])
    for name in features:
        known = values[name].notna().to_numpy()
        if known.any():
            centred = columns[known] - columns[known].mean(0)
            slopes = np.linalg.lstsq(centred, values.loc[known, name], rcond=1e-9)[0]
            values.loc[known, name] -= centred[:, : fixed.shape[1]] @ slopes[: fixed.shape[1]]
    return values


def feature_tests(values: pd.DataFrame, samples: pd.DataFrame, design: Design) -> FeatureTests:
    """Test each column of `values`, in the samples that have a row there and a known outcome."""
    sheet = samples[samples.index.isin(values.index) & design.task.is_known(samples)]
    if not sheet.index.equals(values.index):
        values = values.loc[sheet.index]
    return design.task.outcome(sheet).tests(values.to_numpy(), design_of_tests(sheet, design))


def effects_table(
    tests: FeatureTests, features: pd.Index, task: Task, contrasts: np.ndarray | None = None
) -> pd.DataFrame:
    """A row for each feature, about one of its `contrasts` [feature]: by default, the one with the largest z."""
    if contrasts is None:
        contrasts = np.nan_to_num(np.abs(tests.z)).argmax(0)
    chosen = (contrasts, np.arange(len(features)))
    effects = tests.effects[chosen]
    margins = tests.margins()[chosen]
    is_tested = ~np.isnan(effects)
    directions = np.array(task.words.directions, object)[contrasts, (effects > 0).astype(int)]
    columns = {
        "gene": features,
        "class": np.where(is_tested, np.array(task.words.targets, object)[contrasts], None),
        "direction": np.where(is_tested, directions, None),
        "effect": effects,
        "effect_low": effects - margins,
        "effect_high": effects + margins,
        "standard_error": tests.errors[chosen],
        "z": tests.z[chosen],
        "plain_p": tests.p_values,
    }
    table = pd.DataFrame(columns)
    return table if len(task.words.targets) > 1 else table.drop(columns="class")
