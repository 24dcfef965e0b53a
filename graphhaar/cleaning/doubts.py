"""How far new samples are from anything in training, and what a user is told of that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphhaar.cleaning.cleaning import Cleaning, activities
from graphhaar.cleaning.readings import MISSING, Readings

LITTLE_TRUST = 0.5
_LONG = 1.5  # times the longest recording in training


class Doubts(NamedTuple):
    """An entry for each sample."""

    trust: np.ndarray  # from 1 if it is like those in training, to 0 if they say nothing of it
    n_faults: np.ndarray  # readings that were out of range or stuck, and so were replaced
    length: np.ndarray  # in lengths of the longest in training

    def messages(self) -> Iterator[str]:
        is_strange, is_faulty, is_long = (
            self.trust < LITTLE_TRUST,
            self.n_faults > 0,
            self.length > _LONG,
        )
        if is_strange.any():
            yield (
                f"{_some(is_strange)} lie far outside the training range, or have hardly any sound "
                "reading, so their answers are guesses. Is X in the units that it had in training?"
            )
        if is_faulty.any():
            yield (
                f"{_some(is_faulty)} have readings that are stuck or far outside the training "
                f"range. Those, {int(self.n_faults.sum()):,} in all, were treated as missing."
            )
        if is_long.any():
            yield (
                f"{_some(is_long)} are up to {self.length.max():.1f} times as long as any in "
                "training. Each is judged by the mean over its pieces, in which a short event "
                "fades. To find one, predict windows of the training length."
            )


def find_doubts(cleaning: Cleaning, readings: Readings) -> Doubts:
    """Trust falls with readings beyond the training range, and with more lost than ever were."""
    sensors, states, (low, high) = readings.sensors, readings.states, cleaning.sound
    beyond = np.maximum(low - np.fmin.reduce(sensors, 2), np.fmax.reduce(sensors, 2) - high)
    beyond = beyond.clip(0) / np.where(high > low, high - low, np.inf)
    lost, n_faults = np.zeros(beyond.shape), np.zeros(len(sensors))
    if states is not None:
        lost = np.count_nonzero(states, axis=2) / readings.lengths[:, None]
        n_faults = np.count_nonzero(states > MISSING, axis=(1, 2))
    if cleaning.least_activity.any():  # one of only two sensors is not replaced when it is stuck
        lost[activities(sensors) < cleaning.least_activity] = 1
    most = cleaning.most_replaced
    excess = (lost.mean(axis=1) - most).clip(0) / (1 - most or 1)
    trust = (1 - excess**2) / (1 + np.mean(beyond**2, axis=1))
    longest = 1 if cleaning.time is None else cleaning.time.longest
    return Doubts(trust, n_faults, readings.lengths / longest)


def _some(is_marked: np.ndarray) -> str:
    return f"{is_marked.sum():,} of {len(is_marked):,} samples (the first is {is_marked.argmax()})"
