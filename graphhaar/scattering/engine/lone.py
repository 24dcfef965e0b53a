"""Runs a circuit of words on a lone series, which would leave 15 of 16 lanes empty.

Here a cell is one float, and vectors run along the positions. The butterflies and the counting
are the engine's own, and so are the results. A window's positions must be consecutive, and the
``OVERSHOOT`` cells after the run of a butterfly must be free.
"""

import numpy as np

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.vectors import as_floats, lane_sum, load, sign_bits, store, zero_vector
from graphhaar.scattering.engine.circuit import (
    BUTTERFLY,
    CARRIED,
    COLUMN,
    COPY,
    COPY_TO,
    LETTER,
    LETTERS_AT_ONCE,
    READ,
    ROOTED,
    SIGNED,
    TAP,
    WINDOW,
    WORD_LENGTH,
    ZERO,
    Circuit,
)
from graphhaar.scattering.engine.counting import count_values
from graphhaar.scattering.engine.run import butterfly

OVERSHOOT = _LANES = 16
_MASK_BITS = 512  # positions in one vector of letters


def run_alone(circuit: Circuit, series: np.ndarray) -> np.ndarray:
    """Return the counts for each of a few float32 samples, one after another."""
    output = np.zeros((len(series), circuit.n_columns), np.float32)
    cells = np.zeros(circuit.n_cells + OVERSHOOT, np.float32)
    masks = np.empty(circuit.n_masks * _LANES, np.int32)
    for sample, row in zip(series, output, strict=True):
        _run(circuit, np.ravel(sample), cells, masks, masks.view(np.uint16), row)
    return output


@kernel(allocates=False)
def _run(
    circuit: Circuit,
    inputs: np.ndarray,
    cells: np.ndarray,
    masks: np.ndarray,
    pieces: np.ndarray,
    output: np.ndarray,
) -> None:
    starts, terms, weights = circuit.reads
    for stage in range(len(circuit.options)):
        first, last, options = (
            circuit.bounds[stage],
            circuit.bounds[stage + 1],
            circuit.options[stage],
        )
        for read in range(first[READ], last[READ]):
            total = np.float32(0)
            for term in range(starts[read], starts[read + 1]):
                total += np.float32(weights[term]) * inputs[terms[term]]
            cells[read - first[READ]] = total
        copies, copied = circuit.copies[first[COPY] : last[COPY]], cells[options[COPY_TO] :]
        for cell in range(len(copies)):
            copied[cell] = 0 if copies[cell] == ZERO else cells[np.uint32(copies[cell])]
        for step in range(first[BUTTERFLY], last[BUTTERFLY]):
            row, (u, v) = circuit.butterflies.cells[step], circuit.butterflies.weights[step]
            run, signed = (row[0], row[1], row[2], row[3]), options[SIGNED] != 0
            for offset in range(0, row[4], _LANES):
                butterfly(cells, run, 1, offset, u, v, signed)
        if last[LETTER] > first[LETTER]:
            # A carried stage has no columns, so it adds to those of the next.
            _count_windows(circuit, stage, cells, masks, pieces, output[first[COLUMN] :])
            if options[ROOTED] and not options[CARRIED]:
                shares = output[first[COLUMN] : last[COLUMN]]
                for column in range(len(shares)):
                    shares[column] = np.sqrt(shares[column])


@kernel(allocates=False)
def _count_windows(
    circuit: Circuit,
    stage: int,
    cells: np.ndarray,
    masks: np.ndarray,
    pieces: np.ndarray,
    output: np.ndarray,
) -> None:
    first, last = circuit.bounds[stage], circuit.bounds[stage + 1]
    taps, thresholds = circuit.taps[first[TAP] : last[TAP]], circuit.thresholds[first[TAP] :]
    (starts, terms, weights), n_letters = circuit.windows, circuit.options[stage, WORD_LENGTH]
    column, per_mask = 0, _MASK_BITS // _LANES
    for window in range(first[WINDOW], last[WINDOW]):
        end = (
            np.int64(terms[starts[window + 1] - 1]) + 1
            if starts[window + 1] > starts[window]
            else 0
        )
        length = min(starts[window + 1] - starts[window], end)
        weight = np.float32(weights[starts[window]] if length else 0)
        n_masks = int(-(-length // _MASK_BITS))
        for tap in range(len(taps)):
            limit, start = zero_vector(cells) + thresholds[tap], taps[tap] + end - length
            for mask in range(n_masks):
                at = mask * len(taps) + tap
                store(masks, at * _LANES, zero_vector(masks))
                n_whole, n_left = divmod(min(_MASK_BITS, length - mask * _MASK_BITS), _LANES)
                cell, place = start + mask * _MASK_BITS, np.uintp(at * per_mask)
                for _ in range(n_whole):
                    pieces[place] = sign_bits(limit - load(cells, cell))
                    cell, place = cell + _LANES, place + np.uintp(1)
                if n_left:
                    pieces[place] = sign_bits(limit - load(cells, cell)) & ((1 << n_left) - 1)
        for start in range(first[LETTER], last[LETTER], n_letters):
            unused = n_masks * _MASK_BITS - length  # these positions spell the first value, 0
            word = circuit.letters[start : start + n_letters]
            for high in range(1 << (n_letters - LETTERS_AT_ONCE)):
                for count in count_values(masks, len(taps), 32 * n_masks, word, high):
                    total = np.float32(lane_sum(as_floats(count)) - unused)
                    output[np.uintp(column)] += weight * total
                    column, unused = column + 1, 0
