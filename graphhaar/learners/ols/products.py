"""Products of a few columns of a table with all of them.

BLAS would first copy the table into its own layout, which takes longer than these few
products. This kernel streams the table once, and centres it on the way.
"""

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.vectors import (
    aligned,
    lane_count,
    lanes_of,
    load,
    multiply_add,
    prefetch,
    store,
    zero_vector,
)

GROUP = 5  # sums that fit in registers together
_SAMPLES_AT_ONCE = 24
_PREFETCH_VECTORS = 3


def centred_products(few: NDArray, table: NDArray, centre: NDArray) -> NDArray:
    """Return ``few.T @ (table - centre)``, for a C-contiguous table at least a vector wide."""
    (n_samples, n_few), n_columns = few.shape, table.shape[1]
    lanes = lane_count(table.dtype)
    n_groups, n_vectors = -(-n_few // GROUP), -(-n_columns // lanes)
    padded = np.zeros((n_samples, n_groups * GROUP), table.dtype)
    padded[:, :n_few] = few
    sums = aligned(np.zeros, (n_vectors, n_groups * GROUP, lanes), table.dtype)
    _add_products(padded, table, centre, sums)
    products = sums.transpose(1, 0, 2)[:n_few].reshape(n_few, -1)
    products[:, n_columns - lanes : n_columns] = sums[-1, :n_few]
    return products[:, :n_columns]


@kernel
def _add_products(few: NDArray, table: NDArray, centre: NDArray, sums: NDArray) -> None:
    (n_samples, n_columns), n_few, lanes = table.shape, few.shape[1], lanes_of(table)
    for first in range(0, n_samples, _SAMPLES_AT_ONCE):
        last = min(first + _SAMPLES_AT_ONCE, n_samples)
        for vector in range(len(sums)):
            column = min(vector * lanes, n_columns - lanes)  # the last overlaps its neighbour
            origin = load(centre, column)
            for group in range(0, n_few, GROUP):
                a = b = c = d = e = zero_vector(table)
                for sample in range(first, last):
                    prefetch(table, sample * n_columns + column + _PREFETCH_VECTORS * lanes)
                    values = load(table, sample * n_columns + column) - origin
                    row = np.uintp(sample)  # an unsigned index skips the test for a negative one
                    a = multiply_add(few[row, group], values, a)
                    b = multiply_add(few[row, group + 1], values, b)
                    c = multiply_add(few[row, group + 2], values, c)
                    d = multiply_add(few[row, group + 3], values, d)
                    e = multiply_add(few[row, group + 4], values, e)
                at = (vector * n_few + group) * lanes
                for total in (a, b, c, d, e):
                    store(sums, at, load(sums, at) + total)
                    at += lanes
