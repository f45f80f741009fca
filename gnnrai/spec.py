"""The one value that fixes a run. The pages, the command line and Python all build it."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gnnrai.errors import UserError

ALL = "all"
"""Stands for the model over all gene sets, and for the prediction from all layers."""
NO_GENE_SETS = "none"
CORRELATION = "correlation"

Preset = Literal["default", "paper"]
Device = Literal["auto", "cpu", "cuda"]


class Frozen(BaseModel):
    """A validated, immutable and serialisable value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build the value, explaining a bad field in plain words."""
        try:
            return cls(**values)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}".lstrip(": ") for item in error.errors())
            raise UserError(f"A setting is not valid. {'; '.join(problems)}.") from None


class Settings(Frozen):
    """GNNRAI's sizes and training settings. The defaults are the `default` preset."""

    epochs: int = Field(40, ge=1, le=10_000, description="Passes over the training samples")
    learning_rate: float = Field(2e-3, gt=0, le=1, description="Adam's step size")
    batch_size: int = Field(32, ge=2, le=1024, description="Samples per step")
    input_noise: float = Field(1.0, ge=0, le=10, description="Gaussian noise on the inputs while training")
    norm_penalty: float = Field(0.03, ge=0, le=10, description="L2 penalty on all parameters")
    integration_weight: float = Field(1.0, gt=0, le=100, description="Weight of the integrated head's loss")
    alignment_weight: float = Field(0.1, ge=0, le=100, description="Weight of the two alignment losses")
    width: int = Field(16, ge=2, le=128, description="Channels per node")
    communities: int = Field(4, ge=1, le=32, description="Learned communities of genes")
    blocks: int = Field(2, ge=1, le=6, description="Graph convolution blocks")
    kept_nodes: int = Field(300, ge=2, le=10_000, description="Nodes left after top-k pooling")
    clusters: int = Field(4, ge=1, le=32, description="Clusters in memory pooling")
    heads: int = Field(2, ge=1, le=8, description="Heads in memory pooling and attention")
    embedding: int = Field(16, ge=2, le=128, description="Dimensions of an embedding")
    initial_scale: float = Field(0.05, gt=0, le=1, description="Factor on the residual path's initial weights")
    average_pool: bool = Field(True, description="Divide memory pooling's sums by the number of nodes")
    standardise: bool = Field(True, description="Scale each gene to unit variance after centring")
    mix_incomplete: bool = Field(True, description="Let samples that lack layers share batches with complete ones")
    attribution_steps: int = Field(32, ge=2, le=1024, description="Points on the path of integrated gradients")

    @model_validator(mode="after")
    def _heads_divide_embedding(self) -> Self:
        if self.embedding % self.heads:
            raise ValueError("embedding must be a multiple of heads")
        return self


PRESETS: dict[Preset, Settings] = {
    "default": Settings.checked(),
    "paper": Settings.checked(
        epochs=200,
        learning_rate=1e-3,
        input_noise=0,
        initial_scale=1,
        average_pool=False,
        standardise=False,
        mix_incomplete=False,
    ),
}


class RunSpec(Frozen):
    """What to train, on which samples, and how. Cohorts and priors are named as the workspace knows them."""

    cohort: str
    model: Literal["gnnrai"] = "gnnrai"
    preset: Preset = "default"
    gene_sets: str = NO_GENE_SETS
    domains: tuple[str, ...] = ()
    network: str = CORRELATION
    edge_weights: bool = True
    layers: tuple[str, ...] = ()
    keep: dict[str, tuple[str, ...]] = {}
    drop: dict[str, tuple[str, ...]] = {}
    covariates: tuple[str, ...] = ()
    adjust_for: tuple[str, ...] = ()
    folds: int = Field(default=3, ge=2, le=20)
    repeats: int = Field(default=1, ge=1, le=20)
    ensemble: int = Field(default=3, ge=1, le=20)
    seed: int = Field(default=0, ge=0, lt=2**32)
    settings: Settings = PRESETS["default"]
