"""The cost of pairing the rows of a table along given edges only."""

import numpy as np

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.runtime.vectors import lane_sum, lanes_of, larger, load, zero_vector
from graphhaar.scattering.pairing.table import Table

_VALUES_PER_BLOCK = 1 << 22
_ABSENT = 1 << 62  # sorts after every column


def edge_costs(
    values: np.ndarray, table: Table, edges: np.ndarray, criterion: str, n_jobs: int | None
) -> np.ndarray:
    """Compare the rows at the ends of each edge, each divided by the root of its set's size.

    ``values`` has a row for each cell, a whole number of vectors long.
    """
    starts = np.searchsorted(table.rows, np.arange(len(table.sizes) + 1))
    layout = starts, table.columns, table.cells, 1 / np.sqrt(table.sizes)
    costs = np.empty(len(edges))
    blocks = slices(len(edges), 1 + _VALUES_PER_BLOCK * len(table.sizes) // values.size)
    run_blocks(
        lambda block: _fill_costs(values, layout, edges[block], criterion == "mixed", costs[block]),
        blocks,
        n_jobs,
    )
    return costs


@kernel(allocates=False)
def _fill_costs(
    values: np.ndarray,
    layout: tuple[np.ndarray, ...],
    edges: np.ndarray,
    mixed: bool,
    costs: np.ndarray,
) -> None:
    starts, columns, cells, scales = layout
    n_samples = values.shape[1]
    for edge in range(len(edges)):
        first, second = edges[edge, 0], edges[edge, 1]
        i, j = starts[first], starts[second]
        cost = 0.0
        while i < starts[first + 1] or j < starts[second + 1]:  # merge two sorted lists of columns
            column_a = columns[i] if i < starts[first + 1] else _ABSENT
            column_b = columns[j] if j < starts[second + 1] else _ABSENT
            has_a, has_b = column_a <= column_b, column_b <= column_a
            a, scale_a = (cells[i] * n_samples, scales[first]) if has_a else (0, 0.0)
            b, scale_b = (cells[j] * n_samples, scales[second]) if has_b else (0, 0.0)
            above = below = zero_vector(values)
            for at in range(0, n_samples, lanes_of(values)):
                difference = scale_a * load(values, a + at) - scale_b * load(values, b + at)
                excess = larger(0, difference)
                above, below = above + excess, below + (excess - difference)
            cost += 4 * lane_sum(above) * lane_sum(below) if mixed else lane_sum(above + below)
            i, j = i + has_a, j + has_b
        costs[edge] = cost
