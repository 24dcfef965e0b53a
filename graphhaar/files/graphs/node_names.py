"""Matching the nodes that a graph file names to the columns of the signals."""

from collections.abc import Callable, Sequence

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

ErrorAt = Callable[[str, int], ValueError]  # from a cause and the index of the name at fault


class NodeMatcher:
    """Finds the column of each node in the graph file ``path``.

    ``labels`` are the columns' names, or 0, 1, ... when they have none.
    """

    def __init__(self, path: FilePath, signals: Signals) -> None:
        self.path = path
        self._n_samples = len(signals.X)
        columns = signals.columns
        self.labels: Sequence[str | int] = range(columns) if isinstance(columns, int) else columns
        names = list(map(str, self.labels))
        self._spellings = set(map(plain_spelling, names))
        # The header 0, 1, 2, ... that pandas writes by default says no more than none.
        self._names = [] if names == list(map(str, range(len(names)))) else names
        self.have_names = bool(self._names)

    def is_name(self, name: str) -> bool:
        return plain_spelling(name) in self._spellings

    def count_names(self, names: Sequence[str]) -> int:
        """How many of ``names`` are columns; 0 when so few are that it may be chance."""
        count = sum(map(self.is_name, set(names)))
        needed = min(len(names), len(self.labels)) / 2 if self._names else len(self.labels) - 1
        return count if count >= needed else 0

    def require_count(self, count: int) -> np.ndarray:
        """The columns of ``count`` nodes that have no names, and so come in the columns' order."""
        if count != len(self.labels):
            cause = f"the graph has {count} nodes, but the signals have {len(self.labels)} columns."
            raise file_error(self.path, cause + self._transposed_hint(count))
        return np.arange(count)

    def match_list(
        self, names: list[str], error_at: ErrorAt | None = None, may_have_more: bool = False
    ) -> np.ndarray:
        """The columns of nodes that are listed once each.

        With ``may_have_more``, a list longer than the columns is a catalogue: its others get -1.
        """
        if (repeated := first_repeated(names)) is not None:
            second = names.index(repeated, names.index(repeated) + 1)
            raise (error_at or self._error)(f"node {repeated!r} is listed twice.", second)
        if not self._names and None in self._by_number(names):
            return self.require_count(len(names))
        if may_have_more and len(names) > len(self.labels) and self.count_names(names):
            places = places_by_name(names, self._names)
            extra = [name for name, place in zip(names, places, strict=True) if place is None]
            warn_about(
                self.path,
                f"{len(extra)} nodes have no column in the signals and are left out: "
                f"{some_of(extra)}.",
            )
            self._warn_of_absent(places)
            return np.array([-1 if place is None else place for place in places])
        return self.match_mentions(names, error_at)

    def match_mentions(self, mentions: list[str], error_at: ErrorAt | None = None) -> np.ndarray:
        """The column of each mention of a node; a node without a column is an error."""
        names = list(dict.fromkeys(mentions))
        are_positions = len(names) == len(self.labels) and as_positions(names) is not None
        is_by_name = self._names and any(map(self.is_name, names))
        if are_positions and None in places_by_name(names, self._names):
            is_by_name = not set(names).isdisjoint(self._names)  # as in order_by_name
        places = places_by_name(names, self._names) if is_by_name else self._by_number(names)
        if unknown := [name for name, place in zip(names, places, strict=True) if place is None]:
            columns = some_of(self._names) if self._names else f"0 to {len(self.labels) - 1}"
            raise (error_at or self._error)(
                f"node {unknown[0]!r} is not among the columns of the signals, {columns} "
                f"({len(unknown)} of {len(names)} nodes are not)."
                + self._transposed_hint(len(names)),
                mentions.index(unknown[0]),
            )
        if self._names and not (is_by_name or are_positions):
            warn_about(
                self.path, "no node is named like a column, so the numbers are read as positions."
            )
        self._warn_of_absent(places)
        column_of = dict(zip(names, places, strict=True))
        return np.array([column_of[name] for name in mentions], dtype=np.int64)

    def graph_like(self, graph: nx.Graph, places: np.ndarray, meaning: Meaning | None) -> nx.Graph:
        """The same graph on the columns, where its node ``i`` is column ``places[i]``."""
        with blaming(self.path):
            arrays = as_arrays(graph, meaning)
        return self.graph(places[arrays.edges], arrays.weights, "weight")

    def graph(self, edges: np.ndarray, values: np.ndarray, meaning: Meaning | None) -> nx.Graph:
        """The simple graph on the columns that has these pairs of column indices as its edges."""
        if meaning is None and looks_like_distances(len(self.labels), edges, values):
            raise file_error(
                self.path,
                "these numbers look like distances, but a weight is closeness. Set the holds "
                "option (--graph-holds) to distances or weights.",
            )
        with blaming(self.path):
            arrays = simple_graph(list(self.labels), edges, values, meaning=meaning or "weight")
        graph = nx.Graph()
        graph.add_nodes_from(self.labels)
        ends = ([self.labels[end] for end in side] for side in arrays.edges.T.tolist())
        graph.add_weighted_edges_from(zip(*ends, arrays.weights.tolist(), strict=True))
        return graph

    def _by_number(self, names: list[str]) -> list[int | None]:
        """Read names as positions: from 1 when they run up to the column count and skip 0."""
        spellings = list(map(plain_spelling, names))
        first = int(str(len(self.labels)) in spellings and "0" not in spellings)
        place_of = {str(first + place): place for place in range(len(self.labels))}
        return [place_of.get(spelling) for spelling in spellings]

    def _warn_of_absent(self, places: list[int | None]) -> None:
        found = set(places)
        if absent := [label for place, label in enumerate(self.labels) if place not in found]:
            warn_about(
                self.path,
                f"{len(absent)} column(s) are not in the graph and become isolated nodes: "
                f"{some_of(as_names(absent))}.",
            )

    def _transposed_hint(self, count: int) -> str:
        is_likely = count == self._n_samples != len(self.labels)
        return " The signals may be transposed: give each sample a row." if is_likely else ""

    def _error(self, cause: str, index: int) -> ValueError:
        return file_error(self.path, cause)
