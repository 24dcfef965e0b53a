"""Pictures of signals and partitions on their graph."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from graphhaar.analysis.connected_sets import as_mask
from graphhaar.analysis.plots.charts import axes_to_draw_on
from graphhaar.analysis.plots.labels import Labels, name_dots, name_ticks, nodes_to_name
from graphhaar.analysis.plots.page import Page, on_page
from graphhaar.analysis.plots.surfaces import View, draw_head, draw_surface, fill_head, surface_of
from graphhaar.checks.names import as_names, as_positions, order_by_name
from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.graphs.neighbors import nearby_pairs
from graphhaar.scattering.pairing.partition import Partition

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FAINT = (0.86, 0.86, 0.86, 1.0)
_MOST_EDGES = 5000  # more would only grey the background
_N_BESIDE = 12  # two rings of dots
_ELECTRODE_DIAMETER = 0.25  # of the spacing
_NAMED_DIAMETER = 0.55  # of the spacing: leaves room for a name between two dots
_RIM: dict[str, Any] = {"edgecolors": "0.4", "linewidths": 0.3}  # or a pale dot would vanish
# Of tab20, less its greys.
_SET_COLOURS = [0, 2, 4, 6, 8, 18, 16, 12, 10, 1, 3, 5, 7, 9, 19, 17, 13, 11]


def plot_signal(
    signal: Any,
    graph: Any,
    *,
    colorbar: bool = True,
    labels: Labels = None,
    view: View = None,
    ax: "Axes | None" = None,
    **colours: Any,
) -> "Axes":
    """Colour each node of the graph by its value, and return the axes.

    Nodes lie at their ``"pos"``: a grid is an image, a mesh a shaded surface, a sphere an
    equal-area map, a scalp is seen from above, and a path is a curve. A graph with no positions is
    laid out from its edges. Nodes that have no place either way are set apart below.

    Parameters
    ----------
    signal : array-like of shape (n_nodes,) or (n_nodes, 3), Series or dict
        A value for each node, where NaN is grey; or red, green and blue, up to 1 or up to 255.
        On a grid it may be an image. A Series or a dict is aligned by name.
    graph : networkx graph, adjacency matrix or mesh
    colorbar : bool, default=True
    labels : bool or list of nodes, optional
        Which nodes to name. By default all, if they are at most 80 and not pixels.
    view : (elevation, azimuth) or (elevation, azimuth, roll), optional
        Where a mesh is seen from, in degrees, with z up and azimuth 0 on the x axis. By default
        it shows its widest side.
    ax : matplotlib.axes.Axes, optional
    **colours
        ``cmap``, ``norm``, ``vmin`` and ``vmax``, as in matplotlib. Without limits, values of
        both signs get a scale from blue to red that is centred at zero.

    Examples
    --------
    >>> from graphhaar import Ring
    >>> ax = plot_signal(np.arange(16), Ring(16), cmap="magma")
    """
    graph = as_arrays(graph)
    values, page = _node_values(signal, graph), on_page(graph)
    ax = axes_to_draw_on(ax)
    limits = {name: colours.pop(name, None) for name in ("cmap", "norm", "vmin", "vmax")}
    scale = _colour_scale(values, **limits)
    colours |= {"cmap": scale.cmap, "norm": scale.norm}
    if not _names(labels, graph, view) and (surface := surface_of(graph, page, view)):
        draw_surface(ax, surface, scale.to_rgba(values) if values.ndim == 1 else values)
    else:
        _draw_values(ax, values, page, graph, labels, colours)
    if colorbar and values.ndim == 1:
        ax.figure.colorbar(scale, ax=ax, shrink=0.7)
    return ax


def plot_partition(
    partition: Partition,
    graph: Any,
    level: int | None = None,
    active: ArrayLike | None = None,
    *,
    labels: Labels = None,
    view: View = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the sets of one level on the graph, and return the axes.

    A set's nodes and the edges among them share a colour, unlike that of the sets around it.
    Where a set is not connected, thin black lines join its pieces.

    Parameters
    ----------
    partition : Partition
    graph : networkx graph, adjacency matrix or mesh
        Matched with the partition as in :func:`connectivity`, and placed as in :func:`plot_signal`.
    level : int, optional
        By default the top one.
    active : array-like, optional
        A mask of the partition's nodes, or their numbers. The others are grey.
    labels, view : optional
        As in :func:`plot_signal`.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from graphhaar import Grid, learn_partition
    >>> partition = learn_partition(None, depth=3, graph=Grid(8, 8))
    >>> plot_partition(partition, Grid(8, 8), level=2).get_title()
    'level 2'
    """
    graph, level = as_arrays(graph), partition.depth if level is None else level
    order = _order_of_nodes(partition.names, partition.n_nodes, graph, "partition")
    names = _names(labels, graph, view)
    sets, is_active = partition.labels(level)[order], as_mask(active, partition.n_nodes)[order]
    page, ax = on_page(graph), axes_to_draw_on(ax)
    from matplotlib import colormaps

    surface = None if names else surface_of(graph, page, view)
    edges = graph.edges[is_active[graph.edges].all(axis=1)]
    touching = edges if surface else _side_by_side(page.points, is_active, edges)
    shades = _shades_of_sets(sets, touching)
    colours = colormaps["tab20"](np.take(_SET_COLOURS, shades, mode="wrap"))
    colours[~is_active] = _FAINT
    ax.set_title(f"level {level}")
    if surface:
        draw_surface(ax, surface, colours)
        return ax
    inner = edges[sets[edges[:, 0]] == sets[edges[:, 1]]]
    width = np.clip(120 * page.spacing / (np.ptp(page.points, axis=0).max() or 1), 0.8, 3)

    _draw_background(ax, page, graph)
    shown = inner[page.drawable(inner)]
    _draw_lines(ax, page, shown, colors=colours[shown[:, 0]], linewidths=width)
    _draw_dots(ax, page, 0.7, names, facecolors=colours)
    gaps = _gaps_in_sets(sets, inner, page.points, is_active)
    _draw_lines(ax, page, gaps, colors="black", linewidths=width / 4, alpha=0.7, zorder=3)
    return ax


