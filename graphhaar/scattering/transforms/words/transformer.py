"""Sign words as a scikit-learn transformer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import as_generator
from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.geometry import Layout
from graphhaar.geometry.sites import Sites, lattice_sites
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.collections.read import holds_graphs
from graphhaar.inputs.moments import Moments
from graphhaar.inputs.order import column_order
from graphhaar.inputs.signals import by_sensor, sensors_and_steps, spread_sample
from graphhaar.inputs.time_axis import is_path
from graphhaar.runtime.parallel import single_threaded_blas
from graphhaar.scattering.engine.circuit import ONE_CELL, Circuit, Stage, Sums
from graphhaar.scattering.engine.lone import run_alone
from graphhaar.scattering.engine.run import run_circuit
from graphhaar.scattering.transforms.collections.words import GraphWords
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.pooled import find_layout
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.scattering.transforms.words.families import (
    Group,
    draw_letters,
    draw_signals,
    word_groups,
)
from graphhaar.scattering.transforms.words.mixing import leading_components, learn_mix
from graphhaar.scattering.transforms.words.stages import Workspace

_MOST_ALONE = 3  # series; more are quicker side by side
_THRESHOLD_SAMPLES = 16  # one pass of the circuit
_VALUES_TO_MIX_FROM = 1 << 19
_PART_OF_A_STEP = 0.382  # no simple fraction, which would be one of the recurring values again
_ROUNDING = 4e-6  # in deviations: rounding must not decide which of two equal values is larger


@dataclass(frozen=True, eq=False)
class Words:
    """One group of words. The arrays have a row for each word and a column for each letter."""

    group: Group
    windows: tuple[int, ...]  # how many there are along each axis
    signals: np.ndarray  # rows of the transformer's ``mix_``
    maps: np.ndarray  # bit j is set if level j takes a difference
    thresholds: np.ndarray

    @property
    def n_columns(self) -> int:
        return math.prod(self.windows) * self.group.n_words << self.group.n_letters

    def check(self) -> None:
        require(type(self.group) is Group and min(self.windows) > 0, "a group of words")
        shape = self.group.n_words, self.group.n_letters
        require_indices(self.maps, shape, np.inf, "a group of words")
        require_floats(self.thresholds, shape, "a group of words")


class HaarWords(CircuitTransformer):
    """Count the words that the signs of Haar coefficients spell.

    A scattering step forgets which of two values was the larger. Here the steps keep their signs:
    pairing at distances d, 2d, 4d, ... along each axis in turn gives ``2**depth`` maps. A letter
    is whether a map exceeds a threshold, and a word is a few letters at one position. A column is

    .. math:: \\sqrt{\\text{share of a window's positions at which a word has a given value}}.

    Words are drawn at random for several dilations d and sources: the signal, its running means,
    its slope and its envelopes. A quarter compare with zero, and the rest with values that the
    maps take in training. Several sensors or channels are also read as the sums and differences of
    matched pairs, and whitened. The output is float32.

    ``X`` may also be a list of networkx graphs or RDKit molecules. Each node then pairs with its
    neighbours, the signals are its attributes and the structure around it, and a column is
    ``log(1 + count)`` of the nodes at which a word has a given value.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
        A line, ring, plane, volume or a product of them; for recordings, any graph on the sensors.
        Without one, the layout is recovered from the signals, or else is the columns' own order.
    time : bool or "auto", default="auto"
        Whether the last of three or four axes is time; ``"auto"`` says so from 8 steps.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False

    Attributes
    ----------
    layout_ : Layout
        Of the nodes, or of a recording's time steps.
    sensors_ : Sensors
        The offset and scale of each sensor or channel.
    mix_ : ndarray of shape (n_signals, n_sensors)
        The signals that letters are read from.
    words_ : list of Words
        In the order of the columns. Within a group, these run by window, word and value.
    channels_ : Channels
        Only for a list of graphs: the signals on their nodes, by ``names``. ``words_`` then holds
        one ``GraphWords``.

    Examples
    --------
    >>> from graphhaar import Ring
    >>> X = np.random.default_rng(0).random((3, 64))
    >>> words = HaarWords(Ring(64)).fit(X)
    >>> np.allclose(words.transform(X), words.transform(np.roll(X, 5, axis=1)))
    True
    """

    words_: list[Any]
    _fields = *CircuitTransformer._fields, "layout_", "sensors_", "mix_", "words_"
    _signal_fields = tuple(name for name in _fields if name != "words_")

    def __init__(
        self,
        graph: Any = None,
        *,
        time: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.time = time
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Draw the words, and their thresholds from the samples ``X``. Labels are not used."""
        if holds_graphs(X):
            drawn = GraphWords.draw(self._read_training_graphs(X), as_generator(self.random_state))
            self.channels_, self.words_, self._names = drawn.channels, [drawn], []
            return self
        signals, graph = self._fit_signals(X, self.graph, self.time)
        layout = None
        if signals.ndim == 3 and not (is_path(graph) if graph else column_order(signals).is_series):
            layout = find_layout(signals, graph, self.random_state, self.n_jobs)
            if graph is not None and (layout is None or lattice_sites(layout) is None):
                raise ValueError(
                    "HaarWords needs a graph that is a line, ring, plane, volume or a product of "
                    "them. Use PooledHaarScattering on a sphere, and HaarScattering on any graph."
                )
        self._learn(signals, Sensors.of(Moments.measure(signals)), graph, layout, None)
        return self

    @all_or_nothing
    def fit_layout(
        self,
        signals: np.ndarray,
        sensors: Sensors,
        layout: Layout | None,
        graph: GraphArrays | None,
        n_leading: int | None = None,
    ) -> Self:
        """Like :meth:`fit`, for checked signals whose scales and layout have been found already.

        With ``n_leading``, letters are read from that many principal components alone.
        """
        signals, _ = self._fit_signals(signals, None, signals.ndim == 4)
        self._learn(signals, sensors, graph, layout, n_leading)
        return self

    def _learn(
        self,
        signals: np.ndarray,
        sensors: Sensors,
        graph: GraphArrays | None,
        layout: Layout | None,
        n_leading: int | None,
    ) -> None:
        random = as_generator(self.random_state)
        sample = spread_sample(signals, _VALUES_TO_MIX_FROM)
        if layout is None or (sites := lattice_sites(layout)) is None:
            layout = Layout.line(by_sensor(sample).shape[2])
            sites = lattice_sites(layout)
        assert sites is not None
        self.layout_, self.sensors_ = layout, sensors
        if signals.ndim == 4:
            n_nodes = signals.shape[1]
        else:  # the channels are mixed, and the graph is not on those
            n_nodes, graph = signals.shape[2], None
        rows = np.sort(random.permutation(len(signals))[:_THRESHOLD_SAMPLES])
        with single_threaded_blas():
            if n_leading is None:
                self.mix_ = learn_mix(self.sensors_(sample), n_nodes, graph, random)
            else:
                self.mix_ = leading_components(self.sensors_(sample), n_leading)
            self._draw_words(sites, self._mixed(signals[rows]), random)

    def _draw_words(self, sites: Sites, sample: np.ndarray, random: np.random.Generator) -> None:
        """Draw the letters, read their thresholds off ``sample`` by a first circuit, and count."""
        _, n_signals, n_nodes = sample.shape
        space = Workspace(sites.shape, sites.closed, n_signals)
        one_signal = Sums.of(sites.from_nodes[space.lattice_sites()])
        reading = Stage(one_signal.repeated(n_signals, n_nodes))
        probes, drawn = [reading], []
        for group in word_groups(sites.shape, n_signals):
            own = draw_signals(n_signals, random)
            signals, maps, is_learned = draw_letters(group, len(own), random)
            preparation = list(space.prepare(group))
            tiles = [(tile, at[signals, maps].ravel()) for tile, at in space.tiles(group, own)]
            probes += [*preparation, _probing(*tiles[random.integers(len(tiles))], random)]
            words = Words(group, space.windows(group), own[signals], maps, np.zeros(maps.shape))
            drawn.append((words, is_learned, preparation, tiles))
        table = run_circuit(Circuit.of(probes), sample, n_jobs=1)
        chosen = table[random.integers(len(table), size=table.shape[1]), range(table.shape[1])]
        is_learned = np.concatenate([each.ravel() for _, each, _, _ in drawn])
        sizes = [words.maps.size for words, *_ in drawn]
        thresholds = _clear_of_ties(np.where(is_learned, chosen, 0.0), table, sizes)

        self.words_, stages = [], [reading]
        for (words, _, preparation, tiles), own in zip(drawn, thresholds, strict=True):
            self.words_.append(replace(words, thresholds=own.reshape(words.maps.shape)))
            stages += preparation + [_counting(*tile, self.words_[-1].thresholds) for tile in tiles]
        self._adopt(Circuit.of(stages))

    @property
    def _graph_words(self) -> GraphWords | None:
        return self.words_[0] if hasattr(self, "channels_") else None

    @property
    def n_columns(self) -> int:
        return (self._graph_words or self._circuit).n_columns

    def transform(self, X: Any) -> np.ndarray:
        """Return the words of each signal or graph, in the order of :meth:`feature_table`."""
        if self._graph_words is None:
            return CircuitTransformer.transform(self, X)
        progress = "Counting words" if self.verbose else None
        return self._graph_words.transform(self.channels_.read(X), self.n_jobs, progress)

    def _mixed(self, signals: np.ndarray) -> np.ndarray:
        scaled = self.sensors_(signals)
        return scaled if self.mix_.size == 1 else self.mix_ @ scaled

    def coefficients(
        self, signals: np.ndarray, n_jobs: int | None = 1, progress: str | None = None
    ) -> np.ndarray:
        if len(signals) <= _MOST_ALONE and self.layout_.domain.dimension == 1:
            with single_threaded_blas():
                return run_alone(self._circuit, self._mixed(signals))
        return run_circuit(self._circuit, signals, n_jobs, progress, self._mixed)

    def column_groups(self) -> tuple[np.ndarray, np.ndarray]:
        sizes, families = np.array([(each.n_columns, each.group.family) for each in self.words_]).T
        return sizes, families

    def check_reads(self, shape: tuple[int, ...]) -> None:
        require(sensors_and_steps(self.axes_.shape) == sensors_and_steps(shape), "the words' input")

    def describe_columns(self) -> Iterator[Column]:
        if self._graph_words is not None:
            yield from self._graph_words.describe_columns()
            return
        sites = lattice_sites(self.layout_)
        assert sites is not None
        for number, words in enumerate(self.words_):
            group = words.group
            source = f"{group.source}{group.scale if group.source == 'envelope' else ''}"
            scales = (group.dilation.bit_length(),)
            for window, nodes in enumerate(_nodes_by_window(sites, words.windows)):
                for word, signals in enumerate(words.signals):
                    sensors = np.flatnonzero(self.mix_[signals].any(axis=0))
                    channel, own = self.sensors_.behind(sensors, self.mix_.shape[1])
                    nodes = nodes if self.sensors_.n_steps else own
                    stem = f"t{number}_{source}_d{group.dilation}_window{window}_word{word}"
                    for value in range(1 << group.n_letters):
                        name = f"{stem}_{value:0{group.n_letters}b}"
                        yield Column(name, number, channel, nodes, scales)

    def _check(self) -> None:
        if hasattr(self, "channels_"):
            require(list(map(type, self.words_)) == [GraphWords], "words_")
            require(self.words_[0].channels is self.channels_, "channels_")
            return
        super()._check()
        n_sensors, n_steps = sensors_and_steps(self.axes_.shape)
        self.sensors_.check_reads(self.axes_.shape)
        require(len(self.layout_.positions) == n_steps, "layout_")
        require_floats(self.mix_, (None, n_sensors), "mix_")
        self._check_circuit(len(self.mix_) * n_steps, "mix_")
        for words in self.words_:
            require_indices(words.signals, words.maps.shape, len(self.mix_), "mix_")
        require(sum(each.n_columns for each in self.words_) == self.n_columns, "words_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _clear_of_ties(levels: np.ndarray, values: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    """Each group's thresholds: the ``levels``, moved off any value that they equal.

    ``values`` has a column for each letter. A level stretch or a coarse converter gives one value
    again and again. With a threshold on it, the faintest noise would flip half of those letters.
    """
    distances = abs(values - levels)
    is_tied = (distances <= _ROUNDING).any(axis=0)
    steps = np.where(distances > _ROUNDING, distances, np.inf).min(axis=0)
    ends = np.cumsum(sizes)[:-1]
    for own in np.split(steps, ends):  # a letter that saw one value alone takes the usual step
        seen = np.sort(own[own < np.inf])
        own.clip(None, seen[len(seen) // 2] if len(seen) else 1.0, out=own)
    return np.split(levels + _ROUNDING + is_tied * _PART_OF_A_STEP * steps, ends)


def _probing(tile: Stage, taps: np.ndarray, random: np.random.Generator) -> Stage:
    """The stage that outputs each letter's map at one random position."""
    positions = tile.windows.terms[random.integers(len(tile.windows.terms), size=len(taps))]
    return tile._replace(taps=taps + positions, windows=ONE_CELL, rooted=False, carried=False)


def _counting(stage: Stage, taps: np.ndarray, limits: np.ndarray) -> Stage:
    """The stage that counts words; letters that are the same are computed once."""
    letters = list(zip(taps.tolist(), limits.ravel().tolist(), strict=True))
    numbers = {letter: number for number, letter in enumerate(sorted(set(letters)))}
    cells, thresholds = zip(*numbers, strict=True)
    spelling = np.array([numbers[letter] for letter in letters]).reshape(limits.shape)
    return stage._replace(taps=np.array(cells), thresholds=np.array(thresholds), words=spelling)


def _nodes_by_window(sites: Sites, windows: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The nodes on which the patches of each window are centred."""
    cells = np.arange(sites.from_nodes.shape[0]).reshape(sites.shape)
    for place in np.ndindex(windows):
        spans = zip(place, windows, sites.shape, strict=True)
        block = cells[tuple(slice(i * side // n, (i + 1) * side // n) for i, n, side in spans)]
        yield tuple(np.unique(sites.from_nodes[block.ravel()].indices).tolist())
