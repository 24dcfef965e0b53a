"""Reading a model's input, in which series may have gaps and unequal lengths."""

from typing import Any

import numpy as np

from graphhaar.checks.arrays import column_names, require_finite
from graphhaar.checks.names import as_positions, order_by_name
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.estimator import SignalsMixin, is_path
from graphhaar.inputs.order import column_order
from graphhaar.inputs.signals import by_sensor, check_signals, pad_unequal, spread_sample
from graphhaar.models.readings.cleaning import Cleaning
from graphhaar.models.readings.lengths import measure_lengths
from graphhaar.runtime.executor import is_lazy

_FEWEST_LENGTHS = 3  # with fewer, a table may just lack its last column now and then


class SeriesMixin(SignalsMixin):
    """Validation for estimators that fill in missing readings, and take Dask arrays."""

    _is_strict = False

    def _fit_series(
        self, X: Any, graph: GraphArrays | None, time: bool | str
    ) -> tuple[Any, GraphArrays | None, bool]:
        """Return the signals, the graph, and whether the last axis or that of the nodes is time."""
        shapes = _shapes(X)
        self.channel_names_ = _shared_columns(X) if shapes else None
        is_unequal = len(shapes) > 1
        if shapes:
            path = graph.n_nodes if graph is not None and is_path(graph) else 0
            along_nodes = bool(path) and len({shape[1:] for shape in shapes}) == 1
            X = pad_unequal(self._by_channel_name(X), 0 if along_nodes else -1)
            if is_unequal:
                # A path that does not fit the sensors, and is as long as a recording, is time.
                is_time = along_nodes or X.shape[1] != path >= min(shape[-1] for shape in shapes)
                graph, time = None if path and is_time else graph, not along_nodes
        signals, graph = self._fit_signals(X, graph, time)
        _refuse_infinity(signals, self.node_names_)
        if signals.ndim == 4 or is_unequal:
            return signals, graph, True
        if time is True and graph is None:
            return signals, graph, True
        order = column_order(signals)
        if graph is not None:
            return signals, graph, is_path(graph) and order.has_one_unit
        may_be_series = bool(time) and order.has_one_unit
        return signals, graph, may_be_series and (order.is_series or _is_padded(signals))

    def _fitted_series(self, X: Any, cleaning: Cleaning | None) -> Any:
        """Return new signals as ``_fit_series`` gave the training ones, but for their length."""
        shapes, along_nodes = _shapes(X), self.n_times_ is None
        # An array or a nested list of another width is more likely a mistake.
        is_list = len(shapes) > 1 or (bool(shapes) and hasattr(next(iter(X)), "shape"))
        any_length = bool(cleaning and cleaning.n_steps and (is_list or cleaning.usual_steps))
        if shapes:
            X = self._by_channel_name(X)
        if any_length and shapes:
            X = pad_unequal(X, 0 if along_nodes else -1)
        elif is_list and cleaning and not self.image_shape_:
            self._require_usual_length(shapes)
        if any_length and along_nodes and not hasattr(X, "columns") and self.column_order_ is None:
            signals = self._with_channels(check_signals(X, finite=False))
        else:
            signals = self._fitted_signals(X, any_length)
        if cleaning is None:
            require_finite(signals, column_names(X))
        else:
            _refuse_infinity(signals, self.node_names_)
        return signals

    def _by_channel_name(self, samples: Any) -> Any:
        """Put the columns of each DataFrame in a list in the order that they had in training."""
        orders = (order_by_name(column_names(each), self.channel_names_) for each in samples)
        return [
            each if order is None else each.iloc[:, order]
            for each, order in zip(samples, orders, strict=True)
        ]

    def _require_usual_length(self, shapes: set[tuple[int, ...]]) -> None:
        n_nodes = self.n_features_in_  # type: ignore[attr-defined]
        if others := {shape[0] for shape in shapes} - {n_nodes}:
            raise ValueError(
                f"X has a sample of length {min(others)}, but {type(self).__name__} read its "
                f"training data as {n_nodes} features, not as series. To predict series of other "
                "lengths, fit with time=True."
            )


def _shared_columns(samples: Any) -> list[str] | None:
    """The columns of a list of DataFrames, if all have the same ones and they are names."""
    first, *others = map(column_names, samples)
    is_named = first is not None and as_positions(first) is None
    return (
        first if is_named and all(set(each or ()) == set(first or ()) for each in others) else None
    )


def _shapes(X: Any) -> set[tuple[int, ...]]:
    """The shapes of the samples in a list of series; none for anything else."""
    is_list = isinstance(X, list | tuple) or (getattr(X, "dtype", None) == "O" and X.ndim == 1)
    shapes = {np.shape(each) for each in X} if is_list else set()
    return set() if () in shapes else shapes


def _refuse_infinity(signals: Any, names: list[str] | None) -> None:
    if not is_lazy(signals):  # blocks that stay on their workers are checked as they are cleaned
        require_finite(signals, names, allow_nan=True)


def _is_padded(signals: Any) -> bool:
    is_missing = np.isnan(by_sensor(spread_sample(signals, 1 << 18)))
    lengths = measure_lengths(is_missing)
    n_padded = (is_missing.shape[2] - lengths).sum() * is_missing.shape[1]
    return len(np.unique(lengths)) >= _FEWEST_LENGTHS and 2 * n_padded > is_missing.sum()
