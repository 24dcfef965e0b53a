"""Cutting a table with a row for each time step into trials or windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graphhaar.files.sources import FilePath, file_error, warn_about

_FEWEST_GROUPS = 5  # as many as validation has folds


@dataclass(frozen=True)
class Cuts:
    """Sample ``i`` is the rows from ``starts[i]`` up to ``stops[i]``, within run ``runs[i]``."""

    starts: np.ndarray
    stops: np.ndarray
    runs: np.ndarray

    def recordings(self, steps: np.ndarray) -> np.ndarray:
        """From steps x sensors to samples x sensors x times."""
        return pad(
            [steps[start:stop].T for start, stop in zip(self.starts, self.stops, strict=True)]
        )


def pad(series: Sequence[np.ndarray]) -> np.ndarray:
    """Stack arrays that differ only in their last axis, ending the shorter ones in NaN."""
    length = max(each.shape[-1] for each in series)
    padded = np.full((len(series), *series[0].shape[:-1], length), np.nan)
    for target, each in zip(padded, series, strict=True):
        target[..., : each.shape[-1]] = each
    return padded


def run_bounds(n_rows: int, keys: Sequence[np.ndarray]) -> np.ndarray:
    """The first row of each run in which no key changes, and then ``n_rows``."""
    is_bound = np.zeros(n_rows + 1, bool)
    is_bound[[0, -1]] = True
    for key in keys:
        is_bound[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(is_bound)


def cut(path: FilePath, bounds: np.ndarray, window: int | None, step: int | None) -> Cuts:
    """Each run as one sample, or as the windows that lie wholly inside it."""
    lengths = np.diff(bounds)
    if window is None:
        if np.median(lengths) == 1:
            raise file_error(path, "most trials have one row. Sort the rows by trial, then time.")
        return Cuts(bounds[:-1], bounds[1:], np.arange(len(lengths)))
    if lengths.max() < window:
        raise file_error(
            path,
            f"a window has {window} rows, but no more than {lengths.max()} rows in succession "
            "have the same label, trial and group.",
        )
    if len(short := lengths[lengths < window]):
        warn_about(
            path,
            f"{len(short)} run(s) of {short.sum()} rows in all are shorter than a window and are "
            "left out. A shorter window would keep them.",
        )
    starts = [
        np.arange(start, stop - window + 1, step or window) for start, stop in pairwise(bounds)
    ]
    runs = np.repeat(np.arange(len(starts)), list(map(len, starts)))
    return Cuts(np.concatenate(starts), np.concatenate(starts) + window, runs)


def group_windows(path: FilePath, cuts: Cuts, classes: np.ndarray) -> tuple[Cuts, np.ndarray]:
    """Groups that can be held out, so that no row is in the windows of two groups.

    A run is a group. Where a class has too few runs to give each fold one, they are split into
    blocks, and a window that reaches into the next block is dropped. ``classes`` are the windows'.
    """
    window = cuts.stops[0] - cuts.starts[0]
    firsts = run_bounds(len(cuts.runs), [cuts.runs])
    _, kinds, n_runs = np.unique(classes[firsts[:-1]], return_inverse=True, return_counts=True)
    blocks = []
    for (first, stop), n_alike in zip(pairwise(firsts), n_runs[kinds], strict=True):
        room = (cuts.stops[stop - 1] - cuts.starts[first]) // (2 * window)
        n_blocks = min(-(-_FEWEST_GROUPS // n_alike), max(room, 1), stop - first)
        blocks += np.array_split(np.arange(first, stop), n_blocks)
    for place, (block, following) in enumerate(pairwise(list(blocks))):
        blocks[place] = block[cuts.stops[block] <= cuts.starts[following[0]]]
    kept = np.concatenate(blocks)
    if n_dropped := len(cuts.runs) - len(kept):
        warn_about(
            path,
            f"{n_dropped} of {len(cuts.runs)} windows are left out, as they would overlap a "
            "held-out block. To keep them, give a column of groups.",
        )
    groups = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    return Cuts(cuts.starts[kept], cuts.stops[kept], cuts.runs[kept]), groups
