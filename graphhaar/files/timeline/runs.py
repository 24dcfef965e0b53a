"""Putting rows in the order of time, in runs that no pause, trial or group interrupts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphhaar.files.sources import FilePath, file_error, warn_about

_PAUSE = 5  # a longer step than so many usual ones
SAME_RATE = 0.03  # as 250 and 256 Hz are
_SLOWEST = 1.5  # times the step of training; a longer one is not resampled
_FEW_ROWS = 16  # the longest step among them is a usual one
_PACKET_ROWS, _LONGEST_DELAY = 64, 1.5  # a radio holds back up to twice the rows, for these seconds
_BUNCHED = 3  # the rows of a packet are stamped over so many times as fast as they were sampled


@dataclass(frozen=True)
class Runs:
    """Run ``i`` is the rows ``order[bounds[i]:bounds[i + 1]]``.

    Its rows are ``intervals[i]`` apart, give or take ``errors[i]``; NaN where no clock shows that.
    """

    order: np.ndarray
    bounds: np.ndarray
    intervals: np.ndarray
    errors: np.ndarray

    def usual_interval(self) -> float | None:
        """That of most rows."""
        is_known = ~np.isnan(self.intervals)
        known, n_rows = self.intervals[is_known], np.diff(self.bounds)[is_known]
        if not len(known):
            return None
        return float(np.quantile(known, 0.5, method="inverted_cdf", weights=n_rows))

    def rows_per_step(self, interval: float | None) -> np.ndarray:
        """How many rows of each run make a step of ``interval``: 1 unless that surely differs."""
        wanted = interval or np.nan
        differs = np.abs(self.intervals - wanted) > SAME_RATE * wanted + 3 * self.errors
        return np.where(differs, wanted / self.intervals, 1.0)


def refuse_slower(path: FilePath, own: float, training: float) -> None:
    """Both are the times from one reading to the next."""
    if own > _SLOWEST * training:
        raise file_error(
            path,
            f"its readings are {own:.4g} apart in time, and those of training were {training:.4g}. "
            "What was not sampled cannot be restored: record at the training rate.",
        )


def in_order(rows: np.ndarray, order: np.ndarray) -> np.ndarray:
    """``rows[order]``, with no copy of a table that is in order already."""
    return rows if len(rows) == len(order) and (order[1:] > order[:-1]).all() else rows[order]


def run_bounds(n_rows: int, keys: Sequence[np.ndarray]) -> np.ndarray:
    """The first row of each run in which no key changes, and then ``n_rows``."""
    is_bound = np.zeros(n_rows + 1, bool)
    is_bound[[0, -1]] = True
    for key in keys:
        is_bound[1:-1] |= _changes(key)
    return np.flatnonzero(is_bound)


def find_runs(
    path: FilePath,
    X: np.ndarray,
    keys: list[np.ndarray],
    times: np.ndarray | None,
    is_in_seconds: bool,
    window: float | None,
) -> Runs:
    """Rows with equal ``keys`` belong together. With a ``window``, a pause ends a run."""
    import pandas as pd

    n_rows = len(X)
    bounds = run_bounds(n_rows, keys)
    if times is None:
        unknown = np.full(len(bounds) - 1, np.nan)
        return Runs(np.arange(n_rows), bounds, unknown, unknown)
    stretches = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    if np.isnan(times).any():  # such a row stays beside its neighbour
        times = pd.Series(times).groupby(stretches).ffill().bfill().ffill().fillna(0).to_numpy()
    # Devices may log in turn, so equal keys are gathered, unless that joins what time separates.
    firsts = [tuple(key[row] for key in keys) for row in bounds[:-1]]
    for series in np.repeat(pd.Series(firsts).factorize()[0], np.diff(bounds)), stretches:
        order, is_start = _sort(series, times, X)
        steps = np.diff(in_order(times, order))
        steps[is_start] = np.nan
        usual = _usual_step(steps, is_in_seconds, window)
        seams = steps[_changes(in_order(stretches, order)) & ~_changes(in_order(series, order))]
        if 2 * np.sum(seams <= _PAUSE * usual) >= len(seams):
            break
    if len(order) < n_rows:
        warn_about(path, "rows that repeat another's time and readings are left out.")
    if ((order[1:] < order[:-1]) & ~is_start).any():
        warn_about(path, "its rows are not in the order of time, and are sorted.")
    is_pause = steps > _PAUSE * usual
    if is_pause.any():
        effect = "No window spans one" if window else "Each trial stays whole"
        warn_about(path, f"the clock has gaps of over {_PAUSE} usual steps. {effect}.")
    bounds = np.flatnonzero(np.r_[True, is_start | is_pause if window else is_start, True])
    paces = [_pace(steps[first : stop - 1], usual) for first, stop in pairwise(bounds)]
    return Runs(order, bounds, *np.transpose(paces))


def _changes(values: np.ndarray) -> np.ndarray:
    return values[1:] != values[:-1]


def _sort(series: np.ndarray, times: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows by series and time, and which of them after the first start a series or a clock."""
    is_start = _changes(series)
    if (series[1:] >= series[:-1]).all() and ((times[1:] > times[:-1]) | is_start).all():
        return np.arange(len(X)), is_start
    order = _without_copies(series, times, X)
    order = order[np.argsort(series[order], kind="stable")]
    is_inside = ~_changes(series[order])
    if np.sign(np.diff(times[order])[is_inside]).sum() < 0:  # newest first, among equal times too
        order = order[np.lexsort((-order, series[order]))]
    series, times = series[order], times[order]
    falls = (np.diff(times) < 0) & is_inside
    if not falls.any():
        return order, ~is_inside
    # Sorting moves late rows to their place, but would shuffle the laps of a clock into each other.
    laps = np.cumsum(np.r_[False, falls | ~is_inside])
    by_time = np.lexsort((times, series))
    switches = (np.diff(laps[by_time]) != 0) & is_inside
    overlaps = switches & (np.roll(switches, 1) | (np.diff(times[by_time]) == 0))
    # Sensors of a long table that report in turn are no laps: laps repeat the same sensor.
    is_read = ~np.isnan(X)[order[by_time]]
    overlaps &= (is_read[1:] & is_read[:-1]).any(axis=1)
    restarts = np.bincount(series[1:], overlaps) > 3 * np.bincount(series[1:], falls)
    laps = np.cumsum(np.r_[False, (falls & restarts[series[1:]]) | ~is_inside])
    return order[np.lexsort((times, laps))], _changes(laps)


