"""Compare ``match`` with LEMON, and verify its certificate, on seeded random problems.

python -m benchmarks.cross_check_matching --cases 5000
"""

import argparse

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from benchmarks.lemon import Lemon
from graphhaar.matching import match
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
        with Lemon(n_nodes, edges, costs) as lemon:
            paid = costs[lemon.solve_any()]
        if len(paid) != len(matching.pairs) or not np.isclose(
            paid.sum(), matching.cost, 1e-9, 1e-9
        ):
            raise SystemExit(
                f"Seed {seed}: {len(matching.pairs)} pairs at {matching.cost}, "
                f"but LEMON has {len(paid)} at {paid.sum()}."
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    for seed in range(options.first_seed, options.first_seed + options.cases):
        check(seed)
    print(f"{options.cases} cases agree with LEMON, each with a valid certificate.")


if __name__ == "__main__":
    main()
