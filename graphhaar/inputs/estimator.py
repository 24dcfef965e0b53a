"""What every estimator of signals shares: reading its input, and telling scikit-learn of it."""

from copy import copy
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from graphhaar.checks.arrays import require_finite
from graphhaar.checks.parameters import check_switch
from graphhaar.checks.require import require
from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.inputs.axes import Axes, Reading, read_training
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.inputs.collections.read import as_batch
from graphhaar.inputs.containers import in_memory_table, unpack
from graphhaar.runtime.executor import is_lazy


class _Text(str):
    __repr__ = str.__str__


class SignalsMixin:
    """For estimators whose input is signals on the nodes of a graph.

    Attributes
    ----------
    axes_ : Axes
        What each axis of the input means.
    n_channels_ : int
    n_times_ : int or None
        The length of the last axis, if that is time.
    node_names_ : list of str or None
        The nodes' labels, from the graph or the input.
    """

    axes_: Axes
    n_features_in_: int
    _fields: tuple[str, ...] = "n_features_in_", "axes_"  # the fitted attributes that are saved
    # Fitted on a list of graphs, an estimator has ``channels_`` in place of these.
    _signal_fields = _fields
    # Whether it finds series in tables, and takes missing readings and unequal lengths.
    _cleans = False

    @property
    def n_channels_(self) -> int:
        return self.axes_.shape[0 if self.axes_.steps_first else 1]

    @property
    def n_times_(self) -> int | None:
        return None if self.axes_.steps_first else self.axes_.n_steps or None

    @property
    def node_names_(self) -> list[str] | None:
        return self.axes_.names

    @property
    def column_order_(self) -> np.ndarray | None:
        return self.axes_.order

    def _read_training(self, X: Any, graph: Any, time: bool | str = False) -> Reading:
        """Decide what the axes mean, and remember it."""
        check_switch("time", time)
        vars(self).pop("channels_", None)
        X = in_memory_table(X)
        given, graph = unpack(X), None if graph is None else as_arrays(graph)
        rate = getattr(self, "sampling_rate", None)
        reading = read_training(given, graph, time, finds_series=self._cleans, sampling_rate=rate)
        self.axes_ = reading.axes
        validate_data(self, X if _has_text_columns(X) else given.array, skip_check_array=True)
        self.n_features_in_ = self.axes_.width
        if graph is None and hasattr(self, "feature_names_in_"):
            self.axes_ = replace(self.axes_, matches_names=False)
        return reading._replace(signals=self._checked(reading.signals))

    def _read_training_graphs(self, X: Any) -> GraphBatch:
        """Read a graph for each sample, and forget any signals of an earlier fit."""
        if getattr(self, "graph", None) is not None:
            raise ValueError("Each sample of X is a graph of its own, so graph must be None.")
        for name in *self._signal_fields, "feature_names_in_":
            vars(self).pop(name, None)
        return as_batch(X)

    def _fit_signals(
        self, X: Any, graph: Any, time: bool | str = False
    ) -> tuple[np.ndarray, GraphArrays | None]:
        reading = self._read_training(X, graph, time)
        return reading.signals, reading.graph

    def _read(self, X: Any, has_any_length: bool = False) -> Any:
        """Lay out new samples as the training ones were."""
        check_is_fitted(self, "axes_")
        X, axes = in_memory_table(X), self.axes_
        given = unpack(X, axes.last_names, axes.steps_first)
        # An array or a nested list of another width is more likely a mistake than a list of arrays.
        is_list = given.shapes and (given.uneven_axes or hasattr(next(iter(X)), "shape"))
        any_length = bool(self._cleans and axes.n_steps and (is_list or has_any_length))
        has_names = _has_text_columns(X) or hasattr(self, "feature_names_in_")
        if has_names and axes.order_of(given) is None and (given.is_table or not any_length):
            named = X if _has_text_columns(X) else np.empty((0, self.n_features_in_))
            validate_data(self, named, reset=False, skip_check_array=True)
        return self._checked(axes.read(given, type(self).__name__, any_length))

    def _checked(self, signals: Any) -> Any:
        if is_lazy(signals) and self._cleans:
            return signals  # its blocks are checked on their workers, as they are cleaned
        signals = np.asarray(signals)
        is_series = self.axes_.steps_first and signals.shape[1] == 1
        columns = signals[:, 0, 0] if is_series else signals
        names = self.node_names_ if len(self.node_names_ or ()) == columns.shape[1] else None
        require_finite(columns, names, allow_nan=self._cleans)
        return signals

    def _check(self) -> None:
        """Raise unless the fields of a loaded estimator fit together."""
        require(type(self.axes_) is Axes, "axes_")
        require(self.axes_.width == self.n_features_in_, "the number of nodes")
        if hasattr(self, "feature_names_in_"):
            require(len(self.feature_names_in_) == self.n_features_in_, "feature_names_in_")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        """scikit-learn's own, but a graph shows its size in place of its address."""
        return BaseEstimator.__repr__(_brief(self), N_CHAR_MAX)


def _has_text_columns(X: Any) -> bool:
    """scikit-learn can use the names of columns only if all are text."""
    return hasattr(X, "columns") and all(type(label) is str for label in X.columns)


def _brief(estimator: Any) -> Any:
    brief = copy(estimator)
    if isinstance(graph := getattr(brief, "graph", None), nx.Graph):
        brief.graph = _Text(f"<{type(graph).__name__} of {len(graph):,} nodes>")
    if isinstance(getattr(brief, "scattering", None), SignalsMixin):
        brief.scattering = _brief(brief.scattering)
    return brief
