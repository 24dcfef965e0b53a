"""A row for each node from its features and its edges, and the views of those rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize

from graphhaar.checks.require import require, require_count, require_indices
from graphhaar.graphs import GraphArrays
from graphhaar.learners.ridge.kernels import LINEAR, MIDDLING, WIDE
from graphhaar.scattering.neighbors.maps import MAPS, maps
from graphhaar.scattering.neighbors.step import Neighbors, smooth
from graphhaar.scattering.neighbors.structure import STRUCTURE, structure
from graphhaar.scattering.transforms.columns import Column
from graphhaar.views.nodes.features import Columns, NodeFeatures
from graphhaar.views.view import Candidate

_LEADING = 32
_MOST_TIMES = 1024  # in a saved model


@dataclass(frozen=True, eq=False)
class NodeTable:
    """A row holds all channels after each time of smoothing, and then the maps of some.

    It is the blend's ``cleaning``, whose views take their columns from the rows as they are.
    """

    features: NodeFeatures
    structure: Columns
    weight_unit: float  # of the edges
    times: tuple[int, ...] = (0, 1, 4, 16)
    n_maps: int = 12  # those of up to two steps
    n_leading: int = 9  # of the principal components, which get maps

    @classmethod
    def learn(cls, graph: GraphArrays, X: Any) -> tuple[Self, Neighbors, np.ndarray]:
        """With the graph's neighbours and structure, which :meth:`rows` need not find again."""
        unit = float(graph.weights.mean()) if graph.weights.any() else 1.0
        neighbors = neighbors_of(graph, unit)
        counts = structure(neighbors)
        scaling = Columns.of_values(counts, np.arange(len(STRUCTURE)))
        return cls(NodeFeatures.learn(X), scaling, unit), neighbors, counts

    @property
    def n_channels(self) -> int:
        return sum(group.width for group in self.features.groups)

    @property
    def _n_mapped(self) -> list[int]:
        return [
            each.width if each.axes is None else min(each.width, self.n_leading)
            for each in (*self.features.groups, self.structure)
        ]

    @property
    def maps_start(self) -> int:
        return len(self.times) * self.n_channels

    @property
    def width(self) -> int:
        return self.maps_start + self.n_maps * sum(self._n_mapped)

    def rows(
        self, graph: Neighbors, counts: np.ndarray, table: Any, nodes: Any, n_jobs: int | None
    ) -> np.ndarray:
        """Of some ``nodes``. ``counts`` is the graph's structure, and ``table`` the features'."""
        rows, start = np.empty((len(counts[nodes]), self.width), np.float32), 0
        for part in self._parts(graph, counts, table, n_jobs):
            rows[:, start : start + part.shape[1]] = part[nodes]
            start += part.shape[1]
        return rows

    def _parts(
        self, graph: Neighbors, counts: np.ndarray, table: Any, n_jobs: int | None
    ) -> Iterator[np.ndarray]:
        groups = [*self.features.channels(table), self.structure(counts)]
        mapped = np.hstack([each[:, :n] for each, n in zip(groups, self._n_mapped, strict=True)])
        if self.n_channels:
            channels = np.hstack(groups[:-1])
            del groups
            for n_more in np.diff(self.times, prepend=0).tolist():
                channels = smooth(graph, channels, n_more, n_jobs)
                yield channels
        for each in islice(maps(graph, mapped, n_jobs), self.n_maps):
            yield np.copysign(np.sqrt(np.abs(each)), each)  # the root tames the sums at hubs

    def candidates(self) -> Iterator[Candidate]:
        size = self.n_channels
        if size:
            # Smoothing shrinks many components most where a node has many neighbours.
            is_reduced = self.features.is_reduced
            for place, time in enumerate(self.times):
                name = f"features smoothed over {time} steps" if time > 1 else "near features"
                view = NodeView(name if time else "own features", place * size, size, 0, is_reduced)
                yield Candidate(view, WIDE if is_reduced else MIDDLING, float(time > 1))
            if is_reduced and size > _LEADING:  # a few labels can weigh only a few components
                view = NodeView("leading features, smoothed", 2 * size, _LEADING, 0, True)
                yield Candidate(view, WIDE, 1.0)
            yield Candidate(NodeView("features at all scales", 0, self.maps_start), LINEAR, 0.5)
        yield Candidate(self.neighbourhoods, MIDDLING, 0.5)

    @property
    def neighbourhoods(self) -> "NodeView":
        n_columns = self.width - self.maps_start
        return NodeView("neighbourhoods", self.maps_start, n_columns, self.n_maps)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def check_reads(self, shape: tuple[int, ...]) -> None:
        require(shape[0] >= self.width, "the rows")

    def check(self) -> None:
        require(type(self.features) is NodeFeatures and 0 < self.weight_unit < np.inf, "features")
        require_indices(self.structure.places, (None,), len(STRUCTURE), "structure")
        require_indices(np.diff(self.times, prepend=0), (None,), _MOST_TIMES, "times")
        require_count(self.n_maps, 1, len(MAPS), "n_maps")
        require_count(self.n_leading, 1, np.inf, "n_leading")


def neighbors_of(graph: GraphArrays, weight_unit: float) -> Neighbors:
    adjacency = graph.adjacency()
    adjacency.data /= weight_unit
    return Neighbors.of(adjacency)


@dataclass(frozen=True, eq=False)
class NodeView:
    """A run of columns of the nodes' rows."""

    name: str
    start: int
    n_columns: int
    n_runs: int = 0  # of like columns, if their variances are to be evened out
    has_unit_norm: bool = False

    def __call__(self, block: np.ndarray) -> np.ndarray:
        table = block[:, self.start : self.start + self.n_columns].copy()
        return normalize(table, copy=False) if self.has_unit_norm else table

    def describe_columns(self) -> Iterator[Column]:
        return (Column(f"{self.name}({n})", None, n, (), None) for n in range(self.n_columns))

    def column_groups(self) -> tuple[np.ndarray, np.ndarray] | None:
        if not self.n_runs:
            return None
        return np.full(self.n_runs, self.n_columns // self.n_runs), np.zeros(self.n_runs, np.intp)

    def check_reads(self, cleaning: Any, shape: tuple[int, ...]) -> None:
        require_count(self.start, 0, shape[0] - self.n_columns, "start")
