"""Charts of connectivity, ring recovery and error. matplotlib is imported on first use."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Curves = ArrayLike | Mapping[str, ArrayLike]

_MARKERS = "os^Dv<>"


def axes_to_draw_on(ax: "Axes | None") -> "Axes":
    """The caller's axes, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: pip install 'graphhaar[plot]'.") from error
    return pyplot.subplots(layout="constrained")[1]


def plot_connectivity(curves: Curves, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the share of connected sets against the level, and return the axes.

    Parameters
    ----------
    curves : array-like, or dict of them by label
        Results of :func:`connectivity`, which start at level 0.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> plot_connectivity({"l1": [1, 1, 0.9], "mixed": [1, 0.9, 0.7]}).get_xlabel()
    'level'
    """
    ax = _plot_shares(None, curves, ax)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlabel="level", ylabel="connected sets (%)", ylim=(-3, 103))
    return ax


def plot_error_by_transforms(
    n_transforms: ArrayLike, errors: Curves, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the error against the number of transforms (the paper's Figure 7); return the axes.

    Parameters
    ----------
    n_transforms : array-like of int
    errors : array-like, or dict of them by label
        The share of wrong labels, ``1 - score``, for each of ``n_transforms``.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> plot_error_by_transforms([1, 4, 16], [0.05, 0.03, 0.02]).get_ylabel()
    'error (%)'
    """
    ax = _plot_shares(np.asarray(n_transforms), errors, ax)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlabel="transforms", ylabel="error (%)")
    return ax


def plot_ring_recovery(
    probabilities: "pd.DataFrame", contour: float = 0.8, *, ax: "Axes | None" = None
) -> "Axes":
    """Map the probability of recovering the ring (the paper's Figure 4), and return the axes.

    Parameters
    ----------
    probabilities : DataFrame
        From :func:`ring_recovery`.
    contour : float, default=0.8
        A line follows this probability.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from graphhaar.analysis import ring_recovery
    >>> plot_ring_recovery(ring_recovery([8, 16], [10, 500], n_trials=5)).get_xlabel()
    'nodes, d'
    """
    if not hasattr(probabilities, "columns"):
        raise TypeError("probabilities must be the DataFrame that ring_recovery returns.")
    ax = axes_to_draw_on(ax)
    grid = probabilities.index, probabilities.columns, probabilities.to_numpy().T
    for axis, values in zip((ax.xaxis, ax.yaxis), grid, strict=False):
        if len(values) <= 12:
            axis.set_ticks(values)
    cells = ax.pcolormesh(*map(_cell_bounds, grid[:2]), grid[2], vmin=0, vmax=1)
    bar = ax.figure.colorbar(cells, ax=ax, label="probability that every pair is an edge")
    if min(probabilities.shape) > 1 and grid[2].min() < contour < grid[2].max():
        ax.contour(*grid, levels=[contour], colors="crimson", linewidths=2)
        bar.ax.axhline(contour, color="crimson", linewidth=2)
    ax.set(xlabel="nodes, d", ylabel="samples, N")
    return ax


def _cell_bounds(centres: Any) -> np.ndarray:
    """Halfway between the counts, and as far past the last, but never below zero."""
    centres = np.asarray(centres, dtype=np.float64)
    if len(centres) == 1:
        return centres + (-0.5, 0.5)
    padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return ((padded[:-1] + padded[1:]) / 2).clip(0)


def _plot_shares(x: np.ndarray | None, curves: Any, ax: "Axes | None") -> "Axes":
    """One line for each curve of shares, in per cent, against ``x`` or against 0, 1, 2..."""
    is_labelled = isinstance(curves, Mapping) or hasattr(curves, "columns")
    named = curves.items() if is_labelled else [(None, curves)]
    lines = {label: np.asarray(curve, dtype=np.float64) for label, curve in named}
    for shares in lines.values():
        if shares.ndim != 1 or (x is not None and shares.shape != x.shape):
            expected = "one dimension" if x is None else f"the shape {x.shape}"
            raise ValueError(f"Each curve must have {expected}, got shape {shares.shape}.")
        if ((shares < 0) | (shares > 1)).any():
            raise ValueError(f"A curve holds shares from 0 to 1, not per cent; got {shares}.")
    ax = axes_to_draw_on(ax)
    for label, shares in lines.items():
        marker = _MARKERS[len(ax.lines) % len(_MARKERS)]
        ax.plot(
            np.arange(len(shares)) if x is None else x, 100 * shares, marker=marker, label=label
        )
    if is_labelled:
        ax.legend(frameon=False)
    ax.grid(alpha=0.3)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
