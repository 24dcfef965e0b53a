"""Signals to train on, with their labels or targets and their groups."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphhaar.checks.names import first_repeated, places_by_name
from graphhaar.files.arrays import is_array_file, pop_signals, read_arrays
from graphhaar.files.columns import (
    Column,
    FirstRow,
    as_position,
    find_column,
    header_doubt,
    later_row_hint,
    look_at_first_row,
    non_signal_columns,
)
from graphhaar.files.labels import labels_in_array, labels_in_table, targets_in_array
from graphhaar.files.recordings import cut, group_windows, run_bounds
from graphhaar.files.sources import FilePath, ending, file_error
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table


@dataclass(frozen=True, eq=False)
class Signals:
    """What a file of signals holds.

    Attributes
    ----------
    X : DataFrame or ndarray
        One row a sample, with NaN for a missing reading. A DataFrame when the columns have names,
        unless they are recordings, of shape (n_samples, n_sensors, n_times).
    labels, groups : ndarray of shape (n_samples,) or None
        From a table they are text, as written. Targets are numbers, in a column each if several.
    columns : list of str, or int
        The names of the columns of ``X``, or their count when they have none.
    set_aside : list of int
        The positions in the file of the columns that are not in ``X``.
    cutting : dict or None
        How the rows were cut into recordings, for :func:`read_matching_signals`.
    """

    X: Any
    labels: np.ndarray | None
    groups: np.ndarray | None
    columns: list[str] | int
    set_aside: list[int]
    cutting: dict[str, Any] | None = None


@dataclass(frozen=True)
class _Roles:
    """The columns that the caller has named, by what they are for."""

    label: Column | None
    group: Column | None
    trial: Column | None
    targets: Sequence[Column]
    ignore: Sequence[Column]
    keep: Sequence[Column]

    def columns(self) -> list[Column]:
        named = self.label, self.group, self.trial, *self.targets, *self.ignore, *self.keep
        return [column for column in named if column is not None]


def read_signals(
    path: FilePath,
    label: Column | None = None,
    group: Column | None = None,
    *,
    targets: Sequence[Column] = (),
    ignore: Sequence[Column] = (),
    keep: Sequence[Column] = (),
    header: bool | None = None,
    decimal: str | None = None,
    trial: Column | None = None,
    window: int | None = None,
    step: int | None = None,
) -> Signals:
    """Read signals, one row a sample and one column a node.

    Columns of ids, counters, times or words are left out, each with a warning.

    Parameters
    ----------
    path : path
        Delimited text (``"-"`` is standard input), Parquet, Excel, ``.npy``, ``.mtx`` or ``.ts``;
        or ``.npz`` or ``.mat`` with the signals as ``X`` or as the only array of several axes.
    label, group : str or int, optional
        A column's name, or its position from 0 (-1 is the last); or the name of an array.
        Text such as ``"0"`` is a position unless a column has that name.
    targets : sequence of str or int
        Columns of numbers to predict, in place of ``label``.
    ignore, keep : sequence of str or int
        Columns to leave out, and columns that are signals although they look like an id or a count.
    header : bool, optional
        Whether the first row names the columns. By default the file decides.
    decimal : {".", ","}, optional
        The decimal mark. By default the file decides.
    trial : str or int, optional
        Rows are time steps, and a sample lasts until this column or ``group`` changes.
    window, step : int, optional
        Rows are time steps, and a sample is ``window`` of them, every ``step`` (by default
        ``window``). No window spans two labels, trials or groups, and no row is in two groups.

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
    if label is not None and targets:
        raise ValueError("Give a label or targets, not both.")
    if min(1 if n is None else n for n in (window, step)) < 1 or (step and not window):
        raise ValueError("A window and its step are 1 row or more, and a step needs a window.")
    roles, names = _Roles(label, group, trial, targets, ignore, keep), None
    is_cut = trial is not None or window is not None
    if is_array_file(path):
        signals, trials = _from_arrays(path, roles)
    else:
        table = open_table(path, decimal)
        if _has_header(table, roles) if header is None else header:
            names = table.head[0]
        signals, trials = _from_table(table, names, roles)
        if not is_cut:
            refuse_empty_rows(table, signals.X)
    if not is_cut:
        return replace(signals, X=with_names(signals.X, signals.columns))
    cutting: dict[str, Any] = {"trial": trial, "group": group, "window": window, "step": step}
    for role in "trial", "group":  # new files may have their columns in another order
        if names and cutting[role] is not None:
            cutting[role] = names[find_column(path, cutting[role], names, len(names))]
    return _cut(path, signals, trials, bool(targets), cutting)


