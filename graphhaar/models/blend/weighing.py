"""Fitting candidates by ridge on the same samples, and weighing their held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from graphhaar.learners.ridge.held_out import HeldOut, RidgeProblem, Solution
from graphhaar.learners.ridge.kernels import Kernels, LinearRidge
from graphhaar.models.blend.folds import come_in_runs, folds_within, stretches
from graphhaar.models.blend.members import Member, Spread, View
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.runtime.parallel import progress_bar

SINGLY = "single samples"
# Kernels, by their gamma. Samples have about unit norm.
LINEAR, WIDE, MIDDLING, NARROW = None, 0.25, 0.5, 1.0

_STRETCHES = 5
_FIRST_PENALTY = 0.05


class Candidate(NamedTuple):
    view: View
    gamma: float | None  # of the Gaussian kernel; None for the linear one
    prior: float = 0.0  # its share of the blend before any sample is seen
    penalty: float | None = None  # once it has been found


@dataclass(frozen=True)
class Trial:
    """A member for each candidate, with its predictions for the held-out samples."""

    candidates: list[Candidate]
    members: list[Member]
    held_out: list[np.ndarray]
    errors: list[float]
    targets: Targets  # of those predictions
    held_out_by: str


def try_candidates(data: TrainingSet, candidates: Sequence[Candidate], rows: np.ndarray) -> Trial:
    """Fit each candidate on ``rows``."""

    def prepare(view: View) -> tuple[Spread, Kernels]:
        table = data.table(view, rows)
        spread = Spread.of(table, view.column_groups())
        return spread, Kernels(spread(table, in_place=True), data.n_jobs)

    # Neighbouring samples may be alike in their features, or only in the signals themselves.
    plain = [each.view for each in candidates if each.view.features is None]
    ready = {view: prepare(view) for view in dict.fromkeys([candidates[0].view, *plain[:1]])}
    products = [kernels.centred(LINEAR) for _, kernels in ready.values()]
    held_out, held_out_by = _hold_out(data, rows, products)
    targets = data.targets.at(rows)
    problem = RidgeProblem(targets.matrix(), targets.weights, held_out, data.n_jobs)
    members: list[Member] = []
    solutions: list[Solution] = []
    with progress_bar(data.progress("Weighing views"), len(candidates)) as advance:
        for view, alike in groupby(candidates, lambda each: each.view):
            spread, kernels = ready.pop(view) if view in ready else prepare(view)
            for _, gamma, _, penalty in alike:
                solve = problem.search if penalty is None else problem.solve
                solution = solve(kernels.centred(gamma), penalty or _FIRST_PENALTY)
                solutions.append(solution)
                learner = kernels.learner(gamma, solution.coefficients, solution.intercept)
                if isinstance(learner, LinearRidge):
                    members.append(Member(view, None, None, spread.folded_into(learner)))
                else:
                    members.append(Member(view, None, spread, learner))
                advance(1)
    pairs = zip(candidates, solutions, strict=True)
    return Trial(
        [candidate._replace(penalty=solution.penalty) for candidate, solution in pairs],
        members,
        [each.held_out for each in solutions],
        [each.error for each in solutions],
        targets.at(problem.rows),
        held_out_by,
    )


def held_out_score(
    predictions: np.ndarray, targets: Targets, held_out_by: str, weight: float = 1.0
) -> float:
    """The score to report for members of this ``weight`` in all.

    A sample that leaves alone makes its own class the rarer one. Where nothing else decides, that
    would score 0% rather than chance, so the classes' shares are put back.
    """
    if held_out_by == SINGLY and targets.classes is not None and len(predictions) > 1:
        shares = targets.weights / (targets.weights.sum() - targets.weights)
        drift = weight * shares[:, None] * (targets.matrix() - targets.mean())
        predictions = (predictions + drift).round(6)  # a tie must not be settled by rounding
    return targets.score(predictions)


def _hold_out(
    data: TrainingSet, rows: np.ndarray, products: list[np.ndarray]
) -> tuple[HeldOut, str]:
    strata = data.targets.strata[rows]
    if data.folds is not None:
        folds = folds_within(data.folds, rows, data.targets)
        return HeldOut.by_fold(folds, len(rows)).where_learnable(strata), "the given folds"
    _, first, labels = np.unique(data.together[rows], return_index=True, return_inverse=True)
    held_out = HeldOut.by_label(labels).where_learnable(strata)
    if not held_out.blocks:  # groups that are the classes leave nothing to learn
        first = labels = np.arange(len(rows))
        held_out = HeldOut.by_label(labels).where_learnable(strata)
    elif data.has_groups:
        return held_out, "groups"
    distinct = (
        each if len(first) == len(rows) else each[np.ix_(first, first)] for each in products
    )
    if not any(come_in_runs(each, strata[first]) for each in distinct):
        return held_out, SINGLY
    held_out = HeldOut.by_label(stretches(strata[first], _STRETCHES)[labels])
    return held_out.where_learnable(strata), "stretches of consecutive samples"
