"""The graph of a file of signals, from a shape's name or from any form of graph file."""

import re
from typing import Literal

import networkx as nx
import numpy as np

from graphhaar import graphs
from graphhaar.checks.names import some_of
from graphhaar.files.arrays import is_array_file, read_arrays, shapes_of
from graphhaar.files.graphs import edges
from graphhaar.files.graphs.coordinates import coordinate_columns, link_points, read_points
from graphhaar.files.graphs.graphml import read_graphml
from graphhaar.files.graphs.meshes import MESH_ENDINGS, read_mesh
from graphhaar.files.graphs.node_names import NodeMatcher
from graphhaar.files.signals import Signals
from graphhaar.files.sources import FilePath, ending, file_error, read_text
from graphhaar.files.tables.delimited import TextTable
from graphhaar.files.tables.opening import is_text_file, open_table
from graphhaar.files.tables.table import Table
from graphhaar.graphs.weights import Meaning, meaning_of

_END_NAMES = ({"source", "from", "src"}, {"target", "to", "dst"})
_MEANINGS: dict[str | None, Meaning] = {"weights": "weight", "distances": "distance"}
_METRICS: dict[str | None, str] = {"xy": "euclidean", "latlon": "haversine"}


def read_graph(
    source: FilePath,
    signals: Signals,
    *,
    holds: Literal["weights", "distances", "xy", "latlon"] | None = None,
    n_neighbors: int = 8,
    radius: float | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    noun: str = "column",
) -> nx.Graph:
    """Read the graph that ``signals`` lie on.

    The graph has a node for each column of ``signals.X``, in the same order and under the same
    name. Nodes match columns by name, or by position where either side has no names. A column that
    the file lacks becomes an isolated node, with a warning.

    Parameters
    ----------
    source : str or path
        ``"ring"``, ``"path"`` or ``"grid:ROWSxCOLUMNS"``; a ``.graphml`` file; a mesh in
        ``.obj``, ``.ply``, ``.off`` or ``.gii``; an adjacency matrix in ``.npy``, ``.npz``,
        ``.mat`` or ``.mtx``; or a table of edges, of adjacency, or of coordinates under the names
        ``x``, ``y`` (and ``z``) or ``latitude``, ``longitude``.
    holds : {"weights", "distances", "xy", "latlon"}, optional
        What the numbers are, where the file does not name them.
    n_neighbors, radius
        For coordinates, as in :func:`graphhaar.graph_from_coordinates`.
    decimal, encoding
        As for :func:`read_signals`, which gives the ``signals``.
    noun : str
        What messages call the place of a node in the signals' file.
    """
    if holds not in (None, *_MEANINGS, *_METRICS):
        raise ValueError(f"holds must be 'weights', 'distances', 'xy' or 'latlon', got {holds!r}.")
    nodes, meaning = NodeMatcher(source, signals, noun), _MEANINGS.get(holds)
    linking = {"n_neighbors": n_neighbors, "radius": radius}
    is_graphml = ending(source) in (".graphml", ".xml")
    if holds in _METRICS and (is_array_file(source) or is_graphml):
        raise file_error(source, "only a table can hold coordinates without names.")
    if isinstance(source, str) and re.fullmatch(r"ring|path|grid(:.*)?", source, re.IGNORECASE):
        graph = _named_shape(source.lower(), signals, nodes)
    elif is_graphml:
        graph = read_graphml(source, nodes, meaning)
    elif ending(source) in MESH_ENDINGS:
        graph = read_mesh(source, nodes, encoding)
    elif is_array_file(source):
        graph = _read_matrix(source, nodes, meaning)
    elif not is_text_file(source):
        graph = _read_table(open_table(source, decimal), nodes, holds, linking)
    elif edges.is_networkx_edge_list(text := read_text(source, encoding)):
        graph = edges.read_networkx_edge_list(text, nodes, meaning)
    else:
        graph = _read_table(TextTable(source, text, decimal), nodes, holds, linking)
    if isinstance(signals.columns, list) and signals.n_categories:  # those lie nowhere
        graph.add_nodes_from(signals.columns[-signals.n_categories :])
    return graph


