import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import graphhaar as gh
from graphhaar.cli import main
from graphhaar.models.blend import sizes
from graphhaar.scattering.neighbors.step import Neighbors
from graphhaar.views.nodes.labels import Diffusion


def communities(seed=0, inside=0.12, across=0.01):
    """Three groups of 50, with two features that tell them apart only roughly."""
    random, y = np.random.default_rng(seed), np.arange(150) % 3
    random.shuffle(y)
    is_edge = np.triu(random.random((150, 150)) < np.where(y == y[:, None], inside, across), 1)
    X = np.column_stack([y == 0, y == 1]) + random.normal(size=(150, 2))
    return nx.from_numpy_array(is_edge + 0.0), X, y


GRAPH, X, Y = communities()
IS_SHOWN = np.arange(150) % 2 == 0
SHOWN, HIDDEN = np.where(IS_SHOWN, Y, -1), np.where(IS_SHOWN, -1, Y)


def fit(X=X, y=SHOWN, graph=GRAPH, **settings):
    return gh.HaarNodeClassifier(graph, **{"n_jobs": 1, **settings}).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_the_graph_helps_whether_or_not_neighbours_are_alike(model):
    assert model.score(X, HIDDEN) > 0.9
    assert "75 labelled nodes, in 3 classes" in model.summary()
    assert fit(None).score(None, HIDDEN) > 0.85
    unlike, _, _ = communities(inside=0, across=0.1)
    assert fit(None, graph=unlike).score(None, HIDDEN) > 0.9


def test_one_label_of_each_class_is_enough():
    assert fit(None, {0: "a", 59: "b"}, nx.path_graph(60)).predict().tolist() == [
        *"a" * 30,
        *"b" * 30,
    ]


def test_diffusion_equals_powers_of_the_walk():
    walk = nx.to_numpy_array(GRAPH) / [[degree] for _, degree in GRAPH.degree]
    nodes, labels = np.array([3, 8]), np.array([[2.0], [5.0]])
    neighbors = Neighbors.of(nx.to_scipy_sparse_array(GRAPH))
    sources = [(nodes[:1], labels[1:]), (nodes, labels)]
    totals = Diffusion(3, 0.5, np.ones(1)).totals(neighbors, sources, slice(None), 1)[1]
    one, two, three = (
        np.linalg.matrix_power(walk, n)[:, nodes] @ [[1, 1], [4, 1]] for n in (1, 2, 3)
    )
    np.testing.assert_allclose(
        totals, np.stack([one, two, one + two / 2 + three / 4], 1), atol=1e-6
    )


@pytest.mark.parametrize("unknown", [None, np.nan, -1, "series"])
def test_every_way_to_write_labels_gives_the_same_model(model, unknown):
    words = np.array(["a", "b", "c"])[Y]
    y = [word if shown else unknown for word, shown in zip(words, IS_SHOWN, strict=True)]
    y = pd.Series(words)[IS_SHOWN][::-1] if unknown == "series" else y
    np.testing.assert_allclose(fit(y=y).predict_proba(X), model.predict_proba(X))


def test_a_frame_is_matched_by_the_names_of_nodes_and_columns():
    graph = nx.relabel_nodes(GRAPH, "n{}".format)
    frame = pd.DataFrame(X, list(graph), ["u", "v"]).assign(kind=np.array(["p", "q", "r"])[Y])
    frame.iloc[::7, 0] = np.nan
    shuffled = frame.sample(frac=1, random_state=0)
    named = fit(shuffled, pd.Series(SHOWN, frame.index), graph)
    assert named.predict(frame[["kind", "v", "u"]]).tolist() == Y.tolist()
    assert "Took 'kind' for categories" in named.summary()
    with pytest.raises(ValueError, match="no row for 1 node.*'n0'"):
        named.predict(frame[1:])
    with pytest.warns(UserWarning, match="1 row.*'new'"):
        assert len(named.predict(pd.concat([frame, frame[:1].rename({"n0": "new"})]))) == 151


def test_a_bare_matrix_keeps_the_names_of_its_training_rows(model):
    frame = pd.DataFrame(X).rename("n{}".format)
    bare = fit(frame, graph=nx.to_numpy_array(GRAPH))
    np.testing.assert_allclose(
        bare.predict_proba(frame[::-1])[::-1], model.predict_proba(X), atol=1e-5
    )
    assert bare.score(frame[::-1], pd.Series(HIDDEN, frame.index)) == model.score(X, HIDDEN)


def test_sparse_words_equal_dense_ones_on_any_number_of_threads():
    chances = np.where(np.arange(90) % 3 == Y[:, None], 0.2, 0.02)
    words = np.random.default_rng(0).random((150, 90)) < chances
    edgeless = nx.empty_graph(150)
    dense, packed = fit(words, graph=edgeless), sparse.coo_matrix(words)
    assert dense.score(words, HIDDEN) > 0.9
    found = fit(packed, graph=edgeless, n_jobs=2).predict_proba(packed)
    np.testing.assert_allclose(found, dense.predict_proba(words), atol=1e-6)


