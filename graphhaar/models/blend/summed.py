"""Ridge from sums over the samples: on a view's columns, or on its kernel to some landmarks."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphhaar.learners import OrthogonalLeastSquares
from graphhaar.learners.blocks import block_rows
from graphhaar.learners.ridge.held_out import Fold
from graphhaar.learners.ridge.kernels import LINEAR, KernelRidge, Landmarks, LinearRidge, is_scaled
from graphhaar.learners.ridge.penalty import Solution, joined, score_solution, search
from graphhaar.learners.ridge.streamed import ridge_sums, solve_sums
from graphhaar.models.blend.members import Member, Outcome
from graphhaar.models.blend.spread import Spread
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet, stack
from graphhaar.runtime.executor import sum_rows
from graphhaar.runtime.parallel import slices
from graphhaar.views.view import View, row_size

_SAMPLES_TO_SELECT = 6  # for each column that is kept
_VALUES_TO_SELECT = 250_000_000
_SUMMED_ROWS = 2048


class _Columns(NamedTuple):
    """What is summed: some of a view's columns, centred, or their kernel to landmarks."""

    clean: Any
    view: View
    kept: np.ndarray | None
    spread: Spread | None
    landmarks: Landmarks | None = None
    centre: np.ndarray | float = 0.0

    def __call__(self, samples: Any) -> np.ndarray:
        parts = slices(len(samples), block_rows(_SUMMED_ROWS, 2 * row_size(self.view)))
        tables = (self.view(self.clean(samples[rows])) for rows in parts)
        table = stack([each if self.kept is None else each.take(self.kept, 1) for each in tables])
        table = table if self.spread is None else self.spread(table, in_place=True)
        return table if self.landmarks is None else self.landmarks(table) - self.centre

    def sums(self, classes: Any, samples: Any, values: np.ndarray, weights: np.ndarray) -> Any:
        return ridge_sums(self(samples), Targets(values, weights, classes).matrix(), weights)


def fit_summed(data: TrainingSet, tried: Outcome, folds: list[Fold], size: int) -> Outcome:
    """Sum at most ``size`` columns. A fold's sums are those of all samples, less its own."""
    view, kernel, _ = tried.candidate
    rows = np.concatenate([test for _, test in folds])
    if kernel == LINEAR:
        columns, norm = _selected_columns(data, view, size, rows), None
    else:
        columns, norm = _landmark_columns(data, view, kernel, size)
    unseen = [columns(data.take(test)) for _, test in folds]
    parts = list(data.targets.parts())
    assert tried.penalties is not None
    solutions = [
        _solve(data, part, columns, norm, folds, unseen, tried.penalties[own].min())
        for own, part in parts
    ]
    solution, order = joined(solutions, [own for own, _ in parts]), np.argsort(rows, stable=True)
    member = _member(columns, solution.coefficients, solution.intercept)
    return Outcome(tried.candidate, member, rows[order], solution.held_out[order])


def _selected_columns(data: TrainingSet, view: View, size: int, held_out: np.ndarray) -> _Columns:
    """Selection sees no held-out sample, or their scores would flatter it."""
    n_rows = min(_SAMPLES_TO_SELECT * size, max(size, _VALUES_TO_SELECT // view.n_columns))
    rows = np.setdiff1d(np.arange(len(data)), held_out)
    rows = rows[data.targets.at(rows).spread(n_rows)[0]]
    table = data.features(view, rows).gather(n_jobs=data.n_jobs)
    spread, kept = Spread.of(table, view.column_groups()), None
    if view.n_columns > size and np.ptp(table, axis=0).any():
        numeric, n_components = data.targets.classes is None, min(size, len(rows) // 4)
        ols = OrthogonalLeastSquares(n_components, numeric=numeric, n_jobs=data.n_jobs)
        kept = np.unique(ols.fit(table, data.targets.at(rows).labels).selected_)
        spread = Spread(spread.centre[kept], spread.factor[kept])
    return _Columns(data.clean, view, kept, spread)


def _landmark_columns(
    data: TrainingSet, view: View, kernel: Any, size: int
) -> tuple[_Columns, np.ndarray]:
    points = data.table(view, data.cleaned(data.targets.spread(size)[0]))
    spread = Spread.of(points, view.column_groups()) if is_scaled(kernel) else None
    landmarks = Landmarks(points if spread is None else spread(points, in_place=True), kernel)
    norm = landmarks(landmarks.points)
    return _Columns(data.clean, view, None, spread, landmarks, norm.mean(axis=0)), norm


def _solve(
    data: TrainingSet,
    targets: Targets,
    columns: _Columns,
    norm: np.ndarray | None,
    folds: list[Fold],
    unseen: list[np.ndarray],
    start: float,
) -> Solution:
    """Choose each target's penalty on the folds, and solve with it for all samples."""
    weights, width = targets.weights / data.targets.weights.mean(), unseen[0].shape[1]

    def sums_of(rows: Any) -> np.ndarray:
        arrays = [data.samples[rows], targets.values[rows], weights[rows]]
        work, progress = partial(columns.sums, targets.classes), data.progress("Summing")
        return sum_rows(work, arrays, _SUMMED_ROWS, data.n_jobs, progress, blocks_per_task=4)

    total = sums_of(slice(None))
    sums = [
        total - sums_of(np.setdiff1d(np.arange(len(data)), train))
        if weights[train].any()
        else np.zeros_like(total)  # the difference would be nothing but rounding
        for train, _ in folds
    ]
    scored = np.concatenate([test for _, test in folds])
    rows = np.concatenate([scored, targets.spread(len(scored))[0]])  # these show the range
    scoring = targets.at(rows).matrix(), weights[rows], np.arange(len(scored))

    def on_folds(penalty: float) -> Solution:
        fits = [solve_sums(each, width, penalty, norm, data.n_jobs) for each in sums]
        held_out = np.vstack([table @ w + b for table, (w, b) in zip(unseen, fits, strict=True)])
        return score_solution(penalty, *fits[0], held_out, *scoring, targets.classes is not None)

    solution = search(on_folds, start)
    for penalty in np.unique(solution.penalties):
        is_own = solution.penalties == penalty
        coefficients, intercept = solve_sums(total, width, penalty, norm, data.n_jobs)
        solution.coefficients[:, is_own] = coefficients[:, is_own]
        solution.intercept[is_own] = intercept[is_own]
    return solution


def _member(columns: _Columns, weights: np.ndarray, intercept: np.ndarray) -> Member:
    view, spread, weights = columns.view, columns.spread, weights.astype(np.float32)
    if columns.landmarks is not None:
        linear = LinearRidge(weights, intercept - columns.centre @ weights.astype(np.float64))
        return Member(view, None, spread, KernelRidge(columns.landmarks, linear))
    assert spread is not None
    ridge = spread.folded_into(LinearRidge(weights, intercept))
    whole = np.zeros((view.n_columns, len(intercept)), np.float32)
    whole[slice(None) if columns.kept is None else columns.kept] = ridge.weights
    return Member(view, None, None, LinearRidge(whole, ridge.intercept))
