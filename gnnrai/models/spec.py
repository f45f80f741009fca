"""The one value that fixes a run. The pages, the command line and Python all build it."""

from typing import Any, Literal, Self, TypeVar

from pydantic import Field, SerializeAsAny, model_validator

from gnnrai.data.corrections import Corrections
from gnnrai.data.tasks.choice import OutcomeChoice
from gnnrai.data.treatment import GapRule, LoadingRule
from gnnrai.errors import some
from gnnrai.frozen import Frozen
from gnnrai.models.folds import MAX_FOLDS
from gnnrai.models.method import MainMethod
from gnnrai.models.settings import Preset, Settings
from gnnrai.models.table import LOCKED_METHODS, MAIN_METHODS
from gnnrai.names import CORRELATION, LEARNED_NETWORKS, NO_GENE_SETS

GraphUse = Literal["given", "shuffled", "none"]
Device = Literal["auto", "cpu", "cuda"]
SomeSettings = TypeVar("SomeSettings", bound=Settings)


def can_connect(method: MainMethod, gene_sets: str, network: str) -> bool:
    """Whether such a run has sets of genes to connect, and a network that is known before training."""
    return method.models_each_gene_set and gene_sets != NO_GENE_SETS and network not in LEARNED_NETWORKS


class RunSpec(Frozen):
    """What to train, on which samples, and how. Cohorts and priors are named as the workspace knows them."""

    cohort: str
    outcome: OutcomeChoice | None = None
    """None stands for the cohort's own."""
    model: str
    preset: Preset = "default"
    gene_sets: str = NO_GENE_SETS
    domains: tuple[str, ...] = ()
    network: str = CORRELATION
    connect_genes: bool = False
    """Whether each gene set also gets the genes on shortest paths between its own."""
    edge_weights: bool = True
    graph: GraphUse = "given"
    evidence: tuple[str, ...] = ()
    """Outside evidence for the gene list. No model sees it."""
    layers: tuple[str, ...] = ()
    complete_only: bool = False
    keep: dict[str, tuple[str, ...]] = {}
    drop: dict[str, tuple[str, ...]] = {}
    covariates: tuple[str, ...] = ()
    adjust_for: tuple[str, ...] = ()
    corrections: Corrections = Corrections()
    """Of sample columns, beyond those made at import."""
    loading: LoadingRule = "auto"
    gaps: GapRule = "auto"
    horizon: float | None = Field(default=None, gt=0)
    hold_out: str | None = None
    """A column, such as the site, each of whose values is a fold. `folds` is then unused."""
    folds: int = Field(default=3, ge=2, le=MAX_FOLDS)
    repeats: int = Field(default=1, ge=1, le=30)
    ensemble: int = Field(default=3, ge=1, le=20)
    seed: int = Field(default=0, ge=0, lt=2**32)
    search: bool = False
    prespecified: bool = False
    """Whether the user vouches that the gene sets were chosen without these samples."""
    settings: SerializeAsAny[Settings]

    @model_validator(mode="before")
    @classmethod
    def _settings_are_the_methods_own(cls, values: dict[str, Any]) -> dict[str, Any]:
        methods = MAIN_METHODS | LOCKED_METHODS
        if values.get("model") not in methods:
            raise ValueError(f"the models are {some(MAIN_METHODS)}")
        usual = methods[values["model"]].presets["default"]
        return values | {"settings": usual.model_validate(values.get("settings", usual))}

    @model_validator(mode="after")
    def _choices_suit_the_method(self) -> Self:
        if self.network in LEARNED_NETWORKS and self.network not in self.method.learned_networks:
            raise ValueError(f"the model {self.model} cannot use the network '{self.network}'")
        if self.connect_genes and not can_connect(self.method, self.gene_sets, self.network):
            raise ValueError("connecting genes takes gene sets, a stored network, and a model for each gene set")
        if self.search and not self.method.epochs(self):
            raise ValueError(f"the model {self.model} has no settings to search")
        return self

    @property
    def method(self) -> MainMethod:
        return (MAIN_METHODS | LOCKED_METHODS)[self.model]

    def settings_as(self, kind: type[SomeSettings]) -> SomeSettings:
        """For a method to read its own settings."""
        assert isinstance(self.settings, kind)
        return self.settings

    def with_settings(self, **changes: Any) -> Self:
        return self.model_copy(update={"settings": self.settings.model_copy(update=changes)})
