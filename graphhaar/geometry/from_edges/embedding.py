"""Lay out a connected graph so that distances between points match its shortest paths.

Paths are measured from a few landmarks only, so time and memory are linear in the graph.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from graphhaar.geometry.domains import LINE, PLANE, RING, SPHERE, Domain
from graphhaar.geometry.from_edges.curves import in_order
from graphhaar.geometry.from_edges.edges import share_nearby
from graphhaar.geometry.from_edges.stress import Springs, distances, relax
from graphhaar.geometry.layout import Layout, upright
from graphhaar.runtime.parallel import slices

_HOPELESS_STRESS = 0.3  # no caller accepts this much, so the other nodes need not be placed
_N_LANDMARKS = 96  # half as many in a large graph, where each search is slow
_LARGE = 20_000  # nodes
_AS_GOOD = 0.05  # agreement within which the simpler domain wins
_RING_GAIN, _SPHERE_GAIN = 2, 3  # the factors by which a round domain must lower the stress
_STRESS_SLACK = 0.04  # a sketch stays in the running within twice the least stress, and this


class Embedding(NamedTuple):
    """Points for every node of a graph.

    Attributes
    ----------
    stress : float
        √(Σ (distance - path)² / path / Σ path) over pairs of landmarks, which is Sammon's.
    agreement : float
        The share of the edges that join nearby points. It falls where a layout folds over itself.
    """

    domain: Domain
    points: np.ndarray
    stress: float
    agreement: float = 1.0

    def as_layout(self) -> Layout:
        """Along a curve only the order is kept."""
        points = upright(self.points) if self.domain == PLANE else self.points
        if self.domain in (LINE, RING):
            along = np.angle(points @ [1, 1j]) if self.domain == RING else points[:, 0]
            points = in_order(self.domain == RING, np.argsort(along, kind="stable")).positions
        return Layout(self.domain, points, self.agreement * max(0.0, 1 - self.stress))


def embed(
    lengths: sparse.csr_array,
    weights: sparse.csr_array,
    rng: np.random.Generator,
    domains: Sequence[Domain] = (LINE, RING, PLANE, SPHERE),
    tolerance: float = 0.0,
) -> Embedding:
    """Return the layout in the simplest of ``domains`` that does about as well as any.

    ``lengths`` holds the length of each edge, and ``weights`` the weights that judge the result.
    A plane whose stress is within ``tolerance`` yields only to a far better sphere.
    """
    n_nodes = lengths.shape[0]
    n_landmarks = _N_LANDMARKS if n_nodes < _LARGE else _N_LANDMARKS // 2
    landmarks = rng.choice(n_nodes, min(n_nodes, n_landmarks), replace=False)
    batches = slices(len(landmarks), 8)  # Ctrl-C is seen between them
    paths = np.vstack([dijkstra(lengths, indices=landmarks[batch]) for batch in batches])
    unit = float(np.median(lengths.data))
    by_domain = {domain: _sketch(domain, paths[:, landmarks], unit, rng) for domain in domains}
    sketches = _plausible(by_domain, tolerance)

    nearness = (paths.T / unit + 1) ** -4.0
    nearness /= nearness.sum(axis=1, keepdims=True)
    if min(sketch.stress for sketch in sketches) > _HOPELESS_STRESS:
        return sketches[0]._replace(points=nearness @ sketches[0].points, agreement=0.0)

    edges = sparse.triu(lengths).tocoo()
    first = np.concatenate([edges.row, np.repeat(landmarks, n_nodes)])
    second = np.concatenate([edges.col, np.tile(np.arange(n_nodes), len(landmarks))])
    targets = np.concatenate([edges.data, paths.ravel()])
    shuffled = rng.permutation(np.flatnonzero(first != second))
    springs = Springs(first[shuffled], second[shuffled], targets[shuffled])
    reach = 2 * max(unit, np.median(paths.min(axis=0)))

    embeddings = []
    for sketch in sketches:
        points = _settle(sketch.domain, nearness @ sketch.points, springs, unit, reach)
        embeddings.append(sketch._replace(points=points, agreement=share_nearby(weights, points)))
    best = max(each.agreement for each in embeddings)
    return next(each for each in embeddings if each.agreement >= best - _AS_GOOD)


def _plausible(sketches: dict[Domain, Embedding], tolerance: float) -> list[Embedding]:
    """Keep at most one of line and ring, then at most one of plane and sphere."""
    stress = {domain: sketch.stress for domain, sketch in sketches.items()}
    if {LINE, RING} <= stress.keys():
        del stress[LINE if _RING_GAIN * stress[RING] < stress[LINE] else RING]  # an arc is a line
    if {PLANE, SPHERE} <= stress.keys():
        # Noise lengthens short paths most, which makes a flat graph look slightly curved.
        most_if_flat = np.clip(tolerance, stress[SPHERE], _SPHERE_GAIN * stress[SPHERE])
        del stress[PLANE if stress[PLANE] > most_if_flat else SPHERE]
    most = 2 * min(stress.values()) + _STRESS_SLACK
    return [sketches[domain] for domain in stress if stress[domain] < most]


def _sketch(domain: Domain, paths: np.ndarray, unit: float, rng: np.random.Generator) -> Embedding:
    """Lay out the landmarks alone, starting from classical multidimensional scaling."""
    if domain.is_round:
        half_turn = max(2 * paths.mean(), 0.9 * paths.max())
        gram = np.cos(np.pi * paths / half_turn)
    else:
        gram = inner_products(paths)
    values, vectors = np.linalg.eigh(gram)
    start = (vectors * np.sqrt(np.abs(values)))[:, -domain.n_coordinates :]
    pairs = rng.permutation(np.column_stack(np.triu_indices(len(paths), 1)))
    first, second = np.ascontiguousarray(pairs.T)
    lengths = paths[first, second]
    reach = max(unit, paths.mean() / 3)
    points = _settle(domain, start, Springs(first, second, lengths), unit, reach)
    found = distances(points, first, second, domain.is_round)
    errors = found * lengths.sum() / found.sum() - lengths
    stress = np.sqrt(np.sum(errors**2 / np.maximum(lengths, unit)) / lengths.sum())
    return Embedding(domain, points, float(stress))


def inner_products(paths: np.ndarray) -> np.ndarray:
    """What classical scaling factorises: the products of centred points at these distances."""
    products = -(paths**2) / 2
    products -= products.mean(axis=0)
    return products - products.mean(axis=1, keepdims=True)


def _settle(
    domain: Domain, start: np.ndarray, springs: Springs, unit: float, reach: float
) -> np.ndarray:
    """Relax the springs, first scaled to the starting points since a sphere cannot grow."""
    is_round = domain.is_round
    if is_round:
        start = start / (np.linalg.norm(start, axis=1, keepdims=True) + 1e-300)
    scale = distances(start, springs.first, springs.second, is_round).sum() / springs.lengths.sum()
    scaled = springs._replace(lengths=springs.lengths * scale)
    return relax(start, scaled, is_round, unit * scale, reach * scale)
