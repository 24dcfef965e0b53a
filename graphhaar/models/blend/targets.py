"""What a model predicts, classes or numbers, in the one form that ridge takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

_FEWEST_OF_A_CLASS = 5  # in a subsample


@dataclass(frozen=True, eq=False)
class Targets:
    """Each sample's class number, or a row of standardised numbers if there are no ``classes``.

    A number is NaN where it is not known.
    """

    values: np.ndarray
    weights: np.ndarray
    classes: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.values)

    def at(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows], weights=self.weights[rows])

    def matrix(self) -> np.ndarray:
        """The numbers with 0 in their gaps, or a column for each class: 1 in it and -1 outside."""
        if self.classes is None:
            return np.nan_to_num(self.values)
        return np.where(self.values[:, None] == np.arange(len(self.classes)), 1.0, -1.0)

    @property
    def n_columns(self) -> int:
        return self.values.shape[1] if self.classes is None else len(self.classes)

    @property
    def labels(self) -> np.ndarray:
        return self.matrix() if self.classes is None else self.classes[self.values]

    @property
    def strata(self) -> np.ndarray:
        """Each sample's class number; numbers put all samples in one."""
        return np.zeros(len(self), np.intp) if self.classes is None else self.values

    def part(self, columns: np.ndarray) -> Self:
        """Some numeric targets that have the same gaps. A sample without them has no weight."""
        values = self.values[:, columns]
        return replace(self, values=values, weights=self.weights * ~np.isnan(values[:, 0]))

    def parts(self) -> Iterator[tuple[np.ndarray, Self]]:
        """The sets of columns that are known for the same samples, and so can be solved at once."""
        if self.classes is not None or not np.isnan(self.values).any():
            yield np.arange(self.n_columns), self
            return
        patterns = np.unique(np.isnan(self.values), axis=1, return_inverse=True)[1].ravel()
        for pattern in range(patterns.max() + 1):
            columns = np.flatnonzero(patterns == pattern)
            yield columns, self.part(columns)

    def kinds(self) -> np.ndarray:
        """Each sample's class number, or the tenth in which its targets' distance from 0 lies."""
        if self.classes is not None:
            return self.values
        norms = np.vecdot(self.matrix(), self.matrix())
        return np.digitize(norms, np.quantile(norms, np.linspace(0.1, 0.9, 9)), right=True)

    def mean(self) -> np.ndarray:
        """The weighted mean of each column of :meth:`matrix`, over the samples that have it."""
        if self.classes is None:
            totals = self.weights @ ~np.isnan(self.values)
            return self.weights @ self.matrix() / np.where(totals > 0, totals, 1)
        totals = np.bincount(self.values, self.weights, len(self.classes))
        return 2 * totals / totals.sum() - 1

    def log_class_weights(self) -> np.ndarray:
        """The logarithm of each class's mean weight, about its mean over the classes."""
        totals = np.bincount(self.values, self.weights, self.n_columns)
        counts = np.bincount(self.values, minlength=self.n_columns)
        logarithms = np.log(np.divide(totals, counts, out=np.ones(len(totals)), where=totals > 0))
        return logarithms - logarithms.mean()

    def spread(self, n_rows: int) -> tuple[np.ndarray, Self]:
        """About ``n_rows`` samples in their own order, with weights that make them stand for all.

        A heavy sample is taken more surely, and a small class gets more than its share.
        """
        if n_rows >= len(self):
            return np.arange(len(self)), self
        fewest = max(_FEWEST_OF_A_CLASS, n_rows // (4 * (self.strata.max() + 1)))
        rows, chances = _draw(self.strata, self.weights, n_rows, fewest)
        weights = self.weights[rows] / chances[rows]
        return rows, replace(self.at(rows), weights=weights * self.weights.mean() / weights.mean())

    def evenly(self, n_rows: int) -> np.ndarray:
        """About ``n_rows`` samples that keep their own weights, with the classes in proportion."""
        return _draw(self.strata, np.ones(len(self)), n_rows, _FEWEST_OF_A_CLASS)[0]

    def score(self, predictions: np.ndarray) -> float:
        """The weighted accuracy or R² of a row of scores for each sample."""
        if not self.weights.sum():
            return np.nan
        if self.classes is not None:
            is_right = predictions.argmax(axis=1) == self.values
            return float(np.average(is_right, weights=self.weights))
        residual, total = (
            np.sum(self.weights @ np.nan_to_num(self.values - each) ** 2)
            for each in (predictions, self.mean())
        )
        return float(1 - residual / total) if total else np.nan


def _draw(
    strata: np.ndarray, weights: np.ndarray, n_rows: int, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """The samples that are taken, and the chance that each had."""
    masses = np.maximum(np.bincount(strata, weights), np.finfo(float).tiny)
    quotas = np.maximum(fewest, n_rows * np.bincount(strata) / len(strata))
    chances = np.minimum(1, quotas[strata] * (weights / masses[strata]))
    # The chances are laid end to end, class by class, and a sample is taken at each half.
    order = np.argsort(strata, stable=True)
    is_taken = np.diff(np.floor(chances[order].cumsum() + 0.5), prepend=0) > 0
    return np.sort(order[is_taken]), chances
