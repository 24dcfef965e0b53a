"""Mend small faults in a lattice by swapping nodes."""

import numpy as np
from scipy import sparse

from graphhaar.geometry.from_edges.edges import among, ends
from graphhaar.runtime.kernel import kernel

_TEMPERATURE = 0.08  # of a node's total edges; a sound lattice starts to melt near 0.12
_COHESION = 0.05  # likewise: the reward for any two adjacent nodes, which closes cracks
_MARGIN = 4  # free sites round the lattice, for it to spread into
_N_TEMPERATURES = 12


def anneal(
    sites: np.ndarray, edges: sparse.csr_array, n_moves: int, rng: np.random.Generator
) -> np.ndarray:
    """Raise Σ weight / distance² by moving nodes next to those that they are linked to."""
    placed = np.flatnonzero(~np.isnan(sites))
    edges = among(edges, placed)
    points = np.column_stack([sites[placed].real, sites[placed].imag]).astype(np.int64)
    points -= points.min(axis=0) - _MARGIN
    board = np.full(points.max(axis=0) + _MARGIN + 1, -1)
    board[tuple(points.T)] = np.arange(len(placed))
    starts, owners, others = (each.astype(np.uint32) for each in (edges.indptr, *ends(edges)))
    typical_total = np.median(edges.sum(axis=1))
    cohesion = _COHESION * typical_total
    for temperature in np.linspace(_TEMPERATURE * typical_total, 0, _N_TEMPERATURES):
        moves = rng.integers(9 * edges.nnz, size=n_moves)
        least_gains = -temperature * rng.standard_exponential(n_moves)
        _try_moves(points, board, starts, others, edges.data, owners, moves, least_gains, cohesion)
    mended = sites.copy()
    mended[placed] = points @ [1, 1j]
    return mended


@kernel(allocates=False)
def _try_moves(
    points: np.ndarray,
    board: np.ndarray,
    starts: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    owners: np.ndarray,
    moves: np.ndarray,
    least_gains: np.ndarray,
    cohesion: float,
) -> None:
    """A move names an edge, and one of the nine sites round its far end for its owner to take."""
    for index in range(len(moves)):
        edge, step = moves[index] // 9, moves[index] % 9
        node = owners[edge]
        old_x, old_y = points[node, 0], points[node, 1]
        x, y = points[others[edge], 0] + step // 3 - 1, points[others[edge], 1] + step % 3 - 1
        if not (0 < x < board.shape[0] - 1 and 0 < y < board.shape[1] - 1) or board[x, y] == node:
            continue
        evicted = board[x, y]
        gain = 0.0
        if evicted < 0:
            board[old_x, old_y] = -1
            gain = cohesion * (_n_adjacent(board, x, y) - _n_adjacent(board, old_x, old_y))
            board[old_x, old_y] = node
        gain += _gain(points, starts, others, weights, node, evicted, x, y)
        if evicted >= 0:
            gain += _gain(points, starts, others, weights, evicted, node, old_x, old_y)
        if gain > least_gains[index]:
            board[x, y], board[old_x, old_y] = node, evicted
            points[node, 0], points[node, 1] = x, y
            if evicted >= 0:
                points[evicted, 0], points[evicted, 1] = old_x, old_y


@kernel(allocates=False, forceinline=True)
def _gain(
    points: np.ndarray,
    starts: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    mover: int,
    partner: int,
    x: int,
    y: int,
) -> float:
    """What a move to (x, y) adds, leaving out the edge to the node that it swaps with."""
    old_x, old_y, gain = points[mover, 0], points[mover, 1], 0.0
    for entry in range(starts[mover], starts[mover + 1]):
        other = others[entry]
        u, v = points[other, 0], points[other, 1]
        after = (u - x) * (u - x) + (v - y) * (v - y)
        before = (u - old_x) * (u - old_x) + (v - old_y) * (v - old_y)
        if other != partner:
            gain += weights[entry] * (before - after) / (before * after)
    return gain


@kernel(allocates=False, forceinline=True)
def _n_adjacent(board: np.ndarray, x: int, y: int) -> int:
    across = (board[x - 1, y] >= 0) + (board[x + 1, y] >= 0)
    return across + (board[x, y - 1] >= 0) + (board[x, y + 1] >= 0)
