"""Ridge regression from sums over the samples, in time linear in their number."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.ridge.algebra import invert_root, product
from graphhaar.learners.ridge.penalty import STEP

_ROUNDING = 3e-7  # of float32 sums, as a share of their mean diagonal


def ridge_sums(table: NDArray, targets: NDArray, weights: NDArray) -> NDArray:
    """The weighted products of a block's columns, a constant and its targets, to be added up.

    The table should be roughly centred, or float32 will lose its variance.
    """
    columns = np.hstack([table, np.ones((len(table), 1)), targets], dtype=np.float32)
    columns *= np.sqrt(weights).astype(np.float32)[:, None]
    return columns.T @ columns


def solve_sums(
    sums: NDArray, width: int, penalty: float, norm: NDArray | None, n_jobs: int | None
) -> tuple[NDArray, NDArray]:
    """The weights and the intercept. The penalty is on ``w @ norm @ w``, or else on ``w @ w``.

    With the landmarks' own kernel as the norm, it means what it does in the closed form.
    """
    means = sums[width] / (sums[width, width] or 1)
    centred = sums[:width] - np.outer(sums[width, :width], means)
    floor = _ROUNDING * (abs(sums.diagonal()[:width]).mean() or 1)
    while True:
        root = centred[:, :width] + (0 if norm is None else penalty * norm)
        root.flat[:: width + 1] += floor + (penalty if norm is None else 0)
        try:
            invert_root(root, n_jobs)
            break
        except np.linalg.LinAlgError:  # rounding made an eigenvalue negative after all
            floor *= STEP
    weights = root.T @ product(root, centred[:, width + 1 :], n_jobs)
    return weights, means[width + 1 :] - means[:width] @ weights
