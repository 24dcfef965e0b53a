"""The decorator that every Numba kernel goes through, and the form of its input."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn, TypeVar, overload

import numba
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from graphhaar.runtime.cache import cache_on_disk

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
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return _refuse_to_interpret
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    if not allocates:
        options["_nrt"] = False
    dispatcher = numba.njit(function, **options)
    cache_on_disk(dispatcher, function)
    return dispatcher


def kernel_input(array: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    """The one kind of array that kernels are compiled to read, copied only if it has to be."""
    view = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


def _refuse_to_interpret(*arguments: Any, **options: Any) -> NoReturn:
    raise RuntimeError(
        "graphhaar cannot run with NUMBA_DISABLE_JIT set: its kernels use vector instructions "
        "that exist only in compiled code. Unset that environment variable."
    )
