"""Graph files that list edges: as rows of a table, or as the cells of an adjacency table."""

import ast
import re
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from graphhaar.checks.names import first_repeated
from graphhaar.files.graphs.node_names import NodeMatcher
from graphhaar.files.sources import blaming, file_error
from graphhaar.files.tables.cells import is_numeral, is_word
from graphhaar.files.tables.table import Table
from graphhaar.graphs.convert import order_of_rows
from graphhaar.graphs.weights import Meaning, find_edge_values, meaning_of

_NODE = r"(\(.*?\)|[^\s,;|]+)"
_NETWORKX_EDGE = re.compile(rf"{_NODE}[\s,;|]+{_NODE}[\s,;|]+(\{{.*\}})")


def read_edge_list(
    table: Table, nodes: NodeMatcher, ends: list[int], meaning: Meaning | None
) -> nx.Graph:
    """The edges of a table that is parsed, with ``ends`` as text."""
    others = [column for column in range(table.width) if column not in ends]
    numeric = [
        c for c in others if c > max(ends) and any(table.is_number(r[c]) for r in table.head)
    ]
    if table.names and (found := find_edge_values(table.names[column] for column in others)):
        values, meaning = _not_negative(table, [others[found[0]]]), meaning or found[1]
    elif not table.names and others or meaning and len(numeric) == 1:
        values = _not_negative(table, numeric or others)
    else:
        for column in numeric:
            table.warn("it is not read. Name it weight or distance.", column=column)
        values, meaning = np.ones(table.n_rows), "weight"
    mentions = np.column_stack([table.text(end) for end in ends]).ravel().tolist()
    return nodes.graph(nodes.match_mentions(mentions).reshape(-1, 2), values.ravel(), meaning)


def is_networkx_edge_list(text: str) -> bool:
    """The default of ``networkx.write_edgelist``, whose lines end in a dictionary."""
    return text.rstrip().endswith("}") and not text.lstrip().startswith("{")


def read_networkx_edge_list(text: str, nodes: NodeMatcher, meaning: Meaning | None) -> nx.Graph:
    graph = nx.MultiGraph()
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            try:
                (edge,) = _NETWORKX_EDGE.findall(re.sub(r"np\.\w+\((.*?)\)", r"\1", line))
                graph.add_edges_from([(*edge[:2], dict(ast.literal_eval(edge[2])))])
            except (ValueError, SyntaxError, TypeError):
                cause = "it is not two nodes and a dictionary of plain values."
                raise file_error(nodes.path, cause, f"line {number}") from None
    return nodes.graph_like(graph, nodes.match_mentions(list(graph)), meaning)


def is_adjacency(table: Table, nodes: NodeMatcher) -> bool:
    n_rows, width = table.n_rows, table.width
    n_entries = sum(is_numeral(cell) or cell in ("", "-") for cell in table.head[-1])
    if abs(n_rows - width) > 1 or 2 * n_entries <= width:
        return False
    # Two or three edges make a square too, but hardly a symmetric one of the right size.
    size = len(nodes.labels)
    square = [row[-size:] for row in table.head[-size:]]
    return width > 3 or (min(n_rows, width) >= size and square == np.transpose(square).tolist())


def read_adjacency(table: Table, nodes: NodeMatcher, meaning: Meaning | None) -> nx.Graph:
    """Names may stand above the numbers and beside them. Other columns of words are notes."""
    (first, *rest), shape = table.head, f"{table.n_rows} by {table.width}"
    below = list(zip(*rest, strict=True))
    texts = [c for c, cells in enumerate(below) if any(map(is_word, cells))]
    texts = [c for c in texts if not any(map(is_numeral, below[c]))]
    name_column = max(texts, key=lambda c: sum(map(nodes.is_name, below[c])), default=0)
    aside = {name_column, *texts}
    corner, top = first[name_column], [cell for c, cell in enumerate(first) if c not in aside]
    # Names that are numbers show by the shape: they make the table a row longer or a column wider.
    n_more_rows = table.n_rows - len(top)
    could_be_ids = not is_numeral(corner) or len(top) == len(nodes.labels)
    are_names = not any(map(is_numeral, top)) or (could_be_ids and not first_repeated(top))
    has_header = n_more_rows > 1 or (n_more_rows == 1 and are_names) or all(map(is_word, top))
    has_row_names = bool(texts) or n_more_rows < 1 + has_header
    table.parse(has_header, aside if has_row_names else [])
    columns = [c for c in range(table.width) if not (has_row_names and c in aside)]
    row_names = table.text(name_column).tolist() if has_row_names else []
    names = [first[column] for column in columns] if has_header else row_names
    if table.n_rows != len(columns) or (first_repeated(names) and all(map(is_numeral, names))):
        raise table.error(f"an adjacency table is square, not {shape}. Has it totals?")
    for column in aside - {name_column}:
        table.warn("it is left out, as it holds text.", column=column)
    with blaming(table.path):
        order = order_of_rows(row_names, names) if has_header and has_row_names else None
    matrix = _not_negative(table, columns, gaps=True)[order or slice(None)]
    is_gap, is_between = np.isnan(matrix), ~np.eye(len(matrix), dtype=bool)
    if is_gap.any() and (is_gap == is_between).any():  # other than on the whole diagonal
        if (matrix[is_between] == 0).any():  # where 0 says no edge, a gap is a lost number
            table.numbers(columns)  # which raises the error
        table.warn("its empty cells are read as no edge.")
    meaning = meaning or (meaning_of(corner) if has_header and has_row_names else None)
    return from_matrix(np.nan_to_num(matrix), names, nodes, meaning)


def from_matrix(
    matrix: Any, names: list[str], nodes: NodeMatcher, meaning: Meaning | None
) -> nx.Graph:
    if matrix.shape != matrix.shape[:1] * 2 or matrix.dtype.kind not in "biuf":
        cause = f"an adjacency matrix is a square of numbers, not {matrix.dtype} {matrix.shape}."
        raise file_error(nodes.path, cause)
    places = nodes.match_list(names) if names else nodes.require_count(matrix.shape[0])
    first, second, values = sparse.find(sparse.coo_array(matrix, dtype=np.float64))
    return nodes.graph(places[np.column_stack([first, second])], values, meaning)


def _not_negative(table: Table, columns: list[int], gaps: bool = False) -> np.ndarray:
    values = table.numbers(columns, gaps=gaps)
    if (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        raise table.error("a weight or a distance cannot be negative.", row, columns[column])
    return values
