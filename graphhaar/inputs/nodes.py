"""Matching a graph's nodes to the rows of their features, and to their labels."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphhaar.checks.names import as_names, first_repeated, places_by_name, some_of
from graphhaar.graphs import GraphArrays, as_arrays


def read_nodes(graph: Any, X: Any) -> tuple[GraphArrays, Any]:
    """The graph with its nodes in the order of the rows, and the rows as a table of any width."""
    if graph is None:
        raise ValueError("An answer for each node needs a graph: pass it as the first argument.")
    graph = as_arrays(graph)
    if X is None:
        return graph, np.empty((graph.n_nodes, 0))
    if isinstance(X, pd.Series):
        X = X.to_frame()
    if isinstance(X, pd.DataFrame):
        if graph.is_labelled and _has_names(X, graph.nodes):
            return _in_order_of(graph, X.index.tolist()), X
    elif not sparse.issparse(X):
        X = np.ma.filled(X.astype(float), np.nan) if np.ma.isMaskedArray(X) else np.asarray(X)
    X = X.reshape(-1, 1) if X.ndim == 1 else X
    if X.ndim != 2 or X.shape[0] != graph.n_nodes:
        raise ValueError(
            f"X must have a row for each of the graph's {graph.n_nodes:,} nodes, but has the shape "
            f"{X.shape}. Keep the rows of unlabelled nodes, and mark those in y. For another "
            "graph, use predict(X, graph=...); to cross-validate, graphhaar.validate."
        )
    return graph, X


def by_node(
    y: Any, graph: GraphArrays, X: Any, name: str = "y", usual: float = np.nan
) -> np.ndarray:
    """An entry for each node. A dict or a Series goes by name, and gives the others ``usual``."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    nodes = X.index.tolist() if isinstance(X, pd.DataFrame) else graph.nodes
    if isinstance(X, pd.DataFrame) and graph.is_labelled and not _is_like(y, X):
        nodes = graph.nodes
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, pd.Series) and (y.index.tolist() == nodes or not _has_names(y, nodes)):
        y = y.to_numpy()
    if isinstance(y, Mapping | pd.Series):
        keys = list(y.keys())
        places = places_of(keys, nodes)
        if strangers := as_names(keys[i] for i in np.flatnonzero(places < 0)):
            raise ValueError(f"{name} names nodes that the graph lacks: {some_of(strangers)}.")
        entries = np.full(len(nodes), usual, object)
        entries[places] = [entry for _, entry in y.items()]
        return entries
    entries = np.asarray(y, object if isinstance(y, list | tuple) else None)
    if np.ma.isMaskedArray(y):
        entries = np.where(np.ma.getmaskarray(y), np.nan, entries.astype(object))
    if entries.shape not in [(len(nodes),), (len(nodes), 1)]:
        raise ValueError(
            f"{name} must have one entry for each of the {len(nodes):,} nodes, but has the shape "
            f"{entries.shape}. Give NaN where there is none, or pass a dict by node."
        )
    return entries.ravel()


def places_of(wanted: Sequence[Hashable], nodes: Sequence[Hashable]) -> np.ndarray:
    """The place of each among ``nodes``, or -1."""
    if wanted == nodes[: len(wanted)]:
        return np.arange(len(wanted))
    names = as_names(wanted)
    if (name := first_repeated(names)) is not None:
        raise ValueError(f"Node {name!r} is listed more than once.")
    places = places_by_name(names, as_names(nodes))
    return np.array([-1 if place is None else place for place in places], np.intp)


def _is_like(y: Any, X: pd.DataFrame) -> bool:
    return isinstance(y, pd.Series | pd.DataFrame) and y.index.equals(X.index)


def _has_names(table: pd.Series | pd.DataFrame, nodes: list[Hashable]) -> bool:
    """The index 0, 1, 2, ... is no names, unless some nodes are called so."""
    if not table.index.equals(pd.RangeIndex(len(table))):
        return True
    return bool((places_of(list(range(len(table))), nodes) >= 0).any())


def _in_order_of(graph: GraphArrays, rows: list[Hashable]) -> GraphArrays:
    places = places_of(rows, graph.nodes)
    is_new = places < 0
    if len(lacking := np.setdiff1d(np.arange(graph.n_nodes), places)):
        raise ValueError(
            f"X has no row for {len(lacking):,} node(s): "
            f"{some_of(as_names(graph.nodes[node] for node in lacking[:9]))}. Its index must name "
            "the nodes; a row of NaN will do. To match by position, pass an array."
        )
    if is_new.any():
        new = [rows[row] for row in np.flatnonzero(is_new)]
        message = f"{len(new):,} row(s) are not in the graph, and count as nodes without edges"
        warnings.warn(f"{message}: {some_of(as_names(new))}.", stacklevel=5)
        places[is_new] = graph.n_nodes + np.arange(len(new))
        graph = graph.with_isolated(new)
    return graph if (np.diff(places) == 1).all() else graph.take(places)
