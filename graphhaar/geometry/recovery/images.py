"""Recover the square lattice behind scrambled images."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from graphhaar.geometry.domains import PLANE
from graphhaar.geometry.from_edges.edges import (
    among,
    ends,
    largest_component,
    mutual,
    strongest,
)
from graphhaar.geometry.from_edges.shortcuts import mirror_edges, on_short_cycles, without_shortcuts
from graphhaar.geometry.layout import Layout, as_points
from graphhaar.geometry.recovery.annealing import anneal
from graphhaar.geometry.recovery.edge_weights import EdgeWeights
from graphhaar.geometry.recovery.lattice import (
    LONGEST_EDGE,
    best_patch,
    closeness,
    grow,
    seed_sites,
)

_FARTHEST_FRINGE = 2.9  # sites from the core; beyond, nodes only follow each other
_LEAST_SEED = 6  # two squares, which fix the axes
_LEAST_SEED_SHARE = 0.01  # of the core; images have a tenth or more, and any mesh a few squares
_NEARLY_WHOLE = 0.97  # of the core; a seed this large leaves nothing for another to improve
_STRETCHED_BY_NOISE = 750  # edges' worth of weight, times the samples: 2.5 edges with 300
_MOST_STRETCHED = 0.02  # of the weight, however few the samples; more is a fold or a crack
_MENDABLE = 5  # annealing seldom cuts the stretched weight by a larger factor
_QUICK_MOVES = 60  # a node, at each temperature: enough where there is little to mend
_THOROUGH_MOVES = 30  # likewise, for a large lattice with faults
_SMALL_LATTICE_MOVES = 30_000  # in all, since a small lattice has to be rearranged as a whole
_EXHAUSTIVE_MOVES = 600  # a node: every move that a tiny lattice has, several times over
_NODES_TO_MEND = 300  # small lattices are cheap and uncertain, so more of them are mended
_LEAST_PLACED = 0.8  # of the core
_LEAST_REGULARITY = 0.74  # coarse digits have a little more
_BEYOND_SLICES = 0.85  # regularity that the slices of a volume do not reach
_CERTAIN_REGULARITY = 0.92  # nor do scattered points, forced onto a lattice
_LEAST_CLOSENESS = 0.73  # the slices of a volume have about two thirds
_FEW_NODES = 100  # n nodes may fall short of perfect regularity by only n / _FEW_NODES
_MIRROR_DISCOUNT = 0.9  # of an edge to a node's mirror image
_PATCHES = 5  # a patch is one part in this many of its guess


def recover_lattice(
    edges: EdgeWeights, core: np.ndarray, n_samples: int, rng: np.random.Generator
) -> tuple[Layout | None, bool]:
    """Return the best lattice if the edges bear it out, and whether it is beyond doubt.

    It grows from a seed of ``core`` nodes, whose edges are reliable. Further seeds are tried only
    until a lattice has no fault.
    """
    # Mirror edges are weakened, not dropped: those across the axis of symmetry are true edges.
    mirrored = mirror_edges(mutual(strongest(edges.affinities, 6)))
    unfolded = EdgeWeights(*(view - _MIRROR_DISCOUNT * view.multiply(mirrored) for view in edges))
    affinities = unfolded.affinities
    strongest_four = mutual(strongest(among(unfolded.strengths, core), 4))
    allowed = min(_MOST_STRETCHED, _STRETCHED_BY_NOISE / n_samples / (1 + strongest_four.nnz / 2))
    grown, is_sound = [], False
    for seed in _seeds(unfolded, core, rng):
        grown.append(sites := grow(seed, affinities))
        if _stretched(sites[core], strongest_four) <= _MENDABLE * allowed:
            sites = anneal(sites, affinities, _QUICK_MOVES * len(core), rng)
            if is_sound := _stretched(sites[core], strongest_four) <= allowed:
                break
    if not grown:
        return None, False
    if not is_sound:
        sites = _best_mended(grown, affinities, max(2, _NODES_TO_MEND // len(core)), rng)

    placed = core[~np.isnan(sites[core])]
    is_whole = len(placed) >= _LEAST_PLACED * len(core)
    if not (is_whole and _is_borne_out(sites, edges.affinities, placed)):
        return None, False
    points = as_points(sites)
    from_core = KDTree(points[placed]).query(np.nan_to_num(points))[0]
    points[from_core > _FARTHEST_FRINGE] = np.nan
    fit = _regularity(sites, affinities, placed)
    is_certain = fit > (_BEYOND_SLICES if is_sound else _CERTAIN_REGULARITY)
    return Layout(PLANE, points - np.nanmin(points, axis=0), fit), is_certain


def _stretched(sites: np.ndarray, graph: sparse.csr_array) -> float:
    """The share of the edges' weight that reaches past the eight sites round a node."""
    first, second = ends(graph)
    is_short = np.abs(sites[first] - sites[second]) < LONGEST_EDGE
    return float(graph.data[~is_short].sum() / graph.data.sum()) if graph.nnz else 1.0


