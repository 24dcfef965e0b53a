import pickle

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import graphhaar as gh
from graphhaar.models.blend import sizes
from tests.graph_oracle import random_graph, shuffled

matplotlib.use("agg")


def planted(seed, count=80):
    """Both classes have the same three more nodes, which only in class "yes" are a triangle."""
    random, graphs = np.random.default_rng(seed), []
    y = random.choice(["no", "yes"], count)
    for label in y:
        graph = random_graph(random, random.integers(8, 16), degree=1.8)
        graph.add_nodes_from("uvw", label="z", level=1, vector=np.zeros(2))
        edges = [("u", 0), ("u", "v"), ("v", "w"), ("w", "u" if label == "yes" else 1)]
        graph.add_edges_from(edges, label="x", weight=1.0)
        graphs.append(graph)
    return graphs, y


@pytest.fixture(scope="module")
def model():
    return gh.HaarScatteringClassifier().fit(*planted(0))


def test_a_motif_is_learned_and_summarised(model):
    graphs, y = planted(1)
    probabilities = model.predict_proba(graphs)
    assert_array_equal(model.predict(graphs), y)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max(axis=1).mean() > 0.9
    summary = model.summary()
    assert "label (categories), level (categories and numbers), vector (vectors of 2)" in summary
    assert "weighed by weight, as closeness" in summary


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_neither_numbering_nor_company_changes_a_prediction(model, seed):
    graphs, random = planted(seed, 6)[0], np.random.default_rng(seed)
    alone = [model.decision_function([shuffled(graph, random)])[0] for graph in graphs]
    assert_allclose(alone, model.decision_function(graphs), atol=1e-5)


def test_neither_numbering_nor_threads_change_a_fit(model):
    (graphs, y), random = planted(0), np.random.default_rng(0)
    again = gh.HaarScatteringClassifier(n_jobs=1).fit([shuffled(g, random) for g in graphs], y)
    new = planted(1)[0]
    assert_allclose(again.decision_function(new), model.decision_function(new), atol=1e-4)


@pytest.mark.parametrize("where", ["node text", "node value", "edge text", "weight", "direction"])
def test_the_signal_may_lie_anywhere(where):
    random, graphs, y = np.random.default_rng(0), [], np.arange(90) % 2
    for code in y:
        graph = nx.DiGraph() if where == "direction" else nx.Graph()
        graph.add_edges_from((0, leaf) for leaf in range(1, random.integers(5, 12)))
        if where == "direction" and code:
            graph = graph.reverse()
        items = graph.nodes.values() if where.startswith("node") else graph.edges.values()
        for attributes in items if where != "direction" else ():
            if where.endswith("text"):
                attributes["kind"] = str(random.choice(["a", "bc"[code]], p=[0.2, 0.8]))
            else:
                attributes["weight"] = random.random() + code
        graphs.append(graph)
    assert gh.HaarScatteringClassifier().fit(graphs[:60], y[:60]).score(graphs[60:], y[60:]) == 1


def test_regular_graphs_that_colours_cannot_tell_apart_are_not_merged():
    graphs = [nx.random_regular_graph(3, 20, seed) for seed in range(90)]
    y = [sum(nx.triangles(graph).values()) / 3 for graph in graphs]
    fitted = gh.HaarScatteringRegressor().fit(graphs[:70], y[:70])
    assert "Merged" not in fitted.summary()
    assert fitted.score(graphs[70:], y[70:]) > 0.9


def test_a_sum_over_nodes_carries_on_to_larger_graphs():
    random = np.random.default_rng(0)
    graphs = [random_graph(random, size) for size in [*random.integers(5, 15, 100), 40, 60]]
    y = [[label for _, label in graph.nodes(data="label")].count("a") for graph in graphs]
    assert_allclose(
        gh.HaarScatteringRegressor().fit(graphs[:100], y[:100]).predict(graphs[100:]), y[100:], 0.1
    )


