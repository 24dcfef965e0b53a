"""Recover nodes that lie at irregular places on a line, a ring, a plane or a sphere."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression

from graphhaar.geometry.from_edges.curves import evenly_spaced
from graphhaar.geometry.from_edges.edges import (
    among,
    ends,
    largest_component,
    links,
    mutual,
    ranks,
    strongest,
)
from graphhaar.geometry.from_edges.embedding import Embedding, embed
from graphhaar.geometry.from_edges.stress import distances
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.recovery.edge_weights import EdgeWeights

_N_NEAREST = 12  # two rings of neighbours in a plane
_CLOSE_STRESS = 0.06  # what a layout has to beat to displace a lattice
_MOST_STRESS = 0.22  # a whole sphere laid flat has about 0.25
_STRESS_BY_ROOT_NODES = 0.01  # few nodes fit some layout by chance, so they have to fit it better
_FULL_AGREEMENT = 0.9  # below this a layout is partly folded, and is allowed less stress
_FEWEST_NODES = 8
_LEAST_CONNECTED = 0.7  # of the nodes
# Leaving nodes out lowers the stress, and so does a second dimension: each has its price.
_COST_OF_LEAVING_OUT = 0.25
_COST_OF_SURFACE = 0.03
_RANK_OFFSET = 1.5  # the nearest neighbour, of rank 0, is not at distance 0
_N_CALIBRATIONS = 2
_N_ATTACHMENTS = 3  # rounds; each reaches one link further from the layout
_LONG_LINK = 0.9  # the quantile of the links' lengths that sets how far neighbours may disagree


def recover_scattered(
    edges: EdgeWeights, neighbours: sparse.csr_array, rng: np.random.Generator, must_be_close: bool
) -> Layout | None:
    """Lay out ``neighbours`` under two assumptions, and keep the one that fits better.

    Either correlation falls with distance alike everywhere, or the nodes are evenly dense.
    ``must_be_close`` refuses a rough fit.
    """
    n_nodes = neighbours.shape[0]
    best, least_cost = None, np.inf
    for measure in (_by_correlation, _by_rank):
        lengths = measure(neighbours)
        nodes = largest_component(lengths)
        if len(nodes) < max(_FEWEST_NODES, _LEAST_CONNECTED * n_nodes):
            continue
        strengths = among(edges.strengths, nodes)
        tolerance = min(_MOST_STRESS, _STRESS_BY_ROOT_NODES * np.sqrt(len(nodes)))
        found = embed(among(lengths, nodes), strengths, rng, tolerance=tolerance)
        tolerance *= min(1, found.agreement / _FULL_AGREEMENT) ** 2
        if found.stress >= (min(tolerance, _CLOSE_STRESS) if must_be_close else tolerance):
            continue
        is_curve = found.domain.dimension == 1
        cost = found.stress + _COST_OF_LEAVING_OUT * (1 - len(nodes) / n_nodes)
        cost += 0 if is_curve else _COST_OF_SURFACE
        if cost < least_cost:
            if measure is _by_correlation:
                layout = _calibrated(found, among(neighbours, nodes), strengths, rng).as_layout()
            else:
                layout = evenly_spaced(found.as_layout()) if is_curve else found.as_layout()
            best, least_cost = layout.scattered_to(nodes, n_nodes), cost
    return best


def _by_correlation(neighbours: sparse.csr_array) -> sparse.csr_array:
    """√(-log correlation), which is the distance itself under a Gaussian kernel."""
    lengths = strongest(neighbours, _N_NEAREST)
    lengths.data = np.sqrt(-np.log(np.minimum(lengths.data, 1 - 1e-6)))
    return lengths.maximum(lengths.T).tocsr()


def _by_rank(neighbours: sparse.csr_array) -> sparse.csr_array:
    """√rank, since a disc holds a number of nodes that grows as its radius squared."""
    lengths = strongest(neighbours, _N_NEAREST)
    lengths.data = np.sqrt(ranks(lengths) + _RANK_OFFSET)
    return ((lengths + lengths.T) / 2).multiply(links(mutual(lengths))).tocsr()


def _calibrated(
    found: Embedding,
    neighbours: sparse.csr_array,
    strengths: sparse.csr_array,
    rng: np.random.Generator,
) -> Embedding:
    """Learn from a layout how correlation falls with distance, and lay out again by that."""
    for _ in range(_N_CALIBRATIONS):
        apart = distances(found.points, *ends(neighbours), found.domain.is_round)
        order = np.argsort(-neighbours.data, kind="stable")
        lengths = neighbours.copy()
        lengths.data[order] = np.maximum(isotonic_regression(apart[order]).x, 1e-6 * apart.mean())
        again = embed(lengths.maximum(lengths.T).tocsr(), strengths, rng, [found.domain])
        if again.stress > found.stress:
            break
        found = again
    return found


def attach(layout: Layout, edges: EdgeWeights) -> Layout:
    """Put each remaining node at the centre of the placed nodes that it is mostly linked to."""
    positions = layout.positions.copy()
    placed = np.flatnonzero(layout.placed)
    linked = among(edges.weights, placed)
    lengths = distances(positions[placed], *ends(linked), is_round=False)
    most_spread = 2 * np.quantile(lengths, _LONG_LINK)
    for _ in range(_N_ATTACHMENTS):
        is_placed = ~np.isnan(positions[:, 0])
        known = np.nan_to_num(positions)
        totals = edges.weights @ is_placed
        loose = np.flatnonzero(~is_placed & (totals > edges.weights.sum(axis=1) / 3))
        shares = sparse.diags_array(1 / totals[loose]) @ edges.weights[loose]
        centres = shares @ known
        variances = shares @ np.vecdot(known, known) - np.vecdot(centres, centres)
        is_agreed = variances < most_spread**2
        positions[loose[is_agreed]] = centres[is_agreed]
    if layout.domain.is_round:
        positions /= np.linalg.norm(positions, axis=1, keepdims=True)
    return replace(layout, positions=positions)
