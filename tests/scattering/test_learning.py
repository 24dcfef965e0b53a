import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from graphhaar.graphs import Grid, Ring
from graphhaar.matching import match
from graphhaar.scattering import FreeHaarScattering, Partition, learn_partition, pair_costs
from tests import oracle


def as_lists(partition):
    return [pairs.tolist() for pairs in partition.pairs]


@given(
    st.integers(1, 23),
    st.sampled_from([None, 0.0, 0.1, 0.3]),
    st.sampled_from(["l1", "mixed"]),
    st.integers(0, 2**31),
)
def test_every_level_is_the_best_matching(n_nodes, density, criterion, seed):
    X = np.random.default_rng(seed).normal(3, size=(11, n_nodes))
    graph = None if density is None else nx.gnp_random_graph(n_nodes, density, seed)
    partition = learn_partition(X, (n_nodes - 1).bit_length(), graph, criterion)
    rows = oracle.first_layer(X)
    for pairs in partition.pairs:
        cost = sum(oracle.row_cost(rows[i], rows[j], criterion) for i, j in pairs)
        assert (len(pairs), cost) == pytest.approx(oracle.best_pairing(rows, criterion, graph))
        rows = oracle.next_layer(rows, pairs)
    assert [nodes.tolist() for nodes in partition.sets(partition.depth)] == [r[0] for r in rows]


@pytest.mark.parametrize("graph", [None, Grid(5, 9)])
def test_adding_a_constant_changes_no_pair(random, graph):
    X = random.normal(size=(30, 45))
    assert as_lists(learn_partition(X + 50, 6, graph)) == as_lists(learn_partition(X, 6, graph))


@pytest.mark.parametrize("criterion", ["l1", "mixed"])
@pytest.mark.parametrize(("offset", "scale"), [(1e4, 1), (0, 1e-20), (0, 1e20)])
def test_float32_pairs_as_float64_does(random, criterion, offset, scale):
    X = (offset + scale * random.normal(size=(200, 45))).astype(np.float32)
    single, double = (learn_partition(X.astype(t), criterion=criterion) for t in ("f4", "f8"))
    assert as_lists(single) == as_lists(double)


def test_channels_add_their_costs_and_greedy_is_greedy(random):
    X = random.random((20, 30, 3))
    for method in "exact", "greedy":
        partition = learn_partition(X, 1, method=method)
        assert_array_equal(partition.pairs[0], match(pair_costs(X), method).pairs)


@pytest.mark.parametrize("method", ["exact", "greedy"])
def test_mixed_pairs_blank_nodes_with_each_other(random, method):
    X = random.random((20, 16))
    X[:, ::2] = 0
    sets = learn_partition(X, 3, criterion="mixed", method=method).sets(3)
    assert [nodes.tolist() for nodes in sets] == [list(range(0, 16, 2)), list(range(1, 16, 2))]


@pytest.mark.parametrize("graph", [Grid(7, 9), nx.star_graph(20), nx.empty_graph(5), Ring(45)])
def test_a_graph_alone_gives_connected_sets_that_drop_no_node(graph):
    sets = learn_partition(None, 3, graph).sets(3)
    assert sorted(np.concatenate(sets)) == list(graph)
    assert all(nx.is_connected(nx.Graph(graph).subgraph(nodes)) for nodes in sets)


def test_heavier_edges_pair_first_and_the_seed_breaks_ties():
    square = nx.cycle_graph(4)
    square.edges[1, 2]["weight"] = 5
    assert as_lists(learn_partition(None, 1, square)) == [[[0, 3], [1, 2]]]
    first, again, other = (learn_partition(None, 2, Grid(8, 8), random_state=s) for s in (0, 0, 1))
    assert as_lists(first) == as_lists(again) != as_lists(other)


def test_a_data_frame_is_aligned_with_the_graph_by_name(random):
    graph = nx.cycle_graph([40, 10, 30, 20, 60, 50])
    table = pd.DataFrame(random.random((9, 6)), columns=[str(node) for node in graph])
    expected = as_lists(learn_partition(table.values, 2, graph))
    shuffled = table[sorted(table)]
    assert as_lists(learn_partition(shuffled, 2, graph)) == expected

    with pytest.warns(UserWarning, match="1 column.*'spare'"):
        partition = learn_partition(shuffled.assign(spare=1.0), 2, graph)
    assert partition.sets(2)[-1].tolist() == [6]
    with pytest.raises(ValueError, match="no column for 1 node.*'30'"):
        learn_partition(shuffled.drop(columns="30"), 2, graph)


def test_a_bare_matrix_goes_by_position(random):
    table = pd.DataFrame(random.random((9, 4)), columns=[1, 2, 3, 4])
    assert as_lists(learn_partition(table, 1, np.eye(4, k=2))) == [[[0, 2], [1, 3]]]


def test_memory_is_linear_in_the_edges(random):
    X, path = random.random((8, 100_000), np.float32), sparse.eye_array(100_000, k=1)
    learn_partition(X[:, :16], 1, sparse.eye_array(16, k=1))  # compile outside the measurement
    tracemalloc.start()
    partition = learn_partition(X, 8, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(partition.sets(8)) == 391
    assert peak < 200e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"depth": 4}, "limit for 8 nodes is 3"),
        ({"depth": -1}, "non-negative"),
        ({"graph": Ring(9)}, "9 nodes, but X has 8"),
        ({"graph": Ring(5)}, "transposed"),
        ({"method": "best"}, "'best'"),
        ({"X": None}, "signals, a graph, or both"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        learn_partition(**{"X": np.ones((5, 8)), **arguments})


def test_sets_by_name_follow_the_graphs_labels():
    graph = nx.Graph([("Fz", "Cz"), ("Oz", "Pz")])
    assert learn_partition(None, 1, graph).named_sets(1) == [["Fz", "Cz"], ["Oz", "Pz"]]
    assert Partition(3, [[(0, 2)]]).named_sets(1) == [["0", "2"], ["1"]]


def test_free_scattering_past_its_limit_asks_for_nothing_that_it_lacks():
    with pytest.raises(ValueError, match="20,000. Free scattering always compares them all"):
        FreeHaarScattering(n_transforms=1).fit(np.zeros((2, 20_001)))
