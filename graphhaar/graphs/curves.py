"""Evenly spaced nodes on a line or a ring."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from graphhaar.graphs.layout import Layout


def layout_chain(chain: sparse.csr_array) -> Layout:
    """Lay out a graph that is a single path or a single cycle, by walking along it."""
    degrees = np.diff(chain.indptr)
    order = depth_first_order(chain, np.argmin(degrees), return_predecessors=False)
    return _in_order("ring" if degrees.min() == 2 else "line", order, fit=1.0)


def evenly_spaced(curve: Layout) -> Layout:
    """Keep only the order of the points along a line or a ring."""
    points = curve.positions
    along = np.angle(points @ [1, 1j]) if curve.is_round else points[:, 0]
    return _in_order(curve.kind, np.argsort(along, kind="stable"), curve.fit)


def _in_order(kind: str, order: np.ndarray, fit: float) -> Layout:
    places = np.argsort(order).astype(np.float64)
    if kind == "line":
        return Layout(kind, places[:, None], fit)
    angles = 2 * np.pi * places / len(places)
    return Layout(kind, np.column_stack([np.cos(angles), np.sin(angles)]), fit)
