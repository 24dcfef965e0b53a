import subprocess
import sys
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from graphhaar.graphs import Grid, Path, Ring, Sphere, as_arrays

LABELS = [7, "b", (0, 1), 2, "a", -1]


def weight_by_labels(arrays):
    pairs = (frozenset(arrays.nodes[end] for end in edge) for edge in arrays.edges)
    return dict(zip(pairs, arrays.weights, strict=True))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS), st.floats(0, 9))),
    st.permutations(range(len(LABELS))),
)
def test_any_graph_becomes_simple_and_undirected(edges, order):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from((label, {"pos": (place, 0.5)}) for place, label in enumerate(LABELS))
    graph.add_weighted_edges_from(edges)
    heaviest_last = sorted(edges, key=lambda edge: edge[2])
    expected = {frozenset((a, b)): weight for a, b, weight in heaviest_last if a != b}
    for arrays, places in [(as_arrays(graph), range(6)), (as_arrays(graph).take(order), order)]:
        assert arrays.nodes == [LABELS[place] for place in places]
        assert arrays.positions[:, 0].tolist() == list(places)
        assert weight_by_labels(arrays) == expected
        assert arrays.edges.tolist() == sorted(map(sorted, arrays.edges.tolist()))
        assert (arrays.edges.shape, arrays.edges.dtype) == ((len(expected), 2), np.int64)


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, sparse.csr_matrix, sparse.coo_array, pd.DataFrame]
)
def test_matrices(form):
    arrays = as_arrays(form(np.array([[1, 2, 0], [3, 1, 0], [5, 0, 1]], np.uint8)))
    assert (arrays.nodes, arrays.positions) == ([0, 1, 2], None)
    assert_array_equal(arrays.adjacency().toarray(), [[0, 3, 5], [3, 0, 0], [5, 0, 0]])
    assert as_arrays(arrays) is arrays
    assert arrays.take([2, 0, 1]).is_labelled == (form is pd.DataFrame)


def test_stored_zeros_are_no_edges_and_stay_in_the_callers_matrix():
    matrix = sparse.coo_array(([0.0, 1.0], ([0, 1], [1, 2])), shape=(3, 3))
    assert as_arrays(matrix).edges.tolist() == [[1, 2]]
    assert matrix.data.tolist() == [0, 1]


def test_a_table_aligns_its_rows_with_its_columns():
    table = pd.DataFrame([[0, 4, 0], [0, 0, 0], [0, 0, 4]], [30, 10, 20], ["10", "20", "30"])
    assert weight_by_labels(as_arrays(table)) == {frozenset(["20", "30"]): 4}


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "near", None])
def test_a_bad_weight_names_its_edge(weight):
    with pytest.raises(ValueError, match=r"edge \('a', 'b'\)"):
        as_arrays(nx.Graph([("a", "b", {"weight": weight})]))


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (np.ones((2, 3)), "square"),
        ("ring", "networkx graph or an adjacency matrix"),
        ([[0, np.nan], [0, 0]], r"edge \(0, 1\) is nan"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "'a' twice"),
    ],
)
def test_bad_graphs(graph, cause):
    with pytest.raises(ValueError, match=cause):
        as_arrays(graph)


def test_positions_may_be_missing_or_repeated_but_not_of_mixed_length():
    graph = nx.path_graph(4)
    assert as_arrays(graph).positions is None
    nx.set_node_attributes(graph, {0: (1, 2), 1: np.array([1, 2]), 3: [np.nan, 0]}, "pos")
    assert_array_equal(as_arrays(graph).positions, [[1, 2], [1, 2], [np.nan] * 2, [np.nan] * 2])
    graph.nodes[2]["pos"] = (1, 2, 3)
    with pytest.raises(ValueError, match="same count of numbers"):
        as_arrays(graph)


def test_isolated_nodes_go_last_without_a_position():
    arrays = as_arrays(Grid(2, 2)).with_isolated(["extra"])
    assert (arrays.nodes, arrays.image_shape) == ([0, 1, 2, 3, "extra"], None)
    assert np.isnan(arrays.positions).any(axis=1).tolist() == [False] * 4 + [True]
    assert arrays.adjacency().sum(axis=1).tolist() == [2, 2, 2, 2, 0]


def placed(points):
    graph = nx.Graph()
    graph.add_nodes_from((node, {"pos": point}) for node, point in enumerate(points))
    return graph


@pytest.mark.parametrize(
    ("graph", "shape"),
    [
        (Grid(3, 5), (3, 5)),
        (Grid(5, 1), (5, 1)),
        (Path(5), (1, 5)),
        (nx.relabel_nodes(Grid(3, 5), str), (3, 5)),
        (Grid(3, 5).subgraph(range(5, 15)), (2, 5)),
        (placed(nx.grid_2d_graph(3, 5)), (3, 5)),
        (Grid(3, 5).subgraph(range(14)), None),
        (as_arrays(Grid(2, 2)).take([0, 1, 3, 2]), None),
        (placed([(0, 0), (-1, 0), (2, 0)]), None),
        (placed([(0, 0), (2, 0), (0, 2), (2, 2)]), None),
        (placed([(0, 0), (1e300, 0)]), None),
        (Ring(4), None),
        (Sphere(9), None),
    ],
)
def test_image_shape_follows_the_current_positions(graph, shape):
    assert as_arrays(graph).image_shape == shape


def test_memory_is_linear_in_the_edges():
    matrix = sparse.eye_array(100_000, k=1)
    tracemalloc.start()
    adjacency = as_arrays(matrix).take(np.arange(100_000)[::-1]).adjacency()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert adjacency.nnz == 2 * 99_999
    assert peak < 50e6


def test_importing_leaves_pandas_and_scikit_learn_alone():
    code = "import sys, graphhaar.graphs, graphhaar.datasets; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "sklearn"}.intersection(modules)
