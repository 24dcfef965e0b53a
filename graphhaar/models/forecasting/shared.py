"""The members that all sensors share: a ridge and boosted trees, on one table of clues."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats
from graphhaar.learners.trees.boosting import boost
from graphhaar.learners.trees.trees import Trees

FEWEST_ROWS, MOST_ROWS = 2000, 120_000
_PENALTY = 1e-3  # of each clue's own sum of squares
_RIDGE_ROWS = 30_000
_ROWS_FOR_THREADS = 50_000  # on fewer, they mostly wait for each other
_ROUNDS, _LEAVES = 60, 48  # with the most rows; fewer rows bear fewer of both
_TREES: dict = {"min_samples_leaf": 60, "max_bins": 63, "max_features": 0.3, "max_depth": 8}
# The mean of both forests is close to the best in either error.
_LOSSES = {"squared_error": 0.15, "absolute_error": 0.25}  # with their learning rates


@dataclass(frozen=True, eq=False)
class Shared:
    """The table's first column is the step ahead, from 0."""

    moves: np.ndarray  # the usual size of the change to each step ahead
    ridge: np.ndarray  # (2, columns): for the first step, and what is added by the last
    forests: tuple[Trees, ...]

    @classmethod
    def learn(
        cls, table: np.ndarray, changes: np.ndarray, horizon: int, n_jobs: int | None
    ) -> Self:
        ahead = table[:, 0].astype(int)
        moves = np.bincount(ahead, abs(changes), horizon) + 1e-9
        moves = moves / np.maximum(1, np.bincount(ahead, minlength=horizon))
        target, forests = changes / moves[ahead], []
        size = np.sqrt(len(table) / MOST_ROWS)
        n_jobs = n_jobs if len(table) >= _ROWS_FOR_THREADS else 1
        for half, (loss, rate) in enumerate(_LOSSES.items()):
            settings: dict = {"loss": loss, "learning_rate": rate / size**0.25, **_TREES}
            settings |= {"max_iter": int(_ROUNDS * size) + 1}
            settings |= {"max_leaf_nodes": int(_LEAVES * size) + 2}
            forests.append(boost(table[half::2], target[half::2], n_jobs=n_jobs, **settings))
        some = slice(None, None, len(table) // _RIDGE_ROWS + 1)
        return cls(moves, _ridge(table[some], target[some], horizon), tuple(forests))

    def changes(self, table: np.ndarray, n_jobs: int | None) -> list[np.ndarray]:
        """For each row, by the ridge and by the trees."""
        clues, far = _linear_clues(table, len(self.moves))
        first, added = self.ridge.astype(np.float32) @ clues.T
        trees = np.mean([forest.scores(table, n_jobs)[:, 0] for forest in self.forests], axis=0)
        moves = self.moves[table[:, 0].astype(int)]
        return [(first + far * added) * moves, trees * moves]

    def check(self) -> None:
        require_floats(self.moves, (None,), "moves")
        require_floats(self.ridge, (2, None), "ridge")
        shape = self.ridge.shape[1], 1
        require(self.forests, "forests")
        require(all(type(each) is Trees and each.shape == shape for each in self.forests), "trees")


def _linear_clues(table: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """The table with 1 in place of the step; and how far ahead that is, from 0 to 1."""
    clues = np.where(np.isnan(table), 0, table)
    clues[:, 0] = 1
    return clues, np.log1p(table[:, 0]) / np.log1p(horizon)


def _ridge(table: np.ndarray, target: np.ndarray, horizon: int) -> np.ndarray:
    clues, far = _linear_clues(table, horizon)
    clues, weights = np.hstack([clues, clues * far[:, None]]), np.ones(len(table))
    for _ in range(2):  # the second round damps the rows that the first missed by far
        rows = clues * weights[:, None]
        squares = rows.T @ rows
        squares += np.diag(_PENALTY * squares.diagonal() + 1e-6)
        found = np.linalg.solve(squares, rows.T @ (target * weights))
        weights = (abs(target - clues @ found) + 0.5) ** -0.5
    return found.reshape(2, -1)
