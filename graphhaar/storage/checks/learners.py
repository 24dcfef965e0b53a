"""Checks of selection, the SVM and ridge."""

from typing import Any

import numpy as np

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ridge.kernels import GaussianRidge, Landmarks, LinearRidge
from graphhaar.storage.checks.require import require, require_count, require_floats, require_indices


def check_columns(estimator: Any) -> None:
    require_count(estimator.n_features_in_, 1, np.inf, "n_features_in_")
    if hasattr(estimator, "feature_names_in_"):
        require(len(estimator.feature_names_in_) == estimator.n_features_in_, "feature_names_in_")


def check_ols(ols: OrthogonalLeastSquares) -> None:
    check_columns(ols)
    shape = (ols.n_components_,)
    require_indices(ols.selected_, shape, ols.n_features_in_, "selected_")
    require_floats(ols.mean_, shape, "mean_")
    require(ols.selected_classes_.shape == shape, "selected_classes_")
    require(sum(map(len, ols.weights_)) == ols.n_components_, "weights_")
    for weights in ols.weights_:
        require_floats(weights, (len(weights),) * 2, "weights_")


def check_svm(svm: GaussianSVC) -> None:
    check_columns(svm)
    (n_classes,), n_support = svm.classes_.shape, len(svm.support_)
    require(n_classes > 1, "classes_")
    require(0 < svm.gamma_ < np.inf, "gamma_")
    require_indices(svm.n_support_, (n_classes,), n_support + 1, "n_support_")
    require(svm.n_support_.sum() == n_support, "n_support_")
    require_floats(svm.dual_coef_, (n_classes - 1, n_support), "dual_coef_")
    require_floats(svm.intercept_, (n_classes * (n_classes - 1) // 2,), "intercept_")
    require_floats(svm._centre, (svm.n_features_in_,), "_centre")
    require_floats(svm._coordinates, (n_support, svm.n_features_in_), "_coordinates")
    require(svm._half_norms.shape == (n_support,), "_half_norms")


def check_linear_ridge(ridge: LinearRidge) -> None:
    require_floats(ridge.weights, (None, None), "weights")
    require_floats(ridge.intercept, ridge.weights.shape[1:], "intercept")


def check_landmarks(landmarks: Landmarks) -> None:
    require_floats(landmarks.points, (None, None), "points")
    require(0 < landmarks.gamma < np.inf, "gamma")


def check_gaussian_ridge(ridge: GaussianRidge) -> None:
    require(type(ridge.landmarks) is Landmarks and type(ridge.linear) is LinearRidge, "a learner")
    require(len(ridge.landmarks.points) == len(ridge.linear.weights), "the number of landmarks")
