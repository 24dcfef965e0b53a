"""Signals, labels and groups from delimited text, ``.npy`` and ``.npz``."""

import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphhaar.datasets.files.arrays import as_categories, is_array_file, read_arrays, take_signals
from graphhaar.datasets.files.columns import (
    first_repeated,
    has_header,
    non_signal_columns,
    places_by_name,
    plain_spelling,
)
from graphhaar.datasets.files.tables import FilePath, Table, as_number, file_error

Column = str | int


@dataclass(frozen=True, eq=False)
class Signals:
    """What a file of signals holds.

    Attributes
    ----------
    X : DataFrame or ndarray
        One row a sample. A DataFrame when the columns have names.
    labels, groups : ndarray of shape (n_samples,) or None
        From a text file they are text, as written.
    columns : list of str, or int
        The names of the columns of ``X``, or their count when they have none.
    set_aside : list of int
        The positions in the file of the columns that are not in ``X``.
    """

    X: Any
    labels: np.ndarray | None
    groups: np.ndarray | None
    columns: list[str] | int
    set_aside: list[int]


def read_signals(
    path: FilePath,
    label: Column | None = None,
    group: Column | None = None,
    *,
    ignore: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    header: bool | None = None,
    decimal: str | None = None,
) -> Signals:
    """Read signals, one row a sample and one column a node.

    Columns of ids, dates, row numbers or words are left out, each with a warning.

    Parameters
    ----------
    path : path
        Delimited text in UTF-8, ``.npy``, or ``.npz`` with the signals as the array ``X`` or as
        its only array of several dimensions.
    label, group : str or int, optional
        A column's name, or its position from 0 (-1 is the last); in ``.npz``, also an array's name.
        Text such as ``"0"`` is a position unless a column has that name.
    ignore, keep : sequence of str or int
        Columns to leave out, and columns that are signals although they look like an id or a count.
    header : bool, optional
        Whether the first row names the columns. By default the file decides.
    decimal : {".", ","}, optional
        The decimal mark. By default the file decides.

    Raises
    ------
    ValueError
        One line that names the file, the place and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rooms.csv")
    ...     _ = path.write_text("hall;attic;state\\n19,5;12;007\\n")
    ...     signals = read_signals(path, label="state")
    >>> signals.columns, signals.X.to_numpy().tolist(), signals.labels.tolist()
    (['hall', 'attic'], [[19.5, 12.0]], ['007'])
    """
    if is_array_file(path):
        return _read_array_signals(path, label, group, ignore)
    table = Table(path, decimal)
    asked = [column for column in (label, group, *ignore) if column is not None]
    words = [column for column in (*asked, *keep) if _as_position(column) is None]
    if header is None:
        header = any(_is_in_header(table, str(word)) for word in words) or has_header(table)
    place = {column: _find_in_table(table, column, header) for column in asked}
    protected = {_find_in_table(table, column, header) for column in keep}
    table.parse(header, place.values())

    others = [column for column in range(table.width) if column not in place.values()]
    skipped = [column for column in non_signal_columns(table, others) if column not in protected]
    kept = [column for column in others if column not in skipped]
    names = table.names and [table.names[column] for column in kept]
    if names and "" in names:
        raise table.error("the header gives it no name.", column=kept[names.index("")])
    X = _signal_columns(table, kept, names)
    labels = None if label is None else _categories(table, place[label])
    groups = None if group is None else np.array(table.text(place[group]))
    for column in skipped:
        table.warn("it is left out, as it looks like no signal.", column)
    if label is None and not names:
        _warn_of_labels(table, X, kept)
    return Signals(X, labels, groups, names or len(kept), sorted({*place.values(), *skipped}))


