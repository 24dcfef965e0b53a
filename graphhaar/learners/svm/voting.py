"""From the pairs' support vectors to each class's votes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.svm.gaussian import Placement, Points, kernel_block
from graphhaar.runtime.executor import map_rows
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import single_threaded_blas, slices

_BLOCK_ROWS = 512
_BLOCK_MARGINS = 1 << 21
_BLOCK_SUPPORT = 1024
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class PairModels:
    """The trained pairs in libsvm's layout, with support vectors grouped by class.

    Row ``v`` of ``weights`` has the coefficients of support vector ``v`` against each other class.
    """

    placement: Placement
    support: Points
    n_support: NDArray[np.intp]
    weights: NDArray
    intercepts: NDArray[np.float64]

    def score(
        self,
        table: NDArray,
        summarise: Callable[[NDArray], NDArray],
        n_jobs: int | None = None,
        progress: str | None = None,
    ) -> NDArray:
        """Return ``summarise(margins)`` for the rows of ``table``, computed in blocks."""
        block_rows = max(1, min(_BLOCK_ROWS, _BLOCK_MARGINS // len(self.n_support) ** 2))
        return map_rows(partial(self._score_block, summarise), table, block_rows, n_jobs, progress)

    def _score_block(self, summarise: Callable[[NDArray], NDArray], block: NDArray) -> NDArray:
        with single_threaded_blas():
            return summarise(self._margins(block))

    def _margins(self, block: NDArray) -> NDArray[np.float64]:
        """Return ``margins[sample, a, b]``, which is positive when class a beats class b."""
        n_classes = len(self.n_support)
        points = self.placement.place([(block, np.arange(len(block)))])
        sums = np.zeros((n_classes, len(block), n_classes - 1))
        ends, code = np.cumsum(self.n_support).tolist(), 0
        for part in slices(len(self.weights), _BLOCK_SUPPORT):
            values, start = kernel_block(points, self.support.at(part)), part.start
            while start < part.stop:  # a part may hold many classes, or some of one
                stop = min(ends[code], part.stop)
                own = values[:, start - part.start : stop - part.start]
                sums[code] += own @ self.weights[start:stop]
                start, code = stop, code + (stop == ends[code])
        margins = np.empty((len(block), n_classes, n_classes))
        _add_sides(sums, kernel_input(self.intercepts, np.float64), margins)
        return margins


@kernel(allocates=False)
def _add_sides(sums: NDArray, intercepts: NDArray, margins: NDArray) -> None:
    """Each pair's margin is its intercept and the sums over the support of its two classes."""
    for sample in range(len(margins)):
        pair = 0
        for first in range(len(sums)):
            margins[sample, first, first] = 0
            for second in range(first + 1, len(sums)):
                margin = sums[first, sample, second - 1] + sums[second, sample, first]
                margin += intercepts[pair]
                if margin == 0:
                    margin = -_TINY  # as in libsvm, a draw is the second's
                margins[sample, first, second], margins[sample, second, first] = margin, -margin
                pair += 1


def votes(margins: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.count_nonzero(margins > 0, axis=2)


def votes_with_confidence(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    """Add a term too small to overturn a vote, as scikit-learn does for one-against-one."""
    confidence = margins.sum(axis=2)
    return votes(margins) + confidence / (3 * (np.abs(confidence) + 1))


def first_most_voted(margins: NDArray[np.float64]) -> NDArray[np.intp]:
    return votes(margins).argmax(axis=1)


def most_confident(margins: NDArray[np.float64]) -> NDArray[np.intp]:
    return votes_with_confidence(margins).argmax(axis=1)


def second_against_first(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    return margins[:, 1, 0].copy()


def least_margins(
    margins: NDArray[np.float64], winner: Callable[[NDArray], NDArray]
) -> NDArray[np.float64]:
    """Return each class's least margin, with the largest moved to ``winner``'s class."""
    least = margins.min(axis=2, where=~np.eye(margins.shape[1], dtype=bool), initial=np.inf)
    samples, chosen, leader = np.arange(len(least)), winner(margins), least.argmax(axis=1)
    largest = least[samples, leader]
    least[samples, leader] = least[samples, chosen]
    least[samples, chosen] = largest
    is_tied = least.argmax(axis=1) != chosen  # an earlier class has the very same margin
    least[samples[is_tied], chosen[is_tied]] = np.nextafter(largest[is_tied], np.inf)
    return least
