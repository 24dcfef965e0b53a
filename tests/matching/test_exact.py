import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from graphhaar.matching import dense, match, match_edges
from graphhaar.matching import sparse as sparse_solver
from tests.matching.cost_families import DENSE, EDGE_COSTS, GRAPHS, edge_list, nearest, sparse_costs


def as_dense(n_nodes, edges, costs):
    matrix = np.full((n_nodes, n_nodes), np.inf)
    left, right = np.reshape(edges, (-1, 2)).astype(int).T
    matrix[left, right] = matrix[right, left] = costs
    return matrix


def as_sparse(n_nodes, edges, costs):
    ends = np.reshape(edges, (-1, 2)).astype(int).T
    return sparse.coo_array((np.asarray(costs, float), tuple(ends)), (n_nodes, n_nodes))


def best_by_networkx(matrix):
    _, edges, costs = edge_list(matrix)
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*edges.T.tolist(), (-costs).tolist(), strict=True))
    pairs = nx.max_weight_matching(graph, maxcardinality=True)
    return len(pairs), -sum(graph.edges[pair]["weight"] for pair in pairs)


def assert_proven(matrix):
    matching = match(matrix)
    matching.verify(matrix)
    left, right = matching.pairs.T
    assert (left < right).all()
    assert (np.diff(left) > 0).all()
    assert sorted([*left, *right, *matching.unmatched]) == list(range(matrix.shape[0]))
    return matching


def count_calls(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(1) or original(*given))
    return calls


both_forms = pytest.mark.parametrize("form", [as_dense, as_sparse])


@both_forms
@pytest.mark.parametrize("shift", [0, 1000, -3, -1000])
def test_the_cheapest_edge_is_passed_over_whatever_the_shift(form, shift):
    costs = np.array([2, 2, 1, 4]) + shift
    matching = assert_proven(form(4, [(0, 3), (1, 2), (0, 1), (2, 3)], costs))
    assert matching.pairs.tolist() == [[0, 3], [1, 2]]
    assert matching.cost == 4 + 2 * shift


@both_forms
@pytest.mark.parametrize(
    ("n_nodes", "edges", "costs", "pairs", "cost"),
    [
        pytest.param(4, [(0, 1), (1, 2), (2, 3)], [5, 0, 5], [[0, 1], [2, 3]], 10, id="path"),
        pytest.param(4, [(0, 1), (0, 2), (0, 3)], [3, 1, 2], [[0, 2]], 1, id="star"),
        pytest.param(3, [(0, 1), (0, 2), (1, 2)], [3, 2, 1], [[1, 2]], 1, id="triangle"),
        pytest.param(5, [(1, 3)], [0], [[1, 3]], 0, id="isolated nodes"),
        pytest.param(3, [], [], [], 0, id="no edges"),
        pytest.param(1, [], [], [], 0, id="one node"),
        pytest.param(0, [], [], [], 0, id="no nodes"),
    ],
)
def test_small_graphs(form, n_nodes, edges, costs, pairs, cost):
    matching = assert_proven(form(n_nodes, edges, costs))
    assert matching.pairs.shape == (len(pairs), 2)
    assert (matching.pairs.tolist(), matching.cost) == (pairs, cost)


def test_one_more_pair_is_worth_any_cost():
    costs = np.resize([1e6, 0], 999)
    matching = assert_proven(as_sparse(1000, np.c_[:999, 1:1000], costs))
    assert matching.cost == 500e6


@st.composite
def small_graphs(draw):
    n_nodes = draw(st.integers(2, 12))
    ends = st.integers(0, n_nodes - 1)
    pairs = st.tuples(ends, ends).filter(lambda pair: pair[0] < pair[1])
    costs = draw(st.dictionaries(pairs, st.integers(-4, 9)))
    return n_nodes, list(costs), list(costs.values())


@both_forms
@settings(max_examples=150, deadline=None, derandomize=True)
@given(graph=small_graphs())
def test_any_small_graph_equals_networkx(form, graph):
    matching = assert_proven(form(*graph))
    assert (len(matching.pairs), matching.cost) == best_by_networkx(form(*graph))


@pytest.mark.parametrize("family", DENSE)
@pytest.mark.parametrize("n_nodes", [40, 41])
def test_dense_costs_equal_networkx(family, n_nodes):
    matrix = DENSE[family](n_nodes, np.random.default_rng(n_nodes))
    matching = assert_proven(matrix)
    assert (len(matching.pairs), matching.cost) == pytest.approx(best_by_networkx(matrix))


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("costs", EDGE_COSTS)
def test_sparse_costs_equal_networkx(graph, costs):
    matrix = sparse_costs(graph, costs, 120, np.random.default_rng(1))
    matching = assert_proven(matrix)
    assert (len(matching.pairs), matching.cost) == pytest.approx(best_by_networkx(matrix))


@pytest.mark.parametrize("family", DENSE)
@pytest.mark.parametrize("n_nodes", [300, 301])
def test_candidates_reach_the_optimum_of_all_pairs(family, n_nodes):
    matrix = DENSE[family](n_nodes, np.random.default_rng(n_nodes))
    assert assert_proven(matrix).cost == pytest.approx(match_edges(*edge_list(matrix)).cost)


def test_forbidden_pairs_may_leave_many_nodes_of_a_full_matrix_unmatched():
    matrix = DENSE["plane"](200, np.random.default_rng(0))
    matrix[50:, 50:] = np.inf
    matching = assert_proven(matrix)
    assert len(matching.pairs) == 50
    assert matching.cost == pytest.approx(match_edges(*edge_list(matrix)).cost)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("costs", EDGE_COSTS)
