"""Cutting runs of time steps into trials or windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from graphhaar.files.sources import FilePath, file_error, warn_about
from graphhaar.files.timeline.runs import Runs, in_order, run_bounds

_FEWEST_GROUPS = 5  # as many as validation has folds


@dataclass(frozen=True)
class Cuts:
    """Sample ``i``, of run ``runs[i]``, is ``order[starts[i]:stops[i]]`` in ``n_steps[i]``."""

    order: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    n_steps: np.ndarray
    runs: np.ndarray

    def recordings(self, steps: np.ndarray) -> np.ndarray:
        """From steps x sensors to samples x sensors x times."""
        steps = in_order(steps, self.order)
        length = self.n_steps.max(initial=1)
        if (self.stops - self.starts == length).all() and (self.n_steps == length).all():
            windows = sliding_window_view(steps, length, axis=0)
            return windows[self.starts[:, None], np.arange(steps.shape[1])]  # in one copy
        spans = zip(self.starts.tolist(), self.stops.tolist(), self.n_steps.tolist(), strict=True)
        return pad([_resampled(steps[start:stop], n).T for start, stop, n in spans])


def pad(series: Sequence[np.ndarray]) -> np.ndarray:
    """Stack arrays that differ only in their last axis, ending the shorter ones in NaN."""
    length = max(each.shape[-1] for each in series)
    padded = np.full((len(series), *series[0].shape[:-1], length), np.nan)
    for target, each in zip(padded, series, strict=True):
        target[..., : each.shape[-1]] = each
    return padded


def cut(
    path: FilePath,
    runs: Runs,
    interval: float | None,
    cutting: dict[str, Any],
    classes: np.ndarray | None = None,
    anchors: np.ndarray | None = None,
    is_live: bool = False,
) -> Cuts:
    """Each run as one sample, or as the windows that lie wholly inside it and inside one class.

    A step lasts ``interval``. ``anchors`` are places in the order of time: samples start there if
    they are events, and else end there.
    """
    ratios = runs.rows_per_step(interval)
    if (ratios != 1).any():
        warn_about(path, "rows at another sampling rate than the model's are resampled.")
    window, bounds = cutting["window"], runs.bounds
    if classes is not None:
        bounds = np.union1d(bounds, run_bounds(len(runs.order), [in_order(classes, runs.order)]))
    found, n_unused = [], 0
    for run, (first, stop) in enumerate(pairwise(bounds.tolist())):
        ratio = ratios[np.searchsorted(runs.bounds, first, "right") - 1]
        length = max(1, round(window * ratio)) if window else stop - first
        if anchors is not None:
            starts = anchors[slice(*np.searchsorted(anchors, [first, stop]))]
            starts = starts if cutting.get("events") else starts + 1 - length
        elif window:
            stride = max(1, round((cutting["step"] or window) * ratio))
            starts = np.arange(first, stop - length + 1, stride)
            if cutting.get("last_window") and len(starts):
                starts = np.union1d(starts, stop - length)
        else:
            starts = np.array([first])
        stops = starts + length if window else np.append(starts, stop)[1:]
        fits = (starts >= first) & (stops <= stop)
        n_unused += np.sum(~fits) if anchors is not None else not len(starts)
        n_steps = np.full(len(starts), window) if window else np.ceil((stops - starts) / ratio)
        found.append(np.array([starts, stops, n_steps, np.full(len(starts), run)], int)[:, fits])
    cuts = Cuts(runs.order, *np.hstack(found))
    if is_live:
        return cuts
    if not window and np.median(cuts.stops - cuts.starts) == 1:
        raise file_error(path, "most trials have one row. Sort the rows, or give them a clock.")
    if not len(cuts.starts):
        longest = "the longest run with no gap and one label, trial and group"
        cause = f"a window has {window} rows; {longest} has {max(np.diff(bounds))}."
        raise file_error(path, f"{cause} If the clock's gaps are no pauses, --ignore it.")
    if n_unused:
        unused = "run(s) of rows" if anchors is None else "marked row(s)"
        warn_about(path, f"{n_unused} {unused} have no room for a window, and are left out.")
    return cuts


def group_windows(cuts: Cuts, classes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Groups that can be held out, and the windows that reach into the next group.

    A run is a group. Where a class has too few runs to give each fold one, they are split into
    blocks. ``classes`` are the windows'.
    """
    firsts = run_bounds(len(cuts.runs), [cuts.runs])
    run_classes = np.zeros(len(firsts) - 1) if classes is None else classes[firsts[:-1]]
    _, kinds, n_runs = np.unique(run_classes, return_inverse=True, return_counts=True)
    blocks = []
    for (first, stop), n_alike in zip(pairwise(firsts), n_runs[kinds], strict=True):
        room = (cuts.stops[stop - 1] - cuts.starts[first]) // (2 * cuts.n_steps[first])
        n_blocks = min(-(-_FEWEST_GROUPS // n_alike), max(room, 1), stop - first)
        blocks += np.array_split(np.arange(first, stop), n_blocks)
    groups = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    next_starts = np.array([*(cuts.starts[block[0]] for block in blocks[1:]), cuts.stops[-1]])
    return groups, cuts.stops > next_starts[groups]


def _resampled(rows: np.ndarray, n_steps: int) -> np.ndarray:
    from scipy.ndimage import convolve1d

    if len(rows) == n_steps:
        return rows
    # The mean over each new step keeps what is too fast for it from passing for something slower.
    width = max(1, round(len(rows) / n_steps))
    rows = convolve1d(rows, np.full(width, 1 / width), 0, np.float64, "nearest")
    places, steps = np.arange(n_steps) * len(rows) / n_steps, np.arange(len(rows))
    return np.column_stack([np.interp(places, steps, sensor) for sensor in rows.T])
