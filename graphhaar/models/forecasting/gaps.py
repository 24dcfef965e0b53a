"""Readings that are missing: the codes for them, and what stands in without looking ahead."""

import numpy as np

from graphhaar.cleaning.filling import Neighbours
from graphhaar.cleaning.limits import find_codes

_CODES = -99999, -9999, -999, 9999, 99999


def codes_in(values: np.ndarray) -> tuple[float, ...]:
    """The usual codes for "no reading" that occur, and only far from all readings."""
    codes = []
    for code in _CODES:
        series = values.T[(values == code).any(axis=0)]
        if len(series) and all(find_codes(each)[each == code].all() for each in series):
            codes.append(float(code))
    return tuple(codes)


def without_codes(values: np.ndarray, codes: tuple[float, ...]) -> np.ndarray:
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def hold(scores: np.ndarray, neighbours: Neighbours, window: int) -> tuple[np.ndarray, np.ndarray]:
    """The scores with each gap at the reading before; and the steps since each sensor's last."""
    is_missing = np.isnan(scores)
    if not is_missing.any():
        return scores, np.zeros(scores.shape[1], int)
    times = np.arange(len(scores))[:, None]
    latest = np.maximum.accumulate(np.where(is_missing, -1, times), axis=0)
    firsts = is_missing.argmin(axis=0)
    held = np.take_along_axis(scores, np.where(latest < 0, firsts, latest), axis=0)
    # After a window of silence, sensors that move with it know more than its last reading.
    is_followed = (neighbours.correlations**2).max(axis=1) > 0.5
    held[(times - latest > window) & is_followed & ~is_missing.all(axis=1)[:, None]] = np.nan
    if np.isnan(held).any():
        held = np.ascontiguousarray(held)
        neighbours.fill(held[:, :, None], np.ones(len(held), np.int64))
    return held, np.where(latest[-1] < 0, 1 << 30, times[-1] - latest[-1])
