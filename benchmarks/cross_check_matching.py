"""Compare ``match`` and ``max_weight_matching`` with LEMON on seeded random problems.

python -m benchmarks.cross_check_matching --cases 5000
"""

import argparse

import networkx as nx
import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from benchmarks.support.lemon import Lemon, integer_weights
from graphhaar.matching import match, max_weight_matching
from tests.matching.cost_families import (
    DENSE,
    EDGE_COSTS,
    GRAPHS,
    edge_list,
    mirrored,
    sparse_costs,
)


def random_problem(rng):
    """A full matrix, one with forbidden pairs, a sparse graph, or one with a region of zeros."""
    kind = rng.integers(4)
    if kind < 2:
        n_nodes = int(2 ** rng.uniform(1, 7.5))
        matrix = DENSE[rng.choice(list(DENSE))](n_nodes, rng)
        if kind == 1:
            matrix[mirrored(rng.random(matrix.shape)) > rng.uniform(0.02, 0.9)] = np.inf
        return matrix
    n_nodes = int(2 ** rng.uniform(3, 11))
    matrix = sparse_costs(rng.choice(list(GRAPHS)), rng.choice(list(EDGE_COSTS)), n_nodes, rng)
    if kind == 3:
        matrix = matrix.tocoo()
        blank = breadth_first_order(matrix, 0)[0][: rng.integers(n_nodes)]
        matrix.data[np.isin(matrix.row, blank) & np.isin(matrix.col, blank)] = 0
    return matrix


def check(seed):
    matrix = random_problem(np.random.default_rng(seed))
    matching = match(matrix)
    matching.verify(matrix)
    n_nodes, edges, costs = edge_list(matrix)
    if len(edges):
        with Lemon(n_nodes, edges, integer_weights(n_nodes, costs)) as lemon:
            paid = costs[lemon.solve_any()]
        if len(paid) != len(matching.pairs) or not np.isclose(
            paid.sum(), matching.cost, 1e-9, 1e-9
        ):
            raise SystemExit(
                f"Seed {seed}: {len(matching.pairs)} pairs at {matching.cost}, "
                f"but LEMON has {len(paid)} at {paid.sum()}."
            )


def check_any_size(seed):
    rng = np.random.default_rng(seed)
    n_nodes, edges, costs = edge_list(random_problem(rng))
    weights = np.rint(10**6 * (rng.uniform(0, 2) * costs.max(initial=0) - costs)).astype(np.int64)
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*edges.T.tolist(), weights.tolist(), strict=True))
    pairs = max_weight_matching(graph)
    total = sum(graph.edges[pair]["weight"] for pair in pairs)
    with Lemon(n_nodes, edges, weights) as lemon:
        best = weights[lemon.solve_any()].sum()
    if total != best or not nx.is_matching(graph, pairs):
        raise SystemExit(f"Seed {seed}: a weight of {total}, but LEMON has {best}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    for seed in range(options.first_seed, options.first_seed + options.cases):
        check(seed)
        check_any_size(seed)
    print(f"{options.cases} cases agree with LEMON, each with a valid certificate.")


if __name__ == "__main__":
    main()
