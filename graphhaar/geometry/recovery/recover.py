"""Find where the nodes lie from unlabelled signals alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphhaar.checks.parameters import as_generator
from graphhaar.geometry.from_edges.curves import recover_chain
from graphhaar.geometry.from_edges.edges import (
    among,
    components,
    largest_component,
    links,
    mutual,
    select,
    strongest,
)
from graphhaar.geometry.layout import Layout, side_by_side
from graphhaar.geometry.recovery.correlation import (
    Correlations,
    correlate,
    few_factors_explain,
    least_correlation,
    read,
)
from graphhaar.geometry.recovery.edge_weights import DIRECT_SHARE, EdgeWeights, weigh_edges
from graphhaar.geometry.recovery.first_look import FirstLook
from graphhaar.geometry.recovery.images import recover_lattice
from graphhaar.geometry.recovery.scattered import recover_scattered
from graphhaar.runtime.parallel import single_threaded_blas

MOST_NODES = 16_384  # their correlations take 1 GB
_LEAST_NODES = 10  # fewer fit some layout by chance
_LEAST_SAMPLES = 20  # with fewer, only correlations above 0.7 are significant
_LEAST_SHARE = 0.15  # of the nodes, for a separate part to be laid out
_BEYOND_CHANCE = 5.5  # standard errors: no false pair among thousands of nodes
_NEARLY_ALL = 0.85
_N_TESTED_FOR_FACTORS = 48  # nodes; a dozen for each factor


def recover_layout(
    signals: np.ndarray, *, random_state: Any = 0, n_jobs: int | None = None
) -> Layout | None:
    """Return the positions of the nodes, or None if the signals show no geometry.

    Columns that are an image as they stand, row by row, get that grid without a search.

    Parameters
    ----------
    signals : ndarray of shape (n_samples, n_nodes, n_channels)
        Finite real numbers. Past ``MOST_NODES`` nodes the answer is None at once.

    Examples
    --------
    >>> walks = np.random.default_rng(0).standard_normal((200, 50, 1)).cumsum(axis=1)
    >>> recover_layout(walks).kind
    'line'
    """
    n_samples, n_nodes, _ = signals.shape
    if n_samples < _LEAST_SAMPLES or not _LEAST_NODES <= n_nodes <= MOST_NODES:
        return None
    rng = as_generator(random_state)
    with single_threaded_blas():
        readings = read(signals, rng, n_jobs)
        if len(readings.nodes) < _LEAST_NODES:
            return None
        look = FirstLook(readings)
        if (image := look.as_image(n_nodes)) or look.is_hopeless():
            return image
        correlations = correlate(readings, n_jobs)
        layout = _lay_out(correlations, weigh_edges(correlations, n_jobs), rng)
    return layout and layout.scattered_to(correlations.nodes, n_nodes)


def signals_follow(signals: np.ndarray, adjacency: sparse.csr_array, random_state: Any) -> bool:
    """Whether a graph already links the nodes that vary together, so that recovery would too."""
    look = _first_look(signals, random_state)
    return look is not None and look.follows(adjacency)


def strays_from_order(signals: np.ndarray, random_state: Any) -> bool:
    """Whether the nodes that vary together lie apart in the columns, as a mesh's vertices do."""
    look = _first_look(signals, random_state)
    return look is not None and look.strays_from_order()


def _first_look(signals: np.ndarray, random_state: Any) -> FirstLook | None:
    if len(signals) < _LEAST_SAMPLES:
        return None
    with single_threaded_blas():
        readings = read(signals, as_generator(random_state), 1)
        return FirstLook(readings) if len(readings.nodes) >= _LEAST_NODES else None


def recover(
    signals: np.ndarray, random_state: Any, n_jobs: int | None
) -> tuple[sparse.csr_array, Layout | None]:
    """Return the symmetric strengths of the edges between all nodes, and their layout."""
    n_samples, n_nodes, _ = signals.shape
    nothing = sparse.csr_array((n_nodes, n_nodes)), None
    if n_samples < _LEAST_SAMPLES:
        return nothing
    rng = as_generator(random_state)
    with single_threaded_blas():
        correlations = correlate(read(signals, rng, n_jobs), n_jobs)
        if len(correlations.nodes) < 2:
            return nothing
        edges = weigh_edges(correlations, n_jobs)
        layout = _lay_out(correlations, edges, rng)
    strengths = _between_columns(edges, correlations, n_nodes)
    return strengths, layout and layout.scattered_to(correlations.nodes, n_nodes)


