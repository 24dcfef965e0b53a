"""The exact solver on a full matrix: solve on a few pairs a node, and price all the others.

A pair with negative slack under the duals could improve the matching, so it joins the candidates
and the solver runs again. When there is none, the certificate holds for the whole matrix.
"""

import numpy as np

from graphhaar.matching.certificate import Certificate
from graphhaar.matching.inputs import read_only
from graphhaar.matching.rounding import Rounding
from graphhaar.matching.sparse import solve_sparse
from graphhaar.matching.state import NEVER, kernel_entry

_N_CANDIDATES = 8


def solve_dense(
    costs: np.ndarray, cheapest: np.ndarray, rounding: Rounding
) -> tuple[np.ndarray, Certificate]:
    """Return each node's mate, or -1, and the proof; ``cheapest`` holds each row's least cost."""
    n_nodes = len(costs)
    nodes = np.arange(n_nodes)
    guess = rounding.to_integers(cheapest) // 2
    keys = _least_slack(costs, rounding, guess, nodes, np.zeros_like(nodes), NEVER, _N_CANDIDATES)
    n_added = _N_CANDIDATES
    while True:
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        edges = read_only(np.column_stack(np.divmod(keys, n_nodes)), np.int64)
        mates, proof = solve_sparse(n_nodes, edges, costs.take(keys), rounding)
        violators = _least_slack(
            costs, rounding, proof.potentials, proof.order, proof.shared_duals(), 0, n_added
        )
        if not len(violators):
            return mates, proof
        keys = np.concatenate([keys, violators])
        n_added = min(n_nodes, n_added * 3 // 2)


def _least_slack(
    costs: np.ndarray,
    rounding: Rounding,
    potentials: np.ndarray,
    order: np.ndarray,
    shared: np.ndarray,
    limit: int,
    count: int,
) -> np.ndarray:
    """Each node's ``count`` pairs of least slack below ``limit``, as keys ``i * n_nodes + j``."""
    keys = np.empty(len(costs) * count, np.int64)
    slacks = np.empty(count, np.int64)
    n_keys = _price(
        costs, rounding, potentials, order, shared, limit, potentials.copy(), slacks, keys
    )
    return keys[:n_keys]


@kernel_entry
def _price(
    costs: np.ndarray,
    rounding: Rounding,
    potentials: np.ndarray,
    order: np.ndarray,
    shared: np.ndarray,
    limit: int,
    charges: np.ndarray,
    slacks: np.ndarray,
    keys: np.ndarray,
) -> int:
    n_nodes, n_keys = len(costs), 0
    offset = np.floor(rounding.lowest * rounding.scale)
    for place in range(n_nodes):
        node = order[place]
        for step in (-1, 1):
            common, other = NEVER, place + step
            while 0 <= other < n_nodes and common > 0:
                common = min(common, shared[min(other, other - step)])
                charges[order[other]] = potentials[order[other]] - 2 * common
                other += step
        if place == 0 or shared[place - 1] == 0:
            other = place - 1
            while other >= 0 and (other == place - 1 or shared[other] > 0):
                charges[order[other]] = potentials[order[other]]
                other -= 1
        n_found, worst = 0, limit
        for shift in range(node + 1 - n_nodes, node):
            cost = costs[node, shift]
            steps = np.floor(min(cost, rounding.ceiling) * rounding.scale) - offset
            slack = 2 * np.int64(steps) - charges[shift] - potentials[node]
            if slack < worst and cost < np.inf:
                n_found = min(n_found + 1, len(slacks))
                rank = n_found - 1
                while rank > 0 and slacks[rank - 1] > slack:
                    slacks[rank], keys[n_keys + rank] = slacks[rank - 1], keys[n_keys + rank - 1]
                    rank -= 1
                other = shift + n_nodes if shift < 0 else shift
                slacks[rank] = slack
                keys[n_keys + rank] = min(node, other) * n_nodes + max(node, other)
                if n_found == len(slacks):
                    worst = slacks[n_found - 1]
        n_keys += n_found
    return n_keys
