"""Which words are counted: their sources, sizes and dilations, by the shape of the signals."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphhaar.checks.require import require_count

_SERIES_DILATIONS, _SENSOR_DILATIONS = 5, 7  # of each family; more also draw more sensors
_STAGGER = 0.382  # the golden section, whose multiples spread most evenly
_FEWEST_POSITIONS = 256  # before any is skipped
_POSITIONS_PER_DILATION = 2
_SIGNALS_PER_GROUP = 8
_MOST_ENVELOPES = 2  # at one dilation: those of the coarsest wavelets that fit in it
_TO_NEAREST_POWER = 1.4  # about √2, so that rounding down gives the nearest power of two


class Family(NamedTuple):
    """Words of one source: the "signal", its "slope", the "activity" |slope|, or an "envelope"."""

    source: str
    smoothing: float  # the width of a running mean, in dilations
    depth: int  # a patch has 2**depth points
    n_words: int  # for each dilation
    n_letters: int
    n_windows: int = 1  # along each axis
    pads_zeros: bool = False  # rather than the value at the edge


# Variety of sources counts for more than the number of words.
SERIES = (
    Family("signal", 0, 4, 16, 4, pads_zeros=True),
    Family("signal", 0, 4, 12, 3, n_windows=3, pads_zeros=True),
    Family("signal", 0.5, 4, 16, 4, pads_zeros=True),
    Family("signal", 1, 4, 12, 5),
    Family("signal", 1, 3, 16, 4),
    Family("slope", 0.5, 3, 12, 4),
    Family("activity", 1, 3, 16, 3),
    Family("envelope", 1, 3, 10, 3),
)
SENSORS = (
    Family("signal", 0.5, 3, 64, 4),
    Family("signal", 1, 2, 48, 3),
    Family("signal", 1, 3, 32, 3, n_windows=3),
    Family("slope", 0.5, 2, 32, 3),
)
LATTICES = (
    Family("signal", 1, 4, 12, 4, n_windows=3),
    Family("signal", 1, 4, 16, 6),
)


class Group(NamedTuple):
    """The words of one family at one dilation, which are counted in one pass."""

    family: int
    source: str
    scale: int  # of the wavelet that is differenced; 0 for the signal itself
    width: int  # of the running mean
    dilation: int
    stride: int  # between the positions that are counted
    depth: int
    n_words: int
    n_letters: int
    n_windows: int
    pads_zeros: bool

    def check(self) -> None:
        for name in "family", "scale", "dilation", "n_words", "n_letters":
            require_count(getattr(self, name), 0, np.inf, name)


def word_groups(shape: tuple[int, ...], n_signals: int) -> list[Group]:
    """The groups for a lattice, in an order in which each source is smoothed step by step."""
    families = LATTICES if len(shape) > 1 else SENSORS if n_signals > 1 else SERIES
    n_dilations = _SENSOR_DILATIONS if n_signals > 1 else _SERIES_DILATIONS
    groups = [group for each in enumerate(families) for group in _groups(*each, shape, n_dilations)]
    if n_signals > _SIGNALS_PER_GROUP:
        groups = [part for group in groups for part in _split(group)]
    return sorted(groups, key=lambda group: (group.source, group.scale, group.width))


def _groups(
    number: int, family: Family, shape: tuple[int, ...], n_dilations: int
) -> Iterator[Group]:
    dimension, side = len(shape), max(shape)
    depth = max(dimension, family.depth - family.depth % dimension)
    largest = max(1, (side - 1) // max(3, 2 ** (depth // dimension) - 1))
    dilations = 1 << np.arange(largest.bit_length())
    if dimension > 1:
        dilations = np.geomspace(1, largest, len(dilations)).round().astype(int)
    elif family.source != "envelope":
        # Near dilations of one family say much the same, so each fills the others' gaps.
        places = np.arange(n_dilations) + (0.5 + number * _STAGGER) % 1
        dilations = ((largest + 1) ** (places / n_dilations)).astype(int)
    most_stride = max(1, int((math.prod(shape) / _FEWEST_POSITIONS) ** (1 / dimension)))
    for dilation in sorted(set(dilations.tolist())):
        stride = _power_below(min(most_stride, dilation / _POSITIONS_PER_DILATION))
        width = _power_below(_TO_NEAREST_POWER * family.smoothing * dilation)
        scales = [0 if family.source == "signal" else 1]
        if family.source == "envelope":
            levels = range(1, dilation.bit_length() + 1)
            scales = [1 << level for level in levels[-_MOST_ENVELOPES:]]
        for scale in scales:
            yield Group(
                family=number,
                source=family.source,
                scale=scale,
                width=width,
                dilation=stride * round(dilation / stride),
                stride=stride,
                depth=depth,
                n_words=family.n_words,
                n_letters=family.n_letters,
                n_windows=family.n_windows,
                pads_zeros=family.pads_zeros,
            )


def _split(group: Group) -> list[Group]:
    """Each part draws its own few signals, so that their maps fit in the processor's cache."""
    n_parts = -(-group.n_words // (2 * _SIGNALS_PER_GROUP))
    return [group._replace(n_words=group.n_words // n_parts)] * n_parts


def draw_signals(n_signals: int, random: np.random.Generator) -> np.ndarray:
    """The signals from which one group takes its letters."""
    return np.sort(random.permutation(n_signals)[:_SIGNALS_PER_GROUP])


def draw_letters(
    group: Group, n_signals: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each word and letter: its signal, its map, and whether its threshold is learned.

    Words take turns to read one signal, several, and the same map of several.
    """
    shape, n_maps = (group.n_words, group.n_letters), 1 << group.depth
    maps = random.random((group.n_words, n_maps)).argsort(axis=1)
    maps = maps[:, np.arange(group.n_letters) % n_maps]
    signals = np.zeros(shape, np.int64)
    if n_signals > 1:
        signals = random.random((group.n_words, n_signals)).argsort(axis=1)
        signals = signals[:, np.arange(group.n_letters) % n_signals]
        signals[::3] = signals[::3, :1]
        maps[2::3, :n_signals] = maps[2::3, :1]
    is_learned = maps == 0  # the sign of a sum says nothing
    is_learned[np.arange(group.n_words) % 4 > 0] = True
    return signals, maps, is_learned


def _power_below(value: float) -> int:
    return 1 << (max(1, int(value)).bit_length() - 1)
