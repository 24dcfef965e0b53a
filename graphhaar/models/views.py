"""Which views a model tries, and what it expects of each, from the data's shape and content."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone

from graphhaar.geometry import Layout
from graphhaar.geometry.domains import SPHERE
from graphhaar.geometry.recovery.order import column_order
from graphhaar.graphs import GraphArrays
from graphhaar.models.blend.fitting import MOST_GAUSSIAN, SELECTION_PAYS
from graphhaar.models.blend.members import View
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.models.blend.weighing import Candidate
from graphhaar.models.readings.scaling import fit_scalings
from graphhaar.scattering import HaarScattering, HaarWords, PooledHaarScattering
from graphhaar.scattering.transforms.bands import BandCovariances, Spectra, WindowMeans
from graphhaar.scattering.transforms.pooled import find_layout
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.signals import FEWEST_TIMES, by_sensor

LINEAR, WIDE, USUAL, NARROW = (
    None,
    0.25,
    0.5,
    1.0,
)  # kernels, by gamma; samples have about unit norm

_FEW_VALUES, _MANY_VALUES = 1 << 19, 1 << 25  # to learn a scale from, and a geometry
_MOST_NODES_TO_PAIR = 5000  # without a graph; pairing is quadratic in them
_MOST_CHANNELS_TO_MIX = 16  # mixing is quadratic in them
_MOST_TEXTURE_NODES = 128 * 128  # invariant patches take four times the memory
_MOST_TEXTURE_SAMPLES = 2500
_FEWEST_COLUMNS_IN_ORDER = 32  # for words on columns that show no sign of being a series
_MANY_SENSORS, _LEADING = 32, 4
_FEWEST_SURELY_TIME = 32  # steps; a shorter last axis may still be channels
_FEWEST_FOR_ONE_BAND = 128  # steps; with fewer, one band says too little


class Views:
    """Lists the candidates for a training set. ``standardize`` may restrict the scalings."""

    def __init__(
        self,
        data: TrainingSet,
        graph: GraphArrays | None,
        standardize: bool | str,
        random_state: Any,
    ) -> None:
        self._data, self._graph, self._random_state = data, graph, random_state
        self._standardize = standardize
        self._sample = data.sample(_FEW_VALUES, self._is_ragged)

    @property
    def _is_ragged(self) -> bool:
        return bool(self._data.cleaning.usual_steps)

    @cached_property
    def _own_rate_sample(self) -> np.ndarray:
        return self._data.sample(_FEW_VALUES) if self._is_ragged else self._sample

    @cached_property
    def _scalings(self) -> dict[bool, Any]:
        data = self._data
        clean = partial(data.cleaning, stretched=self._is_ragged)
        return fit_scalings(data.signals, data.targets.weights, clean, self._sample, data.n_jobs)

    @cached_property
    def _layout(self) -> Layout | None:
        if self._graph is None and self._data.cleaning.n_steps and self._sample.ndim == 3:
            return Layout.line(self._sample.shape[1])
        signals = self._sample if self._graph is not None else self._data.sample(2 * _MANY_VALUES)
        return find_layout(_flat(signals), self._graph, self._random_state, self._data.n_jobs)

    def _either(self, *usual: bool) -> tuple[bool, ...]:
        return usual if self._standardize == "auto" else (bool(self._standardize),)

    def for_blend(self, tries_order: bool) -> list[Candidate]:
        """``tries_order`` lets a table's columns be read as a series in their own order."""
        if self._data.cleaning.n_steps:
            return list(self._in_time())
        return list(self._in_space(tries_order) if self._varies else self._signals(1))

    def for_transformer(self, scattering: Any, beside: bool = False) -> Iterator[View]:
        """The views of one transformer, of none, or of each that suits the paper's pipeline.

        With ``beside``, a small set also gets its signals beside their scattering.
        """
        if scattering is None or scattering == "auto" or not self._varies:
            yield from map(self._plain, self._either(True, False))
        if scattering is None or not self._varies:
            return
        transformers = [scattering] if scattering != "auto" else self._scatterings()
        for transformer in transformers:
            is_words = isinstance(transformer, HaarWords)  # they have their own scaling
            for standardize in self._either(False) if is_words else self._either(False, True):
                yield (view := self._scattered(transformer, standardize))
                if beside and not is_words and len(self._data) < SELECTION_PAYS:
                    yield self._with_signals(view)

    def _with_signals(self, view: View) -> View:
        """The signals get as much variance in all as their scattering."""
        tables = view(self._sample), self._plain(view.standardized)(self._sample)
        scattered, plain = (float(table.var(axis=0).sum()) for table in tables)
        weight = (scattered / plain) ** 0.5 if plain else 0.0
        return replace(view, name=f"{view.name}, beside the signals", signal_weight=weight)

    @property
    def _varies(self) -> bool:
        return bool(self._scalings[True].factor.any())

    def _plain(self, standardize: bool) -> View:
        name = "standardised signals" if standardize else "signals"
        return View(name, self._scalings[standardize], None, standardize, self._is_ragged)

    def _signals(self, prior: float) -> Iterator[Candidate]:
        first, *others = map(self._plain, self._either(True, False))
        yield Candidate(first, NARROW, prior / 3)
        yield Candidate(first, WIDE, prior / 3)
        yield Candidate(first, LINEAR, prior / 3)
        for view in others:
            yield Candidate(view, NARROW)

    def _in_time(self) -> Iterator[Candidate]:
        sample, stretched = self._sample, self._is_ragged
        _, n_sensors, n_times = by_sensor(sample).shape
        for each in {False, stretched}:
            yield Candidate(self._words(None, each), LINEAR, 1.0)
        if n_sensors >= _MANY_SENSORS:  # what they share would seldom be drawn among them all
            yield Candidate(self._words(None, stretched, _LEADING), LINEAR, 0.5)
        yield from self._rhythms()
        if n_sensors > 1:
            sensors = Sensors.learn(sample)
            for whiten, name in enumerate(["smoothed signals", "smoothed, whitened signals"]):
                means = WindowMeans.learn(sensors, sample, bool(whiten))
                yield Candidate(
                    View(name, None, means, stretched=stretched), WIDE if whiten else USUAL
                )
        if n_sensors == 1 or n_times < _FEWEST_SURELY_TIME:
            signals = self._plain(self._either(True)[0])
            yield from (Candidate(signals, NARROW), Candidate(signals, LINEAR))
        # With more nodes than steps, the last axis may well be channels on a surface.
        is_wide = sample.ndim == 4 and sample.shape[1] > n_times
        if is_wide and self._graph is not None and self._layout is not None and self._varies:
            yield Candidate(self._scattered(PooledHaarScattering(), self._either(False)[0]), NARROW)

    def _rhythms(self) -> Iterator[Candidate]:
        """These read series at their own sampling rate, since resampling would move a frequency."""
        sample = self._own_rate_sample
        sensors = Sensors.learn(sample)
        _, n_sensors, n_times = by_sensor(sample).shape
        whole, *parts = islice(Spectra.learn(sensors, sample), 1 if n_sensors == 1 else None)
        prior = 0.5 * (n_sensors > 1) / (1 + len(parts))
        yield Candidate(View("spectra", None, whole), LINEAR, prior)
        for part in parts:
            cycles = f"{part.frequencies.start} to {part.frequencies.stop} cycles a recording"
            yield Candidate(View(f"spectra, {cycles}", None, part), LINEAR, prior)
        if n_sensors > 1:
            covariances = BandCovariances.learn(sensors, sample)
            yield Candidate(View("band covariances", None, covariances), USUAL, 0.5)
            for one in covariances.band_by_band() if n_times >= _FEWEST_FOR_ONE_BAND else ():
                name = f"covariances at a scale of {2 ** one.bands[0]} steps"
                yield Candidate(View(name, None, one), LINEAR)

    def _in_space(self, tries_order: bool) -> Iterator[Candidate]:
        layout, order, n_nodes = self._layout, column_order(self._sample), self._sample.shape[1]
        is_image = layout is not None and (layout.is_regular or layout.domain == SPHERE)
        standardize = self._either(n_nodes >= FEWEST_TIMES and not order.has_one_unit)[0]
        for number, transformer in enumerate(self._scatterings()):
            prior = float(is_image and not number)
            yield Candidate(self._scattered(transformer, standardize), WIDE, prior)
        if layout is not None and layout.is_regular:
            if layout.domain.dimension == 1:
                yield Candidate(self._words(layout), LINEAR, 2.0)
            # With many pictures, words add little to selected scattering, and double its time.
            elif layout.domain.dimension > 2 or len(self._data) <= MOST_GAUSSIAN:
                yield Candidate(self._words(layout), WIDE, 0.5)
        is_settled = is_image and layout and (layout.domain.dimension > 1 or layout.placed.all())
        may_be_series = tries_order and self._graph is None and order.has_one_unit
        if may_be_series and not is_settled and n_nodes >= _FEWEST_COLUMNS_IN_ORDER:
            yield Candidate(self._words(None), LINEAR, 1.0)
        yield from self._signals(0.0 if is_image else 1.0)

    def _scatterings(self) -> Iterator[CircuitTransformer]:
        _, n_nodes, n_channels = _flat(self._sample).shape
        if self._layout is not None:
            decorrelate = 1 < n_channels <= _MOST_CHANNELS_TO_MIX
            for invariant in [False, True] if self._may_be_invariant(self._layout) else [False]:
                yield PooledHaarScattering(
                    invariant=invariant, decorrelate=decorrelate, random_state=self._random_state
                )
        elif n_nodes > 1 and (self._graph is not None or n_nodes <= _MOST_NODES_TO_PAIR):
            n_transforms = int(np.clip(8000 // (n_nodes * n_channels), 1, 10))
            yield HaarScattering(n_transforms=n_transforms, random_state=self._random_state)

    def _may_be_invariant(self, layout: Layout) -> bool:
        """Where there are edges, only for textures: few images, whose pixels vary about alike."""
        if layout.domain.dimension == 1 or not layout.domain.is_flat:
            return True
        factors = self._scalings[True].factor
        is_small = len(self._data) < _MOST_TEXTURE_SAMPLES and len(factors) <= _MOST_TEXTURE_NODES
        is_even = (factors.max(axis=0) <= 4 * factors.min(axis=0)).all()
        return bool(is_small and is_even and layout.is_regular)

    def _words(
        self, layout: Layout | None, stretched: bool = False, n_leading: int | None = None
    ) -> View:
        words = HaarWords(random_state=self._random_state, n_jobs=self._data.n_jobs)
        sample = self._sample if stretched else self._own_rate_sample
        words.fit_layout(sample, layout, self._graph, n_leading)
        name = f"sign words on the {'time axis' if layout is None else layout.domain.name}"
        name += ", of the leading components" * bool(n_leading)
        return View(name + ", resampled" * stretched, None, words, stretched=stretched)

    def _scattered(self, template: CircuitTransformer, standardize: bool) -> View:
        data, scaling, transformer = self._data, self._scalings[standardize], clone(template)
        transformer.set_params(n_jobs=transformer.n_jobs or data.n_jobs)
        if hasattr(transformer, "graph"):
            transformer.set_params(graph=self._graph)
        if isinstance(transformer, PooledHaarScattering):
            transformer.fit_layout(
                _flat(scaling(data.sample(8 * _FEW_VALUES, self._is_ragged))), self._layout
            )
            assert transformer.layout_ is not None
            name = (
                "invariant " * transformer.invariant_
                + f"pooled scattering on the {transformer.layout_.domain.name}"
            )
        else:
            sample = scaling(data.sample(_MANY_VALUES, self._is_ragged))
            is_words = isinstance(transformer, HaarWords)
            transformer.fit(sample if is_words else _flat(sample))
            name = "sign words" if is_words else "scattering on learned pairs"
        return View(
            name + ", standardised" * standardize,
            scaling,
            transformer,
            standardize,
            self._is_ragged,
        )


def _flat(signals: np.ndarray) -> np.ndarray:
    """Recordings with their steps as channels."""
    return signals.reshape(*signals.shape[:2], -1)
