"""Applying a run's models to a cohort."""

import numpy as np
import pandas as pd

from gnnrai.data import selection
from gnnrai.data.cohort import Cohort, as_text
from gnnrai.data.priors import locate
from gnnrai.errors import UserError
from gnnrai.results.metrics import score_columns
from gnnrai.runs.combine import mean_present
from gnnrai.runs.layout import Fit
from gnnrai.runs.run import Run
from gnnrai.spec import ALL
from gnnrai.training.model import Model

MIN_COVERAGE = 0.5


def predict(run: Run, cohort: Cohort, keep: selection.Rules | None = None) -> pd.DataFrame:
    """Each sample's score from the mean logit of the models that never trained on it, or on its donor.

    A sample that every model trained on gets no score. The cohort must be on the scale of the training data.
    """
    if not run.results(ALL).exists():
        raise UserError(f"Run '{run.name}' is not finished.")
    _check_coverage(run, cohort)
    samples, design = selection.choose(cohort.samples, keep or {}, {}), run.manifest.design
    if samples.empty:
        raise UserError("No sample is left to predict.")

    def logits(fit: Fit) -> np.ndarray:
        trained = run.samples[run.folds[fit.repeat] != fit.fold]
        seen = samples.index.isin(trained.index)
        if design.group and (group := cohort.design.group or design.group) in samples:
            seen |= as_text(samples[group]).isin(as_text(trained[design.group])).to_numpy()
        model = Model.read(run.model_file(fit), len(design.classes), run.spec)
        output = model.outputs(model.batch(model.preprocessor.apply(cohort.layers, samples)))
        return np.where(seen[:, None], np.nan, output.prediction().numpy())

    sets = run.separate_sets or [ALL]
    mean = mean_present(mean_present(map(logits, run.fits(name, run.spec.model))) for name in sets)
    table = pd.DataFrame(score_columns(mean, design), samples.index)
    if not design.survival:
        table["predicted"] = np.where(np.isnan(mean[:, 0]), np.array(None), np.array(design.classes)[mean.argmax(1)])
    return table.reset_index()


def _check_coverage(run: Run, cohort: Cohort) -> None:
    features = run.features(ALL)
    if not (shared := [layer for layer in features if layer in cohort.layers]):
        raise UserError(f"'{cohort.name}' has none of the run's layers: {', '.join(features)}.")
    for layer in shared:
        if (share := (locate(features[layer], cohort.layers[layer].columns) >= 0).mean()) < MIN_COVERAGE:
            raise UserError(f"'{cohort.name}' has only {share:.0%} of the run's {layer} features. Half are needed.")