def test_weights_of_edges_count_in_any_unit_and_directions_do_not():
    weights = np.triu(
        np.where(Y[:, None] == Y, 1, 0.001) * (nx.to_numpy_array(communities(1, 0.2, 0.2)[0]))
    )
    directed = fit(None, graph=nx.DiGraph(weights))
    assert directed.score(None, HIDDEN) > 0.9
    rescaled = fit(None, graph=sparse.csr_array(2.0**130 * (weights + weights.T)))
    np.testing.assert_allclose(rescaled.predict_proba(), directed.predict_proba(), atol=1e-4)


def test_labels_carry_over_to_a_grown_graph_and_not_to_another(model):
    grown, plain = GRAPH.copy(), fit(None)
    grown.add_edges_from((150, int(node)) for node in np.flatnonzero(SHOWN == 2)[:6])
    grown.add_node(151)
    assert plain.predict(graph=grown)[150] == 2
    assert plain.predict_proba(graph=grown)[151].max() < 0.8

    other, other_X, other_y = communities(1)
    assert model.score(other_X, other_y, graph=other) > 0.75
    np.testing.assert_array_equal(plain.predict(graph=other), plain.predict(graph=other, y={}))
    given = np.where(IS_SHOWN, other_y, -1)
    assert np.mean(plain.predict(graph=other, y=given) == other_y) > 0.85


def test_labels_stay_with_their_nodes_when_features_or_edges_change(model):
    thinned = GRAPH.copy()
    thinned.remove_edges_from(list(GRAPH.edges)[::2])
    for features, graph, changed in (X / 2, GRAPH, "features"), (X, thinned, "edges"):
        with pytest.warns(UserWarning, match=f"The {changed} differ.*labels are used"):
            found = model.predict_proba(features, graph)
        np.testing.assert_array_equal(found, model.predict_proba(features, graph, SHOWN))
    with pytest.warns(UserWarning, match="labels are not used"):
        model.predict(X / 2, thinned)


def test_minus_one_is_a_class_beside_plus_one():
    signs = np.where(Y == 0, -1, 1)
    shown = np.where(IS_SHOWN, signs, np.nan)
    model, plain = fit(y=shown), fit(y=shown + 1)
    assert model.classes_.tolist() == [-1, 1]
    np.testing.assert_allclose(model.predict_proba(X, y=shown), plain.predict_proba(X))
    assert model.score(X, signs) == plain.score(X, signs + 1)
    assert plain.score(X, np.where(Y, 2, -1)) == np.mean(plain.predict(X)[Y > 0] == 2)


@pytest.mark.parametrize("graph", [nx.star_graph(299), nx.caveman_graph(30, 10)])
@pytest.mark.parametrize("tried", [sizes.TRIED, 200], ids=["ridge", "trees"])
def test_random_labels_score_at_chance(graph, tried, monkeypatch):
    """On these graphs, the mean of all labels but a node's own gives its own away."""
    monkeypatch.setattr(sizes, "TRIED", tried)
    y = np.random.default_rng(0).integers(2, size=300)
    assert 0.4 < fit(None, y, graph).training_.score < 0.6


def test_trees_learn_beside_a_class_that_a_fold_lacks(monkeypatch):
    monkeypatch.setattr(sizes, "TRIED", 200)
    features = np.random.default_rng(0).normal(size=(600, 2))
    y = 1 + (np.maximum(np.roll(features[:, 0], 1), np.roll(features[:, 0], -1)) > 0.5)
    y[0] = 0
    model = fit(features, y, nx.cycle_graph(600))
    assert model.members_[0].learner.description == "trees"
    assert model.score(features, y) > 0.97


def test_counts_of_the_neighbours_labels_settle_the_unknown_ones(monkeypatch):
    monkeypatch.setattr(sizes, "TRIED", 200)
    graph, random = nx.random_regular_graph(6, 600, seed=0), np.random.default_rng(0)
    y, is_shown = random.integers(2, size=600), random.random(600) < 0.5
    counts = nx.to_numpy_array(graph, range(600)) @ y
    model = fit(counts, np.where(is_shown, y, -1), graph)
    assert model.score(counts, np.where(is_shown, -1, y)) > 0.98
    assert fit(counts, random.permutation(y), graph).implied_ is None


def test_validation_hides_the_labels_that_it_scores():
    unfitted = gh.HaarNodeClassifier(GRAPH, n_jobs=1)
    found = gh.validate(unfitted, X, SHOWN, cv=3)
    assert found.n_samples == 75
    assert found.score > found.means["plain ridge"] + 0.2
    assert gh.validate(unfitted, X, np.random.default_rng(0).permutation(Y), cv=3).score < 0.45


