"""Time and peak memory as samples, nodes and steps grow tenfold, each case in a capped process.

    python -m benchmarks.scaling [samples] [sphere] [steps] [grid] [graphs] [--shrink 100]

The cap is on address space, so a case that asks for too much fails here rather than swapping.
Peak memory includes the data, and the pages of a mapped file that were read.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from timeit import timeit

import networkx as nx
import numpy as np

import graphhaar as gh
from benchmarks.experiments.measure import measure, warm_up
from benchmarks.experiments.methods import classifier
from benchmarks.experiments.splits import Split
from benchmarks.support import synthetic
from benchmarks.support.processes import MeasurementError, Worker, cap_memory, peak_gigabytes

N_STEPS = 64
N_SCORED = 20_000
GRID_SIZES = [(5000, 32), (50_000, 32), (5000, 100), (500, 316)]  # samples, and the side
ON_GRIDS = {  # each with whether it is given the graph
    "HaarScattering, no graph": (partial(gh.HaarScattering, n_transforms=1), False),
    "HaarScattering, graph": (partial(gh.HaarScattering, n_transforms=1), True),
    "PooledHaarScattering, graph": (gh.PooledHaarScattering, True),
    "classifier, no graph": (classifier, False),
    "classifier, graph": (classifier, True),
}


def from_file(path, y):
    X_test, y_test = synthetic.bursts(min(N_SCORED, len(y)), N_STEPS)
    split = Split(np.load(path, mmap_mode="r"), y, X_test, y_test)
    warm_up(classifier, split)
    return measure(classifier, split)


def on_sphere(n_nodes):
    def split(n_nodes):
        X, y, graph = synthetic.waves_on_sphere(600, n_nodes)
        return Split.of(X, y, slice(500), slice(500, None), graph)

    warm_up(classifier, split(1000))
    return measure(classifier, split(n_nodes))


def long_series(n_steps):
    warm_up(classifier, Split.of(*synthetic.bursts(20, 1000), slice(16), slice(16, None)))
    singly = (synthetic.bursts(1, n_steps, seed) for seed in range(20))  # keeps the peak low
    X, y = map(np.concatenate, zip(*singly, strict=True))
    return measure(classifier, Split.of(X, y, slice(16), slice(16, None)))


def words_of_one_series(n_steps):
    X = synthetic.bursts(1, n_steps)[0][:, None]
    gh.HaarWords(time=True).fit_transform(X[..., :1000])
    return time_and_memory(lambda: gh.HaarWords(time=True).fit_transform(X))


def words_of_graphs(n_graphs):
    """Each graph is read afresh, though the list holds only a thousand different ones."""
    graphs = [nx.gnm_random_graph(25, 30, seed) for seed in range(1000)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: "CCCNO"[node % 5] for node in graph}, "label")
    gh.HaarWords().fit_transform(graphs[:100])
    return time_and_memory(lambda: gh.HaarWords().fit_transform(graphs * (n_graphs // 1000)))


def on_grid(name, n_samples, side):
    make_model, takes_graph = ON_GRIDS[name]

    def fit(X, y, graph):
        model = make_model(graph if takes_graph else None)
        getattr(model, "fit_transform", model.fit)(X, y)

    fit(*synthetic.smooth_images(100, 8))  # loads the kernels
    return time_and_memory(partial(fit, *synthetic.smooth_images(n_samples, side)))


def time_and_memory(call):
    return {"fit_seconds": timeit(call, number=1), "peak_gigabytes": peak_gigabytes()}


def report(options, label, function, *arguments, threads=None):
    """Print a case, and return the seconds of its fit; NaN if it failed or was refused."""
    try:
        with Worker(threads) as worker:
            worker.call(cap_memory, options.gigabytes)
            result = worker.call(function, *arguments)
    except MeasurementError as failure:
        print(f"{label:<50}{str(failure).splitlines()[-1]}", flush=True)
        return np.nan
    line = "fit {fit_seconds:.1f} s, {peak_gigabytes:.2f} GB"
    if "score" in result:
        line += ", predict {predict_seconds:.2f} s, {score:.2%} right of {n_scored:,}"
    print(f"{label:<50}{line.format(**result)}", flush=True)
    return result["fit_seconds"]


def samples(options):
    seconds = []
    for n_samples in 100_000 // options.shrink, 1_000_000 // options.shrink:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "series.npy")
            y = synthetic.write_bursts(path, n_samples, N_STEPS)
            label = f"{n_samples:,} series from a mapped file"
            two = report(options, f"{label}, 2 threads", from_file, path, y, threads=2)
            one = report(options, f"{label}, 1 thread", from_file, path, y, threads=1)
        serial = 2 * two / one - 1  # Amdahl: two = one * (serial + (1 - serial) / 2)
        print(f"  two threads give {one / two:.2f}x: a serial share of {serial:.1%}", flush=True)
        seconds.append(two)
    print(f"  ten times the samples take {seconds[1] / seconds[0]:.1f} times as long")


def sphere(options):
    sizes = 10_000 // options.shrink, 100_000 // options.shrink
    few, many = (report(options, f"500 signals on Sphere({n:,})", on_sphere, n) for n in sizes)
    print(f"  ten times the nodes take {many / few:.1f} times as long")


def steps(options):
    for n_steps in 100_000 // options.shrink, 1_000_000 // options.shrink:
        report(options, f"HaarWords, one series of {n_steps:,} steps", words_of_one_series, n_steps)
        report(options, f"classifier, 16 series of {n_steps:,} steps", long_series, n_steps)


def grid(options):
    for name in ON_GRIDS:
        for n_samples, side in GRID_SIZES:
            size = max(n_samples // options.shrink, 20), int(side / options.shrink**0.5)
            report(options, f"{name}, {size[0]:,} x {size[1] ** 2:,}", on_grid, name, *size)


def graphs(options):
    sizes = (max(1000, n // options.shrink) for n in (10_000, 100_000))
    few, many = (report(options, f"HaarWords, {n:,} graphs", words_of_graphs, n) for n in sizes)
    print(f"  ten times the graphs take {many / few:.1f} times as long")


GROUPS = {group.__name__: group for group in (samples, sphere, steps, grid, graphs)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--gigabytes", type=float, default=8, help="the cap on each process")
    parser.add_argument("--shrink", type=int, default=1, help="divide sizes by this, for a trial")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group is called {min(unknown)!r}")
    for name in options.groups or GROUPS:
        GROUPS[name](options)


if __name__ == "__main__":
    from benchmarks import scaling  # workers find a function by the name of its module

    scaling.main()
