"""The greedy matching: the cheapest free pair first, ties going to the lowest ``(i, j)``."""

import numpy as np

from graphhaar.matching.blossom.state import kernel_entry


def greedy_dense(costs: np.ndarray) -> np.ndarray:
    """Return each node's mate, or -1, in O(n²) time and O(n) memory."""
    mates = np.full(len(costs), -1)
    _follow_chains(costs, mates, np.zeros(len(costs)), np.empty_like(mates))
    return mates


def greedy_sparse(n_nodes: int, edges: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Return each node's mate, or -1, sorting only edges whose ends may still be free."""
    mates = np.full(n_nodes, -1)
    keys = edges[:, 0] * n_nodes + edges[:, 1]
    while len(keys):
        rank = len(keys) // 4
        batch = np.flatnonzero(costs <= np.partition(costs, rank)[rank])
        _take_in_order(keys[batch[np.lexsort((keys[batch], costs[batch]))]], mates)
        is_free = mates < 0
        is_open = is_free[keys // n_nodes] & is_free[keys % n_nodes]
        keys, costs = keys[is_open], costs[is_open]
    return mates


@kernel_entry
def _follow_chains(
    costs: np.ndarray, mates: np.ndarray, surcharges: np.ndarray, chain: np.ndarray
) -> None:
    """Walk from node to nearest free node until two choose each other.

    No earlier pair in the sorted order touches those two, so sorting would take them as well.
    A node joins the chain once, so there are at most 2n scans of a row.
    """
    for start in range(len(costs)):
        chain[0] = start
        length = 1 if mates[start] < 0 else 0
        while length > 0:
            node = chain[length - 1]
            nearest, least = -1, np.inf
            for other in range(len(costs)):
                if costs[node, other] + surcharges[other] < least and other != node:
                    nearest, least = other, costs[node, other]
            if nearest < 0:
                length -= 1
            elif length > 1 and nearest == chain[length - 2]:
                mates[node], mates[nearest] = nearest, node
                surcharges[node] = surcharges[nearest] = np.inf
                length -= 2
            else:
                chain[length] = nearest
                length += 1


@kernel_entry
def _take_in_order(keys: np.ndarray, mates: np.ndarray) -> None:
    for key in keys:
        left, right = divmod(key, len(mates))
        if mates[left] < 0 and mates[right] < 0:
            mates[left], mates[right] = right, left
