"""The columns of a table that are signals, as one array."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphhaar.checks.names import first_repeated, plain_spelling, some_of
from graphhaar.files.arrays import ArrayTable
from graphhaar.files.columns import is_gap
from graphhaar.files.tables.table import Table


def readings(table: Table, columns: list[int], words: dict[int, list[str]]) -> np.ndarray:
    """The numbers in ``columns``, then a column of 0 and 1 for each of the ``words`` of others."""
    if not columns and not words:
        raise table.error("no column is left to be a signal.")
    if isinstance(table, ArrayTable):
        return table.X if columns == list(range(table.width)) else table.X[:, columns]
    used = {table.name(column) for column in (*columns, *words)}
    if repeated := first_repeated(name for name in table.names or [] if name in used):
        raise table.error(f"two columns are named {repeated!r}.")
    advice = "If the column is no signal, use --ignore; if it is a category, --keep."
    parts = [table.numbers(columns, advice, gaps=True)] if columns else []
    if columns:
        _refuse_totals(table, parts[0])
    parts += [_indicators(table, column, known) for column, known in words.items()]
    return np.hstack(parts) if words else parts[0]


def names_of(table: Table, columns: list[int], words: dict[int, list[str]]) -> list[str] | int:
    """The names of the columns of :func:`readings`, or their count if they have none."""
    names = [table.name(c) if table.has_names else str(i) for i, c in enumerate(columns)]
    names += [f"{table.name(column)}={word}" for column in words for word in words[column]]
    return names if table.has_names or words else len(names)


def words_of(table: Table, column: int) -> list[str]:
    """The categories of a column, each in its commonest spelling."""
    cells, codes = table.distinct(column)
    by_count = [cells[place] for place in np.argsort(np.bincount(codes), kind="stable")]
    return sorted({plain_spelling(cell): cell for cell in by_count if not is_gap(cell)}.values())


def drop_notes(table: Table, sensors: list[int]) -> list[int]:
    """Remove the rows that hold only a note, such as "blink", and return the columns of notes.

    Such a row is no time step. Its note passes to the next row, where it may mark an event.
    """
    frame = table.frame
    if isinstance(table, ArrayTable) or not sensors or not frame[sensors[0]].hasnans:
        return []
    has_reading = frame[sensors].notna().any(axis=1)
    texts = frame.select_dtypes(exclude="number").notna()
    notes = [c for c in texts if texts[c].any() and not (texts[c] & has_reading).any()]
    if not notes or not has_reading.any():
        return []
    is_step = has_reading | ~texts[notes].any(axis=1)
    table.warn("rows that hold only a note are left out, as they are no time steps.")
    frame[notes] = frame[notes].groupby(is_step.cumsum() - is_step).ffill()
    table.take(frame[is_step])
    return notes


def with_names(X: np.ndarray, columns: Sequence[str] | int) -> Any:
    import pandas as pd

    is_named = X.ndim == 2 and not isinstance(columns, int)
    return pd.DataFrame(X, columns=columns, copy=False) if is_named else X


def has_readings(table: Table, X: np.ndarray, n_sensors: int, fate: str) -> np.ndarray:
    """Which samples have a reading from the first ``n_sensors``, which are no categories."""
    has_any = ~np.isnan(X.T[(0,) * (X.ndim - 1)])  # the first reading settles nearly all
    has_any[~has_any] = ~np.isnan(X[~has_any, : n_sensors or None]).all(tuple(range(1, X.ndim)))
    if not has_any.all():
        table.warn(f"{np.sum(~has_any)} sample(s) have no reading at all, and {fate}.")
    return has_any


def _indicators(table: Table, column: int, known: list[str]) -> np.ndarray:
    cells, codes = table.distinct(column)
    spellings = np.array([plain_spelling(cell) for cell in cells])
    is_word = spellings[:, None] == [plain_spelling(word) for word in known]
    gaps = np.array(list(map(is_gap, cells)))
    if new := np.array(cells)[~is_word.any(axis=1) & ~gaps].tolist():
        table.warn(f"{some_of(new)} did not occur in training.", column=column)
    # Beside a single word, such as "alarm", an empty cell says no.
    return np.where(gaps[:, None] & (len(known) > 1), np.nan, is_word)[codes]


def _refuse_totals(table: Table, X: np.ndarray) -> None:
    """A spreadsheet's summary row would pass for a sample."""
    for column, cell in table.frame.iloc[-1].items():
        is_named = isinstance(cell, str) and re.search(r"(?i)\b(totals?|sum|mean|average)\b", cell)
        if is_named and len(X) > 2 and (table.frame[column] == cell).sum() == 1:
            sums, last = np.nansum(X[:-1], axis=0)[~np.isnan(X[-1])], X[-1][~np.isnan(X[-1])]
            if any(np.allclose(last, sums / n, 0.01, 0.01) for n in (1, len(X) - 1)):
                raise table.error(f"{cell.strip()!r} marks a summary. Remove the row.", -1)
