"""The forecasts that are blended: baselines, ridge for each sensor, and trees for all sensors.

Every learner predicts the change from the last reading. Ridge carries a trend beyond the range of
the history, which trees cannot.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats
from graphhaar.learners.trees.boosting import boost
from graphhaar.learners.trees.trees import Trees
from graphhaar.models.forecasting.clues import Clues, Outlook, Past, Season, futures
from graphhaar.runtime.parallel import slices

_MOST_VALUES = 1 << 23  # of the future, to learn from
_FEWEST_ORIGINS = 100  # however many sensors there are
_VALUES_PER_BLOCK = 1 << 19
_SHARED_ROWS = 10  # each sensor's ridge also sees so many rows' worth of all sensors
_PENALTY = 1.0  # in rows' worth of each clue
_FEWEST_TREE_ROWS, _MOST_TREE_ROWS = 1000, 140_000
_HIDDEN = 0.15  # the share of the trees' rows without a clock, and of those without a season
_TREES: dict = {"max_leaf_nodes": 48, "min_samples_leaf": 60, "max_bins": 63, "max_features": 0.3}
# The mean of both forests is close to the best in either error.
_LOSSES = {"squared_error": 0.15, "absolute_error": 0.25}  # with their learning rates
_ROUNDS = 60


@dataclass(frozen=True, eq=False)
class Members:
    ridges: np.ndarray  # (regressions, sensors, horizon, window + 1)
    forests: tuple[Trees, ...]
    usual: np.ndarray  # (3, sensors): a low, the middle and a high reading
    moves: np.ndarray  # the usual size of the change to each step ahead

    @classmethod
    def learn(cls, outlook: Outlook, past: Past, effort: float, n_jobs: int | None) -> Self:
        """``effort`` is the share of the most rows that the trees may take."""
        n_times, n_sensors = past.known.shape
        origins = spread_origins(outlook, n_sensors, outlook.window - 1, n_times - 1, _MOST_VALUES)
        usual = np.quantile(past.held, [0.05, 0.5, 0.9], axis=0)
        n_rows = min(effort * _MOST_TREE_ROWS, 4 * len(origins) * n_sensors)
        random, tables, changes = np.random.default_rng(0), [], []
        products = np.zeros(())
        for block in origin_blocks(outlook, n_sensors, origins):
            clues = outlook.clues(past, block)
            future = futures(past.known, block, outlook.horizon)
            regressions = _regressions(outlook, clues)
            products = products + np.array([_products(x, future - y) for x, y in regressions])
            count = int(n_rows * len(block) / len(origins))
            rows = tuple(random.integers(future.shape, size=(count, 3)).T)
            tables.append(outlook.table(_partly_hidden(clues, random), usual, rows))
            changes.append(future[rows] - clues.windows[*rows[:2], -1])
        table, change = np.concatenate(tables), np.concatenate(changes)
        table, change = table[~np.isnan(change)], change[~np.isnan(change)]
        ahead = table[:, 0].astype(int)
        moves = np.bincount(ahead, abs(change), outlook.horizon) + 1e-9
        moves = moves / np.maximum(1, np.bincount(ahead, minlength=outlook.horizon))
        forests = []
        if len(change) >= _FEWEST_TREE_ROWS:
            for half, (loss, rate) in enumerate(_LOSSES.items()):
                settings: dict = {"loss": loss, "learning_rate": rate, "max_iter": _ROUNDS}
                target = (change / moves[ahead])[half::2]
                forests.append(boost(table[half::2], target, n_jobs=n_jobs, **settings, **_TREES))
        return cls(np.array([_solve(each) for each in products]), tuple(forests), usual, moves)

    def forecasts(self, outlook: Outlook, clues: Clues, n_jobs: int | None) -> np.ndarray:
        """(sensors, origins, horizon, members), as in ``member_names``. NaN without their clues."""
        last = clues.windows[:, :, -1:].repeat(outlook.horizon, axis=2)
        found = [last, *(season.latest[:, :, outlook.window :] for season in clues.seasons)]
        for (table, base), ridge in zip(_regressions(outlook, clues), self.ridges, strict=True):
            found.append(base + table @ ridge.mT)
        table = outlook.table(clues, self.usual, tuple(np.indices(last.shape).reshape(3, -1)))
        changes = sum(forest.scores(table, n_jobs).reshape(last.shape) for forest in self.forests)
        found.append(last + changes * self.moves / max(1, len(self.forests)))
        return np.stack(found, axis=-1)

    def check_reads(self, outlook: Outlook, n_sensors: int) -> None:
        shape = 2 + 2 * len(outlook.periods), n_sensors, outlook.horizon, outlook.window + 1
        require_floats(self.ridges, shape, "ridges")
        require_floats(self.usual, (3, n_sensors), "usual")
        require_floats(self.moves, (outlook.horizon,), "moves")
        require(all(type(each) is Trees and each.shape[1] == 1 for each in self.forests), "forests")


def member_names(periods: tuple[int, ...]) -> list[str]:
    """The baselines come first."""
    names = ["the last reading", *(f"{period} steps back" for period in periods)]
    names += ["ridge on the readings", "ridge on their changes"]
    for period in periods:
        names += [f"ridge around {cycle} cycle of {period}" for cycle in ("the last", "the usual")]
    return [*names, "boosted trees"]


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


def _partly_hidden(clues: Clues, random: np.random.Generator) -> Clues:
    """So that the trees also serve a few recent rows, and rows without time stamps."""
    shape = 2, len(clues.calendar), 1
    no_clock, no_season = np.where(random.random(shape) < _HIDDEN, np.nan, 0)
    seasons = [Season(*(each + no_season for each in season)) for season in clues.seasons]
    return Clues(clues.windows, seasons, clues.calendar + no_clock)
