"""What each axis of an estimator's input means: decided once in ``fit``, and then only applied."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from graphhaar.checks.names import as_names, order_by_name
from graphhaar.checks.require import require, require_count, require_indices
from graphhaar.graphs import GraphArrays
from graphhaar.graphs.alignment import align_with_graph
from graphhaar.inputs.containers import Given, uneven_error
from graphhaar.inputs.signals import as_signals, flatten_images
from graphhaar.inputs.time_axis import FIRST, LAST, find_time_axis, is_path


@dataclass(frozen=True, eq=False)
class Axes:
    """How an estimator reads its input.

    Attributes
    ----------
    shape : tuple
        Of one sample as it is laid out: ``(nodes, channels)``, or with time
        ``(sensors, channels, steps)``. A series is a recording of one sensor.
    steps_first : bool
        Whether the user's samples have time on their first axis, as the rows of a table of series
        do.
    image_shape : tuple or None
        Samples of this shape are flattened row by row.
    names : list of str or None
        Of the nodes or sensors, in the order of the layout.
    last_names : list of str or None
        The columns of DataFrames in a list, in the order that they had in training.
    order : ndarray or None
        The column that each node had in training, unless they were in order.
    matches_names : bool
        Whether named nodes may come in another order. Otherwise scikit-learn checks the columns.
    sampling_rate : float or None
        In Hz.
    """

    shape: tuple[int, ...]
    steps_first: bool = False
    image_shape: tuple[int, ...] | None = None
    names: list[str] | None = None
    last_names: list[str] | None = None
    order: np.ndarray | None = None
    matches_names: bool = True
    sampling_rate: float | None = None

    @property
    def n_steps(self) -> int:
        """0 if there is no time."""
        return self.shape[2] if len(self.shape) == 3 else 0

    @property
    def width(self) -> int:
        """The length of the user's second axis, which scikit-learn calls the features."""
        return self.n_steps if self.steps_first else self.shape[0]

    def __str__(self) -> str:
        n_nodes, n_channels, *_ = self.shape
        if not self.n_steps:
            words = f"samples of {counted(n_nodes, 'node')}"
        elif n_nodes == 1 and self.steps_first:
            words = f"series of {counted(self.n_steps, 'step')}"
        else:
            sensors, steps = counted(n_nodes, "sensor"), counted(self.n_steps, "step")
            words = f"recordings of {sensors} over {steps}"
        if self.sampling_rate is not None:
            words += f" at {self.sampling_rate:g} Hz"
        return words if n_channels == 1 else f"{words}, with {n_channels} channels"

    def order_of(self, given: Given) -> np.ndarray | None:
        """The column of each node, if names decide it."""
        return order_by_name(given.names, self.names) if self.matches_names else None

    def read(self, given: Given, reader: str, any_length: bool = False) -> Any:
        """Lay out new samples as the training ones were. ``reader`` is named in errors."""
        rates = given.sampling_rate, self.sampling_rate
        if rates[0] and rates[1] and not math.isclose(rates[0], rates[1], rel_tol=1e-3):
            raise ValueError(
                f"X is sampled at {rates[0]:g} Hz, but {reader} was fitted at {rates[1]:g} Hz. "
                "Resample it."
            )
        array = flatten_images(given.array, self.image_shape)
        if self.n_steps and not self.steps_first and array.shape == (self.width, self.n_steps):
            raise ValueError(f"X has the shape of one recording, {array.shape}: pass X[None].")
        if not self.n_steps and given.shapes and given.shapes[0] != self.image_shape:
            self._require_usual_width(given, reader)
        time_axis = (FIRST if self.steps_first else LAST) if self.n_steps else None
        _require_even(given, time_axis)
        order = self.order_of(given)
        n_columns = array.shape[1] if array.ndim > 1 else 0
        if n_columns != self.width and not (self.steps_first and any_length and order is None):
            raise ValueError(
                f"X has {n_columns} features, but {reader} is expecting {self.width} features "
                f"as input. It was fitted on {self}."
            )
        order = self.order if order is None else order
        array = _sensors_second(array, time_axis)
        if order is not None and len(order) == array.shape[1]:
            array = _in_order(array, order)
        signals = _laid_out(array, time_axis)
        self._require_shape(signals, given, reader, any_length)
        return signals

    def _require_usual_width(self, given: Given, reader: str) -> None:
        lengths = {shape[0] for shape in given.shapes}
        if len(lengths) > 1:
            raise ValueError(
                f"X has a sample of length {min(lengths - {self.width})}, but {reader} read its "
                f"training data as {self.width} features, not as series. To predict series of "
                "other lengths, fit with time=True."
            )

    def _require_shape(self, signals: Any, given: Given, reader: str, any_length: bool) -> None:
        found = signals.shape[1:]
        if len(found) != len(self.shape) or (found[2:] != self.shape[2:] and not any_length):
            raise ValueError(
                f"X has shape {given.array.shape}, but {reader} was fitted on {self}. "
                "The classifier and the regressor take other lengths as a list of arrays."
            )
        if found[:2] != self.shape[:2]:
            axis = 0 if self.steps_first else 1
            raise ValueError(
                f"X has {found[axis]} channel(s), but {reader} was fitted on {self.shape[axis]}."
            )

    def check(self) -> None:
        require(len(self.shape) in (2, 3) and (self.n_steps or not self.steps_first), "the axes")
        for side in self.shape:
            require_count(side, 1, np.inf, "the axes")
        require(self.image_shape is None or len(self.image_shape) > 1, "image_shape")
        require(all(type(name) is str for name in self.last_names or ()), "last_names")
        counts = self.width, self.shape[0]
        require(self.names is None or len(self.names) in counts, "the number of nodes")
        if self.order is not None:
            require(len(self.order) in counts, "the order of the nodes")
            require_indices(self.order, (None,), len(self.order), "the order of the nodes")


