"""How much each member counts, for each sensor and step, from its held-out errors."""

import numpy as np

from graphhaar.learners.mixing import mixing_weights

_SHARED_ROWS = 30  # independent ones: what all sensors count for in the weights of each
_SHARED_STEPS = 100  # likewise, all steps
_STRETCHES = 10  # of the held-out time; a gain is clear if they agree on it
_DOUBT = 1.0  # standard errors: a smaller gain moves no weight


def learn_weights(
    errors: np.ndarray, is_scored: np.ndarray, n_independent: np.ndarray, n_simple: int
) -> np.ndarray:
    """``errors`` is (sensors, origins, horizon, members), and 0 unless it ``is_scored``.

    Few origins can favour any member by chance. So the weights start on the last of the first
    ``n_simple`` members, and move to the best of those, and then to the best mix of all, only as
    far as each gain is clear.
    """
    sizes = abs(errors).mean(axis=3)
    usual = sizes.sum(axis=1, keepdims=True) / np.maximum(1, is_scored.sum(axis=1, keepdims=True))
    errors = errors / (usual + 1e-9)[..., None]
    # Damping the rows that are hard for all members is halfway to the absolute error.
    damped = errors / np.sqrt(sizes / (usual + 1e-9) + 1)[..., None]
    damped = damped.swapaxes(1, 2)
    own = damped.mT @ damped / np.maximum(1, is_scored.sum(axis=1))[..., None, None]
    products = _shared(own, n_independent)

    alone = np.eye(errors.shape[3])
    best = products.diagonal(axis1=2, axis2=3)[..., :n_simple].mean(axis=0).argmin(axis=1)
    weights = np.broadcast_to(alone[n_simple - 1], products.shape[:3])
    for proposed in np.broadcast_to(alone[best], weights.shape), mixing_weights(products):
        before, after = (abs(np.vecdot(errors, each[:, None])) for each in (weights, proposed))
        weights = weights + _clearness(before - after)[:, None] * (proposed - weights)
    is_still = (own[..., 0, 0] == 0) & (n_independent > 0)  # it must not drift with the others
    return np.where(is_still[..., None], alone[0], weights)


def _shared(own: np.ndarray, n_independent: np.ndarray) -> np.ndarray:
    """Products of errors, drawn towards those of all sensors, and then of all steps."""
    trust = (n_independent / (n_independent + _SHARED_ROWS))[..., None, None]
    products = trust * own + (1 - trust) * own.mean(axis=0)
    in_all = n_independent.sum(axis=0)
    trust = (in_all / (in_all + _SHARED_STEPS))[:, None, None]
    return trust * products + (1 - trust) * products.mean(axis=1, keepdims=True)


def _clearness(gains: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each step. Sensors may err together, so only stretches of time count."""
    by_origin = gains.mean(axis=0)
    stretches = np.array_split(by_origin, min(_STRETCHES, len(by_origin)))
    means = np.array([each.mean(axis=0) for each in stretches])
    means = (means + means.mean(axis=1, keepdims=True)) / 2  # the other steps are evidence too
    gain, variance = means.mean(axis=0), means.var(axis=0) / max(1, len(means) - 1)
    return np.clip(1 - _DOUBT**2 * variance / (gain**2 + 1e-30), 0, 1) * (gain > 0)
