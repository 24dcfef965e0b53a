"""The spaces on which patches are laid: a line or plane, a ring, and a sphere.

A surface holds the nodes as points, in units of the distance between neighbours, and is covered
by charts: flat coordinates in which a lattice of patches can be drawn.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial import KDTree

from graphhaar.geometry.layout import Layout

_CELLS_PER_NODE = 16  # bounds the lattice when nodes crowd into a few clusters
_BAND_HALF_WIDTH = 0.35  # radians


@dataclass(frozen=True)
class Chart:
    """Patches are centred from ``low`` to ``high``; ``embed`` turns coordinates into points."""

    low: np.ndarray
    high: np.ndarray
    embed: Callable[[np.ndarray], np.ndarray]
    is_closed: bool = False  # the first coordinate comes round to ``low`` at ``high``


@dataclass(frozen=True)
class Surface:
    points: np.ndarray
    dimension: int
    radius: float | None = None  # of a ring or sphere

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    @property
    def side(self) -> float:
        """The length of a line or ring; the side of a square about as large as anything else."""
        area = len(self.points) if self.radius else np.prod(np.ptp(self.points, axis=0) + 1)
        return float(area ** (1 / self.dimension))

    @property
    def is_regular(self) -> bool:
        """Whether the nodes are the steps of a series or the pixels of an image."""
        return self.dimension == 1 or np.allclose(self.points, self.points.round())

    @classmethod
    def of(cls, layout: Layout) -> "Surface":
        """The surface that holds the layout's placed nodes."""
        points = layout.positions[layout.placed]
        if layout.is_round:
            dimension = points.shape[1] - 1
            radius = (
                len(points) / (2 * np.pi) if dimension == 1 else np.sqrt(len(points) / 4 / np.pi)
            )
            return cls(points * radius, dimension, radius)
        # With a node at the origin, the unrotated lattice falls on the nodes of a grid.
        middle = np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()
        return cls((points - points[middle]) / _spacing(points), points.shape[1])

    def charts(self, n_rotations: int) -> Iterator[Chart]:
        """Charts that between them show each place in about ``n_rotations`` orientations."""
        if self.radius is None:
            angles = np.pi * np.arange(n_rotations if self.dimension == 2 else 1) / n_rotations
            for cos, sin in zip(np.cos(angles), np.sin(angles), strict=True):
                axes = np.array([[cos, sin], [-sin, cos]])[: self.dimension, : self.dimension]
                turned = self.points @ axes.T
                yield Chart(turned.min(axis=0), turned.max(axis=0), axes.__rmatmul__)
        elif self.dimension == 1:
            turn = np.array([2 * np.pi * self.radius])
            yield Chart(0 * turn, turn, partial(_on_ring, self.points[0]), is_closed=True)
        else:
            low, high = self.radius * np.array(
                [[0, -_BAND_HALF_WIDTH], [2 * np.pi, _BAND_HALF_WIDTH]]
            )
            for frame in _even_frames(round(n_rotations / np.sin(_BAND_HALF_WIDTH))):
                yield Chart(low, high, partial(_on_band, self.radius, frame), is_closed=True)

    def window_centres(self, spacing: float) -> np.ndarray:
        """Points about ``spacing`` apart that cover the nodes of a line, plane or ring."""
        if self.radius is not None:
            count = max(1, round(2 * np.pi * self.radius / spacing))
            arcs = 2 * np.pi * self.radius * np.arange(count) / count
            return _on_ring(self.points[0], arcs[:, None])
        low, high = self.points.min(axis=0) - 0.5, self.points.max(axis=0) + 0.5
        counts = np.maximum(1, np.round((high - low) / spacing)).astype(int)
        places = np.indices(counts).reshape(self.dimension, -1).T
        centres = low + (places + 0.5) * (high - low) / counts
        return centres[np.unique(KDTree(centres).query(self.points)[1])]


def flatten_sphere(layout: Layout, weights: np.ndarray) -> Layout:
    """Project the cap that holds nearly all the nodes' weight onto a plane, keeping areas."""
    points = np.nan_to_num(layout.positions)
    weights = (weights if weights[layout.placed].any() else 1) * layout.placed
    mean = weights @ points
    frame = _frame_round(mean if mean.any() else points[layout.placed][0])
    x, y, height = frame @ points.T
    rim = np.quantile(height, 0.002, weights=weights, method="inverted_cdf")
    flat = np.column_stack([x, y]) / np.sqrt(np.maximum(1 + height, 1e-6))[:, None]
    flat[(height < rim) | ~layout.placed] = np.nan
    return Layout("plane", flat, layout.fit)


def _spacing(points: np.ndarray) -> float:
    """The usual distance between neighbours: exactly the step of a grid."""
    distinct = np.unique(points, axis=0)
    if len(distinct) == 1:
        return 1.0
    dimension = points.shape[1]
    ranks = range(2, min(2 * dimension + 1, len(distinct)) + 1)
    usual = np.median(KDTree(distinct).query(distinct, list(ranks))[0].mean(axis=1))
    diameter = np.linalg.norm(np.ptp(distinct, axis=0))
    return float(max(usual, diameter / (_CELLS_PER_NODE * len(distinct)) ** (1 / dimension)))


def _on_ring(origin: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    start = complex(*origin)
    points = start * np.exp(1j * arcs[:, 0] / abs(start))
    return np.column_stack([points.real, points.imag])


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
    return [_frame_round(pole) for pole in poles]


def _frame_round(pole: np.ndarray) -> np.ndarray:
    """Three orthonormal rows, the last along ``pole``."""
    frame = np.linalg.svd(pole[None])[2][::-1]
    return frame * np.sign(frame[2] @ pole)
