"""What a model predicts, classes or numbers, in the one form that ridge takes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Targets:
    """Each sample's class number, or a row of standardised numbers if there are no ``classes``."""

    values: np.ndarray
    weights: np.ndarray
    classes: np.ndarray | None = None

    def at(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows], weights=self.weights[rows])

    def matrix(self) -> np.ndarray:
        """The numbers, or a column for each class that is 1 in it and -1 outside."""
        if self.classes is None:
            return self.values
        return np.where(self.values[:, None] == np.arange(len(self.classes)), 1.0, -1.0)

    @property
    def labels(self) -> np.ndarray:
        return self.values if self.classes is None else self.classes[self.values]

    @property
    def strata(self) -> np.ndarray:
        """Each sample's class number; numbers put all samples in one."""
        return np.zeros(len(self.values), np.intp) if self.classes is None else self.values

    def kinds(self) -> np.ndarray:
        """Each sample's class number, or the tenth in which its targets' distance from 0 lies."""
        if self.classes is not None:
            return self.values
        norms = np.vecdot(self.values, self.values)
        return np.digitize(norms, np.quantile(norms, np.linspace(0.1, 0.9, 9)), right=True)

    def mean(self) -> np.ndarray:
        """The weighted mean of the rows of :meth:`matrix`."""
        if self.classes is None:
            return np.average(self.values, axis=0, weights=self.weights)
        totals = np.bincount(self.values, self.weights, len(self.classes))
        return 2 * totals / totals.sum() - 1

    def class_weight(self) -> dict | None:
        """The mean weight in each class, for the SVM, which takes none for each sample."""
        if self.classes is None or (self.weights == 1).all():
            return None
        present = np.unique(self.values)
        means = np.bincount(self.values, self.weights)[present] / np.bincount(self.values)[present]
        return dict(zip(self.classes[present].tolist(), means.tolist(), strict=True))

    def score(self, predictions: np.ndarray) -> float:
        """The weighted accuracy or R² of a row of scores for each sample."""
        if not len(predictions):
            return np.nan
        if self.classes is not None:
            return float(
                np.average(predictions.argmax(axis=1) == self.values, weights=self.weights)
            )
        errors = (self.weights @ (self.values - each) ** 2 for each in (predictions, self.mean()))
        residual, total = (each.sum() for each in errors)
        return float(1 - residual / total) if total else np.nan
