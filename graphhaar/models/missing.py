"""Filling the missing readings of a user's table or recordings."""

import warnings
from typing import Any

import numpy as np

from graphhaar.checks.arrays import column_names, require_finite
from graphhaar.checks.names import some_of
from graphhaar.cleaning.refining import filled_in
from graphhaar.graphs import GraphArrays
from graphhaar.graphs.alignment import graph_on_columns
from graphhaar.inputs.clock import Clock
from graphhaar.inputs.history import History, stamps_of
from graphhaar.inputs.signals import as_real_array
from graphhaar.runtime.blas import single_threaded_blas


def fill(X: Any, graph: Any = None) -> Any:
    """Return a copy of ``X`` with its NaN filled, from each sensor's own series and from others.

    Some known readings are hidden and guessed again, which shows how far to trust each source. So
    rows need not be in the order of time, though it helps. No known value changes.

    Parameters
    ----------
    X : array, Series or DataFrame
        A series; a table of (times or samples, sensors); or recordings of (samples, sensors,
        times). Time stamps in the index give the order of the rows, and the gaps between them.
        Columns that are not numbers are left as they are.
    graph : networkx graph or adjacency matrix, optional
        On the sensors. Those that move together are used in any case.

    Examples
    --------
    >>> fill(np.array([1.0, np.nan, 3.0, 4.0])).round().tolist()
    [1.0, 2.0, 3.0, 4.0]
    """
    if not hasattr(X, "iloc"):
        values = as_real_array(X)
        return _filled(values, graph, None).astype(values.dtype)
    if X.ndim == 1:
        return fill(X.to_frame(), graph).iloc[:, 0].rename(X.name)
    is_numeric = [dtype.kind in "iuf" for dtype in X.dtypes]
    if not any(is_numeric):
        raise ValueError("X has no column of numbers. Convert them: X.astype(float).")
    table = X.loc[:, is_numeric]
    values, names, rows = as_real_array(table).astype(float), column_names(table), np.arange(len(X))
    steps, stamps = values, stamps_of(X.index)
    if stamps is not None and stamps.is_unique and len(stamps) > 1:
        require_finite(values, names, allow_nan=True)
        order = stamps.argsort()
        history = History(values[order], names, stamps[order], X)
        steps, rows[order] = history.on_steps(Clock.of(history.stamps))
    filled, result = _filled(steps, graph, names)[rows], X.copy()
    for column, known, guesses in zip(np.flatnonzero(is_numeric), values.T, filled.T, strict=True):
        if np.isnan(known).any():
            cells = X.iloc[:, column]
            guesses = guesses if cells.dtype.kind == "f" else guesses.round()
            guesses = guesses.astype(getattr(cells.dtype, "numpy_dtype", cells.dtype))
            result.isetitem(column, cells.mask(np.isnan(known), guesses))
    return result


def _filled(values: np.ndarray, graph: Any, names: list[str] | None) -> np.ndarray:
    if not 1 <= values.ndim <= 3 or not values.size:
        raise ValueError(
            "X must be a series, a table of (times, sensors), or recordings of (samples, sensors, "
            f"times); got shape {values.shape}."
        )
    given = values.reshape(-1, 1) if values.ndim == 1 else values
    require_finite(given, names, allow_nan=True)
    graph = graph_on_columns(graph, given, names)
    is_missing = np.isnan(given)
    if is_missing.all():
        raise ValueError("X holds no reading to fill from.")
    if not is_missing.any():
        return values
    sensors = np.array(given if given.ndim == 3 else given.T[None], np.float64, order="C")
    sensors = with_stand_ins(sensors.swapaxes(1, 2), graph, names).swapaxes(1, 2)
    with single_threaded_blas():
        filled = filled_in(np.ascontiguousarray(sensors), graph)
    is_signed = (sensors < 0).any(axis=(0, 2))
    filled = filled.clip(np.where(is_signed, -np.inf, 0)[:, None])
    filled = filled if given.ndim == 3 else filled[0].T
    return np.where(is_missing, filled, given).reshape(values.shape)


def with_stand_ins(
    values: np.ndarray, graph: GraphArrays | None, names: list[str] | None
) -> np.ndarray:
    """A sensor without any reading becomes the mean of its neighbours, or else of all sensors.

    The sensors are on the last axis.
    """
    is_read = ~np.isnan(values)
    dead = np.flatnonzero(~is_read.reshape(-1, values.shape[-1]).any(axis=0))
    if not len(dead):
        return values
    listed = some_of([names[sensor] if names else str(sensor) for sensor in dead])
    message = f"{len(dead)} sensor(s) have no reading, and get the mean of others: {listed}."
    warnings.warn(message, stacklevel=4)
    weights = np.full((len(dead), values.shape[-1]), 1e-9)
    if graph is not None:
        weights += graph.adjacency()[dead].toarray()
    totals, values = is_read @ weights.T, values.copy()
    values[..., dead] = np.nan_to_num(values) @ weights.T / np.where(totals > 0, totals, np.nan)
    return values
