import networkx as nx
import numpy as np
import pytest

import graphhaar as gh
from graphhaar.graphs import as_arrays
from tests.simulated import ball


def views_tried(graph, X, y):
    return set(gh.HaarScatteringClassifier(graph).fit(X, y).cv_results_["view"])


@pytest.mark.parametrize("stretch", [(1, 1, 1), (1, 2, 3)], ids=["sphere", "egg"])
def test_displaced_peaks_on_a_mesh(stretch, random, tmp_path):
    points, mesh, y = ball(700)[0], ball(700, stretch), np.arange(160) % 2
    centres = np.array([[1, 0, 0], [0, 1, 0]])[y] + 0.3 * random.normal(size=(160, 3))
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    X = 5 * np.exp(100 * (centres @ points.T - 1)) + random.normal(size=(160, 700))
    model = gh.HaarScatteringClassifier(mesh).fit(X[:40], y[:40])
    plain = gh.HaarScatteringClassifier(scattering=None).fit(X[:40], y[:40])
    assert model.score(X[40:], y[40:]) > plain.score(X[40:], y[40:]) + 0.2
    assert any(name.startswith("peaks and troughs") for name in model.cv_results_["view"])

    gh.save(model, tmp_path / "model.npz")
    loaded = gh.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(as_arrays(loaded.graph).edges, as_arrays(mesh).edges)
    assert len(model.feature_table()) == sum(view.n_columns for view in model.blend_.views)


def test_texture_on_a_tree_is_seen_only_along_its_edges(random):
    tree, y = nx.random_labeled_tree(120, seed=0), np.arange(160) % 2
    noise = random.normal(size=(160, 120))
    X = noise + np.where(y, 0.2, -0.2)[:, None] * (noise @ nx.to_numpy_array(tree, range(120)))
    model = gh.HaarScatteringClassifier(tree).fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.95
    assert "the whole graph" in model.members_[0].view.name


def test_bodies_are_told_apart_however_they_are_turned(random):
    (points, faces), y = ball(300, (1, 2, 3)), np.arange(60) % 3
    bodies = points * random.normal(1, 0.02, (3, 300, 1))[y] + random.normal(0, 0.02, (60, 300, 3))
    X = bodies @ np.linalg.qr(random.normal(size=(60, 3, 3))).Q
    model = gh.HaarScatteringClassifier((points, faces)).fit(X[:12], y[:12])
    assert model.members_[0].view.name.startswith("bending")
    assert model.score(X[12:], y[12:]) > 0.95


def test_signals_that_pass_for_series_still_get_the_layout_that_they_show(random):
    points = random.random((200, 2))
    points = points[points[:, 0].argsort()]
    X = random.normal(size=(200, 200)) @ np.exp(-30 * ((points[:, None] - points) ** 2).sum(axis=2))
    model = gh.HaarScatteringClassifier(time=True).fit(X, np.arange(200) % 2)
    assert "pooled scattering on the plane" in model.cv_results_["view"]
    assert not any("pooled" in name for name in views_tried(None, X.cumsum(axis=1), X[:, 0] > 0))


def test_a_wrong_graph_removes_no_view():
    X, y = (each[:150] for each in gh.datasets.load_mnist())
    without = views_tried(None, X, y)
    given = views_tried(nx.random_labeled_tree(784, seed=0), X, y)
    assert without < {name.replace(" that the signals show", "") for name in given}


def test_a_layout_that_the_signals_bear_out_is_not_sought_again(random):
    graph = gh.graph_from_coordinates(random.random((60, 2)))
    points = as_arrays(graph).positions
    X = random.normal(size=(80, 60)) @ np.exp(-50 * ((points[:, None] - points) ** 2).sum(axis=2))
    names = views_tried(graph, X, np.arange(80) % 2)
    assert "pooled scattering on the plane" in names
    assert not any("that the signals show" in name or "words" in name for name in names)


@pytest.mark.parametrize("graph", [gh.Grid(10, 10), gh.Sphere(100), gh.Ring(100)], ids=str)
def test_pictures_pay_for_no_view_along_the_edges(graph, random):
    names = views_tried(graph, random.normal(size=(20, 100)), np.arange(20) % 2)
    assert not any("graph" in name for name in names)