def test_ids_and_copies_do_not_flatter_validation():
    random = np.random.default_rng(0)
    graphs, y = [random_graph(random, 8) for _ in range(60)], np.arange(60) // 30
    for number, graph in enumerate(graphs):
        nx.set_node_attributes(graph, {node: 8 * number + node for node in graph}, "row")
    assert "left out: row (names or ids)" in gh.HaarScatteringClassifier().fit(graphs, y).summary()
    copies = [shuffled(graph, random) for graph in graphs]
    result = gh.validate(gh.HaarScatteringClassifier(), graphs + copies, np.tile(y, 2))
    assert result.score < 0.7


def test_validation_by_groups_beside_baselines():
    graphs, y = planted(0)
    result = gh.validate(gh.HaarScatteringClassifier(), pd.Series(graphs), y, np.arange(80) % 2)
    assert result.n_folds == 2
    assert result.score > 0.95 > result.means["plain SVM"] > 0.5


def test_odd_graphs_get_an_answer(model):
    random = np.random.default_rng(0)
    kinds = nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph
    odd = [random_graph(random, size, kind=kind) for size in (0, 1, 9) for kind in kinds]
    odd += [random_graph(random, 5, degree=0), random_graph(random, 9)]
    odd[-1].add_node(0, label="new")
    odd[-1].add_edge("bare", 1)
    assert_allclose(model.predict_proba(odd).sum(axis=1), 1)
    assert model.predict(odd[:1]).shape == (1,)
    graphs, y = planted(0, 30)
    fitted = gh.HaarScatteringClassifier().fit(graphs + odd, [*y, *["odd"] * len(odd)])
    assert fitted.predict(odd[:1]).tolist() == ["odd"]


def test_a_hub_of_100000_neighbors():
    graphs = [make(size) for size in range(5, 25) for make in (nx.star_graph, nx.path_graph)]
    fitted = gh.HaarScatteringRegressor().fit(graphs, [len(graph) for graph in graphs])
    assert_allclose(fitted.predict([nx.star_graph(100_000)]), 100_001, rtol=0.5)


@pytest.mark.parametrize("change", [{"label": "A"}, {"vector": (1e3, 1e3)}, {"level": None}])
def test_a_graph_unlike_all_in_training_gets_a_warning_and_even_odds(model, change):
    graphs = planted(1, 2)[0]
    nx.set_node_attributes(graphs[1], dict.fromkeys(graphs[1], change))
    with pytest.warns(UserWarning, match=r"1 of 2 graphs \(the first is 1\)"):
        assert_allclose(model.predict_proba(graphs)[1], 0.5, atol=0.01)


def test_sets_too_large_for_exact_ridge(monkeypatch):
    for name, value in {"TRIED": 60, "EXACT": 100, "SCORED": 60}.items():
        monkeypatch.setattr(sizes, name, value)
    graphs, y = planted(0, 300)
    for estimator, targets in [
        (gh.HaarScatteringClassifier(), y),
        (gh.HaarScatteringRegressor(), 1.0 * (y == "yes")),
    ]:
        assert estimator.fit(graphs[:250], targets[:250]).score(graphs[250:], targets[250:]) > 0.9


@pytest.mark.parametrize("options", [{"scattering": gh.HaarWords()}, {"C": 10.0}])
def test_a_setting_fixes_its_own_stage(options):
    fitted = gh.HaarScatteringClassifier(**options).fit(*planted(0))
    assert fitted.score(*planted(1)) > 0.95
    if "C" in options:
        assert fitted.svm_.C == 10
    else:
        assert set(fitted.feature_table()["view"]) == {"words"}


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"graph": nx.path_graph(3)}, [nx.path_graph(3)] * 2, "graph must be None"),
        ({"scattering": None}, [nx.path_graph(3)] * 2, "scattering must be 'auto' or"),
        ({}, [nx.Graph()] * 2, "Every graph in X is empty"),
        ({}, [nx.path_graph(3)] * 3, "3"),
        ({}, pd.Series(["CC", "CO"], dtype=object), "If they are SMILES"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, X, message):
    with pytest.raises(ValueError, match=message):
        gh.HaarScatteringClassifier(**options).fit(X, [0, 1])


