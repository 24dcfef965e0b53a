"""The labels that neighbours' features imply, where a feature measures the labels around a node.

A count of infected contacts is such a feature. What the known neighbours leave of the count must
lie among the others, and settling one of them tells more about the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require, require_floats, require_indices
from graphhaar.learners.ridge.kernels import LinearRidge
from graphhaar.scattering.neighbors.step import Neighbors, neighbor_mean, whole_vectors

_ROWS_TO_LEARN = 20_000


@dataclass(frozen=True, eq=False)
class Implied:
    """Descends toward labels whose mean around each node is what its features say."""

    expected: LinearRidge  # from a node's channels, the mean label of its neighbours
    noise: LinearRidge  # the variance of its error, as a share of that among independent labels
    bounds: np.ndarray  # the lowest and the highest label
    times: tuple[int, ...] = (1, 5, 40)  # the steps after which the estimate is kept
    rate: float = 0.5
    least_noise: float = 0.02
    caution: float = 4.0  # how much a node's noise counts against it

    @classmethod
    def learn(
        cls, graph: Neighbors, channels: np.ndarray, nodes: np.ndarray, labels: np.ndarray
    ) -> Self:
        """``labels`` has a centred row for each of ``nodes``, here and below."""
        totals, known = _seen(graph, nodes, labels)
        some = np.flatnonzero(known)[:: np.count_nonzero(known) // _ROWS_TO_LEARN + 1]
        channels, totals, known = channels[some], totals[some], known[some]
        expected = _least_squares(channels, totals / known, known)
        errors = np.sum((totals - known * expected.scores(channels)) ** 2, axis=1, keepdims=True)
        errors *= np.diff(graph.starts)[some, None] / (labels.var(axis=0).sum() or 1)
        # Part of the error comes from seeing only some of the neighbours.
        noise = _least_squares(channels, (errors - known * (1 - known)) / known**2, known**2)
        return cls(expected, noise, np.array([labels.min(axis=0), labels.max(axis=0)]))

    @property
    def width(self) -> int:
        return len(self.times) * self.bounds.shape[1]

    def __call__(
        self, graph: Neighbors, channels: np.ndarray, shown: list[tuple[np.ndarray, np.ndarray]]
    ) -> np.ndarray:
        """A table for each set of nodes and labels that is ``shown``. They descend side by side."""
        seen = [_seen(graph, *each) for each in shown]
        totals, known = (np.hstack(each) for each in zip(*seen, strict=True))
        n_sets, size = len(shown), self.bounds.shape[1]
        noise = np.maximum(self.noise.scores(channels), self.least_noise)
        is_open = np.ones_like(known)
        for column, (nodes, _) in enumerate(shown):
            is_open[nodes, column] = 0
        unexplained, trust, is_open, (low, high) = (
            whole_vectors(each.astype(np.float32))
            for each in (
                np.tile(self.expected.scores(channels), n_sets) - totals,
                np.repeat(self.rate / (1 - known + self.caution * noise), size, axis=1),
                np.repeat(is_open, size, axis=1),
                np.tile(self.bounds, n_sets),
            )
        )
        estimate, kept = np.zeros_like(unexplained), []
        for time in range(1, max(self.times) + 1):
            estimate += neighbor_mean(graph, trust * (unexplained - neighbor_mean(graph, estimate)))
            estimate = np.minimum(np.maximum(estimate, low), high)
            if time in self.times:
                kept.append(estimate[:, : n_sets * size].reshape(-1, n_sets, size).copy())
            estimate *= is_open
        return np.concatenate(kept, axis=2).swapaxes(0, 1)

    def check(self) -> None:
        require_floats(self.bounds, (2, self.expected.shape[1]), "bounds")
        require(self.noise.shape == (self.expected.shape[0], 1), "noise")
        require_indices(np.diff(self.times, prepend=0), (None,), 1024, "times", least=1)
        require(np.isfinite([self.rate, self.caution]).all() and self.least_noise > 0, "rate")


def _seen(graph: Neighbors, nodes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The neighbours' mean label, with 0 for an unknown one, and the share that is known."""
    shown = np.zeros((graph.n_nodes, labels.shape[1] + 1), np.float32)
    shown[nodes] = np.column_stack([labels, np.ones(len(nodes))])
    seen = neighbor_mean(graph, shown)
    return seen[:, :-1], seen[:, -1:]


def _least_squares(table: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> LinearRidge:
    design = np.column_stack([table, np.ones(len(table))])
    weighted = design.T * weights[:, 0]
    solution = np.linalg.solve(weighted @ design + np.eye(design.shape[1]), weighted @ targets)
    return LinearRidge(solution[:-1], solution[-1])
