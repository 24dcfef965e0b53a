"""Validation on one graph: every node stays, and the labels of each fold are hidden in turn."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from graphhaar.inputs.nodes import by_node, read_nodes
from graphhaar.models.blend.hold_out import HoldOut, check_groups
from graphhaar.models.blend.targets import Targets
from graphhaar.models.nodes.fitting import fit_ridge
from graphhaar.models.nodes.model import NodeModel
from graphhaar.views.nodes.features import NodeFeatures


def score_folds(
    model: NodeModel, X: Any, y: Any, groups: Any, cv: Any
) -> tuple[str, dict[str, np.ndarray], np.ndarray] | None:
    """The metric, each method's scores, and the sizes of the folds."""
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
    if not (folds := [(train, test) for train, test in folds if len(train) > 1]):
        return None

    features, adjacency = NodeFeatures.learn(X), graph.adjacency()[nodes][:, nodes]
    channels = [each[nodes] for each in features.channels(features.table(X))]
    scores: dict[str, list[float]] = {}
    for train, test in folds:
        shown, known = np.full(len(y), None), targets.at(train)
        shown[nodes[train]] = y[nodes[train]]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # given above
            predicted = clone(model).set_params(graph=graph).fit(X, shown).predict(X)[nodes[test]]
        edges = adjacency[test][:, train]
        strengths = edges.sum(axis=1)[:, None]
        vote = edges @ known.matrix() / np.where(strengths > 0, strengths, 1)
        answers = {
            "graphhaar": reader._as_rows(predicted),
            "neighbours' mean": np.where(strengths > 0, vote, known.mean()),
        }
        if channels:
            own = np.hstack(channels)
            answers["plain ridge"] = fit_ridge(own[train], known, 1).scores(own[test])
        for name, each in answers.items():
            scores.setdefault(name, []).append(_score(targets.at(test), each))
    metric = "R²" if targets.classes is None else "accuracy"
    sizes = np.array([len(test) for _, test in folds])
    return metric, {name: np.array(each) for name, each in scores.items()}, sizes


def _score(truth: Targets, answers: np.ndarray) -> float:
    """R² is against the variance of all targets, which is 1."""
    if truth.classes is None:
        return float(1 - np.mean((truth.values - answers) ** 2))
    return truth.score(answers)
