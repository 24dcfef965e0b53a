"""Sample weights, and targets that are missing or faulty, with every learner."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

import graphhaar as gh
from tests.simulated import lower_limits, table

Classifier, Regressor = gh.HaarScatteringClassifier, gh.HaarScatteringRegressor


@pytest.fixture(params=["tried", "refitted", "svm", "sums"])
def regime(request, monkeypatch):
    if request.param != "tried":
        lower_limits(monkeypatch, request.param)


def test_samples_without_weight_are_not_there(regime, random):
    X, y = table(700)
    weights = 1.0 * (random.random(700) < 0.7)
    spoiled = np.where(weights[:, None], X, 1e6), np.where(weights, y, 2)
    model = Classifier().fit(*spoiled, sample_weight=weights)
    expected = Classifier().fit(X[weights > 0], y[weights > 0]).predict_proba(X)
    assert_allclose(model.predict_proba(X), expected, atol=1e-6)
    assert f"Left out {np.sum(weights == 0)} samples" in model.summary()


@pytest.mark.parametrize("settings", [{}, {"C": 1.0}], ids=["blend", "svm"])
def test_heavy_samples_outvote_light_ones(regime, random, settings):
    X, is_heavy = random.normal(size=(900, 2)), np.arange(900) % 3 == 0
    truth = np.hypot(*X.T) > 1.2
    model = Classifier(**settings)
    model.fit(X, truth == is_heavy, sample_weight=np.where(is_heavy, 20, 1))
    assert model.score(X, truth) > 0.9


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1], "shape"),
        ([1, -1, 1, 1], "negative"),
        ([0] * 4, "zero"),
        ([1, 0, 1, 0], "one class"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        Classifier().fit(np.eye(4), [0, 1, 0, 1], sample_weight=weights)


def test_each_target_is_as_good_as_if_fitted_alone(regime, random):
    X = random.uniform(-2, 2, (1000, 3))
    truth = np.column_stack([X @ [1, 2, 3], np.sin(2 * X[:, 0]), random.normal(size=(1000, 3))])
    y = truth[:600].copy()
    y[:, :2][random.random((600, 2)) < [0.3, 0.5]] = np.nan
    model = Regressor().fit(X[:600], y)
    for target in 0, 1:
        is_known = ~np.isnan(y[:, target])
        alone = Regressor().fit(X[:600][is_known], y[is_known, target])
        together = r2_score(truth[600:, target], model.predict(X[600:])[:, target])
        assert together > max(0.95, alone.score(X[600:], truth[600:, target]) - 0.02)
    assert f"{np.isnan(y).sum()} targets" in model.summary()


@pytest.mark.parametrize(("code", "share"), [(-9999, 0.004), (-200, 0.15), (65535, 0.4)])
def test_a_fault_code_in_the_target_is_a_gap(random, code, share):
    X = random.random((300, 3))
    y, is_down = 1 + X @ [3, 1, 0], np.arange(300) < 300 * share
    with pytest.warns(UserWarning, match=f"y holds {code}"):
        model = Regressor().fit(X, np.where(is_down, code, y))
    assert_allclose(model.predict(X), Regressor().fit(X, np.where(is_down, np.nan, y)).predict(X))
    assert str(code) in model.summary()


@pytest.mark.filterwarnings("error")
def test_a_target_of_zero_far_below_the_rest_is_a_machine_that_is_off(random):
    X = random.random((200, 2))
    y = np.where(X[:, 0] < 0.3, 0, 1000 + X[:, 1])
    assert Regressor().fit(X, y).predict([[0.1, 0.5]]) < 200


def test_validation_scores_only_the_targets_that_are_known(random):
    X = random.normal(size=(100, 3))
    y = np.where(random.random((100, 2)) < 0.3, np.nan, X[:, :2])
    result = gh.validate(Regressor(), X, y)
    assert result.n_samples == np.sum(~np.isnan(y).all(axis=1))
    assert min(result.score, result.means["plain ridge"]) > 0.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("levels", [[0, 1, 2, 5, 100], [1, 10, 1000], [11, 12, 13, 14, 3600]])
def test_a_far_target_that_is_no_code_is_learned(random, levels):
    codes = random.integers(len(levels), size=300)
    X, y = codes[:, None] + random.normal(0, 0.05, (300, 2)), np.array(levels)[codes]
    assert Regressor().fit(X, y).score(X, y) > 0.95


def test_a_target_may_be_known_in_one_group_only(regime, random):
    X, groups = random.normal(size=(1000, 3)), np.arange(1000) // 100
    y = np.column_stack([X[:, 0], np.where(groups == 0, X[:, 1], np.nan)])
    predicted = Regressor().fit(X, y, groups).predict(X)
    assert r2_score(X[:, 0], predicted[:, 0]) > 0.99
    assert r2_score(X[:, 1], predicted[:, 1]) > 0.5


@pytest.mark.parametrize("settings", [{}, {"C": 1.0}], ids=["blend", "svm"])
def test_a_class_without_weight_is_never_predicted(regime, random, settings):
    X = random.normal(size=(700, 2))
    y = np.digitize(np.hypot(*X.T), [0.9, 1.6])
    model = Classifier(class_weight={0: 1, 1: 1, 2: 0}, **settings).fit(X, y)
    assert model.predict_proba(X).shape == (700, 3)
    assert set(model.predict(X)) == {0, 1}


def test_balanced_weights_find_a_rare_class_that_ridge_could_fit_exactly():
    """With as many columns as half the samples, weights alone hardly move the fit."""
    y, recalls = 1 * (np.arange(1060) % 10 == 0), []
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(1060, 30)) + 0.35 * y[:, None]
        model = gh.HaarScatteringClassifier(class_weight="balanced").fit(X[:60], y[:60])
        recalls.append([np.mean(model.predict(X[60:][y[60:] == code]) == code) for code in (0, 1)])
    assert np.mean(recalls) > 0.7
