"""The decorator that every Numba kernel goes through, and the form of its input."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import ArrayLike, DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, allocates: bool = True, **options: Any) -> Any:
    """Compile ``function`` on its first call, without the GIL, and cache it on disk.

    A kernel that makes no arrays can say ``allocates=False``, which removes reference counting
    from its loops. ``options`` go to :func:`numba.njit`.
    """
    if function is None:
        return partial(kernel, allocates=allocates, **options)
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    if not allocates:
        options["_nrt"] = False
    dispatcher = numba.njit(function, **options)
    with suppress(RuntimeError):  # no folder is writable: compile in every process instead
        dispatcher._cache = _PackageCache(function)
    return dispatcher


def kernel_input(array: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    """The one kind of array that kernels are compiled to read, copied only if it has to be."""
    view = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


class _PackageCache(FunctionCache):
    """A cache that goes stale when any kernel changes.

    Numba's own watches a single file, so it misses a callee that changed in another.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest_of_kernel_sources()


@cache
def _digest_of_kernel_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if b"@kernel" in source or b"from numba" in source:
            digest.update(source)
    return digest.hexdigest()
