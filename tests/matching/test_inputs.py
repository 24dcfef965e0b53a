import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphhaar.matching import dense, inputs, match, match_edges
from tests.matching.cost_families import mirrored


@pytest.fixture
def costs():
    return mirrored(np.random.default_rng(0).integers(1, 250, (150, 150)))


def frozen(matrix):
    matrix = matrix.copy()
    matrix.flags.writeable = False
    return matrix


@pytest.mark.parametrize(
    "form",
    [
        lambda matrix: matrix.astype(np.uint8),
        lambda matrix: matrix.astype(np.float32),
        lambda matrix: matrix.astype(">f8"),
        lambda matrix: matrix.repeat(2, axis=1)[:, ::2],
        lambda matrix: matrix + np.diag(np.resize([np.nan, -np.inf, 1e300], len(matrix))),
        np.asfortranarray,
        np.ndarray.tolist,
        frozen,
        pd.DataFrame,
    ],
)
def test_any_array_is_read_as_its_float_copy_by_the_same_kernels(costs, form):
    assert np.array_equal(match(form(costs)).pairs, match(costs).pairs)
    assert len(inputs._is_symmetric.signatures) == len(dense._price.signatures) == 1


@pytest.mark.parametrize(
    "form",
    [sparse.csr_matrix, sparse.csc_array, sparse.lil_array, sparse.triu, sparse.tril, nx.Graph],
)
def test_sparse_forms_and_graphs(costs, form):
    assert match(form(costs)).cost == match(costs).cost


def test_the_input_is_left_as_it_was(costs):
    costs[3, 140] *= 1 + 1e-12
    before = costs.copy()
    match(costs).verify(costs)
    assert np.array_equal(costs, before)
    assert costs.flags.writeable

    repeated = sparse.csr_array(([1.0, 2.0], [1, 1], [0, 2, 2]), (2, 2))
    assert match(repeated).cost == 3
    assert repeated.data.tolist() == [1, 2]


def test_inf_and_masks_forbid_a_pair():
    costs = np.array([[0, np.inf, 5], [np.inf, 0, 7], [5, 7, 0]])
    masked = np.ma.array([[0, 1, 5], [1, 0, 7], [5, 7, 0]], mask=np.isinf(costs))
    for form in costs, masked, sparse.csr_array(costs), nx.Graph(costs):
        assert match(form).pairs.tolist() == [[0, 2]]


def test_a_graph_gives_positions_in_its_node_list():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(["d", (0, 1), 7, "a", "alone"])
    graph.add_weighted_edges_from([("a", "d", 9), ("d", "a", 2), (7, 7, -50), ("d", 7, 0)])
    graph.add_edge(7, (0, 1))
    matching = match(graph)
    assert matching.pairs.tolist() == [[0, 3], [1, 2]]
    assert (matching.unmatched.tolist(), matching.cost) == ([4], 3)
    assert match(nx.Graph()).cost == 0


@pytest.mark.parametrize("method", ["exact", "greedy"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("entry", [(2, 5), (5, 2), (1, 149), (149, 148)])
@pytest.mark.parametrize(("value", "text"), [(np.nan, "NaN"), (-np.inf, "-inf"), (0.5, "0.5")])
def test_a_bad_entry_is_named(costs, method, form, entry, value, text):
    costs[entry] = value
    with pytest.raises(ValueError, match=rf"costs\[{entry[0]}, {entry[1]}\] is {text}"):
        match(form(costs), method)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (np.ones((2, 3)), r"square.*\(2, 3\)"),
        (np.ones(6), r"square.*\(6,\)"),
        (sparse.eye_array(2, 3), r"square.*\(2, 3\)"),
        (np.ones((2, 2), complex), "real numbers"),
        ([["a", "b"], ["b", "a"]], "real numbers"),
        ([[0, -np.inf], [-np.inf, 0]], r"costs\[0, 1\] is -inf"),
        ([[0, np.inf], [1, 0]], "symmetric"),
        (sparse.csr_array([[0, 0], [np.nan, 0]]), r"costs\[1, 0\] is NaN"),
        (sparse.csr_array([[0, 1, 0], [1, 0, 0], [4, 0, 0]]), r"costs\[2, 0\] is stored"),
        (nx.Graph([("a", "b", {"weight": np.nan})]), r"\('a', 'b'\) has weight nan"),
        (nx.Graph([("a", "b", {"weight": "far"})]), r"\('a', 'b'\) has weight 'far'"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(ValueError, match=message):
        match(costs)


def test_an_unknown_method_is_refused():
    with pytest.raises(ValueError, match="'best'"):
        match(np.ones((2, 2)), method="best")
    with pytest.raises(ValueError, match="'best'"):
        match_edges(2, np.array([[0, 1]]), np.ones(1), method="best")


@pytest.mark.parametrize("number", [int, np.int64])
def test_nodes_from_zero_keep_their_numbers_in_any_order(number):
    graph = nx.Graph([(number(a), number(b)) for a, b in [(3, 0), (4, 1), (1, 2), (0, 4)]])
    graph.edges[1, 2]["weight"] = graph.edges[0, 4]["weight"] = 5
    matching = match(graph)
    assert (matching.pairs.tolist(), matching.unmatched.tolist()) == ([[0, 3], [1, 4]], [2])
    matching.verify(graph)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, sparse.csr_array, nx.Graph])
@pytest.mark.parametrize("offset", [2**53, 2**60, -(2**62)])
@pytest.mark.parametrize("spread", [2, 100, 100_000])
def test_the_bound_is_true_for_integers_that_float64_rounds(form, offset, spread):
    small = mirrored(np.random.default_rng(0).integers(spread, size=(20, 20))).astype(np.int64)
    costs = form(small + offset)
    matching = match(costs)
    excess = small[tuple(matching.pairs.T)].sum() - match(small).cost
    assert excess <= matching.verify(costs) <= 10 * 2.0**-49 * abs(offset) * 2
