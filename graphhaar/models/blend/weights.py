"""How much each member counts: non-negative least squares on held-out scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from graphhaar.models.blend.targets import Targets

USUAL_FIRMNESS = 4.0  # how firmly the weights hold to the prior, in samples' worth of error
_BY_CHANCE = 4.0  # samples' worth of error, which one useless member in twenty saves


def weigh(
    scores: Sequence[np.ndarray],
    targets: Targets,
    mean: np.ndarray,
    priors: np.ndarray,
    least_gains: np.ndarray,
    firmness: float = USUAL_FIRMNESS,
) -> np.ndarray:
    """A row of weights for each member: one for all classes, or one for each numeric target.

    The weights start from ``priors``, of the same shape, and the scores move them. What they leave
    of 1 goes to ``mean``, that of all training targets. The priors count for ``firmness`` samples.
    """
    centred = np.array([*scores, targets.matrix()]) - mean
    if targets.classes is not None:
        return _weigh(centred, targets.weights, priors[:, 0], least_gains, firmness)[:, None]
    # A member that gains by chance alone would still spoil a linear law outside the training range.
    least_gains = np.maximum(least_gains, _BY_CHANCE / max(1, len(targets)))
    priors = np.broadcast_to(priors, (len(scores), targets.n_columns))
    weights = []
    for own in np.arange(targets.n_columns)[:, None]:
        of_target = centred[:, :, own], targets.part(own).weights, priors[:, own[0]]
        weights.append(_weigh(*of_target, least_gains, firmness))
    return np.column_stack(weights)


def _weigh(
    centred: np.ndarray,
    sample_weights: np.ndarray,
    prior: np.ndarray,
    least_gains: np.ndarray,
    firmness: float,
) -> np.ndarray:
    """``centred`` holds each member's scores, and last the targets.

    To earn its time, a member must save its share ``least_gains`` of the error, or of the variance
    explained if that is less, as it is among many classes.
    """
    prior = prior / prior.sum() if prior.any() else np.full(len(prior), 1 / len(prior))
    n_samples = np.count_nonzero(sample_weights)
    if not n_samples:
        return prior
    columns = (centred * np.sqrt(sample_weights)[:, None]).reshape(len(centred), -1)
    factor = np.asarray(np.linalg.qr(columns.T, mode="r"))  # as good as the columns, and small
    least_error = ((columns[:-1] - columns[-1]) ** 2).sum(axis=1).min()
    pull = np.sqrt(firmness * least_error / n_samples)
    system = np.vstack([factor[:, :-1], pull * np.eye(len(prior))])
    goal, total = np.concatenate([factor[:, -1], pull * prior]), np.vdot(columns[-1], columns[-1])

    def solve(kept: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.zeros(len(prior))
        weights[kept], residual = nnls(system[:, kept], goal)
        return residual**2, weights

    error, weights = solve(np.arange(len(prior)))
    while len(kept := np.flatnonzero(weights)) > 1:
        without = [solve(kept[kept != each]) for each in kept]
        savings = (np.array([each[0] for each in without]) - error) / least_gains[kept]
        savings[weights[kept].argmax()] = np.inf  # the best is never traded for a cheaper one
        if savings.min() > np.clip(total - error, 0, error):
            break
        error, weights = without[savings.argmin()]
    if not weights.any():  # nothing was predictable
        weights[prior.argmax()] = 1
    return weights
