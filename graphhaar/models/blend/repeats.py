"""Rows that are copies of each other, which say no more than one of them does."""

from typing import Any

import numpy as np

from graphhaar.checks.arrays import rows_per_block
from graphhaar.inputs.signals import spread_sample
from graphhaar.models.blend.targets import Targets
from graphhaar.runtime.executor import map_rows

_CHANCE_REPEATS = 0.05  # for each row; past it the columns are too coarse to tell rows apart
_MOST_COLUMNS = 64


def fingerprints(signals: np.ndarray) -> np.ndarray:
    """A number for each sample that equal samples share, and others almost surely do not."""
    rows = np.ascontiguousarray(signals).reshape(len(signals), -1)
    size = next(size for size in (4, 2, 1) if rows[0].nbytes % size == 0)
    words = rows.view(f"u{size}")
    factors = np.random.default_rng(0).integers(2**64, size=words.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", words, factors, dtype=np.uint64).view(np.int64)


def copies_of(prints: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Number the samples so that copies share a number.

    In a table of a few coarse columns, rows are equal by chance, and new rows will equal them too.
    Those are samples in their own right.
    """
    _, first, numbers = np.unique(prints, return_index=True, return_inverse=True)
    if len(first) < len(prints):
        columns = sample.reshape(len(sample), -1).T
        columns = columns[np.argsort(columns.min(axis=1) == columns.max(axis=1), stable=True)]
        counts = (np.unique(column, return_counts=True)[1] for column in columns[:_MOST_COLUMNS])
        chance = np.prod([np.sum((each / len(sample)) ** 2) for each in counts])
        if len(columns) > _MOST_COLUMNS or chance * len(first) < _CHANCE_REPEATS:
            return first[numbers] if len(first) > 1 else np.arange(len(prints))
    return np.arange(len(prints))


def find_copies(signals: Any, n_jobs: int | None) -> np.ndarray:
    prints = map_rows(fingerprints, signals, rows_per_block(signals), n_jobs)
    return copies_of(prints, spread_sample(signals, 1 << 18))


def merge_copies(copies: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """The first of the copies that have the same target, and the weight of them all."""
    pairs = fingerprints(np.column_stack([copies, fingerprints(targets.values)]))
    _, first, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    return np.sort(first), np.bincount(numbers, targets.weights)[np.argsort(first)]
