"""Circuits: the one form into which every transform is translated before it runs.

A circuit is a list of stages. Each stage works on a scratch list of *cells*:

1. *read*: fill the first cells with weighted sums of inputs, which run by node, then channel, and
   copy cells that an earlier stage left;
2. *pair*: apply butterflies, (a, b) -> (u a + v b, |v a - u b|), to runs of cells;
3. *pool*: for each window, output a weighted sum of the cells from each *tap* on, or the share of
   the window's positions at which each *word* occurs.

A tap is the first cell of a map of like coefficients. A *letter* is whether a tap's map exceeds a
threshold, and a word is a few letters at one position, read as a binary number.

Structured and free scattering read and pool with identity matrices, and their runs are one cell
long. Pooled scattering interpolates, pairs whole maps at once, and averages.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

PRUNED = -1  # in place of the cell that would receive a difference
ZERO = -1  # in place of the cell to copy
LETTERS_AT_ONCE = 3  # the fewest that a word has

# The columns of ``Circuit.bounds`` and of ``Circuit.options``.
READ, BUTTERFLY, TAP, WINDOW, COLUMN, COPY, LETTER = range(7)
ROOTED, CARRIED, SIGNED, COPY_TO, WORD_LENGTH = range(5)


class Butterflies(NamedTuple):
    """Each row of ``cells`` is (a, b, sum, difference, run length), and of ``weights`` (u, v)."""

    cells: np.ndarray
    weights: np.ndarray

    @classmethod
    def in_place(cls, pairs: np.ndarray, weights: np.ndarray | None = None) -> "Butterflies":
        """For each pair of cells, the sum replaces the first and the difference the second."""
        cells = np.column_stack([pairs, pairs, np.ones(len(pairs))]).astype(np.int64)
        return cls(cells, np.full((len(pairs), 2), np.sqrt(0.5)) if weights is None else weights)

    @classmethod
    def join(cls, parts: Sequence["Butterflies"]) -> "Butterflies":
        parts = [cls.in_place(np.empty((0, 2))), *parts]
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


class Sums(NamedTuple):
    """Weighted sums: the arrays of a CSR matrix, as kernels take them."""

    starts: np.ndarray
    terms: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Sums":
        matrix = sparse.csr_array(matrix)
        return cls(matrix.indptr, matrix.indices, matrix.data)

    @classmethod
    def picking(cls, terms: np.ndarray) -> "Sums":
        return cls(np.arange(len(terms) + 1), terms, np.ones(len(terms)))

    @classmethod
    def picking_channel(cls, channel: int, n_nodes: int, n_channels: int) -> "Sums":
        return cls.picking(np.arange(n_nodes) * n_channels + channel)

    @classmethod
    def join(cls, parts: Sequence["Sums"]) -> "Sums":
        parts = [part for part in parts if part.n_sums] or parts
        lengths = np.concatenate([[0], *(part.starts[1:] - part.starts[:-1] for part in parts)])
        terms = np.concatenate([part.terms for part in parts]).astype(np.uint32)
        return cls(lengths.cumsum(), terms, np.concatenate([part.weights for part in parts]))

    def repeated(self, count: int, n_inputs: int) -> "Sums":
        """The same sums of each of ``count`` consecutive runs of inputs."""
        return Sums.join([self._replace(terms=self.terms + run * n_inputs) for run in range(count)])

    @property
    def n_sums(self) -> int:
        return len(self.starts) - 1


_NONE = np.empty(0, np.int64)
_NO_READS, ONE_CELL = Sums.picking(_NONE), Sums.picking(np.zeros(1, np.int64))
_NO_BUTTERFLIES = Butterflies.join([])


class Stage(NamedTuple):
    """One pass of read, pair and pool.

    It gives a column for each window, then tap; or for each window, then word, then its value.
    """

    reads: Sums = _NO_READS
    butterflies: Butterflies = _NO_BUTTERFLIES
    taps: np.ndarray = _NONE
    windows: Sums = ONE_CELL  # for words, all the weights of one window are equal
    rooted: bool = False  # the output goes through a signed square root
    carried: bool = False  # the output is added to the next stage's, and gets no columns itself
    signed: bool = False  # differences keep their sign
    copies: np.ndarray = _NONE  # the cells that are copied to those from ``copy_to`` on
    copy_to: int = 0
    words: np.ndarray = _NONE.reshape(0, 0)  # a row of tap numbers for each, lowest bit first
    thresholds: np.ndarray | None = None  # one for each tap, if there are words

    @property
    def n_outputs(self) -> int:
        n_words, length = self.words.shape
        return (n_words << length or len(self.taps)) * self.windows.n_sums


class Circuit(NamedTuple):
    """Stages in flat arrays. Rows ``i`` and ``i + 1`` of ``bounds`` delimit stage ``i``."""

    reads: Sums
    butterflies: Butterflies
    taps: np.ndarray
    windows: Sums
    copies: np.ndarray
    letters: np.ndarray  # the words, one after another
    thresholds: np.ndarray
    bounds: np.ndarray
    options: np.ndarray
    n_cells: int
    n_pooled: int  # the most outputs of one stage
    n_masks: int  # the most vectors of letters that one window takes
    n_operations: int  # about how many vector operations one pass takes

    @classmethod
    def of(cls, stages: Sequence[Stage]) -> "Circuit":
        sizes = [
            (s.reads.n_sums, len(s.butterflies.cells), len(s.taps), s.windows.n_sums)
            + (0 if s.carried else s.n_outputs, len(s.copies), s.words.size)
            for s in stages
        ]
        options = [(s.rooted, s.carried, s.signed, s.copy_to, s.words.shape[1]) for s in stages]
        thresholds = [0.0 * s.taps if s.thresholds is None else s.thresholds for s in stages]
        butterflies = Butterflies.join([s.butterflies for s in stages])
        ends = butterflies.cells[:, :4].max(axis=1) + butterflies.cells[:, 4]
        n_filled = max(max(s.reads.n_sums, s.copy_to + len(s.copies)) for s in stages)
        n_terms = sum(
            len(s.reads.terms) + len(s.copies) + len(s.taps) * len(s.windows.terms) for s in stages
        )
        masks = [len(s.taps) * (len(s.windows.terms) // 32 + 1) for s in stages if s.words.size]
        return cls(
            reads=Sums.join([s.reads for s in stages]),
            butterflies=butterflies,
            taps=np.concatenate([s.taps for s in stages]).astype(np.int64),
            windows=Sums.join([s.windows for s in stages]),
            copies=np.concatenate([s.copies for s in stages], dtype=np.int32),
            letters=np.concatenate([s.words.ravel() for s in stages], dtype=np.int32),
            thresholds=np.concatenate(thresholds, dtype=np.float64),
            bounds=np.cumsum([(0,) * 7, *sizes], axis=0),
            options=np.array(options, np.int64),
            n_cells=int(ends.max(initial=n_filled)),
            n_pooled=max(s.n_outputs for s in stages),
            n_masks=max(masks, default=0),
            n_operations=n_terms + 2 * int(butterflies.cells[:, 4].sum()),
        )

    @property
    def n_columns(self) -> int:
        return int(self.bounds[-1, COLUMN])
