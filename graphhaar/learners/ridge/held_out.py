"""Kernel ridge regression, and what it would predict for samples that it had not seen.

With A = K + α / w and P its inverse once a free intercept is projected out, the coefficients are
c = P Y, and the residuals of any block b of samples, left out together, are ``P[b, b]⁻¹ c[b]``.
So one factorisation gives every held-out prediction, and nothing is refitted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.ridge.algebra import inner_products, invert_root, product
from graphhaar.learners.ridge.penalty import STEP, Solution, score_solution

LEAST_PENALTY = 1e-8

_ROUNDING = 30  # how far the penalty stays above the rounding of the kernel's largest eigenvalue
_ALWAYS_PRECISE = 200  # samples, up to which float64 costs nothing
_SAFETY = 10  # times the least penalty that float32 allows, before float32 is used
_LEAST_WEIGHT = 1e-9  # stands for none
_LARGE_BLOCK = 100  # samples; a larger block is multiplied on its own, on threads

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]  # the samples that train, and those scored


@dataclass(frozen=True)
class Blocks:
    """Blocks of samples that leave together. Blocks of one size are the rows of one array."""

    blocks: list[NDArray[np.intp]]
    is_scored: list[NDArray[np.bool_]]  # a block may also hold samples that only stay out

    @classmethod
    def by_label(cls, labels: NDArray[np.intp]) -> Self:
        """Samples with the same label leave together."""
        sizes = np.bincount(labels)[labels]
        order = np.lexsort((labels, sizes))
        blocks = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]
        return cls(blocks, [np.ones(block.shape, bool) for block in blocks])

    @classmethod
    def by_fold(cls, folds: Sequence[Fold], n_samples: int) -> Self:
        """Whatever a fold does not train on leaves."""
        absent = [(np.setdiff1d(np.arange(n_samples), train), test) for train, test in folds]
        absent.sort(key=lambda fold: len(fold[0]))
        by_size = [list(alike) for _, alike in groupby(absent, lambda fold: len(fold[0]))]
        return cls(
            [np.array([block for block, _ in alike]) for alike in by_size],
            [np.array([np.isin(*fold) for fold in alike]) for alike in by_size],
        )

    def where_learnable(self, classes: NDArray[np.intp]) -> Self:
        """Score no sample whose whole class leaves with it: its error says nothing of the model.

        If that is most samples, score none, or the model would be tuned to the other classes.
        """
        totals, blocks, masks = np.bincount(classes), [], []
        for block, mask in zip(self.blocks, self.is_scored, strict=True):
            keys = classes[block] + len(totals) * np.arange(len(block))[:, None]
            _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
            mask = mask & (counts[places].reshape(block.shape) < totals[classes[block]])
            if (is_used := mask.any(axis=1)).any():
                blocks.append(block[is_used])
                masks.append(mask[is_used])
        kept = type(self)(blocks, masks)
        return kept if 2 * len(kept.rows) >= len(self.rows) else type(self)([], [])

    @property
    def rows(self) -> NDArray[np.intp]:
        """The sample behind each held-out prediction."""
        scored = [block[mask] for block, mask in zip(self.blocks, self.is_scored, strict=True)]
        return np.concatenate([np.empty(0, np.intp), *scored])


class RidgeProblem:
    """Targets, their weights and what is held out: all that the kernels on trial share."""

    def __init__(
        self,
        targets: NDArray,
        weights: NDArray,
        held_out: Blocks,
        n_jobs: int | None,
        shares_penalty: bool = True,
    ) -> None:
        self.targets, self.weights = targets, np.maximum(weights, _LEAST_WEIGHT)
        self._held_out, self._n_jobs, self._shares_penalty = held_out, n_jobs, shares_penalty
        self.rows = held_out.rows

    def solve(self, kernel: NDArray, penalty: float) -> Solution:
        """``kernel`` must be centred. The predictions have a row for each of ``Blocks.rows``."""
        penalty = max(penalty, _least_penalty(kernel, kernel.dtype))
        is_safe = penalty >= _SAFETY * _least_penalty(kernel, np.dtype(np.float32))
        dtype = np.float32 if is_safe and len(kernel) > _ALWAYS_PRECISE else np.float64
        root: NDArray = kernel.astype(dtype)
        root.flat[:: len(root) + 1] += penalty / self.weights
        try:
            invert_root(root, self._n_jobs)
        except np.linalg.LinAlgError:  # rounding made an eigenvalue negative after all
            return self.solve(kernel, STEP * penalty)
        columns = np.column_stack([self.targets, np.ones(len(root))]).astype(root.dtype)
        solved = product(root.T, product(root, columns, self._n_jobs), self._n_jobs)
        solved, level = solved[:, :-1].astype(np.float64), solved[:, -1].astype(np.float64)
        intercept = level @ self.targets / level.sum()
        coefficients = solved - np.outer(level, intercept)
        level /= np.sqrt(level.sum())
        diagonal = np.einsum("ij,ij->j", root, root) - level**2
        residuals = partial(self._residuals, root, level, diagonal, coefficients)
        freedom = len(root) - diagonal @ (penalty / self.weights)
        return self.scored(penalty, coefficients, intercept, residuals, freedom)

    def scored(
        self,
        penalty: float,
        coefficients: NDArray,
        intercept: NDArray,
        residuals_of: Callable[[NDArray[np.intp]], NDArray],
        freedom: float,
    ) -> Solution:
        """``residuals_of`` gives the errors of some blocks of one size, each left out in turn."""
        residuals = [
            residuals_of(block)[mask]
            for block, mask in zip(self._held_out.blocks, self._held_out.is_scored, strict=True)
        ]
        held_out = self.targets[self.rows] - np.concatenate([self.targets[:0], *residuals])
        scoring = self.targets, self.weights, self.rows, self._shares_penalty
        solution = score_solution(penalty, coefficients, intercept, held_out, *scoring)
        solution.freedom[:] = freedom
        return solution

    def _residuals(
        self,
        root: NDArray,
        level: NDArray,
        diagonal: NDArray,
        coefficients: NDArray,
        blocks: NDArray[np.intp],
    ) -> NDArray:
        if blocks.shape[1] == 1:
            return coefficients[blocks] / diagonal[blocks, None]
        if blocks.shape[1] > _LARGE_BLOCK:
            parts = [inner_products(root.take(block, axis=1).T, self._n_jobs) for block in blocks]
            inverse = np.array(parts)
        else:
            columns = root.T[blocks]
            inverse = columns @ columns.mT
        inverse = inverse - level[blocks, None] * level[blocks][:, None]
        return np.linalg.solve(inverse, coefficients[blocks])


def _least_penalty(kernel: NDArray, dtype: np.dtype) -> float:
    return max(LEAST_PENALTY, _ROUNDING * float(np.finfo(dtype).eps) * np.sqrt(len(kernel)))
