"""From groups of words to stages of a circuit.

The cells have three regions: the signals on their lattice; the current source, which is smoothed
in place; and the maps of one tile. A region holds one signal after another, row by row, so that
one butterfly pairs every position of every signal with its neighbour at some distance.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import pairwise, product

import numpy as np

from graphhaar.scattering.engine.circuit import PRUNED, ZERO, Butterflies, Stage, Sums
from graphhaar.scattering.engine.lone import OVERSHOOT
from graphhaar.scattering.transforms.words.families import Group

_POSITIONS_PER_TILE = 512  # their maps stay in the processor's cache


class Workspace:
    """The stages that count words on ``n_signals`` lattices, which are read by ``reads``.

    ``reads`` must give a closed axis twice in a row, so that sums can run past its end.
    """

    def __init__(self, shape: tuple[int, ...], closed: tuple[bool, ...], n_signals: int) -> None:
        self.shape, self.closed = shape, closed
        self._stored = [side * (1 + wraps) for side, wraps in zip(shape, closed, strict=True)]
        self._strides = _strides_of(self._stored)
        self._size = n_signals * math.prod(self._stored)
        self._source: tuple[str, int] | None = None
        self._width, self._valid = 1, list(self._stored)

    def lattice_sites(self) -> np.ndarray:
        """The site of the lattice that each cell of one signal holds."""
        places = zip(self._stored, self.shape, _strides_of(self.shape), strict=True)
        return _outer_sum([np.arange(count) % side * stride for count, side, stride in places])

    def prepare(self, group: Group) -> Iterator[Stage]:
        """Bring the second region to the group's source and smoothing."""
        size = self._size
        if (group.source, group.scale) != self._source:
            self._source, self._width = (group.source, group.scale), 1
            self._valid = list(self._stored)
            rows = [(0, 0, size, PRUNED, size), *self._smooth(group.scale)]
            if group.scale and self._shrink(-1, group.scale):
                # The difference is written last, so it takes the place of the sum.
                rows.append((size, size + group.scale, size, size, size - group.scale))
            yield Stage(butterflies=_halving(rows), signed=group.source == "slope")
            self._width = 1
        if rows := list(self._smooth(group.width)):
            yield Stage(butterflies=_halving(rows))

    def _smooth(self, width: int) -> Iterator[tuple[int, ...]]:
        size = self._size
        while self._width < width:
            for axis, stride in enumerate(self._strides):
                if self._shrink(axis, self._width):
                    shift = stride * self._width
                    yield size, size + shift, size, PRUNED, size - shift
            self._width *= 2

    def _shrink(self, axis: int, shift: int) -> bool:
        """Give up the last places of an axis to a pairing, if it has that many to spare."""
        fits = self._valid[axis] - shift >= (self.shape[axis] if self.closed[axis] else 1)
        self._valid[axis] -= fits * shift
        return fits

    def windows(self, group: Group) -> tuple[int, ...]:
        """How many windows lie along each axis of the prepared source."""
        most = (-(-side // group.stride) for side in self._valid)
        pairs = zip(most, self.closed, strict=True)
        return tuple(1 if wraps else min(group.n_windows, count) for count, wraps in pairs)

    def tiles(self, group: Group, signals: np.ndarray) -> Iterator[tuple[Stage, np.ndarray]]:
        """For each tile, a stage that makes its maps, and their first cells by signal and map."""
        dimension = len(self.shape)
        places, steps, cuts = zip(*(self._axis(group, a) for a in range(dimension)), strict=True)
        n_rows, overhang = cuts[0][-1], len(places[0]) - cuts[0][-1]
        row_size = math.prod(len(each) for each in places[1:])
        tile_rows = max(_POSITIONS_PER_TILE // row_size, 4 * overhang)
        tile_rows = -(-n_rows // max(1, round(n_rows / tile_rows)))
        origins = self._size + signals * math.prod(self._stored)
        whole = [_spans(each, 0, each[-1]) for each in cuts[1:]]
        for first in range(0, n_rows, tile_rows):
            last = min(first + tile_rows, n_rows)
            axes = [places[0][first : last + overhang], *places[1:]]
            strides, size = _strides_of([len(each) for each in axes]), len(axes[0]) * row_size
            copies = np.maximum(_outer_sum([origins, *axes]), ZERO, dtype=np.int32)
            shifts = [
                strides[level % dimension] * steps[level % dimension] << level // dimension
                for level in range(group.depth)
            ]
            butterflies, maps = _packet(2 * self._size, len(copies), shifts)
            stage = Stage(
                butterflies=butterflies,
                windows=_windows((_spans(cuts[0], first, last), *whole), tuple(strides)),
                rooted=last == n_rows,
                carried=last < n_rows,
                signed=True,
                copies=copies,
                copy_to=2 * self._size,
            )
            yield stage, np.add.outer(size * np.arange(len(signals)), maps)

    def _axis(self, group: Group, axis: int) -> tuple[np.ndarray, int, list[int]]:
        """The source's cells along an axis with padding, the dilation in them, and window ends."""
        reach = (1 << group.depth // len(self.shape)) - 1
        if self.closed[axis]:  # every position counts alike, so that turning changes nothing
            side = self.shape[axis]
            places = np.arange(side + reach * group.dilation) % side
            return places * self._strides[axis], group.dilation, [0, side]
        side, step = self._valid[axis], group.dilation // group.stride
        count = -(-side // group.stride)
        start = ((side - 1) % group.stride - reach * group.dilation) // 2
        wanted = np.arange(start, start + (count + reach * step) * group.stride, group.stride)
        inside = np.minimum(np.maximum(wanted, 0), side - 1)
        places = inside * self._strides[axis]
        if group.pads_zeros:
            places[inside != wanted] = -2 * self._size  # any sum with it is negative
        n_windows = self.windows(group)[axis]
        return places, step, [count * window // n_windows for window in range(n_windows + 1)]


def _packet(start: int, length: int, shifts: list[int]) -> tuple[Butterflies, list[int]]:
    """Butterflies that give every sum and difference of a patch, and the cell where each starts."""
    maps, rows, spacing = (
        [start],
        [],
        (length + OVERSHOOT) | 1,
    )  # an odd spacing spreads them over the cache
    for shift in shifts:
        length -= shift
        differences = [cell + len(maps) * spacing for cell in maps]
        rows += [(a, a + shift, a, b, length) for a, b in zip(maps, differences, strict=True)]
        maps += differences
    return _halving(rows), maps


@lru_cache(maxsize=64)  # most tiles, and many groups, have the same
def _windows(spans: tuple[tuple[tuple[int, int, int], ...], ...], strides: tuple[int, ...]) -> Sums:
    """Each axis lists its windows as (first place in the tile, end, whole length)."""
    terms, weights = [], []
    for window in product(*spans):
        places = [np.arange(a, b) * step for (a, b, _), step in zip(window, strides, strict=True)]
        terms.append(_outer_sum(places))
        weights.append(np.full(len(terms[-1]), 1 / math.prod(length for *_, length in window)))
    starts = np.cumsum([0, *map(len, terms)])
    return Sums(starts, np.concatenate(terms), np.concatenate(weights))


def _spans(cuts: list[int], first: int, last: int) -> tuple[tuple[int, int, int], ...]:
    inside = [min(max(cut, first), last) - first for cut in cuts]
    return tuple(zip(inside, inside[1:], (b - a for a, b in pairwise(cuts)), strict=False))


def _halving(rows: Sequence[tuple[int, ...]]) -> Butterflies:
    """Means and half differences: exact for equal values, and in the units of the signal."""
    return Butterflies(np.array(rows, np.int64), np.full((len(rows), 2), 0.5))


def _strides_of(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _outer_sum(axes: list[np.ndarray]) -> np.ndarray:
    return reduce(np.add.outer, axes).ravel()
