"""Recognise the space that given positions lie in."""

import numpy as np

from graphhaar.geometry.domains import LINE, PLANE, RING, SPHERE, Product
from graphhaar.geometry.layout import Layout, upright
from graphhaar.geometry.spacing import whole_steps
from graphhaar.graphs.coordinates import WIDEST_REGION
from graphhaar.runtime.parallel import single_threaded_blas

_FLAT = 0.02  # thickness, as a share of the width
_STRAIGHT = 1e-6  # likewise; only rounding, since two rows of a thousand pixels are a plane
_ROUND = 0.01  # spread of the radii, as a share of the radius
_FEWEST_TO_DOUBT = 10  # among fewer, no position is far enough from "the others"
_MOST_WILD = 0.02  # of the nodes, at each end of each axis
_FARTHEST = 3  # widths of the others' box; in a geometric series the last lies about one beyond


def without_wild(positions: np.ndarray) -> np.ndarray:
    """Put NaN for the few nodes far outside the box round all the others, such as at -9999."""
    axes = np.sort(positions.T)  # NaN comes last
    n_placed = np.count_nonzero(~np.isnan(axes[0]))
    if n_placed < _FEWEST_TO_DOUBT:
        return positions
    n_doubted = max(1, int(_MOST_WILD * n_placed))
    low, high = axes[:, n_doubted], axes[:, n_placed - 1 - n_doubted]
    margin = _FARTHEST * (high - low).max() or np.inf
    is_wild = ((positions < low - margin) | (positions > high + margin)).any(axis=1)
    return np.where(is_wild[:, None], np.nan, positions)


def layout_positions(positions: np.ndarray, is_grid: bool = False) -> Layout | None:
    """Return the layout of points with any number of coordinates, and NaN where unknown.

    The answer is None if they all coincide, or fill a volume without lying on a lattice.
    ``is_grid`` keeps the corners of a square from being read as a ring.
    """
    placed = np.flatnonzero(~np.isnan(positions[:, 0]))
    points = positions if len(placed) == len(positions) else positions[placed]
    varying = [axis for axis, values in enumerate(points.T) if np.ptp(values)]
    if not varying:
        return None
    is_only_corners = len(points) <= 2 ** len(varying) and not is_grid
    if len(varying) == 1 or not (is_only_corners or whole_steps(points[:, varying]) is None):
        layout: Layout | None = Layout(Product.flat(len(varying)), points[:, varying], 1.0)
    else:
        with single_threaded_blas():
            layout = _by_shape(points, is_grid)
    return layout and layout.scattered_to(placed, len(positions))


def _by_shape(points: np.ndarray, is_grid: bool) -> Layout | None:
    centred = points - points.mean(axis=0)
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    spreads = np.pad(spreads, (0, 3))
    rotated = centred @ axes.T
    if spreads[1] <= _STRAIGHT * spreads[0]:
        direction = axes[0] * np.sign(axes[0, np.argmax(np.abs(axes[0]))])
        return Layout(LINE, points @ direction[:, None], 1.0)
    if spreads[2] <= _FLAT * spreads[1]:
        is_used = np.ptp(points, axis=0) > 0
        flat = points[:, is_used] if is_used.sum() == 2 else upright(rotated[:, :2])
        return (None if is_grid else _on_circle(flat)) or Layout(PLANE, flat, 1.0)
    if spreads[3] <= _FLAT * spreads[2]:
        return _on_sphere(points if points.shape[1] == 3 else rotated[:, :3])
    return None


def _on_circle(points: np.ndarray) -> Layout | None:
    """A whole circle is a ring, and an arc is a line."""
    if (directions := _directions_from_centre(points)) is None:
        return None
    angles = np.angle(directions @ [1, 1j])
    ordered = np.sort(angles)
    gaps = np.diff(ordered, prepend=ordered[-1] - 2 * np.pi)
    if gaps.max() < 0.99 * np.pi:
        return Layout(RING, directions, 1.0)
    return Layout(LINE, ((angles - ordered[np.argmax(gaps)]) % (2 * np.pi))[:, None], 1.0)


def _on_sphere(points: np.ndarray) -> Layout | None:
    """A cap is mapped to the plane, keeping distances from its middle."""
    if (directions := _directions_from_centre(points)) is None:
        return None
    pole, *across = np.linalg.svd(directions.mean(axis=0, keepdims=True))[2]
    angles = np.arccos(np.minimum(np.abs(directions @ pole), 1))
    if np.ptp(np.sign(directions @ pole)) or angles.max() > WIDEST_REGION:
        return Layout(SPHERE, directions, 1.0)
    flat = directions @ np.transpose(across) / np.sinc(angles / np.pi)[:, None]
    return Layout(PLANE, upright(flat), 1.0)


def _directions_from_centre(points: np.ndarray) -> np.ndarray | None:
    """Fit a circle or a sphere, and return unit vectors if the points lie on it."""
    points = points - points.mean(axis=0)
    points /= np.abs(points).max()
    squares = np.vecdot(points, points)
    spokes = points - np.linalg.lstsq(2 * points, squares - squares.mean())[0]
    radii = np.linalg.norm(spokes, axis=1)
    # The thinnest spread counts too, or a thin strip would pass for part of a huge circle.
    thinnest = np.linalg.svd(points, compute_uv=False)[-1] / np.sqrt(len(points))
    is_round = radii.std() < min(_ROUND * radii.mean(), 0.1 * thinnest)
    return spokes / radii[:, None] if is_round else None
