"""Ever coarser copies of a graph: each joins the matched pairs of the one below."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from graphhaar.checks.require import require, require_indices
from graphhaar.geometry.from_edges.edges import ends, select, strongest
from graphhaar.matching import match_edges
from graphhaar.scattering.neighbors.step import Neighbors

# Joining pairs halves the nodes of any graph, but the edges only of a flat one. With this bound
# on what each set keeps, they halve too.
_EDGES_OF_A_SET = 12


@dataclass(frozen=True, eq=False)
class Pyramid:
    """Level 0 is the graph itself, and the last level has one set.

    Attributes
    ----------
    graphs : tuple of sparse matrices
        For each level, the weights between its sets.
    parents : tuple of ndarray
        For each level but the last, the set of the next level that holds each of its own.

    Examples
    --------
    >>> path = sparse.eye_array(5, k=1) + sparse.eye_array(5, k=-1)
    >>> Pyramid.of(path.tocsr()).labels(1).tolist()
    [0, 0, 1, 1, 1]
    """

    graphs: tuple[sparse.csr_array, ...]
    parents: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, adjacency: sparse.csr_array) -> Self:
        graphs, parents, sizes = [_in_single_precision(adjacency)], [], np.ones(adjacency.shape[0])
        while len(sizes) > 1:
            parents.append(_join(graphs[-1], sizes))
            graphs.append(_between_sets(graphs[-1], parents[-1]))
            sizes = np.bincount(parents[-1], sizes)
        return cls(tuple(graphs), tuple(parents))

    @property
    def n_sets(self) -> list[int]:
        return [graph.shape[0] for graph in self.graphs]

    def level_with(self, n_sets: float) -> int:
        """The level whose number of sets is nearest, as a ratio."""
        return int(np.abs(np.log(np.divide(self.n_sets, n_sets))).argmin())

    def labels(self, level: int) -> np.ndarray:
        """For each node, the number of its set at ``level``."""
        labels = np.arange(self.n_sets[0])
        for parents in self.parents[:level]:
            labels = parents[labels]
        return labels

    @cached_property
    def neighbors(self) -> list[Neighbors]:
        return [Neighbors.of(graph) for graph in self.graphs]

    @cached_property
    def averages(self) -> list[sparse.csr_array]:
        """The matrices that take values up from each level. Every node counts alike."""
        return list(self._averages())

    def _averages(self) -> Iterator[sparse.csr_array]:
        sizes: np.ndarray = np.ones(self.n_sets[0])
        for parents in self.parents:
            totals = np.bincount(parents, sizes)
            shares = (sizes / totals[parents]).astype(np.float32)
            yield sparse.csr_array((shares, (parents, np.arange(len(parents)))))
            sizes = totals

    def check(self) -> None:
        require(len(self.graphs) == len(self.parents) + 1, "the pyramid")
        for graph in self.graphs:
            require(type(graph) is sparse.csr_array, "the pyramid")
            require(graph.shape[0] == graph.shape[1] > 0, "the pyramid")
            require(((graph.data > 0) & (graph.data <= 1)).all(), "the weights")
        for parents, below, above in zip(self.parents, self.n_sets, self.n_sets[1:], strict=False):
            require_indices(parents, (below,), above, "parents")
            require(len(np.unique(parents)) == above < below, "parents")


def _join(graph: sparse.csr_array, sizes: np.ndarray) -> np.ndarray:
    """Number the sets of the next level. There are at most half as many, rounded up."""
    edges = sparse.triu(graph).tocoo()
    closeness = edges.data / (sizes[edges.row] * sizes[edges.col])  # small sets choose first
    pairs = match_edges(len(sizes), np.transpose(edges.coords), -closeness, "greedy").pairs
    leaders = np.arange(len(sizes))
    leaders[pairs[:, 1]] = pairs[:, 0]

    # All the neighbours of a set that is left over are in pairs. It joins the closest.
    has_edges = np.diff(graph.indptr) > 0
    left = np.setdiff1d(np.flatnonzero(has_edges), pairs)
    pair_sizes = np.bincount(leaders, sizes)[leaders]
    leaders[left] = leaders[strongest(graph[left].multiply(1 / pair_sizes).tocsr(), 1).indices]

    # A set without edges is a whole component. These pair with each other, in their order.
    whole = np.flatnonzero(~has_edges)
    leaders[whole[1::2]] = whole[:-1:2]
    return np.unique(leaders, return_inverse=True)[1]


def _between_sets(graph: sparse.csr_array, parents: np.ndarray) -> sparse.csr_array:
    first, second = (parents[end] for end in ends(graph))
    weights = np.where(first == second, 0, graph.data)
    summed = sparse.csr_array((weights, (first, second)), (parents.max() + 1,) * 2)
    kept = strongest(summed, _EDGES_OF_A_SET)
    return _in_single_precision(kept.maximum(kept.T).tocsr())


def _in_single_precision(graph: sparse.csr_array) -> sparse.csr_array:
    """Only the ratios of weights matter. One too small to be held is no edge."""
    scaled = graph.astype(np.float64)
    scaled.data /= scaled.data.max(initial=0) or 1
    return select(scaled, scaled.data >= np.finfo(np.float32).tiny).astype(np.float32)
