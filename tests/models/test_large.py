"""Each way to fit many samples, reached with few by lowering the limits."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import graphhaar as gh
from graphhaar.models.blend import sizes
from tests.simulated import (
    ignores_doubts,
    lower_limits,
    padded,
    recordings,
    shortened,
    table,
    waves,
    with_gaps,
)

Classifier = gh.HaarScatteringClassifier


@pytest.fixture(params=["refitted", "svm", "sums"])
def regime(request, monkeypatch):
    lower_limits(monkeypatch, request.param)
    return request.param


def rings(n_samples, seed=0):
    """Three classes that no straight line separates."""
    random, y = np.random.default_rng(seed), np.arange(n_samples) % 3
    X = random.normal(size=(n_samples, 2))
    radii = (1 + y + random.normal(0, 0.1, n_samples)) / np.hypot(*X.T)
    return X * radii[:, None], np.array(["inner", "middle", "outer"])[y]


def ragged(n_samples, seed=0):
    X, y = waves(n_samples, seed=seed)
    return padded(shortened(with_gaps(X, 0.03), 30)), y


@pytest.mark.parametrize("make", [table, rings, ragged, recordings])
def test_classes_are_learned_and_calibrated(regime, make):
    model, (X, y) = Classifier().fit(*make(500)), make(300, seed=1)
    assert model.score(X, y) > 0.92
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.1)
    assert "500" in model.summary()
    if make is rings:
        assert any("SVM" in each.learner.description for each in model.members_) == (
            regime != "refitted"
        )


def test_numbers_are_learned(regime, random):
    X = random.uniform(-2, 2, (800, 3))
    y = np.column_stack([np.sin(2 * X[:, 0]), 100 + X[:, 1] * X[:, 2]])
    assert gh.HaarScatteringRegressor().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.9


@ignores_doubts
def test_a_class_of_one_sample_and_a_glitch_outside_the_subsample_do_no_harm(regime):
    X, y = table(600)
    X[301, 4], X[302, 0], y[302] = -99999, -8, 2
    model = Classifier().fit(X, y)
    assert model.predict_proba(X).shape == (600, 3)
    assert model.score(*table(300, seed=1)) > 0.92


def test_groups_are_held_out_together(regime, random):
    groups = np.tile(np.arange(300), 4)
    X, y = random.normal(size=(300, 9))[groups] + random.normal(0, 0.01, (1200, 9)), groups % 2
    model = Classifier().fit(X, y, groups)
    assert model.training_.score < 0.8
    assert model.predict_proba(random.normal(size=(200, 9))).max(axis=1).mean() < 0.7


def test_class_weight_moves_the_boundary(regime, random):
    y = np.arange(1000) % 10 == 0
    X = random.normal(size=(1000, 3)) + 0.7 * y[:, None]
    shares = [Classifier(class_weight=w).fit(X, y).predict(X).mean() for w in (None, "balanced")]
    assert shares[0] < 0.1 < shares[1]


@pytest.mark.parametrize("make", [rings, waves])
def test_threads_and_a_mapped_file_change_nothing(regime, make, tmp_path):
    X, y = make(400)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    expected = Classifier(n_jobs=1).fit(X, y).predict_proba(X)
    assert_array_equal(Classifier(n_jobs=3).fit(mapped, y).predict_proba(mapped), expected)


def test_a_mapped_file_is_never_held_whole(monkeypatch, tmp_path):
    lower_limits(monkeypatch, "sums")
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", float, (600_000, 30))
    X[:], y = table(*X.shape)
    model = Classifier(n_jobs=1).fit(X[:400], y[:400])  # compile outside the measurement
    tracemalloc.start()
    accuracy = model.fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.95
    assert peak < X.nbytes


def test_groups_that_each_hold_one_class_are_learned(regime):
    X, y = table(1200)
    subjects = 5 * y + np.arange(1200) // 2 % 5
    assert Classifier().fit(X, y, subjects).score(*table(300, seed=1)) > 0.92


def test_very_many_classes_are_tried_on_some_and_all_are_learned(random, monkeypatch):
    monkeypatch.setattr(sizes, "TRIED", 100)
    monkeypatch.setattr(sizes, "MANY_CLASSES", 50)
    monkeypatch.setattr(sizes, "EXACT", 400)
    y = np.arange(800) % 100
    X = random.normal(size=(100, 16))[y] + random.normal(0, 0.3, (800, 16))
    model = Classifier().fit(X[:600], y[:600])
    assert model.svm_ is None
    assert model.score(X[600:], y[600:]) > 0.97


def test_overlapping_windows_do_not_flatter_the_score_of_a_refit(random, monkeypatch):
    """Each class is one run of noise, so a stretch says nothing of a distant one."""
    lower_limits(monkeypatch, "sums")
    runs = np.lib.stride_tricks.sliding_window_view(random.normal(size=(8, 6, 70)), 8, axis=2)
    X, y = runs.mean(axis=3).transpose(0, 2, 1).reshape(-1, 6), np.repeat(np.arange(8), 63)
    assert Classifier().fit(X, y).training_.score < 0.35  # chance is 0.125
