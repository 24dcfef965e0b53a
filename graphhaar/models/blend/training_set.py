"""The training samples as every stage of a fit reads them."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from graphhaar.checks.arrays import sample_size
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.signals import spread_places, spread_sample
from graphhaar.learners import FeatureBlocks
from graphhaar.learners.ridge.held_out import Fold
from graphhaar.models.blend.folds import folds_within, make_folds
from graphhaar.models.blend.members import View
from graphhaar.models.blend.targets import Targets
from graphhaar.models.readings.cleaning import Cleaning
from graphhaar.models.readings.repeats import copies_of, fingerprints
from graphhaar.runtime.executor import map_rows

MOST_FOR_SVM = 80_000  # samples; past it, learners take time linear in them
_VALUES_PER_BLOCK = 1 << 20
_VALUES_TO_CLEAN_FROM = 1 << 20
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Samples with the same number in ``together`` are never on both sides of a split."""

    signals: Any  # may be mapped from a file, or a Dask array
    targets: Targets
    cleaning: Cleaning
    together: np.ndarray
    has_groups: bool
    folds: list[Fold] | None  # the user's own
    n_missing: int
    n_jobs: int | None
    verbose: bool

    @classmethod
    def of(
        cls,
        signals: Any,
        graph: GraphArrays | None,
        in_time: bool,
        targets: Targets,
        groups: np.ndarray | None,
        *,
        cv: Any,
        merge_copies: bool,
        n_jobs: int | None,
        verbose: bool,
    ) -> Self:
        """Merge the copies of each sample into one of more weight, and learn how to clean."""
        by_blocks = partial(
            map_rows, block_rows=max(1, _VALUES_PER_BLOCK // sample_size(signals)), n_jobs=n_jobs
        )
        copies = copies_of(by_blocks(fingerprints, signals), spread_sample(signals, 1 << 18))
        rows, counts = np.arange(len(signals)), np.ones(len(signals), np.intp)
        if merge_copies and (copies != rows).any():
            pairs = fingerprints(np.column_stack([copies, fingerprints(targets.values)]))
            _, first, repeats = np.unique(pairs, return_index=True, return_counts=True)
            if 1 < len(first) <= MOST_FOR_SVM:
                rows, counts = np.sort(first), repeats[np.argsort(first)]
        together = (copies if groups is None else groups)[rows]
        kept = targets.at(rows)
        folds = None
        if isinstance(cv, Integral):
            folds = make_folds(
                cv, kept, None if len(np.unique(together)) == len(rows) else together
            )
        elif cv is not None:
            folds = folds_within(make_folds(cv, targets, groups), rows, targets)
        if len(rows) <= MOST_FOR_SVM:
            signals = np.asarray(signals if len(rows) == len(signals) else signals[rows])

        some = spread_places(signals, _VALUES_TO_CLEAN_FROM)
        cleaning = Cleaning.learn(np.asarray(signals[some]), graph, in_time, kept.at(some).kinds())
        n_missing = by_blocks(cleaning.count_missing, signals) @ counts
        weights = np.maximum(kept.weights, _LEAST_WEIGHT) * counts / counts.mean()
        kept, has_groups = replace(kept, weights=weights), groups is not None
        return cls(
            signals, kept, cleaning, together, has_groups, folds, int(n_missing), n_jobs, verbose
        )

    def __len__(self) -> int:
        return len(self.together)

    def progress(self, label: str) -> str | None:
        return label if self.verbose else None

    def sample(self, n_values: int, stretched: bool = False) -> np.ndarray:
        """Clean samples, evenly spread, of about ``n_values`` values in all."""
        return self.cleaning(spread_sample(self.signals, n_values), stretched)

    def blocks(self, view: View, rows: np.ndarray) -> FeatureBlocks:
        """The view's table of some samples, to be computed on demand."""
        if isinstance(self.signals, np.ndarray):
            signals, places = self.signals, rows
        else:
            signals, places = np.asarray(self.signals[rows]), np.arange(len(rows))
        compute = partial(_table_of, view, self.cleaning, signals, places)
        return FeatureBlocks(len(rows), view.n_columns, compute)

    def table(self, view: View, rows: np.ndarray) -> np.ndarray:
        return self.blocks(view, rows).gather(n_jobs=self.n_jobs)


def _table_of(
    view: View, cleaning: Cleaning, signals: np.ndarray, places: np.ndarray, rows: Any
) -> np.ndarray:
    return view(cleaning(signals[places[rows]], view.stretched))
