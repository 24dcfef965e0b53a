"""Checks and measures that hold for any array of samples, signals or features."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphhaar.checks.names import as_names
from graphhaar.runtime.parallel import slices

_VALUES_PER_BLOCK = 1 << 20


def require_finite(
    signals: np.ndarray, names: Sequence[str] | None = None, *, allow_nan: bool = False
) -> None:
    """Raise an error that names the first missing or infinite reading, if there is one."""
    if signals.dtype.kind != "f":
        return
    for rows in sample_blocks(signals):
        block = np.asarray(signals[rows])
        is_bad = np.isinf(block) if allow_nan else ~np.isfinite(block)
        if is_bad.any():
            row, node, *_ = place = np.argwhere(is_bad)[0]
            where = f"column {repr(names[node]) if names else node}, row {rows.start + row}"
            if np.isinf(block[tuple(place)]):
                raise ValueError(f"X contains infinity in {where}.")
            raise ValueError(
                f"X contains NaN in {where}. Only HaarScatteringClassifier and "
                "HaarScatteringRegressor fill in missing readings. Or call graphhaar.fill first."
            )


def sample_size(signals: np.ndarray) -> int:
    """How many values one sample has."""
    return math.prod(signals.shape[1:])


def rows_per_block(signals: np.ndarray) -> int:
    """How many samples to read at once in a pass over all of them."""
    return max(1, _VALUES_PER_BLOCK // sample_size(signals))


def sample_blocks(signals: np.ndarray) -> list[slice]:
    return slices(len(signals), rows_per_block(signals))


def float_type(signals: np.ndarray) -> np.dtype:
    """float32 where that holds every value of the signals' type exactly, else float64."""
    return np.dtype(np.float32 if np.can_cast(signals.dtype, np.float32) else np.float64)


def column_names(X: Any) -> list[str] | None:
    """The columns of a DataFrame as text, or ``None`` for anything else."""
    return as_names(X.columns) if hasattr(X, "columns") else None
