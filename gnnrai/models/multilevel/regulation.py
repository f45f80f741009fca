"""A regulatory network inferred from expression, in the two stages of SCENIC (Aibar et al. 2017)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from gnnrai.data.feature_names import edges_among

TREES = 16
DEPTH = 3
REGULATORS_PER_TARGET = 3
CANDIDATES_PER_TARGET = 10
CANDIDATE_TREES = 24
"""More factors are considered where evidence will prune them, and ranking more takes more trees."""


def infer_supported_network(
    expression: pd.DataFrame, factors: Sequence[str], targets: Sequence[str], seed: int, evidence: pd.DataFrame
) -> pd.DataFrame:
    """The inferred edges for which `evidence` lists the same factor and target, in that direction.

    A target's other strong factors only move with it. Weights and signs are the inferred ones.
    """
    has_weight = evidence["weight"] != 0
    _, ends = edges_among(evidence[has_weight], expression.columns)
    sources, supported_targets = expression.columns.to_numpy()[ends]
    supported = pd.DataFrame({"source": sources, "target": supported_targets}).drop_duplicates()
    reachable = supported["target"][supported["target"].isin(targets)].unique()
    candidates = infer_network(expression, factors, list(reachable), seed, CANDIDATES_PER_TARGET, CANDIDATE_TREES)
    return candidates.merge(supported)


def infer_network(
    expression: pd.DataFrame,
    factors: Sequence[str],
    targets: Sequence[str],
    seed: int,
    per_target: int = REGULATORS_PER_TARGET,
    trees: int = TREES,
) -> pd.DataFrame:
    """Regress each target on the transcription factors with an ensemble of extremely randomised trees.

    An edge's weight is the share of the target's variance that its factor explains, signed by their correlation.
    `expression` is samples by genes, and centred. The result has the columns source, target and weight.
    """
    predictors = np.asfortranarray(expression[list(factors)], "float32")
    factor_columns = {name: column for column, name in enumerate(factors)}
    factors_per_split = max(10, len(factors) // 10)
    tree = ExtraTreeRegressor(max_depth=DEPTH, max_features=factors_per_split, random_state=np.random.RandomState(seed))
    edges = []
    # A forest's own checks would cost several times as much as growing these small trees.
    with config_context(skip_parameter_validation=True):
        for target in targets:
            response = expression[target].to_numpy(float)
            with _hidden(predictors, factor_columns.get(target)):
                importance = _explained_shares(tree, trees, predictors, response)
            for column in np.argsort(-importance)[:per_target]:
                if importance[column] > 0:
                    covariance = predictors[:, column] @ response
                    edges.append((factors[column], target, np.copysign(importance[column], covariance)))
    return pd.DataFrame(edges, columns=["source", "target", "weight"])


@contextmanager
def _hidden(predictors: np.ndarray, column: int | None) -> Iterator[None]:
    """Zero a column for a while, so that a target that is itself a factor cannot explain itself."""
    if column is None:
        yield
        return
    saved = predictors[:, column].copy()
    predictors[:, column] = 0
    yield
    predictors[:, column] = saved


def _explained_shares(tree: ExtraTreeRegressor, trees: int, predictors: np.ndarray, response: np.ndarray) -> np.ndarray:
    """[factor]: the share of the response's variance that splits on each factor remove, averaged over the trees."""
    explained = []
    for _ in range(trees):
        tree.fit(predictors, response, check_input=False)
        explained.append(tree.tree_.compute_feature_importances(normalize=False))
    return np.mean(explained, axis=0) / (response.var() or 1)
