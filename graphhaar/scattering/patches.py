"""A dyadic patch at every position of a lattice, and the sparse matrices that lead to and from it.

A patch pairs along each axis in turn, at distances 1, 1, 2, 2, 4, 4, ... Overlapping patches share
their lower layers, so each layer is computed once, for all positions, as a *map*.

The lattice is cut into tiles, and patches start at tile corners. Cells are stored by place in
the tile, then by tile. Pairing within a tile then joins two maps, and pairing across tiles joins
a map with a shifted view of itself: either way, one butterfly over one long run of cells.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from graphhaar.scattering.circuit import PRUNED, Butterflies
from graphhaar.scattering.surfaces import Chart, Surface

_WINDOW_WIDTH = 0.55  # a window's standard deviation, as a share of the distance to the next
_WINDOW_REACH = 2.5  # in standard deviations


@dataclass(frozen=True)
class Lattice:
    """Points ``step`` apart in a chart, under patches of ``depth`` levels."""

    surface: Surface
    chart: Chart
    step: float
    depth: int
    tile_depth: int

    def _offsets(self, levels: range) -> np.ndarray:
        """Where each point of a dyadic block lies; bit ``i`` of its number is ``levels[i]``."""
        dimension = self.surface.dimension
        moves = np.zeros((len(levels), dimension), np.int64)
        for bit, level in enumerate(levels):
            moves[bit, level % dimension] = 1 << (level // dimension)
        return (np.arange(1 << len(levels))[:, None] >> np.arange(len(levels)) & 1) @ moves

    @cached_property
    def _tile(self) -> np.ndarray:
        return self._offsets(range(self.tile_depth))[-1] + 1

    @cached_property
    def _patch(self) -> np.ndarray:
        return self._offsets(range(self.depth))[-1] + 1

    @cached_property
    def _corners(self) -> np.ndarray:
        """The first point of each tile, in steps, as an array of shape (*tiles, dimension)."""
        low, high = self.chart.low / self.step, self.chart.high / self.step
        first = np.floor(low + 1e-6 - (self._patch - 1) / 2)
        n_patches = np.ceil((high - 1e-6 - first - (self._patch - 1) / 2) / self._tile) + 1
        if self.chart.is_closed:
            n_patches[0] = max(1, round((high - low)[0] / self._tile[0]))
        shape = (n_patches + self._patch // self._tile - 1).astype(int)
        return first + self._tile * np.moveaxis(np.indices(shape), 0, -1)

    @property
    def _n_tiles(self) -> int:
        return self._corners[..., 0].size

    def _tiles_apart(self, offsets: np.ndarray) -> np.ndarray:
        """How far apart in storage two tiles are that lie ``offsets`` steps apart."""
        return np.ravel_multi_index(tuple((offsets // self._tile).T), self._corners.shape[:-1])

    def _embed(self, steps: np.ndarray) -> np.ndarray:
        return self.chart.embed(self.step * steps.reshape(-1, self.surface.dimension))

    def butterflies(self, max_order: int | None) -> tuple[Butterflies, dict[int, int]]:
        """The butterflies of all patches, and the first cell of the map of each final column q."""
        size = length = self._n_tiles
        maps = {(place, 0): place * size for place in range(1 << self.tile_depth)}
        n_cells, rows = len(maps) * size, []
        for level in range(self.depth):
            within_tile = level < self.tile_depth
            shift = (
                0 if within_tile else self._tiles_apart(self._offsets(range(level, level + 1)))[1]
            )
            length -= shift
            below, maps = maps, {}
            for (place, q), a in below.items():
                if place % 2:
                    continue
                b = below[place + 1, q] if within_tile else a + shift
                maps[place // 2, 2 * q], difference = a, PRUNED
                if max_order is None or q.bit_count() < max_order:
                    difference = maps[place // 2, 2 * q + 1] = b if within_tile else n_cells
                    n_cells += 0 if within_tile else size
                rows.append((a, b, a, difference, length))
        cells = np.array(rows, np.int64).reshape(-1, 5)
        taps = {q: cell for (_, q), cell in maps.items()}
        return Butterflies(cells, np.full((len(cells), 2), np.sqrt(0.5))), taps

    def interpolation(self) -> sparse.csr_array:
        """From nodes to cells: a tent over the nearest nodes, and over all within one step.

        It is exact where a cell falls on a node, and beyond the nodes it extends the nearest.
        """
        tree, in_tile = self.surface.tree, self._offsets(range(self.tile_depth))
        points = self._embed(in_tile[:, None] + self._corners.reshape(1, self._n_tiles, -1))
        n_nearest = min(2 * self.surface.dimension + 1, tree.n)
        distances, nearest = tree.query(points, list(range(1, n_nearest + 1)))
        reach = np.maximum(distances[:, -1], distances[:, 0] * 1.01)
        weights = (1 - distances / np.maximum(reach, 1e-9)[:, None]) * (reach > self.step)[:, None]
        cells = np.repeat(np.arange(len(points)), n_nearest)
        shape = len(points), tree.n
        far = sparse.csr_array((weights.ravel(), (cells, nearest.ravel())), shape)

        crowded = np.flatnonzero(reach <= self.step)
        close = KDTree(points[crowded]).sparse_distance_matrix(
            tree, self.step, output_type="ndarray"
        )
        near = sparse.csr_array(
            (1 - close["v"] / self.step, (crowded[close["i"]], close["j"])), shape
        )
        return _averages(far + near)

    def pooling(self, centres: np.ndarray | None, spacing: float) -> sparse.csr_array:
        """From patches to windows: Gaussians round ``centres``, or one plain mean of them all."""
        fitting = np.array(self._corners.shape[:-1]) - (self._patch // self._tile - 1)
        patches = self._tiles_apart(np.indices(fitting).reshape(len(fitting), -1).T * self._tile)
        middles = self._embed(
            self._corners.reshape(self._n_tiles, -1)[patches] + (self._patch - 1) / 2
        )
        if self.surface.radius is None:  # a rotated lattice overhangs the nodes
            over_nodes = (
                self.surface.tree.query(middles)[0]
                <= self.step * self._patch.max() / 4 + 1 + self._tile.max() * self.step / 2
            )
            patches, middles = patches[over_nodes], middles[over_nodes]
        if centres is None:
            return _averages(
                sparse.csr_array(
                    (np.ones(len(patches)), (0 * patches, patches)), (1, self._n_tiles)
                )
            )
        width = _WINDOW_WIDTH * max(spacing, self.step * self._tile.max())
        close = KDTree(centres).sparse_distance_matrix(
            KDTree(middles), _WINDOW_REACH * width, output_type="ndarray"
        )
        weights = np.exp(-0.5 * (close["v"] / width) ** 2)
        shape = len(centres), self._n_tiles
        return _averages(sparse.csr_array((weights, (close["i"], patches[close["j"]])), shape))

    def cells_under(self, pooling: sparse.csr_array) -> sparse.csr_array:
        """For each window, the cells that its patches cover."""
        size = self._n_tiles
        apart = self._tiles_apart(self._offsets(range(self.tile_depth, self.depth)))
        tiles = pooling @ sum(sparse.eye_array(size, k=each) for each in apart.tolist())
        return sparse.hstack([tiles] * (1 << self.tile_depth), format="csr")


def _averages(weights: sparse.csr_array) -> sparse.csr_array:
    """Drop what rounding left of zero weights, and make each row add up to one."""
    weights.data[weights.data < 1e-6] = 0
    weights.eliminate_zeros()
    weights.data /= np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    return weights
