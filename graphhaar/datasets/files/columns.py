"""Which column is which: the header, columns that are no signal, and names spelled two ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from graphhaar.datasets.files.tables import MISSING, Table, as_number

_NO_SIGNAL_NAME = re.compile(
    r"#|unnamed: \d+|index|row|sample|(.*[\W_])?id|label|class|target|group"
    r"|(date|time|date[\W_]?time|time[\W_]?stamp)(\s*[(\[].*)?",
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(
    r"\d+([-/.])\d\d?\1\d+|\d:\d\d|^\d{4}-\d\d$|\d[ -][a-z]{3,9}[ -]\d\d|^[a-z]{3,9} \d\d?, \d{4}",
    re.IGNORECASE,
)


def has_header(table: Table) -> bool:
    """Whether the first row names the columns; an error when it could be names or a sample."""
    first, *rest = table.head
    below = np.array([[as_number(cell, table.decimal) for cell in row] for row in rest or [first]])
    is_numeric = np.isfinite(below).mean(axis=0) >= 0.5
    cells = [cell for cell, numeric in zip(first, is_numeric, strict=True) if numeric]
    top = np.array([as_number(cell, table.decimal) for cell in cells])
    is_number = np.isfinite(top)
    n_words = sum(cell.lower() not in MISSING for cell in cells) - is_number.sum()
    if n_words >= max(1, is_number.sum()) or not cells:
        return True

    # Numbers can be names too, such as sensor ids: then they are distinct and unlike the samples.
    top, below = top[is_number], below[:, is_numeric][:, is_number]
    if not rest or len(set(top)) < max(2, len(top)):
        return False
    are_integers = not any(re.search(r"\d[.,eE]", cell) for cell in cells)
    is_sure = len(top) >= 5 or not is_number.all()
    counts_up = top[0] in (0, 1) and (np.diff(top) == 1).all()
    if counts_up and not (np.diff(below[0]) == 1).all():
        is_unlike = True
    elif are_integers and top.min() > 2 * np.nanmax(np.abs(below)):
        is_unlike, is_sure = True, is_sure or top.min() >= 10_000
    else:
        alone_whole = are_integers and len(top) > 2 and (below % 1 > 0).mean() > 0.75
        rises = [(np.diff(row) > 0).all() for row in (top, *below)]
        alone_rising = len(top) > 7 and rises[0] and not any(rises[1:])
        is_unlike, is_sure = alone_whole or alone_rising, n_words > 0
    if is_unlike and not is_sure:
        raise table.error("these numbers may be names or a sample. Set the header option.", 0)
    return bool(is_unlike)


def non_signal_columns(table: Table, columns: Sequence[int]) -> list[int]:
    """Those of ``columns`` that hold ids, dates, words or a row count."""
    found = {column for column in columns if _is_no_signal(table, column)}
    others = [column for column in columns if column not in found]
    # Only the first can be a row count or a clock, and only if the others do not rise with it.
    if len(others) > 1 and len(table.lines) >= 5:
        first, last = (np.diff(table.numbers_or_nan(others[end])) for end in (0, -1))
        is_no_chance = len(first) >= 20 or np.allclose(first, first[0], rtol=0.01)
        if is_no_chance and (first > 0).all() and not (last > 0).all():
            found.add(others[0])
    return sorted(found)


def _is_no_signal(table: Table, column: int) -> bool:
    if table.names and not table.names[column]:  # an index, a spacer, or a signal without a name
        return column == 0 or not any(table.cells(column))
    if table.names and _NO_SIGNAL_NAME.fullmatch(table.names[column]):
        return True
    if table.is_number(table.head[0][column]):
        return False
    if all(_DATE_OR_TIME.search(row[column]) for row in table.head):
        return True
    cells = table.cells(column)
    if column == 0 and len(set(cells)) == len(cells):  # perhaps the nodes of a transposed file
        return False
    words = {cell.lower() for cell in cells} - MISSING - {"inf", "true", "false"}
    return bool(words) and all(word[0].isalpha() for word in words)


def places_by_name(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The place in ``names`` of each wanted name, or None.

    Where no name is equal, one may differ in letter case or in how it spells a whole number.
    """
    exact = {name: place for place, name in enumerate(names)}
    keys = [plain_spelling(name) for name in names]
    counts, taken = Counter(keys), set(map(exact.get, wanted))
    loose = {key: i for i, key in enumerate(keys) if counts[key] == 1 and i not in taken}
    return [exact[name] if name in exact else loose.get(plain_spelling(name)) for name in wanted]


def plain_spelling(name: str) -> str:
    """Lower case, with ``007``, ``7.0`` and ``7e+00`` all as ``7``."""
    if name.isdecimal():
        return name.lstrip("0") or "0"
    number = as_number(name)
    return (
        str(int(number)) if number.is_integer() else unicodedata.normalize("NFKC", name).casefold()
    )


def first_repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
