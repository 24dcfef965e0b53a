"""Fits views to training samples. What several need is computed once, and only if asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from graphhaar.checks.arrays import rows_per_block
from graphhaar.cleaning.cleaning import Cleaning, Counts
from graphhaar.cleaning.readings import MISSING
from graphhaar.geometry import Layout, layout_graph, recover_layout, signals_follow
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.axes import Reading
from graphhaar.inputs.moments import Moments
from graphhaar.inputs.signals import spread_sample
from graphhaar.learners.ridge.kernels import LINEAR, NARROW
from graphhaar.runtime.executor import sum_rows
from graphhaar.scattering import HaarWords, PooledHaarScattering
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.views.bands import even_starts
from graphhaar.views.faults import Faults, count_states
from graphhaar.views.scaling import Scaling
from graphhaar.views.view import Candidate, Features, SignalView, on_steps

# How many values it takes to learn each of these.
_FOR_MIXES = 1 << 19
_FOR_PATCHES = 1 << 22
_FOR_PAIRS = 1 << 25
_FOR_LAYOUT = 1 << 26
_FAULT_WINDOWS = 8


@dataclass(eq=False)
class ViewMaker:
    """Scales come from all the samples; mixes, pairs and layouts from a subsample."""

    reading: Reading
    cleaning: Cleaning
    counts: Counts
    standardize: bool | str
    random_state: Any
    n_jobs: int | None
    is_large: bool  # whether there are too many samples to fit a wide view exactly

    def __post_init__(self) -> None:
        self.graph, self.n_samples = self.reading.graph, len(self.reading.signals)
        self.is_ragged = self.cleaning.time is not None and bool(self.cleaning.time.usual)
        self._samples: dict[bool, np.ndarray] = {}
        self._moments: dict[bool, Moments] = {}

    def sample(self, stretched: bool = False) -> np.ndarray:
        """Some clean samples, evenly spread."""
        if stretched not in self._samples:
            self._samples[stretched] = self._spread(_FOR_MIXES, stretched)
        return self._samples[stretched]

    def moments(self, stretched: bool = False) -> Moments:
        if stretched not in self._moments:
            clean = partial(_clean, self.cleaning, stretched)
            self._moments[stretched] = Moments.measure(self.reading.signals, clean, self.n_jobs)
        return self._moments[stretched]

    def sensors(self, stretched: bool = False) -> Sensors:
        return Sensors.of(self.moments(stretched))

    @property
    def varies(self) -> bool:
        return bool(self.moments().deviations.any())

    @cached_property
    def given_layout(self) -> Layout | None:
        graph = self.graph or self.reading.path
        return None if graph is None else layout_graph(graph)

    @cached_property
    def recovered_layout(self) -> Layout | None:
        signals = self._on_nodes(self._spread(_FOR_LAYOUT, self.is_ragged))
        signals = steps_as_channels(signals)
        return recover_layout(signals, random_state=self.random_state, n_jobs=self.n_jobs)

    def follows(self, graph: GraphArrays) -> bool:
        return signals_follow(
            self._spread(_FOR_LAYOUT, False), graph.adjacency(), self.random_state
        )

    def standardizing(self, *usual: bool) -> tuple[bool, ...]:
        """The values of ``standardize`` to try: the user's, or else the usual ones."""
        return usual if self.standardize == "auto" else (bool(self.standardize),)

    def signals(self, standardize: bool, stretched: bool = False) -> SignalView:
        name = "standardised signals" if standardize else "signals"
        if stretched:
            name += ", resampled"
        scaling = self._scaling(standardize, stretched)
        return SignalView(name, scaling, None, standardize, stretched, self._steps_are_nodes)

    def beginnings(self, standardize: bool) -> SignalView:
        """Only the steps that every sample has. Beyond them, padding would be noise."""
        view = self.signals(standardize)
        assert view.scaling is not None
        assert self.cleaning.time is not None
        is_shared = np.arange(self.reading.axes.n_steps) < self.cleaning.time.shortest
        factor = view.scaling.factor * (is_shared[:, None] if view.steps_as_nodes else is_shared)
        name = f"{view.name}, up to step {self.cleaning.time.shortest}"
        return replace(view, name=name, scaling=Scaling(view.scaling.offset, factor))

    def words(
        self, layout: Layout | None, stretched: bool = False, n_leading: int | None = None
    ) -> SignalView:
        words = HaarWords(random_state=self.random_state, n_jobs=self.n_jobs)
        sample, sensors = self.sample(stretched), self.sensors(stretched)
        words.fit_layout(sample, sensors, layout, self.graph, n_leading)
        name = f"sign words on the {'time axis' if layout is None else layout.domain.name}"
        if n_leading:
            name += ", of the leading components"
        if stretched:
            name += ", resampled"
        return SignalView(name, None, words, stretched=stretched)

    def pooled(
        self, template: PooledHaarScattering, standardize: bool, layout: Layout | None
    ) -> SignalView:
        scaling, transformer, sample = self._prepare(template, standardize, _FOR_PATCHES)
        transformer.fit_layout(steps_as_channels(sample), layout)
        used = layout or transformer.layout_
        name = f"pooled scattering on the {used.domain.name if used else 'graph'}"
        if transformer.invariant_:
            name = f"invariant {name}"
        if self.graph is not None and layout is not self.given_layout:
            name += " that the signals show"
        return self._scattered(name, scaling, transformer, standardize)

    def scaled(self, name: str, features: Features, standardize: bool) -> SignalView:
        """A view of features that learn nothing from the signals."""
        return self._scattered(
            name, self._scaling(standardize, self.is_ragged), features, standardize
        )

    def learned(
        self, template: CircuitTransformer, standardize: bool, in_any_order: bool = False
    ) -> SignalView:
        """With ``in_any_order``, the order of the training samples does not change the view."""
        scaling, transformer, sample = self._prepare(template, standardize, _FOR_PAIRS)
        if in_any_order:
            sample = sample[sample.reshape(len(sample), -1).sum(axis=1).argsort()]
        is_words = isinstance(transformer, HaarWords)
        transformer.fit(sample if is_words else steps_as_channels(sample))
        name = "sign words" if is_words else "scattering on learned pairs"
        return self._scattered(name, scaling, transformer, standardize)

    def faults(self) -> Iterator[Candidate]:
        """For the faults that training shows, if any."""
        if not any(self.counts):
            return
        signals, count = self.reading.signals, partial(_count_states, self.cleaning)
        states, sensors = sum_rows(count, [signals], rows_per_block(signals), self.n_jobs).nonzero()
        if not len(sensors):
            return
        n_steps = self.reading.axes.n_steps
        parts = sensors, states + MISSING, even_starts(n_steps or 1, _FAULT_WINDOWS)
        yield Candidate(Faults("faulty and missing readings", *parts, signals.shape[2]), LINEAR)
        if not n_steps:
            beside = self.signals(self.standardizing(True)[0])
            name = f"{beside.name}, and their faults"
            yield Candidate(Faults(name, *parts, signals.shape[2], beside), NARROW)

    @property
    def _steps_are_nodes(self) -> bool:
        return self.reading.axes.steps_first and self.graph is None

    def _on_nodes(self, signals: np.ndarray) -> np.ndarray:
        return on_steps(signals) if self._steps_are_nodes else signals

    def _spread(self, n_values: int, stretched: bool) -> np.ndarray:
        return _clean(self.cleaning, stretched, spread_sample(self.reading.signals, n_values))

    def _scaling(self, standardize: bool, stretched: bool) -> Scaling:
        moments = self.moments(stretched)
        means, deviations = (self._on_nodes(each[None])[0] for each in moments[:2])
        if standardize:
            return Scaling.standard(means, deviations)
        # A user who turns standardising off gets one factor for all channels.
        by_channel = self.standardize == "auto"
        return Scaling.common(deviations, self._on_nodes(self.sample(stretched)), by_channel)

    def _prepare(self, template: Any, standardize: bool, n_values: int) -> tuple[Scaling, Any, Any]:
        scaling, transformer = self._scaling(standardize, self.is_ragged), clone(template)
        transformer.set_params(n_jobs=transformer.n_jobs or self.n_jobs)
        if hasattr(transformer, "graph"):
            path: GraphArrays | None = self.reading.path if self._steps_are_nodes else None
            transformer.set_params(graph=self.graph or (None if self.is_ragged else path))
        return scaling, transformer, scaling(self._on_nodes(self._spread(n_values, self.is_ragged)))

    def _scattered(
        self, name: str, scaling: Scaling, features: Features, standardize: bool
    ) -> SignalView:
        if standardize:
            name += ", standardised"
        flags = standardize, self.is_ragged, self._steps_are_nodes
        return SignalView(name, scaling, features, *flags)


def steps_as_channels(signals: np.ndarray) -> np.ndarray:
    return signals.reshape(*signals.shape[:2], -1)


def _clean(cleaning: Cleaning, stretched: bool, block: np.ndarray) -> np.ndarray:
    readings = cleaning(block)
    return readings.stretched if stretched else readings.signals


def _count_states(cleaning: Cleaning, block: np.ndarray) -> np.ndarray:
    return count_states(cleaning(block))
