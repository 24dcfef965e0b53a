"""Members for more samples than the closed form takes: OLS and the SVM, or ridge from sums."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ridge.kernels import GaussianRidge, Landmarks, LinearRidge
from graphhaar.learners.ridge.streamed import ridge_sums, solve_sums
from graphhaar.models.blend.folds import spread_rows
from graphhaar.models.blend.members import Member, Spread, View
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import MOST_FOR_SVM, TrainingSet
from graphhaar.models.blend.weighing import Candidate
from graphhaar.models.readings.cleaning import Cleaning
from graphhaar.runtime.executor import sum_rows
from graphhaar.runtime.parallel import slices
from graphhaar.scattering import HaarWords

MOST_UNSELECTED_VALUES = 2_000_000_000
_WORTH_SELECTING = 400_000_000  # values of plain signals
_FEWEST_TO_NORMALIZE = 64  # selected columns; in fewer, the norm is much of what they say
_HIGH_PENALTY = 0.5  # of ridge, from which the SVM is held more firmly too
MOST_SUMMED = 2048  # columns; the sums take time quadratic in them
# More samples bear more columns, and pay for a better choice of them. These are for 100,000
# samples or fewer, and for a million or more.
_SELECTED_FOR_SUMS = 1200, 2000
_SAMPLES_TO_SELECT = 8000, 32_000
_VALUES_TO_SELECT = 250_000_000
_LANDMARKS = 1536
_SUMMED_ROWS = 2048
_VALUES_PER_BLOCK = 1 << 21


class SvmSettings(NamedTuple):
    """The paper's pipeline after the view."""

    n_components: int | None
    normalize: bool
    C: float
    gamma: Any
    is_exact: bool = True  # whether selection may start again in float64

    @classmethod
    def usual(
        cls, candidate: Candidate, targets: Targets, selects: bool, **given: Any
    ) -> "SvmSettings":
        """``given`` overrides any setting for which it does not say "auto"."""
        given = {name: value for name, value in given.items() if value != "auto"}
        usual = usual_components(targets, candidate.view) if selects else None
        n_components = given.get("n_components", usual)
        is_firm = candidate.view.features is None and (candidate.penalty or 1) >= _HIGH_PENALTY
        normalize = (n_components or 0) >= _FEWEST_TO_NORMALIZE
        return cls(n_components, normalize, 1.0 if is_firm else 4.0, 1.0)._replace(**given)


