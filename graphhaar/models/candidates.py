"""The pipelines among which the classifier chooses, listed from the plainest up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from graphhaar.geometry.layout import Layout
from graphhaar.graphs import GraphArrays
from graphhaar.models.features import Features, fit_scalings
from graphhaar.models.head import usual_components
from graphhaar.scattering.transforms.pooled import PooledHaarScattering, find_layout
from graphhaar.scattering.transforms.structured import HaarScattering
from graphhaar.scattering.transforms.transformer import ScatteringTransformer
from graphhaar.signals import spread_sample

if TYPE_CHECKING:
    from graphhaar.models.classifier import HaarScatteringClassifier

_SELECTION_CAN_PAY = 500  # samples; below this OLS only fits noise
_SELECTION_ALWAYS_PAYS = 2500
_MOST_NODES_TO_PAIR = 5000  # without a graph; pairing is quadratic in them
_MOST_CHANNELS_TO_MIX = 16  # mixing is quadratic in them
_MOST_TEXTURE_NODES = 128 * 128  # invariant patches take four times the memory
_VALUES_TO_LEARN_FROM = 1 << 25


@dataclass(frozen=True)
class Candidate:
    """The settings of one pipeline. ``scattering`` is an unfitted transformer, or ``None``."""

    scattering: ScatteringTransformer | None
    standardize: bool
    with_signal: bool = False
    n_components: int | None = None
    normalize: bool = False
    C: float = 1.0
    gamma: Any = 1.0


BASELINE = Candidate(None, standardize=True)  # StandardScaler, then SVC()


class Candidates:
    """Lists the candidates that a classifier's parameters allow, and builds their features."""

    def __init__(
        self, model: "HaarScatteringClassifier", signals: np.ndarray, graph: GraphArrays | None
    ) -> None:
        self._model, self._signals, self._graph = model, signals, graph
        self._scalings = fit_scalings(signals, model.n_jobs)
        self._is_constant = not self._scalings[True].factor.any()

    @cached_property
    def _layout(self) -> Layout | None:
        return find_layout(self._signals, self._graph, self._model.random_state, self._model.n_jobs)

    def __iter__(self) -> Iterator[Candidate]:
        model = self._model
        gamma = 1.0 if model.gamma == "auto" else model.gamma
        for scattering in self._transformers():
            is_plain = scattering is None
            options = product(
                _choices(model.standardize, [True, False] if is_plain else [False, True]),
                self._selections(is_plain),
                _choices(model.C, [1.0, 4.0] if is_plain else [4.0]),
            )
            for standardize, (with_signal, n_components), C in options:
                # Unit norm suits images, but loses amplitude.
                norms = [False] if n_components is None else [True, False]
                for normalize in _choices(model.normalize, norms):
                    yield Candidate(
                        scattering, standardize, with_signal, n_components, normalize, C, gamma
                    )

    def _transformers(self) -> list[ScatteringTransformer | None]:
        if self._is_constant:  # there is nothing to scatter
            return [None]
        if self._model.scattering != "auto":
            return [self._model.scattering]
        _, n_nodes, n_channels = self._signals.shape
        shared = {"random_state": self._model.random_state}
        transformers: list[ScatteringTransformer | None] = [None]
        if self._layout is not None:
            decorrelate = 1 < n_channels <= _MOST_CHANNELS_TO_MIX
            for invariant in [False, True] if self._may_be_invariant(self._layout) else [False]:
                pooled = PooledHaarScattering(invariant=invariant, decorrelate=decorrelate)
                transformers.append(pooled.set_params(**shared))
        if n_nodes > 1 and (self._graph is not None or n_nodes <= _MOST_NODES_TO_PAIR):
            n_transforms = int(np.clip(8000 // (n_nodes * n_channels), 1, 10))
            transformers.append(HaarScattering(n_transforms=n_transforms, **shared))
        return transformers

    def _may_be_invariant(self, layout: Layout) -> bool:
        """On a plane, only for textures: few images, whose pixels all vary about alike."""
        if layout.kind != "plane":
            return True
        (n_samples, n_nodes, _), factors = self._signals.shape, self._scalings[True].factor
        is_small = n_samples < _SELECTION_ALWAYS_PAYS and n_nodes <= _MOST_TEXTURE_NODES
        is_even = (factors.max(axis=0) <= 4 * factors.min(axis=0)).all()
        return bool(is_small and is_even and layout.is_regular)

    def can_judge_selection(self, n_rows: int) -> bool:
        """OLS on a few rows of a large training set says nothing of OLS on all of it."""
        return n_rows >= min(_SELECTION_CAN_PAY, len(self._signals))

    def _selections(self, is_plain: bool) -> list[tuple[bool, int | None]]:
        """Pairs of (whether the signal joins its scattering, how many features OLS keeps)."""
        n_samples = len(self._signals)
        if self._is_constant:
            return [(False, None)]
        if self._model.n_components != "auto":
            return [(False, self._model.n_components)]
        if is_plain:
            return [(False, None)]
        selected = [(False, usual_components(n_samples, len(self._model.classes_)))]
        whole = [(True, None), (False, None)]
        return [
            *(whole if n_samples < _SELECTION_ALWAYS_PAYS else []),
            *(selected if n_samples >= _SELECTION_CAN_PAY else []),
        ]

    def features(self, candidate: Candidate, signals: np.ndarray) -> Features:
        """Fit the candidate's transformer to ``signals``; the signal itself is not yet added."""
        scaling = self._scalings[candidate.standardize]
        if candidate.scattering is None:
            return Features(scaling)
        model, scattering = self._model, clone(candidate.scattering)
        scattering.set_params(n_jobs=scattering.n_jobs or model.n_jobs)
        scattering.set_params(verbose=scattering.verbose or model.verbose)
        if hasattr(scattering, "graph"):
            scattering.set_params(graph=self._graph)
        if isinstance(scattering, PooledHaarScattering):
            scattering.fit_layout(scaling(spread_sample(signals)), self._layout)
        else:
            scattering.fit(scaling(spread_sample(signals, _VALUES_TO_LEARN_FROM)))
        return Features(scaling, scattering)


def _choices(setting: Any, usual: list[Any]) -> list[Any]:
    return usual if setting == "auto" else [setting]
