"""Putting sensors on one scale, and making them uncorrelated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from graphhaar.checks.arrays import float_type
from graphhaar.checks.require import require, require_floats
from graphhaar.inputs.moments import Moments
from graphhaar.inputs.signals import by_sensor, sensors_and_steps
from graphhaar.runtime.kernel import kernel, kernel_input

_SAME_UNITS = 3  # sensors whose deviations are within this factor of the median keep their ratio
_MOST_TO_DECOMPOSE = 256  # sensors, exactly; of more, only the leading components are found
_CLEAR_OF_NOISE = 1.25  # the largest components of noise scatter about their expected variance
_LARGEST = 1e12  # in deviations; sums of the squares of such values still fit in float32


@dataclass(frozen=True, eq=False)
class Sensors:
    """Brings signals to ``(samples, sensors, times)`` in float32, in units of about a deviation."""

    offset: np.ndarray
    factor: np.ndarray  # zero for a sensor that never varied in training, and so taught nothing
    n_channels: int  # the sensors of one node lie side by side
    n_steps: int  # if the nodes are the time steps; otherwise 0

    @classmethod
    def of(cls, moments: Moments) -> Self:
        """From the moments of each value of a sample, which has time or not."""
        n_nodes, n_channels, *steps = moments.means.shape
        means, deviations, _ = moments.by_sensor()
        # The steps stand for the nodes in a series, and are the nodes where there is no time.
        n_steps = n_nodes if not steps else steps[0] if n_nodes == 1 else 0
        return cls(means, unit_factors(deviations), n_channels, n_steps)

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        sensors, dtype = by_sensor(signals), float_type(signals)
        scaled = np.empty(sensors.shape, np.float32)
        with np.errstate(over="ignore"):
            offset, factor = self.offset.astype(dtype), self.factor.astype(dtype)
        _scale(kernel_input(sensors, dtype), offset, factor, offset.dtype.type(_LARGEST), scaled)
        return scaled

    def behind(
        self, rows: Sequence[int] | np.ndarray, n_rows: int
    ) -> tuple[int | None, tuple[int, ...]]:
        """The channel, if there is just one, and the nodes that some rows of a mix stand for.

        Fewer rows than sensors are principal components, which stand for them all.
        """
        sensors = rows if n_rows == len(self.offset) else range(len(self.offset))
        channels = {int(sensor) % self.n_channels for sensor in sensors}
        nodes = range(self.n_steps) or sorted({int(each) // self.n_channels for each in sensors})
        return channels.pop() if len(channels) == 1 else None, tuple(nodes)

    def check(self) -> None:
        require_floats(self.offset, (None,), "the sensors' offset")
        require_floats(self.factor, self.offset.shape, "the sensors' factor")

    def check_reads(self, shape: tuple[int, ...]) -> None:
        """Raise unless it can read samples of this shape."""
        n_sensors, n_steps = sensors_and_steps(shape)
        require(len(self.offset) == n_sensors, "the number of sensors")
        require(self.n_channels == shape[1] and self.n_steps in (0, n_steps), "the sensors' shape")


@kernel(allocates=False)
def _scale(
    sensors: np.ndarray, offsets: np.ndarray, factors: np.ndarray, most: float, scaled: np.ndarray
) -> None:
    for sample in range(len(sensors)):
        for sensor in range(len(offsets)):
            offset, factor = offsets[sensor], factors[sensor]
            for step in range(sensors.shape[2]):
                value = (sensors[sample, sensor, step] - offset) * factor
                scaled[sample, sensor, step] = np.minimum(np.maximum(value, -most), most)


def unit_factors(deviations: np.ndarray) -> np.ndarray:
    """What brings each sensor to about unit deviation. Sensors in one unit keep their ratios."""
    varies = deviations > 0
    usual = np.median(deviations[varies]) if varies.any() else 1.0
    scales = np.clip(usual, deviations / _SAME_UNITS, deviations * _SAME_UNITS)
    return 1 / np.where(varies, scales, np.inf)


def whitening(sample: np.ndarray, n_most: int, shrinkage: float = 1e-5) -> np.ndarray:
    """Rows that mix the sensors into uncorrelated signals, of unit variance in a usual sample.

    If all are kept, each stays as close as it can to one sensor; otherwise those that hold only
    noise are zero. ``shrinkage``, a share of the mean variance, keeps rounding or a common
    reference from being blown up.
    """
    n_samples, n_sensors, n_times = sample.shape
    powers = np.einsum("ijk,ijk->i", sample, sample, dtype=np.float64)
    # Loud samples get no more say than quiet ones.
    weights = np.sqrt(np.median(powers) / np.where(powers > 0, powers, 1) / (n_samples * n_times))
    readings = np.concatenate(sample * weights[:, None, None], axis=1)
    shrinkage = max(shrinkage, (n_sensors / readings.shape[1]) ** 2)  # few readings show noise
    if n_sensors > max(2 * n_most, _MOST_TO_DECOMPOSE):
        axes, roots, _ = randomized_svd(readings, n_most, random_state=0)
        variances = np.pad(roots**2, (0, n_most - len(roots)))
        axes = np.pad(axes, [(0, 0), (0, n_most - len(roots))])
    else:
        variances, axes = np.linalg.eigh(readings @ readings.T)
        variances, axes = variances[::-1][:n_most].clip(0), axes[:, ::-1][:, :n_most]
    rows = (axes / np.sqrt(variances + (shrinkage * variances.mean() or 1))).T
    if len(rows) == n_sensors:
        return (axes @ rows).astype(np.float32)
    # Noise alone reaches this far (Marchenko and Pastur), and would be weaker in new samples.
    rest = (np.vdot(readings, readings) - variances.sum()) / (n_sensors - len(rows))
    noise = rest * (1 + np.sqrt(n_sensors / readings.shape[1])) ** 2
    rows[1:][variances[1:] < _CLEAR_OF_NOISE * noise] = 0
    return rows.astype(np.float32)
