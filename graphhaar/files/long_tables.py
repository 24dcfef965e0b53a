"""Long tables, in which a row is one reading: a time, the name of what was measured, a value."""

import re
from collections.abc import Sequence

import numpy as np

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.files.columns import COUNTED, NEARLY_ALL, Kind, Roles
from graphhaar.files.labels import groups_in_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import read_clock


def find_names(table: Table, roles: Roles, kinds: dict[int, Kind], may_ask: bool) -> list[int]:
    """The column that tells apart the rows of one moment, if they are readings of one quantity."""
    values = roles["sensors"]
    unkept = [c for c in kinds if c not in roles["keep"] and kinds[c] != Kind.TIMES]
    words = [c for c in unkept if table.frame[c].dtype.kind == "O"]
    numbers = [c for c in unkept if c not in words and kinds[c] in (Kind.IDS, Kind.DOUBT)]
    numbers += [c for c in values if len(values) == 2 and table.frame[c].dtype.kind == "i"]
    if not values or not (words or numbers) or not (roles["time"] or may_ask):
        return []
    moments = _moments(table, roles) if roles["time"] else np.arange(table.n_rows)
    n_moments, n_rows = moments.max() + 1, table.n_rows
    for column in words + numbers:
        codes, cells = table.frame[column].factorize(use_na_sentinel=False)
        # Noisy readings tell rows apart too, but have more values than a moment has rows.
        if not 1 < len(cells) <= (n_rows / 2 if column in words else 2 * n_rows / n_moments):
            continue
        n_told_apart = len(np.unique(moments * len(cells) + codes)) - n_moments
        tells_apart = n_told_apart > NEARLY_ALL * (n_rows - n_moments) > n_rows / 5
        others = [table.name(value).lower() for value in values if value != column]
        is_long = len(others) == 1 and not re.fullmatch(COUNTED, table.name(column).lower())
        # Sensors that report at times of their own show only by the name of their values.
        if is_long and roles["time"] and (tells_apart or column in words and "value" in others[0]):
            return [column]
        if is_long and column in words:
            is_doubtful = not roles["time"] or _take_turns(table, roles, codes)
        else:
            is_doubtful = tells_apart and (
                column in words or np.diff(codes).astype(bool).mean() > 1 - NEARLY_ALL
            )
        if is_doubtful and may_ask:
            raise table.error(
                "it may name sensors (--pivot), separate recordings (--group), or be an input "
                "(--keep) or none (--ignore). Say which.",
                column=column,
            )
    return []


def _take_turns(table: Table, roles: Roles, codes: np.ndarray) -> bool:
    """Whether nearly all rows have another name than the one before. A valve's state lasts."""
    order = np.argsort(read_clock(table, roles["time"])[0], kind="stable")
    return bool(max(np.mean(np.diff(each) != 0) for each in (codes, codes[order])) > NEARLY_ALL)


def widen(table: Table, roles: Roles, wanted: Sequence[str] = ()) -> None:
    """Give the table a row for each moment, and a column for each name, and each one ``wanted``.

    The old columns keep their places, with the first cell that each moment has.
    """
    import pandas as pd

    if not roles["time"] or not roles["values"]:
        raise table.error("a long table needs a column of values, and of times (--time-column).")
    (naming,), values, moments = roles["pivot"], roles["values"], _moments(table, roles)
    for column in roles["label"] + roles["targets"]:
        cells = pd.Series(table.text(column, may_be_empty=True)).replace("", None)
        if (cells.groupby(moments).nunique() > 1).any():
            cause = "rows of one time differ in their label. If it names no sensors, use --group."
            raise table.error(cause, column=naming)
    codes, names = pd.factorize(groups_in_table(table, naming).astype(object))
    # A coarse clock gives a name several readings at one time: those are moments in turn.
    turns = pd.Series(codes).groupby([moments, codes]).cumcount().to_numpy()
    moments = pd.factorize(moments * (turns.max() + 1) + turns)[0]
    wide = table.frame[values].set_index([moments, codes]).unstack()
    added = [f"{names[code]} {table.name(v)}" if values[1:] else names[code] for v, code in wide]
    wanted = list(dict.fromkeys(name.partition("=")[0] for name in wanted))
    places = places_by_name(wanted, added)
    if absent := [name for name, place in zip(wanted, places, strict=True) if place is None]:
        table.warn(f"it has no readings of {some_of(absent)}.", column=naming)
    wide = wide.set_axis(added, axis=1).reindex(columns=added + absent)
    firsts = table.frame.index[np.unique(moments, return_index=True)[1]]
    table.names = [*map(table.name, range(table.width)), *wide]
    table.take(pd.concat([table.frame.groupby(moments).first(), wide], axis=1).set_axis(firsts))


def _moments(table: Table, roles: Roles) -> np.ndarray:
    """A number for each row, the same for rows of one group, trial and time."""
    keys = roles["group"] + roles["trial"] + roles["time"]
    return table.frame.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
