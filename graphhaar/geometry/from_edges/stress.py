"""Move points until given pairs of them lie at given distances."""

from typing import NamedTuple

import numpy as np

from graphhaar.runtime.kernel import kernel


class Springs(NamedTuple):
    """Pairs of points, and the distance that each pair should keep."""

    first: np.ndarray
    second: np.ndarray
    lengths: np.ndarray


def distances(
    points: np.ndarray, first: np.ndarray, second: np.ndarray, is_round: bool
) -> np.ndarray:
    """Return the distance of each pair: the angle, if the points are unit vectors."""
    steps = points[first] - points[second]
    chords = np.sqrt(np.einsum("...k,...k->...", steps, steps))
    return 2 * np.arcsin(np.minimum(chords / 2, 1)) if is_round else chords


def relax(
    points: np.ndarray,
    springs: Springs,
    is_round: bool,
    shortest: float,
    reach: float,
    n_sweeps: int = 20,
) -> np.ndarray:
    """Minimise Σ (distance - length)² / max(length, shortest)², one spring at a time.

    This is the stochastic descent of Zheng, Pawar and Goodman (arXiv:1710.04626). The first
    sweep sets every spring shorter than ``reach`` to its length outright, which undoes small
    folds; later sweeps take ever smaller steps. The springs should come in random order.
    """
    moved = np.zeros((len(points), 3))
    moved[:, : points.shape[1]] = points
    first, second, lengths = springs
    stiffness = np.maximum(lengths, shortest) ** -2.0
    if is_round:
        lengths = 2 * np.sin(np.minimum(lengths, np.pi) / 2)
    for step in np.geomspace(reach, shortest / 7, n_sweeps) ** 2:
        _sweep(moved, first, second, lengths, stiffness, step, is_round)
    return moved[:, : points.shape[1]]


@kernel(allocates=False)
def _sweep(
    points: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    lengths: np.ndarray,
    stiffness: np.ndarray,
    step: float,
    is_round: bool,
) -> None:
    for spring in range(len(lengths)):
        a, b = first[spring], second[spring]
        x = points[a, 0] - points[b, 0]
        y = points[a, 1] - points[b, 1]
        z = points[a, 2] - points[b, 2]
        distance = np.sqrt(x * x + y * y + z * z) + 1e-12
        pull = min(step * stiffness[spring], 1.0) * (lengths[spring] / distance - 1) / 2
        for node in (a, b):
            u = points[node, 0] + pull * x
            v = points[node, 1] + pull * y
            w = points[node, 2] + pull * z
            scale = 1 / np.sqrt(u * u + v * v + w * w + 1e-300) if is_round else 1.0
            points[node, 0], points[node, 1], points[node, 2] = scale * u, scale * v, scale * w
            pull = -pull
