"""The best weighted mean of several guesses, for many small problems at once."""

import numpy as np

_JITTER = 1e-6  # of each guess's own error, so that equal guesses share their weight


def mixing_weights(products: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, are not negative, and leave little squared error.

    ``products[..., i, j]`` is the mean product of the errors of guesses i and j. The guess with
    the most negative weight is dropped until none is left. Where one guess alone would then do
    better, it gets all the weight.

    >>> mixing_weights(np.array([[1.0, 0.0], [0.0, 3.0]])).round(2).tolist()
    [0.75, 0.25]
    """
    identity, own = np.eye(products.shape[-1]), products.diagonal(axis1=-2, axis2=-1)
    largest = own.max(axis=-1, keepdims=True)
    jitter = _JITTER * (own + _JITTER * np.where(largest > 0, largest, 1))
    products = products + jitter[..., None] * identity
    is_kept = np.ones(own.shape, bool)
    while True:
        system = np.where(is_kept[..., None] & is_kept[..., None, :], products, identity)
        weights = np.linalg.solve(system, 1.0 * is_kept[..., None])[..., 0]
        if not (weights < 0).any():
            break
        is_kept &= (weights >= 0) | (weights > weights.min(axis=-1, keepdims=True))
    total = weights.sum(axis=-1, keepdims=True)  # one over the squared error that is left
    is_worse = total * (own + jitter).min(axis=-1, keepdims=True) < 1
    return np.where(is_worse, identity[own.argmin(axis=-1)], weights / total)
