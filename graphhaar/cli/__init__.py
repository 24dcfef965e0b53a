"""The ``graphhaar`` command. Each subcommand is a module whose ``run`` gives what to print."""

import gc
import os
import signal
import sys
import time
from collections.abc import Sequence
from importlib import import_module

from graphhaar.cli.arguments import parse_arguments
from graphhaar.cli.console import complain, on_interrupt, one_line_warnings, print_result

__all__ = ["main", "run_program"]

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as shells report SIGINT and SIGPIPE
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run_program() -> int:
    """``main`` for a process that ends with it.

    The libraries make many objects that last to the end. Searching them for garbage, again
    and again while they load and once more at exit, would take a good part of a short run.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    options = parse_arguments(argv)
    options.start = time.perf_counter()
    try:
        # Ctrl-C ends the process at once, which an exception cannot do while Numba compiles.
        with on_interrupt(signal.SIG_DFL), one_line_warnings():
            # Imported only now, so that --help and --version wait for no library.
            output = import_module(f"{__name__}.{options.command}").run(options)
            for text in [output] if isinstance(output, str) else output:
                print_result(text)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit
        return _PIPE_CLOSED
    except OSError as error:
        complain("error", f"{error.filename}: {error.strerror}." if error.filename else error)
    except MemoryError as error:
        complain("error", f"out of memory. {error}")
    except ValueError as error:
        complain("error", error)
    else:
        return 0
    return 1
