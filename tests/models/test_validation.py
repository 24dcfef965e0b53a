import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifierCV
from sklearn.metrics import log_loss, make_scorer, r2_score, roc_auc_score
from sklearn.model_selection import (
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import graphhaar as gh
from tests.simulated import recordings, shortened, table, waves, with_gaps

Classifier = gh.HaarScatteringClassifier


def test_the_scores_are_scikit_learns_cross_validation(random):
    X = random.normal(size=(100, 5)) * [1, 10, 1, 1, 1]
    y, model = X[:, 0] + random.normal(size=100) > 0, Classifier()
    result = gh.validate(model, pd.DataFrame(X, index=range(100, 0, -1)), y)
    ours, svm, ridge = (
        cross_val_score(make_pipeline(*steps), X, y, cv=StratifiedKFold(5))
        for steps in ([model], [StandardScaler(), SVC()], [StandardScaler(), RidgeClassifierCV()])
    )
    assert_allclose(result.scores["graphhaar"], ours)
    assert_allclose(result.scores["plain SVM"], svm)
    assert result.means["plain ridge"] == pytest.approx(ridge.mean(), abs=0.03)
    assert_allclose([result.score, result.spreads["graphhaar"]], [ours.mean(), ours.std()])
    assert (result.n_samples, result.n_folds) == (100, 5)
    assert f"{ours.mean():.1%}" in repr(result)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("shape", [(), (2,)])
def test_numbers_are_scored_by_r_squared(random, shape):
    X, model = random.normal(size=(60, 3)), gh.HaarScatteringRegressor()
    y = X @ random.normal(size=(3, *shape)) + random.normal(50, 0.3, (60, *shape))
    result = gh.validate(model, X, y, cv=3)
    assert result.metric == "R²"
    assert result.score == pytest.approx(r2_score(y, cross_val_predict(model, X, y, cv=3)))
    assert min(result.means.values()) > 0.3


@pytest.mark.parametrize("n_each", [1, 10])
def test_a_target_that_is_constant_in_each_fold_is_scored(random, n_each):
    subjects = np.repeat(np.arange(5), n_each)
    X = subjects[:, None] + random.normal(0, 0.05, (len(subjects), 2))
    result = gh.validate(gh.HaarScatteringRegressor(), X, 20.0 + 10 * subjects, subjects)
    assert result.n_folds == 5
    assert result.score > 0.8


def test_neither_copies_nor_groups_flatter_the_score(random):
    groups = np.tile(np.arange(40), 5)
    X, y = random.normal(size=(40, 20))[groups], groups % 2
    assert gh.validate(Classifier(), X, y).score < 0.75
    X += random.normal(0, 0.01, X.shape)
    assert gh.validate(Classifier(), X, y).score > 0.95
    assert gh.validate(Classifier(), X, y, groups).score < 0.75


@pytest.mark.parametrize("make", [waves, recordings])
@pytest.mark.parametrize("n_subjects", [2, 3])
def test_subjects_with_gaps_and_unequal_lengths_are_left_out_in_turn(make, n_subjects):
    X, y = make(60)
    X, subjects = shortened(with_gaps(X, 0.05), 30), np.arange(60) * n_subjects // 60
    result = gh.validate(Classifier(), X, y, subjects, cv=LeaveOneGroupOut())
    assert result.n_folds == n_subjects
    assert result.score > 0.9


def test_one_fold_is_printed_without_a_spread():
    result = gh.validate(Classifier(), *table(100), cv=[(np.arange(80), np.arange(80, 100))])
    assert (result.n_samples, result.n_folds) == (20, 1)
    assert "spread" not in repr(result)


def test_what_cannot_be_validated():
    assert gh.validate(Classifier(), np.eye(2), ["a", "b"]) is None
    with pytest.raises(TypeError, match="got a StandardScaler"):
        gh.validate(StandardScaler(), *table(20))
    with pytest.raises(TypeError, match="make_scorer"):
        gh.validate(SVC(), *table(20), scoring=r2_score)
    with pytest.raises(ValueError, match="n_permutations"):
        gh.validate(SVC(), *table(20), n_permutations=-1)


@pytest.mark.parametrize("cv", [None, np.int64(5)])
def test_copies_stay_together_however_the_folds_are_counted(random, cv):
    copies = np.tile(np.arange(40), 5)
    X = random.normal(size=(40, 20))[copies]
    assert gh.validate(Classifier(), X, copies % 2, cv=cv).score < 0.75


def test_groups_of_several_columns_are_refused():
    with pytest.raises(ValueError, match=r"one label for each sample, got shape \(20, 2\)"):
        Classifier().fit(*table(20), groups=np.arange(40).reshape(20, 2) % 3)


@pytest.mark.parametrize("scoring", ["roc_auc", make_scorer(roc_auc_score)])
def test_a_scorer_scores_the_model_and_the_baselines(random, scoring):
    X = random.normal(size=(60, 3))
    y = np.where(X[:, 0] + random.normal(size=60) > 0, 7, 3)
    result = gh.validate(Classifier(scattering=None), X, y, cv=2, scoring=scoring)
    others = {
        "graphhaar": Classifier(scattering=None),
        "plain SVM": make_pipeline(StandardScaler(), SVC()),
    }
    for name, model in others.items():
        expected = cross_val_score(model, X, y, cv=2, scoring=scoring)
        assert_allclose(result.scores[name], expected, atol=0.01)


def test_folds_that_lack_a_class_are_scored_together():
    (X, y), model, cv = table(40), LogisticRegression(), LeaveOneGroupOut()
    patients = np.arange(40) % 4
    result = gh.validate(model, X, y, patients, cv=cv, scoring="roc_auc")
    scores = cross_val_predict(model, X, y, groups=patients, cv=cv, method="decision_function")
    assert result.score == result.means["LogisticRegression"] == roc_auc_score(y, scores)
    assert min(result.means.values()) > 0.8
    assert result.n_folds == 4
    assert "scored together" in repr(result)


@pytest.mark.filterwarnings("ignore:Number of classes in training")
def test_a_class_that_a_fold_never_saw_gets_no_probability():
    (X, y), model = table(30), LogisticRegression()
    y[0] = -1
    result = gh.validate(model, X, y, cv=KFold(2), scoring="neg_log_loss")
    expected = log_loss(y, cross_val_predict(model, X, y, cv=KFold(2), method="predict_proba"))
    assert result.score == pytest.approx(-expected)
    assert np.isfinite(list(result.means.values())).all()


def test_a_scorer_of_numbers_skips_unknown_targets():
    X = table(40)[0]
    y = np.where(np.arange(40) % 8, X[:, 0], np.nan)
    result = gh.validate(Ridge(1e-9), X, y, cv=2, scoring="neg_mean_absolute_error")
    assert result.n_samples == 35
    assert result.means["plain SVM"] < -0.05 < result.means["plain ridge"] < result.score


def test_groups_reach_every_step_of_a_pipeline():
    def scoring(fitted, X, y):
        steps = (fitted[1], fitted[2][-1]) if hasattr(fitted, "steps") else ()
        return sum(step.training_.held_out_by == "groups" for step in steps)

    first, last = Classifier(scattering=None), Classifier(scattering=None)
    model = make_pipeline("passthrough", first, make_pipeline(last))
    result = gh.validate(model, *table(40), np.arange(40) // 10, cv=2, scoring=scoring)
    assert result.means["graphhaar"] == 2


def test_text_gets_no_baselines():
    texts = [f"{word} day {number}" for number in range(10) for word in ("good", "bad")]
    result = gh.validate(make_pipeline(CountVectorizer(), SVC()), texts, [1, 0] * 10, cv=2)
    assert result.means == {"SVC": 1}
