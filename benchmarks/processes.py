"""Peak memory belongs to a process, so each measurement gets a new one."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def peak_gigabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9
