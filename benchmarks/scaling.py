"""Time and peak memory as samples and nodes grow tenfold, each case in a capped process.

    python -m benchmarks.scaling [--gigabytes 8]

The signals are smoothed noise on a grid, in four classes of smoothness. The cap is on address
space, so a case that asks for too much fails here rather than swapping.
"""

import argparse
import time

import numpy as np
from scipy.ndimage import gaussian_filter

import graphhaar as gh
from benchmarks.processes import cap_memory, in_new_process, peak_gigabytes

CALLS = {
    "HaarScattering, no graph": lambda X, y, grid: gh.HaarScattering(n_transforms=1).fit_transform(
        X
    ),
    "HaarScattering, graph": lambda X, y, grid: gh.HaarScattering(
        grid, n_transforms=1
    ).fit_transform(X),
    "PooledHaarScattering, graph": lambda X, y, grid: gh.PooledHaarScattering(grid).fit_transform(
        X
    ),
    "classifier, no graph": lambda X, y, grid: gh.HaarScatteringClassifier().fit(X, y),
    "classifier, graph": lambda X, y, grid: gh.HaarScatteringClassifier(grid).fit(X, y),
}
SIZES = [(5000, 32), (50_000, 32), (5000, 100), (500, 316)]  # samples, and the side of the grid


def signals(n_samples, side):
    random, y = np.random.default_rng(0), np.arange(n_samples) % 4
    X = np.empty((n_samples, side * side), np.float32)
    for row, label in zip(X, y, strict=True):
        row[:] = gaussian_filter(random.normal(size=(side, side)), 1 + label / 10).ravel()
    return X, y, gh.Grid(side, side)


def run(name, n_samples, side, gigabytes):
    cap_memory(gigabytes)
    CALLS[name](*signals(100, 8))  # loads the kernels
    arguments = signals(n_samples, side)
    start = time.perf_counter()
    try:
        CALLS[name](*arguments)
    except ValueError as refusal:
        return f"refused after {time.perf_counter() - start:.1f} s: {refusal}"
    return f"{time.perf_counter() - start:.1f} s, {peak_gigabytes():.1f} GB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gigabytes", type=float, default=8, help="the cap on each process")
    gigabytes = parser.parse_args().gigabytes
    for name in CALLS:
        for n_samples, side in SIZES:
            outcome = in_new_process(run, name, n_samples, side, gigabytes)
            print(f"{name:<30}{n_samples:>7,} x {side * side:<8,}{outcome}", flush=True)


if __name__ == "__main__":
    main()
