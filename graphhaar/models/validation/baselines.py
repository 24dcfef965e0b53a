"""The plain SVM and ridge that a model is compared with."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from graphhaar.learners import GaussianSVC
from graphhaar.models.blend import sizes
from graphhaar.models.blend.targets import Targets

_ALPHAS = np.logspace(-3, 5, 17)
_MOST_VALUES = 1 << 27
_SVR_SAMPLES = 5000  # scikit-learn's takes minutes past it
_CALIBRATING_FOLDS = 3


def fit_baselines(
    table_of: Callable[[np.ndarray], np.ndarray],
    y: np.ndarray,
    targets: Targets,
    train: np.ndarray,
    n_jobs: int | None,
) -> dict[str, Any]:
    """``table_of`` gives a plain table of some rows."""
    most = min(sizes.SVM, max(_SVR_SAMPLES, _MOST_VALUES // table_of(train[:1]).size))
    plans: dict[str, tuple[Any, int]]
    if targets.classes is None:
        svr = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
        plans = {
            "plain SVM": (_Regressor(svr), _SVR_SAMPLES),
            "plain ridge": (_Regressor(RidgeCV(_ALPHAS)), most),
        }
    else:
        plans = {
            "plain SVM": (_Classifier(GaussianSVC(C=1.0, n_jobs=n_jobs)), most),
            "plain ridge": (_Classifier(RidgeClassifierCV(_ALPHAS)), most),
        }
    fitted = {}
    for name, (baseline, n_rows) in plans.items():
        rows = train[targets.at(train).evenly(n_rows)]
        fitted[name] = baseline.fit(table_of(rows), y[rows])
    return fitted


class _Classifier(ClassifierMixin, BaseEstimator):
    """It is calibrated only if a scorer asks for probabilities."""

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self._known, self.pipeline_ = (X, y), _scaled(self.learner).fit(X, y)
        self.classes_ = self.pipeline_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.pipeline_.predict(X)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.pipeline_.decision_function(X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._calibrated.predict_proba(X)

    @cached_property
    def _calibrated(self) -> Any:
        X, y = self._known
        _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        # A tiny class is repeated until every fold has it.
        rows = np.repeat(np.arange(len(y)), -(-_CALIBRATING_FOLDS // counts[codes]))
        model = CalibratedClassifierCV(self.pipeline_, cv=_CALIBRATING_FOLDS, ensemble=False)
        return model.fit(X[rows], y[rows])


class _Regressor(RegressorMixin, BaseEstimator):
    """A fit for each target, since each has gaps of its own."""

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.shape_, self.pipelines_ = y.shape[1:], []
        for column in y.reshape(len(y), -1).T:
            has_it = ~np.isnan(column)
            self.pipelines_.append(_scaled(self.learner).fit(X[has_it], column[has_it]))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        columns = [pipeline.predict(X) for pipeline in self.pipelines_]
        return np.column_stack(columns).reshape(-1, *self.shape_)


def _scaled(learner: Any) -> Any:
    return make_pipeline(StandardScaler(), clone(learner))
