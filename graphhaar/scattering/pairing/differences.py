"""Sums of differences between all columns: a matrix product with ``|a - b|`` for ``a * b``.

Since |a - b| = 2 max(a, b) - a - b, summing maxima does it in two instructions rather than three.
That cancels digits when a and b are close, so a tile that has such a pair is summed directly.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from graphhaar.checks.arrays import float_type
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.runtime.processor import has_wide_registers
from graphhaar.runtime.vectors import (
    aligned,
    lane_count,
    lanes_of,
    larger,
    load,
    multiply_add,
    store,
    zero_vector,
)

_VALUES_PER_CHUNK = 1 << 22  # packed samples that stay in the last-level cache
_TERMS_PER_BLOCK = 1 << 24
_RUN = 128  # samples summed in working precision before the sum moves to float64
_MOST_CANCELLATION = 8.0  # how many times larger than their difference two columns may be

_ABSOLUTE, _EXCESS, _LARGER = np.arange(3)  # the term summed; a plain int would compile each apart


class _Chunk(NamedTuple):
    """Panel ``p`` holds a vector of columns for each sample, so kernels read straight through."""

    panels: np.ndarray
    n_samples: int
    totals: np.ndarray  # of each column
    norms: np.ndarray  # the total of its absolute values


def add_differences(
    values: np.ndarray, one_sided: bool, sums: np.ndarray, n_jobs: int | None
) -> None:
    """Add the sum over rows of ``|a - b|``, or ``max(a - b, 0)``, for each two columns."""
    n_samples, n_nodes = values.shape
    dtype = float_type(values)
    lanes = lane_count(dtype)
    n_panels, n_chunks = -(-n_nodes // lanes), -(-values.size // _VALUES_PER_CHUNK)
    chunk_size = -(-n_samples // n_chunks)
    panels = aligned(np.zeros, (n_panels, chunk_size, lanes), dtype)
    strips = slices(n_panels, max(1, _TERMS_PER_BLOCK // (chunk_size * n_nodes * lanes)))

    def pack(source: np.ndarray, rows: slice) -> np.ndarray:
        block = kernel_input(source[rows], dtype)
        moments = np.zeros((2, n_panels * lanes))
        _pack(block, rows.start, panels, moments[0], moments[1])
        return moments

    def add_strip(chunk: _Chunk, strip: slice) -> None:
        tile, run = np.empty((lanes, lanes)), np.empty((lanes, lanes), dtype)
        for panel in range(strip.start, strip.stop):
            _add_panel(*chunk, panel, one_sided, 1.0, run, tile, sums)

    for rows in slices(n_samples, chunk_size):
        source = values[rows]
        blocks = slices(len(source), 1 + (1 << 18) // n_nodes)
        totals, norms = reduce(np.add, run_kernels(partial(pack, source), blocks, n_jobs))
        run_kernels(partial(add_strip, _Chunk(panels, len(source), totals, norms)), strips, n_jobs)


def run_kernels(work: Callable[[slice], Any], blocks: list[slice], n_jobs: int | None) -> list[Any]:
    """:func:`run_blocks` for work without BLAS: limiting BLAS would outlast a small block."""
    is_plain = len(blocks) == 1 and n_jobs is None
    return [work(blocks[0])] if is_plain else run_blocks(work, blocks, n_jobs)


@kernel(allocates=False)
def _pack(
    block: np.ndarray, first_sample: int, panels: np.ndarray, totals: np.ndarray, norms: np.ndarray
) -> None:
    lanes, n_nodes = lanes_of(panels), block.shape[1]
    n_full = n_nodes // lanes
    for first in range(0, len(block), 8):  # a few rows at a time keep reads and writes local
        last = min(first + 8, len(block))
        for row in range(first, last):
            for node in range(n_nodes):
                totals[node] += block[row, node]
                norms[node] += abs(block[row, node])
            for node in range(n_full * lanes, n_nodes):
                panels[n_full, first_sample + row, node - n_full * lanes] = block[row, node]
        for panel in range(n_full):
            for row in range(first, last):
                vector = load(block, row * n_nodes + panel * lanes)
                store(panels, (panel * panels.shape[1] + first_sample + row) * lanes, vector)


@kernel(allocates=False)
def _add_panel(
    panels: np.ndarray,
    n_samples: int,
    totals: np.ndarray,
    norms: np.ndarray,
    panel: int,
    one_sided: bool,
    one: float,
    run: np.ndarray,
    tile: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to the rows of ``sums`` that ``panel`` holds, and mirror them if they are symmetric."""
    chunk = _Chunk(panels, n_samples, totals, norms)  # Python is slow to pass a named tuple
    lanes, n_nodes = lanes_of(run), len(sums)
    patience = 0 if one_sided else 3  # runs out where maxima fail more often than not
    for other in range(0 if one_sided else panel, len(chunk.panels)):
        is_done = False
        if patience > 0 and other != panel:
            _sum_tile(chunk, panel, other, _LARGER, one, run, tile)
            is_done = _maxima_to_differences(chunk, panel * lanes, other * lanes, tile)
            patience += 1 if is_done else -1
        if not is_done:
            _sum_tile(chunk, panel, other, _EXCESS if one_sided else _ABSOLUTE, one, run, tile)

        for i in range(min(lanes, n_nodes - panel * lanes)):
            for j in range(min(lanes, n_nodes - other * lanes)):
                sums[panel * lanes + i, other * lanes + j] += tile[i, j]
        if other != panel and not one_sided:
            for j in range(min(lanes, n_nodes - other * lanes)):
                for i in range(lanes):
                    sums[other * lanes + j, panel * lanes + i] += tile[i, j]


