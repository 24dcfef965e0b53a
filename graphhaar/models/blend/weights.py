"""How much each member counts: non-negative least squares on held-out predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from graphhaar.models.blend.targets import Targets

_PRIOR_SAMPLES = 4.0  # how firmly the weights hold to the prior, in samples' worth of error


class Weights(NamedTuple):
    members: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray  # the blend's own predictions


def weigh(
    predictions: Sequence[np.ndarray],
    targets: Targets,
    mean: np.ndarray,
    prior: np.ndarray,
    least_gain: float,
) -> Weights:
    """Start from ``prior``, which suits the kind of data, and let the predictions move it.

    The blend shrinks toward ``mean``, that of all training targets. To earn its time at
    prediction, a member must save the share ``least_gain`` of the error, or of the variance
    explained if that is less, as it is among many classes.
    """
    values, weights = targets.matrix(), prior / prior.sum()
    if not len(values):
        return Weights(weights, np.zeros(values.shape[1]), values)
    centred = np.array([*predictions, values]) - mean
    columns = (centred * np.sqrt(targets.weights)[:, None]).reshape(len(centred), -1)
    factor = np.asarray(np.linalg.qr(columns.T, mode="r"))  # as good as the columns, and small
    pull = np.sqrt(
        _PRIOR_SAMPLES * ((columns[:-1] - columns[-1]) ** 2).sum(axis=1).min() / len(values)
    )

    def solve(kept: np.ndarray) -> tuple[float, np.ndarray]:
        system = np.vstack([factor[:, kept], pull * np.eye(len(weights))[:, kept]])
        found, solution = nnls(system, np.concatenate([factor[:, -1], pull * weights])), 0 * weights
        solution[kept] = found[0]
        return found[1] ** 2, solution

    error, solution = solve(np.arange(len(weights)))
    total = np.vdot(columns[-1], columns[-1])
    while len(kept := np.flatnonzero(solution)) > 1:
        fewer = min((solve(kept[kept != each]) for each in kept), key=lambda found: found[0])
        if fewer[0] - error > least_gain * np.clip(total - error, 0, error):
            break
        error, solution = fewer
    if not solution.any():  # nothing was predictable
        solution[weights.argmax()] = 1
    blended = mean + np.tensordot(solution, centred[:-1], 1)
    return Weights(solution, (1 - solution.sum()) * mean, blended)