def _between_columns(
    edges: EdgeWeights, correlations: Correlations, n_nodes: int
) -> sparse.csr_array:
    """Number the edges by column again, and link each duplicate to its original."""
    nodes, originals = correlations.nodes, correlations.originals
    copies = np.flatnonzero(originals != np.arange(len(nodes)))
    strengths = edges.strengths.maximum(DIRECT_SHARE * edges.direct).tocoo()
    first = np.concatenate([strengths.row, copies, originals[copies]])
    second = np.concatenate([strengths.col, originals[copies], copies])
    values = np.concatenate([strengths.data, np.ones(2 * len(copies))])
    return sparse.csr_array((values, (nodes[first], nodes[second])), shape=(n_nodes, n_nodes))


def _lay_out(
    correlations: Correlations, edges: EdgeWeights, rng: np.random.Generator
) -> Layout | None:
    """Lay out each large connected part of the varying nodes in turn."""
    n_nodes = len(correlations.nodes)
    neighbours = _trusted_neighbours(edges, correlations.n_samples)
    n_distinct = len(np.unique(correlations.originals))
    least_size = max(_LEAST_NODES, _LEAST_SHARE * n_distinct)
    layouts: list[Layout] = []
    is_free = neighbours.sum(axis=0) + neighbours.sum(axis=1) > 0
    reliable = np.flatnonzero(correlations.is_reliable)
    for part in components(among(neighbours, reliable), least_size):
        part = reliable[part]
        if not is_free[part].all() or _is_low_rank(correlations, edges, part, rng):
            continue
        free = np.flatnonzero(is_free)
        core = np.searchsorted(free, part)
        own_edges, own_neighbours = edges.among(free), among(neighbours, part)
        if layout := _lay_out_part(own_edges, core, own_neighbours, correlations.n_samples, rng):
            layouts.append(layout.scattered_to(free, n_nodes))
            is_free &= ~layouts[-1].placed
    layout = side_by_side(layouts)
    return layout and replace(layout, positions=layout.positions[correlations.originals])


def _trusted_neighbours(edges: EdgeWeights, n_samples: int) -> sparse.csr_array:
    """Keep the correlations beyond chance and, if those fall apart, the ones that fit a pattern.

    Chance seldom builds two triangles on one edge, or a long chain.
    """
    correlations = edges.correlations
    certain = select(correlations, correlations.data > least_correlation(n_samples, _BEYOND_CHANCE))
    one_step = links(correlations + correlations.T)
    chains = mutual(strongest(edges.strengths, 2))
    _, chain_of = connected_components(chains)
    is_long = np.bincount(chain_of)[chain_of] >= _LEAST_NODES
    fits_pattern = (one_step @ one_step >= 2) + (select(chains, is_long[chains.indices]) > 0)
    likely = correlations.multiply(fits_pattern).maximum(certain).tocsr()
    is_enough = len(largest_component(certain)) >= _NEARLY_ALL * len(largest_component(likely))
    return certain if is_enough else likely


def _is_low_rank(
    correlations: Correlations, edges: EdgeWeights, part: np.ndarray, rng: np.random.Generator
) -> bool:
    some = rng.permutation(part)[:_N_TESTED_FOR_FACTORS]
    return few_factors_explain(correlations, some, edges.weights[some].argmax(axis=1))


def _lay_out_part(
    edges: EdgeWeights,
    core: np.ndarray,
    neighbours: sparse.csr_array,
    n_samples: int,
    rng: np.random.Generator,
) -> Layout | None:
    """Try the regular geometries first: where one holds, its positions are exact."""
    core_edges = edges.among(core)
    if not (layout := recover_chain(core_edges.strengths)):
        lattice, is_certain = recover_lattice(edges, core, n_samples, rng)
        if is_certain:
            return lattice
        # Any smooth geometry can be forced onto a rough lattice, so a close fit without one wins.
        layout = recover_scattered(core_edges, neighbours, rng, must_be_close=bool(lattice))
        if lattice and not layout:
            return lattice
    return layout and layout.scattered_to(core, edges.weights.shape[0])
