"""Least squares, for removing known columns and for ridge regression at many penalties."""

import numpy as np

from gnnrai.arrays import blocks

_LARGEST_EXACT = 500
_KRYLOV_STEPS = 30


def slopes(values: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """[column, feature]: the regression of `values` on the `columns`, fitted to the marked `rows`."""
    return np.linalg.pinv(columns * rows[:, None], rcond=1e-6).astype(values.dtype) @ values


def residuals(values: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What that regression leaves, in every row.

    The residuals of the fitted rows add up to zero, so some of them predict the others. Each inner fold must therefore
    do its own regression.
    """
    return values - columns.astype(values.dtype) @ slopes(values, columns, rows)


def remove_in_place(values: np.ndarray, columns: np.ndarray, by_column: np.ndarray) -> None:
    """Subtract columns @ by_column from the values, with no copy of their size."""
    for rows in blocks(*values.shape):
        values[rows] -= columns[rows].astype(values.dtype) @ by_column


def ridge_weights(features: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """[penalty, feature, output]: (X'X + penalty)⁻¹ X' targets. A large problem is solved within a subspace."""
    if min(features.shape) <= _LARGEST_EXACT:
        return _exact_ridge(features, targets, penalties)
    basis = _krylov_basis(features, targets)
    return basis @ _exact_ridge(features @ basis, targets, penalties)


def _krylov_basis(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """[feature, direction]: the space that conjugate gradients would search, which is the same for every penalty.

    Where there are several targets, they must add up to zero, so that the first is not needed.
    """
    independent = targets[:, 1:] if targets.shape[1] > 1 else targets
    basis = features[:0].T
    block = features.T @ independent
    for _ in range(_KRYLOV_STEPS):
        for _ in range(2):  # Orthogonalising once leaves too much rounding.
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis = np.hstack([basis, block])
        block = ((features @ block).T @ features).T
    return basis


def _exact_ridge(features: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """With more features than samples, the equal form X' (XX' + penalty)⁻¹ targets is the cheaper one."""
    if features.shape[1] > len(features):
        solved = features.T @ _solve_shifted(features @ features.T, targets, penalties)
    else:
        solved = _solve_shifted(features.T @ features, features.T @ targets, penalties)
    return solved.reshape(-1, len(penalties), targets.shape[1]).swapaxes(0, 1)


def _solve_shifted(matrix: np.ndarray, right_side: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """(matrix + shift)⁻¹ right_side for each shift, side by side."""
    eigenvalues, axes = np.linalg.eigh(matrix)
    shrunk = (axes.T @ right_side)[:, None] / (eigenvalues[:, None] + shifts)[..., None]
    return axes @ shrunk.reshape(len(axes), -1).astype("float32")
