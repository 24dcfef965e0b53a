"""The kernels of a table's rows, and the learners that ridge makes of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.ridge.algebra import inner_products, product
from graphhaar.learners.svm.gaussian import exponentiate
from graphhaar.runtime.parallel import run_blocks, slices

_PRECISE_MULTIPLICATIONS = 1 << 27  # up to here, float64 costs nothing
_NARROW = 32  # columns; with fewer, the kernel has a low rank
_PRECISE_SAMPLES = 1500
_VALUES_PER_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class LinearRidge:
    """Scores are ``table @ weights + intercept``."""

    weights: NDArray
    intercept: NDArray[np.float64]

    def scores(self, table: NDArray) -> NDArray[np.float64]:
        return table @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The Gaussian kernel ``exp(-gamma |x - z|²)`` to each of some points."""

    points: NDArray
    gamma: float

    @cached_property
    def _norms(self) -> NDArray:
        return np.vecdot(self.points, self.points)

    def __call__(self, table: NDArray) -> NDArray:
        table = table.astype(self.points.dtype, copy=False)
        return _gaussian(table @ self.points.T, np.vecdot(table, table), self._norms, self.gamma)


@dataclass(frozen=True, eq=False)
class GaussianRidge:
    """A linear ridge on the Gaussian kernel to some of the training samples, or to all."""

    landmarks: Landmarks
    linear: LinearRidge

    def scores(self, table: NDArray) -> NDArray[np.float64]:
        return self.linear.scores(self.landmarks(table))


class Kernels:
    """The kernels of a centred table whose rows have a mean square norm of about 1.

    ``gamma`` is ``None`` for the linear one.
    """

    def __init__(self, table: NDArray, n_jobs: int | None) -> None:
        is_small = table.size * len(table) <= _PRECISE_MULTIPLICATIONS
        is_narrow = table.shape[1] < _NARROW
        is_precise = (is_small or is_narrow) and len(table) <= _PRECISE_SAMPLES
        self._table = table.astype(np.float64) if is_precise else table
        self._products, self._n_jobs = inner_products(self._table, n_jobs), n_jobs
        self._means: dict[float, NDArray] = {}

    def centred(self, gamma: float | None) -> NDArray:
        if gamma is None:
            return self._products
        kernel, norms = np.empty_like(self._products), self._products.diagonal()
        means = self._means[gamma] = np.empty(len(kernel), kernel.dtype)

        def fill(rows: slice) -> None:
            kernel[rows] = _gaussian(self._products[rows], norms[rows], norms, gamma)
            means[rows] = kernel[rows].mean(axis=1)

        def centre(rows: slice) -> None:
            kernel[rows] -= means
            kernel[rows] -= (means[rows] - means.mean())[:, None]

        blocks = slices(len(kernel), _VALUES_PER_BLOCK // len(kernel) + 1)
        run_blocks(fill, blocks, self._n_jobs)
        run_blocks(centre, blocks, self._n_jobs)
        return kernel

    def learner(
        self, gamma: float | None, coefficients: NDArray, intercept: NDArray
    ) -> LinearRidge | GaussianRidge:
        """What predicts with coefficients that were solved on ``centred(gamma)``."""
        rounded = coefficients.astype(self._table.dtype)
        if gamma is None:
            weights = product(self._table.T, rounded, self._n_jobs)
            return LinearRidge(weights.astype(np.float32), intercept)
        # The coefficients add up to zero, so centring the kernel only moved the intercept.
        linear = LinearRidge(rounded, intercept - self._means[gamma] @ coefficients)
        return GaussianRidge(Landmarks(self._table, gamma), linear)


def _gaussian(
    products: NDArray, row_norms: NDArray, column_norms: NDArray, gamma: float
) -> NDArray:
    kernel = products * products.dtype.type(2 * gamma)
    exponentiate(kernel, *(gamma * norms.astype(np.float64) for norms in (row_norms, column_norms)))
    return kernel
