"""What a node sees of the known labels: at one step, at two, and by diffusion."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from graphhaar.checks.require import require, require_count, require_floats
from graphhaar.scattering.neighbors.step import Neighbors, neighbor_mean, smooth, whole_vectors

RANGES = "one step", "two steps", "diffusion"
_FEWEST_STEPS, _MOST_STEPS = 8, 128


@dataclass(frozen=True, eq=False)
class Diffusion:
    """A label is a row: its target, or 1 for its class and -1 for the others."""

    n_steps: int
    decay: float  # of a walk's weight, at each step
    mean: np.ndarray  # of the labels, which is what a node sees where there is none

    @classmethod
    def reaching(cls, graph: Neighbors, labelled: np.ndarray, mean: np.ndarray) -> Self:
        """Walk twice as far as any node is from its nearest label."""
        is_reached, n_steps = np.zeros((graph.n_nodes, 1), bool), 0
        is_reached[labelled] = True
        while n_steps < _MOST_STEPS:
            before, is_reached = is_reached, smooth(graph, is_reached.astype(np.float32)) > 0
            if np.array_equal(before, is_reached):
                break
            n_steps += 2
        n_steps = max(n_steps, _FEWEST_STEPS)
        return cls(n_steps, 1 - 2 / n_steps, mean)

    @property
    def width(self) -> int:
        return len(RANGES) * (len(self.mean) + 1)

    def totals(
        self,
        graph: Neighbors,
        sources: list[tuple[np.ndarray, np.ndarray]],
        at: Any,
        n_jobs: int | None,
    ) -> np.ndarray:
        """For each source, node ``at`` and range, the sum of arriving labels, then their weight.

        A source is some nodes and their labels. Totals are linear, so they can be added.
        """
        size = len(self.mean) + 1
        walked = whole_vectors(np.zeros((graph.n_nodes, len(sources) * size), np.float32))
        for number, (nodes, labels) in enumerate(sources):
            columns = slice(number * size, (number + 1) * size)
            walked[nodes, columns] = np.column_stack([labels - self.mean, np.ones(len(nodes))])
        totals = np.zeros((len(RANGES), *walked[at].shape), np.float32)
        for step in range(self.n_steps):
            walked = neighbor_mean(graph, walked, n_jobs)
            if step < len(RANGES) - 1:
                totals[step] = walked[at]
            totals[-1] += np.float32(self.decay**step) * walked[at]
        totals = totals[:, :, : len(sources) * size]
        return totals.reshape(len(RANGES), -1, len(sources), size).swapaxes(0, 2)

    def columns(self, totals: np.ndarray) -> np.ndarray:
        """The weight at each range, and then the mean label at each, less the usual one."""
        weights = totals[:, :, -1:]
        means = totals[:, :, :-1] / np.where(weights > 0, weights, 1)
        return np.hstack([weights[:, :, 0], means.reshape(len(totals), self.width - len(RANGES))])

    def check(self) -> None:
        require_count(self.n_steps, 1, 1024, "n_steps")
        require(0 <= self.decay <= 1, "decay")
        require_floats(self.mean, (None,), "mean")
