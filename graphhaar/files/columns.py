"""Which column is which: the header, those that options name, and those that are no signal."""

import re
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.files.sources import FilePath, file_error
from graphhaar.files.tables.cells import is_numeral, is_word
from graphhaar.files.tables.table import Table

Column = str | int

_COUNTED = (
    "row|sample|record|case|subject|subj|patient|participant|person|user|animal|trial|epoch"
    "|session|run|block|repetition|frame|step|fold|batch|label|class|target|group"
)
_ID_NAME = re.compile(
    rf"(?i:#|unnamed: \d+|({_COUNTED})[\W_]?(id|no|nr|num|number|index|idx)?\W?"
    r"|(.*[\W_])?(id|idx|no|nr)\.?|index|id[\W_][a-z]+)|.*[a-z]I[Dd]"
)
_TIME_NAME = re.compile(r"(t|date|time|date[\W_]?time|time[\W_]?stamp)([\W_].*)?", re.IGNORECASE)
_DATE_OR_TIME = re.compile(
    r"\d+([-/.])\d\d?\1\d+|\d:\d\d|^\d{4}-\d\d$|\d[ -][a-z]{3,9}[ -]\d\d|^[a-z]{3,9} \d\d?, \d{4}",
    re.IGNORECASE,
)
_FEWEST_FOR_A_PATTERN = 5  # fewer numbers fall into even steps by chance


class FirstRow(Enum):
    """What the first row looks like, beside those under it."""

    NAMES = auto()
    IDS = auto()  # large whole numbers above fractions
    SCALE = auto()  # evenly spaced or sorted numbers, as of wavelengths
    UNUSUAL = auto()
    SAMPLE = auto()


def look_at_first_row(table: Table) -> FirstRow:
    first, *rest = table.head
    has_numbers = list(map(_holds_numbers, zip(*rest or [first], strict=True)))
    above = [cell for cell, is_numeric in zip(first, has_numbers, strict=True) if is_numeric]
    n_words, n_numbers = sum(map(is_word, above)), sum(map(is_numeral, above))
    if table.has_header or not above or n_words >= max(1, n_numbers):
        return FirstRow.NAMES

    numbers = np.array([list(map(table.number, row)) for row in table.head])
    top, below = np.split(numbers[:, np.isfinite(numbers[0])], [1])
    top, steps = top[0], np.diff(top[0])
    if not rest or len(set(top)) < max(2, len(top)):
        return FirstRow.SAMPLE
    has_words = n_words > 0 or _has_lone_label(table, has_numbers)
    is_long = len(top) >= _FEWEST_FOR_A_PATTERN
    is_over_fractions = np.mean(below % 1 > 0) > 0.5
    if top[0] in (0, 1) and (steps == 1).all() and not (np.diff(below[0]) == 1).all():
        # A few small counts, such as ratings, may well be 1, 2, 3, 4, 5.
        is_sure = has_words or not first[0] or (is_long and is_over_fractions) or len(top) >= 10
        return FirstRow.NAMES if is_sure else FirstRow.SCALE
    is_whole = not any(re.search(r"\d[.,eE]", cell) for cell in above)
    is_large = is_whole and top.min() > 2 * np.abs(np.nan_to_num(below)).max()
    if is_large and (has_words or is_over_fractions and (is_long or top.min() >= 10_000)):
        return FirstRow.IDS
    is_even = is_long and np.allclose(steps, steps[0], rtol=0.05)
    is_sorted = len(top) > 7 and abs(np.sign(steps).sum()) == len(steps)
    if (is_even or is_sorted) and not (np.diff(below) * steps[0] > 0).all(axis=1).any():
        return FirstRow.NAMES if has_words else FirstRow.SCALE
    is_unusual = is_large or has_words or (is_whole and is_over_fractions and len(top) > 2)
    return FirstRow.UNUSUAL if is_unusual else FirstRow.SAMPLE


def header_doubt(table: Table) -> ValueError:
    return table.error(
        "these numbers may be names or a sample. Set the header option (--header or --no-header).",
        0,
    )


def _holds_numbers(cells: Sequence[str]) -> bool:
    """Under the first cell, which may be a unit, labels such as 1, 2 and other are no numbers."""
    return any(map(is_numeral, cells)) and sum(map(is_word, cells[1:])) * 4 < len(cells)


def _has_lone_label(table: Table, has_numbers: list[bool]) -> bool:
    """Whether a word stands above labels that repeat, and is never one of them."""
    return any(
        is_word(top) and 4 * len(set(below)) <= len(below) and not table.is_in_a_later_row(top)
        for (top, *below), is_numeric in zip(
            zip(*table.head, strict=True), has_numbers, strict=True
        )
        if not is_numeric
    )


def as_position(column: Column) -> int | None:
    return int(column) if re.fullmatch(r"-?\d+", str(column)) else None


