"""The demo's picture: scrambled digits, the recovered layout, and the digits drawn on it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.spatial import KDTree, procrustes

from graphhaar.analysis import position_error
from graphhaar.graphs import GraphArrays

_SIDE = 28
_ZOOM = 6  # dots of the picture across one pixel of a digit
_BACKGROUND, _TEXT, _FAINT = "#0d1117", "#e6edf3", "#8b949e"
_PAPER = np.array([22, 27, 34]) / 255
_CORNERS = np.array([[[255, 90, 120], [255, 215, 70]], [[110, 100, 255], [30, 235, 200]]]) / 255


def draw_demo(X: np.ndarray, y: np.ndarray, learned: GraphArrays, grid: GraphArrays) -> Figure:
    """A pixel has the same colour in all three panels, which is that of its true place."""
    misses = position_error(learned, grid)
    placed = np.isfinite(misses)
    points, true_points = np.array(learned.positions), np.array(grid.positions)
    points[placed] = _aligned(points[placed], true_points[placed])
    colours = _colours(true_points)
    digits = [X[y == digit][0, :, None] / 255 * colours for digit in range(1, 10)]
    rows, columns = np.divmod(np.arange(_SIDE**2), _SIDE)

    figure = Figure((11, 4.5), facecolor=_BACKGROUND)
    left, middle, right = figure.subplots(1, 3)
    figure.subplots_adjust(left=0.025, right=0.975, bottom=0.13, top=0.87, wspace=0.1)
    _draw_digits(left, digits, np.column_stack([columns, -rows]))
    _draw_layout(middle, points, learned.edges, colours)
    _draw_digits(right, [digit[placed] for digit in digits], points[placed])

    _label(
        left,
        "Scrambled digits",
        "What graphhaar is given, without the colour,\nwhich shows where each pixel belongs.",
    )
    _label(
        middle,
        "Recovered layout",
        f"Found without labels; median error {np.nanmedian(misses):.2f} pixels.\n"
        "Orientation cannot be recovered: aligned for display.",
    )
    _label(right, "Unscrambled digits", "The same test digits,\neach pixel at its recovered place.")
    return figure


def _aligned(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Turn, mirror, scale and shift ``points`` as near to ``targets`` as they go."""
    centre = targets.mean(axis=0)
    return centre + procrustes(targets, points)[1] * np.linalg.norm(targets - centre)


def _colours(positions: np.ndarray) -> np.ndarray:
    """Blend four colours over the middle of the image, where the digits are."""
    across, down = ((np.abs(positions) - 6) / (_SIDE - 13)).clip(0, 1).T
    return np.einsum("in,jn,ijc->nc", [1 - down, down], [1 - across, across], _CORNERS)


def _draw_digits(ax: Axes, digits: list[np.ndarray], points: np.ndarray) -> None:
    """Three rows of three, in which each dot takes the colour of the nearest of ``points``."""
    steps = (np.arange(_SIDE * _ZOOM) + 0.5) / _ZOOM - 0.5
    distances, nearest = KDTree(points).query(np.dstack(np.meshgrid(steps, -steps)))
    for place, digit in enumerate(digits):
        row, column = divmod(place, 3)
        ink = digit[nearest] * (distances < 1.2)[:, :, None]
        extent = column + 0.02, column + 0.98, -row - 0.98, -row - 0.02
        ax.imshow(_PAPER + (1 - _PAPER) * ink, extent=extent, interpolation="nearest")
    ax.set(xlim=(0, 3), ylim=(-3, 0))


def _draw_layout(ax: Axes, points: np.ndarray, edges: np.ndarray, colours: np.ndarray) -> None:
    edges = edges[np.isfinite(points[edges]).all(axis=(1, 2))]
    shades = colours[edges].mean(axis=1)
    ax.add_collection(LineCollection(list(points[edges]), colors=shades, linewidths=0.6, alpha=0.5))
    ax.scatter(points[:, 0], points[:, 1], s=13, c=colours, linewidths=0, zorder=2)
    ax.margins(0.015)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_box_aspect(1)


def _label(ax: Axes, title: str, caption: str) -> None:
    ax.set_axis_off()
    ax.set_title(title, color=_TEXT, size=15, weight="bold", pad=12)
    style: dict = {"color": _FAINT, "size": 9.5, "ha": "center", "va": "top", "linespacing": 1.5}
    ax.text(0.5, -0.04, caption, transform=ax.transAxes, **style)
