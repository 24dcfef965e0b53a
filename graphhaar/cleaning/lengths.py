"""Series of unequal lengths: where each ends, and how all are brought to one length."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_count

_OFTEN_SHORT = 0.05  # the share of samples from which lengths count as unequal


@dataclass(frozen=True)
class Lengths:
    """The lengths in training. All arrays here are ``(samples, sensors, steps)``."""

    longest: int
    usual: int = 0  # the median if lengths are unequal; otherwise 0
    shortest: int = 0  # likewise
    chance: float = 1e-3  # of so many missing readings in a row, below which they are padding

    def with_usual(self, lengths: np.ndarray) -> Self:
        if np.mean(lengths < self.longest) < _OFTEN_SHORT:
            return self
        return replace(self, usual=int(np.median(lengths)), shortest=int(lengths.min()))

    def measure(self, is_missing: np.ndarray) -> np.ndarray:
        """The length of each recording, without its padding."""
        is_blank, n_steps = np.all(is_missing, axis=1), is_missing.shape[2]
        n_trailing = np.argmin(is_blank[:, ::-1], axis=1)
        rate = (is_blank.sum(axis=1) - n_trailing) / (n_steps - n_trailing)
        return np.where(rate**n_trailing < self.chance, n_steps - n_trailing, n_steps)

    def stretch(self, sensors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Resample each recording to the usual length, by linear interpolation."""
        places = (lengths[:, None, None] - 1) * np.linspace(0, 1, self.usual)
        before = places.astype(np.intp)
        after = np.minimum(before + 1, lengths[:, None, None] - 1)
        first, second = (np.take_along_axis(sensors, each, axis=2) for each in (before, after))
        return first + (places - before).astype(sensors.dtype) * (second - first)

    def beginnings(self, sensors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The first ``longest`` steps of each recording, at its own sampling rate."""
        if lengths.min() >= self.longest:
            return sensors[:, :, : self.longest]
        # A model that saw padding can read it; to any other, a mirror image is less strange.
        return extend(sensors, lengths, self.longest, mirror=not self.usual)

    def later_pieces(
        self, sensors: np.ndarray, lengths: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """What follows the beginnings: the samples, their next piece, and its number of new steps.

        A recording's last piece ends where it does, and so overlaps the one before.
        """
        for start in range(self.longest, lengths.max(), self.longest):
            rows = np.flatnonzero(lengths > start)
            ends = np.minimum(lengths[rows], start + self.longest)
            places = ends[:, None, None] + np.arange(-self.longest, 0)
            yield rows, np.take_along_axis(sensors[rows], places, axis=2), ends - start

    def check(self) -> None:
        require_count(self.longest, 1, np.inf, "the longest length")
        require_count(self.usual, 0, self.longest, "the usual length")
        require(0 < self.chance < 1, "chance")


def extend(sensors: np.ndarray, lengths: np.ndarray, n_steps: int, mirror: bool) -> np.ndarray:
    """Hold each recording's last value, or mirror it, up to ``n_steps``."""
    last, steps = lengths[:, None, None] - 1, np.arange(n_steps)
    places = (
        last - abs(steps % np.maximum(1, 2 * last) - last) if mirror else np.minimum(steps, last)
    )
    return np.take_along_axis(sensors, places, axis=2)
