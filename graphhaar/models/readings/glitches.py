"""The range to which readings are held, so that one wild value cannot set the scale of the rest."""

import numpy as np

_MOST_GLITCHES = 0.05  # the share of samples, at each end, that may hold one
_GAP = 10  # a glitch lies this many ranges beyond all that is nearer; a heavy tail has no such gap
_FEWEST_SAMPLES = 8
_CHANCE = 1e-3


def learn_limits(sensors: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The lowest and highest value to allow for each sensor of (samples, sensors, times).

    Where training shows a glitch, the limit is one range beyond the sound values. Otherwise it is
    far out, where it only catches what the sample missed. Far values are no glitches if they come
    from few ``kinds`` of sample, such as classes: they may be the very alarm to be predicted.
    """
    highs, lows = np.fmax.reduce(sensors, axis=2), -np.fmin.reduce(sensors, axis=2)
    tops, bottoms = _outermost(highs), _outermost(lows)
    ranges = tops[-1] + bottoms[-1]
    ranges = np.where(ranges > 0, ranges, np.max(ranges, initial=0) or np.inf)  # mostly constant
    top, has_high = _last_sound(highs, tops, ranges, kinds)
    bottom, has_low = _last_sound(lows, bottoms, ranges, kinds)
    ranges = np.maximum(ranges, top + bottom)
    below, above = (np.where(has_glitch, 1, _GAP) * ranges for has_glitch in (has_low, has_high))
    return np.array([-bottom - below, top + above])


def _outermost(values: np.ndarray) -> np.ndarray:
    """The largest few of each column, falling. The last is taken to be sound."""
    falling = np.sort(-values.T.astype(np.float64), axis=1).T  # missing readings come last
    counts = (~np.isnan(falling)).sum(axis=0)
    last = np.where(counts < _FEWEST_SAMPLES, 0, np.ceil(_MOST_GLITCHES * counts)).astype(int)
    places = np.minimum(np.arange(last.max() + 1)[:, None], last)
    return -np.nan_to_num(np.take_along_axis(falling, places, axis=0))


def _last_sound(
    values: np.ndarray, falling: np.ndarray, ranges: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The largest value of each column that is no glitch, and whether there is a glitch."""
    is_gap = falling[:-1] - falling[1:] > _GAP * (ranges + falling[1:] - falling[-1])
    sound = np.vstack([falling[:1], np.where(is_gap, falling[1:], np.inf)]).min(axis=0)
    shares = np.bincount(kinds) / len(kinds)
    for column in np.flatnonzero(is_gap.any(axis=0)):
        far = kinds[values[:, column] > sound[column]]
        seen = np.unique(far)
        if shares[seen].sum() ** (len(far) - len(seen)) < _CHANCE:
            sound[column] = falling[0, column]
    return sound, sound < falling[0]
