"""A table with a row for each time, read for a forecast."""

from typing import Any

import numpy as np

from graphhaar.files.arrays import ArrayTable, is_array_file
from graphhaar.files.columns import Kind, find_clock, kinds_of
from graphhaar.files.readings import readings
from graphhaar.files.roles import assign_roles
from graphhaar.files.signals import Signals
from graphhaar.files.sources import FilePath
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import read_clock

_DAY = 86400  # seconds
_YEAR = 365 * _DAY  # a clock that stays below it counts from a start, and has no dates
_DAYS_TO_1970 = 25_569, 719_529  # in spreadsheets and in MATLAB


def read_history_file(
    path: FilePath,
    asked: dict[str, list],
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    array: str | None = None,
) -> Signals:
    """``X`` is a DataFrame on the file's clock. ``asked`` gives the columns that options name."""
    import pandas as pd

    is_array = is_array_file(path)
    table = ArrayTable(path, {"array": array}) if is_array else open_table(path, decimal, encoding)
    roles: dict[str, list] = {role: [] for role in ("label", "group", "trial", "targets")}
    roles = assign_roles(table, roles | asked, header, False)
    if not roles["time"]:
        aside = [c for c in range(table.width) if c not in roles["sensors"] + roles["ignore"]]
        kinds = kinds_of(table, aside, roles["keep"], False)
        roles["time"] = find_clock(table, kinds, True) if Kind.TIMES in kinds.values() else []
    values = readings(table, roles["sensors"], {})
    if values.ndim != 2:
        raise table.error(f"a forecast needs times by sensors, but this has shape {values.shape}.")
    has_names = any((table.names or [])[: table.width])
    names = [table.name(c) if has_names else str(i) for i, c in enumerate(roles["sensors"])]
    frame = pd.DataFrame(values, columns=names)
    if roles["time"]:
        frame = _on_clock(frame, table, roles)
    return Signals(frame, None, None, names if has_names else len(names), [])


def _on_clock(frame: Any, table: Table, roles: dict[str, list]) -> Any:
    import pandas as pd

    times, is_in_seconds = read_clock(table, roles["time"], may_wrap=not roles["pivot"])
    if np.allclose(times, table.numbers_or_nan(roles["time"][0]) * _DAY, equal_nan=True):  # days
        passed = [days for days in (0, *_DAYS_TO_1970) if days * _DAY <= np.nanmax(times)]
        times = (times - max(passed, default=0) * _DAY).round()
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
