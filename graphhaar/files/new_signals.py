"""Signals to predict from. The training columns decide what is a header and what is a signal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphhaar.checks.names import as_positions, places_by_name, some_of
from graphhaar.files.arrays import is_array_file, pop_signals, read_arrays
from graphhaar.files.columns import (
    Column,
    FirstRow,
    as_position,
    header_doubt,
    later_row_hint,
    look_at_first_row,
    non_signal_columns,
)
from graphhaar.files.recordings import cut, run_bounds
from graphhaar.files.signals import readings, refuse_empty_rows, with_names
from graphhaar.files.sources import FilePath, file_error
from graphhaar.files.tables.cells import is_numeral
from graphhaar.files.tables.delimited import COMMENT_MARK
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table


def read_matching_signals(
    path: FilePath,
    columns: Sequence[str] | int,
    set_aside: Sequence[int] = (),
    cutting: dict[str, Any] | None = None,
    *,
    header: bool | None = None,
    decimal: str | None = None,
) -> Any:
    """Read signals to predict from, with the columns of the training signals.

    When both files have a header, columns match by name, in any order, and the others are left
    out. Otherwise they match by position: the file has either the signals alone, or all the columns
    of the training file.

    Parameters
    ----------
    path, header, decimal
        As for :func:`read_signals`.
    columns, set_aside, cutting
        Those of the training :class:`Signals`. All are plain JSON, to be kept with a model.

    Returns
    -------
    X : DataFrame or ndarray
        A DataFrame when ``columns`` are names, unless it holds recordings.
    """
    return read_new_signals(path, columns, set_aside, cutting, header, decimal)[0]


def read_new_signals(
    path: FilePath,
    columns: Sequence[str] | int,
    set_aside: Sequence[int],
    cutting: dict[str, Any] | None,
    header: bool | None,
    decimal: str | None,
) -> tuple[Any, list[tuple[str, np.ndarray]]]:
    """As :func:`read_matching_signals`, with the name and the cells of each other column."""
    count = columns if isinstance(columns, int) else len(columns)
    if is_array_file(path):
        arrays = read_arrays(path)
        X = pop_signals(path, arrays)
        aside, width = _aside_by_position(path, X.shape[:2], count, set_aside), X.shape[1]
        others = [(f"column {column}", X[:, column]) for column in aside if X.ndim == 2]
        others += [(name, a) for name, a in arrays.items() if np.shape(a) == X.shape[:1]]
        X = np.delete(X, aside, axis=1) if aside else X
    else:
        table = open_table(path, decimal)
        kept = _parse(table, columns, count, set_aside, header)
        X, width = readings(table, kept), table.width
        aside, names = sorted(set(range(width)).difference(kept)), table.names or [""] * width
        others = [(names[c] or f"column {c}", table.text(c, may_be_empty=True)) for c in aside]
        if n_empty := table.n_empty_rows:
            table.warn(f"{n_empty} row(s) of empty cells are left out, and get no prediction.")
        if cutting is None:
            refuse_empty_rows(table, X)
    if cutting is None or X.ndim > 2:  # recordings that are cut already
        return with_names(X, columns), others

    def find(column: Column | None) -> list[np.ndarray]:
        (place,) = places_by_name([str(column)], [name for name, _ in others])
        if place is None and (position := as_position(str(column))) is not None:
            place = aside.index(position % width) if position % width in aside else None
        return [] if column is None or place is None else [others[place][1]]

    trials, groups = find(cutting["trial"]), find(cutting["group"])
    if not trials and cutting["window"] is None:
        raise file_error(path, f"it lacks the column {cutting['trial']!r}, which marks the trials.")
    cuts = cut(path, run_bounds(len(X), trials + groups), cutting["window"], cutting["step"])
    others = [(name, cells[cuts.starts]) for name, cells in others]
    return cuts.recordings(X), [*others, ("first row", cuts.starts), ("last row", cuts.stops - 1)]


def _parse(
    table: Table,
    columns: Sequence[str] | int,
    count: int,
    set_aside: Sequence[int],
    header: bool | None,
) -> list[int]:
    """Parse the table, and return the places of the training columns in it."""
    names = [] if isinstance(columns, int) else list(columns)
    # Whether "# " before the first name is a comment's mark depends on the file around it.
    wanted, first = ([_without_mark(name) for name in row] for row in (names, table.head[0]))
    places = places_by_name(wanted, first)
    kept = [place for place in places if place is not None]
    if header is None:
        header = _has_header(table, names, len(kept))
    if header and names:
        if missing := [name for name, place in zip(names, places, strict=True) if place is None]:
            raise table.error(
                f"the header lacks {len(missing)} of the training columns: [{some_of(missing)}]."
                + later_row_hint(table, missing[0])
                + " If the first row is a sample, say so (--no-header)." * is_numeral(first[-1])
            )
        table.parse(True, set(range(table.width)).difference(kept))
        return kept
    n_all = count + len(set_aside)
    if table.width < n_all <= table.padded_width and min(set_aside, default=0) < table.width:
        cause = "it is empty. Write NA if its readings are missing, or else remove it."
        raise table.error(cause, column=table.width)
    aside = _aside_by_position(table.path, (table.n_rows - header, table.width), count, set_aside)
    table.parse(header, aside)
    kept = sorted(set(range(table.width)).difference(aside))
    if aside and (strays := non_signal_columns(table, kept, may_ask=False)):
        raise table.error(
            "it is no signal, but stands where one did in training.", column=min(strays)
        )
    return kept


def _has_header(table: Table, names: list[str], n_found: int) -> bool:
    # A sample of small counts may well hold most of the names 0, 1, 2, ...
    needed = len(names) if as_positions(names) is not None else len(names) // 2 + 1
    if names and n_found >= needed:
        return True
    look = look_at_first_row(table)
    if look == FirstRow.NAMES:
        return True
    # Where the model's names are words, a row of numbers can only be a sample.
    if look in (FirstRow.IDS, FirstRow.SCALE) and (not names or any(map(is_numeral, names))):
        raise header_doubt(table)
    return False


def _aside_by_position(
    path: FilePath, shape: tuple[int, ...], count: int, set_aside: Sequence[int]
) -> list[int]:
    n_rows, width = shape
    if width in (count, count + len(set_aside)):
        return [] if width == count else list(set_aside)
    hint = " The file may be transposed: give each sample a row." if n_rows == count else ""
    raise file_error(path, f"it has {width} columns, but the training signals have {count}.{hint}")


def _without_mark(name: str) -> str:
    return name[mark.end() :] or name if (mark := COMMENT_MARK.match(name)) else name
