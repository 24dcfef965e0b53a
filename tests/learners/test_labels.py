import numpy as np
import pandas as pd
import pytest

from graphhaar.learners.labels import encode_labels


@pytest.mark.parametrize(
    "y",
    [
        [7, -2, 7],
        [7.0, -2.0, 7.0],
        [True, False, True],
        ["nan", "cat", "nan"],
        pd.Series(["dog", "cat", "dog"]),
        pd.Series(["dog", "cat", "dog"], dtype="category"),
        pd.Series([7, -2, 7], dtype="Int64"),
    ],
)
def test_codes_index_the_sorted_classes(y):
    classes, codes = encode_labels(y, 3)
    assert codes.tolist() == [1, 0, 1]
    assert classes[codes].tolist() == list(y)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "y is None"),
        ([1, 1, 1], "only one class"),
        ([0, 1], "2 labels, but X has 3 samples"),
        ([0.5, 1.2, 3.0], "continuous"),
        ([0, np.nan, 1], "sample 1 has no label"),
        ([0, 1, np.inf], "sample 2 has no label"),
        (["a", None, "b"], "sample 1 has no label"),
        (["a", np.nan, "b"], "sample 1 has no label"),
        (pd.Series(["a", "b", None], dtype="string"), "sample 2 has no label"),
        (np.eye(3), "1d array"),
    ],
)
def test_bad_labels_name_the_cause(y, cause):
    with pytest.raises(ValueError, match=cause):
        encode_labels(y, 3)
