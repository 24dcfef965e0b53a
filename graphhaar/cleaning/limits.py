"""Tells readings from faults: fault codes such as -9999, glitches, and sensors that are stuck.

A fault lies apart from all sound values, across a gap of many times their range. A heavy tail has
no such gap.
"""

import re
from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.arrays import rows_per_block
from graphhaar.inputs.signals import spread_sample
from graphhaar.runtime.executor import map_rows, sum_rows

GAP = 10  # in ranges of the sound values
_RARE = 0.05  # the share of samples that glitches touch, at most
_FEWEST_SAMPLES = 8  # with fewer, nothing is known to be unusual
_CHANCE = 1e-3
_READINGS = 2048  # of each sensor, to find its middle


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
                is_no_code = is_far & ~np.isin(values, _codes(values[is_far], low, high))
                if is_far.any() and are_glitches(is_no_code.any(axis=1), kinds):
                    sound[side, sensor] = (low, high)[side]
    # A sensor that hardly ever varies may yet move as far as the others do.
    slack = np.where(sound[1] > sound[0], usual_width - (sound[1] - sound[0]), 0).clip(0)
    return sound + slack * np.array([[-0.5], [0.5]])


def find_codes(values: np.ndarray) -> np.ndarray:
    """Which of a target's values are fault codes, or stand all alone. Others are real events."""
    core = _cores(values[:, None, None])[0][:, 0]
    low, high = _up_to_gaps(values, core, 0.0)
    is_code = np.zeros(len(values), bool)
    for is_far in values < low, values > high:
        is_code |= (
            is_far if is_far.sum() == 1 else np.isin(values, _codes(values[is_far], low, high))
        )
    return is_code & (len(values) >= _FEWEST_SAMPLES)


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


def _codes(far: np.ndarray, low: float, high: float) -> list[float]:
    """The far values that come again and again, and are written as people write "no reading".

    Any other level, such as the zero of a machine that is off, is a reading.
    """
    values, counts = np.unique(far, return_counts=True)
    return [
        value
        for value in values[counts > 1].tolist()
        if (value < 0 and value.is_integer())
        or re.fullmatch(r"-?99+\.\d*", str(value))
        or value in (2**15 - 1, 2**16 - 1)
        or abs(value) > GAP**3 * max(abs(low), abs(high))
    ]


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
    readings = np.sort(readings[:, :: readings.shape[1] // _READINGS + 1].astype(np.float64))
    numbers = np.arange(len(readings))

    # Rank each reading among the distinct values. NaN comes last, and is never new.
    ranks = np.zeros(readings.shape, np.intp)
    np.cumsum(readings[:, 1:] > readings[:, :-1], axis=1, out=ranks[:, 1:])
    top = ranks[:, -1]
    n_left_out = np.where(top > 1, np.ceil(top / 4), 0)  # at each end
    places = [(ranks < rank[:, None]).sum(axis=1) for rank in (n_left_out, top - n_left_out)]
    core = np.nan_to_num(readings[numbers, places], posinf=0, neginf=0)

    n_seen = np.count_nonzero(~np.isnan(readings), axis=1)
    medians = readings[numbers, (n_seen - 1) // 2]
    is_steady = np.sum(readings == medians[:, None], axis=1) >= (1 - 2 * _RARE) * n_seen
    widths = (core[1] - core[0])[~is_steady]
    return core, np.where(is_steady, np.median(widths) if len(widths) else 0.0, 0.0)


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
