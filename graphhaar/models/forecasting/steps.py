"""From the rows that a user gives to even steps, and from steps ahead back to such rows."""

from datetime import timedelta
from typing import Any

import numpy as np

from graphhaar.inputs.clock import Clock, calendar_of
from graphhaar.inputs.history import History


def on_steps(history: History, clock: Clock | None) -> tuple[np.ndarray, np.ndarray]:
    """The readings and the calendar, with a row for every step. ``clock`` is the model's."""
    if history.stamps is None:
        return history.values, np.full((len(history.values), 2), np.nan)
    stamps, used = history.stamps, clock or _clock_of(history)
    gaps = used.steps_between(stamps.unique())
    if len(gaps) > 1 and (np.median(gaps) < 0.75 or (len(gaps) > 3 and gaps.min() > 1.5)):
        raise ValueError(
            f"X has a row every {Clock.of(stamps)}, but the history had one every {used}. "
            "Resample it."
        )
    values, rows = history.on_steps(used)
    calendar = np.full((len(values), 2), np.nan)
    if clock:
        calendar[rows] = calendar_of(stamps)
    return values, calendar


def after_memory(
    values: np.ndarray, stamps: Any, memory: np.ndarray, end: str | None, clock: Clock | None
) -> np.ndarray:
    """Put the history's last steps before recent rows that go on from them, or repeat them."""
    import pandas as pd

    n_shared = len(values)
    if stamps is None or clock is None:
        if not np.array_equal(values, memory[-n_shared:], equal_nan=True):
            return values
    else:
        last, first = pd.Timestamp(end), stamps[0]
        if clock.unit != "second":  # dates count as they are written
            last, first = last.tz_localize(None), first.tz_localize(None)
        if (last.tz is None) != (first.tz is None):
            raise ValueError("Of X and the history, one has a time zone and the other none.")
        if last.tz is not None:
            _require_same_zone(last, first.tz)
        both = pd.DatetimeIndex([first, last.tz_convert(first.tz) if last.tz else last])
        n_shared = 1 + round(clock.steps_between(both)[0])
    if not 0 <= n_shared < len(memory):
        return values
    return np.vstack([memory[: len(memory) - n_shared], values])


def _require_same_zone(last: Any, zone: Any) -> None:
    """The hour of the day is a clue. A bare offset may still change with summer time."""
    is_bare_offset = bool(zone.utcoffset(None))
    shift = abs(last.tz_convert(zone).utcoffset() - last.utcoffset())
    if shift > timedelta(hours=1 if is_bare_offset else 0):
        raise ValueError(
            f"X is in the time zone {zone}, but the history ended at {last}. Convert X to the "
            "history's zone with tz_convert."
        )


def like(recent: History, order: np.ndarray, values: np.ndarray, clock: Clock | None) -> Any:
    """Steps ahead in the container, and the order of columns, that the recent rows came in."""
    import pandas as pd

    given, values = recent.given, values[:, np.argsort(order)]
    if not hasattr(given, "iloc"):
        return values[:, 0] if np.ndim(given) == 1 else values
    index = _index_after(recent, len(values), clock)
    if given.ndim == 1:
        return pd.Series(values[:, 0], index, name=given.name)
    return pd.DataFrame(values, index, given.columns[np.sort(order)])


def _index_after(recent: History, count: int, clock: Clock | None) -> Any:
    import pandas as pd

    given, ahead = recent.given.index, np.arange(1, count + 1)
    if recent.stamps is not None:
        index = (clock or _clock_of(recent)).after(recent.stamps, count)
        if isinstance(given, pd.PeriodIndex):
            index = index.to_period(given.freq)
        elif isinstance(given, pd.TimedeltaIndex):
            index = index - pd.Timestamp(0)
        return index.rename(given.name)
    gaps = np.unique(np.diff(given)) if given.dtype.kind in "iu" else np.array([])
    if len(gaps) == 1 and gaps[0] > 0:
        return pd.Index(given[-1] + gaps[0] * ahead, name=given.name)
    return pd.Index(ahead, name="steps ahead")


def _clock_of(history: History) -> Clock:
    if history.stamps[0] == history.stamps[-1]:
        raise ValueError("All rows have the same time stamp, so the length of a step is unknown.")
    return Clock.of(history.stamps)
