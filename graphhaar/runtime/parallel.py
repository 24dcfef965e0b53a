"""The two kinds of parallel work: blocks on local threads, and tasks on any joblib backend.

Callers cut their work by the data's shape alone and BLAS runs on one thread in here,
so the number of threads never changes a result.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
from joblib.parallel import MultiprocessingBackend, get_active_backend

from graphhaar.runtime.blas import allowed_threads
from graphhaar.runtime.blas import single_threaded_blas as single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")


class _ThisThread(threading.local):
    is_worker = False  # one of several, so it starts no threads of its own
    failures: Sequence[BaseException] = ()  # of the call that it works for


_this_thread = _ThisThread()


def slices(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into consecutive slices of at most ``size``."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def thread_count(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``; ``None`` takes the cores that threadpoolctl and joblib allow."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero integer, got {n_jobs!r}.")
    if _this_thread.is_worker:
        return 1
    if n_jobs is None:
        _, configured = get_active_backend()
        n_jobs = configured or allowed_threads(_cpu_count())
    return n_jobs if n_jobs > 0 else max(1, _cpu_count() + 1 + n_jobs)


def run_blocks(
    work: Callable[[Item], Result],
    blocks: Sequence[Item],
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Return ``[work(block) for block in blocks]``, computed on local threads.

    ``work`` may write into shared arrays. ``progress`` labels a progress bar.
    A call made from inside a worker runs on that worker's thread.
    """
    n_threads = 1 if n_jobs is None and len(blocks) < 2 else min(thread_count(n_jobs), len(blocks))
    if n_threads > 1 or progress:
        with progress_bar(progress, len(blocks)) as advance:
            return _run_on_threads(work, blocks, n_threads, advance)
    results = []
    with single_threaded_blas():
        for block in blocks:
            stop_if_abandoned()
            results.append(work(block))
    return results


def _run_on_threads(
    work: Callable[[Item], Result],
    blocks: Sequence[Item],
    n_threads: int,
    advance: Callable[[int], Any],
) -> list[Result]:
    results: list[Any] = [None] * len(blocks)
    failures: list[BaseException] = []
    pending = iter(range(len(blocks)))

    def drain() -> None:
        before = _this_thread.is_worker, _this_thread.failures
        if n_threads > 1:
            _this_thread.is_worker, _this_thread.failures = True, failures
        try:
            with single_threaded_blas():  # on each thread, since the limit may be the thread's own
                while not failures and (index := next(pending, None)) is not None:
                    stop_if_abandoned()
                    results[index] = work(blocks[index])
                    advance(1)
        except BaseException as failure:  # Ctrl-C too: the other threads stop after their block
            failures.append(failure)
        finally:
            _this_thread.is_worker, _this_thread.failures = before

    helpers = [threading.Thread(target=drain, daemon=True) for _ in range(n_threads - 1)]
    try:
        for helper in helpers:
            helper.start()
        drain()
        for helper in helpers:
            helper.join()
    except BaseException as failure:
        failures.append(failure)
    if failures:
        raise failures[0]
    return results


def stop_if_abandoned() -> None:
    """End this thread's block early if another has failed: only the main thread sees Ctrl-C."""
    if _this_thread.failures:
        raise CancelledError


def run_tasks(
    task: Callable[..., Result],
    arguments: Sequence[tuple[Any, ...]],
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Return ``[task(*each) for each in arguments]``, computed on the active joblib backend.

    A task may run in another process, so it returns its result and writes to nothing shared.
    """
    if not is_distributed():
        return run_blocks(lambda each: task(*each), arguments, n_jobs, progress)
    backend, configured = get_active_backend()
    if len(arguments) == 1 and isinstance(backend, MultiprocessingBackend):
        return [_as_worker(task, arguments[0])]  # that backend starts a new pool for each call
    results = []
    calls = (joblib.delayed(_as_worker)(task, each) for each in arguments)
    # The multiprocessing backend hands over its results only at the end.
    return_as = "generator" if backend.supports_return_generator else "list"
    with progress_bar(progress, len(arguments)) as advance:
        for result in joblib.Parallel(n_jobs or configured or -1, return_as=return_as)(calls):
            results.append(result)
            advance(1)
    return results


def is_distributed() -> bool:
    """Whether the caller chose a joblib backend whose workers do not share our memory."""
    if _this_thread.is_worker:
        return False
    backend, _ = get_active_backend(prefer="threads")
    return not getattr(backend, "supports_sharedmem", False)


def _as_worker(task: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    was_worker, _this_thread.is_worker = _this_thread.is_worker, True
    try:
        with single_threaded_blas():
            return task(*arguments)
    finally:
        _this_thread.is_worker = was_worker


@contextmanager
def progress_bar(label: str | None, total: int) -> Iterator[Callable[[int], Any]]:
    """Yield a function that advances a bar on standard error; there is none without a label."""
    if not label:
        yield lambda steps: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, desc=label, leave=False) as bar:
        yield bar.update


_cpu_count = lru_cache(maxsize=1)(joblib.cpu_count)
