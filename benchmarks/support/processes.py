"""Measurements run in other processes.

Peak memory belongs to a process, aeon needs another Numba than ours, and two checkouts of graphhaar
cannot be imported side by side. Nothing here imports graphhaar unless it is asked to.
"""

import os
import pickle
import re
import subprocess
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

if sys.platform == "win32":
    import psutil
else:
    import resource

ROOT = Path(__file__).resolve().parents[2]
THREAD_LIMITS = [f"{pool}_NUM_THREADS" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")]


class MeasurementError(Exception):
    """One case cannot be measured; the others may go on."""


class Worker:
    """A process that calls the functions it is sent, and stays warm between calls."""

    def __init__(self, threads=None, python=sys.executable, checkout=ROOT):
        limits = dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else {}
        self._process = subprocess.Popen(
            [python, "-m", "benchmarks.support.processes", *([checkout] if checkout else [])],
            cwd=ROOT,
            env=os.environ | limits,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def call(self, function, *arguments):
        try:
            _send((function, arguments), self._process.stdin)
            result, failure = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            raise MeasurementError(f"the process ended with {self._process.wait()}") from None
        if failure:
            raise MeasurementError(failure)
        return result

    @property
    def is_alive(self):
        return self._process.poll() is None

    def close(self):
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.stdout.close()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def add_interpreter_options(parser):
    parser.add_argument(
        "--peers",
        metavar="PYTHON",
        default=os.environ.get("GRAPHHAAR_PEERS"),
        help="an interpreter that has the rows' peers, such as aeon; by default $GRAPHHAAR_PEERS",
    )
    parser.add_argument(
        "--checkout",
        metavar="FOLDER",
        default=os.environ.get("GRAPHHAAR_CHECKOUT"),
        help="another checkout of graphhaar to compare with; by default $GRAPHHAAR_CHECKOUT",
    )


def start_worker(place, options, threads=None):
    """Start a worker "here", among the "peers", or on the other "checkout"."""
    if place == "here":
        return Worker(threads)
    if not (path := getattr(options, place)):
        raise MeasurementError(f"it needs --{place} or GRAPHHAAR_{place.upper()}")
    path = Path(path).absolute()  # resolving a link would leave its virtual environment
    if not (path if place == "peers" else path / "graphhaar").exists():
        raise MeasurementError(f"{path} is not what --{place} takes; see --help")
    return Worker(threads, path, None) if place == "peers" else Worker(threads, checkout=path)


def peak_gigabytes():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    if sys.platform == "linux":  # where getrusage starts from the peak of the parent
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-9
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def cap_memory(gigabytes):
    """Limit this process's address space. Windows has no such limit, and runs uncapped."""
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_AS, (int(gigabytes * 1e9),) * 2)


def _send(message, pipe):
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve(checkout=None):
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not reach the pipe
    if checkout:  # its own benchmarks must not hide ours, so it leaves the path again
        sys.path.insert(0, checkout)
        import_module("graphhaar")
        sys.path.pop(0)
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            _send((function(*arguments), None), answers)
        except Exception:
            _send((None, traceback.format_exc()), answers)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
