"""The one conversion from a user's graph to arrays."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse


@dataclass(frozen=True, eq=False, repr=False)
class GraphArrays:
    """A simple undirected graph whose nodes are numbered by their place in ``nodes``.

    Attributes
    ----------
    nodes : list
        The labels, in the order of ``list(graph)``.
    edges : ndarray of shape (n_edges, 2), int64
        Distinct pairs ``i < j``, sorted.
    weights : ndarray of shape (n_edges,), float64
        Closeness: a larger weight is a closer tie.
    positions : ndarray of shape (n_nodes, n_dimensions), float64, or None
        A row of NaN for a node without a position; None when no node has one.
    image_shape : (rows, columns) or None
        Set when the nodes, in order, fill a row-major grid of unit spacing. A path is one row.
    is_labelled : bool
        False for a bare matrix, whose ``nodes`` are mere places and never matched by name.
    """

    nodes: list[Hashable]
    edges: np.ndarray
    weights: np.ndarray
    positions: np.ndarray | None = None
    image_shape: tuple[int, int] | None = None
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


def as_arrays(graph: Any) -> GraphArrays:
    """Convert a networkx graph or an adjacency matrix, leaving it unchanged.

    The graph is read as undirected and simple: self-loops are dropped, and edges that join the
    same two nodes become one with the largest of their weights.

    Parameters
    ----------
    graph : networkx graph, square array, sparse matrix, DataFrame or GraphArrays
        From networkx come the edge attribute ``"weight"`` (default 1) and the node attribute
        ``"pos"``. In a matrix, zero means no edge. A DataFrame's columns label the nodes.
        A weight is closeness, so it is finite and not negative.

    Examples
    --------
    >>> arrays = as_arrays(nx.DiGraph([("b", "a"), ("a", "b"), ("a", "c"), ("c", "c")]))
    >>> arrays.nodes, arrays.edges.tolist()
    (['b', 'a', 'c'], [[0, 1], [1, 2]])
    """
    if isinstance(graph, GraphArrays):
        return graph
    if isinstance(graph, nx.Graph):
        return _from_networkx(graph)
    if hasattr(graph, "columns") and hasattr(graph, "loc"):
        return _from_data_frame(graph)
    return _from_matrix(graph)


def _from_networkx(graph: nx.Graph) -> GraphArrays:
    nodes = list(graph)
    place = {node: index for index, node in enumerate(nodes)}
    ends: list[int] = []
    weights = []
    for first, second, weight in graph.edges(data="weight", default=1.0):
        ends += place[first], place[second]
        try:
            weights.append(float(weight))
        except (TypeError, ValueError):
            raise ValueError(
                f"The weight of edge ({first!r}, {second!r}) is {weight!r}, not a number."
            ) from None
    edges = np.array(ends, dtype=np.int64).reshape(-1, 2)
    return simple_graph(nodes, edges, np.array(weights), node_positions(graph))


def node_positions(graph: nx.Graph) -> np.ndarray | None:
    """The ``"pos"`` of the nodes, as in :attr:`GraphArrays.positions`."""
    given = [position for _, position in graph.nodes(data="pos")]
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


def _from_data_frame(table: Any) -> GraphArrays:
    nodes = table.columns.tolist()
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"The adjacency table names node {repeated!r} twice.")
    # As text, because a table read from a file has integer row labels under a text header.
    row_of = {str(label): row for row, label in enumerate(table.index)}
    if len(table) == len(nodes) and row_of.keys() == set(map(str, nodes)):
        table = table.iloc[[row_of[str(node)] for node in nodes]]
    return _from_matrix(table, nodes)


def _from_matrix(matrix: Any, nodes: list[Hashable] | None = None) -> GraphArrays:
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
    graph = simple_graph(nodes or list(range(matrix.shape[0])), edges, entries.data)
    return replace(graph, is_labelled=nodes is not None)


def simple_graph(
    nodes: list[Hashable],
    edges: np.ndarray,
    weights: np.ndarray,
    positions: np.ndarray | None = None,
) -> GraphArrays:
    """Drop self-loops, check the weights, merge parallel edges and sort."""
    is_link = edges[:, 0] != edges[:, 1]
    edges, weights = edges[is_link], weights[is_link]
    if (invalid := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        first, second = (nodes[index] for index in edges[invalid[0]])
        raise ValueError(
            f"The weight of edge ({first!r}, {second!r}) is {weights[invalid[0]]}. "
            "A weight is closeness, so it must be finite and not negative."
        )
    keys = np.minimum(*edges.T) * len(nodes) + np.maximum(*edges.T)
    keys, merged_into = np.unique(keys, return_inverse=True)
    largest = np.zeros(len(keys))
    np.maximum.at(largest, merged_into, weights)
    edges = np.column_stack(np.divmod(keys, len(nodes)))
    return GraphArrays(nodes, edges, largest, positions, _image_shape(positions))


def _image_shape(positions: np.ndarray | None) -> tuple[int, int] | None:
    """Recognise a full row-major unit grid along the axes, whichever way they point."""
    if positions is None or positions.shape[1] != 2 or np.isnan(positions).any():
        return None
    n_nodes = len(positions)
    offsets = np.abs(positions - positions[0])
    if n_nodes > 2 and offsets[1, 0] < offsets[1, 1] and offsets[-1, 0] > 0.5:
        offsets = offsets[:, ::-1]  # given as (row, column)
    n_columns = round(offsets[-1, 0]) + 1
    if n_nodes % n_columns:
        return None
    rows, columns = np.divmod(np.arange(n_nodes), n_columns)
    fills_grid = np.allclose(offsets, np.column_stack([columns, rows]), rtol=0, atol=1e-6)
    # Equal distances from the first node are not enough: all must lie to one side of it.
    is_one_sided = np.allclose(np.ptp(positions, axis=0), np.abs(positions[-1] - positions[0]))
    return (n_nodes // n_columns, n_columns) if fills_grid and is_one_sided else None
