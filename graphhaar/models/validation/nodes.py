"""Validation on one graph: every node stays, and the labels of each fold are hidden in turn."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from graphhaar.inputs.nodes import by_node, read_nodes
from graphhaar.models.blend.hold_out import HoldOut, check_groups
from graphhaar.models.nodes.fitting import fit_ridge
from graphhaar.models.nodes.model import NodeModel
from graphhaar.models.validation.result import Validation
from graphhaar.models.validation.scoring import answers_of, find_scorer, pooled
from graphhaar.views.nodes.features import NodeFeatures


def validate_nodes(
    model: NodeModel, X: Any, y: Any, groups: Any, cv: Any, scoring: Any
) -> Validation | None:
    """A scorer's samples are the places of the held-out nodes."""
    reader = clone(model)
    graph, X = read_nodes(model.graph, X)
    y = by_node(y, graph, X)
    nodes = np.random.default_rng(0).permutation(reader._labelled(y))
    targets = reader._learn_targets(y[nodes], np.ones(len(nodes)))
    if groups is not None:
        groups = check_groups(by_node(groups, graph, X, "groups")[nodes], len(nodes))
    if not isinstance(cv, Integral | None) and not hasattr(cv, "split"):  # they number all nodes
        cv = [[np.flatnonzero(np.isin(nodes, side)) for side in fold] for fold in cv]
    folds = HoldOut(targets, np.arange(len(nodes)), groups).folds(5 if cv is None else cv)
    if not (folds := [(train, test) for train, test in folds if len(train) > 1 and len(test)]):
        return None

    classes = targets.classes
    truth = y[nodes].astype(float) if classes is None else targets.labels
    metric, scorer = find_scorer(scoring, truth, is_classifier(model))
    features, adjacency = NodeFeatures.learn(X), graph.adjacency()[nodes][:, nodes]
    channels = [each[nodes] for each in features.channels(features.table(X))]
    answers: dict[str, list[dict[str, np.ndarray]]] = {}
    for train, test in folds:
        shown, known = np.full(len(y), None), targets.at(train)
        shown[nodes[train]] = truth[train]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # given above
            own = answers_of(clone(model).set_params(graph=graph).fit(X, shown), X, classes)
        found = {"graphhaar": {method: each[nodes[test]] for method, each in own.items()}}
        edges = adjacency[test][:, train]
        strengths = edges.sum(axis=1)[:, None]
        vote = edges @ known.matrix() / np.where(strengths > 0, strengths, 1)
        found["neighbours' mean"] = _as_answers(np.where(strengths > 0, vote, known.mean()), reader)
        if channels:
            table = np.hstack(channels)
            ridge = fit_ridge(table[train], known, 1)
            found["plain ridge"] = _as_answers(ridge.scores(table[test]), reader)
        for name, each in found.items():
            answers.setdefault(name, []).append(each)

    # Accuracy and our R² are means over nodes, so any fold can be scored alone.
    tests = [test for _, test in folds]
    fewest_values = 2 if classes is None else len(classes)
    is_whole = all(len(np.unique(truth[test])) >= fewest_values for test in tests)
    is_pooled = scoring not in (None, "accuracy") and not is_whole

    def score(found: list[dict[str, np.ndarray]], rows: np.ndarray) -> float:
        return scorer(pooled(found, classes), nodes[rows], truth[rows])

    scores = {}
    for name, by_fold in answers.items():
        if is_pooled:
            scores[name] = np.array([score(by_fold, np.concatenate(tests))])
        else:
            scores[name] = np.array([score([a], b) for a, b in zip(by_fold, tests, strict=True)])
    return Validation(metric, scores, np.array(list(map(len, tests))), is_pooled)


def _as_answers(scores: np.ndarray, reader: Any) -> dict[str, np.ndarray]:
    """A baseline's scores are standardised targets, or about twice each probability less 1."""
    if not is_classifier(reader):
        return {"predict": scores[:, 0] * reader.target_scale_ + reader.target_mean_}
    shares = np.maximum(scores + 1, np.finfo(float).eps)
    return {
        "predict": reader.classes_[scores.argmax(axis=1)],
        "predict_proba": shares / shares.sum(axis=1, keepdims=True),
    }
