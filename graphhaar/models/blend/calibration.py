"""From scores to probabilities, by the one slope that suits held-out scores best."""

import numpy as np
from scipy.optimize import brentq

from graphhaar.models.blend.targets import Targets

_SLOPES = 1e-3, 1e3  # positive, so that the largest score stays the largest probability


def probabilities(scores: np.ndarray, slope: float) -> np.ndarray:
    powers = np.exp(slope * (scores - scores.max(axis=1, keepdims=True)))
    return powers / powers.sum(axis=1, keepdims=True)


def fit_slope(scores: np.ndarray, targets: Targets) -> float:
    """The slope of least log loss.

    As in Platt's method, n held-out samples leave a doubt of 1 / (n + 2) in each label, which keeps
    the slope finite when all are right.
    """
    if not len(scores):
        return 1.0
    doubt, own = 1 / (len(scores) + 2), scores[np.arange(len(scores)), targets.values]
    others = (scores.sum(axis=1) - own) / (scores.shape[1] - 1)
    observed = targets.weights @ ((1 - doubt) * own + doubt * others)

    def gradient(log_slope: float) -> float:
        return (
            targets.weights @ np.vecdot(probabilities(scores, np.exp(log_slope)), scores) - observed
        )

    low, high = np.log(_SLOPES)
    if gradient(low) >= 0 or gradient(high) <= 0:
        return _SLOPES[int(gradient(low) < 0)]
    return float(np.exp(brentq(gradient, low, high, xtol=1e-2)))
