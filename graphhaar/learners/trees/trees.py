"""A sum of decision trees as flat arrays, and the kernel that walks them."""

from dataclasses import dataclass

import numpy as np

from graphhaar.checks.require import (
    require,
    require_count,
    require_floats,
    require_indices,
    require_shape,
)
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import run_blocks, slices

_ROWS_PER_BLOCK = 1024  # so that a block stays in the cache from one tree to the next


@dataclass(frozen=True, eq=False)
class Trees:
    """Each tree adds the values of one leaf to some scores. All trees' nodes are in one list.

    A row goes to a node's second child if its feature exceeds the threshold. Children come later
    in the list than their parent, and a leaf's are 0.
    """

    n_columns: int
    intercept: np.ndarray
    roots: np.ndarray  # of each tree
    outputs: np.ndarray  # the first score that each tree adds to
    children: np.ndarray  # of each node, as are all that follow
    features: np.ndarray
    thresholds: np.ndarray
    missing_goes_right: np.ndarray
    values: np.ndarray  # equally many for each node, end to end
    description = "trees"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.n_columns, len(self.intercept)

    def scores(self, table: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """A row of scores for each row of ``table``, which is read as float32 and may hold NaN."""
        if table.ndim != 2 or table.shape[1] != self.n_columns:
            raise ValueError(f"Expected {self.n_columns} columns, got the shape {table.shape}.")
        scores = np.tile(self.intercept.astype(np.float64), (len(table), 1))
        indices = self.roots, self.outputs, self.children, self.features
        trees = (
            *(kernel_input(each, np.uint32) for each in indices),
            kernel_input(self.thresholds, np.float64),
            kernel_input(self.missing_goes_right, np.bool_),
            kernel_input(self.values.reshape(len(self.children), -1), np.float64),
        )

        def fill(rows: slice) -> None:
            _add_leaves(kernel_input(table[rows], np.float32), scores[rows], *trees)

        run_blocks(fill, slices(len(table), _ROWS_PER_BLOCK), n_jobs)
        return scores

    def check(self) -> None:
        require_count(self.n_columns, 1, 2**31, "n_columns")
        require_floats(self.intercept, (None,), "intercept")
        require_floats(self.values, (None,), "values")
        n_nodes = len(self.children)
        require(n_nodes and len(self.values) % n_nodes == 0, "values")
        n_firsts = len(self.intercept) - len(self.values) // n_nodes + 1
        require_indices(self.roots, (None,), n_nodes, "roots")
        require_indices(self.outputs, self.roots.shape, n_firsts, "outputs")
        require_indices(self.features, (n_nodes,), self.n_columns, "features")
        require_indices(self.children, (n_nodes, 2), n_nodes, "children")
        leads_on = (self.children > np.arange(n_nodes)[:, None]).all(axis=1)
        require((leads_on | ~self.children.any(axis=1)).all(), "children")  # so every walk ends
        require_shape(self.missing_goes_right, (n_nodes,), "missing_goes_right")
        require_shape(self.thresholds, (n_nodes,), "thresholds")
        require(not np.isnan(self.thresholds).any(), "thresholds")  # infinity splits off NaN


@kernel
def _add_leaves(
    table: np.ndarray,
    scores: np.ndarray,
    roots: np.ndarray,
    outputs: np.ndarray,
    children: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    missing_goes_right: np.ndarray,
    values: np.ndarray,
) -> None:
    """All rows go down a level together, so that no step waits on a branch or on the last one.

    Keeping a list of the rows that still walk is slow, and pays only once most have arrived.
    """
    places = np.empty(len(table), np.uint32)
    walking = np.empty(len(table), np.uint32)  # the rows that have not reached a leaf
    for tree in range(len(roots)):
        places[:] = roots[tree]
        n_walking = len(table) if children[roots[tree], 0] else 0
        while 4 * n_walking > len(table):
            n_walking = 0
            for row in range(len(table)):
                node = places[row]
                value = table[row, features[node]]
                is_right = (value > thresholds[node]) | (np.isnan(value) & missing_goes_right[node])
                child = children[node, np.uint32(is_right)]
                places[row] = max(child, node)  # a leaf's children are 0
                n_walking += children[max(child, node), 0] != 0
        if n_walking:
            n_walking = 0
            for row in range(len(table)):
                walking[n_walking] = row
                n_walking += children[places[row], 0] != 0
        while n_walking:
            n_left = 0
            for index in range(n_walking):
                row = walking[index]
                node = places[row]
                value = table[row, features[node]]
                is_right = (value > thresholds[node]) | (np.isnan(value) & missing_goes_right[node])
                child = children[node, np.uint32(is_right)]
                places[row], walking[n_left] = child, row
                n_left += children[child, 0] != 0
            n_walking = n_left
        for place in range(values.shape[1]):
            for row in range(len(table)):
                scores[row, outputs[tree] + place] += values[places[row], place]
