"""Probabilities, against the true ones of Gaussian classes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

import graphhaar as gh


def gaussian_classes(random, n_samples, shares, distance):
    y = random.choice(len(shares), n_samples, p=shares)
    X = random.normal(size=(n_samples, 5)) + distance * np.eye(5)[y]
    return X, y, softmax(distance * X[:, : len(shares)] + np.log(shares), axis=1)


@pytest.mark.parametrize("settings", [{}, {"C": 1.0}], ids=["blend", "pipeline"])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.15], [0.25] * 4], ids=str)
@pytest.mark.parametrize("distance", [1, 2.5])
def test_probabilities_are_as_near_the_true_ones_as_a_calibrated_svms(
    random, settings, shares, distance
):
    known = gaussian_classes(random, 600, shares, distance)[:2]
    model = gh.HaarScatteringClassifier(**settings).fit(*known)
    platt = CalibratedClassifierCV(SVC(), ensemble=False).fit(*known)
    X, y, truth = gaussian_classes(random, 3000, shares, distance)
    found = model.predict_proba(X)
    assert_allclose(found.sum(axis=1), 1)
    assert_array_equal(found.argmax(axis=1), model.predict(X))
    assert abs(found - truth).mean() < abs(platt.predict_proba(X) - truth).mean() + 0.015
    assert found.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.05)


def test_a_few_easy_samples_do_not_make_a_model_certain(random):
    X, y, _ = gaussian_classes(random, 10, [0.5, 0.5], 20)
    assert 0.7 < gh.HaarScatteringClassifier().fit(X, y).predict_proba(X).max() < 0.999


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_decision_function_agrees_with_predict(random, n_classes):
    X, y, _ = gaussian_classes(random, 90, [1 / n_classes] * n_classes, 1)
    model = gh.HaarScatteringClassifier().fit(X, np.array(["c", "a", "b"])[y])
    scores = model.decision_function(X)
    codes = 1 * (scores > 0) if n_classes == 2 else scores.argmax(axis=1)
    assert_array_equal(model.classes_[codes], model.predict(X))


def test_a_rare_class_stays_rare_when_the_signals_say_nothing(random):
    X, y, _ = gaussian_classes(random, 600, [0.7, 0.29, 0.01], 0)
    found = gh.HaarScatteringClassifier().fit(X, y).predict_proba(random.normal(size=(500, 5)))
    assert_allclose(found.mean(axis=0), np.bincount(y) / len(y), atol=0.025)


def test_the_papers_learner_keeps_a_rare_class_rare(random):
    X, y, _ = gaussian_classes(random, 3000, [0.33, 0.33, 0.33, 0.01], 1)
    found = gh.HaarScatteringClassifier(C=1.0).fit(X[:1500], y[:1500]).predict_proba(X[1500:])
    assert found[:, 3].mean() < 0.02
