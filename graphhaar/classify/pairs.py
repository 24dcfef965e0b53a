"""Training one SVM for each pair of classes."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphhaar.classify.gaussian import Placement, Points, fill_kernel, kernel_block
from graphhaar.classify.smo import Dual, gap_and_intercept, optimise
from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, run_tasks, thread_count

_SMALL_CLASS = 600
_KERNEL_VALUES = 110_000_000  # for one pair; twice this when it is the only pair
_ALL_THREADS_VALUES = 700_000_000
_VISITS_PER_CALL = 50_000_000  # a tenth of a second, so that Ctrl-C is noticed


class Solution(NamedTuple):
    """A pair's support vectors, as rows of ``X``, with their signed coefficients."""

    support: NDArray[np.intp]
    coefficients: NDArray[np.float64]
    intercept: float


class _Class(NamedTuple):
    """A class's rows of ``X`` and its penalty ``C``."""

    rows: NDArray[np.intp]
    penalty: float


class _SmallClass(NamedTuple):
    """A class with its points and their kernel, which all of its pairs share."""

    rows: NDArray[np.intp]
    penalty: float
    points: Points
    own_kernel: NDArray[np.float32]


def solve_pairs(
    X: NDArray,
    codes: NDArray[np.intp],
    penalties: NDArray[np.float64],
    placement: Placement,
    tolerance: float,
    n_jobs: int | None,
    progress: str | None,
) -> list[Solution]:
    """Solve each pair of classes, in the order of ``itertools.combinations``."""
    classes = [_Class(np.flatnonzero(codes == code), C) for code, C in enumerate(penalties)]
    sizes = sorted(len(each.rows) for each in classes)
    kernel_values = _KERNEL_VALUES * (2 if len(classes) == 2 else 1)
    solver = _Solver(placement, tolerance, kernel_values, n_jobs)
    try:
        if sizes[-1] <= _SMALL_CLASS:
            small = run_blocks(lambda each: solver.prepare(X, each), classes, n_jobs)
            return run_tasks(solver.solve_whole, list(combinations(small, 2)), n_jobs, progress)
        largest_pair = sizes[-1] + sizes[-2]
        values = min(largest_pair**2, kernel_values) + largest_pair * X.shape[1]
        n_affordable = max(1, _ALL_THREADS_VALUES // values)
        n_at_once = n_jobs if thread_count(n_jobs) <= n_affordable else n_affordable
        tasks = [(X, *pair) for pair in combinations(classes, 2)]
        return run_tasks(solver.solve_growing, tasks, n_at_once, progress)
    finally:
        solver.is_cancelled = True


@dataclass
class _Solver:
    placement: Placement
    tolerance: float
    kernel_values: int
    n_jobs: int | None
    is_cancelled: bool = False  # set on Ctrl-C, so that other threads drop their pair

    def prepare(self, X: NDArray, each: _Class) -> _SmallClass:
        points = self.placement.place(X, each.rows)
        return _SmallClass(*each, points, kernel_block(points, points).astype(np.float32))

    def solve_whole(self, first: _SmallClass, second: _SmallClass) -> Solution:
        """Solve a small pair on its whole kernel matrix."""
        split = len(first.rows)
        rows = np.concatenate([first.rows, second.rows])
        matrix = np.empty((len(rows), len(rows)), dtype=np.float32)
        matrix[:split, :split] = first.own_kernel
        matrix[split:, split:] = second.own_kernel
        matrix[:split, split:] = kernel_block(first.points, second.points)
        matrix[split:, :split] = matrix[:split, split:].T
        dual = Dual.start((split, len(second.rows)), (first.penalty, second.penalty))
        self._optimise(matrix, dual, len(rows), self.tolerance)
        return _solution(rows, dual)

    def solve_growing(self, X: NDArray, first: _Class, second: _Class) -> Solution:
        """Solve a large pair on a working set that grows until no sample outside objects."""
        rows = np.concatenate([first.rows, second.rows])
        dual = Dual.start((len(first.rows), len(second.rows)), (first.penalty, second.penalty))
        try:
            points = self.placement.place(X, rows, self.n_jobs)
            working = _WorkingSet(rows, points, dual, self.kernel_values)
            gap, intercept = gap_and_intercept(dual)
            while gap > self.tolerance and not self.is_cancelled:
                working.admit_violators(intercept, self.n_jobs)
                before = dual.coefficients[: working.size].copy()
                # Precision is wasted while samples outside are still far from satisfied.
                goal = max(0.9 * self.tolerance, min(gap, 2) / 8)
                self._optimise(working.kernel_rows, dual, working.size, goal)
                changes = dual.coefficients[: working.size] - before
                _update_outside(working.kernel_rows, changes, dual.residuals)
                gap, intercept = gap_and_intercept(dual)
        except KeyboardInterrupt:
            self.is_cancelled = True
            raise
        return _solution(rows, dual)

    def _optimise(self, kernel_rows: NDArray, dual: Dual, size: int, goal: float) -> None:
        is_solved = False
        while not (is_solved or self.is_cancelled):
            is_solved = optimise(kernel_rows, dual, size, goal, _VISITS_PER_CALL // size)


class _WorkingSet:
    """The first ``size`` samples, kept there by swapping, and their rows of the kernel."""

    def __init__(self, rows: NDArray[np.intp], points: Points, dual: Dual, max_values: int):
        self.points = points
        self.dual = dual
        self.per_sample = (rows, *points, *dual)
        self.size = 0
        capacity = min(len(rows), max_values // len(rows))
        self.kernel_rows = np.empty((capacity, len(rows)), dtype=np.float32)

    def admit_violators(self, intercept: float, n_jobs: int | None) -> None:
        """Add the samples outside that most violate optimality; start afresh when full."""
        capacity, n_samples = self.kernel_rows.shape
        batch = min(max(64, self.size // 4), 512, capacity)
        if capacity < n_samples and self.size + batch > capacity:
            self.size = 0
        newcomers = self._violators(intercept, batch // 2)
        if not newcomers.size:
            return
        old, new = self.size, self.size + len(newcomers)
        self._move_to_front(newcomers)
        self.kernel_rows[old:new, :old] = self.kernel_rows[:old, old:new].T
        admitted, onward = self.points.at(slice(old, new)), self.points.at(slice(old, None))
        fill_kernel(admitted, onward, self.kernel_rows[old:new, old:], n_jobs)
        self.size = new

    def _violators(self, intercept: float, per_side: int) -> NDArray[np.intp]:
        coefficients, residuals, lower, upper = (each[self.size :] for each in self.dual)
        excess = residuals - intercept
        chosen = np.zeros(len(excess), dtype=bool)
        for violation, can_move in (excess, coefficients < upper), (-excess, coefficients > lower):
            side = np.flatnonzero(can_move & (violation >= 0))
            if len(side) > per_side:
                side = side[np.argpartition(violation[side], -per_side)[-per_side:]]
            chosen[side] = True
        return self.size + np.flatnonzero(chosen)

    def _move_to_front(self, newcomers: NDArray[np.intp]) -> None:
        """Swap ``newcomers`` into the places that follow the working set."""
        end = self.size + len(newcomers)
        is_vacant = np.ones(len(newcomers), dtype=bool)
        is_vacant[newcomers[newcomers < end] - self.size] = False
        places, movers = self.size + np.flatnonzero(is_vacant), newcomers[newcomers >= end]
        for array in self.per_sample:
            array[places], array[movers] = array[movers], array[places]
        _swap_columns(self.kernel_rows[: self.size], places, movers)


def _solution(rows: NDArray[np.intp], dual: Dual) -> Solution:
    support = np.flatnonzero(dual.coefficients)
    return Solution(rows[support], dual.coefficients[support], gap_and_intercept(dual)[1])


@kernel
def _swap_columns(matrix: NDArray, firsts: NDArray, seconds: NDArray) -> None:
    for row in range(len(matrix)):
        for swap in range(len(firsts)):
            first, second = firsts[swap], seconds[swap]
            matrix[row, first], matrix[row, second] = matrix[row, second], matrix[row, first]


@kernel(fastmath={"contract"})
def _update_outside(kernel_rows: NDArray, changes: NDArray, residuals: NDArray) -> None:
    """Bring the residuals outside the working set up to date with its changed coefficients."""
    for row in range(len(changes)):
        change = changes[row]
        if change != 0:
            for t in range(np.uintp(len(changes)), np.uintp(len(residuals))):
                residuals[t] -= change * kernel_rows[row, t]
