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


def follow_input(
    read: Callable[..., NewSignals], cutting: dict[str, Any], options: Namespace
) -> Iterator[tuple[Table, NewSignals, slice]]:
    """Tables of the rows in hand, each with its samples and those of them that are fresh.

    They are read as a file is: the header, then the rows from the last answered sample on. That one
    comes again, and keeps the next windows in step.
    """
    lines: list[str] = []
    header, decimal = options.header, options.decimal
    n_answered = n_lines_dropped = n_rows_dropped = 0
    is_in_order = True
    # A trial, a moment of a long table or a run may go on in the next row.
    may_grow = cutting.get("pivot") or cutting.get("last_window") or not cutting.get("window", 1)
    for arrived, is_live in _batches(options.encoding):
        lines += arrived
        if is_live and not is_in_order:
            continue
        try:
            table = TextTable(STANDARD_INPUT, "".join(lines), decimal)
            table.n_lines_dropped, table.n_rows_dropped = n_lines_dropped, n_rows_dropped
            new = read(table, header=header, is_live=is_live)
        except ValueError:
            if is_live and not n_answered and len(lines) < HEAD_ROWS:
                continue  # all that has come may be a title or a header
            raise
        cuts, stop = new.cuts, len(new.X)
        if is_live and cuts and (np.diff(cuts.order) < 0).any():
            warn_about(STANDARD_INPUT, "rows are out of order, so answers wait for the last row.")
            is_in_order = False
            continue
        if is_live and may_grow and stop and (not cuts or cuts.stops[-1] == table.n_rows):
            stop -= 1
        if stop > n_answered:
            yield table, new, slice(n_answered, stop)
            row = table.frame.index[cuts.starts[stop - 1] if cuts else stop - 1]
            del lines[table.lines[0] : table.lines[row]]
            n_lines_dropped += table.lines[row] - table.lines[0]
            n_answered, n_rows_dropped, header = 1, n_rows_dropped + row, table.names is not None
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
