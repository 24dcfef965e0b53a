"""The one conversion from a user's graph to arrays."""

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, compress
from operator import methodcaller
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphhaar.graphs.weights import (
    Meaning,
    as_weights,
    find_edge_values,
    looks_like_distances,
    meaning_of,
)
from graphhaar.names import as_names, as_positions, places_by_name


@dataclass(frozen=True, eq=False, repr=False)
class GraphArrays:
    """A simple undirected graph whose nodes are numbered by their place in ``nodes``.

    Attributes
    ----------
    nodes : list
        The labels, in the order of the columns: see :func:`nodes_in_order`.
    edges : ndarray of shape (n_edges, 2), int64
        Distinct pairs ``i < j``, sorted.
    weights : ndarray of shape (n_edges,), float64
        Closeness: a larger weight is a closer tie.
    positions : ndarray of shape (n_nodes, n_dimensions), float64, or None
        A row of NaN for a node without a position; None when no node has one.
    image_shape : tuple of two or three sides, or None
        Set when the nodes, in order, fill a row-major grid of unit spacing. A path is one row.
    is_labelled : bool
        False for a bare matrix, whose ``nodes`` are mere places and never matched by name.
    """

    nodes: list[Hashable]
    edges: np.ndarray
    weights: np.ndarray
    positions: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None
    is_labelled: bool = True

    def __repr__(self) -> str:
        return f"GraphArrays(n_nodes={self.n_nodes}, n_edges={len(self.edges)})"

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    def adjacency(self) -> sparse.csr_array:
        """Return the symmetric matrix of weights, with a stored entry for each edge."""
        rows, columns = np.concatenate([self.edges, self.edges[:, ::-1]]).T
        shape = (self.n_nodes, self.n_nodes)
        return sparse.csr_array((np.tile(self.weights, 2), (rows, columns)), shape=shape)

    def with_isolated(self, labels: Iterable[Hashable]) -> "GraphArrays":
        """Return the graph with ``labels`` appended as nodes without edges or positions."""
        labels = list(labels)
        if not labels:
            return self
        positions = self.positions
        if positions is not None:
            positions = np.pad(positions, [(0, len(labels)), (0, 0)], constant_values=np.nan)
        return replace(self, nodes=self.nodes + labels, positions=positions, image_shape=None)

    def take(self, order: ArrayLike) -> "GraphArrays":
        """Return the same graph with node ``order[i]`` in place ``i``."""
        order = np.asarray(order, dtype=np.int64)
        if not np.array_equal(np.sort(order), np.arange(self.n_nodes)):
            raise ValueError(f"order must hold each of the {self.n_nodes} node indices once.")
        graph = simple_graph(
            [self.nodes[index] for index in order.tolist()],
            np.argsort(order)[self.edges],
            self.weights,
            None if self.positions is None else self.positions[order],
        )
        return replace(graph, is_labelled=self.is_labelled)


def as_arrays(graph: Any, meaning: Meaning | None = None) -> GraphArrays:
    """Convert a networkx graph or an adjacency matrix, leaving it unchanged.

    The graph is read as undirected and simple: self-loops are dropped, and edges that join the
    same two nodes become one with the largest of their weights. Nodes numbered 0 to n - 1 come in
    that order, and others in the order of ``list(graph)``.

    Parameters
    ----------
    graph : networkx graph, square array, sparse matrix, DataFrame or GraphArrays
        From networkx come the node attribute ``"pos"`` and the edge attribute ``"weight"``
        (default 1), or else one with a name such as ``"Weight"``, ``"length"`` or ``"dist_km"``.
        In a matrix, zero means no edge. A DataFrame's columns label the nodes.
    meaning : {"weight", "distance"}, optional
        What the edges' numbers are: a weight is closeness, and a distance ``d`` becomes the weight
        ``1 / (1 + d / median)``. Both are finite and not negative. By default the name of the
        attribute, or of a DataFrame's axis, decides. A matrix without one holds weights, and is
        refused if it looks like a table of distances.

    Examples
    --------
    >>> arrays = as_arrays(nx.DiGraph([("b", "a"), ("a", "b"), ("a", "c"), ("c", "c")]))
    >>> arrays.nodes, arrays.edges.tolist()
    (['b', 'a', 'c'], [[0, 1], [1, 2]])
    """
    if meaning not in (None, "weight", "distance"):
        raise ValueError(f"meaning must be 'weight' or 'distance', got {meaning!r}.")
    if isinstance(graph, GraphArrays):
        return graph
    if isinstance(graph, nx.Graph):
        return _from_networkx(graph, meaning)
    if hasattr(graph, "columns") and hasattr(graph, "loc"):
        return _from_data_frame(graph, meaning)
    return _from_matrix(graph, None, meaning)


