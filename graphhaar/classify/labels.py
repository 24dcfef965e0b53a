"""The one check of class labels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d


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
    missing = np.flatnonzero(_is_missing(y, labels))
    if missing.size:
        raise ValueError(f"y contains NaN or infinity: sample {missing[0]} has no label.")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes[0]}; at least two are needed.")
    return classes, codes


def _is_missing(y: ArrayLike, labels: NDArray) -> NDArray[np.bool_]:
    if labels.dtype.kind == "f":
        return ~np.isfinite(labels)
    if labels.dtype.kind in "biu":
        return np.zeros(len(labels), dtype=bool)
    import pandas as pd  # slow to import, and only text labels need it

    # Look at y as given: in an array of strings NaN has become the word "nan".
    return pd.isna(np.asarray(y, dtype=object).ravel())
