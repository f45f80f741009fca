"""What a fit gives. Dictionaries are by layer, where ALL stands for the result from all of a sample's layers."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gnnrai.arrays import Arrays, of_kind, under
from gnnrai.data.tasks.outcome import Units


class StoredModel(NamedTuple):
    """What a model's file holds: arrays, and a JSON value that describes them."""

    arrays: Arrays
    labels: dict[str, Any]


class StoredGraph(NamedTuple):
    """nodes: each layer's features. edges: source, target, weight, layer (the source's) and target_layer.

    An undirected edge is listed once.
    """

    nodes: dict[str, list[str]]
    edges: pd.DataFrame
    is_directed: bool


class GeneScores(NamedTuple):
    """One layer's explanation.

    by_sample: [contrast, feature, held-out sample], zero for an unused feature, and NaN for a sample without the layer.
    trend: [contrast, feature], positive where higher values raise the contrast.
    """

    by_sample: np.ndarray
    trend: np.ndarray


@dataclass(frozen=True)
class Explanation:
    """genes: attributions to the prediction or, if `are_masks`, how much it needs each gene, from 0 to 1.

    embeddings: [sample, dimension]. pathways: [pathway, held-out sample], from a method that scores them itself.
    attribution_error: how far the attributions are from adding up to the change in prediction, as a share of it.
    """

    genes: dict[str, GeneScores]
    embeddings: Arrays
    attribution_error: float
    pathways: Arrays = field(default_factory=dict)
    are_masks: bool = False

    def in_units(self, units: Units) -> Self:
        if units.scale == 1:
            return self
        gene_scale = np.float32(1 if self.are_masks else units.scale)
        genes = {layer: GeneScores(scores.by_sample * gene_scale, scores.trend) for layer, scores in self.genes.items()}
        pathways = {layer: scores * units.scale for layer, scores in self.pathways.items()}
        return replace(self, genes=genes, pathways=pathways)


@dataclass(frozen=True)
class FitResult:
    """logits: [sample, output], for training and held-out samples. losses: one per epoch.

    `tuned` holds the settings that a search may have changed.
    """

    logits: Arrays
    model: StoredModel | None = None
    explanation: Explanation | None = None
    losses: tuple[float, ...] = ()
    tuned: dict[str, float] = field(default_factory=dict)
    seconds: float = 0

    def in_units(self, units: Units) -> Self:
        """In the outcome's own units, from those in which it was learned."""
        logits = {layer: units.restore(values) for layer, values in self.logits.items()}
        return replace(self, logits=logits, explanation=self.explanation and self.explanation.in_units(units))

    def packed(self) -> tuple[Arrays, dict[str, Any]]:
        """For a file. The model has a file of its own."""
        arrays = under("logits", self.logits)
        labels: dict[str, Any] = {"losses": self.losses, "tuned": self.tuned, "seconds": self.seconds}
        explanation = self.explanation
        if explanation:
            arrays |= under("by_sample", {layer: scores.by_sample for layer, scores in explanation.genes.items()})
            arrays |= under("trend", {layer: scores.trend for layer, scores in explanation.genes.items()})
            arrays |= under("embeddings", explanation.embeddings)
            arrays |= under("pathways", explanation.pathways)
            labels["explanation"] = {
                "attribution_error": explanation.attribution_error,
                "are_masks": explanation.are_masks,
            }
        return arrays, labels

    @classmethod
    def unpacked(cls, arrays: Arrays, labels: dict[str, Any]) -> Self:
        explanation = None
        if "explanation" in labels:
            trends = of_kind(arrays, "trend")
            explanation = Explanation(
                genes={
                    layer: GeneScores(scores, trends[layer]) for layer, scores in of_kind(arrays, "by_sample").items()
                },
                embeddings=of_kind(arrays, "embeddings"),
                pathways=of_kind(arrays, "pathways"),
                **labels["explanation"],
            )
        losses = tuple(labels["losses"])
        return cls(of_kind(arrays, "logits"), None, explanation, losses, labels["tuned"], labels["seconds"])


class LayerEvidence(NamedTuple):
    """attributions: as `GeneScores.by_sample`. values: [feature, held-out sample], the model's inputs.

    training_trend: as `GeneScores.trend`, but from the training samples.
    """

    attributions: np.ndarray
    values: np.ndarray
    training_trend: np.ndarray


class Evidence(NamedTuple):
    """What a permutation test needs of a fit. logits: [sample, output]."""

    logits: np.ndarray
    layers: dict[str, LayerEvidence]
