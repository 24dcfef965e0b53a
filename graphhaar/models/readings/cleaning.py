"""The first step of every model: tame glitches, fill gaps, and bring series to one length."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.arrays import float_type, require_finite
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.signals import by_sensor
from graphhaar.models.readings.bridging import bridge, learn_bridging
from graphhaar.models.readings.filling import Neighbours
from graphhaar.models.readings.glitches import learn_limits
from graphhaar.models.readings.lengths import extend, measure_lengths, stretch

_TOO_LARGE = 1e30  # times the limits: no instrument's code for a fault, but a broken computation
_OFTEN_SHORT = 0.05  # the share of samples from which lengths count as unequal
_FEWEST_TO_OUTLIVE = 3  # sensors, for a flat one to count as dead


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Makes signals complete. In time, gaps are bridged, and trailing ones are padding."""

    limits: np.ndarray  # (2, sensors)
    neighbours: Neighbours
    bridging: np.ndarray | None  # None if there is no time
    is_never_flat: np.ndarray  # in training; a recording in which such a sensor is flat lost it
    n_steps: int  # 0 if there is no time
    usual_steps: int  # the median length if lengths are unequal; otherwise 0

    @classmethod
    def learn(
        cls, sample: np.ndarray, graph: GraphArrays | None, in_time: bool, kinds: np.ndarray
    ) -> Self:
        sensors = _as_sensors(sample, in_time).astype(float_type(sample), copy=False)
        limits = learn_limits(sensors, kinds)
        # A sensor that was never seen taught nothing, so it must not start to vary.
        is_missing = np.isnan(sensors)
        limits[:, is_missing.all(axis=(0, 2))] = 0
        n_steps, lengths = sensors.shape[2] * in_time, measure_lengths(is_missing)
        is_unequal = in_time and np.mean(lengths < n_steps) >= _OFTEN_SHORT
        usual_steps = int(np.median(lengths)) if is_unequal else 0
        is_never_flat = np.zeros(sensors.shape[1], bool)
        if n_steps > 1 and sensors.shape[1] >= _FEWEST_TO_OUTLIVE:
            is_never_flat = ~np.any(_is_flat(sensors), axis=0)
        graph = None if in_time and sample.ndim == 3 else graph  # it is then a graph on the steps
        sensors = sensors.clip(*limits[:, :, None])
        neighbours, bridging = Neighbours.learn(sensors, graph), None
        if in_time:
            if is_missing.any():
                neighbours.fill(sensors := np.ascontiguousarray(sensors), lengths)
            bridging = learn_bridging(sensors, is_missing, neighbours)
        return cls(limits, neighbours, bridging, is_never_flat, n_steps, usual_steps)

    @property
    def n_values(self) -> int:
        """In one clean sample."""
        return self.limits.shape[1] * max(1, self.n_steps)

    def __call__(self, signals: np.ndarray, stretched: bool = False) -> np.ndarray:
        """Return clean signals: resampled to the usual length, or at their own sampling rate."""
        signals = np.asarray(signals)
        if signals.dtype.itemsize == 1 and not self.n_steps:  # pixels have no gap, and no glitch
            return signals
        given = _as_sensors(signals, bool(self.n_steps))
        sensors = self._clipped(given, signals)
        if self.is_never_flat.any() and sensors.shape[2] > 1:
            sensors[_is_flat(given) & self.is_never_flat] = np.nan
        lengths = np.full(len(sensors), sensors.shape[2])
        if (is_missing := np.isnan(sensors)).any():
            lengths = measure_lengths(is_missing)
            self.neighbours.fill(sensors, lengths)
            if self.bridging is not None:
                bridge(sensors, is_missing, self.neighbours, self.bridging)
        if not self.n_steps:
            return sensors.reshape(signals.shape)
        if stretched:
            sensors = stretch(sensors, lengths, self.usual_steps)
        elif sensors.shape[2] != self.n_steps or lengths.min() < self.n_steps:
            # A model that saw padding can read it; to any other, a mirror image is less strange.
            sensors = extend(sensors, lengths, self.n_steps, mirror=not self.usual_steps)
        if signals.ndim == 3:
            return sensors.transpose(0, 2, 1)
        return sensors.reshape(*signals.shape[:3], -1)

    def _clipped(self, sensors: np.ndarray, signals: np.ndarray) -> np.ndarray:
        dtype = float_type(sensors)
        low, high = (
            float(reduce(sensors, axis=None)) for reduce in (np.fmin.reduce, np.fmax.reduce)
        )
        if (peak := max(-low, high)) == np.inf:
            require_finite(signals, allow_nan=True)
        if peak / _TOO_LARGE > (abs(self.limits).max() or np.inf):
            raise ValueError(
                f"X holds a value of {peak:.3g} in size, which is too large to be a reading beside "
                "those in training. If it stands for a missing one, replace it with NaN."
            )
        limits = self.limits.clip(np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
        clipped = np.maximum(sensors, limits[0, :, None], dtype=dtype, order="C")
        return np.minimum(clipped, limits[1, :, None], out=clipped)

    def count_missing(self, signals: np.ndarray) -> np.ndarray:
        """How many readings of each sample are missing, its padding aside."""
        is_missing = np.isnan(_as_sensors(signals, bool(self.n_steps)))
        if not self.usual_steps:
            return np.count_nonzero(is_missing, axis=(1, 2))
        n_padded = (is_missing.shape[2] - measure_lengths(is_missing)) * is_missing.shape[1]
        return is_missing.sum(axis=(1, 2)) - n_padded


def _as_sensors(signals: np.ndarray, in_time: bool) -> np.ndarray:
    return by_sensor(signals) if in_time else signals.reshape(len(signals), -1, 1)


def _is_flat(sensors: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(sensors, axis=2) == np.fmin.reduce(sensors, axis=2)
