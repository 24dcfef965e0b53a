"""The paper's structured transform as a scikit-learn transformer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.require import require
from graphhaar.graphs import GraphArrays
from graphhaar.scattering.engine.circuit import Stage
from graphhaar.scattering.pairing.learning import check_pairing_options, pair_structured
from graphhaar.scattering.pairing.partition import Partition, resolve_depth
from graphhaar.scattering.pairing.table import scales_of, top_table
from graphhaar.scattering.transforms.coefficients import structured_stage
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.transformer import (
    ScatteringTransformer,
    learn_each_transform,
)


class HaarScattering(ScatteringTransformer):
    """Structured Haar scattering along several partitions learned from the signals.

    Each partition comes from :func:`learn_partition` on its own subset of the samples, for one
    channel; the output is their :func:`scatter` coefficients side by side.

    Parameters
    ----------
    graph : networkx graph or adjacency matrix, optional
        Pair along its edges only. Without one, any two sets may pair.
    depth : int or "auto", default="auto"
        Levels of each partition; ``"auto"`` is 4, or as many as the nodes allow.
    max_order : int or None, default=4
        The most absolute values behind a coefficient.
    n_transforms : int, default=10
        Partitions for each channel.
    criterion : {"l1", "mixed"}, default="l1"
    method : {"exact", "greedy"}, default="exact"
    random_state : int, RandomState or None, default=0
        Draws the subsets: disjoint ones, or overlapping ones under 100 samples a transform.
    n_jobs : int, optional
    verbose : bool, default=False

    Attributes
    ----------
    depth_ : int
    partitions_ : list of list of Partition
        By transform, then channel.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 16))
    >>> scattering = HaarScattering(depth=2, n_transforms=3).fit(X)
    >>> scattering.transform(X).shape
    (50, 48)
    >>> scattering.get_feature_names_out()[5]
    't0_c0_set1_q1'
    """

    _fields = *ScatteringTransformer._fields, "depth_", "partitions_"

    def __init__(
        self,
        graph: Any = None,
        depth: int | str = "auto",
        max_order: int | None = 4,
        n_transforms: int = 10,
        criterion: str = "l1",
        method: str = "exact",
        *,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.depth = depth
        self.max_order = max_order
        self.n_transforms = n_transforms
        self.criterion = criterion
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, signals: np.ndarray, graph: GraphArrays | None) -> None:
        check_pairing_options(self.criterion, self.method)
        n_nodes = signals.shape[1]
        self.depth_ = resolve_depth(self.depth, n_nodes)
        learn = partial(
            pair_structured,
            depth=self.depth_,
            graph=graph,
            criterion=self.criterion,
            method=self.method,
            n_jobs=self.n_jobs,
        )
        self.partitions_ = [
            [Partition(n_nodes, pairs, self.node_names_) for pairs in channels]
            for channels in learn_each_transform(learn, signals, self)
        ]

    def _stages(self) -> Iterator[Stage]:
        for partitions in self.partitions_:
            for channel, partition in enumerate(partitions):
                yield structured_stage(partition, self.max_order, channel, self.n_channels_)

    def _check(self) -> None:
        super()._check()
        for channels in self.partitions_:
            require(len(channels) == self.n_channels_, "partitions_")
            for partition in channels:
                require(partition.n_nodes == self.n_features_in_, "the number of nodes")
                require(partition.depth == self.depth_, "depth_")

    def describe_columns(self) -> Iterator[Column]:
        for transform, partitions in enumerate(self.partitions_):
            for channel, partition in enumerate(partitions):
                table, _ = top_table(partition, self.max_order)
                sets = [tuple(nodes.tolist()) for nodes in partition.sets(self.depth_)]
                for row, q in zip(table.rows.tolist(), table.columns.tolist(), strict=True):
                    name = f"t{transform}_c{channel}_set{row}_q{q}"
                    yield Column(name, transform, channel, sets[row], scales_of(q, self.depth_))
