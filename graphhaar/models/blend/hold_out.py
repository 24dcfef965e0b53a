"""Which samples are held out together, so that none is predicted from its own twin."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from graphhaar.learners.labels import is_missing
from graphhaar.learners.ridge.held_out import Blocks, Fold
from graphhaar.models.blend.targets import Targets

SINGLY, IN_RUNS = "single samples", "stretches of consecutive samples"

_FEWEST_TO_SEE_RUNS, _ENOUGH_TO_SEE_RUNS = 30, 500  # samples
_RUNS = 0.25  # the share of samples, beyond chance, that resemble the next or last one most
_SKEW = 0.2  # the differences between the classes' shares, added up
_STRETCHES = 5  # of each class: to leave out in turn, or to make up one fold of a large set
_LONG_STRETCH = 100  # samples; a fold takes several stretches only if each is so long


@dataclass(frozen=True, eq=False)
class HoldOut:
    """Samples of one unit are never on both sides of a split. Every split is made here."""

    targets: Targets
    copies: np.ndarray  # a number that equal samples share
    groups: np.ndarray | None = None
    given: list[Fold] | None = None  # the user's own folds
    may_overlap: bool = True  # whether consecutive samples could be windows of one recording

    @property
    def units(self) -> np.ndarray:
        """The groups, where copies follow the first of them; or else the sets of copies."""
        _, first, copies = np.unique(self.copies, return_index=True, return_inverse=True)
        groups = None if self.groups is None else _numbered(self.groups[first][copies])
        return groups if groups is not None and groups.any() else copies

    def at(self, rows: np.ndarray, targets: Targets) -> Self:
        """For some of the samples, whose ``targets`` may have other weights."""
        groups, given = None if self.groups is None else self.groups[rows], self.given
        if given is not None:
            places = [[np.flatnonzero(np.isin(rows, part)) for part in fold] for fold in given]
            given = _usable([(train, np.setdiff1d(test, train)) for train, test in places], targets)
        return replace(self, targets=targets, copies=self.copies[rows], groups=groups, given=given)

    def by(self, cv: Any) -> Self:
        """With the folds that ``cv`` makes as the given ones."""
        return self if cv is None else replace(self, given=self.folds(cv))

    def folds(self, cv: Any) -> list[Fold]:
        """Split the samples as ``cv`` says.

        A number of folds is stratified and not shuffled: shuffling flatters anything in time.
        """
        targets, groups, samples = self.targets, self.groups, np.arange(len(self.targets))
        if isinstance(cv, Integral):
            groups = self.units if self.units.max() + 1 < len(samples) else None
            cv = _usual_splitter(int(cv), targets, groups)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
            splitter = check_cv(cv, targets.labels, classifier=targets.classes is not None)
            splits = splitter.split(np.empty((len(samples), 0)), targets.labels, groups)
            return _usable([(samples[train], samples[test]) for train, test in splits], targets)

    def blocks(self, products: Iterable[np.ndarray]) -> tuple[Blocks, str]:
        """The smallest blocks that may leave in turn, which cost the closed form nothing.

        ``products`` are inner products of the samples, in which overlapping windows show.
        """
        strata = self.targets.strata
        if self.given is not None:
            return Blocks.by_fold(self.given, len(strata)).where_learnable(
                strata
            ), "the given folds"
        if self.groups is not None:
            blocks = Blocks.by_label(self._dealt_groups(len(strata))).where_learnable(strata)
            if blocks.blocks:  # groups that are the classes leave nothing to learn
                return blocks, "groups"
        _, first, labels = np.unique(self.copies, return_index=True, return_inverse=True)
        distinct = (p if len(first) == len(strata) else p[np.ix_(first, first)] for p in products)
        name = SINGLY
        if self.may_overlap and any(_come_in_runs(each, strata[first]) for each in distinct):
            labels = _stretches(strata[first], _STRETCHES)[labels]
            name = IN_RUNS
        return Blocks.by_label(labels).where_learnable(strata), name

    def few_folds(self, n_scored: int, in_runs: bool = False) -> tuple[list[Fold], str]:
        """Folds of at most a tenth, until half of ``n_scored`` samples or more are held out.

        Samples that are known to come ``in_runs`` leave in stretches as long as the trial's.
        """
        strata, samples = self.targets.strata, np.arange(len(self.targets))
        n_scored = min(n_scored, len(samples))
        n_folds, folds = max(_STRETCHES if in_runs else 10, len(samples) // n_scored), []
        if self.given is not None:
            folds = [fold for fold in self.given[::-1] if _is_fair(fold[0], strata)]
            name = "the last of the given folds"
        if not folds and self.groups is not None:
            folds, name = _folds_of(self._dealt_groups(n_folds), strata, n_scored), "some groups"
        if not folds:  # neighbours in time leave together, and copies follow the first of them
            first = np.unique(self.copies, return_index=True)[1][_numbered(self.copies)]
            # The samples at both ends of a stretch have their neighbours in training.
            most = np.bincount(strata)[strata] // (n_folds * _LONG_STRETCH)
            n_stretches = n_folds * most.clip(1, 1 if in_runs else _STRETCHES)
            labels = (_stretches(strata, n_stretches) + n_folds // 2) % n_folds
            folds, name = _folds_of(labels[first], strata, n_scored), "some stretches of samples"
        n_used = np.searchsorted(np.cumsum([len(test) for _, test in folds]), n_scored // 2) + 1
        return [
            (train, test[self.targets.at(test).evenly(2 * n_scored)])
            for train, test in folds[:n_used]
        ], name

    def drift(self, rows: np.ndarray) -> np.ndarray:
        """How far the mean target falls when each of these samples leaves with its copies."""
        targets, copies = self.targets, _numbered(self.copies)
        totals = np.zeros((copies.max() + 1, targets.n_columns))
        np.add.at(totals, copies, targets.weights[:, None] * (targets.matrix() - targets.mean()))
        others = targets.weights.sum() - np.bincount(copies, targets.weights)
        return (totals / np.where(others > 0, others, np.inf)[:, None])[copies[rows]]

    def _dealt_groups(self, most: int) -> np.ndarray:
        """Number the samples by fold, so that each fold takes a like share of every class.

        Were a group of one class to leave alone, the model would lean against that very class.
        """
        groups, strata = self.units, self.targets.strata
        pairs, sizes = np.unique(np.column_stack([groups, strata]), axis=0, return_counts=True)
        order = np.lexsort((sizes, pairs[:, 0]))
        main_class = pairs[order, 1][np.diff(pairs[order, 0], append=-1) != 0]
        n_folds = np.clip(np.bincount(pairs[:, 1]).max(), 2, max(2, most))
        return (np.argsort(np.argsort(main_class, stable=True)) % n_folds)[groups]


def check_groups(groups: Any, n_samples: int) -> np.ndarray | None:
    """Number the groups from 0."""
    if groups is None:
        return None
    groups = groups.compute() if hasattr(groups, "dask") else groups
    if len(groups) != n_samples:
        raise ValueError(f"groups has {len(groups)} entries, but X has {n_samples} samples.")
    if np.size(groups) != n_samples:
        raise ValueError(
            f"groups must have one label for each sample, got shape {np.shape(groups)}. "
            "Pass one column, or join several into one."
        )
    if (missing := np.flatnonzero(is_missing(groups))).size:
        raise ValueError(f"groups contains NaN: sample {missing[0]} has no group.")
    numbers = _numbered(np.ravel(groups))
    if not numbers.any():
        raise ValueError("groups holds a single group, so none can be held out for validation.")
    return numbers


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _folds_of(labels: np.ndarray, strata: np.ndarray, n_scored: int) -> list[Fold]:
    """The first few folds. A class that would leave whole stays, since it has to be learned."""
    folds: list[Fold] = []
    for label in np.unique(labels):
        is_out = labels == label
        is_learnable = np.isin(strata, strata[~is_out])
        if 2 * np.sum(is_out & is_learnable) > is_out.sum():
            is_out &= is_learnable
            folds.append((np.flatnonzero(~is_out), np.flatnonzero(is_out)))
        if sum(len(test) for _, test in folds) >= n_scored:
            break
    return folds


def _is_fair(train: np.ndarray, strata: np.ndarray) -> bool:
    """Whether the classes have about their usual shares. A fold without would skew a model."""
    shares = np.bincount(strata) / len(strata)
    return (
        abs(np.bincount(strata[train], minlength=len(shares)) / len(train) - shares).sum() < _SKEW
    )


def _usable(folds: list[Fold], targets: Targets) -> list[Fold]:
    least = 1 if targets.classes is None else 2
    strata = targets.strata
    return [(a, b) for a, b in folds if len(b) and len(np.unique(strata[a])) >= least]


def _usual_splitter(n_folds: int, targets: Targets, groups: np.ndarray | None) -> Any:
    if n_folds < 2:
        raise ValueError(f"cv must be at least 2 folds, got {n_folds}.")
    n_folds = min(n_folds, np.bincount(targets.strata).max())
    if groups is not None:
        n_folds = min(n_folds, len(np.unique(groups)))
    if n_folds < 2:
        return []
    if targets.classes is None:
        return (KFold if groups is None else GroupKFold)(n_folds)
    return (StratifiedKFold if groups is None else StratifiedGroupKFold)(n_folds)


def _come_in_runs(products: np.ndarray, strata: np.ndarray) -> bool:
    """Whether consecutive samples of a class are alike, as overlapping windows are."""
    if len(strata) < _FEWEST_TO_SEE_RUNS:
        return False
    some = np.arange(0, len(strata), len(strata) // _ENOUGH_TO_SEE_RUNS + 1)
    closeness = 2 * products[some] - products.diagonal()
    closeness[np.arange(len(some)), some] = -np.inf
    nearest, ranks = closeness.argmax(axis=1), _places_in_class(strata)
    is_next = (abs(ranks[nearest] - ranks[some]) == 1) & (strata[nearest] == strata[some])
    return bool(is_next.mean() - np.mean(2 / np.bincount(strata)[strata]) > _RUNS)


def _stretches(strata: np.ndarray, n_stretches: np.ndarray | int) -> np.ndarray:
    """Cut each class into consecutive parts, and number each sample by its part."""
    return _places_in_class(strata) * n_stretches // np.bincount(strata)[strata]


def _places_in_class(strata: np.ndarray) -> np.ndarray:
    sizes = np.bincount(strata)
    return np.argsort(np.argsort(strata, stable=True)) - (sizes.cumsum() - sizes)[strata]
