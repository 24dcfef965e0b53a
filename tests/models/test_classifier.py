import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_wine, make_circles
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import graphhaar as gh
from graphhaar.learners.ols import estimator as ols
from tests.simulated import ignores_doubts, recordings, table, textures, waves

Classifier = gh.HaarScatteringClassifier


@pytest.fixture(scope="module")
def digits():
    X, y = gh.datasets.load_mnist()
    return X[:, np.random.default_rng(0).permutation(784)], y


def test_scrambled_digits_are_put_back_and_classified(digits):
    X, y = digits
    model = Classifier().fit(X[:4000], y[:4000])
    assert "on the plane" in model.summary()
    assert model.score(X[4000:], y[4000:]) > 0.978


def test_the_papers_method_beats_a_plain_svm_and_names_what_it_selects(digits):
    X, y = digits
    model = Classifier(None, gh.HaarScattering(), 500, False, 4, 1, normalize=True)
    plain = gh.GaussianSVC(10, "scale")
    ours, theirs = (m.fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) for m in (model, plain))
    assert ours > theirs
    assert len(model.members_) == len(model.cv_results_["weight"]) == 1

    selected, everything = model.feature_table(), model.scattering_.feature_table()
    assert len(selected) == model.ols_.n_components_
    assert selected.serves.tolist()[:10] == list(range(10))
    assert selected.nodes.iloc[0] == everything.nodes.iloc[model.ols_.selected_[0]]


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_on_tables_the_blend_keeps_up_with_scikit_learns_svm_and_the_pipeline_is_it(load):
    X, y = load(return_X_y=True)
    baseline = make_pipeline(StandardScaler(), SVC())
    ours, theirs = (cross_val_score(each, X, y).mean() for each in (Classifier(), baseline))
    assert ours > theirs - 0.015
    plain = Classifier(None, None, None, True, 1.0).fit(X[::2], y[::2])
    assert_array_equal(plain.predict(X[1::2]), baseline.fit(X[::2], y[::2]).predict(X[1::2]))


def test_a_graph_without_a_layout_gives_restricted_partitions(random):
    graph = nx.random_regular_graph(3, 64, seed=0)
    y, edges = np.arange(400) % 2, np.array(list(nx.max_weight_matching(graph)))
    X = random.normal(size=(400, 64))
    X[np.ix_(y == 1, edges[:, 0])] = X[np.ix_(y == 1, edges[:, 1])]
    X[np.ix_(y == 0, edges[:, 0])] += X[np.ix_(y == 0, edges[:, 1])]
    X[np.ix_(y == 0, edges[:, 0])] /= np.sqrt(2)
    model = Classifier(graph).fit(X, y)
    transformers = [member.view.transformer for member in model.members_]
    partition = next(filter(None, transformers)).partitions_[0][0]
    assert (gh.analysis.connectivity(partition, nx.to_numpy_array(graph)) == 1).all()


def test_nodes_that_cannot_be_placed_still_count(random):
    X, _ = textures(400)
    y = random.integers(2, size=400)
    X = np.column_stack([X, 3.0 * y + random.normal(scale=0.3, size=400)])
    model = Classifier(scattering=gh.PooledHaarScattering()).fit(X[:300], y[:300])
    assert not model.scattering_.layout_.placed[-1]
    assert model.score(X[300:], y[300:]) > 0.95


def test_amplitude_survives():
    X, y = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    assert Classifier(n_components=2).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.97


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("offset", "scale"), [(1e4, 1), (0, 1e-20), (0, 1e20)])
def test_offsets_and_scales_keep_the_labels(dtype, offset, scale):
    X, y = textures(300)
    expected = Classifier(gh.Ring(32)).fit(X[:200], y[:200]).predict(X[200:])
    X = (offset + scale * X).astype(dtype)
    actual = Classifier(gh.Ring(32)).fit(X[:200], y[:200]).predict(X[200:])
    assert np.mean(actual == expected) >= 0.95
    assert np.mean(expected == y[200:]) > 0.8


@pytest.mark.parametrize("n_components", ["auto", 3])
@ignores_doubts
def test_degenerate_data_gives_finite_scores(random, n_components):
    X, y = textures(40)
    X[:, 0], X[:5] = 1, 0
    unseen = np.vstack([random.normal(size=(3, 32)), np.zeros(32)])
    for signals, labels in [(X, y), (0 * X, y), (X[6:8], y[6:8]), (X, [2, *range(3, 7), *y[5:]])]:
        model = Classifier(n_components=n_components).fit(signals, labels)
        assert np.isfinite(model.decision_function(unseen)).all()


