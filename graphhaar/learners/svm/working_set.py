"""The samples that SMO works on, which alone need their rows of the kernel."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.svm.gaussian import Points, fill_kernel
from graphhaar.learners.svm.smo import Dual
from graphhaar.runtime.kernel import kernel

_FEWEST_ADMITTED = 64  # a thinner matrix product is bound by memory
_MOST_ADMITTED = 512


class WorkingSet:
    """The first ``size`` samples of ``points`` and ``dual``, which it reorders in place.

    ``kernel_rows[:size]`` holds their kernel with every sample, in the flat array ``storage``.
    ``order`` gives each sample's original position.
    """

    def __init__(self, points: Points, dual: Dual, storage: NDArray[np.float32]) -> None:
        n_samples = len(dual.residuals)
        self.points = points
        self.dual = dual
        self.order = np.arange(n_samples)
        self.size = 0
        capacity = min(n_samples, len(storage) // n_samples)
        self.kernel_rows = storage[: capacity * n_samples].reshape(capacity, n_samples)

    def admit_violators(self, intercept: float, n_jobs: int | None) -> None:
        """Add the samples outside that most violate optimality, making room if need be."""
        capacity, n_samples = self.kernel_rows.shape
        batch = min(max(_FEWEST_ADMITTED, self.size // 4), _MOST_ADMITTED)
        if capacity < n_samples:
            batch = min(batch, capacity // 2)
            if self.size + batch > capacity:
                urgency = np.maximum(*self._violations(slice(self.size), intercept))
                self._keep(np.argsort(-urgency, kind="stable")[: capacity // 2])

        is_chosen = np.zeros(n_samples - self.size, dtype=bool)
        for violations in self._violations(slice(self.size, None), intercept):
            violators = np.flatnonzero(violations >= 0)
            if (n_spare := len(violators) - batch // 2) > 0:
                violators = violators[np.argpartition(violations[violators], n_spare)[n_spare:]]
            is_chosen[violators] = True
        old, new = self.size, self.size + int(np.count_nonzero(is_chosen))
        if new > old:
            self._swap(*_moves_to_front(is_chosen, old))
            _mirror(self.kernel_rows, old, new)
            admitted, onward = self.points.at(slice(old, new)), self.points.at(slice(old, None))
            fill_kernel(admitted, onward, self.kernel_rows[old:new, old:], n_jobs)
            self.size = new

    def dismiss_settled(self, intercept: float, gap: float) -> None:
        """Drop the samples that sit at a bound and are well within their optimality condition."""
        urgency = np.maximum(*self._violations(slice(self.size), intercept))
        self._keep(np.flatnonzero(urgency > -gap))

    def update_outside(self, changes: NDArray[np.float64]) -> None:
        """Bring the other samples' residuals up to date with changes to the set's coefficients."""
        _subtract_rows(self.kernel_rows, changes, self.dual.residuals)

    def _violations(self, samples: slice, intercept: float) -> tuple[NDArray, NDArray]:
        """How much each coefficient wants to rise, and to fall; -inf where a bound forbids it."""
        coefficients, residuals, lower, upper = (each[samples] for each in self.dual)
        excess = residuals - intercept
        return (
            np.where(coefficients < upper, excess, -np.inf),
            np.where(coefficients > lower, -excess, -np.inf),
        )

    def _keep(self, members: NDArray[np.intp]) -> None:
        is_kept = np.zeros(self.size, dtype=bool)
        is_kept[members] = True
        places, movers = _moves_to_front(is_kept, 0)
        for place, mover in zip(places, movers, strict=True):
            self.kernel_rows[place] = self.kernel_rows[mover]
        self.size = len(members)
        self._swap(places, movers)

    def _swap(self, places: NDArray[np.intp], movers: NDArray[np.intp]) -> None:
        for array in (self.order, *self.points, *self.dual):
            array[places], array[movers] = array[movers], array[places]
        _swap_columns(self.kernel_rows[: self.size], places, movers)


def _moves_to_front(is_chosen: NDArray[np.bool_], offset: int) -> tuple[NDArray, NDArray]:
    """Return the positions to exchange, plus ``offset``, so that the chosen ones come first."""
    count = np.count_nonzero(is_chosen)
    places, movers = np.flatnonzero(~is_chosen[:count]), count + np.flatnonzero(is_chosen[count:])
    return offset + places, offset + movers


@kernel
def _mirror(matrix: NDArray, old: int, new: int) -> None:
    """Fill ``matrix[old:new, :old]`` by symmetry, in strips that stay in the cache."""
    for strip in range(0, old, 32):
        for row in range(old, new):
            for column in range(strip, min(strip + 32, old)):
                matrix[row, column] = matrix[column, row]


@kernel
def _swap_columns(matrix: NDArray, firsts: NDArray, seconds: NDArray) -> None:
    for row in range(len(matrix)):
        for swap in range(len(firsts)):
            first, second = firsts[swap], seconds[swap]
            matrix[row, first], matrix[row, second] = matrix[row, second], matrix[row, first]


@kernel(fastmath={"contract"})
def _subtract_rows(kernel_rows: NDArray, changes: NDArray, residuals: NDArray) -> None:
    for row in range(len(changes)):
        change = changes[row]
        if change != 0:
            for t in range(np.uintp(len(changes)), np.uintp(len(residuals))):
                residuals[t] -= change * kernel_rows[row, t]
