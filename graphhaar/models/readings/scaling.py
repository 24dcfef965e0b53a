"""Rescaling signals node by node, or all by one factor."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.arrays import float_type, sample_size
from graphhaar.inputs.signals import is_rounding
from graphhaar.runtime.executor import sum_rows
from graphhaar.scattering.transforms.columns import Column

_VALUES_PER_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class Scaling:
    """``(signals - offset) * factor``, which brings any data into the range of float32.

    Both arrays have the shape of one sample.
    """

    offset: np.ndarray
    factor: np.ndarray

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        dtype = float_type(signals)
        scaled = np.subtract(signals, self.offset.astype(dtype), dtype=dtype, order="C")
        scaled *= self.factor.astype(dtype)
        return scaled.astype(np.float32, copy=False)

    @property
    def n_columns(self) -> int:
        return self.offset.size

    def describe_columns(self) -> Iterator[Column]:
        for node, channel, *time in np.ndindex(self.offset.shape):
            name = f"signal_c{channel}_node{node}" + "".join(f"_step{step}" for step in time)
            yield Column(name, None, channel, (node,), ())


def fit_scalings(
    signals: Any,
    weights: np.ndarray,
    clean: Callable[[np.ndarray], np.ndarray],
    sample: np.ndarray,
    n_jobs: int | None,
) -> dict[bool, Scaling]:
    """A scaling for each value of ``standardize``, from all the signals and a clean sample."""
    first = sample[0].astype(np.float64)
    block_rows = max(32, _VALUES_PER_BLOCK // sample_size(signals))
    moments = sum_rows(partial(_moments, clean, first), [signals, weights], block_rows, n_jobs)
    mean, squares = moments / weights.sum()
    with np.errstate(all="ignore"):
        deviations = np.sqrt(np.maximum(squares - mean**2, 0))
    if not np.isfinite(deviations).all():
        raise ValueError("The signals are too large: their variance overflows. Rescale them.")
    # What never varied in training can teach nothing, so it gets no weight.
    deviations[is_rounding(deviations, first + mean, signals)] = 0
    overall = np.sqrt(np.mean(deviations**2)) or np.inf
    # Keep zero where it is if the data reaches it: the background of an image stays blank.
    offset = np.full_like(mean, np.clip(0, float(sample.min()), float(sample.max())))
    return {
        False: Scaling(offset, np.full_like(mean, 1 / overall)),
        True: Scaling(first + mean, 1 / np.where(deviations > 0, deviations, np.inf)),
    }


def _moments(
    clean: Callable[[np.ndarray], np.ndarray],
    first: np.ndarray,
    block: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    shifted = (clean(block) - first).reshape(len(block), -1)  # exactly zero in a constant column
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([weights @ shifted, weights @ shifted**2]).reshape(2, *first.shape)
