"""The labels that a model was given, and whether they belong to a graph that it meets later."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from graphhaar.checks.names import as_names, as_positions
from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.nodes import places_of
from graphhaar.scattering.neighbors.step import Neighbors

_WITNESSES = 500  # edges, and labelled nodes, by which the training graph is recognised


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """Names alone do not tell a grown graph from a new one, since most nodes are numbers."""

    nodes: list[Hashable]
    labelled: np.ndarray  # places in ``nodes``
    values: np.ndarray  # of their targets
    some_edges: np.ndarray
    some_nodes: np.ndarray
    their_channels: np.ndarray
    row_names: list[str]  # the index of X, where the graph was a bare matrix
    least_share: float = 0.75  # of those edges, or of those nodes' channels, that must remain

    @classmethod
    def of(
        cls,
        graph: GraphArrays,
        X: Any,
        labelled: np.ndarray,
        values: np.ndarray,
        channels: np.ndarray,
    ) -> Self:
        """``channels`` has a row for each labelled node."""
        edges = graph.edges[:: len(graph.edges) // _WITNESSES + 1].copy()
        some = slice(None, None, len(labelled) // _WITNESSES + 1)
        rows = as_names(X.index) if isinstance(X, pd.DataFrame) and not graph.is_labelled else []
        return cls(
            graph.nodes, labelled, values, edges, labelled[some], channels[some].copy(), rows
        )

    def in_order_of(self, X: Any, graph: GraphArrays) -> GraphArrays:
        """A bare matrix keeps the names of its training rows, in whatever order they return."""
        if not isinstance(X, pd.DataFrame) or graph.is_labelled:
            return graph
        then, now = pd.Index(self.row_names), pd.Index(as_names(X.index))
        if not (then.is_unique and now.is_unique) or len(then) != len(now) or then.equals(now):
            return graph
        places = then.get_indexer(now)
        return graph.take(places) if (places >= 0).all() else graph

    def within(
        self, nodes: list[Hashable], graph: Neighbors, channels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places and values of the labels in this graph; none if it is another.

        Either the edges or the features can show that the nodes are those of training.
        """
        places = places_of(self.nodes, nodes)
        is_kept = places[self.labelled] >= 0
        if is_kept.any() and len(self.some_edges):
            is_kept &= self._recognises(places, graph, channels)
        return places[self.labelled[is_kept]], self.values[is_kept]

    def _recognises(self, places: np.ndarray, graph: Neighbors, channels: np.ndarray) -> bool:
        """It warns wherever the evidence is mixed."""
        ends, now, then = places[self.some_edges], places[self.some_nodes], self.their_channels
        has_edge = [
            second in graph.others[graph.starts[first] : graph.starts[first + 1]]
            for first, second in ends[(ends >= 0).all(axis=1)]
        ]
        share_of_edges = _share(has_edge)
        keeps_edges = share_of_edges >= self.least_share
        keeps_features = _share(_are_equal(channels[now], then)[now >= 0]) >= self.least_share
        features_differ = _share(~_are_equal(then, np.roll(then, 1, axis=0))) >= self.least_share
        if keeps_edges and keeps_features:
            return True
        if keeps_edges or (keeps_features and features_differ):
            warnings.warn(
                f"The {'features' if keeps_edges else 'edges'} differ from those of training, but "
                "the nodes seem the same, so the training labels are used. If they no longer "
                "hold, pass those that do to predict as y, or y={} for none.",
                stacklevel=6,
            )
            return True
        # Two unrelated graphs share the numbers 0, 1, 2, ... and few edges.
        if share_of_edges > 1 - self.least_share or as_positions(self.nodes) is None:
            warnings.warn(
                "This graph shares names with that of training, but too few edges, so the "
                "training labels are not used. Pass the known labels to predict as y, or y={} "
                "for none.",
                stacklevel=6,
            )
        return False

    def check(self) -> None:
        n_nodes = len(self.nodes)
        require_indices(self.labelled, (len(self.values),), n_nodes, "labelled")
        require_indices(self.some_edges, (len(self.some_edges), 2), n_nodes, "some_edges")
        require_indices(self.some_nodes, (len(self.their_channels),), n_nodes, "some_nodes")
        require_floats(self.values.astype(float).ravel(), (len(self.labelled),), "values")
        require(len(self.row_names) in (0, n_nodes), "row_names")
        require(0 <= self.least_share <= 1, "least_share")


def _are_equal(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.isclose(first, second, atol=1e-3).all(axis=1)


def _share(is_so: np.ndarray | list[bool]) -> float:
    return float(np.sum(is_so) / max(1, len(is_so)))