def _read_table(table: Table, nodes: NodeMatcher, holds: str | None, linking: dict) -> nx.Graph:
    # The names of an adjacency table or of a first edge may well be "x" and "y", or "to".
    first, meaning = table.head[0], _MEANINGS.get(holds)
    names = ["" if nodes.is_name(cell) else cell.lower() for cell in first]
    ends = [next((i for i, name in enumerate(names) if name in end), -1) for end in _END_NAMES]
    if -1 not in ends:
        table.parse(True, ends)
        return edges.read_edge_list(table, nodes, ends, meaning)
    has_header = table.has_header or not any(table.is_number(c) or nodes.is_name(c) for c in first)
    if coordinates := coordinate_columns(names) or _unnamed_coordinates(table, nodes, holds):
        columns, metric = coordinates
        has_header = has_header or bool(coordinate_columns(names))
        points, places = read_points(table, nodes, columns, metric, has_header)
        if lost := [str(nodes.labels[i]) for i in places[np.isnan(points).any(axis=1)] if i >= 0]:
            message = f"{len(lost)} node(s) lack a coordinate and get no edges: {some_of(lost)}."
            table.warn(message)
        return link_points(nodes, places, points, metric, **linking)
    if not meaning_of(names[-1]) and edges.is_adjacency(table, nodes):
        return edges.read_adjacency(table, nodes, meaning)
    return _read_unnamed_edges(table, nodes, has_header, meaning)


def _named_shape(name: str, signals: Signals, nodes: NodeMatcher) -> nx.Graph:
    if name in ("ring", "path"):
        graph = (graphs.Ring if name == "ring" else graphs.Path)(len(nodes.labels))
    elif size := re.fullmatch(r"grid:(\d+)[x×](\d+)", name):
        rows, columns = map(int, size.groups())
        if signals.X.shape[1:3] == (rows, columns):
            return graphs.Grid(rows, columns)
        nodes.require_count(rows * columns)
        graph = graphs.Grid(rows, columns)
    else:
        raise file_error(name, "write a grid as grid:ROWSxCOLUMNS, such as grid:28x28.")
    return nx.relabel_nodes(graph, dict(enumerate(nodes.labels)))


def _read_matrix(path: FilePath, nodes: NodeMatcher, meaning: Meaning | None) -> nx.Graph:
    arrays = read_arrays(path)
    names = [name for name, array in arrays.items() if np.ndim(array) > 1]
    names = [name for name in names if arrays[name].shape == (len(nodes.labels),) * 2] or names
    if len(names) != 1:
        cause = f"one array must have a row and a column for each node; found {shapes_of(arrays)}."
        raise file_error(path, cause)
    return edges.from_matrix(arrays[names[0]], [], nodes, meaning or meaning_of(names[0]))


def _unnamed_coordinates(
    table: Table, nodes: NodeMatcher, holds: str | None
) -> tuple[list[int], str] | None:
    """The columns of coordinates, which follow the nodes' names if there are any."""
    if holds not in _METRICS:
        return None
    most = 2 if holds == "latlon" else 3
    firsts = [row[0] for row in table.head[1:]]
    is_named = all(map(nodes.is_name, firsts)) or not all(map(table.is_number, firsts))
    counts_up = firsts == [str(row + 2) for row in range(len(firsts))]
    start = int(table.width > most or (table.width == 3 and (is_named or counts_up)))
    if not 2 <= table.width - start <= most:
        raise table.error(f"its {table.width} columns are not a node's name and its coordinates.")
    return list(range(start, table.width)), _METRICS[holds]


def _read_unnamed_edges(
    table: Table, nodes: NodeMatcher, has_header: bool, meaning: Meaning | None
) -> nx.Graph:
    first = table.head[0]
    has_index = not first[0] and sum(map(nodes.is_name, first)) <= 3  # as pandas writes it
    has_header, ends = has_header or has_index, [1, 2] if has_index else [0, 1]
    if is_wide_enough := table.width > ends[1]:
        table.parse(has_header, ends)
        if not meaning and _may_be_points(table, nodes, ends):
            raise table.error(
                "with a row for each node, this may be coordinates or edges. Name the columns (x, "
                "y or latitude, longitude or source, target), or set the holds option "
                "(--graph-holds) to xy, latlon, weights or distances."
            )
    if not is_wide_enough or (table.width > 3 and not has_header):
        raise table.error(
            f"{table.n_rows} rows of {table.width} cells are neither an edge list, a square "
            "adjacency table, nor coordinates under a header with x, y or latitude, longitude."
        )
    return edges.read_edge_list(table, nodes, ends, meaning)


def _may_be_points(table: Table, nodes: NodeMatcher, ends: list[int]) -> bool:
    """Whether there is a row for each node, and it is not plainly an edge of a ring or a tree."""
    count = len(nodes.labels)
    if table.n_rows != count or count < 4:
        return False
    firsts, seconds = (set(table.distinct(end)[0]) for end in ends)
    if not all(map(table.is_number, seconds)):
        return False
    is_list_of_nodes = table.width > ends[1] + 1 and len(firsts) == count
    return firsts != seconds if is_list_of_nodes else len(firsts | seconds) != count
