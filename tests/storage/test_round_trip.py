import json
import pickle
from collections import Counter
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import model_selection as splitters
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import graphhaar as gh
from graphhaar.graphs import as_arrays
from graphhaar.scattering.engine.circuit import Circuit, Stage, Sums
from graphhaar.scattering.transforms import patches, pooled
from graphhaar.storage.circuits import circuit_from, circuit_parts
from graphhaar.storage.encoding import Decoder, Encoder
from tests.simulated import ignores_doubts
from tests.storage.write_models import answers, cases, fitted, output

X = np.random.default_rng(0).normal(size=(24, 6)).astype(np.float32)
Y = np.arange(24) % 2


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        gh.save(model, tmp_path / "model")
        return gh.load(tmp_path / "model")

    return save_and_load


def plain_classifier(**parameters):
    return gh.HaarScatteringClassifier(scattering=None, **parameters)


@pytest.mark.parametrize("name", cases())
@ignores_doubts
def test_a_loaded_model_is_the_saved_one(name, reloaded):
    model, signals = fitted(name)
    loaded = reloaded(model)
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_equal(answers(loaded, signals), answers(model, signals))
    pickled = pickle.loads(pickle.dumps(loaded))
    np.testing.assert_array_equal(output(pickled, signals), output(model, signals))
    if hasattr(model, "summary"):
        assert loaded.summary() == model.summary()
    if isinstance(model, gh.HaarScatteringClassifier | gh.HaarScatteringRegressor):
        pd.testing.assert_frame_equal(loaded.feature_table(), model.feature_table())


@pytest.mark.parametrize("name", ["structured", "pooled_plane", "words_ring", "classifier_pooled"])
def test_a_loaded_model_fits_again_as_the_saved_one_would(name, reloaded, random):
    model, shape = cases()[name]
    signals = random.normal(size=(24, *shape))
    loaded = reloaded(model.fit(signals, Y))
    refitted, expected = (clone(each).fit(signals, Y) for each in (loaded, model))
    np.testing.assert_array_equal(output(refitted, signals), output(expected, signals))


@pytest.mark.parametrize("name", ["classifier_table", "regressor_recordings"])
def test_what_members_share_stays_shared(name, reloaded):
    def sharing(model):
        views = [member.view for member in model.members_]
        views = [getattr(view, "beside", view) or view for view in views]
        sensors = [getattr(getattr(view, "features", None), "sensors", None) for view in views]
        points = [
            m.learner.landmarks.points for m in model.members_ if hasattr(m.learner, "landmarks")
        ]
        parts = [*views, *sensors, *points, *(getattr(view, "scaling", None) for view in views)]
        identities = [id(part) for part in parts if part is not None]
        return [identities.index(each) for each in identities]

    model, _ = fitted(name)
    assert len(set(sharing(model))) < len(sharing(model))
    assert sharing(reloaded(model)) == sharing(model)


def test_every_field_of_a_circuit_survives():
    words = Stage(
        Sums.picking(np.arange(4)),
        taps=np.arange(3),
        signed=True,
        rooted=True,
        copies=np.array([2, -1]),
        copy_to=4,
        words=np.array([[0, 2, 1]]),
        thresholds=np.array([0.1, 0.2, 0.3]),
    )
    patch_stages = gh.PooledHaarScattering(gh.Ring(6)).fit(X)._stages()
    circuit = Circuit.of([words._replace(carried=True), words, *patch_stages])
    np.testing.assert_equal(circuit_from(circuit_parts(circuit)), circuit)


def test_changing_a_constant_does_not_move_a_saved_model(tmp_path, monkeypatch, random):
    signals = random.random((3, 60))
    model = gh.PooledHaarScattering(gh.Volume(3, 4, 5)).fit(signals)
    expected, table = model.transform(signals), model.feature_table()
    gh.save(model, tmp_path / "model.npz")
    monkeypatch.setattr(pooled, "WindowShape", lambda: patches.WindowShape(0.3, 1.0))
    assert not np.allclose(clone(model).fit_transform(signals), expected)
    loaded = gh.load(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.transform(signals), expected)
    pd.testing.assert_frame_equal(loaded.feature_table(), table)


def test_a_partition_keeps_its_sets_and_names(reloaded):
    partition = gh.learn_partition(pd.DataFrame(X, columns=list("abcdef")))
    loaded = reloaded(partition)
    assert loaded.names == list("abcdef")
    for level in range(partition.depth + 1):
        np.testing.assert_array_equal(loaded.labels(level), partition.labels(level))


