"""DataFrames as people build them: the right column for each node, or an error that names one."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import graphhaar as gh

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def X(random):
    return random.random((30, 24))


@pytest.mark.parametrize(
    ("node", "column"),
    [
        (float, int),  # an edge list from np.loadtxt
        (int, "{:03}".format),
        (int, "{:.1f}".format),
        (int, str),
        (lambda i: tuple(np.divmod(np.int64(i), 6)), lambda i: divmod(i, 6)),
    ],
)
def test_a_number_matches_however_it_is_spelt(X, node, column):
    graph = nx.relabel_nodes(gh.Ring(24), node)
    table = pd.DataFrame(X, columns=[column(i) for i in range(24)]).iloc[:, ::-1]
    from_array = gh.HaarScattering(graph).fit(X)
    assert_array_equal(gh.HaarScattering(graph).fit_transform(table), from_array.transform(X))
    assert_array_equal(from_array.transform(table), from_array.transform(X))


def test_times_that_look_like_some_nodes_are_taken_by_position(X):
    table, pooled = pd.DataFrame(X, columns=np.arange(24) / 2), gh.PooledHaarScattering(gh.Path(24))
    assert_array_equal(pooled.fit_transform(table), pooled.fit_transform(X))


def test_integer_nodes_may_have_a_named_column_beside_them(X):
    table = pd.DataFrame(X).assign(spare=np.arange(30))
    with pytest.warns(UserWarning, match="isolated nodes: 'spare'"):
        pooled = gh.PooledHaarScattering(gh.Ring(24)).fit(table)
    assert_array_equal(pooled.transform(table.iloc[:, ::-1])[:, -1], table.spare)


def test_images_are_never_shuffled_like_the_training_columns(X):
    pooled = gh.PooledHaarScattering(gh.Grid(4, 6)).fit(pd.DataFrame(X).iloc[:, ::-1])
    with pytest.raises(ValueError, match="expecting 24 features"):
        pooled.transform(X.reshape(30, 4, 6))


@pytest.mark.parametrize("value", ["north", pd.Timestamp("2020-01-01"), pd.NA])
@pytest.mark.parametrize("use", [gh.pair_costs, gh.HaarScattering().fit])
def test_a_column_that_holds_no_numbers_is_named(X, use, value):
    with pytest.raises(ValueError, match="olumn 'site'"):
        use(pd.DataFrame(X).add_prefix("s").assign(site=value))


def test_columns_of_several_types_are_read_as_floats():
    table = pd.DataFrame({"open": [True, False], "count": [3, 4], "level": [0.5, 2]})
    expected = gh.pair_costs([[1, 3, 0.5], [0, 4, 2]])
    assert_array_equal(gh.pair_costs(table), expected)
    assert_array_equal(gh.pair_costs(table.convert_dtypes()), expected)
