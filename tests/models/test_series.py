"""Series and recordings, in each shape that they come in."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from tests.simulated import ignores_doubts, recordings, shortened, waves

Classifier = gh.HaarScatteringClassifier

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scores(X, y, graph=None, **settings):
    return Classifier(graph, **settings).fit(X[:30], y[:30]).decision_function(X[30:])


def test_a_table_of_series_is_a_path_and_a_recording_of_one_sensor():
    X, y = waves(60)
    expected = scores(X, y, gh.Path(48))
    assert_array_equal(expected > 0, y[30:])
    assert_allclose(scores(X, y), expected, atol=1e-4)
    assert_allclose(scores(X[:, None], y), expected, atol=1e-4)


@pytest.mark.parametrize("n_sensors", [3, 10])
def test_a_path_with_channels_last_is_the_recording(n_sensors):
    X, y = recordings(60, n_sensors)
    expected = scores(X, y)
    assert np.mean((expected > 0) == y[30:]) > 0.9
    assert_allclose(scores(X.transpose(0, 2, 1), y, gh.Path(48)), expected, atol=1e-4)


def test_sensors_may_have_channels():
    X, y = recordings(60, 12)
    assert np.mean((scores(X.reshape(60, 4, 3, 48), y, gh.Ring(4)) > 0) == y[30:]) > 0.9


@pytest.mark.parametrize(
    ("n_last", "time", "n_times"),
    [(3, "auto", None), (3, True, 3), (8, "auto", 8), (8, False, None)],
)
def test_time_says_what_the_last_axis_is(n_last, time, n_times):
    model = Classifier(time=time).fit(*recordings(12, n_steps=n_last))
    assert model.n_times_ == n_times
    assert model.n_channels_ == (1 if n_times else n_last)


def test_who_moves_with_whom_is_seen_though_each_sensor_is_noise(random):
    X, y = random.normal(size=(80, 5, 64)), np.arange(80) % 2
    X[:, 3] = 0.6 * X[:, 3] + np.where(y, 0.8, -0.8)[:, None] * X[:, 0]
    assert np.mean((scores(X, y) > 0) == y[30:]) > 0.95


def test_more_sensors_than_steps_work():
    sets = [recordings(130, 300, 16, seed, carriers=range(100)) for seed in range(6)]
    assert np.mean([(scores(X, y) > 0) == y[30:] for X, y in sets]) > 0.9


@pytest.mark.parametrize("n_steps", range(1, 9))
@pytest.mark.parametrize("sensors", [(), (3,)], ids=["series", "recordings"])
def test_the_shortest_series_are_classified(random, sensors, n_steps):
    y = np.arange(40) % 2
    X = (random.normal(size=(n_steps, *sensors, 40)) + 8 * y).T
    assert_array_equal(scores(X, y, time=True) > 0, y[30:])


@pytest.mark.parametrize("shape", [(20,), (3, 20)])
def test_constant_series_are_told_apart_by_level_or_get_the_classes_shares(random, shape):
    y = np.arange(40) % 4 == 0
    levels = np.multiply.outer(5 * y + random.random(40), np.ones(shape))
    assert_array_equal(scores(levels, y, time=True) > 0, y[30:])
    model = Classifier(time=True).fit(np.ones_like(levels), y)
    assert_allclose(model.predict_proba(levels)[:, 1], 0.25, atol=0.1)


@pytest.mark.parametrize("make", [waves, recordings])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_one_sample_a_class_is_enough(random, make, n_classes):
    X, y = make(n_classes)[0], np.arange(n_classes)
    model = Classifier().fit(X, y)
    unseen = X + random.normal(0, 0.02, X.shape)
    assert_array_equal(model.predict(unseen), y)
    assert_array_equal(model.predict_proba(unseen).argmax(axis=1), y)


@pytest.mark.parametrize("make", [waves, recordings])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-13), (0, 1e9), (1e9, 1), (1, 1e-9)])
def test_offsets_and_scales_keep_the_scores(make, offset, scale):
    X, y = make(60)
    assert_allclose(scores(offset + scale * X, y), scores(X, y), atol=0.05)


def test_each_sensor_may_have_its_own_unit():
    X, y = recordings(60)
    X *= np.array([1e9, 1e-13, 1e-13, 1, 1e-6, 1])[:, None]
    assert np.mean((scores(X, y) > 0) == y[30:]) > 0.9


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float16, np.float32])
def test_the_type_and_order_of_the_array_change_nothing(dtype):
    X, y = recordings(60)
    X = (100 + 20 * X).round()
    given = np.asfortranarray(X, dtype)
    given.flags.writeable = False
    assert_allclose(scores(given, y), scores(X, y), atol=0.05)


def test_classes_of_one_sample_are_learned_beside_a_larger_one(random):
    X, y = random.normal(size=(6, 40)).cumsum(axis=1), [0, 0, 1, 2, 3, 4]
    assert_array_equal(Classifier().fit(X, y).predict(X + random.normal(0, 0.02, X.shape)), y)


def test_a_path_is_time_in_recordings_of_unequal_lengths_too():
    X, y = recordings(60, 3)
    X = shortened(X, 30)
    assert_allclose(scores(X, y, gh.Path(48)), scores(X, y), atol=1e-4)
    with pytest.raises(ValueError, match="transpose them"):
        scores([each.T for each in X], y)
    with pytest.raises(ValueError, match="graph has 4 nodes"):
        scores(X, y, gh.Path(4))


def test_the_columns_of_a_list_of_data_frames_go_by_name(tmp_path):
    X, y = recordings(60, 3)
    frames = [pd.DataFrame(each.T, columns=["x", "y", "z"]) for each in shortened(X, 30)]
    mixed = frames[:1] + [frame[["z", "x", "y"]] for frame in frames[1:]]
    gh.save(Classifier(gh.Path(48)).fit(mixed[:30], y[:30]), tmp_path / "model.npz")
    model = gh.load(tmp_path / "model.npz")
    assert_allclose(model.decision_function(mixed[30:]), scores(frames, y, gh.Path(48)), atol=1e-4)
    with pytest.raises(ValueError, match="no column for .*'z'"):
        model.predict([frames[0].rename(columns={"z": "w"})])


def test_the_papers_pipeline_reads_sensors_with_channels_in_time():
    X, y = recordings(20, 4)
    model = Classifier(C=1.0).fit(X.reshape(20, 2, 2, 48), y)
    assert (model.n_channels_, model.n_times_) == (2, 48)


@ignores_doubts
def test_a_wrong_shape_at_prediction_gets_its_remedy(random):
    X, y = recordings(12)
    with pytest.raises(ValueError, match=r"one recording.*X\[None\]"):
        Classifier().fit(X, y).predict(X[0])
    X, shorter = random.normal(size=(12, 20)), [np.arange(20.0), np.arange(15.0)]
    with pytest.raises(ValueError, match="length 15.*time=True"):
        Classifier().fit(X, y).predict(shorter)
    assert len(Classifier(time=True).fit(X, y).predict(shorter)) == 2
