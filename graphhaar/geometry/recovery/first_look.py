"""Questions that the correlations of a few nodes settle, before all pairs are compared.

Are the columns an image, row by row, just as they stand? Do they follow a given graph, or
stray from their own order? And is a wide table hopeless?
"""

import numpy as np
from scipy import sparse

from graphhaar.geometry.domains import PLANE
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.recovery.correlation import DUPLICATE, Readings, least_correlation

_N_PROBES = 128  # shares come out within about 0.04
_FEWEST_PROBES = 12  # with neighbours, for a share of them to mean anything
_LEAST_TOUCHING = 0.74  # a series has 0.5 and a volume 0.67; even coarse images have about 0.8
_WIDE = 512  # nodes; narrower tables take little time in any case
_LEAST_CONNECTED = 0.08  # half the share that the smallest part with a layout has
_LEAST_MUTUAL = 0.5  # geometries have over 0.8, and gene expression about 0.35
_N_LISTED = 12  # two rings of neighbours in a plane


class FirstLook:
    """The best correlated partners of some evenly spread nodes."""

    def __init__(self, readings: Readings) -> None:
        self._readings = readings
        n_nodes = len(readings.nodes)
        self._probes = np.linspace(0, n_nodes - 1, min(n_nodes, _N_PROBES)).astype(np.int64)
        self._partners, self._correlations = self._best(self._probes, 4)
        # About the most that chance gives among so many nodes.
        self._chance = least_correlation(readings.n_samples, np.sqrt(2 * np.log(n_nodes)))

    def as_image(self, n_columns: int) -> Layout | None:
        """The grid, of some width, on which nearly every probe touches its four best partners."""
        is_clear = self._correlations[:, 3] > self._chance
        is_clear &= self._readings.is_reliable[self._probes]
        widths = np.arange(3, n_columns // 3 + 1)
        widths = widths[n_columns % widths == 0]
        if is_clear.sum() < max(_FEWEST_PROBES, len(is_clear) / 4) or not len(widths):
            return None
        nodes = self._readings.nodes
        own = np.divmod(nodes[self._probes[is_clear], None, None], widths)
        other = np.divmod(nodes[self._partners[is_clear], None], widths)
        touching = (np.abs(np.subtract(own, other)).max(axis=0) <= 1).mean(axis=(0, 1))
        if touching.max() < _LEAST_TOUCHING:
            return None
        row, column = np.divmod(np.arange(n_columns), widths[touching.argmax()])
        return Layout(PLANE, np.column_stack([column, -row]) * 1.0, float(touching.max()))

    def follows(self, adjacency: sparse.csr_array) -> bool:
        """Whether a probe's best partner is nearly always one of its neighbours."""
        nodes = self._readings.nodes
        weights = adjacency[nodes[self._probes], nodes[self._partners[:, 0]]]
        return bool(np.mean(weights > 0) >= _LEAST_TOUCHING)

    def strays_from_order(self) -> bool:
        """Whether most probes have a clear best partner that is not the next column either way."""
        nodes = self._readings.nodes
        is_far = abs(nodes[self._probes] - nodes[self._partners[:, 0]]) > 1
        is_clear = self._correlations[:, 0] > self._chance
        return bool(2 * np.sum(is_far & is_clear) > len(is_far))

    def is_hopeless(self) -> bool:
        """Whether a wide table's columns have no partners, or mostly follow a few hubs.

        In a geometry nearness is mutual: a node is among the nearest of its two nearest.
        """
        if len(self._readings.nodes) <= _WIDE:
            return False
        is_connected = self._correlations[:, 1] > self._chance
        if is_connected.mean() < _LEAST_CONNECTED:
            return True
        listed, _ = self._best(self._partners[is_connected, :2].ravel(), _N_LISTED)
        probes = self._probes[is_connected, None, None]
        is_mutual = (listed.reshape(-1, 2, _N_LISTED) == probes).any(axis=2).all(axis=1)
        is_mutual |= self._correlations[is_connected, 0] > DUPLICATE  # copies crowd the lists
        return bool(is_mutual.mean() < _LEAST_MUTUAL)

    def _best(self, nodes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The partners of these nodes and their correlations, best first."""
        rows = self._readings.rows
        negated = -rows[nodes] @ rows.T
        own = np.arange(len(nodes))[:, None]
        negated[own, nodes[:, None]] = np.inf
        best = np.argpartition(negated, count - 1)[:, :count]
        best = best[own, np.argsort(negated[own, best])]
        return best, -negated[own, best]
