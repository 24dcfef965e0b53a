"""The names of nodes, each beside its dot and clear of the others."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from graphhaar.analysis.plots.page import Page
from graphhaar.checks.names import as_names, places_by_name
from graphhaar.graphs import GraphArrays

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Labels = bool | Iterable[Hashable] | None

_MOST_TO_READ = 80
_LETTER_WIDTH = 0.62  # of the font's size
_SIDES = np.array([(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def nodes_to_name(labels: Labels, graph: GraphArrays, by_default: bool = True) -> dict[int, str]:
    """The place and the name of each node that gets a label."""
    names = as_names(graph.nodes)
    if labels is None:
        labels = by_default and graph.n_nodes <= _MOST_TO_READ
    if not isinstance(labels, Iterable):
        return dict(enumerate(names)) if labels else {}
    wanted = as_names([labels] if isinstance(labels, str) else labels)
    places = places_by_name(wanted, names)
    if None in places:
        raise ValueError(f"labels names {wanted[places.index(None)]!r}, which is not a node.")
    return {place: names[place] for place in places if place is not None}


def name_dots(ax: "Axes", page: Page, radii: np.ndarray, names: dict[int, str]) -> None:
    """Put each name on the side of its dot where it covers the least of other dots and names."""
    if not names:
        return
    from matplotlib.patheffects import withStroke

    # Points on paper for a unit of the page. The axes keep the page's aspect.
    scale = np.divide(ax.bbox.size, ax.viewLim.size).min() * 72 / ax.figure.dpi
    longest = max(map(len, names.values()))
    size = np.clip(scale * page.spacing / (_LETTER_WIDTH * longest + 1), 6, 9)
    centres, half_sides = page.points, np.column_stack([radii, radii])
    for node, name in names.items():
        half = np.array([_LETTER_WIDTH * len(name), 1.1]) * size / (2 * scale)
        reach = radii[node] / np.hypot(*_SIDES.T)[:, None] + half + 0.5 / scale
        choices = page.points[node] + _SIDES * reach
        depths = half + half_sides - np.abs(choices[:, None] - centres)
        overlaps = depths.clip(0, 2 * np.minimum(half, half_sides)).prod(axis=2).sum(axis=1)
        centre = choices[overlaps.argmin()]
        centres, half_sides = np.vstack([centres, centre]), np.vstack([half_sides, half])
        text = ax.text(centre[0], centre[1], name, size=size, ha="center", va="center", zorder=4)
        text.set(parse_math=False, path_effects=[withStroke(linewidth=1.5, foreground="white")])


def name_ticks(ax: "Axes", page: Page, names: dict[int, str]) -> None:
    """Name the nodes of a curve along its axis."""
    if names:
        is_crowded = sum(map(len, names.values())) + len(names) > 60
        style: dict[str, Any] = {"rotation": 90, "size": "x-small"} if is_crowded else {}
        ax.set_xticks(page.points[list(names), 0], names.values(), parse_math=False, **style)
