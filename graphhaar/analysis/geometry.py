"""How close a learned graph, and its layout, come to the true ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import orthogonal_procrustes

from graphhaar.analysis.connected_sets import as_mask
from graphhaar.checks.names import as_names, order_by_name, places_by_name
from graphhaar.geometry import layout_graph
from graphhaar.geometry.positions import layout_positions
from graphhaar.graphs import GraphArrays, as_arrays


class EdgeScores(NamedTuple):
    """The share of learned edges that are true, and the share of true edges that were learned."""

    precision: float
    recall: float


def edge_scores(learned: Any, true: Any, active: ArrayLike | None = None) -> EdgeScores:
    """Return the precision and the recall of the learned edges; NaN for a share of no edges.

    Parameters
    ----------
    learned, true : networkx graph or adjacency matrix
        Nodes are matched by label, or by their order if one graph only numbers them.
    active : boolean mask or indices over the nodes of ``learned``, optional
        Only edges between active nodes count.

    Examples
    --------
    >>> import networkx as nx
    >>> edge_scores(nx.path_graph(4), nx.cycle_graph(4))
    EdgeScores(precision=1.0, recall=0.75)
    """
    learned = as_arrays(learned)
    true = _in_order_of(learned, as_arrays(true))
    is_active = as_mask(active, learned.n_nodes)
    found, wanted = (
        graph.edges[is_active[graph.edges].all(axis=1)] @ [graph.n_nodes, 1]
        for graph in (learned, true)
    )
    n_shared = len(np.intersect1d(found, wanted))
    return EdgeScores(*(n_shared / len(keys) if len(keys) else np.nan for keys in (found, wanted)))


def position_error(learned: Any, true: Any) -> np.ndarray:
    """Return each node's distance from its true position, after the best alignment.

    Signals cannot tell a layout from its mirror image, nor give its place, turn or size. So a
    line or a plane is first moved by the similarity with the least squared error, and errors are
    in the true graph's units. A ring or a sphere is rotated or reflected, and errors are in
    radians. If only the true graph is round, errors are straight distances at radius 1.

    Parameters
    ----------
    learned, true : networkx graph
        With a ``"pos"`` on their nodes; a true graph without any is laid out from its edges.
        Nodes are matched by label, or by their order if one graph only numbers them.

    Returns
    -------
    ndarray of shape (n_nodes,)
        In the order of ``learned``; NaN where either graph gives no position.

    Examples
    --------
    >>> from graphhaar import Path, learn_graph
    >>> walks = np.random.default_rng(0).standard_normal((200, 50)).cumsum(axis=1)
    >>> float(position_error(learn_graph(walks), Path(50)).max().round(6))
    0.0
    """
    learned = as_arrays(learned)
    true = _in_order_of(learned, as_arrays(true))
    if (target := layout_graph(true)) is None:
        raise ValueError("The true graph lies on no line, ring, plane or sphere.")
    errors = np.full(learned.n_nodes, np.nan)
    if learned.positions is None:
        return errors
    both = target.placed & ~np.isnan(learned.positions[:, 0])
    if not both.any():
        return errors
    points = learned.positions[both]
    found = layout_positions(points)
    if found and found.domain.is_round and found.domain == target.domain:
        errors[both] = _angles_after_rotation(found.positions, target.positions[both])
    else:
        errors[both] = _distances_after_similarity(points, target.positions[both])
    return errors


def _in_order_of(learned: GraphArrays, true: GraphArrays) -> GraphArrays:
    if learned.n_nodes != true.n_nodes:
        raise ValueError(
            f"The learned graph has {learned.n_nodes} nodes, but the true one has {true.n_nodes}."
        )
    names, true_names = as_names(learned.nodes), as_names(true.nodes)
    try:
        order = order_by_name(true_names, names)
    except ValueError:
        if None not in (places := places_by_name(names, true_names)):
            raise
        raise ValueError(f"The true graph has no node {names[places.index(None)]!r}.") from None
    return true if order is None else true.take(order)


def _angles_after_rotation(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    rotation, _ = orthogonal_procrustes(points, targets)
    chords = np.linalg.norm(points @ rotation - targets, axis=1)
    return 2 * np.arcsin(np.minimum(chords / 2, 1))


def _distances_after_similarity(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    width = max(points.shape[1], targets.shape[1])
    points, targets = (
        np.pad(each - each.mean(axis=0), [(0, 0), (0, width - each.shape[1])])
        for each in (points, targets)
    )
    rotation, overlap = orthogonal_procrustes(points, targets)
    scale = overlap / max(np.sum(points**2), 1e-300)
    return np.linalg.norm(scale * points @ rotation - targets, axis=1)
