"""What is known at each *origin*, the last step before a forecast. Nothing here looks ahead."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphhaar.checks.require import require, require_count, require_floats
from graphhaar.graphs import GraphArrays
from graphhaar.scattering.neighbors.step import Neighbors, smooth, step, whole_vectors


class Past(NamedTuple):
    """Standard scores, as (times, sensors)."""

    known: np.ndarray  # NaN where there was no reading
    held: np.ndarray  # there, the last reading before
    calendar: np.ndarray  # a row for each time; NaN without a clock


class Season(NamedTuple):
    """Earlier periods, over an origin's window and horizon: (sensors, origins, steps), or NaN."""

    latest: np.ndarray
    usual: np.ndarray


class Clues(NamedTuple):
    windows: np.ndarray  # (sensors, origins, window)
    seasons: list[Season]
    calendar: np.ndarray  # of each origin


@dataclass(frozen=True, eq=False)
class Outlook:
    """How far a forecast looks back, ahead and across."""

    horizon: int
    window: int
    periods: tuple[int, ...]
    graphs: tuple[GraphArrays, ...]
    n_cycles: int = 8  # of each period

    @property
    def reach(self) -> int:
        """The most steps that a forecast reads."""
        return self.window + self.n_cycles * max(self.periods, default=0)

    @cached_property
    def _neighbors(self) -> list[Neighbors]:
        return [Neighbors.of(graph.adjacency()) for graph in self.graphs]

    def clues(self, past: Past, origins: np.ndarray, reach: int | None = None) -> Clues:
        """Only the last ``reach`` steps up to each origin are seen."""
        oldest = np.maximum(origins + 1 - (reach or self.reach), 0)[:, None]
        series = past.held.T
        windows = series[:, np.maximum(origins[:, None] + np.arange(1 - self.window, 1), oldest)]
        seasons = [self._season(series, windows, origins, oldest, each) for each in self.periods]
        return Clues(windows, seasons, past.calendar[origins])

    def _season(
        self,
        series: np.ndarray,
        windows: np.ndarray,
        origins: np.ndarray,
        oldest: np.ndarray,
        period: int,
    ) -> Season:
        """A cycle counts the more, the more all sensors then were as they are now.

        So a working day is forecast from working days, with no calendar.
        """
        offsets = np.arange(1 - self.window, self.horizon + 1)
        times = origins[:, None] + offsets - period * np.maximum(1, -(-offsets // period))
        latest = np.where(times >= oldest, series[:, times.clip(0)], np.nan)
        total, weights = np.zeros(latest.shape), np.zeros(len(origins))
        for cycle in range(self.n_cycles):
            is_seen = times[:, 0] - cycle * period >= oldest[:, 0]
            if not is_seen.any():
                break
            then = series[:, (times - cycle * period).clip(0)]
            misfit = np.mean((then[:, :, : self.window] - windows) ** 2, axis=(0, 2))
            weight = is_seen / (misfit + 1e-6) ** 2
            total += then * weight[:, None]
            weights += weight
        return Season(latest, total / np.where(weights > 0, weights, np.nan)[:, None])

    def table(self, clues: Clues, usual: np.ndarray, rows: tuple[np.ndarray, ...]) -> np.ndarray:
        """The shared clues for ``rows``, which are indices of sensors, origins and steps ahead.

        ``usual`` holds some quantiles of each sensor.
        """
        sensors, origins, ahead = rows
        windows, last = clues.windows, clues.windows[:, :, -1]
        # Haar sums and differences of the last 2, 4 and 8 steps.
        sums = {n: windows[:, :, -n:].mean(axis=2) for n in (1, 2, 4, 8, self.window)}
        differences = [sums[n] - sums[2 * n] for n in (1, 2, 4)]
        maps = [
            last,
            *differences,
            activity(windows),
            *(levels[:, None] - last for levels in usual),
        ]
        maps += [each - last for each in (sums[4], sums[self.window])]
        maps += [windows.max(axis=2) - last, windows.min(axis=2) - last]
        channels = np.hstack([last, last - sums[4], differences[2]]).astype(np.float32)
        padded, width = whole_vectors(channels), channels.shape[1]
        for neighbors in self._neighbors:
            seen = step(neighbors, padded)
            for each in (
                seen.mean - padded,
                seen.largest,
                seen.smallest,
                smooth(neighbors, padded, 8),
            ):
                maps += list(each[:, :width].reshape(len(last), 3, -1).swapaxes(0, 1))
        columns = list(clues.calendar[origins].T)
        now = last[sensors, origins]
        for season in clues.seasons:
            before = season.usual[sensors, origins, self.window - 1]
            latest, after = (each[sensors, origins, self.window + ahead] for each in season)
            columns += [before - now, after - now, after - before, latest - now]
        table = np.empty((len(ahead), 1 + len(maps) + len(columns)), np.float32)
        table[:, 0] = ahead
        table[:, 1 : 1 + len(maps)] = np.stack(maps, axis=2, dtype=np.float32)[sensors, origins]
        table[:, 1 + len(maps) :] = np.transpose(columns)
        return table

    def check(self) -> None:
        for count in self.horizon, self.window, self.n_cycles, *self.periods:
            require_count(count, 1, 1 << 24, "the outlook")
        for graph in self.graphs:
            require(type(graph) is GraphArrays and graph.n_nodes == self.graphs[0].n_nodes, "graph")
            require(((graph.edges >= 0) & (graph.edges < graph.n_nodes)).all(), "edges")
            require_floats(graph.weights, (len(graph.edges),), "weights")


def activity(windows: np.ndarray) -> np.ndarray:
    """How far a sensor moved in a step, on average."""
    return abs(np.diff(windows)).sum(axis=-1) / max(1, windows.shape[-1] - 1)


def futures(known: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
    """What followed, as (sensors, origins, horizon). NaN if it or the origin has no reading."""
    times = origins[:, None] + np.arange(1, horizon + 1)
    is_known = (times < len(known)) & ~np.isnan(known.T[:, origins, None])
    return np.where(is_known, known.T[:, times.clip(max=len(known) - 1)], np.nan)
