"""The names that have one fixed meaning in every package."""

ALL = "all"
"""Stands for the model over all gene sets, and for the prediction from all layers."""
NO_GENE_SETS = "none"
CORRELATION = "correlation"
INFERRED = "inferred"
LEARNED_NETWORKS = (CORRELATION, INFERRED)
SAMPLE_ID = "sample_id"
MAX_NAME = 80
LINEAR = "linear"
"""The graph-guided linear model. A network's logits hold its own too, as "linear/LAYER"."""


def set_without_genes(layer: str) -> str:
    """The gene set as which a layer's features without a gene, such as metabolites, join a run."""
    return f"Other {layer} features"
