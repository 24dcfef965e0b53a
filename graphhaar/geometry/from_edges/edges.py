"""Pick and measure the edges of a graph held as a symmetric sparse matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from graphhaar.geometry.from_edges.stress import distances


def select(graph: sparse.csr_array, is_kept: np.ndarray) -> sparse.csr_array:
    """Keep the entries that a mask over ``graph.data`` marks."""
    kept = graph.copy()
    kept.data[~is_kept] = 0
    kept.eliminate_zeros()
    return kept


def ends(graph: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the column of each entry of ``graph.data``."""
    return np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr)), graph.indices


def ranks(graph: sparse.csr_array) -> np.ndarray:
    """Return the place of each entry in its row, from 0 for the largest."""
    rows, _ = ends(graph)
    places = np.empty(graph.nnz, np.int64)
    places[np.lexsort((-graph.data, rows))] = np.arange(graph.nnz) - graph.indptr[rows]
    return places


def strongest(graph: sparse.csr_array, count: int) -> sparse.csr_array:
    """Keep the ``count`` largest entries of each row; the result need not be symmetric."""
    return select(graph, ranks(graph) < count)


def mutual(graph: sparse.csr_array) -> sparse.csr_array:
    """Keep the edges that both ends list."""
    return graph.minimum(graph.T).tocsr()


def among(graph: sparse.csr_array, nodes: np.ndarray) -> sparse.csr_array:
    """Return the subgraph on ``nodes``, renumbered in that order."""
    return graph[nodes][:, nodes]


def links(graph: sparse.csr_array) -> sparse.csr_array:
    """Give every edge the value 1."""
    ones = graph.tocsr(copy=True)
    ones.data = (ones.data > 0).astype(np.float64)
    ones.eliminate_zeros()
    return ones


def with_diagonals(graph: sparse.csr_array) -> sparse.csr_array:
    """Return lengths: 1 for each edge and √2 across each square, so that a mesh cannot shear."""
    one_step = links(graph)
    is_across = (one_step @ one_step >= 2) > (one_step + sparse.eye_array(graph.shape[0]) > 0)
    return (one_step + np.sqrt(2) * is_across).tocsr()


def components(graph: sparse.csr_array, least_size: float) -> list[np.ndarray]:
    """Return the nodes of each connected component of at least that size, largest first."""
    _, labels = connected_components(graph, directed=False)
    sizes = np.bincount(labels)
    by_size = np.argsort(-sizes, kind="stable")
    return [np.flatnonzero(labels == label) for label in by_size[sizes[by_size] >= least_size]]


def largest_component(graph: sparse.csr_array) -> np.ndarray:
    _, labels = connected_components(graph, directed=False)
    return np.flatnonzero(labels == np.bincount(labels).argmax())


def share_nearby(graph: sparse.csr_array, points: np.ndarray) -> float:
    """Return the share of edge weight that joins a node to one of its nearest points.

    That means eight points, or twice as many as the node has strong edges if that is more, but
    too few in a small graph for chance to reach a high share.
    """
    n_strong = np.median(graph.sum(axis=1) ** 2 / (graph.power(2).sum(axis=1) + 1e-300))
    n_nearest = int(max(n_strong, 2, min(max(8, 2 * n_strong), len(points) / 5)))
    radii = KDTree(points).query(points, k=[n_nearest + 1])[0][:, 0]
    first, second = ends(graph)
    is_nearby = distances(points, first, second, is_round=False) <= 1.05 * radii[first]
    return float(graph.data[is_nearby].sum() / max(graph.data.sum(), 1e-300))
