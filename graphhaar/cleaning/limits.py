"""Tells readings from faults: fault codes such as -9999, glitches, and sensors that are stuck.

A fault lies apart from all sound values, across a gap of many times their range. A heavy tail has
no such gap.
"""

from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.arrays import rows_per_block
from graphhaar.inputs.signals import spread_sample
from graphhaar.runtime.executor import map_rows, sum_rows

GAP = 10  # in ranges of the sound values
_RARE = 0.05  # the share of samples that glitches touch, at most
_FEWEST_SAMPLES = 8  # with fewer, nothing is known to be unusual
_MOST_CODES = 3
_CHANCE = 1e-3


def as_sensors(signals: np.ndarray) -> np.ndarray:
    """``(samples, sensors, steps)``. Without time, each value is a sensor with one step."""
    return signals.reshape(len(signals), signals.shape[1] * signals.shape[2], -1)


def learn_sound_range(signals: Any, kinds: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The lowest and the highest sound value of each sensor, over all samples.

    A subsample only says where to look: at the sensors whose extremes lie far from their middle.
    ``kinds`` numbers the samples by class, or by the size of their targets.
    """
    block_rows = rows_per_block(signals)
    lowest, highest = sum_rows(_extremes, [signals], block_rows, n_jobs, add=np.fmax)
    sound = np.nan_to_num([-lowest, highest], posinf=np.inf, neginf=-np.inf)
    core, usual_width = _cores(as_sensors(spread_sample(signals, 1 << 18)))
    near = core + GAP * np.maximum(core[1] - core[0], usual_width) * np.array([[-1], [1]])
    suspects = np.flatnonzero((sound[0] < near[0]) | (sound[1] > near[1]))
    if len(suspects) and len(signals) >= _FEWEST_SAMPLES:
        outline = partial(_outline, suspects, near[:, suspects, None])
        outlines = map_rows(outline, signals, block_rows, n_jobs)
        for sensor, values in zip(suspects, outlines.swapaxes(0, 1), strict=True):
            low, high = _up_to_gaps(values, core[:, sensor], usual_width[sensor])
            for side, is_far in enumerate([values < low, values > high]):
                is_no_code = is_far & ~np.isin(values, _codes(values[is_far]))
                if is_far.any() and are_glitches(is_no_code.any(axis=1), kinds):
                    sound[side, sensor] = (low, high)[side]
    # A sensor that hardly ever varies may yet move as far as the others do.
    slack = np.where(sound[1] > sound[0], usual_width - (sound[1] - sound[0]), 0).clip(0)
    return sound + slack * np.array([[-0.5], [0.5]])


def find_codes(values: np.ndarray) -> np.ndarray:
    """Which of a target's values are fault codes. Far values that vary are real events."""
    core = _cores(values[:, None, None])[0][:, 0]
    low, high = _up_to_gaps(values, core, 0.0)
    is_code = np.zeros(len(values), bool)
    for is_far in values < low, values > high:
        if np.count_nonzero(~np.isin(values[is_far], _codes(values[is_far]))) <= 1:
            is_code |= is_far
    # Zero is what a machine gives when it is off.
    return is_code & (values != 0) & (len(values) >= _FEWEST_SAMPLES)


def learn_least_activity(activities: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The activity below which each sensor counts as stuck, from ``(samples, sensors)``."""
    least = np.nan_to_num(np.fmin.reduce(activities)) / GAP
    usual = np.nan_to_num(np.sort(activities, axis=0)[int(_RARE * len(activities))]) / GAP
    for sensor in np.flatnonzero((activities < usual).any(axis=0)):
        if are_glitches(activities[:, sensor] < usual[sensor], kinds):
            least[sensor] = usual[sensor]
    return least


def are_glitches(is_touched: np.ndarray, kinds: np.ndarray) -> bool:
    """Whether they touch few samples, of any kind. Those of one kind may be the alarm to learn."""
    seen = np.unique(kinds[is_touched])
    chance = np.isin(kinds, seen).mean() ** (is_touched.sum() - len(seen))
    return bool(is_touched.sum() <= np.ceil(_RARE * len(kinds)) and chance >= _CHANCE)


def _codes(far: np.ndarray) -> np.ndarray:
    """The few values that come again and again."""
    values, counts = np.unique(far, return_counts=True)
    commonest = counts.argsort()[-_MOST_CODES:]
    return values[commonest[counts[commonest] > 1]]


def _extremes(block: np.ndarray) -> np.ndarray:
    """Minus the lowest value of each sensor, and its highest."""
    sensors = as_sensors(block)
    lowest, highest = (each.reduce(sensors, axis=(0, 2)) for each in (np.fmin, np.fmax))
    return np.array([-lowest.astype(np.float64), highest])


def _cores(sensors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle half of each sensor's distinct values, in which no code can lie.

    A sensor that is mostly constant shows no scale of its own, so it also gets the others' width.
    """
    readings = np.moveaxis(sensors, 1, 0).reshape(sensors.shape[1], -1)
    readings = np.sort(readings[:, :: readings.shape[1] // 4096 + 1].astype(np.float64), axis=1)
    is_new = np.ones(readings.shape, bool)
    is_new[:, 1:] = readings[:, 1:] > readings[:, :-1]  # NaN comes last, and is never new
    ranks = is_new.cumsum(axis=1) - 1
    outer = -(-ranks[:, -1] // 4) * (ranks[:, -1] > 1)
    places = [(ranks < rank[:, None]).sum(axis=1) for rank in (outer, ranks[:, -1] - outer)]
    sensor_numbers = np.arange(len(readings))
    core = np.nan_to_num(readings[sensor_numbers, places], posinf=0, neginf=0)
    middles = readings[sensor_numbers, (np.count_nonzero(~np.isnan(readings), axis=1) - 1) // 2]
    is_steady = ~((readings < middles[:, None]) | (readings > middles[:, None]))
    is_steady = is_steady.mean(axis=1) > 1 - 2 * _RARE
    widths = (core[1] - core[0])[~is_steady]
    return core, is_steady * (np.median(widths) if len(widths) else 0.0)


def _outline(suspects: np.ndarray, near: np.ndarray, block: np.ndarray) -> np.ndarray:
    """For each sample and suspect: its extremes, and those among the values that are near."""
    values = as_sensors(block)[:, suspects].astype(np.float64)
    if values.shape[2] <= 4:
        return values
    inner = np.where((values < near[0]) | (values > near[1]), np.nan, values)
    ends = np.stack([end.reduce(x, axis=2) for x in (values, inner) for end in (np.fmin, np.fmax)])
    ends[1, ends[0] == ends[1]] = np.nan  # one value must not pass for a code that came again
    return np.moveaxis(ends, 0, 2)


def _up_to_gaps(values: np.ndarray, core: np.ndarray, least_width: float) -> tuple[float, float]:
    """Grow the core over the values on either side, until a gap stops it."""
    values = np.unique(values[~np.isnan(values)])
    ends = list(core)
    for side in 1, 0, 1, 0:  # each side's growth lets the other grow further
        sign = 1 if side else -1
        outward = np.sort(sign * values[sign * values > sign * ends[side]])
        steps = np.concatenate([[sign * ends[side]], outward])
        widths = np.maximum(steps[:-1] - sign * ends[1 - side], least_width)
        if len(outward) and not widths[0]:  # a lone value: its nearest neighbour gives the scale
            widths[0] = abs(values[values != ends[side]] - ends[side]).min()
        is_gap = np.append(np.diff(steps) > GAP * widths, True)
        ends[side] = sign * steps[is_gap.argmax()]
    return ends[0], ends[1]
