"""The Gaussian SVM, fit and predict, beside libsvm and Intel's oneDAL.

Every solver gets the same number of rounds, and the peers as large a kernel cache as we may use.
libsvm runs on one thread, and computes in float64 where we mostly use float32.
"""

from functools import cache

import numpy as np
import pytest
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks.support.correlated_features import digit_features
from graphhaar.datasets import load_mnist
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.svm.pairs import _ALL_PAIRS_VALUES

PEERS = {"scikit-learn": "sklearn.svm", "scikit-learn-intelex": "sklearnex.svm"}
CACHE_MB = 4 * _ALL_PAIRS_VALUES // 2**20


@cache
def selected_features():
    X, y = digit_features(30_000, 3_000)
    selection = OrthogonalLeastSquares(500).fit(X[:20_000], y[:20_000])
    return normalize(selection.transform(X)), y, 1.0


def selected_features_float64():
    X, y, gamma = selected_features()
    return X.astype(np.float64), y, gamma


def pixels():
    return *load_mnist("bundled"), 4e-7


def noisy_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(15_000, 10))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + 0.5 * rng.normal(size=len(X)) > 0, 0.1


def many_classes():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 100
    return 0.4 * rng.normal(size=(100, 100))[y] + rng.normal(size=(3000, 100)), y, 0.01


CASES = {
    "20,000 + 10,000 x 500": (selected_features, 20_000, 10_000, None),
    "4,000 + 2,000 x 500, one thread": (selected_features, 4_000, 2_000, 1),
    "4,000 + 2,000 x 500, float64": (selected_features_float64, 4_000, 2_000, None),
    "4,000 + 1,000 x 784, uint8": (pixels, 4_000, 1_000, None),
    "10,000 + 5,000 x 10, two noisy classes": (noisy_table, 10_000, 5_000, None),
    "2,000 + 1,000 x 100, 100 classes": (many_classes, 2_000, 1_000, None),
    "100 + 50 x 500": (selected_features, 100, 50, None),
}


@pytest.mark.parametrize("who", ["graphhaar", *PEERS])
@pytest.mark.parametrize("case", CASES)
def test_fit_and_predict(benchmark, case, who):
    make, n_train, n_test, n_jobs = CASES[case]
    X, y, gamma = make()
    benchmark.group = f"GaussianSVC fit + predict, {case}"
    benchmark.extra_info["who"] = who

    def fit_and_predict(model):
        return model.fit(X[:n_train], y[:n_train]).predict(X[n_train : n_train + n_test])

    ours = GaussianSVC(C=4, gamma=gamma, n_jobs=n_jobs)
    expected = fit_and_predict(ours)  # compiles, too
    model = ours
    if who in PEERS:
        model = pytest.importorskip(PEERS[who]).SVC(C=4, gamma=gamma, cache_size=CACHE_MB)
    if who == "scikit-learn-intelex":
        model.n_jobs = n_jobs
    rounds = 20 if n_train < 1000 else 3
    with threadpool_limits(n_jobs):
        predicted = benchmark.pedantic(fit_and_predict, (model,), rounds=rounds)
    benchmark.extra_info["agreement"] = np.mean(predicted == expected)
    assert benchmark.extra_info["agreement"] >= 0.999
