"""Inner products of a table's columns, once each is centred and scaled to unit norm."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices

_CHUNK_VALUES = 1 << 25
_PANEL_COLUMNS = 1024
_TILE_COLUMNS = 512
_FLOAT32_SUM_TERMS = 2048
_SMALL_TABLE_VALUES = 1 << 21


class UnitColumns:
    """The columns of ``X`` as ``(x - mean) * inverse_norm``, with no copy of ``X`` kept.

    A constant column has an ``inverse_norm`` of zero. Row ``c`` of ``class_sums`` holds the
    inner products of the unit columns with the indicator of class ``c``.
    """

    def __init__(self, X: NDArray, codes: NDArray[np.intp], n_classes: int, n_jobs: int | None):
        self.X = X
        self.n_jobs = n_jobs
        self.n_samples, self.n_features = X.shape
        is_small = X.size <= _SMALL_TABLE_VALUES
        self.dtype = np.result_type(X.dtype, np.float64 if is_small else np.float32)
        self._panels = [(each.start, each.stop) for each in slices(self.n_features, _PANEL_COLUMNS)]

        # Moments about the first sample lose nothing to an offset, and are 0 for a constant.
        origin = X[0].astype(np.float64)
        sums = np.zeros((n_classes, self.n_features))
        squares = np.zeros(self.n_features)
        for rows, chunk in self._chunks():
            add = partial(_add_moments, chunk, codes[rows], origin, sums, squares)
            run_blocks(add, self._panels, n_jobs)
        shift = sums.sum(axis=0) / self.n_samples
        norms = np.sqrt(np.maximum(squares - self.n_samples * shift**2, 0))
        self.mean = origin + shift
        self.inverse_norm = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
        counts = np.bincount(codes, minlength=n_classes)
        self.class_sums = (sums - np.outer(counts, shift)) * self.inverse_norm

    def gram_rows(self, features: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the rows of the Gram matrix for ``features``, in one pass over ``X``."""
        products = np.zeros((len(features), self.n_features))
        centre = self.mean.astype(self.dtype)
        for _, chunk in self._chunks():
            chosen = self._unit(chunk.take(features, axis=1), features).astype(self.dtype)

            def add(
                ends: tuple[int, int], chunk: NDArray = chunk, chosen: NDArray = chosen
            ) -> None:
                panel = slice(*ends)
                for rows in slices(len(chunk), 128):
                    products[:, panel] += chosen[rows].T @ (chunk[rows, panel] - centre[panel])

            run_blocks(add, self._panels, self.n_jobs)
        products *= self.inverse_norm
        return products

    def gram(self) -> NDArray[np.float64]:
        """Return the whole Gram matrix."""
        gram = np.zeros((self.n_features, self.n_features))
        strips = slices(self.n_features, _TILE_COLUMNS)
        tiles = list(combinations_with_replacement(strips, 2))
        unit = np.empty((min(self.n_samples, _FLOAT32_SUM_TERMS), self.n_features), self.dtype)

        def load(rows: slice, strip: slice) -> None:
            unit[: rows.stop - rows.start, strip] = self._unit(self.X[rows, strip], strip)

        def add(n_rows: int, tile: tuple[slice, ...]) -> None:
            gram[tile] += unit[:n_rows, tile[0]].T @ unit[:n_rows, tile[1]]

        for rows in slices(self.n_samples, len(unit)):
            run_blocks(partial(load, rows), strips, self.n_jobs)
            run_blocks(partial(add, rows.stop - rows.start), tiles, self.n_jobs)
        for first, second in tiles:
            gram[second, first] = gram[first, second].T
        return gram

    def precise_grams(self, groups: list[NDArray[np.intp]]) -> list[NDArray[np.float64]]:
        """Return the Gram matrix of each group of features, computed in float64."""

        def gram_of(features: NDArray[np.intp]) -> NDArray[np.float64]:
            gram = np.zeros((len(features), len(features)))
            for rows in slices(self.n_samples, 1024):
                unit = self._unit(self.X[rows, features], features)
                gram += unit.T @ unit
            return gram

        return run_blocks(gram_of, groups, self.n_jobs)

    def _unit(self, values: NDArray, features: slice | NDArray[np.intp]) -> NDArray[np.float64]:
        unit = values - self.mean[features]
        unit *= self.inverse_norm[features]
        return unit

    def _chunks(self) -> Iterator[tuple[slice, NDArray]]:
        """Yield consecutive rows of ``X`` in the one layout that the kernels are compiled for."""
        for rows in slices(self.n_samples, max(1, _CHUNK_VALUES // self.n_features)):
            chunk = np.ascontiguousarray(self.X[rows], dtype=self.dtype).view()
            chunk.flags.writeable = False
            yield rows, chunk


@kernel
def _add_moments(
    chunk: NDArray,
    codes: NDArray,
    origin: NDArray,
    sums: NDArray,
    squares: NDArray,
    panel: tuple[int, int],
) -> None:
    for sample in range(len(chunk)):
        code = codes[sample]
        for column in range(np.uintp(panel[0]), np.uintp(panel[1])):  # unsigned, to vectorise
            value = chunk[sample, column] - origin[column]
            sums[code, column] += value
            squares[column] += value * value
