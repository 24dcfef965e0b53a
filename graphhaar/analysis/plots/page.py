"""Where each node of a graph goes on a flat page."""

from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial import KDTree

from graphhaar.geometry import layout_graph
from graphhaar.graphs import GraphArrays

_FEWEST_TO_COVER = 500
_N_PIVOTS = 30
_MOST_NODES_TO_RELAX = 250  # relaxing is quadratic in the nodes


class Page(NamedTuple):
    points: np.ndarray  # (n_nodes, 2)
    spacing: float  # between near points
    is_globe: bool  # a sphere, mapped to the ellipse from (-2, -1) to (2, 1)
    is_placed: np.ndarray  # False for the nodes that have no position and are set apart

    def drawable(self, edges: np.ndarray) -> np.ndarray:
        """A mask of the edges that lead neither to a node set apart nor over the globe's seam."""
        widths = np.ptp(self.points[edges, 0], axis=1)
        heights = np.abs(self.points[edges, 1]).mean(axis=1).clip(max=1)
        crosses_seam = self.is_globe & (widths > 2 * np.sqrt(1 - heights**2))
        return self.is_placed[edges].all(axis=1) & ~crosses_seam

    def globe_image(self) -> np.ndarray | None:
        """The nearest node to each pixel of the map, if nodes cover a globe densely."""
        if not self.is_globe or len(self.points) < _FEWEST_TO_COVER or not self.is_placed.all():
            return None
        y, x = np.mgrid[1:-1:300j, -2:2:600j]
        distances, nearest = KDTree(self.points).query(np.dstack([x, y]))
        return nearest if distances[np.hypot(x / 2, y) < 1].max() < 6 * self.spacing else None


def on_page(graph: GraphArrays) -> Page:
    """Flatten the graph's positions, or lay it out from its edges if it has none."""
    if not graph.n_nodes:
        raise ValueError("The graph has no nodes to draw.")
    positions = _from_edges(graph) if graph.positions is None else graph.positions
    is_placed = ~np.isnan(positions[:, 0])
    given = positions[is_placed]
    is_globe = given.shape[1] == 3 and np.allclose(np.linalg.norm(given, axis=1), 1, atol=1e-3)
    flat = _equal_area_map(given) if is_globe else _in_plane(given)
    spacing = _spacing(flat)

    points = np.empty((graph.n_nodes, 2))
    points[is_placed] = flat
    left, bottom = (-2, -1) if is_globe else flat.min(axis=0)
    per_row = max(8, int((flat[:, 0].max() - left) / spacing) + 1)
    rows, columns = np.divmod(np.arange(graph.n_nodes - len(flat)), per_row)
    points[~is_placed] = (left, bottom) + spacing * np.column_stack([columns, -2.5 - rows])
    return Page(points, spacing, is_globe, is_placed)


def _equal_area_map(vectors: np.ndarray) -> np.ndarray:
    """Hammer's projection, with (1, 0, 0) in the centre and (0, 0, 1) at the top."""
    x, y, z = vectors.T
    half_longitude, ring = np.arctan2(y, x) / 2, np.hypot(x, y)
    scale = np.sqrt(1 + ring * np.cos(half_longitude))
    return np.column_stack([2 * ring * np.sin(half_longitude), z]) / scale[:, None]


def _in_plane(points: np.ndarray) -> np.ndarray:
    """Two coordinates: the given ones, or the first principal components of more."""
    if points.shape[1] > 2:
        centred = points - points.mean(axis=0)
        return centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]
    return np.pad(points, [(0, 0), (0, 2 - points.shape[1])])


def _spacing(points: np.ndarray) -> float:
    """The usual distance between neighbouring points, held to sizes that make visible dots."""
    points = np.unique(points, axis=0)
    extent = np.ptp(points, axis=0).max() or 1.0
    usual = np.median(KDTree(points).query(points, k=[2, 3])[0].mean(axis=1))
    return float(np.clip(usual, extent / np.clip(8 * np.sqrt(len(points)), 60, None), extent / 14))


def _from_edges(graph: GraphArrays) -> np.ndarray:
    """The line, ring, plane or sphere that fits the graph; a picture is owed even if none does."""
    layout = layout_graph(graph)
    if layout is not None and layout.placed.all():
        return layout.positions
    return _lay_out(graph.adjacency())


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
    squares = np.square(hops).T
    axes, spreads, _ = np.linalg.svd(
        squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean(),
        full_matrices=False,
    )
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
