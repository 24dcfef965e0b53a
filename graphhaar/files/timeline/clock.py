"""Times: from columns of dates, times of day or numbers, and from lengths such as ``250ms``."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphhaar.files.tables.cells import DATE_OR_TIME, MISSING_SPELLINGS
from graphhaar.files.tables.table import Table

TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_DAY = 86400  # seconds
_DAY_COUNTS = (36_000, 55_000), (730_000, 749_000)  # 1998 to 2050, in spreadsheets and in MATLAB
_RESPELLINGS = {r"(:\d\d),(\d)": r"\1.\2", " ?(UTC|GMT)$": "Z"}
_SECONDS_IN = {
    "ns|nanos(econds)?": 1e-9,
    "us|µs|micros(econds)?": 1e-6,
    "ms|msec|millis(econds)?": 1e-3,
    "s|secs?|seconds?": 1,
    "min|minutes?": 60,
    "h|hours?": 3600,
    "d|days?": _DAY,
}


def seconds_in(unit: str) -> float | None:
    return next((n for units, n in _SECONDS_IN.items() if re.fullmatch(units, unit.lower())), None)


def as_length(length: int | str | None) -> int | float | None:
    """A count of rows as an integer; a time such as ``"2s"`` as a float of seconds."""
    if length is None:
        return None
    parts = re.fullmatch(r"(\d+)|(\d*\.?\d+) ?(\w+)", str(length))
    size = parts and (int(parts[1]) if parts[1] else float(parts[2]) * (seconds_in(parts[3]) or 0))
    if not size:
        raise ValueError(f"{length!r} is no count of rows from 1 up, nor a time such as 250ms.")
    return size


def read_clock(
    table: Table, columns: Sequence[int], may_wrap: bool = True
) -> tuple[np.ndarray, bool]:
    """The times in one column, or in several, such as a date and a time of day.

    Also whether they are in seconds. If they ``may_wrap``, times of day go on past midnight.
    """
    import pandas as pd

    names = [table.name(column).lower() for column in columns]
    if "year" in names and len(names) > 2:
        parts = pd.DataFrame(table.numbers(columns, gaps=True), columns=names)
        return _since_1970(pd.to_datetime(parts, utc=True, errors="coerce")), True
    clocks = [_read_column(table, c, may_wrap and len(columns) == 1) for c in columns]
    return np.sum([times for times, _ in clocks], axis=0), clocks[0][1]


def _read_column(table: Table, column: int, may_wrap: bool) -> tuple[np.ndarray, bool]:
    cells = table.frame[column]
    first = str(cells[cells.first_valid_index() or 0]).strip()
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d\d){0,3}(\.0)?", first):  # as 202401310815
        digits = cells.astype("string").str.removesuffix(".0").str.ljust(14, "0")
        times = as_seconds(digits.str[:8] + "T" + digits.str[8:])
        if np.isnan(times).sum() == cells.isna().sum():  # or they are plain numbers after all
            return times, True
    if not DATE_OR_TIME.search(first):
        times = table.numbers([column], gaps=True)[:, 0]
        unit = _unit_of(table.name(column), times[~np.isnan(times)])
        return times * (unit or 1), unit is not None
    times = as_seconds(cells)
    if np.isnan(times).sum() > cells.isna().sum():  # tidying is slow, and seldom needed
        cells = cells.str.strip(" ;").mask(cells.isin(MISSING_SPELLINGS))
        for untidy, tidy in _RESPELLINGS.items():
            cells = cells.str.replace(untidy, tidy, regex=True)
        times = as_seconds(cells)
        if (is_bad := np.isnan(times) & cells.notna().to_numpy()).any():
            row = int(is_bad.argmax())
            cause = f"{cells.iloc[row]!r} is no time in the form of the others."
            raise table.error(cause, row, column)
    if may_wrap and TIME_OF_DAY.match(first) and np.nanmax(times) - np.nanmin(times) < _DAY:
        is_known = ~np.isnan(times)  # a step back of over 20 hours is a step past midnight
        times[is_known] = np.unwrap(times[is_known], 20 * 3600, period=_DAY)
    return times, True


def as_seconds(cells: Any) -> np.ndarray:
    """A Series of dates or times as seconds, with NaN for those that are not in the usual form."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    first = str(cells.dropna().iloc[0]).strip()
    if span := re.fullmatch(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?([.,:]\d+)?", first):
        if cells.dtype.kind == "O":  # 59:58.3 has minutes and seconds, 08:30 hours and minutes
            cells = cells if span[2] else "0:" + cells if span[3] else cells + ":00"
            cells = cells.str.replace(r",(?=\d)|:(?=\d{3}$)", ".", regex=True)
            cells = pd.to_timedelta(cells, errors="coerce")
        return np.array(cells / pd.Timedelta(seconds=1), np.float64)
    if re.match(r"\d{4}-\d\d|\d{8}T", first) and not first.upper().endswith(("AM", "PM")):
        return _since_1970(pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce"))
    readings = []
    for dayfirst in False, True:
        with warnings.catch_warnings(action="ignore"):  # that a guess has the day first
            form = guess_datetime_format(first, dayfirst) or "mixed"
            form = form.replace("%H", "%I") if "%p" in form else form  # %H would ignore PM
            dates = pd.to_datetime(cells, "coerce", dayfirst, utc=True, format=form)
        readings.append(_since_1970(dates))

    def roughness(times: np.ndarray) -> tuple[int, float]:
        steps = np.abs(np.diff(times))
        return np.isnan(times).sum(), np.nansum(steps) / np.min(steps[steps > 0], initial=np.inf)

    # Of 01/02/2024 as day first and as month first, the wrong reading jumps about.
    return min(readings, key=roughness)


def _since_1970(dates: Any) -> np.ndarray:
    return (dates.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _unit_of(name: str, times: np.ndarray) -> float | None:
    """From the name, from the size of seconds or days in the calendar, or from fractions."""
    for word in reversed(re.findall(r"[A-Z]?[a-zµ]+|[A-Z]+", name)):
        if unit := seconds_in(word):
            return unit
    for unit in 1, 1e-3, 1e-6, 1e-9:
        if len(times) and 1e9 < np.median(times) * unit < 4e9:
            return unit
    steps = np.abs(np.diff(times))
    if not steps.any():
        return None
    step = np.median(steps[steps > 0])
    # Seconds since midnight may look like a spreadsheet's days, but make no whole rows an hour.
    per_hour = 1 / (24 * step)
    is_like_days = "date" in name.lower() or np.isclose(per_hour, max(1, round(per_hour)), 0.003)
    if is_like_days and any(first < times.min() < last for first, last in _DAY_COUNTS):
        return _DAY
    return 1 if step <= 1 and (times % 1).any() else None
