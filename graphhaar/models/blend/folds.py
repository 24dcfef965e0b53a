"""Which samples are held out together, so that none is predicted from its own twin."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from graphhaar.learners.labels import is_missing
from graphhaar.learners.ridge.held_out import Fold
from graphhaar.models.blend.targets import Targets

_FEWEST_OF_A_CLASS = 5  # in a subsample
_FEWEST_TO_SEE_RUNS, _ENOUGH_TO_SEE_RUNS = 30, 500  # samples
_RUNS = 0.25  # the share of samples, beyond chance, that resemble the next or last one most


def check_groups(groups: Any, n_samples: int) -> np.ndarray | None:
    """Number the groups from 0."""
    if groups is None:
        return None
    if len(groups) != n_samples:
        raise ValueError(f"groups has {len(groups)} entries, but X has {n_samples} samples.")
    if np.size(groups) != n_samples:
        raise ValueError(
            f"groups must have one label for each sample, got shape {np.shape(groups)}. "
            "Pass one column, or join several into one."
        )
    if (missing := np.flatnonzero(is_missing(groups))).size:
        raise ValueError(f"groups contains NaN: sample {missing[0]} has no group.")
    names, numbers = np.unique(np.ravel(groups), return_inverse=True)
    if len(names) < 2:
        raise ValueError("groups holds a single group, so none can be held out for validation.")
    return numbers


def spread_rows(strata: np.ndarray, n_rows: int) -> np.ndarray:
    """About ``n_rows`` samples, in their own order, with every class in proportion or better."""
    if n_rows >= len(strata):
        return np.arange(len(strata))
    rows, sizes = [], np.bincount(strata)
    for members in np.split(np.argsort(strata, stable=True), sizes.cumsum()[:-1]):
        count = max(_FEWEST_OF_A_CLASS, round(len(members) * n_rows / len(strata)))
        places = np.linspace(0, len(members) - 1, min(count, len(members)))
        rows.append(members[places.round().astype(int)])
    return np.sort(np.concatenate(rows))


def make_folds(cv: Any, targets: Targets, groups: np.ndarray | None) -> list[Fold]:
    """Split the samples as ``cv`` says.

    A number of folds is stratified and not shuffled: shuffling flatters anything sampled in time.
    """
    is_classes, samples = targets.classes is not None, np.arange(len(targets.values))
    if isinstance(cv, Integral):
        cv = _usual_splitter(int(cv), targets, groups)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
        splitter = check_cv(cv, targets.labels, classifier=is_classes)
        splits = splitter.split(np.empty((len(samples), 0)), targets.labels, groups)
        folds = [(samples[train], samples[test]) for train, test in splits]
    return _usable(folds, targets)


def folds_within(folds: list[Fold], rows: np.ndarray, targets: Targets) -> list[Fold]:
    """The folds' samples that are among ``rows``, as places in ``rows``."""
    places = [tuple(np.flatnonzero(np.isin(rows, part)) for part in fold) for fold in folds]
    return _usable([(train, np.setdiff1d(test, train)) for train, test in places], targets.at(rows))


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


def come_in_runs(products: np.ndarray, strata: np.ndarray) -> bool:
    """Whether consecutive samples of a class are alike, as overlapping windows are.

    ``products`` holds the inner products of the samples' features.
    """
    if len(strata) < _FEWEST_TO_SEE_RUNS:
        return False
    some = np.arange(0, len(strata), len(strata) // _ENOUGH_TO_SEE_RUNS + 1)
    closeness = 2 * products[some] - products.diagonal()
    closeness[np.arange(len(some)), some] = -np.inf
    nearest, ranks = closeness.argmax(axis=1), _places_in_class(strata)
    is_next = (abs(ranks[nearest] - ranks[some]) == 1) & (strata[nearest] == strata[some])
    return bool(is_next.mean() - np.mean(2 / np.bincount(strata)[strata]) > _RUNS)


def stretches(strata: np.ndarray, n_stretches: int) -> np.ndarray:
    """Cut each class into consecutive parts, and number each sample by its part."""
    return _places_in_class(strata) * n_stretches // np.bincount(strata)[strata]


def _places_in_class(strata: np.ndarray) -> np.ndarray:
    sizes = np.bincount(strata)
    return np.argsort(np.argsort(strata, stable=True)) - (sizes.cumsum() - sizes)[strata]
