"""Digits, photographs and digits on a sphere. Like every loader, these yield a task's splits."""

import graphhaar as gh
from benchmarks.experiments.splits import QUICK_SAMPLES, Split


def digits(settings):
    X, y = gh.datasets.load_mnist("bundled")
    yield Split.of(X, y, slice(4000), slice(4000, None), gh.Grid(28, 28))


def mnist(settings, n_train=None):
    X, y = gh.datasets.load_mnist("train")
    yield Split(X[:n_train], y[:n_train], *gh.datasets.load_mnist("test"), gh.Grid(28, 28))


def cifar(settings, n_classes):
    load = getattr(gh.datasets, f"load_cifar{n_classes}")
    yield Split(*load("train"), *load("test"), gh.Grid(32, 32))


def sphere(settings, rotation):
    graph, n_samples = gh.Sphere(4096), QUICK_SAMPLES if settings.quick else None
    train = graph.sample_mnist(n_samples, rotation, "train", 2 * settings.seed)
    test = graph.sample_mnist(n_samples, rotation, "test", 2 * settings.seed + 1)
    yield Split(*train, *test, graph)


def scrambled(settings, load):
    return (split.scrambled(settings.seed) for split in load(settings))
