"""Our whole call to ``match`` beside the solve alone of LEMON, rustworkx and networkx.

Every peer's cost must equal ours. A peer runs only on sizes that it finishes in a minute or so.
All get the same number of rounds, which falls as the input grows.
"""

from functools import lru_cache, partial

import networkx as nx
import numpy as np
import pytest

import graphhaar as gh
from benchmarks.support.lemon import Lemon, LemonMissingError, integer_weights
from tests.matching.cost_families import DENSE, edge_list, sparse_costs


def mnist_costs(n_nodes, rng):
    """Digits padded to 32 x 32 and scrambled: about 400 pixels are blank and tie at zero."""
    images = gh.datasets.load_mnist()[0][:500].reshape(-1, 28, 28)
    pixels = np.pad(images, [(0, 0), (2, 2), (2, 2)]).reshape(500, n_nodes)
    return gh.pair_costs(rng.permutation(pixels, axis=1))


def sphere_costs(n_nodes, rng):
    return gh.pair_costs(gh.Sphere(n_nodes).sample_mnist(500)[0])


SPARSE = {
    f"{graph}, {costs}": partial(sparse_costs, graph, costs)
    for graph in ["grid", "8 nearest", "scarce"]
    for costs in ["random", "euclidean", "three values"]
}
FAMILIES = {"mnist": mnist_costs, "sphere": sphere_costs, **DENSE, **SPARSE}


def cases(families, n_nodes, solvers, slow_solvers=()):
    marks = dict.fromkeys(solvers, ()) | dict.fromkeys(slow_solvers, pytest.mark.slow)
    return [
        pytest.param(family, n_nodes, who, marks=mark)
        for family in families
        for who, mark in marks.items()
    ]


CASES = [
    *cases(["uniform"], 64, ["graphhaar", "LEMON", "rustworkx", "networkx"]),
    *cases(DENSE, 256, ["graphhaar", "LEMON", "rustworkx"]),
    *cases(["mnist", "uniform", "odd clusters"], 1024, ["graphhaar", "LEMON"], ["rustworkx"]),
    *cases(["sphere"], 4096, ["graphhaar"], ["LEMON"]),
    *cases(SPARSE, 1000, ["graphhaar", "LEMON", "rustworkx"]),
    *cases(SPARSE, 100_000, ["graphhaar", "LEMON"]),
]


@lru_cache(maxsize=1)
def problem(family, n_nodes):
    matrix = FAMILIES[family](n_nodes, np.random.default_rng(0))
    matching = gh.match(matrix)
    matching.verify(matrix)
    return matrix, matching


def time_lemon(benchmark, rounds, n_nodes, edges, costs, is_perfect):
    try:
        lemon = Lemon(n_nodes, edges, integer_weights(n_nodes, costs))
    except LemonMissingError as reason:
        pytest.skip(str(reason))
    with lemon:
        solve = lemon.solve_perfect if is_perfect else lemon.solve_any
        return edges[benchmark.pedantic(solve, rounds=rounds)]


def time_rustworkx(benchmark, rounds, n_nodes, edges, costs, is_perfect):
    rustworkx = pytest.importorskip("rustworkx")
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(n_nodes))
    graph.add_edges_from(weighted_edges(n_nodes, edges, costs))
    solve = partial(rustworkx.max_weight_matching, graph, True, int)
    return benchmark.pedantic(solve, rounds=rounds)


def time_networkx(benchmark, rounds, n_nodes, edges, costs, is_perfect):
    graph = nx.Graph()
    graph.add_weighted_edges_from(weighted_edges(n_nodes, edges, costs))
    return benchmark.pedantic(nx.max_weight_matching, (graph, True), rounds=rounds)


def weighted_edges(n_nodes, edges, costs):
    return list(zip(*edges.T.tolist(), integer_weights(n_nodes, costs).tolist(), strict=True))


PEERS = {"LEMON": time_lemon, "rustworkx": time_rustworkx, "networkx": time_networkx}


@pytest.mark.parametrize(("family", "n_nodes", "who"), CASES)
def test_match(benchmark, family, n_nodes, who):
    benchmark.group = f"match: {family}, {n_nodes:,} nodes"
    benchmark.extra_info["who"] = who
    matrix, ours = problem(family, n_nodes)
    edges = edge_list(matrix)
    rounds = int(np.clip(10**6 // len(edges[1]), 1, 50))
    if who == "graphhaar":
        pairs = benchmark.pedantic(gh.match, (matrix,), rounds=rounds).pairs
    else:
        pairs = PEERS[who](benchmark, rounds, *edges, is_perfect=not len(ours.unmatched))
    left, right = np.array(list(pairs)).T
    assert len(left) == len(ours.pairs)
    assert matrix[left, right].sum() == pytest.approx(ours.cost, rel=1e-9)


@pytest.mark.parametrize("who", ["graphhaar", "networkx"])
@pytest.mark.parametrize("n_nodes", [20, 1000])
def test_max_weight_matching(benchmark, n_nodes, who):
    """Both start from the same networkx graph, so our time includes reading it."""
    benchmark.group = f"max_weight_matching: 8 nearest, {n_nodes:,} nodes"
    benchmark.extra_info["who"] = who
    graph = nx.Graph(sparse_costs("8 nearest", "random", n_nodes, np.random.default_rng(0)))
    expected = graph.edge_subgraph(gh.max_weight_matching(graph)).size("weight")
    solve = (gh if who == "graphhaar" else nx).max_weight_matching
    pairs = benchmark.pedantic(solve, (graph,), rounds=3)
    assert graph.edge_subgraph(pairs).size("weight") == pytest.approx(expected)
