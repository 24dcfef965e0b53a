"""Products of a few columns of a table with all of them.

BLAS would first copy the table into its own layout, which takes longer than these few
products. This kernel streams the table once, and centres it on the way.
"""

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.processor import has_wide_registers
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
_SAMPLES_AT_ONCE = 96
_PREFETCH_VECTORS = 6


def centred_products(few: NDArray, table: NDArray, centre: NDArray) -> NDArray:
    """Return ``few.T @ (table - centre)``, for a C-contiguous table at least a vector wide."""
    (n_samples, n_few), n_columns = few.shape, table.shape[1]
    lanes = lane_count(table.dtype)
    n_groups, n_vectors = -(-n_few // GROUP), -(-n_columns // lanes)
    n_vectors += n_vectors % 2  # they may be taken in twos
    padded = np.zeros((n_samples, n_groups * GROUP), table.dtype)
    padded[:, :n_few] = few
    sums = aligned(np.zeros, (n_vectors, n_groups * GROUP, lanes), table.dtype)
    _add_products(padded, table, centre, sums)
    products = sums.transpose(1, 0, 2)[:n_few].reshape(n_few, -1)
    products[:, n_columns - lanes : n_columns] = sums[-1, :n_few]
    return products[:, :n_columns]


@kernel(allocates=False)
def _add_products(few: NDArray, table: NDArray, centre: NDArray, sums: NDArray) -> None:
    (n_samples, n_columns), n_few, lanes = table.shape, few.shape[1], lanes_of(table)
    for first in range(0, n_samples, _SAMPLES_AT_ONCE):
        last = min(first + _SAMPLES_AT_ONCE, n_samples)
        for vector in range(0, len(sums), 2 if has_wide_registers() else 1):
            column = min(vector * lanes, n_columns - lanes)  # the last overlaps its neighbour
            second = min(column + lanes, n_columns - lanes)
            origin, second_origin = load(centre, column), load(centre, second)
            for group in range(0, n_few, GROUP):
                a = b = c = d = e = f = g = h = i = j = zero_vector(table)
                for sample in range(first, last):
                    prefetch(table, sample * n_columns + column + _PREFETCH_VECTORS * lanes)
                    values = load(table, sample * n_columns + column) - origin
                    row = np.uintp(sample)  # an unsigned index skips the test for a negative one
                    a = multiply_add(few[row, group], values, a)
                    b = multiply_add(few[row, group + 1], values, b)
                    c = multiply_add(few[row, group + 2], values, c)
                    d = multiply_add(few[row, group + 3], values, d)
                    e = multiply_add(few[row, group + 4], values, e)
                    if has_wide_registers():
                        prefetch(table, sample * n_columns + second + _PREFETCH_VECTORS * lanes)
                        values = load(table, sample * n_columns + second) - second_origin
                        f = multiply_add(few[row, group], values, f)
                        g = multiply_add(few[row, group + 1], values, g)
                        h = multiply_add(few[row, group + 2], values, h)
                        i = multiply_add(few[row, group + 3], values, i)
                        j = multiply_add(few[row, group + 4], values, j)
                _add_vectors(sums, vector * n_few + group, (a, b, c, d, e))
                if has_wide_registers():
                    _add_vectors(sums, (vector + 1) * n_few + group, (f, g, h, i, j))


@kernel(allocates=False, forceinline=True)
def _add_vectors(sums: NDArray, first: int, vectors: tuple[NDArray, ...]) -> None:
    at = first * lanes_of(sums)
    for vector in vectors:
        store(sums, at, load(sums, at) + vector)
        at += lanes_of(sums)
