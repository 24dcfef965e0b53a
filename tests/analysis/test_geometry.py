import networkx as nx
import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.transform import Rotation

import graphhaar as gh
from graphhaar.analysis import edge_scores, position_error
from graphhaar.graphs import as_arrays


def placed_at(points):
    graph = nx.Graph()
    graph.add_nodes_from((node, {"pos": point}) for node, point in enumerate(points))
    return graph


def test_edge_scores_count_edges_between_active_nodes():
    learned = nx.Graph([(3, 2), (0, 1), (0, 3), (0, 2), (1, 2)])
    assert edge_scores(learned, nx.path_graph(4)) == (3 / 5, 1)
    assert edge_scores(learned, nx.path_graph(4), active=[True, True, False, True]) == (1 / 2, 1)
    precision, recall = edge_scores(nx.empty_graph(4), nx.path_graph(4))
    assert np.isnan(precision)
    assert recall == 0


def test_graphs_with_no_label_in_common_match_by_order():
    assert edge_scores(gh.Grid(3, 4), nx.grid_2d_graph(3, 4)) == (1, 1)
    assert position_error(gh.Grid(3, 4), nx.grid_2d_graph(3, 4)).max() < 1e-9


def test_planar_error_is_what_procrustes_leaves_in_true_units():
    rng = np.random.default_rng(0)
    true = 10 * rng.random((50, 2))
    learned = (true + rng.normal(0, 0.3, true.shape)) @ [[3, 4], [4, -3]] + 7
    learned[0] = np.nan
    errors = position_error(placed_at(learned), placed_at(true))
    first, second, _ = procrustes(true[1:], learned[1:])
    size = np.linalg.norm(true[1:] - true[1:].mean(axis=0))
    assert np.isnan(errors[0])
    np.testing.assert_allclose(errors[1:], size * np.linalg.norm(first - second, axis=1))


def test_spherical_error_is_an_angle():
    sphere = gh.Sphere(2000)
    points = -Rotation.from_rotvec([1, 2, 0.5]).apply(as_arrays(sphere).positions)
    points[7] *= -1
    errors = position_error(placed_at(points), sphere)
    assert errors[7] == pytest.approx(np.pi, abs=0.01)
    assert np.delete(errors, 7).max() < 0.01


def test_nothing_placed_gives_nan():
    assert np.isnan(position_error(nx.path_graph(5), gh.Path(5))).all()


def test_mismatched_graphs_are_named():
    with pytest.raises(ValueError, match="4 nodes, but the true one has 5"):
        edge_scores(gh.Path(4), gh.Path(5))
    with pytest.raises(ValueError, match="no node 'c'"):
        edge_scores(nx.path_graph("abc"), nx.path_graph("abd"))
    with pytest.raises(ValueError, match="no line, ring, plane or sphere"):
        position_error(gh.Path(9), nx.star_graph(8))
