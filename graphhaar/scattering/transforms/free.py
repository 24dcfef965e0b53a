"""Free Haar scattering: in each layer, any two coefficients may pair."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.require import require
from graphhaar.graphs import GraphArrays
from graphhaar.scattering.engine.circuit import Butterflies, Stage, Sums
from graphhaar.scattering.pairing.learning import check_pairing_options, pair_freely
from graphhaar.scattering.pairing.partition import check_pairs, resolve_depth
from graphhaar.scattering.transforms.columns import Column
from graphhaar.scattering.transforms.transformer import (
    ScatteringTransformer,
    learn_each_transform,
)


class FreeHaarScattering(ScatteringTransformer):
    """Haar scattering in which each layer has its own pairing of all coefficients.

    A pair ``i < j`` leaves ``(a + b) / √2`` at ``i`` and ``|a - b| / √2`` at ``j``, so each
    transform gives as many coefficients as there are nodes, and keeps the norm.

    Parameters
    ----------
    depth : int or "auto", default="auto"
        Layers; ``"auto"`` is 4, or as many as the nodes allow.
    n_transforms : int, default=10
        Transforms for each channel, each learned from its own subset of the samples.
    criterion : {"l1", "mixed"}, default="l1"
    method : {"exact", "greedy"}, default="exact"
    random_state : int, RandomState or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False

    Attributes
    ----------
    depth_ : int
    pairings_ : list of list of list of ndarray of shape (n_nodes // 2, 2)
        By transform, channel, then layer.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((50, 16))
    >>> coefficients = FreeHaarScattering(n_transforms=1).fit_transform(X)
    >>> np.allclose(np.linalg.norm(coefficients, axis=1), np.linalg.norm(X, axis=1))
    True
    """

    _fields = *ScatteringTransformer._fields, "depth_", "pairings_"

    def __init__(
        self,
        depth: int | str = "auto",
        n_transforms: int = 10,
        criterion: str = "l1",
        method: str = "exact",
        *,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.depth = depth
        self.n_transforms = n_transforms
        self.criterion = criterion
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learn(self, signals: np.ndarray, graph: GraphArrays | None) -> None:
        check_pairing_options(self.criterion, self.method)
        self.depth_ = resolve_depth(self.depth, signals.shape[1])
        learn = partial(
            pair_freely,
            depth=self.depth_,
            criterion=self.criterion,
            method=self.method,
            n_jobs=self.n_jobs,
        )
        self.pairings_ = learn_each_transform(learn, signals, self)

    def _stages(self) -> Iterator[Stage]:
        for channels in self.pairings_:
            for channel, layers in enumerate(channels):
                yield free_stage(layers, self.n_features_in_, channel, self.n_channels_)

    def _check(self) -> None:
        super()._check()
        for channels in self.pairings_:
            require(len(channels) == self.n_channels_, "pairings_")
            for layers in channels:
                require(len(layers) == self.depth_, "depth_")
                for pairs in layers:
                    check_pairs(pairs, self.n_features_in_, "A layer")

    def describe_columns(self) -> Iterator[Column]:
        for transform, channels in enumerate(self.pairings_):
            for channel, layers in enumerate(channels):
                supports = [{node} for node in range(self.n_features_in_)]
                for pairs in layers:
                    for i, j in pairs.tolist():
                        supports[i] = supports[j] = supports[i] | supports[j]
                for index, nodes in enumerate(supports):
                    name = f"t{transform}_c{channel}_free{index}"
                    yield Column(name, transform, channel, tuple(sorted(nodes)), scales=None)


def free_stage(
    layers: Sequence[np.ndarray], n_nodes: int, channel: int = 0, n_channels: int = 1
) -> Stage:
    """One free transform, from the pairs of each of its layers."""
    butterflies = [Butterflies.in_place(check_pairs(pairs, n_nodes, "A layer")) for pairs in layers]
    reads = Sums.picking_channel(channel, n_nodes, n_channels)
    return Stage(reads, Butterflies.join(butterflies), np.arange(n_nodes))
