"""The mean and deviation of each value of a sample, from a full pass over the samples."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from graphhaar.checks.arrays import float_type, rows_per_block
from graphhaar.inputs.signals import by_sensor, spread_sample
from graphhaar.learners.moments import moments_from, sums_about
from graphhaar.runtime.executor import sum_rows

Prepare = Callable[[np.ndarray], np.ndarray]


class Moments(NamedTuple):
    """Both arrays have the shape of one sample. What varies only by rounding has no deviation."""

    means: np.ndarray
    deviations: np.ndarray
    precision: float  # of the signals' type

    @classmethod
    def measure(cls, signals: Any, prepare: Prepare = np.asarray, n_jobs: int | None = 1) -> Self:
        """``prepare`` is applied to each block of samples first."""
        few = prepare(spread_sample(signals, 1))
        dtype, origin = float_type(few), few[0]
        # In this unit no square overflows or vanishes, and dividing by it rounds nothing.
        unit = 2.0 ** np.frexp(np.ptp(few.astype(np.float64)))[1] if dtype == np.float64 else 1.0
        work = partial(_sums, prepare, origin, unit)
        totals = sum_rows(work, [signals], rows_per_block(signals), n_jobs)
        if not np.isfinite(totals).all():
            raise ValueError("The signals are too large: their variance overflows. Rescale them.")
        means, variances = moments_from(totals, origin.ravel() / unit, len(signals))
        means, deviations = (each.reshape(origin.shape) * unit for each in (means, variances**0.5))
        return cls(means, deviations, float(np.finfo(dtype).eps))._without_rounding()

    def by_sensor(self) -> Self:
        """Those of each sensor over all its steps; or of each channel, over all its nodes."""
        means, deviations = by_sensor(self.means[None])[0], by_sensor(self.deviations[None])[0]
        overall = means[:, 0] + (means - means[:, :1]).mean(axis=1)
        spreads = np.hypot(deviations, means - overall[:, None])
        return self._replace(
            means=overall, deviations=root_mean_square(spreads)
        )._without_rounding()

    def _without_rounding(self) -> Self:
        """As between 0.1 + 0.2 and 0.3."""
        is_rounding = self.deviations <= 2 * self.precision * abs(self.means)
        return self._replace(deviations=np.where(is_rounding, 0, self.deviations))


def root_mean_square(values: np.ndarray) -> np.ndarray:
    """Along the last axis, for values of any size."""
    peaks = abs(values).max(axis=-1)
    return peaks * np.sqrt(np.mean((values / np.where(peaks > 0, peaks, 1)[..., None]) ** 2, -1))


def _sums(prepare: Prepare, origin: np.ndarray, unit: float, block: np.ndarray) -> np.ndarray:
    table, origin = prepare(block).reshape(len(block), -1), origin.ravel()
    if unit != 1:
        table, origin = table / unit, origin / unit
    return sums_about(origin, table, float_type(origin).type)
