"""Ridge that also learns from its own guesses at the nodes without labels."""

import numpy as np
from scipy.special import softmax

from graphhaar.learners.ridge.kernels import LinearRidge
from graphhaar.models.blend.targets import Targets

_ROUNDS = 6
_PENALTY = 0.01  # as a share of the total variance
_BOLDNESS = 3.0  # the standard deviation of the guesses' logits
_SAY_OF_LABELS = 0.25  # the guesses have the rest
_BALANCING_STEPS = 5


def self_train(pool: np.ndarray, table: np.ndarray, targets: Targets) -> LinearRidge:
    """``pool`` holds rows of any nodes, and ``table`` those whose classes ``targets`` gives."""
    centre = pool.mean(axis=0)
    pool, table = pool - centre, table - centre
    covariance = (pool.T @ pool).astype(float) / len(pool)
    penalty = _PENALTY * np.trace(covariance) or 1
    inverse = np.linalg.inv(covariance + penalty * np.eye(len(centre)))
    shares = np.bincount(targets.values, minlength=targets.n_columns) / len(targets)
    labels = (targets.matrix() - targets.mean()) / 2
    from_labels = table.T @ (labels * targets.weights[:, None]) / targets.weights.sum()
    weights = inverse @ from_labels
    for _ in range(_ROUNDS):
        guesses = _guesses(pool @ weights.astype(pool.dtype), shares)
        from_guesses = pool.T @ guesses.astype(pool.dtype) / len(pool)
        weights = inverse @ (_SAY_OF_LABELS * from_labels + (1 - _SAY_OF_LABELS) * from_guesses)
    return LinearRidge(2 * weights, targets.mean() - 2 * centre @ weights)


def _guesses(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Probabilities in which each class keeps its share, or one would swallow the others."""
    guesses = softmax(scores.astype(float) * _BOLDNESS / (scores.std() or 1), axis=1)
    guesses += np.finfo(float).eps  # so that no sum is 0
    for _ in range(_BALANCING_STEPS):
        guesses *= shares / np.maximum(guesses.mean(axis=0), np.finfo(float).eps)
        guesses /= guesses.sum(axis=1, keepdims=True)
    return guesses
