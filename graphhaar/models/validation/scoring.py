"""Scores of held-out answers: fold by fold, or of all folds together."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

# Functions of (y_true, y_pred) live here, and are often mistaken for scorers.
_METRIC_MODULES = "metrics._classification", "metrics._ranking", "metrics._regression"


def find_scorer(scoring: Any, y: np.ndarray, has_classes: bool) -> tuple[str, Any]:
    """Its name, and a function of a fitted model, samples and their targets."""
    if scoring is None:
        return ("accuracy", get_scorer("accuracy")) if has_classes else ("R²", partial(_r2, y))
    if isinstance(scoring, str):
        return scoring, get_scorer(scoring)
    if not callable(scoring) or getattr(scoring, "__module__", "").endswith(_METRIC_MODULES):
        raise TypeError(
            "scoring must be the name of one of scikit-learn's scorers, such as 'roc_auc', or a "
            f"function of (model, X, y), such as make_scorer(metric) gives; got {scoring!r}."
        )
    return getattr(scoring, "__name__", "score"), scoring


def _r2(y: np.ndarray, model: Any, X: Any, truth: np.ndarray) -> float:
    """One fold's share: weighted by size, the folds' average is the R² of all predictions."""
    y, truth = y.reshape(len(y), -1), truth.reshape(len(truth), -1)
    errors = (truth - np.reshape(model.predict(X), truth.shape)) ** 2
    variances = np.nanvar(y, axis=0)
    is_scored = (np.nanmax(y, axis=0) > np.nanmin(y, axis=0)) & ~np.isnan(errors).all(axis=0)
    if not is_scored.any():
        return np.nan
    return float(1 - np.mean(np.nanmean(errors[:, is_scored], axis=0) / variances[is_scored]))


def answers_of(model: Any, X: Any, classes: np.ndarray | None) -> dict[str, np.ndarray]:
    """By method, with a column for each of ``classes``, even one that the model never saw."""
    answers = {"predict": np.asarray(model.predict(X))}
    if classes is None:
        return answers
    places = np.searchsorted(classes, model.classes_)
    if hasattr(model, "predict_proba"):
        answers["predict_proba"] = np.zeros((len(answers["predict"]), len(classes)))
        answers["predict_proba"][:, places] = model.predict_proba(X)
    if hasattr(model, "decision_function") and len(places) == len(classes):
        answers["decision_function"] = model.decision_function(X)
    return answers


def pooled(folds: list[dict[str, np.ndarray]], classes: np.ndarray | None) -> Any:
    """A stand-in for a model, which gives a scorer the answers of all folds in a row."""
    model = _PooledRegressor() if classes is None else _PooledClassifier()
    model.classes_ = classes
    for method in set.intersection(*map(set, folds)):
        setattr(model, method, _Answers(method, np.concatenate([each[method] for each in folds])))
    return model


class _Answers:
    def __init__(self, method: str, answers: np.ndarray) -> None:
        self.__name__, self._answers = method, answers  # scorers go by a method's name

    def __call__(self, X: Any) -> np.ndarray:
        return self._answers


class _PooledClassifier(ClassifierMixin, BaseEstimator):
    pass


class _PooledRegressor(RegressorMixin, BaseEstimator):
    pass
