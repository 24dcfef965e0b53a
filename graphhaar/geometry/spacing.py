"""How far apart neighbouring points lie, and whether they sit on the sites of a lattice."""

import math

import numpy as np
from scipy.spatial import KDTree

_CELLS_PER_NODE = 16  # bounds an interpolated lattice when nodes crowd into a few clusters
_SITES_PER_NODE = 64  # bounds the box round a mask; a thin shell such as the cortex needs room
_OFF_SITE = 0.02  # of a step: allows for coordinates written with few digits
_LEAST_ADJACENT = 0.4  # pairs a node, on each axis; two rows of pixels have 0.5


def spacing(points: np.ndarray, cells_per_node: int = _CELLS_PER_NODE) -> float:
    """The usual distance between neighbours: exactly the step of a square grid."""
    distinct = np.unique(points, axis=0)
    if len(distinct) == 1:
        return 1.0
    dimension = points.shape[1]
    ranks = range(2, min(2 * dimension + 1, len(distinct)) + 1)
    usual = np.median(KDTree(distinct).query(distinct, list(ranks))[0].mean(axis=1))
    diameter = np.linalg.norm(np.ptp(distinct, axis=0))
    return float(max(usual, diameter / (cells_per_node * len(distinct)) ** (1 / dimension)))


def whole_steps(points: np.ndarray) -> np.ndarray | None:
    """Number the lattice sites of the points from 0 on each axis, or return None if they have none.

    Each axis has a step of its own, as voxels do. Sites may be empty or shared, but scattered
    points that merely have whole coordinates are no lattice: most need a neighbour on each axis.

    Examples
    --------
    >>> whole_steps(np.array([[0.5], [1.0], [1.5], [2.5]])).ravel().tolist()
    [0, 1, 2, 4]
    """
    most_sites = _SITES_PER_NODE * len(points)
    steps = np.empty(points.shape, np.int64)
    for axis, values in enumerate(points.T):
        if (along := _steps_along(values, most_sites)) is None:
            return None
        steps[:, axis] = along
    shape = [int(along.max()) + 1 for along in steps.T]
    if math.prod(shape) > most_sites:
        return None
    is_taken = np.zeros(shape, bool)
    is_taken[tuple(steps.T)] = True
    least_pairs = _LEAST_ADJACENT * np.count_nonzero(is_taken)
    for axis in range(is_taken.ndim):
        layers = is_taken.swapaxes(0, axis)
        if len(layers) > 1 and np.count_nonzero(layers[1:] & layers[:-1]) < least_pairs:
            return None
    return steps


def _steps_along(values: np.ndarray, most_sites: int) -> np.ndarray | None:
    ordered = np.sort(values)
    extent = ordered[-1] - ordered[0]
    if not extent:
        return np.zeros(len(values))
    gaps = ordered[1:] - ordered[:-1]
    gaps = gaps[gaps > extent / most_sites]  # smaller ones are rounding errors within one site
    places = (values - ordered[0]) * (np.rint(gaps / gaps.min()).sum() / extent)
    steps = np.rint(places)
    return steps if np.abs(places - steps).max() < _OFF_SITE else None
