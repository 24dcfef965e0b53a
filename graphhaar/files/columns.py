"""Which column is which: those that options name, and what the values of the others show."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.files.arrays import ArrayTable
from graphhaar.files.header import FEWEST_FOR_A_PATTERN
from graphhaar.files.tables.cells import DATE_OR_TIME, MISSING, is_numeral, is_word
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import TIME_OF_DAY, read_clock

Column = str | int
Roles = dict[str, list[int]]  # the places of the label, the sensors and so on; by default none

# A name only lowers the evidence that the values have to give.
COUNTED = (
    r"(row|sample|record|case|subj(ect)?|patient|participant|person|user|animal|trial|epoch"
    r"|session|run|block|repetition|frame|fold|batch|label|class|target|group)"
    r"[\W_]?(id|no|nr|num|number|index|idx)?\W?"
)
_ID_NAME = re.compile(
    rf"(?i:|{COUNTED}|#|unnamed: \d+|(.*[\W_])?idx?|index|id[\W_][a-z]+)|.*[a-z]I[Dd]"
)
_TIME_NAME = re.compile(
    r"t(\W.*|_[mun]?s)?"
    r"|(?i:|ts|.*(time|stamp|elapsed|clock).*|date|epoch.+|step|cycle|m?secs?|seconds|millis)"
)
_DATE_PARTS = "year", "month", "day", "hour", "minute", "second"
_MOST_WORDS = 32  # of a category
_CELLS_TO_SCREEN = 100_000
_MOST, NEARLY_ALL = 0.75, 0.9  # shares of a column's rows


class Kind(StrEnum):
    """What a column holds, if not plain readings."""

    TIMES = "dates or times"
    COUNT = "a row count or a clock"
    IDS = "ids"
    TEXT = "text"
    NOTHING = "nothing"
    WORDS = "a few words"
    STEADY = "times, or the readings of a meter"
    DOUBT = "ids, times or readings"


def place_of(column: Column, names: Sequence[str], width: int) -> int | None:
    """The place of a column that is given by its name, or else by its position."""
    if column in names or not re.fullmatch(r"-?\d+", str(column)):
        return places_by_name([str(column).strip()], names)[0]
    return int(column) % width if -width <= int(column) < width else None


def places_of(columns: Sequence[Column], names: Sequence[str], width: int) -> list[int]:
    places = (place_of(column, names, width) for column in columns)
    return [place for place in places if place is not None]


def listed(given: Any) -> list[Column]:
    """An option gives one column, several, or None."""
    return [] if given is None else np.ravel(np.array(given, object)).tolist()


def roles_of(asked: dict[str, Any], names: Sequence[str], width: int) -> Roles:
    return defaultdict(list, {role: places_of(listed(asked[role]), names, width) for role in asked})


def find_column(table: Table, column: Column) -> int:
    names = [name for name in table.names or [] if name]
    if (place := place_of(column, table.names or [], table.width)) is None:
        found = f"the names are [{some_of(names)}]" if names else "give a position, from 0"
        hint = "Each sample needs a row: is the file transposed, or is a row above the header?"
        raise table.error(f"nothing is named {column!r}; {found}. {hint}")
    if names.count(str(column)) > 1:
        raise table.error(f"two columns are named {column!r}.")
    return place


def kinds_of(table: Table, columns: list[int], kept: list[int], is_cut: bool) -> dict[int, Kind]:
    """Those of ``columns`` that are no plain readings. Only some are looked at in full."""
    if isinstance(table, ArrayTable):  # whoever made an array chose its columns
        return {}
    top = table.frame.iloc[: FEWEST_FOR_A_PATTERN + _CELLS_TO_SCREEN // table.width]
    is_numeric: Any = np.array([dtype.kind in "biuf" for dtype in top.dtypes])
    values = np.full(top.shape, np.nan)
    values[:, is_numeric] = top.loc[:, is_numeric].to_numpy(np.float64, na_value=np.nan)
    is_whole = (values > np.floor(values)).sum(axis=0) == 0
    is_steady = _share_one_way(values) > NEARLY_ALL
    # Among counts, or among columns that all rise, a counter does not stand out.
    stands_out = is_whole & (2 * is_whole[is_numeric].sum() <= is_numeric.sum() + 1)
    stands_out |= is_steady & (2 * is_steady.sum() <= is_numeric.sum() + 1)
    kinds: dict[int, Kind | None] = {}
    for column in columns:
        name = table.names[column] if table.names else "?"
        is_named = _ID_NAME.fullmatch(name) or _TIME_NAME.fullmatch(name)
        if column in kept:
            is_few = not is_numeric[column] and 2 * len(table.distinct(column)[0]) <= table.n_rows
            has_words = is_few and np.isinf(table.numbers_or_nan(column)).any()
            kinds[column] = Kind.WORDS if has_words else None
        elif not is_numeric[column] and (kind := _kind_of_text(table, column, name)):
            kinds[column] = kind
        elif is_named or stands_out[column] or not is_numeric[column]:
            values = table.numbers_or_nan(column)
            kinds[column] = _kind_of_numbers(values[np.isfinite(values)], name)
    kinds |= dict.fromkeys(_parts_of_date(table, [c for c in columns if c not in kept]), Kind.TIMES)
    # What only rises is a meter, unless a clock is needed and nothing else is one.
    steady = Kind.DOUBT if is_cut and Kind.TIMES not in kinds.values() else None
    kinds = {column: steady if kind == Kind.STEADY else kind for column, kind in kinds.items()}
    return {column: kind for column, kind in kinds.items() if kind}


def find_clock(table: Table, kinds: dict[int, Kind], may_ask: bool) -> list[int]:
    """The finest column of times; or a date and a time of day, which are to be added."""
    columns = [column for column in kinds if kinds[column] == Kind.TIMES]
    if parts := _parts_of_date(table, columns):
        return parts
    tops = {column: str(table.frame[column].dropna().iloc[0]).strip() for column in columns}
    hours = [c for c in columns if TIME_OF_DAY.match(tops[c])]
    days = [c for c in columns if re.fullmatch(r"\d+([-/. ])\w+\1\d+[ 0:]*", tops[c])]
    if len(days) == len(hours) == 1:
        return days + hours
    if len(columns) == 1 or table.n_rows == 1:
        return columns[:1]
    columns = columns or [column for column in kinds if kinds[column] == Kind.COUNT]
    clocks = {column: read_clock(table, [column]) for column in columns}
    steps = {column: np.nan_to_num(np.diff(clocks[column][0])) for column in columns}
    if not tops:  # a count of rows says nothing of time
        columns = [column for column in columns if abs(np.median(steps[column])) != 1]
    n_times = {column: len(np.unique(clocks[column][0])) for column in columns}
    columns.reverse()  # so that of equals, the first comes out last
    columns.sort(key=lambda c: (np.mean(steps[c] != 0) > 0.5, n_times[c], clocks[c][1]))
    for other in columns[:-1] if may_ask else []:
        is_as_fine = n_times[other] > NEARLY_ALL * n_times[columns[-1]]
        if is_as_fine and (steps[other] * steps[columns[-1]] < 0).any():
            cause = f"it orders the rows otherwise than {table.name(columns[-1])!r}."
            raise table.error(f"{cause} Say which is the clock (--time-column).", column=other)
    return columns[-1:]


def is_gap(cell: str) -> bool:
    """Whether a cell among words is missing. "None", "null" and "-" may well be meant."""
    return cell.lower() in MISSING and cell.lower() not in ("none", "null", "-")


def _parts_of_date(table: Table, columns: list[int]) -> list[int]:
    """The columns year, month, day, hour and so on, if together they hold dates."""
    parts = [column for column in columns if table.name(column).lower() in _DATE_PARTS]
    names = {table.name(column).lower() for column in parts}
    if len(names) < len(parts) or not names.issuperset(_DATE_PARTS[:3]):
        return []
    are_numbers = all(table.frame[column].dtype.kind in "iuf" for column in parts)
    return parts if are_numbers and np.isnan(read_clock(table, parts)[0]).mean() < 0.5 else []


def _kind_of_text(table: Table, column: int, name: str) -> Kind | None:
    """None if it may be readings, such as 5 mV or (3.5): a form that we do not read is an error."""
    top = [str(cell) for cell in table.frame[column].dropna().head(len(table.head))]
    if 2 * sum(bool(DATE_OR_TIME.search(cell)) for cell in top) > len(top):
        return Kind.TIMES
    if top and all(map(is_numeral, top)):
        return None
    cells, codes = table.distinct(column)
    words = list(filter(is_word, cells))
    has_readings = any(re.fullmatch(r"\W*\d[\d.,]*\W*\D{0,6}|[\[{].*", w, re.DOTALL) for w in words)
    if not words or has_readings or any(map(is_numeral, cells)):
        return None
    if not 1 < len(cells) <= min(_MOST_WORDS, len(codes) / 2):
        return Kind.TEXT
    if _ID_NAME.fullmatch(name):
        return Kind.IDS if _are_like_ids(codes, np.bincount(codes)) else Kind.DOUBT
    return Kind.WORDS


def _kind_of_numbers(values: np.ndarray, name: str) -> Kind | None:
    if not len(values):
        return None if name else Kind.NOTHING
    is_time = _TIME_NAME.fullmatch(name)
    may_be_since_1970 = values.min() > 1e9
    if may_be_since_1970 and (is_time or _share_one_way(values) > NEARLY_ALL):
        return Kind.TIMES
    is_whole, steps = (values == np.floor(values)).all(), np.diff(values)
    moments, counts = np.unique(values, return_counts=True)
    one_way = _share_one_way(values) if len(moments) >= FEWEST_FOR_A_PATTERN else 0
    are_like_ids = is_whole and _are_like_ids(values, counts)
    if _ID_NAME.fullmatch(name) and is_whole:
        return Kind.IDS if not name or one_way > NEARLY_ALL or are_like_ids else Kind.DOUBT
    if is_time and len(values) >= FEWEST_FOR_A_PATTERN:
        # Shuffled rows still have evenly spaced times, each as common as the next.
        is_filled = _is_even(np.diff(moments), 0.5) and np.mean(counts == np.median(counts)) > _MOST
        if one_way > _MOST or is_filled:
            return Kind.TIMES
    if one_way > _MOST and _is_even(steps, 0.01):
        return Kind.COUNT if np.median(steps) > 0 else Kind.DOUBT  # time may run back, or run out
    if not one_way or len(values) < 4 * FEWEST_FOR_A_PATTERN:
        return None
    is_packed = np.ptp(moments) < len(moments) or 2 * len(moments) <= len(values)
    if (is_packed and are_like_ids) or (one_way > NEARLY_ALL and _is_even(steps, 0.5)):
        return Kind.DOUBT
    return Kind.STEADY if one_way == 1 else None


def _share_one_way(values: np.ndarray) -> np.ndarray:
    """Of the steps down each column that are not flat, the share that go the commoner way."""
    steps = np.diff(values, axis=0)
    ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return np.maximum(ups, downs) / np.maximum(ups + downs, 1)


def _is_even(steps: np.ndarray, tolerance: float) -> bool:
    """Whether most steps are alike: a clock may pause or start again."""
    usual = np.median(steps) if len(steps) else 0
    return bool(usual and np.mean(np.abs(steps - usual) <= tolerance * abs(usual)) > _MOST)


def _are_like_ids(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether each value comes in one run, or all come equally often."""
    return bool(np.count_nonzero(np.diff(values)) < len(counts) or not np.ptp(counts))
