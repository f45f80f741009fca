"""A panel, described. It is made from a finished run, on that run's folds, and is then a run of its own."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import Field

from gnnrai.data.cohort import Cohort
from gnnrai.data.design import Design
from gnnrai.data.priors import Network
from gnnrai.errors import counted, listed
from gnnrai.models.method import Cite, GraphPlan, MainMethod, MethodWords
from gnnrai.models.results import StoredGraph, StoredModel
from gnnrai.models.settings import Settings
from gnnrai.names import CORRELATION

if TYPE_CHECKING:
    from gnnrai.models.spec import RunSpec

USUAL_SIZE = 10
MAX_SIZE = 30


def marker_name(layer: str, feature: str) -> str:
    """A gene can be measured in several layers, and each of those is a marker."""
    return f"{layer}:{feature}"


class PanelSettings(Settings):
    """Markers are written as `marker_name` gives them."""

    size: int = Field(USUAL_SIZE, ge=1, le=MAX_SIZE, description="Markers in the locked formula")
    candidates: tuple[str, ...] = Field((), description="The only markers to choose from")
    forced: tuple[str, ...] = Field((), description="Markers that every panel holds")
    without: tuple[str, ...] = Field((), description="Markers that no panel holds")
    source: str = Field("", description="The run that the panel was made from, as it was called then")
    source_created: float = Field(0, description="When that run was created, which tells it under any name")


class Panel(MainMethod):
    title = "Panel"
    learner = "gnnrai.models.panel.learner:PanelLearner"
    words = MethodWords(
        summary="Panel: a few markers in one locked formula",
        noun="panel",
        gene_set="gene set",
        gene_score="A marker's score is how far it moves the prediction of a held-out sample, on average. It moves "
        "nothing in a fold whose own panel lacks it.",
        score_axis="Mean |attribution|",
        sample_score="attribution",
        sample_caption="How far this marker moved each sample's prediction, against a typical training sample. It is "
        "zero in a fold whose own panel lacks it.",
        embedding="the panel's markers",
    )
    presets = {"default": PanelSettings.checked()}
    learned_networks = (CORRELATION,)
    usual_network = CORRELATION
    is_locked = True

    def usual_gene_sets(self, design: Design) -> str | None:
        return None

    def plan_graphs(
        self, spec: "RunSpec", cohort: Cohort, features: pd.DataFrame, network: Network | None, notes: list[str]
    ) -> GraphPlan:
        return GraphPlan({}, {}, {})

    def graph(self, model: StoredModel) -> StoredGraph:
        edges = pd.DataFrame(columns=["source", "target", "weight", "layer", "target_layer"])
        return StoredGraph(model.labels["features"], edges, is_directed=False)

    def describe_training(self, spec: "RunSpec", design: Design, gene_sets: int, cite: Cite) -> list[str]:
        settings = spec.settings_as(PanelSettings)
        sentences = [
            f"A panel of {counted(settings.size, 'marker')} was chosen by forward selection under a ridge penalty, "
            "anew in each training fold.",
            "Inner folds chose the penalty, and whether one marker served as a reference for the sample's loading.",
            "The weights came from ridge regression on the markers' own standardised and winsorised values, and were "
            "calibrated in the inner folds.",
        ]
        if settings.forced:
            sentences.append(f"Every panel had to hold {listed(settings.forced)}.")
        if settings.candidates:
            sentences.append(f"The choice was limited to {counted(len(settings.candidates), 'named candidate')}.")
        if settings.without:
            sentences.append(f"No panel could hold {listed(settings.without)}.")
        samples = "the training rows" if design.split else "all samples"
        return [*sentences, f"The locked formula came from the same procedure on {samples}."]

    def describe_ranking(self, spec: "RunSpec", cite: Cite) -> str:
        return "Each marker's stability is the share of random halves of the donors in which it was chosen."