@kernel(allocates=False)
def _maxima_to_differences(chunk: _Chunk, first: int, second: int, tile: np.ndarray) -> bool:
    """Convert the tile, and return whether all of it kept enough digits."""
    is_precise = True
    for i in range(len(tile)):
        for j in range(len(tile)):
            tile[i, j] = 2 * tile[i, j] - chunk.totals[first + i] - chunk.totals[second + j]
            size = chunk.norms[first + i] + chunk.norms[second + j]
            is_precise &= size <= _MOST_CANCELLATION * tile[i, j] < np.inf
    return is_precise


@kernel(allocates=False)
def _sum_tile(
    chunk: _Chunk, panel: int, other: int, term: Any, one: float, run: np.ndarray, tile: np.ndarray
) -> None:
    """Compare four or eight columns at a time with a vector of others, the sums in registers."""
    panels = chunk.panels
    lanes, stride = lanes_of(panels), panels.shape[1]
    n_sums = 8 if has_wide_registers() else 4
    for index in range(lanes * lanes):
        tile.flat[index] = 0
    for start in range(0, chunk.n_samples, _RUN):
        for node in range(0, lanes, n_sums):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero_vector(panels)
            at = (panel * stride + start) * lanes + node
            end = at + min(_RUN, chunk.n_samples - start) * lanes
            while at < end:
                b = load(panels, at - node + (other - panel) * stride * lanes)
                s0 = _add_term(s0, panels.flat[at], b, term, one)
                s1 = _add_term(s1, panels.flat[at + 1], b, term, one)
                s2 = _add_term(s2, panels.flat[at + 2], b, term, one)
                s3 = _add_term(s3, panels.flat[at + 3], b, term, one)
                if has_wide_registers():
                    s4 = _add_term(s4, panels.flat[at + 4], b, term, one)
                    s5 = _add_term(s5, panels.flat[at + 5], b, term, one)
                    s6 = _add_term(s6, panels.flat[at + 6], b, term, one)
                    s7 = _add_term(s7, panels.flat[at + 7], b, term, one)
                at += panels.shape[2]  # a constant step would be unrolled, and spill the sums
            totals = s0, s1, s2, s3, s4, s5, s6, s7
            for row in range(n_sums):
                store(run, (node + row) * lanes, totals[row])
        for index in range(lanes * lanes):
            tile.flat[index] += run.flat[index]


@kernel(allocates=False, forceinline=True)
def _add_term(total: np.ndarray, a: float, b: np.ndarray, term: Any, one: float) -> np.ndarray:
    # A ``one`` that the compiler cannot see moves the addition to the idle multiply units.
    if term == _LARGER:
        return multiply_add(larger(a, b), one, total)
    return multiply_add(abs(a - b) if term == _ABSOLUTE else larger(0, a - b), one, total)
