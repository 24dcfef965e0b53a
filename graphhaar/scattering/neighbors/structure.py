"""Signals that a graph's edges alone give its nodes. None depends on how the nodes are numbered.

The graph is undirected and simple, and its weights are not read.
"""

from typing import NamedTuple

import numpy as np

from graphhaar.checks.require import require_count
from graphhaar.runtime.kernel import kernel
from graphhaar.scattering.neighbors.step import Neighbors

STRUCTURE = "degree", "clustering", "triangles", "squares", "two_steps", "three_steps", "cycle"

_LARGEST_LIMIT = 4096  # in a saved model


class Search(NamedTuple):
    """How far :func:`structure` looks around each node. A fitted model keeps its own."""

    n_steps: int = 4  # so cycles of up to 8 nodes are found
    most_edges: int = 128  # in one step; a hub's neighbours would each cross it whole

    def check(self) -> None:
        for limit in self:
            require_count(limit, 1, _LARGEST_LIMIT, "the search")


def structure(graph: Neighbors, search: Search | None = None) -> np.ndarray:
    """A row for each node and a float64 column for each name in :data:`STRUCTURE`.

    Counts are given as ``log(1 + count)``, and the shortest cycle through the node as 3 over its
    length, or 0. Where a search around the node would cross too many edges, the nodes at two or
    three steps are counted once for each walk to them, and only cycles of 3 or 4 are found.
    """
    degrees, search = np.diff(graph.starts), search or Search()
    triangles, squares = _count_short_cycles(graph.starts, graph.others)
    two_steps, three_steps, lengths = _search_around(graph.starts, graph.others, *search)
    lengths = np.select([triangles > 0, squares > 0], [3, 4], lengths)
    clustering = 2 * triangles / np.maximum(degrees * (degrees - 1), 1)
    counts = np.log1p([triangles, squares, two_steps, three_steps])
    return np.column_stack([np.log1p(degrees), clustering, *counts, 3 / lengths])


@kernel
def _count_short_cycles(starts: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The triangles and squares through each node, exactly.

    Each cycle is found from its node of highest degree, as in Chiba and Nishizeki (1985). An edge
    then costs the smaller degree of its two ends, so hubs are cheap.
    """
    n_nodes = len(starts) - 1
    ranks = np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        ranks[node] = (starts[node + 1] - starts[node]) * n_nodes + node
    triangles, squares = np.zeros(n_nodes), np.zeros(n_nodes)
    n_walks = np.zeros(n_nodes, np.int64)  # of two steps from the top, through lower ranks
    ends = np.empty(n_nodes, np.int32)
    for top in range(n_nodes):
        n_ends = 0
        for middle in others[starts[top] : starts[top + 1]]:
            if ranks[middle] < ranks[top]:
                for edge in range(starts[middle], starts[middle + 1]):
                    end = others[edge]
                    if ranks[end] < ranks[top]:
                        ends[n_ends] = end
                        n_ends += n_walks[end] == 0
                        n_walks[end] += 1
        for middle in others[starts[top] : starts[top + 1]]:
            if ranks[middle] < ranks[top]:
                triangles[middle] += n_walks[middle]
                triangles[top] += n_walks[middle] / 2
                other_ways = 0
                for edge in range(starts[middle], starts[middle + 1]):
                    other_ways += max(n_walks[others[edge]] - 1, 0)
                squares[middle] += other_ways
        for end in ends[:n_ends]:
            pairs = n_walks[end] * (n_walks[end] - 1) // 2
            squares[top] += pairs
            squares[end] += pairs
            n_walks[end] = 0
    return triangles, squares


@kernel
def _search_around(
    starts: np.ndarray, others: np.ndarray, n_steps: int, most_edges: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many nodes lie two and three steps from each node, and its shortest cycle.

    A step of the search is taken whole or not at all, so the order of neighbours decides nothing.
    """
    n_nodes = len(starts) - 1
    two_steps, three_steps = _count_walks(starts, others)
    lengths = np.full(n_nodes, np.inf)
    queue = np.empty(n_nodes, np.int32)
    seen_from = np.full(n_nodes, -1, np.int32)
    distances = np.empty(n_nodes, np.int32)
    branches = np.empty(n_nodes, np.int32)  # the neighbour of the root that led to each node
    for root in range(n_nodes):
        seen_from[root] = root
        begin = end = n_edges = 0
        for node in others[starts[root] : starts[root + 1]]:
            seen_from[node], distances[node], branches[node] = root, 1, node
            queue[end] = node
            end += 1
            n_edges += starts[node + 1] - starts[node]
        for distance in range(2, n_steps + 1):
            if n_edges > most_edges:
                break
            frontier = queue[begin:end]
            begin, n_edges = end, 0
            for node in frontier:
                for edge in range(starts[node], starts[node + 1]):
                    other = others[edge]
                    if seen_from[other] != root:
                        seen_from[other], distances[other] = root, distance
                        branches[other] = branches[node]
                        queue[end] = other
                        end += 1
                        n_edges += starts[other + 1] - starts[other]
                    elif other != root and branches[other] != branches[node]:
                        lengths[root] = min(lengths[root], distance + distances[other])
            if distance == 2:
                two_steps[root] = end - begin
            elif distance == 3:
                three_steps[root] = end - begin
    return two_steps, three_steps, lengths


@kernel
def _count_walks(starts: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The walks of two and of three steps from each node that never turn straight back."""
    n_nodes = len(starts) - 1
    two_steps, three_steps = np.zeros(n_nodes), np.zeros(n_nodes)
    for node in range(n_nodes):
        for other in others[starts[node] : starts[node + 1]]:
            two_steps[node] += starts[other + 1] - starts[other] - 1
    for node in range(n_nodes):
        degree = starts[node + 1] - starts[node]
        for other in others[starts[node] : starts[node + 1]]:
            three_steps[node] += two_steps[other] - (degree - 1)
    return two_steps, three_steps
