"""Correlations between the nodes of signals."""

from typing import NamedTuple

import numpy as np

from graphhaar.runtime.parallel import run_blocks, slices

_MOST_ROWS = 60_000  # samples times channels; correlations are then within 0.004
_MOST_PRODUCTS = 2e11  # rows times nodes squared: a few seconds
_FEWEST_ROWS, _FEWEST_SAMPLES = 2000, 100  # however many nodes and channels there are
_GLITCH = 10  # times the usual range, beyond its ends
_UNUSUAL = 200  # one reading in this many, at each end, lies outside the usual range
_SAMPLES_FOR_RANGE = 1000
_CLIP = 6.0  # standard deviations; a rarely lit pixel would otherwise rest on one sample
_LEAST_EVIDENCE = 6  # samples behind a node's variance, for its correlations to be trusted
_MOST_LEFT_IN_PAIRS = 2.5  # standard errors; each pair was picked as the best of many
_MOST_LEFT_OVERALL = 1.5  # chance alone leaves 1
_MOST_FACTORS, _NODES_PER_FACTOR = 4, 5
_MOST_SAMPLES_TRUSTED = 1000  # with more, the fit of the factors would be the larger error
DUPLICATE = 1 - 5e-6  # a correlation of 1, up to the rounding of float32 sums


class Readings(NamedTuple):
    """A centred row of unit norm for each node that varies; see :class:`Correlations`."""

    nodes: np.ndarray
    rows: np.ndarray
    is_reliable: np.ndarray
    n_samples: int


class Correlations(NamedTuple):
    """Correlations between the nodes that vary.

    Attributes
    ----------
    nodes : ndarray
        The column of the signals behind each row of the matrix.
    matrix : ndarray of shape (n_varying, n_varying), float32
        A duplicate correlates with nothing here, so that it cannot crowd out true neighbours.
    originals : ndarray
        The row that each row duplicates, or else itself.
    is_reliable : ndarray
        Whether a node's variance comes from more than a few samples.
    n_samples : int
        How many samples were used.
    """

    nodes: np.ndarray
    matrix: np.ndarray
    originals: np.ndarray
    is_reliable: np.ndarray
    n_samples: int


def read(signals: np.ndarray, rng: np.random.Generator, n_jobs: int | None) -> Readings:
    """Standardise a bounded number of samples, with the channels end to end."""
    n_samples, n_nodes, n_channels = signals.shape
    n_rows = np.clip(_MOST_PRODUCTS / n_nodes**2, _FEWEST_ROWS, _MOST_ROWS)
    n_used = min(n_samples, max(int(n_rows / n_channels), _FEWEST_SAMPLES))
    samples = np.sort(rng.choice(n_samples, n_used, replace=False))
    rows = np.empty((n_nodes, n_channels * n_used), np.float32)
    evidence = np.empty(n_nodes)  # roughly how many samples the variance comes from: (Σ z²)² / Σ z⁴

    def standardize(block: slice) -> None:
        rows[block] = _standardized(signals[samples, block].transpose(1, 2, 0))
        squares = rows[block] ** 2
        evidence[block] = squares.sum(axis=1) ** 2 / (np.vecdot(squares, squares) + 1e-30)

    run_blocks(standardize, slices(n_nodes, 32), n_jobs)
    nodes = np.flatnonzero(evidence > 0)
    is_reliable = evidence[nodes] >= min(_LEAST_EVIDENCE, n_used / 10)
    return Readings(nodes, rows if len(nodes) == n_nodes else rows[nodes], is_reliable, n_used)


def correlate(readings: Readings, n_jobs: int | None) -> Correlations:
    matrix = _gram(readings.rows, n_jobs)
    originals = _silence_duplicates(matrix)
    return Correlations(readings.nodes, matrix, originals, readings.is_reliable, readings.n_samples)


def least_correlation(n_samples: int, n_standard_errors: float) -> float:
    """The correlation that lies this far from zero, by Fisher's transformation."""
    return float(np.tanh(n_standard_errors / np.sqrt(n_samples - 3)))


