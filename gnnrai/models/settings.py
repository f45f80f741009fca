"""The settings that methods share. Each method adds its own."""

from typing import Literal

from pydantic import Field

from gnnrai.frozen import Frozen
from gnnrai.nn.settings import Convolution

Preset = Literal["default", "paper"]
EVERY_SAMPLE = 1_000_000
"""More samples than any cohort may have."""


class Settings(Frozen):
    standardise: bool = Field(True, description="Scale each gene to unit variance after centring")
    start_from_covariates: bool = Field(True, description="Add the covariates' own linear model to the model's output")


class LoopSettings(Frozen):
    """What the training loop reads."""

    epochs: int = Field(ge=1, le=10_000, description="Passes over the training samples")
    learning_rate: float = Field(gt=0, le=1, description="Adam's step size")
    batch_size: int = Field(32, ge=2, le=1024, description="Samples per step")
    epoch_samples: int = Field(EVERY_SAMPLE, ge=2, le=EVERY_SAMPLE)
    input_noise: float = Field(0, ge=0, le=10, description="Gaussian noise on the inputs while training")
    norm_penalty: float = Field(0, ge=0, le=10, description="L2 penalty on the parameters")
    mix_incomplete: bool = Field(True, description="Let samples that lack layers share batches with complete ones")


class NetworkSettings(Settings, LoopSettings):
    convolution: Convolution = Field(
        "tuned", description="The graph layer: ours, or PyTorch Geometric's GCN, GraphSAGE, GAT, GIN or Chebyshev"
    )
    epoch_samples: int = Field(
        2000, ge=2, le=EVERY_SAMPLE, description="Most samples in an epoch, drawn afresh each time"
    )
    attribution_steps: int = Field(32, ge=2, le=1024, description="Points on the path of integrated gradients")
    cox_loss: bool = Field(True, description="For survival: learn from every patient, not long against short survivors")
    linear_path: bool = Field(True, description="Solve a linear residual path first; the GNN learns what it leaves")
    coupling_path: bool = Field(True, description="With the linear path: learn changed couplings along the edges")


AS_PUBLISHED = dict.fromkeys(
    ("standardise", "start_from_covariates", "cox_loss", "linear_path", "coupling_path"), False
) | {"epoch_samples": EVERY_SAMPLE}
"""What neither paper has."""
