"""Training one SVM for each pair of classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.svm.gaussian import Placement, Points, kernel_block
from graphhaar.learners.svm.smo import Dual, gap_and_intercept, optimise
from graphhaar.learners.svm.tiny_pairs import solve_tiny_pairs
from graphhaar.learners.svm.working_set import WorkingSet
from graphhaar.runtime.parallel import is_distributed, run_blocks, run_tasks, thread_count

_SMALL_CLASS = 600
_TINY_CLASS, _MANY_CLASSES = 128, 5
_KERNEL_VALUES = 110_000_000  # for one pair; twice this when it is the only pair
_ALL_PAIRS_VALUES = 700_000_000  # for the pairs in progress at one time
_THREADED_WORK = 50_000_000  # below this, starting a thread costs more than it saves


class Solution(NamedTuple):
    """A pair's support vectors and their signed coefficients; the first class is positive.

    ``support`` counts through the samples of the first class, and then those of the second.
    """

    support: NDArray[np.intp]
    coefficients: NDArray[np.float64]
    intercept: float


@dataclass(frozen=True)
class ClassSamples:
    """One class: its ``rows`` of ``table``, and their ``penalties`` in each round of training.

    Penalties never fall from one round to the next, so each round starts where the last ended.

    A small class also carries its points and their kernel, which all of its pairs share.
    """

    table: NDArray
    rows: NDArray[np.intp]
    penalties: NDArray[np.float64]  # (rounds, samples)
    shared: tuple[Points, NDArray[np.float32]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Send another process this class's rows, rather than the whole table."""
        own = self.table[self.rows]
        return ClassSamples, (own, np.arange(len(own)), self.penalties, self.shared)


