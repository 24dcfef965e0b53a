"""Signals to train on, with their labels or targets and their groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphhaar.files.arrays import ArrayTable, is_array_file
from graphhaar.files.columns import Column, Roles, words_of
from graphhaar.files.labels import (
    are_events,
    event_starts,
    groups_in_table,
    is_known,
    labels_in_table,
)
from graphhaar.files.readings import has_readings, readings, runs_in, with_names
from graphhaar.files.roles import assign_roles
from graphhaar.files.sources import FilePath
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import as_length
from graphhaar.files.timeline.recordings import cut, group_windows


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
    lone = {"label": label, "group": group, "trial": trial, "time": time_column, "pivot": pivot}
    asked = {role: [] if column is None else [column] for role, column in lone.items()}
    asked |= {"targets": [*targets], "ignore": [*ignore], "keep": [*keep]}
    roles = assign_roles(table, asked, header, is_cut)
    if is_cut or roles["pivot"]:  # by name, as new files may have their columns in another order
        for role in "trial", "group", "pivot", "time", "values", "ignore":
            cutting[role] = [table.name(column) for column in roles[role]]
    signals, is_spare = _rows_of(table, roles), np.zeros(table.n_rows, bool)
    if is_cut or (table.rate and signals.X.ndim > 2):
        cutting["rate"] = sampling_rate or table.rate
    if is_cut:
        cutting |= {"window": as_length(window), "step": as_length(step)}
        signals, is_spare = _cut(table, signals, roles, cutting)
    signals = replace(signals, cutting=cutting or None, sampling_rate=cutting.get("rate"))

    is_used = has_readings(table, signals.X, len(roles["sensors"]), "are left out")
    if signals.labels is not None and not (has_label := is_known(signals.labels)).all():
        is_used &= has_label
        if is_used.any():
            table.warn(f"{np.sum(~has_label)} sample(s) have no label or target, and are left out.")
    if not is_used.any():
        raise table.error("no sample has both readings and a label or a target.")
    if (is_spare & is_used).any():
        table.warn(
            f"{np.sum(is_spare & is_used)} windows span two groups, so validation omits them."
        )
        signals = replace(signals, spare=_take(signals, is_spare & is_used, bool(targets)))
    return _take(signals, ~is_spare & is_used, bool(targets))


def _rows_of(table: Table, roles: Roles) -> Signals:
    sensors, labels = roles["sensors"], None
    words = {column: words_of(table, column) for column in roles["categories"]}
    X = readings(table, sensors, words)
    if roles["label"]:
        labels = labels_in_table(table, *roles["label"])
    if roles["targets"]:
        labels = table.numbers(roles["targets"], gaps=True)
        labels = labels if roles["targets"][1:] else labels[:, 0]
    groups = groups_in_table(table, *roles["group"]) if roles["group"] else None
    has_names = any((table.names or [])[: table.width])
    names = [table.name(c) if has_names else str(place) for place, c in enumerate(sensors)]
    names += [f"{table.name(column)}={word}" for column in words for word in words[column]]
    set_aside = sorted(set(range(table.width)).difference(sensors, words))
    columns = names if has_names or words else len(sensors)
    return Signals(X, labels, groups, columns, set_aside, None, len(names) - len(sensors))


def _cut(table: Table, steps: Signals, roles: Roles, cutting: dict) -> tuple[Signals, np.ndarray]:
    """The recordings, and which of them are spare. This completes ``cutting``."""
    labels, window, anchors, classes = steps.labels, cutting["window"], None, None
    may_mark = bool(roles["label"] and (window or roles["trial"] == roles["label"]))
    if labels is not None and may_mark and (window or are_events(labels, 2)):
        roles["trial"] = [column for column in roles["trial"] if column not in roles["label"]]
    runs, is_in_seconds = runs_in(table, steps.X, roles, window)
    interval = runs.usual_interval()
    cutting |= {"interval": interval, "in_seconds": is_in_seconds}
    if interval and is_in_seconds and not cutting["rate"]:
        cutting["rate"] = float(f"{1 / interval:.4g}")
    for name in (name for name in ("window", "step") if isinstance(cutting[name], float)):
        if not cutting["rate"]:
            raise table.error("a length in time needs a clock with a unit, or --sampling-rate.")
        n_rows = round(cutting[name] * cutting["rate"])
        if name == "window" and n_rows < 2:
            cause = f"at {cutting['rate']} Hz, a window has {n_rows} row(s)."
            raise table.error(f"{cause} Make it longer, or set --sampling-rate.")
        cutting[name] = max(1, n_rows)
    if labels is not None and may_mark and are_events(labels, max(2, cutting["window"] or 0)):
        anchors, cutting["events"] = event_starts(labels[runs.order]), [table.name(*roles["label"])]
        table.warn("it marks events, and each starts a sample.", column=roles["label"][0])
    elif window and roles["label"]:
        classes = labels
    elif labels is not None and window and is_known(labels).mean() < 0.5:
        anchors = np.flatnonzero(is_known(labels)[runs.order])  # even steps would miss most targets
    cuts = cut(table.path, runs, interval, cutting, classes, anchors)

    rows = runs.order[cuts.starts if "events" in cutting else cuts.stops - 1]
    if labels is not None and not window and anchors is None:
        # A trial's label may stand in any of its rows, and its target is the last that it has.
        known = np.flatnonzero(is_known(labels)[runs.order])
        trials, known = np.searchsorted(cuts.stops, known, "right"), runs.order[known]
        rows[trials] = known
        if roles["label"] and (differs := labels[known] != labels[rows[trials]]).any():
            cause = "the label changes within a trial. Cut into windows, or give the groups."
            raise table.error(cause, known[differs.argmax()])
    groups = None if steps.groups is None else steps.groups[rows]
    is_spare = np.zeros(len(rows), bool)
    if groups is None and window:
        groups, is_spare = group_windows(cuts, rows * 0 if classes is None else classes[rows])
    labels = None if labels is None else labels[rows]
    return replace(steps, X=cuts.recordings(steps.X), labels=labels, groups=groups), is_spare


def _take(signals: Signals, is_taken: np.ndarray, has_targets: bool) -> Signals:
    rows = slice(None) if is_taken.all() else is_taken  # which needs no copy
    labels, groups = (None if a is None else a[rows] for a in (signals.labels, signals.groups))
    if labels is not None and labels.dtype.kind == "f" and not has_targets:
        labels = labels.astype(np.int64)
    X = with_names(signals.X[rows], signals.columns)
    return replace(signals, X=X, labels=labels, groups=groups)
