"""The one conversion from a user's signals to an array.

It has the shape ``(samples, nodes, channels)``, or ``(samples, sensors, channels, times)`` for
recordings.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.checks.arrays import column_names, require_finite, sample_size
from graphhaar.runtime.executor import is_lazy

_MOST_SPREAD = 1 << 15  # samples; more would settle no statistic any better
FEWEST_TIMES = 8  # a shorter axis is more likely colour, or x, y and z


def check_signals(
    X: Any,
    image_shape: tuple[int, ...] | None = None,
    *,
    finite: bool = True,
    time: bool | str = False,
) -> np.ndarray:
    """Return ``X`` as signals or, as ``time`` says, as recordings; a numeric array is not copied.

    Images of ``image_shape`` are flattened row by row. With ``finite=False`` the caller
    notices NaN on its own pass over the data, and then calls :func:`require_finite`.
    """
    if sparse.issparse(X):
        raise TypeError("Sparse signals are not supported: pass X.toarray().")
    array = flatten_images(as_real_array(X), image_shape)
    is_recording = array.ndim > 2 and (array.shape[-1] >= FEWEST_TIMES if time == "auto" else time)
    signals = as_signals(array, bool(is_recording))
    if finite:
        require_finite(signals, column_names(X))
    return signals


def flatten_images(array: Any, image_shape: tuple[int, ...] | None) -> Any:
    if not image_shape or array.shape[1 : 1 + len(image_shape)] != tuple(image_shape):
        return array
    rest = array.shape[1 + len(image_shape) :]
    return array.reshape(len(array), math.prod(image_shape), *rest)


def as_signals(array: Any, is_recording: bool) -> Any:
    """Add the axis of channels if the array lacks it."""
    n_axes = 4 if is_recording else 3
    if array.ndim not in (n_axes - 1, n_axes) or 0 in array.shape:
        raise ValueError(
            "Signals must be a non-empty array of shape (n_samples, n_nodes) or (n_samples, "
            "n_nodes, n_channels), or images if the graph is a Grid of their size, or recordings "
            f"whose last axis is time; got shape {array.shape}."
        )
    return array if array.ndim == n_axes else array[:, :, None]


def by_sensor(signals: np.ndarray) -> np.ndarray:
    """``(samples, sensors, times)``, where each channel counts as a sensor.

    In signals that are no recordings, the nodes take the place of time.
    """
    if signals.ndim == 3:
        return signals.transpose(0, 2, 1)
    return signals.reshape(len(signals), -1, signals.shape[3])


def sensors_and_steps(shape: tuple[int, ...]) -> tuple[int, int]:
    """What :func:`by_sensor` makes of one sample of this shape."""
    return (shape[1], shape[0]) if len(shape) == 2 else (shape[0] * shape[1], shape[2])


def as_real_array(X: Any) -> np.ndarray:
    if is_lazy(X):
        X = X.compute()
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        return _from_data_frame(X)
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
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


def spread_sample(signals: np.ndarray, n_values: int = 1 << 22) -> np.ndarray:
    """About ``n_values`` values' worth of whole samples, evenly spread."""
    n_rows = min(len(signals), _MOST_SPREAD, max(16, n_values // sample_size(signals)))
    return np.asarray(signals[np.linspace(0, len(signals) - 1, n_rows).astype(int)])
