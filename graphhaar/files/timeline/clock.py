"""Times: from columns of dates, times of day or numbers, and from lengths such as ``250ms``."""

import re
from collections.abc import Sequence

import numpy as np

from graphhaar.files.tables.cells import DATE_OR_TIME, MISSING
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.dates import DAY, as_seconds

TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_DAY_COUNTS = (36_000, 55_000), (730_000, 749_000)  # 1998 to 2050, in spreadsheets and in MATLAB
_SECONDS_IN = {
    "ns|nanos(econds)?": 1e-9,
    "us|µs|micros(econds)?": 1e-6,
    "ms|msec|millis(econds)?": 1e-3,
    "s|secs?|seconds?": 1,
    "min|minutes?": 60,
    "h|hours?": 3600,
    "d|days?": DAY,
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
        return as_seconds(pd.to_datetime(parts, errors="coerce")), True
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
    times = as_seconds(cells, may_wrap)
    for row, cell in cells.reset_index(drop=True)[np.isnan(times)].dropna().items():
        if str(cell).strip(" ;").lower() not in MISSING:
            raise table.error(f"{cell!r} is no time in the form of the others.", row, column)
    return times, True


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
        return DAY
    return 1 if step <= 1 and (times % 1).any() else None
