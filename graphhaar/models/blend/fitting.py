"""From candidates to a fitted blend, or to the one member of the paper's pipeline."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphhaar.models.blend.folds import folds_within, make_folds, spread_rows, stretches
from graphhaar.models.blend.large import (
    MOST_SUMMED,
    SvmSettings,
    fit_large,
    fit_svm,
    usual_components,
)
from graphhaar.models.blend.members import Blend, Member
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.models.blend.weighing import Candidate, Trial, try_candidates
from graphhaar.models.blend.weights import weigh
from graphhaar.runtime.executor import map_rows

# The closed form takes time cubic in the samples.
_MOST_TO_TRY = 1200  # with every candidate; past it they are tried on a subsample
_SUBSAMPLE = 1000
_TRIED_OF_A_CLASS, _LARGEST_SUBSAMPLE = 20, 2500  # ten of each class rank the views badly
MOST_GAUSSIAN = 6000  # with the survivors; past it the SVM does as well, and predicts sooner
_MOST_LINEAR = 12_000
_MOST_VALUES = 300_000_000  # in one view's table
# The share of the error that a member must save, as its cost rises.
_GAIN_SMALL, _GAIN_REFITTED, _GAIN_LARGE = 0.003, 0.01, 0.1
_DOUBTFUL_PENALTY = 5
_MOST_HELD_OUT = 2000
_HELD_OUT_SHARE = 0.04
SELECTION_PAYS = 2500  # samples; with fewer, OLS fits noise
_ENOUGH_TO_CALIBRATE = 400  # held-out samples


@dataclass(frozen=True)
class Fitted:
    blend: Blend
    held_out: np.ndarray  # the blend's scores for samples that it was not fitted on
    targets: Targets  # of those samples
    held_out_by: str
    trial: Trial  # of all the candidates
    weights: np.ndarray  # of each


def fit_blend(data: TrainingSet, candidates: list[Candidate]) -> Fitted:
    """Weigh the candidates, on a subsample if need be, and fit the survivors on everything."""
    first = trial = _first_trial(data, candidates)
    priors, kept = np.array([each.prior for each in candidates]), np.arange(len(candidates))
    mean = data.targets.mean()
    if _n_to_try(data) < len(data):
        for least_gain in _GAIN_REFITTED, _GAIN_LARGE:
            found = weigh(first.held_out, first.targets, mean, priors, least_gain).members
            kept = np.flatnonzero(found)
            survivors = [first.candidates[each] for each in kept]
            if is_closed := _fits_closed_form(data, survivors):
                break
        trial = _try_all(data, survivors) if is_closed else _try_large(data, survivors)
        priors = found[kept]
    weights = weigh(trial.held_out, trial.targets, mean, priors, _GAIN_SMALL)

    shares = np.zeros(len(candidates))
    shares[kept] = weights.members
    order = np.argsort(-weights.members, stable=True)[: np.count_nonzero(shares)]
    members = tuple(replace(trial.members[i], weight=float(weights.members[i])) for i in order)
    blend = Blend(data.cleaning, members, weights.intercept)
    return Fitted(blend, weights.held_out, trial.targets, trial.held_out_by, first, shares)


def _n_to_try(data: TrainingSet) -> int:
    for_classes = min(_LARGEST_SUBSAMPLE, _TRIED_OF_A_CLASS * (data.targets.strata.max() + 1))
    is_few = len(data) <= max(_MOST_TO_TRY, for_classes)
    return len(data) if is_few else max(_SUBSAMPLE, for_classes)


def _first_trial(data: TrainingSet, candidates: list[Candidate]) -> Trial:
    return try_candidates(data, candidates, spread_rows(data.targets.strata, _n_to_try(data)))


def _fits_closed_form(data: TrainingSet, candidates: list[Candidate]) -> bool:
    widths = [each.view.n_columns for each in candidates]
    is_linear = all(each.gamma is None for each in candidates)
    most = _MOST_LINEAR if is_linear and max(widths) > MOST_SUMMED else MOST_GAUSSIAN
    return len(data) <= most and len(data) * max(widths) <= _MOST_VALUES


def _try_all(data: TrainingSet, candidates: list[Candidate]) -> Trial:
    """Penalties carry over, but for a high one: the subsample may just have been too small."""
    again = [
        c if (c.penalty or 0) < _DOUBTFUL_PENALTY else c._replace(penalty=None) for c in candidates
    ]
    return try_candidates(data, again, np.arange(len(data)))


def _try_large(data: TrainingSet, candidates: list[Candidate]) -> Trial:
    """Fit without a few samples, on which the members are then weighed and calibrated."""
    train, test, held_out_by = _split_off(data)
    members = [fit_large(data, each, train, test) for each in candidates]
    held_out = [_scores(data, member, test) for member in members]
    if len(train) < (1 - 2 * _HELD_OUT_SHARE) * len(data):  # too many to do without
        members = [fit_large(data, each, np.arange(len(data)), test) for each in candidates]
    return Trial(candidates, members, held_out, [], data.targets.at(test), held_out_by)


def _split_off(data: TrainingSet) -> tuple[np.ndarray, np.ndarray, str]:
    samples, strata = np.arange(len(data)), data.targets.strata
    n_wanted = min(_MOST_HELD_OUT, max(1, int(_HELD_OUT_SHARE * len(data))))
    if data.folds:
        (train, test), name = data.folds[-1], "the last of the given folds"
        is_out = ~np.isin(samples, train)
    elif data.has_groups and (is_out := _some_groups(data.together, strata, n_wanted)).any():
        name = "some groups"
    else:  # a few stretches of each class, so that neighbours in time leave together
        period = len(data) // n_wanted
        is_out = stretches(strata, 4 * period) % period == period // 2
        name = "some stretches of samples"
        if not data.has_groups:  # copies follow
            is_out = np.isin(data.together, data.together[is_out])
    is_out &= np.isin(strata, strata[~is_out])  # every class has to be learned
    test = test if data.folds else samples[is_out] if is_out.any() else samples
    return samples[~is_out], test[spread_rows(strata[test], 2 * _MOST_HELD_OUT)], name


def _some_groups(groups: np.ndarray, strata: np.ndarray, n_wanted: int) -> np.ndarray:
    """Mark whole groups, for each class its share of ``n_wanted`` samples, or half its groups."""
    groups = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    out = [groups[:0]]
    for stratum in np.unique(strata):
        own = groups[strata == stratum]
        labels, sizes = np.unique(own, return_counts=True)
        count = np.searchsorted(sizes.cumsum(), n_wanted * len(own) / len(groups)) + 1
        out.append(labels[: min(count, len(labels) // 2)])
    return np.isin(groups, np.concatenate(out))


def _scores(data: TrainingSet, member: Member, rows: np.ndarray) -> np.ndarray:
    blend = Blend(data.cleaning, (member,), np.zeros(1))
    signals = np.asarray(data.signals[rows])
    return map_rows(blend.scores, signals, blend.block_rows(len(rows)), data.n_jobs)


def fit_pipeline(data: TrainingSet, candidates: list[Candidate], **given: Any) -> Fitted:
    """One view, OLS and the SVM, on every sample. Ridge chooses the view if several are allowed."""
    best, trial = 0, None
    if len(candidates) > 1:
        trial = _first_trial(data, candidates)
        best, candidates = int(np.argmin(trial.errors)), trial.candidates
    view = candidates[best].view
    selects = view.features is not None and len(data) >= SELECTION_PAYS
    settings = SvmSettings.usual(candidates[best], data.targets, selects, **given)
    member = fit_svm(data, view, settings, np.arange(len(data)))
    held_out, targets = _refitted_scores(replace(data, verbose=False), member, settings)
    trial = trial or Trial(candidates, [member], [held_out], [], targets, "")
    blend = Blend(data.cleaning, (member,), np.zeros(held_out.shape[1]))
    return Fitted(
        blend, held_out, targets, "folds", trial, 1.0 * (np.arange(len(candidates)) == best)
    )


def _refitted_scores(
    data: TrainingSet, member: Member, settings: SvmSettings
) -> tuple[np.ndarray, Targets]:
    """Held-out scores of the pipeline, from folds of a subsample: the SVM has no closed form."""
    classes = data.targets.classes
    assert classes is not None
    rows = spread_rows(data.targets.strata, 5 * _ENOUGH_TO_CALIBRATE)
    if data.folds is not None:
        folds = folds_within(data.folds, rows, data.targets)
    else:
        together = data.together[rows]
        is_grouped = 1 < len(np.unique(together)) < len(rows)
        folds = make_folds(5, data.targets.at(rows), together if is_grouped else None)
    scores, scored = [np.empty((0, len(classes)))], rows[:0]
    for train, test in folds:
        if len(scored) >= _ENOUGH_TO_CALIBRATE:
            break
        own = settings
        if settings.n_components is not None and len(rows) < len(data):  # fewer bear fewer
            usual = usual_components(data.targets.at(rows[train]), member.view)
            own = settings._replace(n_components=min(settings.n_components, usual))
        margins = _scores(data, fit_svm(data, member.view, own, rows[train]), rows[test])
        scores.append(np.full((len(test), len(classes)), margins.min()))  # a class may be absent
        scores[-1][:, np.unique(data.targets.values[rows[train]])] = margins
        scored = np.concatenate([scored, rows[test]])
    return np.vstack(scores), data.targets.at(scored)
