"""Where the nodes lie: a domain, and a position in it for each node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from graphhaar.checks.require import require, require_floats
from graphhaar.geometry.domains import LINE, PLANE, Domain
from graphhaar.geometry.surfaces import Surface, frame_round

_GAP = 8  # steps between separate parts: the width of a usual patch
_LEFT_OFF_CAP = 0.002  # of the weight, so that a few stray nodes do not stretch a cap


@dataclass(frozen=True, eq=False)
class Layout:
    """Positions for the nodes of a graph.

    Attributes
    ----------
    domain : Domain
        A line, ring, plane, cylinder, torus, volume or sphere, among others.
    positions : ndarray of shape (n_nodes, n_coordinates)
        One coordinate for each straight axis, in arbitrary units; a unit vector of two coordinates
        for each ring, and of three on a sphere. A node that is not placed has a row of NaN.
    fit : float
        How well the positions fit what they were found from, from 0 to 1.
    """

    domain: Domain
    positions: np.ndarray
    fit: float

    @classmethod
    def line(cls, n_nodes: int) -> "Layout":
        """The layout of columns that follow each other in their own order."""
        return cls(LINE, np.arange(n_nodes, dtype=np.float64)[:, None], 1.0)

    @property
    def kind(self) -> str:
        """The name of the domain."""
        return self.domain.name

    @property
    def placed(self) -> np.ndarray:
        """A mask of the nodes that have a position."""
        return ~np.isnan(self.positions[:, 0])

    @cached_property
    def surface(self) -> Surface:
        """The domain, scaled to the placed nodes."""
        placed = self.placed
        return self.domain.surface(self.positions if placed.all() else self.positions[placed])

    @property
    def is_regular(self) -> bool:
        """Whether the nodes sit on lattice sites: steps of a series, pixels or voxels."""
        return self.surface.is_regular

    def check(self) -> None:
        points = self.positions[self.placed]
        require(len(points), "positions")
        require_floats(points, (len(points), self.domain.n_coordinates), "positions")

    def scattered_to(self, nodes: np.ndarray, n_nodes: int) -> "Layout":
        """Return a layout of ``n_nodes`` in which only ``nodes`` are placed, as here."""
        positions = np.full((n_nodes, self.positions.shape[1]), np.nan)
        positions[nodes] = self.positions
        return replace(self, positions=positions)


def side_by_side(layouts: Sequence[Layout]) -> Layout | None:
    """Join layouts of separate nodes, leaving a gap between them.

    The first decides the domain. One that comes round has no room for a second.
    """
    if not layouts:
        return None
    first = layouts[0]
    alike = [layout for layout in layouts if layout.domain == first.domain]
    if not first.domain.is_flat or len(alike) == 1:
        return first
    positions = np.full_like(first.positions, np.nan)
    start = 0.0
    for layout in alike:
        points = layout.surface.points - layout.surface.points.min(axis=0)
        points[:, 0] += start
        positions[layout.placed] = points
        start = np.ceil(points[:, 0].max()) + _GAP
    sizes = [layout.placed.sum() for layout in alike]
    fit = np.average([layout.fit for layout in alike], weights=sizes)
    return Layout(first.domain, positions, float(fit))


def flatten_sphere(layout: Layout, weights: np.ndarray) -> Layout:
    """Project the cap that holds nearly all the nodes' weight onto a plane, keeping areas."""
    points = np.nan_to_num(layout.positions)
    weights = (weights if weights[layout.placed].any() else 1) * layout.placed
    mean = weights @ points
    frame = frame_round(mean if mean.any() else points[layout.placed][0])
    x, y, height = frame @ points.T
    rim = np.quantile(height, _LEFT_OFF_CAP, weights=weights, method="inverted_cdf")
    flat = np.column_stack([x, y]) / np.sqrt(np.maximum(1 + height, 1e-6))[:, None]
    flat[(height < rim) | ~layout.placed] = np.nan
    return Layout(PLANE, flat, layout.fit)


def lattice_direction(steps: np.ndarray) -> complex:
    """Return the mean of exp(4iθ) over steps in the plane, given as complex numbers.

    Its modulus is 1 on a square lattice and near 0 among random points.
    """
    return complex(np.mean(np.exp(4j * np.angle(steps))))


def upright(points: np.ndarray) -> np.ndarray:
    """Turn planar points onto the axes of their square lattice, or else their principal axes."""
    plane = (points - points.mean(axis=0)) @ [1, 1j]
    nearest = KDTree(points).query(points, k=[2, 3])[1]
    direction = lattice_direction(plane[nearest] - plane[:, None])
    is_lattice = abs(direction) > max(0.3, 2 / np.sqrt(len(points)))
    angle = np.angle(direction) / 4 if is_lattice else np.angle(np.sum(plane**2)) / 2
    return as_points(plane * np.exp(-1j * angle))


def as_points(plane: np.ndarray) -> np.ndarray:
    """Return complex numbers as rows of two coordinates, with two NaN for each NaN."""
    return np.where(np.isnan(plane)[:, None], np.nan, np.column_stack([plane.real, plane.imag]))
