import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from graphhaar.learners import FeatureBlocks, OrthogonalLeastSquares
from graphhaar.learners.ols import estimator as ols
from graphhaar.learners.ols import screening, selection
from graphhaar.learners.ols.gram import UnitColumns


def plain_ols(X, target, count):
    """Return the picks and their orthonormal columns, straight from the definition."""
    remainder = X - X.mean(axis=0, dtype=np.float64)
    floor = 1e-10 * (remainder**2).sum(axis=0)
    target = target - target.mean()
    picks, columns = [], []
    for _ in range(count):
        norms = (remainder**2).sum(axis=0)
        usable = np.flatnonzero(norms > floor)
        if not usable.size:
            break
        picks.append(usable[np.argmax((target @ remainder)[usable] ** 2 / norms[usable])])
        columns.append(remainder[:, picks[-1]] / np.sqrt(norms[picks[-1]]))
        remainder -= np.outer(columns[-1], columns[-1] @ remainder)
    return picks, np.transpose(columns)


def assert_equals_oracle(model, X, y, tolerance=1e-8):
    output = model.transform(X)
    served = model.classes_[1:] if len(model.classes_) == 2 else model.classes_
    for turn, label in enumerate(served[: model.n_components]):
        own = slice(turn, None, len(served))
        picks, columns = plain_ols(X, y == label, len(range(model.n_components)[own]))
        assert model.selected_[own].tolist() == picks
        assert set(model.selected_classes_[own]) == {label}
        assert_allclose(output[:, own], columns, atol=tolerance)


def correlated(n_samples, n_features, n_classes, dtype=np.float64, seed=0):
    """Features that share a few hidden factors, as scattering coefficients do."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_samples) % n_classes
    factors = rng.normal(size=(n_samples, 12)) + rng.normal(size=(n_classes, 12))[y]
    mixed = factors @ rng.normal(size=(12, n_features))
    return np.abs(mixed + 0.3 * rng.normal(size=mixed.shape)).astype(dtype), y


def explained(output, model, y):
    """The mean share of each class indicator's variance that its own columns explain."""
    shares = []
    for label in model.classes_:
        target = (y == label) - np.mean(y == label)
        own = output[:, model.selected_classes_ == label]
        shares.append(np.sum((target @ own) ** 2) / (target @ target))
    return np.mean(shares)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(40, 90), st.integers(1, 700), st.integers(2, 7), st.integers(1, 20))
def test_equals_the_plain_algorithm(n_samples, n_features, n_classes, n_components):
    X, y = correlated(n_samples, n_features, n_classes, seed=n_features)
    assert_equals_oracle(OrthogonalLeastSquares(n_components).fit(X, y), X, y)


@pytest.mark.parametrize("shape", [(2700, 803), (9000, 250)], ids=["by rows", "whole Gram"])
@pytest.mark.parametrize("n_classes", [2, 7])
def test_float32_picks_what_float64_picks(shape, n_classes):
    X, y = correlated(*shape, n_classes, np.float32)
    model = OrthogonalLeastSquares(30).fit(X, y)
    assert model.transform(X).dtype == np.float32
    assert_equals_oracle(model, X, y, tolerance=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e4), (1e-20, 0), (1e20, 0)])
@pytest.mark.parametrize("shape", [(2700, 803), (9000, 250), (100, 40)])
def test_offsets_and_scales_cost_no_precision(shape, scale, offset):
    X, y = correlated(*shape, 3)
    X = (X * scale + offset).astype(np.float32)
    assert_equals_oracle(OrthogonalLeastSquares(15).fit(X, y), X, y, tolerance=1e-6)


