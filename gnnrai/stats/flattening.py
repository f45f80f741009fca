"""Points in many dimensions, brought down to a few."""

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from gnnrai.late_imports import IMPORTING

COMPONENTS = 30
MOST_TSNE_POINTS = 5000
_PERPLEXITY = 15
_NEIGHBOURS = 15
_GATHERINGS = 200
_SCATTER = 0.02
_POINT_STEPS = 600_000
_LEAST_STEPS = 251
_MOST_STEPS = 750


def principal_axes(centred: np.ndarray) -> np.ndarray:
    """[feature, component], for points [point, feature]. There are at least two, of which the second may be empty."""
    with IMPORTING:
        from sklearn.utils.extmath import randomized_svd

    count = min(COMPONENTS, len(centred) - 1, centred.shape[1])
    axes = randomized_svd(centred, count, n_iter=4, random_state=0)[2].T
    return np.pad(axes, [(0, 0), (0, max(0, 2 - count))])


def tsne(scores: np.ndarray) -> np.ndarray:
    """[point, 2], from principal components. Of very many points, some are laid out and the others put beside those."""
    order = np.random.default_rng(0).permutation(len(scores))
    landmarks = np.sort(order[:MOST_TSNE_POINTS])
    others = order[MOST_TSNE_POINTS:]
    result = np.empty((len(scores), 2))
    result[landmarks] = _laid_out(scores[landmarks])
    if len(others):
        result[others] = _placed(scores[others], scores[landmarks], result[landmarks])
    return result


def _laid_out(scores: np.ndarray) -> np.ndarray:
    """It starts from a broad layout, so the usual opening phase that finds one is skipped."""
    with IMPORTING:
        from sklearn.manifold import TSNE

    model = TSNE(
        perplexity=min(_PERPLEXITY, (len(scores) - 1) / 3),
        init=1e-4 * _broad_layout(scores),
        early_exaggeration=1,
        max_iter=int(np.clip(_POINT_STEPS / len(scores), _LEAST_STEPS, _MOST_STEPS)),
        angle=1,
        random_state=0,
    )
    # More threads only fight the training workers for the cores.
    with threadpool_limits(1, "openmp"):
        return model.fit_transform(scores)


def _broad_layout(scores: np.ndarray) -> np.ndarray:
    """[point, 2]: the first two components, with each point drawn again and again to the mean of its neighbours.

    That gathers each group in one place, as t-SNE's early exaggeration does at a hundred times the cost. Without it, a
    group that these components do not show would end up in many pieces.
    """
    with IMPORTING:
        from sklearn.neighbors import kneighbors_graph

    links = kneighbors_graph(scores, min(_NEIGHBOURS, len(scores) - 1))
    links = links + links.T + scipy.sparse.identity(len(scores))
    degrees = np.asarray(links.sum(1))
    start = _standardised(scores[:, :2])
    layout = start
    for _ in range(_GATHERINGS):
        layout = _standardised(links @ layout / degrees)
    return layout + _SCATTER * start


def _standardised(points: np.ndarray) -> np.ndarray:
    """With uncorrelated axes of unit variance, each pointing the way that it did."""
    axes, triangle = np.linalg.qr(points - points.mean(0))
    return axes * np.sign(np.diag(triangle)) * np.sqrt(len(points))


def _placed(scores: np.ndarray, landmarks: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Each point is scattered around its nearest landmark, about as far as that one's neighbour in the layout."""
    with IMPORTING:
        from sklearn.metrics import pairwise_distances_argmin

    nearest = pairwise_distances_argmin(scores, landmarks)
    spacing = np.median(scipy.spatial.KDTree(layout).query(layout, [2])[0])
    return layout[nearest] + np.random.default_rng(0).normal(0, spacing, (len(scores), 2))
