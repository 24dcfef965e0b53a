"""The views of a batch of graphs: a row for each graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse

from graphhaar.checks.require import require, require_floats
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.scattering.neighbors.maps import MAPS
from graphhaar.scattering.transforms.collections import exact
from graphhaar.scattering.transforms.collections.channels import Channels
from graphhaar.scattering.transforms.collections.pooling import MOMENTS
from graphhaar.scattering.transforms.collections.words import GraphWords
from graphhaar.scattering.transforms.columns import Column

_MOST_ROUNDS = 16  # in a saved model


@dataclass(frozen=True, eq=False)
class WordCounts:
    name: str
    words: GraphWords

    @property
    def n_columns(self) -> int:
        return self.words.n_columns

    def __call__(self, graphs: GraphBatch) -> np.ndarray:
        return self.words(graphs)

    def describe_columns(self) -> Iterator[Column]:
        return self.words.describe_columns()

    def check(self) -> None:
        pass


@dataclass(frozen=True, eq=False)
class ExactWords:
    """How many nodes have each neighbourhood, as a sparse table for the min-max kernel."""

    name: str
    channels: Channels
    uses_all: bool  # every category and discrete value, rather than the main category alone
    weights: np.ndarray  # of the words that reach 0, 1, 2, ... steps

    n_columns = exact.N_COLUMNS

    def __call__(self, graphs: GraphBatch) -> sparse.csr_array:
        nodes, edges = self.channels.nodes, self.channels.edges
        of_nodes = nodes.all_colors if self.uses_all else nodes.main_colors
        of_arcs = edges.all_colors if self.uses_all else edges.main_colors
        colors = of_nodes(graphs.node_attributes, graphs.n_nodes)
        arc_colors = of_arcs(graphs.arc_attributes, len(graphs.targets))
        rounds = exact.refined_colors(graphs, colors, arc_colors, len(self.weights) - 1)
        return exact.count_colors(graphs, list(rounds), self.weights)

    def describe_columns(self) -> Iterator[Column]:
        return (Column(f"hash{number}", None, None, (), None) for number in range(self.n_columns))

    def check(self) -> None:
        require_floats(self.weights, (None,), "the rounds of exact words")
        require(len(self.weights) <= _MOST_ROUNDS, "the rounds of exact words")
