"""The labels that a model was given, and whether they belong to a graph that it meets later."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np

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
    least_share: float = 0.75  # of those edges, and of those nodes' channels, that must remain

    @classmethod
    def of(
        cls, graph: GraphArrays, labelled: np.ndarray, values: np.ndarray, channels: np.ndarray
    ) -> Self:
        """``channels`` has a row for each labelled node."""
        edges = graph.edges[:: len(graph.edges) // _WITNESSES + 1].copy()
        some = slice(None, None, len(labelled) // _WITNESSES + 1)
        return cls(graph.nodes, labelled, values, edges, labelled[some], channels[some].copy())

    def within(
        self, nodes: list[Hashable], graph: Neighbors, channels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places and values of the labels in this graph; none if it is another."""
        places = places_of(self.nodes, nodes)
        ends = places[self.some_edges]
        has_edge = [
            second in graph.others[graph.starts[first] : graph.starts[first + 1]]
            for first, second in ends[(ends >= 0).all(axis=1)]
        ]
        now = places[self.some_nodes]
        is_same = np.isclose(channels[now], self.their_channels, atol=1e-3).all(axis=1)[now >= 0]
        is_known = all(np.sum(each) >= self.least_share * len(each) for each in (has_edge, is_same))
        is_kept = (places[self.labelled] >= 0) & is_known & bool(has_edge)
        return places[self.labelled[is_kept]], self.values[is_kept]

    def check(self) -> None:
        n_nodes = len(self.nodes)
        require_indices(self.labelled, (len(self.values),), n_nodes, "labelled")
        require_indices(self.some_edges, (len(self.some_edges), 2), n_nodes, "some_edges")
        require_indices(self.some_nodes, (len(self.their_channels),), n_nodes, "some_nodes")
        require_floats(self.values.astype(float).ravel(), (len(self.labelled),), "values")
        require(0 <= self.least_share <= 1, "least_share")
