"""Features that are recomputed a block of samples at a time, and never held in full."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphhaar.runtime.parallel import is_distributed, run_blocks, run_tasks, slices

_BLOCK_VALUES = 1 << 22
_BLOCKS_PER_TASK = 16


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
        block_rows = max(16, min(512, _BLOCK_VALUES // self.n_features))
        if is_distributed():
            parts = slices(len(rows), block_rows * _BLOCKS_PER_TASK)
            tasks = [(rows[part], columns) for part in parts]
            return np.concatenate(run_tasks(self.gather, tasks, n_jobs, progress))

        width = self.n_features if columns is None else len(columns)
        table = np.empty((len(rows), width), dtype=np.float32)

        def fill(block: slice) -> None:
            features = self.compute(rows[block])
            table[block] = features if columns is None else features.take(columns, axis=1)

        run_blocks(fill, slices(len(rows), block_rows), n_jobs, progress)
        return table
