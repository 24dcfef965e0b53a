"""Two blends: one of features and edges alone, and one that also reads the known labels.

The labelled nodes are dealt into parts. A node's row shows only labels of other parts, and no row
shows a label that is being held out. Taking out just a node's own label would not do: its
neighbours' rows would give it away.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphhaar.learners.ridge.kernels import LINEAR, LinearRidge
from graphhaar.learners.trees.boosting import boost
from graphhaar.learners.trees.forest import grow_forest
from graphhaar.learners.trees.trees import Trees
from graphhaar.models.blend import sizes
from graphhaar.models.blend.fitting import Fitted, Round, as_probabilities, blend_of, fit_blend
from graphhaar.models.blend.hold_out import HoldOut
from graphhaar.models.blend.members import Member, Outcome
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.scattering.neighbors.step import Neighbors
from graphhaar.views.nodes.implied import Implied
from graphhaar.views.nodes.labels import RANGES, Diffusion
from graphhaar.views.nodes.table import NodeTable, NodeView
from graphhaar.views.view import Candidate

_FOLDS, _PARTS = 5, 10
_FIRMNESS = 32.0  # held-out nodes that the priors count for
_MOST_VALUES = 1 << 25  # in the table of a member that reads labels; past it, it takes some nodes
_TREES, _FEWEST_ROUNDS = 50, 30
_FEWEST_FOR_A_FOREST = 200  # labelled nodes
_RATE_TIMES_ROUNDS = 7.0
_TELLING_NOISE, _TELLING_SHARE = 0.25, 0.1
_LABELLED_TO_TELL = 0.25  # of the nodes; among fewer, that noise cannot be measured
_SIDE_BY_SIDE = 16  # columns that descend at once, which fill a vector
_WALK_TOGETHER = 32  # columns of labels; a walk costs by the edge more than by the column
_PENALTIES = np.logspace(-2, 4, 7)


@dataclass(frozen=True, eq=False)
class Labelled:
    """The nodes that are learned from."""

    graph: Neighbors
    nodes: np.ndarray
    targets: Targets
    table: NodeTable
    rows: np.ndarray
    channels: Any  # of all nodes, or None if they are too many to have been kept as they are
    n_jobs: int | None

    @property
    def centred(self) -> np.ndarray:
        return self.targets.matrix() - self.targets.mean()


def fit_blends(
    data: Labelled, diffusion: Diffusion, implied: Implied | None, random: np.random.Generator
) -> tuple[Fitted, Fitted]:
    """The blend without labels, and the one with them."""
    targets, numbers = data.targets, np.arange(len(data.targets))
    parts = np.empty(len(targets), np.intp)
    parts[np.lexsort((random.random(len(targets)), targets.strata))] = numbers % _PARTS
    folds = [(numbers[parts % _FOLDS != n], numbers[parts % _FOLDS == n]) for n in range(_FOLDS)]
    is_large = len(targets) > sizes.TRIED
    hold_out = HoldOut(targets, numbers, given=folds if is_large else None, may_overlap=False)
    samples = TrainingSet(data.rows, hold_out, data.table, data.table.width, data.n_jobs, False)
    blind = fit_blend(samples, list(data.table.candidates()), firmness=_FIRMNESS)

    # Only some of the nodes that the first blend held out are held out again.
    first, scored = blind.last, blind.last.outcomes[0].rows
    tests = [test for _, fold in folds if len(test := np.intersect1d(fold, scored))]
    tests = tests[: np.searchsorted(np.cumsum(list(map(len, tests))), sizes.SCORED // 2) + 1]
    scored = np.sort(np.concatenate([scored[:0], *tests]))
    kept = [i for i, origin in enumerate(first.origins) if blind.weights[origin] > 0]
    outcomes = [
        each._replace(rows=scored, held_out=each.held_out[np.searchsorted(each.rows, scored)])
        for each in (first.outcomes[i] for i in kept)
    ]
    if _FEWEST_FOR_A_FOREST <= len(targets) <= sizes.TRIED:
        view = data.table.neighbourhoods
        trees, held_out = grow_forest(view(data.rows), targets.matrix(), targets.weights)
        member = Member(view, None, None, trees)
        outcomes.append(Outcome(Candidate(view, LINEAR, 0.5), member, scored, held_out[scored]))
    tried, fit_on_all = _read_labels(data, diffusion, implied, parts, tests)
    n_fitted = len(outcomes)
    outcomes += tried
    if targets.classes is not None:
        outcomes = [e if e.member.curve else as_probabilities(e, targets) for e in outcomes]
    priors = [blind.weights[first.origins[i]] * bool(data.table.n_channels) for i in kept]
    priors += [each.candidate.prior for each in outcomes[len(kept) :]]

    def weighed() -> Fitted:
        last = Round(outcomes, list(range(len(outcomes))), hold_out, "folds of the labelled nodes")
        return blend_of(data.table, last, last, np.array(priors)[:, None], _FIRMNESS)

    # Only the members that earn a weight are worth a fit on all labels.
    earning = np.flatnonzero(weighed().weights[n_fitted:])
    for place, member in zip(n_fitted + earning, fit_on_all(earning), strict=True):
        member = replace(member, curve=outcomes[place].member.curve)
        outcomes[place] = outcomes[place]._replace(member=member)
    return blind, weighed()


def learn_implied(data: Labelled) -> Implied | None:
    """``None`` unless the features of many nodes all but settle their neighbours' mean label."""
    fewest = max(sizes.TRIED, _LABELLED_TO_TELL * data.graph.n_nodes)
    if data.channels is None or len(data.nodes) <= fewest:
        return None
    implied = Implied.learn(data.graph, data.channels, data.nodes, data.centred)
    is_telling = implied.noise.scores(data.channels) < _TELLING_NOISE
    return implied if is_telling.mean() > _TELLING_SHARE else None


