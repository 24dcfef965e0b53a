"""How every subcommand treats the terminal: messages, progress, tables and Ctrl-C."""

import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def complain(kind: str, message: object) -> None:
    """Print a warning or an error as one line of standard error."""
    print(f"graphhaar: {kind}:", *str(message).splitlines(), file=sys.stderr)


def print_result(text: str) -> None:
    """A file or a pipe gets UTF-8, since the system's code page may lack a label's letters."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    print(text, flush=True)


def shows_progress() -> bool:
    return sys.stderr.isatty()


@contextmanager
def one_line_warnings() -> Iterator[None]:
    """Show each distinct warning once, without its source line."""
    seen = set()

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            complain("warning", message)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show
        yield


@contextmanager
def on_interrupt(handler: Any) -> Iterator[None]:
    """Handle Ctrl-C with ``handler``, unless it is ignored or is another thread's affair."""
    previous = signal.getsignal(signal.SIGINT)
    if previous == signal.SIG_IGN or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Align the first column to the left and the others to the right."""
    cells = [list(map(str, row)) for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = ["   ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in cells]
    return "\n".join(f"  {line}".rstrip() for line in lines)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
