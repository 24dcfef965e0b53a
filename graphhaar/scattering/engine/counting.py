"""Pooling by counting words.

A *mask* holds one letter at 32 positions (64 in float64), a bit for each, in every sample's lane.
The positions at which a word has a given value are an AND of masks, so a count is a population
count, and no counter is ever incremented one position at a time.
"""

from typing import Any

import numpy as np

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.vectors import (
    VECTOR_BYTES,
    as_floats,
    count_ones,
    lanes_of,
    load,
    push_sign,
    signed_root,
    store,
    zero_vector,
)
from graphhaar.scattering.engine.circuit import (
    LETTER,
    LETTERS_AT_ONCE,
    ROOTED,
    TAP,
    WINDOW,
    WORD_LENGTH,
    Circuit,
)


@kernel(allocates=False)
def count_words(
    circuit: Circuit,
    stage: int,
    cells: np.ndarray,
    masks: np.ndarray,
    pooled: np.ndarray,
    adding: bool,
) -> None:
    """Put in ``pooled``, or add to it, the weighted count of each value of the stage's words."""
    first, last, options = circuit.bounds[stage], circuit.bounds[stage + 1], circuit.options[stage]
    taps, thresholds = circuit.taps[first[TAP] : last[TAP]], circuit.thresholds[first[TAP] :]
    starts, terms, weights = circuit.windows
    at = 0
    for window in range(first[WINDOW], last[WINDOW]):
        positions = terms[starts[window] : starts[window + 1]]
        weight = weights[starts[window]] if len(positions) else 0.0
        _pack_letters(cells, taps, thresholds, positions, masks)
        for start in range(first[LETTER], last[LETTER], options[WORD_LENGTH]):
            word = circuit.letters[start : start + options[WORD_LENGTH]]
            for high in range(1 << (len(word) - LETTERS_AT_ONCE)):
                for count in count_values(masks, len(taps), len(positions), word, high):
                    value = weight * as_floats(count)
                    if adding:
                        value = value + load(pooled, at)
                    store(pooled, at, signed_root(value) if options[ROOTED] else value)
                    at += lanes_of(pooled)


@kernel(allocates=False)
def _pack_letters(
    cells: np.ndarray,
    taps: np.ndarray,
    thresholds: np.ndarray,
    positions: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Fill ``masks``, by run of positions and then by tap."""
    lanes, n_taps, zero = lanes_of(cells), len(taps), zero_vector(cells)
    width = 8 * VECTOR_BYTES // lanes
    for start in range(0, len(positions), width):
        run, row = positions[start : start + width], start // width * n_taps
        # Four letters at a time hide the latency of the shifts.
        for i in range(0, n_taps, 4):
            j, k, m = min(i + 1, n_taps - 1), min(i + 2, n_taps - 1), min(i + 3, n_taps - 1)
            maps = taps[i], taps[j], taps[k], taps[m]
            limits = (
                zero + thresholds[i],
                zero + thresholds[j],
                zero + thresholds[k],
                zero + thresholds[m],
            )
            a = b = c = d = zero_vector(masks)
            for step in range(len(run)):
                position = run[step]
                a = push_sign(a, limits[0] - load(cells, (maps[0] + position) * lanes))
                b = push_sign(b, limits[1] - load(cells, (maps[1] + position) * lanes))
                c = push_sign(c, limits[2] - load(cells, (maps[2] + position) * lanes))
                d = push_sign(d, limits[3] - load(cells, (maps[3] + position) * lanes))
            store(masks, (row + i) * lanes, a)
            store(masks, (row + j) * lanes, b)
            store(masks, (row + k) * lanes, c)
            store(masks, (row + m) * lanes, d)


@kernel(allocates=False, forceinline=True)
def count_values(
    masks: np.ndarray, n_taps: int, n_positions: int, word: np.ndarray, high: int
) -> Any:
    """Count the eight values of a word's first three letters, where the others spell ``high``."""
    lanes = lanes_of(masks)
    width = 8 * VECTOR_BYTES // lanes
    n0 = n1 = n2 = n3 = n4 = n5 = n6 = n7 = zero = zero_vector(masks)
    row = 0
    for left in range(n_positions, 0, -width):
        spelt = zero + (-1 if left >= width else (1 << left) - 1)
        for letter in range(LETTERS_AT_ONCE, len(word)):
            flip = (high >> (letter - LETTERS_AT_ONCE) & 1) - 1
            spelt = spelt & (load(masks, (row + word[letter]) * lanes) ^ flip)
        a = load(masks, (row + word[0]) * lanes)
        b = load(masks, (row + word[1]) * lanes)
        c = load(masks, (row + word[2]) * lanes)
        low, top = spelt & ~c, spelt & c
        n0, n1 = n0 + count_ones(low & ~b & ~a), n1 + count_ones(low & ~b & a)
        n2, n3 = n2 + count_ones(low & b & ~a), n3 + count_ones(low & b & a)
        n4, n5 = n4 + count_ones(top & ~b & ~a), n5 + count_ones(top & ~b & a)
        n6, n7 = n6 + count_ones(top & b & ~a), n7 + count_ones(top & b & a)
        row += n_taps
    return n0, n1, n2, n3, n4, n5, n6, n7
