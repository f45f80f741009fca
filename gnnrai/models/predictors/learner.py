"""The steps from a fit's input to its result, for any method whose model is a `Predictor`."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from gnnrai.arrays import Arrays, of_kind
from gnnrai.data.tasks.outcome import Outcome
from gnnrai.models.couplings import edges
from gnnrai.models.couplings.path import solve_coupling_path
from gnnrai.models.fit import FitInput
from gnnrai.models.graphs import Graph
from gnnrai.models.large_cohorts import MANY_SAMPLES, at_most
from gnnrai.models.learner import Learner, OnEpoch, ignore_epochs
from gnnrai.models.linear.terms import smoother_of, solve_covariate_model, solve_linear_path
from gnnrai.models.predictors.gene_scores import by_feature, node_attributions, training_trend
from gnnrai.models.predictors.model import PredictorModel, Shape, Trained, in_passes
from gnnrai.models.preprocessing import Inputs, Preprocessor
from gnnrai.models.results import Evidence, FitResult, LayerEvidence, StoredModel
from gnnrai.models.spec import RunSpec
from gnnrai.nn.coupling_path import CouplingPath
from gnnrai.nn.linear_path import LinearPath
from gnnrai.nn.predictor import Predictor

_STEPS_FOR_A_LINE = 2


class Prepared(NamedTuple):
    """What is learned from the training samples before a model exists."""

    preprocessor: Preprocessor
    inputs: Inputs
    structure: Arrays


class Started(NamedTuple):
    """A model whose linear terms are solved, and what a network still has to learn.

    `out_of_fold_logits` [sample, head, output] are the solved paths', for the samples of `train_mask`.
    """

    trained: Trained
    outcome: Outcome
    train_mask: np.ndarray
    out_of_fold_logits: np.ndarray | None


class PredictorLearner(Learner):
    """As it stands, this solves the linear terms and trains nothing. `NetworkLearner` adds the training."""

    @abstractmethod
    def prepare(self, fit: FitInput) -> Prepared: ...

    @abstractmethod
    def build(self, shape: Shape, structure: Arrays, spec: RunSpec) -> Predictor: ...

    @abstractmethod
    def result(self, trained: Trained) -> FitResult:
        """The logits, the stored model and the explanation."""

    def prepare_each(self, fits: Sequence[FitInput]) -> list[Prepared]:
        return [self.prepare(fit) for fit in fits]

    def layer_graphs(self, fit: FitInput, prepared: Prepared) -> dict[str, Graph]:
        """Of the layers that have one. The linear path may smooth over it, and the coupling path reads its edges."""
        return {}

    def has_linear_path(self, spec: RunSpec) -> bool:
        return True

    def has_coupling_path(self, spec: RunSpec) -> bool:
        return False

    def learned_outcome(self, fit: FitInput) -> Outcome:
        return fit.outcome

    def ranking_steps(self, spec: RunSpec) -> int:
        """Points on the path of integrated gradients, for a ranking."""
        return _STEPS_FOR_A_LINE

    def sample_steps(self, spec: RunSpec) -> int:
        """The same for one sample's explanation."""
        return _STEPS_FOR_A_LINE

    def new_model(
        self, preprocessor: Preprocessor, structure: Arrays, outcome: Outcome, spec: RunSpec
    ) -> PredictorModel:
        sizes = {layer: len(scale.features) for layer, scale in preprocessor.layers.items()}
        covariates = sum(len(code.means) for code in preprocessor.covariates)
        network = self.build(Shape(sizes, outcome.outputs, covariates), structure, spec)
        if self.has_linear_path(spec):
            network.linear = _new_linear_path(network, list(sizes.values()))
        if self.has_coupling_path(spec):
            network.couplings = CouplingPath(list(sizes.values()), len(network.head_layers), outcome.outputs)
        return PredictorModel(preprocessor, structure, network, outcome.contrasts, self.sample_steps(spec))

    def start(self, fit: FitInput, device: str, prepared: Prepared | None = None) -> Started:
        prepared = prepared or self.prepare(fit)
        preprocessor, inputs, structure = prepared
        graphs = self.layer_graphs(fit, prepared)
        torch.manual_seed(fit.seed)
        model = self.new_model(preprocessor, structure, fit.outcome, fit.spec)
        network = model.network.to(device)
        # A network without a linear path is still compared with one, which starts from the covariates.
        if fit.spec.settings.start_from_covariates or network.linear is None:
            solve_covariate_model(network, fit, inputs)
        outcome = self.learned_outcome(fit)
        train_mask = fit.training & inputs.present.any(1) & outcome.is_known()
        path = network.linear or _new_linear_path(network, [layer.shape[1] for layer in inputs.values]).to(device)
        smoothers = [smoother_of(graphs.get(name), len(scale.features)) for name, scale in preprocessor.layers.items()]
        out_of_fold_logits = solve_linear_path(path, network, fit, inputs, outcome, train_mask, smoothers)
        trained = Trained(fit, model, inputs, _linear_logits(path, model, inputs, fit))
        if network.linear is None:
            if not fit.spec.settings.start_from_covariates:
                network.covariate_model.zero_()
            return Started(trained, outcome, train_mask, None)
        if network.couplings is not None:
            features = {layer: scale.features for layer, scale in preprocessor.layers.items()}
            within = {layer: graph.pairs for layer, graph in graphs.items()}
            pairs = edges.joined(features, within, across=fit.spec.graph == "given")
            out_of_fold_logits = solve_coupling_path(
                network, fit, inputs, outcome, train_mask, pairs, out_of_fold_logits
            )
        return Started(trained, outcome, train_mask, out_of_fold_logits)

    def finish(self, started: Sequence[Started], on_epoch: OnEpoch) -> list[Trained]:
        return [one.trained for one in started]

    def train(self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs) -> list[Trained]:
        started = [self.start(fit, device, one) for fit, one in zip(fits, self.prepare_each(fits), strict=True)]
        trained = self.finish(started, on_epoch)
        for one in trained:
            if one.fit.outcome.is_relative:
                _centre(one)
        return trained

    def fit(self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs) -> list[FitResult]:
        return [self.result(trained) for trained in self.train(fits, device, on_epoch)]

    def restore(self, model: StoredModel, outcome: Outcome, spec: RunSpec) -> PredictorModel:
        restored = self.new_model(Preprocessor.restore(model), of_kind(model.arrays, "structure"), outcome, spec)
        state = {name: torch.tensor(array) for name, array in of_kind(model.arrays, "network").items()}
        restored.network.eval().requires_grad_(False).load_state_dict(state)
        return restored

    def evidence(
        self, fits: Sequence[FitInput], device: str = "cpu", on_epoch: OnEpoch = ignore_epochs
    ) -> list[Evidence]:
        return [self._evidence(trained) for trained in self.train(fits, device, on_epoch)]

    def _evidence(self, trained: Trained) -> Evidence:
        held_out = trained.fit.held_out
        trend = training_trend(trained)
        attributions = node_attributions(trained, held_out, self.ranking_steps(trained.fit.spec))
        values = by_feature(trained, np.hstack(trained.inputs.take(held_out).values)[None], trend)
        layers = {
            layer: LayerEvidence(scores.by_sample, np.nan_to_num(values[layer].by_sample[0]), scores.trend)
            for layer, scores in by_feature(trained, attributions.values, trend).items()
        }
        return Evidence(trained.model.logits(trained.inputs), layers)


def _new_linear_path(network: Predictor, sizes: list[int]) -> LinearPath:
    covariates, outputs = network.covariate_model.shape
    return LinearPath(sizes, len(network.head_layers), outputs, covariates)


def _linear_logits(path: LinearPath, model: PredictorModel, inputs: Inputs, fit: FitInput) -> torch.Tensor:
    data = model.batch(inputs)
    from_genes = torch.cat(in_passes(lambda batch: path(batch.values, batch.present, batch.covariates), data))
    logits = (from_genes + model.network.fixed_logits(data.covariates)).cpu()
    if fit.outcome.is_relative:
        logits -= logits[fit.training & inputs.present.any(1)].mean(0)
    return logits


def _centre(trained: Trained) -> None:
    """Make each head's logits zero for the average training sample."""
    rows = at_most(2 * MANY_SAMPLES, trained.fit.training & trained.inputs.present.any(1))
    logits = trained.model.outputs(trained.inputs.take(rows)).logits
    trained.model.network.offset.copy_(logits.nanmean(0).nan_to_num())
