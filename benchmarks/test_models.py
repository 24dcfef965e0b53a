"""Whole models: the classifier, saving and loading, and the analysis of what was learned."""

import pickle
from functools import cache

import numpy as np
import pytest
from scipy.spatial import procrustes
from sklearn.inspection import permutation_importance
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import graphhaar as gh
from benchmarks.test_scattering import (
    OURS,
    digits,
    each_of,
    each_size,
    label_of,
    measure,
    noise,
    numpy_scatter,
    random_partition,
)


def split_digits(size):
    X = digits(size, "uint8")
    y = gh.datasets.load_mnist()[1][: len(X)]
    return train_test_split(X, y, test_size=0.2, random_state=0, stratify=y)


@cache
def fitted(size):
    """A model, and the digits that were kept from it."""
    X, X_new, y, y_new = split_digits(size)
    return gh.HaarScatteringClassifier().fit(X, y), X_new, y_new


@each_of("SVC on the pixels")
@each_size
def test_classifier(benchmark, size, who):
    """A yardstick, not a rival: the pixels are only one of the views that ours weighs."""
    X, X_new, y, y_new = split_digits(size)
    model = gh.HaarScatteringClassifier() if who == OURS else SVC(C=10)
    label = label_of("classifier fit + predict", X)
    accuracy = measure(benchmark, who, label, "all", lambda: model.fit(X, y).score(X_new, y_new))
    benchmark.extra_info["held-out accuracy"] = accuracy
    assert accuracy > (0.7 if size == "small" else 0.93)


@each_of("pickle")
@each_size
def test_save_and_load(benchmark, tmp_path, size, who):
    (model, X, _), path = fitted(size), tmp_path / "model.npz"

    def round_trip():
        if who == OURS:
            gh.save(model, path)
            return gh.load(path)
        path.write_bytes(pickle.dumps(model))
        return pickle.loads(path.read_bytes())

    loaded = measure(benchmark, who, f"save + load, {size} model", "all", round_trip)
    assert (loaded.predict(X[:50]) == model.predict(X[:50])).all()


@each_of("scikit-learn")
def test_node_importance(benchmark, who):
    model, X, y = fitted("small")
    calls = {
        OURS: lambda: gh.analysis.node_importance(model, X, y),
        "scikit-learn": lambda: permutation_importance(model, X, y, n_repeats=1).importances_mean,
    }
    assert len(measure(benchmark, who, label_of("node_importance", X), "all", calls[who])) == 196


@each_of("numpy")
@each_size
def test_energy_by_order(benchmark, size, who):
    X = noise((100, 128) if size == "small" else (10_000, 1024), "float32")
    partition, orders = random_partition(X.shape[1]), np.bitwise_count(np.arange(X.shape[1]) % 64)

    def with_numpy():
        energies = np.bincount(orders, np.square(numpy_scatter(X, partition)).sum(axis=0))
        return energies / energies.sum()

    calls = {OURS: lambda: gh.analysis.energy_by_order(X, partition), "numpy": with_numpy}
    shares = measure(benchmark, who, label_of("energy_by_order", X), "all", calls[who])
    assert shares == pytest.approx(with_numpy(), abs=1e-4)


@each_of("scipy")
@pytest.mark.parametrize("side", [16, 128])
def test_position_error(benchmark, side, who):
    grid = gh.Grid(side, side)

    def with_scipy():
        first, second, _ = procrustes(*([p for _, p in grid.nodes(data="pos")] for _ in range(2)))
        return np.linalg.norm(first - second, axis=1)

    calls = {OURS: lambda: gh.analysis.position_error(grid, grid), "scipy": with_scipy}
    errors = measure(benchmark, who, f"position_error {side**2:,} nodes", "one", calls[who])
    assert errors.max() < 1e-9
