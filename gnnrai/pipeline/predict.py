"""Applying a run's models to a cohort. No sample meets a model that trained on it, or on its donor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrai.analysis.reading import reading_of
from gnnrai.analysis.run import Run
from gnnrai.analysis.validation import Prediction, outcome_for
from gnnrai.arrays import mean_present
from gnnrai.data import selection
from gnnrai.data.cohort import Cohort
from gnnrai.data.tasks.outcome import Units
from gnnrai.errors import UserError, some
from gnnrai.models.learner import FittedModel
from gnnrai.models.preprocessing import Inputs, Preprocessor
from gnnrai.models.table import METHODS
from gnnrai.names import ALL, SAMPLE_ID
from gnnrai.pipeline.identity import Identities
from gnnrai.pipeline.matching import match
from gnnrai.pipeline.panel_matching import has_every_marker, panel_notes
from gnnrai.store.layout import Fit


class _Applied(NamedTuple):
    """One fit's model with its inputs. `has_layer` marks the samples that it can read."""

    model: FittedModel
    inputs: Inputs
    has_layer: np.ndarray
    units: Units

    def logits(self, rows: np.ndarray, outputs: int) -> np.ndarray:
        """[sample, output], NaN outside these rows."""
        rows = rows & self.has_layer
        logits = np.full((len(rows), outputs), np.nan)
        if rows.any():
            logits[rows] = self.units.restore(self.model.logits(self.inputs.take(rows)))
        return logits


class _Application:
    """A cohort's chosen samples, matched to a run."""

    def __init__(self, run: Run, cohort: Cohort, keep: selection.Rules | None, rescale: bool) -> None:
        if not run.results(ALL).exists():
            raise UserError(f"Run '{run.name}' is not finished.")
        self.run = run
        self.rescale = rescale
        self.matched = match(run, cohort, keep or {}, rescale)
        self.samples = self.matched.samples
        self.outcome = run.task.outcome(run.samples)
        donor_column = cohort.design.group or run.manifest.design.group
        self.identities = Identities(run, self.matched, donor_column, self._score_changes)

    def _applied(self, fit: Fit) -> _Applied:
        run = self.run
        model = METHODS[fit.model].load().restore(run.stored_model(fit), self.outcome, run.spec)
        preprocessor = model.preprocessor
        if self.rescale:
            preprocessor = preprocessor.refitted(self.matched.layers, self.samples)
        inputs = preprocessor.apply(self.matched.layers, self.samples)
        has_layer = np.any(inputs.present, axis=1)
        if run.locked_fit() not in (None, fit):  # A fold's own panel may hold markers that an assay leaves out.
            has_layer &= has_every_marker(preprocessor, self.matched.layers)
        return _Applied(model, inputs, has_layer, self.outcome.take(~run.held_out(fit)).units())

    def _score_changes(self, namesakes: pd.Index) -> np.ndarray:
        run = self.run
        gene_set = run.trained_sets[-1]

        def if_held_out(fit: Fit) -> np.ndarray:
            rows = self.samples.index.isin(namesakes.intersection(run.samples.index[run.held_out(fit)]))
            return self._applied(fit).logits(rows, self.outcome.outputs)

        logits = mean_present(map(if_held_out, run.fits(gene_set, run.spec.model)))
        new = logits[self.samples.index.get_indexer(namesakes)] @ self.outcome.contrasts
        stored = mean_present(run.arrays("logits", gene_set)[ALL]) @ self.outcome.contrasts
        return (new - stored[run.samples.index.get_indexer(namesakes)]) / np.nanstd(stored, axis=0).clip(1e-12)

    def _is_unseen_by(self, fit: Fit) -> np.ndarray:
        return ~self.identities.is_among(self.run.samples[~self.run.held_out(fit)])

    def _scorers(self, model: str, gene_set: str) -> dict[Fit, np.ndarray]:
        """Each fit with the samples that it is to score. A locked formula scores alone wherever it may."""
        scorers = {fit: self._is_unseen_by(fit) for fit in self.run.fits(gene_set, model)}
        locked = self.run.locked_fit()
        if locked and locked.model == model:
            is_new = self._is_unseen_by(locked)
            scorers = {fit: rows & ~is_new for fit, rows in scorers.items()} | {locked: is_new}
        return scorers

    def logits(self, model: str, gene_set: str) -> np.ndarray:
        """[sample, output]: the mean over the fits that score a sample, and NaN if none does."""
        scorers = self._scorers(model, gene_set)
        return mean_present(self._applied(fit).logits(rows, self.outcome.outputs) for fit, rows in scorers.items())

    def attributions(self, gene_set: str, wanted: np.ndarray, features: pd.MultiIndex) -> np.ndarray:
        """[contrast, wanted sample, feature], as `logits` is."""
        scorers = self._scorers(self.run.spec.model, gene_set)
        return mean_present(self._attributions(fit, rows, wanted, features) for fit, rows in scorers.items())

    def _attributions(self, fit: Fit, rows: np.ndarray, wanted: np.ndarray, features: pd.MultiIndex) -> np.ndarray:
        model, inputs, has_layer, units = self._applied(fit)
        rows = rows & has_layer & wanted
        contrasts = self.outcome.contrasts.shape[1]
        result = np.full((contrasts, wanted.sum(), len(features)), np.nan)
        if rows.any():
            places = features.get_indexer(_nodes(model.preprocessor))
            result[:, rows[wanted]] = 0
            cells = np.ix_(np.arange(contrasts), rows[wanted], places)
            result[cells] = units.scale * model.attributions(inputs.take(rows))
        return result


