"""What the methods with a model for each gene set, and an undirected graph for each layer, have in common."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.feature_names import edges_among, reach
from gnnrai.data.layer_kinds import layer_title
from gnnrai.data.priors import Network
from gnnrai.models.method import GraphPlan, MainMethod, MethodWords
from gnnrai.models.results import StoredGraph, StoredModel
from gnnrai.names import CORRELATION

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

_LEAST_COVERAGE = 0.1


def attribution_words(summary: str, noun: str) -> MethodWords:
    return MethodWords(
        summary=summary,
        noun=noun,
        gene_set="gene set",
        gene_score="A gene's score is how far it moves the prediction of a held-out sample, on average.",
        score_axis="Mean |attribution|",
        sample_score="attribution",
        sample_caption="How far this gene moved each sample's prediction, against a typical training sample. Zero is "
        "no effect.",
    )


class PerGeneSetMethod(MainMethod):
    """A stored model's structure is `pairs/LAYER` and `weights/LAYER`, as in `graphs.Graph`."""

    models_each_gene_set = True
    learned_networks = (CORRELATION,)
    usual_network = "pathway-commons-9"

    def members(self, spec: "RunSpec") -> int:
        return spec.ensemble

    def usual_gene_sets(self, design: Design) -> str | None:
        return "ad-biodomains" if design.task.suits_biodomains else None

    def plan_graphs(
        self, spec: "RunSpec", cohort: Cohort, features: pd.DataFrame, network: Network | None, notes: list[str]
    ) -> GraphPlan:
        plan = GraphPlan({}, dict.fromkeys(features["layer"].unique(), CORRELATION), {})
        if network is None:
            return plan
        for layer, rows in features.groupby("layer"):
            names = pd.Index(rows["feature"].unique())
            _, covered = reach(network.nodes(), names)
            edge_rows, _ = edges_among(network.edges, names)
            fallback = f"the layer {layer_title(str(layer))}, which uses correlations"
            if len(np.unique(covered)) < _LEAST_COVERAGE * len(names):
                notes.append(f"The network covers under a tenth of {fallback}.")
            elif not len(edge_rows):
                notes.append(f"The network links no two features of {fallback}.")
            else:
                plan.sources[layer] = spec.network
                plan.edges[layer] = network.edges.iloc[np.unique(edge_rows)]
        return plan

    def graph(self, model: StoredModel) -> StoredGraph:
        parts = []
        for layer, names in model.labels["features"].items():
            source, target = np.array(names, object)[model.arrays[f"structure/pairs/{layer}"]]
            table = pd.DataFrame({"source": source, "target": target})
            weights = model.arrays[f"structure/weights/{layer}"]
            parts.append(table.assign(weight=weights, layer=layer, target_layer=layer))
        return StoredGraph(model.labels["features"], pd.concat(parts), is_directed=False)
