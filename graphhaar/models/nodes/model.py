"""What the classifier and the regressor of nodes share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from graphhaar.checks.fitting import all_or_nothing
from graphhaar.checks.parameters import as_generator
from graphhaar.checks.require import require
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.axes import counted
from graphhaar.inputs.estimator import SignalsMixin
from graphhaar.inputs.nodes import by_node, read_nodes
from graphhaar.learners.labels import check_sample_weight
from graphhaar.models.blend.calibration import Curve
from graphhaar.models.blend.fitting import Fitted
from graphhaar.models.blend.members import Blend, Member
from graphhaar.models.blend.targets import Targets
from graphhaar.models.nodes.fitting import Labelled, fit_blends, learn_implied
from graphhaar.models.nodes.known import KnownLabels
from graphhaar.models.summary import Summary, Training, describe_blend
from graphhaar.runtime.parallel import run_blocks, single_threaded_blas, slices
from graphhaar.scattering.neighbors.structure import structure
from graphhaar.views.nodes.labels import RANGES, Diffusion
from graphhaar.views.nodes.table import NodeTable, neighbors_of

_ROWS_PER_BLOCK = 1024


class NodeModel(BaseEstimator, ABC):
    """``blend_`` answers for the nodes that a known label reaches, and ``blind_`` for the rest."""

    graph: Any
    random_state: Any
    n_jobs: int | None
    _fields: tuple[str, ...] = "blend_", "blind_", "diffusion_", "implied_", "known_", "training_"

    @abstractmethod
    def _is_known(self, y: np.ndarray, is_training: bool = False) -> np.ndarray: ...

    @abstractmethod
    def _learn_targets(self, y: np.ndarray, weights: np.ndarray) -> Targets:
        """From known labels alone, as is the next."""

    @abstractmethod
    def _as_values(self, y: np.ndarray) -> np.ndarray: ...

    def _calibrate(self, blind: Fitted, fitted: Fitted) -> None:
        """Only classes need it."""

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the nodes whose label is known.

        Parameters
        ----------
        X : array, sparse matrix, DataFrame or None
            A row for each node. A DataFrame's index names the nodes, and its text is categories.
        y : array, Series or dict
            An entry for each row of ``X``; or for some nodes, by name.
        sample_weight : like ``y``, optional
            A node of weight 0 counts as unlabelled. One that a dict leaves out weighs 1.
        """
        graph, X = read_nodes(self.graph, X)
        y = by_node(y, graph, X)
        nodes = self._labelled(y)
        if sample_weight is not None:
            sample_weight = by_node(sample_weight, graph, X, "sample_weight", 1)[nodes]
        weights = check_sample_weight(sample_weight, len(nodes))
        nodes = nodes[weights > 0]
        targets = self._learn_targets(y[nodes], weights[weights > 0])
        with single_threaded_blas():
            table, neighbors, counts = NodeTable.learn(graph, X)
            features, channels = table.features.table(X), None
            rows = table.rows(neighbors, counts, features, nodes, self.n_jobs)
            if table.n_channels and not table.features.is_reduced:
                channels = np.hstack(table.features.channels(features))
            self.diffusion_ = Diffusion.reaching(neighbors, nodes, targets.mean())
            data = Labelled(neighbors, nodes, targets, table, rows, channels, self.n_jobs)
            self.implied_, random = learn_implied(data), as_generator(self.random_state)
            blind, fitted = fit_blends(data, self.diffusion_, self.implied_, random)
            self._calibrate(blind, fitted)
        self.blend_: Blend = fitted.blend
        self.blind_: Blend = blind.blend
        self.known_ = KnownLabels.of(graph, X, nodes, targets.values, rows[:, : table.n_channels])
        self.training_ = Training(
            n_samples=graph.n_nodes,
            n_distinct=len(nodes),
            n_edges=len(graph.edges),
            held_out_by=fitted.last.held_out_by,
            score=fitted.last.score(fitted.held_out),
        )
        return self

    def _scores(
        self, X: Any, graph: Any, y: Any, curves: tuple[Curve, ...] | None = None
    ) -> np.ndarray:
        """With ``curves``, for ``blind_`` and ``blend_``, they are probabilities."""
        graph, X = self._read_new(X, graph)
        table, diffusion = self.blend_.cleaning, self.diffusion_
        features, neighbors = table.features.table(X), neighbors_of(graph, table.weight_unit)
        with single_threaded_blas():
            rows = table.rows(neighbors, structure(neighbors), features, slice(None), self.n_jobs)
        channels = rows[:, : table.n_channels]
        if y is None:
            nodes, values = self.known_.within(graph.nodes, neighbors, channels)
            labels = self._matrix(values)
        else:
            y = by_node(y, graph, X)
            nodes = np.flatnonzero(self._is_known(y))
            labels = self._as_rows(y[nodes])
        (totals,) = diffusion.totals(neighbors, [(nodes, labels)], slice(None), self.n_jobs)
        implied = rows[:, :0]
        if self.implied_ is not None:
            (implied,) = self.implied_(neighbors, channels, [(nodes, labels - diffusion.mean)])
        scores = np.empty((len(rows), len(diffusion.mean)))

        def fill(some: slice) -> None:
            seen = diffusion.columns(totals[some])
            block = np.hstack([rows[some], seen, implied[some]])
            is_reached = seen[:, len(RANGES) - 1] > 0
            for number, blend in enumerate([self.blind_, self.blend_]):
                if (is_own := is_reached == number).any():
                    own = blend.scores_of(block[is_own])
                    scores[some][is_own] = curves[number].keeping_winners(own) if curves else own

        run_blocks(fill, slices(len(rows), _ROWS_PER_BLOCK), self.n_jobs)
        return scores

    def _read_new(self, X: Any, other: Any) -> tuple[GraphArrays, Any]:
        check_is_fitted(self, "blend_")
        graph, X = read_nodes(self.graph if other is None else other, X)
        return self.known_.in_order_of(X, graph) if other is None else graph, X

    def _labelled(self, y: np.ndarray) -> np.ndarray:
        if not len(nodes := np.flatnonzero(self._is_known(y, is_training=True))):
            raise ValueError("No node has a known label, so there is nothing to learn from.")
        return nodes

    def _as_rows(self, y: np.ndarray) -> np.ndarray:
        return self._matrix(self._as_values(y))

    def _matrix(self, values: np.ndarray) -> np.ndarray:
        return Targets(values, np.ones(len(values)), getattr(self, "classes_", None)).matrix()

    def _known_and_predicted(self, X: Any, y: Any, weights: Any, graph: Any) -> tuple:
        graph, X = self._read_new(X, graph)
        y = by_node(y, graph, X)
        if not (is_known := self._is_known(y)).any():
            raise ValueError("No node has a known label, so there is nothing to score.")
        if weights is not None:
            weights = by_node(weights, graph, X, "sample_weight", 1)[is_known].astype(float)
        return y[is_known], self.predict(X, graph)[is_known], weights

    @property
    def members_(self) -> tuple[Member, ...]:
        return self.blend_.members

    @property
    def n_features_in_(self) -> int:
        return self.blend_.cleaning.features.n_features

    def summary(self) -> Summary:
        """Say in words what was read, and which views the model blends with what weights."""
        check_is_fitted(self, "blend_")
        training, features = self.training_, self.blend_.cleaning.features
        classes = f", in {len(self.classes_):,} classes" if hasattr(self, "classes_") else ""
        lines = [
            type(self).__name__,
            f"Read a graph of {counted(training.n_samples, 'node')} and "
            f"{counted(training.n_edges or 0, 'edge')}, "
            f"with {counted(features.n_features, 'feature')}.",
            f"Learned from {counted(training.n_distinct, 'labelled node')}{classes}.",
        ]
        if text := [repr(features.names[place]) for place in features.categories]:
            lines.append(f"Took {', '.join(text)} for categories.")
        if len(features.gaps):
            lines.append(f"Filled in gaps in {counted(len(features.gaps), 'feature')}.")
        return Summary("\n".join([*lines, *describe_blend(self)]))

    def _check_blends(self, n_scores: int) -> None:
        """Part of the check of a loaded model."""
        table = self.blend_.cleaning
        require(type(table) is NodeTable and self.blind_.cleaning is table, "blend_")
        require(type(self.diffusion_) is Diffusion and type(self.known_) is KnownLabels, "known_")
        require(type(self.training_) is Training, "training_")
        require(len(self.diffusion_.mean) == n_scores, "diffusion_")
        require(self.known_.their_channels.shape[1:] == (table.n_channels,), "known_")
        width = table.width + self.diffusion_.width
        if self.implied_ is not None:
            require(self.implied_.expected.shape == (table.n_channels, n_scores), "implied_")
            width += self.implied_.width
        for blend in self.blend_, self.blind_:
            require(type(blend) is Blend and len(blend.intercept) == n_scores, "blend_")
            blend.check_reads((width,))

    __repr__ = SignalsMixin.__repr__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