def test_the_file_is_plain_arrays_and_json(tmp_path):
    gh.save(plain_classifier().fit(X, Y), tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz", allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].item(), parse_constant=pytest.fail)
    assert (header["format"], header["version"]) == ("graphhaar", 3)
    assert "graphhaar." not in json.dumps(header)


def networkx_graphs():
    yield gh.Ring(40)
    yield gh.Grid(8, 8).subgraph(range(40))
    yield nx.grid_2d_graph(5, 8)
    yield nx.relabel_nodes(gh.Path(40), {0: "first", 1: ("second", 2), 2: frozenset([3]), 3: 0.5})
    for cls in nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph:
        graph = cls(name="roads")
        for node in np.arange(40)[::-1]:
            graph.add_node(node, pos=np.array([node, node % 3.0]), kind=f"n{node}")
        graph.add_weighted_edges_from((i, (i + 1) % 40, np.float32(i + 1)) for i in range(40))
        graph.add_edges_from([(0, 1), (5, 5), (9, 3)])
        yield graph


@pytest.mark.parametrize("graph", list(networkx_graphs()))
def test_a_networkx_graph_survives(graph, reloaded, random):
    model = gh.HaarScattering(graph, n_transforms=1).fit(random.random((5, 40)))
    loaded = reloaded(model).graph
    assert (type(loaded), loaded.graph, loaded.adj) == (type(graph), graph.graph, graph.adj)
    assert repr(list(loaded.nodes.items())) == repr(list(graph.nodes.items()))


def test_graph_attributes_that_are_objects_are_left_out(reloaded):
    graph = gh.Ring(6)
    graph.nodes[0]["price"] = Decimal(1)
    with pytest.warns(UserWarning, match="'price'"):
        loaded = reloaded(gh.HaarScattering(graph).fit(X))
    assert loaded.graph.nodes[0] == {"pos": (1.0, 0.0)}


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.ndarray.tolist,
        sparse.csr_matrix,
        sparse.lil_array,
        as_arrays,
        lambda matrix: pd.DataFrame(matrix, list("fedcba"), list("abcdef")),
    ],
)
def test_an_adjacency_matrix_survives(form, reloaded):
    graph = form(nx.to_numpy_array(gh.Ring(6)) * np.arange(1, 7))
    loaded = reloaded(gh.HaarScattering(graph).fit(X)).graph
    assert type(loaded) is type(graph)
    np.testing.assert_equal(vars(as_arrays(loaded)), vars(as_arrays(graph)))


@pytest.mark.parametrize(
    "labels",
    [Y == 1, Y * 7, Y * 1.0, np.array(["é", "NA"])[Y], np.array(["on", "off"], object)[Y]],
)
def test_labels_and_their_weights_survive(labels, reloaded):
    for weights in {labels[0]: 2, labels[1]: np.float32(0.5)}, Counter(labels.tolist()):
        model = plain_classifier(class_weight=weights).fit(X, labels)
        loaded = reloaded(model)
        assert repr(loaded.class_weight) == repr(dict(weights))
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
        np.testing.assert_equal(loaded.cv_results_, model.cv_results_)


@pytest.mark.parametrize(
    "cv",
    [
        splitters.StratifiedKFold(3, shuffle=True, random_state=4),
        splitters.RepeatedKFold(n_splits=2, n_repeats=2, random_state=1),
        splitters.ShuffleSplit(2, test_size=0.3, random_state=np.random.RandomState(2)),
        splitters.TimeSeriesSplit(2, gap=1),
        splitters.LeaveOneGroupOut(),
        splitters.PredefinedSplit(np.arange(24) // 12),
        [(np.arange(12), np.arange(12, 24)), (range(12, 24), list(range(12)))],
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_cv_survives(cv, reloaded):
    groups = np.arange(24) // 8
    loaded = reloaded(plain_classifier(cv=cv).fit(X, Y, groups)).cv
    assert type(loaded) is type(cv)
    np.testing.assert_equal(
        *(list(splitters.check_cv(each).split(X, Y, groups)) for each in (loaded, cv))
    )


def test_a_spent_generator_of_splits_does_not_cost_the_model(reloaded):
    model = plain_classifier(cv=splitters.KFold(2).split(X)).fit(X, Y)
    with pytest.warns(UserWarning, match="cv is a generator"):
        loaded = reloaded(model)
    assert loaded.cv is None
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


def test_column_names_and_set_output_survive(reloaded):
    table = pd.DataFrame(X, columns=list("fedcba"))
    model = gh.HaarScattering(nx.path_graph("abcdef")).set_output(transform="pandas").fit(table)
    shuffled = table[list("badcfe")]
    pd.testing.assert_frame_equal(reloaded(model).transform(shuffled), model.transform(table))


def test_what_cannot_be_saved_is_named(tmp_path):
    path = tmp_path / "model.npz"
    with pytest.raises(NotFittedError):
        gh.save(gh.GaussianSVC(), path)
    with pytest.raises(TypeError, match="got Pipeline"):
        gh.save(make_pipeline(gh.GaussianSVC()).fit(X, Y), path)
    with pytest.raises(TypeError, match="graph: nodes: a value of type Decimal"):
        gh.save(gh.HaarScattering(nx.path_graph(map(Decimal, range(6)))).fit(X), path)
    assert not list(tmp_path.iterdir())


ATOMS = [st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary()]
LONG_LISTS = [
    st.lists(each, min_size=1, max_size=3).map(lambda items: items * 32)
    for each in [*ATOMS, st.sampled_from([2**63, -1, "a\0"]), st.tuples(st.integers(), st.text())]
]


@given(
    st.recursive(
        st.one_of(*ATOMS, *LONG_LISTS),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.one_of(ATOMS), inner),
        max_leaves=6,
    )
)
def test_any_plain_value_comes_back_with_its_types(value):
    encoder = Encoder()
    text = json.dumps(encoder.encode(value), allow_nan=False)
    assert repr(Decoder(encoder.arrays).decode(json.loads(text))) == repr(value)
