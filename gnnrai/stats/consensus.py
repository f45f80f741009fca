"""Consensus clusters of points, and the test of whether there are any.

Resampling alone finds stable clusters in a single correlated cloud. So a number of clusters is accepted only if each
pair of them has a valley between, deeper than those that the same search finds in clouds of the same covariance.
"""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from gnnrai.stats.valleys import shrunk_covariance, valley_depth

MOST_CLUSTERS = 8
NULL_CLOUDS = 99
RESAMPLES = 50
LEAST_DEPTH = 3.8
"""A flat cloud has no valley but is not Gaussian either. Chance seldom gives it one as deep as this."""
LEAST_STABILITY = 0.8
LEVEL = 0.05
_RESAMPLED_SHARE = 0.8
_CELLS = 10
_JOINED_BELOW = 3
_POINTS_PER_CELL = 4
_REFINEMENTS = 5
_SHARPENINGS = 4
_NEAREST = 3
_MOST_PROBES = 300
_RIDGE_SHARE = 0.3
_NEIGHBOURS = 4
_LONE_DISTANCE = 3


@dataclass(frozen=True)
class Candidate:
    """One number of clusters.

    Args:
        labels: [point], the consensus clusters, with 0 for the largest.
        together: [point, point], the share of the resamples with both points that put them in one cluster.
        depth: The evidence for the shallowest valley.
        p_value: The share of null clouds in which any number of clusters had valleys as deep.
    """

    labels: np.ndarray
    together: np.ndarray
    depth: float
    p_value: float

    @property
    def point_stability(self) -> np.ndarray:
        """[point]: how often it was put with the others of its cluster."""
        members = self.labels[:, None] == self.labels
        others = members.sum(1) - 1
        return ((self.together * members).sum(1) - 1) / others.clip(1)

    @property
    def stability(self) -> float:
        """That of the least stable cluster."""
        return float((np.bincount(self.labels, self.point_stability) / np.bincount(self.labels)).min())

    @property
    def is_real(self) -> bool:
        return self.p_value <= LEVEL and self.depth >= LEAST_DEPTH and self.stability >= LEAST_STABILITY


def candidates(points: np.ndarray, random: np.random.Generator) -> dict[int, Candidate]:
    """By number of clusters, for points [point, dimension]."""
    sharp = _sharpened(points)
    found = partitions(sharp)
    null_depths = np.array([greatest_depth(null_cloud(points, random)) for _ in range(NULL_CLOUDS)])
    size = round(_RESAMPLED_SHARE * len(points))
    draws = [random.choice(len(points), size, replace=False) for _ in range(RESAMPLES)]
    resampled = [(rows, partitions(_sharpened(points[rows]))) for rows in draws]
    result = {}
    for count in sorted(found):
        labellings = [(rows, of_rows[count]) for rows, of_rows in resampled if count in of_rows]
        together = _together(labellings, len(points), count)
        labels = _consensus_labels(together, found[count])
        depth = min(_depths(sharp, found[count]))
        p_value = (1 + (null_depths >= depth).sum()) / (1 + NULL_CLOUDS)
        result[count] = Candidate(labels, together, depth, p_value)
    return result


def _sharpened(points: np.ndarray) -> np.ndarray:
    return points @ _local_whitening(points)


def _local_whitening(points: np.ndarray) -> np.ndarray:
    """[dimension, dimension]: the map under which near neighbours differ equally in every direction.

    Neighbours differ widely along a gradient, such as age or tumour purity, but hardly across a valley. So this shrinks
    gradients and stretches valleys. Without it, k-means would cut across the strongest gradient and miss the subtypes.
    """
    covariance = np.cov(points.T)
    variances = np.linalg.eigvalsh(covariance)
    ridge = _RIDGE_SHARE * max(variances[0], 1e-4 * variances[-1], 1e-12) * np.eye(len(covariance))
    whitening = _inverse_root(covariance + ridge)
    probes = np.arange(0, len(points), math.ceil(len(points) / _MOST_PROBES))
    for _ in range(_SHARPENINGS):
        mapped = points @ whitening
        distances = np.square(mapped).sum(1) - 2 * mapped[probes] @ mapped.T
        distances[np.arange(len(probes)), probes] = np.inf
        nearest = np.argpartition(distances, _NEAREST, axis=1)[:, :_NEAREST]
        steps = (points[nearest] - points[probes, None]).reshape(-1, points.shape[1])
        whitening = _inverse_root(steps.T @ steps / (2 * len(steps)) + ridge)
    return whitening


def _inverse_root(covariance: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances)


