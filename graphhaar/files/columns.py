"""Which column is which: those that options name, and what the values of the others show."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.files.header import FEWEST_FOR_A_PATTERN
from graphhaar.files.tables.cells import MISSING, is_numeral, is_word
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import DATE_OR_TIME, read_clock

Column = str | int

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
    r"t(\W.*|_[mun]?s)?|(?i:|ts|.*(time|stamp|elapsed|clock).*|date|epoch.+|(milli)?seconds|millis)"
)
_MOST_WORDS = 32  # of a category
_CELLS_TO_SCREEN = 100_000


class Kind(StrEnum):
    """What a column holds, if not plain readings."""

    TIMES = "dates or times"
    COUNT = "a row count or a clock"
    IDS = "ids"
    TEXT = "text"
    NOTHING = "nothing"
    WORDS = "a few words"
    DOUBT = "ids, times or readings"


def place_of(column: Column, names: Sequence[str], width: int) -> int | None:
    """The place of a column that is given by name or by position, if there is one."""
    position = int(column) if re.fullmatch(r"-?\d+", str(column)) else None
    if isinstance(column, str) and (position is None or column in names):
        return places_by_name([column.strip()], names)[0]
    return position % width if position is not None and -width <= position < width else None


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
    top = table.frame.iloc[: FEWEST_FOR_A_PATTERN + _CELLS_TO_SCREEN // table.width]
    is_numeric: Any = np.array([dtype.kind in "biuf" for dtype in top.dtypes])
    values = np.full(top.shape, np.nan)
    values[:, is_numeric] = top.loc[:, is_numeric].to_numpy(np.float64, na_value=np.nan)
    is_whole, is_steady = (values > np.floor(values)).sum(axis=0) == 0, _share_one_way(values) > 0.9
    # Among counts, or among columns that all rise, a counter does not stand out.
    stands_out = is_whole & (2 * is_whole[is_numeric].sum() <= is_numeric.sum() + 1)
    stands_out |= is_steady & (2 * is_steady.sum() <= is_numeric.sum() + 1)
    kinds = {}
    for column in columns:
        name = table.names[column] if table.names else "?"
        is_suspect = stands_out[column] or _ID_NAME.fullmatch(name) or _TIME_NAME.fullmatch(name)
        kind = None if is_numeric[column] else _kind_of_text(table, column, name)
        if not kind and (is_suspect or not is_numeric[column]):
            kind = _kind_of_numbers(table.numbers_or_nan(column), name, is_cut)
        if kind and column in kept:
            kind = None if is_numeric[column] or kind == Kind.TIMES else Kind.WORDS
        if kind:
            kinds[column] = kind
    return kinds


def find_clock(table: Table, kinds: dict[int, Kind]) -> list[int]:
    """The column of times that changes most often; or a date and a time of day, to be added."""
    columns = [column for column in kinds if kinds[column] == Kind.TIMES]
    tops = {column: str(table.frame[column].dropna().iloc[0]).strip() for column in columns}
    hours = [c for c in columns if re.match(r"\d\d?:\d\d", tops[c])]
    days = [
        c for c in columns if DATE_OR_TIME.search(tops[c]) and not re.search(r":(?!00)", tops[c])
    ]
    if len(days := [c for c in days if c not in hours]) == len(hours) == 1:
        return days + hours
    if len(columns) == 1:
        return columns
    ranks = {}
    for column in columns or [column for column in kinds if kinds[column] == Kind.COUNT]:
        times, is_in_seconds = read_clock(table, [column])
        steps = np.diff(times)
        # A count of rows says nothing of time, and one of packets starts again and again.
        if columns or (np.abs(steps) != 1).mean() > 0.5:
            ranks[column] = np.count_nonzero(steps), is_in_seconds
    return [max(ranks, key=ranks.__getitem__)] if ranks else []


def words_of(table: Table, column: int) -> list[str]:
    """The categories of a column, in one spelling each."""
    cells = sorted(table.distinct(column)[0], reverse=True)
    return sorted({cell.casefold(): cell for cell in cells[::-1] if not is_gap(cell)}.values())


def is_gap(cell: str) -> bool:
    """Whether a cell among words is missing. "None", "null" and "-" may well be meant."""
    return cell.lower() in MISSING and cell.lower() not in ("none", "null", "-")


def _kind_of_text(table: Table, column: int, name: str) -> Kind | None:
    """None if it may be readings, such as 5 mV or (3.5): a form that we do not read is an error."""
    top = [str(cell) for cell in table.frame[column].dropna().iloc[: len(table.head)]]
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
        return Kind.IDS if _are_like_ids(codes) else Kind.DOUBT
    return Kind.WORDS


def _kind_of_numbers(values: np.ndarray, name: str, is_cut: bool) -> Kind | None:
    values = values[np.isfinite(values)]
    if not len(values):
        return None if name else Kind.NOTHING
    is_whole, steps = not (values % 1).any(), np.diff(values)
    moments, counts = np.unique(values, return_counts=True)
    one_way = _share_one_way(values) if len(moments) >= FEWEST_FOR_A_PATTERN else 0
    is_time = _TIME_NAME.fullmatch(name)
    if is_time and moments[0] > 1e9:  # as times since 1970 are
        return Kind.TIMES
    if _ID_NAME.fullmatch(name) and is_whole:
        return Kind.IDS if not name or one_way > 0.9 or _are_like_ids(values) else Kind.DOUBT
    if is_time and len(values) >= FEWEST_FOR_A_PATTERN:
        # Shuffled rows still have evenly spaced times, each as common as the next.
        is_filled = _is_even(np.diff(moments), 0.5) and np.mean(counts == np.median(counts)) > 0.75
        if one_way > 0.75 or is_filled:
            return Kind.TIMES
    if one_way and _is_even(steps, 0.01):
        return Kind.COUNT
    if not one_way or len(values) < 4 * FEWEST_FOR_A_PATTERN:
        return None
    is_steady = one_way > 0.99 and (is_whole or is_cut or _is_even(steps, 0.5))
    is_packed = np.ptp(moments) < len(moments) or 2 * len(moments) <= len(values)
    return Kind.DOUBT if is_steady or (is_whole and is_packed and _are_like_ids(values)) else None


def _share_one_way(values: np.ndarray) -> np.ndarray:
    """Of the steps down each column that are not flat, the share that go the commoner way."""
    steps = np.diff(values, axis=0)
    ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return np.maximum(ups, downs) / np.maximum(ups + downs, 1)


def _is_even(steps: np.ndarray, tolerance: float) -> bool:
    """Whether nearly all steps are alike: a clock may pause or start again."""
    usual = np.median(steps) if len(steps) else 0
    return bool(usual and np.mean(np.abs(steps - usual) <= tolerance * abs(usual)) >= 0.8)


def _are_like_ids(values: np.ndarray) -> bool:
    """Whether each value comes in one run, or all come equally often."""
    counts = np.unique(values, return_counts=True)[1]
    return bool(np.count_nonzero(np.diff(values)) < len(counts) or not np.ptp(counts))
