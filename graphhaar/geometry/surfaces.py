"""A domain scaled to its nodes, so that neighbours lie one unit apart.

A surface gives pooled scattering what its three steps need: interpolation to read with, charts
whose axes are paired along, and the centres of the windows that pool. A chart is a set of flat
coordinates in which a lattice can be drawn.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from graphhaar.geometry.spacing import spacing, whole_steps

ROUNDING = 1e-6
_BAND_HALF_WIDTH = 0.35  # radians; a band's lattice is squeezed by 6% at its edge


@dataclass(frozen=True)
class Chart:
    """Patches are centred from ``low`` to ``high``; ``embed`` turns coordinates into points."""

    low: np.ndarray
    high: np.ndarray
    embed: Callable[[np.ndarray], np.ndarray]
    closed: tuple[bool, ...]  # the axes that come round to ``low`` at ``high``


class Surface(ABC):
    points: np.ndarray  # the nodes, in a space where straight distances hold nearby
    dimension: int
    is_regular: bool  # the nodes sit on the sites of a lattice
    has_border: bool

    @property
    @abstractmethod
    def side(self) -> float:
        """The side of a segment, square or cube of about the same size."""

    @abstractmethod
    def charts(self, n_rotations: int) -> Iterator[Chart]:
        """Charts that between them show each place in up to about ``n_rotations`` orientations."""

    def window_centres(self, distance: float) -> np.ndarray:
        """Points about ``distance`` apart that cover the nodes."""
        raise NotImplementedError("A sphere is flattened before it gets windows.")

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    def interpolation(self, points: np.ndarray, step: float) -> sparse.csr_array:
        """From nodes to points ``step`` apart: a tent over the nearest, or all within a step.

        It is exact where a point falls on an inner node of a grid, and beyond the nodes it extends
        the nearest. Every node is within a step of some point, so none is lost.
        """
        n_nearest = min(2 * self.dimension + 1, self.tree.n)
        distances, nearest = self.tree.query(points, list(range(1, n_nearest + 1)))
        reach = np.maximum(distances[:, -1:], 1.01 * distances[:, :1])
        is_dense = reach[:, 0] <= step
        weights = 1 - distances / np.where(is_dense[:, None], step, reach)
        rows, nodes = np.repeat(np.arange(len(points)), n_nearest), nearest.ravel()
        # Only where all of the nearest weigh something can there be more within the step.
        is_crowded = weights[:, -1] >= ROUNDING
        is_crowded &= is_dense
        weights[is_crowded] = 0
        weights = weights.ravel()
        if len(crowded := np.flatnonzero(is_crowded)):
            near, more, apart = pairs_within(KDTree(points[crowded]), self.tree, step)
            rows, nodes = np.append(rows, crowded[near]), np.append(nodes, more)
            weights = np.append(weights, 1 - apart / step)
        return averages(weights, rows, nodes, (len(points), self.tree.n))


class ProductSurface(Surface):
    """Lines and rings. A ring's ``period`` is its length; a line's is 0."""

    def __init__(self, coordinates: np.ndarray, periods: np.ndarray, is_regular: bool) -> None:
        self.coordinates, self.periods, self.is_regular = coordinates, periods, is_regular
        self.dimension = len(periods)
        self.closed = tuple((periods > 0).tolist())
        self.has_border = not all(self.closed)
        self.points = self.embed(coordinates)

    @classmethod
    def of(cls, positions: np.ndarray, closed: tuple[bool, ...]) -> "ProductSurface":
        is_ring = np.array(closed)
        raw = lengths_and_turns(positions, closed)
        # One more point, a whole turn from the first node, measures the rings.
        steps = whole_steps(np.vstack([raw, raw[0] + is_ring]) if any(closed) else raw)
        if steps is not None:
            coordinates = steps[: len(raw)].astype(np.float64)
            periods = np.where(is_ring, steps[-1], 0.0)
        elif any(closed):  # as many steps on each axis as even sampling would give
            side = len(raw) ** (1 / len(closed))
            periods = round(side) * is_ring.astype(np.float64)
            coordinates = raw * np.where(is_ring, periods, side / np.ptp(raw, axis=0).clip(1e-300))
        else:
            coordinates, periods = raw / spacing(raw), np.zeros(len(closed))
        # With a node at the origin, the unrotated lattice falls on the nodes of a grid.
        offsets = coordinates - np.median(coordinates, axis=0)
        middle = coordinates[np.einsum("ij,ij->i", offsets, offsets).argmin()]
        return cls(coordinates - np.where(is_ring, 0, middle), periods, steps is not None)

    def embed(self, coordinates: np.ndarray) -> np.ndarray:
        """Roll each closed axis up into a circle."""
        if not any(self.closed):
            return coordinates
        columns = []
        for along, radius in zip(coordinates.T, self.periods / (2 * np.pi), strict=True):
            if radius:
                columns += [radius * np.cos(along / radius), radius * np.sin(along / radius)]
            else:
                columns.append(along)
        return np.column_stack(columns)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The box that the nodes fill, each with half a step round it."""
        low, high = self.coordinates.min(axis=0) - 0.5, self.coordinates.max(axis=0) + 0.5
        return np.where(self.closed, 0, low), np.where(self.closed, self.periods, high)

    @property
    def side(self) -> float:
        low, high = self.bounds
        return float(np.prod(high - low) ** (1 / self.dimension))

    def charts(self, n_rotations: int) -> Iterator[Chart]:
        """A plane is turned. Elsewhere few turns keep the lattice, so the axes take turns first."""
        if self.closed == (False, False):
            angles = np.pi * np.arange(n_rotations) / n_rotations
            frames = [np.array([[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]]) for a in angles]
        else:
            shifts = range(min(n_rotations, self.dimension))
            frames = [np.roll(np.eye(self.dimension), shift, axis=1) for shift in shifts]
        for axes in frames:
            turned, periods = self.coordinates @ axes.T, axes @ self.periods
            closed = tuple((periods > 0).tolist())
            low = np.where(closed, 0, turned.min(axis=0))
            high = np.where(closed, periods, turned.max(axis=0))
            yield Chart(low, high, partial(self._embed_turned, axes), closed)

    def _embed_turned(self, axes: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
        return self.embed(coordinates @ axes)

    def window_centres(self, distance: float) -> np.ndarray:
        low, high = self.bounds
        counts = np.maximum(1, np.round((high - low) / distance)).astype(int)
        places = np.indices(counts).reshape(self.dimension, -1).T + np.where(self.closed, 0, 0.5)
        centres = self.embed(low + places * (high - low) / counts)
        if not self.has_border:
            return centres
        return centres[np.unique(KDTree(centres).query(self.points)[1])]


class SphereSurface(Surface):
    """Its charts are bands round great circles."""

    dimension, is_regular, has_border = 2, False, False

    def __init__(self, positions: np.ndarray, half_width: float = _BAND_HALF_WIDTH) -> None:
        self.half_width = half_width
        self.radius = np.sqrt(len(positions) / 4 / np.pi)
        self.points = positions * self.radius

    @property
    def side(self) -> float:
        return float(np.sqrt(len(self.points)))

    def charts(self, n_rotations: int) -> Iterator[Chart]:
        low, high = self.radius * np.array([[0, -self.half_width], [2 * np.pi, self.half_width]])
        for frame in _even_frames(round(n_rotations / np.sin(self.half_width))):
            yield Chart(low, high, partial(_on_band, self.radius, frame), (True, False))


def pairs_within(first: KDTree, second: KDTree, reach: float) -> tuple[np.ndarray, ...]:
    """A point of each tree and their distance, for all pairs within ``reach``."""
    pairs = first.sparse_distance_matrix(second, reach, output_type="ndarray")
    return pairs["i"], pairs["j"], pairs["v"]


def averages(
    weights: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """A matrix whose rows add up to one, without what rounding left of zero weights."""
    is_kept = weights >= ROUNDING
    weights, rows, columns = weights[is_kept], rows[is_kept], columns[is_kept]
    return sparse.csr_array((weights / np.bincount(rows, weights)[rows], (rows, columns)), shape)


def frame_round(pole: np.ndarray) -> np.ndarray:
    """Three orthonormal rows, the last along ``pole``."""
    frame = np.linalg.svd(pole[None])[2][::-1]
    return frame * np.sign(frame[2] @ pole)


def lengths_and_turns(positions: np.ndarray, closed: tuple[bool, ...]) -> np.ndarray:
    """One column an axis: a line's coordinate, or the share of a turn from the first node."""
    columns, given = [], iter(positions.T)
    for is_closed in closed:
        along = next(given)
        if is_closed:
            angles = np.arctan2(next(given), along)
            along = (angles - angles[0]) / (2 * np.pi) % 1
        columns.append(along)
    return np.column_stack(columns)


def _on_band(radius: float, frame: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    longitude, latitude = coordinates.T / radius
    across = np.cos(latitude)
    local = [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
    return radius * np.column_stack(local) @ frame


def _even_frames(count: int) -> list[np.ndarray]:
    """Frames whose poles spiral evenly over half the sphere; opposite poles share a band."""
    height = (np.arange(count) + 0.5) / count
    longitude = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    poles = _on_band(1, np.eye(3), np.column_stack([longitude, np.arcsin(height)]))
    return [frame_round(pole) for pole in poles]
