"""The candidates that follow the edges of a graph. None has a prior weight: each must earn one."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from graphhaar.graphs import GraphArrays
from graphhaar.learners.ridge.kernels import MIDDLING, WIDE
from graphhaar.scattering.neighbors.directions import direction_fields
from graphhaar.scattering.neighbors.pyramid import Pyramid
from graphhaar.scattering.transforms.on_pyramid import USUAL_WINDOWS, PyramidScattering
from graphhaar.views.maker import ViewMaker
from graphhaar.views.view import Candidate, SignalView

_FINE_WINDOWS = 300
_ORIENTED_WINDOWS = 64


def candidates_on_edges(make: ViewMaker, graph: GraphArrays) -> Iterator[Candidate]:
    """A view is tried only if its windows would pool at least two nodes each."""
    if not graph.weights.any():
        return
    view, n_pairs = partial(_view, make, Pyramid.of(graph.adjacency())), graph.n_nodes / 2
    yield Candidate(view("pooled scattering", 1, range(4)), MIDDLING)
    yield Candidate(view("peaks and troughs", 1, range(1, 2), first_maps="extremes"), MIDDLING)
    if n_pairs >= USUAL_WINDOWS:
        yield Candidate(view("pooled scattering", USUAL_WINDOWS, range(3)), WIDE)
        means = partial(view, blur=0, square_root=False)
        yield Candidate(means("smoothed signals", min(_FINE_WINDOWS, n_pairs), range(1)), WIDE)
        if make.sample()[0, 0].size > 1:
            lengths = partial(view, first_maps="lengths")
            yield Candidate(lengths("bending", min(_FINE_WINDOWS, n_pairs), range(1, 2)), WIDE)
    if n_pairs >= _ORIENTED_WINDOWS:
        slopes = partial(view, first_maps="slopes", fields=direction_fields(graph))
        yield Candidate(slopes("oriented scattering", _ORIENTED_WINDOWS, range(1, 3)), WIDE)
    if n_pairs >= _FINE_WINDOWS:
        yield Candidate(view("pooled scattering", _FINE_WINDOWS, range(2)), WIDE)
        # A peak is high for its own node. Elsewhere, standardising would distort the differences.
        extremes = partial(view, first_maps="extremes", blur=3, standardize=True)
        yield Candidate(extremes("peaks and troughs", _FINE_WINDOWS, range(1, 2)), WIDE)


def _view(
    make: ViewMaker,
    pyramid: Pyramid,
    name: str,
    n_windows: float,
    orders: range,
    standardize: bool = False,
    **settings: Any,
) -> SignalView:
    level, n_channels = pyramid.level_with(n_windows), make.sample()[0, 0].size
    depth = min(level + 1, len(pyramid.parents))
    features = PyramidScattering(pyramid, n_channels, level, depth, orders, **settings)
    n_sets = pyramid.n_sets[level]
    name += " over the whole graph" if n_sets == 1 else f" in {n_sets} windows of the graph"
    return make.scaled(name, features, *make.standardizing(standardize))
