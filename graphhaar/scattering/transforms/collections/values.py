"""The numbers of one attribute, as standardised channels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg

from graphhaar.checks.require import require, require_floats, require_shape
from graphhaar.inputs.collections.attributes import Attribute

LARGEST_SIZE = 1e6  # in units of the usual, so that sums of sums at a hub stay within float32

_MOST_CODES = 100  # whole numbers that take more values than these are not categories
_MOST_LEVELS = 10  # the same, for a column of a vector
_MOST_CHANNELS = 24  # more are reduced to their principal components
_FAR = 2  # times as far from the centre as any training item
_NEGLIGIBLE = 1e-12  # a spread so much smaller than what it is compared with is rounding


@dataclass(frozen=True, eq=False)
class Values:
    """A missing number counts as the mean."""

    attribute: str
    centre: np.ndarray
    factor: np.ndarray  # 0 for a column that was constant
    reach: np.ndarray  # a value farther from the centre than this is strange
    is_discrete: np.ndarray  # whether a column holds a few whole numbers
    has_gaps: bool  # if so, one more channel says where
    largest: float = LARGEST_SIZE  # where the channels are clipped

    @classmethod
    def learn(cls, name: str, attribute: Attribute) -> Self | None:
        """``None`` unless items differ in their numbers."""
        values = attribute.values
        if values is None:
            return None
        is_missing = np.isnan(values)
        n_given = np.maximum(len(values) - is_missing.sum(axis=0), 1)
        lowest = np.nan_to_num(np.fmin.reduce(values))  # a constant column is then exactly 0
        centre = lowest + np.nansum(values - lowest, axis=0) / n_given
        deviation = np.sqrt(np.nansum((values - centre) ** 2, axis=0) / n_given)
        varies = deviation > _NEGLIGIBLE * np.abs(centre)
        has_gaps = bool((is_missing.any(axis=0) & ~is_missing.all(axis=0)).any())
        if not varies.any() and not has_gaps:
            return None
        most = _MOST_CODES if values.shape[1] == 1 else _MOST_LEVELS
        is_discrete = varies & [_count_whole_numbers(column) <= most for column in values.T]
        factor = 1 / np.where(varies, deviation, np.inf)
        reach = _FAR * np.nan_to_num(np.fmax.reduce(np.abs(values - centre)))
        return cls(name, centre, factor, reach, is_discrete, has_gaps)

    @property
    def width(self) -> int:
        return len(self.centre)

    @property
    def names(self) -> list[str]:
        """Of the channels."""
        names = [
            self.attribute if self.width == 1 else f"{self.attribute}({column})"
            for column in np.flatnonzero(self.factor)
        ]
        return [*names, f"{self.attribute}_missing"] if self.has_gaps else names

    def numbers_in(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        attribute = attributes.get(self.attribute)
        if attribute is None or attribute.values is None:
            return np.full((n_items, self.width), np.nan)
        return attribute.values

    def channels(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        numbers = self.numbers_in(attributes, n_items)
        table = ((numbers - self.centre) * self.factor)[:, self.factor != 0]
        table = np.where(np.isnan(table), 0, table.clip(-self.largest, self.largest))
        return np.column_stack([table, np.isnan(numbers).mean(axis=1)]) if self.has_gaps else table

    def are_far(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        """Which items lie far outside the training range, as those in another unit would."""
        distances = np.abs(self.numbers_in(attributes, n_items) - self.centre)
        return ((distances > self.reach) & (self.factor != 0)).any(axis=1)

    def check(self) -> None:
        require_floats(self.centre, (None,), "the values' centre")
        require_floats(self.factor, (self.width,), "the values' factor")
        require_floats(self.reach, (self.width,), "the values' reach")
        require_shape(self.is_discrete, (self.width,), "the values' kinds")
        require(0 < self.largest < np.inf, "the values' limit")


def _count_whole_numbers(column: np.ndarray) -> float:
    """How many different numbers there are, or infinity unless they are whole."""
    return np.inf if (np.abs(column - np.round(column)) > 0).any() else len(pd.unique(column))


def side_by_side(
    values: Sequence[Values], attributes: dict[str, Attribute], n_items: int
) -> np.ndarray:
    """The channels of several attributes."""
    tables = [each.channels(attributes, n_items) for each in values]
    return np.hstack([np.empty((n_items, 0)), *tables])


def principal_components(
    values: Sequence[Values], attributes: dict[str, Attribute], n_items: int
) -> np.ndarray | None:
    """The matrix that reduces :func:`side_by_side` to fewer channels, if there are many.

    Each attribute gets the same say, so that a long vector does not drown a single number.
    """
    widths = np.array([len(each.names) for each in values], int)
    if widths.sum() <= _MOST_CHANNELS:
        return None
    say = np.repeat(widths**-0.5, widths)
    table = side_by_side(values, attributes, n_items) * say
    leading = len(say) - _MOST_CHANNELS, len(say) - 1
    variances, axes = linalg.eigh(table.T @ table / n_items, subset_by_index=leading)
    kept = np.flatnonzero(variances > _NEGLIGIBLE * variances[-1])[::-1]
    # The sign of an axis is arbitrary, and must not follow the order of the nodes.
    signs = np.sign(np.sqrt(np.arange(1, len(say) + 1)) @ axes[:, kept])
    return say[:, None] * axes[:, kept] * signs / np.sqrt(variances[kept])
