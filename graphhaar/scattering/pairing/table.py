"""The table of a structured layer: a row for each set of nodes, a column for each q."""

from dataclasses import dataclass

import numpy as np

from graphhaar.scattering.engine.circuit import PRUNED, Butterflies
from graphhaar.scattering.pairing.partition import Partition, parent_sets


@dataclass(frozen=True)
class Table:
    """Where each coefficient of a layer is kept. Entries are sorted by row, then column.

    Only the coefficients that exist have an entry, so there are never more than nodes.
    """

    sizes: np.ndarray  # nodes in each row's set
    rows: np.ndarray
    columns: np.ndarray
    cells: np.ndarray

    @classmethod
    def of_nodes(cls, n_nodes: int) -> "Table":
        nodes = np.arange(n_nodes)
        return cls(np.ones_like(nodes), nodes, np.zeros_like(nodes), nodes)

    def pair_rows(
        self, pairs: np.ndarray, max_order: int | None = None
    ) -> tuple["Table", Butterflies]:
        """Return the next layer's table, and the butterflies that compute it in place.

        A column q that both rows have gives 2q and 2q + 1. Any other moves to 2q unchanged.
        """
        parents = parent_sets(pairs, len(self.sizes))
        by_parent = np.argsort(parents[self.rows] << 32 | self.columns, kind="stable")
        rows, columns, cells = self.rows[by_parent], self.columns[by_parent], self.cells[by_parent]
        sizes, rows = self.sizes[rows], parents[rows]

        left = np.flatnonzero((rows[1:] == rows[:-1]) & (columns[1:] == columns[:-1]))
        shared = np.column_stack([left, left + 1])
        weights = np.sqrt(sizes[shared] / sizes[shared].sum(axis=1, keepdims=True))
        butterflies = Butterflies.in_place(cells[shared], weights)
        columns = 2 * columns
        columns[left + 1] += 1

        kept = np.bitwise_count(columns) <= (64 if max_order is None else min(max_order, 64))
        butterflies.cells[~kept[left + 1], 3] = PRUNED
        sizes = np.bincount(parents, self.sizes).astype(np.int64)
        return Table(sizes, rows[kept], columns[kept], cells[kept]), butterflies


def top_table(partition: Partition, max_order: int | None) -> tuple[Table, Butterflies]:
    """The partition's last table, and all the butterflies that lead to it from the nodes."""
    table, layers = Table.of_nodes(partition.n_nodes), []
    for pairs in partition.pairs:
        table, butterflies = table.pair_rows(pairs, max_order)
        layers.append(butterflies)
    return table, Butterflies.join(layers)


def scales_of(column: int, depth: int) -> tuple[int, ...]:
    """The levels at which a coefficient took an absolute difference: the 1 bits of its column."""
    return tuple(level for level in range(1, depth + 1) if column >> (depth - level) & 1)
