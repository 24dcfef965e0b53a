"""From maps on the nodes to a row for each graph: moments, and counts of words.

A letter at 64 nodes in a row is the bits of one integer, a *tile*. The nodes that spell a word are
then an AND of letters, and their number is a population count. Kernels do not check bounds.
"""

import numpy as np

from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.vectors import (
    count_ones,
    lanes_of,
    larger,
    load,
    multiply_add,
    sign_bits,
    signed_root,
    store,
    zero_vector,
)

MOMENTS = "mean", "deviation", "max", "min"
TILE = 64  # nodes
WORDS_AT_ONCE = 8  # the lanes of a vector of tiles


@kernel(allocates=False)
def take_moments(values: np.ndarray, node_starts: np.ndarray, moments: np.ndarray) -> None:
    """Fill ``moments[graph, moment, channel]``, and leave the rows of empty graphs alone."""
    width, zero = values.shape[1], zero_vector(values)
    for graph in range(len(node_starts) - 1):
        begin, end = node_starts[graph], node_starts[graph + 1]
        if begin == end:
            continue
        for channel in range(0, width, lanes_of(values)):
            total = squares = zero
            largest = load(values, begin * width + channel)
            minus_smallest = zero - largest
            for node in range(begin, end):
                own = load(values, node * width + channel)
                total = total + own
                largest = larger(own, largest)
                minus_smallest = larger(zero - own, minus_smallest)
            mean = total * (1 / (end - begin))
            for node in range(begin, end):
                gap = load(values, node * width + channel) - mean
                squares = multiply_add(gap, gap, squares)
            at = graph * len(MOMENTS) * width + channel
            store(moments, at, mean)
            store(moments, at + width, signed_root(squares * (1 / (end - begin))))
            store(moments, at + 2 * width, largest)
            store(moments, at + 3 * width, zero - minus_smallest)


@kernel
def spell_letters(
    values: np.ndarray,
    letters: np.ndarray,
    channels: np.ndarray,
    thresholds: np.ndarray,
    tiles: np.ndarray,
) -> None:
    """Set ``tiles[:, letter]`` for the ``letters`` of one map, which are sorted by channel."""
    column = np.zeros(TILE)
    for tile in range(len(tiles)):
        first, channel = tile * TILE, -1
        for letter in letters:
            if channels[letter] != channel:
                channel = channels[letter]
                for node in range(min(TILE, len(values) - first)):
                    column[node] = values[first + node, channel]
            bits = 0
            for node in range(0, TILE, lanes_of(column)):
                bits |= sign_bits(thresholds[letter] - load(column, node)) << node
            tiles[tile, letter] = bits


@kernel
def count_words(
    tiles: np.ndarray,
    first_letter: int,
    n_letters: int,
    n_words: int,
    node_starts: np.ndarray,
    counts: np.ndarray,
    first_column: int,
) -> None:
    """Count one group of words in each graph.

    Its letters run by place in the word and then by word, and its columns by the word's value and
    then by word. The first letter is the value's lowest bit.
    """
    n_values, lanes = 1 << n_letters, WORDS_AT_ONCE
    spelled = np.empty(n_values * lanes, np.int64)  # the nodes at which a word has each value
    totals = np.empty(n_values * n_words, np.int64)
    for graph in range(len(node_starts) - 1):
        begin, end = node_starts[graph], node_starts[graph + 1]
        totals[:] = 0
        while begin < end:
            tile, offset = divmod(begin, TILE)
            n_inside = min(end - begin, TILE - offset)
            inside = (-1 if n_inside == TILE else (1 << n_inside) - 1) << offset
            begin += n_inside
            for word in range(0, n_words, lanes):
                store(spelled, 0, zero_vector(spelled) + inside)
                for place in range(n_letters):
                    at = tile * tiles.shape[1] + first_letter + place * n_words + word
                    letter = load(tiles, at)
                    for value in range(1 << place):
                        so_far = load(spelled, value * lanes)
                        store(spelled, value * lanes, so_far & ~letter)
                        store(spelled, (value + (1 << place)) * lanes, so_far & letter)
                for value in range(n_values):
                    at = value * n_words + word
                    store(totals, at, load(totals, at) + count_ones(load(spelled, value * lanes)))
        row = counts[graph, first_column:]
        for column in range(len(totals)):
            row[column] = np.int32(totals[column])
