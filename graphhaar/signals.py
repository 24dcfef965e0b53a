"""The one conversion from a user's signals to a ``(samples, nodes, channels)`` array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.names import as_names
from graphhaar.runtime.parallel import slices

_VALUES_PER_BLOCK = 1 << 20


def check_signals(
    X: Any, image_shape: tuple[int, int] | None = None, *, finite: bool = True
) -> np.ndarray:
    """Return ``X`` as ``(samples, nodes, channels)``; a numeric array is not copied.

    Images of ``image_shape`` are flattened row by row. With ``finite=False`` the caller
    notices NaN on its own pass over the data, and then calls :func:`require_finite`.
    """
    if sparse.issparse(X):
        raise TypeError("Sparse signals are not supported: pass X.toarray().")
    signals = _as_real_array(X)
    if signals.ndim in (3, 4) and signals.shape[1:3] == image_shape:
        signals = signals.reshape(len(signals), image_shape[0] * image_shape[1], *signals.shape[3:])
    if signals.ndim not in (2, 3) or 0 in signals.shape:
        images = f"images of {image_shape}" if image_shape else "images if the graph is a Grid"
        raise ValueError(
            "Signals must be a non-empty array of shape (n_samples, n_nodes) or "
            f"(n_samples, n_nodes, n_channels), or {images}; got shape {signals.shape}."
        )
    signals = np.atleast_3d(signals)
    if finite:
        require_finite(signals, column_names(X))
    return signals


def _as_real_array(X: Any) -> np.ndarray:
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        return _from_data_frame(X)
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    array = np.asarray(X)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind != "O":
        raise ValueError(f"Signals must be real numbers, got dtype {array.dtype}.")
    return array.astype(np.float64)


def _from_data_frame(table: Any) -> np.ndarray:
    dtypes = set(table.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return table.to_numpy(np.result_type(bool, *dtypes))
    columns = []
    for name, column in table.items():
        try:  # as objects, or dates would pass for numbers; pd.NA is no float
            columns.append(column.astype(object).to_numpy(np.float64, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name!r} of X must hold real numbers: {error}") from None
    return np.column_stack(columns)


def require_finite(signals: np.ndarray, names: Sequence[str] | None = None) -> None:
    """Raise an error that names the first missing or infinite reading, if there is one."""
    if signals.dtype.kind != "f":
        return
    for rows in slices(len(signals), max(1, _VALUES_PER_BLOCK // signals[0].size)):
        is_finite = np.isfinite(signals[rows])
        if not is_finite.all():
            row, node, channel = np.argwhere(~is_finite)[0]
            value = "NaN" if np.isnan(signals[rows][row, node, channel]) else "infinity"
            raise ValueError(
                f"X contains {value} in column {repr(names[node]) if names else node}, "
                f"row {rows.start + row}. Fill in missing readings first, for example with "
                "sklearn.impute.SimpleImputer."
            )


def float_type(signals: np.ndarray) -> np.dtype:
    """float32 where that holds every value of the signals' type exactly, else float64."""
    return np.dtype(np.float32 if np.can_cast(signals.dtype, np.float32) else np.float64)


def spread_sample(signals: np.ndarray, n_values: int = 4 * _VALUES_PER_BLOCK) -> np.ndarray:
    """About ``n_values`` values' worth of whole samples, evenly spread."""
    n_rows = min(len(signals), max(16, n_values // signals[0].size))
    return signals[np.linspace(0, len(signals) - 1, n_rows).astype(int)]


def column_names(X: Any) -> list[str] | None:
    """The columns of a DataFrame as text, or ``None`` for anything else."""
    return as_names(X.columns) if hasattr(X, "columns") else None
