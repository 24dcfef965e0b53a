import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics.pairwise import haversine_distances

from graphhaar.graphs import as_arrays, graph_from_coordinates

SPREAD = np.random.default_rng(0).uniform(-1, 1, (60, 2))
REGIONS = {
    "city": (34, -118) + 0.1 * SPREAD,
    "date line": np.column_stack([60 + SPREAD[:, 0], (360 + 3 * SPREAD[:, 1]) % 360 - 180]),
    "pole": (88, 0) + (2, 180) * SPREAD,
}
GLOBE = (90, 180) * SPREAD


def arcs(points):
    return np.degrees(haversine_distances(np.radians(points)))


@pytest.mark.parametrize(
    ("points", "metric"),
    [(SPREAD, "euclidean"), *((p, "haversine") for p in (GLOBE, *REGIONS.values()))],
)
def test_edges_and_weights_equal_brute_force(points, metric):
    distances = arcs(points) if metric == "haversine" else squareform(pdist(points))
    ranks = distances.argsort().argsort()
    radius = np.quantile(squareform(distances, checks=False), 0.2)
    for arguments, is_near in [
        ({"n_neighbors": 3}, np.minimum(ranks, ranks.T) <= 3),
        ({"radius": radius}, distances <= radius),
    ]:
        is_edge = is_near & (distances > 0)
        weights = is_edge / (1 + distances / np.median(distances[is_edge]))
        graph = graph_from_coordinates(points, metric=metric, **arguments)
        assert_allclose(nx.to_numpy_array(graph), weights)


@pytest.mark.parametrize("region", REGIONS)
def test_a_region_is_mapped_with_its_distances(region):
    positions = as_arrays(graph_from_coordinates(REGIONS[region], metric="haversine")).positions
    assert positions.shape == (60, 2)
    assert_allclose(squareform(pdist(positions)), arcs(REGIONS[region]), rtol=2e-3)


def test_the_globe_gets_unit_vectors():
    positions = as_arrays(graph_from_coordinates(GLOBE, metric="haversine")).positions
    assert_allclose(positions @ positions.T, np.cos(np.radians(arcs(GLOBE))), atol=1e-12)


def test_a_table_labels_the_nodes_and_is_mapped_with_north_up():
    table = pd.DataFrame({"Longitude": [5, 6, 5], "lat_deg": [0, 0, 1]}, ["here", "east", "north"])
    arrays = as_arrays(graph_from_coordinates(table, metric="haversine"))
    assert arrays.nodes == ["here", "east", "north"]
    assert_allclose(arrays.positions[1:] - arrays.positions[0], np.eye(2), atol=1e-3)


def test_duplicate_collinear_and_missing_points():
    graph = graph_from_coordinates([[0, 0]] * 9 + [[np.nan, 0], [1, 1], [2, 2]], n_neighbors=2)
    assert list(nx.isolates(graph)) == [9]
    assert "pos" not in graph.nodes[9]
    assert nx.number_of_selfloops(graph) == 0
    assert min(graph.degree[node] for node in graph if node != 9) == 2
    assert (as_arrays(graph).weights > 0).all()
    assert list(graph_from_coordinates([[3, 4]])) == [0]


@pytest.mark.parametrize(
    ("points", "arguments", "cause"),
    [
        ([[-118, 34]], {"metric": "haversine"}, "in that order"),
        ([[1, 2, 3]], {"metric": "haversine"}, "3 columns"),
        (SPREAD, {"metric": "cosine"}, "metric must be"),
        (SPREAD, {"radius": -1}, "radius must be"),
        ([[0, 0], [np.inf, 0]], {}, "Row 1"),
        ([], {}, "shape"),
        ([["a", "b"]], {}, "numbers"),
        (pd.DataFrame(np.eye(2), ["a", "a"]), {}, "'a' twice"),
    ],
)
def test_bad_input(points, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        graph_from_coordinates(points, **arguments)
