"""The cost of every pair of nodes: a matrix product with ``|a - b|`` in place of ``a * b``."""

from functools import partial
from typing import Any

import numpy as np

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.runtime.vectors import (
    aligned_zeros,
    lane_count,
    lanes_of,
    load,
    multiply_add,
    positive_part,
    store,
    zero_vector,
)
from graphhaar.signals import check_signals, column_names, float_type, require_finite

CRITERIA = ("l1", "mixed")
MAX_NODES = 20_000  # the matrix alone is then 3.2 GB

_VALUES_PER_CHUNK = 1 << 21  # packed samples that stay in the last-level cache
_TERMS_PER_BLOCK = 1 << 24
_RUN = 128  # samples summed in working precision before the sum moves to float64


def pair_costs(X: Any, criterion: str = "l1", *, n_jobs: int | None = None) -> np.ndarray:
    """Return what it costs to pair each two nodes.

    For nodes with values ``a`` and ``b`` over the samples, summed over channels::

        l1     sum(|a - b|)
        mixed  4 * sum(max(a - b, 0)) * sum(max(b - a, 0))

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
        Signals on at most 20,000 nodes.
    criterion : {"l1", "mixed"}
    n_jobs : int, optional
        Threads; by default, all that are allowed.

    Returns
    -------
    ndarray of shape (n_nodes, n_nodes), float64

    Examples
    --------
    >>> pair_costs([[0, 1, 5], [2, 2, 0]])
    array([[0., 1., 7.],
           [1., 0., 6.],
           [7., 6., 0.]])
    """
    check_criterion(criterion)
    signals = check_signals(X, finite=False)
    check_node_limit(signals.shape[1])
    costs = all_pair_costs(signals, criterion, n_jobs)
    if not np.isfinite(costs.sum()):
        require_finite(signals, column_names(X))
        raise ValueError("The signals are too large: their pair costs overflow. Rescale them.")
    return costs


def check_criterion(criterion: str) -> None:
    if criterion not in CRITERIA:
        raise ValueError(f"criterion must be one of {CRITERIA}, got {criterion!r}.")


def check_node_limit(n_nodes: int) -> None:
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"Comparing all pairs of {n_nodes:,} nodes is past the limit of {MAX_NODES:,}. "
            "Give a graph, so that only its edges are compared."
        )


def all_pair_costs(signals: np.ndarray, criterion: str, n_jobs: int | None) -> np.ndarray:
    """:func:`pair_costs` without the checks."""
    costs = np.zeros((signals.shape[1],) * 2)
    for channel in np.moveaxis(signals, 2, 0):
        if criterion == "l1":
            _add_differences(channel, False, costs, n_jobs)
        else:
            excess = np.zeros_like(costs)
            _add_differences(channel, True, excess, n_jobs)
            with np.errstate(over="ignore", invalid="ignore"):
                costs += 4 * excess * excess.T
    return costs