def nodes_in_order(nodes: Iterable[Hashable]) -> list[Hashable]:
    """The node of each column: node ``i`` if the nodes are 0 to n - 1, else the order given.

    >>> nodes_in_order(nx.Graph([(2, 0), (0, 1)])), nodes_in_order(nx.Graph([(3, 1), (1, 2)]))
    ([0, 1, 2], [3, 1, 2])
    """
    nodes = list(nodes)
    order = _order_by_number(nodes)
    return nodes if order is None else [nodes[index] for index in order.tolist()]


def _order_by_number(nodes: list[Hashable]) -> np.ndarray | None:
    # Text is a name even if it spells a number: the header "2,0,1" of a file lists its columns.
    numbers = None if nodes and isinstance(nodes[0], str) else as_positions(nodes)
    return None if numbers is None else np.argsort(numbers)


def _from_networkx(graph: nx.Graph, meaning: Meaning | None) -> GraphArrays:
    nodes = nodes_in_order(graph)
    edges, attributes = _edges_and_attributes(graph, nodes)
    values, named = _edge_values(nodes, edges, attributes, graph.graph.get("edge_default", {}))
    meaning = (meaning or named) if named else "weight"
    return simple_graph(nodes, edges, values, node_positions(graph, nodes), meaning)


def _edges_and_attributes(graph: nx.Graph, nodes: list[Hashable]) -> tuple[np.ndarray, list[dict]]:
    place = dict(zip(nodes, range(len(nodes)), strict=True)).__getitem__
    if graph.is_multigraph():
        listed = list(graph.edges(data=True))
        ends = np.array([(place(first), place(second)) for first, second, _ in listed], np.int64)
        return ends.reshape(-1, 2), [attributes for _, _, attributes in listed]
    # Iterators that run in C read the adjacency several times as fast as a loop over the edges.
    around = dict(graph.adjacency())
    degrees = np.fromiter(map(len, around.values()), np.int64)
    first = np.fromiter(map(place, around), np.int64).repeat(degrees)
    second = np.fromiter(map(place, chain.from_iterable(around.values())), np.int64)
    is_kept = (first <= second) | graph.is_directed()
    attributes = chain.from_iterable(map(methodcaller("values"), around.values()))
    return np.column_stack([first, second])[is_kept], list(compress(attributes, is_kept.tolist()))


def _edge_values(
    nodes: list[Hashable], edges: np.ndarray, attributes: list[dict], defaults: dict
) -> tuple[np.ndarray, Meaning | None]:
    """The edges' numbers and what their name means. ``defaults`` are those of a GraphML file."""
    keys = list(dict.fromkeys(chain(chain.from_iterable(attributes), defaults)))
    keys = [key for key in keys if meaning_of(key) and _is_numeric(key, [defaults, *attributes])]
    if (found := find_edge_values(keys)) is None:
        return np.ones(len(edges)), None
    key, meaning = keys[found[0]], found[1]
    values, is_given = np.ones(len(edges)), np.zeros(len(edges), bool)
    for index, own in enumerate(attributes):
        if key in own or key in defaults:
            value = own[key] if key in own else defaults[key]
            try:
                values[index], is_given[index] = float(value), True
            except (TypeError, ValueError):
                first, second = (nodes[end] for end in edges[index])
                raise ValueError(
                    f"The {key} of edge ({first!r}, {second!r}) is {value!r}, not a number."
                ) from None
    if meaning == "distance" and (is_known := is_given & np.isfinite(values)).any():
        values[~is_given] = np.median(values[is_known])  # 1 means nothing without a unit
    return values, meaning


def _is_numeric(key: Hashable, attributes: list[dict]) -> bool:
    """Not so ``weight_class="heavy"``. In ``weight`` itself, a word is a mistake to report."""
    for own in attributes:
        with suppress(KeyError, TypeError, ValueError):
            float(own[key])
            return True
    return key == "weight"


