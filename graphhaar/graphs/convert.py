"""The one conversion from a user's graph to arrays."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from graphhaar.checks.names import (
    as_names,
    as_positions,
    nodes_in_order,
    order_by_number,
    places_by_name,
)
from graphhaar.graphs.from_networkx import (
    node_positions,
    read_edges,
)
from graphhaar.graphs.meshes import as_mesh, is_mesh
from graphhaar.graphs.weights import (
    Meaning,
    as_weights,
    find_edge_values,
    looks_like_distances,
)


@dataclass(frozen=True, eq=False, repr=False)
class GraphArrays:
    """A simple undirected graph whose nodes are numbered by their place in ``nodes``.

    Attributes
    ----------
    nodes : list
        The labels, in the order of the columns: see :func:`as_arrays`.
    edges : ndarray of shape (n_edges, 2), int64
        Distinct pairs ``i < j``, sorted.
    weights : ndarray of shape (n_edges,), float64
        Closeness: the larger the weight, the closer the nodes.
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
    """Convert a networkx graph, an adjacency matrix or a mesh, leaving it unchanged.

    The graph is read as undirected and simple: self-loops are dropped, and edges that join the
    same two nodes become one with the largest of their weights. Nodes numbered 0 to n - 1 come in
    that order, and others in the order in which they were added.

    Parameters
    ----------
    graph : networkx graph, square array, sparse matrix, DataFrame, mesh or GraphArrays
        From networkx come the node attribute ``"pos"`` and the edge attribute ``"weight"``
        (default 1), or else one with a name such as ``"Weight"``, ``"length"`` or ``"dist_km"``.
        In a matrix, zero means no edge. A DataFrame's columns label the nodes. A mesh is one of
        nilearn or trimesh, or a tuple of the arrays ``(vertices, faces)``.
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
    if is_mesh(graph):
        mesh = as_mesh(graph)
        nodes: list[Hashable] = list(range(len(mesh.vertices)))
        arrays = simple_graph(nodes, mesh.edges(), np.ones(mesh.faces.size), mesh.vertices)
        return replace(arrays, is_labelled=False)
    return _from_matrix(graph, None, meaning)


def _from_networkx(graph: nx.Graph, meaning: Meaning | None) -> GraphArrays:
    nodes = nodes_in_order(graph)
    edges, values, named = read_edges(graph, nodes)
    meaning = (meaning or named) if named else "weight"
    return simple_graph(nodes, edges, values, node_positions(graph, nodes), meaning)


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
    return graph if (order := order_by_number(nodes)) is None else graph.take(order)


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
                "graph must be a networkx graph or an adjacency matrix of numbers, or a mesh; "
                f"got a {type(matrix).__name__} that is none of them."
            ) from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"An adjacency matrix must be square, got shape {matrix.shape}.")
    rows = sparse.coo_array(matrix, dtype=np.float64, copy=True).tocsr()
    rows.sum_duplicates()  # row by row, which is much quicker than sorting all entries
    rows.eliminate_zeros()
    entries = rows.tocoo()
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
