"""LEMON's exact matching as a peer, through lemon_driver.cpp, compiled on first use."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np


class LemonMissingError(RuntimeError):
    pass


@cache
def load_driver():
    source = Path(__file__).with_name("lemon_driver.cpp")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "lemon_driver.so")
        command = ["c++", "-O3", "-march=native", "-DNDEBUG", "-std=c++17", "-shared", "-fPIC"]
        try:
            subprocess.run(
                [*command, source, "-o", library, "-llemon"], check=True, capture_output=True
            )
        except (OSError, subprocess.CalledProcessError) as failure:
            raise LemonMissingError(
                "The LEMON driver needs a C++ compiler and LEMON (Debian: liblemon-dev)."
            ) from failure
        driver = ctypes.CDLL(str(library))
    driver.build.restype = ctypes.c_void_p
    driver.solve_perfect.restype = ctypes.c_bool
    return driver


def integer_weights(n_nodes, costs):
    """Weights whose heaviest matching has the most pairs and then the least cost."""
    steps = min(2**44, 2**56 // (n_nodes + 2))
    scale = steps / (np.ptp(costs) or 1)
    return (n_nodes // 2 + 1) * steps - np.rint((costs - costs.min()) * scale).astype(np.int64)


class Lemon:
    """A graph loaded into LEMON, for use in a ``with`` block. Weights are integers."""

    def __init__(self, n_nodes, edges, weights):
        self._driver = load_driver()
        self._is_chosen = np.zeros(len(edges), bool)
        ends, weights = (np.ascontiguousarray(each, np.int64) for each in (edges, weights))
        address = self._driver.build(n_nodes, len(edges), ends.ctypes, weights.ctypes)
        self._problem = ctypes.c_void_p(address)

    def solve_perfect(self):
        """A mask of the chosen edges, by the faster solver, which needs a perfect matching."""
        if not self._driver.solve_perfect(self._problem, self._is_chosen.ctypes):
            raise ValueError("The graph has no perfect matching.")
        return self._is_chosen

    def solve_any(self):
        """A mask of the chosen edges."""
        self._driver.solve_any(self._problem, self._is_chosen.ctypes)
        return self._is_chosen

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._driver.release(self._problem)
