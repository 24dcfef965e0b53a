"""The rows of the results tables: a task, which is data and perhaps its graph, and a method."""

from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import graphhaar as gh

TRANSFORM_COUNTS = [1, 2, 5, 10, 20, 40]


def load_task(task, seed, validation=False, n_samples=None):
    """Return (X, y) to train on, (X, y) to score on, and the graph if the task gives it."""
    data, _, geometry = task.rpartition("-")
    (train, test), graph = _load(data, seed, n_samples or None)
    if validation:
        cut = len(train[0]) * 5 // 6
        train, test = [part[:cut] for part in train], [part[cut:] for part in train]
    if geometry != "scrambled":
        return train, test, graph
    order = np.random.default_rng(seed).permutation(len(graph))
    return *((X.take(order, axis=1), y) for X, y in (train, test)), None


def _load(data, seed, n_samples):
    subsets = ["train", "test"]
    if data == "digits":
        X, y = gh.datasets.load_mnist("bundled")
        return [(X[:4000][:n_samples], y[:4000][:n_samples]), (X[4000:], y[4000:])], gh.Grid(28, 28)
    if data.startswith("sphere"):
        sphere, rotation = gh.Sphere(4096), data.removeprefix("sphere-")
        draw = partial(sphere.sample_mnist, n_samples, rotation)
        return [draw(subset, 2 * seed + index) for index, subset in enumerate(subsets)], sphere
    parts = map(getattr(gh.datasets, f"load_{data}"), subsets)
    side = 28 if data == "mnist" else 32
    return [(X[:n_samples], y[:n_samples]) for X, y in parts], gh.Grid(side, side)


class PaperClassifier(gh.HaarScatteringClassifier):
    """Colour images are scattered as Y, U and V."""

    def fit(self, X, y):
        return super().fit(self._as_yuv(X), y)

    def predict(self, X):
        return super().predict(self._as_yuv(X))

    @staticmethod
    def _as_yuv(X):
        return gh.datasets.rgb_to_yuv(X) if X.ndim == 3 else X


def paper(scattering, n_components=1000):
    """The paper's pipeline: scattering, OLS, unit norm, and a Gaussian SVM; nothing is searched."""
    fixed = {"standardize": False, "normalize": True, "C": 4.0, "gamma": 1.0}
    return lambda graph: PaperClassifier(graph, scattering, n_components, **fixed)


def structured(depth, n_transforms, n_components=1000, max_order=4, **pairing):
    return paper(gh.HaarScattering(None, depth, max_order, n_transforms, **pairing), n_components)


# On MNIST, small sets and order 1 did best on a validation split.
shallow = partial(structured, 4, max_order=1)


def free(depth, n_transforms):
    return paper(gh.FreeHaarScattering(depth, n_transforms))


# 8 x 8 blocks in four orientations; the coefficients of shifted blocks are averaged.
blocks = paper(gh.PooledHaarScattering(None, 6, 4, n_rotations=4, window=4, square_root=False))

ROWS = {
    "digits-scrambled/default": gh.HaarScatteringClassifier,
    "mnist-grid/default": gh.HaarScatteringClassifier,
    "mnist-grid/blocks": blocks,
    "mnist-scrambled/default": gh.HaarScatteringClassifier,
    "mnist-scrambled/structured": shallow(50),
    "mnist-scrambled/free": free(7, 20),
    "mnist-scrambled/structured-J6-M500": structured(6, 40, 500),
    "mnist-scrambled/structured-T10-mixed": shallow(10, criterion="mixed"),
    "mnist-scrambled/structured-T10-greedy": shallow(10, method="greedy"),
    **{f"mnist-scrambled/structured-T{count}": shallow(count) for count in TRANSFORM_COUNTS},
}
for colour, n_free in ("cifar10", 20), ("cifar100", 10):
    ROWS[f"{colour}-grid/default"] = gh.HaarScatteringClassifier
    ROWS[f"{colour}-grid/blocks"] = blocks
    ROWS[f"{colour}-scrambled/default"] = gh.HaarScatteringClassifier
    ROWS[f"{colour}-scrambled/structured"] = structured(7, 10)
    ROWS[f"{colour}-scrambled/free"] = free(6, n_free)
for sphere in "sphere-small", "sphere-uniform":
    ROWS[f"{sphere}-graph/default"] = gh.HaarScatteringClassifier
    ROWS[f"{sphere}-scrambled/default"] = gh.HaarScatteringClassifier
    ROWS[f"{sphere}-scrambled/structured"] = structured(8, 10)
    ROWS[f"{sphere}-scrambled/free"] = free(8, 10)
    ROWS[f"{sphere}-scrambled/nearest"] = lambda graph: KNeighborsClassifier(1)