def _add_differences(
    values: np.ndarray, one_sided: bool, sums: np.ndarray, n_jobs: int | None
) -> None:
    """Add the sum over rows of ``|a - b|``, or ``max(a - b, 0)``, for each two columns."""
    n_samples, n_nodes = values.shape
    dtype = float_type(values)
    lanes = lane_count(dtype)
    n_panels = -(-n_nodes // lanes)
    chunk_size = min(n_samples, max(_RUN, _VALUES_PER_CHUNK // n_nodes))
    # A panel holds one vector of nodes for each sample, so the kernel reads straight through it.
    panels = aligned_zeros((n_panels, chunk_size, lanes), dtype)
    strips = slices(n_panels, max(1, _TERMS_PER_BLOCK // (chunk_size * n_nodes * lanes)))

    def pack(chunk: np.ndarray, rows: slice) -> None:
        block = np.ascontiguousarray(chunk[rows], dtype).view()
        block.flags.writeable = False
        _pack(block, rows.start, panels)

    def add_strip(n_packed: int, strip: slice) -> None:
        tile, run = np.empty((lanes, lanes)), np.empty((lanes, lanes), dtype)
        for panel in range(strip.start, strip.stop):
            _add_panel(panels, n_packed, panel, one_sided, 1.0, run, tile, sums)

    for rows in slices(n_samples, chunk_size):
        chunk = values[rows]
        run_blocks(partial(pack, chunk), slices(len(chunk), 1 + (1 << 18) // n_nodes), n_jobs)
        run_blocks(partial(add_strip, len(chunk)), strips, n_jobs)


@kernel(allocates=False)
def _pack(block: np.ndarray, first_sample: int, panels: np.ndarray) -> None:
    lanes, n_nodes = lanes_of(panels), block.shape[1]
    n_full = n_nodes // lanes
    for first in range(0, len(block), 8):  # a few rows at a time keep reads and writes local
        for panel in range(n_full):
            for row in range(first, min(first + 8, len(block))):
                vector = load(block, row * n_nodes + panel * lanes)
                store(panels, (panel * panels.shape[1] + first_sample + row) * lanes, vector)
    for row in range(len(block)):
        for node in range(n_full * lanes, n_nodes):
            panels[n_full, first_sample + row, node - n_full * lanes] = block[row, node]


@kernel(allocates=False)
def _add_panel(
    panels: np.ndarray,
    n_samples: int,
    panel: int,
    one_sided: bool,
    one: float,
    run: np.ndarray,
    tile: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to the rows of ``sums`` that ``panel`` holds, and mirror them if they are symmetric."""
    lanes, n_nodes = lanes_of(panels), len(sums)
    for other in range(0 if one_sided else panel, len(panels)):
        tile.fill(0)
        for start in range(0, n_samples, _RUN):
            stop = min(start + _RUN, n_samples)
            _sum_run(panels, panel, other, start, stop, one_sided, one, run)
            for index in range(lanes * lanes):
                tile.flat[index] += run.flat[index]
        for i in range(min(lanes, n_nodes - panel * lanes)):
            for j in range(min(lanes, n_nodes - other * lanes)):
                sums[panel * lanes + i, other * lanes + j] += tile[i, j]
        if other != panel and not one_sided:
            for j in range(min(lanes, n_nodes - other * lanes)):
                for i in range(lanes):
                    sums[other * lanes + j, panel * lanes + i] += tile[i, j]


@kernel(allocates=False)
def _sum_run(
    panels: np.ndarray,
    panel: int,
    other: int,
    start: int,
    stop: int,
    one_sided: bool,
    one: float,
    run: np.ndarray,
) -> None:
    """Compare four nodes at a time with a whole vector of others, the sums held in registers.

    Multiplying by a ``one`` that the compiler cannot see moves the additions to the
    multiply units, which would otherwise idle while the adders subtract.
    """
    lanes, stride = lanes_of(panels), panels.shape[1]
    for node in range(0, lanes, 4):
        s0 = s1 = s2 = s3 = zero_vector(panels)
        for sample in range(start, stop):
            b = load(panels, (other * stride + sample) * lanes)
            at = (panel * stride + sample) * lanes + node
            s0 = multiply_add(_size(panels.flat[at] - b, one_sided), one, s0)
            s1 = multiply_add(_size(panels.flat[at + 1] - b, one_sided), one, s1)
            s2 = multiply_add(_size(panels.flat[at + 2] - b, one_sided), one, s2)
            s3 = multiply_add(_size(panels.flat[at + 3] - b, one_sided), one, s3)
        store(run, node * lanes, s0)
        store(run, (node + 1) * lanes, s1)
        store(run, (node + 2) * lanes, s2)
        store(run, (node + 3) * lanes, s3)


@kernel(inline="always")
def _size(difference: np.ndarray, one_sided: bool) -> np.ndarray:
    return positive_part(difference) if one_sided else abs(difference)
