"""Directions on a graph: fields that rise across it, and the differences of signals along them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from graphhaar.geometry.from_edges.edges import ends
from graphhaar.graphs import GraphArrays

_N_DIRECTIONS = 6


def direction_fields(graph: GraphArrays) -> np.ndarray:
    """A column for each direction: the nodes' places along it, or their hops from a far node."""
    positions = graph.positions
    if positions is not None and not np.isnan(positions[graph.edges]).any():
        varying = np.nan_to_num(positions[:, np.nanmax(positions, 0) > np.nanmin(positions, 0)])
        if varying.shape[1] in (2, 3):
            return varying @ _even_directions(varying.shape[1]).T
    return _hops_from_far_nodes(graph.adjacency())


def slopes(graph: sparse.csr_array, fields: np.ndarray) -> list[sparse.csr_array]:
    """For each field, the matrix that gives a node its mean difference toward rising values."""
    nodes, others = ends(graph)
    rises = fields[others] - fields[nodes]
    norms = np.linalg.norm(rises, axis=1) * graph.sum(axis=1)[nodes]
    rises *= (graph.data / np.where(norms > 0, norms, np.inf))[:, None]
    matrices = []
    for weights in rises.T:
        toward = sparse.csr_array((weights.copy(), graph.indices, graph.indptr), graph.shape)
        matrices.append((toward - sparse.diags_array(toward.sum(axis=1))).astype(np.float32))
    return matrices


def _even_directions(dimension: int) -> np.ndarray:
    """The diagonals of a regular dodecagon, or of an icosahedron."""
    if dimension == 2:
        angles = np.pi * np.arange(_N_DIRECTIONS) / _N_DIRECTIONS
        return np.column_stack([np.cos(angles), np.sin(angles)])
    golden = (1 + np.sqrt(5)) / 2
    return np.array([np.roll([0, sign, golden], turn) for turn in range(3) for sign in (1, -1)])


def _hops_from_far_nodes(adjacency: sparse.csr_array) -> np.ndarray:
    """Each component has its own start: the node that is farthest from those before."""
    _, components = connected_components(adjacency, directed=False)
    lasts = np.bincount(components).cumsum() - 1
    fields, nearest = [], np.full(len(components), np.inf)
    for _ in range(1 + _N_DIRECTIONS):
        starts = np.lexsort((nearest, components))[lasts]
        fields.append(dijkstra(adjacency, indices=starts, unweighted=True, min_only=True))
        nearest = np.minimum(nearest, fields[-1])
    return np.column_stack(fields[1:])  # the first start was arbitrary
