"""The graph of a file of signals, from a shape's name or from any form of graph file."""

import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from graphhaar import graphs
from graphhaar.datasets.files.arrays import is_array_file, read_arrays
from graphhaar.datasets.files.columns import first_repeated, places_by_name
from graphhaar.datasets.files.coordinates import coordinate_columns, link_points, read_points
from graphhaar.datasets.files.node_names import NodeMatcher
from graphhaar.datasets.files.signals import Signals
from graphhaar.datasets.files.tables import FilePath, Table, as_number, file_error
from graphhaar.graphs.weights import closeness

_END_NAMES = ({"source", "from", "src"}, {"target", "to", "dst"})
_WEIGHT_NAMES = {"weight", "weights", "w", "closeness", "similarity", "strength"}
_LENGTH_NAMES = {"distance", "dist", "length", "cost"}


def read_graph(
    source: FilePath,
    signals: Signals,
    *,
    n_neighbors: int = 8,
    radius: float | None = None,
    decimal: str | None = None,
) -> nx.Graph:
    """Read the graph that ``signals`` lie on.

    Nodes match columns by name, or by position where either side has no names. A column that the
    file lacks becomes an isolated node, with a warning.

    Parameters
    ----------
    source : str or path
        ``"ring"``, ``"path"`` or ``"grid:ROWSxCOLUMNS"``; a ``.graphml`` file; a ``.npy`` adjacency
        matrix; or delimited text that holds an edge list, an adjacency table, or coordinates under
        the names ``x``, ``y`` (and ``z``) or ``latitude``, ``longitude``.
    signals : Signals
        From :func:`read_signals`.
    n_neighbors, radius
        For coordinates, as in :func:`graphhaar.graph_from_coordinates`.
    decimal : {".", ","}, optional
        The decimal mark. By default the file decides.

    Returns
    -------
    networkx.Graph
        One node for each column of ``signals.X``, in the same order and under the same name.

    Raises
    ------
    ValueError
        One line that names the file, the place and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from graphhaar.datasets import read_signals
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rooms, doors = pathlib.Path(folder, "rooms.csv"), pathlib.Path(folder, "doors.csv")
    ...     _ = rooms.write_text("hall,attic,cellar\\n19.5,12.0,9.5\\n")
    ...     _ = doors.write_text("from,to\\ncellar,hall\\nattic,hall\\n")
    ...     graph = read_graph(doors, read_signals(rooms))
    >>> list(graph.edges)
    [('hall', 'attic'), ('hall', 'cellar')]
    """
    nodes = NodeMatcher(source, signals)
    if isinstance(source, str) and re.fullmatch(r"ring|path|grid(:.*)?", source, re.IGNORECASE):
        return _named_shape(source.lower(), signals, nodes)
    if Path(source).suffix.lower() in (".graphml", ".xml"):
        return _read_graphml(source, nodes)
    if is_array_file(source):
        matrix, _ = read_arrays(source)
        return _from_adjacency(source, matrix, [], nodes)

    table = Table(source, decimal)
    if all(line.rstrip().endswith("}") for line in table.lines):
        return _read_networkx_edges(table, nodes)
    # The names of an adjacency table or of a first edge may well be "x" and "y", or "to".
    names = ["" if nodes.is_name(cell) else cell.lower() for cell in table.head[0]]
    ends = [next((i for i, name in enumerate(names) if name in end), -1) for end in _END_NAMES]
    if -1 not in ends:
        return _read_edges(table, nodes, ends, has_header=True)
    if coordinates := coordinate_columns(names):
        columns, metric = coordinates
        points, places = read_points(table, nodes, columns, metric)
        return link_points(source, nodes, places, points, metric, n_neighbors, radius)
    if names[-1] not in _WEIGHT_NAMES | _LENGTH_NAMES and _is_adjacency(table, nodes):
        return _read_adjacency(table, nodes)
    return _read_unnamed_edges(table, nodes)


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


def _read_graphml(path: FilePath, nodes: NodeMatcher) -> nx.Graph:
    try:
        graph = nx.read_graphml(path)
    except OSError as error:
        raise file_error(path, f"{error.strerror}.") from None
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise file_error(path, f"this is not valid GraphML: {error}.") from None
    # igraph and Gephi number the nodes, and keep their names in an attribute.
    namings = [[str(name) for _, name in graph.nodes(data=key)] for key in ("name", "label")]
    places = nodes.match_list(max(list(graph), *namings, key=nodes.count_names))
    arrays = _as_arrays(path, graph)
    result = nodes.graph(places[arrays.edges], arrays.weights)

    keys = sorted({key for _, attributes in graph.nodes(data=True) for key in attributes})
    if coordinates := coordinate_columns([key.lower() for key in keys]):
        columns, metric = coordinates
        cells = [[str(graph.nodes[node].get(keys[i])) for i in columns] for node in graph]
        points = np.array([[as_number(cell) for cell in row] for row in cells])
        placed = link_points(path, nodes, places, points, metric, n_neighbors=1)
        nx.set_node_attributes(result, nx.get_node_attributes(placed, "pos"), "pos")
    return result


