"""Holding BLAS to one thread for a while, and leaving the process's settings as they were.

Some libraries have one limit for the process: the first thread in lowers it, and the last one
out restores it. MKL, and OpenBLAS built on OpenMP, have a limit for each thread.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ContextDecorator
from functools import lru_cache
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController


class _Pool(NamedTuple):
    """The native threads of one library."""

    path: str
    is_blas: bool
    is_per_thread: bool
    get: Callable[[], int]
    set: Callable[[int], Any]
    set_returns_setting: bool = False  # MKL's, where 0 means "follow the process's limit"


class _Lowered(NamedTuple):
    pool: _Pool
    n_threads: int
    setting: int


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.depth = 0
        self.lowered: dict[str, _Lowered] = {}
        self.limits_outside: list[int] = []  # noted only if a limit is the thread's own


class _BlasLimit(ContextDecorator):
    def __init__(self) -> None:
        self._own = _ThisThread()
        self._shared: dict[str, _Lowered] = {}
        self.forget_other_threads()

    def forget_other_threads(self) -> None:
        """A forked process has only the thread that forked; another may have held the lock."""
        self._lock = threading.Lock()
        self._n_threads_inside = int(self._own.depth > 0)

    def __enter__(self) -> None:
        own = self._own
        if not own.depth:
            pools = _pools(len(sys.modules))
            with self._lock:
                self._n_threads_inside += 1
                if any(pool.is_per_thread for pool in pools):  # lowering it may lower OpenMP's too
                    own.limits_outside = self._users_limits(pools)
                for pool in pools:
                    if pool.is_blas and (n_threads := pool.get()) > 1:
                        returned = pool.set(1)
                        setting = returned if pool.set_returns_setting else n_threads
                        lowered = own.lowered if pool.is_per_thread else self._shared
                        lowered[pool.path] = _Lowered(pool, n_threads, setting)
        own.depth += 1

    def __exit__(self, *failure: object) -> None:
        own = self._own
        own.depth -= 1
        if not own.depth:
            own.limits_outside = []
            _restore(own.lowered)
            with self._lock:
                self._n_threads_inside -= 1
                if not self._n_threads_inside:
                    _restore(self._shared)

    def allowed_threads(self, most: int) -> int:
        """The user's own limit on native thread pools, which ours must not hide."""
        pools = _pools(len(sys.modules))
        with self._lock:
            return min([most, *(self._own.limits_outside or self._users_limits(pools))])

    def _users_limits(self, pools: list[_Pool]) -> list[int]:
        lowered = {path: each.n_threads for path, each in self._shared.items()}
        return [lowered.get(pool.path) or pool.get() for pool in pools]


def _restore(lowered: dict[str, _Lowered]) -> None:
    while lowered:
        pool, _, setting = lowered.popitem()[1]
        if pool.get() == 1:  # any other limit was set since, by the user
            pool.set(setting)


@lru_cache(maxsize=1)
def _pools(n_imported_modules: int) -> list[_Pool]:
    """Finding the pools takes milliseconds, and only an import can load a new one."""
    return [_as_pool(each) for each in ThreadpoolController().lib_controllers if each.num_threads]


def _as_pool(controller: Any) -> _Pool:
    """Call the library itself where threadpoolctl's setter differs between its versions.

    From 3.8 it ties OpenBLAS to the first thread that sets a limit, and ignores all others.
    """
    library, is_blas = controller.dynlib, controller.user_api == "blas"
    pool = _Pool(
        controller.filepath, is_blas, False, controller.get_num_threads, controller.set_num_threads
    )
    if controller.internal_api == "mkl" and hasattr(library, "MKL_Set_Num_Threads_Local"):
        setter = library.MKL_Set_Num_Threads_Local
        return pool._replace(is_per_thread=True, set=setter, set_returns_setting=True)
    if controller.internal_api == "openblas":
        is_per_thread = controller.threading_layer == "openmp"
        names = [("omp_get_max_threads", "omp_set_num_threads")] if is_per_thread else []
        names += [(name, name.replace("_get_", "_set_")) for name in controller.check_symbols]
        for getter, setter in names:
            if hasattr(library, getter) and hasattr(library, setter):
                functions = getattr(library, getter), getattr(library, setter)
                return _Pool(pool.path, is_blas, getter.startswith("omp"), *functions)
    return pool


_limit = _BlasLimit()
allowed_threads = _limit.allowed_threads
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.forget_other_threads)


def single_threaded_blas() -> _BlasLimit:
    """A context in which BLAS, called from this thread, starts no others. Nesting is cheap."""
    return _limit
