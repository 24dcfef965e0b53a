"""Words of signs, and moments, of the maps of each graph's channels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.runtime.executor import map_rows
from graphhaar.runtime.kernel import kernel_input
from graphhaar.scattering.neighbors.maps import MAPS, maps
from graphhaar.scattering.transforms.collections.channels import Channels
from graphhaar.scattering.transforms.collections.pooling import (
    MOMENTS,
    TILE,
    WORDS_AT_ONCE,
    count_words,
    spell_letters,
    take_moments,
)
from graphhaar.scattering.transforms.columns import Column

_GROUPS = (2, 96), (4, 256), (6, 16)  # the letters in a word, and how many such words
_MOST_LETTERS = 8  # in a word of a saved model
_FINE_MAP_POWER = 1.5  # a map's chance falls by this power of its reach
_RARE_CHANNEL_POWER = 0.35  # and a channel's by this power of the share of nodes that it marks,
_COMMON_SHARE = 0.3  # up to this share
_THRESHOLD_GRAPHS, _THRESHOLD_NODES = 64, 100_000  # whichever is reached first
_MARGIN = 1e-7  # rounding must not decide which of two equal values is larger
_GRAPHS_PER_BLOCK = 256
_VALUES_PER_PIECE = 1 << 16  # in one map, so that the few in use stay in the cache


class Pooled(NamedTuple):
    """Both are float32, and all 0 for an empty graph."""

    counts: np.ndarray  # by graph and column
    moments: np.ndarray  # by graph, map, moment and channel


@dataclass(frozen=True, eq=False)
class GraphWords:
    """A letter is whether a map of a channel exceeds a threshold, and a word a few at one node.

    Letters and columns run by group, and within one as :func:`count_words` has them.
    """

    channels: Channels
    groups: np.ndarray  # a row for each: the letters in a word, and how many such words
    letter_maps: np.ndarray
    letter_channels: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def draw(cls, graphs: GraphBatch, random: np.random.Generator) -> Self:
        """Learn the channels from all the ``graphs``, and the letters from some."""
        channels, groups = Channels.learn(graphs), np.array(_GROUPS)
        rows = random.permutation(np.flatnonzero(graphs.sizes))[:_THRESHOLD_GRAPHS]
        sample = graphs[rows[: np.searchsorted(graphs.sizes[rows].cumsum(), _THRESHOLD_NODES) + 1]]
        graph, signals = channels(sample)

        n_letters = groups.prod(axis=1).sum()
        map_chances = np.array([1.0 + each.n_steps for each in MAPS]) ** -_FINE_MAP_POWER
        letter_maps = _choose(map_chances, n_letters, random)
        channel_chances = _channel_chances(signals[:, : len(channels.names)])
        letter_channels = _choose(channel_chances, n_letters, random)
        thresholds = np.empty(n_letters)
        for number, values in enumerate(maps(graph, signals)):
            own = letter_maps == number
            thresholds[own] = _draw_thresholds(values, letter_channels[own], sample, random)
        return cls(channels, groups, letter_maps, letter_channels, thresholds)

    @property
    def group_sizes(self) -> np.ndarray:
        """How many columns each group has."""
        return self.groups[:, 1] << self.groups[:, 0]

    @property
    def n_columns(self) -> int:
        return int(self.group_sizes.sum())

    def __call__(self, graphs: GraphBatch) -> np.ndarray:
        """``log(1 + count)`` of the nodes at which each word has each value."""
        return np.log1p(self.pooled(graphs).counts)

    def transform(
        self, graphs: GraphBatch, n_jobs: int | None, progress: str | None = None
    ) -> np.ndarray:
        """The same for any number of graphs, in blocks."""
        return map_rows(self, graphs, _GRAPHS_PER_BLOCK, n_jobs, progress)

    def pooled(self, graphs: GraphBatch) -> Pooled:
        """One pass over the maps serves all the views of a block."""
        if self not in graphs.shared:
            n_channels = len(self.channels.names)
            counts = np.empty((len(graphs), self.n_columns), np.float32)
            moments = np.empty((len(graphs), len(MAPS), len(MOMENTS), n_channels), np.float32)
            for rows in graphs.pieces(_VALUES_PER_PIECE // n_channels + 1):
                self._pool(graphs[rows], counts[rows], moments[rows])
            graphs.shared[self] = Pooled(counts, moments)
        return graphs.shared[self]

    def _pool(self, graphs: GraphBatch, counts: np.ndarray, moments: np.ndarray) -> None:
        graph, signals = self.channels(graphs)
        channels = kernel_input(self.letter_channels, np.int64)
        thresholds = kernel_input(self.thresholds, np.float64)
        tiles = np.empty((-(-graphs.n_nodes // TILE), len(thresholds)), np.int64)
        of_map = np.zeros((len(graphs), len(MOMENTS), signals.shape[1]))
        for number, values in enumerate(maps(graph, signals)):
            values = kernel_input(values, np.float64)
            take_moments(values, graphs.node_starts, of_map)
            moments[:, number] = of_map[:, :, : moments.shape[3]]
            spell_letters(values, self._letters_by_map[number], channels, thresholds, tiles)
        letter = column = 0
        for n_letters, n_words in self.groups.tolist():
            count_words(tiles, letter, n_letters, n_words, graphs.node_starts, counts, column)
            letter, column = letter + n_letters * n_words, column + (n_words << n_letters)

    @cached_property
    def _letters_by_map(self) -> list[np.ndarray]:
        order = np.argsort(self.letter_channels, stable=True)
        return [order[self.letter_maps[order] == number] for number in range(len(MAPS))]

    def describe_columns(self) -> Iterator[Column]:
        """A name spells its word out, as in ``t0_word3: sum(element=O) above 1, ...``."""
        names, first = self.channels.names, 0
        for group, (n_letters, n_words) in enumerate(self.groups.tolist()):
            for value, word in np.ndindex(1 << n_letters, n_words):
                parts = []
                for place in range(n_letters):
                    letter = first + place * n_words + word
                    source = MAPS[self.letter_maps[letter]].name
                    side = "above" if value >> place & 1 else "below"
                    limit = f"{self.thresholds[letter]:.9g}"
                    parts.append(f"{source}({names[self.letter_channels[letter]]}) {side} {limit}")
                yield Column(f"t{group}_word{word}: {', '.join(parts)}", group, None, (), None)
            first += n_letters * n_words

    def check(self) -> None:
        require_indices(self.groups, (None, 2), len(self.thresholds) + 1, "the words", least=1)
        require(self.groups.dtype == np.int64, "the words")
        require(self.groups[:, 0].max() <= _MOST_LETTERS, "the length of the words")
        require(not (self.groups[:, 1] % WORDS_AT_ONCE).any(), "the number of words")
        shape = (int(self.groups.prod(axis=1).sum()),)
        require_indices(self.letter_maps, shape, len(MAPS), "the letters' maps")
        require_indices(self.letter_channels, shape, len(self.channels.names), "the letters")
        require_floats(self.thresholds, shape, "the letters' thresholds")


def _choose(chances: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(len(chances), count, p=chances / chances.sum())


def _channel_chances(signals: np.ndarray) -> np.ndarray:
    """A channel that is the same at nearly all nodes needs few letters."""
    shares = (np.abs(signals - np.median(signals, axis=0)) > _MARGIN).mean(axis=0)
    chances = np.minimum(shares, _COMMON_SHARE) ** _RARE_CHANNEL_POWER
    return chances if chances.any() else np.ones(len(chances))


def _draw_thresholds(
    values: np.ndarray, channels: np.ndarray, graphs: GraphBatch, random: np.random.Generator
) -> np.ndarray:
    """The value at a random node of a random graph: drawn by rank, so not by the nodes' numbers."""
    owners = random.integers(len(graphs), size=len(channels))
    ranks = random.integers(graphs.sizes[owners])
    seen = np.empty(len(channels))
    for letter, (owner, rank) in enumerate(zip(owners.tolist(), ranks.tolist(), strict=True)):
        own = values[graphs.node_starts[owner] : graphs.node_starts[owner + 1], channels[letter]]
        seen[letter] = np.partition(own, rank)[rank]
    margin = _MARGIN * (1 + np.abs(seen))
    is_top = seen + margin > values.max(axis=0)[channels]  # nothing would exceed it
    return np.where(is_top, seen - margin, seen + margin)
