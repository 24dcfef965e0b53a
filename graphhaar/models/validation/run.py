"""Fitting a model anew without each fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.validation import check_consistent_length, has_fit_parameter

from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.cleaning.cleaning import Cleaning
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.inputs.collections.read import holds_graphs
from graphhaar.inputs.containers import in_memory_table, take_samples
from graphhaar.learners.ridge.held_out import Fold
from graphhaar.models.blend.hold_out import HoldOut, check_groups
from graphhaar.models.blend.repeats import find_copies
from graphhaar.models.blend.spread import Spread
from graphhaar.models.classifier import HaarScatteringClassifier
from graphhaar.models.collections import find_equal_graphs, plain_table
from graphhaar.models.model import BlendModel
from graphhaar.models.nodes.model import NodeModel
from graphhaar.models.regressor import HaarScatteringRegressor
from graphhaar.models.validation import permutations
from graphhaar.models.validation.nodes import validate_nodes
from graphhaar.models.validation.result import Validation
from graphhaar.models.validation.scoring import answers_of, find_scorer, pooled
from graphhaar.runtime.parallel import progress_bar, single_threaded_blas
from graphhaar.scattering.transforms.collections.words import GraphWords


def validate(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    cv: Any = 5,
    scoring: Any = None,
    n_permutations: int = 0,
    random_state: Any = 0,
) -> Validation | None:
    """Score all that ``model.fit`` does, its weighing too, beside two plain baselines.

    A model's own held-out score is optimistic, so here it is fitted anew without each fold. The
    baselines are ``StandardScaler`` followed by a Gaussian SVM, and by ridge with a tuned penalty.
    Of a graph they see its size, and the mean of each attribute and of the structure at its nodes.
    Input that only a ``Pipeline`` can read, such as text, gets none. ``model`` is left as it is.

    Parameters
    ----------
    model : classifier or regressor
        Any of scikit-learn's kind, or a ``Pipeline``. Each step that takes ``groups`` gets them.
        For a model of nodes, the labels of a shuffled fold are hidden. The baselines are then the
        neighbours' mean label and ridge on a node's own features; it takes no permutations.
    X, y, groups
        As for ``fit``.
    cv : int, splitter or iterable of splits, default=5
        A number of folds is stratified, not shuffled, and keeps groups or repeated samples whole.
    scoring : str or callable, optional
        One of scikit-learn's scorers. By default accuracy, or R² against the variance of all of
        ``y``. If a fold lacks a class, or has a constant target, any other score is taken once, on
        the answers of all folds together. It sees only samples that have all their targets.
    n_permutations : int, default=0
        For a ``p_value`` against the hypothesis that ``y`` has nothing to do with ``X``.
    random_state : int, RandomState or None, default=0
        Of the permutations.

    Returns
    -------
    Validation or None
        ``None`` if no fold leaves enough to train on.

    Notes
    -----
    Targets are permuted within ``groups``, or between whole groups if each has only one target.
    Where consecutive samples resemble each other, as windows of a recording do, targets are shifted
    in time and mirrored at the end; only then is the test approximate. Repeats count as one sample.

    For graphhaar's classifier and regressor the statistic is not the score, and depends on neither
    ``scoring`` nor ``cv``. Every view and kernel that the model tries is made without the targets,
    on at most 1,000 random samples. Ridge on each, with the penalties 0.1 and 3, has a squared
    error on held-out groups or single samples. Each error is standardised over the
    permutations, and the statistic is the lowest. So every permutation chooses its own best view.

    For any other model the statistic is the score itself, and each permutation refits every fold.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 3)) + np.repeat([[0], [9]], 20, axis=0)
    >>> y = np.repeat(["low", "high"], 20)
    >>> validate(HaarScatteringClassifier(), X, y, n_permutations=999)
                          accuracy    spread
    graphhaar               100.0%      0.0%
    plain SVM               100.0%      0.0%
    plain ridge             100.0%      0.0%
    p = 0.001, from 999 permutations of the targets of 40 samples.
    """
    if isinstance(model, NodeModel):
        if n_permutations:
            raise ValueError(
                "A model of nodes takes no permutations: linked nodes are not exchangeable."
            )
        return validate_nodes(model, X, y, groups, cv, scoring)
    if not hasattr(model, "__sklearn_tags__") or not (is_classifier(model) or is_regressor(model)):
        raise TypeError(f"validate takes a classifier or regressor, got a {type(model).__name__}.")
    check_count("n_permutations", n_permutations, 0)
    random = as_generator(random_state)
    if not (cv is None or isinstance(cv, Integral) or hasattr(cv, "split")):
        cv = list(cv)  # it may be needed again
    task = _Task.read(model, in_memory_table(X), y, groups, 5 if cv is None else cv, scoring)
    result = task.score(with_baselines=task.samples is not None)
    if result is None or not n_permutations:
        return result
    p_value, exchange = task.permute(n_permutations, random)
    return replace(result, p_value=p_value, permuted=exchange.describe(n_permutations))


@dataclass(frozen=True, eq=False)
class _Task:
    model: Any
    reader: Any  # an unfitted copy of the model, or a default one of ours if it is not ours
    X: Any
    samples: Any  # what the reader made of X: graphs, a reading of signals, or None
    y: np.ndarray
    hold_out: HoldOut
    cv: Any
    scoring: Any

    @classmethod
    def read(cls, model: Any, X: Any, y: Any, groups: Any, cv: Any, scoring: Any) -> "_Task":
        is_ours = isinstance(model, BlendModel)
        kind = HaarScatteringClassifier if is_classifier(model) else HaarScatteringRegressor
        reader, samples = clone(model) if is_ours else kind(), None
        if holds_graphs(X):
            samples = reader._read_training_graphs(X)
            copies = find_equal_graphs(samples, _words(samples), reader.n_jobs)
            X = samples if is_ours else X
        else:
            try:
                samples = reader._read_input(X)
                copies = find_copies(samples.signals, reader.n_jobs)
            except (TypeError, ValueError):  # another model may read text, or a sparse table
                if is_ours:
                    raise
                check_consistent_length(X, y)
                copies = np.arange(len(y))
        targets = reader._read_targets(y, np.ones(len(copies)))
        if is_classifier(model):
            values = targets.labels
        else:
            values = reader._known_targets(y, len(copies)).reshape(-1, *reader.target_mean_.shape)
        hold_out = HoldOut(targets, copies, check_groups(groups, len(copies)))
        return cls(model, reader, X, samples, values, hold_out, cv, scoring)

    def score(self, with_baselines: bool) -> Validation | None:
        y, classes = self.y, self.hold_out.targets.classes
        metric, scorer = find_scorer(self.scoring, y, classes is not None)
        if not (folds := self._folds()):
            return None
        # Accuracy and our R² are means over samples, so any fold can be scored alone.
        is_pooled = self.scoring not in (None, "accuracy") and not all(map(self._is_whole, folds))
        found: dict[str, list] = {}
        with progress_bar("Validating" if self.reader.verbose else None, len(folds)) as advance:
            for train, test in folds:
                for name, (fitted, unseen) in self._fit(train, test, with_baselines).items():
                    if is_pooled:
                        found.setdefault(name, []).append(answers_of(fitted, unseen, classes))
                    else:
                        found.setdefault(name, []).append(scorer(fitted, unseen, y[test]))
                advance(1)
        if is_pooled:
            rows = np.concatenate([test for _, test in folds])
            unseen = take_samples(self.X, rows)
            found = {k: [scorer(pooled(v, classes), unseen, y[rows])] for k, v in found.items()}
        scores = {name: np.array(each, np.float64) for name, each in found.items()}
        return Validation(metric, scores, np.array([len(test) for _, test in folds]), is_pooled)

    def _folds(self) -> list[Fold]:
        targets = self.hold_out.targets
        is_known = is_scored = targets.weights > 0
        if self.scoring is not None and targets.classes is None:
            is_scored = ~np.isnan(targets.values).any(axis=1)
        folds = [(a[is_known[a]], b[is_scored[b]]) for a, b in self.hold_out.folds(self.cv)]
        return [(train, test) for train, test in folds if len(train) > 1 and len(test)]

    def _is_whole(self, fold: Fold) -> bool:
        """Whether both sides have every class, or the scored targets vary."""
        targets = self.hold_out.targets
        if targets.classes is None:
            return bool(np.ptp(targets.values[fold[1]], axis=0).all())
        return all(len(np.unique(targets.values[rows])) == targets.n_columns for rows in fold)

    def _fit(self, train: np.ndarray, test: np.ndarray, with_baselines: bool) -> dict[str, tuple]:
        """By name, each fitted model and the held-out samples as it takes them."""
        fitted, groups = clone(self.model), self.hold_out.groups
        groups, extras = None if groups is None else groups[train], {}
        for prefix, step in _steps(fitted):
            if isinstance(step, BlendModel) and not isinstance(step.cv, Integral):
                step.set_params(cv=None)  # splits of all the samples do not fit some of them
            if groups is not None and np.ptp(groups) and _takes_groups(step):
                extras[prefix + "groups"] = groups
        with config_context(enable_metadata_routing=False):
            fitted.fit(take_samples(self.X, train), self.y[train], **extras)
        name = "graphhaar" if isinstance(step, BlendModel) else type(step).__name__  # the last
        models = {name: (fitted, take_samples(self.X, test))}
        if with_baselines:
            # Imported here, so that loading a model does not wait for them.
            from graphhaar.models.validation.baselines import fit_baselines

            table_of, targets = self._plain(train, fitted), self.hold_out.targets
            unseen = table_of(test)
            baselines = fit_baselines(table_of, self.y, targets, train, self.reader.n_jobs)
            models |= {name: (each, unseen) for name, each in baselines.items()}
        return models

    def _plain(self, train: np.ndarray, fitted: Any = None) -> Any:
        """A function from rows to their clean signals, in which gaps are no obstacle."""
        samples, is_ours = self.samples, isinstance(fitted, BlendModel)
        if isinstance(samples, GraphBatch):
            channels = fitted.channels_ if is_ours else _words(samples[train]).channels
            return lambda rows: plain_table(channels, channels.read(samples[rows]))
        if is_ours:
            clean = fitted.blend_.cleaning
            return lambda rows: _flat(clean(fitted._read_new(take_samples(self.X, rows))))
        kinds = np.zeros(len(train), np.intp)
        clean = Cleaning.learn(samples.signals[train], samples.graph, kinds, None)[0]
        return lambda rows: _flat(clean(np.asarray(samples.signals[rows])))

    def permute(self, n_permutations: int, random: Any) -> tuple[float, permutations.Exchange]:
        hold_out, targets = self.hold_out, self.hold_out.targets
        known = np.flatnonzero(targets.weights)
        rows = np.sort(known[np.unique(hold_out.copies[known], return_index=True)[1]])
        some = np.sort(random.permutation(rows)[: permutations.MOST_SAMPLES])
        if isinstance(self.model, BlendModel):
            with single_threaded_blas():
                return permutations.permute_on_kernels(
                    self.reader, self.samples, hold_out, some, n_permutations, random
                )
        products = []
        if self.samples is not None and not isinstance(self.samples, GraphBatch):
            table = self._plain(some)(some)
            table = Spread.of(table)(table)
            products = [table @ table.T]
        shifts = permutations.find_exchange(hold_out, some, products).shifts
        exchange = permutations.find_exchange(hold_out, rows, [])._replace(shifts=shifts)
        orders = [rows, *(rows[exchange.draw(random)] for _ in range(n_permutations))]
        scores = [self._score_with(rows, order) for order in orders]
        return permutations.p_value(np.array(scores)), exchange

    def _score_with(self, rows: np.ndarray, donors: np.ndarray) -> float:
        """When ``rows`` and their copies have the targets of ``donors``. Folds are made anew."""
        targets, copies = self.hold_out.targets, self.hold_out.copies
        by_copy = np.zeros(copies.max() + 1, np.intp)
        by_copy[copies[rows]] = donors
        order = np.where(targets.weights > 0, by_copy[copies], np.arange(len(copies)))
        targets = targets.at(order)
        task = replace(self, y=self.y[order], hold_out=replace(self.hold_out, targets=targets))
        result = task.score(with_baselines=False)
        return np.nan if result is None else result.score


def _words(graphs: GraphBatch) -> GraphWords:
    return GraphWords.draw(graphs, as_generator(0))


def _flat(readings: Any) -> np.ndarray:
    return readings.signals.reshape(len(readings), -1)


def _steps(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Those of a pipeline, each after the prefix by which arguments of ``fit`` reach it."""
    if hasattr(model, "steps"):
        for name, step in model.steps:
            yield from _steps(step, f"{prefix}{name}__")
    elif hasattr(model, "fit"):  # not "passthrough"
        yield prefix, model


def _takes_groups(model: Any) -> bool:
    """A search, such as ``GridSearchCV``, takes them for its splitter."""
    splitter = type(getattr(model, "cv", None)).__name__
    return has_fit_parameter(model, "groups") or "Group" in splitter
