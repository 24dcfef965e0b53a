"""A batch of graphs as one weighted graph, with signals on its nodes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphhaar.checks.require import require
from graphhaar.graphs.weights import find_edge_values
from graphhaar.inputs.collections.attributes import Attribute
from graphhaar.inputs.collections.batch import GraphBatch, starts_of
from graphhaar.inputs.collections.read import as_batch
from graphhaar.runtime.kernel import kernel_input
from graphhaar.scattering.neighbors.step import Neighbors, whole_vectors
from graphhaar.scattering.neighbors.structure import STRUCTURE, Search, structure
from graphhaar.scattering.transforms.collections.coding import Coding
from graphhaar.scattering.transforms.collections.identifiers import is_identifier
from graphhaar.scattering.transforms.collections.values import LARGEST_SIZE

_ARC_COUNTS = "arcs_out", "arcs_in"


@dataclass(frozen=True, eq=False)
class Weighting:
    """Which edge attribute weighs the neighbour step, and its usual size in training."""

    attribute: str
    is_distance: bool
    usual: float
    largest: float = LARGEST_SIZE  # of the weights, as a multiple of the usual

    @classmethod
    def learn(cls, graphs: GraphBatch, edges: Coding) -> Self | None:
        numbers = [each for each in edges.values if each.width == 1 and each.factor[0]]
        found = find_edge_values(each.attribute for each in numbers)
        if found is None:
            return None
        chosen = numbers[found[0]]
        sizes = np.abs(chosen.numbers_in(graphs.arc_attributes, len(graphs.targets)))
        return cls(chosen.attribute, found[1] == "distance", float(np.median(sizes[sizes > 0])))

    def __call__(self, graphs: GraphBatch) -> np.ndarray:
        """A negative number weighs by its size; its sign reaches the channels."""
        attribute = graphs.arc_attributes.get(self.attribute)
        sizes = np.ones(len(graphs.targets))
        if attribute is not None and attribute.values is not None:
            sizes = np.nan_to_num(np.abs(attribute.values[:, 0]) / self.usual, nan=1.0)
        return 2 / (1 + sizes) if self.is_distance else np.minimum(sizes, self.largest)

    def check(self) -> None:
        require(0 < self.usual < np.inf and 0 < self.largest < np.inf, "the usual weight")


@dataclass(frozen=True, eq=False)
class Channels:
    """The structure around each node, its own attributes, and those of its edges."""

    nodes: Coding
    edges: Coding
    weighting: Weighting | None
    counts_arcs: bool  # whether training had one-way edges, parallel ones or self-loops
    search: Search = Search()

    @classmethod
    def learn(cls, graphs: GraphBatch) -> Self:
        if not graphs.n_nodes:
            raise ValueError("Every graph in X is empty, so there is nothing to learn from.")
        on_nodes, on_arcs = graphs.node_attributes, graphs.arc_attributes
        nodes = Coding.learn(on_nodes, _identifiers(on_nodes, graphs.owners))
        edges = Coding.learn(on_arcs, _edge_identifiers(graphs))
        degrees = np.diff(simple_graph(graphs, None).starts)
        counts_arcs = any((counts != degrees).any() for counts in _count_arcs(graphs))
        return cls(nodes, edges, Weighting.learn(graphs, edges), counts_arcs)

    @property
    def names(self) -> list[str]:
        on_edges = [f"edge_{name}" for name in self.edges.channel_names]
        squares = [f"{name}_squared" for name in on_edges[self.edges.n_indicators :]]
        counts = _ARC_COUNTS if self.counts_arcs else ()
        return [*STRUCTURE, *self.nodes.channel_names, *on_edges, *squares, *counts]

    def describe(self) -> list[str]:
        """Sentences that name the attributes in use."""
        lines = [f"Node attributes: {self.nodes.describe()}."]
        lines.append(f"Edge attributes: {self.edges.describe()}.")
        if self.weighting is not None:
            meaning = "a distance" if self.weighting.is_distance else "closeness"
            lines.append(f"Neighbours are weighed by {self.weighting.attribute}, as {meaning}.")
        if self.counts_arcs:
            lines.append("One-way edges, parallel edges and self-loops are counted at their ends.")
        return lines

    def read(self, X: Any) -> GraphBatch:
        """New graphs, whose attributes must have the form that they had in training."""
        graphs = as_batch(X)
        if graphs.n_nodes:
            self.nodes.require_readable(graphs.node_attributes, "node")
        if len(graphs.targets):
            self.edges.require_readable(graphs.arc_attributes, "edge")
        return graphs

    def strange_shares(self, graphs: GraphBatch) -> np.ndarray:
        """The share of each graph's nodes, or of its edges, that are unlike any in training."""
        shares = np.zeros(len(graphs))
        for coding, attributes, owners in [
            (self.nodes, graphs.node_attributes, graphs.owners),
            (self.edges, graphs.arc_attributes, graphs.owners[graphs.sources]),
        ]:
            counts = np.bincount(owners, coding.are_strange(attributes, len(owners)), len(graphs))
            sizes = np.bincount(owners, minlength=len(graphs))
            shares = np.maximum(shares, counts / np.maximum(sizes, 1))
        return shares

    def __call__(self, graphs: GraphBatch) -> tuple[Neighbors, np.ndarray]:
        """The graph, and float64 signals in the order of ``names``, followed by some zeros."""
        graph = simple_graph(graphs, None if self.weighting is None else self.weighting(graphs))
        tables = [structure(graph, self.search)]
        tables.append(self.nodes.channels(graphs.node_attributes, graphs.n_nodes))
        if self.edges.categories or self.edges.values:
            tables.append(self._at_edges(graphs))
        if self.counts_arcs:
            tables.append(np.log1p(_count_arcs(graphs)).T)
        return graph, whole_vectors(np.hstack(tables))

    def _at_edges(self, graphs: GraphBatch) -> np.ndarray:
        """The mean of the arcs' channels, and of their values' squares, at both ends of each."""
        n_arcs = len(graphs.targets)
        table = self.edges.channels(graphs.arc_attributes, n_arcs)
        table = np.hstack([table, table[:, self.edges.n_indicators :] ** 2])
        ends = np.column_stack([graphs.sources, graphs.targets]).ravel()
        shares = 1 / np.bincount(ends)[ends]
        columns = np.arange(0, len(ends) + 1, 2)
        return sparse.csc_array((shares, ends, columns), shape=(graphs.n_nodes, n_arcs)) @ table


