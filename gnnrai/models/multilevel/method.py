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
from gnnrai.nn.settings import Aggregation, GeneEncoder

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

_AGGREGATIONS = {"max": "max pooling", "mean": "mean pooling", "pca": "PCA", "learned": "learned weights"}
_ENCODERS = {"linear": "A linear layer replaced its graph layers.", "none": "Its graph layers were left out."}
_ABLATIONS = {
    "a linear layer for the graph": {"encoder": "linear"},
    "pathway aggregation alone": {"encoder": "none"},
    "no pathway aggregation": {"encoder": "none", "aggregation": "none"},
}
"""The rows of the paper's table 3."""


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
    encoder: GeneEncoder = Field("graph", description="What encodes the genes: the graph, a linear layer, or nothing")
    neighbours: int = Field(3, ge=1, le=100, description="Nearest neighbours, where they estimate mutual information")
    infer_edges: bool = Field(False, description="Infer edges from expression, and keep those that the network lists")
    glorot_start: bool = Field(False, description="Draw the first weights as Glorot and Bengio do")
    readout: bool = Field(False, description="Bound the values, add each gene's regulators, and solve a first read-out")
    learn_share: bool = Field(False, description="With the linear path: let left-out samples weigh the trained layers")
    fit_masks: bool = Field(True, description="Fit the gene masks step by step, as the paper does")
    neighbour_information: bool = Field(False, description="Estimate mutual information from nearest neighbours")
    balance_layers: bool = Field(True, description="Weigh each layer by its mean mutual information")
    start_linear: bool = Field(True, description="Start the gene encodings near 1, so pathways start as their PCA")

    @property
    def learns_share(self) -> bool:
        return self.learn_share and self.linear_path


def regulated_layer(kinds: Iterable[tuple[str, LayerKind]]) -> str | None:
    """The first of these layers that transcription factors act on."""
    return next((layer for layer, kind in kinds if kind.is_regulated), None)


class Multilevel(NetworkMethod):
    """A stored model's structure is `edges` and `weights` from `guidance_graph`, and the arrays of `pathway_structure`.

    These number the graph's nodes, which are the features that `encoded` lists. They are the first member's.
    """

    title = "Multilevel-GNN"
    learner = "gnnrai.models.multilevel.learner:MultilevelLearner"
    paper = "multilevel"
    learned_networks = (INFERRED, CORRELATION)
    usual_network = "dorothea"
    ranks_within_layers = True
    words = MethodWords(
        summary="Multilevel-GNN: one GNN over all pathways",
        noun="model",
        gene_set="pathway",
        gene_score="A gene's score is how much the model needs it to keep its held-out predictions, from 0 to 1.",
        score_axis="Mean mask",
        sample_score="mask",
        sample_caption="Near 1, hiding this gene would change that patient's prediction. Near 0, it would not.",
        sample_axis="How much the prediction needs it",
        embedding="Pathway features",
    )
    presets = {
        "default": MultilevelSettings.checked(
            epochs=10,
            learning_rate=5e-3,
            batch_size=64,
            input_noise=1,
            attribution_steps=8,
            embedding=4,
            sage_hidden=4,
            sage_out=4,
            pathway_hidden=4,
            pathway_out=4,
            hidden=16,
            readout=True,
            learn_share=True,
            fit_masks=False,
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
            neighbours=15,
            infer_edges=True,
            glorot_start=True,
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
        # The solved paths read the graph too, so it is taken from them as well.
        ablations: dict[str, dict[str, Any]] = {
            title: {"graph": "none", "settings": spec.with_settings(**changes).settings}
            for title, changes in _ABLATIONS.items()
        }
        return {"aggregation": variants, "ablations": ablations} | super().experiments(spec)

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
            notes.append(f"{usable.sum():,} edges of the network link a measured factor to a measured pathway gene.")
            if usable.any():
                plan.edges[layer] = network.edges[usable]
                plan.regulators[layer] = measured[of_genes(measured, network.edges["source"][usable])]
            else:
                plan.sources[layer] = INFERRED
        is_factor = of_genes(measured, genes.transcription_factors())
        infers_edges = spec.settings_as(MultilevelSettings).infer_edges
        if infers_edges and spec.network == CORRELATION:
            notes.append("No regulatory edges are inferred or pruned, because the correlation graph is no evidence.")
        if infers_edges and layer in plan.edges:
            plan.regulators[layer] = measured[is_factor | measured.isin(plan.regulators[layer])]
            notes.append(
                "The regulatory network is inferred from expression in each training fold, and pruned to the edges "
                "that the chosen network lists."
            )
        if plan.sources[layer] == INFERRED:
            plan.regulators[layer] = measured[is_factor]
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
        settings = spec.settings_as(MultilevelSettings)
        summed = "did not sum up gene sets"
        if settings.aggregation in _AGGREGATIONS:
            summed = f"summed up each gene set by {_AGGREGATIONS[settings.aggregation]}"
        sentences = [
            f"A graph neural network after {self.title}{cite(self.paper)} was trained on the genes with above-average "
            f"mutual information with the outcome, and {summed}."
        ]
        if settings.encoder in _ENCODERS:
            sentences.append(_ENCODERS[settings.encoder])
        if settings.infer_edges and spec.network not in self.learned_networks and spec.graph != "none":
            sentences.append(
                "Known edges served as evidence of binding: the guidance graph kept only those whose factor was among "
                "its target's strongest in tree ensembles, fitted to each training fold's expression."
            )
        if settings.readout:
            sentences.append(
                "Unlike in the published model, values were bounded by tanh, each gene's regulators were added to it, "
                "and the head had a linear read-out of the pathway features."
            )
        sentences += self.describe_optimisation(spec, design, cite)
        if settings.learns_share:
            sentences.append(
                "Each initialisation chose its genes and trained without one inner fold, and those samples decided how "
                "much the trained layers counted beside the solved ones."
            )
        return sentences

    def describe_ranking(self, spec: "RunSpec", cite: Cite) -> str:
        masks = f"masks{cite('masks')} fitted to the model's own held-out predictions"
        if not spec.settings_as(MultilevelSettings).fit_masks:
            masks = "masks that rise from 0 to 1 with their squared integrated gradients in held-out samples"
        return f"Genes were ranked by {masks}, and gene sets by {self.describe_gradients(spec, cite)}."
