import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from scipy.signal import lfilter
from sklearn.base import clone

import graphhaar as gh
from graphhaar.learners.mixing import mixing_weights
from graphhaar.models.forecasting.clues import Outlook, Past

TIMES = np.arange(240)
WAVE = np.sin(2 * np.pi * TIMES / 24)


def hourly(values, **more):
    return pd.DataFrame(values, pd.date_range("2024-03-01", periods=len(values), freq="h"), **more)


@pytest.mark.parametrize(
    "series",
    [3 + 0.5 * TIMES, 1.02**TIMES, 1e9 + 0.1 * TIMES + WAVE, 1e-9 * (2 + WAVE), 0 * TIMES + 0.1],
    ids=["trend", "growth", "offset", "tiny", "constant"],
)
def test_a_law_is_carried_on(series):
    forecast = gh.HaarForecaster().fit(series[:-12]).predict(series[:-12])
    assert_allclose(forecast, series[-12:], rtol=1e-12, atol=0.01 * np.ptp(series))


def test_a_short_history_is_enough():
    history = np.arange(8.0)
    assert_allclose(gh.HaarForecaster(horizon=2).fit(history).predict(history), [8, 9], atol=0.2)
    assert np.isfinite(gh.HaarForecaster(horizon=20).fit(history).predict_interval(history)).all()


def test_random_walks_get_the_last_reading_and_honest_intervals(random):
    walks = random.normal(size=(700, 6)).cumsum(axis=0) * np.logspace(-3, 3, 6)
    model, ends = gh.HaarForecaster(horizon=3).fit(walks[:400]), np.arange(400, 697, 3)
    truth = np.array([walks[end : end + 3] for end in ends])
    errors = abs(np.array([model.predict(walks[:end]) for end in ends]) - truth).mean(axis=(0, 1))
    assert np.mean(errors / abs(walks[ends - 1, None] - truth).mean(axis=(0, 1))) < 1.03
    low, high = np.swapaxes([model.predict_interval(walks[:end]) for end in ends], 0, 1)
    assert 0.86 < np.mean((low <= truth) & (truth <= high)) < 0.94
    assert model.periods_ == ()


def test_a_sensor_is_forecast_from_the_one_upstream(random):
    noise = random.normal(size=(401, 3))
    X = np.hstack([noise[1:], noise[:-1]])
    model = gh.HaarForecaster(nx.Graph([(0, 3), (1, 4), (2, 5)]), horizon=1).fit(X[:350])
    errors = np.array([model.predict(X[:end])[0] - X[end] for end in range(350, 400)])
    assert errors[:, 3:].std() < 0.8 * errors[:, :3].std()


def test_no_clue_looks_ahead(random):
    values, outlook = random.normal(size=(60, 2)), Outlook(9, 4, (5,), ())
    changed = np.where(np.arange(60)[:, None] > 40, 7.0, values)
    one, other = (outlook.clues(Past(x, x, values), np.array([40])) for x in (values, changed))
    assert_array_equal(one.windows, other.windows)
    assert_array_equal(one.seasons, other.seasons)


def test_validation_reports_the_baselines(random):
    series = np.tile(random.normal(size=7), 20) + 0.25 * np.arange(140)
    model = gh.HaarForecaster(horizon=7).fit(series)
    assert model.periods_ == (7,)
    assert_allclose(model.validation_.errors[6, 1:3], 1.75)
    assert "the last reading" in model.summary()
    assert "7 steps back" in model.summary()


def test_frames_go_by_name_and_by_time(random):
    table = hourly(WAVE[:, None] * [1, 5, 9] + [0, 10, 20], columns=list("abc"))
    history = table[:-12].drop(table.index[[50, 51, 120]])
    history.iloc[30, 0], history.iloc[[7, 90], 1] = np.nan, -9999
    model = gh.HaarForecaster(nx.path_graph("cab")).fit(history[::-1])
    for recent in history, history.sample(frac=1, random_state=0), history[-1:]:
        forecast = model.predict(recent[list("bca")])
        assert list(forecast) == list("bca")
        assert list(forecast.index) == list(table.index[-12:])
        assert_allclose(forecast[list("abc")], table[-12:], atol=0.2)
    with pytest.raises(ValueError, match="no column for 1 node.*'c'"):
        model.predict(history[["a", "b"]])
    with pytest.raises(ValueError, match="every 30 minutes"):
        model.predict(history.resample("30min").ffill())


@pytest.mark.parametrize("freq", ["250ms", "D", "B", "W", "MS", "ME", "QE", "YS"])
def test_future_stamps_follow_the_calendar(freq):
    stamps = pd.date_range("2024-03-12", periods=21, freq=freq, tz="Europe/Paris")
    history = pd.Series(np.arange(18.0), stamps[:18], name="sales").drop(stamps[4])
    forecast = gh.HaarForecaster(horizon=3).fit(history).predict(history)
    assert list(forecast.index) == list(stamps[18:])
    assert forecast.name == "sales"