@pytest.mark.parametrize("n_nodes", [1000, 5001])
def test_the_certificate_holds_on_large_graphs_with_shuffled_edges(graph, costs, n_nodes):
    rng = np.random.default_rng(n_nodes)
    matrix = sparse_costs(graph, costs, n_nodes, rng)
    _, edges, values = edge_list(matrix)
    order = rng.permutation(len(edges))
    shuffled = match_edges(n_nodes, edges[order], values[order])
    shuffled.verify(matrix)
    assert shuffled.cost == pytest.approx(assert_proven(matrix).cost)


@pytest.mark.parametrize("seed", range(12))
def test_blank_regions_that_become_huge_blossoms(seed):
    rng = np.random.default_rng(seed)
    n_nodes = 3000 + seed
    points, edges = nearest(n_nodes, rng, n_neighbors=3 + seed % 6)
    brightness = np.maximum(0, np.sin(9 * points).prod(axis=1))
    costs = brightness[edges].sum(axis=1) * rng.uniform(1, 1.3, len(edges))
    assert_proven(as_sparse(n_nodes, edges, costs))


@pytest.mark.parametrize("value", [0.0, 7.0, -1e300])
def test_equal_costs_pair_every_node_in_one_solve(value, monkeypatch):
    solves = count_calls(monkeypatch, dense, "solve_sparse")
    assert len(assert_proven(np.full((500, 500), value)).pairs) == 250
    assert len(solves) == 1


def test_identical_columns_pair_with_each_other_in_few_solves(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.permutation(np.r_[np.zeros(400), rng.uniform(5, 6, 200)])
    solves = count_calls(monkeypatch, dense, "solve_sparse")
    left, right = assert_proven(np.abs(points[:, None] - points)).pairs.T
    assert np.array_equal(points[left] == 0, points[right] == 0)
    assert len(solves) <= 3


@pytest.mark.parametrize("slope", [-1, 0, 1])
def test_a_star_takes_linear_work(slope, monkeypatch):
    leaves = np.arange(1, 100_000)
    stretches = count_calls(monkeypatch, sparse_solver, "advance")
    matching = match_edges(100_000, np.c_[0 * leaves, leaves], slope * leaves)
    assert matching.cost == (slope * leaves).min()
    assert len(stretches) <= 6


def test_pauses_for_ctrl_c_change_nothing(monkeypatch):
    matrix = sparse_costs("8 nearest", "three values", 501, np.random.default_rng(0))
    expected = match(matrix).pairs
    monkeypatch.setattr(sparse_solver, "_EDGES_BETWEEN_PAUSES", 50)
    stretches = count_calls(monkeypatch, sparse_solver, "advance")
    assert np.array_equal(match(matrix).pairs, expected)
    assert len(stretches) > 100


@pytest.mark.parametrize("factor", [1e-300, 1e-12, 1e12, 1e300])
def test_scaling_keeps_the_pairs(factor):
    matrix = DENSE["plane"](100, np.random.default_rng(0))
    assert np.array_equal(assert_proven(matrix * factor).pairs, match(matrix).pairs)


def test_costs_may_span_all_of_float64():
    matrix = as_dense(4, [(0, 1), (2, 3), (0, 2), (1, 3)], [1.7e308, -1.7e308, 1e307, 1e307])
    assert assert_proven(matrix).cost == 0


def test_near_ties_are_told_apart():
    matrix = DENSE["three values"](100, np.random.default_rng(0)) + np.eye(100)
    matrix[matrix == 0] = 5
    left, right = assert_proven(1 + matrix * 2.0**-52).pairs.T
    assert matrix[left, right].sum() == match(matrix).cost


@pytest.mark.parametrize("huge", [1e12, 1e18, 1e300])
def test_a_huge_cost_does_not_blur_the_others(huge):
    matrix = DENSE["uniform"](100, np.random.default_rng(0))
    left, right = match(matrix).pairs[0]
    matrix[left, right] = matrix[right, left] = np.inf
    expected = match(matrix).pairs
    matrix[left, right] = matrix[right, left] = huge
    for costs in matrix, sparse.csr_array(matrix):
        matching = match(costs)
        assert np.array_equal(matching.pairs, expected)
        assert matching.verify(costs) < 1e-10


def test_a_huge_cost_that_must_be_paid_leaves_the_stated_bound():
    matrix = np.full((42, 42), np.inf)
    matrix[:40, :40] = DENSE["uniform"](40, np.random.default_rng(0))
    matrix[40, 41] = matrix[41, 40] = 1e12
    matching = match(matrix)
    left, right = matching.pairs[:-1].T
    excess = matrix[left, right].sum() - match(matrix[:40, :40]).cost
    assert excess <= matching.verify(matrix) <= 21 * 1e12 * 2.0**-49


def test_threads_agree():
    matrices = [DENSE["three values"](200 + seed, np.random.default_rng(seed)) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for matrix, matching in zip(matrices, pool.map(match, matrices), strict=True):
            assert np.array_equal(matching.pairs, match(matrix).pairs)


def test_another_process_breaks_ties_alike_and_imports_little():
    expected = match(np.zeros((101, 101))).pairs.tolist()
    script = (
        "import sys, numpy; from graphhaar.matching import match;"
        "print(match(numpy.zeros((101, 101))).pairs.tolist());"
        "print({'networkx', 'sklearn', 'graphhaar.graphs'} & set(sys.modules))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.splitlines() == [str(expected), "set()"]
