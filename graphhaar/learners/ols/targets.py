"""What the selected features should predict: class indicators or numbers, in one form."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
        values = _check_numbers(y, n_samples)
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


def _check_numbers(y: ArrayLike | None, n_samples: int) -> NDArray[np.float64]:
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    if np.iscomplexobj(y):
        raise ValueError("Complex data not supported: y must hold real numbers.")
    try:
        values = np.asarray(y, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"With numeric=True, y must hold numbers: {error}.") from None
    if values.ndim not in (1, 2) or len(values) != n_samples or not values.size:
        raise ValueError(
            f"y has the shape {values.shape}, but X has {n_samples} samples: "
            f"expected ({n_samples},) or ({n_samples}, n_targets)."
        )
    values = values.reshape(n_samples, -1)
    if (missing := np.flatnonzero(~np.isfinite(values).all(axis=1))).size:
        raise ValueError(f"y contains NaN or infinity: sample {missing[0]} has no target.")
    return values
