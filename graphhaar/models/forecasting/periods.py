"""The cycles of a history: those of its clock, and one that its readings show."""

import numpy as np
from scipy import fft

from graphhaar.inputs.clock import Clock

_LONGEST = 4096  # steps, of a period that is looked for
_MOST_SENSORS, _MOST_STEPS = 256, 1 << 15
_FAINT = 0.02  # a correlation
_BEYOND_CHANCE = 4  # standard errors
_FEW_CYCLES = 4  # over the cube of their number: the height that wandering alone may reach
_SAME = 0.05  # two periods that differ by less than this share are one


def find_periods(values: np.ndarray, clock: Clock | None) -> tuple[int, ...]:
    """Shortest first. Each fits twice into ``values``, which are standardised and complete."""
    periods = [each for each in (clock.periods() if clock else []) if 2 * each <= len(values)]
    for found in _from_readings(values[-_MOST_STEPS:, :: values.shape[1] // _MOST_SENSORS + 1]):
        if all(abs(found - each) > _SAME * each for each in periods):
            periods.append(found)
    return tuple(sorted(periods))


def _from_readings(values: np.ndarray) -> list[int]:
    """The period that stands out most in the autocorrelation, and any multiple that adds to it."""
    n_steps = len(values)
    candidates = np.arange(2, min(n_steps // 2, _LONGEST) + 1)
    if not len(candidates):
        return []
    # Levels show a slow wave under noise, and changes show a sharp one on top of a trend.
    changes = np.diff(values, axis=0, prepend=values[:1])
    line = np.polynomial.polynomial.polyfit(np.arange(n_steps), values, 1)
    levels = values - line[0] - np.arange(n_steps)[:, None] * line[1]
    likeness = (_autocorrelation(levels) + _autocorrelation(changes)) / 2
    sums = np.r_[0, np.cumsum(likeness)]
    heights, errors = np.zeros(candidates[-1] + 1), np.ones(candidates[-1] + 1)
    for period in candidates:
        lags = np.arange(period, n_steps - period // 2, period)
        around = (sums[lags + period // 2 + 1] - sums[lags + period // 2 + 1 - period]) / period
        n_pairs = np.sum(n_steps - lags)
        heights[period] = np.sum(likeness[lags] - around) * n_steps / n_pairs
        errors[period] = n_pairs**-0.5
    # Bartlett's formula: slow wandering makes long lags uncertain, in all sensors at once.
    doubts = errors * np.sqrt(2 * np.cumsum(likeness**2)[: len(errors)])
    chance = _BEYOND_CHANCE * errors + _FEW_CYCLES * (np.arange(len(errors)) / n_steps) ** 3
    is_sure = heights > _FAINT + chance / values.shape[1] ** 0.25
    if not is_sure.any():
        return []
    best = int(np.argmax(is_sure * heights / doubts))
    divisors = candidates[best % candidates == 0]
    first = int(divisors[heights[divisors] >= heights[best] / 2][0])
    gains = (heights - heights[first] - 2 * doubts)[first::first]
    return [first, first * (1 + int(gains.argmax()))] if gains.max() > 0 else [first]


def _autocorrelation(values: np.ndarray) -> np.ndarray:
    """Its mean over the sensors that vary by more than rounding."""
    deviations = values.std(axis=0)
    scores = (values - values.mean(axis=0)) / np.where(deviations > 1e-6, deviations, np.inf)
    power = (abs(fft.rfft(scores, 2 * len(values), axis=0)) ** 2).sum(axis=1)
    sums = fft.irfft(power)[: len(values)]
    return sums / (sums[0] or 1)
