"""Choosing among candidate pipelines by cross-validation."""

import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from graphhaar.learners.labels import is_missing
from graphhaar.runtime.parallel import progress_bar

Fold = tuple[np.ndarray, np.ndarray]

_CLEARLY = 1.0  # standard errors by which a later candidate must beat an earlier one
_HOPELESSLY = 2.5  # standard errors behind the leader at which a candidate is dropped


def search_rows(codes: np.ndarray, n_rows: int) -> np.ndarray:
    """About ``n_rows`` samples, in their own order, with every class in proportion or better."""
    rows = []
    for code in range(codes.max() + 1):
        members = np.flatnonzero(codes == code)
        count = min(len(members), max(10, round(len(members) * n_rows / len(codes))))
        rows.append(members[np.linspace(0, len(members) - 1, count).round().astype(int)])
    return np.sort(np.concatenate(rows))


def make_folds(cv: Any, y: np.ndarray, groups: Any, rows: np.ndarray) -> list[Fold]:
    """Split all the samples as ``cv`` says, then keep ``rows``; folds index into ``rows``.

    By default folds are not shuffled, because shuffling flatters anything sampled in time.
    """
    if groups is not None and len(groups) != len(y):
        raise ValueError(f"groups has {len(groups)} entries, but X has {len(y)} samples.")
    if groups is not None and (missing := np.flatnonzero(is_missing(groups))).size:
        raise ValueError(f"groups contains NaN: sample {missing[0]} has no group.")
    if cv is None or isinstance(cv, Integral):
        cv = _usual_splitter(5 if cv is None else int(cv), y, groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = check_cv(cv, y, classifier=True).split(np.empty((len(y), 0)), y, groups)
        samples = np.arange(len(y))
        folds = [
            (
                np.flatnonzero(np.isin(rows, samples[train])),
                np.flatnonzero(np.isin(rows, samples[test])),
            )
            for train, test in splits
        ]
    return [(train, test) for train, test in folds if len(test) and len(set(y[rows[train]])) > 1]


def _usual_splitter(n_folds: int, y: np.ndarray, groups: Any) -> Any:
    if n_folds < 2:
        raise ValueError(f"cv must be at least 2 folds, got {n_folds}.")
    n_folds = min(n_folds, np.unique(y, return_counts=True)[1].max())
    if groups is None:
        return StratifiedKFold(n_folds) if n_folds > 1 else []
    if (n_groups := len(np.unique(groups))) < 2:
        raise ValueError("groups holds a single group, so none can be held out for validation.")
    return StratifiedGroupKFold(min(n_folds, n_groups)) if n_folds > 1 else []


class Race:
    """Scores candidates fold by fold, and stops spending on those that are far behind.

    Candidates come in order of preference. Only the ``eligible`` can lead or win, and the
    ``protected`` run on every fold.
    """

    def __init__(self, eligible: Sequence[bool], protected: Sequence[bool]) -> None:
        self._eligible, self._protected = np.array(eligible), np.array(protected)
        self._running = np.ones(len(eligible), bool)
        self._hits = np.empty((len(eligible), 0))  # NaN once a candidate is dropped
        self._weights = np.empty(0)
        self.n_folds = np.zeros(len(eligible), int)

    def run(
        self,
        folds: Sequence[Fold],
        score: Callable[[Fold, np.ndarray], np.ndarray],
        weights: np.ndarray,
        progress: str | None,
    ) -> None:
        """``score(fold, candidates)`` says for each which validation samples it got right."""
        with progress_bar(progress, len(folds)) as advance:
            for fold in folds:
                hits = np.full((len(self._running), len(fold[1])), np.nan)
                hits[self._running] = score(fold, np.flatnonzero(self._running))
                self._hits = np.hstack([self._hits, hits])
                self._weights = np.concatenate([self._weights, weights[fold[1]]])
                self.n_folds += self._running
                self._running &= self._protected | (self._lags() <= _HOPELESSLY)
                advance(1)

    @property
    def scores(self) -> np.ndarray:
        """Each candidate's weighted accuracy on the folds that it ran."""
        totals = (~np.isnan(self._hits) * self._weights).sum(axis=1)
        return np.nansum(self._hits * self._weights, axis=1) / np.where(totals > 0, totals, np.nan)

    @property
    def winner(self) -> int:
        """The first candidate that the leader does not clearly beat."""
        return int(np.argmax(self._eligible & self._running & (self._lags() <= _CLEARLY)))

    def _lags(self) -> np.ndarray:
        """(losses - wins) / sqrt(losses + wins) against the leader, counted sample by sample."""
        totals = (self._hits * self._weights).sum(axis=1)
        leader = np.where(self._eligible & self._running, totals, -np.inf).argmax()
        margins = (self._hits[leader] - self._hits) * self._weights
        noise = np.sqrt((margins**2).sum(axis=1))
        return margins.sum(axis=1) / np.where(noise > 0, noise, 1)
