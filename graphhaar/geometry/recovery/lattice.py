"""Put the nodes of an image on exact lattice sites.

Sites are complex numbers with integer parts, and NaN for a node that has none.
"""

import heapq
from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from graphhaar.geometry.domains import PLANE
from graphhaar.geometry.from_edges.edges import (
    ends,
    largest_component,
    links,
    mutual,
    select,
    strongest,
    with_diagonals,
)
from graphhaar.geometry.from_edges.embedding import embed
from graphhaar.geometry.from_edges.shortcuts import on_short_cycles
from graphhaar.geometry.layout import lattice_direction

LONGEST_EDGE = 1.5  # just over the diagonal of a square
_AROUND = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_READINESS = [0, 0.4, 0.8, 1, 1, 1, 1, 1, 1]  # by the number of taken sites around
_LEAST_SUPPORT = 0.15  # of a node's weight: less than one of four true neighbours gives
_LEAST_ALIGNED = 0.25  # edges with less of a common direction than this form no lattice
_TOLERANCES = 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02  # in steps, for each round of snapping
_ROUGH = 0.3  # above this tolerance, only the direction of an edge is believed
_COLLAPSED_TRUST = 1e-3  # in an edge that rounds to no step at all
_SETTLED, _EXACT = 0.01, 0.05  # how far all edges, and one, may be from a whole step


def best_patch(guess: sparse.csr_array, size: int) -> np.ndarray:
    """Return at least ``size`` nodes of a connected graph, round the one with fewest gaps near."""
    one_step = links(guess)
    degrees = one_step.sum(axis=1)
    fullness = (degrees >= 4).astype(np.float64)
    for _ in range(8):
        fullness = (fullness + one_step @ fullness) / (1 + np.maximum(4, degrees))
    hops = dijkstra(one_step, indices=np.argmax(fullness))
    return np.flatnonzero(hops <= max(2, np.sort(hops)[:size][-1]))


def seed_sites(guess: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return sites for as much of a connected graph as forms a flawless lattice."""
    mesh = mutual(strongest(guess, 4))
    lengths = with_diagonals(mesh)
    lengths += np.sqrt(2) * (links(guess) > links(lengths))  # a fifth edge is most often a diagonal
    return _snap(embed(lengths, guess, rng, [PLANE]).points, mesh)


def _snap(points: np.ndarray, mesh: sparse.csr_array) -> np.ndarray:
    """Move a roughly laid out mesh onto the lattice, and keep its largest flawless part.

    Each edge is rounded to a whole step, and the points are solved for from those steps, with
    ever less trust in the edges that disagree.
    """
    sites = np.full(len(points), np.nan, complex)
    first, second = ends(mesh)
    identity = sparse.eye_array(len(points), format="csr")
    difference = identity[first] - identity[second]
    steps = difference @ (points @ [1, 1j])
    if not mesh.nnz or abs(direction := lattice_direction(steps)) < _LEAST_ALIGNED:
        return sites
    steps *= np.exp(-1j * np.angle(direction) / 4) / np.median(np.abs(steps))
    rows = np.concatenate([first, second, first, second, np.arange(len(points))])
    columns = np.concatenate([first, second, second, first, np.arange(len(points))])
    for tolerance in _TOLERANCES:
        # Lengths mean little until the first rounds have evened them out.
        quarter_turns = np.round(np.angle(steps) / (np.pi / 2))
        whole = np.round(1j**quarter_turns if tolerance > _ROUGH else steps)
        trust = mesh.data / (1 + np.abs((steps - whole) / tolerance) ** 2) ** 2
        trust[whole == 0] *= _COLLAPSED_TRUST
        # The weighted Laplacian, in one call: for small meshes each call costs more than the solve.
        entries = np.concatenate([trust, trust, -trust, -trust, np.full(len(points), 1e-12)])
        solver = splu(sparse.csc_array((entries, (rows, columns))))
        pulls = difference.T @ (trust * whole)
        plane = solver.solve(np.column_stack([pulls.real, pulls.imag])) @ [1, 1j]
        steps = difference @ plane
        if np.abs(steps - whole).max() < _SETTLED:
            break
    is_exact = (np.abs(steps - np.round(steps)) < _EXACT) & (np.abs(np.round(steps)) == 1)
    nodes = largest_component(on_short_cycles(select(mesh, is_exact)))
    rounded = np.round(plane[nodes] - plane[nodes[0]])
    _, site_of, counts = np.unique(rounded, return_inverse=True, return_counts=True)
    sites[nodes] = np.where(counts[site_of] == 1, rounded, np.nan)
    return sites


def grow(sites: np.ndarray, edges: sparse.csr_array) -> np.ndarray:
    """Add the other nodes as in a jigsaw: the best supported piece and free site first."""
    sites = sites.copy()
    edges = edges.sqrt()  # so that two fair edges outweigh one strong edge, which leaves a choice
    least_support = (_LEAST_SUPPORT * edges.sum(axis=1)).tolist()
    is_loose = np.isnan(sites).tolist()
    taken = set(sites[~np.isnan(sites)].tolist())
    support: dict[complex, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    offers: list[tuple[float, int, float, float]] = []

    starts, others, weights = edges.indptr.tolist(), edges.indices.tolist(), edges.data.tolist()

    def offer_sites_around(node: int) -> None:
        row, own = slice(starts[node], starts[node + 1]), complex(sites[node])
        loose = [pair for pair in zip(others[row], weights[row], strict=True) if is_loose[pair[0]]]
        for step in _AROUND:
            if (site := own + step) in taken:
                continue
            totals, squared = support[site], abs(step) ** 2
            for other, weight in loose:
                totals[other] += weight / squared
            # Tips wait, or a few nodes linked to each other would trail off.
            readiness = _READINESS[len(taken.intersection([site + around for around in _AROUND]))]
            for other, total in totals.items():
                if is_loose[other] and readiness * total > least_support[other]:
                    heapq.heappush(offers, (-readiness * total, other, site.real, site.imag))

    for node in np.flatnonzero(~np.isnan(sites) & (edges @ np.isnan(sites) > 0)).tolist():
        offer_sites_around(node)
    while offers:
        _, node, x, y = heapq.heappop(offers)
        if is_loose[node] and (site := complex(x, y)) not in taken:
            sites[node], is_loose[node] = site, False
            taken.add(site)
            offer_sites_around(node)
    return sites


def closeness(sites: np.ndarray, edges: sparse.csr_array) -> float:
    """Return Σ weight / distance², as a share of what it would be with every edge one step long."""
    first, second = ends(edges)
    squares = np.abs(sites[first] - sites[second]) ** 2
    return float(np.nansum(edges.data / squares) / edges.data.sum())