def node_positions(graph: nx.Graph, nodes: list[Hashable] | None = None) -> np.ndarray | None:
    """The ``"pos"`` of the nodes, as in :attr:`GraphArrays.positions`."""
    position_of = dict(iter(graph.nodes(data="pos")))
    given = list(map(position_of.get, nodes or nodes_in_order(graph)))
    placed = [index for index, position in enumerate(given) if position is not None]
    if not placed:
        return None
    try:
        points = np.array([given[index] for index in placed], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f'The "pos" of every node must hold the same count of numbers: {error}'
        ) from None
    positions = np.full((len(given), points[0].size), np.nan)
    positions[placed] = points.reshape(len(placed), -1)
    positions[~np.isfinite(positions).all(axis=1)] = np.nan
    return None if np.isnan(positions).all() else positions


def _from_data_frame(table: Any, meaning: Meaning | None) -> GraphArrays:
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"The adjacency table names node {repeated!r} twice.")
    if not meaning and (found := find_edge_values([table.index.name, table.columns.name])):
        meaning = found[1]
    nodes = table.columns.tolist()
    if len(table) == len(nodes):
        rows = order_of_rows(as_names(table.index), as_names(nodes))
        table = table if rows is None else table.iloc[rows]
    graph = _from_matrix(table, nodes, meaning)
    return graph if (order := _order_by_number(nodes)) is None else graph.take(order)


def order_of_rows(rows: list[str], columns: list[str]) -> list[int] | None:
    """The row of each column of an adjacency table; None if the rows are in order already."""
    places = places_by_name(columns, rows)
    found = [place for place in places if place is not None]
    if len(found) == len(columns):
        return found
    if as_positions(rows) is None and as_positions(columns) is None and found:
        raise ValueError(f"Node {columns[places.index(None)]!r} has a column but no row.")
    return None


def _from_matrix(matrix: Any, nodes: list[Hashable] | None, meaning: Meaning | None) -> GraphArrays:
    if not sparse.issparse(matrix):
        try:
            matrix = np.asarray(matrix, dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError(
                "graph must be a networkx graph or an adjacency matrix of numbers, "
                f"got a {type(matrix).__name__} that is neither."
            ) from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"An adjacency matrix must be square, got shape {matrix.shape}.")
    entries = sparse.coo_array(matrix, dtype=np.float64, copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    edges = np.column_stack([entries.row, entries.col]).astype(np.int64)
    if meaning is None and looks_like_distances(matrix.shape[0], edges, entries.data):
        raise ValueError(
            "This matrix looks like distances, but a weight is closeness. Say which it holds: "
            'pass graphhaar.graphs.as_arrays(matrix, "distance") or as_arrays(matrix, "weight").'
        )
    labels = nodes or list(range(matrix.shape[0]))
    graph = simple_graph(labels, edges, entries.data, meaning=meaning or "weight")
    return replace(graph, is_labelled=nodes is not None)


def simple_graph(
    nodes: list[Hashable],
    edges: np.ndarray,
    weights: np.ndarray,
    positions: np.ndarray | None = None,
    meaning: Meaning = "weight",
) -> GraphArrays:
    """Drop self-loops, check the weights or make them of distances, merge parallel edges, sort."""
    is_link = edges[:, 0] != edges[:, 1]
    edges = edges[is_link]
    weights = as_weights(nodes, edges, weights[is_link], meaning)
    keys = np.minimum(*edges.T) * len(nodes) + np.maximum(*edges.T)
    keys, merged_into = np.unique(keys, return_inverse=True)
    largest = np.zeros(len(keys))
    np.maximum.at(largest, merged_into, weights)
    edges = np.column_stack(np.divmod(keys, len(nodes)))
    return GraphArrays(nodes, edges, largest, positions, _image_shape(positions))


def _image_shape(positions: np.ndarray | None) -> tuple[int, ...] | None:
    """Recognise a full row-major unit grid or volume along the axes, whichever way they point."""
    if positions is None or positions.shape[1] not in (2, 3) or np.isnan(positions).any():
        return None
    # Towards the last node, so that all must lie to one side of the first.
    extents = positions[-1] - positions[0]
    offsets = (positions - positions[0]) * np.where(extents < 0, -1, 1)
    sides = np.round(np.abs(extents)) + 1
    if math.prod(sides.tolist()) != len(positions):
        return None
    axes = np.arange(len(sides))
    moving = axes[sides > 1]
    axes[sides > 1] = moving[np.argsort(-(offsets[:, moving] > 0.5).argmax(axis=0))]
    if len(sides) == 2 and len(moving) == 1:
        axes = axes[::-1]  # a single row runs along x, and a single column along y
    shape = tuple(int(side) for side in sides[axes])
    sites = np.indices(shape).reshape(len(shape), -1).T
    return shape if np.abs(offsets[:, axes] - sites).max() <= 1e-6 else None
