"""The forms that a ``graph`` parameter takes, as lists and arrays."""

import warnings
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from graphhaar.graphs import Grid, Path, Ring, Sphere, Volume

_CLASSES: dict[str, type] = {  # the first that a graph is an instance of is the one saved
    "Grid": Grid,
    "Path": Path,
    "Ring": Ring,
    "Sphere": Sphere,
    "Volume": Volume,
    "MultiDiGraph": nx.MultiDiGraph,
    "MultiGraph": nx.MultiGraph,
    "DiGraph": nx.DiGraph,
    "Graph": nx.Graph,
}
_ATTRIBUTES_IN_USE = ("pos", "weight")


def networkx_parts(graph: nx.Graph) -> dict[str, Any]:
    place = {node: index for index, node in enumerate(graph)}
    is_multigraph = graph.is_multigraph()
    edges = list(graph.edges(keys=True, data=True) if is_multigraph else graph.edges(data=True))
    return {
        "class": next(name for name, cls in _CLASSES.items() if isinstance(graph, cls)),
        "nodes": list(graph),
        "ends": [[place[edge[end]] for edge in edges] for end in (0, 1)],
        "keys": [edge[2] for edge in edges] if is_multigraph else None,
        "graph_attributes": _by_attribute([graph.graph]),
        "node_attributes": _by_attribute(graph.nodes.values()),
        "edge_attributes": _by_attribute(edge[-1] for edge in edges),
    }


def networkx_graph(parts: dict[str, Any]) -> nx.Graph:
    graph, nodes = _CLASSES[parts["class"]](), parts["nodes"]
    graph.graph.update(_by_owner(parts["graph_attributes"], 1)[0])
    graph.add_nodes_from(zip(nodes, _by_owner(parts["node_attributes"], len(nodes)), strict=True))
    ends = [[nodes[index] for index in places] for places in parts["ends"]]
    keys = [parts["keys"]] if graph.is_multigraph() else []
    attributes = _by_owner(parts["edge_attributes"], len(ends[0]))
    graph.add_edges_from(zip(*ends, *keys, attributes, strict=True))
    return graph


def _by_attribute(owners: Iterable[dict]) -> dict[Any, list[list]]:
    """For each attribute, the places of the nodes or edges that have it, and its values."""
    columns: dict[Any, list[list]] = {}
    for place, attributes in enumerate(owners):
        for key, value in attributes.items():
            places, values = columns.get(key) or columns.setdefault(key, [[], []])
            places.append(place)
            values.append(value)
    for key in list(columns):
        if key not in _ATTRIBUTES_IN_USE and not _is_plain(columns[key][1]):
            warnings.warn(f"The graph's attribute {key!r} holds objects: not saved.", stacklevel=2)
            del columns[key]
    return columns


def _by_owner(columns: dict[Any, list[list]], n_owners: int) -> list[dict]:
    owners: list[dict] = [{} for _ in range(n_owners)]
    for key, (places, values) in columns.items():
        for place, value in zip(places, values, strict=True):
            owners[place][key] = value
    return owners


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    if type(value) is dict:
        return all(map(_is_plain, value.items()))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biufSU"
    return value is None or type(value) in (bool, int, float, str)


def sparse_parts(matrix: Any) -> dict[str, Any]:
    entries = matrix.tocoo()
    return {
        "format": matrix.format,
        "is_array": isinstance(matrix, sparse.sparray),
        "shape": matrix.shape,
        "rows": entries.row,
        "columns": entries.col,
        "values": entries.data,
    }


def sparse_matrix(parts: dict[str, Any]) -> Any:
    """By way of coordinates, the one form whose indices SciPy checks."""
    cls = sparse.coo_array if parts["is_array"] else sparse.coo_matrix
    entries = cls((parts["values"], (parts["rows"], parts["columns"])), parts["shape"])
    return entries.asformat(parts["format"])


def data_frame_parts(table: Any) -> dict[str, Any]:
    return {
        "data": table.to_numpy(),
        "index": table.index.tolist(),
        "columns": table.columns.tolist(),
    }


def data_frame(parts: dict[str, Any]) -> Any:
    import pandas as pd

    index, columns = (pd.Index(parts[axis], tupleize_cols=False) for axis in ("index", "columns"))
    return pd.DataFrame(parts["data"], index, columns)
