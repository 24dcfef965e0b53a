"""The candidates for images and tables, and the views that the paper's pipeline may use."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphhaar.geometry import Layout
from graphhaar.geometry.domains import SPHERE
from graphhaar.inputs.order import column_order
from graphhaar.inputs.signals import FEWEST_TIMES
from graphhaar.models.blend.fitting import MOST_GAUSSIAN, SELECTION_PAYS
from graphhaar.models.blend.members import View
from graphhaar.models.blend.weighing import LINEAR, NARROW, WIDE, Candidate
from graphhaar.models.views.maker import ViewMaker, steps_as_channels
from graphhaar.scattering import HaarScattering, HaarWords, PooledHaarScattering
from graphhaar.scattering.transforms.transformer import CircuitTransformer

_MOST_NODES_TO_PAIR = 5000  # without a graph; pairing is quadratic in them
_SAMPLES_TO_PAIR = 100  # for each partition to have its own
_PAIRED_COLUMNS = 8000  # over all partitions
_MOST_CHANNELS_TO_MIX = 16  # mixing is quadratic in them
_MOST_TEXTURE_NODES = 128 * 128  # invariant patches take four times the memory
_MOST_TEXTURE_SAMPLES = 2500
_FEWEST_COLUMNS_IN_ORDER = 32  # for words on columns that show no sign of being a series


def candidates_in_space(make: ViewMaker, tries_order: bool) -> Iterator[Candidate]:
    """``tries_order`` lets a table's columns be read as a series in their own order."""
    if not make.varies:
        yield from _signals(make, 1.0)
        return
    layout, order, n_nodes = make.layout, column_order(make.sample), make.sample.shape[1]
    is_image = layout is not None and (layout.is_regular or layout.domain == SPHERE)
    (standardize,) = make.standardizing(n_nodes >= FEWEST_TIMES and not order.has_one_unit)
    for number, transformer in enumerate(_scatterings(make)):
        prior = float(is_image and not number)
        yield Candidate(make.scattered(transformer, standardize), WIDE, prior)
    if layout is not None and layout.is_regular:
        if layout.domain.dimension == 1:
            yield Candidate(make.words(layout), LINEAR, 2.0)
        # With many pictures, words add little to selected scattering, and double its time.
        elif layout.domain.dimension > 2 or len(make.data) <= MOST_GAUSSIAN:
            yield Candidate(make.words(layout), WIDE, 0.5)
    is_settled = is_image and layout and (layout.domain.dimension > 1 or layout.placed.all())
    may_be_series = tries_order and make.graph is None and order.has_one_unit
    if may_be_series and not is_settled and n_nodes >= _FEWEST_COLUMNS_IN_ORDER:
        yield Candidate(make.words(None), LINEAR, 1.0)
    yield from _signals(make, 0.0 if is_image else 1.0)


def views_of(make: ViewMaker, scattering: Any, beside: bool = False) -> Iterator[View]:
    """The views of one transformer, of none, or of each that suits the paper's pipeline.

    With ``beside``, a small set also gets its signals beside their scattering.
    """
    if scattering is None or scattering == "auto" or not make.varies:
        yield from map(make.signals, make.standardizing(True, False))
    if scattering is None or not make.varies:
        return
    for transformer in _scatterings(make) if scattering == "auto" else [scattering]:
        is_words = isinstance(transformer, HaarWords)  # they have their own scaling
        for standardize in make.standardizing(*[False] if is_words else [False, True]):
            yield (view := make.scattered(transformer, standardize))
            if beside and not is_words and len(make.data) < SELECTION_PAYS:
                yield make.beside_signals(view)


def _signals(make: ViewMaker, prior: float) -> Iterator[Candidate]:
    first, *others = map(make.signals, make.standardizing(True, False))
    for gamma in NARROW, WIDE, LINEAR:
        yield Candidate(first, gamma, prior / 3)
    for view in others:
        yield Candidate(view, NARROW)


def _scatterings(make: ViewMaker) -> Iterator[CircuitTransformer]:
    _, n_nodes, n_channels = steps_as_channels(make.sample).shape
    if make.layout is not None:
        decorrelate = 1 < n_channels <= _MOST_CHANNELS_TO_MIX
        for invariant in [False, True] if _may_be_invariant(make, make.layout) else [False]:
            yield PooledHaarScattering(
                invariant=invariant, decorrelate=decorrelate, random_state=make.random_state
            )
    elif n_nodes > 1 and (make.graph is not None or n_nodes <= _MOST_NODES_TO_PAIR):
        most = min(10, max(2, len(make.data) // _SAMPLES_TO_PAIR))
        n_transforms = int(np.clip(_PAIRED_COLUMNS // (n_nodes * n_channels), 1, most))
        yield HaarScattering(n_transforms=n_transforms, random_state=make.random_state)


def _may_be_invariant(make: ViewMaker, layout: Layout) -> bool:
    """Where there are edges, only for textures: few images, whose pixels vary about alike."""
    if layout.domain.dimension == 1 or not layout.domain.is_flat:
        return True
    factors = make.scalings[True].factor
    is_small = len(make.data) < _MOST_TEXTURE_SAMPLES and len(factors) <= _MOST_TEXTURE_NODES
    is_even = (factors.max(axis=0) <= 4 * factors.min(axis=0)).all()
    return bool(is_small and is_even and layout.is_regular)
