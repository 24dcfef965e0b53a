"""Recognise a product of paths and cycles: a grid, volume, cylinder or torus."""

import math
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphhaar.geometry.domains import Product
from graphhaar.geometry.from_edges.curves import walk
from graphhaar.geometry.from_edges.edges import ends, select
from graphhaar.geometry.layout import Layout

_MOST_DEGREE = 8  # four dimensions; past that a patch no longer spans two points on each axis


def layout_product(adjacency: sparse.csr_array) -> Layout | None:
    """Return exact sites if a connected graph is such a product, in time linear in its nodes."""
    if np.diff(adjacency.indptr).max() > _MOST_DEGREE:
        return None
    n_axes, axis_of = _axes(adjacency)
    if not 2 <= n_axes <= _MOST_DEGREE // 2:
        return None
    first, second = ends(adjacency)
    steps, closed, n_entries = [], [], 0
    for axis in range(n_axes):
        # Without the edges along an axis, the graph falls into layers, which those edges chain.
        is_along = axis_of == axis
        side, layer = connected_components(select(adjacency, ~is_along), directed=False)
        crossings = layer[first[is_along]], layer[second[is_along]]
        chain = sparse.csr_array((np.ones(is_along.sum()), crossings), (side, side))
        if np.diff(chain.indptr).max() > 2 or chain.diagonal().any():
            return None
        order, is_closed = walk(chain)
        steps.append(np.argsort(order)[layer])
        closed.append(is_closed)
        n_entries += chain.nnz * adjacency.shape[0] // side
    shape = [int(along.max()) + 1 for along in steps]
    if math.prod(shape) != adjacency.shape[0] or n_entries != adjacency.nnz:
        return None
    if np.bincount(np.ravel_multi_index(steps, shape)).max() > 1:
        return None
    domain = Product(tuple(closed))
    return Layout(domain, domain.positions_of(np.column_stack(steps)), 1.0)


def _axes(adjacency: sparse.csr_array) -> tuple[int, np.ndarray]:
    """Count the axes, and return the one along which each entry of ``adjacency.data`` runs.

    Opposite sides of a square run along the same axis. So do two edges that meet without being
    sides of a square.
    """
    degrees, starts = np.diff(adjacency.indptr), adjacency.indptr[:-1]
    first, second = ends(adjacency)
    around = np.full((len(degrees), degrees.max()), -1)
    around[first, np.arange(adjacency.nnz) - starts[first]] = second
    backwards = starts[second] + (around[second] == first[:, None]).argmax(axis=1)
    alike = [(np.arange(adjacency.nnz), backwards)]
    for i, j in combinations(range(degrees.max()), 2):
        nodes = np.flatnonzero(degrees > j)
        a, b = around[nodes, i], around[nodes, j]
        beyond = np.where(around[a] == nodes[:, None], -1, around[a])[:, :, None]
        is_corner = ((beyond == around[b][:, None, :]) & (beyond >= 0)).reshape(len(nodes), -1)
        from_a, from_b = np.divmod(is_corner.argmax(axis=1), degrees.max())
        to_a, to_b, is_square = starts[nodes] + i, starts[nodes] + j, is_corner.any(axis=1)
        alike.append((to_a, np.where(is_square, starts[b] + from_b, to_b)))
        alike.append((to_b, np.where(is_square, starts[a] + from_a, to_a)))
    pairs = np.concatenate(alike, axis=1)
    relation = sparse.csr_array((np.ones(pairs.shape[1], bool), pairs), (adjacency.nnz,) * 2)
    return connected_components(relation, directed=False)
