import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from graphhaar.scattering.neighbors.maps import MAPS, maps
from graphhaar.scattering.neighbors.step import Neighbors, neighbor_mean, smooth, step
from graphhaar.scattering.neighbors.structure import STRUCTURE, structure
from tests import graph_oracle


def neighbors_of(graph):
    return Neighbors.of(nx.to_scipy_sparse_array(graph, sorted(graph)))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize("n_channels", [1, 8, 16, 21])
def test_step_matches_the_oracle(dtype, tolerance, n_channels):
    random = np.random.default_rng(n_channels)
    graph = graph_oracle.random_graph(random, 40)
    graph.add_edge(40, 41, weight=0.0)
    graph.add_node(42)
    signals = random.normal(size=(43, n_channels)).astype(dtype)
    expected = graph_oracle.step(graph, signals.astype(float))

    found = step(neighbors_of(graph), np.asfortranarray(signals))
    assert {each.dtype for each in found} == {np.dtype(dtype)}
    assert_allclose(found, expected, atol=tolerance)
    assert_allclose(neighbor_mean(neighbors_of(graph), signals), expected[1], atol=tolerance)
    assert_allclose(
        smooth(neighbors_of(graph), signals), (signals + expected[1]) / 2, atol=tolerance
    )


def test_maps_match_the_oracle_and_reach_as_far_as_they_say():
    random = np.random.default_rng(0)
    graph, signals = graph_oracle.random_graph(random, 30), random.normal(size=(30, 3))
    expected = graph_oracle.maps(graph, signals)
    for each, values in zip(MAPS, maps(neighbors_of(graph), signals), strict=True):
        assert_allclose(values, expected[each.name], atol=1e-12, err_msg=each.name)

    spikes = np.outer(np.arange(30) == 0, [1.0, -1.0])
    for each, values in zip(MAPS, maps(neighbors_of(nx.path_graph(30)), spikes), strict=True):
        assert np.flatnonzero(values.any(axis=1)).max() == each.n_steps, each.name


def test_threads_change_nothing_on_a_large_graph():
    random = np.random.default_rng(0)
    links = sparse.random_array((50_000, 50_000), density=1e-4, rng=random)
    graph, signals = Neighbors.of(links), random.random((50_000, 16), np.float32)
    found = step(graph, signals, n_jobs=2)
    assert_array_equal(found, step(graph, signals, n_jobs=1))
    assert_allclose(found.total, links @ signals, rtol=1e-5)


@pytest.mark.parametrize("signals", [np.zeros((4, 1)), np.zeros(3), np.zeros((3, 1), int)])
def test_signals_that_do_not_fit_are_refused(signals):
    with pytest.raises(ValueError, match="a row for each of the 3 nodes"):
        step(neighbors_of(nx.path_graph(3)), signals)


@pytest.mark.parametrize("seed", range(8))
def test_structure_matches_the_oracle(seed):
    graph = graph_oracle.random_graph(np.random.default_rng(seed), 24, degree=1.5 + seed / 2)
    graph = nx.disjoint_union_all([graph, nx.cycle_graph(5 + seed), nx.complete_graph(seed)])
    assert_allclose(structure(neighbors_of(graph)), graph_oracle.structure(graph))


def test_structure_at_hubs_keeps_short_cycles_exact_and_ignores_numbering():
    graph = nx.barabasi_albert_graph(150, 3, seed=0)
    graph.add_edges_from((0, node) for node in range(1, 150))
    found = structure(neighbors_of(graph))
    triangles = [nx.triangles(graph, node) for node in range(150)]
    assert_allclose(found[:, STRUCTURE.index("triangles")], np.log1p(triangles))

    numbers = np.random.default_rng(0).permutation(150)
    renumbered = nx.relabel_nodes(graph, dict(enumerate(numbers.tolist())))
    assert_array_equal(structure(neighbors_of(renumbered))[numbers], found)


def test_structure_of_two_hubs_with_100000_neighbors():
    n_leaves = 100_000
    half = sparse.csr_array(np.ones((2, n_leaves)))
    found = structure(Neighbors.of(sparse.block_array([[None, half], [half.T, None]])))
    squares = np.expm1(found[:, STRUCTURE.index("squares")])
    assert_allclose(squares[:2], n_leaves * (n_leaves - 1) / 2)
    assert_allclose(squares[2:], n_leaves - 1)
