"""Centring and scaling a view's table for a kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require_floats
from graphhaar.learners.moments import column_moments
from graphhaar.learners.ridge.kernels import LinearRidge


@dataclass(frozen=True, eq=False)
class Spread:
    """``(table - centre) * factor``, and then perhaps unit norm for each sample."""

    centre: np.ndarray
    factor: np.ndarray
    normalize: bool = False

    @classmethod
    def of(
        cls,
        table: np.ndarray,
        groups: tuple[np.ndarray, np.ndarray] | None = None,
        normalize: bool = False,
    ) -> Self:
        """Give the samples a mean square norm of 1.

        ``groups`` are the sizes of runs of like columns, and the family of each run. Columns then
        get more equal variances within a run, and each family gets the same in all.
        """
        centre, variances = column_moments(table)
        factor = np.ones(len(centre))
        if groups is not None:
            (sizes, families), deviations = groups, np.sqrt(variances)
            usual = np.add.reduceat(deviations, sizes.cumsum() - sizes) / sizes
            factor = _inverse(deviations + np.repeat(usual / 2, sizes))
            families = np.repeat(families, sizes)
            factor *= _inverse(np.sqrt(np.bincount(families, variances * factor**2)))[families]
        factor /= np.sqrt(variances @ factor**2) or 1
        return cls(centre.astype(np.float32), factor.astype(np.float32), normalize)

    def __call__(self, table: np.ndarray, *, in_place: bool = False) -> np.ndarray:
        table = np.subtract(table, self.centre, out=table if in_place else None)
        table *= self.factor
        if self.normalize:
            table *= _inverse(np.sqrt(np.vecdot(table, table)))[:, None]
        return table

    def folded_into(self, ridge: LinearRidge) -> LinearRidge:
        """The same scores from the table itself, which saves two passes over it."""
        weights = ridge.weights * self.factor[:, None]
        return LinearRidge(weights, ridge.intercept - self.centre.astype(np.float64) @ weights)

    def check(self) -> None:
        require_floats(self.centre, (None,), "centre")
        require_floats(self.factor, self.centre.shape, "factor")


def _inverse(values: np.ndarray) -> np.ndarray:
    return 1 / np.where(values > 0, values, np.inf)
