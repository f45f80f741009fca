"""Choosing a few columns for a least-squares fit. The columns and the targets come centred."""

from collections.abc import Sequence

import numpy as np


def forward_order(
    columns: np.ndarray, targets: np.ndarray, penalties: np.ndarray, first: Sequence[int], count: int
) -> list[int]:
    """The `first` columns, and then each time the one that lowers |targets - X w|² + sum(penalties w²) the most.

    With A = X'X + diag(penalties) and c = X' targets, adding column j lowers it by |c_j|² / A_jj. Each choice is then
    eliminated from A and c, as in one step of a Cholesky factorisation, so a step costs one pass over the columns.
    """
    covariances = columns.T @ targets.astype(columns.dtype)
    variances = np.einsum("ij,ij->j", columns, columns) + penalties
    factor = np.zeros((count, columns.shape[1]))
    order: list[int] = []
    for step in range(count):
        gains = (covariances**2).sum(1) / variances
        gains[order] = -1
        chosen = first[step] if step < len(first) else int(gains.argmax())
        order.append(chosen)
        products = columns.T @ columns[:, chosen] - factor[:step].T @ factor[:step, chosen]
        pivot = np.sqrt(variances[chosen])
        factor[step] = products / pivot
        covariances = covariances - np.outer(factor[step], covariances[chosen] / pivot)
        variances = (variances - factor[step] ** 2).clip(1e-9)
    return order


def penalised_weights(columns: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """[column, output]: (X'X + diag(penalties))⁻¹ X' targets."""
    return np.linalg.solve(columns.T @ columns + np.diag(penalties), columns.T @ targets)