def readings(table: Table, columns: list[int]) -> np.ndarray:
    """The columns that are signals, with NaN where a reading is missing."""
    if not columns:
        raise table.error("no column is left to be a signal.")
    if table.names:
        used = {table.names[column] for column in columns}
        if repeated := first_repeated(name for name in table.names if name in used):
            raise table.error(f"two columns are named {repeated!r}.")
    advice = "If the column is no signal, ignore it (--ignore)."
    X = table.numbers(columns, advice, gaps=True)
    _refuse_totals(table, X, set(range(table.width)).difference(columns))
    return X


def refuse_empty_rows(table: Table, X: np.ndarray) -> None:
    """A note under the table would pass for a sample whose readings are all missing."""
    rows = np.flatnonzero(np.isnan(X[:, 0]))
    if len(empty := rows[np.isnan(X[rows]).all(axis=1)]):
        raise table.error("the row has no reading at all. Remove it.", int(empty[0]))


def with_names(X: np.ndarray, columns: Sequence[str] | int) -> Any:
    import pandas as pd

    is_named = X.ndim == 2 and not isinstance(columns, int)
    return pd.DataFrame(X, columns=columns, copy=False) if is_named else X


def _has_header(table: Table, roles: _Roles) -> bool:
    first, *rest = table.head
    words = [str(column) for column in roles.columns() if as_position(column) is None]
    places = [place for place in places_by_name(words, first) if place is not None]
    if any(all(row[place] != first[place] for row in rest) for place in places):
        return True
    if (look := look_at_first_row(table)) in (FirstRow.SCALE, FirstRow.UNUSUAL):
        raise header_doubt(table)
    return look != FirstRow.SAMPLE


def _from_table(
    table: Table, names: list[str] | None, roles: _Roles
) -> tuple[Signals, np.ndarray | None]:
    def find(column: Column) -> int:
        is_known = as_position(column) is not None or column in (names or [])
        hint = "" if is_known else later_row_hint(table, str(column))
        return find_column(table.path, column, names or [], table.width, hint)

    place = {column: find(column) for column in roles.columns()}
    protected, targets = {place[c] for c in roles.keep}, [place[c] for c in roles.targets]
    keys = roles.label, roles.group, roles.trial, *roles.ignore
    texts = {place[column] for column in keys if column is not None}
    asked = texts.union(targets)
    table.parse(names is not None, texts)

    others = [column for column in range(table.width) if column not in asked]
    skipped = non_signal_columns(table, [column for column in others if column not in protected])
    kept = [column for column in others if column not in skipped]
    if names and (nameless := [column for column in kept if not names[column]]):
        raise table.error("the header gives it no name.", column=nameless[0])
    X = readings(table, kept)
    labels = None if roles.label is None else labels_in_table(table, place[roles.label])
    if targets:
        labels = _flat_if_one(table.numbers(targets))
    groups = None if roles.group is None else table.text(place[roles.group])
    trials = None if roles.trial is None else table.text(place[roles.trial])
    for column, content in skipped.items():
        message = f"it is left out, as it holds {content}. If it is a signal, keep it (--keep)."
        table.warn(message, column=column)
    if labels is None and not names:
        _warn_of_labels(table, X, kept)
    columns = [names[column] for column in kept] if names else len(kept)
    return Signals(X, labels, groups, columns, sorted({*asked, *skipped})), trials


