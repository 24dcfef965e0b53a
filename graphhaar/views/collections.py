"""The views of a batch of graphs, each with a row for each graph, and which of them are tried."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.checks.require import require, require_count, require_floats
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.learners.ridge.kernels import LINEAR, MIDDLING, WIDE
from graphhaar.scattering.neighbors.maps import MAPS
from graphhaar.scattering.transforms.collections import exact
from graphhaar.scattering.transforms.collections.channels import Channels
from graphhaar.scattering.transforms.collections.pooling import MOMENTS
from graphhaar.scattering.transforms.collections.words import GraphWords
from graphhaar.scattering.transforms.columns import Column
from graphhaar.views.view import Candidate

# Held-out graphs have close relatives in training, and new ones often have none. So the weights
# hold to their priors as firmly as to this many samples, which does better on new families.
FIRMNESS = 200.0

_NEAR, _FAR = (1, 0.5, 0.25), (1, 1, 1, 1, 1)  # weights of exact words, by the steps they reach
_MOST_ROUNDS, _MOST_EXACT_COLUMNS = 16, 1 << 24  # in a saved model
_EXACT_COLUMNS = 1 << 18  # words share one by chance, which two graphs' few hundred seldom do
_TOTALLED_MAPS = 6  # the channel itself and its first step


def graph_candidates(words: GraphWords, only_words: bool, has_classes: bool) -> Iterator[Candidate]:
    """Classes lie in clusters of like graphs, and bear a narrower kernel than a smooth target."""
    counts, channels = WordCounts("words", words), words.channels
    yield Candidate(counts, MIDDLING if has_classes else WIDE, 2.0)
    if only_words:
        yield Candidate(counts, LINEAR)
        return
    yield Candidate(MapMoments("moments", words), WIDE, 1.0)
    yield Candidate(MapTotals("totals", words, _TOTALLED_MAPS), LINEAR)
    near = ExactWords("near exact words", channels, False, np.array(_NEAR, np.float32))
    yield Candidate(near, exact.MinMaxKernel(), 1.0)
    if channels.nodes.has_colors or channels.edges.has_colors:
        far = ExactWords("far exact words", channels, True, np.array(_FAR, np.float32))
        yield Candidate(far, exact.MinMaxKernel(), 0.5)


@dataclass(frozen=True, eq=False)
class _PooledView:
    """Views of the same ``words`` share one pass over a block."""

    name: str
    words: GraphWords

    @property
    def n_columns(self) -> int:
        return self.words.n_columns

    def column_groups(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([self.n_columns]), np.zeros(1, np.intp)

    def check_reads(self, cleaning: Any, shape: tuple[int, ...]) -> None:
        require(type(self.words) is GraphWords, "the words")
        require(self.words.channels is cleaning.channels, "the channels")

    def _totals(self, graphs: GraphBatch) -> np.ndarray:
        means = self.words.pooled(graphs).moments[:, :, MOMENTS.index("mean")]
        return means * graphs.sizes[:, None, None].astype(np.float32)

    def _columns(self, n_maps: int, statistics: tuple[str, ...]) -> Iterator[Column]:
        channels = list(enumerate(self.words.channels.names))
        for each, statistic, (channel, name) in product(MAPS[:n_maps], statistics, channels):
            yield Column(f"{statistic} of {each.name}({name})", None, channel, (), None)


class WordCounts(_PooledView):
    """How often each word of signs is spelled."""

    # It is refitted whatever a trial shows. Exact words win among close relatives, which a trial
    # rewards, but these do better on graphs of a new family.
    is_staple = True

    def __call__(self, block: GraphBatch) -> np.ndarray:
        return self.words(block)

    def describe_columns(self) -> Iterator[Column]:
        return self.words.describe_columns()


class MapMoments(_PooledView):
    """The moments and the total of each map, under a signed root, which tames those of hubs."""

    @property
    def n_columns(self) -> int:
        return len(MAPS) * (len(MOMENTS) + 1) * len(self.words.channels.names)

    def __call__(self, block: GraphBatch) -> np.ndarray:
        parts = self.words.pooled(block).moments, self._totals(block)[:, :, None]
        table = np.concatenate(parts, axis=2).reshape(len(block), -1)
        return np.copysign(np.sqrt(np.abs(table)), table)

    def describe_columns(self) -> Iterator[Column]:
        return self._columns(len(MAPS), (*MOMENTS, "total"))


@dataclass(frozen=True, eq=False)
class MapTotals(_PooledView):
    """Plain sums over the nodes. A linear fit on them carries on to larger graphs than it saw."""

    n_maps: int  # the finest

    @property
    def n_columns(self) -> int:
        return self.n_maps * len(self.words.channels.names) + 2

    def __call__(self, block: GraphBatch) -> np.ndarray:
        totals = self._totals(block)[:, : self.n_maps].reshape(len(block), -1)
        n_arcs = np.diff(block.arc_starts[block.node_starts])
        return np.column_stack([totals, block.sizes, n_arcs]).astype(np.float32)

    def describe_columns(self) -> Iterator[Column]:
        yield from self._columns(self.n_maps, ("total",))
        yield from (Column(name, None, None, (), None) for name in ("nodes", "arcs"))

    def check(self) -> None:
        require_count(self.n_maps, 1, len(MAPS), "the number of maps")


@dataclass(frozen=True, eq=False)
class ExactWords:
    """How many nodes have each neighbourhood, as a sparse table for the min-max kernel."""

    name: str
    channels: Channels
    uses_all: bool  # every category and discrete value, rather than the main category alone
    weights: np.ndarray  # of the words that reach 0, 1, 2, ... steps
    n_columns: int = _EXACT_COLUMNS

    row_size = 4096  # a sparse row is short, but its kernel to some thousand landmarks is not

    def __call__(self, block: GraphBatch) -> sparse.csr_array:
        nodes, edges = self.channels.nodes, self.channels.edges
        of_nodes = nodes.all_colors if self.uses_all else nodes.main_colors
        of_arcs = edges.all_colors if self.uses_all else edges.main_colors
        colors = of_nodes(block.node_attributes, block.n_nodes)
        arc_colors = of_arcs(block.arc_attributes, len(block.targets))
        rounds = exact.refined_colors(block, colors, arc_colors, len(self.weights) - 1)
        return exact.count_colors(block, list(rounds), self.weights, self.n_columns)

    def describe_columns(self) -> Iterator[Column]:
        """One entry stands for them all, since a hash says nothing of its neighbourhood."""
        yield Column(f"neighbourhoods of up to {len(self.weights) - 1} steps", None, None, (), None)

    def column_groups(self) -> None:
        return None

    def check(self) -> None:
        require_floats(self.weights, (None,), "the rounds of exact words")
        require(len(self.weights) <= _MOST_ROUNDS, "the rounds of exact words")
        require_count(self.n_columns, 1, _MOST_EXACT_COLUMNS, "the columns of exact words")

    def check_reads(self, cleaning: Any, shape: tuple[int, ...]) -> None:
        require(self.channels is cleaning.channels, "the channels")
