"""An honest score for a model that chooses its own settings."""

import time
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.metrics import accuracy_score
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils import _safe_indexing

from graphhaar.checks.arrays import sample_size
from graphhaar.inputs.signals import spread_sample
from graphhaar.learners import GaussianSVC
from graphhaar.models.blend.folds import check_groups, make_folds, spread_rows
from graphhaar.models.model import BlendModel
from graphhaar.models.readings.repeats import copies_of, fingerprints
from graphhaar.runtime.parallel import progress_bar

_PATIENCE = 180  # seconds
_ALPHAS = np.logspace(-3, 5, 17)
_BASELINE_SAMPLES = 80_000
_BASELINE_VALUES = 1 << 27
_SVR_SAMPLES = 5000  # scikit-learn's takes minutes past it


@dataclass(frozen=True, eq=False)
class Validation:
    """The model's score and each baseline's on every fold, by name; ``"graphhaar"`` is first."""

    metric: str
    scores: dict[str, np.ndarray]
    fold_sizes: np.ndarray

    @property
    def n_folds(self) -> int:
        return len(self.fold_sizes)

    @property
    def n_samples(self) -> int:
        return int(self.fold_sizes.sum())

    @property
    def means(self) -> dict[str, float]:
        """Over the folds, each weighted by its size."""
        return {k: float(np.average(v, weights=self.fold_sizes)) for k, v in self.scores.items()}

    @property
    def spreads(self) -> dict[str, float]:
        """The standard deviation over the folds."""
        return {name: float(scores.std()) for name, scores in self.scores.items()}

    @property
    def score(self) -> float:
        return self.means["graphhaar"]

    def __repr__(self) -> str:
        form = ">10.1%" if self.metric == "accuracy" else ">10.3f"
        lines = [f"{'':<20}{self.metric:>10}" + f"{'spread':>10}" * (self.n_folds > 1)]
        for name, mean in self.means.items():
            lines.append(
                f"{name:<20}{mean:{form}}" + f"{self.spreads[name]:{form}}" * (self.n_folds > 1)
            )
        return "\n".join(lines)


def validate(
    model: BlendModel, X: Any, y: Any, groups: Any = None, *, cv: Any = 5
) -> Validation | None:
    """Score all that ``model.fit`` does, its weighing too, beside two plain baselines.

    A model's own held-out score is optimistic, so here it is fitted anew without each fold. The
    baselines are ``StandardScaler`` followed by a Gaussian SVM, and by ridge with a tuned penalty.
    Folds are run from the last, until the next would end more than three minutes from the start.
    R² is measured against the variance of all of ``y``, since a fold's own may be none.
    ``model`` itself is left as it is.

    Parameters
    ----------
    model : HaarScatteringClassifier or HaarScatteringRegressor
    X, y, groups
        As for ``fit``.
    cv : int, splitter or iterable of splits, default=5
        A number of folds is stratified, not shuffled, and keeps groups or repeated samples whole.

    Returns
    -------
    Validation or None
        ``None`` if no fold leaves enough to train on.

    Examples
    --------
    >>> from graphhaar import HaarScatteringClassifier
    >>> X = np.random.default_rng(0).normal(size=(40, 3)) + np.repeat([[0], [9]], 20, axis=0)
    >>> validate(HaarScatteringClassifier(), X, np.repeat(["low", "high"], 20))
                          accuracy    spread
    graphhaar               100.0%      0.0%
    plain SVM               100.0%      0.0%
    plain ridge             100.0%      0.0%
    """
    if not isinstance(model, BlendModel):
        raise TypeError(
            "validate takes a HaarScatteringClassifier or a HaarScatteringRegressor, "
            f"got a {type(model).__name__}."
        )
    reader, cv = clone(model), 5 if cv is None else cv
    signals, _, _ = reader._read(X)
    targets, signals = reader._read_targets(y, len(signals)), np.asarray(signals)
    together = groups = check_groups(groups, len(signals))
    if groups is None and isinstance(cv, Integral):
        copies = copies_of(fingerprints(signals), spread_sample(signals))
        together = copies if len(np.unique(copies)) < 0.99 * len(copies) else None
    folds = make_folds(cv, targets, together)
    folds = [(train, test) for train, test in folds if len(train) > 1]
    if not folds:
        return None
    y = targets.labels if is_classifier(model) else np.asarray(y, dtype=np.float64)
    metric = accuracy_score if is_classifier(model) else partial(_r_squared, y)
    rows: list[dict[str, float]] = []
    start = time.monotonic()
    with progress_bar("Validating" if model.verbose else None, len(folds)) as advance:
        for train, test in reversed(folds):
            fitted = clone(model).set_params(
                cv=model.cv if isinstance(model.cv, Integral) else None
            )
            fitted.fit(_safe_indexing(X, train), y[train], _inner_groups(groups, train))
            answers = {"graphhaar": fitted.predict(_safe_indexing(X, test))}
            answers |= _baseline_answers(fitted, signals, y, targets.strata, train, test)
            rows.insert(0, {name: metric(y[test], each) for name, each in answers.items()})
            advance(1)
            if (time.monotonic() - start) * (1 + 1 / len(rows)) > _PATIENCE:
                break
    return Validation(
        "accuracy" if is_classifier(model) else "R²",
        {name: np.array([row[name] for row in rows]) for name in rows[0]},
        np.array([len(test) for _, test in folds[-len(rows) :]]),
    )


def _r_squared(y: np.ndarray, truth: np.ndarray, predictions: np.ndarray) -> float:
    """One fold's share: weighted by size, the folds' average is the R² of all predictions."""
    y = y.reshape(len(y), -1)
    errors = np.mean((truth - predictions.reshape(truth.shape)) ** 2, axis=0).reshape(-1)
    varies = np.ptp(y, axis=0) > 0
    return float(1 - np.mean(errors[varies] / y.var(axis=0)[varies])) if varies.any() else np.nan


def _baseline_answers(
    model: BlendModel,
    signals: np.ndarray,
    y: np.ndarray,
    strata: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
) -> dict[str, np.ndarray]:
    """They get the model's clean signals, so that gaps and unequal lengths are no obstacle."""
    clean = model.blend_.cleaning
    assert clean is not None
    most = min(_BASELINE_SAMPLES, max(_SVR_SAMPLES, _BASELINE_VALUES // sample_size(signals)))
    if is_classifier(model):
        svm, ridge = GaussianSVC(C=1.0, n_jobs=model.n_jobs), RidgeClassifierCV(_ALPHAS)
    else:
        svr = SVR() if y.ndim == 1 else MultiOutputRegressor(SVR())
        svm, ridge = TransformedTargetRegressor(svr, transformer=StandardScaler()), RidgeCV(_ALPHAS)
    answers = {}
    for name, learner in {"plain SVM": svm, "plain ridge": ridge}.items():
        n_rows = _SVR_SAMPLES if isinstance(learner, TransformedTargetRegressor) else most
        rows = train[spread_rows(strata[train], n_rows)]
        known, unseen = (clean(signals[each]).reshape(len(each), -1) for each in (rows, test))
        answers[name] = make_pipeline(StandardScaler(), learner).fit(known, y[rows]).predict(unseen)
    return answers


def _inner_groups(groups: np.ndarray | None, train: np.ndarray) -> np.ndarray | None:
    """The groups of a training fold, unless it has too few to hold one out."""
    return groups[train] if groups is not None and len(np.unique(groups[train])) > 1 else None
