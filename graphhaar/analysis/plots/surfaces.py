"""Colours spread between the nodes: over a shaded mesh, or over a scalp."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from graphhaar.analysis.plots.page import Page
from graphhaar.analysis.plots.projection import widest_view
from graphhaar.graphs import GraphArrays
from graphhaar.graphs.meshes import surface_triangles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

View = tuple[float, ...] | None

_TOWARD_LIGHT = np.array([-1, 2, 4]) / np.sqrt(21)  # from the viewer's upper left
_AMBIENT = 0.4  # the brightness of what the light only grazes
_SCALP_PIXELS = 200
_SCALP_MARGIN = 1.1  # of the outermost electrode's distance from the top
_OUTLINE: Any = {"color": "0.15", "linewidth": 1.2}


class Surface(NamedTuple):
    points: np.ndarray  # to the right, up, and toward the viewer
    triangles: np.ndarray


def surface_of(graph: GraphArrays, page: Page, view: View) -> Surface | None:
    """The graph as a solid, if it is a triangle mesh and has no better picture as a map."""
    positions = graph.positions
    has_map = page.is_scalp or page.is_globe
    is_solid = positions is not None and positions.shape[1] <= 3 and page.is_placed.all()
    triangles = surface_triangles(graph.n_nodes, graph.edges) if is_solid else None
    if positions is None or triangles is None or (has_map and view is None):
        if view is not None:
            raise ValueError("view is for a triangle mesh with a position for every vertex.")
        return None
    centred = np.pad(positions - positions.mean(axis=0), [(0, 0), (0, 3 - positions.shape[1])])
    right, up = widest_view(centred).T if view is None else _seen_from(*view)
    return Surface(centred @ np.column_stack([right, up, np.cross(right, up)]), triangles)


def _seen_from(elevation: float, azimuth: float, roll: float = 0) -> np.ndarray:
    """Two rows: the directions that point right and up on the page."""
    turn = Rotation.from_euler("xyz", [roll, -elevation, azimuth], degrees=True)
    return turn.apply([(0, 1, 0), (0, 0, 1)])


def draw_surface(ax: "Axes", surface: Surface, colours: np.ndarray) -> None:
    """Paint the triangles from the back to the front, with a colour for each vertex."""
    from matplotlib.collections import TriMesh
    from matplotlib.tri import Triangulation

    points, triangles = surface
    triangles = triangles[points[triangles, 2].sum(axis=1).argsort()]
    shaded = colours[:, :3] * _brightness(surface)[:, None]
    mesh = TriMesh(Triangulation(points[:, 0], points[:, 1], triangles), facecolors=shaded)
    mesh.set_rasterized(True)  # in a PDF, many shaded triangles are slow to show
    ax.add_collection(mesh, autolim=False)
    _frame(ax, points[:, :2])


def _brightness(surface: Surface) -> np.ndarray:
    """Which side of a triangle is outside is not known, but the one that shows faces the viewer."""
    first, second, third = surface.points[surface.triangles.T]
    facing = np.cross(second - first, third - first)
    facing[facing[:, 2] < 0] *= -1
    normals = np.zeros_like(surface.points)
    np.add.at(normals, surface.triangles, facing[:, None])
    lengths = np.linalg.norm(normals, axis=1)
    lit = normals @ _TOWARD_LIGHT / np.where(lengths > 0, lengths, 1)
    return _AMBIENT + (1 - _AMBIENT) * np.clip(lit / _TOWARD_LIGHT[2], 0, 1)


def draw_head(ax: "Axes", page: Page) -> None:
    """Outline the head round all the electrodes, with its nose and ears."""
    from matplotlib.patches import Arc, Circle

    radius = _head_radius(page)
    ax.plot(*radius * np.array([[-0.14, 0, 0.14], [0.99, 1.13, 0.99]]), **_OUTLINE)
    for side, turn in (1, 0), (-1, 180):
        centre, size = (side * 0.985 * radius, 0), (0.18 * radius, 0.36 * radius)
        ax.add_patch(Arc(centre, *size, angle=turn, theta1=-90, theta2=90, **_OUTLINE))
    _frame(ax, 1.15 * radius * np.array([[-1, -0.9], [1, 1]]))
    ax.add_patch(Circle((0, 0), radius, fill=False, **_OUTLINE))


def fill_head(ax: "Axes", page: Page, values: np.ndarray, **colours: Any) -> None:
    """A thin-plate spline through the electrodes' values, kept within their range."""
    from matplotlib.patches import Circle

    radius = _head_radius(page)
    is_known = page.is_placed & np.isfinite(values)
    points, first = np.unique(page.points[is_known], axis=0, return_index=True)
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2:
        return
    known, across = values[is_known][first], np.linspace(-1, 1, _SCALP_PIXELS) * radius
    pixels = np.dstack(np.meshgrid(across, across[::-1])).reshape(-1, 2)
    image = RBFInterpolator(points, known)(pixels).clip(known.min(), known.max())
    extent = (-radius, radius, -radius, radius)
    shown = ax.imshow(image.reshape(_SCALP_PIXELS, -1), extent=extent, **colours)
    shown.set_clip_path(Circle((0, 0), radius, transform=ax.transData))
    ax.autoscale()


def _head_radius(page: Page) -> float:
    return _SCALP_MARGIN * np.linalg.norm(page.points[page.is_placed], axis=1).max()


def _frame(ax: "Axes", points: np.ndarray) -> None:
    ax.update_datalim(points)
    ax.margins(0.01)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