def _node_values(signal: Any, graph: GraphArrays) -> np.ndarray:
    names = as_names(signal.keys()) if hasattr(signal, "keys") and np.ndim(signal) < 2 else None
    values = np.array(list(signal.values()) if isinstance(signal, Mapping) else signal, np.float64)
    if (shape := graph.image_shape) and values.shape[: len(shape)] == shape:
        values = values.reshape(graph.n_nodes, *values.shape[len(shape) :])
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if not values.ndim or values.shape[1:] not in ((), (3,)):
        raise ValueError(
            f"Expected one signal, of shape ({graph.n_nodes},) or ({graph.n_nodes}, 3), "
            f"got shape {values.shape}."
        )
    values = values[_order_of_nodes(names, len(values), graph, "signal")]
    if values.ndim == 1:
        return values
    if not ((values >= 0) & (values <= 255)).all():
        raise ValueError("Three channels are drawn as red, green and blue, from 0 to 1 or 255.")
    return values / 255 if values.max() > 1 else values


def _order_of_nodes(names: Any, count: int, graph: GraphArrays, kind: str) -> np.ndarray:
    """For each node of the graph, its place in a signal or partition of ``count`` nodes."""
    order = order_by_name(names, as_names(graph.nodes) if graph.is_labelled else None)
    if order is None and count != graph.n_nodes:
        raise ValueError(f"The graph has {graph.n_nodes} nodes, but the {kind} has {count}.")
    return np.arange(count) if order is None else order[: graph.n_nodes]


def _names(labels: Labels, graph: GraphArrays, view: View = None) -> dict[int, str]:
    return nodes_to_name(labels, graph, by_default=view is None and not _is_image(graph))


def _colour_scale(values: np.ndarray, cmap: Any, norm: Any, vmin: Any, vmax: Any) -> Any:
    from matplotlib.cm import ScalarMappable

    finite = values[np.isfinite(values)]
    is_signed = finite.min(initial=0) < 0 < finite.max(initial=0)
    if is_signed and norm is None and vmin is None and vmax is None:
        cmap, vmin, vmax = cmap or "RdBu_r", -abs(finite).max(), abs(finite).max()
    scale = ScalarMappable(norm, cmap)
    scale.set_cmap(scale.get_cmap().with_extremes(bad=_FAINT))
    scale.set_clim(vmin, vmax)
    scale.set_array(finite)
    scale.autoscale_None()
    return scale


