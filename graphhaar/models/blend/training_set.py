"""The training samples as every learner reads them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphhaar.learners import FeatureBlocks
from graphhaar.learners.blocks import block_rows
from graphhaar.models.blend.hold_out import HoldOut
from graphhaar.models.blend.targets import Targets
from graphhaar.runtime.executor import is_lazy
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.views.view import View


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """``samples`` is anything with a length that rows can be taken from, in memory or not.

    ``clean`` turns some of them into the block that views read.
    """

    samples: Any
    hold_out: HoldOut
    clean: Callable[[Any], Any]
    sample_size: int  # about how many values one has
    n_jobs: int | None
    verbose: bool

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def targets(self) -> Targets:
        return self.hold_out.targets

    def progress(self, label: str) -> str | None:
        return label if self.verbose else None

    def spread(self, n_rows: int) -> Self:
        """A subsample that stands for all."""
        if n_rows >= len(self):
            return self
        return self.at(*self.targets.spread(n_rows))

    def at(self, rows: np.ndarray, targets: Targets | None = None) -> Self:
        """Some of the samples, whose ``targets`` may have other weights."""
        targets = self.targets.at(rows) if targets is None else targets
        return replace(self, samples=self.take(rows), hold_out=self.hold_out.at(rows, targets))

    def take(self, rows: np.ndarray | slice) -> Any:
        samples = self.samples[rows]
        return np.asarray(samples) if is_lazy(samples) else samples

    def cleaned(self, rows: np.ndarray | slice = slice(None)) -> list[Any]:
        """Clean blocks, from which each view can make its table."""
        samples = self.take(rows)
        parts = slices(len(samples), min(256, block_rows(len(samples), self.sample_size)))
        return run_blocks(lambda part: self.clean(samples[part]), parts, self.n_jobs)

    def table(self, view: View, blocks: list[Any]) -> Any:
        return stack(run_blocks(view, blocks, self.n_jobs))

    def features(self, view: View, rows: np.ndarray) -> FeatureBlocks:
        """The view's table of some samples, to be computed on demand and never held in full."""
        samples, places = self.samples, rows
        if is_lazy(samples):
            samples, places = self.take(rows), np.arange(len(rows))
        compute = partial(_table_of, view, self.clean, samples, places)
        return FeatureBlocks(len(rows), view.n_columns, compute)


def stack(tables: list[Any]) -> Any:
    if len(tables) == 1:
        return tables[0]
    return sparse.vstack(tables, "csr") if sparse.issparse(tables[0]) else np.vstack(tables)


def _table_of(view: View, clean: Any, samples: Any, places: np.ndarray, rows: Any) -> np.ndarray:
    return view(clean(samples[places[rows]]))
