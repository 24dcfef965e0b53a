"""Series of unequal lengths: where each ends, and how all are brought to one length."""

import numpy as np

_CHANCE = 1e-3  # of so many missing readings in a row, below which they are padding


def measure_lengths(is_missing: np.ndarray) -> np.ndarray:
    """The length of each recording of (samples, sensors, times), without its padding."""
    is_blank, n_times = np.all(is_missing, axis=1), is_missing.shape[2]
    n_trailing = np.argmin(is_blank[:, ::-1], axis=1)
    rate = (is_blank.sum(axis=1) - n_trailing) / (n_times - n_trailing)
    return np.where(rate**n_trailing < _CHANCE, n_times - n_trailing, n_times)


def stretch(sensors: np.ndarray, lengths: np.ndarray, n_steps: int) -> np.ndarray:
    """Resample each recording to ``n_steps``, by linear interpolation."""
    places = (lengths[:, None, None] - 1) * np.linspace(0, 1, n_steps)
    before = places.astype(np.intp)
    after = np.minimum(before + 1, lengths[:, None, None] - 1)
    first, second = (np.take_along_axis(sensors, each, axis=2) for each in (before, after))
    return first + (places - before).astype(sensors.dtype) * (second - first)


def extend(sensors: np.ndarray, lengths: np.ndarray, n_steps: int, mirror: bool) -> np.ndarray:
    """Keep the sampling rate: hold each recording's last value, or mirror it, up to ``n_steps``."""
    last, steps = lengths[:, None, None] - 1, np.arange(n_steps)
    places = (
        last - abs(steps % np.maximum(1, 2 * last) - last) if mirror else np.minimum(steps, last)
    )
    return np.take_along_axis(sensors, places, axis=2)
