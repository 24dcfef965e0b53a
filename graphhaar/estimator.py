"""The validation of signals that the estimators share."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.graphs.alignment import align_with_graph
from graphhaar.names import as_names, order_by_name
from graphhaar.signals import check_signals, column_names


class SignalsMixin:
    """Validation for estimators whose input is signals on the nodes of a graph.

    Attributes
    ----------
    n_channels_ : int
    node_names_ : list of str or None
        The nodes' labels, from the graph or the DataFrame.
    """

    def _fit_signals(self, X: Any, graph: Any) -> tuple[np.ndarray, GraphArrays | None]:
        """Return the signals with columns in node order, and remember how to get that order."""
        graph = None if graph is None else as_arrays(graph)
        self.image_shape_ = None if graph is None else graph.image_shape
        self.column_order_ = None
        self.node_names_ = column_names(X)
        signals = self._validate(X, reset=True)
        self.n_channels_ = signals.shape[2]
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

    def _fitted_signals(self, X: Any) -> np.ndarray:
        """Return new signals in the form that ``_fit_signals`` gave the training ones."""
        check_is_fitted(self, "n_channels_")
        order = order_by_name(column_names(X), self.node_names_) if self.aligns_by_name_ else None
        if order is not None:
            X = self._in_training_order(X, order)
        signals = self._validate(X, reset=False, is_aligned=order is not None)
        if signals.shape[2] != self.n_channels_:
            raise ValueError(
                f"X has {signals.shape[2]} channel(s), but {type(self).__name__} was fitted "
                f"on {self.n_channels_}."
            )
        return signals if self.column_order_ is None else signals[:, self.column_order_]

    def _in_training_order(self, X: Any, order: np.ndarray) -> Any:
        if self.column_order_ is not None and len(order) == len(self.column_order_):
            order = order[np.argsort(self.column_order_)]
        return X if (np.diff(order) == 1).all() else X[[X.columns[index] for index in order]]

    def _validate(self, X: Any, reset: bool, is_aligned: bool = False) -> np.ndarray:
        if hasattr(X, "columns"):
            return self._validate_table(X, reset, is_aligned)
        if self.image_shape_ and np.ndim(X) > 2:
            X = check_signals(X, self.image_shape_, finite=False)
        if np.ma.is_masked(X):
            check_signals(X)
        X = validate_data(self, X, reset=reset, allow_nd=True, ensure_all_finite=False)
        return check_signals(X)

    def _validate_table(self, X: Any, reset: bool, is_aligned: bool) -> np.ndarray:
        """scikit-learn gets the names only if it can use them: all text, as in training."""
        signals = check_signals(X)
        is_text = all(type(label) is str for label in X.columns)
        shows_names = is_text and (not is_aligned or hasattr(self, "feature_names_in_"))
        validate_data(self, X if shows_names else signals, reset=reset, skip_check_array=True)
        return signals
