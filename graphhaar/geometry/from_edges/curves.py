"""Evenly spaced nodes on a line or a ring."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from graphhaar.geometry.domains import LINE, RING
from graphhaar.geometry.from_edges.edges import (
    among,
    largest_component,
    mutual,
    share_nearby,
    strongest,
)
from graphhaar.geometry.layout import Layout

_LEAST_MENDED = 40  # edges; chance can thread fewer
_LEAST_UNBROKEN = 0.92  # of the edges; more breaks than that are no accident
_LEAST_FIT = 0.9  # the rows of an image, threaded, leave far more weight stretched


def recover_chain(strengths: sparse.csr_array, may_mend: bool) -> Layout | None:
    """Return a line or a ring if each node's two strongest edges thread nearly all of them.

    ``may_mend`` lets weaker edges close a few breaks. It is a last resort, because the rows of
    an image can be threaded that way too.
    """
    n_nodes = strengths.shape[0]
    chain = mutual(strongest(strengths, 2))
    if may_mend:
        if chain.nnz / 2 < max(_LEAST_MENDED, _LEAST_UNBROKEN * n_nodes):
            return None
        chain = _thread(strengths)
        strengths = strengths.power(2)  # noise broke the chain, so discount its weak edges
    nodes = largest_component(chain)
    if len(nodes) < (0.5 if may_mend else 0.95) * n_nodes:
        return None
    layout = layout_chain(among(chain, nodes))
    fit = share_nearby(among(strengths, nodes), layout.positions)
    return replace(layout, fit=fit).scattered_to(nodes, n_nodes) if fit > _LEAST_FIT else None


def _thread(strengths: sparse.csr_array) -> sparse.csr_array:
    """Join the ends of chains by the strongest edges, closing a loop only round all the nodes."""
    n_nodes = strengths.shape[0]
    edges = sparse.triu(strengths).tocoo()
    far_end = list(range(n_nodes))
    degrees = [0] * n_nodes
    pairs: list[tuple[int, int]] = []
    for edge in np.argsort(-edges.data, kind="stable"):
        a, b = edges.row[edge], edges.col[edge]
        if max(degrees[a], degrees[b]) < 2 and (far_end[a] != b or len(pairs) == n_nodes - 1):
            end_a, end_b = far_end[a], far_end[b]
            far_end[end_a], far_end[end_b] = end_b, end_a
            degrees[a] += 1
            degrees[b] += 1
            pairs.append((a, b))
    chain = sparse.csr_array((np.ones(len(pairs)), tuple(np.transpose(pairs))), strengths.shape)
    return chain + chain.T


def layout_chain(chain: sparse.csr_array) -> Layout:
    """Lay out a graph that is a single path or a single cycle, by walking along it."""
    order, is_closed = walk(chain)
    return _in_order(is_closed, order, fit=1.0)


def walk(chain: sparse.csr_array) -> tuple[np.ndarray, bool]:
    """Return the nodes of a path or a cycle in order, and whether it is a cycle."""
    degrees = np.diff(chain.indptr)
    order = depth_first_order(chain, np.argmin(degrees), return_predecessors=False)
    return order, bool(degrees.min() == 2)


def evenly_spaced(curve: Layout) -> Layout:
    """Keep only the order of the points along a line or a ring."""
    points = curve.positions
    along = np.angle(points @ [1, 1j]) if curve.domain.is_round else points[:, 0]
    return _in_order(curve.domain.is_round, np.argsort(along, kind="stable"), curve.fit)


def _in_order(is_closed: bool, order: np.ndarray, fit: float) -> Layout:
    domain = RING if is_closed else LINE
    return Layout(domain, domain.positions_of(np.argsort(order)[:, None]), fit)
