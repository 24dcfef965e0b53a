"""An honest score for a model that chooses its own settings."""

from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score

from graphhaar.checks.arrays import sample_size
from graphhaar.checks.parameters import as_generator
from graphhaar.inputs.collections.read import holds_graphs
from graphhaar.inputs.containers import in_memory_table, take_samples
from graphhaar.learners import GaussianSVC
from graphhaar.models.blend import sizes
from graphhaar.models.blend.hold_out import HoldOut, check_groups
from graphhaar.models.blend.repeats import find_copies
from graphhaar.models.blend.targets import Targets
from graphhaar.models.collections import find_equal_graphs, plain_table
from graphhaar.models.model import BlendModel
from graphhaar.models.nodes.model import NodeModel
from graphhaar.models.nodes.validation import score_folds
from graphhaar.runtime.parallel import progress_bar
from graphhaar.scattering.transforms.collections.words import GraphWords

_ALPHAS = np.logspace(-3, 5, 17)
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
        columns = {self.metric: self.means}
        if self.n_folds > 1:
            columns["spread"] = self.spreads
        lines = [" " * 20 + "".join(f"{title:>10}" for title in columns)]
        for name in self.scores:
            cells = (f"{column[name]:{form}}" for column in columns.values())
            lines.append(f"{name:<20}" + "".join(cells))
        return "\n".join(lines)


def validate(
    model: BlendModel | NodeModel, X: Any, y: Any, groups: Any = None, *, cv: Any = 5
) -> Validation | None:
    """Score all that ``model.fit`` does, its weighing too, beside two plain baselines.

    A model's own held-out score is optimistic, so here it is fitted anew without each fold. The
    baselines are ``StandardScaler`` followed by a Gaussian SVM, and by ridge with a tuned penalty.
    Of a graph they see its size, and the mean of each attribute and of the structure at its nodes.
    R² is measured against the variance of all of ``y``, since a fold's own may be none.
    ``model`` itself is left as it is.

    Parameters
    ----------
    model : HaarScatteringClassifier, HaarScatteringRegressor, or one of nodes
        For nodes, the labels of a shuffled fold are hidden. The baselines are then the neighbours'
        mean label, and ridge on a node's own features.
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
    if isinstance(model, NodeModel):
        found = score_folds(model, X, y, groups, cv)
        return None if found is None else Validation(*found)
    if not isinstance(model, BlendModel):
        raise TypeError(
            "validate takes a HaarScatteringClassifier or a HaarScatteringRegressor, "
            f"got a {type(model).__name__}."
        )
    reader, X = clone(model), in_memory_table(X)
    if holds_graphs(X):
        X = signals = reader._read_training_graphs(X)
        words = GraphWords.draw(X, as_generator(0))
        copies = find_equal_graphs(X, words, model.n_jobs)
    else:
        signals = reader._read_input(X).signals
        copies = find_copies(signals, model.n_jobs)
    targets = reader._read_targets(y, np.ones(len(signals)))
    groups = check_groups(groups, len(signals))
    hold_out = HoldOut(targets, copies, groups)
    is_known = np.ones(len(signals), bool) if is_classifier(model) else targets.weights > 0
    folds = [
        (train, test[is_known[test]]) for train, test in hold_out.folds(5 if cv is None else cv)
    ]
    folds = [(train, test) for train, test in folds if is_known[train].sum() > 1 and len(test)]
    if not folds:
        return None
    y = targets.labels if is_classifier(model) else reader._known_targets(y, len(signals))
    metric = accuracy_score if is_classifier(model) else partial(_r_squared, y)
    inner_cv = model.cv if isinstance(model.cv, Integral) else None
    rows: list[dict[str, float]] = []
    with progress_bar("Validating" if model.verbose else None, len(folds)) as advance:
        for train, test in folds:
            fitted = clone(model).set_params(cv=inner_cv)
            fitted.fit(take_samples(X, train), y[train], _inner_groups(groups, train))
            answers = {"graphhaar": fitted.predict(take_samples(X, test))}
            answers |= _baseline_answers(fitted, X, y, targets, train[is_known[train]], test)
            rows.append({name: metric(y[test], each) for name, each in answers.items()})
            advance(1)
    return Validation(
        "accuracy" if is_classifier(model) else "R²",
        {name: np.array([row[name] for row in rows]) for name in rows[0]},
        np.array([len(test) for _, test in folds]),
    )


def _r_squared(y: np.ndarray, truth: np.ndarray, predictions: np.ndarray) -> float:
    """One fold's share: weighted by size, the folds' average is the R² of all predictions."""
    errors = (truth - predictions.reshape(truth.shape)) ** 2
    variances = np.nanvar(y, axis=0)
    is_scored = (np.nanmax(y, axis=0) > np.nanmin(y, axis=0)) & ~np.isnan(errors).all(axis=0)
    if not is_scored.any():
        return np.nan
    return float(1 - np.mean(np.nanmean(errors[:, is_scored], axis=0) / variances[is_scored]))


def _baseline_answers(
    model: BlendModel, X: Any, y: np.ndarray, targets: Targets, train: np.ndarray, test: np.ndarray
) -> dict[str, np.ndarray]:
    """They get the model's clean signals, so that gaps and unequal lengths are no obstacle."""
    # Imported here, so that loading a model does not wait for the baselines.
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.linear_model import RidgeClassifierCV, RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVR

    def table_of(rows: np.ndarray) -> np.ndarray:
        signals = model._read_new(take_samples(X, rows))
        if hasattr(model, "channels_"):
            return plain_table(model.channels_, signals)
        return model.blend_.cleaning(signals).signals.reshape(len(rows), -1)

    unseen = table_of(test)
    most = min(sizes.SVM, max(_SVR_SAMPLES, _BASELINE_VALUES // sample_size(unseen)))
    if is_classifier(model):
        svm, ridge = GaussianSVC(C=1.0, n_jobs=model.n_jobs), RidgeClassifierCV(_ALPHAS)
    else:
        svm = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
        ridge = RidgeCV(_ALPHAS)
    answers = {}
    for name, learner in {"plain SVM": svm, "plain ridge": ridge}.items():
        is_svr = learner is svm and not is_classifier(model)
        rows = train[targets.at(train).evenly(_SVR_SAMPLES if is_svr else most)]
        known, pipeline = table_of(rows), make_pipeline(StandardScaler(), learner)
        if is_classifier(model):
            answers[name] = pipeline.fit(known, y[rows]).predict(unseen)
            continue
        columns = []
        for column in y[rows].T:  # each target has gaps of its own
            has_it = ~np.isnan(column)
            columns.append(pipeline.fit(known[has_it], column[has_it]).predict(unseen))
        answers[name] = np.column_stack(columns)
    return answers


def _inner_groups(groups: np.ndarray | None, train: np.ndarray) -> np.ndarray | None:
    """The groups of a training fold, unless it has too few to hold one out."""
    return groups[train] if groups is not None and len(np.unique(groups[train])) > 1 else None
