"""Training the pairs of many tiny classes, where Python would take longer than the solver."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.svm.gaussian import Points, kernel_block
from graphhaar.learners.svm.smo import Dual, gap_and_intercept, optimise
from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, stop_if_abandoned

_STEPS_BETWEEN_PAUSES = 2000  # Python notices Ctrl-C in the pauses


def solve_tiny_pairs(
    points: Points,
    starts: NDArray[np.intp],
    penalties: NDArray[np.float64],
    tolerance: float,
    n_jobs: int | None,
    progress: str | None,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return every sample's coefficients and every pair's intercept, in libsvm's layout.

    Class ``c`` has the points from ``starts[c]`` to ``starts[c + 1]``, and each has a penalty.
    """
    n_classes, largest = len(starts) - 1, np.diff(starts).max()
    members = [slice(*starts[code : code + 2]) for code in range(n_classes)]
    within = np.empty((starts[-1], largest), np.float32)  # each sample against its own class
    coefficients = np.empty((n_classes - 1, starts[-1]))

    def fill_within(own: slice) -> None:
        within[own, : own.stop - own.start] = kernel_block(points.at(own), points.at(own))

    def solve_against_later(first: int) -> NDArray[np.float64]:
        own = members[first]
        across = kernel_block(points.at(own), points.at(slice(own.stop, None)))
        problem = within, across.astype(np.float32, copy=False), starts, penalties
        matrix, state = np.empty((2 * largest,) * 2, np.float32), np.empty((4, 2 * largest))
        intercepts, place = np.empty(n_classes), np.array([first + 1, 0])
        while not _solve(
            problem,
            first,
            tolerance,
            _STEPS_BETWEEN_PAUSES,
            matrix,
            state,
            place,
            coefficients,
            intercepts,
        ):
            stop_if_abandoned()
        return intercepts[first + 1 :]

    run_blocks(fill_within, members, 1)
    intercepts = run_blocks(solve_against_later, range(n_classes - 1), n_jobs, progress)
    return coefficients, np.concatenate(intercepts)


@kernel
def _solve(
    problem: tuple[NDArray, ...],
    first: int,
    tolerance: float,
    max_steps: int,
    matrix: NDArray[np.float32],
    state: NDArray[np.float64],
    place: NDArray[np.intp],
    coefficients: NDArray[np.float64],
    intercepts: NDArray[np.float64],
) -> bool:
    """Solve ``first`` against each later class, or return False to pause in a slow pair.

    ``place`` holds the second class, and whether ``matrix`` and ``state`` are already its pair's.
    """
    within, across, starts, penalties = problem
    split = starts[first + 1] - starts[first]
    for second in range(place[0], len(starts) - 1):
        size = split + starts[second + 1] - starts[second]
        dual = Dual(state[0, :size], state[1, :size], state[2, :size], state[3, :size])
        if not place[1]:
            for i in range(split):
                dual.coefficients[i], dual.residuals[i] = 0.0, 1.0
                dual.lower[i], dual.upper[i] = 0.0, penalties[starts[first] + i]
                for j in range(split):
                    matrix[i, j] = within[starts[first] + i, j]
            for i in range(split, size):
                sample = starts[second] + i - split
                dual.coefficients[i], dual.residuals[i] = 0.0, -1.0
                dual.lower[i], dual.upper[i] = -penalties[sample], 0.0
                for j in range(split):
                    matrix[i, j] = matrix[j, i] = across[j, sample - starts[first + 1]]
                for j in range(size - split):
                    matrix[i, split + j] = within[sample, j]
        place[0] = second
        place[1] = not optimise(matrix, dual, size, tolerance, max_steps)
        if place[1]:
            return False
        for i in range(split):
            coefficients[second - 1, starts[first] + i] = dual.coefficients[i]
        for i in range(size - split):
            coefficients[first, starts[second] + i] = dual.coefficients[split + i]
        intercepts[second] = gap_and_intercept(dual)[1]
    return True
