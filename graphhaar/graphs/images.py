"""Recover the square lattice behind scrambled images."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from graphhaar.graphs.annealing import anneal
from graphhaar.graphs.edges import (
    among,
    components,
    ends,
    mutual,
    strongest,
)
from graphhaar.graphs.lattice import best_patch, closeness, grow, seed_sites
from graphhaar.graphs.layout import Layout, as_points
from graphhaar.graphs.shortcuts import mirror_ties, on_short_cycles, without_shortcuts
from graphhaar.graphs.ties import Ties

_FARTHEST_FRINGE = 2.9  # sites from the core
_LEAST_SEED = 6
_LEAST_REGULARITY = 0.74


def recover_lattice(ties: Ties, core: np.ndarray, rng: np.random.Generator) -> Layout | None:
    """Grow a lattice from each of a few seeds and keep the best, if the ties bear it out.

    Seeds hold only ``core`` nodes, whose ties are reliable.
    """
    rungs = mirror_ties(mutual(strongest(ties.affinities, 6)))
    ties = Ties(*(view - 0.9 * view.multiply(rungs) for view in ties))  # one seam is true
    affinities = ties.affinities
    core_ties = ties.among(core)
    lattices = []
    for web, nodes in _webs(core_ties, rng):
        seed = np.full(affinities.shape[0], np.nan, complex)
        seed[core[nodes]] = seed_sites(among(web, nodes), rng)
        size = np.count_nonzero(~np.isnan(seed))
        if size >= max(_LEAST_SEED, len(nodes) / 4):
            lattices.append(grow(seed, affinities))
        if size >= 0.97 * len(core):
            break
    if not lattices:
        return None
    lattices.sort(key=lambda sites: -closeness(sites, affinities))
    lattices = [anneal(sites, affinities, rng) for sites in lattices[: max(2, 1000 // len(core))]]
    sites = max(lattices, key=lambda sites: closeness(sites, affinities))
    placed = np.flatnonzero(~np.isnan(sites[core]))
    regularity = _regularity(sites[core], core_ties)
    if regularity < _LEAST_REGULARITY or len(placed) < 0.8 * len(core):
        return None
    points = as_points(sites)
    from_core = KDTree(points[core[placed]]).query(np.nan_to_num(points))[0]
    points[from_core > _FARTHEST_FRINGE] = np.nan
    return Layout("plane", points - np.nanmin(points, axis=0), regularity)


def _webs(ties: Ties, rng: np.random.Generator) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
    """Yield guesses at the lattice's edges, each with a connected set of nodes to lay out."""
    for view, degree in (
        (ties.strengths, 4),
        (ties.affinities, 5),
        (ties.partial, 4),
        (ties.direct, 4),
    ):
        web = on_short_cycles(mutual(strongest(view, degree))).sqrt()
        web = without_shortcuts(web, rng)
        nodes = components(web, 1)[0]
        if len(nodes) >= _LEAST_SEED:
            yield web, nodes
        if len(nodes) >= 6 * _LEAST_SEED:  # a patch escapes the faults that fold the whole
            yield web, nodes[best_patch(among(web, nodes), len(nodes) // 5)]


def _regularity(sites: np.ndarray, ties: Ties) -> float:
    """Dice's overlap between the pairs of adjacent sites and each node's strongest ties."""
    placed = np.flatnonzero(~np.isnan(sites))
    sites = sites[placed]
    first, second = ends(mutual(strongest(among(ties.affinities, placed), 4)))
    n_adjacent = sum(np.isin(sites + step, sites).sum() for step in (1, 1j, -1, -1j))
    n_shared = np.count_nonzero(np.abs(sites[first] - sites[second]) == 1)
    return 2 * n_shared / (n_adjacent + len(first))
