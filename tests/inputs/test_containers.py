"""The same samples give the same model, whatever holds them, and names are matched."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import graphhaar as gh
from tests.simulated import recordings, table

Classifier = gh.HaarScatteringClassifier
NAMES = ["Fz", "C3", "Cz", "C4", "Pz", "Oz"]
X, Y = recordings(40)


@pytest.fixture(scope="module")
def expected():
    return Classifier().fit(X, Y).predict_proba(X)


@pytest.mark.parametrize("sensors", ["across", "down"])
def test_frames_with_named_sensors_are_recordings(expected, tmp_path, sensors):
    def frames(order):
        tables = [pd.DataFrame(each.T, columns=NAMES).iloc[:, order] for each in X]
        return tables if sensors == "across" else [each.T for each in tables]

    gh.save(Classifier().fit(frames(range(6)), Y), tmp_path / "model.npz")
    model = gh.load(tmp_path / "model.npz")
    assert "6 sensors over 48 steps" in model.summary()
    assert_allclose(model.predict_proba(frames([5, 3, 1, 0, 2, 4])), expected, atol=1e-6)


def test_the_columns_of_frames_are_matched_with_the_graph():
    graph, order = nx.cycle_graph(NAMES), [5, 3, 1, 0, 2, 4]
    frames = [pd.DataFrame(each.T, columns=NAMES) for each in X]
    model = Classifier(graph).fit([each.iloc[:, order] for each in frames], Y)
    expected = Classifier(graph).fit(X, Y).predict_proba(X)
    assert_allclose(model.predict_proba(frames), expected, atol=1e-6)
    assert_allclose(model.predict_proba(X[:, order].mT), expected, atol=1e-6)
    assert gh.analysis.node_importance(model, frames, Y, n_draws=300)[1:3].min() > 0


@pytest.fixture
def epochs():
    mne = pytest.importorskip("mne")
    info = mne.create_info([*NAMES, "STI"], 100.0, ["eeg"] * 6 + ["stim"])
    labels = np.broadcast_to(Y[:, None, None], (40, 1, 48))
    return mne.EpochsArray(np.hstack([X, labels]), info, verbose="error")


def test_epochs_go_by_name_without_their_stimulus_channel(expected, epochs):
    model = Classifier().fit(epochs, Y)
    assert "6 sensors over 48 steps at 100 Hz" in model.summary()
    reordered = epochs.copy().reorder_channels(epochs.ch_names[::-1])
    assert_allclose(model.predict_proba(reordered), expected, atol=1e-6)
    assert gh.validate(model, epochs, Y, cv=2).score > 0.8
    with pytest.raises(ValueError, match="no column for 1 node.*'Cz'"):
        model.predict(epochs.copy().rename_channels({"Cz": "T7"}))
    with pytest.raises(ValueError, match="sampled at 50 Hz.*fitted at 100 Hz"):
        model.predict(epochs.copy().resample(50, verbose="error"))


def test_a_bad_channel_of_epochs_is_missing(epochs):
    model, missing = Classifier().fit(epochs, Y), X.copy()
    epochs.info["bads"], missing[:, 1] = ["C3"], np.nan
    assert_allclose(model.predict_proba(epochs), model.predict_proba(missing))


def test_arrow_and_dask_tables_are_data_frames():
    pyarrow, lazy = pytest.importorskip("pyarrow"), pytest.importorskip("dask.dataframe")
    values, y = table(40)
    frame = pd.DataFrame(values, columns=NAMES)
    expected = Classifier().fit(frame, y).predict_proba(frame)
    for held in pyarrow.table(frame), lazy.from_pandas(frame, 2), lazy.from_pandas(frame, 2).values:
        assert_allclose(Classifier().fit(held, y).predict_proba(held), expected)


def test_masked_chunks_of_a_dask_array_are_missing(random):
    lazy, model = pytest.importorskip("dask.array"), Classifier().fit(X, Y)
    masked = np.ma.masked_equal(np.where(random.random(X.shape) < 0.1, 1.5, X), 1.5)
    expected = model.predict_proba(masked.filled(np.nan))
    assert_allclose(model.predict_proba(lazy.from_array(masked, 20)), expected, atol=1e-6)


@pytest.mark.parametrize("rate", [0, -1, "fast", np.inf])
def test_a_bad_sampling_rate_is_named(rate):
    with pytest.raises(ValueError, match="sampling_rate must be"):
        Classifier(sampling_rate=rate).fit(X, Y)


@pytest.mark.parametrize("graph", [None, gh.Path(48)], ids=["no graph", "path"])
@pytest.mark.parametrize("columns", [NAMES, range(101, 107), list("123456")], ids=repr)
@pytest.mark.parametrize("index", [None, "t{}", "2030-01-01T00:00:{:02}"])
def test_frames_go_by_their_columns_whatever_labels_their_rows(expected, graph, columns, index):
    def frames(start, order):
        rows = index and [index.format(start + step) for step in range(48)]
        return [pd.DataFrame(each.T, rows, columns).iloc[:, order] for each in X]

    model = Classifier(graph).fit(frames(0, range(6)), Y)
    assert_allclose(model.predict_proba(frames(5, [5, 3, 1, 0, 2, 4])), expected, atol=1e-6)


def test_many_columns_that_count_steps_are_time(expected):
    frames = [pd.DataFrame(each).add_prefix("t") for each in X]
    assert_allclose(Classifier().fit(frames, Y).predict_proba(frames), expected, atol=1e-6)
