"""Features that are recomputed a block of samples at a time, and never held in full."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.executor import map_rows

_BLOCK_VALUES = 1 << 22
_WORTH_A_THREAD = 1 << 15


def block_rows(n_samples: int, width: int) -> int:
    """Samples for one block: whole vectors of them, within the cache, and enough to share out."""
    rows = min(512, _BLOCK_VALUES // width, max(_WORTH_A_THREAD // width, n_samples // 4))
    return max(16, rows + -rows % 16)


@dataclass(frozen=True)
class FeatureBlocks:
    """A table of ``n_samples`` by ``n_features`` whose rows are computed on demand.

    ``compute(rows)`` takes a slice or an index array and returns those rows as a float32 array.
    It must be thread-safe and picklable, and give the same values every time.

    Examples
    --------
    >>> table = np.arange(12, dtype=np.float32).reshape(4, 3)
    >>> blocks = FeatureBlocks(4, 3, table.__getitem__)
    >>> blocks.gather(rows=np.array([1, 3]), columns=np.array([2]))
    array([[ 5.],
           [11.]], dtype=float32)
    """

    n_samples: int
    n_features: int
    compute: Callable[[slice | NDArray[np.intp]], NDArray[np.float32]]

    def gather(
        self,
        rows: NDArray[np.intp] | None = None,
        columns: NDArray[np.intp] | None = None,
        n_jobs: int | None = None,
        progress: str | None = None,
    ) -> NDArray[np.float32]:
        """Return the part of the table in ``rows`` and ``columns``; ``None`` takes them all."""
        rows = np.arange(self.n_samples) if rows is None else rows
        size = block_rows(len(rows), self.n_features)
        return map_rows(partial(self._part, columns), rows, size, n_jobs, progress)

    def _part(self, columns: NDArray[np.intp] | None, rows: NDArray[np.intp]) -> NDArray:
        features = self.compute(rows)
        return features if columns is None else features.take(columns, axis=1)
