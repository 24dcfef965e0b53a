"""A forecast, after the readings that lead up to it."""

from typing import Any

import numpy as np
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

_MOST_PANELS = 6
_HORIZONS_BACK = 6


def draw_forecast(history: Any, forecast: Any, low: Any, high: Any, percent: float) -> Figure:
    """A panel for each sensor; of many, for those that are expected to move most."""
    moves = (forecast - history.ffill().iloc[-1]).abs().mean() / history.std()
    shown = np.sort(np.argsort(-moves.fillna(0).to_numpy(), kind="stable")[:_MOST_PANELS])
    recent = history.iloc[-_HORIZONS_BACK * max(len(forecast), 8) :]
    before, after, label = recent.index, forecast.index, forecast.index.name or "row"
    has_dates = after.dtype.kind == "M"
    if not has_dates:
        before, after = np.arange(1 - len(recent), 1), np.arange(1, len(forecast) + 1)
        label = "steps ahead"

    figure = Figure(figsize=(8, 1.2 + 1.3 * len(shown)), layout="constrained")
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for panel, sensor in zip(panels, shown, strict=True):
        panel.plot(before, recent.iloc[:, sensor], ".-", color="0.25", ms=3, label="readings")
        panel.plot(after, forecast.iloc[:, sensor], ".-", color="C0", ms=3, label="forecast")
        bounds = low.iloc[:, sensor], high.iloc[:, sensor]
        panel.fill_between(after, *bounds, alpha=0.2, lw=0, label=f"{percent:g}% interval")
        panel.set_title(str(forecast.columns[sensor]), loc="left", size=10, parse_math=False)
        panel.spines[["top", "right"]].set_visible(False)
    axis = panels[-1].xaxis
    if has_dates:
        axis.set_major_formatter(ConciseDateFormatter(axis.get_major_locator()))
    axis.set_label_text(label, parse_math=False)
    entries = panels[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=3, frameon=False)
    if len(shown) < forecast.shape[1]:
        figure.suptitle(f"The {len(shown)} of {forecast.shape[1]:,} sensors expected to move most")
    return figure
