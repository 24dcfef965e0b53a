"""Where the nodes lie: on a line, a ring, a plane or a sphere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

ROUND_KINDS = ("ring", "sphere")


@dataclass(frozen=True, eq=False)
class Layout:
    """Positions for the nodes of a graph, in one of four spaces.

    Attributes
    ----------
    kind : {"line", "ring", "plane", "sphere"}
    positions : ndarray of shape (n_nodes, n_coordinates)
        One coordinate on a line and two in the plane, in arbitrary units; unit vectors of two
        coordinates on a ring and three on a sphere. A node that is not placed has a row of NaN.
    fit : float
        How well the positions fit what they were found from, from 0 to 1.
    """

    kind: str
    positions: np.ndarray
    fit: float

    @property
    def placed(self) -> np.ndarray:
        """A mask of the nodes that have a position."""
        return ~np.isnan(self.positions[:, 0])

    @property
    def is_round(self) -> bool:
        """Whether the positions are unit vectors."""
        return self.kind in ROUND_KINDS

    def scattered_to(self, nodes: np.ndarray, n_nodes: int) -> "Layout":
        """Return a layout of ``n_nodes`` in which only ``nodes`` are placed, as here."""
        positions = np.full((n_nodes, self.positions.shape[1]), np.nan)
        positions[nodes] = self.positions
        return replace(self, positions=positions)


def side_by_side(layouts: Sequence[Layout]) -> Layout | None:
    """Join layouts of separate nodes, leaving a gap between them.

    The first decides the kind. A ring or a sphere has no room for a second.
    """
    if not layouts:
        return None
    first = layouts[0]
    alike = [layout for layout in layouts if layout.kind == first.kind]
    if first.is_round or len(alike) == 1:
        return first
    positions = np.full_like(first.positions, np.nan)
    start, gap = 0.0, 8
    for layout in alike:
        points = layout.positions[layout.placed]
        points = (points - points.min(axis=0)) / _spacing(points)
        points[:, 0] += start
        positions[layout.placed] = points
        start = np.ceil(points[:, 0].max()) + gap
    sizes = [layout.placed.sum() for layout in alike]
    fit = np.average([layout.fit for layout in alike], weights=sizes)
    return Layout(first.kind, positions, float(fit))


def _spacing(points: np.ndarray) -> float:
    distinct = np.unique(points, axis=0)
    return float(np.median(KDTree(distinct).query(distinct, k=[2])[0]))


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
