"""Fitting panels to one fold's training samples. Nothing here needs torch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gnnrai.data.tasks.outcome import Outcome
from gnnrai.errors import UserError, counted, some
from gnnrai.models.fit import FitInput
from gnnrai.models.learner import Learner, OnEpoch, ignore_epochs
from gnnrai.models.panel.formula import Formula, markers_of, terms
from gnnrai.models.panel.method import MAX_SIZE, PanelSettings, marker_name
from gnnrai.models.panel.selection import Candidates, Selector
from gnnrai.models.panel.tuning import tuned_panels
from gnnrai.models.preprocessing import Inputs
from gnnrai.models.results import FitResult, StoredModel
from gnnrai.names import ALL
from gnnrai.stats.ridge import Linear

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

HALVES = 50


class PanelSearch:
    """One fit's panels of every size. A marker is known by its column among the `terms` of all candidates."""

    def __init__(self, fit: FitInput) -> None:
        self.fit = fit
        self.settings = fit.spec.settings_as(PanelSettings)
        self.preprocessor, self.inputs = fit.preprocess(standardise=True, references=0)
        self.values = terms(self.inputs)
        covariates = self.inputs.covariates.shape[1]
        self.markers = dict(enumerate(markers_of(self.preprocessor), covariates))
        everyone = Candidates(
            values=self.values,
            normalised=self._normalised(),
            adjusters=self.inputs.adjusters,
            outcome=fit.outcome,
            donors=fit.donors,
            covariates=covariates,
            forced=self._forced(),
        )
        self.candidates = everyone.take(fit.training)
        if everyone.markers < self.settings.size:
            usable = counted(everyone.markers, "candidate")
            raise UserError(f"Only {usable} can be used in every fold: too few for a panel of {self.settings.size}.")
        sizes = range(max(1, len(everyone.forced)), min(MAX_SIZE, everyone.markers) + 1)
        self.panels = tuned_panels(self.candidates, sizes, fit.seed)
        self.chosen = self.panels[self.settings.size]

    def _forced(self) -> tuple[int, ...]:
        columns = {marker_name(*marker): column for column, marker in self.markers.items()}
        unusable = [name for name in self.settings.forced if name not in columns]
        if unusable:
            raise UserError(f"{some(unusable)} cannot be forced in: it is constant, or too seldom measured.")
        return tuple(columns[name] for name in self.settings.forced)

    def _normalised(self) -> np.ndarray | None:
        preprocessor, inputs = self.fit.preprocess(standardise=True)
        if not any(scale.loading.features for scale in preprocessor.layers.values()):
            return None
        columns = {marker: column for column, marker in enumerate(markers_of(preprocessor), inputs.covariates.shape[1])}
        shared = [column for column, marker in self.markers.items() if marker in columns]
        normalised = self.values.copy()
        normalised[:, shared] = terms(inputs)[:, [columns[self.markers[column]] for column in shared]]
        return normalised

    def logits_by_size(self) -> dict[int, np.ndarray]:
        """[sample, output], for training and held-out samples."""
        return {size: panel.choice.scores(self.values) for size, panel in self.panels.items()}

    def unforced_logits(self, size: int) -> np.ndarray:
        """Of the best single marker or, with a size of 0, of the covariates alone."""
        panels = tuned_panels(replace(self.candidates, forced=()), [size], self.fit.seed)
        return panels[size].choice.scores(self.values)

    def formula(self) -> tuple[Formula, Inputs]:
        """The panel of the chosen size, with its own inputs."""
        choice = self.chosen.choice
        is_chosen = np.isin(list(self.markers), choice.columns)
        by_layer = {layer: is_chosen[nodes] for layer, nodes in self.preprocessor.slices().items()}
        used = {layer: marked for layer, marked in by_layer.items() if marked.any()}
        preprocessor, inputs = self.preprocessor.only(used, self.inputs)
        linear = Linear(choice.linear.weights[np.argsort(choice.columns)], choice.linear.bias)
        return Formula(preprocessor, linear, self.fit.outcome.contrasts), inputs

    def selected_shares(self) -> dict[int, float]:
        """By column, the share of random halves of the training donors in which the same rule chooses it."""
        candidates = self.candidates
        rng = np.random.default_rng(self.fit.seed)
        _, first_rows = np.unique(candidates.donors, return_index=True)
        strata = candidates.outcome.strata(2)[first_rows]
        times: Counter[int] = Counter()
        for _ in range(HALVES):
            dealt = first_rows[np.lexsort((rng.random(len(strata)), strata))]
            half = candidates.take(np.isin(candidates.donors, candidates.donors[dealt[::2]]))
            choice = Selector(half, self.settings.size).choose(self.chosen.rule, self.settings.size)
            times.update(choice.columns[candidates.covariates :])
        return {column: count / HALVES for column, count in times.items()}


class PanelLearner(Learner):
    def fit(self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs) -> list[FitResult]:
        formulas = [PanelSearch(fit).formula() for fit in fits]
        return [FitResult({ALL: formula.logits(inputs)}, formula.stored()) for formula, inputs in formulas]

    def restore(self, model: StoredModel, outcome: Outcome, spec: "RunSpec") -> Formula:
        return Formula.restore(model, outcome.contrasts)