def _standardized(readings: np.ndarray) -> np.ndarray:
    """Turn (nodes, channels, samples) into one centred row of unit norm for each node."""
    values = readings.astype(np.result_type(readings.dtype, np.float32), order="C")
    _clip_glitches(values)
    # Constants become exact zeros, and no square overflows or vanishes.
    values -= values[..., :1].copy()
    largest = np.maximum(values.max(axis=2), -values.min(axis=2))
    values /= np.where(largest > 0, largest, 1)[..., None]
    values -= values.mean(axis=2, keepdims=True)
    values /= np.sqrt(np.vecdot(values, values) / values.shape[2] + 1e-30)[..., None]
    np.clip(values, -_CLIP, _CLIP, out=values)
    values -= values.mean(axis=2, keepdims=True)
    values = values.reshape(len(values), -1)
    values /= np.sqrt(np.vecdot(values, values) + 1e-30)[:, None]
    return values


def _clip_glitches(values: np.ndarray) -> None:
    """Rein in readings far outside the usual range, which would otherwise set the scale."""
    some = np.sort(values[..., :: 1 + values.shape[2] // _SAMPLES_FOR_RANGE], axis=2)
    n_unusual = 1 + some.shape[2] // _UNUSUAL
    low, high = some[..., n_unusual, None], some[..., -1 - n_unusual, None]
    margin = np.where(high > low, _GLITCH * (high - low), np.inf)  # a rarely lit node has none
    np.clip(values, low - margin, high + margin, out=values)


def _gram(rows: np.ndarray, n_jobs: int | None) -> np.ndarray:
    matrix = np.empty((len(rows), len(rows)), np.float32)

    def multiply(tile: tuple[slice, slice]) -> None:
        first, second = tile
        matrix[first, second] = product = rows[first] @ rows[second].T
        matrix[second, first] = product.T

    blocks = slices(len(rows), 256)
    run_blocks(multiply, [(a, b) for i, a in enumerate(blocks) for b in blocks[i:]], n_jobs)
    return matrix


def _silence_duplicates(matrix: np.ndarray) -> np.ndarray:
    """Zero the correlations of every duplicate, and return the original of each row."""
    np.fill_diagonal(matrix, 1)
    originals = np.arange(len(matrix))
    for row, values in enumerate(matrix):
        if (original := np.argmax(values > DUPLICATE)) < row:
            originals[row] = original
            matrix[row] = matrix[:, row] = 0
            matrix[row, row] = 1
    return originals


def few_factors_explain(correlations: Correlations, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether a few common factors account for why these pairs of nodes correlate.

    Nodes that mix two or three factors lie on a circle or a sphere of loadings, though no signal
    is local there. In a true geometry, neighbours still correlate once the factors are removed.
    """
    nodes, places = np.unique([first, second], return_inverse=True)
    matrix = correlations.matrix[np.ix_(nodes, nodes)].astype(np.float64)
    n_factors = int(np.clip(len(nodes) // _NODES_PER_FACTOR, 1, _MOST_FACTORS))
    unique = np.zeros(len(nodes))
    for _ in range(8):  # principal axis factoring
        values, vectors = np.linalg.eigh(matrix - np.diag(unique))
        top = vectors[:, -n_factors:]
        residual = matrix - (top * values[-n_factors:]) @ top.T
        unique = np.maximum(residual.diagonal(), 1e-4)
    n_samples = min(correlations.n_samples, _MOST_SAMPLES_TRUSTED)
    scores = residual / np.sqrt(np.outer(unique, unique) / n_samples)  # in standard errors
    between_pairs = np.median(scores[tuple(places.reshape(2, -1))])
    between_all = np.sqrt(np.mean(scores[np.triu_indices(len(nodes), 1)] ** 2))
    return bool(between_pairs < _MOST_LEFT_IN_PAIRS and between_all < _MOST_LEFT_OVERALL)
