"""A table with a row for each time, read for a forecast."""

from typing import Any

import numpy as np

from graphhaar.files.arrays import ArrayTable, is_array_file
from graphhaar.files.readings import names_of, readings
from graphhaar.files.roles import assign_roles
from graphhaar.files.signals import Signals
from graphhaar.files.sources import FilePath
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import read_clock
from graphhaar.files.timeline.dates import DAY

_YEAR = 365 * DAY  # a clock that stays below it counts from a start, and has no dates
_DAYS_TO_1970 = 25_569, 719_529  # in spreadsheets and in MATLAB


def read_history_file(
    path: FilePath,
    asked: dict[str, Any],
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    array: str | None = None,
) -> Signals:
    """``X`` is a DataFrame on the file's clock. ``asked`` gives the columns that options name."""
    import pandas as pd

    is_array = is_array_file(path)
    table = ArrayTable(path, {"array": array}) if is_array else open_table(path, decimal, encoding)
    roles = assign_roles(table, asked, header, is_cut=False, needs_clock=True)
    values = readings(table, roles["sensors"], {})
    if values.ndim != 2:
        raise table.error(f"a forecast needs times by sensors, but this has shape {values.shape}.")
    columns = names_of(table, roles["sensors"], {})
    frame = pd.DataFrame(values, columns=columns if table.has_names else None).rename(columns=str)
    if roles["time"]:
        frame = _on_clock(frame, table, roles)
    return Signals(frame, None, None, columns, [])


def _on_clock(frame: Any, table: Table, roles: dict[str, list]) -> Any:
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
    name = table.name(roles["time"][0]) if len(roles["time"]) == 1 else "time"
    return frame.set_axis(index.rename(name)).sort_index(kind="stable")
