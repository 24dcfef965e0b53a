"""Graphs that link nearby points."""

from numbers import Real

import numpy as np
from scipy.spatial import KDTree

from graphhaar.checks.parameters import check_count


def nearby_pairs(points: np.ndarray, n_neighbors: int, radius: float | None) -> np.ndarray:
    """Return sorted pairs ``i < j``: those within ``radius`` if given, else nearest neighbours."""
    tree = KDTree(points)
    if radius is not None:
        first, second = tree.query_pairs(radius, output_type="ndarray").T
    else:
        count = min(check_count("n_neighbors", n_neighbors), len(points) - 1)
        nearest = tree.query(points, k=np.arange(1, count + 2))[1]
        # Among coincident points, a point need not come first in its own list, or be in it at all.
        is_other = nearest != np.arange(len(points))[:, None]
        is_kept = is_other & (is_other.cumsum(axis=1) <= count)
        first, second = np.nonzero(is_kept)[0], nearest[is_kept]
    keys = np.sort(np.minimum(first, second) * len(points) + np.maximum(first, second))
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(points)))


def chord(angle: float) -> float:
    """The straight distance between two unit vectors that are ``angle`` radians apart."""
    return 2 * np.sin(angle / 2) if angle < np.pi else np.inf


def check_radius(radius: float | None) -> None:
    if radius is not None and not (isinstance(radius, Real) and radius > 0):
        raise ValueError(f"radius must be a positive number, got {radius!r}.")
