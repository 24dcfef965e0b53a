"""The classifier's unsupervised half: rescale the signals, then scatter them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graphhaar.learners.blocks import FeatureBlocks
from graphhaar.learners.ols.estimator import OrthogonalLeastSquares
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.scattering.engine.run import run_circuit
from graphhaar.scattering.transforms.transformer import Column, ScatteringTransformer
from graphhaar.signals import float_type

_VALUES_PER_BLOCK = 1 << 19


@dataclass(frozen=True, eq=False)
class Scaling:
    """``(signals - offset) * factor``, which brings any data into the range of float32.

    Both arrays have shape (nodes, channels).
    """

    offset: np.ndarray
    factor: np.ndarray

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        dtype = float_type(signals)
        scaled = np.subtract(signals, self.offset.astype(dtype), dtype=dtype, order="C")
        scaled *= self.factor.astype(dtype)
        return scaled.astype(np.float32, copy=False)


def fit_scalings(signals: np.ndarray, n_jobs: int | None) -> dict[bool, Scaling]:
    """A scaling for each value of ``standardize``: one for all nodes, or one for each."""
    first = signals[0].astype(np.float64)

    def moments(rows: slice) -> np.ndarray:
        shifted = signals[rows] - first  # exactly zero in a constant column
        squares = np.einsum("ijk,ijk->jk", shifted, shifted)
        return np.array([shifted.sum(axis=0), squares, signals[rows].min(0), signals[rows].max(0)])

    blocks = slices(len(signals), max(32, _VALUES_PER_BLOCK // first.size))
    sums, squares, lows, highs = np.stack(run_blocks(moments, blocks, n_jobs), axis=1)
    mean = sums.sum(axis=0) / len(signals)
    variance = np.maximum(squares.sum(axis=0) / len(signals) - mean**2, 0)
    if not np.isfinite(variance).all():
        raise ValueError("The signals are too large: their variance overflows. Rescale them.")

    # Keep zero where it is if the data reaches it: the background of an image stays blank.
    offset = np.full_like(mean, np.clip(0, lows.min(), highs.max()))
    return {
        False: Scaling(offset, np.full_like(mean, _inverse_root(variance.mean()))),
        True: Scaling(first + mean, _inverse_root(variance)),
    }


def _inverse_root(variance: np.ndarray) -> np.ndarray:
    """What never varied in training can teach nothing, so it gets no weight."""
    return 1 / np.sqrt(np.where(variance > 0, variance, np.inf))


@dataclass(frozen=True, eq=False)
class Features:
    """The scaled signals' scattering, followed by those signals times ``signal_weight``."""

    scaling: Scaling
    scattering: ScatteringTransformer | None = None
    signal_weight: float = 0.0

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        scaled = self.scaling(signals)
        plain = scaled.reshape(len(scaled), -1)
        if self.scattering is None:
            return plain
        coefficients = run_circuit(self.scattering._circuit, scaled, n_jobs=1)
        if not self.signal_weight:
            return coefficients
        return np.hstack([coefficients, np.float32(self.signal_weight) * plain])

    @property
    def has_signal(self) -> bool:
        return self.scattering is None or self.signal_weight > 0

    @property
    def n_features(self) -> int:
        n_scattered = 0 if self.scattering is None else self.scattering._circuit.n_columns
        return n_scattered + self.has_signal * self.scaling.offset.size

    def blocks(
        self, signals: np.ndarray, ols: OrthogonalLeastSquares | None = None
    ) -> FeatureBlocks:
        """The features of ``signals``, or what ``ols`` makes of them, to be computed on demand."""
        width = self.n_features if ols is None else ols.n_components_
        return FeatureBlocks(len(signals), width, partial(self._of_rows, signals, ols))

    def _of_rows(
        self, signals: np.ndarray, ols: OrthogonalLeastSquares | None, rows: slice | np.ndarray
    ) -> np.ndarray:
        if ols is None:
            return self(signals[rows])
        chosen = signals[rows]
        parts = slices(len(chosen), max(16, 8 * _VALUES_PER_BLOCK // self.n_features))
        return np.concatenate([ols.transform(self(chosen[part])) for part in parts])

    def with_signal(self, sample: np.ndarray) -> "Features":
        """Add the signals themselves, with as much variance in all as their scattering."""
        variances = self(sample).var(axis=0).sum(), self.scaling(sample).var(axis=0).sum()
        return replace(
            self, signal_weight=float(np.sqrt(variances[0]) * _inverse_root(variances[1]))
        )

    def describe_columns(self) -> Iterator[Column]:
        if self.scattering is not None:
            yield from self.scattering._describe_columns()
        if self.has_signal:
            for node, channel in np.ndindex(self.scaling.offset.shape):
                yield Column(f"signal_c{channel}_node{node}", None, channel, (node,), ())
