"""GNNRAI, described."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from gnnrai.data.design import Design
from gnnrai.errors import some
from gnnrai.models.gnnrai.covariates import paper_columns
from gnnrai.models.method import Cite
from gnnrai.models.networks.method import NetworkMethod
from gnnrai.models.per_gene_set import PerGeneSetMethod, attribution_words
from gnnrai.models.settings import AS_PUBLISHED, NetworkSettings, Preset

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec


class GnnraiSettings(NetworkSettings):
    integration_weight: float = Field(1.0, gt=0, le=100, description="Weight of the integrated head's loss")
    alignment_weight: float = Field(0.1, ge=0, le=100, description="Weight of the two alignment losses")
    width: int = Field(8, ge=2, le=128, description="Channels per node")
    communities: int = Field(4, ge=1, le=32, description="Learned communities of genes")
    blocks: int = Field(2, ge=1, le=6, description="Graph convolution blocks")
    kept_nodes: int = Field(300, ge=2, le=10_000, description="Nodes left after top-k pooling")
    clusters: int = Field(4, ge=1, le=32, description="Clusters in memory pooling")
    heads: int = Field(2, ge=1, le=8, description="Heads in memory pooling and attention")
    embedding: int = Field(16, ge=2, le=128, description="Dimensions of an embedding")
    initial_scale: float = Field(0.05, gt=0, le=1, description="Factor on the residual path's initial weights")
    residual_nodes: int = Field(48, ge=1, description="Beyond this many nodes, the learned residual path is damped")
    joint_model: bool = Field(True, description="Train one more model on all gene sets, in place of their mean")
    pairwise_path: bool = Field(True, description="Rank interactions by our pairwise model, not the transformer alone")
    average_pool: bool = Field(True, description="Divide memory pooling's sums by the number of nodes")

    @model_validator(mode="after")
    def _heads_divide_embedding(self) -> Self:
        if self.embedding % self.heads:
            raise ValueError("embedding must be a multiple of heads")
        return self


class Gnnrai(NetworkMethod, PerGeneSetMethod):
    title = "GNNRAI"
    learner = "gnnrai.models.gnnrai.learner:GnnraiLearner"
    paper = "gnnrai"
    words = attribution_words("GNNRAI: a GNN for each gene set", "model")
    finds_interactions = True
    stacks = True
    presets = {
        "default": GnnraiSettings.checked(
            epochs=12, learning_rate=3e-3, input_noise=2.5, norm_penalty=0.03, attribution_steps=8
        ),
        "paper": GnnraiSettings.checked(
            **AS_PUBLISHED,
            epochs=200,
            learning_rate=1e-3,
            norm_penalty=0.03,
            mix_incomplete=False,
            width=16,
            initial_scale=1,
            residual_nodes=100_000,
            joint_model=False,
            pairwise_path=False,
            average_pool=False,
        ),
    }

    def adjusts_for(self, preset: Preset, columns: Sequence[str]) -> list[str]:
        return paper_columns(columns) if preset == "paper" else []

    def connects_genes(self, preset: Preset) -> bool:
        return preset == "paper"

    def has_joint_model(self, spec: "RunSpec") -> bool:
        return spec.settings_as(GnnraiSettings).joint_model

    def describe_training(self, spec: "RunSpec", design: Design, gene_sets: int, cite: Cite) -> list[str]:
        trained = f"A graph neural network after {self.title}{cite(self.paper)} was trained"
        if gene_sets > 1:
            overall = "one more on all sets together" if self.has_joint_model(spec) else "their logits were averaged"
            trained += f" on each gene set, and {overall}"
        sentences = [f"{trained}.", *self.describe_optimisation(spec, design, cite)]
        if spec.preset == "paper":
            sentences += _departures(spec)
        return sentences

    def corrects_interactions(self, spec: "RunSpec") -> bool:
        return spec.settings_as(GnnraiSettings).pairwise_path

    def describe_interactions(self, spec: "RunSpec", cite: Cite) -> str:
        ranked = f"Pairs of gene sets were ranked by the integrated Hessians{cite('hessians')}"
        if self.corrects_interactions(spec):
            return (
                f"{ranked} of a second model. Unlike the published one, it was a regression on the sets' scores and "
                "their products, beside a damped set transformer."
            )
        return (
            f"{ranked} of a second set transformer on their class tokens. Unlike in the paper, its activations were "
            "smooth, and each initialisation ranked pairs by their mean size, not by a count of informative samples."
        )

    def describe_ranking(self, spec: "RunSpec", cite: Cite) -> str:
        return f"Genes were ranked by their mean absolute {self.describe_gradients(spec, cite)} in held-out samples."


def _departures(spec: "RunSpec") -> list[str]:
    """What a run of the paper's preset still does otherwise, told from its own spec."""
    adjusted = f"{some(spec.adjust_for, 20)}, within each training fold" if spec.adjust_for else "nothing"
    return [
        "Apart from the embedding's, the layer sizes and loss weights are not taken from the paper, and no settings "
        "were chosen on held-out accuracy.",
        f"The paper regresses out age, sex and post-mortem interval; this analysis regressed out {adjusted}.",
    ]
