"""A better guess than a straight line for a short gap in a recording.

How far a reading lies off the line across its gap is predicted from the curve of its own series,
and from how far the neighbouring sensors lie off theirs at that step. Without it, filled readings
add noise that no other sensor shares, which is just what whitening brings out.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from graphhaar.checks.require import require_count, require_floats
from graphhaar.cleaning.filling import Neighbours

_READINGS = 1 << 14  # to learn from, over all sensors
_FEWEST_READINGS, _MOST_READINGS = 128, 2048  # of each


class _Gaps(NamedTuple):
    """Readings, each with the steps of the known ones on either side."""

    samples: np.ndarray
    sensors: np.ndarray
    steps: np.ndarray
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True, eq=False)
class Bridging:
    """Each sensor's weights on its clues: its mean, its own wider curve, and its neighbours."""

    weights: np.ndarray
    longest_gap: int = 3  # steps; across more, a curve is a worse guess than the line

    @classmethod
    def learn(cls, filled: np.ndarray, is_missing: np.ndarray, neighbours: Neighbours) -> Self:
        """From recordings whose gaps hold straight lines."""
        n_samples, n_sensors, n_times = filled.shape
        count = np.clip(_READINGS // n_sensors, _FEWEST_READINGS, _MOST_READINGS)
        samples, steps = np.random.default_rng(0).integers([n_samples, n_times], size=(count, 2)).T
        sides = np.maximum(steps - 1, 0), np.minimum(steps + 1, n_times - 1)
        gaps = _Gaps(*np.broadcast_arrays(samples, np.arange(n_sensors)[:, None], steps, *sides))
        is_known = ~np.any([is_missing[*gaps[:2], each] for each in gaps[2:]], axis=0)
        is_known &= gaps.after - gaps.before == 2
        clues = _clues(filled, neighbours, gaps) * is_known[..., None]
        products = clues.mT @ clues
        penalties = products.diagonal(axis1=1, axis2=2) / count + 1e-12  # one reading's worth
        products += penalties[:, :, None] * np.eye(clues.shape[2])
        offsets = np.nan_to_num(_off_line(filled, neighbours, gaps))
        return cls(np.linalg.solve(products, clues.mT @ offsets[..., None])[..., 0])

    def bend(self, filled: np.ndarray, is_missing: np.ndarray, neighbours: Neighbours) -> None:
        """Move the short gaps of ``filled`` off their straight lines."""
        steps, far = np.arange(filled.shape[2]), filled.shape[2] + self.longest_gap + 1
        before = np.maximum.accumulate(np.where(is_missing, -far, steps), axis=2)
        after = np.minimum.accumulate(np.where(is_missing, far, steps)[:, :, ::-1], axis=2)[
            :, :, ::-1
        ]
        places = np.nonzero(is_missing & (after - before <= self.longest_gap + 1))
        gaps = _Gaps(places[0], places[1], places[2], before[places], after[places])
        offsets = np.vecdot(_clues(filled, neighbours, gaps), self.weights[gaps.sensors])
        # A level stretch stays level: words would read the least bump in it as a shape.
        offsets *= filled[*places[:2], gaps.before] != filled[places]
        filled[places] += offsets * neighbours.deviations[gaps.sensors]

    def check(self) -> None:
        require_count(self.longest_gap, 0, 1 << 16, "longest_gap")

    def check_reads(self, neighbours: Neighbours) -> None:
        n_sensors, n_others = neighbours.others.shape
        require_floats(self.weights, (n_sensors, 3 + n_others), "bridging")


def _clues(filled: np.ndarray, neighbours: Neighbours, gaps: _Gaps) -> np.ndarray:
    line, left, right = _line(filled, gaps), gaps.steps - gaps.before, gaps.after - gaps.steps
    own = [neighbours.means[gaps.sensors] - line]
    for reach in 1, 2:
        wider = gaps._replace(
            before=np.maximum(gaps.before - reach, 0),
            after=np.minimum(gaps.after + reach, filled.shape[2] - 1),
        )
        # On a parabola, this ratio makes the clue proportional to the offset in any gap.
        own.append((_line(filled, wider) - line) * left * right / (left + right + reach))
    theirs = [
        (other != gaps.sensors) * _off_line(filled, neighbours, gaps._replace(sensors=other))
        for other in np.moveaxis(neighbours.others[gaps.sensors], -1, 0)
    ]
    clues = np.stack([each / _scale(neighbours, gaps) for each in own] + theirs, axis=-1)
    return np.nan_to_num(clues)  # where they reach into padding


def _off_line(filled: np.ndarray, neighbours: Neighbours, gaps: _Gaps) -> np.ndarray:
    return (filled[gaps[:3]] - _line(filled, gaps)) / _scale(neighbours, gaps)


def _line(filled: np.ndarray, gaps: _Gaps) -> np.ndarray:
    first, last = (filled[*gaps[:2], end].astype(np.float64) for end in (gaps.before, gaps.after))
    return first + (last - first) * (gaps.steps - gaps.before) / np.maximum(
        1, gaps.after - gaps.before
    )


def _scale(neighbours: Neighbours, gaps: _Gaps) -> np.ndarray:
    return np.where(neighbours.deviations > 0, neighbours.deviations, np.inf)[gaps.sensors]