def usual_components(targets: Targets, view: View) -> int:
    """Far fewer than the samples and the columns, since OLS that nears the rank fits noise."""
    n_targets = targets.values.shape[1] if targets.classes is None else len(targets.classes)
    n_targets = 1 if n_targets == 2 and targets.classes is not None else n_targets
    per_target = np.clip(len(targets.values) // 60, 2, min(100, max(8, view.n_columns // 3)))
    return int(min(n_targets * per_target, max(1000, 20 * n_targets), 4000))


def fit_large(
    data: TrainingSet, candidate: Candidate, train: np.ndarray, tuning: np.ndarray
) -> Member:
    """Fit on ``train``; ridge chooses its penalty on ``tuning``."""
    view, targets = candidate.view, data.targets
    is_linear = candidate.gamma is None and view.n_columns <= MOST_SUMMED
    if targets.classes is None or len(data) > MOST_FOR_SVM or is_linear:
        return _fit_from_sums(data, candidate, train, tuning)
    selects = view.transformer is not None or len(data) * view.n_columns > _WORTH_SELECTING
    settings = SvmSettings.usual(candidate, targets, selects, is_exact=False)
    if not selects:
        settings = settings._replace(gamma=candidate.gamma or 1.0)
    return fit_svm(data, view, settings, train)


def fit_svm(data: TrainingSet, view: View, settings: SvmSettings, rows: np.ndarray) -> Member:
    """The paper's pipeline: selection if there is to be any, scaling, and a Gaussian SVM."""
    blocks, targets, ols = data.blocks(view, rows), data.targets.at(rows), None
    running: dict[str, Any] = {"n_jobs": data.n_jobs, "verbose": data.verbose}
    if settings.n_components is not None and view.can_vary:
        ols = OrthogonalLeastSquares(settings.n_components, **running)
        ols.set_output(transform="default")
        table = ols.fit_transform_blocks(blocks, targets.labels, exact=settings.is_exact)
        ols.set_params(verbose=False)
    elif blocks.n_samples * blocks.n_features > MOST_UNSELECTED_VALUES:
        raise ValueError(
            f"{blocks.n_samples:,} samples of {blocks.n_features:,} features are too many to give "
            "to the SVM without selection. Set n_components."
        )
    else:
        table = blocks.gather(n_jobs=data.n_jobs, progress=data.progress("Computing features"))
    is_words = ols is None and isinstance(view.features, HaarWords)
    spread = Spread.of(table, view.column_groups() if is_words else None, settings.normalize)
    svm = GaussianSVC(
        settings.C, settings.gamma, class_weight=targets.class_weight(), break_ties=True, **running
    )
    svm.fit(spread(table, in_place=True), targets.labels).set_params(verbose=False)
    return Member(view, ols, spread, svm)


class _Columns(NamedTuple):
    """What is summed: some of a view's columns, centred, or their kernel to landmarks."""

    cleaning: Cleaning
    view: View
    kept: np.ndarray
    spread: Spread
    landmarks: Landmarks | None
    centre: np.ndarray | float

    def __call__(self, signals: np.ndarray) -> np.ndarray:
        parts = slices(len(signals), max(16, _VALUES_PER_BLOCK // self.view.n_columns // 16 * 16))
        tables = (self.view(self.cleaning(signals[rows], self.view.stretched)) for rows in parts)
        table = np.vstack([each.take(self.kept, axis=1) for each in tables])
        table = self.spread(table, in_place=True)
        return table if self.landmarks is None else self.landmarks(table) - self.centre

    def sums(
        self, kind: Targets, signals: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return ridge_sums(self(signals), Targets(values, weights, kind.classes).matrix(), weights)


def _fit_from_sums(
    data: TrainingSet, candidate: Candidate, train: np.ndarray, tuning: np.ndarray
) -> Member:
    view, targets = candidate.view, data.targets
    n_columns, n_rows = (
        int(np.interp(np.log10(len(data)), (5, 6), each))
        for each in (_SELECTED_FOR_SUMS, _SAMPLES_TO_SELECT)
    )
    n_rows = min(n_rows, max(_LANDMARKS, _VALUES_TO_SELECT // view.n_columns))
    rows = train[spread_rows(targets.strata[train], n_rows)]
    table, kept = data.table(view, rows), np.arange(view.n_columns)
    if candidate.gamma is None and view.n_columns > MOST_SUMMED and np.ptp(table, axis=0).any():
        numeric, n_components = targets.classes is None, min(n_columns, len(rows) // 4)
        ols = OrthogonalLeastSquares(n_components, numeric=numeric, n_jobs=data.n_jobs)
        kept = np.unique(ols.fit(table, targets.at(rows).labels).selected_)
        table = table.take(kept, axis=1)
    spread, landmarks, centre = Spread.of(table), None, 0.0
    if candidate.gamma is not None:
        points = spread(table[spread_rows(targets.strata[rows], _LANDMARKS)])
        landmarks = Landmarks(points, candidate.gamma)
        centre = landmarks(points).mean(axis=0)
    del table
    columns = _Columns(data.cleaning, view, kept, spread, landmarks, centre)

    weights = np.zeros(len(data))
    weights[train] = targets.weights[train]
    sums = sum_rows(
        partial(columns.sums, targets.at(rows[:0])),
        [data.signals, targets.values, weights],
        _SUMMED_ROWS,
        data.n_jobs,
        data.progress("Summing"),
        blocks_per_task=4,
    )
    unseen = columns(np.asarray(data.signals[tuning]))
    ridge = solve_sums(sums, unseen, targets.at(tuning).matrix(), data.n_jobs)
    if landmarks is not None:
        linear = LinearRidge(ridge.weights, ridge.intercept - centre @ ridge.weights.astype(float))
        return Member(view, None, spread, GaussianRidge(landmarks, linear))
    ridge, whole = (
        spread.folded_into(ridge),
        np.zeros((view.n_columns, len(ridge.intercept)), np.float32),
    )
    whole[kept] = ridge.weights
    return Member(view, None, None, LinearRidge(whole, ridge.intercept))
