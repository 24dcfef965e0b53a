"""Signals to predict from. The training columns decide what is a header and what is a signal."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphhaar.checks.names import places_by_name, some_of
from graphhaar.files.arrays import ArrayTable, is_array_file
from graphhaar.files.columns import Kind, kinds_of, roles_of
from graphhaar.files.cutting import cut_as_in_training
from graphhaar.files.header import has_header
from graphhaar.files.long_tables import widen
from graphhaar.files.readings import drop_notes, has_readings, readings, with_names
from graphhaar.files.sources import FilePath
from graphhaar.files.tables.opening import open_table
from graphhaar.files.tables.table import Table
from graphhaar.files.timeline.recordings import Cuts
from graphhaar.files.timeline.runs import SAME_RATE


class NewSignals(NamedTuple):
    """``aside`` are the table's other columns. Without ``cuts``, each row is a sample."""

    X: np.ndarray
    has_readings: np.ndarray
    aside: list[int]
    cuts: Cuts | None
    n_groups: int = 1


def read_matching_signals(
    path: FilePath,
    columns: Sequence[str] | int,
    set_aside: Sequence[int] = (),
    cutting: dict[str, Any] | None = None,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Any:
    """Read the ``X`` to predict from: with the training columns, cut and sampled as in training.

    ``columns``, ``set_aside`` and ``cutting`` are those of the training :class:`Signals`, and are
    plain JSON, to be kept with a model. The other parameters are those of :func:`read_signals`.
    Columns match by name if both files have a header, and else by position.
    """
    table = open_new(path, columns, cutting or {}, decimal, encoding)
    return with_names(new_signals(table, columns, set_aside, cutting or {}, header).X, columns)


def open_new(path: FilePath, columns: Sequence[str] | int, cutting: dict, *options: Any) -> Table:
    if not is_array_file(path):
        return open_table(path, *options)
    count = columns if isinstance(columns, int) else len(columns)
    table, rate = ArrayTable(path, dict(cutting), [], count), cutting.get("rate")
    if table.rate and rate and abs(table.rate - rate) > SAME_RATE * rate:
        raise table.error(f"it has {table.rate} Hz, but training had {rate} Hz. Resample it.")
    return table


def new_signals(
    table: Table,
    columns: Sequence[str] | int,
    set_aside: Sequence[int],
    cutting: dict[str, Any],
    header: bool | None,
    is_live: bool = False,
) -> NewSignals:
    """If the table ``is_live``, more rows will follow, and it need not hold a sample yet."""
    names = [] if isinstance(columns, int) else list(columns)
    header = has_header(table, [], names) if header is None else header
    first = table.head[0] if header else []
    labels = [first[c] if first and first[c] else f"column {c}" for c in range(table.width)]
    labels += (table.names or [])[table.width :]
    saved = "trial", "group", "events", "time", "pivot", "values", "ignore"
    roles = roles_of({role: cutting.get(role) for role in saved}, labels, table.width)
    if roles["pivot"] and roles["values"] and roles["time"]:
        table.parse(header, set(range(table.width)).difference(roles["values"]))
        widen(table, roles, names)
        sensors, words = _by_name(table, names, table.names or [])
    else:
        is_by_name = names and any(first)
        sensors, words = (
            _by_name(table, names, first) if is_by_name else _by_position(table, columns, set_aside)
        )
        table.parse(header, set(range(table.width)).difference(sensors))
        if not is_by_name and len(sensors) + len(words) < table.width:
            for column, kind in kinds_of(table, sensors, [], False).items():
                if kind != Kind.DOUBT:
                    raise table.error("it is no signal, but one stood here.", column=column)
        if "window" in cutting and not cutting.get("pivot"):
            drop_notes(table, sensors)
    X = readings(table, sensors, words)
    aside = sorted(set(table.frame).difference(sensors, words, roles["pivot"], roles["values"]))
    if table.n_empty_rows:
        table.warn(f"{table.n_empty_rows} row(s) of empty cells are left out, and get no answer.")
    cuts = None
    if "window" in cutting and X.ndim == 2:  # recordings are cut already
        cuts = cut_as_in_training(table, X, roles, aside, cutting, is_live)
        X = cuts.recordings(X)
    is_answered = has_readings(table, X, len(sensors), "get no answer")
    n_groups = table.frame[roles["group"][0]].nunique() if is_live and roles["group"] else 1
    return NewSignals(X, is_answered, aside, cuts, n_groups)


def _by_name(table: Table, names: list[str], header: list[str]) -> tuple[list[int], dict]:
    """The places of the sensors, and the words of each category by its place."""
    # Whether "# " before the first name is a comment's mark depends on the file around it.
    wanted, header = ([name.lstrip("#% ") or name for name in row] for row in (names, header))
    sources = [name.partition("=")[0] for name in wanted]
    words: dict[int, list[str]] = {}
    sensors, missing = [], []
    for name, place, source in zip(
        names, places_by_name(wanted, header), places_by_name(sources, header), strict=True
    ):
        if place is not None:
            sensors.append(place)
        elif source is not None and "=" in name:
            words.setdefault(source, []).append(name.partition("=")[2])
        else:
            missing.append(name)
    if missing:
        raise table.error(
            f"the header lacks {len(missing)} of the training columns: [{some_of(missing)}]. "
            "Is the file transposed, or is its first row a sample (--no-header)?"
        )
    return sensors, words


def _by_position(
    table: Table, columns: Sequence[str] | int, set_aside: Sequence[int]
) -> tuple[list[int], dict]:
    """The file has either the signals alone, or every column of the training file."""
    words: dict[int, list[str]] = {}
    for name in [] if isinstance(columns, int) else columns:
        if category := re.fullmatch(r"column (\d+)=(.*)", name):
            words.setdefault(int(category[1]), []).append(category[2])
    count = columns if isinstance(columns, int) else len(columns)
    count -= sum(len(known) - 1 for known in words.values())
    kept = [column for column in range(count + len(set_aside)) if column not in set_aside]
    if table.width <= kept[-1] < table.padded_width:
        raise table.error("it is empty. Write NA in it, or else remove it.", column=table.width)
    if table.width == count:
        words, kept = {kept.index(column): words[column] for column in words}, list(range(count))
    elif table.width != count + len(set_aside):
        cause = f"it has {table.width} columns, but the training signals have {count}."
        raise table.error(f"{cause} Is it transposed?")
    return [column for column in kept if column not in words], words
