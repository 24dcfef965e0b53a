"""Sequential minimal optimisation of the two-class SVM dual.

With labels ``y`` of ±1 and signed coefficients ``a``, the dual is: minimise ``a·Ka / 2 - y·a``
subject to ``sum(a) = 0`` and ``lower <= a <= upper``. The *residual* is ``y - Ka``. A solution
is optimal when no coefficient that can rise has a larger residual than one that can fall; the
largest such difference is the *gap*. Steps are chosen by the second-order rule of Fan, Chen and
Lin (2005) and stop on the gap, both as in libsvm.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.kernel import kernel

_INDEX_MASK = (1 << 16) - 1
_NO_KEY = -(1 << 63)


class Dual(NamedTuple):
    """The state of the solver, one entry per sample."""

    coefficients: NDArray[np.float64]
    residuals: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]

    @classmethod
    def start(cls, labels: NDArray[np.float64]) -> "Dual":
        """Return the zero solution for labels of ±1, with bounds that keep it zero."""
        return cls(0 * labels, labels.copy(), 0 * labels, 0 * labels)

    def bound(self, limits: NDArray[np.float64]) -> None:
        """Let each coefficient lie between 0 and its label times its penalty."""
        self.lower[:], self.upper[:] = np.minimum(limits, 0), np.maximum(limits, 0)


@kernel
def _key(value: float, index: int) -> Any:
    """Return an integer that sorts as ``value`` does, with ``index`` in its lowest bits.

    A search is then one integer maximum, which vectorises.
    """
    bits = np.float64(value).view(np.int64)
    return (bits if bits >= 0 else _NO_KEY - bits) & ~_INDEX_MASK | index


@kernel
def optimise(
    kernel_rows: NDArray[np.float32], dual: Dual, size: int, tolerance: float, max_steps: int
) -> bool:
    """Improve the first ``size`` samples; return whether their gap fell within ``tolerance``."""
    coefficients, residuals, lower, upper = dual
    rising, falling, step = 0, 0, 0.0
    for n_steps in range(max_steps + 1):
        # Apply the last step to the residuals, and find the largest that can rise.
        best = _NO_KEY
        for t in range(size):
            change = np.float64(kernel_rows[rising, t]) - np.float64(kernel_rows[falling, t])
            residuals[t] -= step * change
            key = _key(residuals[t], t)
            best = max(best, key if coefficients[t] < upper[t] else _NO_KEY)
        if best == _NO_KEY or n_steps == max_steps:
            return best == _NO_KEY
        rising = best & _INDEX_MASK

        # Its partner is the one whose step lowers the objective most.
        highest = residuals[rising]
        best = gap = 0
        for t in range(size):
            excess = highest - residuals[t]
            excess = excess if (coefficients[t] > lower[t]) & (excess > 0) else 0.0
            gain = excess * excess / (1 + 1e-12 - kernel_rows[rising, t])
            best = max(best, _key(gain, t))
            gap = max(gap, _key(excess, 0))
        if np.int64(gap).view(np.float64) <= tolerance:
            return True
        falling = best & _INDEX_MASK

        room_up = upper[rising] - coefficients[rising]
        room_down = coefficients[falling] - lower[falling]
        curvature = 2 * (1 + 1e-12 - kernel_rows[rising, falling])
        step = min((highest - residuals[falling]) / curvature, room_up, room_down)
        coefficients[rising] = upper[rising] if step == room_up else coefficients[rising] + step
        coefficients[falling] = (
            lower[falling] if step == room_down else coefficients[falling] - step
        )
    return False


@kernel
def gap_and_intercept(dual: Dual) -> tuple[float, float]:
    """Return the gap over all samples, and the intercept that the residuals suggest.

    The intercept lies between the two residuals that make the gap.
    """
    coefficients, residuals, lower, upper = dual
    highest, lowest, free_total, n_free = -np.inf, np.inf, 0.0, 0
    for t in range(len(residuals)):
        can_rise, can_fall = coefficients[t] < upper[t], coefficients[t] > lower[t]
        if can_rise:
            highest = max(highest, residuals[t])
        if can_fall:
            lowest = min(lowest, residuals[t])
        if can_rise and can_fall:
            free_total += residuals[t]
            n_free += 1
    if n_free:
        return highest - lowest, min(max(free_total / n_free, lowest), highest)
    if highest == -np.inf or lowest == np.inf:  # a class of weight zero: the other always wins
        return 0.0, -1.0 if highest == -np.inf else 1.0
    return highest - lowest, (highest + lowest) / 2
