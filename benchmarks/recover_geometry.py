"""How well and how fast learn_graph finds the geometry behind shuffled columns.

    python -m benchmarks.recover_geometry [GROUP ...] [--series FILE]

The groups are mnist, cifar10, sphere, images, fields, curves and none. The first four read the
full training sets: from GRAPHHAAR_DATA, the user's cache, or a download. --series adds a file of
time series, one a line with the label first, as in the UCR archive.
"""

import argparse
import time

import networkx as nx
import numpy as np
from scipy import ndimage
from sklearn import datasets

import graphhaar as gh
from graphhaar.analysis import edge_scores, position_error
from tests.geometry.signal_families import garments, gaussian_field, on_grid


def mnist(rng):
    yield "MNIST, 4,000 bundled", gh.datasets.load_mnist()[0][:4000], gh.Grid(28, 28)
    digits = gh.datasets.load_mnist("train")[0]
    for n_samples in (300, 10_000, 60_000):
        yield f"MNIST, {n_samples:,}", digits[:n_samples], gh.Grid(28, 28)


def cifar10(rng):
    photos = gh.datasets.load_cifar10("train")[0]
    yield "CIFAR-10, RGB, 200", photos[:200], gh.Grid(32, 32)
    yield "CIFAR-10, RGB, 50,000", photos, gh.Grid(32, 32)
    yield "CIFAR-10, YUV, 50,000", gh.datasets.rgb_to_yuv(photos), gh.Grid(32, 32)


def sphere(rng):
    graph = gh.Sphere(4096)
    for rotation in ("uniform", "small"):
        for n_samples in (4000, 54_000):
            signals, _ = graph.sample_mnist(n_samples, rotation, "train")
            yield f"Sphere digits, {rotation} rotations, {n_samples:,}", signals, graph


def images(rng):
    digits = gh.datasets.load_mnist("train")[0][-4000:].reshape(-1, 28, 28)
    photos = gh.datasets.load_cifar10("train")[0][-4000:].mean(axis=2).reshape(-1, 32, 32)

    def resized(pictures, *shape):
        return ndimage.zoom(pictures, (1, *np.divide(shape, pictures.shape[1:])), order=1)

    wide = resized(photos, 64, 64)
    for name, pictures in {
        "scikit-learn's 8 x 8 digits": datasets.load_digits().images,
        "MNIST averaged to 7 x 7": digits.reshape(-1, 7, 4, 7, 4).mean(axis=(2, 4)),
        "MNIST averaged to 14 x 14": digits.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)),
        "MNIST enlarged to 56 x 56": resized(digits, 56, 56),
        "MNIST stretched to 20 x 48": resized(digits, 20, 48),
        "MNIST in black and white": digits > 127,
        "MNIST with noise of 50 levels": digits + rng.normal(0, 50, digits.shape),
        "Grey CIFAR-10 with noise of 40 levels": photos + rng.normal(0, 40, photos.shape),
        "Grey CIFAR-10 enlarged to 64 x 64": wide,
        "20 x 48 crops of those": wide[:, 10:30, 8:56],
        "Symmetric silhouettes, 28 x 28": garments(photos[:, 2:30, 2:30], rng),
    }.items():
        yield name, *on_grid(pictures)


def fields(rng):
    square = gh.graph_from_coordinates(rng.random((1000, 2)))
    for length in (0.02, 0.04, 0.1, 0.4):
        yield f"Unit square, length {length}", *gaussian_field(square, length, 2000, rng)
    yield "Unit square, rough", *gaussian_field(square, 0.2, 2000, rng, power=1)
    yield "Unit square, 150 noisy samples", *gaussian_field(square, 0.1, 150, rng, noise=0.3)
    signals, _ = gaussian_field(square, 0.1, 2000, rng, noise=0.1)
    signals = signals * 10 ** rng.uniform(-3, 3, 1000) + rng.normal(0, 1e4, 1000)
    signals[:, :20], signals[:, 20:40] = 7, signals[:, 40:60]
    yield "Unit square; offsets, scales, 20 constants, 20 duplicates", signals, square
    for length in (0.1, 0.3, 0.8):
        yield f"Sphere, length {length}", *gaussian_field(gh.Sphere(1000), length, 2000, rng)


def curves(rng):
    ring = gh.Ring(256)
    yield "Ring, correlations 1, 0.44, 0.06; 200 samples", ring.sample_gaussian(200), ring
    yield "Ring, smooth and noisy", *gaussian_field(ring, 0.2, 500, rng, noise=0.3)
    yield "Random walks", rng.standard_normal((200, 300)).cumsum(axis=1), gh.Path(300)


def none(rng):
    yield "Noise", rng.standard_normal((1000, 1000)), None
    yield "Wine", datasets.load_wine().data, None
    yield "Breast cancer", datasets.load_breast_cancer().data, None
    yield "One-hot columns", np.eye(10)[rng.integers(10, size=(1000, 20))].reshape(1000, -1), None
    for n_factors in (2, 3, 8):
        mixed = rng.standard_normal((1000, n_factors)) @ rng.standard_normal((n_factors, 300))
        yield f"{n_factors} latent factors", mixed + rng.normal(0, 0.3, mixed.shape), None
    volume = gh.graph_from_coordinates(rng.random((1000, 3)))
    yield "Field in a cube", gaussian_field(volume, 0.15, 2000, rng)[0], None


def report(name, signals, true, rng):
    order = rng.permutation(signals.shape[1])
    signals = np.take(signals, order, axis=1)
    start = time.perf_counter()
    learned = gh.learn_graph(signals)
    seconds = time.perf_counter() - start
    cells = [name, learned.graph["layout"] or "none", "", "", "", "", f"{seconds:.1f}"]
    if learned.graph["layout"] and true is not None:
        learned = nx.relabel_nodes(learned, dict(enumerate(order.tolist())))
        varies = (signals != signals[0]).reshape(*signals.shape[:2], -1).any(axis=(0, 2))
        errors = position_error(learned, true)
        median, high = np.nanquantile(errors, [0.5, 0.9])
        precision, recall = edge_scores(learned, true, varies[np.argsort(order)])
        cells[2:6] = (
            f"{learned.graph['fit']:.2f}",
            f"{np.isfinite(errors).sum()} / {varies.sum()}",
            f"{median:.3f}, {high:.3f}",
            f"{precision:.2f}, {recall:.2f}",
        )
    print("|", " | ".join(cells), "|", flush=True)


def main():
    groups = {f.__name__: f for f in (mnist, cifar10, sphere, images, fields, curves, none)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--series", metavar="FILE")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - groups.keys():
        parser.error(f"unknown group {min(unknown)!r}")

    gh.learn_graph(datasets.load_digits().data)  # compiles the kernels
    print("| Signals | Layout | Fit | Placed / varying | Error | Precision, recall | Seconds |")
    print("|---" * 7 + "|")
    for name in arguments.groups or groups:
        rng = np.random.default_rng(0)
        for case in groups[name](rng):
            report(*case, rng)
    if arguments.series:
        series = np.loadtxt(arguments.series)[:, 1:]
        report("Time series", series, gh.Path(series.shape[1]), np.random.default_rng(0))


if __name__ == "__main__":
    main()
