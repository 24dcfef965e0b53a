"""The tests that a saved record's check is made of. Each names the part that fails.

Kernels trust their indices, so a file that was edited has to be refused before one of them runs.
"""

from typing import Any

import numpy as np


def require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"{name} does not fit the rest")


def require_shape(array: np.ndarray, shape: tuple[int | None, ...], name: str) -> None:
    """``None`` stands for any length but 0."""
    require(isinstance(array, np.ndarray) and array.ndim == len(shape), name)
    for length, wanted in zip(array.shape, shape, strict=True):
        require(length if wanted is None else length == wanted, name)


def require_floats(array: np.ndarray, shape: tuple[int | None, ...], name: str) -> None:
    require_shape(array, shape, name)
    require(array.dtype in (np.float32, np.float64) and np.isfinite(array).all(), name)


def require_indices(
    array: np.ndarray, shape: tuple[int | None, ...], limit: float, name: str, least: int = 0
) -> None:
    require_shape(array, shape, name)
    require(array.dtype.kind in "iu", name)
    require(not array.size or least <= int(array.min()) <= int(array.max()) < limit, name)


def require_count(value: Any, least: int, most: float, name: str) -> None:
    require(isinstance(value, int | np.integer) and least <= value <= most, name)
