"""How high and how loud a lost sensor would have been, from recordings that are otherwise alike.

Its neighbours say what shape it had. But sensors can be unrelated from step to step, as on a
muscle, and still grow loud together.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require_count, require_floats
from graphhaar.cleaning.filling import Neighbours

_MOST_RECORDINGS = 1024


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each sensor's level and the logarithm of its loudness, in some training recordings."""

    table: np.ndarray  # (2, recordings, sensors), in units of each sensor's deviation
    n_nearest: int = 4

    @classmethod
    def learn(cls, filled: np.ndarray, neighbours: Neighbours) -> Self:
        return cls(_profiles(filled[:: len(filled) // _MOST_RECORDINGS + 1], neighbours))

    def adjust(self, filled: np.ndarray, is_lost: np.ndarray, neighbours: Neighbours) -> None:
        """Give each made-up sensor the profile that it has in the nearest recordings."""
        for sample in np.flatnonzero(is_lost.any(axis=1) & ~is_lost.all(axis=1)):
            own, lost = _profiles(filled[[sample]], neighbours), is_lost[sample]
            distances = np.square(self.table - own)[:, :, ~lost].sum(axis=(0, 2))
            nearest = self.table[:, np.argsort(distances, stable=True)[: self.n_nearest]]
            (level, loudness), (own_level, own_loudness) = nearest.mean(axis=1), own[:, 0]
            units, means = neighbours.deviations, neighbours.means
            shape = filled[sample] - (means + own_level * units)[:, None]
            shape *= np.exp(loudness - own_loudness)[:, None]
            filled[sample, lost] = (shape + (means + level * units)[:, None])[lost]

    def check_reads(self, neighbours: Neighbours) -> None:
        require_floats(self.table, (2, None, len(neighbours.means)), "profiles")
        require_count(self.n_nearest, 1, np.inf, "n_nearest")


def _profiles(filled: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    units = np.where(neighbours.deviations > 0, neighbours.deviations, np.inf)
    scaled = (filled - neighbours.means[:, None]) / units[:, None]  # NaN only in the padding
    return np.array([np.nanmean(scaled, axis=2), np.log(np.nanstd(scaled, axis=2) + 1e-3)])
