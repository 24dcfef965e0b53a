import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from graphhaar.graphs import as_arrays
from graphhaar.graphs.weights import looks_like_distances

AS_CLOSENESS = [1 / 2, 1 / 91, 1 / 2]


def path(**attributes):
    graph = nx.path_graph(4)
    for name, values in attributes.items():
        given = zip(graph.edges, values, strict=True)
        nx.set_edge_attributes(graph, {edge: value for edge, value in given if value}, name)
    return graph


@pytest.mark.parametrize(
    ("attributes", "weights"),
    [
        ({"Weight": [9, None, 9]}, [9, 1, 9]),
        ({"length": ["10", "900", "10"]}, AS_CLOSENESS),
        ({"distKm": [10, 900, 10], "max_weight": [None] * 3}, AS_CLOSENESS),
        ({"length": [1, None, 3]}, [2 / 3, 1 / 2, 2 / 5]),
        ({"length": [10, 900, 10], "weight": [1, 2, 3]}, [1, 2, 3]),
        ({"inverse_distance": [1, 2, 3]}, [1, 2, 3]),
        ({"lanes": [1, 2, 3], "wavelength": [1, 2, 3]}, [1, 1, 1]),
        ({"weight_class": ["heavy", "light", "heavy"]}, [1, 1, 1]),
        ({"length": ["long", "short", "long"], "dist_km": [10, 900, 10]}, AS_CLOSENESS),
    ],
)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_an_attributes_name_says_what_it_holds(attributes, weights, kind):
    assert_allclose(as_arrays(kind(path(**attributes))).weights, weights)


def test_the_caller_overrides_the_name():
    assert_allclose(as_arrays(path(weight=[10, 900, 10]), "distance").weights, AS_CLOSENESS)
    with pytest.raises(ValueError, match="meaning must be"):
        as_arrays(path(), "length")


def test_the_default_of_a_graphml_file_fills_in():
    graph = path(weight=[None, 2, None])
    graph.graph["edge_default"] = {"weight": 10}
    assert as_arrays(nx.parse_graphml("".join(nx.generate_graphml(graph)))).weights.sum() == 22


def test_a_bad_distance_names_its_edge():
    with pytest.raises(ValueError, match=r"distance of edge \(1, 2\) is -1"):
        as_arrays(path(length=[1, -1, 1]))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("n_nodes", [8, 30, 200])
def test_a_table_of_distances_is_never_taken_for_weights(n_nodes, metric, random):
    points = random.random((n_nodes, 2))
    distances = cdist(points, points, metric)
    for table in (distances, np.triu(distances), pd.DataFrame(distances)):
        with pytest.raises(ValueError, match="looks like distances"):
            as_arrays(table)
    between = distances[np.triu_indices(n_nodes, 1)]
    assert_allclose(as_arrays(distances, "weight").weights, between)
    named = pd.DataFrame(distances).rename_axis("distance_km")
    for graph in (as_arrays(distances, "distance"), as_arrays(named)):
        assert_allclose(graph.weights, 1 / (1 + between / np.median(between)))


@pytest.mark.parametrize("n_nodes", [8, 30, 200])
def test_tables_of_weights_need_no_option(n_nodes, random):
    for _ in range(10):
        distances = cdist(*[random.random((n_nodes, 2))] * 2)
        noise = random.random((n_nodes, n_nodes))
        for weights in (np.exp(-distances), 1 / (distances + 0.01), noise + noise.T, noise**0):
            graph = as_arrays(weights * (1 - np.eye(n_nodes)))
            assert_allclose(graph.weights, weights[np.triu_indices(n_nodes, 1)])


@pytest.mark.parametrize(("to_itself", "expected"), [(0, True), (1, False)])
def test_a_listed_zero_from_a_node_to_itself_is_a_distance(to_itself, expected):
    edges, values = np.array([(0, 0), (0, 1), (2, 3)]), np.array([to_itself, 120.5, 140])
    assert looks_like_distances(4, edges, values) == expected


def test_the_rows_of_a_table_match_its_columns_by_the_rule_for_names():
    table = pd.DataFrame([[0, 0, 4], [0, 0, 0], [4, 0, 0]], list("ABC"), list("abc"))
    assert as_arrays(table.iloc[[1, 2, 0]]).edges.tolist() == [[0, 2]]
    with pytest.raises(ValueError, match="'c' has a column but no row"):
        as_arrays(table.rename(index={"C": "D"}))