def _read_networkx_edges(table: Table, nodes: NodeMatcher) -> nx.Graph:
    """The default of ``networkx.write_edgelist``, whose lines end in a dictionary."""
    try:
        graph = nx.parse_edgelist(table.lines, create_using=nx.MultiGraph)
    except TypeError as error:
        raise table.error(error) from None
    arrays = _as_arrays(table.path, graph)
    return nodes.graph(nodes.match_mentions(list(graph))[arrays.edges], arrays.weights)


def _read_unnamed_edges(table: Table, nodes: NodeMatcher) -> nx.Graph:
    first = table.head[0]
    has_index = not first[0] and sum(map(nodes.is_name, first)) <= 3  # as pandas writes it
    has_header = has_index or not any(table.is_number(c) or nodes.is_name(c) for c in first)
    if table.width < 2 + has_index or (table.width > 3 and not has_header):
        raise table.error(
            f"{len(table.lines)} rows of {table.width} cells are neither an edge list, a square "
            "adjacency table, nor coordinates under a header with x, y or latitude, longitude."
        )
    return _read_edges(table, nodes, [1, 2] if has_index else [0, 1], has_header)


def _read_edges(table: Table, nodes: NodeMatcher, ends: list[int], has_header: bool) -> nx.Graph:
    table.parse(has_header, ends)
    weights = _edge_weights(table, ends)
    mentions = [name for pair in zip(*map(table.text, ends), strict=True) for name in pair]
    places = nodes.match_mentions(
        mentions, lambda cause, i: table.error(cause, i // 2, ends[i % 2])
    )
    return nodes.graph(places.reshape(-1, 2), weights)


def _edge_weights(table: Table, ends: list[int]) -> np.ndarray:
    for column in range(table.width):
        words = set(re.split(r"[\W_]+", table.names[column].lower())) if table.names else {"weight"}
        if column not in ends and words & (_WEIGHT_NAMES | _LENGTH_NAMES):
            values = _not_negative(table, [column])[:, 0]
            return closeness(values) if words & _LENGTH_NAMES else values
    for column in range(max(ends) + 1, table.width):
        if any(table.is_number(row[column]) for row in table.head):
            table.warn("it is not read, because it is not named weight or distance.", column)
    return np.ones(len(table.lines))


def _is_adjacency(table: Table, nodes: NodeMatcher) -> bool:
    n_rows, width = len(table.lines), table.width
    if abs(n_rows - width) > 1 or 2 * sum(map(table.is_number, table.head[-1])) <= width:
        return False
    # Two or three edges make a square too, but hardly a symmetric one of the right size.
    size = len(nodes.labels)
    square = [row[-size:] for row in table.head[-size:]]
    return width > 3 or (min(n_rows, width) >= size and square == np.transpose(square).tolist())


def _read_adjacency(table: Table, nodes: NodeMatcher) -> nx.Graph:
    """Names make the table one row longer, one column wider, or both."""
    n_rows, (corner, *top) = len(table.lines), table.head[0]
    could_be_ids = not table.is_number(corner) or len(top) == len(nodes.labels)
    are_names = not any(map(table.is_number, top)) or (could_be_ids and not first_repeated(top))
    has_both = n_rows == table.width and are_names
    has_row_names = has_both or n_rows < table.width
    table.parse(has_both or n_rows > table.width, [0] if has_row_names else [])
    row_names = table.text(0) if has_row_names else []
    names = table.names[has_row_names:] if table.names else row_names
    if first_repeated(names) and all(map(table.is_number, names)):
        raise table.error(f"an adjacency table is square, not {n_rows} by {table.width}.")
    matrix = _not_negative(table, list(range(has_row_names, table.width)))
    if has_both:
        rows = places_by_name(names, row_names)
        if None not in rows:
            matrix = matrix[np.array(rows)]
        elif row_names != list(map(str, range(len(names)))):  # the index that pandas writes
            raise table.error(f"node {names[rows.index(None)]!r} has a column but no row.")
    return _from_adjacency(table.path, matrix, names, nodes)


def _from_adjacency(
    path: FilePath, matrix: np.ndarray, names: list[str], nodes: NodeMatcher
) -> nx.Graph:
    arrays = _as_arrays(path, matrix)
    places = nodes.match_list(names) if names else nodes.require_count(len(matrix))
    return nodes.graph(places[arrays.edges], arrays.weights)


def _not_negative(table: Table, columns: list[int]) -> np.ndarray:
    values = table.numbers(columns)
    if values.min() < 0:
        row, column = np.argwhere(values < 0)[0]
        raise table.error("a weight or a distance cannot be negative.", row, columns[column])
    return values


def _as_arrays(path: FilePath, graph: Any) -> graphs.GraphArrays:
    try:
        return graphs.as_arrays(graph)
    except ValueError as error:
        raise file_error(path, error) from None
