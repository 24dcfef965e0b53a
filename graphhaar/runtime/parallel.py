"""The two kinds of parallel work: blocks on local threads, and tasks on any joblib backend.

Callers cut their work by the data's shape alone and BLAS runs on one thread in here,
so the number of threads never changes a result.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()


def slices(total: int, size: int) -> list[slice]:
    """Cut ``range(total)`` into consecutive slices of at most ``size``."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def thread_count(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``; ``None`` takes the cores that threadpoolctl and joblib allow."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero integer, got {n_jobs!r}.")
    if getattr(_this_thread, "is_worker", False):
        return 1
    if n_jobs is None:
        _, configured = get_active_backend()
        n_jobs = configured or min(_cpu_count(), _blas.allowed_threads())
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
    results: list[Any] = [None] * len(blocks)
    failures: list[BaseException] = []
    pending = iter(range(len(blocks)))

    def drain() -> None:
        was_worker = getattr(_this_thread, "is_worker", False)
        _this_thread.is_worker = was_worker or n_threads > 1
        outer_failures = getattr(_this_thread, "failures", None)
        _this_thread.failures = failures if n_threads > 1 else outer_failures
        try:
            while not failures and (index := next(pending, None)) is not None:
                stop_if_abandoned()
                results[index] = work(blocks[index])
                advance(1)
        except BaseException as failure:  # Ctrl-C too: the other threads stop after their block
            failures.append(failure)
        finally:
            _this_thread.is_worker, _this_thread.failures = was_worker, outer_failures

    with single_threaded_blas(), progress_bar(progress, len(blocks)) as advance:
        helpers = [threading.Thread(target=drain, daemon=True) for _ in range(n_threads - 1)]
        for helper in helpers:
            helper.start()
        drain()
        try:
            for helper in helpers:
                helper.join()
        except KeyboardInterrupt as failure:
            failures.append(failure)
    if failures:
        raise failures[0]
    return results


def stop_if_abandoned() -> None:
    """End this thread's block early if another has failed: only the main thread sees Ctrl-C."""
    if getattr(_this_thread, "failures", None):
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
    results = []
    calls = (joblib.delayed(_as_worker)(task, each) for each in arguments)
    n_workers = n_jobs or get_active_backend()[1] or -1
    with progress_bar(progress, len(arguments)) as advance:
        for result in joblib.Parallel(n_workers, return_as="generator")(calls):
            results.append(result)
            advance(1)
    return results


def is_distributed() -> bool:
    """Whether the caller chose a joblib backend whose workers do not share our memory."""
    backend, _ = get_active_backend(prefer="threads")
    is_local = getattr(backend, "supports_sharedmem", False)
    return not (is_local or getattr(_this_thread, "is_worker", False))


def _as_worker(task: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    _this_thread.is_worker = True
    try:
        with single_threaded_blas():
            return task(*arguments)
    finally:
        _this_thread.is_worker = False


@contextmanager
def progress_bar(label: str | None, total: int) -> Iterator[Callable[[int], Any]]:
    """Yield a function that advances a bar on standard error; there is none without a label."""
    if not label:
        yield lambda steps: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, desc=label, leave=False) as bar:
        yield bar.update


class _BlasLimit:
    """Holds BLAS to one thread while any caller, on any thread, is inside."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_inside = 0
        self._allowed_outside = 1
        self._held: list[tuple[Any, int]] = []

    def allowed_threads(self) -> int:
        """The user's own limit on native thread pools, which ours must not hide."""
        if self._n_inside:
            return self._allowed_outside
        pools = _thread_pools(len(sys.modules))
        return min((pool.num_threads for pool in pools), default=_cpu_count())

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._lock:
            if not self._n_inside:
                self._allowed_outside = self.allowed_threads()
                pools = _thread_pools(len(sys.modules))
                self._held = [(each, each.num_threads) for each in pools if each.user_api == "blas"]
                for pool, _ in self._held:
                    pool.set_num_threads(1)
            self._n_inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_inside -= 1
                if not self._n_inside:
                    for pool, n_threads in self._held:
                        pool.set_num_threads(n_threads)


@lru_cache(maxsize=1)
def _thread_pools(n_imported_modules: int) -> list[Any]:
    """Finding the pools takes milliseconds, and only an import can load a new one."""
    return ThreadpoolController().lib_controllers


_cpu_count = lru_cache(maxsize=1)(joblib.cpu_count)
_blas = _BlasLimit()
single_threaded_blas = _blas.hold
