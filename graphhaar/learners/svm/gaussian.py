"""Blocks of the Gaussian kernel, from matrix products."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from graphhaar.checks.arrays import float_type
from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices

_BLOCK_VALUES = 1 << 18
_BLOCK_COLUMNS = 1024
_MEDIAN_ROWS = 15
_FLOAT32_FEATURES = 32
_FLOAT32_AMPLIFICATION = 2000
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

    @classmethod
    def choose(
        cls, table: NDArray, gamma: float, penalty: float, n_jobs: int | None
    ) -> "Placement":
        """Centre on a median, which no glitch can drag away, and use float32 where it is safe."""
        few = np.sort(table[:: max(1, len(table) // _MEDIAN_ROWS)], axis=0)
        centre = few[len(few) // 2].astype(np.float64)
        # float32 errs by about 1e-7 of the largest exponent, and the penalty multiplies that.
        largest_exponent = gamma * squared_distances(table, centre, n_jobs).max()
        is_safe = max(1, largest_exponent) * max(1, penalty) <= _FLOAT32_AMPLIFICATION
        is_faster = table.shape[1] >= _FLOAT32_FEATURES
        return cls(centre, gamma, np.dtype(np.float32 if is_safe and is_faster else np.float64))

    def place(
        self, parts: list[tuple[NDArray, NDArray[np.intp]]], n_jobs: int | None = 1
    ) -> Points:
        """Return the points for ``table[rows]`` of each ``(table, rows)``, one after another."""
        n_points, n_features = sum(len(rows) for _, rows in parts), len(self.centre)
        points = Points(np.empty((n_points, n_features), self.dtype), np.empty(n_points))
        blocks, remaining = [], points
        for table, rows in parts:
            blocks += [
                (table, rows[block], remaining.at(block))
                for block in _row_blocks(len(rows), n_features)
            ]
            remaining = remaining.at(slice(len(rows), None))

        def fill(block: tuple[NDArray, NDArray, Points]) -> None:
            table, rows, placed = block
            samples = np.ascontiguousarray(
                table[rows], np.promote_types(float_type(table), self.dtype)
            )
            _place(samples, self.centre, np.sqrt(2 * self.gamma), *placed)

        run_blocks(fill, blocks, n_jobs)
        return points


def squared_distances(table: NDArray, centre: NDArray[np.float64], n_jobs: int | None) -> NDArray:
    """Return the squared distance from each row of ``table`` to ``centre``."""

    def measure(rows: slice) -> NDArray[np.float64]:
        centred = np.subtract(table[rows], centre, order="C")
        return np.vecdot(centred, centred)

    return np.concatenate(run_blocks(measure, _row_blocks(*table.shape), n_jobs))


def _row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Cut the rows of a table into blocks that stay in the processor's cache."""
    return slices(n_rows, max(1, _BLOCK_VALUES // n_columns))


def kernel_block(left: Points, right: Points) -> NDArray:
    """Return the kernel between two sets of points, in the precision of their coordinates."""
    if min(left.half_norms.max(), right.half_norms.max()) > _LARGEST_HALF_NORM:
        return np.exp(-0.5 * cdist(left.coordinates, right.coordinates, "sqeuclidean"))
    block = left.coordinates @ right.coordinates.T
    exponentiate(block, left.half_norms, right.half_norms)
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
def exponentiate(products: NDArray, row_halves: NDArray, column_halves: NDArray) -> None:
    """Replace each product by ``exp(product - row half - column half)``, to 1e-10.

    Calls to ``exp`` do not vectorise, so this raises the series of ``exp(x / 128)`` to the 128th
    power. The floor on the exponent keeps float32 clear of slow subnormal numbers.
    """
    for row in range(len(row_halves)):
        half = row_halves[row]
        for column in range(len(column_halves)):
            x = products[row, column] - half - column_halves[column]
            x = x if (x > -50.0) & (x < 1.0) else -50.0  # only an overflow gives more than 1
            x = x / 128 if x < 0.0 else 0.0
            value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
            for _ in range(7):
                value *= value
            products[row, column] = value
