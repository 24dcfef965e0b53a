"""Times: from columns of dates, times of day or numbers, and from lengths such as ``250ms``."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphhaar.files.tables.cells import MISSING_SPELLINGS
from graphhaar.files.tables.table import Table

DATE_OR_TIME = re.compile(
    r"\d+([-/.])\d\d?\1\d+|\d:\d\d|^\d{4}-\d\d$|\d[ -][a-z]{3,9}[ -]\d\d|^[a-z]{3,9} \d\d?, \d{4}",
    re.IGNORECASE,
)
_SECONDS_IN = {
    "ns|nanos(econds)?": 1e-9,
    "us|µs|micros(econds)?": 1e-6,
    "ms|msec|millis(econds)?": 1e-3,
    "s|secs?|seconds?": 1,
    "min|minutes?": 60,
    "h|hours?": 3600,
    "d|days?": 86400,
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
    """The times in one column, or the sum of several, such as a date and a time of day.

    Also whether they are in seconds. If they ``may_wrap``, times of day go on past midnight.
    """
    clocks = [_read_column(table, c, may_wrap and len(columns) == 1) for c in columns]
    return np.sum([times for times, _ in clocks], axis=0), clocks[0][1]


def _read_column(table: Table, column: int, may_wrap: bool) -> tuple[np.ndarray, bool]:
    cells = table.frame[column]
    first = str(cells[cells.first_valid_index() or 0]).strip()
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?", first):  # as 20240131
        cells = cells.astype("string").str.removesuffix(".0")
    elif not DATE_OR_TIME.search(first):
        times = table.numbers([column], gaps=True)[:, 0]
        unit = _unit_of(table.name(column), times[~np.isnan(times)])
        return times * (unit or 1), unit is not None
    if cells.dtype.kind == "O":
        cells = cells.str.strip(" ;").mask(cells.isin(MISSING_SPELLINGS))
    times = as_seconds(cells)
    if (is_bad := np.isnan(times) & cells.notna().to_numpy()).any():
        row = int(is_bad.argmax())
        raise table.error(f"{cells.iloc[row]!r} is no time in the form of the others.", row, column)
    if may_wrap and re.match(r"\d\d?:\d\d", first) and np.nanmax(times) < 86400:
        is_known = ~np.isnan(times)  # a step back of over 20 hours is a step past midnight
        times[is_known] = np.unwrap(times[is_known], 20 * 3600, period=86400)
    return times, True


def as_seconds(cells: Any) -> np.ndarray:
    """A Series of dates or times as seconds, with NaN for those that are not in the usual form."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    first = str(cells.dropna().iloc[0])
    if span := re.fullmatch(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?([.,:]\d+)?", first):
        if cells.dtype.kind == "O":  # 59:58.3 has minutes and seconds, 08:30 hours and minutes
            cells = cells if span[2] else "0:" + cells if span[3] else cells + ":00"
            cells = cells.str.replace(r",(?=\d)|:(?=\d{3}$)", ".", regex=True)
            cells = pd.to_timedelta(cells, errors="coerce")
        return np.array(cells / pd.Timedelta(seconds=1), np.float64)
    readings = []
    with warnings.catch_warnings(action="ignore"):  # that a guess has the day first
        forms = {guess_datetime_format(first, dayfirst) or "mixed" for dayfirst in (False, True)}
        for form in ["ISO8601"] if re.match(r"\d{4}-\d\d", first) else sorted(forms):
            dates = pd.to_datetime(cells, format=form, utc=True, errors="coerce")
            readings.append(np.array((dates - pd.Timestamp("1970", tz="UTC")).dt.total_seconds()))

    def roughness(times: np.ndarray) -> tuple[int, float]:
        steps = np.abs(np.diff(times))
        return np.isnan(times).sum(), np.nansum(steps) / np.min(steps[steps > 0], initial=np.inf)

    # Of 01/02/2024 as day first and as month first, the wrong reading jumps about.
    return min(readings, key=roughness)


def _unit_of(name: str, times: np.ndarray) -> float | None:
    """From the name, from the size of times since 1970, or from steps that are fractions."""
    for word in reversed(re.findall(r"[A-Z]?[a-zµ]+|[A-Z]+", name)):
        if unit := seconds_in(word):
            return unit
    for unit in 1, 1e-3, 1e-6, 1e-9:
        if len(times) and 1e9 < np.median(times) * unit < 4e9:
            return unit
    step = np.median(np.abs(np.diff(times))) if len(times) > 1 and (times % 1).any() else 0
    if not 0 < step <= 1:
        return None
    # A spreadsheet counts days since 1900, and a log in it has a whole number of rows an hour.
    per_hour = 1 / (24 * step)
    may_be_days = 36_000 < times.min() < 55_000 and np.isclose(per_hour, round(per_hour), 0.003)
    return None if may_be_days else 1
