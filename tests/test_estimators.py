"""What every estimator that takes signals owes a scikit-learn user."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import graphhaar as gh
from tests.simulated import recordings

TRANSFORMERS = [gh.HaarScattering, gh.FreeHaarScattering, gh.PooledHaarScattering]
MODELS = [gh.HaarScatteringClassifier, gh.HaarScatteringRegressor]
WITH_GRAPH = [gh.HaarScattering, gh.PooledHaarScattering, *MODELS]
LABELS = np.arange(30) % 2


def result(estimator, X):
    methods = (
        getattr(estimator, name, None) for name in ("decision_function", "predict", "transform")
    )
    return next(filter(None, methods))(X)


def on_ring(kind):
    return kind(gh.Ring(24)) if kind in WITH_GRAPH else kind()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [*TRANSFORMERS, gh.HaarWords, *MODELS])
def test_passes_scikit_learns_checks(kind):
    check_estimator(kind())


@pytest.mark.parametrize("kind", [*TRANSFORMERS, gh.HaarWords, *MODELS])
def test_threads_cloning_and_pickling_change_nothing(random, kind):
    X, state = random.random((30, 24, 2)), pickle.dumps(np.random.get_state())  # noqa: NPY002
    one = on_ring(kind).set_params(n_jobs=1).fit(X, LABELS)
    many = pickle.loads(pickle.dumps(clone(one).set_params(n_jobs=3).fit(X, LABELS)))
    assert_array_equal(result(one, X), result(many, X))
    clone(one).set_params(random_state=None).fit(X, LABELS)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002


@pytest.mark.parametrize("kind", [gh.HaarWords, *MODELS])
def test_threads_change_nothing_on_recordings(kind):
    X, y = recordings(300)
    one, many = (result(kind(n_jobs=n_jobs).fit(X, y), X) for n_jobs in (1, 3))
    assert_array_equal(one, many)


@pytest.mark.parametrize("kind", WITH_GRAPH)
@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("text", [False, True])
def test_data_frames_are_aligned_with_the_graph_by_name(random, kind, text):
    graph = nx.cycle_graph(random.permutation(24) + 100)
    X = random.random((30, 24))
    table = pd.DataFrame(X, columns=[str(node) if text else node for node in graph])
    first, second = (table.iloc[:, random.permutation(24)] for _ in range(2))
    from_array, from_table = kind(graph).fit(X, LABELS), kind(graph).fit(first, LABELS)
    expected = result(from_array, X)
    assert_allclose(result(from_table, first), expected, atol=1e-6)
    assert_allclose(result(from_table, second), expected, atol=1e-6)
    assert_allclose(result(from_array, second), expected, atol=1e-6)
    with pytest.raises(ValueError, match="no column for 1 node"):
        result(from_table, second.iloc[:, 1:])


@pytest.mark.parametrize("kind", WITH_GRAPH)
def test_a_column_that_the_graph_lacks_is_kept(random, kind):
    table = pd.DataFrame(random.random((30, 25))).rename(columns={24: "spare"}).rename(columns=str)
    table["spare"] = 10.0 * LABELS
    with pytest.warns(UserWarning, match="1 column"):
        fitted = kind(gh.Ring(24)).fit(table[table.columns[::-1]], LABELS)
    assert not np.allclose(result(fitted, table), result(fitted, table.assign(spare=0.0)))


@pytest.mark.parametrize("kind", WITH_GRAPH)
@pytest.mark.parametrize("channels", [(), (3,)])
def test_images_are_accepted_on_a_grid(random, kind, channels):
    images = random.random((30, 4, 6, *channels))
    flat = images.reshape(30, 24, *channels)
    expected = result(kind(gh.Grid(4, 6)).fit(flat, LABELS), flat)
    assert_array_equal(result(kind(gh.Grid(4, 6)).fit(images, LABELS), images), expected)


@pytest.mark.parametrize("kind", WITH_GRAPH)
def test_bad_input_is_named(random, kind):
    X = random.random((30, 24))
    with pytest.raises(ValueError, match="25 nodes, but X has 24"):
        kind(gh.Ring(25)).fit(X, LABELS)
    with pytest.raises(ValueError, match="2 channel.*fitted on 1"):
        result(on_ring(kind).fit(X, LABELS), np.dstack([X, X]))
    X[3, 5], name = (np.inf, "infinity") if kind in MODELS else (np.nan, "NaN")
    with pytest.raises(ValueError, match=f"{name} in column 's5', row 3"):
        kind().fit(pd.DataFrame(X).add_prefix("s"), LABELS)


@pytest.mark.parametrize("kind", TRANSFORMERS)
def test_each_column_has_a_name_and_depends_on_the_nodes_in_its_row(random, kind):
    X = random.random((30, 24, 2))
    transformer = on_ring(kind).set_output(transform="pandas").fit(X)
    before, table = transformer.transform(X), transformer.feature_table()
    assert table.index.is_unique
    assert list(before) == list(table.index)

    X[:, 7, 1] += random.normal(size=30)
    changed = (transformer.transform(X) != before).any()
    assert_array_equal(changed, (table.channel == 1) & table.nodes.map(lambda nodes: 7 in nodes))


@pytest.mark.parametrize("kind", TRANSFORMERS)
def test_works_in_front_of_a_regressor(random, kind):
    X = random.normal(size=(600, 24)) * random.uniform(0, 3, (600, 1))
    roughness = abs(np.diff(X)).mean(axis=1)  # no linear model of X can find this
    model = make_pipeline(on_ring(kind), Ridge(10)).fit(X[:500], roughness[:500])
    assert model.score(X[500:], roughness[500:]) > 0.8