def _from_arrays(path: FilePath, roles: _Roles) -> tuple[Signals, np.ndarray | None]:
    others = read_arrays(path)
    X = pop_signals(path, others)
    set_aside, label, targets = set(), roles.label, roles.targets
    if ending(path) == ".ts" and "y" in others:  # it has one label, whatever that is called
        label, targets = (None, ["y"]) if targets else ("y", ())

    def take(column: Column) -> np.ndarray:
        if as_position(column) is None:
            return list(others.values())[find_column(path, column, list(others), 0)]
        set_aside.add(place := find_column(path, column, [], X.shape[1]))
        return X[:, place]

    labels, groups, trials = (
        None if column is None else labels_in_array(path, column, take(column), len(X))
        for column in (label, roles.group, roles.trial)
    )
    if targets:
        values = [targets_in_array(path, column, take(column), len(X)) for column in targets]
        labels = _flat_if_one(np.hstack(values))
    for column in roles.ignore:
        take(column)
    if len(set_aside) == X.shape[1]:
        raise file_error(path, "no column is left to be a signal.")
    X = np.delete(X, list(set_aside), axis=1) if set_aside else X
    return Signals(X, labels, groups, X.shape[1], sorted(set_aside)), trials


def _cut(
    path: FilePath,
    steps: Signals,
    trials: np.ndarray | None,
    has_targets: bool,
    cutting: dict[str, Any],
) -> Signals:
    if steps.X.ndim != 2:
        raise file_error(path, f"only a table can be cut, but this has shape {steps.X.shape}.")
    n_rows, window = len(steps.X), cutting["window"]
    classes = np.zeros(n_rows) if has_targets or steps.labels is None else steps.labels
    keys = [key for key in (trials, steps.groups) if key is not None]
    bounds = run_bounds(n_rows, [*keys, classes])
    if window is None and len(inside := np.setdiff1d(bounds, run_bounds(n_rows, keys))):
        cause = "the label changes within a trial. Cut into windows, or give a column of groups."
        raise file_error(path, cause, f"row {inside[0]} (from 0)")
    cuts = cut(path, bounds, window, cutting["step"])
    groups = None if steps.groups is None else steps.groups[cuts.starts]
    if window is not None and groups is None:
        cuts, groups = group_windows(path, cuts, classes[cuts.starts])
    labels = None if steps.labels is None else steps.labels[cuts.stops - 1]
    return replace(steps, X=cuts.recordings(steps.X), labels=labels, groups=groups, cutting=cutting)


def _flat_if_one(targets: np.ndarray) -> np.ndarray:
    return targets[:, 0] if targets.shape[1] == 1 else targets


def _refuse_totals(table: Table, X: np.ndarray, others: set[int]) -> None:
    """A spreadsheet's summary row would pass for a sample."""
    for column in others:
        cell = table.last_cell(column).strip()
        word = re.search(r"\b(totals?|sum|mean|average)\b", cell, re.IGNORECASE)
        if word and len(X) > 2 and cell not in table.text(column, may_be_empty=True)[:-1]:
            is_given = ~np.isnan(X[-1])
            sums, last = np.nansum(X[:-1, is_given], axis=0), X[-1, is_given]
            if any(np.allclose(last, sums / n, 0.01, 0.01) for n in (1, len(X) - 1)):
                raise table.error(f"{cell!r} marks a summary, not a sample. Remove the row.", -1)


def _warn_of_labels(table: Table, X: np.ndarray, columns: list[int]) -> None:
    """Without a header, only its values can show that the first or last column is the label."""
    for end in (0, -1) if len(columns) > 2 else ():
        values = np.unique(X[:, end])
        are_classes = 1 < len(values) <= len(X) / 4 and not (values % 1).any()
        if are_classes and (X[:10, 1:-1] % 1 > 0).mean() > 0.75:
            message = "it is read as a signal; if it holds labels, ignore it."
            table.warn(message, column=columns[end])
