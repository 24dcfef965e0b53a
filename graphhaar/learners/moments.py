"""The mean and variance of each column of a table, in one pass."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.kernel import kernel, kernel_input


def column_moments(table: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return moments_from(sums_about(table[0], table, np.float32), table[0], len(table))


def sums_about(origin: NDArray, block: NDArray, dtype: type[np.floating]) -> NDArray[np.float64]:
    """Each column's sum of deviations from ``origin`` and of their squares, to add up over blocks.

    With a row of the table as the origin, they lose nothing to an offset, and are 0 for a constant.
    """
    totals = np.zeros((2, block.shape[1]))
    _add_deviations(kernel_input(block, dtype), kernel_input(origin, dtype), totals[0], totals[1])
    return totals


def moments_from(
    totals: NDArray[np.float64], origin: NDArray, n_rows: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The means and variances of ``n_rows`` rows whose :func:`sums_about` add up to ``totals``."""
    shift, mean_square = totals / n_rows
    return origin + shift, np.maximum(mean_square - shift**2, 0)


@kernel(allocates=False)
def _add_deviations(block: NDArray, origin: NDArray, sums: NDArray, squares: NDArray) -> None:
    for row in range(len(block)):
        for column in range(len(sums)):
            value = np.float64(block[row, column] - origin[column])
            sums[column] += value
            squares[column] += value * value
