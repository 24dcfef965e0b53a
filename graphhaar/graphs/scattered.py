"""Recover nodes that lie on a curve, or at irregular places on a plane or a sphere."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression

from graphhaar.graphs.curves import evenly_spaced, layout_chain
from graphhaar.graphs.edges import (
    among,
    components,
    ends,
    links,
    mutual,
    ranks,
    share_nearby,
    strongest,
)
from graphhaar.graphs.embedding import Embedding, embed
from graphhaar.graphs.layout import ROUND_KINDS, Layout
from graphhaar.graphs.stress import distances
from graphhaar.graphs.ties import Ties

_N_NEAREST = 12
_MOST_STRESS = 0.2


def recover_chain(ties: Ties) -> Layout | None:
    """Return a line or a ring if each node's two strongest ties thread nearly all of them."""
    strengths = ties.strengths
    chain = mutual(strongest(strengths, 2))
    nodes = components(chain, 1)[0]
    if len(nodes) < 0.95 * chain.shape[0]:
        return None
    layout = layout_chain(among(chain, nodes))
    fit = share_nearby(among(strengths, nodes), layout.positions)
    return replace(layout, fit=fit).scattered_to(nodes, chain.shape[0]) if fit > 0.9 else None


def recover_scattered(
    ties: Ties, neighbours: sparse.csr_array, rng: np.random.Generator, most_stress: float
) -> Layout | None:
    """Lay out ``neighbours`` under two assumptions, and keep the one that fits better.

    Either correlation falls with distance alike everywhere, or the nodes are evenly dense.
    """
    n_nodes = neighbours.shape[0]
    best, least_cost = None, np.inf
    for is_stationary, lengths in (
        (True, _by_correlation(neighbours)),
        (False, _by_rank(neighbours)),
    ):
        nodes = components(lengths, 1)[0]
        if len(nodes) < max(8, 0.7 * n_nodes):
            continue
        own = ties.among(nodes)
        found = embed(among(lengths, nodes), own.strengths, rng)
        if found.stress > most_stress or not _is_convincing(found):
            continue
        cost = (
            found.stress
            + (1 - len(nodes) / n_nodes) / 4
            + 0.03 * (found.kind in ("plane", "sphere"))
        )
        if cost < least_cost:
            if is_stationary:
                found = _calibrated(found, among(neighbours, nodes), own.strengths, rng)
            layout = found.as_layout()
            if not is_stationary and found.kind in ("line", "ring"):
                layout = evenly_spaced(layout)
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
    lengths.data = np.sqrt(ranks(lengths) + 1.5)
    return ((lengths + lengths.T) / 2).multiply(links(mutual(lengths))).tocsr()


def _calibrated(
    found: Embedding,
    neighbours: sparse.csr_array,
    strengths: sparse.csr_array,
    rng: np.random.Generator,
) -> Embedding:
    """Learn from a layout how correlation falls with distance, and lay out again by that."""
    for _ in range(2):
        apart = distances(found.points, *ends(neighbours), found.kind in ROUND_KINDS)
        order = np.argsort(-neighbours.data, kind="stable")
        lengths = neighbours.copy()
        lengths.data[order] = np.maximum(isotonic_regression(apart[order]).x, 1e-6 * apart.mean())
        again = embed(lengths.maximum(lengths.T).tocsr(), strengths, rng, [found.kind])
        if again.stress > found.stress:
            break
        found = again
    return found


def _is_convincing(found: Embedding) -> bool:
    """Few nodes fit some layout by chance, so they have to fit it better."""
    allowance = min(1, np.sqrt(len(found.points) / 400)) * (found.agreement / 0.9) ** 2
    return found.stress < _MOST_STRESS * min(1, allowance)


def attach(layout: Layout, ties: Ties) -> Layout:
    """Put each remaining node at the centre of the placed nodes that it is mostly tied to."""
    positions = layout.positions.copy()
    placed = np.flatnonzero(layout.placed)
    tied = among(ties.weights, placed)
    most_spread = 2 * np.quantile(distances(positions[placed], *ends(tied), is_round=False), 0.9)
    for _ in range(3):
        is_placed = ~np.isnan(positions[:, 0])
        known = np.nan_to_num(positions)
        totals = ties.weights @ is_placed
        loose = np.flatnonzero(~is_placed & (totals > ties.weights.sum(axis=1) / 3))
        shares = sparse.diags_array(1 / totals[loose]) @ ties.weights[loose]
        centres = shares @ known
        variances = shares @ np.vecdot(known, known) - np.vecdot(centres, centres)
        is_agreed = variances < most_spread**2
        positions[loose[is_agreed]] = centres[is_agreed]
    if layout.is_round:
        positions /= np.linalg.norm(positions, axis=1, keepdims=True)
    return replace(layout, positions=positions)
