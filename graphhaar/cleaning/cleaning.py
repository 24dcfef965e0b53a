"""The first step of every model: find the faulty readings, and fill them in like missing ones."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from graphhaar.checks.arrays import float_type, require_finite, rows_per_block
from graphhaar.checks.require import require, require_floats, require_shape
from graphhaar.cleaning.bridging import Bridging
from graphhaar.cleaning.filling import Neighbours
from graphhaar.cleaning.lengths import Lengths
from graphhaar.cleaning.limits import GAP, as_sensors, learn_least_activity, learn_sound_range
from graphhaar.cleaning.profiles import Profiles
from graphhaar.cleaning.readings import MISSING, SOUND, STUCK, TOO_HIGH, TOO_LOW, Readings
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.signals import spread_sample
from graphhaar.runtime.executor import map_rows

_TOO_LARGE = 1e30  # times the limits: no instrument's code for a fault, but a broken computation
_FEWEST_TO_OUTLIVE = 3  # sensors, for a stuck one to be made up from the others


class Counts(NamedTuple):
    """How many readings the cleaning replaced, by cause."""

    missing: int = 0
    out_of_range: int = 0
    stuck: int = 0


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Makes signals complete. All that it knows of sound readings comes from a full pass."""

    sound: np.ndarray  # (2, sensors): the range of the sound readings in training
    limits: np.ndarray  # (2, sensors): a reading beyond these is a fault
    least_activity: np.ndarray  # in a recording; a sensor that moves less is stuck
    most_replaced: float  # the largest share of one training sample's readings
    neighbours: Neighbours | None = None
    bridging: Bridging | None = None
    profiles: Profiles | None = None
    time: Lengths | None = None

    @classmethod
    def learn(
        cls, signals: Any, graph: GraphArrays | None, kinds: np.ndarray, n_jobs: int | None
    ) -> tuple[Self, Counts]:
        """Also count what it replaces in ``signals``. ``kinds`` numbers them by their targets."""
        block_rows, n_sensors = rows_per_block(signals), signals.shape[1] * signals.shape[2]
        if signals.dtype.itemsize == 1 and signals.ndim == 3:  # pixels have no gaps or glitches
            sound = np.repeat([[float(signals.min())], [float(signals.max())]], n_sensors, axis=1)
        else:
            sound = learn_sound_range(signals, kinds, n_jobs)
        limits = sound + GAP * (sound[1] - sound[0]) * np.array([[-1], [1]])
        time = Lengths(signals.shape[3]) if signals.ndim == 4 else None
        cleaning = cls(sound, limits, np.zeros(n_sensors), 1.0, time=time)
        if time is not None and time.longest > 1:
            moves = map_rows(cleaning._activities_of, signals, block_rows, n_jobs)
            cleaning = replace(cleaning, least_activity=learn_least_activity(moves, kinds))
        lengths, *counts = map_rows(cleaning._count, signals, block_rows, n_jobs).T
        if time is not None:
            time = time.with_usual(lengths)
            if not time.usual:  # the few that end early lack readings
                counts[0] += (time.longest - lengths) * n_sensors
                lengths = time.longest
        most_replaced = float(np.max(sum(counts) / (lengths * n_sensors)))

        cleaning = replace(cleaning, most_replaced=most_replaced, time=time)
        cleaning = cleaning._with_filling(spread_sample(signals, 1 << 20), graph)
        return cleaning, Counts(*(int(each.sum()) for each in counts))

    def _with_filling(self, sample: np.ndarray, graph: GraphArrays | None) -> Self:
        sensors, states, lengths = self._blanked(sample)
        neighbours = Neighbours.learn(sensors, graph)
        if self.time is None:
            return replace(self, neighbours=neighbours)
        is_missing = np.isnan(sensors)
        if states is not None:
            neighbours.fill(sensors, lengths)
        bridging = Bridging.learn(sensors, is_missing, neighbours)
        profiles = Profiles.learn(sensors, neighbours) if sensors.shape[1] > 1 else None
        return replace(self, neighbours=neighbours, bridging=bridging, profiles=profiles)

    def __call__(self, signals: np.ndarray) -> Readings:
        signals = np.asarray(signals)
        if self.neighbours is None:  # a model from a file of version 1 learned no filling
            require_finite(signals)
        sensors, states, lengths = self._blanked(signals)
        if states is not None and self.neighbours is not None:
            is_missing = np.isnan(sensors)
            self.neighbours.fill(sensors, lengths)
            if self.bridging is not None:
                self.bridging.bend(sensors, is_missing, self.neighbours)
            if self.profiles is not None:
                self.profiles.adjust(sensors, is_missing.all(axis=2), self.neighbours)
        return Readings(sensors, signals.shape[1:3], lengths, states, self.time)

    def _blanked(self, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
        """The sensors with NaN for each fault, each reading's state, and each sample's length.

        If all are sound there are no states, and nothing is copied.
        """
        sensors = as_sensors(signals)
        lengths = np.full(len(sensors), sensors.shape[2])
        if sensors.dtype.itemsize == 1 and self.time is None:
            return sensors, None, lengths
        sensors = sensors.astype(float_type(sensors), copy=False)
        (low, high), states = self.limits, None
        lowest, highest = sensors.min(axis=(0, 2)), sensors.max(axis=(0, 2))
        if not ((lowest >= low) & (highest <= high)).all():
            self._refuse_absurd(sensors, signals)
            # A sensor that never varied taught nothing, so its readings just keep to that value.
            sensors = np.array(sensors, order="C")
            is_idle = np.flatnonzero(low == high)
            sensors[:, is_idle] = np.where(
                np.isnan(sensors[:, is_idle]), np.nan, low[is_idle, None]
            )
            states = np.isnan(sensors) * np.int8(MISSING)
            if self.time is not None:
                lengths = self.time.measure(states)
            states[sensors < np.where(low < high, low, -np.inf)[:, None]] = TOO_LOW
            states[sensors > np.where(low < high, high, np.inf)[:, None]] = TOO_HIGH
            sensors[states != SOUND] = np.nan
        if sensors.shape[1] >= _FEWEST_TO_OUTLIVE and self.least_activity.any():
            is_stuck = activities(sensors) < self.least_activity
            if is_stuck.any():
                states = np.zeros(sensors.shape, np.int8) if states is None else states
                states[is_stuck[:, :, None] & (states == SOUND)] = STUCK
                sensors = np.ascontiguousarray(np.where(is_stuck[:, :, None], np.nan, sensors))
        if states is not None:
            states *= np.arange(sensors.shape[2]) < lengths[:, None, None]
        return sensors, states, lengths

    def _refuse_absurd(self, sensors: np.ndarray, signals: np.ndarray) -> None:
        peak = float(np.fmax.reduce(abs(sensors), axis=None))
        if peak == np.inf:
            require_finite(signals, allow_nan=True)
        if peak / _TOO_LARGE > (abs(self.limits).max() or np.inf):
            raise ValueError(
                f"X holds a value of {peak:.3g} in size, which is too large to be a reading beside "
                "those in training. If it stands for a missing one, replace it with NaN."
            )

    def _activities_of(self, block: np.ndarray) -> np.ndarray:
        return activities(self._blanked(block)[0])

    def _count(self, block: np.ndarray) -> np.ndarray:
        """Each sample's length, and then its :class:`Counts`."""
        _, states, lengths = self._blanked(block)
        counts = np.zeros((len(block), 1 + len(Counts._fields)), np.int64)
        counts[:, 0] = lengths
        if states is not None:
            causes = states == MISSING, (states == TOO_LOW) | (states == TOO_HIGH), states == STUCK
            counts[:, 1:] = np.column_stack([each.sum(axis=(1, 2)) for each in causes])
        return counts

    def check(self) -> None:
        require_floats(self.least_activity, (None,), "least_activity")
        for bounds in self.sound, self.limits:
            require_shape(bounds, (2, len(self.least_activity)), "limits")
            require(bounds.dtype.kind == "f" and (bounds[0] <= bounds[1]).all(), "limits")
        require(0 <= self.most_replaced <= 1 and isinstance(self.time, Lengths | None), "cleaning")
        if self.neighbours is not None:
            require(type(self.neighbours) is Neighbours, "neighbours")
            require(len(self.neighbours.means) == len(self.least_activity), "neighbours")
            for part in filter(None, [self.bridging, self.profiles]):
                part.check_reads(self.neighbours)

    def check_reads(self, shape: tuple[int, ...]) -> None:
        """Raise unless it can read samples of this shape."""
        steps = () if self.time is None else (self.time.longest,)
        require((len(self.least_activity), steps) == (shape[0] * shape[1], shape[2:]), "cleaning")


def activities(sensors: np.ndarray) -> np.ndarray:
    """How far each sensor moves in a step, on average; NaN if it has no two readings in a row."""
    moves = abs(np.diff(sensors, axis=2))
    totals, counts = moves.sum(axis=2), np.float32(moves.shape[2] or np.nan)
    if np.isnan(totals).any():
        totals, counts = np.nansum(moves, axis=2), np.count_nonzero(moves >= 0, axis=2)
    return totals / np.where(counts > 0, counts, np.nan)