def _identifiers(attributes: dict[str, Attribute], owners: np.ndarray) -> tuple[str, ...]:
    return tuple(name for name, each in attributes.items() if is_identifier(name, each, owners))


def _edge_identifiers(graphs: GraphBatch) -> tuple[str, ...]:
    """The two arcs of an edge share its id, so only those that point one way are looked at."""
    is_forward = graphs.sources <= graphs.targets
    arcs = max(np.flatnonzero(is_forward), np.flatnonzero(~is_forward), key=len)
    attributes = {name: each[arcs] for name, each in graphs.arc_attributes.items()}
    return _identifiers(attributes, graphs.owners[graphs.sources[arcs]])


def simple_graph(graphs: GraphBatch, weights: np.ndarray | None) -> Neighbors:
    """Undirected and without self-loops. Arcs between two nodes merge at their largest weight."""
    is_kept = graphs.sources != graphs.targets
    sources, targets, n_nodes = graphs.sources[is_kept], graphs.targets[is_kept], graphs.n_nodes
    pairs = np.concatenate([sources * n_nodes + targets, targets * n_nodes + sources])
    if weights is None:
        pairs.sort()
        firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
        merged = np.ones(len(firsts))
    else:
        order = np.argsort(pairs)
        pairs = pairs[order]
        firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
        merged = np.maximum.reduceat(np.tile(weights[is_kept], 2)[order], firsts)
    nodes, others = np.divmod(pairs[firsts], max(n_nodes, 1))
    return Neighbors(
        kernel_input(starts_of(np.bincount(nodes, minlength=n_nodes)), np.int64),
        kernel_input(others, np.int32),
        kernel_input(merged, np.float32),
    )


def _count_arcs(graphs: GraphBatch) -> list[np.ndarray]:
    return [np.diff(graphs.arc_starts), np.bincount(graphs.targets, minlength=graphs.n_nodes)]
