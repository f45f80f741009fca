"""Multilevel-GNN, described."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import Field

from gnnrai.arrays import of_kind
from gnnrai.data import genes
from gnnrai.data.cohort import About, Cohort
from gnnrai.data.design import Design
from gnnrai.data.feature_names import has_feature, of_genes
from gnnrai.data.layer_kinds import LAYER_KINDS, LayerKind
from gnnrai.data.priors import Network
from gnnrai.models.method import Cite, GraphPlan, MethodWords
from gnnrai.models.networks.method import NetworkMethod
from gnnrai.models.results import StoredGraph, StoredModel
from gnnrai.models.settings import AS_PUBLISHED, NetworkSettings, Preset, Settings
from gnnrai.names import CORRELATION, INFERRED
from gnnrai.nn.settings import Aggregation

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

_AGGREGATIONS = {"max": "max pooling", "mean": "mean pooling", "pca": "PCA", "learned": "learned weights"}


class MultilevelSettings(NetworkSettings):
    embedding: int = Field(8, ge=1, le=128, description="Dimensions of a node's embedding")
    sage_hidden: int = Field(8, ge=1, le=128, description="Channels after the first GraphSAGE layer")
    sage_out: int = Field(8, ge=1, le=128, description="Channels after the second GraphSAGE layer")
    components: int = Field(2, ge=1, le=16, description="Components per pathway and layer")
    pathway_hidden: int = Field(8, ge=1, le=128, description="Channels after the first per-pathway layer")
    pathway_out: int = Field(8, ge=1, le=128, description="Channels after the second per-pathway layer")
    pool_pathways: int = Field(1, ge=1, le=16, description="Neighbouring pathways per pooling window")
    pool_components: int = Field(1, ge=1, le=16, description="Components per pooling window")
    hidden: int = Field(64, ge=1, le=1024, description="Units in the head's hidden layer")
    pool_dropout: float = Field(0.25, ge=0, lt=1, description="Dropout after pooling")
    head_dropout: float = Field(0.5, ge=0, lt=1, description="Dropout after the hidden layer")
    cosine_weight: float = Field(0.1, ge=0, le=100, description="Weight of the loss that keeps components apart")
    mask_steps: int = Field(15, ge=1, le=1000, description="Optimisation steps of each patient's gene mask")
    mask_size_weight: float = Field(0.02, ge=0, le=100, description="Weight of the mask's mean size")
    mask_entropy_weight: float = Field(0.01, ge=0, le=100, description="Weight of the mask's mean entropy")
    aggregation: Aggregation = Field("learned", description="How the genes of a pathway are summed up")
    neighbour_information: bool = Field(False, description="Estimate mutual information from nearest neighbours")
    balance_layers: bool = Field(True, description="Weigh each layer by its mean mutual information")
    start_linear: bool = Field(True, description="Start the gene encodings near 1, so pathways start as their PCA")


def regulated_layer(kinds: Iterable[tuple[str, LayerKind]]) -> str | None:
    """The first of these layers that transcription factors act on."""
    return next((layer for layer, kind in kinds if kind.is_regulated), None)


class Multilevel(NetworkMethod):
    """A stored model's structure is `edges` and `weights` from `guidance_graph`, and the arrays of `pathway_structure`.

    These number the graph's nodes, which are the features that `encoded` lists.
    """

    title = "Multilevel-GNN"
    learner = "gnnrai.models.multilevel.learner:MultilevelLearner"
    paper = "multilevel"
    learned_networks = (INFERRED, CORRELATION)
    usual_network = "dorothea"
    ranks_within_layers = True
    words = MethodWords(
        summary="Multilevel-GNN: one network over all pathways",
        noun="network",
        gene_set="pathway",
        gene_score="A gene's score is how much the network needs it to keep its held-out predictions, from 0 to 1.",
        score_axis="Mean mask",
        sample_score="mask",
        sample_caption="Near 1, hiding this gene would change that patient's prediction. Near 0, it would not.",
        sample_axis="How much the prediction needs it",
        embedding="Pathway features",
    )
    presets = {
        "default": MultilevelSettings.checked(
            epochs=10, learning_rate=2e-4, batch_size=64, input_noise=2, norm_penalty=0.01
        ),
        "paper": MultilevelSettings.checked(
            **AS_PUBLISHED,
            epochs=140,
            learning_rate=5e-5,
            batch_size=64,
            embedding=32,
            sage_hidden=64,
            sage_out=32,
            components=3,
            pathway_hidden=32,
            pathway_out=64,
            pool_pathways=4,
            pool_components=2,
            hidden=512,
            start_linear=False,
            balance_layers=False,
            neighbour_information=True,
        ),
    }

    def settings(self, about: About, preset: Preset, changes: Mapping[str, Any]) -> Settings:
        for_this_cancer = about.paper_settings if preset == "paper" else {}
        return super().settings(about, preset, {**for_this_cancer, **changes})

    def repetitions(self, preset: Preset) -> dict[str, int]:
        return {"folds": 5, "ensemble": 1 if preset == "paper" else 3}

    def experiments(self, spec: "RunSpec") -> dict[str, dict[str, dict[str, Any]]]:
        variants = {
            title: {"settings": spec.with_settings(aggregation=name).settings}
            for name, title in _AGGREGATIONS.items()
            if name != "learned"
        }
        return {"aggregation": variants} | super().experiments(spec)

    def usual_gene_sets(self, design: Design) -> str:
        return "reactome"

    def plan_graphs(
        self, spec: "RunSpec", cohort: Cohort, features: pd.DataFrame, network: Network | None, notes: list[str]
    ) -> GraphPlan:
        """Only the regulated layer has edges of its own. Any measured transcription factor may be their source."""
        layer = regulated_layer((name, LAYER_KINDS[cohort.kind_of(name)]) for name in features["layer"].unique())
        if layer is None:
            notes.append("Without an mRNA layer the guidance graph has no edges.")
            return GraphPlan({}, {}, {})
        measured = cohort.layers[layer].columns
        plan = GraphPlan({}, {layer: spec.network}, {})
        if network is not None:
            targets = pd.Index(features["feature"][features["layer"] == layer].unique())
            usable = has_feature(network.edges["source"], measured) & has_feature(network.edges["target"], targets)
            notes.append(f"{usable.sum():,} edges of {spec.network} link a measured factor to a measured pathway gene.")
            if usable.any():
                plan.edges[layer] = network.edges[usable]
                plan.regulators[layer] = measured[of_genes(measured, network.edges["source"][usable])]
            else:
                plan.sources[layer] = INFERRED
        if plan.sources[layer] == INFERRED:
            plan.regulators[layer] = measured[of_genes(measured, genes.transcription_factors())]
            notes.append(
                "The regulatory network is inferred from expression in each training fold, without motif pruning."
            )
            if plan.regulators[layer].empty:
                notes.append("No known transcription factor is measured, so the most variable genes stand in for them.")
        return plan

    def graph(self, model: StoredModel) -> StoredGraph:
        structure = of_kind(model.arrays, "structure")
        features = model.labels["features"]
        genes_and_layers = np.array([(gene, layer) for layer, names in features.items() for gene in names], object)
        encoded = genes_and_layers[structure["encoded"]]
        nodes = {layer: encoded[encoded[:, 1] == layer, 0].tolist() for layer in features}
        sources, targets = encoded[structure["edges"]]
        table = pd.DataFrame({"source": sources[:, 0], "target": targets[:, 0], "weight": structure["weights"]})
        edges = table.assign(layer=sources[:, 1], target_layer=targets[:, 1])
        return StoredGraph(nodes, edges, is_directed=True)

    def describe_training(self, spec: "RunSpec", design: Design, gene_sets: int, cite: Cite) -> list[str]:
        aggregation = _AGGREGATIONS[spec.settings_as(MultilevelSettings).aggregation]
        trained = (
            f"A graph neural network after {self.title}{cite(self.paper)} was trained on the genes with above-average "
            f"mutual information with the outcome, and summed up each gene set by {aggregation}."
        )
        return [trained, *self.describe_optimisation(spec, design, cite)]

    def describe_ranking(self, spec: "RunSpec", cite: Cite) -> str:
        return (
            f"Genes were ranked by masks{cite('masks')} fitted to the model's own held-out predictions, and gene sets "
            f"by {self.describe_gradients(spec, cite)}."
        )
