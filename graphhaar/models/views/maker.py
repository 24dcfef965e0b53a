"""Fits views to a training set. What several views need is computed once, and only if asked for."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from graphhaar.geometry import Layout
from graphhaar.graphs import GraphArrays
from graphhaar.models.blend.members import View
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.models.readings.scaling import Scaling, fit_scalings
from graphhaar.scattering import HaarWords, PooledHaarScattering
from graphhaar.scattering.transforms.pooled import find_layout
from graphhaar.scattering.transforms.transformer import CircuitTransformer

# How many values it takes to learn each of these.
_FOR_SCALES = 1 << 19
_FOR_PATCHES = 1 << 22
_FOR_PAIRS = 1 << 25
_FOR_LAYOUT = 1 << 26


class ViewMaker:
    """``sample`` holds clean signals; if lengths are unequal, it has them resampled."""

    def __init__(
        self,
        data: TrainingSet,
        graph: GraphArrays | None,
        standardize: bool | str,
        random_state: Any,
    ) -> None:
        self.data, self.graph, self.random_state = data, graph, random_state
        self._standardize = standardize
        self.is_ragged = bool(data.cleaning.usual_steps)
        self.sample = data.sample(_FOR_SCALES, self.is_ragged)

    @cached_property
    def own_rate_sample(self) -> np.ndarray:
        return self.data.sample(_FOR_SCALES) if self.is_ragged else self.sample

    @cached_property
    def scalings(self) -> dict[bool, Scaling]:
        data, clean = self.data, partial(self.data.cleaning, stretched=self.is_ragged)
        return fit_scalings(data.signals, data.targets.weights, clean, self.sample, data.n_jobs)

    @property
    def varies(self) -> bool:
        return bool(self.scalings[True].factor.any())

    @cached_property
    def layout(self) -> Layout | None:
        if self.graph is None and self.data.cleaning.n_steps and self.sample.ndim == 3:
            return Layout.line(self.sample.shape[1])
        signals = self.sample if self.graph is not None else self.data.sample(_FOR_LAYOUT)
        return find_layout(
            steps_as_channels(signals), self.graph, self.random_state, self.data.n_jobs
        )

    def standardizing(self, *usual: bool) -> tuple[bool, ...]:
        """The values of ``standardize`` to try: the user's, or else the usual ones."""
        return usual if self._standardize == "auto" else (bool(self._standardize),)

    def signals(self, standardize: bool) -> View:
        name = "standardised signals" if standardize else "signals"
        return View(name, self.scalings[standardize], None, standardize, self.is_ragged)

    def words(
        self, layout: Layout | None, stretched: bool = False, n_leading: int | None = None
    ) -> View:
        words = HaarWords(random_state=self.random_state, n_jobs=self.data.n_jobs)
        sample = self.sample if stretched else self.own_rate_sample
        words.fit_layout(sample, layout, self.graph, n_leading)
        name = f"sign words on the {'time axis' if layout is None else layout.domain.name}"
        name += ", of the leading components" * bool(n_leading) + ", resampled" * stretched
        return View(name, None, words, stretched=stretched)

    def scattered(self, template: CircuitTransformer, standardize: bool) -> View:
        scaling, transformer = self.scalings[standardize], clone(template)
        transformer.set_params(n_jobs=transformer.n_jobs or self.data.n_jobs)
        if hasattr(transformer, "graph"):
            transformer.set_params(graph=self.graph)
        is_pooled = isinstance(transformer, PooledHaarScattering)
        sample = scaling(
            self.data.sample(_FOR_PATCHES if is_pooled else _FOR_PAIRS, self.is_ragged)
        )
        if is_pooled:
            transformer.fit_layout(steps_as_channels(sample), self.layout)
            name = "invariant " * transformer.invariant_
            name += f"pooled scattering on the {transformer.layout_.domain.name}"
        elif isinstance(transformer, HaarWords):
            transformer.fit(sample)
            name = "sign words"
        else:
            transformer.fit(steps_as_channels(sample))
            name = "scattering on learned pairs"
        name += ", standardised" * standardize
        return View(name, scaling, transformer, standardize, self.is_ragged)

    def beside_signals(self, view: View) -> View:
        """The signals get as much variance in all as their scattering."""
        tables = view(self.sample), self.signals(view.standardized)(self.sample)
        scattered, plain = (float(table.var(axis=0).sum()) for table in tables)
        weight = (scattered / plain) ** 0.5 if plain else 0.0
        return replace(view, name=f"{view.name}, beside the signals", signal_weight=weight)


def steps_as_channels(signals: np.ndarray) -> np.ndarray:
    return signals.reshape(*signals.shape[:2], -1)