def null_cloud(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A single Gaussian cloud with exactly the points' covariance."""
    spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
    noise = random.normal(size=points.shape)
    return np.linalg.qr(noise - noise.mean(0))[0] * spreads


def greatest_depth(points: np.ndarray) -> float:
    """The largest depth that any number of clusters reaches in all of its valleys."""
    sharp = _sharpened(points)
    deepest = 0.0
    for _, labels in sorted(partitions(sharp).items()):
        if all(depth > deepest for depth in _depths(sharp, labels)):
            deepest = min(_depths(sharp, labels))
    return deepest


def _depths(points: np.ndarray, labels: np.ndarray) -> Iterator[float]:
    for a, b in combinations(range(labels.max() + 1), 2):
        yield valley_depth(points[labels == a], points[labels == b])


def partitions(points: np.ndarray) -> dict[int, np.ndarray]:
    """Labels by number of clusters. Small k-means cells are joined a pair at a time, and last of all across a valley.

    Joining lets a cluster be long or large, where k-means itself would cut it in two.
    """
    labels = _cells(points)
    members = {cell: points[labels == cell] for cell in np.unique(labels)}
    depths = {(a, b): valley_depth(members[a], members[b]) for a, b in combinations(members, 2)}
    result = {}
    while depths:
        if len(members) <= MOST_CLUSTERS:
            result[len(members)] = _refined(points, np.unique(labels, return_inverse=True)[1])
        kept, joined = _next_to_join(members, depths)
        labels = np.where(labels == joined, kept, labels)
        members[kept] = np.concatenate([members[kept], members.pop(joined)])
        depths = {pair: depth for pair, depth in depths.items() if joined not in pair}
        depths |= {(a, b): valley_depth(members[a], members[b]) for a, b in depths if kept in (a, b)}
    return result


def _cells(points: np.ndarray) -> np.ndarray:
    """k-means, started from Ward's clusters so that no luck is involved."""
    count = min(_CELLS, len(points) // _POINTS_PER_CELL)
    start = scipy.cluster.hierarchy.fcluster(scipy.cluster.hierarchy.ward(points), count, "maxclust")
    centres = np.array([points[start == cell].mean(0) for cell in np.unique(start)])
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A cell may end up empty.
        return scipy.cluster.vq.kmeans2(points, centres, minit="matrix")[1]


def _refined(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A cell may straddle a valley. So each point moves to the cluster that a linear discriminant finds likeliest."""
    count = labels.max() + 1
    for _ in range(_REFINEMENTS):
        sizes = np.bincount(labels)
        centres = np.eye(count)[labels].T @ points / sizes[:, None]
        weights = np.linalg.solve(shrunk_covariance(points - centres[labels]), centres.T)
        moved = (points @ weights - (centres.T * weights).sum(0) / 2 + np.log(sizes)).argmax(1)
        if (moved == labels).all() or not np.bincount(moved, minlength=count).all():
            break
        labels = moved
    return labels


def _next_to_join(members: dict[int, np.ndarray], depths: dict[tuple[int, int], float]) -> tuple[int, int]:
    """Of the pairs without a valley, the nearest by Ward's measure. If all have one, that with the shallowest."""
    open_pairs = [pair for pair, depth in depths.items() if depth < _JOINED_BELOW]
    if not open_pairs:
        return min(depths, key=depths.__getitem__)
    centres = {cell: points.mean(0) for cell, points in members.items()}

    def cost(pair: tuple[int, int]) -> float:
        a, b = pair
        difference = centres[a] - centres[b]
        return difference @ difference / (1 / len(members[a]) + 1 / len(members[b]))

    return min(open_pairs, key=cost)


def _together(labellings: list[tuple[np.ndarray, np.ndarray]], size: int, count: int) -> np.ndarray:
    """From each resample's rows and their labels."""
    in_cluster = np.zeros((size, len(labellings), count), "float32")
    for index, (rows, labels) in enumerate(labellings):
        in_cluster[rows, index, labels] = 1
    is_drawn = in_cluster.sum(2)
    memberships = in_cluster.reshape(size, -1)
    together = memberships @ memberships.T / (is_drawn @ is_drawn.T).clip(1)
    np.fill_diagonal(together, 1)
    return together


def _consensus_labels(together: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each point goes to the cluster with whose members the resamples put it most often, unless that empties one."""
    members = np.eye(start.max() + 1)[start]
    labels = (together @ members / members.sum(0)).argmax(1)
    if len(np.unique(labels)) <= start.max():
        labels = start
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    return np.argsort(by_size)[labels]


def is_lone(points: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Marks the points that are far from all but a few of those `among` which clusters are sought."""
    tree = scipy.spatial.KDTree(among)
    usual = np.median(tree.query(among, [_NEIGHBOURS + 1])[0])
    distances = tree.query(points, [_NEIGHBOURS + 1])[0][:, 0]
    return distances > _LONE_DISTANCE * usual if usual else np.zeros(len(points), bool)


def nearest_labels(points: np.ndarray, clustered: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each point, the commonest label among the `clustered` points that are nearest to it."""
    whitening = _local_whitening(clustered)
    neighbours = scipy.spatial.KDTree(clustered @ whitening).query(points @ whitening, _NEIGHBOURS + 1)[1]
    return np.eye(labels.max() + 1)[labels[neighbours]].sum(1).argmax(1)
