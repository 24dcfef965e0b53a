import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from tests import oracle


@given(st.integers(2, 40), st.floats(0, 1), st.integers(0, 2**31))
def test_equals_counting_with_networkx(n_nodes, active_share, seed):
    random = np.random.default_rng(seed)
    graph, active = nx.gnp_random_graph(n_nodes, 0.3, seed), random.random(n_nodes) < active_share
    depth = (n_nodes - 1).bit_length()
    partition = gh.Partition(n_nodes, oracle.random_levels(n_nodes, depth, random))
    expected = [1.0]
    for level in range(1, depth + 1):
        sets = [nodes[active[nodes]] for nodes in partition.sets(level)]
        verdicts = [nx.is_connected(graph.subgraph(nodes)) for nodes in sets if len(nodes) > 1]
        expected.append(np.mean(verdicts) if verdicts else np.nan)
    assert_allclose(gh.analysis.connectivity(partition, graph, active), expected)
    assert_allclose(gh.analysis.connectivity(partition, graph, np.flatnonzero(active)), expected)


def test_the_first_levels_learned_from_scrambled_digits_are_connected(random):
    X, _ = gh.datasets.load_mnist()
    order = random.permutation(784)
    scrambled = pd.DataFrame(X[:, order], columns=order)  # the names lead back to the grid
    partition = gh.learn_partition(scrambled, depth=3)
    lit = (scrambled > 0).mean() > 0.01
    assert (gh.analysis.connectivity(partition, gh.Grid(28, 28, diagonal=True), lit) > 0.95).all()


def test_nodes_that_the_graph_lacks_are_isolated():
    partition = gh.Partition(4, [[(0, 1), (2, 3)]], names=list("abxc"))
    assert_array_equal(gh.analysis.connectivity(partition, nx.path_graph("cba")), [1, 0.5])


def test_wrong_sizes_are_named():
    with pytest.raises(ValueError, match="5 nodes, but the partition has 4"):
        gh.analysis.connectivity(gh.Partition(4, []), gh.Ring(5))
    with pytest.raises(ValueError, match="mask of 4"):
        gh.analysis.connectivity(gh.Partition(4, []), gh.Ring(4), [True, False])
