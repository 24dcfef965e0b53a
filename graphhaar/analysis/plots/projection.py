"""Positions of any dimension on a flat page, the way up that they were given."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes

from graphhaar.geometry.spacing import whole_steps

_DEEPEST_ON_SCALP = np.radians(135)  # from the top; electrodes reach about 120, on the neck
_MOST_ROUGHNESS = 0.1  # of the radius: heads are not quite round
_FEWEST_ON_DOME = 10  # a sphere fits fewer points by chance


class Projection(NamedTuple):
    points: np.ndarray  # (n_points, 2)
    is_globe: bool = False
    panels: np.ndarray | int = 0  # the slice of a volume that each point is drawn in
    is_scalp: bool = False


def flatten(positions: np.ndarray) -> Projection:
    if positions.shape[1] <= 2:
        return Projection(np.pad(positions, [(0, 0), (0, 2 - positions.shape[1])]))
    if positions.shape[1] == 3 and np.ptp(positions, axis=0).all():
        if (voxels := whole_steps(positions)) is not None:
            return _in_slices(voxels)
        if (directions := _directions_on_dome(positions)) is not None:
            return Projection(_map_from_above(directions), is_scalp=True)
    if positions.shape[1] == 3 and np.allclose(np.linalg.norm(positions, axis=1), 1, atol=1e-3):
        return Projection(_equal_area_map(positions), is_globe=True)
    centred = positions - positions.mean(axis=0)
    return Projection(centred @ widest_view(centred))


def _in_slices(voxels: np.ndarray) -> Projection:
    """Voxels would hide each other, so slices across the shortest axis go side by side."""
    sides = voxels.max(axis=0) + 1
    across = 2 - sides[::-1].argmin()
    panels, frame = voxels[:, across], np.delete(sides, across) + 1
    if panels[0] > panels[-1]:  # in reading order from the first node
        panels = panels.max() - panels
    rows, columns = np.divmod(panels, np.ceil(np.sqrt(sides[across] * frame[1] / frame[0])))
    points = np.delete(voxels, across, axis=1) + frame * np.column_stack([columns, -rows])
    return Projection(points, panels=panels)


def _directions_on_dome(points: np.ndarray) -> np.ndarray | None:
    """Unit vectors from the centre, if the points lie over the top of a ball, as on a scalp."""
    if len(points) < _FEWEST_ON_DOME:
        return None
    points = (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()
    terms = np.column_stack([2 * points, np.ones(len(points))])
    centre = np.linalg.lstsq(terms, np.square(points).sum(axis=1))[0][:3]
    radii = np.linalg.norm(points - centre, axis=1)
    if not radii.all() or radii.std() > _MOST_ROUGHNESS * radii.mean():
        return None
    directions = (points - centre) / radii[:, None]
    x, y, z = directions.mean(axis=0)
    depths = np.arccos(directions[:, 2].clip(-1, 1))
    # A shallow dome hides nothing from above, and any flat cloud lies on a huge ball.
    is_dome = z > max(0.15, np.hypot(x, y)) and np.pi / 3 < depths.max() < _DEEPEST_ON_SCALP
    return directions if is_dome else None


def _map_from_above(directions: np.ndarray) -> np.ndarray:
    """The azimuthal equidistant map of EEG plots: x to the right, and y, the nose, up."""
    depths = np.arccos(directions[:, 2].clip(-1, 1))
    return directions[:, :2] / np.sinc(depths / np.pi)[:, None]


def _equal_area_map(vectors: np.ndarray) -> np.ndarray:
    """Hammer's projection, with (1, 0, 0) in the centre and (0, 0, 1) at the top."""
    x, y, z = vectors.T
    half_longitude, ring = np.arctan2(y, x) / 2, np.hypot(x, y)
    scale = np.sqrt(1 + ring * np.cos(half_longitude))
    return np.column_stack([2 * ring * np.sin(half_longitude), z]) / scale[:, None]


def widest_view(centred: np.ndarray) -> np.ndarray:
    """Two columns, right and up, turned toward the two axes that are nearest to that view."""
    spreads, axes = np.linalg.eigh(centred.T @ centred)
    if spreads[-3] > 0.8 * spreads[-2]:  # no view is clearly the widest
        axes = np.eye(len(axes))[:, ::-1]
    plane = axes[:, -2:]
    right, up = np.sort(np.argsort(-np.square(plane).sum(axis=1), kind="stable")[:2])
    if right > 0 and centred[:, right].std() > 1.5 * centred[:, up].std():
        right, up = up, right  # a side view, where either of y and z may be the height
    return plane @ orthogonal_procrustes(plane[[right, up]], np.eye(2))[0]
