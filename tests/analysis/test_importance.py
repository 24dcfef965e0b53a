import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import graphhaar as gh
from graphhaar.analysis import node_importance


def plain(X, y, graph=None):
    return gh.HaarScatteringClassifier(graph, None, standardize=True, C=1.0).fit(X, y)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_nodes", [10, 100])
def test_only_the_nodes_that_tell_the_classes_apart_matter(n_classes, n_nodes, random):
    X, y = random.normal(size=(600, n_nodes)), np.arange(600) % n_classes
    X[:, 3] += 3 * (y == 0)
    X[:, 7] += 3 * (y == 1)
    X[:, 5] = 1
    importance = node_importance(plain(X[:300], y[:300]), X[300:], y[300:])
    assert importance[[3, 7]].min() > 3 * np.abs(np.delete(importance, [3, 7])).max()
    assert importance[5] == 0


def test_it_is_the_mean_loss_of_libsvms_pairwise_margins(random):
    y = np.arange(30) % 3
    X = random.normal(size=(30, 2)) + y[:, None] * [2, 0.5]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    svc = SVC(decision_function_shape="ovo").fit(X, y)
    signs = np.array([[1, 1, 0], [-1, 0, 1], [0, -1, -1]])  # of each class in 0-1, 0-2 and 1-2
    own, donor = np.nonzero(y[:, None] != y)

    def margin(samples):
        return np.mean(svc.decision_function(samples) * signs[y[own]]) * 3 / 2

    swaps = [np.where(node, X[donor], X[own]) for node in np.eye(2)]
    expected = [margin(X[own]) - margin(swapped) for swapped in swaps]
    assert node_importance(plain(X, y), X, y, n_draws=40_000) == pytest.approx(expected, abs=0.02)


def test_it_finds_a_texture_that_only_scattering_sees(random):
    y = np.arange(400) % 2
    X = gh.Ring(64).sample_gaussian(400, (1, 0.45))
    X[y == 1, 20:32] *= (-1) ** np.arange(12)
    model = gh.HaarScatteringClassifier(gh.Path(64), gh.PooledHaarScattering(), None, False)
    importance = node_importance(model.fit(X[:200], y[:200]), X[200:], y[200:])
    assert 20 <= importance.argmax() < 32
    assert importance[20:32].mean() > 3 * np.abs(importance[np.r_[:16, 36:64]]).mean()


def test_a_data_frame_gives_a_series_and_images_give_nodes(random):
    table = pd.DataFrame(random.normal(size=(100, 6)), columns=list("abcdef"))
    model = plain(table, table.b > 0, nx.path_graph("cabfed"))
    assert node_importance(model, table[list("fedcba")], table.b > 0).idxmax() == "b"
    images = random.normal(size=(100, 2, 3, 2))
    y = images[:, 1, 1, 1] > 0
    assert node_importance(plain(images, y, gh.Grid(2, 3)), images, y).argmax() == 4


def test_bad_input_is_named(random):
    X, y = random.normal(size=(20, 3)), np.arange(20) % 2
    with pytest.raises(ValueError, match="not trained on: 2"):
        node_importance(plain(X, y), X, y + 1)
    with pytest.raises(ValueError, match="2 features"):
        node_importance(plain(X, y), X[:, :2], y)
    with pytest.raises(ValueError, match="group_size must be"):
        node_importance(plain(X, y), X, y, group_size=0)
    with pytest.raises(TypeError, match="got a SVC"):
        node_importance(SVC().fit(X, y), X, y)
