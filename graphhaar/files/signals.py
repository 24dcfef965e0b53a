"""Signals to train on, with their labels or targets and their groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphhaar.files.arrays import ArrayTable, is_array_file
from graphhaar.files.columns import Column
from graphhaar.files.cutting import cut_for_training
from graphhaar.files.labels import groups_in_table, is_known, labels_in_table
from graphhaar.files.readings import has_readings, names_of, readings, with_names, words_of
from graphhaar.files.roles import assign_roles
from graphhaar.files.sources import FilePath
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import as_length
from graphhaar.files.timeline.recordings import group_windows


@dataclass(frozen=True, eq=False)
class Signals:
    """What a file of signals holds.

    Attributes
    ----------
    X : DataFrame or ndarray
        One row a sample, with NaN for a missing reading. A DataFrame when the columns have names,
        unless they are recordings, of shape (n_samples, n_sensors, n_times).
    labels, groups : ndarray of shape (n_samples,) or None
        From a table they are text, as written. Targets are floats, in a column each if several.
    columns : list of str, or int
        The names of the columns of ``X``, or their count when they have none.
    set_aside, cutting
        The places of the file's other columns, and how its rows became samples.
    n_categories : int
        How many columns, at the end, each mark one word of a category, as ``valve=on`` does.
    sampling_rate : float or None
        Of recordings, in Hz.
    spare : Signals or None
        Windows that share rows with another group. They serve a final fit, but not validation.
    """

    X: Any
    labels: np.ndarray | None
    groups: np.ndarray | None
    columns: list[str] | int
    set_aside: list[int]
    cutting: dict[str, Any] | None = None
    n_categories: int = 0
    sampling_rate: float | None = None
    spare: "Signals | None" = None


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
    encoding: str | None = None,
    array: str | None = None,
    trial: Column | None = None,
    window: int | str | None = None,
    step: int | str | None = None,
    last_window: bool = False,
    time_column: Column | None = None,
    sampling_rate: float | None = None,
    pivot: Column | None = None,
) -> Signals:
    """Read signals, one row a sample and one column a node; or cut rows of time into recordings.

    A warning names each column that is left out or read as a category, and counts the samples that
    lack a label. A bad file raises a ``ValueError`` of one line, with the place and the cause.

    Parameters
    ----------
    path : path
        Delimited text (``"-"`` is standard input), Parquet, Excel, or a file of arrays.
    label, group, targets : str or int; for ``targets`` a sequence
        A column's name, its position from 0 (-1 is the last), or an array's name.
    ignore, keep : sequence of str or int
        Columns to leave out, and columns that are inputs whatever they look like.
    header, decimal, encoding : optional
        Whether the first row has names; ``"."`` or ``","``; the text's encoding, if not Unicode.
    array : str, optional
        Which of several arrays holds the signals.
    trial : str or int, optional
        Rows are time steps, and a sample lasts until this column or ``group`` changes.
    window, step : int or str, optional
        Rows are time steps, and a sample is ``window`` of them, or a time such as ``"2s"``, every
        ``step``. With ``last_window``, one more ends on the last row of each run.
    time_column, sampling_rate : optional
        The clock, and its rate in Hz, where the file leaves them in doubt.
    pivot : str or int, optional
        In a table with a row for each reading, the column that names the sensors.
    """
    if label is not None and targets:
        raise ValueError("Give a label or targets, not both.")
    if step is not None and window is None:
        raise ValueError("Give a window too: a step needs a window.")
    is_cut = trial is not None or window is not None
    cutting: dict[str, Any] = {"last_window": True} if last_window and window else {}
    table: Table
    if is_array_file(path):
        cutting |= {"array": array} if array else {}
        table = ArrayTable(path, cutting, [str(name) for name in (label, group, *targets)])
        label, targets = table.answers(label, targets)
    else:
        table = open_table(path, decimal, encoding)
    asked: dict[str, Any] = {"label": label, "targets": targets, "group": group, "trial": trial}
    asked |= {"time": time_column, "pivot": pivot, "ignore": ignore, "keep": keep}
    roles = assign_roles(table, asked, header, is_cut, needs_clock=is_cut)
    if is_cut or roles["pivot"]:  # by name, as new files may have their columns in another order
        for role in "trial", "group", "pivot", "time", "values", "ignore":
            cutting[role] = [table.name(column) for column in roles[role]]
    sensors, words = roles["sensors"], {c: words_of(table, c) for c in roles["categories"]}
    X, columns = readings(table, sensors, words), names_of(table, sensors, words)
    labels = labels_in_table(table, *roles["label"]) if roles["label"] else None
    if roles["targets"]:
        labels = table.numbers(roles["targets"], gaps=True)
        labels = labels if roles["targets"][1:] else labels[:, 0]
    groups = groups_in_table(table, *roles["group"]) if roles["group"] else None

    is_spare: Any = np.False_
    if is_cut or (table.rate and X.ndim > 2):
        cutting["rate"] = sampling_rate or table.rate
    if is_cut:
        cutting |= {"window": as_length(window), "step": as_length(step)}
        cuts, rows = cut_for_training(table, X, labels, roles, cutting)
        X, labels, groups = cuts.recordings(X), _rows_of(labels, rows), _rows_of(groups, rows)
        if window and groups is None:
            has_classes = roles["label"] and "events" not in cutting
            groups, is_spare = group_windows(cuts, labels if has_classes else None)

    is_used = has_readings(table, X, len(sensors), "are left out")
    if labels is not None and not (has_label := is_known(labels)).all():
        is_used &= has_label
        if is_used.any():
            table.warn(f"{np.sum(~has_label)} sample(s) have no label or target, and are left out.")
    if not is_used.any():
        raise table.error("no sample has both readings and a label or a target.")
    if labels is not None and labels.dtype.kind == "f" and not targets:
        labels = np.nan_to_num(labels).astype(np.int64)
    set_aside = sorted(set(range(table.width)).difference(sensors, words))
    n_words, rate = sum(map(len, words.values())), cutting.get("rate")

    def take(is_taken: np.ndarray, spare: Signals | None = None) -> Signals:
        rows = slice(None) if is_taken.all() else is_taken  # which needs no copy
        samples = with_names(X[rows], columns), _rows_of(labels, rows), _rows_of(groups, rows)
        return Signals(*samples, columns, set_aside, cutting or None, n_words, rate, spare)

    if n_spare := np.sum(is_used & is_spare):
        table.warn(f"{n_spare} windows span two groups, so validation omits them.")
    return take(is_used & ~is_spare, take(is_used & is_spare) if n_spare else None)


def _rows_of(values: np.ndarray | None, rows: Any) -> np.ndarray | None:
    return None if values is None else values[rows]
