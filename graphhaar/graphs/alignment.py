"""Lines up the columns of signals with the nodes of a graph."""

import warnings
from typing import Any

import numpy as np

from graphhaar.checks.names import as_names, order_by_name, some_of
from graphhaar.graphs.convert import GraphArrays, as_arrays


def align_with_graph(
    signals: np.ndarray, columns: list[str] | None, graph: GraphArrays
) -> tuple[np.ndarray | None, GraphArrays]:
    """Return the column of each node (``None`` if they are in order already), and the graph.

    Columns that the graph lacks become isolated nodes after its own.
    """
    order = order_by_name(columns, as_names(graph.nodes) if graph.is_labelled else None)
    if order is None or columns is None:
        if signals.shape[1] != graph.n_nodes:
            raise ValueError(
                f"The graph has {graph.n_nodes} nodes, but X has {signals.shape[1]} columns."
                + (" Is X transposed?" if len(signals) == graph.n_nodes else "")
                + (" Channels go on the last axis." if signals.shape[2] == graph.n_nodes else "")
            )
        return None, graph
    if extra := [columns[index] for index in order[graph.n_nodes :]]:
        warnings.warn(
            f"{len(extra)} column(s) are not in the graph and become isolated nodes: "
            f"{some_of(extra)}.",
            stacklevel=3,
        )
    return (None if (np.diff(order) == 1).all() else order), graph.with_isolated(extra)


def graph_on_columns(
    graph: Any, signals: np.ndarray, columns: list[str] | None
) -> GraphArrays | None:
    """A user's graph, if any, with its nodes in the order of the signals' second axis."""
    if graph is None:
        return None
    order, arrays = align_with_graph(np.atleast_3d(signals), columns, as_arrays(graph))
    return arrays if order is None else arrays.take(np.argsort(order))
