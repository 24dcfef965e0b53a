"""A better guess than a straight line for a short gap in a recording.

How far a reading lies off the line across its gap is predicted from the curve of its own series,
and from how far the neighbouring sensors lie off theirs at that step. Without it, filled readings
add noise that no other sensor shares, which is just what whitening brings out.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from graphhaar.checks.arrays import float_type
from graphhaar.checks.require import require_count, require_floats
from graphhaar.cleaning.filling import Neighbours
from graphhaar.runtime.kernel import kernel, kernel_input

OWN_CLUES = 3  # a sensor's mean, and two wider lines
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
        found = _clues(filled, neighbours, gaps) * is_known[..., None]
        offsets, clues = found[..., :1], found[..., 1:]
        products = clues.mT @ clues
        penalties = products.diagonal(axis1=1, axis2=2) / count + 1e-12  # one reading's worth
        products += penalties[:, :, None] * np.eye(clues.shape[2])
        return cls(np.linalg.solve(products, clues.mT @ offsets)[..., 0])

    def bend(self, filled: np.ndarray, is_missing: np.ndarray, neighbours: Neighbours) -> None:
        """Move the short gaps of ``filled`` off their straight lines."""
        steps, far = np.arange(filled.shape[2]), filled.shape[2] + self.longest_gap + 1
        before = np.maximum.accumulate(np.where(is_missing, -far, steps), axis=2)
        after = np.minimum.accumulate(np.where(is_missing, far, steps)[:, :, ::-1], axis=2)[
            :, :, ::-1
        ]
        places = np.nonzero(is_missing & (after - before <= self.longest_gap + 1))
        gaps = _Gaps(places[0], places[1], places[2], before[places], after[places])
        offsets = np.vecdot(_clues(filled, neighbours, gaps)[:, 1:], self.weights[gaps.sensors])
        # A level stretch stays level: words would read the least bump in it as a shape.
        offsets *= filled[*places[:2], gaps.before] != filled[places]
        filled[places] += offsets * neighbours.deviations[gaps.sensors]

    def check(self) -> None:
        require_count(self.longest_gap, 0, 1 << 16, "longest_gap")

    def check_reads(self, neighbours: Neighbours) -> None:
        n_sensors, n_others = neighbours.others.shape
        require_floats(self.weights, (n_sensors, OWN_CLUES + n_others), "bridging")


def _clues(filled: np.ndarray, neighbours: Neighbours, gaps: _Gaps) -> np.ndarray:
    """For each gap, how far its reading lies off the line, and then its clues to that."""
    places = np.stack(gaps, axis=-1)
    found = np.empty((*places.shape[:-1], 1 + OWN_CLUES + neighbours.others.shape[1]))
    _find_clues(
        kernel_input(filled, float_type(filled)),
        neighbours.means,
        1 / np.where(neighbours.deviations > 0, neighbours.deviations, np.inf),
        neighbours.others,
        places.reshape(-1, len(gaps)),
        found.reshape(-1, found.shape[-1]),
    )
    return np.nan_to_num(found, copy=False)  # where they reach into padding


@kernel(allocates=False)
def _find_clues(
    filled: np.ndarray,
    means: np.ndarray,
    factors: np.ndarray,
    others: np.ndarray,
    places: np.ndarray,
    found: np.ndarray,
) -> None:
    for gap in range(len(places)):
        sample, sensor, step = places[gap, 0], places[gap, 1], places[gap, 2]
        before, after = places[gap, 3], places[gap, 4]
        series, left, right = filled[sample, sensor], step - before, after - step
        line = _line(series, before, step, after)
        found[gap, 0] = (series[step] - line) * factors[sensor]
        found[gap, 1] = (means[sensor] - line) * factors[sensor]
        for reach in range(1, OWN_CLUES):
            wider = _line(series, max(before - reach, 0), step, min(after + reach, len(series) - 1))
            # On a parabola, this ratio makes the clue proportional to the offset in any gap.
            ratio = left * right / (left + right + reach)
            found[gap, 1 + reach] = (wider - line) * ratio * factors[sensor]
        for rank in range(others.shape[1]):
            other = others[sensor, rank]
            offset = filled[sample, other, step] - _line(filled[sample, other], before, step, after)
            found[gap, 1 + OWN_CLUES + rank] = offset * factors[other] if other != sensor else 0


@kernel(inline="always")
def _line(series: np.ndarray, before: int, step: int, after: int) -> np.float64:
    first, last = np.float64(series[before]), np.float64(series[after])
    return first + (last - first) * (step - before) / max(1, after - before)
