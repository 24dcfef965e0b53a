"""The classifier that joins the stages."""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from graphhaar.estimator import SignalsMixin
from graphhaar.fitting import all_or_nothing
from graphhaar.learners.labels import class_weights, encode_labels
from graphhaar.learners.svm.estimator import GaussianSVC, check_sample_limit
from graphhaar.models.candidates import BASELINE, Candidate, Candidates
from graphhaar.models.head import Spread, select
from graphhaar.models.search import Race, make_folds, search_rows
from graphhaar.models.trials import Trials
from graphhaar.parameters import check_count
from graphhaar.runtime.parallel import progress_bar, slices
from graphhaar.scattering.transforms.transformer import ScatteringTransformer, column_table
from graphhaar.signals import spread_sample

if TYPE_CHECKING:
    import pandas as pd

_SEARCH_SAMPLES = 2500
_SEARCH_VALUES = 1 << 24
_PREDICTED_VALUES = 1 << 24  # inputs of the SVM that are held at once


class HaarScatteringClassifier(SignalsMixin, ClassifierMixin, BaseEstimator):
    """Classify signals on a graph, known or not: scatter, select features, and fit an SVM.

    Whatever is ``"auto"`` is chosen by cross-validation on the training data, or on 2,500 of its
    samples. Candidates are listed from the plainest up, starting with ``StandardScaler`` and
    ``SVC()``; the first that the best does not beat by a standard error is taken.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
        Column ``i`` is ``list(graph)[i]``; a DataFrame is aligned by name. Without a graph, the
        geometry is learned from the signals.
    scattering : "auto", None or a scattering transformer, default="auto"
        ``"auto"`` tries none, :class:`PooledHaarScattering` if the nodes can be laid out, and
        :class:`HaarScattering`.
    n_components : int, None or "auto", default="auto"
        How many features :class:`OrthogonalLeastSquares` keeps; ``None`` skips it. ``"auto"``
        skips it on small data, where it also tries the signals beside their scattering.
    standardize : bool or "auto", default="auto"
        Scale each node to unit variance first.
    C : float or "auto", default="auto"
    gamma : float or "auto", default="auto"
        Of :class:`GaussianSVC`, whose input has unit mean square norm; ``"auto"`` is 1.
    cv : int, splitter or iterable of splits, optional
        By default five stratified folds, not shuffled, that keep ``groups`` whole.
    normalize : bool or "auto", default="auto"
        Scale each sample's features to unit norm, rather than all by one factor.
    class_weight : dict or "balanced", optional
        Weights the SVM, and the accuracy by which candidates are compared.
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False

    Attributes
    ----------
    classes_ : ndarray
    scattering_ : transformer or None
        The chosen one, fitted to the rescaled signals.
    ols_ : OrthogonalLeastSquares or None
    svm_ : GaussianSVC
    cv_results_ : dict of lists
        A row for each candidate, the baseline first: its settings, ``mean_test_score``, and
        ``n_folds``, which is small for one that fell far behind. Nothing is scored if there
        is nothing to choose. The winner's score is a little optimistic, as in any search.
    best_index_ : int
        The chosen row of ``cv_results_``.

    Examples
    --------
    >>> from graphhaar import Ring
    >>> ring = Ring(32)
    >>> smooth = ring.sample_gaussian(100, correlation=(1, 0.45), random_state=1)
    >>> rough = ring.sample_gaussian(100, correlation=(1, -0.45), random_state=2)
    >>> X, y = np.vstack([smooth, rough]), np.repeat(["smooth", "rough"], 100)
    >>> model = HaarScatteringClassifier(ring).fit(X[::2], y[::2])
    >>> type(model.scattering_).__name__
    'PooledHaarScattering'
    >>> model.score(X[1::2], y[1::2]) > 0.95
    True
    """

    def __init__(
        self,
        graph: Any = None,
        scattering: Any = "auto",
        n_components: Any = "auto",
        standardize: bool | str = "auto",
        C: float | str = "auto",
        gamma: float | str = "auto",
        cv: Any = None,
        *,
        normalize: bool | str = "auto",
        class_weight: dict | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.scattering = scattering
        self.n_components = n_components
        self.standardize = standardize
        self.C = C
        self.gamma = gamma
        self.cv = cv
        self.normalize = normalize
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose a pipeline and train it. Samples with the same ``groups`` share a fold."""
        self._check_parameters()
        own_graph = getattr(self.scattering, "graph", None)
        signals, graph = self._fit_signals(X, self.graph if own_graph is None else own_graph)
        self.classes_, codes = encode_labels(y, len(signals))
        check_sample_limit(len(signals))

        source = Candidates(self, signals, graph)
        best = self._choose(source, signals, codes, groups)
        labels = self.classes_[codes]
        self.features_ = source.features(best, signals)
        if best.with_signal:
            self.features_ = self.features_.with_signal(spread_sample(signals))
        blocks = self.features_.blocks(signals)
        self.ols_, table = select(blocks, labels, best.n_components, self.n_jobs, self.verbose)
        self.spread_ = Spread.of(table, best.normalize)
        self.svm_ = GaussianSVC(
            best.C,
            best.gamma,
            class_weight=self.class_weight,
            break_ties=True,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        self.svm_.fit(self.spread_(table, in_place=True), labels).set_params(verbose=False)
        return self

    def _check_parameters(self) -> None:
        is_transformer = isinstance(self.scattering, ScatteringTransformer)
        if not is_transformer and self.scattering not in ("auto", None):
            raise ValueError(
                "scattering must be 'auto', None, or an instance of HaarScattering, "
                f"FreeHaarScattering or PooledHaarScattering; got {self.scattering!r}."
            )
        if self.n_components not in ("auto", None):
            check_count("n_components", self.n_components, 1)
        for name in "standardize", "normalize":
            if (value := getattr(self, name)) not in ("auto", True, False):
                raise ValueError(f"{name} must be 'auto', True or False, got {value!r}.")

    def _choose(
        self, source: Candidates, signals: np.ndarray, codes: np.ndarray, groups: Any
    ) -> Candidate:
        allowed = list(source)
        candidates = [BASELINE, *(each for each in allowed if each != BASELINE)]
        race = Race(
            eligible=[each in allowed for each in candidates],
            protected=[each == BASELINE for each in candidates],
        )
        if len(allowed) > 1:
            rows = search_rows(codes, min(_SEARCH_SAMPLES, _SEARCH_VALUES // signals[0].size))
            folds = make_folds(self.cv, self.classes_[codes], groups, rows)
            weights = class_weights(self.class_weight, self.classes_, codes)
            trials = Trials(source, candidates, signals[rows], codes[rows], weights, self.n_jobs)
            progress = "Comparing candidates" if self.verbose else None
            race.run(folds, trials, weights[codes[rows]], progress)

        self.best_index_ = race.winner
        self.cv_results_: dict[str, list] = {
            **{f.name: [getattr(each, f.name) for each in candidates] for f in fields(Candidate)},
            "scattering": [repr(each.scattering) for each in candidates],
            "mean_test_score": race.scores.tolist(),
            "n_folds": race.n_folds.tolist(),
        }
        return candidates[self.best_index_]

    @property
    def scattering_(self) -> ScatteringTransformer | None:
        return self.features_.scattering

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each signal."""
        return self._in_blocks(self._fitted_signals(X), self.svm_.predict)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each signal and class, or for the second class of two."""
        return self._in_blocks(self._fitted_signals(X), self.svm_.decision_function)

    def _in_blocks(self, signals: np.ndarray, answer: Callable[..., np.ndarray]) -> np.ndarray:
        parts = slices(len(signals), max(16, _PREDICTED_VALUES // self.svm_.n_features_in_))
        answers = []
        with progress_bar("Predicting" if self.verbose else None, len(signals)) as advance:
            for rows in parts:
                table = self.features_.blocks(signals[rows], self.ols_).gather(n_jobs=self.n_jobs)
                answers.append(answer(self.spread_(table, in_place=True)))
                advance(len(table))
        return np.concatenate(answers)

    def feature_table(self) -> "pd.DataFrame":
        """Describe each feature that reaches the SVM, as the transformers' ``feature_table`` does.

        After selection, ``serves`` is the class for which a feature was picked.
        """
        check_is_fitted(self)
        table = column_table(self.features_.describe_columns())
        if self.ols_ is None:
            return table
        return table.iloc[self.ols_.selected_].assign(serves=self.ols_.selected_classes_)
