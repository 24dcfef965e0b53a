"""The candidates for images and tables. The last number of each is its prior weight."""

import math
from collections.abc import Iterator

import numpy as np

from graphhaar.geometry import Layout, lattice_sites, strays_from_order
from graphhaar.geometry.domains import SPHERE
from graphhaar.graphs import GraphArrays
from graphhaar.graphs.meshes import surface_triangles
from graphhaar.inputs.order import column_order
from graphhaar.inputs.signals import FEWEST_TIMES
from graphhaar.learners.ridge.kernels import LINEAR, NARROW, WIDE
from graphhaar.scattering import HaarScattering, PooledHaarScattering
from graphhaar.views.maker import ViewMaker
from graphhaar.views.on_edges import candidates_on_edges
from graphhaar.views.view import Candidate, on_steps

_MOST_NODES_TO_PAIR = 5000  # without a graph, pairing is quadratic in them
_SAMPLES_TO_PAIR = 100  # for each partition to have its own
_PAIRED_COLUMNS = 8000  # over all partitions
_MOST_CHANNELS_TO_MIX = 16  # mixing is quadratic in them
_MOST_TEXTURE_NODES = 128 * 128  # invariant patches take four times the memory
_FEWEST_COLUMNS_IN_ORDER = 32  # for words on columns that show no sign of being a series


def candidates_in_space(make: ViewMaker, tries_order: bool) -> Iterator[Candidate]:
    order, n_nodes = column_order(make.sample()), make.sample().shape[1]
    (standardize,) = make.standardizing(n_nodes >= FEWEST_TIMES and not order.has_one_unit)
    graph, given = make.graph, make.given_layout
    # A graph adds views and removes none: the signals may show a better geometry than its own.
    # Only where they show the same one is there no need to look for it again.
    is_borne_out = graph is not None and not _is_image(given) and make.follows(graph)
    is_known = _is_image(given) or (is_borne_out and given is not None)
    layouts = [each for each in (given, None if is_known else make.recovered_layout) if each]
    for layout in layouts:
        yield from _on_layout(make, layout, standardize)
    if graph is not None and _is_irregular(graph, given):
        yield from candidates_on_edges(make, graph)
    if not layouts:
        yield from _on_learned_pairs(make, standardize)

    images = list(filter(_is_image, layouts))
    is_settled = any(each.domain.dimension > 1 or each.placed.all() for each in images)
    may_be_series = tries_order and order.has_one_unit and n_nodes >= _FEWEST_COLUMNS_IN_ORDER
    if may_be_series and not is_settled and not is_borne_out:
        yield Candidate(make.words(None), LINEAR, float(graph is None))
    yield from signal_candidates(make, 0.0 if images else 1.0)


def candidates_out_of_order(make: ViewMaker) -> Iterator[Candidate]:
    """A mesh's vertices are often numbered so smoothly that its signals pass for series."""
    has_graph = make.graph is not None or make.reading.path is not None
    if has_graph or make.is_ragged or not make.reading.axes.steps_first:
        return
    if strays_from_order(on_steps(make.sample()), make.random_state) and make.recovered_layout:
        yield from _pooled_on(make, make.recovered_layout, *make.standardizing(False))


def signal_candidates(make: ViewMaker, prior: float) -> Iterator[Candidate]:
    first, *others = map(make.signals, make.standardizing(True, False))
    for kernel in NARROW, WIDE, LINEAR:
        yield Candidate(first, kernel, prior / 3)
    for view in others:
        yield Candidate(view, NARROW)


def _is_image(layout: Layout | None) -> bool:
    return layout is not None and (layout.is_regular or layout.domain == SPHERE)


def _is_irregular(graph: GraphArrays, layout: Layout | None) -> bool:
    """Whether the edges say more than the layout. A cortex on a sphere is still a mesh."""
    if layout is None:
        return True
    if layout.domain == SPHERE:
        return surface_triangles(graph.n_nodes, graph.edges) is not None
    sites = lattice_sites(layout) if layout.is_regular else None
    return sites is None or math.prod(sites.shape) != graph.n_nodes


def _pooled_on(make: ViewMaker, layout: Layout, standardize: bool) -> Iterator[Candidate]:
    decorrelate = 1 < make.reading.axes.shape[1] <= _MOST_CHANNELS_TO_MIX
    for invariant in [False, True] if _may_be_invariant(make, layout) else [False]:
        pooled = PooledHaarScattering(
            invariant=invariant, decorrelate=decorrelate, random_state=make.random_state
        )
        prior = float(_is_image(layout) and not invariant)
        yield Candidate(make.pooled(pooled, standardize, layout), WIDE, prior)


def _on_layout(make: ViewMaker, layout: Layout, standardize: bool) -> Iterator[Candidate]:
    yield from _pooled_on(make, layout, standardize)
    if layout.is_regular and layout.domain.dimension == 1:
        yield Candidate(make.words(layout), LINEAR, 2.0)
    # Words on pictures win a small trial, but fall far behind scattering once columns are selected.
    elif layout.is_regular and (layout.domain.dimension > 2 or not make.is_large):
        yield Candidate(make.words(layout), WIDE, 0.5)


def _on_learned_pairs(make: ViewMaker, standardize: bool) -> Iterator[Candidate]:
    _, n_nodes, n_channels = make.sample().shape
    if 1 < n_nodes <= _MOST_NODES_TO_PAIR:
        most = min(10, max(2, make.n_samples // _SAMPLES_TO_PAIR))
        n_transforms = int(np.clip(_PAIRED_COLUMNS // (n_nodes * n_channels), 1, most))
        scattering = HaarScattering(n_transforms=n_transforms, random_state=make.random_state)
        yield Candidate(make.learned(scattering, standardize, in_any_order=True), WIDE)


def _may_be_invariant(make: ViewMaker, layout: Layout) -> bool:
    """Where there are edges, only for textures: images whose pixels vary about alike."""
    if layout.domain.dimension == 1 or not layout.domain.is_flat:
        return True
    deviations = make.moments().deviations
    deviations = on_steps(deviations[None])[0] if make.reading.axes.n_steps else deviations
    is_even = (deviations.max(axis=0) <= 4 * deviations.min(axis=0)).all()
    return bool(is_even and layout.is_regular and len(deviations) <= _MOST_TEXTURE_NODES)
