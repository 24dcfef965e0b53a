"""The paper's learner: selection if there is to be any, scaling, and a Gaussian SVM."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ridge.held_out import Fold
from graphhaar.models.blend.members import Member, Outcome
from graphhaar.models.blend.spread import Spread
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.scattering import HaarWords
from graphhaar.views.view import Candidate, View

_MOST_UNSELECTED_VALUES = 2_000_000_000
_FEWEST_TO_NORMALIZE = 64  # selected columns; in fewer, the norm is much of what they say
_SMALL_FOLD = 1 / 8  # of the samples; selection can do without so many


class SvmSettings(NamedTuple):
    n_components: int | None
    normalize: bool
    C: float
    gamma: Any
    is_exact: bool  # whether selection may start again in float64

    @classmethod
    def usual(cls, view: View, targets: Targets, selects: bool, **given: Any) -> Self:
        """The paper's, but for a firmer hold on plain signals. ``given`` overrides any of them."""
        n_components = given.get(
            "n_components", usual_components(targets, view) if selects else None
        )
        normalize = (n_components or 0) >= _FEWEST_TO_NORMALIZE
        C = 1.0 if view.column_groups() is None else 4.0
        return cls(n_components, normalize, C, 1.0, True)._replace(**given)


def usual_components(targets: Targets, view: View) -> int:
    """Far fewer than the samples and the columns, since OLS that nears the rank fits noise."""
    n_targets = 1 if targets.n_columns == 2 else targets.n_columns
    per_target = np.clip(len(targets) // 60, 2, min(100, max(8, view.n_columns // 3)))
    return int(min(n_targets * per_target, max(1000, 20 * n_targets), 4000))


def fit_svm(
    data: TrainingSet, candidate: Candidate, settings: SvmSettings, folds: list[Fold]
) -> Outcome:
    """The SVM has no closed form, so each fold takes a fit.

    But if just a few samples are held out, they join in a second round of the one fit.
    """
    view, everything = candidate.view, np.arange(len(data))

    def table_of(rows: np.ndarray) -> np.ndarray:
        return data.features(view, rows).gather(n_jobs=data.n_jobs)

    late = np.setdiff1d(everything, folds[0][0]) if len(folds) == 1 else everything
    if len(late) <= _SMALL_FOLD * len(data):
        (train, test), table = folds[0], table_of(late)
        without, member = _train(data, view, settings, train, (late, table))
        margins = [_margins(data.targets, without, table[np.searchsorted(late, test)])]
    else:
        margins = [np.empty((0, data.targets.n_columns))]
        for train, test in folds:
            without = _train_fold(data, view, settings, train)
            margins.append(_margins(data.targets, without, table_of(test)))
        (member,) = _train(data, view, settings, everything)
    rows = np.concatenate([everything[:0], *(test for _, test in folds)])
    order = np.argsort(rows, stable=True)
    return Outcome(candidate, member, rows[order], np.vstack(margins)[order])


def _train_fold(data: TrainingSet, view: View, settings: SvmSettings, rows: np.ndarray) -> Member:
    """Far fewer samples cannot bear as many selected columns."""
    if settings.n_components is not None and 2 * len(rows) < len(data):
        usual = usual_components(data.targets.at(rows), view)
        settings = settings._replace(n_components=min(settings.n_components, usual))
    return _train(replace(data, verbose=False), view, settings, rows)[0]


def _margins(targets: Targets, member: Member, table: np.ndarray) -> np.ndarray:
    """A class that the member never saw gets the lowest score."""
    assert isinstance(member.learner, GaussianSVC)
    assert targets.classes is not None
    known = member.scores(table)
    margins = np.full((len(table), targets.n_columns), known.min())
    margins[:, np.isin(targets.classes, member.learner.classes_)] = known
    return margins


def _train(
    data: TrainingSet,
    view: View,
    settings: SvmSettings,
    rows: np.ndarray,
    late: tuple[np.ndarray, np.ndarray] | None = None,
) -> list[Member]:
    """A member fitted on ``rows``, then one for which the ``late`` rows and table have joined."""
    blocks, ols = data.features(view, rows), None
    running: dict[str, Any] = {"n_jobs": data.n_jobs, "verbose": data.verbose}
    if settings.n_components is not None and np.ptp(blocks.gather(_few(rows)), axis=0).any():
        ols = OrthogonalLeastSquares(settings.n_components, **running)
        ols.set_output(transform="default")
        labels = data.targets.at(rows).labels
        table = ols.fit_transform_blocks(blocks, labels, exact=settings.is_exact)
        ols.set_params(verbose=False)
    elif blocks.n_samples * blocks.n_features > _MOST_UNSELECTED_VALUES:
        raise ValueError(
            f"{blocks.n_samples:,} samples of {blocks.n_features:,} features are too many to give "
            "to the SVM without selection. Set n_components."
        )
    else:
        table = blocks.gather(n_jobs=data.n_jobs, progress=data.progress("Computing features"))
    # The paper leaves a scattering's columns as they are.
    is_words = isinstance(getattr(view, "features", None), HaarWords)
    evens_out = ols is None and (is_words or not settings.is_exact)
    spread = Spread.of(table, view.column_groups() if evens_out else None, settings.normalize)
    weights = data.targets.weights[rows][None]
    if late is not None:
        late_rows, joining = late
        table = np.vstack([table, joining if ols is None else ols.transform(joining)])
        rows, weights = np.append(rows, late_rows), np.pad(weights, [(0, 0), (0, len(joining))])
        weights = np.vstack([weights, data.targets.weights[rows]])
    svm = GaussianSVC(settings.C, settings.gamma, break_ties=True, **running)
    rounds = svm.fit_in_rounds(spread(table, in_place=True), data.targets.at(rows).labels, weights)
    return [Member(view, ols, spread, each.set_params(verbose=False)) for each in rounds]


def _few(rows: np.ndarray) -> np.ndarray:
    """Places of enough samples to tell whether a view varies at all."""
    return np.arange(0, len(rows), len(rows) // 256 + 1)
