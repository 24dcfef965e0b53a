"""Connectivity by level of partitions learned without the graph, beside the paper's figures.

    python -m benchmarks.connectivity [ring] [mnist] [cifar10] [sphere-small] [sphere-uniform]

All but the ring read the full training sets: from GRAPHHAAR_DATA, the user's cache, or a download.
"""

import argparse
import itertools
from functools import partial
from typing import NamedTuple

import numpy as np

import graphhaar as gh
from graphhaar.analysis import count_connected
from graphhaar.graphs import as_arrays


class Case(NamedTuple):
    description: str
    signals: np.ndarray
    graphs: dict  # the true graphs, by name
    active: np.ndarray
    depth: int
    paper: tuple = ()


def ring(n_samples):
    graph = gh.Ring(256)
    description = "a Gaussian process with the correlations 1, 0.44, 0.06"
    return Case(description, graph.sample_gaussian(n_samples), {"ring": graph}, np.ones(256), 5)


def mnist(n_samples):
    images = gh.datasets.load_mnist("train")[0][:n_samples]
    return Case(
        "the first MNIST training images; active: pixels lit in over 1% of them",
        images,
        {"8 neighbours": gh.Grid(28, 28, diagonal=True)},
        active=(images > 0).mean(axis=0) > 0.01,
        depth=5,
        paper=(100, 100, 100, 85, 67),
    )


def cifar10(n_samples):
    images = gh.datasets.load_cifar10("train")[0][:n_samples]
    return Case(
        "the brightness (Y) of the first CIFAR-10 training images",
        gh.datasets.rgb_to_yuv(images)[:, :, 0],
        {"8 neighbours": gh.Grid(32, 32, diagonal=True)},
        active=np.ones(1024),
        depth=7,
        paper=("~100", "~100", "~100", "~100", 98, 93, 83),
    )


def sphere(rotation, n_samples):
    graphs = {"n_neighbors=8": gh.Sphere(4096), "radius=0.1": gh.Sphere(4096, radius=0.1)}
    signals, _ = gh.Sphere(4096).sample_mnist(n_samples, rotation, subset="train")
    energy = np.square(signals).sum(axis=0)
    return Case(
        f"the first MNIST training digits with {rotation} rotations; "
        "active: the 70% of points with most energy, if they have any",
        signals,
        graphs,
        active=energy > np.quantile(energy, 0.3),
        depth=4,
        paper=(">90",) * 4,
    )


CASES = {
    "ring": ring,
    "mnist": mnist,
    "cifar10": cifar10,
    "sphere-small": partial(sphere, "small"),
    "sphere-uniform": partial(sphere, "uniform"),
}


def report(name, case, seed):
    (n_samples, n_nodes), n_active = case.signals.shape, np.count_nonzero(case.active)
    print(f"\n{name}: {case.description}")
    print(f"{n_samples:,} signals, {n_nodes:,} scrambled nodes, {n_active:,} active")
    print_row("% connected (sets counted), level", range(1, case.depth + 1))
    if case.paper:
        print_row("paper", case.paper)

    # Scrambled, so that ties broken by column order cannot reveal the geometry.
    order = np.random.default_rng(seed).permutation(n_nodes)
    signals, active = case.signals[:, order], case.active[order].astype(bool)
    graphs = {
        label: as_arrays(graph).take(order).adjacency() for label, graph in case.graphs.items()
    }
    for criterion, method in itertools.product(["l1", "mixed"], ["exact", "greedy"]):
        partition = gh.learn_partition(signals, case.depth, criterion=criterion, method=method)
        for label, graph in graphs.items():
            counts = count_connected(partition, graph, active)[1:]
            cells = [
                f"{100 * good / total:.1f} ({total})" if total else "-" for good, total in counts
            ]
            print_row(f"{criterion}, {method}, {label}", cells)


def print_row(label, cells):
    print(f"{label:<34}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--samples", type=int, default=6000, help="signals to learn from")
    parser.add_argument("--seed", type=int, default=0, help="of the scrambling")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"unknown case {unknown.pop()!r}; choose from {', '.join(CASES)}")
    for name in options.cases or CASES:
        report(name, CASES[name](options.samples), options.seed)


if __name__ == "__main__":
    main()
