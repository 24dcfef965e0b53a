"""The one route from candidates to a fitted blend: try, refit the survivors, and weigh."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphhaar.learners.ridge.held_out import Blocks, Fold
from graphhaar.models.blend import sizes
from graphhaar.models.blend.calibration import Curve
from graphhaar.models.blend.exact import fit_exact
from graphhaar.models.blend.hold_out import IN_RUNS, SINGLY, HoldOut
from graphhaar.models.blend.members import Blend, Outcome
from graphhaar.models.blend.svm import fit_svm
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.models.blend.weights import USUAL_FIRMNESS, weigh
from graphhaar.views.view import Candidate

_LEAST_GAIN = 0.003  # the share of the error that a fitted member must save to be kept
_UNEVEN_WEIGHTS = 0.1  # between the logarithms of the classes' mean weights
_ENOUGH_TO_CALIBRATE = 400  # held-out samples, where each fold takes a fit


class Round(NamedTuple):
    """Outcomes that were scored on the same held-out samples."""

    outcomes: list[Outcome]
    origins: list[int]  # the candidate that each came from
    hold_out: HoldOut
    held_out_by: str

    @property
    def targets(self) -> Targets:
        return self.hold_out.targets.at(self.outcomes[0].rows)

    def weigh(
        self, priors: np.ndarray, least_gains: Any, firmness: float = USUAL_FIRMNESS
    ) -> np.ndarray:
        scores, mean = [each.held_out for each in self.outcomes], self.hold_out.targets.mean()
        least_gains = np.broadcast_to(least_gains, len(scores))
        return weigh(scores, self.targets, mean, priors[self.origins], least_gains, firmness)

    def score(self, held_out: np.ndarray, weight: float = 1.0) -> float:
        """The score to report for members of this ``weight`` in all."""
        return self.targets.score(self.as_reported(held_out, weight))

    def as_reported(self, held_out: np.ndarray, weight: float) -> np.ndarray:
        """The held-out scores from which accuracy and recall are counted.

        A sample that leaves alone makes its own class the rarer one. Where nothing else decides,
        that would score 0% rather than chance, so the classes' shares are put back.
        """
        if self.held_out_by == SINGLY and self.targets.classes is not None:
            drift = weight * self.hold_out.drift(self.outcomes[0].rows)
            held_out = (held_out + drift).round(6)  # a tie must not be settled by rounding
        return held_out


class Fitted(NamedTuple):
    blend: Blend
    held_out: np.ndarray  # the blend's scores for the held-out samples of the last round
    trial: Round  # of all the candidates
    last: Round
    weights: np.ndarray  # of each candidate


def fit_blend(
    data: TrainingSet,
    candidates: Sequence[Candidate],
    svm_settings: dict[str, Any] | None = None,
    firmness: float = USUAL_FIRMNESS,
) -> Fitted:
    """Any ``svm_settings`` make the paper's learner the one that every surviving view gets.

    ``firmness`` is how many held-out samples the candidates' priors count for.
    """
    priors = np.array([[each.prior] for each in candidates])
    if svm_settings and len({each.view for each in candidates}) == 1:
        trial = last = _refit_by_svm(data, candidates[:1], [0], svm_settings)
    else:
        some = sizes.for_trial(data)
        outcomes, held_out_by = fit_exact(some, candidates)
        trial = last = Round(outcomes, list(range(len(outcomes))), some.hold_out, held_out_by)
        if svm_settings:
            priors = trial.weigh(priors, sizes.COSTLY_GAIN)
            one_of_each = {
                candidates[i].view: i for i in np.argsort(priors[:, 0]) if priors[i].any()
            }
            last = _refit_by_svm(data, candidates, list(one_of_each.values()), svm_settings)
        elif some is not data:
            plans = [sizes.plan(data, outcome) for outcome in outcomes]
            priors = trial.weigh(priors, [each.least_gain for each in plans], firmness)
            survivors = {i: plan for i, plan in enumerate(plans) if plan.is_sure or priors[i].any()}
            last = _refit(data, trial, survivors)

    # A lone SVM that the user has set answers for itself.
    is_lone = svm_settings and len(last.outcomes) == 1
    if data.targets.classes is not None and not is_lone:
        is_reweighted = np.ptp(data.targets.log_class_weights()) > _UNEVEN_WEIGHTS
        if last is not trial or is_reweighted:
            outcomes = [as_probabilities(each, data.targets) for each in last.outcomes]
            last = last._replace(outcomes=outcomes)
    return blend_of(data.clean, trial, last, None if is_lone else priors, firmness)


def blend_of(
    clean: Any, trial: Round, last: Round, priors: np.ndarray | None, firmness: float
) -> Fitted:
    """Weigh the last round. Without ``priors``, its one member takes all the weight."""
    weights = np.ones((1, 1)) if priors is None else last.weigh(priors, _LEAST_GAIN, firmness)
    shares = weights.mean(axis=1)
    kept = np.argsort(-shares, stable=True)[: np.count_nonzero(shares)]
    members = tuple(replace(last.outcomes[i].member, weights=weights[i]) for i in kept)
    intercept = (1 - weights.sum(axis=0)) * last.hold_out.targets.mean()
    held_out = sum((weights[i] * last.outcomes[i].held_out for i in kept), intercept)
    by_candidate = np.bincount(last.origins, shares, len(trial.outcomes))
    return Fitted(Blend(clean, members, intercept), held_out, trial, last, by_candidate)


def as_probabilities(outcome: Outcome, targets: Targets) -> Outcome:
    """Put any learner's scores on one scale, twice a probability less 1.

    Otherwise a bold learner would outweigh a timid one that is right more often.
    """
    curve = Curve.fit(outcome.held_out, targets.at(outcome.rows), targets.mean())
    member, held_out = replace(outcome.member, curve=curve), 2 * curve(outcome.held_out) - 1
    return outcome._replace(member=member, held_out=held_out)


def _refit(data: TrainingSet, trial: Round, plans: dict[int, sizes.Plan]) -> Round:
    """Fit the survivors on every sample, and score them all on the same held-out ones."""
    tried, origins = trial.outcomes, [number for number, plan in plans.items() if not plan.fits]
    folds: list[Fold] = []
    held_out, held_out_by = None, ""
    if len(origins) < len(plans):  # only the closed form can afford to hold out every sample
        folds, held_out_by = data.hold_out.few_folds(sizes.SCORED, trial.held_out_by == IN_RUNS)
        held_out = Blocks.by_fold(folds, len(data)), held_out_by
    outcomes: list[Outcome] = []
    if origins:
        candidates, penalties = zip(
            *((tried[i].candidate, tried[i].penalties) for i in origins), strict=True
        )
        outcomes, held_out_by = fit_exact(data, candidates, penalties, held_out)
    for number, plan in plans.items():
        outcomes += [fit(folds) for fit in plan.fits]
        origins += [number] * len(plan.fits)
    return Round(outcomes, origins, data.hold_out, held_out_by)


def _refit_by_svm(
    data: TrainingSet, candidates: Sequence[Candidate], origins: list[int], given: dict[str, Any]
) -> Round:
    """Selection and the SVM see every sample, so their folds come from a subsample."""
    rows = data.targets.evenly(sizes.SCORED)
    some = data.hold_out.at(rows, data.targets.at(rows))
    folds = [(rows[train], rows[test]) for train, test in some.given or some.folds(5)]
    n_scored = np.cumsum([len(test) for _, test in folds])
    folds = folds[: np.searchsorted(n_scored, _ENOUGH_TO_CALIBRATE) + 1]
    outcomes = [
        fit_svm(data, candidates[i], sizes.given_settings(data, candidates[i].view, given), folds)
        for i in origins
    ]
    return Round(outcomes, origins, data.hold_out, "folds")
