"""The neighbour step: one pass over the edges, for all channels at once.

Signals are float32 or float64 arrays of shape ``(n_nodes, n_channels)``, and results have the same
shape and type. How the nodes are numbered changes only the order of sums, and so their rounding.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.runtime.vectors import (
    aligned,
    lane_count,
    lanes_of,
    larger,
    load,
    multiply_add,
    prefetch,
    store,
    zero_vector,
)

_VALUES_PER_BLOCK = 1 << 19
_EDGES_AHEAD = 32  # in a large graph, each neighbour would otherwise be a wait for memory


class Neighbors(NamedTuple):
    """The neighbours of node ``v`` are ``others[starts[v]:starts[v + 1]]``."""

    starts: np.ndarray
    others: np.ndarray
    weights: np.ndarray  # closeness, beside ``others``

    @classmethod
    def of(cls, adjacency: Any) -> Self:
        """From a square sparse matrix of weights that are not negative. A stored 0 is an edge."""
        rows = sparse.csr_array(adjacency)
        if rows.shape[0] != rows.shape[1]:
            raise ValueError(f"An adjacency matrix must be square, not of shape {rows.shape}.")
        return cls(
            kernel_input(rows.indptr, np.int64),
            kernel_input(rows.indices, np.int32),
            kernel_input(rows.data, np.float32),
        )

    @property
    def n_nodes(self) -> int:
        return len(self.starts) - 1


class Step(NamedTuple):
    """What each node ``v`` sees of a signal ``x`` at its neighbours ``u``.

    The total and the means are weighted. A node without neighbours pairs with itself: its mean,
    largest and smallest are its own value, and its total and variation are 0.
    """

    total: np.ndarray
    mean: np.ndarray
    largest: np.ndarray
    smallest: np.ndarray
    variation: np.ndarray  # the mean of |x[v] - x[u]|, which is the Haar difference


def step(graph: Neighbors, signals: np.ndarray, n_jobs: int | None = 1) -> Step:
    """Reduce ``signals`` over the neighbours of each node.

    >>> path = Neighbors.of([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> seen = step(path, np.array([[1.0], [2.0], [5.0]]))
    >>> seen.mean.ravel().tolist(), seen.variation.ravel().tolist()
    ([2.0, 3.0, 2.0], [1.0, 2.0, 3.0])
    """
    return Step(*_run(_step, graph, signals, len(Step._fields), n_jobs))


def smooth(
    graph: Neighbors, signals: np.ndarray, times: int = 1, n_jobs: int | None = 1
) -> np.ndarray:
    """Apply ``P x = (x + mean) / 2``, the Haar sum averaged over the ways to pair, ``times``."""
    for _ in range(times):
        (signals,) = _run(_average, graph, signals, 1, n_jobs, 0.5)
    return signals


def neighbor_mean(graph: Neighbors, signals: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
    """The ``mean`` of :func:`step` alone, which is quicker."""
    return _run(_average, graph, signals, 1, n_jobs, 0.0)[0]


def whole_vectors(signals: np.ndarray) -> np.ndarray:
    """``signals`` with channels of zeros added, so that no step has to copy them."""
    n_lacking = -signals.shape[1] % lane_count(signals.dtype)
    return np.pad(signals, [(0, 0), (0, n_lacking)]) if n_lacking else signals


def _run(
    reduce: Callable[..., None],
    graph: Neighbors,
    signals: np.ndarray,
    n_results: int,
    n_jobs: int | None,
    *settings: float,
) -> np.ndarray:
    if signals.ndim != 2 or len(signals) != graph.n_nodes or signals.dtype.char not in "fd":
        raise ValueError(
            f"Expected floats in a row for each of the {graph.n_nodes} nodes, "
            f"got {signals.dtype} of shape {signals.shape}."
        )
    padded = kernel_input(whole_vectors(signals), signals.dtype)
    results = aligned(np.empty, (n_results, *padded.shape), padded.dtype)

    def fill(nodes: slice) -> None:
        reduce(*graph, padded, results, nodes.start, nodes.stop, *settings)

    if padded.size <= _VALUES_PER_BLOCK:  # too quick to be worth a thread
        fill(slice(0, len(padded)))
    else:
        run_blocks(fill, slices(len(padded), _VALUES_PER_BLOCK // padded.shape[1] + 1), n_jobs)
    return results[:, :, : signals.shape[1]]


@kernel(allocates=False)
def _step(
    starts: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    signals: np.ndarray,
    results: np.ndarray,
    first: int,
    last: int,
) -> None:
    width, size, zero = signals.shape[1], signals.size, zero_vector(signals)
    for node in range(first, last):
        begin, end = starts[node], starts[node + 1]
        share = _share(weights, begin, end)
        some_neighbor = others[begin] if begin < end else node
        for channel in range(0, width, lanes_of(signals)):
            at = node * width + channel
            own = load(signals, at)
            total = variation = zero
            largest = load(signals, some_neighbor * width + channel)
            minus_smallest = zero - largest
            for edge in range(begin, end):
                other = load(signals, others[edge] * width + channel)
                total = multiply_add(other, weights[edge], total)
                variation = multiply_add(abs(own - other), weights[edge], variation)
                largest = larger(other, largest)
                minus_smallest = larger(zero - other, minus_smallest)
            store(results, at, total)
            store(results, at + size, total * share if share else own)
            store(results, at + 2 * size, largest)
            store(results, at + 3 * size, zero - minus_smallest)
            store(results, at + 4 * size, variation * share)


@kernel(allocates=False)
def _average(
    starts: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    signals: np.ndarray,
    results: np.ndarray,
    first: int,
    last: int,
    own_part: float,
) -> None:
    width, is_large = signals.shape[1], signals.size > _VALUES_PER_BLOCK
    for node in range(first, last):
        begin, end = starts[node], starts[node + 1]
        share = _share(weights, begin, end)
        kept, given = own_part if share else 1.0, (1 - own_part) * share
        for channel in range(0, width, lanes_of(signals)):
            at = node * width + channel
            total = zero_vector(signals)
            for edge in range(begin, end):
                if is_large:
                    later = others[min(edge + _EDGES_AHEAD, len(others) - 1)]
                    prefetch(signals, later * width + channel)
                other = load(signals, others[edge] * width + channel)
                total = multiply_add(other, weights[edge], total)
            store(results, at, multiply_add(total, given, load(signals, at) * kept))


@kernel(allocates=False, inline="always")
def _share(weights: np.ndarray, begin: int, end: int) -> float:
    """One over the sum of a node's weights, or 0 if they are all 0."""
    strength = 0.0
    for edge in range(begin, end):
        strength += weights[edge]
    return 1 / strength if strength > 0 else 0.0
