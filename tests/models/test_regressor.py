import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.linear_model import RidgeCV

import graphhaar as gh
from tests.simulated import shortened, with_gaps

Regressor = gh.HaarScatteringRegressor

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def score(model, X, y):
    return model.fit(X[::2], y[::2]).score(X[1::2], y[1::2])


def test_it_keeps_up_with_ridge_and_passes_it_where_the_truth_is_curved():
    diabetes, curved = load_diabetes(return_X_y=True), make_friedman1(600, 5, random_state=0)
    assert score(Regressor(), *diabetes) > score(RidgeCV(), *diabetes) - 0.02
    assert score(Regressor(), *curved) > 0.95 > score(RidgeCV(), *curved)


def test_a_linear_law_is_found_and_carried_past_the_training_range(random):
    X, slopes = random.normal(size=(100, 4)), [1, -2, 0, 3]
    assert_allclose(Regressor().fit(X, X @ slopes + 7).predict(3 * X), 3 * X @ slopes + 7, atol=0.3)


@pytest.mark.parametrize("spoil", [np.copy, lambda X: shortened(with_gaps(X, 0.05), 40)])
def test_several_targets_of_a_recording_each_keep_their_unit(random, spoil):
    strengths = random.uniform(1, 5, (160, 2))
    X = random.normal(size=(160, 3, 64))
    X[:, :2] *= strengths[:, :, None]
    X, y = spoil(X), strengths * [1e-9, 1e9] + [0, 1e12]
    errors = Regressor().fit(X[::2], y[::2]).predict(X[1::2]) - y[1::2]
    assert (errors.std(axis=0) < 0.45 * y.std(axis=0)).all()


@pytest.mark.parametrize("shape", [(), (1,), (3,)])
def test_predictions_have_the_shape_of_the_targets(random, shape):
    X, y = random.normal(size=(30, 4)), random.normal(size=(30, *shape))
    expected = Regressor().fit(X, y).predict(X[:5])
    assert expected.shape == (5, *shape)
    named = pd.DataFrame(y) if shape else pd.Series(y)
    assert_allclose(Regressor().fit(X, named).predict(X[:5]), expected)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-200), (0, -1e200)])
def test_the_targets_unit_changes_nothing(offset, scale):
    X, y = make_friedman1(60, 5, random_state=0)
    found = Regressor().fit(X, offset + scale * y).predict(X)
    assert_allclose((found - offset) / scale, Regressor().fit(X, y).predict(X), atol=1e-3)


def test_a_constant_target_is_predicted(random):
    X = random.normal(size=(40, 3))
    assert_allclose(Regressor().fit(X, np.full(40, 0.1)).predict(-X), 0.1)
    both = Regressor().fit(X, np.column_stack([X[:, 0], np.full(40, 5)])).predict(-X)
    assert_allclose(both, np.column_stack([-X[:, 0], np.full(40, 5)]), atol=0.05)


def test_one_transformer_can_be_asked_for(random):
    X = random.normal(size=(400, 24)) * random.uniform(0, 3, (400, 1))
    model = Regressor(gh.Ring(24), gh.PooledHaarScattering())
    assert score(model, X, abs(np.diff(X)).mean(axis=1)) > 0.9
    assert isinstance(model.scattering_, gh.PooledHaarScattering)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.nan, np.nan, np.nan], "NaN"),
        ([1, 2, np.inf, 4], "inf"),
        (list("abcd"), "number"),
        ([1], "4"),
    ],
)
def test_bad_targets_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        Regressor().fit(np.eye(4), y)


def test_rare_large_events_are_no_glitches(random):
    X, y = random.normal(size=(1000, 3)), np.zeros(1000)
    y[::49] = random.uniform(100, 1000, 21)
    X[:, 0] += y
    assert score(Regressor(), X, y) > 0.98
