"""What both estimators owe to scikit-learn, to awkward arrays and to parallel backends."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.utils import estimator_checks

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ols import gram

each_estimator = pytest.mark.parametrize(
    "estimator", [OrthogonalLeastSquares(12), GaussianSVC(gamma="scale")], ids=["ols", "svm"]
)


def labelled_bytes(n_samples, n_features, n_classes=3):
    rng = np.random.default_rng(0)
    y = np.arange(n_samples) % n_classes
    centres = rng.integers(0, 100, (n_classes, n_features), dtype=np.uint8)
    return centres[y] + rng.integers(0, 150, (n_samples, n_features), dtype=np.uint8), y


def output_of(estimator, X, y, **settings):
    model = clone(estimator).set_params(**settings).fit(X, y)
    return model.transform(X) if hasattr(model, "transform") else model.decision_function(X)


@estimator_checks.parametrize_with_checks([OrthogonalLeastSquares(), GaussianSVC()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform,
    ],
)
def test_scikit_learn_checks_of_names(check):
    check("OrthogonalLeastSquares", OrthogonalLeastSquares())


@each_estimator
@pytest.mark.parametrize("shape", [(90, 300), (2400, 900)])
def test_every_layout_acts_as_its_c_copy(estimator, shape, tmp_path):
    raw, y = labelled_bytes(*shape)
    X = raw.astype(np.float32)
    np.save(tmp_path / "raw.npy", raw)
    read_only = X.copy()
    read_only.flags.writeable = False
    layouts = [
        raw,
        read_only,
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X.astype(">f4"),
        pd.DataFrame(X),
        np.load(tmp_path / "raw.npy", mmap_mode="r"),
    ]
    expected = output_of(estimator, X, y)
    for layout in layouts:
        assert_array_equal(output_of(estimator, layout, y), expected)
        assert_array_equal(layout, raw)


@each_estimator
def test_threads_do_not_change_the_result(estimator):
    X, y = labelled_bytes(2400, 900)
    assert_array_equal(output_of(estimator, X, y, n_jobs=1), output_of(estimator, X, y, n_jobs=3))


@each_estimator
def test_a_missing_reading_is_named(estimator):
    X = pd.DataFrame({"left": [0.0, 1, 2, 3], "right": [0, 1, np.nan, 3]})
    with pytest.raises(ValueError, match="NaN in column 'right', row 2.*fill in missing"):
        clone(estimator).fit(X, [0, 0, 1, 1])


@each_estimator
def test_verbose_shows_progress_on_standard_error(estimator, capsys):
    output_of(estimator, *labelled_bytes(30, 5))
    assert capsys.readouterr() == ("", "")
    output_of(estimator, *labelled_bytes(30, 5), verbose=True)
    shown = capsys.readouterr()
    assert not shown.out
    assert "%" in shown.err


@each_estimator
def test_memory_mapped_input_is_not_copied(estimator, tmp_path, monkeypatch):
    monkeypatch.setattr(gram, "_CHUNK_BYTES", 1 << 22)
    narrow, y = labelled_bytes(8000, 50, n_classes=10)
    raw = np.tile(narrow, 30)
    np.save(tmp_path / "raw.npy", raw)
    output_of(estimator, raw[:1500], y[:1500] % 2)  # compile first
    tracemalloc.start()
    output_of(estimator, np.load(tmp_path / "raw.npy", mmap_mode="r"), y, n_jobs=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.7 * 4 * raw.size  # a float32 copy
