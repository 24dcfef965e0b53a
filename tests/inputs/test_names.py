import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import graphhaar as gh
from graphhaar.checks.names import order_by_name, places_by_name

NAMES = st.lists(st.sampled_from(["a", "A", " a", "b", "B", "7", "07", "7.0", "c"]), unique=True)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("Fp1", "FP1 ", True),
        ("é", "e\N{COMBINING ACUTE ACCENT}", True),
        ("773869", "7.738690000000000000e+05", True),
        ("(np.int64(1), np.int64(2))", "(1, 2)", True),
        ("s1", "s01", False),
        ("1.1.0", "1.1", False),
        ("-7", "7", False),
        ("70", "7.0", False),
        (f"{2**53}.0", f"{2**53 + 1}.0", False),
    ],
)
def test_spellings(first, second, is_same):
    assert places_by_name([first], [second]) == [0 if is_same else None]


@given(NAMES, NAMES)
def test_equal_names_come_first_and_no_place_is_given_twice(wanted, names):
    places = dict(zip(wanted, places_by_name(wanted, names), strict=True))
    assert all(places[name] == names.index(name) for name in wanted if name in names)
    found = [place for place in places.values() if place is not None]
    assert len(set(found)) == len(found)
    assert list(places.values())[::-1] == places_by_name(wanted[::-1], names)


def test_a_spelling_that_fits_two_columns_matches_neither():
    with pytest.raises(ValueError, match="no column for 1 node.*'AB'"):
        order_by_name(["ab", "Ab", "c"], ["AB", "c"])


@pytest.fixture
def X(random):
    return random.random((20, 12))


def test_columns_match_nodes_in_another_case(X):
    model = gh.HaarScattering(nx.relabel_nodes(gh.Ring(12), "s{}".format))
    table = pd.DataFrame(X).add_prefix("S").iloc[:, ::-1]
    assert_array_equal(model.fit_transform(table), model.fit_transform(X))
    assert_array_equal(model.transform(table), model.transform(X))


def test_unrelated_names_are_an_error_but_mere_numbers_go_by_position(X):
    named, table = nx.relabel_nodes(gh.Ring(12), "s{}".format), pd.DataFrame(X).add_prefix("t")
    model = gh.HaarScattering(named).fit(X)
    for use in (gh.HaarScattering(named).fit, model.transform):
        with pytest.raises(ValueError, match="'s0'.*Its columns are 't0'.*pass an array"):
            use(table)
    assert_array_equal(gh.HaarScattering(named).fit_transform(pd.DataFrame(X)), model.transform(X))
    assert_array_equal(gh.HaarScattering(gh.Ring(12)).fit_transform(table), model.transform(X))


def shuffled(graph, random, label=int):
    copy = type(graph)()
    copy.add_nodes_from((label(node), graph.nodes[node]) for node in random.permutation(len(graph)))
    copy.add_edges_from(graph.edges)
    return copy


@pytest.mark.parametrize("label", [int, np.int32, float])
def test_node_i_is_column_i_whatever_the_order_of_insertion(X, random, label):
    ring, sphere = gh.Ring(12), gh.Sphere(50)
    mixed = shuffled(ring, random, label)
    for graph in (mixed, nx.to_pandas_adjacency(mixed)):
        assert_array_equal(
            gh.HaarScattering(graph).fit_transform(X), gh.HaarScattering(ring).fit_transform(X)
        )
    assert_array_equal(gh.graphs.as_arrays(mixed).positions, gh.graphs.as_arrays(ring).positions)
    pairs = gh.Partition(12, [np.arange(12).reshape(6, 2)])
    assert gh.analysis.connectivity(pairs, mixed).tolist() == [1, 1]
    assert_array_equal(shuffled(sphere, random).sample_mnist(2)[0], sphere.sample_mnist(2)[0])
    covariance = np.cov(mixed.sample_gaussian(3000, correlation=(1, 0.4)).T)
    assert covariance.diagonal(1).min() > 0.3
