"""Pooled scattering beside Kymatio's wavelet scattering, and geometry recovery beside Isomap."""

import numpy as np
import pytest
from sklearn.manifold import Isomap

import graphhaar as gh
from benchmarks.test_scattering import (
    OURS,
    each_dtype,
    each_of,
    each_size,
    each_thread_count,
    label_of,
    measure,
)


@each_of("kymatio")
@each_thread_count
@each_dtype
@each_size
def test_transform(benchmark, size, dtype, threads, who):
    X = gh.datasets.load_mnist()[0][: 16 if size == "small" else 1000].astype(dtype)
    label = label_of("PooledHaarScattering.transform", X)
    if who == OURS:
        transform = gh.PooledHaarScattering(gh.Grid(28, 28)).fit(X).transform
    else:
        # The package's own front end imports a function that recent SciPy lacks.
        frontend = pytest.importorskip("kymatio.scattering2d.frontend.numpy_frontend")
        transform = frontend.ScatteringNumPy2D(J=2, shape=(28, 28))
        X = X.reshape(-1, 28, 28).astype(np.promote_types(dtype, np.float32))
    coefficients = measure(benchmark, who, label, threads, lambda: transform(X))
    assert coefficients.reshape(len(X), -1).shape[1] == (3300 if who == OURS else 3969)


@each_of("Isomap")
@each_size
def test_learn_graph(benchmark, size, who):
    X, _ = gh.Sphere(512 if size == "small" else 4096).sample_mnist(4000, rotation="uniform")
    calls = {
        OURS: lambda: gh.learn_graph(X),
        "Isomap": lambda: Isomap(n_neighbors=8, n_components=3).fit_transform(X.T),
    }
    assert len(measure(benchmark, who, label_of("learn_graph", X), "all", calls[who])) == X.shape[1]
