"""Positions that cannot be meant, such as the -9999 that stands for "unknown"."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy import sparse

from graphhaar.geometry.layout import Layout

_FEWEST_NODES = 10  # among fewer, no position is far enough from "the others" to be doubted
_MOST_WILD = 0.02  # of the nodes, at each end of each axis
_FARTHEST = 3  # widths of the others' box; in a geometric series the last lies about one beyond


def find_wild(positions: np.ndarray) -> np.ndarray:
    """Return the few nodes that lie far outside the box round all the others."""
    axes = np.sort(positions.T)  # NaN comes last
    n_placed = np.count_nonzero(~np.isnan(axes[0]))
    if n_placed < _FEWEST_NODES:
        return np.empty(0, np.int64)
    n_doubted = max(1, int(_MOST_WILD * n_placed))
    low, high = axes[:, n_doubted], axes[:, n_placed - 1 - n_doubted]
    margin = _FARTHEST * (high - low).max() or np.inf
    return np.unique(np.nonzero((positions < low - margin) | (positions > high + margin))[0])


def put_back(layout: Layout, nodes: np.ndarray, adjacency: sparse.csr_array) -> Layout:
    """Give each of the nodes the free lattice site at which most lines of its neighbours point."""
    if not (layout.domain.is_flat and layout.is_regular):
        return layout
    positions = layout.positions.copy()
    sites = np.full_like(positions, np.nan)
    sites[layout.placed] = layout.surface.points
    taken = set(map(tuple, layout.surface.points.tolist()))

    def placed_beside(node: int) -> np.ndarray:
        beside = adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]
        return beside[~np.isnan(sites[beside, 0])]

    for node in nodes.tolist():
        lines = [(near, far) for near in placed_beside(node) for far in placed_beside(near)]
        ends = [tuple((2 * sites[near] - sites[far]).tolist()) for near, far in lines]
        if votes := Counter(site for site in ends if site not in taken):
            site = votes.most_common(1)[0][0]
            near, far = lines[ends.index(site)]
            positions[node], sites[node] = 2 * positions[near] - positions[far], site
            taken.add(site)
    return replace(layout, positions=positions)
