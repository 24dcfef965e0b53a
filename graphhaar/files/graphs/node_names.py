"""Matching the nodes that a graph file names to the columns of the signals."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from graphhaar.checks.names import (
    as_names,
    as_positions,
    first_repeated,
    places_by_name,
    plain_spelling,
    some_of,
)
from graphhaar.files.signals import Signals
from graphhaar.files.sources import FilePath, blaming, file_error, warn_about
from graphhaar.graphs.convert import as_arrays, simple_graph
from graphhaar.graphs.weights import Meaning, looks_like_distances


class NodeMatcher:
    """Finds the column of each node in the graph file ``path``.

    ``labels`` are the sensors' names, or 0, 1, ... when they have none.
    """

    def __init__(self, path: FilePath, signals: Signals, noun: str = "column") -> None:
        self.path, self._noun, columns = path, noun, signals.columns
        labels: Sequence[str | int] = range(columns) if isinstance(columns, int) else columns
        self.labels = labels[: len(labels) - signals.n_categories]
        names = as_names(self.labels)
        self._spellings = set(map(plain_spelling, names))
        # The header 0, 1, 2, ... that pandas writes by default says no more than none.
        self.names = [] if names == as_names(range(len(names))) else names

    def is_name(self, cell: str) -> bool:
        return plain_spelling(cell) in self._spellings

    def count_names(self, names: list[str]) -> int:
        """How many are columns; 0 if so few that it may be chance."""
        count = sum(map(self.is_name, set(names)))
        needed = min(len(names), len(self.labels)) / 2 if self.names else len(self.labels) - 1
        return count if count >= needed else 0

    def require_count(self, count: int) -> np.ndarray:
        """The columns of ``count`` nodes that have no names, and so come in the columns' order."""
        if count != len(self.labels):
            found = f"{len(self.labels)} {self._noun}s"
            cause = f"the graph has {count} nodes, but the signals have {found}."
            raise file_error(self.path, f"{cause} Are the signals transposed?")
        return np.arange(count)

    def match_list(self, names: list[str], may_have_more: bool = False) -> np.ndarray:
        """The columns of nodes that are listed once each.

        With ``may_have_more``, a list longer than the columns is a catalogue: its others get -1.
        """
        if (repeated := first_repeated(names)) is not None:
            raise file_error(self.path, f"node {repeated!r} is listed twice.")
        if not self.names and None in self._by_number(names):
            return self.require_count(len(names))
        is_catalogue = may_have_more and len(names) > len(self.labels) and self.count_names(names)
        return self.match_mentions(names, bool(is_catalogue))

    def match_mentions(self, mentions: list[str], is_catalogue: bool = False) -> np.ndarray:
        """The column of each mention of a node."""
        names = list(dict.fromkeys(mentions))
        are_positions = len(names) == len(self.labels) and as_positions(names) is not None
        is_by_name = self.names and any(map(self.is_name, names))
        if are_positions and None in places_by_name(names, self.names):
            is_by_name = not set(names).isdisjoint(self.names)  # as in order_by_name
        places = places_by_name(names, self.names) if is_by_name else self._by_number(names)
        if unknown := [name for name, place in zip(names, places, strict=True) if place is None]:
            cause = f"{len(unknown)} nodes have no {self._noun} in the signals: {some_of(unknown)}."
            if not is_catalogue:
                columns = some_of(as_names(self.labels))
                raise file_error(self.path, f"{cause} The {self._noun}s are {columns}.")
            warn_about(self.path, f"{cause} They are left out.")
        if self.names and not (is_by_name or are_positions):
            warn_about(self.path, "no node is named like a column: numbers are read as positions.")
        if absent := [str(self.labels[i]) for i in set(range(len(self.labels))).difference(places)]:
            cause = f"{len(absent)} {self._noun}(s) are not in the graph and become isolated nodes"
            warn_about(self.path, f"{cause}: {some_of(absent)}.")
        column_of = {
            n: -1 if place is None else place for n, place in zip(names, places, strict=True)
        }
        return np.array([column_of[name] for name in mentions], dtype=np.int64)

    def graph_like(self, graph: nx.Graph, places: np.ndarray, meaning: Meaning | None) -> nx.Graph:
        """The same graph on the columns, where its node ``i`` is column ``places[i]``."""
        with blaming(self.path):
            arrays = as_arrays(graph, meaning)
        return self.graph(places[arrays.edges], arrays.weights, "weight")

    def graph(self, edges: np.ndarray, values: np.ndarray, meaning: Meaning | None) -> nx.Graph:
        """The simple graph on the columns that has these pairs of column indices as its edges."""
        advice = "Set the holds option (--graph-holds) to distances or weights."
        if meaning is None and looks_like_distances(len(self.labels), edges, values):
            raise file_error(self.path, f"these numbers look like distances. {advice}")
        with blaming(self.path):
            arrays = simple_graph(list(self.labels), edges, values, meaning=meaning or "weight")
        if meaning is None and (arrays.weights > 1).any() and np.ptp(arrays.weights):
            warn_about(self.path, f"its numbers are read as weights: larger is closer. {advice}")
        graph = nx.empty_graph(self.labels)
        ends = ([self.labels[end] for end in side] for side in arrays.edges.T.tolist())
        graph.add_weighted_edges_from(zip(*ends, arrays.weights.tolist(), strict=True))
        return graph

    def _by_number(self, names: list[str]) -> list[int | None]:
        """Read names as positions: from 1 when they run up to the column count and skip 0."""
        spellings = list(map(plain_spelling, names))
        first = int(str(len(self.labels)) in spellings and "0" not in spellings)
        place_of = {str(first + place): place for place in range(len(self.labels))}
        return [place_of.get(spelling) for spelling in spellings]
