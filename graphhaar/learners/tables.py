"""The one check of a table of features."""

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from graphhaar.checks.arrays import column_names, require_finite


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
