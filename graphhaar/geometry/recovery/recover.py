"""Find where the nodes lie from unlabelled signals alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphhaar.geometry.from_edges.curves import recover_chain
from graphhaar.geometry.from_edges.edges import among, components, links, mutual, select, strongest
from graphhaar.geometry.layout import Layout, side_by_side
from graphhaar.geometry.recovery.correlation import Correlations, correlate, few_factors_explain
from graphhaar.geometry.recovery.images import recover_lattice
from graphhaar.geometry.recovery.scattered import attach, recover_scattered
from graphhaar.geometry.recovery.ties import Ties, find_ties, least_correlation
from graphhaar.parameters import as_generator
from graphhaar.runtime.parallel import single_threaded_blas

MOST_NODES = 16_384
_LEAST_NODES = 10
_LEAST_SAMPLES = 20
_LEAST_EVIDENCE = 6  # samples behind a node's variance
_LEAST_SHARE = 0.15  # of the nodes, for a separate part to be laid out
_CERTAIN_LATTICE = 0.92
_BEYOND_CHANCE = 5.5  # standard errors


def recover_layout(
    signals: np.ndarray, *, random_state: Any = 0, n_jobs: int | None = None
) -> Layout | None:
    """Return the positions of the nodes, or None if the signals show no geometry.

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
    is_in_range = _LEAST_NODES <= signals.shape[1] <= MOST_NODES
    return recover(signals, random_state, n_jobs)[1] if is_in_range else None


def recover(
    signals: np.ndarray, random_state: Any, n_jobs: int | None
) -> tuple[sparse.csr_array, Layout | None]:
    """Return the symmetric strengths of the ties between all nodes, and their layout."""
    n_samples, n_nodes, _ = signals.shape
    nothing = sparse.csr_array((n_nodes, n_nodes)), None
    if n_samples < _LEAST_SAMPLES:
        return nothing
    rng = as_generator(random_state)
    with single_threaded_blas():
        correlations = correlate(signals, rng, n_jobs)
        if len(correlations.nodes) < 2:
            return nothing
        ties = find_ties(correlations, n_jobs)
        layout = _lay_out(correlations, ties, rng)
    strengths = _between_columns(ties, correlations, n_nodes)
    return strengths, layout and layout.scattered_to(correlations.nodes, n_nodes)


def _between_columns(ties: Ties, correlations: Correlations, n_nodes: int) -> sparse.csr_array:
    """Number the ties by column again, and tie each duplicate to its original."""
    nodes, originals = correlations.nodes, correlations.originals
    copies = np.flatnonzero(originals != np.arange(len(nodes)))
    strengths = ties.strengths.maximum(0.1 * ties.direct).tocoo()
    first = np.concatenate([strengths.row, copies, originals[copies]])
    second = np.concatenate([strengths.col, originals[copies], copies])
    values = np.concatenate([strengths.data, np.ones(2 * len(copies))])
    return sparse.csr_array((values, (nodes[first], nodes[second])), shape=(n_nodes, n_nodes))


def _lay_out(correlations: Correlations, ties: Ties, rng: np.random.Generator) -> Layout | None:
    """Lay out each large connected part of the varying nodes in turn."""
    n_nodes = len(correlations.nodes)
    is_reliable = correlations.evidence >= min(_LEAST_EVIDENCE, correlations.n_samples / 10)
    neighbours = _trusted_neighbours(ties, correlations.n_samples)
    n_distinct = len(np.unique(correlations.originals))
    least_size = max(_LEAST_NODES, _LEAST_SHARE * n_distinct)
    layouts: list[Layout] = []
    is_free = neighbours.sum(axis=0) + neighbours.sum(axis=1) > 0
    reliable = np.flatnonzero(is_reliable)
    for part in components(among(neighbours, reliable), least_size):
        part = reliable[part]
        if not is_free[part].all() or _is_low_rank(correlations, ties, part, rng):
            continue
        free = np.flatnonzero(is_free)
        core = np.searchsorted(free, part)
        if layout := _lay_out_part(ties.among(free), core, among(neighbours, part), rng):
            layouts.append(layout.scattered_to(free, n_nodes))
            is_free &= ~layouts[-1].placed
    layout = side_by_side(layouts)
    return layout and replace(layout, positions=layout.positions[correlations.originals])


def _trusted_neighbours(ties: Ties, n_samples: int) -> sparse.csr_array:
    """Keep the correlations beyond chance and, if those fall apart, the ones that fit a pattern.

    Chance seldom builds two triangles on one edge, or a long chain.
    """
    correlations = ties.correlations
    certain = select(correlations, correlations.data > least_correlation(n_samples, _BEYOND_CHANCE))
    one_step = links(correlations + correlations.T)
    chains = mutual(strongest(ties.strengths, 2))
    _, chain_of = connected_components(chains)
    is_long = np.bincount(chain_of)[chain_of] >= _LEAST_NODES
    fits_pattern = (one_step @ one_step >= 2) + (select(chains, is_long[chains.indices]) > 0)
    likely = correlations.multiply(fits_pattern).maximum(certain).tocsr()
    is_enough = len(components(certain, 1)[0]) >= 0.85 * len(components(likely, 1)[0])
    return certain if is_enough else likely


def _is_low_rank(
    correlations: Correlations, ties: Ties, part: np.ndarray, rng: np.random.Generator
) -> bool:
    some = rng.permutation(part)[:48]
    return few_factors_explain(correlations, some, ties.weights[some].argmax(axis=1))


def _lay_out_part(
    ties: Ties, core: np.ndarray, neighbours: sparse.csr_array, rng: np.random.Generator
) -> Layout | None:
    """Try the regular geometries first: where one holds, its positions are exact."""
    core_ties = ties.among(core)
    if not (layout := recover_chain(core_ties.strengths, may_mend=False)):
        lattice = recover_lattice(ties, core, rng)
        if lattice and lattice.fit > _CERTAIN_LATTICE:
            return lattice
        # Any smooth geometry can be forced onto a rough lattice, so a close fit without one wins.
        layout = recover_scattered(core_ties, neighbours, rng, must_be_close=bool(lattice))
        if lattice and not layout:
            return lattice
    layout = layout or recover_chain(core_ties.strengths, may_mend=True)
    return layout and attach(layout.scattered_to(core, ties.weights.shape[0]), ties)