def _side_by_side(points: np.ndarray, is_active: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The pairs of active nodes that lie near on the page, or that a drawn edge joins."""
    active = np.flatnonzero(is_active)
    near = active[nearby_pairs(points[active], _N_BESIDE, None)] if len(active) > 1 else edges
    return np.vstack([near, edges]) if len(edges) <= _MOST_EDGES else near


def _shades_of_sets(labels: np.ndarray, touching: np.ndarray) -> np.ndarray:
    """A number for each node's set: few numbers, and different ones for sets that touch."""
    sets, pairs = nx.empty_graph(labels.max() + 1), np.unique(labels[touching], axis=0)
    sets.add_edges_from(pairs[pairs[:, 0] != pairs[:, 1]].tolist())
    shades = nx.greedy_color(sets)
    return np.array([shades[label] for label in sets])[labels]


def _gaps_in_sets(
    labels: np.ndarray, inner: np.ndarray, points: np.ndarray, is_active: np.ndarray
) -> np.ndarray:
    """For each stray piece of a set, its nearest two nodes with the set's largest piece."""
    links = sparse.coo_array((np.ones(len(inner)), tuple(inner.T)), (len(labels),) * 2)
    pieces = connected_components(links, directed=False)[1]
    nodes = np.flatnonzero(is_active)
    nodes = nodes[np.lexsort((pieces[nodes], -np.bincount(pieces)[pieces[nodes]], labels[nodes]))]
    gaps = []
    for members in np.split(nodes, np.flatnonzero(np.diff(labels[nodes])) + 1):
        largest, *strays = np.split(members, np.flatnonzero(np.diff(pieces[members])) + 1)
        for stray in strays:
            distances, nearest = KDTree(points[largest]).query(points[stray])
            gaps.append((stray[distances.argmin()], largest[nearest[distances.argmin()]]))
    return np.array(gaps, np.int64).reshape(-1, 2)


def _draw_values(
    ax: "Axes",
    values: np.ndarray,
    page: Page,
    graph: GraphArrays,
    labels: Labels,
    colours: dict[str, Any],
) -> None:
    """Draw an image, a map, a curve or dots."""
    names = _names(labels, graph)
    if graph.image_shape and _is_image(graph) and not names:
        ax.set_axis_off()
        ax.imshow(values.reshape(graph.image_shape + values.shape[1:]), **colours)
    elif not names and (pixels := page.globe_image()) is not None:
        ax.set_axis_off()
        image = ax.imshow(values[pixels], extent=(-2, 2, -1, 1), interpolation="nearest", **colours)
        image.set_clip_path(_draw_outline(ax))
    elif values.ndim == 2:
        _draw_background(ax, page, graph)
        _draw_dots(ax, page, 0.9, names, facecolors=values)
    elif page.points[:, 0].any() and not np.ptp(page.points[:, 1]):
        heights = page._replace(points=np.column_stack([page.points[:, 0], values]))
        _draw_lines(ax, heights, graph.edges, colors="0.7", linewidths=1)
        ax.spines[["top", "right"]].set_visible(False)
        if labels is not None or as_positions(graph.nodes) is None:  # ticks number them already
            name_ticks(ax, page, names)
        ax.scatter(page.points[:, 0], values, s=16, c=values, zorder=2, **_RIM | colours)
    else:
        _draw_background(ax, page, graph)
        if page.is_scalp:
            fill_head(ax, page, values, **colours)
        diameter = _ELECTRODE_DIAMETER if page.is_scalp else 0.9
        _draw_dots(ax, page, diameter, names, array=values, **_RIM | colours)


def _is_image(graph: GraphArrays) -> bool:
    return len(shape := graph.image_shape or ()) == 2 and min(shape) > 1


def _draw_outline(ax: "Axes") -> Any:
    from matplotlib.patches import Ellipse

    return ax.add_patch(Ellipse((0, 0), 4, 2, fill=False, color="0.6", linewidth=0.6))


def _draw_background(ax: "Axes", page: Page, graph: GraphArrays) -> None:
    if len(graph.edges) <= _MOST_EDGES and not _is_image(graph) and not page.is_scalp:
        edges = graph.edges[page.drawable(graph.edges)]
        is_sparse = len(edges) <= min(graph.n_nodes, 100)  # a few edges are the shape: a skeleton
        colour, width = ("0.7", 1.2) if is_sparse else (_FAINT, 0.6)
        _draw_lines(ax, page, edges, colors=[colour], linewidths=width)
    if page.is_globe:
        _draw_outline(ax)
    if page.is_scalp:
        draw_head(ax, page)
    if not page.is_placed.all():
        left, top = page.points[~page.is_placed][0]
        corner = left - page.spacings().min() / 2, top + 1.2 * page.spacing
        reason = "no edges" if graph.positions is None else "no position"
        ax.text(*corner, reason, color="0.4", size="small", va="bottom")
    ax.update_datalim(
        [page.points.min(axis=0) - page.spacing, page.points.max(axis=0) + page.spacing]
    )
    ax.margins(0.01)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()


def _draw_lines(ax: "Axes", page: Page, pairs: np.ndarray, zorder: int = 1, **style: Any) -> None:
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(list(page.points[pairs]), zorder=zorder, **style), False)


def _draw_dots(ax: "Axes", page: Page, diameter: float, names: dict[int, str], **style: Any) -> Any:
    """Dots sized in units of the spacing, so that they fit the page at any size of figure."""
    from matplotlib.collections import EllipseCollection

    sizes = (min(diameter, _NAMED_DIAMETER) if names else diameter) * page.spacings()
    name_dots(ax, page, sizes / 2, names)
    style = {"linewidths": 0, **style, "offsets": page.points, "offset_transform": ax.transData}
    dots = EllipseCollection(sizes, sizes, 0, units="xy", zorder=2, **style)
    return ax.add_collection(dots, False)
