"""Cutting a table of time steps into samples: for training, and later in the same way.

What training settles goes into ``cutting``, which is saved with the model: the ``window`` and
``step`` in rows, the ``interval`` between rows, whether that is ``in_seconds``, the ``rate`` in Hz,
and the column of ``events`` if markers start the samples.
"""

import numpy as np

from graphhaar.files.columns import NEARLY_ALL, Kind, Roles, find_clock, kinds_of
from graphhaar.files.labels import groups_in_table, is_known, labels_in_table
from graphhaar.files.tables.cells import as_number
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.clock import read_clock
from graphhaar.files.timeline.recordings import Cuts, cut
from graphhaar.files.timeline.runs import Runs, find_runs, refuse_slower, run_bounds


def cut_for_training(
    table: Table, X: np.ndarray, labels: np.ndarray | None, roles: Roles, cutting: dict
) -> tuple[Cuts, np.ndarray]:
    """The samples, and the row that has the label and the group of each."""
    window, anchors, classes = cutting["window"], None, None
    may_mark = bool(roles["label"] and (window or roles["trial"] == roles["label"]))
    if labels is not None and may_mark and (window or _are_events(labels, 2)):
        roles["events"] = roles["label"]
    runs, is_in_seconds = _runs_in(table, X, roles, window)
    interval = runs.usual_interval()
    cutting |= {"interval": interval, "in_seconds": is_in_seconds}
    if interval and is_in_seconds and not cutting["rate"]:
        cutting["rate"] = float(f"{1 / interval:.4g}")
    _count_rows(table, cutting)
    if labels is not None:
        known = np.flatnonzero(is_known(labels)[runs.order])
        if may_mark and _are_events(labels, max(2, cutting["window"] or 0)):
            table.warn("it marks events, and each starts a sample.", column=roles["label"][0])
            cutting["events"] = [table.name(*roles["label"])]
            anchors = _event_starts(labels[runs.order])
        elif window and roles["label"]:
            classes = labels
        elif window and 2 * len(known) < len(labels):  # even steps would miss most targets
            anchors = known
    cuts = cut(table.path, runs, interval, cutting, classes, anchors)

    rows = runs.order[cuts.starts if "events" in cutting else cuts.stops - 1]
    if labels is not None and not window and anchors is None:
        # A trial's label may stand in any of its rows, and its target is the last that it has.
        trials, known = np.searchsorted(cuts.stops, known, "right"), runs.order[known]
        rows[trials] = known
        if roles["label"] and (differs := labels[known] != labels[rows[trials]]).any():
            cause = "the label changes within a trial. Cut into windows, or give the groups."
            raise table.error(cause, known[differs.argmax()])
    return cuts, rows


def cut_as_in_training(
    table: Table, X: np.ndarray, roles: Roles, aside: list[int], cutting: dict, is_live: bool
) -> Cuts:
    """A clock under another name than in training is looked for among the columns ``aside``."""
    if not (roles["events"] or roles["trial"] or cutting["window"]):
        raise table.error(f"it lacks the column {cutting['trial']}, which marks the trials.")
    if not roles["time"]:
        taken = roles["trial"] + roles["group"] + roles["ignore"]
        kinds = kinds_of(table, [column for column in aside if column not in taken], [], True)
        times = {column: kinds[column] for column in kinds if kinds[column] == Kind.TIMES}
        roles["time"] = find_clock(table, times, True)
    runs, is_in_seconds = _runs_in(table, X, roles, cutting["window"])
    interval, own = cutting.get("interval"), runs.usual_interval()
    if is_in_seconds != cutting.get("in_seconds"):
        interval = 1 / cutting["rate"] if is_in_seconds and cutting.get("rate") else None
    if cutting.get("interval") and not (interval and roles["time"]):
        table.warn("it has no clock like that of training, so its rate is taken to be the same.")
    if interval and own and (runs.rows_per_step(interval) < 1).any():
        refuse_slower(table.path, own, interval)
    events = None
    if roles["events"]:
        events = _event_starts(labels_in_table(table, *roles["events"])[runs.order])
    return cut(table.path, runs, interval, cutting, None, events, is_live)


def _runs_in(table: Table, X: np.ndarray, roles: Roles, window: float | None) -> tuple[Runs, bool]:
    """The rows in the order of time, and whether their clock is in seconds."""
    if X.ndim != 2:
        raise table.error(f"only a table can be cut, but this has shape {X.shape}.")
    trials = [column for column in roles["trial"] if column not in roles["events"]]
    keys = [groups_in_table(table, column) for column in roles["group"] + trials]
    times, is_in_seconds = None, False
    if roles["time"]:
        times, is_in_seconds = read_clock(table, roles["time"], may_wrap=not roles["pivot"])
    return find_runs(table.path, X, keys, times, is_in_seconds, window), is_in_seconds


def _count_rows(table: Table, cutting: dict) -> None:
    """Turn a window or a step in seconds, which is a float, into rows."""
    for name in (name for name in ("window", "step") if isinstance(cutting[name], float)):
        if not cutting["rate"]:
            raise table.error("a length in time needs a clock with a unit, or --sampling-rate.")
        n_rows = round(cutting[name] * cutting["rate"])
        if name == "window" and n_rows < 2:
            cause = f"at {cutting['rate']} Hz, a window has {n_rows} row(s)."
            raise table.error(f"{cause} Make it longer, or set --sampling-rate.")
        cutting[name] = max(1, n_rows)


def _event_starts(labels: np.ndarray) -> np.ndarray:
    """The places at which a marker begins. It may be held for some rows."""
    is_new = np.r_[True, labels[1:] != labels[:-1]]
    return np.flatnonzero(is_new & _is_marked(labels))


def _are_events(labels: np.ndarray, window: int) -> bool:
    """Whether labels of several kinds are too brief to fill a window, and have none between."""
    bounds = run_bounds(len(labels), [labels])
    is_marked = _is_marked(labels)[bounds[:-1]]
    is_event = (np.diff(bounds) < window) & ~np.r_[is_marked[1:], False]
    n_kinds = len(np.unique(labels[bounds[:-1]][is_marked]))
    return bool(n_kinds > 1 and is_event[is_marked].mean() > NEARLY_ALL)


def _is_marked(labels: np.ndarray) -> np.ndarray:
    """Devices write no marker as an empty cell, or as the 0 or -1 that most rows have."""
    bounds = run_bounds(len(labels), [labels])
    cells = labels[bounds[:-1]].astype(str).tolist()
    is_idle = np.repeat([as_number(cell) in (0, -1) for cell in cells], np.diff(bounds))
    return is_known(labels) & ~is_idle if is_idle.mean() > 0.5 else is_known(labels)
