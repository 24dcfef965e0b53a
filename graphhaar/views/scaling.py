"""Rescaling signals node by node, or all by one factor."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.arrays import float_type
from graphhaar.checks.require import require_floats
from graphhaar.inputs.moments import root_mean_square
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.sensors import unit_factors


@dataclass(frozen=True, eq=False)
class Scaling:
    """``(signals - offset) * factor``, which brings any data into the range of float32.

    Both arrays have the shape of one sample.
    """

    offset: np.ndarray
    factor: np.ndarray

    @classmethod
    def standard(cls, means: np.ndarray, deviations: np.ndarray) -> Self:
        """What never varied in training can teach nothing, so it gets no weight."""
        return cls(means, 1 / np.where(deviations > 0, deviations, np.inf))

    @classmethod
    def common(cls, deviations: np.ndarray, sample: np.ndarray, by_channel: bool) -> Self:
        """One offset and factor for all nodes. ``by_channel`` evens out channels' own units."""
        n_groups = deviations.shape[1] if by_channel else 1
        spreads, values = (
            np.moveaxis(each, axis, 0).reshape(n_groups, -1)
            for each, axis in ((deviations, 1), (sample, 2))
        )
        # Keep zero where it is if the data reaches it: the background of an image stays blank.
        offset = np.clip(0.0, values.min(axis=1), values.max(axis=1), dtype=np.float64)
        factor = unit_factors(root_mean_square(spreads))
        across = np.ones_like(deviations.swapaxes(1, -1))
        return cls(*((across * each).swapaxes(1, -1).copy() for each in (offset, factor)))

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

    def check(self) -> None:
        require_floats(self.offset, np.shape(self.offset), "offset")
        require_floats(self.factor, self.offset.shape, "factor")
