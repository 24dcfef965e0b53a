"""How much of a true graph a partition has found."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphhaar.checks.names import as_names, order_by_name
from graphhaar.graphs import as_arrays
from graphhaar.scattering.pairing.partition import Partition


def connectivity(partition: Partition, graph: Any, active: ArrayLike | None = None) -> np.ndarray:
    """Return the share of the partition's sets that are connected in ``graph``, at each level.

    Parameters
    ----------
    partition : Partition
    graph : networkx graph or adjacency matrix
        Matched with the partition by name, or by position if one of them has no names.
    active : array-like, optional
        A mask of the partition's nodes, or their numbers. The others are removed from each set
        first. Above level 0, a set left with fewer than two nodes is not counted.

    Returns
    -------
    ndarray of shape (partition.depth + 1,)
        NaN at a level where no set is counted.

    Examples
    --------
    >>> from graphhaar import Path
    >>> connectivity(Partition(4, [[(0, 3), (1, 2)], [(0, 1)]]), Path(4))
    array([1. , 0.5, 1. ])
    """
    connected, counted = count_connected(partition, graph, active).T
    shares = np.divide(connected, counted, out=np.full(len(counted), np.nan), where=counted > 0)
    shares[0] = 1
    return shares


def count_connected(
    partition: Partition, graph: Any, active: ArrayLike | None = None
) -> np.ndarray:
    """Return a row (connected sets, counted sets) for each level of :func:`connectivity`."""
    graph, n_nodes = as_arrays(graph), partition.n_nodes
    order = order_by_name(partition.names, as_names(graph.nodes) if graph.is_labelled else None)
    if order is None and graph.n_nodes != n_nodes:
        raise ValueError(f"The graph has {graph.n_nodes} nodes, but the partition has {n_nodes}.")
    is_active = as_mask(active, n_nodes)
    edges = graph.edges if order is None else order[graph.edges]
    edges = edges[is_active[edges].all(axis=1)]

    counts = [(is_active.sum(), is_active.sum())]
    for level in range(1, partition.depth + 1):
        labels = partition.labels(level)
        inner = edges[labels[edges[:, 0]] == labels[edges[:, 1]]]
        links = sparse.coo_array((np.ones(len(inner)), tuple(inner.T)), (n_nodes, n_nodes))
        pieces = connected_components(links, directed=False)[1]
        labels = labels[is_active]
        n_pieces = np.bincount(labels[np.unique(pieces[is_active], return_index=True)[1]])
        is_counted = np.bincount(labels) > 1
        counts.append(((n_pieces[is_counted] == 1).sum(), is_counted.sum()))
    return np.array(counts)


def as_mask(active: ArrayLike | None, n_nodes: int) -> np.ndarray:
    if active is None:
        return np.ones(n_nodes, bool)
    active = np.ravel(active)
    if active.dtype == bool and len(active) == n_nodes:
        return active
    if active.dtype == bool or not np.isin(active, np.arange(n_nodes)).all():
        raise ValueError(
            f"active must be a mask of {n_nodes} booleans, or node numbers below that."
        )
    return np.isin(np.arange(n_nodes), active)
