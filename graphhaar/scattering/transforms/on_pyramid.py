"""Pooled scattering on any graph: neighbour steps at each level of a pyramid.

At each level the signal gives a few *first maps*, such as its absolute differences to the
neighbours. Every map is then smoothed and averaged into the sets of the next level, where its own
variation gives a map of the next order. The sets of the last level are the windows.

In here a map has a row for each set, and a column for each sample and channel.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphhaar.checks.arrays import float_type
from graphhaar.checks.require import require, require_count, require_floats
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.scattering.neighbors.directions import slopes
from graphhaar.scattering.neighbors.pyramid import Pyramid
from graphhaar.scattering.neighbors.step import smooth, step
from graphhaar.scattering.transforms.columns import Column

FIRST_MAPS = {
    "differences": ("variation", "above", "below"),  # the mean of the neighbours
    "lengths": ("bend",),
    "slopes": ("rise", "fall"),  # along each field
    "extremes": ("peak", "trough"),
}
USUAL_WINDOWS = 40  # a few dozen, as on a lattice
_LANES = 16  # columns come in whole vectors
_VALUES_PER_MAP = 1 << 17  # so that the maps of a small graph stay in the cache
_VALUES_PER_STEP = 1 << 22  # a step holds eight times as many, on each thread
_MOST_BLUR = 16  # in a saved model
_MOST_MAPS = 100_000  # their number grows as the depth to the power of the order


class Path(NamedTuple):
    """What a map is: its first map, and the levels, from 1, of its absolute values."""

    name: str
    scales: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class PyramidScattering:
    """Gives each window of a pyramid the averages of some maps.

    Attributes
    ----------
    pyramid : Pyramid
    level : int
        Its sets are the windows.
    depth : int
        New maps are made at so many levels, from the finest; at most ``level + 1``.
    orders : range
        The orders that are output. Order 0 is the signal itself.
    first_maps : {"differences", "lengths", "slopes", "extremes"}
        Lengths read the channels as one vector, and say how far it lies from the mean of its
        neighbours, which turning the vectors does not change. Slopes are differences along
        ``fields``. Extremes are fourth powers of each sign of the signal, so that a window's
        average follows its highest peak.
    blur : int
        How many more times the windows are smoothed over their neighbours.
    """

    pyramid: Pyramid
    n_channels: int
    level: int
    depth: int
    orders: range
    first_maps: str = "differences"
    fields: np.ndarray | None = None
    blur: int = 1
    square_root: bool = True

    def __post_init__(self) -> None:
        n_paths = sum(math.comb(self.depth, order) for order in range(1, self._top_order + 1))
        if n_paths * len(self._first_names) > _MOST_MAPS:
            raise ValueError(
                f"Order {self._top_order} at {self.depth} levels gives over {_MOST_MAPS:,} maps. "
                "Lower depth or max_order."
            )

    @property
    def _first_names(self) -> list[str]:
        numbers = [""] if self.fields is None else range(self.fields.shape[1])
        return [f"{name}{number}" for number in numbers for name in FIRST_MAPS[self.first_maps]]

    @property
    def _n_joined(self) -> int:
        """How many channels of the signal make one of the output."""
        return self.n_channels if self.first_maps == "lengths" else 1

    @property
    def _n_outputs(self) -> int:
        return self.n_channels // self._n_joined

    @property
    def _top_order(self) -> int:
        return min(self.orders[-1], self.depth)

    @cached_property
    def paths(self) -> list[Path]:
        """The maps that are output, in their order."""
        by_order: list[list[Path]] = [[Path("mean", ())], *([] for _ in range(self._top_order))]
        for scale in range(1, self.depth + 1):
            for order in range(self._top_order, 0, -1):
                for name, scales in by_order[order - 1]:
                    names = self._first_names if order == 1 else [name]
                    by_order[order] += [Path(each, (*scales, scale)) for each in names]
        return [path for paths in by_order[self.orders.start :] for path in paths]

    @property
    def n_columns(self) -> int:
        return self._n_outputs * self.pyramid.n_sets[self.level] * len(self.paths)

    def coefficients(
        self, signals: np.ndarray, n_jobs: int | None = 1, progress: str | None = None
    ) -> np.ndarray:
        """For signals of shape ``(n_samples, n_nodes, ...)``, whose other axes are channels."""
        n_samples, n_nodes = signals.shape[:2]
        n_outputs, n_joined, dtype = self._n_outputs, self._n_joined, float_type(signals)
        signals = signals.reshape(n_samples, n_nodes, n_outputs, n_joined)
        table = np.empty((n_samples * n_outputs, self.n_columns // n_outputs), dtype)

        def fill(rows: slice) -> None:
            samples, channels = np.divmod(np.arange(rows.start, rows.stop), n_outputs)
            n_lanes = len(samples) + -len(samples) % _LANES
            columns = np.zeros((n_nodes, n_joined, n_lanes), dtype)
            columns[:, :, : len(samples)] = signals[samples, :, channels].transpose(1, 2, 0)
            pooled = self._pool(columns.reshape(n_nodes, -1)).reshape(-1, n_lanes)
            pooled = pooled[:, : len(samples)].T
            table[rows] = np.copysign(np.sqrt(abs(pooled)), pooled) if self.square_root else pooled

        width = _LANES * max(1, _VALUES_PER_MAP // (_LANES * n_nodes * n_joined))
        run_blocks(fill, slices(len(table), width), n_jobs, progress)
        return table.reshape(n_samples, self.n_columns)

    def _pool(self, signal: np.ndarray) -> np.ndarray:
        """A row for each window. On the way, each order is a list of arrays of maps."""
        by_order = [[signal]]
        for level in range(self.level + 1):
            parts: list[list[np.ndarray]] = [[] for _ in range(self._top_order + 1)]
            for order, maps in self._visit(level, by_order):
                is_last = level == self.level
                parts[order].append(maps if is_last else self.pyramid.averages[level] @ maps)
            by_order = [_side_by_side(each) for each in parts if each]
        maps = np.hstack([each for arrays in by_order[self.orders.start :] for each in arrays])
        return smooth(self.pyramid.neighbors[self.level], maps, self.blur)

    def _visit(
        self, level: int, by_order: list[list[np.ndarray]]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each order's maps, smoothed, and the new ones of the order above."""
        graph = self.pyramid.neighbors[level]
        orders = reversed(range(len(by_order)))  # so that old maps precede new ones
        for order, maps in [(own, each) for own in orders for each in by_order[own]]:
            if order == self._top_order or level >= self.depth:
                yield order, smooth(graph, maps)
            elif order == 0 and self.first_maps != "differences":
                smoothed = smooth(graph, maps)
                yield 0, smoothed
                yield from ((1, part) for part in self._other_first_maps(level, maps, smoothed))
            else:
                seen = step(graph, maps)
                yield order, (maps + seen.mean) / 2
                yield order + 1, seen.variation
                if order == 0:
                    yield from ((1, part) for part in _by_sign(maps - seen.mean))

    def _other_first_maps(
        self, level: int, signal: np.ndarray, smoothed: np.ndarray
    ) -> Iterator[np.ndarray]:
        if self.first_maps == "slopes":
            for slope in self._slopes[level]:
                yield from _by_sign(slope @ signal)
        elif self.first_maps == "extremes":
            yield from _by_sign(smoothed * abs(smoothed) * np.square(smoothed))
        else:
            gaps = 2 * (signal - smoothed).reshape(len(signal), self.n_channels, -1)
            yield np.sqrt(np.einsum("ncs,ncs->ns", gaps, gaps))

    @cached_property
    def _slopes(self) -> list[list[sparse.csr_array]]:
        assert self.fields is not None
        by_level, fields = [], self.fields
        for level, graph in enumerate(self.pyramid.graphs[: self.depth]):
            fields = self.pyramid.averages[level - 1] @ fields if level else fields
            by_level.append(slopes(graph, fields))
        return by_level

    def describe_columns(self) -> Iterator[Column]:
        windows = list(enumerate(self._window_nodes()))
        channels = [None] if self.first_maps == "lengths" else range(self.n_channels)
        for channel, (window, nodes), path in product(channels, windows, self.paths):
            source = "t0" if channel is None else f"t0_c{channel}"
            name = "_".join([source, f"window{window}", path.name, *map(str, path.scales)])
            yield Column(name, 0, channel, nodes, path.scales)

    def _window_nodes(self) -> Iterator[tuple[int, ...]]:
        """Follow each window back down: every smoothing reaches one edge further."""
        pyramid = self.pyramid
        reached = sparse.eye_array(pyramid.n_sets[self.level], dtype=bool, format="csr")
        for level in range(self.level, -1, -1):
            for _ in range(1 + self.blur if level == self.level else 1):
                reached = reached + reached @ pyramid.graphs[level].astype(bool)
            if level:
                reached = reached @ pyramid.averages[level - 1].astype(bool)
        for nodes in np.split(reached.indices, reached.indptr[1:-1]):
            yield tuple(np.sort(nodes).tolist())

    def column_groups(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Extremes keep their sizes, which say where the peaks are."""
        if self.first_maps == "extremes":
            return None
        return np.array([self.n_columns]), np.zeros(1, np.intp)

    def check(self) -> None:
        require(type(self.pyramid) is Pyramid, "pyramid")
        require_count(self.level, 0, len(self.pyramid.parents), "level")
        require_count(self.depth, 0, self.level + 1, "depth")
        require_count(self.blur, 0, _MOST_BLUR, "blur")
        require(self.orders.step == 1 and 0 <= self.orders.start <= self._top_order, "orders")
        require(self.first_maps != "lengths" or self.orders.start > 0, "orders")
        require((self.fields is not None) == (self.first_maps == "slopes"), "fields")
        if self.fields is not None:
            require_floats(self.fields, (self.pyramid.n_sets[0], None), "fields")

    def check_reads(self, shape: tuple[int, ...]) -> None:
        expected = self.pyramid.n_sets[0], self.n_channels
        require((shape[0], math.prod(shape[1:])) == expected, "the number of nodes")


def _side_by_side(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """Join neighbouring arrays, since a wide step is quicker, as far as memory allows."""
    n_joined = max(1, _VALUES_PER_STEP // max(each.size for each in arrays))
    return [np.hstack(arrays[some]) for some in slices(len(arrays), n_joined)]


def _by_sign(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    positive = np.maximum(maps, 0)
    return positive, positive - maps
