"""Weights and intervals, from forecasts of the history's end by members that had not seen it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_count, require_floats, require_shape
from graphhaar.models.forecasting.clues import Outlook, Past, activity, futures
from graphhaar.models.forecasting.members import (
    Members,
    member_names,
    origin_blocks,
    spread_origins,
)
from graphhaar.models.forecasting.units import Units
from graphhaar.models.forecasting.weights import learn_weights

_MANY_READINGS = 100_000  # past it, one cut is evidence enough
_ONE_CUT, _SEVERAL_CUTS = (0.75, 1), (0.5, 0.65, 0.82, 1)  # as shares of the history
_MOST_VALUES, _FEWER_VALUES = 1 << 17, 1 << 16  # of the future, to score
_CAUTION = 2  # intervals widen by this, over the number of independent origins
_LEVELS = 201
_SWAYS = 0.0, 0.25, 0.5, 0.75


@dataclass(frozen=True, eq=False)
class Mix:
    """How to forecast from at least ``reach`` recent steps, with or without their time stamps."""

    reach: int
    needs_clock: bool
    weights: np.ndarray  # (sensors, horizon, members)
    spreads: np.ndarray  # (sensors, horizon): the mean error, at the usual activity
    activities: np.ndarray  # the usual one of each sensor
    sway: float  # the share of an interval's width that follows the recent activity
    quantiles: np.ndarray  # (levels, horizon): of the errors, in spreads

    @classmethod
    def learn(
        cls,
        reach: int,
        needs_clock: bool,
        errors: np.ndarray,
        activities: np.ndarray,
        n_simple: int,
    ) -> Self:
        """``errors`` is (sensors, origins, horizon, members), with NaN where there is none."""
        # A step too far ahead to be scored takes after the last one that was.
        is_scored = ~np.isnan(errors[..., 0])
        steps = np.arange(errors.shape[2])
        scored = np.maximum.accumulate(np.where(is_scored.any(axis=(0, 1)), steps, 0))
        errors, is_scored = errors[:, :, scored], is_scored[:, :, scored]
        # Errors of nearby origins overlap, the more so the further ahead.
        n_independent = is_scored.sum(axis=1) / (1 + scored / 2)
        is_present = ~np.isnan(errors).all(axis=(0, 1, 2))
        errors = np.where(is_scored[..., None], _or_last(errors), 0)
        weights = np.zeros(errors[:, 0].shape)
        weights[..., is_present] = learn_weights(
            errors[..., is_present], is_scored, n_independent, is_present[:n_simple].sum()
        )
        sizes = abs(np.vecdot(errors, weights[:, None]))

        usual = activities.mean(axis=1)
        trials = []
        for sway in _SWAYS:
            widths = _widths(activities, usual[:, None], sway)[:, :, None]
            spreads = _spreads(sizes / widths, is_scored, n_independent)
            trials.append((np.sum(np.log(spreads[:, None] * widths) * is_scored), sway, spreads))
        _, sway, spreads = min(trials, key=lambda trial: trial[0])  # the likeliest, by Laplace
        scales = spreads[:, None] * _widths(activities, usual[:, None], sway)[:, :, None]
        ratios = np.where(is_scored, sizes / scales, np.nan)
        quantiles = np.nanquantile(ratios, np.linspace(0, 1, _LEVELS), axis=(0, 1))
        # The weights and the spreads were fitted to these very errors, which flatters few of them.
        quantiles *= (1 + _CAUTION / n_independent.max(axis=0)) * np.sqrt(
            (steps + 1) / (scored + 1)
        )
        return cls(reach, needs_clock, weights, spreads, usual, sway, quantiles)

    def blend(self, forecasts: np.ndarray) -> np.ndarray:
        return np.vecdot(_or_last(forecasts), self.weights[:, None])

    def margins(self, windows: np.ndarray, coverage: float, ages: np.ndarray) -> np.ndarray:
        """Half the width of each interval, from the (sensors, steps) before one origin.

        A sensor last read ``ages`` steps ago is in effect forecast that much further ahead.
        """
        widths = _widths(activity(windows), self.activities, self.sway)
        levels, horizon = np.linspace(0, 1, len(self.quantiles)), self.spreads.shape[1]
        factors = [np.interp(coverage, levels, each) for each in self.quantiles.T]
        margins = self.spreads * widths[:, None] * factors
        further = np.arange(horizon) + np.minimum(ages, 4 * horizon)[:, None]
        margins = np.take_along_axis(margins, further.clip(max=horizon - 1), axis=1)
        return margins * np.maximum(1, (further + 1) / horizon) ** 0.25

    def check_reads(self, shape: tuple[int, int, int]) -> None:
        require_count(self.reach, 1, np.inf, "reach")
        require_floats(self.weights, shape, "weights")
        require_floats(self.spreads, shape[:2], "spreads")
        require_floats(self.activities, shape[:1], "activities")
        require_floats(self.quantiles, (None, shape[1]), "quantiles")
        require(0 <= self.sway < 1, "sway")


@dataclass(frozen=True, eq=False)
class Validation:
    """Mean absolute errors on the held-out steps, in the units of the readings."""

    n_steps: int
    errors: np.ndarray  # (horizon, forecasts): the blend, and then each member; NaN if unscored

    def check_reads(self, shape: tuple[int, int, int]) -> None:
        require_shape(self.errors, (shape[1], 1 + shape[2]), "the validation")


def learn_mixes(
    outlook: Outlook, past: Past, units: Units, n_rows: int, n_jobs: int | None
) -> tuple[tuple[Mix, ...], Validation]:
    """A mix for each kind of recent rows, with the best informed last; and that one's errors."""
    n_times, n_sensors = past.known.shape
    # Cuts go by the steps that have readings, so that a long outage cannot be all that is held out.
    read = np.flatnonzero(~np.isnan(past.known).all(axis=1))
    shares = _ONE_CUT if past.known.size > _MANY_READINGS else _SEVERAL_CUTS
    cuts = np.unique(read[(np.array(shares) * (len(read) - 1)).astype(int)].clip(outlook.window))
    origins = spread_origins(outlook, n_sensors, cuts[0], cuts[-1], _MOST_VALUES)
    future = futures(past.known, origins, outlook.horizon)
    if np.isnan(future[:, :, 0]).all():
        raise ValueError(
            "No sensor has readings at two steps in a row in the later part of the history, so no "
            "forecast can be checked. Resample it to longer steps."
        )
    folds = []
    for cut, stop in pairwise(cuts):
        before = Past(*(each[: cut + 1] for each in past))
        members = Members.learn(outlook, before, n_rows // (len(cuts) + 1), n_jobs)
        folds.append((members, origins[(origins >= cut) & (origins < stop)]))

    mixes = []
    n_simple = 1 + member_names(outlook.periods).index("autoregression")
    kinds = _kinds_of_recent(outlook, n_times, not np.isnan(past.calendar).all())
    for reach, needs_clock in kinds:
        # Most forecasts get all that they can read, so the other kinds make do with fewer origins.
        stride = 1 if (reach, needs_clock) == kinds[-1] else future.size // _FEWER_VALUES + 1
        seen = past if needs_clock else past._replace(calendar=past.calendar * np.nan)
        parts, activities, tried = [], [], []
        for members, own in folds:
            for block in origin_blocks(outlook, n_sensors, own[::stride]):
                clues = outlook.clues(seen, block, reach)
                parts.append(members.forecasts(outlook, clues, n_jobs))
                activities.append(activity(clues.windows))
                tried.append(block)
        forecasts = np.hstack(parts)
        errors = forecasts - future[:, np.searchsorted(origins, np.hstack(tried)), :, None]
        mixes.append(Mix.learn(reach, needs_clock, errors, np.hstack(activities), n_simple))

    blended = mixes[-1].blend(forecasts)[..., None]
    found = units.readings(np.concatenate([blended, _or_last(forecasts)], axis=3).T)
    sizes = abs(found - units.readings(future.T))
    counts = np.sum(~np.isnan(sizes), axis=(2, 3))
    means = np.nansum(sizes, axis=(2, 3)) / np.where(counts > 0, counts, np.nan)
    return tuple(mixes), Validation(int(cuts[-1] - cuts[0]), means.T)


def _kinds_of_recent(outlook: Outlook, n_times: int, has_clock: bool) -> list[tuple[int, bool]]:
    """How many recent steps a forecast may get, and whether with their time stamps."""
    most = min(outlook.reach, n_times)
    between = [*outlook.periods, *(2 * period + outlook.window for period in outlook.periods[:1])]
    reaches = sorted({outlook.window, most, *(n for n in between if outlook.window < n < most)})
    unstamped = sorted({outlook.window, most}) if has_clock else []
    return [(reach, False) for reach in unstamped] + [(reach, has_clock) for reach in reaches]


def _or_last(forecasts: np.ndarray) -> np.ndarray:
    """A member that lacks its clues repeats the last reading, which is the first member."""
    return np.where(np.isnan(forecasts), forecasts[..., :1], forecasts)


def _spreads(sizes: np.ndarray, is_scored: np.ndarray, n_independent: np.ndarray) -> np.ndarray:
    """Each sensor's mean error at each step, drawn a little towards that of all sensors."""
    own = sizes.sum(axis=1) / np.maximum(1, is_scored.sum(axis=1))
    pooled = sizes.sum(axis=(0, 1)) / is_scored.sum(axis=(0, 1))
    trust = n_independent / (n_independent + 1)
    return trust * own + (1 - trust) * pooled + 1e-12


def _widths(activities: np.ndarray, usual: np.ndarray, sway: float) -> np.ndarray:
    return 1 - sway + sway * (activities + 1e-3) / (usual + 1e-3)