def test_validation_takes_a_scorer_and_no_permutations():
    unfitted, y = gh.HaarNodeClassifier(GRAPH, n_jobs=1), Y == 0
    fold = np.flatnonzero(IS_SHOWN), np.flatnonzero(~IS_SHOWN)
    found = gh.validate(unfitted, X, y, cv=[fold], scoring="roc_auc")
    odds = fit(y=np.where(IS_SHOWN, y, None)).predict_proba(X)[~IS_SHOWN, 1]
    assert found.score == pytest.approx(roc_auc_score(y[~IS_SHOWN], odds))
    assert found.means["neighbours' mean"] > 0.8
    rare = np.where(np.arange(150) == 0, 3, SHOWN)
    assert gh.validate(unfitted, X, rare, cv=2, scoring="f1_macro").is_pooled
    with pytest.raises(ValueError, match="no permutations"):
        gh.validate(unfitted, X, y, n_permutations=9)


def test_the_regressor_finds_a_law_of_the_neighbours():
    adjacency = nx.to_numpy_array(GRAPH)
    y = 100 + X[:, 0] + 3 * adjacency @ X[:, 1] / adjacency.sum(axis=1)
    model = gh.HaarNodeRegressor(GRAPH).fit(X, np.where(IS_SHOWN, y, np.nan))
    assert model.score(X, np.where(IS_SHOWN, np.nan, y)) > 0.99
    with pytest.warns(UserWarning, match="-1 at 75 node"):
        marked = clone(model).fit(X, np.where(IS_SHOWN, y, -1))
    np.testing.assert_allclose(marked.predict(X), model.predict(X))
    assert gh.validate(model, X, y, cv=2).score > 0.99


def test_a_node_without_weight_is_unlabelled(model):
    weighted = clone(model).fit(X, Y, sample_weight=IS_SHOWN)
    np.testing.assert_allclose(weighted.predict_proba(X), model.predict_proba(X))
    weighted.fit(X, Y, sample_weight=dict.fromkeys(np.flatnonzero(~IS_SHOWN), 0))
    np.testing.assert_allclose(weighted.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"graph": None}, "needs a graph"),
        ({"X": X[:9]}, "a row for each of the graph's 150 nodes"),
        ({"X": X + np.inf}, "infinity"),
        ({"X": pd.DataFrame({"u": ["oops", *X[1:, 0]]})}, "oops"),
        ({"y": Y[:9]}, "one entry for each"),
        ({"y": {"nobody": 1}}, "'nobody'"),
        ({"y": 0 * Y - 1}, "No node has a known label"),
        ({"y": np.where(Y, 2, -1)}, "-1 means unknown"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        fit(**given)


def test_features_in_another_unit_get_a_warning(model):
    with pytest.warns(UserWarning, match="far outside"):
        model.predict(1000 * X, y=SHOWN)


def test_the_command_line_labels_the_rows_of_a_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, words = np.char.add("n", np.arange(150).astype(str)), np.array(["a", "b", "c"])[Y]
    table = pd.DataFrame({"u": X[:, 0], "id": names, "topic": np.where(IS_SHOWN, words, "")})
    table.to_csv("nodes.csv")
    edges = pd.DataFrame(names[np.array(GRAPH.edges)], columns=["source", "target"])
    edges.to_csv("edges.csv", index=False)
    command = "fit nodes.csv --node id --label topic --graph edges.csv --folds 2 -o model.npz"
    assert not main(command.split())
    assert "neighbours' mean" in capsys.readouterr().out

    table.loc[150] = 0.0, "new", ""
    table[::-1].to_csv("more.csv", index=False, sep=";")
    links = pd.DataFrame({"source": "new", "target": names[SHOWN == 1][:6]})
    pd.concat([edges, links]).to_csv("grown.csv", index=False)
    assert not main(["predict", "model.npz", "more.csv", "--graph", "grown.csv", "-o", "out.csv"])
    found = pd.read_csv("out.csv", index_col="id")["prediction"]
    assert found["new"] == "b"
    assert np.mean(found[names] == words) > 0.9
    assert main(["predict", "model.npz", "nodes.csv", "--graph", "grown.csv"])
    assert "have no row" in capsys.readouterr().err


def test_the_command_line_takes_a_model_from_python(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    gh.save(clone(model).set_params(graph=nx.to_numpy_array(GRAPH)).fit(X, SHOWN), "model.npz")
    pd.DataFrame(X, columns=["u", "v"])[::-1].to_csv("nodes.csv", index_label="id")
    assert main(["predict", "model.npz", "nodes.csv"])
    assert "with --node" in capsys.readouterr().err
    assert not main(["predict", "model.npz", "nodes.csv", "--node", "id", "-o", "out.csv"])
    assert pd.read_csv("out.csv")["prediction"].tolist() == model.predict(X)[::-1].tolist()
