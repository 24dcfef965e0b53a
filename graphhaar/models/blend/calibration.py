"""From scores to probabilities, by the rising curve that suits held-out scores best."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from graphhaar.checks.require import require, require_floats
from graphhaar.models.blend.targets import Targets

_ENOUGH = 4000  # held-out samples, to fit four numbers


@dataclass(frozen=True, eq=False)
class Curve:
    """Probabilities are the softmax of ``slope * score + bend * logarithm + offsets``.

    The score suits classes that are well apart. The logarithm, of about the probability that ridge
    means by the score, keeps a rare class rare. The offsets undo a learner's lean toward or
    against the larger classes. They also restore the classes' weights, which a learner that fits
    every sample closely hardly feels.
    """

    slope: float
    bend: float
    offsets: np.ndarray
    least_share: float = 0.02  # below it, ridge's estimate of a probability is mostly noise

    @classmethod
    def fit(cls, scores: np.ndarray, targets: Targets, mean: np.ndarray) -> Self:
        """The curve of least log loss. ``mean`` is that of all training targets.

        As in Platt's method, n held-out samples leave a doubt of 1 / (n + 2) in each label, which
        keeps the curve finite when all are right.
        """
        log_shares = np.log(np.maximum((mean + 1) / 2, 1e-6))
        log_shares -= log_shares.mean()
        if not targets.weights.sum():
            return cls(1.0, 0.0, 0 * log_shares)
        leans = np.array([log_shares, targets.log_class_weights()])
        rows, targets = targets.spread(_ENOUGH)
        scores = scores[rows]
        logarithms = _logarithms(scores, cls.least_share)
        terms = np.array(np.broadcast_arrays(scores, logarithms, *leans), np.float64)
        doubt = 1 / (len(scores) + 2)
        labels = np.where(targets.matrix() > 0, 1 - doubt, doubt / (scores.shape[1] - 1))
        weights = targets.weights / targets.weights.mean()

        observed = np.einsum("tij,ij->t", terms, weights[:, None] * labels)

        def loss(factors: np.ndarray) -> tuple[float, np.ndarray]:
            logits = np.einsum("t,tij->ij", factors, terms)
            peaks = logits.max(axis=1)
            odds = np.exp(logits - peaks[:, None])
            totals = odds.sum(axis=1)
            expected = np.vecdot(terms, odds) @ (weights / totals)
            return weights @ (np.log(totals) + peaks) - factors @ observed, expected - observed

        bounds = (1e-3, 1e3), (0, 1e3), (-1, 1), (0, 1)
        found = minimize(loss, [1.0, 0, 0, 0], jac=True, bounds=bounds, tol=1e-6).x
        return cls(float(found[0]), float(found[1]), found[2:] @ leans)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self._logits(scores), axis=1)

    def keeping_winners(self, scores: np.ndarray) -> np.ndarray:
        """The class with the largest score stays the most probable, if only just."""
        logits = self._logits(scores)
        winners = np.arange(len(scores)), scores.argmax(axis=1)
        best = logits[winners]
        logits = np.minimum(logits, best[:, None] - 1e-9)
        logits[winners] = best
        return softmax(logits, axis=1)

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        logarithms = _logarithms(scores, self.least_share)
        return self.slope * scores + self.bend * logarithms + self.offsets

    def check(self) -> None:
        require(0 < self.slope < np.inf and 0 <= self.bend < np.inf, "slope")
        require(0 < self.least_share < 1, "least_share")
        require_floats(self.offsets, (None,), "offsets")


def _logarithms(scores: np.ndarray, least_share: float) -> np.ndarray:
    return np.arcsinh((scores + 1) / (2 * least_share))
