"""What the selected features should predict: class indicators or numbers, in one form."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphhaar.learners.labels import check_numbers


class Targets(NamedTuple):
    """A table of samples by ``n_targets``, given by each sample's entries that are not zero.

    Sample ``s`` has ``values[s, k]`` for the target ``numbers[s, k]``. A class is one entry of 1,
    so a thousand classes cost no more than two.
    """

    numbers: NDArray[np.intp]
    values: NDArray[np.float64]
    n_targets: int

    @classmethod
    def of_classes(cls, codes: NDArray[np.intp]) -> Self:
        return cls(codes.reshape(-1, 1), np.ones((len(codes), 1)), int(codes.max()) + 1)

    @classmethod
    def of_numbers(cls, y: ArrayLike | None, n_samples: int) -> Self:
        """Check ``y``, then scale and centre each column, which changes no selection."""
        values = check_numbers(y, n_samples)
        largest = np.abs(values).max(axis=0)
        values = values / np.where(largest > 0, largest, 1)
        values -= values.mean(axis=0)
        n_targets = values.shape[1]
        return cls(np.tile(np.arange(n_targets), (n_samples, 1)), values, n_targets)

    @property
    def strata(self) -> NDArray[np.intp]:
        """Each sample's class. Numeric targets put all samples in one."""
        return self.numbers[:, 0]

    def at(self, rows: slice | NDArray[np.intp]) -> Self:
        return self._replace(numbers=self.numbers[rows], values=self.values[rows])

    def totals(self) -> NDArray:
        return np.bincount(self.numbers.ravel(), self.values.ravel(), self.n_targets)
