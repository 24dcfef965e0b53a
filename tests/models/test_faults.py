"""Faulty readings cost what the lost information does, and the model says what it changed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import graphhaar as gh
from tests.simulated import ignores_doubts, recordings, shortened, table, waves, with_gaps

Classifier = gh.HaarScatteringClassifier
KINDS = [table, waves, recordings]


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("share", [0.001, 0.08, 0.3])
def test_fault_codes_are_missing_readings_and_are_counted(random, make, share):
    (X, y), (unseen, _) = make(200), make(50, seed=1)
    is_code = random.random(X.shape) < share
    is_code.flat[7] = True
    model = Classifier(time=make is not table)
    model.fit(np.where(is_code, random.choice([-9999, -999], X.shape), X), y)
    expected = Classifier(time=make is not table).fit(np.where(is_code, np.nan, X), y)
    assert np.mean(model.predict(unseen) == expected.predict(unseen)) > 0.95
    assert f"Replaced {is_code.sum():,} reading" in model.summary()


@pytest.mark.parametrize("make", KINDS)
def test_a_code_at_prediction_is_a_missing_reading(make):
    model, (X, _) = Classifier().fit(*make(60)), make(20, seed=1)
    X[:, 4] = np.nan
    expected = model.predict_proba(X)
    with pytest.warns(UserWarning, match="20 of 20 samples.*treated as missing"):
        assert_allclose(model.predict_proba(np.nan_to_num(X, nan=-9999)), expected)


def test_a_heavy_tail_is_no_fault(random):
    X = random.lognormal(0, 1.5, (2000, 5))
    model = Classifier().fit(X[:1000], X[:1000, 0] > 1)
    assert "Replaced" not in model.summary()
    assert model.blend_.cleaning(X[1000:, :, None]).states is None


@pytest.mark.parametrize("fault", [np.nan, -9999])
@pytest.mark.parametrize("shape", [(4,), (3, 32)], ids=["table", "recordings"])
def test_that_a_reading_is_lost_can_be_the_signal(random, shape, fault):
    X, y = random.normal(size=(300, *shape)), np.arange(300) % 3 == 0
    X[y, 1] = fault
    model = Classifier().fit(X[:200], y[:200])
    X[:, 1] = np.where(X[:, 1] == fault, -9999, X[:, 1])
    with pytest.warns(UserWarning, match="missing") if fault < 0 else np.errstate():
        assert model.score(X[200:], y[200:]) > 0.97


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("event", ["fires", "sticks"])
def test_a_rare_event_of_one_sensor_is_found_wherever_its_samples_lie(monkeypatch, seed, event):
    monkeypatch.setattr("graphhaar.inputs.signals._MOST_SPREAD", 16)  # subsamples now miss it
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(340, 4, 32)), np.zeros(340, bool)
    y[random.choice(300, 9, replace=False)] = y[300::2] = True
    X[y == (event == "sticks"), 0] = 0
    X[y, 0, 8:16] *= event == "fires"
    model = Classifier().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.9
    assert "stuck" not in model.summary()


def test_a_sensor_that_sticks_now_and_then_is_replaced_and_counted():
    X, y = recordings(100)
    X[[3, 40, 77], 2] = 0.25
    assert "Replaced 144 readings of stuck sensors" in Classifier().fit(X, y).summary()


def test_a_sensor_that_barely_moves_is_as_dead_as_one_that_is_missing(random):
    model, (X, _) = Classifier().fit(*recordings(60)), recordings(20, seed=1)
    X[:, 2] = np.nan
    expected = model.predict_proba(X)
    X[:, 2] = random.integers(2, size=(20, 48)) * 1e-3
    with pytest.warns(UserWarning, match="stuck"):
        assert_allclose(model.predict_proba(X), expected)


def test_a_lost_sensor_gets_the_loudness_that_goes_with_the_others(random):
    """As on a muscle, the sensors are unrelated from step to step."""
    y, loudness = np.arange(400) % 4, np.exp(random.normal(0, 0.7, (4, 5, 1)))
    X = random.normal(size=(400, 5, 32)) * loudness[y]
    model, losses = Classifier().fit(X[:200], y[:200]), []
    for sensor in range(5):
        fewer, damaged = np.delete(X, sensor, axis=1), X[200:].copy()
        damaged[:, sensor] = np.nan
        without = Classifier().fit(fewer[:200], y[:200]).score(fewer[200:], y[200:])
        losses.append(without - model.score(damaged, y[200:]))
    assert max(losses) < 0.04


@ignores_doubts
def test_many_gaps_at_prediction_do_not_favour_the_smoother_class(random):
    y = np.arange(500) % 2
    X = np.sin(0.2 * np.arange(128) + random.uniform(0, 7, (500, 1)))
    X += random.normal(size=X.shape) * np.where(y, 0.4, 0.25)[:, None]
    predicted = Classifier().fit(X[:200], y[:200]).predict(with_gaps(X[200:], 0.6))
    assert predicted.mean() == pytest.approx(0.5, abs=0.15)
    assert np.mean(predicted == y[200:]) > 0.85


def test_a_gap_among_equal_readings_gets_their_value(random):
    X = np.where(random.random((200, 12)) < 0.03, 9, random.random((200, 1)))
    cleaning = Classifier(time=False).fit(X, np.arange(200) % 2).blend_.cleaning
    gappy = np.full((1, 12, 1), 0.123)
    gappy[0, 5] = np.nan
    assert (cleaning(gappy).signals == 0.123).all()


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize(("offset", "scale"), [(273.15, 1), (30, 1), (0, 1000), (np.nan, 1)])
@ignores_doubts
def test_input_far_outside_the_training_range_is_never_certain(make, offset, scale):
    model, X = Classifier().fit(*make(100)), offset + scale * make(30, seed=1)[0]
    with pytest.warns(UserWarning, match="guesses"):
        probabilities, predicted = model.predict_proba(X), model.predict(X)
    assert probabilities.max(axis=1).mean() < 0.65
    assert (probabilities.argmax(axis=1) == predicted).all()


def test_every_step_of_a_long_recording_is_used():
    model, (X, y) = Classifier().fit(*recordings(60)), recordings(40, n_steps=144, seed=1)
    X[:, :, :48] = recordings(40, seed=2, carriers=[])[0]  # the beginning says nothing
    with pytest.warns(UserWarning, match="3.0 times as long"):
        assert model.score(list(X), y) > 0.9


def test_series_that_stop_early_keep_the_steps_that_all_share(random):
    X = random.normal(size=(400, 40)).cumsum(axis=1)
    y = X[:, 10] - 2 * X[:, 11] + X[:, 12] > 0
    series = shortened(X, 20)
    assert Classifier().fit(series[:300], y[:300]).score(series[300:], y[300:]) > 0.9


def test_a_linear_law_on_recordings_is_carried_past_the_training_range(random):
    y = np.concatenate([random.uniform(0, 10, 200), random.uniform(12, 15, 50)])
    X = random.normal(0, 0.3, (250, 3, 40)) + y[:, None, None]
    predicted = gh.HaarScatteringRegressor().fit(X[:200], y[:200]).predict(X[200:])
    assert_allclose(predicted, y[200:], atol=0.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("off", [0, 20, -1.25])
@pytest.mark.parametrize("shape", [(3,), (3, 32)], ids=["table", "recordings"])
def test_the_level_of_a_machine_that_is_off_is_no_fault(random, shape, off):
    X = random.normal(size=(200, *shape))
    X[:, 0] = np.where(random.random(X[:, 0].shape) < 0.5, off, 230 + X[:, 0])
    model = Classifier().fit(X, np.arange(200) % 2)
    assert "Replaced" not in model.summary()
    model.predict(X)


def test_bytes_far_outside_the_training_range_are_never_certain(random):
    X = random.integers(6, size=(200, 5), dtype=np.uint8)
    model = Classifier().fit(X, X[:, 0] > 2)
    with pytest.warns(UserWarning, match="guesses"):
        assert np.median(model.predict_proba(40 * X).max(axis=1)) < 0.6