def test_dead_sensors_follow_their_neighbours():
    X = np.column_stack([WAVE, 2 * WAVE, np.nan * WAVE])
    with pytest.warns(UserWarning, match="no reading.*'2'"):
        model = gh.HaarForecaster(gh.Path(3)).fit(X[:150])
    X[160:, 0] = np.nan
    assert_allclose(model.predict(X[:-12]), WAVE[-12:, None] * [1, 2, 2], atol=0.2)


def test_counts_stay_above_zero(random):
    counts = random.poisson(1 + WAVE)
    low, _ = gh.HaarForecaster().fit(counts).predict_interval(counts)
    assert low.min() == 0


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        (np.ones((3, 50)), "at least 5"),
        (np.ones((9, 2, 2)), "a row for each time"),
        (np.r_[WAVE, np.inf], "infinity"),
        (hourly(WAVE).rename({pd.Timestamp("2024-03-01"): pd.Timestamp(0)}), "none between 1970"),
    ],
)
def test_a_bad_history_names_its_cause(history, cause):
    with pytest.raises(ValueError, match=cause):
        gh.HaarForecaster().fit(history)


def test_mixing_weights_are_nearly_the_constrained_optimum(random):
    errors = random.normal(size=(30, 50, 5)) @ (np.eye(5) + random.random((30, 5, 5)))
    for each, weights in zip(errors, mixing_weights(errors.mT @ errors), strict=True):
        best = nnls(np.vstack([each, np.full(5, 1e4)]), np.r_[np.zeros(50), 1e4])[1]
        assert weights.min() >= 0
        assert np.isclose(weights.sum(), 1)
        assert np.linalg.norm(each @ weights) < 1.02 * best


@pytest.mark.parametrize("kept", [1, 0.8, 0])
def test_one_short_series_comes_close_to_its_ideal_forecast(kept):
    ratios, ends = [], np.arange(320, 600, 14)
    for seed in range(4):
        series = lfilter([1], [1, -kept], np.random.default_rng(seed).normal(size=612))
        model = gh.HaarForecaster().fit(series[:320])
        truth = np.array([series[end : end + 12] for end in ends])
        ideal = series[ends - 1, None] * kept ** np.arange(1, 13)
        found = np.array([model.predict(series[:end]) for end in ends])
        ratios.append(abs(found - truth).mean() / abs(ideal - truth).mean())
        assert "trees" not in model.summary()  # too few readings to check them
    assert np.mean(ratios) < 1.04


def test_a_new_level_is_not_pulled_back_to_the_old(random):
    series = random.normal(size=340) + 50 * (np.arange(340) >= 300)
    assert_allclose(gh.HaarForecaster().fit(series[:300]).predict(series), 50, atol=3)


def test_monthly_sales_keep_their_trend_and_season(random):
    months = np.arange(60)
    sales = 100 + 3 * months + 20 * np.sin(months * np.pi / 6)
    history = pd.Series(sales + random.normal(size=60), pd.period_range("2019", None, 60, "M"))[:48]
    forecast = clone(gh.HaarForecaster()).fit(history).predict(history)
    assert str(forecast.index[0]) == "2023-01"
    assert_allclose(forecast, sales[48:], atol=5)


def test_days_as_text_keep_their_dates_over_summer_time():
    days = pd.date_range("2024-03-20", periods=22, freq="D", tz="Europe/London")
    history = pd.Series(np.arange(20.0), days[:20].astype(str))
    forecast = gh.HaarForecaster(horizon=2).fit(history).predict(history)
    assert list(forecast.index) == list(days[20:].tz_localize(None))
    assert_allclose(forecast, [20, 21], atol=0.01)


def test_recent_rows_with_longer_steps_are_refused():
    history = hourly(WAVE)
    with pytest.raises(ValueError, match="every 3 hours"):
        gh.HaarForecaster().fit(history).predict(history[::3])


def test_a_still_sensor_stays_still():
    X = np.column_stack([TIMES + WAVE, 0 * TIMES - 3])
    assert_allclose(gh.HaarForecaster().fit(X).predict(X)[:, 1], -3, atol=1e-4)


def test_recent_rows_in_another_time_zone_are_refused(random):
    hours = pd.date_range("2024-03-28", periods=120, freq="h", tz="Europe/Paris")
    series = pd.Series(random.normal(size=120), hours)
    model = gh.HaarForecaster(horizon=2).fit(series[:48])
    assert model.predict(series).index[0] == hours[-1] + hours.freq  # summer time has begun
    with pytest.raises(ValueError, match="X is in the time zone UTC"):
        model.predict(series.tz_convert("UTC"))
