"""The manual's figures, from the results of rows."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.experiments.measure import total_seconds
from benchmarks.experiments.rows import TRANSFORM_COUNTS
from benchmarks.experiments.series import published
from benchmarks.experiments.summary import by_method, percent
from benchmarks.support.processes import MeasurementError
from graphhaar.analysis import plot_error_by_transforms

FIGURE_7_ROWS = [f"mnist-scrambled/structured-T{count}" for count in TRANSFORM_COUNTS]
PANELS = {
    "ucr": ("Series: {} UCR sets", {"minirocket": "MiniRocket"}),
    "recording": ("Recordings: {} sets", {"minirocket": "MiniRocket", "pyriemann": "pyRiemann"}),
    "digits": ("Images: 5,000 scrambled digits", {"svc": "scikit-learn SVC"}),
}
OUR_COLOUR, PEER_COLOUR = "#0b62a4", "#555555"


def figure_7(results, path):
    errors = [1 - results[name]["score"] for name in FIGURE_7_ROWS]
    axes = plot_error_by_transforms(TRANSFORM_COUNTS, errors)
    axes.figure.savefig(path, dpi=90, bbox_inches="tight")


def accuracy_against_time(results, path):
    figure = Figure(figsize=(10, 3.3), layout="constrained")
    for axes, suite in zip(figure.subplots(1, len(PANELS)), PANELS, strict=True):
        _panel(axes, results, suite)
    figure.supxlabel("Seconds to fit and predict, on one thread", fontsize="medium")
    figure.supylabel("Mean accuracy, %", fontsize="medium")
    figure.savefig(path, dpi=110)


def _panel(axes, results, suite):
    title, rivals = PANELS[suite]
    labels = {"default": "graphhaar", **rivals}
    # Only the sets that every method has finished are compared.
    scores = by_method(results, suite, percent).reindex(columns=list(labels)).dropna()
    if scores.empty:
        raise MeasurementError(f"the plot needs '{suite}-*' rows for {', '.join(labels)}")
    seconds = by_method(results, suite, total_seconds).loc[scores.index, list(labels)].sum()
    for method, label in labels.items():
        point = seconds[method], scores[method].mean()
        # Our label goes above and theirs below, so that equal scores stay readable.
        colour, rise = (OUR_COLOUR, 8) if method == "default" else (PEER_COLOUR, -16)
        axes.plot(*point, "o", color=colour, markersize=8)
        beside = {"xytext": (0, rise), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"{label}, {point[1]:.1f}", point, color=colour, **beside)
    others = 100 * published(suite).reindex(scores.index).mean(skipna=False).dropna()
    if len(others):
        axes.axhline(others.max(), color=PEER_COLOUR, linestyle=":", linewidth=1)
        text = f"{others.idxmax()}, {others.max():.1f} (published, not timed)"
        below = {"xytext": (0, -3), "textcoords": "offset points", "ha": "right", "va": "top"}
        on_line = {"xy": (1, others.max()), "xycoords": ("axes fraction", "data")}
        axes.annotate(text, color=PEER_COLOUR, fontsize="small", **on_line, **below)
    axes.set(title=title.format(len(scores)), xscale="log")
    axes.set_xlim(seconds.min() / 4, seconds.max() * 4)
    axes.margins(y=0.3)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
