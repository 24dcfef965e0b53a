"""Ridge in closed form: one factorisation gives the fit and every held-out score."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

import numpy as np

from graphhaar.learners.ridge.held_out import Blocks, RidgeProblem
from graphhaar.learners.ridge.kernels import (
    LINEAR,
    NARROW,
    Gaussian,
    Kernel,
    Kernels,
    LinearRidge,
    is_scaled,
)
from graphhaar.learners.ridge.narrow import NarrowRidge, is_narrow
from graphhaar.learners.ridge.penalty import Solution, Solve, joined, search, solve_at
from graphhaar.models.blend.members import Learner, Member, Outcome
from graphhaar.models.blend.spread import Spread
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.runtime.parallel import progress_bar
from graphhaar.views.view import Candidate, View

_FIRST_PENALTY = 0.05
_DOUBTFUL_PENALTY = 5  # from a subsample, which may just have been too small
_NARROWING = 4.0  # of gamma, from one try to the next
_NARROWING_GAIN = 0.02  # the share of the error that it must save


def fit_exact(
    data: TrainingSet,
    candidates: Sequence[Candidate],
    penalties: Sequence[np.ndarray] | None = None,
    held_out: tuple[Blocks, str] | None = None,
) -> tuple[list[Outcome], str]:
    """Fit each candidate, and say what was held out.

    Without ``penalties`` from a trial, each gets the best penalty and width.
    """
    clean_blocks = data.cleaned()

    def prepare(view: View, scaled: bool) -> tuple[Spread | None, Kernels]:
        table = data.table(view, clean_blocks)
        if not scaled:
            return None, Kernels(table, data.n_jobs)
        spread = Spread.of(table, view.column_groups())
        return spread, Kernels(spread(table, in_place=True), data.n_jobs)

    # Neighbouring samples may be alike in their features, or only in the signals themselves.
    usual = [each.view for each in candidates if is_scaled(each.kernel)]
    plain = [each.view for each in candidates if each.kernel == NARROW]
    ready = {view: prepare(view, True) for view in dict.fromkeys(usual[:1] + plain[:1])}
    blocks, name = held_out or data.hold_out.blocks(each.products for _, each in ready.values())
    solver, order = _Solver(data, blocks), np.argsort(blocks.rows, stable=True)

    outcomes: list[Outcome] = []
    with progress_bar(data.progress("Weighing views"), len(candidates)) as advance:
        for (view, scaled), alike in groupby(candidates, lambda c: (c.view, is_scaled(c.kernel))):
            spread, kernels = ready.pop(view) if scaled and view in ready else prepare(view, scaled)
            for candidate in alike:
                kernel = candidate.kernel
                start = _FIRST_PENALTY if penalties is None else _start(penalties[len(outcomes)])
                ridge: Learner
                if kernel == LINEAR and is_narrow(kernels.table):
                    solution = solver.on_columns(kernels.table, start)
                    ridge = LinearRidge(
                        solution.coefficients.astype(np.float32), solution.intercept
                    )
                else:
                    solution = solver.on_kernel(kernels.centred(kernel), start)
                    if kernel == NARROW and penalties is None:
                        kernel, solution = _narrowed(kernels, solver, solution)
                    ridge = kernels.learner(kernel, solution.coefficients, solution.intercept)
                outcomes.append(
                    Outcome(
                        candidate._replace(kernel=kernel),
                        Member.of_ridge(view, spread, ridge),
                        blocks.rows[order],
                        solution.held_out[order],
                        solution.penalties,
                        solution.freedom.max(),
                    )
                )
                advance(1)
    return outcomes, name


def _start(penalties: np.ndarray) -> np.ndarray | float:
    """A trial's penalties carry over, unless even the least of them is high."""
    return penalties if penalties.min() < _DOUBTFUL_PENALTY else float(_DOUBTFUL_PENALTY)


class _Solver:
    """Solves for all targets, given each one's penalty or else searching from a single one."""

    def __init__(self, data: TrainingSet, blocks: Blocks) -> None:
        shares_penalty, mean_weight = data.targets.classes is not None, data.targets.weights.mean()
        self._columns, self._problems = [], []
        for columns, part in data.targets.parts():
            weights = part.weights / mean_weight
            self._columns.append(columns)
            self._problems.append(
                RidgeProblem(part.matrix(), weights, blocks, data.n_jobs, shares_penalty)
            )

    def on_kernel(self, matrix: np.ndarray, start: np.ndarray | float) -> Solution:
        return self._best([partial(each.solve, matrix) for each in self._problems], start)

    def on_columns(self, table: np.ndarray, start: np.ndarray | float) -> Solution:
        return self._best([NarrowRidge(each, table).solve for each in self._problems], start)

    def _best(self, solves: list[Solve], start: np.ndarray | float) -> Solution:
        solutions = [
            solve_at(solve, start[own]) if isinstance(start, np.ndarray) else search(solve, start)
            for solve, own in zip(solves, self._columns, strict=True)
        ]
        return joined(solutions, self._columns)


def _narrowed(kernels: Kernels, solver: _Solver, solution: Solution) -> tuple[Kernel, Solution]:
    """Where samples lie close together, a narrower kernel may see a pattern that this one blurs.

    Widths between can look no better, so the walk starts at the narrowest that makes sense.
    """
    squares = kernels.products.diagonal()
    some = slice(None, None, len(squares) // 200 + 1)
    distances = squares[some, None] + squares - 2 * kernels.products[some]
    nearest = np.where(distances > 1e-5, distances, np.inf).min(axis=1)
    gamma, kernel, last = 0.4 / np.sort(nearest)[len(nearest) // 10], NARROW, np.inf
    while gamma >= 2 * NARROW.gamma:
        found = solver.on_kernel(kernels.centred(Gaussian(float(gamma))), _FIRST_PENALTY)
        error = found.errors.sum()
        if error < (1 - _NARROWING_GAIN) * solution.errors.sum():
            kernel, solution = Gaussian(float(gamma)), found
        if error > last:
            break
        gamma, last = gamma / _NARROWING, error
    return kernel, solution
