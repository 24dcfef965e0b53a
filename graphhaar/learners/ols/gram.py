"""Inner products of a table's columns, once each is centred and scaled to unit norm."""

import math
from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import chain, combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graphhaar.checks.arrays import float_type, require_finite
from graphhaar.learners.ols.products import centred_products
from graphhaar.learners.ols.targets import Targets
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.runtime.vectors import lanes_of, prefetch

_CHUNK_BYTES = 1 << 27
_CHUNK_ROWS = 2560  # sums run in float32 within a chunk, and in float64 across chunks
_CHUNKS_AT_ONCE = 8
_TILE_COLUMNS = 512
_MOMENT_ROWS = 32
_VALUES_PER_LOAD = 1 << 17
_SMALL_TABLE_VALUES = 1 << 21  # float64 costs nothing up to here


class UnitColumns:
    """The columns of ``X`` as ``(x - mean) * inverse_norm``, with no copy of ``X`` kept.

    A constant column has an ``inverse_norm`` of zero. Row ``t`` of ``target_sums`` holds the
    inner products of the unit columns with target ``t``. ``names`` label the columns in errors.
    """

    def __init__(
        self,
        X: NDArray,
        targets: Targets,
        n_jobs: int | None,
        names: list[str] | None = None,
    ) -> None:
        self.X = X
        self.n_jobs = n_jobs
        self.n_samples, self.n_features = X.shape
        self.dtype = np.dtype(np.float64) if X.size <= _SMALL_TABLE_VALUES else float_type(X)
        # Moments about the first sample lose nothing to an offset, and are 0 for a constant.
        origin = X[0].astype(np.float64)

        def moments_of(rows: slice, chunk: NDArray) -> NDArray[np.float64]:
            moments = np.zeros((targets.n_targets + 2, self.n_features))
            _add_moments(chunk, origin, targets.numbers[rows], targets.values[rows], moments)
            return moments

        moments = self._sum_over_chunks(moments_of)
        products, sums, squares = moments[:-2], moments[-2], moments[-1]
        if not np.isfinite(squares).all():
            require_finite(X[:, :, None], names)
            raise ValueError("X has values too large to square in float64: rescale it.")
        shift = sums / self.n_samples
        norms = np.sqrt(np.maximum(squares - self.n_samples * shift**2, 0))
        self.mean = origin + shift
        self.inverse_norm = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
        self.target_sums = (products - np.outer(targets.totals(), shift)) * self.inverse_norm

    def in_float64(self) -> Self:
        """Return the same columns, with their products computed in float64."""
        precise = copy(self)
        precise.dtype = np.dtype(np.float64)
        return precise

    def gram_rows(self, features: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the rows of the Gram matrix for ``features``, in one pass over ``X``."""
        # Rounding the centre is harmless: the unit columns are orthogonal to any constant.
        centre = self.mean.astype(self.dtype)

        def products_of(rows: slice, chunk: NDArray) -> NDArray:
            chosen = self._unit(chunk.take(features, axis=1), features)
            return centred_products(chosen, chunk, centre)

        return self._sum_over_chunks(products_of) * self.inverse_norm

    def gram(self) -> NDArray[np.float64]:
        """Return the whole Gram matrix."""
        gram = np.zeros((self.n_features, self.n_features))
        strips = slices(self.n_features, _TILE_COLUMNS)
        tiles = list(combinations_with_replacement(strips, 2))
        unit = np.empty((min(self.n_samples, _CHUNK_ROWS), self.n_features), self.dtype)

        def load(chunk: NDArray, rows: slice) -> None:
            unit[rows] = self._unit(chunk[rows], slice(None))

        def add(n_rows: int, tile: tuple[slice, ...]) -> None:
            gram[tile] += unit[:n_rows, tile[0]].T @ unit[:n_rows, tile[1]]

        for rows in slices(self.n_samples, len(unit)):
            chunk = self.X[rows]
            blocks = slices(len(chunk), max(1, _VALUES_PER_LOAD // self.n_features))
            run_blocks(partial(load, chunk), blocks, self.n_jobs)
            run_blocks(partial(add, len(chunk)), tiles, self.n_jobs)
        for first, second in tiles:
            gram[second, first] = gram[first, second].T
        return gram

    def precise_grams(self, groups: list[NDArray[np.intp]]) -> list[NDArray[np.float64]]:
        """Return the Gram matrix of each group of features, computed in float64."""
        features = np.concatenate(groups)
        ends = np.cumsum([len(group) for group in groups])[:-1]

        def grams_of(rows: slice, chunk: NDArray) -> NDArray[np.float64]:
            unit = self._unit(chunk.take(features, axis=1), features)
            return np.concatenate([(own.T @ own).ravel() for own in np.split(unit, ends, axis=1)])

        flat_ends = np.cumsum([len(group) ** 2 for group in groups])[:-1]
        flat = np.split(self._sum_over_chunks(grams_of), flat_ends)
        sides = map(len, groups)
        return [gram.reshape(side, side) for gram, side in zip(flat, sides, strict=True)]

    def _unit(self, values: NDArray, features: slice | NDArray[np.intp]) -> NDArray[np.float64]:
        unit = values - self.mean[features]
        unit *= self.inverse_norm[features]
        return unit

    def _sum_over_chunks(self, term: Callable[[slice, NDArray], NDArray]) -> NDArray[np.float64]:
        """Add up ``term(rows, X[rows])`` on threads, in an order fixed by the shape of ``X``."""

        def term_of(rows: slice) -> NDArray:
            return term(rows, kernel_input(self.X[rows], self.dtype))

        n_bytes = self.X.size * self.dtype.itemsize
        n_chunks = math.ceil(max(self.n_samples / _CHUNK_ROWS, n_bytes / _CHUNK_BYTES))
        if self.X.size > _SMALL_TABLE_VALUES:
            n_chunks += n_chunks % 2  # shares out evenly
        chunks = slices(self.n_samples, math.ceil(self.n_samples / n_chunks))
        terms = chain.from_iterable(
            run_blocks(term_of, chunks[batch], self.n_jobs)
            for batch in slices(len(chunks), _CHUNKS_AT_ONCE)
        )
        total = next(terms).astype(np.float64)
        for more in terms:
            total += more
        return total


@kernel(allocates=False)
def _add_moments(
    chunk: NDArray, origin: NDArray, numbers: NDArray, values: NDArray, moments: NDArray
) -> None:
    """The rows of ``moments`` are products with each target, then sums, then sums of squares.

    The last two are those of :func:`graphhaar.learners.moments.sums_about`. They are fused with
    the products so that the table is read from memory only once.
    """
    n_samples, n_columns = chunk.shape
    for first in range(0, n_samples, _MOMENT_ROWS):
        for left in range(0, n_columns, _TILE_COLUMNS):  # sums that stay in the nearest cache
            tile = slice(left, left + _TILE_COLUMNS)
            start, sums, squares = origin[tile], moments[-2, tile], moments[-1, tile]
            for sample in range(first, min(first + _MOMENT_ROWS, n_samples)):
                row = chunk[sample, tile]
                for column in range(0, len(row), lanes_of(chunk)):
                    prefetch(chunk, (sample + 1) * n_columns + left + column)
                for column in range(len(row)):
                    value = row[column] - start[column]
                    sums[column] += value
                    squares[column] += value * value
                for entry in range(numbers.shape[1]):
                    products, weight = moments[numbers[sample, entry], tile], values[sample, entry]
                    for column in range(len(row)):
                        products[column] += weight * (row[column] - start[column])