def test_class_weight_moves_the_boundary_even_for_labels_that_look_like_numbers(random):
    y = np.where(np.arange(300) % 10, "007", "008")
    X = random.normal(size=(300, 4)) + 0.5 * (y == "008")[:, None]
    weights = None, "balanced", {"008": 9}
    shares = [np.mean(Classifier(class_weight=w).fit(X, y).predict(X) == "008") for w in weights]
    assert shares[0] < 0.1 < min(shares[1:])


def test_works_inside_scikit_learns_meta_estimators():
    X, y = textures(200)
    labels = np.array(["smooth", "rough"])[y]
    model = Classifier(gh.Ring(32), gh.HaarScattering(n_transforms=2), None, False, 4)
    grid = {"haarscatteringclassifier__scattering__depth": [0, 3]}
    pipeline = make_pipeline(StandardScaler(), model)
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(pd.DataFrame(X), labels)
    assert list(search.best_params_.values()) == [3]
    calibrated = CalibratedClassifierCV(Classifier(gh.Ring(32)), cv=2).fit(X[1:], labels[1:])
    assert_allclose(calibrated.predict_proba(X[1:]).sum(axis=1), 1)
    assert calibrated.score(X[1:], labels[1:]) > 0.8


def test_mapped_input_works_and_all_features_are_never_held(tmp_path, monkeypatch):
    monkeypatch.setattr(ols, "_HELD_VALUES", 10**6)
    y = np.arange(24_000) % 8  # many classes keep the SVM's own memory out of the picture
    X = textures(24_000, 256)[0] * 1.5 ** y[:, None]
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    scattering = gh.PooledHaarScattering(depth=6, max_order=None, window=2)
    model = Classifier(gh.Ring(256), scattering, 20, False, 4, normalize=False, n_jobs=2)
    model.fit(X[:100], y[:100])  # compile outside the measurement
    tracemalloc.start()
    accuracy = model.fit(mapped, y).score(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.8
    assert peak < 0.6 * 4 * len(X) * model.members_[0].view.n_columns


@pytest.mark.parametrize(
    ("make", "words"),
    [(table, "40 samples of 6 nodes"), (waves, "40 series of 48 steps"), (recordings, "6 sensors")],
)
def test_the_summary_and_the_feature_table_describe_every_member(make, words):
    model = Classifier().fit(*make(40))
    summary, features = model.summary(), model.feature_table()
    assert words in summary
    assert "2 classes" in summary
    assert repr(summary) == str(summary) == model._repr_mimebundle_()["text/plain"]
    assert words in model._repr_html_()
    weights = [member.weight for member in model.members_]
    assert weights == sorted(filter(None, model.cv_results_["weight"]), reverse=True)
    for member in model.members_:
        assert member.view.name in summary
        assert (features.view == member.view.name).sum() == member.view.n_columns


def test_an_unfitted_model_prints_its_settings_and_has_no_summary():
    model = Classifier(nx.path_graph(5), C=2)
    assert repr(model) == "HaarScatteringClassifier(C=2, graph=<Graph of 5 nodes>)"
    assert "HaarScatteringClassifier" in model._repr_html_()
    with pytest.raises(NotFittedError):
        model.summary()


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"y": np.zeros(20)}, "only one class"),
        ({}, {"y": np.linspace(0, 1, 20)}, "continuous"),
        ({}, {"y": [np.nan] + [0, 1] * 9 + [1]}, "NaN"),
        ({}, {"groups": [1, 2]}, "groups has 2 entries"),
        ({}, {"groups": np.ones(20)}, "single group"),
        ({"scattering": "pooled"}, {}, "scattering must be"),
        ({"scattering": gh.HaarScattering(depth=9)}, {}, "limit for 32 nodes is 5"),
        ({"n_components": 0}, {}, "n_components"),
        ({"standardize": "yes"}, {}, "standardize"),
        ({"C": -1}, {}, "C must be"),
        ({"class_weight": {"cat": 2}}, {}, "'cat'"),
        ({"time": "last"}, {}, "time must be"),
        ({"cv": 1}, {}, "cv must be"),
        ({"C": 1}, {"X": np.zeros((600_000, 1)), "y": np.arange(600_000) % 2}, "linear model"),
    ],
)
def test_bad_input_is_named(parameters, arguments, message):
    X, y = textures(20)
    with pytest.raises(ValueError, match=message):
        Classifier(**parameters).fit(**{"X": X, "y": y, **arguments})


def test_the_repr_gives_the_size_of_a_transformers_graph():
    model = gh.HaarScatteringClassifier(scattering=gh.HaarScattering(gh.Ring(5)))
    assert "graph=<Ring of 5 nodes>" in repr(model)
    assert len(model.scattering.graph) == 5
