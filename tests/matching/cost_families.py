"""Seeded families of costs, for the tests of matching and for its benchmarks."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist


def mirrored(matrix):
    upper = np.triu(matrix, 1).astype(float)
    return upper + upper.T


def distances(points, metric="euclidean"):
    return cdist(points, points, metric)


def odd_clusters(n_nodes, rng):
    """Far-apart clusters of 31 points, so that near neighbours alone hold no perfect matching."""
    centres = rng.random((n_nodes // 31 + 1, 2))
    points = centres[np.arange(n_nodes) // 31] + rng.normal(0, 0.003, (n_nodes, 2))
    return distances(rng.permutation(points))


def outer(operation, values):
    return operation.outer(values, values)


DENSE = {
    "uniform": lambda n, rng: mirrored(rng.random((n, n))),
    "odd clusters": odd_clusters,
    "plane": lambda n, rng: distances(rng.random((n, 2))),
    "line": lambda n, rng: distances(rng.random((n, 1))),
    "50 dimensions": lambda n, rng: distances(rng.normal(size=(n, 50))),
    "farthest": lambda n, rng: -distances(rng.random((n, 2))),
    "all equal": lambda n, rng: np.ones((n, n)),
    "three values": lambda n, rng: mirrored(rng.integers(3, size=(n, n))),
    "repeated points": lambda n, rng: distances(rng.integers(5, size=(n, 2)), "cityblock"),
    "sums": lambda n, rng: outer(np.add, rng.random(n)),
    "products": lambda n, rng: outer(np.multiply, rng.random(n)),
    "maxima": lambda n, rng: outer(np.maximum, rng.random(n)),
    "minima": lambda n, rng: outer(np.minimum, rng.random(n)),
}


def grid(n_nodes, rng):
    """Points jittered about a grid of 2:5 sides, and the edges to their four neighbours."""
    height = max(1, round((0.4 * n_nodes) ** 0.5))
    nodes = np.arange(n_nodes)
    down, right = nodes[:-1][nodes[1:] % height > 0], nodes[:-height]
    edges = np.vstack([np.c_[down, down + 1], np.c_[right, right + height]])
    return np.column_stack(np.divmod(nodes, height)) + rng.normal(0, 0.2, (n_nodes, 2)), edges


def nearest(n_nodes, rng, n_neighbors=8):
    """Uniform points in no order, and the edges to their nearest neighbours."""
    points = rng.random((n_nodes, 2))
    ranks = range(2, min(n_neighbors + 1, n_nodes) + 1)
    neighbors = KDTree(points).query(points, ranks)[1]
    return points, distinct(np.c_[np.arange(n_nodes).repeat(len(ranks)), neighbors.ravel()])


def scarce(n_nodes, rng):
    """Random edges, three a node on average: many components and no perfect matching."""
    return rng.random((n_nodes, 2)), distinct(rng.integers(n_nodes, size=(3 * n_nodes // 2, 2)))


def hubs(n_nodes, rng):
    """Random edges with one end drawn from a heavy tail: stars joined to each other."""
    ends = (n_nodes * rng.random(2 * n_nodes) ** 6).astype(int)
    return rng.random((n_nodes, 2)), distinct(np.c_[ends, rng.integers(n_nodes, size=len(ends))])


def distinct(edges):
    low, high = edges.min(axis=1), edges.max(axis=1)
    stride = high.max() + 1
    return np.column_stack(np.divmod(np.unique((low * stride + high)[low < high]), stride))


GRAPHS = {"grid": grid, "8 nearest": nearest, "scarce": scarce, "hubs": hubs}
EDGE_COSTS = {
    "random": lambda offsets, rng: rng.random(len(offsets)),
    "euclidean": lambda offsets, rng: np.linalg.norm(offsets, axis=1),
    "three values": lambda offsets, rng: rng.integers(3, size=len(offsets)).astype(float),
    "all equal": lambda offsets, rng: np.ones(len(offsets)),
}


def sparse_costs(graph, costs, n_nodes, rng):
    """A symmetric sparse matrix."""
    points, edges = GRAPHS[graph](n_nodes, rng)
    left, right = edges.T
    values = EDGE_COSTS[costs](points[left] - points[right], rng)
    entries = np.r_[values, values], (np.r_[left, right], np.r_[right, left])
    return sparse.csr_array(entries, shape=(n_nodes, n_nodes))


def edge_list(matrix):
    """The arguments of ``match_edges`` for a dense or sparse matrix."""
    if sparse.issparse(matrix):
        upper = sparse.triu(matrix, 1)
        return matrix.shape[0], np.c_[upper.row, upper.col], upper.data
    is_allowed = np.triu(matrix < np.inf, 1)
    return len(matrix), np.argwhere(is_allowed), matrix[is_allowed]
