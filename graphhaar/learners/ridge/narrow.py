"""Linear ridge on a table with far fewer columns than rows, and its held-out predictions.

With rows scaled by the root of their weights, the fit is H Y, where H = U diag(λ / (λ + α)) Uᵀ for
the table's singular vectors U. The residuals of a block b, left out together, are
``(I − H[b, b])⁻¹`` times those of the fit. So one decomposition serves every penalty.
"""

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.ridge.held_out import LEAST_PENALTY, RidgeProblem
from graphhaar.learners.ridge.penalty import Solution


def is_narrow(table: NDArray) -> bool:
    """Whether decomposing it is quicker than a few factorisations of its kernel."""
    return 2 * table.shape[1] <= len(table)


class NarrowRidge:
    """The coefficients of its solutions are the weights of the table's columns."""

    def __init__(self, problem: RidgeProblem, table: NDArray) -> None:
        self._problem, shares = problem, problem.weights / problem.weights.sum()
        self._roots = np.sqrt(problem.weights)[:, None]
        self._centre, self._mean = shares @ table, shares @ problem.targets
        scaled = self._roots * (table - self._centre)
        variances, self._axes = np.linalg.eigh(scaled.T @ scaled)
        self._variances = variances.clip(0)
        self._components = scaled @ self._axes  # U, times the root of λ
        self._level = np.sqrt(shares)[:, None]  # the intercept's column of U, which is not shrunk
        self._targets = self._roots * (problem.targets - self._mean)
        self._loadings = self._components.T @ self._targets

    def solve(self, penalty: float) -> Solution:
        penalty = max(penalty, LEAST_PENALTY)
        inverses = 1 / (self._variances + penalty)
        along_axes = inverses[:, None] * self._loadings
        misfit = self._targets - self._components @ along_axes
        factor = np.hstack([self._components * np.sqrt(inverses), self._level])  # of H

        def residuals(blocks: NDArray[np.intp]) -> NDArray:
            rows = factor[blocks]
            rest = np.eye(blocks.shape[1]) - rows @ rows.mT
            if blocks.shape[1] == 1:
                return misfit[blocks] / (rest * self._roots[blocks])
            return np.linalg.solve(rest, misfit[blocks]) / self._roots[blocks]

        weights = self._axes @ along_axes
        intercept, freedom = self._mean - self._centre @ weights, 1 + self._variances @ inverses
        return self._problem.scored(penalty, weights, intercept, residuals, freedom)
