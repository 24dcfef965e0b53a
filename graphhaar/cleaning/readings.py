"""A block of clean samples, with what the cleaning found in them. Views read these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphhaar.cleaning.lengths import Lengths

SOUND, MISSING, TOO_LOW, TOO_HIGH, STUCK = range(5)  # the states of a reading


@dataclass(frozen=True, eq=False)
class Readings:
    """``sensors`` is (samples, sensors, steps), and complete up to each sample's own length."""

    sensors: np.ndarray
    sample_shape: tuple[int, ...]  # nodes and channels
    lengths: np.ndarray
    states: np.ndarray | None = None  # of each reading before cleaning; None if all were sound
    time: Lengths | None = None

    def __len__(self) -> int:
        return len(self.sensors)

    @cached_property
    def signals(self) -> np.ndarray:
        """The samples in their usual layout; in time, their beginnings at their own rate."""
        if self.time is None:
            return self.sensors.reshape(len(self), *self.sample_shape)
        return self._laid_out(self.time.beginnings(self.sensors, self.lengths))

    @cached_property
    def stretched(self) -> np.ndarray:
        """Recordings of unequal lengths, resampled to the usual one."""
        assert self.time is not None
        return self._laid_out(self.time.stretch(self.sensors, self.lengths))

    def table(self, features: Callable[[np.ndarray], np.ndarray], stretched: bool) -> np.ndarray:
        """A recording that is longer than any in training gets the mean features of its pieces."""
        table = features(self.stretched if stretched else self.signals)
        if stretched or self.time is None:
            return table
        n_seen = np.full(len(self), self.time.longest)
        for rows, piece, n_new in self.time.later_pieces(self.sensors, self.lengths):
            n_seen[rows] += n_new
            shares = (n_new / n_seen[rows])[:, None]
            table[rows] += shares * (features(self._laid_out(piece)) - table[rows])
        return table

    def _laid_out(self, sensors: np.ndarray) -> np.ndarray:
        return sensors.reshape(len(sensors), *self.sample_shape, -1)
