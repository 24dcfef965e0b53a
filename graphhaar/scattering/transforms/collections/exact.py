"""Exact words: each node's neighbourhood as one hash, by Weisfeiler and Lehman's refinement."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.scattering.transforms.collections.hashing import scramble


def refined_colors(
    graphs: GraphBatch, colors: np.ndarray, arc_colors: np.ndarray, n_rounds: int
) -> Iterator[np.ndarray]:
    """Yield ``colors``, and then each round's hash of a node's colour with those at its arcs."""
    yield colors
    for _ in range(n_rounds):
        around = scramble(colors)
        np.add.at(around, graphs.sources, scramble(colors[graphs.targets] + arc_colors, 1))
        np.add.at(around, graphs.targets, scramble(colors[graphs.sources] + arc_colors, 2))
        colors = scramble(around, 3)
        yield colors


def count_colors(
    graphs: GraphBatch, rounds: list[np.ndarray], weights: np.ndarray, n_columns: int
) -> sparse.csr_array:
    """How many nodes of each graph have each colour, times the weight of its round."""
    columns = (np.column_stack(rounds) % n_columns).astype(np.int32).ravel()
    entries = np.tile(weights.astype(np.float32), graphs.n_nodes)
    starts = graphs.node_starts * len(rounds)
    counts = sparse.csr_array((entries, columns, starts), shape=(len(graphs), n_columns))
    counts.sum_duplicates()
    return counts


@dataclass(frozen=True)
class MinMaxKernel:
    """``Σ min(x, y) / Σ max(x, y)`` between rows of sparse counts; two empty rows give 1."""

    name = "min-max"

    def __call__(self, rows: sparse.csr_array, others: sparse.csr_array) -> np.ndarray:
        if rows.shape[1] != others.shape[1]:
            raise ValueError(f"Rows of {rows.shape[1]} and {others.shape[1]} columns cannot meet.")
        if rows.shape[0] < others.shape[0]:  # the fewer rows are the quicker to sort by word
            return np.ascontiguousarray(self(others, rows).T)
        rows, by_word = sparse.csr_array(rows), sparse.csc_array(others)
        matrix = np.zeros((rows.shape[0], others.shape[0]), np.float32)
        totals = kernel_input(others.sum(axis=1), np.float32)
        _min_max(*_parts(rows), *_parts(by_word), totals, matrix)
        return matrix


def _parts(table: sparse.csr_array | sparse.csc_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        kernel_input(table.indptr, np.int64),
        kernel_input(table.indices, np.int32),
        kernel_input(table.data, np.float32),
    )


@kernel(allocates=False)
def _min_max(
    row_starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    word_starts: np.ndarray,
    others: np.ndarray,
    other_counts: np.ndarray,
    other_totals: np.ndarray,
    matrix: np.ndarray,
) -> None:
    for row in range(len(matrix)):
        shared, total = matrix[row], np.float32(0)
        for entry in range(row_starts[row], row_starts[row + 1]):
            word, count = words[entry], counts[entry]
            total += count
            for at in range(np.uint64(word_starts[word]), np.uint64(word_starts[word + 1])):
                shared[np.uint32(others[at])] += min(count, other_counts[at])
        for other in range(len(shared)):
            either = total + other_totals[other] - shared[other]
            shared[other] = shared[other] / either if either > 0 else np.float32(1)
