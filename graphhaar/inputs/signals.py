"""The one conversion from a user's signals to an array.

It has the shape ``(samples, nodes, channels)``, or ``(samples, sensors, channels, times)`` for
recordings.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.checks.arrays import column_names, float_type, require_finite, sample_size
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
    signals = _as_real_array(X)
    if image_shape and signals.shape[1 : 1 + len(image_shape)] == tuple(image_shape):
        rest = signals.shape[1 + len(image_shape) :]
        signals = signals.reshape(len(signals), math.prod(image_shape), *rest)
    is_recording = signals.ndim in (3, 4) and (
        signals.shape[-1] >= FEWEST_TIMES if time == "auto" else bool(time)
    )
    if not (is_recording or signals.ndim in (2, 3)) or 0 in signals.shape:
        images = f"images of {image_shape}" if image_shape else "images if the graph is a Grid"
        recordings = ", or recordings whose last axis is time" if time else ""
        raise ValueError(
            "Signals must be a non-empty array of shape (n_samples, n_nodes) or (n_samples, "
            f"n_nodes, n_channels), or {images}{recordings}; got shape {signals.shape}."
        )
    if signals.ndim < 3 + is_recording:
        signals = signals[:, :, None]
    if finite:
        require_finite(signals, column_names(X))
    return signals


def by_sensor(signals: np.ndarray) -> np.ndarray:
    """``(samples, sensors, times)``, where each channel counts as a sensor.

    In signals that are no recordings, the nodes take the place of time.
    """
    if signals.ndim == 3:
        return signals.transpose(0, 2, 1)
    return signals.reshape(len(signals), -1, signals.shape[3])


def pad_unequal(X: Any, axis: int) -> np.ndarray:
    """Join a list of series, padding their first or last ``axis`` with NaN."""
    series = [_as_real_array(each) for each in X]
    if len({each.shape for each in series}) == 1:
        return np.array(series)
    series = [np.moveaxis(each, axis, -1) for each in series]
    for number, each in enumerate(series):
        if each.shape[:-1] != series[0].shape[:-1]:
            raise ValueError(
                f"Samples may differ in length only, along their {'last' if axis else 'first'} "
                f"axis, but sample {number} has shape {np.shape(list(X)[number])} and sample 0 "
                f"has {np.shape(list(X)[0])}."
                + " If their first axis is time, transpose them."
                * (axis == -1)
            )
    shape = len(series), *series[0].shape[:-1], max(each.shape[-1] for each in series)
    padded = np.full(shape, np.nan, np.result_type(*{float_type(each) for each in series}))
    for row, each in zip(padded, series, strict=True):
        row[..., : each.shape[-1]] = each
    return padded if axis else np.moveaxis(padded, -1, 1)


def _as_real_array(X: Any) -> np.ndarray:
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        return _from_data_frame(X)
    if is_lazy(X) and X.dtype.kind in "biuf":
        return X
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


def is_rounding(deviations: np.ndarray, means: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """Which deviations are no more than the rounding of their means, as of 0.1 + 0.2 and 0.3."""
    return deviations <= 2 * np.finfo(float_type(signals)).eps * abs(means)


def spread_sample(signals: np.ndarray, n_values: int = 1 << 22) -> np.ndarray:
    """About ``n_values`` values' worth of whole samples, evenly spread."""
    return np.asarray(signals[spread_places(signals, n_values)])


def spread_places(signals: np.ndarray, n_values: int) -> np.ndarray:
    n_rows = min(len(signals), _MOST_SPREAD, max(16, n_values // sample_size(signals)))
    return np.linspace(0, len(signals) - 1, n_rows).astype(int)
