"""Peak memory belongs to a process, so each measurement gets a new one."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

if sys.platform == "win32":
    import psutil
else:
    import resource


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_gigabytes():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def cap_memory(gigabytes):
    """Limit this process's address space. Windows has no such limit, and runs uncapped."""
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_AS, (int(gigabytes * 1e9),) * 2)
