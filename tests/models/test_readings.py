"""Readings as people have them: glitches, gaps, dead sensors and unequal lengths."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from tests.simulated import (
    ignores_doubts,
    padded,
    recordings,
    shortened,
    table,
    textures,
    waves,
    with_gaps,
)

Classifier = gh.HaarScatteringClassifier
KINDS = [table, waves, recordings]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_one_wild_cell_among_thousands_of_rows_costs_nothing():
    X, y = table(5000)
    X[2502, 4] = -99999
    assert Classifier().fit(X, y).score(*table(1000, seed=1)) > 0.94


@pytest.mark.parametrize("make", KINDS)
def test_one_wild_sample_costs_nothing(make):
    (X, y), unseen = make(200), make(300, seed=1)
    clean = Classifier().fit(X, y).score(*unseen)
    X[13] = -9999
    assert Classifier().fit(X, y).score(*unseen) > clean - 0.02 > 0.9


def test_one_glitch_on_a_graph_does_not_ruin_the_rest():
    X, y = textures(400)
    X[7, 3] = 99999
    assert Classifier(gh.Ring(32)).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.8


def test_a_rare_class_far_from_the_rest_is_no_glitch(random):
    X, y = random.normal(size=(600, 3)), np.zeros(600, int)
    for label in 1, 2:
        X[label::51, 0] += 500 * label
        y[label::51] = label
    assert Classifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) == 1


@pytest.mark.parametrize("settings", [{}, {"scattering": None}])
@ignores_doubts
def test_a_column_that_varied_only_by_rounding_may_change_later(settings):
    (X, y), (unseen, truth) = table(200), table(200, seed=1)
    X[:, 5], unseen[:, 5] = np.where(np.arange(200) % 3, 0.3, 0.1 + 0.2), 0.31
    assert Classifier(**settings).fit(X, y).score(unseen, truth) > 0.92


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize(("value", "cause"), [(1e300, r"1e\+300.*too large"), (np.inf, "infinity")])
def test_an_absurd_value_at_prediction_is_named(make, value, cause):
    X, y = make(20)
    model = Classifier().fit(X, y)
    X[3, 2] = value
    with pytest.raises(ValueError, match=cause):
        model.predict(X)


@pytest.mark.parametrize("make", KINDS)
def test_a_tenth_of_the_readings_may_be_missing(make):
    (X, y), (unseen, truth) = make(100), make(200, seed=1)
    X, unseen = with_gaps(X, 0.1), with_gaps(unseen, 0.1, seed=1)
    given = X.copy()
    model = Classifier().fit(X, y)
    assert model.score(unseen, truth) > 0.88
    assert f"{np.isnan(X).sum():,} missing" in model.summary()
    assert_array_equal(X, given)


@pytest.mark.parametrize("make", KINDS)
@ignores_doubts
def test_gaps_may_first_appear_at_prediction_and_spoil_no_other_sample(make):
    model, (unseen, truth) = Classifier().fit(*make(100)), make(200, seed=1)
    expected = model.predict_proba(unseen)
    unseen[100:] = with_gaps(unseen[100:], 0.1)
    unseen[-1] = np.nan
    assert_allclose(model.predict_proba(unseen)[:100], expected[:100], atol=1e-4)
    assert np.isfinite(model.predict_proba(unseen)).all()
    assert model.score(unseen[100:], truth[100:]) > 0.88


@pytest.mark.parametrize("graph", [None, nx.cycle_graph(6)], ids=["no graph", "graph"])
@pytest.mark.parametrize("reading", [np.nan, 0.0])
@pytest.mark.parametrize("when", ["training", "prediction", "both"])
@ignores_doubts
def test_a_sensor_may_die(graph, reading, when):
    (X, y), (unseen, truth) = recordings(40), recordings(60, seed=1)
    for each in {"training": [X], "prediction": [unseen], "both": [X, unseen]}[when]:
        each[:, 2] = reading
    assert Classifier(graph).fit(X, y).score(unseen, truth) > 0.9


def test_a_missing_column_is_made_up_from_its_twin(random):
    X, y = table(400)
    X[:, 1] = X[:, 0] + random.normal(0, 0.05, 400)
    model = Classifier().fit(X[:200], y[:200])
    expected = model.predict(X[200:])
    X[:, 0] = np.nan
    assert np.mean(model.predict(X[200:]) == expected) > 0.96


def test_column_names_survive_gaps():
    X, y = table(100)
    frame = pd.DataFrame(with_gaps(X, 0.1), columns=list("abcdef"))
    model = Classifier(nx.cycle_graph("fdbace")).fit(frame, y)
    assert model.feature_names_in_.tolist() == list("abcdef")
    expected = model.predict_proba(frame)
    assert_allclose(model.predict_proba(frame[list("cafbed")]), expected)
    assert_allclose(model.predict_proba(frame.convert_dtypes()), expected)  # with pd.NA


@pytest.mark.parametrize("make", [waves, recordings])
def test_unequal_lengths_come_as_a_list_or_padded(make):
    (X, y), (unseen, truth) = make(40), make(60, seed=1)
    X, unseen = shortened(X, 24), shortened(unseen, 24, seed=1)
    from_list, from_array = Classifier().fit(X, y), Classifier().fit(padded(X), y)
    expected = from_list.predict_proba(unseen)
    assert from_list.score(unseen, truth) > 0.9
    assert_allclose(from_list.predict_proba(padded(unseen)), expected, atol=1e-4)
    assert_allclose(from_array.predict_proba(unseen), expected, atol=1e-4)
    assert_allclose(from_list.predict_proba(unseen[5:6]), expected[5:6], atol=1e-4)
    assert "missing" not in from_list.summary()
    longer, truth = make(40, n_steps=56, seed=2)
    assert from_list.score(list(longer), truth) > 0.85


@pytest.mark.parametrize("make", [waves, recordings])
def test_lengths_may_first_differ_at_prediction(make):
    model, (unseen, truth) = Classifier().fit(*make(40)), make(60, n_steps=60, seed=1)
    assert model.score(shortened(unseen, 36), truth) > 0.9
    with pytest.raises(ValueError, match="48"):
        model.predict(unseen)


def test_samples_with_other_sensors_are_refused():
    X, y = recordings(10)
    with pytest.raises(ValueError, match=r"sample 9 has shape \(5, 48\)"):
        Classifier().fit([*X[:9], X[9, :5]], y)
    with pytest.raises(ValueError, match="5.*6"):
        Classifier().fit(X, y).predict(list(X[:, :5]))
