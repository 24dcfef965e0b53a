"""The exact solver on a full matrix: solve on a few pairs a node, and price all the others.

A pair with negative slack under the duals could improve the matching, so it joins the candidates
and the solver runs again. When there is none, the certificate holds for the whole matrix.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from graphhaar.matching.blossom.state import NEVER, kernel_entry, kernel_step
from graphhaar.matching.certificate import Certificate
from graphhaar.matching.rounding import Rounding
from graphhaar.matching.sparse import solve_sparse

_N_CANDIDATES = 10
_N_RANDOM_PATHS = 2
_N_VIOLATORS = 4  # a node, in the first round
_GROWTH = 1.15  # of that number, each round, so that there are O(log n) rounds before it is n

# Adding 2**52 moves a whole float into its low bits: a conversion that AVX2 can vectorise.
_TWO_TO_52 = 2.0**52
_TWO_TO_52_BITS = np.float64(_TWO_TO_52).view(np.int64)


class _Duals(NamedTuple):
    potentials: np.ndarray
    order: np.ndarray
    shared: np.ndarray  # see Certificate.shared_duals


def solve_dense(
    costs: np.ndarray, cheapest: np.ndarray, rounding: Rounding
) -> tuple[np.ndarray, Certificate]:
    """Return each node's mate, or -1, and the proof; ``cheapest`` holds each row's least cost."""
    n_nodes, n_violators = len(costs), float(_N_VIOLATORS)
    keys = _first_candidates(costs, cheapest, rounding)
    while True:
        keys.sort()
        keys = np.concatenate([keys[:1], keys[1:][keys[1:] > keys[:-1]]])
        edges = np.empty((len(keys), 2), np.int64)
        np.divmod(keys, n_nodes, out=(edges[:, 0], edges[:, 1]))
        mates, proof = solve_sparse(n_nodes, edges, costs.take(keys), rounding)
        duals = _Duals(proof.potentials, proof.order, proof.shared_duals())
        violators = _least_slack(costs, rounding, duals, 0, int(n_violators))
        if not len(violators):
            return mates, proof
        keys = np.concatenate([keys, violators])
        n_violators = min(n_nodes, n_violators * _GROWTH)


def _first_candidates(costs: np.ndarray, cheapest: np.ndarray, rounding: Rounding) -> np.ndarray:
    """The pairs that look best, and fixed random paths through all the nodes.

    The paths hold a perfect matching even when the best pairs form odd clusters or all meet at
    a few nodes, and they keep distant potentials in proportion, which saves many rounds.
    """
    nodes = np.arange(len(costs))
    guess = _Duals(rounding.to_integers(cheapest) // 2, nodes, np.zeros(len(nodes), np.int64))
    best = _least_slack(costs, rounding, guess, NEVER, _N_CANDIDATES)
    if len(costs) <= _N_CANDIDATES + 1:
        return best
    steps = _random_paths(len(costs))
    return np.concatenate([best, steps[costs.take(steps) < np.inf]])


@lru_cache(maxsize=32)  # seeding a generator takes longer than a small search
def _random_paths(n_nodes: int) -> np.ndarray:
    paths = np.random.default_rng(0).permuted([np.arange(n_nodes)] * _N_RANDOM_PATHS, axis=1)
    ends = paths[:, 1:], paths[:, :-1]
    return (np.minimum(*ends) * n_nodes + np.maximum(*ends)).ravel()


def _least_slack(
    costs: np.ndarray, rounding: Rounding, duals: _Duals, limit: int, count: int
) -> np.ndarray:
    """Each node's ``count`` pairs of least slack below ``limit``, as keys ``i * n_nodes + j``."""
    keys = np.empty(len(costs) * count, np.int64)
    charges, slacks = duals.potentials.copy(), np.empty(len(costs), np.int64)
    return keys[: _price(costs, rounding, duals, limit, count, charges, slacks, keys)]


@kernel_entry
def _price(
    costs: np.ndarray,
    rounding: Rounding,
    duals: _Duals,
    limit: int,
    count: int,
    charges: np.ndarray,
    slacks: np.ndarray,
    keys: np.ndarray,
) -> int:
    """Write the keys for :func:`_least_slack`, and return how many there are."""
    offset, n_keys = np.floor(rounding.lowest * rounding.scale), 0
    for place, node in enumerate(duals.order):
        _move_charges(duals, place, charges)
        row, own = costs[node], duals.potentials[node]
        for other in range(len(row)):
            steps = np.floor(min(row[other], rounding.ceiling) * rounding.scale) - offset
            rounded = 2 * (np.float64(steps + _TWO_TO_52).view(np.int64) - _TWO_TO_52_BITS)
            slack = rounded - own - charges[other]
            slacks[other] = slack if row[other] < np.inf else NEVER
        slacks[node] = least = NEVER
        for other in range(len(row)):
            least = min(least, slacks[other])
        if least < limit:
            chosen = keys[n_keys : n_keys + count]
            for other in chosen[: _choose_least(slacks, node, limit, chosen)]:
                keys[n_keys] = min(node, other) * len(row) + max(node, other)
                n_keys += 1
    return n_keys


@kernel_step
def _move_charges(duals: _Duals, place: int, charges: np.ndarray) -> None:
    """Make ``charges`` the potentials less twice the duals shared with the node at ``place``.

    They were right for the place before, so only the blossoms left or entered need a change.
    """
    potentials, order, shared = duals
    kept = shared[place - 1]  # the last entry is zero
    for other in range(place - 1, -1, -1):
        charges[order[other]] = potentials[order[other]] - 2 * kept
        if shared[other - 1] <= kept:
            break
    common = NEVER
    for other in range(place + 1, len(order)):
        common = min(common, shared[other - 1])
        if common <= kept:
            break
        charges[order[other]] = potentials[order[other]] - 2 * common


@kernel_step
def _choose_least(slacks: np.ndarray, node: int, limit: int, chosen: np.ndarray) -> int:
    """Ties go to the nodes just after ``node``, or equal rows would all choose the same few."""
    n_chosen = 0
    for first, stop in ((node + 1, len(slacks)), (np.int64(0), node)):
        for other in range(np.uint64(first), np.uint64(stop)):
            if slacks[other] < limit:
                n_chosen = min(n_chosen + 1, len(chosen))
                rank = n_chosen - 1
                while rank > 0 and slacks[chosen[rank - 1]] > slacks[other]:
                    chosen[rank] = chosen[rank - 1]
                    rank -= 1
                chosen[rank] = other
                if n_chosen == len(chosen):
                    limit = slacks[chosen[-1]]
    return n_chosen
