"""The forecasts that are blended: baselines, regressions for each sensor, and shared learners.

Every learner predicts the change from the last reading. Ridge carries a trend beyond the range of
the history, which trees cannot.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats
from graphhaar.models.forecasting.autoregression import autoregression
from graphhaar.models.forecasting.clues import Clues, Outlook, Past, Season, futures
from graphhaar.models.forecasting.shared import Shared
from graphhaar.runtime.parallel import slices

_MOST_VALUES = 1 << 23  # of the future, to learn from
_FEWEST_ORIGINS = 100  # however many sensors there are
_VALUES_PER_BLOCK = 1 << 19
_SHARED_ROWS = 10  # each sensor's ridge also sees so many rows' worth of all sensors
_PENALTY = 1.0  # in rows' worth of each clue
_HIDDEN = 0.15  # the share of the shared rows without a clock, and of those without a season


@dataclass(frozen=True, eq=False)
class Members:
    ridges: np.ndarray  # (regressions, sensors, horizon, window + 1); autoregressions first
    usual: np.ndarray  # (5, sensors): the lowest, a low, the middle, a high and the highest reading
    shared: Shared | None
    astray: float = 0.25  # this share of its range beyond it, a sensor has left its old level

    @classmethod
    def learn(cls, outlook: Outlook, past: Past, n_rows: int, n_jobs: int | None) -> Self:
        """The shared members learn from ``n_rows`` rows. With 0, there are none."""
        n_times, n_sensors = past.known.shape
        origins = spread_origins(outlook, n_sensors, outlook.window - 1, n_times - 1, _MOST_VALUES)
        usual = np.quantile(past.held, [0, 0.05, 0.5, 0.9, 1], axis=0)
        random, tables, changes = np.random.default_rng(0), [], []
        products, next_products = np.zeros(()), np.zeros(())
        for block in origin_blocks(outlook, n_sensors, origins):
            clues = outlook.clues(past, block)
            future = futures(past.known, block, outlook.horizon)
            pairs = [(table, future - base) for table, base in _regressions(outlook, clues)]
            products = products + np.array([_products(*pair) for pair in pairs])
            lawful = [_next_products(*pairs[each]) for each in _with_laws(outlook)]
            next_products, change = next_products + np.array(lawful), pairs[0][1]
            if n_rows and len(known := np.flatnonzero(~np.isnan(change))):
                count = n_rows * len(block) // len(origins) + 1
                rows = np.unravel_index(random.choice(known, count), change.shape)
                tables.append(outlook.table(_partly_hidden(clues, random), usual[1:-1], rows))
                changes.append(change[rows])
        shared = None
        if sum(map(len, changes)) > 1:
            table, change = np.concatenate(tables), np.concatenate(changes)
            shared = Shared.learn(table, change, outlook.horizon, n_jobs)
        laws = [autoregression(each, outlook.horizon) for each in next_products]
        return cls(np.array([*laws, *map(_solve, products)]), usual, shared)

    def forecasts(self, outlook: Outlook, clues: Clues, n_jobs: int | None) -> np.ndarray:
        """(sensors, origins, horizon, members), as in ``member_names``. NaN without their clues."""
        last = clues.windows[:, :, -1:].repeat(outlook.horizon, axis=2)
        found = [last, *(season.latest[:, :, outlook.window :] for season in clues.seasons)]
        regressions, shifts = list(_regressions(outlook, clues)), self._shifts(clues.windows)
        numbers = [*_with_laws(outlook), *range(len(regressions))]
        for number, ridge in zip(numbers, self.ridges, strict=True):
            table, base = regressions[number]
            found.append(base + table @ ridge.mT)
            if number == 0:  # it pulls towards a level
                found[-1] -= ridge[:, None, :, -2].clip(max=0) * shifts[..., None]
        if self.shared is None:
            found += [last * np.nan] * 2
        else:
            rows = tuple(np.indices(last.shape).reshape(3, -1))
            table = outlook.table(_moved(clues, -shifts[..., None]), self.usual[1:-1], rows)
            found += [
                last + each.reshape(last.shape) for each in self.shared.changes(table, n_jobs)
            ]
        return np.stack(found, axis=-1)

    def _shifts(self, windows: np.ndarray) -> np.ndarray:
        """How far each sensor's usual level has moved, as (sensors, origins).

        One that has left the range of its history gives no reason to expect it back.
        """
        lowest, _, middle, _, highest = self.usual[:, :, None]
        level = windows.mean(axis=2)
        beyond = abs(level - level.clip(lowest, highest))
        return np.minimum(1, beyond / (self.astray * (highest - lowest) + 1e-9)) * (level - middle)

    def check_reads(self, outlook: Outlook, n_sensors: int) -> None:
        shape = 3 + 3 * len(outlook.periods), n_sensors, outlook.horizon, outlook.window + 1
        require_floats(self.ridges, shape, "ridges")
        require_floats(self.usual, (5, n_sensors), "usual")
        require(self.astray > 0, "astray")
        if self.shared is not None:
            require(type(self.shared) is Shared, "shared")
            require_floats(self.shared.moves, (outlook.horizon,), "moves")


def member_names(periods: tuple[int, ...]) -> list[str]:
    """The baselines come first."""
    names = ["the last reading", *(f"{period} steps back" for period in periods)]
    names += [f"autoregression around the last cycle of {period}" for period in periods]
    names += ["autoregression", "ridge on the readings", "ridge on their changes"]
    for period in periods:
        names += [f"ridge around {cycle} cycle of {period}" for cycle in ("the last", "the usual")]
    return [*names, "ridge for all sensors", "boosted trees"]


def spread_origins(
    outlook: Outlook, n_sensors: int, first: int, stop: int, n_values: int
) -> np.ndarray:
    """All from ``first`` to ``stop``, or some at random: even steps could miss a phase."""
    count = max(_FEWEST_ORIGINS, n_values // (n_sensors * outlook.horizon))
    return np.sort(np.random.default_rng(0).permutation(np.arange(first, stop))[:count])


def origin_blocks(outlook: Outlook, n_sensors: int, origins: np.ndarray) -> list[np.ndarray]:
    size = _VALUES_PER_BLOCK // (n_sensors * (outlook.window + outlook.horizon)) + 1
    return [origins[block] for block in slices(len(origins), size)]


def _regressions(outlook: Outlook, clues: Clues) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each ridge, its table, and the forecast that it corrects."""
    window = outlook.window
    plain = np.zeros(window + outlook.horizon)
    for base in plain, None, *(each for season in clues.seasons for each in season):
        cycle = plain if base is None else base
        rest = clues.windows - cycle[..., :window]
        last = rest[:, :, -1:]
        level = 0 * last if base is None else last  # without it, nothing pulls back to a mean
        yield np.dstack([np.diff(rest), level, np.ones_like(last)]), last + cycle[..., window:]


