"""The one table from the size of a task to its learner.

Every candidate is first tried by exact ridge on up to `TRIED` samples. If there are more, a
survivor gets the learner of the first row that fits it:

    Candidate                                   Samples                 Learner
    Wide, or needs half as many landmarks       Up to EXACT             Exact ridge
      or columns as there are samples           (twice that if linear,
                                                or past MANY_CLASSES)
    Gaussian and wide or flexible, for classes  Up to SVM               The SVM, after OLS if wide
    The same                                    More                    That, and ridge from sums
    Any other                                   Any number              Ridge from sums

No learner has less capacity than the one that took fewer samples, so more samples do not make a
worse model.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphhaar.learners.ridge.held_out import Fold
from graphhaar.learners.ridge.kernels import LINEAR, Gaussian
from graphhaar.models.blend.members import Outcome
from graphhaar.models.blend.summed import fit_summed
from graphhaar.models.blend.svm import SvmSettings, fit_svm, usual_components
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.views.view import row_size

TRIED = 1200  # samples on which every candidate is tried; the closed form is cubic in them
EXACT = 6000  # samples, and so also the most landmarks
SVM = 80_000  # samples; its time is quadratic in them
MANY_CLASSES = 200  # its time is quadratic in them too, where that of ridge is linear
WIDE = 2048  # columns; the time of sums is quadratic in them
SCORED = 2000  # held-out samples that are enough to weigh and calibrate

# The share of the error that a candidate must save in the trial, to earn its time on all samples.
_REFIT_GAIN, COSTLY_GAIN = 0.01, 0.1
_TRIED_OF_A_CLASS = 20  # ten of each class rank the views badly
_SPARSE_LANDMARKS = 4000  # their sums are then about a gigabyte; more gain little
_MOST_VALUES = 300_000_000  # in a table that is held whole
_SELECTION_PAYS = 2500  # samples; with fewer, OLS fits noise


class Plan(NamedTuple):
    """How a candidate is fitted on all samples. With no ``fits``, it is by exact ridge."""

    fits: tuple[Callable[[list[Fold]], Outcome], ...] = ()
    least_gain: float = _REFIT_GAIN
    is_sure: bool = False  # whether it is fitted whatever the trial showed


def for_trial(data: TrainingSet) -> TrainingSet:
    """A subsample is smaller than the largest whole trial, since the survivors are fitted again.

    Of very many classes it takes some, so that each still has samples enough.
    """
    strata = data.targets.strata
    quotas = np.minimum(np.bincount(strata), _TRIED_OF_A_CLASS)
    if len(data) <= np.clip(_TRIED_OF_A_CLASS * len(quotas), TRIED, 2 * TRIED):
        return data
    if quotas.sum() <= 2 * TRIED:
        return data.spread(int(np.clip(_TRIED_OF_A_CLASS * len(quotas), TRIED * 5 // 6, 2 * TRIED)))
    is_taken = np.arange(len(quotas)) % math.ceil(quotas.sum() / TRIED) == 0
    return data.at(np.flatnonzero(is_taken[strata])).spread(TRIED)


def plan(data: TrainingSet, tried: Outcome) -> Plan:
    """The table's row for a candidate, by what the trial showed of it."""
    (view, kernel, prior), n_samples = tried.candidate, len(data)
    is_wide = view.n_columns > WIDE
    suits_svm = data.targets.classes is not None and isinstance(kernel, Gaussian)
    if kernel == LINEAR:
        size = min(view.n_columns, WIDE)
    else:
        # More samples bear a more flexible fit than the trial's, and each degree takes landmarks.
        needed = 4 * tried.freedom * (n_samples / TRIED) ** 0.25
        size = int(np.clip(needed, TRIED * 5 // 6, EXACT))
    # A small trial cannot tell what a plain linear fit will be worth, and that costs little.
    is_sure = kernel == LINEAR and not is_wide and prior > 0
    is_slow_svm = suits_svm and data.targets.n_columns > MANY_CLASSES
    most_exact = 2 * EXACT if kernel == LINEAR or is_slow_svm else EXACT
    is_held = n_samples <= most_exact and n_samples * row_size(view) <= _MOST_VALUES
    if is_held and (is_wide or n_samples <= 2 * size):
        return Plan(is_sure=is_sure or (prior > 0 and getattr(view, "is_staple", False)))
    if row_size(view) < view.n_columns:
        # A sparse kernel is cheap, and its rare columns pay only with more samples than a trial's.
        fit = partial(fit_summed, data, tried, size=min(size, _SPARSE_LANDMARKS))
        return Plan((fit,), is_sure=prior > 0)
    is_demanding = is_wide or size > WIDE
    is_costly = is_demanding or view.column_groups() is not None  # as any circuit is to run
    least_gain = COSTLY_GAIN if is_costly else _REFIT_GAIN
    if not (is_demanding and suits_svm):
        return Plan((partial(fit_summed, data, tried, size=size),), least_gain, is_sure)
    fits: tuple[Any, ...] = (partial(_fit_usual_svm, data, tried),)
    if n_samples > SVM:
        fits += (partial(fit_summed, data, tried, size=TRIED),)
    return Plan(fits, least_gain)


def given_settings(data: TrainingSet, view: Any, given: dict[str, Any]) -> SvmSettings:
    """For a user who has set part of the paper's learner."""
    selects = view.column_groups() is not None and len(data) >= _SELECTION_PAYS
    return SvmSettings.usual(view, data.targets, selects, **given)


def _fit_usual_svm(data: TrainingSet, tried: Outcome, folds: list[Fold]) -> Outcome:
    """Selected columns get the paper's settings, and any others the trial's penalty and width."""
    view, kernel, _ = tried.candidate
    assert isinstance(kernel, Gaussian)
    assert tried.penalties is not None
    # Selection also whitens, which a circuit's columns need. Of few columns it must lose none.
    keeps_enough = (
        view.n_columns > WIDE // 8 or usual_components(data.targets, view) >= view.n_columns
    )
    is_circuit = view.column_groups() is not None and keeps_enough
    selects = is_circuit or min(len(data), SVM) * view.n_columns > _MOST_VALUES
    found = {"C": float(np.clip(2 / tried.penalties[0], 1, 32)), "gamma": kernel.gamma}
    found = {"C": 4.0} if selects else found
    settings = SvmSettings.usual(view, data.targets, selects, is_exact=False, **found)

    # The held-out samples are always among those that it takes.
    scored = np.concatenate([test for _, test in folds])
    rows = np.union1d(data.targets.evenly(SVM), scored)
    targets = data.targets.at(rows)
    hold_out = replace(data.hold_out, given=folds).at(
        rows, replace(targets, weights=targets.weights / targets.weights.mean())
    )
    samples = data.samples if len(rows) == len(data) else data.take(rows)
    some = replace(data, samples=samples, hold_out=hold_out)
    outcome = fit_svm(some, tried.candidate, settings, hold_out.given or [])
    return outcome._replace(rows=rows[outcome.rows])
