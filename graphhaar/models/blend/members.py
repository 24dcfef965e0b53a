"""A fitted model: a weighted list of members, each view → optional OLS → learner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.blocks import block_rows
from graphhaar.learners.moments import column_moments
from graphhaar.learners.ridge.kernels import GaussianRidge, LinearRidge
from graphhaar.models.readings.cleaning import Cleaning
from graphhaar.models.readings.scaling import Scaling
from graphhaar.scattering import HaarWords
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans

Features = CircuitTransformer | BandCovariances | Spectra | WindowMeans
Learner = LinearRidge | GaussianRidge | GaussianSVC


@dataclass(frozen=True, eq=False)
class View:
    """One way to see clean signals as a table: rescaled, transformed, or both."""

    name: str
    scaling: Scaling | None = None
    features: Features | None = None
    standardized: bool = False  # whether the scaling is node by node
    stretched: bool = False  # whether unequal lengths are resampled, rather than padded
    signal_weight: float = 0.0  # if not 0, the scaled signals times it follow their features

    def __call__(self, clean: np.ndarray) -> np.ndarray:
        scaled = clean if self.scaling is None else self.scaling(clean)
        if self.features is None:
            return scaled.reshape(len(scaled), -1)
        table = self.features.coefficients(scaled)
        if not self.signal_weight:
            return table
        return np.hstack([table, np.float32(self.signal_weight) * scaled.reshape(len(scaled), -1)])

    @property
    def _sources(self) -> list[Features | Scaling]:
        signals = self.scaling if self.features is None or self.signal_weight else None
        return [each for each in (self.features, signals) if each is not None]

    @property
    def n_columns(self) -> int:
        return sum(source.n_columns for source in self._sources)

    def describe_columns(self) -> Iterator[Column]:
        for source in self._sources:
            yield from source.describe_columns()

    @property
    def can_vary(self) -> bool:
        return self.scaling is None or bool(self.scaling.factor.any())

    @property
    def transformer(self) -> CircuitTransformer | None:
        return self.features if isinstance(self.features, CircuitTransformer) else None

    def column_groups(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For :meth:`Spread.of`: a circuit's columns differ in variance for no good reason."""
        if self.transformer is None or self.signal_weight:
            return None
        if isinstance(self.transformer, HaarWords):
            return self.transformer.column_groups()
        return np.array([self.n_columns]), np.zeros(1, np.intp)


@dataclass(frozen=True, eq=False)
class Spread:
    """``(table - centre) * factor``, and then perhaps unit norm for each sample."""

    centre: np.ndarray
    factor: np.ndarray
    normalize: bool = False

    @classmethod
    def of(
        cls,
        table: np.ndarray,
        groups: tuple[np.ndarray, np.ndarray] | None = None,
        normalize: bool = False,
    ) -> Self:
        """Give the samples a mean square norm of 1.

        ``groups`` are the sizes of runs of like columns, and the family of each run. Columns then
        get more equal variances within a run, and each family gets the same in all.
        """
        centre, variances = column_moments(table)
        factor = np.ones(len(centre))
        if groups is not None:
            (sizes, families), deviations = groups, np.sqrt(variances)
            usual = np.add.reduceat(deviations, sizes.cumsum() - sizes) / sizes
            factor = _inverse(deviations + np.repeat(usual / 2, sizes))
            families = np.repeat(families, sizes)
            factor *= _inverse(np.sqrt(np.bincount(families, variances * factor**2)))[families]
        factor /= np.sqrt(variances @ factor**2) or 1
        return cls(centre.astype(np.float32), factor.astype(np.float32), normalize)

    def __call__(self, table: np.ndarray, *, in_place: bool = False) -> np.ndarray:
        table = np.subtract(table, self.centre, out=table if in_place else None)
        table *= self.factor
        if self.normalize:
            table *= _inverse(np.sqrt(np.vecdot(table, table)))[:, None]
        return table

    def folded_into(self, ridge: LinearRidge) -> LinearRidge:
        """The same scores from the table itself, which saves two passes over it."""
        weights = ridge.weights * self.factor[:, None]
        return LinearRidge(weights, ridge.intercept - self.centre.astype(np.float64) @ weights)


def _inverse(values: np.ndarray) -> np.ndarray:
    return 1 / np.where(values > 0, values, np.inf)


@dataclass(frozen=True, eq=False)
class Member:
    """Scores, a column for each class or target, from one view of the signals."""

    view: View
    ols: OrthogonalLeastSquares | None
    spread: Spread | None
    learner: Learner
    weight: float = 1.0

    def inputs(self, table: np.ndarray) -> np.ndarray:
        """What the learner reads of the view's table."""
        table = table if self.ols is None else self.ols.transform(table)
        return table if self.spread is None else self.spread(table)

    def scores(self, table: np.ndarray) -> np.ndarray:
        if isinstance(self.learner, GaussianSVC):
            # Like ridge, about 1 for a winner and -1 for a clear loser. Winning by more adds
            # nothing, since the runner-up's loss has said that already.
            return 1 + 2 * np.minimum(self.learner.class_margins(self.inputs(table)), 0)
        return self.learner.scores(self.inputs(table))


@dataclass(frozen=True, eq=False)
class Blend:
    """The members, heaviest first. Without a ``cleaning``, signals must be complete."""

    cleaning: Cleaning | None
    members: tuple[Member, ...]
    intercept: np.ndarray

    def scores(self, signals: np.ndarray) -> np.ndarray:
        table_of = self.tables(signals)
        return sum((m.weight * m.scores(table_of(m.view)) for m in self.members), self.intercept)

    def block_rows(self, n_samples: int) -> int:
        """How many samples to score at once."""
        width = max(member.view.n_columns for member in self.members)
        return block_rows(n_samples, max(width, self.cleaning.n_values if self.cleaning else 0))

    def tables(self, signals: np.ndarray) -> Callable[[View], np.ndarray]:
        """Each view's table of ``signals``; what members share is computed once."""
        cleaning = self.cleaning
        clean = cache(lambda stretched: cleaning(signals, stretched) if cleaning else signals)
        return cache(lambda view: view(clean(view.stretched)))
