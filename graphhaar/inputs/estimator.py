"""The validation of signals that the estimators share."""

from copy import copy
from typing import Any

import networkx as nx
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from graphhaar.checks.arrays import column_names
from graphhaar.checks.names import as_names, order_by_name
from graphhaar.checks.parameters import check_switch
from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.graphs.alignment import align_with_graph
from graphhaar.inputs.signals import check_signals
from graphhaar.runtime.executor import is_lazy


class _Text(str):
    __repr__ = str.__str__


class SignalsMixin:
    """Validation for estimators whose input is signals on the nodes of a graph.

    Attributes
    ----------
    n_channels_ : int
    n_times_ : int or None
        The length of the last axis, if that is time.
    node_names_ : list of str or None
        The nodes' labels, from the graph or the DataFrame.
    """

    n_times_: int | None = None
    _is_strict = True  # whether missing readings and Dask arrays end here

    def _fit_signals(
        self, X: Any, graph: Any, time: bool | str = False
    ) -> tuple[np.ndarray, GraphArrays | None]:
        """Return the signals with columns in node order, and remember how to get that order."""
        check_switch("time", time)
        graph = None if graph is None else as_arrays(graph)
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if time and graph is not None and len(shape) == 3 and is_path(graph):
            # A path as long as the longer axis is time itself, whichever axis that is.
            if shape[1] != graph.n_nodes == shape[2]:
                graph, time = None, True
            elif time == "auto" and shape[1] >= shape[2]:
                time = False
        self.image_shape_ = None if graph is None else graph.image_shape
        self.column_order_ = None
        self.node_names_ = column_names(X)
        signals = self._validate(X, time, reset=True)
        self.n_channels_ = signals.shape[2]
        self.n_times_ = signals.shape[3] if signals.ndim == 4 else None
        if graph is not None:
            self.column_order_, graph = align_with_graph(signals, column_names(X), graph)
            if self.node_names_ is None and graph.is_labelled:
                self.node_names_ = as_names(graph.nodes)
        self.aligns_by_name_ = graph is not None or not hasattr(self, "feature_names_in_")
        if self.column_order_ is None or self.node_names_ is None:
            return signals, graph
        self.image_shape_ = None  # arrays now follow the training columns, as no image does
        self.node_names_ = [self.node_names_[index] for index in self.column_order_]
        return signals[:, self.column_order_], graph

    def _fitted_signals(self, X: Any, any_length: bool = False) -> np.ndarray:
        """Return new signals in the form that ``_fit_signals`` gave the training ones."""
        check_is_fitted(self, "n_channels_")
        names = column_names(X)
        order = order_by_name(names, self.node_names_) if self.aligns_by_name_ else None
        if order is not None:
            X = self._in_training_order(X, order)
        time = self.n_times_ is not None
        if time and getattr(X, "shape", ()) == (self.n_features_in_, self.n_times_):  # type: ignore[attr-defined]
            raise ValueError(f"X has the shape of one recording, {X.shape}: pass X[None].")
        signals = self._validate(X, time, reset=False, is_aligned=order is not None)
        name = type(self).__name__
        if signals.ndim != 3 + time or (
            time and not any_length and signals.shape[3] != self.n_times_
        ):
            raise ValueError(
                f"X has shape {np.shape(X)}, but {name} was fitted on recordings of "
                f"{self.n_times_} steps."
                + ("" if self._is_strict else " Pass other lengths as a list of arrays.")
            )
        signals = self._with_channels(signals)
        return signals if self.column_order_ is None else signals[:, self.column_order_]

    def _with_channels(self, signals: np.ndarray) -> np.ndarray:
        if signals.shape[2] != self.n_channels_:
            raise ValueError(
                f"X has {signals.shape[2]} channel(s), but {type(self).__name__} was fitted "
                f"on {self.n_channels_}."
            )
        return signals

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        """scikit-learn's own, but a graph shows its size in place of its address."""
        return BaseEstimator.__repr__(_brief(self), N_CHAR_MAX)

    def _in_training_order(self, X: Any, order: np.ndarray) -> Any:
        if self.column_order_ is not None and len(order) == len(self.column_order_):
            order = order[np.argsort(self.column_order_)]
        return X if (np.diff(order) == 1).all() else X[[X.columns[index] for index in order]]

    def _validate(
        self, X: Any, time: bool | str, reset: bool, is_aligned: bool = False
    ) -> np.ndarray:
        """scikit-learn gets the names only if it can use them: all text, as in training."""
        if is_lazy(X) and self._is_strict:
            X = np.asarray(X)
        is_table = hasattr(X, "columns")
        is_plain = isinstance(X, np.ndarray) and X.ndim > 1 and X.size and X.dtype.kind in "biuf"
        if not (is_table or is_plain or is_lazy(X)):  # its errors are the ones that users know
            X = check_array(X, allow_nd=True, ensure_all_finite=False, estimator=self)
        signals = check_signals(X, self.image_shape_, finite=self._is_strict, time=time)
        is_text = is_table and all(type(label) is str for label in X.columns)
        shows_names = is_text and (not is_aligned or hasattr(self, "feature_names_in_"))
        validate_data(self, X if shows_names else signals, reset=reset, skip_check_array=True)
        return signals


def _brief(estimator: Any) -> Any:
    brief = copy(estimator)
    if isinstance(graph := getattr(brief, "graph", None), nx.Graph):
        brief.graph = _Text(f"<{type(graph).__name__} of {len(graph):,} nodes>")
    if isinstance(getattr(brief, "scattering", None), SignalsMixin):
        brief.scattering = _brief(brief.scattering)
    return brief


def is_path(graph: GraphArrays) -> bool:
    """Whether the edges join each node to the next, and no others."""
    steps = graph.edges[:, 1] - graph.edges[:, 0]
    return len(steps) == graph.n_nodes - 1 and bool((steps == 1).all())
