"""The regressor of nodes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from graphhaar.checks.require import require, require_floats
from graphhaar.cleaning.limits import find_codes
from graphhaar.learners.labels import check_numbers
from graphhaar.models.blend.targets import Targets
from graphhaar.models.nodes.model import NodeModel


class HaarNodeRegressor(RegressorMixin, NodeModel):
    """Predict a number for each node of one graph, given those of some.

    It is the blend of :class:`HaarNodeClassifier`, and reads the same input. A target of NaN or
    ``None`` is not known. If there is none, -1 is taken so where no other target is negative, with
    a warning.

    Parameters
    ----------
    graph, random_state, n_jobs
        As for :class:`HaarNodeClassifier`.

    Examples
    --------
    >>> import networkx as nx
    >>> y = np.sin(np.arange(200) / 10)
    >>> some = np.where(np.random.default_rng(0).random(200) < 0.5, y, np.nan)
    >>> HaarNodeRegressor(nx.path_graph(200)).fit(None, some).score(None, y) > 0.9
    True
    """

    _fields = *NodeModel._fields, "target_mean_", "target_scale_"

    def __init__(
        self, graph: Any = None, *, random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.graph = graph
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any = None, graph: Any = None, y: Any = None) -> np.ndarray:
        """Return the target of each node. See :meth:`HaarNodeClassifier.predict`."""
        return self._scores(X, graph, y)[:, 0] * self.target_scale_ + self.target_mean_

    def score(self, X: Any, y: Any, sample_weight: Any = None, graph: Any = None) -> float:
        """R² on the nodes whose target ``y`` gives. The model does not see ``y``."""
        truth, predicted, weights = self._known_and_predicted(X, y, sample_weight, graph)
        return float(r2_score(truth.astype(float), predicted, sample_weight=weights))

    def _is_known(self, y: np.ndarray, is_training: bool = False) -> np.ndarray:
        values = check_numbers(pd.Series(y), len(y), allow_nan=True)[:, 0]
        is_given = ~np.isnan(values)
        is_code = find_codes(values) if is_given.any() else is_given
        if is_given.all() and np.sum(values == -1) == np.sum(values < 0) > 1:
            is_code |= values == -1
        if is_code.any():
            warnings.warn(
                f"y holds {', '.join(f'{code:g}' for code in np.unique(values[is_code]))} at "
                f"{is_code.sum():,} node(s), which was taken to mean unknown. If the value is "
                "real, fit on a transform such as np.arcsinh(y).",
                stacklevel=4,
            )
        return is_given & ~is_code

    def _learn_targets(self, y: np.ndarray, weights: np.ndarray) -> Targets:
        if len(y) < 2:
            raise ValueError("Only one node has a known target; at least two are needed.")
        values = y.astype(float)
        self.target_mean_ = float(np.average(values, weights=weights))
        variance = np.average((values - self.target_mean_) ** 2, weights=weights)
        self.target_scale_ = float(np.sqrt(variance))
        return Targets(self._as_values(y), weights)

    def _as_values(self, y: np.ndarray) -> np.ndarray:
        return (y.astype(float)[:, None] - self.target_mean_) / (self.target_scale_ or 1)

    def _check(self) -> None:
        self._check_blends(1)
        require(np.isfinite([self.target_mean_, self.target_scale_]).all(), "target_scale_")
        require_floats(self.known_.values, (None, 1), "known_")