def find_column(
    path: FilePath, column: Column, names: Sequence[str], width: int, hint: str = ""
) -> int:
    """The place of a column that an option gives by name or by position."""
    position = as_position(column)
    if isinstance(column, str) and (position is None or column in names):
        (place,) = places_by_name([column.strip()], names)
        if place is None:
            found = f"the names are [{some_of(names)}]" if names else "give a position, from 0"
            raise file_error(path, f"nothing is named {column!r}; {found}.{hint}")
        if names.count(names[place]) > 1:
            raise file_error(path, f"two columns are named {column!r}.")
        return place
    if position is None or not -width <= position < width:
        raise file_error(path, f"there is no column {column}: they run from 0 to {width - 1}.")
    return position % width


def later_row_hint(table: Table, name: str) -> str:
    hint = " A later row has that name: remove any rows above the header, or, if the file is "
    return f"{hint}transposed, give each sample a row." if table.is_in_a_later_row(name) else ""


def non_signal_columns(
    table: Table, columns: Sequence[int], may_ask: bool = True
) -> dict[int, str]:
    """Those of ``columns`` that are surely no signal, each with what it holds instead.

    One that may be either is an error if we ``may_ask``.
    """
    rows = table.head[: np.clip(5000 // table.width, _FEWEST_FOR_A_PATTERN, 8)]
    head = np.array([[table.number(row[column]) for column in columns] for row in rows])
    has_fractions = (head % 1 > 0).any(axis=0)
    # Among counts, or among columns that all rise, a counter does not stand out.
    among_fractions = 2 * has_fractions.sum() >= len(columns)
    steps = np.diff(head, axis=0)
    rises = (steps > 0).all(axis=0) & np.isclose(steps, steps[:1], rtol=0.01).all(axis=0)
    may_be_clock = rises & (2 * rises.sum() <= len(columns))
    has_no_number = np.isnan(head).all(axis=0)
    found = {}
    for place, column in enumerate(columns):
        name = table.names[column] if table.names else None
        is_id = name is not None and bool(_ID_NAME.fullmatch(name) or (not name and column == 0))
        is_time = name is not None and bool(_TIME_NAME.fullmatch(name))
        if has_no_number[place] and (kind := _kind_of_text(table, column)):
            found[column] = kind
        elif is_id or is_time or may_be_clock[place] or (among_fractions > has_fractions[place]):
            values = table.numbers_or_nan(column)
            is_whole = not (values[np.isfinite(values)] % 1).any()
            if (is_id or is_time) and (is_whole or _is_clock(values)):
                found[column] = "ids" if is_id else "times"
            elif may_be_clock[place] and _has_even_steps(values):
                found[column] = "a row count or a clock"
            elif is_whole and among_fractions and may_ask and _may_be_ids(values):
                raise table.error(
                    "these whole numbers may be ids or readings. Set the ignore, group or keep "
                    "option (--ignore, --group or --keep).",
                    column=column,
                )
    return found


def _kind_of_text(table: Table, column: int) -> str | None:
    """What a column with no number near its top holds, unless that may be readings."""
    cells = set(table.distinct(column)[0])
    if cells == {""} and table.names and not table.names[column]:
        return "nothing"
    if all(_DATE_OR_TIME.search(row[column]) for row in table.head):
        return "dates or times"
    words = list(filter(is_word, cells))
    # 5 mV or (3.5) is a reading in a form that we do not read, and that is an error.
    are_words = words and not any(re.fullmatch(r"\W*\d[\d.,]*\W*\D{0,6}", word) for word in words)
    return "text" if are_words and not any(map(is_numeral, cells)) else None


def _is_clock(values: np.ndarray) -> bool:
    """Whether the values never fall, or go up by one step and start again."""
    steps = np.diff(values)
    if len(values) < _FEWEST_FOR_A_PATTERN or not np.isfinite(values).all():
        return False
    usual = np.median(steps)
    is_stepped = usual > 0 and np.isclose(steps, usual, rtol=0.05).mean() > 0.5
    return bool(is_stepped or (steps >= 0).all())


def _has_even_steps(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(values) >= _FEWEST_FOR_A_PATTERN and np.allclose(steps, steps[0], rtol=0.01)


def _may_be_ids(values: np.ndarray) -> bool:
    """Whether whole numbers never fall, come in runs, or fill a range equally often."""
    kinds, counts = np.unique(values, return_counts=True)
    if len(kinds) < _FEWEST_FOR_A_PATTERN or len(values) < 20 or not np.isfinite(kinds).all():
        return False
    steps = np.diff(values)
    are_runs = np.count_nonzero(steps) < len(kinds) <= len(values) / 2
    fill_range = np.ptp(kinds) < len(kinds) and not np.ptp(counts)
    return bool((steps >= 0).all() or are_runs or fill_range)
