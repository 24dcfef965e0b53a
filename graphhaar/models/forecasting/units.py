"""Puts all sensors on one scale, so that one model can learn from them all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats, require_shape

_STRETCHES = 6
_GROWTH = 1.5  # the highest stretch over the lowest, for a sensor to count as growing
_STEADIER = 0.6  # relative changes must vary less than this share of what absolute ones do


@dataclass(frozen=True, eq=False)
class Units:
    """Standard scores; of logarithms for a sensor whose changes grow with its level."""

    knees: np.ndarray  # arcsinh(x / knee) is a logarithm that also takes zero; 0 for none
    means: np.ndarray
    deviations: np.ndarray
    is_count: np.ndarray  # never negative, and whole or often zero

    @classmethod
    def learn(cls, values: np.ndarray) -> Self:
        """Every sensor has a reading."""
        lowest = np.nanmin(values, axis=0)
        is_count = ~(values % 1 > 0).any(axis=0) | (np.sum(values == 0, axis=0) > 1)
        knees = np.zeros(len(lowest))
        for sensor in np.flatnonzero(lowest > 0):
            knees[sensor] = lowest[sensor] / 10 if _grows(values[:, sensor]) else 0
        bent = _bent(values, knees)
        means = np.where(np.nanmax(values, 0) > lowest, np.nanmean(bent, 0), np.nanmin(bent, 0))
        deviations = np.sqrt(np.nanmean((bent - means) ** 2, axis=0))
        deviations = np.where(deviations > 0, deviations, np.where(means == 0, 1, abs(means)))
        return cls(knees, means, deviations, is_count & (lowest >= 0))

    def scores(self, values: np.ndarray) -> np.ndarray:
        """The sensors are on the last axis."""
        return (_bent(values, self.knees) - self.means) / self.deviations

    def readings(self, scores: np.ndarray) -> np.ndarray:
        values, grows = scores * self.deviations + self.means, self.knees > 0
        values[..., grows] = np.sinh(values[..., grows].clip(0, 100)) * self.knees[grows]
        return values

    def check(self) -> None:
        require_floats(self.means, (None,), "means")
        for each in self.knees, self.deviations:
            require_floats(each, self.means.shape, "the units")
        require_shape(self.is_count, self.means.shape, "is_count")
        require(self.deviations.min() > 0 and self.is_count.dtype == bool, "the units")


def _bent(values: np.ndarray, knees: np.ndarray) -> np.ndarray:
    if not knees.any():
        return values
    bent, grows = values.copy(), knees > 0
    bent[..., grows] = np.arcsinh(values[..., grows] / knees[grows])
    return bent


def _grows(series: np.ndarray) -> bool:
    series = series[~np.isnan(series)]
    length = len(series) // _STRETCHES
    if length < 3:
        return False
    stretches = series[-length * _STRETCHES :].reshape(_STRETCHES, length)
    levels, moves = stretches.mean(axis=1), abs(np.diff(stretches)).mean(axis=1)
    if levels.max() < _GROWTH * levels.min() or not moves.all():
        return False
    return bool(np.log(moves / levels).std() < _STEADIER * np.log(moves).std())
