"""What the rest of the product may ask of a method.

A `Method` describes one, and needs no torch, so that pages can use it. The `Learner` that it names does the fitting.
"""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import pandas as pd

from gnnrai.data.cohort import About, Cohort
from gnnrai.data.design import Design
from gnnrai.data.priors import Network
from gnnrai.errors import UserError, some
from gnnrai.models.large_cohorts import MANY_SAMPLES
from gnnrai.models.learner import FunctionLearner, Learner
from gnnrai.models.results import StoredGraph, StoredModel
from gnnrai.models.settings import Preset, Settings

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

Cite = Callable[[str], str]
"""From a paper's key in `exports.references` to its mark in the text, such as " [2]"."""


class Method:
    """`learner` is "module:name". It is imported on first use."""

    title: str
    learner: str
    phrase: str = ""
    """What a methods paragraph calls it, if not by its title."""
    paper: str = ""

    def load(self) -> Learner:
        learner: Learner = pkgutil.resolve_name(self.learner)()
        return learner

    def members(self, spec: "RunSpec") -> int:
        """How many fits are averaged in each fold."""
        return 1


@dataclass(frozen=True)
class Baseline(Method):
    """A simple model that stands beside every run's own."""

    title: str
    learner: str


@dataclass(frozen=True)
class Peer(Method):
    """A method that is trained on request, for comparison. `learner` is a function from a `FitInput` to logits."""

    title: str
    learner: str
    phrase: str = ""
    paper: str = ""

    def load(self) -> Learner:
        return FunctionLearner(pkgutil.resolve_name(self.learner))


@dataclass(frozen=True)
class MethodWords:
    summary: str
    """For a list to choose from."""
    noun: str
    """Completes "The genes that the ... leans on"."""
    gene_set: str
    gene_score: str
    score_axis: str
    sample_score: str
    """What it gives for one gene in one sample."""
    sample_caption: str
    sample_axis: str = ""
    """Empty where that is a push on the prediction, in the task's own unit."""
    embedding: str = ""
    """What an embedding is of, if not of its gene set."""


class GraphPlan(NamedTuple):
    """The network's `edges` among each layer's features, and the name of each layer's source of edges.

    `regulators` holds, by layer, the features outside the gene sets that may be sources of edges.
    """

    edges: dict[str, pd.DataFrame]
    sources: dict[str, str]
    regulators: dict[str, pd.Index]


class MainMethod(Method, ABC):
    """A method that can be a run's own model: it ranks genes, and predicts new samples."""

    words: ClassVar[MethodWords]
    presets: ClassVar[Mapping[Preset, Settings]]
    learned_networks: ClassVar[tuple[str, ...]]
    """The graphs that it can learn from the training samples, its usual one first."""
    usual_network: ClassVar[str]
    """The catalogue's network that it uses once that is fetched."""
    models_each_gene_set: ClassVar[bool] = False
    """Whether each gene set, and each layer in it, has a prediction of its own."""
    finds_interactions: ClassVar[bool] = False
    stacks: ClassVar[bool] = False
    """Whether it gains from training several fits in one pass."""
    ranks_within_layers: ClassVar[bool] = False
    """Whether its paper reads genes by their z-score within a layer."""
    is_locked: ClassVar[bool] = False
    """Whether it is made in one go from a finished run, with one formula for new samples. Nothing can be added."""

    def settings(self, about: About, preset: Preset, changes: Mapping[str, Any]) -> Settings:
        if preset not in self.presets:
            raise UserError(f"{self.title} has no preset '{preset}'. It has: {', '.join(self.presets)}.")
        start = self.presets[preset]
        known = type(start).model_fields
        unknown = [name for name in changes if name not in known]
        if unknown:
            raise UserError(f"{self.title} has no setting {some(unknown)}. It has: {', '.join(known)}.")
        return start.checked(**start.model_dump() | dict(changes))

    def repetitions(self, preset: Preset) -> dict[str, int]:
        """The folds, and the seeds in each, that a run starts from."""
        return {"folds": 3, "ensemble": 3}

    def economies(self, preset: Preset, samples: int, gene_sets: int) -> dict[str, int]:
        """What a very large study starts from, in place of the usual repetitions and settings."""
        return {"ensemble": 1} if samples > MANY_SAMPLES else {}

    def describe_economies(self, spec: "RunSpec") -> list[str]:
        """What a reader should be told of a run that was trained as briefly as a very large study is."""
        return []

    def adjusts_for(self, preset: Preset, columns: Sequence[str]) -> list[str]:
        """Those of the sample columns that the preset regresses out, unless the user chooses others."""
        return []

    def connects_genes(self, preset: Preset) -> bool:
        """Whether the preset joins each set's genes by shortest paths, unless the user says otherwise."""
        return False

    def has_joint_model(self, spec: "RunSpec") -> bool:
        """Where each gene set has a model: whether one more covers them all. If not, their mean stands for that."""
        return True

    def epochs(self, spec: "RunSpec") -> int:
        """Zero for a method that is solved, not trained."""
        return 0

    def experiments(self, spec: "RunSpec") -> dict[str, dict[str, dict[str, Any]]]:
        """The experiments that only it has: by experiment and variant, the changes to the spec."""
        return {}

    def corrects_interactions(self, spec: "RunSpec") -> bool:
        """Whether a pair's score allows for the sizes of its gene sets, and for the genes that they share."""
        return True

    def describe_interactions(self, spec: "RunSpec", cite: Cite) -> str:
        """For the methods paragraph of a method that `finds_interactions`."""
        return ""

    @abstractmethod
    def usual_gene_sets(self, design: Design) -> str | None:
        """The gene sets that it uses once they are fetched."""

    @abstractmethod
    def plan_graphs(
        self, spec: "RunSpec", cohort: Cohort, features: pd.DataFrame, network: Network | None, notes: list[str]
    ) -> GraphPlan:
        """`features` has a row per gene set, layer and feature. `network` is None if the graph is to be learned."""

    @abstractmethod
    def graph(self, model: StoredModel) -> StoredGraph:
        """The graph that a stored fit was trained on."""

    @abstractmethod
    def describe_training(self, spec: "RunSpec", design: Design, gene_sets: int, cite: Cite) -> list[str]:
        """Sentences for the methods paragraph."""

    @abstractmethod
    def describe_ranking(self, spec: "RunSpec", cite: Cite) -> str: ...
