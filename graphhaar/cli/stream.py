"""Reading samples from a pipe as its rows arrive."""

import queue
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, cast

import numpy as np

from graphhaar.files.new_signals import NewSignals
from graphhaar.files.sources import STANDARD_INPUT, decoding, warn_about
from graphhaar.files.tables.delimited import TextTable
from graphhaar.files.tables.table import HEAD_ROWS, Table

_QUIET, _LONGEST_WAIT = 0.02, 0.5  # seconds
_MOST_LATE = 0.25  # of the rows; with more, the input is no live feed


def follow_input(
    read: Callable[..., NewSignals], cutting: dict[str, Any], options: Namespace
) -> Iterator[tuple[Table, NewSignals, np.ndarray]]:
    """Tables of the rows in hand, each with its samples and those of them that are fresh.

    They are read as a file is: the header, then the rows from the last answered sample on. That one
    comes again, and keeps the next windows in step.
    """
    lines: list[str] = []
    header, decimal = options.header, options.decimal
    n_lines_dropped = n_rows_dropped = 0
    answered: set[int] = set()  # the rows in hand that are in an answered sample
    is_in_order, has_notes = True, False
    # A trial, a moment of a long table or a run may go on in the next row.
    may_grow = cutting.get("pivot") or cutting.get("last_window") or not cutting.get("window", 1)
    for arrived, is_live in _batches(options.encoding):
        lines += arrived
        if is_live and not is_in_order:
            continue
        try:
            table = TextTable(STANDARD_INPUT, "".join(lines), decimal)
            table.n_lines_dropped, table.n_rows_dropped = n_lines_dropped, n_rows_dropped
            table.has_notes = has_notes
            new = read(table, header=header, is_live=is_live)
            has_notes = table.has_notes
        except ValueError:
            if is_live and not answered and len(lines) < HEAD_ROWS:
                continue  # all that has come may be a title or a header
            raise
        cuts, rows = new.cuts, table.frame.index.to_numpy()
        starts = cuts.starts if cuts else np.arange(len(new.X))
        stops = cuts.stops if cuts else starts + 1
        if cuts:
            rows = rows[cuts.order]
            n_late = np.sum(np.diff(cuts.order) < 0)
            if is_live and n_late and (new.n_groups > 1 or n_late > 1 + _MOST_LATE * len(rows)):
                cause = "rows are shuffled, newest first or of several groups"
                warn_about(STANDARD_INPUT, f"{cause}, so answers wait for the last row.")
                is_in_order = False
                continue
        is_fresh = ~np.isin(rows[stops - 1], list(answered))
        if is_live and may_grow:
            is_fresh &= stops < len(rows)
        if len(fresh := np.flatnonzero(is_fresh)):
            yield table, new, fresh
            last = fresh[-1]
            row = rows[starts[last] :].min()
            answered = {each - row for each in rows[: stops[last]].tolist() if each >= row}
            del lines[table.lines[0] : table.lines[row]]
            n_lines_dropped += table.lines[row] - table.lines[0]
            n_rows_dropped, header = n_rows_dropped + row, table.names is not None
            decimal = decimal or (table.decimal if table.decimal in lines[-1] else None)


def _batches(encoding: str | None) -> Iterator[tuple[list[str], bool]]:
    """The lines that have arrived whenever the input falls quiet, and whether more will come."""
    arrivals: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            # Not the buffer itself, whose lock this thread would hold while Python exits.
            with decoding(STANDARD_INPUT, cast(Any, sys.stdin.buffer).raw, encoding) as text:
                for line in text:
                    arrivals.put(line)
            arrivals.put(None)
        except (OSError, ValueError) as error:
            arrivals.put(error)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        lines = [arrivals.get()]
        deadline = time.monotonic() + _LONGEST_WAIT
        with suppress(queue.Empty):
            while isinstance(lines[-1], str) and time.monotonic() < deadline:
                lines.append(arrivals.get(timeout=_QUIET))
        if isinstance(lines[-1], Exception):
            raise lines[-1]
        yield list(filter(None, lines)), lines[-1] is not None
        if lines[-1] is None:
            return