def _implied_columns(data: Labelled, parts: np.ndarray, fold: int) -> np.ndarray:
    """They are not linear in the labels, so each part takes a descent of its own."""
    graph, labels, is_in = data.graph, data.centred, parts % _FOLDS != fold
    implied = Implied.learn(graph, data.channels, data.nodes[is_in], labels[is_in])
    columns = np.empty((len(parts), implied.width), np.float32)

    sets = [parts == part for part in np.unique(parts[is_in])] + [~is_in]

    def fill(some: slice) -> None:
        shown = [(data.nodes[is_in & ~own], labels[is_in & ~own]) for own in sets[some]]
        for own, table in zip(sets[some], implied(graph, data.channels, shown), strict=True):
            columns[own] = table[data.nodes[own]]

    run_blocks(fill, slices(len(sets), max(1, _SIDE_BY_SIDE // labels.shape[1])), data.n_jobs)
    return columns


def _read_labels(
    data: Labelled,
    diffusion: Diffusion,
    implied: Implied | None,
    parts: np.ndarray,
    tests: list[np.ndarray],
) -> tuple[list[Outcome], Callable[[np.ndarray], list[Member]]]:
    """Score more members on each fold. The function fits those of some numbers on all labels."""
    table, n_columns = data.table, data.targets.n_columns
    end = table.width + diffusion.width
    diffused = NodeView("diffused labels", end - n_columns, n_columns)
    nearby = NodeView("labels nearby", table.width, diffusion.width)
    learners: list[tuple[NodeView, Any, float]] = [
        (diffused, _as_seen, 0.2),
        (nearby, fit_ridge, 0),
    ]
    if len(parts) > sizes.TRIED:
        end += 0 if implied is None else implied.width
        view = NodeView("neighbourhoods and labels", table.maps_start, end - table.maps_start)
        learners += [(view, _fit_trees, 1.0), (view, fit_ridge, 0)]

    scored = np.concatenate([parts[:0], *tests])
    most = max(sizes.SCORED, _MOST_VALUES // max(end, _PARTS * diffusion.width))
    some = np.union1d(data.targets.evenly(most), scored)
    parts_of_some, labels = parts[some], data.targets.matrix()
    totals = np.empty((_PARTS, len(some), len(RANGES), n_columns + 1), np.float32)
    sources = [(data.nodes[parts == part], labels[parts == part]) for part in range(_PARTS)]
    for few in slices(_PARTS, max(1, _WALK_TOGETHER // (n_columns + 1))):
        totals[few] = diffusion.totals(data.graph, sources[few], data.nodes[some], data.n_jobs)
    totals[parts_of_some, np.arange(len(some))] = 0

    def fit_without(fold: int, numbers: Any) -> tuple[list[Member], np.ndarray]:
        seen = diffusion.columns(totals[np.arange(_PARTS) % _FOLDS != fold].sum(axis=0))
        more = [] if implied is None else [_implied_columns(data, parts, fold)[some]]
        rows, is_in = np.hstack([data.rows[some], seen, *more]), parts_of_some % _FOLDS != fold
        targets = data.targets.at(some[is_in])
        return [
            Member(view, None, None, fit(view(rows)[is_in], targets, data.n_jobs))
            for view, fit, _ in (learners[number] for number in numbers)
        ], rows

    held_out = np.zeros((len(learners), len(data.targets), n_columns))
    members: list[Member] = []
    for test in tests:
        members, rows = fit_without(parts[test[0]] % _FOLDS, range(len(learners)))
        unseen = rows[np.searchsorted(some, test)]
        held_out[:, test] = [member.scores(member.view(unseen)) for member in members]
    scored.sort()
    members = members or fit_without(-1, range(len(learners)))[0]  # if none could be held out
    outcomes = [
        Outcome(Candidate(view, LINEAR, prior), member, scored, scores[scored])
        for (view, _, prior), member, scores in zip(learners, members, held_out, strict=True)
    ]
    return outcomes, lambda numbers: fit_without(-1, numbers)[0]


def _as_seen(table: np.ndarray, targets: Targets, n_jobs: int | None) -> LinearRidge:
    """It learns nothing, so one label of each class is enough for it."""
    return LinearRidge(np.eye(table.shape[1]), targets.mean())


def fit_ridge(table: np.ndarray, targets: Targets, n_jobs: int | None) -> LinearRidge:
    from sklearn.linear_model import RidgeCV  # slow to import

    if len(table) < 2:
        return LinearRidge(np.zeros((table.shape[1], targets.n_columns)), targets.mean())
    ridge = RidgeCV(_PENALTIES)
    ridge.fit(table.astype(float), targets.matrix(), targets.weights / targets.weights.mean())
    return LinearRidge(np.atleast_2d(ridge.coef_).T.copy(), np.atleast_1d(ridge.intercept_))


def _fit_trees(table: np.ndarray, targets: Targets, n_jobs: int | None) -> Trees:
    """A round has a tree for each class, so many classes get fewer rounds."""
    n_rounds = max(_FEWEST_ROUNDS, _TREES // max(1, targets.n_columns // 2))
    settings: dict[str, Any] = {
        "max_iter": n_rounds,
        "learning_rate": _RATE_TIMES_ROUNDS / n_rounds,
    }
    settings |= {"max_leaf_nodes": 8, "max_bins": 63, "max_features": 0.3, "n_jobs": n_jobs}
    settings |= {"l2_regularization": 5.0}
    if targets.classes is None:
        return boost(table, targets.values[:, 0], targets.weights, **settings)

    # A fold may lack a rare class, and of two classes only the second has trees.
    present = np.unique(targets.values)
    trees = boost(table, targets.values, targets.weights, loss="log_loss", **settings)
    scored = present[-len(trees.intercept) :]
    intercept = np.full(targets.n_columns, -np.log(len(table)) + min(0, trees.intercept.min()))
    intercept[present] = 0
    intercept[scored] = trees.intercept
    return replace(trees, intercept=intercept, outputs=scored[trees.outputs])
