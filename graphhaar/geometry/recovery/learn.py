"""Learn a graph on the columns of unlabelled signals."""

from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from graphhaar.checks.arrays import column_names, require_finite
from graphhaar.geometry.from_edges.edges import ends, select
from graphhaar.geometry.from_edges.stress import distances
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.recovery.recover import MOST_NODES, recover
from graphhaar.graphs.neighbors import nearby_pairs
from graphhaar.inputs.signals import check_signals

_WEAKEST = 0.01  # the weight of an edge that only the layout suggests


def learn_graph(X: Any, *, random_state: Any = 0, n_jobs: int | None = None) -> nx.Graph:
    """Find which columns are neighbours and, if the signals have a geometry, where they lie.

    Each column is regressed, with non-negative weights ``w``, on the 24 that correlate best with
    it. Columns ``i`` and ``j`` are linked with strength √(w_ij w_ji). The edges are laid out on a
    line, a ring, a plane or a sphere, which then decides who is next to whom.
    Neither labels nor the order of the columns play a part.

    Parameters
    ----------
    X : array or DataFrame of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
        At most 16,384 nodes. Each may have its own offset and scale.
    random_state : int, Generator, RandomState or None, default 0
    n_jobs : int, optional
        Threads; the result does not depend on it.

    Returns
    -------
    networkx.Graph
        A node for each column, named as in a DataFrame, with a ``"pos"`` if it could be placed.
        Edges have the strength as their ``"weight"``. ``graph["layout"]`` is ``"line"``,
        ``"ring"``, ``"plane"``, ``"sphere"`` or None, and ``graph["fit"]`` says how well it fits,
        from 0 to 1.

    Examples
    --------
    >>> walks = np.random.default_rng(0).standard_normal((200, 50)).cumsum(axis=1)
    >>> graph = learn_graph(walks)
    >>> graph.graph["layout"], sorted(graph[7])
    ('line', [6, 8])
    """
    signals = check_signals(X, finite=False)
    n_nodes = signals.shape[1]
    if n_nodes > MOST_NODES:
        raise ValueError(
            f"learn_graph compares all pairs of columns, so it takes at most {MOST_NODES:,}; got "
            f"{n_nodes:,}. If their positions are known, use graph_from_coordinates."
        )
    require_finite(signals, column_names(X))
    labels = list(X.columns) if hasattr(X, "columns") else list(range(n_nodes))
    if len(set(labels)) < n_nodes:
        repeated = next(label for label in labels if labels.count(label) > 1)
        raise ValueError(f"Columns name the nodes, but several are called {repeated!r}.")

    edges, layout = recover(signals, random_state, n_jobs)
    graph = nx.Graph(layout=layout and layout.kind, fit=layout.fit if layout else 0.0)
    graph.add_nodes_from(labels)
    if layout:
        edges = _reconciled(edges, layout)
        for node in np.flatnonzero(layout.placed):
            graph.nodes[labels[node]]["pos"] = tuple(layout.positions[node].tolist())
    upper = sparse.triu(edges).tocoo()
    graph.add_weighted_edges_from(
        (labels[first], labels[second], weight)
        for first, second, weight in zip(upper.row, upper.col, upper.data.tolist(), strict=True)
    )
    return graph


def _reconciled(edges: sparse.csr_array, layout: Layout) -> sparse.csr_array:
    """Drop the edges between placed nodes that lie apart, and link those that lie near."""
    placed = np.flatnonzero(layout.placed)
    # Of duplicates, which share a place, only one is linked to the nodes round it.
    points, distinct = np.unique(layout.positions[placed], axis=0, return_index=True)
    radius = 1 if layout.domain.is_flat and not np.any(points % 1) else None  # whole sites
    n_neighbors = 2 if layout.domain.dimension == 1 else 8
    first, second = placed[distinct][nearby_pairs(points, n_neighbors, radius)].T
    near = sparse.csr_array((np.ones(len(first)), (first, second)), shape=edges.shape)
    near += near.T
    is_apart = distances(layout.positions, *ends(edges), is_round=False) > 0
    return edges.multiply(near).maximum(_WEAKEST * near) + select(edges, ~is_apart)
