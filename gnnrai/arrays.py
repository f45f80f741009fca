"""Named arrays, as a safetensors file holds them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

Arrays = dict[str, np.ndarray]
_CELLS_PER_BLOCK = 2**21


def under(kind: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Each array as "kind/name"."""
    return {f"{kind}/{name}": array for name, array in arrays.items()}


def of_kind(arrays: Arrays, kind: str) -> Arrays:
    """The arrays named "kind/name", by name."""
    return {key.removeprefix(f"{kind}/"): array for key, array in arrays.items() if key.startswith(f"{kind}/")}


def blocks(count: int, cells_each: int) -> Iterator[slice]:
    """Runs of rows or of columns that are small enough to be copied freely. There is always at least one."""
    size = max(1, _CELLS_PER_BLOCK // max(1, cells_each))
    for start in range(0, max(1, count), size):
        yield slice(start, start + size)


def side_by_side(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As `np.hstack`, but a lone part is not copied."""
    return parts[0] if len(parts) == 1 else np.hstack(parts)


def mean_present(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """The mean over the arrays that are not NaN at each place."""
    total = np.zeros(())
    count = np.zeros(())
    for array in arrays:
        total = total + np.nan_to_num(array)
        count = count + ~np.isnan(array)
    return total / np.where(count, count, np.nan)
