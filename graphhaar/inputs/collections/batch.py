"""Many graphs as one, which is cut into blocks like an array."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from graphhaar.inputs.collections.attributes import Attribute


@dataclass(frozen=True, eq=False, repr=False)
class GraphBatch:
    """Nodes are numbered through all the graphs, and so are the arcs.

    An undirected edge is two arcs, one each way, with the same attributes. Self-loops and parallel
    edges are kept. Arcs are sorted by their source.
    """

    node_starts: np.ndarray  # the first node of each graph, and then the number of nodes
    arc_starts: np.ndarray  # the first arc of each node, and then the number of arcs
    targets: np.ndarray  # of the arcs
    node_attributes: dict[str, Attribute]
    arc_attributes: dict[str, Attribute]

    def __repr__(self) -> str:
        return f"GraphBatch(n_graphs={len(self)}, n_nodes={self.n_nodes})"

    def __len__(self) -> int:
        return len(self.node_starts) - 1

    def __getitem__(self, rows: slice | np.ndarray) -> "GraphBatch":
        firsts, sizes = self.node_starts[:-1][rows], self.sizes[rows]
        nodes = _ranges(firsts, sizes)
        degrees = self.arc_starts[nodes + 1] - self.arc_starts[nodes]
        arcs = _ranges(self.arc_starts[nodes], degrees)
        moves = np.arange(len(nodes)) - nodes
        return self._part(sizes, nodes, degrees, arcs, self.targets[arcs] + moves.repeat(degrees))

    def without(self, is_removed: np.ndarray) -> "GraphBatch":
        """The same graphs without some of their nodes, and the edges at those."""
        nodes, numbers = np.flatnonzero(~is_removed), np.cumsum(~is_removed) - 1
        arcs = np.flatnonzero(~is_removed[self.sources] & ~is_removed[self.targets])
        sizes = np.bincount(self.owners[nodes], minlength=len(self))
        degrees = np.bincount(numbers[self.sources[arcs]], minlength=len(nodes))
        return self._part(sizes, nodes, degrees, arcs, numbers[self.targets[arcs]])

    def _part(
        self,
        sizes: np.ndarray,
        nodes: np.ndarray,
        degrees: np.ndarray,
        arcs: np.ndarray,
        targets: np.ndarray,
    ) -> "GraphBatch":
        return GraphBatch(
            starts_of(sizes),
            starts_of(degrees),
            targets,
            {name: each[nodes] for name, each in self.node_attributes.items()},
            {name: each[arcs] for name, each in self.arc_attributes.items()},
        )

    def pieces(self, n_nodes: int) -> Iterator[slice]:
        """Runs of whole graphs that have about ``n_nodes`` in all."""
        stretches = self.node_starts[:-1] // n_nodes
        cuts = np.flatnonzero(np.diff(stretches, prepend=-1)).tolist()
        return (slice(*bounds) for bounds in pairwise([*cuts, len(self)]))

    @property
    def n_nodes(self) -> int:
        return len(self.arc_starts) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many nodes each graph has."""
        return np.diff(self.node_starts)

    @cached_property
    def owners(self) -> np.ndarray:
        """The graph of each node."""
        return np.arange(len(self)).repeat(self.sizes)

    @cached_property
    def sources(self) -> np.ndarray:
        """The node that each arc leaves."""
        return np.arange(self.n_nodes).repeat(np.diff(self.arc_starts))

    @cached_property
    def shared(self) -> dict[Hashable, Any]:
        """Where several views of this block keep the work that they have in common."""
        return {}


def starts_of(sizes: Any) -> np.ndarray:
    """Where each of some runs of ``sizes`` starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def _ranges(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    starts = starts_of(sizes)
    return np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(sizes)
