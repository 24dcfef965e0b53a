"""Pooled scattering beside Kymatio and PyGSP, and geometry recovery beside Isomap.

Kymatio computes another transform, with Morlet wavelets and 3,969 coefficients to our 3,300, and
here on its NumPy front end, which uses one thread. So the time of each is given beside the accuracy
that it reaches through the same learner.
"""

import numpy as np
import pytest
from sklearn.manifold import Isomap
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import graphhaar as gh
from benchmarks.experiments.meshes import load_mesh
from benchmarks.test_scattering import (
    OURS,
    as_floats,
    each_dtype,
    each_of,
    each_size,
    each_thread_count,
    label_of,
    measure,
)
from graphhaar.graphs import as_arrays


def fitted_transform(who, X):
    if who == OURS:
        return gh.PooledHaarScattering(gh.Grid(28, 28)).fit(X).transform
    # The package's own front end imports a function that recent SciPy lacks.
    frontend = pytest.importorskip("kymatio.scattering2d.frontend.numpy_frontend")
    scattering = frontend.ScatteringNumPy2D(J=2, shape=(28, 28))
    return lambda X: scattering(as_floats(X).reshape(-1, 28, 28)).reshape(len(X), -1)


@each_of("kymatio")
@each_thread_count
@each_dtype
@each_size
def test_transform(benchmark, size, dtype, threads, who):
    X = gh.datasets.load_mnist()[0][: 16 if size == "small" else 1000].astype(dtype)
    label = label_of("PooledHaarScattering.transform", X)
    transform = fitted_transform(who, X)
    coefficients = measure(benchmark, who, label, threads, lambda: transform(X))
    assert coefficients.shape[1] == (3300 if who == OURS else 3969)


@each_of("kymatio")
@pytest.mark.parametrize("n_train", [300, 3000])
def test_accuracy_through_one_learner(capsys, n_train, who):
    """A Gaussian SVM on coefficients standardised or not, as the training digits decide."""
    X, y = gh.datasets.load_mnist()
    transform = fitted_transform(who, X[:n_train])
    learner = Pipeline([("scale", "passthrough"), ("svm", gh.GaussianSVC(C=10))])
    search = GridSearchCV(learner, {"scale": ["passthrough", StandardScaler()]}, cv=3)
    accuracy = search.fit(transform(X[:n_train]), y[:n_train]).score(transform(X[3000:]), y[3000:])
    with capsys.disabled():
        print(f"\n{who}, trained on {n_train:,} digits: {accuracy:.2%} of 2,000 others")
    assert accuracy > 0.85


@each_of("PyGSP")
@pytest.mark.parametrize("name", ["fsaverage5", "bunny"])
def test_transform_on_a_mesh(benchmark, name, who):
    """PyGSP gives one order of wavelets, unpooled, at as many scales, in float64 as it must."""
    graph = as_arrays(load_mesh(name))
    X = np.random.default_rng(0).normal(size=(32, graph.n_nodes))
    pooled = gh.PooledHaarScattering(graph).fit(X)
    transform = pooled.transform
    if who == "PyGSP":
        pygsp = pytest.importorskip("pygsp")
        theirs = pygsp.graphs.Graph(graph.adjacency())
        theirs.estimate_lmax()
        bank = pygsp.filters.MexicanHat(theirs, Nf=pooled.depth_)

        def transform(X):
            return bank.filter(X.T, method="chebyshev").swapaxes(0, 1)

    label = label_of("PooledHaarScattering.transform on a mesh", X)
    assert len(measure(benchmark, who, label, "one", lambda: transform(X))) == len(X)


@each_of("Isomap")
@each_size
def test_learn_graph(benchmark, size, who):
    X, _ = gh.Sphere(512 if size == "small" else 4096).sample_mnist(4000, rotation="uniform")
    calls = {
        OURS: lambda: gh.learn_graph(X),
        "Isomap": lambda: Isomap(n_neighbors=8, n_components=3).fit_transform(X.T),
    }
    assert len(measure(benchmark, who, label_of("learn_graph", X), "all", calls[who])) == X.shape[1]
