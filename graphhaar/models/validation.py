"""An honest score for a classifier that chooses its own settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from graphhaar.learners.labels import encode_labels
from graphhaar.models.classifier import HaarScatteringClassifier
from graphhaar.models.search import make_folds
from graphhaar.runtime.parallel import progress_bar

# Past either of these, fitting again for every fold takes longer than anyone wants to wait.
_FEW_SAMPLES = 5000
_FEW_VALUES = 1_000_000


@dataclass(frozen=True)
class Validation:
    """The share of ``n_samples`` held-out samples, from ``n_folds`` folds, that each got right."""

    accuracy: float
    baseline_accuracy: float
    n_samples: int
    n_folds: int


def validate(
    model: HaarScatteringClassifier, X: Any, y: Any, groups: Any = None
) -> Validation | None:
    """Score all that ``model.fit`` does, its search too, beside ``StandardScaler`` and ``SVC()``.

    The best score of a search is optimistic, so here the search runs again without each of five
    stratified folds, which are not shuffled and keep ``groups`` whole. Past 5,000 samples or a
    million values, only the last fold is held out. ``model`` itself is left as it is.

    Returns
    -------
    Validation or None
        ``None`` if no fold leaves two classes to train on.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 3)) + np.repeat([[0], [9]], 20, axis=0)
    >>> validate(HaarScatteringClassifier(scattering=None), X, np.repeat(["low", "high"], 20))
    Validation(accuracy=1.0, baseline_accuracy=1.0, n_samples=40, n_folds=5)
    """
    _, codes = encode_labels(y, len(X))
    labels = np.ravel(y)
    folds = make_folds(None, codes, groups, np.arange(len(codes)))
    if not folds:
        return None
    if len(codes) > _FEW_SAMPLES or np.size(X) > _FEW_VALUES:
        folds = folds[-1:]
    baseline = HaarScatteringClassifier(
        model.graph, None, None, standardize=True, C=1.0, n_jobs=model.n_jobs, verbose=model.verbose
    )
    n_right = np.zeros(2)
    with progress_bar("Validating" if model.verbose else None, len(folds)) as advance:
        for train, test in folds:
            known, unseen = _safe_indexing(X, train), _safe_indexing(X, test)
            for index, each in enumerate([model, baseline]):
                fitted = clone(each).fit(known, labels[train], _inner_groups(groups, train))
                n_right[index] += np.sum(fitted.predict(unseen) == labels[test])
            advance(1)
    n_samples = sum(len(test) for _, test in folds)
    accuracy, baseline_accuracy = (n_right / n_samples).tolist()
    return Validation(accuracy, baseline_accuracy, n_samples, len(folds))


def _inner_groups(groups: Any, train: np.ndarray) -> np.ndarray | None:
    """The groups of a training fold, unless it has too few to hold one out."""
    kept = None if groups is None else np.asarray(groups)[train]
    return kept if kept is not None and len(np.unique(kept)) > 1 else None
