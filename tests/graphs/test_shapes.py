import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import circulant
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.neighbors import kneighbors_graph

from graphhaar.graphs import Grid, Path, Ring, Sphere, as_arrays


@pytest.mark.parametrize("n_nodes", [0, 2, 3, 45])
def test_ring_and_path(n_nodes):
    assert nx.utils.edges_equal(Ring(n_nodes).edges, nx.cycle_graph(n_nodes).edges)
    assert nx.utils.edges_equal(Path(n_nodes).edges, nx.path_graph(n_nodes).edges)


def test_positions():
    assert_allclose(as_arrays(Ring(4)).positions, [(1, 0), (0, 1), (-1, 0), (0, -1)], atol=1e-15)
    assert Path(5).nodes[3]["pos"] == (3, 0)
    assert Grid(3, 5).nodes[2 * 5 + 4]["pos"] == (4, -2)
    assert_allclose(np.linalg.norm(as_arrays(Sphere(50)).positions, axis=1), 1)


@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (3, 5)])
@pytest.mark.parametrize(("diagonal", "metric"), [(False, "cityblock"), (True, "chebyshev")])
def test_grid_links_pixels_one_step_apart(shape, diagonal, metric):
    steps = squareform(pdist(list(np.ndindex(shape)), metric))
    assert (nx.to_numpy_array(Grid(*shape, diagonal=diagonal)) == (steps == 1)).all()


def test_sphere_links_nearest_neighbours_or_a_radius():
    sphere = as_arrays(Sphere(300, n_neighbors=5))
    nearest = kneighbors_graph(sphere.positions, 5).toarray()
    assert (sphere.adjacency().toarray() == np.maximum(nearest, nearest.T)).all()
    is_near = squareform(np.arccos(1 - pdist(sphere.positions, "cosine")) <= 0.9)
    assert (nx.to_numpy_array(Sphere(300, radius=0.9)) == is_near).all()
    assert Sphere(300, random_state=1).nodes[0] != Sphere(300).nodes[0]
    assert Sphere(4).number_of_edges() == Sphere(4, radius=7).number_of_edges() == 6


@pytest.mark.parametrize("graph", [Ring(12), Path(12), Grid(3, 4), Sphere(12)], ids=str)
def test_networkx_and_scikit_learn_can_copy_them(graph):
    assert len(type(graph)()) == 0
    for twin in (graph.copy(), pickle.loads(pickle.dumps(graph)), clone(graph, safe=False)):
        assert type(twin) is type(graph)
        assert nx.utils.graphs_equal(twin, graph)
    assert nx.utils.graphs_equal(graph.subgraph([1, 2]).copy(), nx.Graph(graph).subgraph([1, 2]))
    assert nx.relabel_nodes(graph, str).nodes["5"] == graph.nodes[5]


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (lambda: Ring(-1), "n_nodes"),
        (lambda: Grid(2, 2.5), "columns"),
        (lambda: Sphere(9, n_neighbors=0), "n_neighbors"),
        (lambda: Sphere(9, radius=0), "radius"),
        (lambda: Ring(9).sample_gaussian(0), "n_samples"),
    ],
)
def test_bad_sizes(build, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        build()


@pytest.mark.parametrize("row", [[1, 0.44, 0.44], [1, 0.44, 0.06, 0, 0, 0, 0.06, 0.44]])
def test_gaussian_signals_have_the_covariance(row):
    X = Ring(len(row)).sample_gaussian(50_000)
    assert_allclose(X.T @ X / len(X), circulant(row), atol=0.02)


def test_gaussian_signals_follow_the_current_edges():
    ring = Ring(4)
    ring.clear_edges()
    with pytest.raises(ValueError, match="one cycle"):
        ring.sample_gaussian(5)
    nx.add_cycle(ring, [0, 2, 1, 3])
    X = ring.sample_gaussian(50_000, (1, 0.4))
    assert_allclose(np.cov(X.T), np.eye(4) + 0.4 * nx.to_numpy_array(ring), atol=0.02)


def test_an_impossible_correlation_is_refused():
    with pytest.raises(ValueError, match="below zero"):
        Ring(8).sample_gaussian(5, (1, 0.9))
