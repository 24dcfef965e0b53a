import numpy as np
import pytest

from graphhaar.matching import match
from tests.matching.cost_families import DENSE, EDGE_COSTS, GRAPHS, edge_list, sparse_costs


def assert_equals_sorting(matrix):
    _, edges, costs = edge_list(matrix)
    taken, pairs, total = set(), [], 0
    for cost, pair in sorted(zip(costs, edges.tolist(), strict=True)):
        if taken.isdisjoint(pair):
            taken.update(pair)
            pairs.append(pair)
            total += cost
    matching = match(matrix, method="greedy")
    assert matching.pairs.tolist() == sorted(pairs)
    assert set(matching.unmatched) == set(range(matrix.shape[0])) - taken
    assert matching.cost == pytest.approx(total)


@pytest.mark.parametrize("family", DENSE)
@pytest.mark.parametrize("n_nodes", [1, 2, 61])
def test_full_matrices(family, n_nodes):
    assert_equals_sorting(DENSE[family](n_nodes, np.random.default_rng(0)))


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("costs", EDGE_COSTS)
def test_sparse_graphs_and_forbidden_pairs(graph, costs):
    matrix = sparse_costs(graph, costs, 300, np.random.default_rng(0)).tocoo()
    assert_equals_sorting(matrix)
    full = np.full(matrix.shape, np.inf)
    full[matrix.row, matrix.col] = matrix.data
    assert_equals_sorting(full)


def test_no_nodes():
    assert match(np.empty((0, 0)), method="greedy").pairs.shape == (0, 2)
