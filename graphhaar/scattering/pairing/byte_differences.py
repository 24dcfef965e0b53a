"""Sums of ``|a - b|`` between all columns of bytes: exact, and 64 terms to an instruction."""

from functools import partial

import numpy as np

from graphhaar.runtime.byte_vectors import byte_distances
from graphhaar.runtime.kernel import kernel, kernel_input
from graphhaar.runtime.parallel import slices
from graphhaar.runtime.processor import has_wide_registers
from graphhaar.runtime.vectors import aligned, load, store, zero_vector
from graphhaar.scattering.pairing.differences import run_kernels

_WORD = 8  # samples in a word
_LANES = 8  # words in a vector, and so nodes in a panel
_SAMPLES_PER_CHUNK = 1 << 13
_VALUES_PER_STRIP = 1 << 18  # panels that stay in a core's own cache
_TERMS_PER_BLOCK = 1 << 26


def add_byte_differences(
    values: np.ndarray, one_sided: bool, sums: np.ndarray, n_jobs: int | None
) -> None:
    """Add the sum over rows of ``|a - b|``, or ``max(a - b, 0)``, for each two uint8 columns."""
    for rows in slices(len(values), _SAMPLES_PER_CHUNK):
        panels = _packed(kernel_input(values[rows], np.uint8))
        size = panels[0].nbytes
        strip_length = max(4, _TERMS_PER_BLOCK // (size * len(sums)))
        strips = slices(len(panels), min(strip_length, _VALUES_PER_STRIP // size))
        run_kernels(partial(_add_strip, panels, 0.5 if one_sided else 1.0, sums), strips, n_jobs)
    if one_sided:  # max(a - b, 0) = (|a - b| + a - b) / 2
        halves = values.sum(axis=0, dtype=np.float64) / 2
        sums += halves[:, None]
        sums -= halves


def _packed(chunk: np.ndarray) -> np.ndarray:
    """Panel ``p`` holds a vector for each eight samples, with a word for each of its nodes."""
    n_words, n_panels = -(-len(chunk) // _WORD), -(-chunk.shape[1] // _LANES)
    panels = aligned(np.empty, (n_panels, n_words, _LANES), np.dtype(np.uint64))
    _pack(chunk, np.empty(n_panels * _LANES, np.uint64), panels)
    return panels


def _add_strip(panels: np.ndarray, factor: float, sums: np.ndarray, strip: slice) -> None:
    tile = np.empty((_LANES, _LANES), np.uint64)
    _add_panels(panels, strip.start, strip.stop, factor, tile, sums)


@kernel(allocates=False)
def _pack(chunk: np.ndarray, words: np.ndarray, panels: np.ndarray) -> None:
    n_panels, n_words, _ = panels.shape
    for word in range(n_words):
        for node in range(len(words)):
            words[node] = 0
        for sample in range(word * _WORD, min((word + 1) * _WORD, len(chunk))):
            for node in range(chunk.shape[1]):
                words[node] = words[node] << np.uint64(8) | chunk[sample, node]
        for panel in range(n_panels):
            store(panels, (panel * n_words + word) * _LANES, load(words, panel * _LANES))


@kernel(allocates=False)
def _add_panels(
    panels: np.ndarray, first: int, stop: int, factor: float, tile: np.ndarray, sums: np.ndarray
) -> None:
    """Compare each of these panels with itself and all later ones, and mirror the result."""
    for other in range(first, len(panels)):
        for panel in range(first, min(stop, other + 1)):
            _sum_tile(panels, panel, other, tile)
            top, left = panel * _LANES, other * _LANES
            for i in range(min(_LANES, len(sums) - top)):
                for j in range(min(_LANES, len(sums) - left)):
                    sums[top + i, left + j] += factor * tile[i, j]
                    if other != panel:
                        sums[left + j, top + i] += factor * tile[i, j]


@kernel(allocates=False)
def _sum_tile(panels: np.ndarray, panel: int, other: int, tile: np.ndarray) -> None:
    """Compare four or eight nodes at a time with a vector of others, the sums in registers."""
    size = panels.shape[1] * _LANES
    for node in range(0, _LANES, 8 if has_wide_registers() else 4):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zero_vector(panels)
        for offset in range(0, size, _LANES):
            at, b = panel * size + offset + node, load(panels, other * size + offset)
            s0 = s0 + byte_distances(panels.flat[at], b)
            s1 = s1 + byte_distances(panels.flat[at + 1], b)
            s2 = s2 + byte_distances(panels.flat[at + 2], b)
            s3 = s3 + byte_distances(panels.flat[at + 3], b)
            if has_wide_registers():
                s4 = s4 + byte_distances(panels.flat[at + 4], b)
                s5 = s5 + byte_distances(panels.flat[at + 5], b)
                s6 = s6 + byte_distances(panels.flat[at + 6], b)
                s7 = s7 + byte_distances(panels.flat[at + 7], b)
        totals = s0, s1, s2, s3, s4, s5, s6, s7
        for row in range(8 if has_wide_registers() else 4):
            store(tile, (node + row) * _LANES, totals[row])
