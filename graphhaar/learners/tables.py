"""The one check of a table of features."""

import math
from typing import Any

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from graphhaar.checks.arrays import column_names, require_finite
from graphhaar.checks.require import require, require_count


def check_table(
    estimator: BaseEstimator, X: ArrayLike, *, reset: bool, finite: bool = True
) -> NDArray:
    """Return ``X`` as a 2-D numeric array, without copying one, and record or check its columns.

    With ``finite=False`` the caller notices NaN on its own pass over the data.
    """
    table = validate_data(estimator, X, reset=reset, ensure_all_finite=False)
    if finite:
        require_finite(table[:, :, None], column_names(X))
    return table


def check_columns(estimator: Any) -> None:
    """Part of the check of a loaded learner."""
    require_count(estimator.n_features_in_, 1, math.inf, "n_features_in_")
    if hasattr(estimator, "feature_names_in_"):
        require(len(estimator.feature_names_in_) == estimator.n_features_in_, "feature_names_in_")
