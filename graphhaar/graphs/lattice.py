"""Put the nodes of an image on exact lattice sites.

Sites are complex numbers with integer parts, and NaN for a node that has none.
"""

import heapq
from collections import defaultdict

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from graphhaar.graphs.edges import components, ends, select
from graphhaar.graphs.layout import lattice_direction
from graphhaar.graphs.shortcuts import on_short_cycles

_AROUND = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
_LEAST_SUPPORT = 0.15  # of a node's ties


def snap(points: np.ndarray, mesh: sparse.csr_array) -> np.ndarray:
    """Return sites for the largest part of a roughly laid out mesh that is a flawless lattice.

    Each edge is rounded to a whole step, and the points are solved for from those steps, with
    ever less trust in the edges that disagree.
    """
    sites = np.full(len(points), np.nan, complex)
    first, second = ends(mesh)
    identity = sparse.eye_array(len(points), format="csr")
    difference = identity[first] - identity[second]
    steps = difference @ (points @ [1, 1j])
    if not mesh.nnz or abs(direction := lattice_direction(steps)) < 0.25:
        return sites
    steps *= np.exp(-1j * np.angle(direction) / 4) / np.median(np.abs(steps))
    for tolerance in (0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02):
        # Lengths mean little until the first rounds have evened them out.
        quarter_turns = np.round(np.angle(steps) / (np.pi / 2))
        whole = np.round(1j**quarter_turns if tolerance > 0.3 else steps)
        trust = mesh.data / (1 + np.abs((steps - whole) / tolerance) ** 2) ** 2
        weighted = difference.T @ sparse.diags_array(np.where(whole == 0, 1e-3, 1) * trust)
        solver = splu((weighted @ difference + 1e-12 * identity).tocsc())
        plane = solver.solve(weighted @ whole.real) + 1j * solver.solve(weighted @ whole.imag)
        steps = difference @ plane
        if np.abs(steps - whole).max() < 0.01:
            break
    is_exact = (np.abs(steps - np.round(steps)) < 0.05) & (np.abs(np.round(steps)) == 1)
    nodes = components(on_short_cycles(select(mesh, is_exact)), 1)[0]
    rounded = np.round(plane[nodes] - plane[nodes[0]])
    _, site_of, counts = np.unique(rounded, return_inverse=True, return_counts=True)
    sites[nodes] = np.where(counts[site_of] == 1, rounded, np.nan)
    return sites


def grow(sites: np.ndarray, ties: sparse.csr_array) -> np.ndarray:
    """Add the other nodes as in a jigsaw: the best supported piece and free site first."""
    sites = sites.copy()
    ties = ties.sqrt()  # so that two fair ties outweigh one strong tie, which leaves a choice
    least_support = _LEAST_SUPPORT * ties.sum(axis=1)
    is_loose = np.isnan(sites)
    taken = set(sites[~is_loose].tolist())
    support: dict[tuple[int, complex], float] = defaultdict(float)
    offers: list[tuple[float, int, float, float]] = []

    def offer_sites_around(node: int) -> None:
        centre = complex(sites[node])
        free = [(centre + step, abs(step) ** -2) for step in _AROUND if centre + step not in taken]
        row = slice(ties.indptr[node], ties.indptr[node + 1])
        for other, tie in zip(ties.indices[row].tolist(), ties.data[row].tolist(), strict=True):
            for site, nearness in free if is_loose[other] else ():
                support[other, site] += tie * nearness
                heapq.heappush(offers, (-support[other, site], other, site.real, site.imag))

    for node in np.flatnonzero(~is_loose & (ties @ is_loose > 0)).tolist():
        offer_sites_around(node)
    while offers:
        negated_support, node, x, y = heapq.heappop(offers)
        site = complex(x, y)
        if is_loose[node] and site not in taken and -negated_support > least_support[node]:
            sites[node], is_loose[node] = site, False
            taken.add(site)
            offer_sites_around(node)
    return sites


def closeness(sites: np.ndarray, ties: sparse.csr_array) -> float:
    """Return Σ tie / distance², as a share of what it would be with every tie one step long."""
    first, second = ends(ties)
    return float(np.nansum(ties.data / np.abs(sites[first] - sites[second]) ** 2) / ties.data.sum())
