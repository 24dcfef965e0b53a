"""The default blend on data that is unlike digits."""

import tracemalloc

import numpy as np
from scipy.ndimage import gaussian_filter

import graphhaar as gh
from tests.simulated import lower_limits

Classifier = gh.HaarScatteringClassifier


def test_a_few_textures_are_averaged_over_the_whole_image(random):
    y = np.arange(400) % 2
    X = np.array([gaussian_filter(random.normal(size=(32, 32)), 0.6 + 0.05 * each) for each in y])
    X /= X.std(axis=(1, 2), keepdims=True)
    model = Classifier(gh.Grid(32, 32)).fit(X[:100], y[:100])
    assert model.scattering_.invariant_
    assert model.score(X[100:], y[100:]) > 0.8


def test_digits_are_not_taken_for_textures():
    X, y = gh.datasets.load_mnist()
    tried = Classifier(gh.Grid(28, 28)).fit(X[:100], y[:100]).cv_results_["scattering"]
    assert any("invariant=False" in each for each in tried)
    assert not any("invariant=True" in each for each in tried)


def test_many_images_end_in_scattering_selection_and_the_svm(monkeypatch):
    lower_limits(monkeypatch, "svm")
    X, y = gh.datasets.load_mnist()
    model = Classifier(gh.Grid(28, 28)).fit(X[:2500], y[:2500] % 2)
    assert isinstance(model.scattering_, gh.PooledHaarScattering)
    assert model.ols_ is not None
    assert model.score(X[4000:], y[4000:] % 2) > 0.96


def test_memory_grows_in_proportion_to_many_channels(random):
    def peak(n_channels):
        X, y = random.normal(size=(60, 32, n_channels)), np.arange(60) % 2
        tracemalloc.start()
        model = Classifier(gh.Ring(32), time=False, n_jobs=1).fit(X, y)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert any("pooled" in view for view in model.cv_results_["view"])
        return used

    peak(20)  # compiles
    assert peak(80) < 2.3 * peak(40)


def test_the_chosen_transformer_prints_its_graph_in_brief(random):
    model = Classifier(gh.Ring(24), gh.HaarScattering()).fit(random.random((8, 24)), [0, 1] * 4)
    assert repr(model.scattering_) == "HaarScattering(graph=GraphArrays(n_nodes=24, n_edges=24))"
