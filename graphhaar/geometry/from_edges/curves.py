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

_LEAST_THREADED = 0.95  # of the nodes
_LEAST_FIT = 0.9  # the rows of an image, threaded, leave far more weight stretched


def recover_chain(strengths: sparse.csr_array) -> Layout | None:
    """Return a line or a ring if each node's two strongest edges thread nearly all of them."""
    n_nodes = strengths.shape[0]
    chain = mutual(strongest(strengths, 2))
    nodes = largest_component(chain)
    if len(nodes) < _LEAST_THREADED * n_nodes:
        return None
    layout = layout_chain(among(chain, nodes))
    fit = share_nearby(among(strengths, nodes), layout.positions)
    return replace(layout, fit=fit).scattered_to(nodes, n_nodes) if fit > _LEAST_FIT else None


def layout_chain(chain: sparse.csr_array) -> Layout:
    """Lay out a graph that is a single path or a single cycle, by walking along it."""
    order, is_closed = walk(chain)
    return in_order(is_closed, order)


def walk(chain: sparse.csr_array) -> tuple[np.ndarray, bool]:
    """Return the nodes of a path or a cycle in order, and whether it is a cycle."""
    degrees = np.diff(chain.indptr)
    order = depth_first_order(chain, np.argmin(degrees), return_predecessors=False)
    return order, bool(degrees.min() == 2)


def in_order(is_closed: bool, order: np.ndarray) -> Layout:
    domain = RING if is_closed else LINE
    return Layout(domain, domain.positions_of(np.argsort(order)[:, None]), 1.0)
