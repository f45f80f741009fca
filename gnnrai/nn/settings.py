"""The settings that the networks read. Any object with these attributes will do."""

from typing import Literal, Protocol

Aggregation = Literal["learned", "pca", "mean", "max", "none"]
GeneEncoder = Literal["graph", "linear", "none"]
Convolution = Literal["tuned", "gcn", "sage", "gat", "gin", "chebyshev"]
TUNED = "tuned"
"""Each network's own graph layer. The other convolutions are PyTorch Geometric's."""


class ExtractorSettings(Protocol):
    convolution: Convolution
    width: int
    communities: int
    blocks: int
    kept_nodes: int
    clusters: int
    heads: int
    embedding: int
    initial_scale: float
    residual_nodes: int
    average_pool: bool


class GnnraiNetworkSettings(ExtractorSettings, Protocol):
    integration_weight: float
    alignment_weight: float


class MultilevelNetworkSettings(Protocol):
    encoder: GeneEncoder
    convolution: Convolution
    embedding: int
    sage_hidden: int
    sage_out: int
    aggregation: Aggregation
    components: int
    pathway_hidden: int
    pathway_out: int
    pool_pathways: int
    pool_components: int
    hidden: int
    pool_dropout: float
    head_dropout: float
    cosine_weight: float
    start_linear: bool
    glorot_start: bool
    readout: bool
    learn_share: bool
