"""What a model does for a list of graphs in place of cleaning signals."""

import warnings
from dataclasses import dataclass

import numpy as np

from graphhaar.checks.require import require
from graphhaar.cleaning.doubts import LITTLE_TRUST
from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.models.blend.repeats import fingerprints
from graphhaar.scattering.transforms.collections.channels import Channels
from graphhaar.scattering.transforms.collections.exact import refined_colors
from graphhaar.scattering.transforms.collections.words import GraphWords

_ROUNDS_TO_TELL_APART = 3
_FEWEST_KINDS = 16  # among fewer, new graphs will equal the training ones too


@dataclass(frozen=True, eq=False)
class GraphInput:
    """The blend's ``cleaning`` for graphs, whose views read a block as it is."""

    channels: Channels
    usual_strangeness: float = 0.5  # with a large vocabulary, so many categories may be new

    def __call__(self, graphs: GraphBatch) -> GraphBatch:
        return graphs

    def trust_in(self, graphs: GraphBatch) -> np.ndarray:
        """From 1 for a graph like those in training, to 0 if all its nodes or edges are strange.

        Little trust gets a warning.
        """
        familiar = 1 - self.channels.strange_shares(graphs)
        trust = np.minimum(1, familiar / (1 - self.usual_strangeness))
        if (is_strange := trust < LITTLE_TRUST).any():
            warnings.warn(
                f"In {is_strange.sum():,} of {len(graphs):,} graphs (the first is "
                f"{is_strange.argmax()}), most nodes or edges have a new category, a value far "
                "outside the training range, or a missing attribute, so their answers are guesses. "
                "Are the attributes spelled and measured as in training?",
                stacklevel=4,
            )
        return trust

    def check_reads(self, shape: tuple[int, ...]) -> None:
        require(type(self.channels) is Channels, "the channels")
        require(0 <= self.usual_strangeness < 1, "the usual strangeness")


def find_equal_graphs(graphs: GraphBatch, words: GraphWords, n_jobs: int | None) -> np.ndarray:
    """Number the graphs so that copies share a number, however their nodes are numbered.

    Refined colours tell most graphs apart. Words settle the rest, such as regular graphs.
    """
    nodes, edges, n_arcs = words.channels.nodes, words.channels.edges, len(graphs.targets)
    colors = nodes.all_colors(graphs.node_attributes, graphs.n_nodes, continuous_too=True)
    arc_colors = edges.all_colors(graphs.arc_attributes, n_arcs, continuous_too=True)
    *_, colors = refined_colors(graphs, colors, arc_colors, _ROUNDS_TO_TELL_APART)
    prints = np.zeros(len(graphs), np.uint64)
    np.add.at(prints, graphs.owners, colors)

    _, numbers, counts = np.unique(prints, return_inverse=True, return_counts=True)
    if len(alike := np.flatnonzero(counts[numbers] > 1)):
        table = words.transform(graphs[alike], n_jobs)
        prints[alike] += fingerprints(table).view(np.uint64)
    _, first, numbers = np.unique(prints, return_index=True, return_inverse=True)
    return first[numbers] if len(first) >= _FEWEST_KINDS else np.arange(len(graphs))


def plain_table(channels: Channels, graphs: GraphBatch) -> np.ndarray:
    """For baselines: each graph's mean of each channel, and the logarithm of its size."""
    signals = channels(graphs)[1][:, : len(channels.names)]
    totals = np.column_stack([np.bincount(graphs.owners, each, len(graphs)) for each in signals.T])
    return np.column_stack([totals / np.maximum(graphs.sizes, 1)[:, None], np.log1p(graphs.sizes)])
