"""The classifier of nodes."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from graphhaar.checks.require import require, require_indices, require_shape
from graphhaar.learners.labels import class_weights, encode_labels
from graphhaar.models.blend.calibration import Curve
from graphhaar.models.blend.fitting import Fitted
from graphhaar.models.blend.targets import Targets
from graphhaar.models.nodes.model import NodeModel

_MINUS_ONE, _PLUS_ONE = [-1, "-1", "-1.0"], [1, "1", "+1", "1.0"]


class HaarNodeClassifier(ClassifierMixin, NodeModel):
    """Label the nodes of one graph, given the labels of some.

    The model blends views of a node's features, of their Haar sums and differences over its
    neighbours, of the graph around it, and of the labels nearby. Held-out nodes decide the weights,
    so neighbours need not be alike. A label of ``None`` or NaN is not known. Nor is -1, unless the
    only other label is +1.

    Parameters
    ----------
    graph : networkx graph, adjacency matrix or mesh
        It is read as undirected, with its weights. Attributes of its nodes are not read.
    class_weight : dict or "balanced", optional
    random_state : int, RandomState or None, default=0
        Deals the labelled nodes into folds.
    n_jobs : int, optional

    Attributes
    ----------
    classes_ : ndarray
    members_ : tuple of Member
        Each has a ``view``, a ``learner`` and a ``weight``. The heaviest is first.

    Examples
    --------
    >>> import networkx as nx
    >>> model = HaarNodeClassifier(nx.barbell_graph(4, 0)).fit(None, {0: "left", 7: "right"})
    >>> model.predict()[2:6].tolist()
    ['left', 'left', 'right', 'right']
    """

    _fields = *NodeModel._fields, "classes_", "curves_"

    def __init__(
        self,
        graph: Any = None,
        *,
        class_weight: dict | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.graph = graph
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict(self, X: Any = None, graph: Any = None, y: Any = None) -> np.ndarray:
        """Return the class of each node, in the order of the rows of ``X``.

        Parameters
        ----------
        X
            As for ``fit``.
        graph : optional
            A grown or a new graph, in place of the model's own.
        y : optional
            The labels that are known in it. By default they are the training labels if its edges
            or features show the nodes to be those of training, and otherwise none.
        """
        codes = self.predict_proba(X, graph, y).argmax(axis=1)
        return self.classes_[codes]

    def predict_proba(self, X: Any = None, graph: Any = None, y: Any = None) -> np.ndarray:
        """Return each class's calibrated probability; the largest is that of :meth:`predict`."""
        return self._scores(X, graph, y, getattr(self, "curves_", None))

    def score(self, X: Any, y: Any, sample_weight: Any = None, graph: Any = None) -> float:
        """The accuracy on the nodes that ``y`` labels. The model does not see ``y``."""
        truth, predicted, weights = self._known_and_predicted(X, y, sample_weight, graph)
        return float(accuracy_score(_plain(truth), predicted, sample_weight=weights))

    def _is_known(self, y: np.ndarray, is_training: bool = False) -> np.ndarray:
        """In an array of text, NaN and -1 have become words."""
        labels = pd.Series(y, dtype=object)
        is_empty = (labels.isna() | labels.isin(["", "nan"])).to_numpy()
        is_marked = labels.isin(_MINUS_ONE).to_numpy()
        if is_training:
            others = labels[~(is_empty | is_marked)]
            is_class = len(others) > 0 and others.isin(_PLUS_ONE).all()
        else:
            is_class = pd.Series(self.classes_, dtype=object).isin(_MINUS_ONE).any()
        if is_class:
            return ~is_empty
        if is_empty.any() and is_marked.any():
            warnings.warn(
                "y has both gaps and -1, and both mean unknown. If -1 is a class, rename it.",
                stacklevel=4,
            )
        return ~(is_empty | is_marked)

    def _learn_targets(self, y: np.ndarray, weights: np.ndarray) -> Targets:
        if len(pd.unique(y)) < 2:
            raise ValueError(
                f"y has only one class, {y[0]}; at least two are needed. -1 means unknown."
            )
        self.classes_, codes = encode_labels(_plain(y), len(y))
        factors = class_weights(self.class_weight, self.classes_, codes, weights)
        return Targets(codes, weights * np.maximum(factors, 1e-6)[codes], self.classes_)

    def _as_values(self, y: np.ndarray) -> np.ndarray:
        codes = pd.Index(self.classes_.astype(object)).get_indexer(y.astype(object))
        if (codes < 0).any():
            raise ValueError(f"y has the label {y[codes.argmin()]}, which training did not.")
        return codes

    def _calibrate(self, blind: Fitted, fitted: Fitted) -> None:
        mean = fitted.last.hold_out.targets.mean()
        self.curves_ = tuple(Curve.fit(e.held_out, e.last.targets, mean) for e in (blind, fitted))

    def _check(self) -> None:
        require_shape(self.classes_, (None,), "classes_")
        n_classes = len(self.classes_)
        self._check_blends(n_classes)
        require([len(curve.offsets) for curve in self.curves_] == [n_classes] * 2, "curves_")
        require_indices(self.known_.values, (None,), n_classes, "known_")


def _plain(labels: np.ndarray) -> np.ndarray:
    """Without the unknown ones among them, labels need not be objects."""
    return np.array(labels.tolist()) if labels.dtype == object else labels