class Reading(NamedTuple):
    """Training samples as they are laid out, and what was given with them."""

    signals: Any
    axes: Axes
    graph: GraphArrays | None  # on the nodes or sensors
    path: GraphArrays | None  # the graph that was given, if it is on the time steps instead


def read_training(
    given: Given,
    graph: GraphArrays | None,
    time: bool | str,
    *,
    finds_series: bool,
    sampling_rate: float | None = None,
) -> Reading:
    """Only with ``finds_series`` may a table's columns turn out to be time steps."""
    sampling_rate = _check_rate(sampling_rate, given.sampling_rate)
    image_shape = None if graph is None else graph.image_shape
    array = flatten_images(given.array, image_shape)
    time_axis = find_time_axis(given._replace(array=array), graph, time, finds_series)
    _require_even(given, time_axis)
    array = _sensors_second(array, time_axis)
    is_series = time_axis == FIRST and array.ndim == 2
    names = given.last_names if time_axis == FIRST and not is_series else given.names

    path = None
    if graph is not None and time_axis is not None and is_path(graph):
        # A path is time if it does not fit the sensors, and is as long as some recording.
        lengths = [shape[0 if time_axis == FIRST else -1] for shape in given.shapes]
        is_long = min(lengths, default=array.shape[-1]) <= graph.n_nodes
        fits_steps = is_long if given.uneven_axes else graph.n_nodes == array.shape[-1]
        if fits_steps and (time_axis == FIRST or graph.n_nodes != array.shape[1]):
            graph, path = None, graph

    order = None
    on_columns = path if is_series and not given.uneven_axes else graph
    if on_columns is not None:
        order, on_columns = align_with_graph(as_signals(array, array.ndim == 4), names, on_columns)
        if names is None and on_columns.is_labelled:
            names = as_names(on_columns.nodes)
        graph = None if graph is None else on_columns
    if order is not None and names is not None:
        names, image_shape = [names[column] for column in order], None
    signals = _laid_out(_in_order(array, order), time_axis)
    axes = Axes(
        signals.shape[1:],
        time_axis == FIRST,
        image_shape,
        names,
        given.last_names,
        order,
        True,
        sampling_rate,
    )
    return Reading(signals, axes, graph, path)


def _check_rate(setting: Any, found: float | None) -> float | None:
    if setting is None:
        return found
    if not (isinstance(setting, Real) and 0 < float(setting) < np.inf):
        raise ValueError(f"sampling_rate must be a positive number of Hz, got {setting!r}.")
    if found is not None and not math.isclose(found, setting, rel_tol=1e-3):
        raise ValueError(f"sampling_rate is {setting:g} Hz, but X is sampled at {found:g} Hz.")
    return float(setting)


def _require_even(given: Given, time_axis: int | None) -> None:
    axes = given.uneven_axes - {given.array.ndim - 1 if time_axis == LAST else time_axis}
    if axes:
        side = min(axes) - 1
        is_odd = [shape[side] != given.shapes[0][side] for shape in given.shapes]
        raise uneven_error(given.shapes, is_odd)


def _sensors_second(array: Any, time_axis: int | None) -> Any:
    return array.swapaxes(1, 2) if time_axis == FIRST and array.ndim == 3 else array


def _in_order(array: Any, order: np.ndarray | None) -> Any:
    return array if order is None or (np.diff(order) == 1).all() else array[:, order]


def _laid_out(array: Any, time_axis: int | None) -> Any:
    is_series = time_axis == FIRST and array.ndim == 2
    return as_signals(array[:, None] if is_series else array, time_axis is not None)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
