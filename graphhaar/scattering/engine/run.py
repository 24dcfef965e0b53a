"""Runs circuits. A cell is a vector that holds one value for each of 16 samples (8 in float64)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphhaar.checks.arrays import float_type, require_finite
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.runtime.vectors import (
    aligned,
    lane_count,
    lane_sum,
    lanes_of,
    load,
    multiply_add,
    signed_root,
    store,
    transpose_tile,
    zero_vector,
)
from graphhaar.scattering.engine.circuit import (
    BUTTERFLY,
    CARRIED,
    COLUMN,
    COPY,
    COPY_TO,
    LETTER,
    PRUNED,
    READ,
    ROOTED,
    SIGNED,
    TAP,
    WINDOW,
    ZERO,
    Butterflies,
    Circuit,
    Sums,
)
from graphhaar.scattering.engine.counting import count_words

_OPERATIONS_PER_BLOCK = 1 << 19  # about a millisecond: long enough to hide the Python round it


class _Scratch(NamedTuple):
    inputs: np.ndarray
    cells: np.ndarray
    pooled: np.ndarray
    masks: np.ndarray


def run_circuit(
    circuit: Circuit,
    signals: np.ndarray,
    n_jobs: int | None = None,
    progress: str | None = None,
    prepare: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """Return the circuit's output for each of the signals, or for what ``prepare`` makes of it.

    ``prepare`` takes a block of signals, and gives float32.
    """
    dtype = np.dtype(np.float32) if prepare else float_type(signals)
    lanes = lane_count(dtype)
    output = aligned(np.empty, (len(signals), circuit.n_columns), dtype)
    spare: list[_Scratch] = []

    def run_block(rows: slice) -> bool:
        block = kernel_input(prepare(signals[rows]) if prepare else signals[rows], dtype)
        block, n_inputs = block.reshape(len(block), -1), block[0].size
        try:
            scratch = spare.pop()
        except IndexError:
            end = n_inputs + circuit.n_cells
            space = aligned(np.zeros, (end + circuit.n_pooled, lanes), dtype)
            masks = aligned(np.empty, (circuit.n_masks, lanes), np.dtype(f"i{dtype.itemsize}"))
            scratch = _Scratch(space[:n_inputs], space[n_inputs:end], space[end:], masks)
        is_finite = _run_block(circuit, block, scratch, output[rows])
        spare.append(scratch)
        return is_finite

    blocks = slices(len(signals), lanes * max(1, _OPERATIONS_PER_BLOCK // circuit.n_operations))
    if not all(run_blocks(run_block, blocks, n_jobs, progress)):
        require_finite(signals)
        raise ValueError(f"The signals are too large for {dtype}: sums of them overflow.")
    return output


@kernel(allocates=False)
def _run_block(circuit: Circuit, block: np.ndarray, scratch: _Scratch, output: np.ndarray) -> bool:
    """Fill ``output`` and return whether all of it is finite."""
    inputs, cells, pooled, masks = scratch
    lanes, n_inputs, n_columns = lanes_of(cells), block.shape[1], output.shape[1]
    bounds, options = circuit.bounds, circuit.options
    origin: Any = np.int64(0)  # a literal 0 would compile _transpose once more
    nan_if_not_finite = zero_vector(cells)
    for first in range(0, len(block), lanes):
        n_samples = min(lanes, len(block) - first)
        _transpose(block, first * n_inputs, n_inputs, inputs, origin, lanes, n_samples, n_inputs)
        adding = False
        for stage in range(len(options)):
            for cell in range(bounds[stage + 1, READ] - bounds[stage, READ]):
                value = _weighted_sum(circuit.reads, bounds[stage, READ] + cell, inputs, 0)
                store(cells, cell * lanes, value)
            copies = circuit.copies[bounds[stage, COPY] : bounds[stage + 1, COPY]]
            copy_to = options[stage, COPY_TO]
            for cell in range(len(copies)):
                source = copies[cell]
                value = zero_vector(cells) if source == ZERO else load(cells, source * lanes)
                store(cells, (copy_to + cell) * lanes, value)

            start, stop = bounds[stage, BUTTERFLY], bounds[stage + 1, BUTTERFLY]
            apply_butterflies(circuit.butterflies, start, stop, cells, options[stage, SIGNED] != 0)

            rooted, carried = options[stage, ROOTED] != 0, options[stage, CARRIED] != 0
            n_taps = bounds[stage + 1, TAP] - bounds[stage, TAP]
            n_windows = bounds[stage + 1, WINDOW] - bounds[stage, WINDOW]
            if bounds[stage + 1, LETTER] > bounds[stage, LETTER]:
                count_words(circuit, stage, cells, masks, pooled, adding)
                n_taps = 0
            for tap in range(n_taps):
                first_cell = circuit.taps[bounds[stage, TAP] + tap]
                for window in range(n_windows):
                    at = (window * n_taps + tap) * lanes
                    value = _weighted_sum(
                        circuit.windows, bounds[stage, WINDOW] + window, cells, first_cell
                    )
                    if adding:
                        value = value + load(pooled, at)
                    if rooted:
                        value = signed_root(value)
                    store(pooled, at, value)
                    nan_if_not_finite = nan_if_not_finite + (value - value)

            adding = carried
            start = first * n_columns + bounds[stage, COLUMN]
            n_outputs = bounds[stage + 1, COLUMN] - bounds[stage, COLUMN]
            _transpose(pooled, origin, lanes, output, start, n_columns, n_outputs, n_samples)
    return lane_sum(nan_if_not_finite) == 0


@kernel(allocates=False)
def apply_butterflies(
    butterflies: Butterflies, start: int, stop: int, values: np.ndarray, signed: bool = False
) -> None:
    """The Haar scattering step itself, for butterflies ``start`` to ``stop``."""
    (cells, weights), lanes = butterflies, lanes_of(values)
    for step in range(start, stop):
        at = 5 * step
        row = cells.flat[at], cells.flat[at + 1], cells.flat[at + 2], cells.flat[at + 3]
        u, v = weights.flat[2 * step], weights.flat[2 * step + 1]
        butterfly(values, row, lanes, 0, u, v, signed)  # most runs end before any loop is set up
        for offset in range(1, cells.flat[at + 4]):
            butterfly(values, row, lanes, offset * lanes, u, v, signed)


@kernel(allocates=False, forceinline=True)
def butterfly(
    values: np.ndarray,
    cells: tuple[int, ...],
    cell_size: int,
    offset: int,
    u: float,
    v: float,
    signed: bool,
) -> None:
    """Pair the vectors that lie ``offset`` values after the first two cells."""
    left, right, total, difference = cells
    a, b = load(values, left * cell_size + offset), load(values, right * cell_size + offset)
    store(values, total * cell_size + offset, multiply_add(u, a, v * b))
    if difference != PRUNED:
        change = v * a - u * b
        store(values, difference * cell_size + offset, change if signed else abs(change))


@kernel(inline="always")
def _weighted_sum(sums: Sums, row: int, values: np.ndarray, origin: int) -> np.ndarray:
    lanes = lanes_of(values)
    at, stop = np.uint64(sums.starts[row]), np.uint64(sums.starts[row + 1])
    one = np.uint64(1)
    if at + one == stop:
        return sums.weights[at] * load(values, (origin + sums.terms[at]) * lanes)
    # Two running sums hide the latency of the additions.
    even = odd = zero_vector(values)
    while at + one < stop:
        even = multiply_add(sums.weights[at], load(values, (origin + sums.terms[at]) * lanes), even)
        at += one
        odd = multiply_add(sums.weights[at], load(values, (origin + sums.terms[at]) * lanes), odd)
        at += one
    if at < stop:
        even = multiply_add(sums.weights[at], load(values, (origin + sums.terms[at]) * lanes), even)
    return even + odd


@kernel(allocates=False)
def _transpose(
    source: np.ndarray,
    source_start: int,
    source_stride: int,
    target: np.ndarray,
    target_start: int,
    target_stride: int,
    n_rows: int,
    n_columns: int,
) -> None:
    side = lanes_of(source) // 2
    # The inner loop runs along the nodes, so that only a few samples' rows are open at a time.
    for across in range(0, min(n_rows, n_columns), side):
        for along in range(0, max(n_rows, n_columns), side):
            row, column = (across, along) if n_rows < n_columns else (along, across)
            read = source_start + row * source_stride + column
            write = target_start + column * target_stride + row
            if row + side <= n_rows and column + side <= n_columns:
                transpose_tile(source, read, source_stride, target, write, target_stride)
                continue
            for i in range(min(side, n_rows - row)):
                for j in range(min(side, n_columns - column)):
                    target.flat[write + j * target_stride + i] = source.flat[
                        read + i * source_stride + j
                    ]
