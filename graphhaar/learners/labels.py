"""The one check of class labels and of numeric targets."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

MAX_CLASSES = 1000  # the SVM solves a problem for every two


def encode_labels(y: ArrayLike | None, n_samples: int) -> tuple[NDArray, NDArray[np.intp]]:
    """Return the sorted classes, and each sample's position among them.

    Raises ``ValueError`` unless ``y`` gives each of ``n_samples`` one of at least two classes.

    Examples
    --------
    >>> encode_labels(["dog", "cat", "dog"], 3)
    (array(['cat', 'dog'], dtype='<U3'), array([1, 0, 1]))
    """
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    labels = column_or_1d(y, warn=True)
    if len(labels) != n_samples:
        raise ValueError(f"y has {len(labels)} labels, but X has {n_samples} samples.")
    missing = np.flatnonzero(is_missing(y))
    if missing.size:
        raise ValueError(f"y contains NaN or infinity: sample {missing[0]} has no label.")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}; at least two are needed.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, past the limit of {MAX_CLASSES:,}. If it holds "
            "measurements, use HaarScatteringRegressor."
        )
    return classes, codes


def check_numbers(
    y: ArrayLike | None, n_samples: int, allow_nan: bool = False
) -> NDArray[np.float64]:
    """Return a row of targets for each sample."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    if np.iscomplexobj(np.asarray(y)):
        raise ValueError("Complex data not supported: y must hold real numbers.")
    try:
        is_table = hasattr(y, "isna")  # pandas' own missing value is no float
        y = y.to_numpy(np.float64, na_value=np.nan) if is_table else y  # type: ignore[union-attr]
        values = np.asarray(y, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers: {error}.") from None
    if values.ndim not in (1, 2) or len(values) != n_samples or not values.size:
        raise ValueError(
            f"y has the shape {values.shape}, but X has {n_samples} samples: "
            f"expected ({n_samples},) or ({n_samples}, n_targets)."
        )
    values = values.reshape(n_samples, -1)
    is_bad = (np.isinf(values) if allow_nan else ~np.isfinite(values)).any(axis=1)
    if is_bad.any():
        cause = "infinity" if allow_nan else "NaN or infinity"
        raise ValueError(f"y contains {cause}: sample {is_bad.argmax()} has no target.")
    return values


def check_sample_weight(sample_weight: ArrayLike | None, n_samples: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_samples)
    weights = np.array(np.asarray(sample_weight), dtype=np.float64)
    weights = np.full(n_samples, weights) if not weights.ndim else weights
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_samples} samples.")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so there is nothing to learn from.")
    return weights


def class_weights(
    setting: dict | str | None,
    classes: NDArray,
    codes: NDArray,
    sample_weight: NDArray | None = None,
) -> NDArray:
    """The weight of each class. scikit-learn's own reads the label "007" as the number 7."""
    if setting is None:
        return np.ones(len(classes))
    if setting == "balanced":
        totals = np.bincount(codes, sample_weight)
        return totals.sum() / (len(classes) * np.where(totals > 0, totals, np.inf))
    if not isinstance(setting, dict):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, got {setting!r}.")
    labels = classes.tolist()
    # A fold may lack a class, so spare keys are an error only when they look like misspellings.
    if (spare := setting.keys() - set(labels)) and set(labels) - setting.keys():
        raise ValueError(f"class_weight names {spare.pop()!r}, which is not among {labels}.")
    weights = np.array([setting.get(label, 1) for label in labels], float)
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError(f"class_weight must be finite and not negative: {setting}.")
    return weights


def is_missing(y: ArrayLike) -> NDArray[np.bool_]:
    """Which labels, or groups, are NaN, infinite or None."""
    labels = np.asarray(y).ravel()
    if labels.dtype.kind == "f":
        return ~np.isfinite(labels)
    if labels.dtype.kind in "biu":
        return np.zeros(len(labels), dtype=bool)
    import pandas as pd  # slow to import, and only text labels need it

    # Look at y as given: in an array of strings NaN has become the word "nan".
    return pd.isna(np.asarray(y, dtype=object).ravel())
