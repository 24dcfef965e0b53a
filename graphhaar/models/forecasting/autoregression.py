"""The simplest law that explains each sensor's next change, carried on step by step.

It is the last reading for a random walk, and needs far less history than a ridge for each step.
"""

import numpy as np

_LAGS = 0, 1, 2, 4, 8  # and all of the window's changes
_EXPLOSIVE = 1.001  # growth in a step


def autoregression(products: np.ndarray, horizon: int) -> np.ndarray:
    """The coefficients of the change to each step ahead, as (sensors, horizon, clues).

    ``products`` holds each sensor's sums of products of its clues and its next change. The clues
    are the window's changes, its last reading, and 1.
    """
    law = _likely_law(products)
    n_sensors, n_clues = law.shape
    level = n_clues - 2
    # One step moves the changes back, appends the next one, and adds that to the level.
    advance = np.tile(np.eye(n_clues, k=1), (n_sensors, 1, 1))
    advance[:, level:] = np.eye(n_clues)[level:]
    advance[:, level] += law
    if level:
        advance[:, level - 1] = law
    law[abs(np.linalg.eigvals(advance)).max(axis=1) > _EXPLOSIVE] = 0
    changes = [law]
    for _ in range(horizon - 1):
        changes.append((changes[-1][:, None] @ advance)[:, 0])
    return np.cumsum(changes, axis=0).swapaxes(0, 1)


def _likely_law(products: np.ndarray) -> np.ndarray:
    """A mean of nested regressions, weighted by Schwarz's criterion."""
    n_clues = products.shape[1] - 1
    level, one = n_clues - 2, n_clues - 1
    n_rows, total = np.maximum(products[:, one, one], 1), products[:, -1, -1]
    laws, costs = [], []
    for n_lags in sorted({min(each, level) for each in (*_LAGS, level)}):
        for others in [], [one], [level, one]:
            used = np.array([*range(level - n_lags, level), *others], int)
            squares = products[:, used[:, None], used]
            squares = squares + (1e-9 * squares + 1e-12) * np.eye(len(used))
            law = np.zeros((len(products), n_clues))
            law[:, used] = np.linalg.solve(squares, products[:, used, -1:])[..., 0]
            left = np.maximum(total - np.vecdot(law, products[:, -1, :-1]), 1e-7 * total + 1e-30)
            cost = n_rows * np.log(left) + len(used) * np.log(n_rows)
            laws.append(law)
            costs.append(np.where(2 * len(used) < n_rows, cost, np.inf))
    weights = np.exp((np.min(costs, axis=0) - costs) / 2)
    return np.sum((weights / weights.sum(axis=0))[..., None] * laws, axis=0)
