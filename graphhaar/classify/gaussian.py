"""Blocks of the Gaussian kernel, from matrix products."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices

_BLOCK_VALUES = 1 << 18
_BLOCK_COLUMNS = 1024
# Past this half norm, |x|² + |z|² - 2 x·z cancels even in float64.
_LARGEST_HALF_NORM = 1e9


class Points(NamedTuple):
    """Samples placed so that the kernel is ``exp(-|x - z|² / 2)``, and their ``|x|² / 2``."""

    coordinates: NDArray
    half_norms: NDArray[np.float64]

    def at(self, rows: slice | NDArray[np.intp]) -> "Points":
        return Points(self.coordinates[rows], self.half_norms[rows])


@dataclass(frozen=True)
class Placement:
    """The shift and scale that turn samples into :class:`Points`.

    The kernel ignores a shift, and centring keeps the products in it from cancelling.
    """

    centre: NDArray[np.float64]
    gamma: float
    dtype: np.dtype

    def place(self, X: NDArray, rows: NDArray[np.intp], n_jobs: int | None = 1) -> Points:
        points = Points(np.empty((len(rows), X.shape[1]), self.dtype), np.empty(len(rows)))
        scale = np.sqrt(2 * self.gamma)

        def fill(block: slice) -> None:
            samples = X[rows[block]].astype(np.result_type(X.dtype, self.dtype), copy=False)
            placed = points.at(block)
            _place(np.ascontiguousarray(samples), self.centre, scale, *placed)

        run_blocks(fill, row_blocks(len(rows), X.shape[1]), n_jobs)
        return points


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Cut the rows of a table into blocks that stay in the processor's cache."""
    return slices(n_rows, max(1, _BLOCK_VALUES // n_columns))


def kernel_block(left: Points, right: Points) -> NDArray:
    """Return the kernel between two sets of points, in the precision of their coordinates."""
    if min(left.half_norms.max(), right.half_norms.max()) > _LARGEST_HALF_NORM:
        return np.exp(-0.5 * cdist(left.coordinates, right.coordinates, "sqeuclidean"))
    block = left.coordinates @ right.coordinates.T
    _exponentiate(block, left.half_norms, right.half_norms)
    return block


def fill_kernel(left: Points, right: Points, out: NDArray, n_jobs: int | None) -> None:
    """Write the kernel between ``left`` and ``right`` into ``out``, on threads."""

    def fill(columns: slice) -> None:
        out[:, columns] = kernel_block(left, right.at(columns))

    run_blocks(fill, slices(out.shape[1], _BLOCK_COLUMNS), n_jobs)


@kernel(fastmath={"reassoc", "contract"})
def _place(
    samples: NDArray, centre: NDArray, scale: float, coordinates: NDArray, half_norms: NDArray
) -> None:
    for row in range(len(samples)):
        total = 0.0
        for column in range(len(centre)):
            coordinates[row, column] = (samples[row, column] - centre[column]) * scale
            rounded = np.float64(coordinates[row, column])
            total += rounded * rounded
        half_norms[row] = total / 2


@kernel(fastmath={"contract"})
def _exponentiate(products: NDArray, row_halves: NDArray, column_halves: NDArray) -> None:
    """Replace each product by ``exp(product - row half - column half)``, to 1e-10.

    Calls to ``exp`` do not vectorise, so this raises the series of ``exp(x / 128)`` to the 128th
    power. The floor on the exponent keeps float32 clear of slow subnormal numbers.
    """
    for row in range(len(row_halves)):
        half = row_halves[row]
        for column in range(len(column_halves)):
            x = products[row, column] - half - column_halves[column]
            x = x if x > -50.0 else -50.0
            x = x / 128 if x < 0.0 else 0.0
            value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
            for _ in range(7):
                value *= value
            products[row, column] = value