def _best_mended(
    lattices: list[np.ndarray], affinities: sparse.csr_array, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Anneal the ``count`` most promising lattices, and return the best."""
    mended = []
    for sites in sorted(lattices, key=lambda sites: -closeness(sites, affinities))[:count]:
        size = np.count_nonzero(~np.isnan(sites))
        n_moves = np.clip(_SMALL_LATTICE_MOVES, _THOROUGH_MOVES * size, _EXHAUSTIVE_MOVES * size)
        mended.append(anneal(sites, affinities, int(n_moves), rng))
    return max(mended, key=lambda sites: closeness(sites, affinities))


def _seeds(edges: EdgeWeights, core: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield pieces of flawless lattice, until one leaves almost nothing to grow."""
    for guess, nodes in _guesses(edges.among(core), rng):
        seed = np.full(edges.weights.shape[0], np.nan, complex)
        seed[core[nodes]] = seed_sites(among(guess, nodes), rng)
        size = np.count_nonzero(~np.isnan(seed))
        if size >= max(_LEAST_SEED, len(nodes) / 4, _LEAST_SEED_SHARE * len(core)):
            yield seed
        if size >= _NEARLY_WHOLE * len(core):
            return


def _guesses(
    edges: EdgeWeights, rng: np.random.Generator
) -> Iterator[tuple[sparse.csr_array, np.ndarray]]:
    """Yield guesses at the lattice's edges, each with a connected set of nodes to lay out."""
    guesses = [(edges.strengths, 4), (edges.affinities, 5), (edges.partial, 4), (edges.direct, 4)]
    for view, degree in guesses:
        guess = on_short_cycles(mutual(strongest(view, degree))).sqrt()
        guess = without_shortcuts(guess, rng)
        nodes = largest_component(guess)
        if len(nodes) >= _LEAST_SEED:
            yield guess, nodes
        if len(nodes) >= 6 * _LEAST_SEED:  # a patch escapes the faults that fold the whole
            yield guess, nodes[best_patch(among(guess, nodes), len(nodes) // _PATCHES)]


def _is_borne_out(sites: np.ndarray, affinities: sparse.csr_array, placed: np.ndarray) -> bool:
    regularity = _regularity(sites, affinities, placed)
    # A handful of nodes can be arranged to look regular whatever their edges.
    if regularity < max(_LEAST_REGULARITY, 1 - len(placed) / _FEW_NODES):
        return False
    # So can the slices of a volume, but they leave a third of the edges stretched.
    return regularity > _BEYOND_SLICES or closeness(sites, affinities) > _LEAST_CLOSENESS


def _regularity(sites: np.ndarray, affinities: sparse.csr_array, placed: np.ndarray) -> float:
    """Dice's overlap between the pairs of adjacent sites and each node's strongest edges."""
    sites = sites[placed]
    first, second = ends(mutual(strongest(among(affinities, placed), 4)))
    n_adjacent = sum(np.isin(sites + step, sites).sum() for step in (1, 1j, -1, -1j))
    n_shared = np.count_nonzero(np.abs(sites[first] - sites[second]) == 1)
    return float(2 * n_shared / (n_adjacent + len(first)))