@pytest.mark.parametrize("shape", [(60, 30), (2700, 803), (9000, 250)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_stops_at_the_rank(shape, dtype):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(shape[0], 8)) @ rng.normal(size=(8, shape[1]))).astype(dtype)
    X[:, 0], X[:, 1], X[:, 3] = 0.1, 0, X[:, 2]
    model = OrthogonalLeastSquares(60).fit(X, np.arange(len(X)) % 3)
    assert model.n_components_ == 3 * 8
    assert model.selected_.min() >= 2
    own = model.transform(X)[:, ::3]
    assert_allclose(own.T @ own, np.eye(8), atol=1e-5)


@pytest.mark.parametrize("shape", [(2700, 803), (9000, 250)])
@pytest.mark.parametrize("difference", [3e-2, 3e-3, 1e-3])
def test_float32_finds_a_signal_between_near_copies(shape, difference):
    X, y = correlated(*shape, 2)
    y = np.sort(y)  # no other column knows the class now
    X[:, 5] = X[:, 5] + 3 * X[:, 5].std() * y
    X[:, 9] = X[:, 5] - difference * X[:, 5].std() * (y + np.sin(np.arange(len(y))) / 10)
    X = X.astype(np.float32)
    model = OrthogonalLeastSquares(2).fit(X, y)
    assert sorted(model.selected_) == [5, 9]
    assert_equals_oracle(model, X, y, tolerance=1e-5)


def test_few_samples_bound_the_rank():
    X, y = correlated(12, 500, 2)
    assert OrthogonalLeastSquares().fit_transform(X, y).shape == (12, 11)


def test_a_column_constant_only_in_training_is_ignored():
    X, y = correlated(50, 6, 2)
    constant = X.copy()
    constant[:, 2] = 5
    model = OrthogonalLeastSquares().fit(constant, y)
    assert_array_equal(model.transform(X), model.transform(constant))


def test_names_give_the_input_column_and_the_class():
    y = np.array(["cat", "dog", "fox"] * 10)
    X = pd.DataFrame({"barks": y == "dog", "hides": y == "fox", "purrs": y == "cat"})
    output = OrthogonalLeastSquares(3).set_output(transform="pandas").fit_transform(X, y)
    assert output.columns.tolist() == ["purrs|cat", "barks|dog", "hides|fox"]


@pytest.mark.parametrize("n_components", [0, -1, 2.5, "auto", None])
def test_bad_n_components_is_named(n_components):
    with pytest.raises((TypeError, ValueError), match="n_components"):
        OrthogonalLeastSquares(n_components).fit(*correlated(20, 5, 2))


def test_constant_data_is_named(small_memory):
    X, y = np.full((2000, 300), 0.1, np.float32), np.arange(2000) % 2
    with pytest.raises(ValueError, match="constant"):
        OrthogonalLeastSquares(5).fit(X, y)
    with pytest.raises(ValueError, match="constant"):
        OrthogonalLeastSquares(5).fit_transform_blocks(FeatureBlocks(*X.shape, X.__getitem__), y)


def test_blocks_that_fit_in_memory_give_the_exact_result():
    X, y = correlated(700, 300, 3, np.float32)
    model = OrthogonalLeastSquares(20)
    output = model.fit_transform_blocks(FeatureBlocks(*X.shape, X.__getitem__), y)
    assert_array_equal(output, model.transform(X))
    assert_equals_oracle(model, X, y, tolerance=1e-6)


@pytest.fixture
def small_memory(monkeypatch):
    monkeypatch.setattr(ols, "_HELD_VALUES", 500_000)
    monkeypatch.setattr(screening, "_SUBSAMPLE_VALUES", 500_000)


def test_screening_is_nearly_as_good_in_under_two_passes(small_memory):
    X, y = correlated(4000, 600, 4, np.float32)
    asked = []

    def compute(rows):
        asked.append(len(X[rows]))
        return X[rows]

    model, exact = OrthogonalLeastSquares(60), OrthogonalLeastSquares(60)
    output = model.fit_transform_blocks(FeatureBlocks(*X.shape, compute), y)
    assert len(X) < sum(asked) < 2 * len(X)
    assert_array_equal(output, model.transform(X))
    assert_allclose(output[:, ::4].T @ output[:, ::4], np.eye(15), atol=1e-5)
    assert explained(output, model, y) > 0.98 * explained(exact.fit_transform(X, y), exact, y)


