"""Positions for drawing a graph that has none."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from graphhaar.geometry import layout_graph
from graphhaar.geometry.domains import LINE, PLANE, RING, SPHERE
from graphhaar.geometry.from_edges.embedding import inner_products
from graphhaar.graphs import GraphArrays

_N_PIVOTS = 30
_MOST_NODES_TO_RELAX = 250  # relaxing is quadratic in the nodes
_DRAWN_AS_FOUND = (LINE, RING, PLANE, SPHERE)


def positions_from_edges(graph: GraphArrays) -> np.ndarray:
    """The line, ring, plane or sphere that fits the graph; a picture is owed even if none does.

    Isolated nodes get NaN, unless there are no others.
    """
    is_linked = np.isin(np.arange(graph.n_nodes), graph.edges) | (not len(graph.edges))
    layout = layout_graph(graph)
    if layout is not None and layout.domain in _DRAWN_AS_FOUND and layout.placed[is_linked].all():
        return layout.positions
    positions = np.full((graph.n_nodes, 2), np.nan)
    positions[is_linked] = _lay_out(graph.adjacency()[is_linked][:, is_linked])
    return positions


def _lay_out(adjacency: sparse.csr_array) -> np.ndarray:
    """Each connected part on its own, with edges of about unit length; then all on shelves."""
    adjacency.data[:] = 1
    labels = connected_components(adjacency, directed=False)[1]
    parts = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    points = np.zeros((len(labels), 2))
    for nodes in parts:
        if len(nodes) > 1:
            part = _lay_out_connected(adjacency[nodes][:, nodes])
            points[nodes] = part - (part[:, 0].min(), part[:, 1].max())

    boxes = np.array([np.abs(points[nodes]).max(axis=0) + 1 for nodes in parts])
    shelf_width = max(boxes[:, 0].max(), 1.3 * np.sqrt(boxes.prod(axis=1).sum()))
    left = top = bottom = 0.0
    for index in np.argsort(-boxes[:, 1], kind="stable"):
        width, height = boxes[index]
        if left + width > shelf_width:
            left, top = 0.0, bottom
        points[parts[index]] += left, top
        left, bottom = left + width, min(bottom, top - height)
    return points


def _lay_out_connected(adjacency: sparse.csr_array) -> np.ndarray:
    """Classical scaling of the hops to a few far-apart pivots, then Kamada-Kawai if it is small."""
    n_nodes = adjacency.shape[0]
    hops, nearest = [], np.full(n_nodes, np.inf)
    for _ in range(min(_N_PIVOTS, n_nodes)):
        hops.append(shortest_path(adjacency, "D", indices=nearest.argmax()))
        nearest = np.minimum(nearest, hops[-1])
    axes, spreads, _ = np.linalg.svd(inner_products(np.transpose(hops)), full_matrices=False)
    points = _with_unit_edges(axes[:, :2] * np.sqrt(spreads[:2]), adjacency)
    if 2 < n_nodes <= _MOST_NODES_TO_RELAX:
        # Nodes with the same neighbours start on one spot, where no force would part them.
        start = points + np.random.default_rng(0).normal(scale=0.05, size=points.shape)
        relaxed = nx.kamada_kawai_layout(nx.Graph(adjacency), pos=dict(enumerate(start)))
        points = _with_unit_edges(np.array(list(relaxed.values())), adjacency)
    return points


def _with_unit_edges(points: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
    first, second = adjacency.nonzero()
    return points / np.linalg.norm(points[first] - points[second], axis=1).mean()