def solve_pairs(
    classes: list[ClassSamples],
    placement: Placement,
    tolerance: float,
    n_jobs: int | None,
    progress: str | None,
) -> list[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """For each round: the coefficients of all samples, grouped by class, and the pairs' intercepts.

    Both are in libsvm's layout: a row of coefficients for each other class, and pairs in the
    order of ``itertools.combinations``.
    """
    sizes = [len(each.rows) for each in classes]
    starts = np.cumsum([0, *sizes])
    largest_pair = sum(sorted(sizes)[-2:])
    kernel_values = min(largest_pair**2, _KERNEL_VALUES * (2 if len(classes) == 2 else 1))
    pair_values = kernel_values + largest_pair * len(placement.centre)
    n_affordable = max(1, _ALL_PAIRS_VALUES // pair_values)
    work = sum(sizes) ** 2 * (len(placement.centre) + 200)  # SMO costs as much as 200 features
    if work < _THREADED_WORK and not is_distributed():
        n_affordable = 1
    n_at_once = n_jobs if thread_count(n_jobs) <= n_affordable else n_affordable

    if len(classes) >= _MANY_CLASSES and max(sizes) <= _TINY_CLASS:
        points = placement.place([(each.table, each.rows) for each in classes])
        penalties = np.hstack([each.penalties for each in classes])
        return [
            solve_tiny_pairs(points, starts, each, tolerance, n_at_once, progress)
            for each in penalties
        ]

    solver = _Solver(placement, tolerance, kernel_values, n_jobs)
    pairs = list(combinations(run_blocks(solver.share_if_small, classes, n_at_once), 2))
    try:
        rounds = zip(*run_tasks(solver.solve, pairs, n_at_once, progress), strict=True)
        return [_lay_out(solutions, starts) for solutions in rounds]
    finally:
        solver.is_cancelled = True


def _lay_out(
    solutions: Sequence[Solution], starts: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    sizes = np.diff(starts)
    coefficients = np.zeros((len(sizes) - 1, starts[-1]))
    for (first, second), solution in zip(
        combinations(range(len(sizes)), 2), solutions, strict=True
    ):
        values = np.zeros(sizes[first] + sizes[second])
        values[solution.support] = solution.coefficients
        coefficients[second - 1, starts[first] : starts[first + 1]] = values[: sizes[first]]
        coefficients[first, starts[second] : starts[second + 1]] = values[sizes[first] :]
    return coefficients, np.array([solution.intercept for solution in solutions])


@dataclass
class _Solver:
    placement: Placement
    tolerance: float
    kernel_values: int
    n_jobs: int | None
    is_cancelled: bool = False  # set on Ctrl-C, so that other threads drop their pair
    spare_storage: list[NDArray] = field(default_factory=list)  # fresh pages are slow to touch

    def share_if_small(self, samples: ClassSamples) -> ClassSamples:
        if len(samples.rows) > _SMALL_CLASS:
            return samples
        points = self.placement.place([(samples.table, samples.rows)])
        return replace(samples, shared=(points, kernel_block(points, points).astype(np.float32)))

    def solve(self, first: ClassSamples, second: ClassSamples) -> list[Solution]:
        dual = Dual.start(np.repeat([1.0, -1.0], [len(first.rows), len(second.rows)]))
        rounds = np.hstack([first.penalties, -second.penalties])
        try:
            if first.shared and second.shared:
                matrix = _whole_kernel(*first.shared, *second.shared)
                return list(self._solve_whole(matrix, dual, rounds))
            parts = [(first.table, first.rows), (second.table, second.rows)]
            return list(self._solve_growing(self.placement.place(parts, self.n_jobs), dual, rounds))
        except KeyboardInterrupt:
            self.is_cancelled = True
            raise

    def _solve_whole(
        self, matrix: NDArray[np.float32], dual: Dual, rounds: NDArray
    ) -> Iterator[Solution]:
        for limits in rounds:
            dual.bound(limits)
            is_solved = False
            while not (is_solved or self.is_cancelled):
                is_solved = optimise(matrix, dual, len(matrix), self.tolerance, 50_000)
            yield _solution(dual, np.arange(len(matrix)))

    def _solve_growing(self, points: Points, dual: Dual, rounds: NDArray) -> Iterator[Solution]:
        try:
            storage = self.spare_storage.pop()
        except IndexError:
            storage = np.empty(self.kernel_values, dtype=np.float32)
        working = WorkingSet(points, dual, storage)
        for limits in rounds:
            dual.bound(limits[working.order])
            self._grow(working, dual)
            yield _solution(dual, working.order)
        self.spare_storage.append(storage)

    def _grow(self, working: WorkingSet, dual: Dual) -> None:
        """Solve on a working set that grows until no sample outside it violates optimality."""
        gap, intercept = gap_and_intercept(dual)
        while gap > self.tolerance and not self.is_cancelled:
            working.admit_violators(intercept, self.n_jobs)
            before = dual.coefficients[: working.size].copy()
            # Precision is wasted while samples outside are still far from satisfied.
            goal = max(0.9 * self.tolerance, min(gap, 2) / 8)
            max_steps = max(len(working.order), 2000)
            is_solved = optimise(working.kernel_rows, dual, working.size, goal, max_steps)
            working.update_outside(dual.coefficients[: working.size] - before)
            gap, intercept = gap_and_intercept(dual)
            if not is_solved:  # the steps, not the kernel, now take the time: make them cheaper
                working.dismiss_settled(intercept, gap)


def _solution(dual: Dual, order: NDArray[np.intp]) -> Solution:
    support = np.flatnonzero(dual.coefficients)
    return Solution(order[support], dual.coefficients[support], gap_and_intercept(dual)[1])


def _whole_kernel(
    first: Points, first_kernel: NDArray, second: Points, second_kernel: NDArray
) -> NDArray[np.float32]:
    split = len(first_kernel)
    matrix = np.empty((split + len(second_kernel),) * 2, dtype=np.float32)
    matrix[:split, :split] = first_kernel
    matrix[split:, split:] = second_kernel
    matrix[:split, split:] = across = kernel_block(first, second)
    matrix[split:, :split] = across.T
    return matrix