def _nodes(preprocessor: Preprocessor) -> list[tuple[str, str]]:
    return [(layer, gene) for layer, scale in preprocessor.layers.items() for gene in scale.features]


def _features(run: Run) -> pd.MultiIndex:
    """All that a fit can use. The folds of a locked formula each chose their own."""
    names = [(layer, gene) for layer, genes in run.features(ALL).items() for gene in genes]
    if run.locked_fit():
        for fit in run.stored_fits():
            names += _nodes(Preprocessor.restore(run.stored_model(fit)))
    return pd.MultiIndex.from_tuples(list(dict.fromkeys(names)), names=["layer", "gene"])


def _identity_notes(identities: Identities, in_run: np.ndarray) -> list[str]:
    notes = []
    strangers = identities.strangers.difference(identities.ids[in_run])
    if len(strangers):
        notes.append(
            f"{len(strangers):,} of the samples share an id with one of the run's, but not its values. They count as "
            "other people, and get the whole model."
        )
    if in_run.any():
        notes.append(
            f"{in_run.sum():,} of the {len(in_run):,} samples, or their donors, are in the run, by id or by values. "
            "Only models that never trained on them score them, and they are no external validation."
        )
    return notes


def predict(run: Run, cohort: Cohort, keep: selection.Rules | None = None, rescale: bool = False) -> Prediction:
    """Each gene set's scores, from the mean logit of its models. With `rescale` they are ranks."""
    application = _Application(run, cohort, keep, rescale)
    ids = application.samples.index
    own, *baselines = run.manifest.stored_models
    logits = {(own, gene_set): application.logits(own, gene_set) for gene_set in run.trained_sets}
    if ALL not in run.trained_sets:
        logits[own, ALL] = mean_present(logits.values())
    logits |= {(baseline, ALL): application.logits(baseline, ALL) for baseline in baselines}
    parts = []
    for (model, gene_set), values in logits.items():
        scores = pd.DataFrame(run.task.score_columns(values), ids.rename(SAMPLE_ID))
        parts.append((scores.rank(pct=True) if rescale else scores).assign(model=model, gene_set=gene_set))

    in_run = application.identities.is_among(run.samples)
    notes = [*application.matched.notes, *_identity_notes(application.identities, in_run)]
    unscored = in_run & np.isnan(logits[own, ALL][:, 0])
    if run.locked_fit() and unscored.any():
        notes.append(
            f"{unscored.sum():,} of those get no score, since the panels that held them out need markers that this "
            "cohort lacks. If they are other people, give them other ids."
        )
    notes += panel_notes(run, application.matched.layers)
    sheet, design = outcome_for(run.manifest.design, run.spec.outcome, cohort, notes)
    return Prediction(
        cohort=cohort.name,
        scores=pd.concat(parts).reset_index(),
        coverage=application.matched.coverage,
        samples=sheet.loc[ids],
        design=design,
        ranked=rescale,
        simulated=run.manifest.about.simulated or cohort.about.simulated,
        notes=tuple(notes),
        keep=keep or {},
        in_run=ids[in_run],
        clinical=(*run.manifest.design.clinical, *cohort.design.clinical),
        readings={gene_set: reading_of(run, gene_set) for model, gene_set in logits if model == own},
    )


def explain(
    run: Run,
    cohort: Cohort,
    samples: Sequence[str],
    keep: selection.Rules | None = None,
    rescale: bool = False,
    gene_set: str = ALL,
) -> pd.DataFrame:
    """How far each measured gene moves each of these samples from the typical training sample, largest first.

    `attribution` pushes `towards` something, in log-odds, in log hazard, or in a number's own units.
    """
    application = _Application(run, cohort, keep, rescale)
    ids = application.samples.index
    unknown = [sample for sample in samples if sample not in ids]
    if unknown:
        raise UserError(f"These samples are not among those predicted: {some(unknown)}.")
    wanted = ids.isin(samples)
    features = _features(run)
    gene_sets = [gene_set] if run.finished(gene_set) in run.trained_sets else run.trained_sets
    mean = mean_present(application.attributions(name, wanted, features) for name in gene_sets)
    rows = pd.MultiIndex.from_product([run.task.words.pushes, ids[wanted]], names=["towards", SAMPLE_ID])
    table = pd.DataFrame(mean.reshape(len(rows), -1), rows, features).melt(value_name="attribution", ignore_index=False)
    table = table[table["attribution"].abs() > 0].reset_index()[[SAMPLE_ID, "gene", "layer", "towards", "attribution"]]
    largest_first = table.sort_values("attribution", key=np.abs, ascending=False)
    return largest_first.sort_values(SAMPLE_ID, kind="stable", ignore_index=True)