@pytest.mark.parametrize("estimator", [gh.HaarScatteringClassifier(), gh.HaarWords()], ids=repr)
def test_a_new_fit_may_be_on_the_other_kind_of_input(estimator):
    (graphs, y), signals = planted(0, 20), np.random.default_rng(0).random((20, 16))
    estimator = clone(estimator)
    answer = getattr(estimator, "predict", None) or estimator.transform
    estimator.fit(signals, y).fit(graphs, y)
    assert len(answer(graphs)) == 20
    with pytest.raises(ValueError, match="must be a list of networkx graphs"):
        answer(signals)
    estimator.fit(signals, y)
    assert len(answer(signals)) == 20
    with pytest.raises(TypeError, match="X is a list of graphs"):
        answer(graphs)


def test_words_in_a_pipeline():
    graphs, y = planted(0)
    assert (
        cross_val_score(make_pipeline(gh.HaarWords(), RidgeClassifier()), graphs, y, cv=2).min()
        > 0.9
    )
    words = gh.HaarWords().set_output(transform="pandas")
    assert words.fit_transform(graphs).columns.tolist() == words.feature_table().index.tolist()


def test_a_saved_or_pickled_model_answers_alike(model, tmp_path):
    gh.save(model, tmp_path / "model.npz")
    graphs = planted(1)[0]
    for copy in gh.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict_proba(graphs), model.predict_proba(graphs))
        assert copy.summary() == model.summary()


@pytest.mark.parametrize("field", ["letter_channels", "letter_maps", "groups"])
def test_a_file_whose_letters_point_outside_is_refused(tmp_path, field):
    words = gh.HaarWords().fit(planted(0, 5)[0])
    getattr(words.words_[0], field)[0] += 64
    gh.save(words, tmp_path / "words.npz")
    with pytest.raises(ValueError, match="inconsistent"):
        gh.load(tmp_path / "words.npz")


def test_importance_finds_the_motif(model):
    graphs, y = planted(1, 12)
    graphs = [graph for graph, label in zip(graphs, y, strict=True) if label == "yes"]
    for importance in gh.analysis.node_importance(model, graphs):
        assert set(importance.nlargest(3).index) == set("uvw")
    against = gh.analysis.node_importance(model, graphs[-1], "no")
    assert_allclose(against, -importance, atol=1e-5)

    ax = gh.analysis.plot_importance(importance[::-1], graphs[-1], label="label")
    assert_array_equal(ax.collections[1].get_array(), importance)
    assert [text.get_text() for text in ax.texts][-3:] == ["z"] * 3


def test_importance_is_the_fall_of_a_prediction_and_is_shared_in_large_graphs():
    molecules = [Chem.MolFromSmiles("C" * c + "(O)C" * o) for c in range(1, 7) for o in range(5)]
    y = [sum(atom.GetSymbol() == "O" for atom in each.GetAtoms()) for each in molecules]
    fitted = gh.HaarScatteringRegressor().fit(molecules, y)
    alcohol = Chem.AddHs(Chem.MolFromSmiles("CCC(O)CC"))
    importance = gh.analysis.node_importance(fitted, alcohol)
    assert set(importance.nlargest(2).index) == {2, 3}  # either removal destroys the C-OH group
    ax = gh.analysis.plot_importance(importance, alcohol)
    assert "".join(text.get_text() for text in ax.texts) == "CCCOCC"

    paths = [nx.path_graph(size) for size in range(3, 40)]
    fitted = gh.HaarScatteringRegressor().fit(paths, [len(graph) for graph in paths])
    whole, cut = fitted.predict([paths[5], paths[5].subgraph([0, 1, 3, 4, 5, 6, 7])])
    assert_allclose(gh.analysis.node_importance(fitted, paths[5])[2], whole - cut, atol=1e-3)
    shared = gh.analysis.node_importance(fitted, nx.path_graph(600))
    assert len(shared) == 600
    assert_allclose(shared.median(), 1, rtol=0.5)
