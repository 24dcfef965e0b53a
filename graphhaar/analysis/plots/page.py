"""Where each node of a graph goes on a flat page."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from graphhaar.analysis.plots.from_edges import positions_from_edges
from graphhaar.analysis.plots.projection import flatten
from graphhaar.geometry.spacing import spacing as usual_spacing
from graphhaar.graphs import GraphArrays

_FEWEST_TO_COVER = 500
_MOST_ROOM_APART = 0.2  # the height of the nodes set apart, as a share of the picture's width


class Page(NamedTuple):
    points: np.ndarray  # (n_nodes, 2)
    spacing: float  # between near points
    is_globe: bool  # a sphere, mapped to the ellipse from (-2, -1) to (2, 1)
    panels: np.ndarray  # the slice of a volume that each node is in, else 0; -1 if set apart
    spacing_apart: float  # between the nodes that have no position and are set apart
    is_scalp: bool  # seen from above, with the top of the head at (0, 0)

    @property
    def is_placed(self) -> np.ndarray:
        return self.panels >= 0

    def spacings(self) -> np.ndarray:
        """The room that each node has for its dot."""
        return np.where(self.is_placed, self.spacing, min(self.spacing, self.spacing_apart))

    def drawable(self, edges: np.ndarray) -> np.ndarray:
        """A mask of the edges that stay within one panel, and do not cross the globe's seam."""
        widths = np.ptp(self.points[edges, 0], axis=1)
        heights = np.abs(self.points[edges, 1]).mean(axis=1).clip(max=1)
        crosses_seam = self.is_globe & (widths > 2 * np.sqrt(1 - heights**2))
        first, second = self.panels[edges].T
        return (first == second) & (first >= 0) & ~crosses_seam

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
    positions = positions_from_edges(graph) if graph.positions is None else graph.positions
    is_placed = ~np.isnan(positions[:, 0])
    flat, is_globe, placed_panels, is_scalp = flatten(positions[is_placed])
    spacing = _spacing(flat)

    # However many nodes are set apart, the others keep most of the picture.
    n_apart = graph.n_nodes - len(flat)
    left, bottom = (-2, -1) if is_globe else flat.min(axis=0)
    width = max(flat[:, 0].max() - left, np.ptp(flat[:, 1]), 8 * spacing)
    step = min(3 * spacing, width * np.sqrt(_MOST_ROOM_APART / max(n_apart, 1)))
    rows, columns = np.divmod(np.arange(n_apart), int(width / step) + 1)
    top = bottom - 2 * spacing - 0.07 * width  # leaves room for the caption
    points, panels = np.empty((graph.n_nodes, 2)), np.full(graph.n_nodes, -1)
    points[is_placed], panels[is_placed] = flat, placed_panels
    points[~is_placed] = (left, top) + step * np.column_stack([columns, -rows])
    return Page(points, spacing, is_globe, panels, step, is_scalp)


def _spacing(points: np.ndarray) -> float:
    """The usual distance between neighbouring points, held to sizes that make visible dots."""
    extent = np.ptp(points, axis=0).max() or 1.0
    least = extent / max(8 * np.sqrt(len(points)), 60)
    usual = usual_spacing(points if np.ptp(points[:, 1]) else points[:, :1])
    return float(np.clip(usual, least, extent / 14))
