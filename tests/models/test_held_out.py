"""A model never judges itself on the twins of its training samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, TimeSeriesSplit

import graphhaar as gh
from tests.simulated import lower_limits, table, waves

Classifier = gh.HaarScatteringClassifier


def best_score(model):
    return max(model.cv_results_["mean_test_score"])


@pytest.mark.parametrize("settings", [{}, {"scattering": None}], ids=["blend", "pipeline"])
def test_groups_and_cv_decide_what_is_held_out(random, settings):
    """The label is a property of the group, so only a leak can predict it."""
    groups = random.permutation(np.tile(np.arange(40), 5))
    X, y = random.normal(size=(40, 9))[groups] + random.normal(0, 0.01, (200, 9)), groups % 2

    def score(cv=None, groups=None):
        return best_score(Classifier(cv=cv, **settings).fit(X, y, groups))

    assert score() > 0.95
    assert score(groups=[f"subject {each}" for each in groups]) < 0.75
    assert score(4, groups) < 0.75
    assert score(GroupKFold(4), groups) < 0.75
    assert score(PredefinedSplit(groups // 10)) < 0.75
    assert score(list(GroupKFold(3).split(X, y, groups))) < 0.75


@pytest.mark.parametrize("cv", [3, KFold(3), TimeSeriesSplit(3)], ids=repr)
def test_any_splitter_gives_a_good_model(cv):
    model = Classifier(cv=cv).fit(*table(120))
    assert best_score(model) > 0.9
    assert model.score(*table(200, seed=1)) > 0.92


def test_groups_that_are_the_classes_still_give_a_good_model():
    X, y = table(120)
    assert Classifier().fit(X, y, groups=y).score(*table(200, seed=1)) > 0.9


@pytest.mark.parametrize("make", [table, waves])
def test_rows_given_three_times_count_as_given_once(make):
    (X, y), (unseen, _) = make(200), make(100, seed=1)
    once, thrice = (Classifier().fit(X.repeat(n, axis=0), y.repeat(n)) for n in (1, 3))
    assert_allclose(thrice.predict_proba(unseen), once.predict_proba(unseen), atol=0.02)
    assert "400 repeated" in thrice.summary()


def test_copies_do_not_vouch_for_each_other(random):
    rows = random.integers(100, size=400)
    X, y = random.normal(size=(100, 9))[rows], rows % 2
    assert best_score(Classifier().fit(X, y)) < 0.7


def test_rows_that_are_equal_by_chance_all_count(random):
    X = random.integers(2, size=(1000, 2))
    y = random.random(1000) < np.where(X[:, 0], 0.8, 0.2)
    assert_allclose(
        Classifier().fit(X, y).predict_proba([[0, 0], [1, 1]])[:, 1], [0.2, 0.8], 0, 0.07
    )


def test_overlapping_windows_leave_together(random):
    """Each class is a stretch of the same noise, so only the overlap can predict it."""
    streams = random.normal(size=(2, 3, 680))
    windows = np.lib.stride_tricks.sliding_window_view(streams, 48, axis=2)[:, :, ::8]
    X, y = np.concatenate(windows.transpose(0, 2, 1, 3)), np.repeat([0, 1], windows.shape[2])
    model = Classifier().fit(X, y)
    assert "stretches" in model.summary()
    assert best_score(model) < 0.8


def test_independent_samples_in_order_of_class_are_not_taken_for_windows():
    X, y = waves(80)
    assert "stretches" not in Classifier().fit(X[np.argsort(y)], np.sort(y)).summary()


def test_pure_noise_scores_at_chance_and_gets_even_odds(random):
    X, y = random.normal(size=(600, 64)), np.arange(600) % 2
    model = Classifier().fit(X[:400], y[:400])
    assert best_score(model) < 0.6
    assert model.predict_proba(X[400:]).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("groups", [["a", "b", None], [1, 2, np.nan]])
def test_a_missing_group_is_named(random, groups):
    with pytest.raises(ValueError, match="sample 2 has no group"):
        Classifier().fit(random.random((30, 4)), np.arange(30) % 2, groups * 10)


def test_balanced_noise_is_reported_at_chance_and_not_below(random):
    y = np.arange(40) % 2
    models = [gh.HaarScatteringClassifier().fit(random.normal(size=(40, 20)), y) for _ in range(10)]
    scores = np.array([[m.training_.score, *m.cv_results_["mean_test_score"]][:3] for m in models])
    assert scores.min() > 0.2
    assert scores.mean() == pytest.approx(0.5, abs=0.08)
    assert gh.HaarScatteringClassifier().fit(np.ones((40, 3)), y).training_.score == 0.5


def test_copies_with_conflicting_labels_cannot_beat_what_the_rows_allow(random):
    rows, y = random.integers(15, size=80), np.arange(80) % 2
    ceiling = sum(np.bincount(y[rows == row]).max() for row in set(rows)) / 80
    for X in random.normal(size=(15, 48)).cumsum(axis=1)[rows], rows[:, None] >> np.arange(4) & 1:
        assert Classifier().fit(X, y).training_.score <= ceiling


def test_groups_of_one_class_each_leave_in_pairs_and_calibrate(random):
    groups, gaps = np.repeat(np.arange(4), 40), []
    for _ in range(5):
        y = np.concatenate([groups % 2, np.arange(1000) % 2])
        X = random.normal(size=(len(y), 4)) + 0.6 * y[:, None]
        model = Classifier().fit(X[:160], y[:160], groups)
        gaps.append(model.predict_proba(X[160:]).max(axis=1).mean() - model.score(X[160:], y[160:]))
    assert abs(np.mean(gaps)) < 0.05


def test_copies_in_different_groups_do_not_vouch_for_each_other(random):
    rows = random.integers(80, size=320)
    X, groups = random.normal(size=(80, 9))[rows], np.arange(320) % 8
    assert Classifier(C=10.0).fit(X, rows % 2, groups).training_.score < 0.7


def test_given_folds_of_rows_sorted_by_class_do_not_skew_a_large_model(monkeypatch):
    lower_limits(monkeypatch, "svm")
    X, y = table(900)
    order = np.argsort(y, stable=True)
    assert Classifier(cv=KFold(3)).fit(X[order], y[order]).score(*table(500, seed=1)) > 0.93
