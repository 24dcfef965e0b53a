"""Circuits: the one form into which every transform is translated before it runs.

A circuit is a list of stages. Each stage works on a scratch list of *cells*:

1. *read*: fill the first cells with weighted sums of inputs, which run by node, then channel;
2. *pair*: apply butterflies, (a, b) -> (u a + v b, |v a - u b|), to runs of cells;
3. *pool*: from each *tap* on, output one weighted sum of cells for each window.

Structured and free scattering read and pool with identity matrices, and their runs are one cell
long. Pooled scattering interpolates, pairs whole maps at once, and averages.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

PRUNED = -1  # in place of the cell that would receive a difference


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
        lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        terms = np.concatenate([part.terms for part in parts]).astype(np.uint32)
        return cls(lengths.cumsum(), terms, np.concatenate([part.weights for part in parts]))

    @property
    def n_sums(self) -> int:
        return len(self.starts) - 1


@dataclass(frozen=True)
class Stage:
    """One pass of read, pair and pool. It gives a column for each window, then tap."""

    reads: Sums
    butterflies: Butterflies
    taps: np.ndarray
    windows: Sums = field(default_factory=lambda: Sums.picking(np.zeros(1)))
    rooted: bool = False  # the output goes through a signed square root
    carried: bool = False  # the output is added to the next stage's, and gets no columns itself

    @property
    def n_cells(self) -> int:
        cells = self.butterflies.cells
        return int((cells[:, :4].max(axis=1) + cells[:, 4]).max(initial=self.reads.n_sums))

    @property
    def n_outputs(self) -> int:
        return len(self.taps) * self.windows.n_sums

    @property
    def n_operations(self) -> int:
        n_terms = len(self.reads.terms) + len(self.taps) * len(self.windows.terms)
        return n_terms + 2 * int(self.butterflies.cells[:, 4].sum())


class Circuit(NamedTuple):
    """Stages in flat arrays. Rows ``i`` and ``i + 1`` of ``bounds`` delimit stage ``i``."""

    reads: Sums
    butterflies: Butterflies
    taps: np.ndarray
    windows: Sums
    bounds: np.ndarray  # (reads, butterflies, taps, windows, output columns)
    options: np.ndarray  # (rooted, carried)
    n_cells: int
    n_pooled: int  # the most outputs of one stage
    n_operations: int  # about how many vector operations one pass takes

    @classmethod
    def of(cls, stages: Sequence[Stage]) -> "Circuit":
        sizes = [
            (s.reads.n_sums, len(s.butterflies.cells), len(s.taps), s.windows.n_sums)
            + (0 if s.carried else s.n_outputs,)
            for s in stages
        ]
        return cls(
            reads=Sums.join([s.reads for s in stages]),
            butterflies=Butterflies.join([s.butterflies for s in stages]),
            taps=np.concatenate([s.taps for s in stages]).astype(np.int64),
            windows=Sums.join([s.windows for s in stages]),
            bounds=np.cumsum([(0,) * 5, *sizes], axis=0),
            options=np.array([(s.rooted, s.carried) for s in stages]),
            n_cells=max(s.n_cells for s in stages),
            n_pooled=max(s.n_outputs for s in stages),
            n_operations=sum(s.n_operations for s in stages),
        )

    @property
    def n_columns(self) -> int:
        return int(self.bounds[-1, -1])
