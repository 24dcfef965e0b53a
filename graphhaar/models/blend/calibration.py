"""From scores to probabilities, by the rising curve that suits held-out scores best."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from graphhaar.models.blend.targets import Targets

_BOUNDS = (1e-3, 1e3), (0, 1e3)  # the curve rises, so the largest score stays the most probable
_LEAST_SHARE = 0.02  # below it, ridge's estimate of a probability is mostly noise


def probabilities(scores: np.ndarray, slope: float, bend: float) -> np.ndarray:
    return softmax(_terms(scores) @ [slope, bend], axis=1)


def _terms(scores: np.ndarray) -> np.ndarray:
    """The score, and about the logarithm of the probability that ridge means by it.

    The first suits classes that are well apart. Alone, it makes a rare class far too likely.
    """
    return np.stack([scores, np.arcsinh((scores + 1) / (2 * _LEAST_SHARE))], axis=-1, dtype=float)


def fit_curve(scores: np.ndarray, targets: Targets) -> tuple[float, float]:
    """The slope and the bend of least log loss.

    As in Platt's method, n held-out samples leave a doubt of 1 / (n + 2) in each label, which keeps
    them finite when all are right.
    """
    if not len(scores):
        return 1.0, 0.0
    doubt, terms = 1 / (len(scores) + 2), _terms(scores)
    labels = np.where(targets.matrix() > 0, 1 - doubt, doubt / (scores.shape[1] - 1))
    weights = targets.weights[:, None] / targets.weights.mean()

    def loss(curve: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(terms @ curve, axis=1)
        gradient = np.tensordot(weights * (np.exp(logs) - labels), terms)
        return -np.sum(weights * labels * logs), gradient

    slope, bend = minimize(loss, [1.0, 0.0], jac=True, bounds=_BOUNDS, tol=1e-6).x
    return float(slope), float(bend)
