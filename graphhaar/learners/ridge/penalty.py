"""The one choice of ridge's penalty, whichever way ridge is solved."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STEP = 6.0  # between the penalties that are tried
_LARGEST = 1e4
_GAIN = 1e-3  # the share by which a step must lower the error
_GAIN_TO_GO_ON = 0.01  # after a step that gains less, the next would gain next to nothing


class Solution(NamedTuple):
    """The last axis of each array has an entry for each target."""

    penalties: NDArray[np.float64]  # for a kernel whose samples have a mean square norm of 1
    coefficients: NDArray[np.float64]
    intercept: NDArray[np.float64]
    held_out: NDArray[np.float64]  # predictions for samples that were left out of the fit
    errors: NDArray[np.float64]  # of those; targets that share a penalty share their error
    freedom: NDArray[np.float64]  # the degrees of freedom, where they are known

    def with_columns(self, other: "Solution", is_taken: NDArray[np.bool_]) -> "Solution":
        return Solution(
            *(np.where(is_taken, new, old) for old, new in zip(self, other, strict=True))
        )


Solve = Callable[[float], Solution]


def joined(solutions: list[Solution], columns: list[NDArray[np.intp]]) -> Solution:
    """One solution from those for some of the targets each."""
    if len(solutions) == 1:
        return solutions[0]
    order = np.argsort(np.concatenate(columns))
    return Solution(
        *(np.concatenate(each, -1)[..., order] for each in zip(*solutions, strict=True))
    )


def solve_at(solve: Solve, penalties: NDArray) -> Solution:
    """Give each target its own penalty."""
    first, *others = np.unique(penalties)
    solution = solve(first)
    for penalty in others:
        solution = solution.with_columns(solve(penalty), penalties == penalty)
    return solution


def search(solve: Solve, start: float) -> Solution:
    """Walk from ``start`` to the penalty whose held-out error is least, for each target.

    ``solve`` may raise a penalty that is too small for its rounding.
    """
    best = solve(start)
    start, is_settled = best.penalties[0], np.zeros(len(best.errors), bool)
    for step in STEP, 1 / STEP:
        penalty, is_walking = start * step, ~is_settled
        while is_walking.any() and penalty <= _LARGEST:
            trial = solve(penalty)
            is_better = is_walking & (trial.errors < (1 - _GAIN) * best.errors)
            is_walking &= trial.errors < (1 - _GAIN_TO_GO_ON) * best.errors
            best, is_settled = best.with_columns(trial, is_better), is_settled | is_better
            if trial.penalties[0] > penalty:
                break
            penalty *= step
    return best


def score_solution(
    penalty: float,
    coefficients: NDArray,
    intercept: NDArray,
    held_out: NDArray,
    targets: NDArray,
    weights: NDArray,
    rows: NDArray,
    shares_penalty: bool,
) -> Solution:
    """Measure the weighted mean square error of predictions for ``rows`` of the targets."""
    low, high = targets.min(axis=0), targets.max(axis=0)
    held_out = held_out.clip(low - (high - low) / 2, high + (high - low) / 2)  # none must dominate
    errors = weights[rows] @ (held_out - targets[rows]) ** 2 / max(1, len(rows))
    if shares_penalty:
        errors[:] = errors.mean()
    return Solution(
        np.full(len(errors), penalty), coefficients, intercept, held_out, errors, 0 * errors
    )