def _with_laws(outlook: Outlook) -> list[int]:
    """The regressions that also get an autoregression: around each last cycle, and the plain."""
    return [*range(2, 2 + 2 * len(outlook.periods), 2), 0]


def _next_products(table: np.ndarray, targets: np.ndarray) -> np.ndarray:
    rows = np.dstack([table, targets[:, :, :1]])
    rows[np.isnan(rows).any(axis=2)] = 0
    return rows.mT @ rows


def _products(table: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each sensor and step, the table times itself and the target, over the known rows."""
    is_known = ~np.isnan(targets) & ~np.isnan(table).any(axis=2, keepdims=True)
    table, targets = np.nan_to_num(table), np.where(is_known, targets, 0)
    # Most origins have all their steps, and need only one product.
    is_whole = (is_known == is_known[:, :, :1]).all(axis=(0, 2))
    whole, rest = (table * is_known[:, :, :1])[:, is_whole], table[:, ~is_whole]
    by_step = [(rest * each.T[:, :, None]).mT @ rest for each in is_known[:, ~is_whole].T]
    squares = np.stack(by_step, axis=1) + (whole.mT @ whole)[:, None]
    return np.concatenate([squares, (targets.mT @ table)[..., None]], axis=3)


def _solve(products: np.ndarray) -> np.ndarray:
    pooled = products.sum(axis=0)
    n_pooled = pooled[:, -1:, -2:-1]  # the last clue is 1, so its square counts the rows
    shared = np.minimum(_SHARED_ROWS / np.maximum(n_pooled, 1), 1 - 1 / len(products))
    products = products + shared * pooled
    squares, n_rows = products[..., :-1], np.maximum(products[..., -1:, -2], 1)
    # Changes are penalised. The level and the drift are not, or a trend would fall short.
    penalties = _PENALTY * squares.diagonal(axis1=2, axis2=3) / n_rows
    penalties[..., -2:] *= 1e-6
    penalties = (penalties + 1e-9)[..., None] * np.eye(squares.shape[-1])
    return np.linalg.solve(squares + penalties, products[..., -1:])[..., 0]


def _moved(clues: Clues, shifts: np.ndarray) -> Clues:
    seasons = [Season(*(each + shifts for each in season)) for season in clues.seasons]
    return Clues(clues.windows + shifts, seasons, clues.calendar)


def _partly_hidden(clues: Clues, random: np.random.Generator) -> Clues:
    """So that the shared members also serve a few recent rows, and rows without time stamps."""
    shape = 2, len(clues.calendar), 1
    no_clock, no_season = np.where(random.random(shape) < _HIDDEN, np.nan, 0)
    seasons = [Season(*(each + no_season for each in season)) for season in clues.seasons]
    return Clues(clues.windows, seasons, clues.calendar + no_clock)