def test_screening_serves_a_class_of_one_sample(small_memory):
    X, y = correlated(4000, 600, 3, np.float32)
    y[1234] = 3
    X[1234, 77] = 1000
    model = OrthogonalLeastSquares(8)
    model.fit_transform_blocks(FeatureBlocks(*X.shape, X.__getitem__), y)
    assert model.selected_[3] == 77


def with_numeric_targets(n_samples, n_features, n_targets, dtype=np.float64):
    X, _ = correlated(n_samples, n_features, 2, dtype)
    rng = np.random.default_rng(1)
    return X, X[:, :20] @ rng.normal(size=(20, n_targets)) + rng.normal(size=(n_samples, n_targets))


@pytest.mark.parametrize("n_targets", [1, 2, 3])
@pytest.mark.parametrize(("shape", "dtype"), [((80, 40), np.float64), ((2700, 803), np.float32)])
def test_numeric_targets_take_columns_in_turn(shape, dtype, n_targets):
    X, y = with_numeric_targets(*shape, n_targets, dtype)
    model = OrthogonalLeastSquares(11, numeric=True).fit(X, y.squeeze())
    assert_array_equal(model.selected_classes_, np.arange(11) % n_targets)
    for target in range(n_targets):
        own = model.selected_classes_ == target
        picks, columns = plain_ols(X, y[:, target], own.sum())
        assert model.selected_[own].tolist() == picks
        assert_allclose(model.transform(X)[:, own], columns, atol=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-200, 0), (1e200, 0)])
def test_the_unit_of_a_numeric_target_changes_nothing(scale, offset):
    X, y = with_numeric_targets(80, 40, 2)
    model = OrthogonalLeastSquares(8, numeric=True)
    assert_array_equal(model.fit(X, y).selected_, model.fit(X, y * scale + offset).selected_)


def test_a_constant_target_gives_finite_columns():
    X, _ = correlated(30, 10, 2)
    assert np.isfinite(OrthogonalLeastSquares(3, numeric=True).fit_transform(X, np.zeros(30))).all()


def test_screening_serves_numeric_targets(small_memory):
    X, _ = correlated(4000, 600, 2, np.float32)
    y = np.stack([X[:, 77], -X[:, 500]], axis=1)
    model = OrthogonalLeastSquares(4, numeric=True)
    output = model.fit_transform_blocks(FeatureBlocks(*X.shape, X.__getitem__), y)
    assert model.selected_[:2].tolist() == [77, 500]
    assert_array_equal(output, model.transform(X))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 2, np.nan, 4], "sample 2"),
        (list("abcd"), "must hold numbers"),
        ([1, 2, 3], "4 samples"),
        (np.zeros((4, 0)), "shape"),
        ([1j, 2, 3, 4], "real"),
    ],
)
def test_bad_numeric_targets_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        OrthogonalLeastSquares(numeric=True).fit(np.eye(4), y)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_forecasts_save_passes_and_change_no_pick(monkeypatch, n_classes, dtype):
    X, y = correlated(1000, 2200, n_classes, dtype)
    X[:, 1::50] = X[:, ::50]  # duplicates make the known rows dependent
    passes, gram_rows = [], UnitColumns.gram_rows
    monkeypatch.setattr(
        UnitColumns, "gram_rows", lambda *given: passes.append(1) or gram_rows(*given)
    )
    plain = OrthogonalLeastSquares(40).fit(X, y)
    n_plain = len(passes)
    monkeypatch.setattr(selection, "_FORECAST_VALUES", 0)
    assert_array_equal(OrthogonalLeastSquares(40).fit(X, y).selected_, plain.selected_)
    assert len(passes) - n_plain < 0.85 * n_plain
