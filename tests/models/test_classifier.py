import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_wine, make_circles
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import graphhaar as gh
from graphhaar.learners.ols import estimator as ols
from graphhaar.models.search import Race

Classifier = gh.HaarScatteringClassifier


@pytest.fixture(scope="module")
def digits():
    X, y = gh.datasets.load_mnist()
    return X[:, np.random.default_rng(0).permutation(784)], y


def textures(n_samples, n_nodes=32):
    """Two classes on a ring that differ in roughness alone, so only geometry tells them apart."""
    X, y = np.empty((n_samples, n_nodes)), np.arange(n_samples) % 2
    for label, correlation in enumerate([0.48, 0.1]):
        X[y == label] = gh.Ring(n_nodes).sample_gaussian(n_samples // 2, (1, correlation), label)
    return X, y


def best_score(model):
    return model.cv_results_["mean_test_score"][model.best_index_]


def test_scrambled_digits_are_put_back_and_classified(digits):
    X, y = digits
    model = Classifier().fit(X[:4000], y[:4000])
    assert model.scattering_.layout_.kind == "plane"
    assert model.score(X[4000:], y[4000:]) > 0.978

    table, everything = model.feature_table(), model.scattering_.feature_table()
    assert len(table) == model.ols_.n_components_
    assert table.serves.tolist()[:10] == list(range(10))
    assert table.nodes.iloc[0] == everything.nodes.iloc[model.ols_.selected_[0]]


def test_the_papers_method_beats_a_plain_svm_and_searches_nothing(digits):
    X, y = digits
    model = Classifier(None, gh.HaarScattering(), 500, False, 4, 1, normalize=True)
    plain = gh.GaussianSVC(10, "scale")
    ours, theirs = (m.fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) for m in (model, plain))
    assert ours > theirs
    assert model.cv_results_["n_folds"] == [0, 0]


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_tables_get_no_geometry_and_the_baseline_is_scikit_learns(load):
    X, y = load(return_X_y=True)
    model = Classifier().fit(X[::2], y[::2])
    assert model.scattering_ is None
    baseline = make_pipeline(StandardScaler(), SVC())
    expected = cross_val_score(baseline, X[::2], y[::2]).mean()
    assert model.cv_results_["mean_test_score"][0] == pytest.approx(expected, abs=0.012)
    plain = Classifier(None, None, None, True, 1.0).fit(X[::2], y[::2])
    assert_array_equal(plain.predict(X[1::2]), baseline.fit(X[::2], y[::2]).predict(X[1::2]))


def test_pure_noise_scores_at_chance_because_ols_is_refitted_in_each_fold(random):
    X, y = random.normal(size=(600, 64)), np.arange(600) % 2
    assert max(Classifier().fit(X, y).cv_results_["mean_test_score"]) < 0.62


def test_a_graph_without_a_layout_gives_restricted_partitions(random):
    graph = nx.random_regular_graph(3, 64, seed=0)
    y, edges = np.arange(400) % 2, np.array(list(nx.max_weight_matching(graph)))
    X = random.normal(size=(400, 64))
    X[np.ix_(y == 1, edges[:, 0])] = X[np.ix_(y == 1, edges[:, 1])]
    X[np.ix_(y == 0, edges[:, 0])] += X[np.ix_(y == 0, edges[:, 1])]
    X[np.ix_(y == 0, edges[:, 0])] /= np.sqrt(2)
    model = Classifier(graph).fit(X, y)
    assert isinstance(model.scattering_, gh.HaarScattering)
    partition = model.scattering_.partitions_[0][0]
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


def test_one_glitch_does_not_ruin_the_rest():
    X, y = textures(400)
    X[7, 3] = 99999
    assert Classifier(gh.Ring(32)).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.8


@pytest.mark.parametrize("n_components", ["auto", 3])
def test_degenerate_data_gives_finite_scores(random, n_components):
    X, y = textures(40)
    X[:, 0], X[:5] = 1, 0
    unseen = np.vstack([random.normal(size=(3, 32)), np.zeros(32)])
    for signals, labels in [(X, y), (0 * X, y), (X[6:8], y[6:8]), (X, [2, *range(3, 7), *y[5:]])]:
        model = Classifier(n_components=n_components).fit(signals, labels)
        assert np.isfinite(model.decision_function(unseen)).all()


def test_groups_and_cv_decide_the_folds(random):
    """The label is a property of the group, so only a leak between folds can predict it."""
    groups = np.tile(np.arange(40), 5)
    X, y = random.normal(size=(40, 9))[groups] + random.normal(0, 0.01, (200, 9)), groups % 2
    assert best_score(Classifier().fit(X, y)) > 0.95
    assert best_score(Classifier().fit(X, y, groups=groups)) < 0.8
    assert best_score(Classifier(cv=PredefinedSplit(groups // 10)).fit(X, y)) < 0.8
    assert Classifier(cv=list(KFold(3).split(X))).fit(X, y).cv_results_["n_folds"][0] == 3


def test_class_weight_moves_the_boundary_even_for_labels_that_look_like_numbers(random):
    y = np.where(np.arange(300) % 10, "007", "008")
    X = random.normal(size=(300, 4)) + 0.5 * (y == "008")[:, None]
    weights = None, "balanced", {"008": 9}
    shares = [np.mean(Classifier(class_weight=w).fit(X, y).predict(X) == "008") for w in weights]
    assert shares[0] < 0.1 < min(shares[1:])


def test_works_inside_scikit_learns_meta_estimators():
    X, y = textures(200)
    labels = np.array(["smooth", "rough"])[y]
    X[0, 0] = np.nan
    model = Classifier(gh.Ring(32), gh.HaarScattering(n_transforms=2), None, False, 4)
    grid = {"haarscatteringclassifier__scattering__depth": [0, 3]}
    pipeline = make_pipeline(SimpleImputer().set_output(transform="default"), model)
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
    assert peak < 0.6 * 4 * len(X) * model.features_.n_features


def test_the_race_prefers_earlier_candidates_unless_clearly_beaten():
    def race(*errors):
        hits = np.array([np.arange(100) >= count for count in errors])
        result = Race([True] * len(errors), [True] + [False] * (len(errors) - 1))
        folds = [(None, np.arange(50)), (None, np.arange(50, 100))]
        result.run(folds, lambda fold, running: hits[running][:, fold[1]], np.ones(100), None)
        return result.winner, result.n_folds.tolist()

    assert race(10, 9) == (0, [2, 2])  # one win against no loss is one standard error
    assert race(10, 8) == (1, [2, 2])
    assert race(30, 20, 3, 2) == (2, [2, 1, 2, 2])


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
        ({}, {"X": np.zeros((600_000, 1)), "y": np.arange(600_000) % 2}, "linear model"),
    ],
)
def test_bad_input_is_named(parameters, arguments, message):
    X, y = textures(20)
    with pytest.raises(ValueError, match=message):
        Classifier(**parameters).fit(**{"X": X, "y": y, **arguments})
