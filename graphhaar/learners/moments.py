"""The mean and variance of each column of a table, in one pass."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.kernel import kernel, kernel_input


def column_moments(table: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    sums, squares = np.zeros((2, table.shape[1]))
    _add_moments(kernel_input(table, np.float32), sums, squares)
    shift = sums / len(table)
    return table[0] + shift, np.maximum(squares / len(table) - shift**2, 0)


@kernel(allocates=False)
def _add_moments(table: NDArray, sums: NDArray, squares: NDArray) -> None:
    """Moments about the first row lose nothing to an offset, and are 0 for a constant."""
    for row in range(len(table)):
        for column in range(len(sums)):
            value = np.float64(table[row, column] - table[0, column])
            sums[column] += value
            squares[column] += value * value
