"""Recover the square lattice behind scrambled images."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from graphhaar.geometry.domains import PLANE
from graphhaar.geometry.from_edges.edges import among, components, ends, mutual, strongest
from graphhaar.geometry.from_edges.lattice import best_patch, closeness, grow, seed_sites
from graphhaar.geometry.from_edges.shortcuts import mirror_ties, on_short_cycles, without_shortcuts
from graphhaar.geometry.layout import Layout, as_points
from graphhaar.geometry.recovery.annealing import anneal
from graphhaar.geometry.recovery.ties import Ties

_FARTHEST_FRINGE = 2.9  # sites from the core
_LEAST_SEED = 6
_LEAST_REGULARITY = 0.74
_LEAST_CLOSENESS = 0.73


def recover_lattice(ties: Ties, core: np.ndarray, rng: np.random.Generator) -> Layout | None:
    """Grow a lattice from each of a few seeds and keep the best, if the ties bear it out.

    Seeds hold only ``core`` nodes, whose ties are reliable.
    """
    # Mirror ties are weakened, not dropped: those across the axis of symmetry are true edges.
    rungs = mirror_ties(mutual(strongest(ties.affinities, 6)))
    unfolded = Ties(*(view - 0.9 * view.multiply(rungs) for view in ties))
    affinities = unfolded.affinities
    # A little pull from farther neighbours keeps growth compact, unless they are mirror images.
    farther = (ties.correlations + ties.correlations.T).power(2) / 4
    guides = affinities if rungs.nnz else affinities + 0.03 * farther
    lattices = [grow(seed, guides) for seed in _seeds(unfolded, core, rng)]
    if not lattices:
        return None
    lattices.sort(key=lambda sites: -closeness(sites, affinities))
    lattices = [anneal(sites, affinities, rng) for sites in lattices[: max(2, 1000 // len(core))]]
    sites = max(lattices, key=lambda sites: closeness(sites, affinities))

    placed = core[~np.isnan(sites[core])]
    if len(placed) < 0.8 * len(core) or not _is_borne_out(sites, ties.affinities, placed):
        return None
    points = as_points(sites)
    from_core = KDTree(points[placed]).query(np.nan_to_num(points))[0]
    points[from_core > _FARTHEST_FRINGE] = np.nan
    fit = _regularity(sites, affinities, placed)
    return Layout(PLANE, points - np.nanmin(points, axis=0), fit)


def _seeds(ties: Ties, core: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield pieces of flawless lattice, until one leaves almost nothing to grow."""
    for web, nodes in _webs(ties.among(core), rng):
        seed = np.full(ties.weights.shape[0], np.nan, complex)
        seed[core[nodes]] = seed_sites(among(web, nodes), rng)
        size = np.count_nonzero(~np.isnan(seed))
        if size >= max(_LEAST_SEED, len(nodes) / 4):
            yield seed
        if size >= 0.97 * len(core):
            return


def _webs(ties: Ties, rng: np.random.Generator) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
    """Yield guesses at the lattice's edges, each with a connected set of nodes to lay out."""
    guesses = [(ties.strengths, 4), (ties.affinities, 5), (ties.partial, 4), (ties.direct, 4)]
    for view, degree in guesses:
        web = on_short_cycles(mutual(strongest(view, degree))).sqrt()
        web = without_shortcuts(web, rng)
        nodes = components(web, 1)[0]
        if len(nodes) >= _LEAST_SEED:
            yield web, nodes
        if len(nodes) >= 6 * _LEAST_SEED:  # a patch escapes the faults that fold the whole
            yield web, nodes[best_patch(among(web, nodes), len(nodes) // 5)]


def _is_borne_out(sites: np.ndarray, affinities: sparse.csr_array, placed: np.ndarray) -> bool:
    regularity = _regularity(sites, affinities, placed)
    # A handful of nodes can be arranged to look regular whatever their ties.
    if regularity < max(_LEAST_REGULARITY, 1 - len(placed) / 100):
        return False
    # So can the slices of a volume, but they leave a third of the ties stretched.
    return regularity > 0.85 or closeness(sites, affinities) > _LEAST_CLOSENESS


def _regularity(sites: np.ndarray, affinities: sparse.csr_array, placed: np.ndarray) -> float:
    """Dice's overlap between the pairs of adjacent sites and each node's strongest ties."""
    sites = sites[placed]
    first, second = ends(mutual(strongest(among(affinities, placed), 4)))
    n_adjacent = sum(np.isin(sites + step, sites).sum() for step in (1, 1j, -1, -1j))
    n_shared = np.count_nonzero(np.abs(sites[first] - sites[second]) == 1)
    return float(2 * n_shared / (n_adjacent + len(first)))
