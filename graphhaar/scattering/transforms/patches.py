"""A dyadic patch at every point of a lattice, and the sparse matrices that lead to and from it.

A patch pairs along each axis in turn, at distances 1, 1, 2, 2, 4, 4, ... Overlapping patches share
their lower layers, so each coefficient is computed once for all positions, as a *map*. Pairing
joins a map with a shifted view of itself: one butterfly over one long run of cells.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from graphhaar.geometry.surfaces import ROUNDING, Chart, Surface, averages, pairs_within
from graphhaar.scattering.engine.circuit import PRUNED, Butterflies, Stage, Sums

_MOST_CELLS = 1 << 27  # in all maps: 8 GB for each thread


class WindowShape(NamedTuple):
    """A Gaussian. By default neighbours cross at two thirds of the peak, and it is cut at 4%."""

    width: float = 0.55  # the standard deviation, as a share of the distance to the next window
    reach: float = 2.5  # in standard deviations


def patch_shape(depth: int, dimension: int) -> np.ndarray:
    """How many points a patch spans along each axis."""
    return 1 << np.bincount(np.arange(depth) % dimension, minlength=dimension)


def patch_columns(depth: int, max_order: int) -> list[int]:
    """The columns q of a patch that are kept, in the order of output."""
    bits = [1 << level for level in range(depth)]
    orders = range(min(depth, max_order) + 1)
    return sorted(sum(chosen) for order in orders for chosen in combinations(bits, order))


def count_patch_columns(depth: int, max_order: int) -> int:
    return sum(comb(depth, order) for order in range(min(depth, max_order) + 1))


def window_inputs(stage: Stage, n_inputs: int) -> sparse.csr_array:
    """For each window of a stage of patches, the inputs that reach it."""
    n_cells = stage.reads.n_sums
    reached = _pattern(stage.windows, n_cells)
    cells = stage.butterflies.cells
    for shift in np.unique(cells[:, 1] - cells[:, 0]).tolist():  # one for each level
        reached = reached + reached @ sparse.eye_array(n_cells, k=shift, dtype=bool, format="csr")
    return reached @ _pattern(stage.reads, n_inputs)


def _pattern(sums: Sums, width: int) -> sparse.csr_array:
    return sparse.csr_array((sums.weights != 0, sums.terms, sums.starts), (sums.n_sums, width))


@dataclass(frozen=True)
class Lattice:
    """Points ``step`` apart in a chart, stored row by row, under patches of ``depth`` levels."""

    surface: Surface
    chart: Chart
    step: float
    depth: int

    @cached_property
    def _patch(self) -> np.ndarray:
        return patch_shape(self.depth, self.surface.dimension)

    @cached_property
    def _points(self) -> np.ndarray:
        """Chart coordinates, of shape (*lattice, dimension); they are whole numbers of steps."""
        low, high = np.array([self.chart.low, self.chart.high]) / self.step - (self._patch - 1) / 2
        first = np.floor(low + ROUNDING)
        n_patches = np.ceil(high - ROUNDING) - first + 1
        n_patches = np.where(self.chart.closed, np.maximum(1, np.round(high - low)), n_patches)
        places = np.indices((n_patches + self._patch - 1).astype(int))
        return self.step * (first + np.moveaxis(places, 0, -1))

    @cached_property
    def _cells(self) -> np.ndarray:
        """The number of the cell at each point."""
        return np.arange(self._points[..., 0].size).reshape(self._points.shape[:-1])

    def _corner(self, shape: np.ndarray) -> np.ndarray:
        """The cells of a block that starts at the first point."""
        return self._cells[tuple(slice(side) for side in shape)].ravel()

    def butterflies(self, max_order: int) -> tuple[Butterflies, np.ndarray]:
        """The butterflies of all patches, and the first cell of the map of each kept column."""
        size = length = self._cells.size
        if size * count_patch_columns(self.depth, max_order) > _MOST_CELLS:
            raise ValueError(
                f"Patches of depth {self.depth} and order {max_order} at {size:,} positions need "
                "over 8 GB. Lower depth or max_order, or use fewer nodes."
            )
        maps, rows = {0: 0}, []
        for level in range(self.depth):
            doublings, axis = divmod(level, self.surface.dimension)
            shift = (self._cells.strides[axis] // self._cells.itemsize) << doublings
            length -= shift
            maps = {2 * q: start for q, start in maps.items()}  # the sum overwrites its map
            for q, start in list(maps.items()):
                if q.bit_count() < max_order:
                    maps[q + 1] = len(maps) * size
                rows.append((start, start + shift, start, maps.get(q + 1, PRUNED), length))
        cells = np.array(rows, np.int64).reshape(-1, 5)
        taps = np.array([maps[q] for q in patch_columns(self.depth, max_order)])
        return Butterflies(cells, np.full((len(cells), 2), np.sqrt(0.5))), taps

    def interpolation(self) -> sparse.csr_array:
        """From nodes to cells."""
        points = self.chart.embed(self._points.reshape(self._cells.size, -1))
        return self.surface.interpolation(points, self.step)

    def pooling(
        self, centres: np.ndarray | None, spacing: float, shape: WindowShape
    ) -> sparse.csr_array:
        """From patches to windows: Gaussians round ``centres``, or one plain mean of them all."""
        patches = self._corner(self._cells.shape - self._patch + 1)
        corners = self._points.reshape(self._cells.size, -1)[patches]
        middles = self.chart.embed(corners + self.step * (self._patch - 1) / 2)
        if self.surface.has_border:  # the corners of a rotated lattice hang over nothing
            margin = self.step * (1 + self._patch.max() / 4)
            is_over_nodes = self.surface.tree.query(middles)[0] <= margin
            patches, middles = patches[is_over_nodes], middles[is_over_nodes]
        if centres is None:
            windows, weights = np.zeros_like(patches), np.ones(len(patches))
        else:
            width = shape.width * max(spacing, self.step)
            windows, near, distances = pairs_within(
                KDTree(centres), KDTree(middles), shape.reach * width
            )
            patches, weights = patches[near], np.exp(-0.5 * (distances / width) ** 2)
        n_windows = 1 if centres is None else len(centres)
        return averages(weights, windows, patches, (n_windows, self._cells.size))
