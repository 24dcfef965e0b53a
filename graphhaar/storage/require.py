"""The tests that checks of a loaded model are made of. Each names the part that fails."""

from typing import Any

import numpy as np


def require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"{name} does not fit the rest")


def require_floats(array: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    is_float = array.dtype in (np.float32, np.float64)
    require(is_float and array.shape == shape and np.isfinite(array).all(), name)


def require_indices(
    array: np.ndarray, shape: tuple[int, ...], limit: int, name: str, least: int = 0
) -> None:
    require(array.dtype.kind in "iu" and array.shape == shape, name)
    require(not array.size or least <= int(array.min()) <= int(array.max()) < limit, name)


def require_count(value: Any, least: int, most: float, name: str) -> None:
    require(isinstance(value, int | np.integer) and least <= value <= most, name)