def _without_copies(series: np.ndarray, times: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The rows, less those that were sent or exported twice. A coarse clock repeats only times."""
    order = np.lexsort((times, series))
    again = np.flatnonzero(~_changes(times[order]) & ~_changes(series[order]))
    firsts, copies = order[again], order[again + 1]
    are_copies = 2 * len(copies) <= len(X) and np.array_equal(X[firsts], X[copies], equal_nan=True)
    return np.delete(np.arange(len(X)), copies if are_copies else [])


def _usual_step(steps: np.ndarray, is_in_seconds: bool, window: float | None) -> float:
    """The longest step in a typical few rows, as a clock may be coarse or stamp rows in packets."""
    steps = steps[steps > 0]
    if not len(steps):
        return np.nan

    def longest_among(n_rows: float) -> float:
        longest = np.maximum.reduceat(steps, np.arange(0, len(steps), int(n_rows)))
        return np.quantile(longest, 0.5, method="lower")

    median, delay = np.median(steps), longest_among(_PACKET_ROWS)
    is_brief = is_in_seconds and delay <= _LONGEST_DELAY
    if is_brief and _BUNCHED * median < steps.mean(where=steps <= _PAUSE * delay):
        return delay
    # A window in seconds comes as a float. What recurs within half a window is no pause.
    n_rows = window / median if isinstance(window, float) else window or len(steps)
    return longest_among(np.clip(n_rows / 2, 1, _FEW_ROWS))


def _pace(steps: np.ndarray, usual: float) -> tuple[float, float]:
    """The time that a row of a run takes, and its standard error.

    It is measured from tick to tick, where a packet starts or a coarse clock moves on.
    """
    steps = steps[steps <= _PAUSE * usual]
    ticks = np.flatnonzero(2 * len(steps) * steps > steps.sum())
    if len(ticks) < 2:
        return np.nan, np.nan
    spans, n_rows = np.diff(steps.cumsum()[ticks]), np.diff(ticks)
    has_all_rows = spans <= 1.5 * max(usual, np.quantile(spans, 0.9))
    spans, n_rows = spans[has_all_rows], n_rows[has_all_rows]
    pace = spans.sum() / n_rows.sum()
    rounding = pace if n_rows.max() > 1 else 0  # a tick may fall anywhere between two rows
    return pace, (np.linalg.norm(spans - pace * n_rows) + rounding) / n_rows.sum()
