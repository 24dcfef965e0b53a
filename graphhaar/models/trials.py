"""Scoring candidates on a fold, with every stage that they share computed once."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from graphhaar.learners.ols.estimator import OrthogonalLeastSquares
from graphhaar.learners.svm.estimator import GaussianSVC
from graphhaar.models.candidates import Candidate, Candidates
from graphhaar.models.features import Features
from graphhaar.models.head import Spread, usual_components
from graphhaar.models.search import Fold


class Trials:
    """The unsupervised stages see all the samples, and no labels; OLS and the SVM see a fold."""

    def __init__(
        self,
        source: Candidates,
        candidates: Sequence[Candidate],
        signals: np.ndarray,
        codes: np.ndarray,
        class_weights: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        self._source, self._candidates, self._n_jobs = source, candidates, n_jobs
        self._signals, self._codes, self._class_weights = signals, codes, class_weights
        self._features: dict[tuple, Features] = {}
        self._tables: dict[tuple, np.ndarray] = {}

    def __call__(self, fold: Fold, running: np.ndarray) -> np.ndarray:
        """For each running candidate, which of the fold's validation samples it gets right."""
        candidates = [self._candidates[index] for index in running]
        wanted = {_feature_settings(each) for each in candidates}
        self._tables = {key: table for key, table in self._tables.items() if key in wanted}
        hits = []
        for _, group in groupby(candidates, lambda c: (_feature_settings(c), c.n_components)):
            alike = list(group)
            train, test = self._selected(alike[0], fold)
            hits += [self._hits(each, train, test, fold) for each in alike]
        return np.array(hits)

    def _table(self, candidate: Candidate) -> np.ndarray:
        key = _feature_settings(candidate)
        if key not in self._tables:
            if key[:2] not in self._features:
                self._features[key[:2]] = self._source.features(candidate, self._signals)
            features = self._features[key[:2]]
            if candidate.with_signal:
                features = features.with_signal(self._signals)
            self._tables[key] = features.blocks(self._signals).gather(n_jobs=self._n_jobs)
        return self._tables[key]

    def _selected(self, candidate: Candidate, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
        table, codes = self._table(candidate), self._codes[fold[0]]
        train, test = table[fold[0]], table[fold[1]]
        if candidate.n_components is None or not self._source.can_judge_selection(len(table)):
            return train, test
        if not np.ptp(train, axis=0).any():
            return train, test
        # A fold is smaller than the whole training set, and bears fewer features.
        usual = usual_components(len(train), len(self._class_weights))
        ols = OrthogonalLeastSquares(min(candidate.n_components, usual), n_jobs=self._n_jobs)
        ols.set_output(transform="default").fit(train, codes)
        return ols.transform(train), ols.transform(test)

    def _hits(
        self, candidate: Candidate, train: np.ndarray, test: np.ndarray, fold: Fold
    ) -> np.ndarray:
        codes, spread = self._codes[fold[0]], Spread.of(train, candidate.normalize)
        weights = {code: self._class_weights[code] for code in np.unique(codes)}
        svm = GaussianSVC(candidate.C, candidate.gamma, class_weight=weights, n_jobs=self._n_jobs)
        return svm.fit(spread(train), codes).predict(spread(test)) == self._codes[fold[1]]


def _feature_settings(candidate: Candidate) -> tuple:
    return candidate.scattering, candidate.standardize, candidate.with_signal
