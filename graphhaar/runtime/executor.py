"""The one way to run a function over blocks of samples, wherever those are.

Samples in memory or in a mapped file are read by local threads, or sent to the workers of the
active joblib backend. Those of a Dask array stay where they are, and only results travel. Blocks
are cut alike in every case, so the results are the same.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np

from graphhaar.runtime.parallel import (
    is_distributed,
    run_blocks,
    run_tasks,
    single_threaded_blas,
    slices,
    stop_if_abandoned,
)

Work = Callable[..., np.ndarray]

_BLOCKS_PER_TASK = 16
_ROWS_PER_TASK = 2048  # for work that cuts its own blocks
_TASKS_AT_ONCE = 8  # bounds the partial sums that wait to be added


def is_lazy(samples: Any) -> bool:
    """Whether ``samples`` is a Dask array."""
    return hasattr(samples, "dask")


def map_rows(
    work: Work,
    samples: Any,
    block_rows: int | None,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> np.ndarray:
    """Return ``work(block)``, which has a row for each sample, for all blocks in one array.

    Without ``block_rows``, ``work`` cuts and threads its own blocks, and shows its own progress.
    """
    if is_lazy(samples) or is_distributed():
        task = partial(map_rows, work, block_rows=block_rows, n_jobs=1)
        task_rows = _ROWS_PER_TASK if block_rows is None else block_rows * _BLOCKS_PER_TASK
        if is_lazy(samples):
            return np.concatenate(_compute(_delayed(task, [samples], task_rows)))
        parts = [(samples[rows],) for rows in slices(len(samples), task_rows)]
        return np.concatenate(run_tasks(task, parts, n_jobs, progress))
    if block_rows is None or (len(samples) <= block_rows and not progress):
        with single_threaded_blas():
            return work(samples)
    output: list[np.ndarray] = []  # made once the first block shows its shape and type
    lock = threading.Lock()

    def fill(rows: slice) -> None:
        result = work(samples[rows])
        with lock:
            if not output:
                output.append(np.empty((len(samples), *result.shape[1:]), result.dtype))
        output[0][rows] = result

    run_blocks(fill, slices(len(samples), block_rows), n_jobs, progress)
    return output[0]


def sum_rows(
    work: Work,
    arrays: Sequence[Any],
    block_rows: int,
    n_jobs: int | None = None,
    progress: str | None = None,
    *,
    blocks_per_task: int = _BLOCKS_PER_TASK,
    add: np.ufunc = np.add,
) -> np.ndarray:
    """Return the float64 sum of ``work(*blocks)``, over the same block of rows of each array.

    With ``add=np.fmax`` it is their maximum.
    """
    task, task_rows = partial(_sum_in_turn, work, add, block_rows), block_rows * blocks_per_task
    if is_lazy(arrays[0]):
        from dask.delayed import delayed

        # Added on the workers, in the order that one machine would.
        return _compute([reduce(delayed(add), _delayed(task, arrays, task_rows))])[0]
    parts = [tuple(each[rows] for each in arrays) for rows in slices(len(arrays[0]), task_rows)]
    batches = slices(len(parts), _TASKS_AT_ONCE)
    results = (run_tasks(task, parts[batch], n_jobs, progress) for batch in batches)
    return _add_up(add, chain.from_iterable(results))


def _sum_in_turn(work: Work, add: np.ufunc, block_rows: int, *arrays: np.ndarray) -> np.ndarray:
    def work_on(rows: slice) -> np.ndarray:
        stop_if_abandoned()
        return work(*(each[rows] for each in arrays))

    with single_threaded_blas():
        return _add_up(add, map(work_on, slices(len(arrays[0]), block_rows)))


def _add_up(add: np.ufunc, parts: Iterator[np.ndarray]) -> np.ndarray:
    """In place, since a sum may take hundreds of megabytes on every thread."""
    total = np.array(next(parts), np.float64)
    for part in parts:
        add(total, part, out=total)
    return total


def _delayed(task: Work, arrays: Sequence[Any], task_rows: int) -> list[Any]:
    """A Dask task for each part of the first array, with the same rows of the others."""
    from dask.delayed import delayed

    samples, *others = arrays
    parts = samples.rechunk((task_rows, *samples.shape[1:])).to_delayed().ravel()
    shared = delayed(task, traverse=False)
    return [
        delayed(_call)(shared, part, *(each[rows] for each in others))
        for part, rows in zip(parts, slices(len(samples), task_rows), strict=True)
    ]


def _call(task: Work, *arrays: np.ndarray) -> np.ndarray:
    return task(*arrays)


def _compute(tasks: list[Any]) -> Any:
    from dask.base import compute

    return compute(*tasks)
