"""A table with a row for each time, read for a forecast."""

from typing import Any

import numpy as np

from graphhaar.files.arrays import ArrayTable, is_array_file
from graphhaar.files.history_dates import in_the_right_order, periods_in
from graphhaar.files.readings import names_of, readings
from graphhaar.files.roles import assign_roles
from graphhaar.files.signals import Signals
from graphhaar.files.sources import FilePath
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import read_clock
from graphhaar.files.timeline.dates import DAY
from graphhaar.inputs.clock import in_local_time

_YEAR = 365 * DAY  # a clock that stays below it counts from a start, and has no dates
_SMALLEST_ID, _ID_OVER_READINGS = 10_000, 20
_DAYS_TO_1970 = 25_569, 719_529  # in spreadsheets and in MATLAB


def read_history_file(
    path: FilePath,
    asked: dict[str, Any],
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    array: str | None = None,
    first: str | None = None,
) -> Signals:
    """``X`` is a DataFrame on the file's clock. ``asked`` gives the columns that options name."""
    import pandas as pd

    is_array = is_array_file(path)
    table = ArrayTable(path, {"array": array}) if is_array else open_table(path, decimal, encoding)
    if not is_array:
        header = True if header is None and _starts_with_ids(table) else header
        if asked.get("time") is None and not asked.get("keep") and _starts_with_periods(table):
            asked = asked | {"time": 0}
    roles = assign_roles(table, asked, header, is_cut=False, needs_clock=True)
    values = readings(table, roles["sensors"], {})
    if values.ndim != 2:
        raise table.error(f"a forecast needs times by sensors, but this has shape {values.shape}.")
    columns = names_of(table, roles["sensors"], {})
    frame = pd.DataFrame(values, columns=columns if table.has_names else None).rename(columns=str)
    labels = table.frame[roles["time"][0]] if len(roles["time"]) == 1 and not is_array else None
    if labels is not None and (periods := periods_in(labels.dropna())) is not None:
        frame = frame[labels.notna().to_numpy()]
        frame = frame.set_axis(periods.rename(table.name(roles["time"][0]))).sort_index()
    elif roles["time"]:
        frame = _on_clock(frame, table, roles, first)
    return Signals(frame, None, None, columns, [])


def _starts_with_ids(table: Table) -> bool:
    """Whole numbers that dwarf all below them are no readings, even over counts or one column."""
    top, *rest = (np.array([table.number(cell) for cell in row]) for row in table.head)
    is_number = np.isfinite(top)
    if not rest or not is_number.any() or (top[is_number] % 1).any():
        return False
    below = np.array(rest)[:, is_number]
    largest = abs(below[np.isfinite(below)]).max(initial=0)
    is_distinct = len(set(top[is_number])) == is_number.sum()
    return is_distinct and top[is_number].min() > max(_SMALLEST_ID, _ID_OVER_READINGS * largest)


def _starts_with_periods(table: Table) -> bool:
    """Whether the first column names months, quarters or years, which other readers leave out."""
    is_part_of_date = "month" in [name.strip().lower() for name in table.head[0][1:]]
    labels = [row[0] for row in table.head[1:]]
    return table.width > 1 and not is_part_of_date and periods_in(labels) is not None


def _on_clock(frame: Any, table: Table, roles: dict[str, list], first: str | None) -> Any:
    import pandas as pd

    times, is_in_seconds = read_clock(table, roles["time"], may_wrap=not roles["pivot"])
    if np.allclose(times, table.numbers_or_nan(roles["time"][0]) * DAY, equal_nan=True):  # days
        passed = [days for days in (0, *_DAYS_TO_1970) if days * DAY <= np.nanmax(times)]
        times = (times - max(passed, default=0) * DAY).round()
    if (is_lost := np.isnan(times) & frame.notna().any(axis=1).to_numpy()).any():
        raise table.error("the time is missing.", int(is_lost.argmax()), roles["time"][0])
    frame, times = frame[~np.isnan(times)], times[~np.isnan(times)]
    if len(np.unique(times)) < 0.6 * len(times):
        cause = "many rows share a time. If a column names the sensors, give it (--pivot)."
        raise table.error(cause, column=roles["time"][0])
    if not is_in_seconds:
        index = pd.Index(times if (times % 1).any() else times.astype(np.int64))
    else:
        index = pd.to_timedelta((times * 1e6).round().astype(np.int64), "us")
        if abs(times).max() > _YEAR:
            index = pd.Timestamp("1970") + index
            if not isinstance(table, ArrayTable):
                index = in_the_right_order(index, table, roles["time"][0], first)
                if len(texts := table.frame[roles["time"][-1]].dropna()) == len(index):
                    index = in_local_time(index, texts)
    name = table.name(roles["time"][0]) if len(roles["time"]) == 1 else "time"
    return frame.set_axis(index.rename(name)).sort_index(kind="stable")
