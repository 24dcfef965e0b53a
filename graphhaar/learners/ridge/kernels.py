"""Kernels, which say how alike the rows of a table are, and the learners that ridge makes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from graphhaar.checks.require import require, require_floats
from graphhaar.learners.ridge.algebra import inner_products, product
from graphhaar.learners.svm.gaussian import exponentiate
from graphhaar.runtime.parallel import run_blocks, slices

_PRECISE_MULTIPLICATIONS = 1 << 27  # up to here, float64 costs nothing
_NARROW = 32  # columns; with fewer, the kernel has a low rank
_PRECISE_SAMPLES = 1500
_VALUES_PER_BLOCK = 1 << 18


@runtime_checkable
class Kernel(Protocol):
    """A positive semidefinite likeness, of about 1 between a row and itself.

    The linear and the Gaussian kernel get tables that are centred and scaled. Any other gets its
    view's table as it is, dense or sparse.
    """

    @property
    def name(self) -> str: ...

    def __call__(self, rows: Any, others: Any) -> NDArray: ...


@dataclass(frozen=True)
class Linear:
    """The inner product."""

    name = "linear"

    def __call__(self, rows: NDArray, others: NDArray) -> NDArray:
        return rows @ others.T


@dataclass(frozen=True)
class Gaussian:
    """``exp(-gamma |x - z|²)``."""

    gamma: float
    name = "Gaussian"

    def __call__(self, rows: NDArray, others: NDArray, other_norms: Any = None) -> NDArray:
        rows = rows.astype(others.dtype, copy=False)
        other_norms = np.vecdot(others, others) if other_norms is None else other_norms
        return self.of_products(rows @ others.T, np.vecdot(rows, rows), other_norms)

    def of_products(self, products: NDArray, row_norms: NDArray, column_norms: NDArray) -> NDArray:
        kernel = products * products.dtype.type(2 * self.gamma)
        halves = (self.gamma * norms.astype(np.float64) for norms in (row_norms, column_norms))
        exponentiate(kernel, *halves)
        return kernel

    def check(self) -> None:
        require(0 < self.gamma < np.inf, "gamma")


# For samples of about unit norm. The narrow one gets narrower still where that helps.
LINEAR, WIDE, MIDDLING, NARROW = Linear(), Gaussian(0.25), Gaussian(0.5), Gaussian(1.0)


def is_scaled(kernel: Kernel) -> bool:
    """Whether it takes a table that is centred and scaled."""
    return isinstance(kernel, Linear | Gaussian)


@dataclass(frozen=True, eq=False)
class LinearRidge:
    """Scores are ``table @ weights + intercept``."""

    weights: NDArray
    intercept: NDArray[np.float64]
    description = "linear ridge"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weights.shape

    def scores(self, table: NDArray) -> NDArray[np.float64]:
        return table @ self.weights + self.intercept

    def check(self) -> None:
        require_floats(self.weights, (None, None), "weights")
        require_floats(self.intercept, self.weights.shape[1:], "intercept")


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Gives each row of a table its kernel to each of some points."""

    points: Any
    kernel: Kernel

    @cached_property
    def _norms(self) -> NDArray:
        return np.vecdot(self.points, self.points)

    def __call__(self, table: Any) -> NDArray:
        if isinstance(self.kernel, Gaussian):  # the norms would take as long as one row's kernel
            return self.kernel(table, self.points, self._norms)
        return self.kernel(table, self.points)

    def check(self) -> None:
        require(isinstance(self.kernel, Kernel) and self.points.ndim == 2, "the kernel")
        if isinstance(self.kernel, Gaussian):
            require_floats(self.points, (None, None), "points")


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """A linear ridge on the kernel to some of the training samples, or to all."""

    landmarks: Landmarks
    linear: LinearRidge

    @property
    def description(self) -> str:
        return f"{self.landmarks.kernel.name} ridge"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.landmarks.points.shape[1], len(self.linear.intercept)

    def scores(self, table: Any) -> NDArray[np.float64]:
        return self.linear.scores(self.landmarks(table))

    def check(self) -> None:
        require(type(self.landmarks) is Landmarks and type(self.linear) is LinearRidge, "a learner")
        require(self.landmarks.points.shape[0] == len(self.linear.weights), "the landmarks")


class Kernels:
    """The kernel matrices of one table, which share its inner products."""

    def __init__(self, table: Any, n_jobs: int | None) -> None:
        n_rows, n_columns = table.shape
        is_small = n_rows**2 * n_columns <= _PRECISE_MULTIPLICATIONS
        is_precise = (is_small or n_columns < _NARROW) and n_rows <= _PRECISE_SAMPLES
        is_precise &= isinstance(table, np.ndarray)
        self.table, self._n_jobs = table.astype(np.float64) if is_precise else table, n_jobs
        self._means: dict[Kernel, NDArray] = {}

    @cached_property
    def products(self) -> NDArray:
        return inner_products(self.table, self._n_jobs)

    def centred(self, kernel: Kernel) -> NDArray:
        """For the linear kernel, the table itself must be centred."""
        if kernel == LINEAR:
            return self.products
        table, n_rows = self.table, self.table.shape[0]
        products = self.products if isinstance(kernel, Gaussian) else np.empty((0, 0))
        matrix, norms = np.empty((n_rows, n_rows), products.dtype), products.diagonal()
        means = self._means[kernel] = np.empty(n_rows, matrix.dtype)

        def fill(rows: slice) -> None:
            if isinstance(kernel, Gaussian):
                matrix[rows] = kernel.of_products(products[rows], norms[rows], norms)
            else:
                matrix[rows] = kernel(table[rows], table)
            means[rows] = matrix[rows].mean(axis=1)

        def centre(rows: slice) -> None:
            matrix[rows] -= means
            matrix[rows] -= (means[rows] - means.mean())[:, None]

        blocks = slices(n_rows, _VALUES_PER_BLOCK // n_rows + 1)
        run_blocks(fill, blocks, self._n_jobs)
        run_blocks(centre, blocks, self._n_jobs)
        return matrix

    def learner(
        self, kernel: Kernel, coefficients: NDArray, intercept: NDArray
    ) -> LinearRidge | KernelRidge:
        """What predicts with coefficients that were solved on ``centred(kernel)``."""
        if kernel == LINEAR:
            weights = product(self.table.T, coefficients.astype(self.table.dtype), self._n_jobs)
            return LinearRidge(weights.astype(np.float32), intercept)
        # The coefficients add up to zero, so centring the kernel only moved the intercept.
        means = self._means[kernel]
        linear = LinearRidge(coefficients.astype(means.dtype), intercept - means @ coefficients)
        return KernelRidge(Landmarks(self.table, kernel), linear)