def read_matching_signals(
    path: FilePath,
    columns: Sequence[str] | int,
    set_aside: Sequence[int] = (),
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
    columns, set_aside
        Those of the training :class:`Signals`. Both are plain JSON, to be kept with a model.

    Returns
    -------
    X : DataFrame or ndarray
        A DataFrame when ``columns`` are names.
    """
    names = None if isinstance(columns, int) else list(columns)
    count = columns if isinstance(columns, int) else len(columns)
    if is_array_file(path):
        array = read_arrays(path)[0]
        kept = _by_position(path, array.shape[:2], count, set_aside)
        return _named(take_signals(path, array, kept), names)

    table = Table(path, decimal)
    places = places_by_name(names or [], table.head[0])
    if header is None:
        header = (bool(names) and None not in places) or has_header(table)
    table.parse(header)
    if not (names and table.names):
        kept = _by_position(path, (len(table.lines), table.width), count, set_aside)
        if len(kept) < table.width and (strays := non_signal_columns(table, kept)):
            raise table.error(
                "it is no signal, but stands where one did in training.", column=strays[0]
            )
        return _signal_columns(table, kept, names)
    if missing := [name for name, place in zip(names, places, strict=True) if place is None]:
        raise table.error(
            f"the header lacks {len(missing)} of the training columns: {reprlib.repr(missing)}."
            + _transposed_hint(table, missing[0])
        )
    return _signal_columns(table, [place for place in places if place is not None], names)


def _read_array_signals(
    path: FilePath, label: Column | None, group: Column | None, ignore: Sequence[Column]
) -> Signals:
    array, others = read_arrays(path)
    set_aside = set()

    def take(column: Column) -> np.ndarray:
        if _as_position(column) is None:
            return list(others.values())[_find(path, column, list(others), 0)]
        set_aside.add(place := _find(path, column, [], array.shape[1]))
        return array[:, place]

    labels, groups = (
        None if column is None else as_categories(path, column, take(column), len(array))
        for column in (label, group)
    )
    for column in ignore:
        take(column)
    kept = [column for column in range(array.shape[1]) if column not in set_aside]
    return Signals(take_signals(path, array, kept), labels, groups, len(kept), sorted(set_aside))


def _as_position(column: Column) -> int | None:
    return int(column) if re.fullmatch(r"-?\d+", str(column)) else None


def _is_in_header(table: Table, name: str) -> bool:
    (place,) = places_by_name([name], table.head[0])
    return place is not None and all(row[place] != name for row in table.head[1:])


def _find(path: FilePath, column: Column, names: Sequence[str], width: int, hint: str = "") -> int:
    position = _as_position(column)
    if isinstance(column, str) and (position is None or column in names):
        (place,) = places_by_name([column.strip()], names)
        if place is None:
            found = f"the names are {reprlib.repr(names)}" if names else "give a position, from 0"
            raise file_error(path, f"nothing is named {column!r}; {found}.{hint}")
        if names.count(names[place]) > 1:
            raise file_error(path, f"two columns are named {column!r}.")
        return place
    if position is None or not -width <= position < width:
        raise file_error(path, f"there is no column {column}: they run from 0 to {width - 1}.")
    return position % width


def _find_in_table(table: Table, column: Column, header: bool) -> int:
    names = table.head[0] if header else []
    return _find(table.path, column, names, table.width, _transposed_hint(table, str(column)))


def _transposed_hint(table: Table, name: str) -> str:
    if any(line.lstrip('"').startswith(name) for line in table.lines):
        return " A row starts with that name: if the file is transposed, give each sample a row."
    return ""


def _refuse_totals(table: Table, X: np.ndarray) -> None:
    """A spreadsheet's summary row would pass for a sample of a class of its own."""
    word = re.search(r"\b(totals?|sum|mean|average)\b", table.lines[-1], re.IGNORECASE)
    if word and not any(word[0] in line for line in table.lines[:-1]):
        sums = X[:-1].sum(axis=0)
        if len(X) > 2 and any(np.allclose(X[-1], sums / n, 0.01, 0.01) for n in (1, len(X) - 1)):
            raise table.error(f"{word[0]!r} marks a summary, not a sample. Remove the row.", -1)


def _warn_of_labels(table: Table, X: np.ndarray, columns: list[int]) -> None:
    """Without a header, only its values can show that the first or last column is the label."""
    for end in (0, -1) if len(columns) > 2 else ():
        values = np.unique(X[:, end])
        are_classes = 1 < len(values) <= len(X) / 4 and not (values % 1).any()
        if are_classes and (X[:10, 1:-1] % 1 > 0).mean() > 0.75:
            table.warn("it is read as a signal; if it holds labels, ignore it.", columns[end])


def _signal_columns(table: Table, columns: list[int], names: list[str] | None) -> Any:
    if not columns:
        raise table.error("no column is left to be a signal.")
    if table.names and names:
        used = {table.names[column] for column in columns}
        if repeated := first_repeated(name for name in table.names if name in used):
            raise table.error(f"two columns are named {repeated!r}.")
    advice = "If the column is no signal, ignore it; if it names the nodes, transpose the file."
    X = table.numbers(columns, advice)
    _refuse_totals(table, X)
    return _named(X, names)


def _named(X: np.ndarray, names: list[str] | None) -> Any:
    import pandas as pd

    return pd.DataFrame(X, columns=names, copy=False) if names and X.ndim == 2 else X


def _by_position(
    path: FilePath, shape: tuple[int, ...], count: int, set_aside: Sequence[int]
) -> list[int]:
    n_rows, width = shape
    if width == count:
        return list(range(width))
    if width == count + len(set_aside):
        return [column for column in range(width) if column not in set_aside]
    hint = " The file may be transposed: give each sample a row." if n_rows == count else ""
    raise file_error(path, f"it has {width} columns, but the training signals have {count}.{hint}")


def _categories(table: Table, column: int) -> np.ndarray:
    """Labels as they are written, except that ``2.000e+00``, from NumPy or MATLAB, is ``2``."""
    cells = table.text(column)
    classes = {cell: cell for cell in dict.fromkeys(cells)}
    numbers = [as_number(cell, table.decimal) for cell in classes]
    are_many = len(classes) > np.clip(len(cells) / 2, 10, 100)
    if are_many and any(number % 1 > 0 for number in numbers):
        raise table.error("it holds measurements, not class labels.", column=column)
    if all(re.fullmatch(r"-?\d\.\d+[eE][+-]\d+", cell) for cell in classes):
        classes = {cell: plain_spelling(cell) for cell in classes}
    if twin := first_repeated(map(plain_spelling, set(classes.values()))):
        twins = [cell for cell in classes if plain_spelling(cell) == twin]
        message = f"the labels {reprlib.repr(twins)} look alike, but count as different classes."
        table.warn(message, column)
    return np.array(list(map(classes.get, cells)))
