"""Ridge regression from sums over the samples, in time linear in their number."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.ridge.algebra import invert_root, product
from graphhaar.learners.ridge.kernels import LinearRidge

_SHARES = 10.0 ** np.arange(0, -7, -1)  # of the mean variance: the penalties to try, in turn


def ridge_sums(table: NDArray, targets: NDArray, weights: NDArray) -> NDArray:
    """The weighted products of a block's columns, a constant and its targets, to be added up.

    The table should be roughly centred, or float32 will lose its variance.
    """
    columns = np.hstack([table, np.ones((len(table), 1)), targets], dtype=np.float32)
    columns *= np.sqrt(weights).astype(np.float32)[:, None]
    return columns.T @ columns


def solve_sums(sums: NDArray, table: NDArray, targets: NDArray, n_jobs: int | None) -> LinearRidge:
    """Solve with the penalty that suits ``table`` and ``targets``, which are not in the sums."""
    width = table.shape[1]
    means = sums[width] / sums[width, width]
    covariances = sums / sums[width, width] - np.outer(means, means)
    variance = covariances.diagonal()[:width].mean() or 1.0
    found: list[tuple[float, LinearRidge]] = []
    for share in _SHARES:
        root = covariances[:width, :width] + share * variance * np.eye(width)
        try:
            invert_root(root, n_jobs)
        except np.linalg.LinAlgError:  # the penalty has sunk below the rounding of the sums
            break
        weights = root.T @ product(root, covariances[:width, width + 1 :], n_jobs)
        intercept = means[width + 1 :] - means[:width] @ weights
        ridge = LinearRidge(weights.astype(np.float32), intercept)
        error = float(((ridge.scores(table) - targets) ** 2).sum())
        if found and error >= found[-1][0]:
            break
        found.append((error, ridge))
    return found[-1][1]
