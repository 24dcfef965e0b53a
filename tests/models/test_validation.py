import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from graphhaar import HaarScatteringClassifier
from graphhaar.models.validation import validate


def plain_classifier():
    return HaarScatteringClassifier(scattering=None)


def test_both_scores_are_scikit_learns_cross_validation(random):
    X = random.normal(size=(100, 5)) * [1, 10, 1, 1, 1]
    y = X[:, 0] + random.normal(size=100) > 0
    result = validate(plain_classifier(), X, y)
    expected = [
        np.mean(cross_val_predict(model, X, y, cv=StratifiedKFold(5)) == y)
        for model in (plain_classifier(), make_pipeline(StandardScaler(), SVC()))
    ]
    assert [result.accuracy, result.baseline_accuracy] == pytest.approx(expected)
    assert (result.n_samples, result.n_folds) == (100, 5)


def test_groups_stop_copies_of_a_sample_from_flattering_the_score(random):
    groups = np.tile(np.arange(40), 5)
    X, y = random.normal(size=(40, 20))[groups], groups % 2
    assert validate(plain_classifier(), X, y).accuracy > 0.95
    assert validate(plain_classifier(), X, y, groups).accuracy < 0.75


def test_large_data_has_one_fold_held_out(random):
    y = np.arange(6000) % 2
    result = validate(plain_classifier(), random.normal(size=(6000, 2)) + 20 * y[:, None], y)
    assert (result.n_samples, result.n_folds, result.accuracy) == (1200, 1, 1)


def test_one_sample_a_class_cannot_be_validated():
    assert validate(plain_classifier(), np.eye(2), ["a", "b"]) is None
