import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh


@pytest.fixture
def waves(random):
    """Six sensors in different units, which mix two slow waves and share some noise."""
    sources = np.column_stack([np.sin(np.arange(400)[:, None] / [9, 23]), random.normal(size=400)])
    return (sources * [1, 1, 0.3] @ random.normal(size=(3, 6)) + 5) * np.logspace(-2, 3, 6)


@pytest.mark.parametrize("layout", ["times", "shuffled", "recordings"])
def test_gaps_and_a_failed_sensor_are_restored(waves, random, layout):
    is_lost = random.random(waves.shape) < 0.03
    is_lost[320:, 2] = True
    arrange = {
        "times": lambda X: X,
        "shuffled": lambda X: X[np.arange(400) * 149 % 400],
        "recordings": lambda X: X.reshape(10, 40, 6).swapaxes(1, 2),
    }[layout]
    X = arrange(np.where(is_lost, np.nan, waves)).astype(np.float32)
    filled = gh.fill(X, gh.Ring(6))
    assert filled.dtype == np.float32
    assert np.isnan(X).sum() == is_lost.sum()
    assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    errors = abs(filled - arrange(waves)) / arrange(0 * waves + waves.std(axis=0))
    assert errors[np.isnan(X)].mean() < 0.1


def test_a_frame_keeps_its_rows_types_and_text():
    stamps = pd.to_datetime(["2024-01-05", "2024-01-01", "2024-01-02", "2024-01-06"])
    table = pd.DataFrame({"level": [5.0, 1.0, np.nan, 6.0], "note": list("wxyz")}, stamps)
    table["count"] = pd.array([50, 10, None, 60], "Int64")
    filled = gh.fill(table)
    pd.testing.assert_frame_equal(filled, table.fillna({"level": 2, "count": 20}), atol=0.1)
    assert gh.fill(table["level"]).name == "level"


def test_a_sensor_without_readings_takes_its_neighbours_mean():
    X = np.array([[1, np.nan, 3, 50], [2, np.nan, 6, 70]])
    with pytest.warns(UserWarning, match="no reading"):
        assert_allclose(gh.fill(X, gh.Path(4))[:, 1], [2, 4], atol=1e-5)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "no reading"), (np.inf, "infinity")])
def test_what_cannot_be_filled_is_refused(value, cause):
    with pytest.raises(ValueError, match=cause):
        gh.fill(np.full((4, 2), value))


def test_a_trend_is_taken_from_the_sensor_that_still_reports():
    X = np.arange(100.0)[:, None] * [1, 2]
    X[80:, 0] = np.nan
    assert_allclose(gh.fill(X)[80:, 0], np.arange(80, 100), atol=2)
