"""Dyadic partitions: which sets of nodes are paired at each level."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

AUTO_DEPTH = 4  # sets of 16 nodes: deeper ones lose more position than they gain invariance


@dataclass(frozen=True, eq=False)
class Partition:
    """Nested sets of nodes, each the union of one or two sets of the level below.

    Parameters
    ----------
    n_nodes : int
        Level 0 is the single nodes, numbered from 0.
    pairs : sequence of array-like of shape (n_pairs, 2)
        ``pairs[j]`` lists the sets of level ``j`` that are joined at level ``j + 1``. Sets are
        numbered in order of their smallest node. A set in no pair stays as it is.
    names : sequence of str, optional
        The nodes' labels, by which a DataFrame or a graph is aligned with the partition.

    Examples
    --------
    >>> partition = Partition(5, [[(0, 3), (1, 4)], [(0, 2)]])
    >>> partition.sets(1)
    [array([0, 3]), array([1, 4]), array([2])]
    >>> partition.sets(2)
    [array([0, 2, 3]), array([1, 4])]
    """

    n_nodes: int
    pairs: Sequence[Any] = field(repr=False)
    names: Sequence[str] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.n_nodes, Integral) or self.n_nodes < 1:
            raise ValueError(f"n_nodes must be a positive integer, got {self.n_nodes!r}.")
        if self.names is not None and len(self.names) != self.n_nodes:
            raise ValueError(f"Got {len(self.names)} names for {self.n_nodes} nodes.")
        resolve_depth(len(self.pairs), self.n_nodes)
        levels, n_sets = [], self.n_nodes
        for level, pairs in enumerate(self.pairs):
            levels.append(check_pairs(pairs, n_sets, f"pairs[{level}]"))
            n_sets -= len(levels[-1])
        object.__setattr__(self, "pairs", tuple(levels))

    def __repr__(self) -> str:
        return f"Partition(n_nodes={self.n_nodes}, depth={self.depth})"

    @property
    def depth(self) -> int:
        """The number of levels above the single nodes."""
        return len(self.pairs)

    def labels(self, level: int) -> np.ndarray:
        """For each node, the number of its set at ``level``."""
        if not isinstance(level, Integral) or not 0 <= level <= self.depth:
            raise ValueError(f"level must be an integer from 0 to {self.depth}, got {level!r}.")
        labels, n_sets = np.arange(self.n_nodes), self.n_nodes
        for pairs in self.pairs[:level]:
            labels, n_sets = parent_sets(pairs, n_sets)[labels], n_sets - len(pairs)
        return labels

    def sets(self, level: int) -> list[np.ndarray]:
        """The nodes of each set at ``level``, ordered by smallest node."""
        labels = self.labels(level)
        return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])

    def named_sets(self, level: int) -> list[list[str]]:
        """:meth:`sets` by node name. Without ``names``, a node is called by its number.

        >>> Partition(3, [[(0, 2)]], names=["Fz", "Oz", "Cz"]).named_sets(1)
        [['Fz', 'Cz'], ['Oz']]
        """
        names = range(self.n_nodes) if self.names is None else self.names
        return [[str(names[node]) for node in nodes] for nodes in self.sets(level)]


def parent_sets(pairs: np.ndarray, n_sets: int) -> np.ndarray:
    """For each set, the number of the set that holds it once ``pairs`` (i < j) are joined."""
    leads = np.ones(n_sets, bool)
    leads[pairs[:, 1]] = False
    parents = leads.cumsum() - 1
    parents[pairs[:, 1]] = parents[pairs[:, 0]]
    return parents


def check_pairs(pairs: Any, n_items: int, name: str) -> np.ndarray:
    """Return disjoint pairs of numbers below ``n_items`` as a sorted, read-only array, i < j."""
    pairs = np.asarray(pairs) if len(pairs) else np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError(f"{name} must be a list of pairs of integers.")
    if len(outside := pairs[(pairs < 0) | (pairs >= n_items)]):
        raise ValueError(f"{name} holds {outside[0]}, but its level has 0 to {n_items - 1}.")
    pairs = np.sort(pairs.astype(np.int64), axis=1)
    if len(repeated := np.flatnonzero(np.bincount(pairs.ravel()) > 1)):
        raise ValueError(f"{name} uses {repeated[0]} more than once.")
    pairs = pairs[np.argsort(pairs[:, 0])]
    pairs.flags.writeable = False
    return pairs


def resolve_depth(depth: int | str, n_nodes: int) -> int:
    """Turn ``"auto"`` into a number, and refuse a depth that the nodes cannot fill."""
    limit = int(n_nodes - 1).bit_length()
    if depth == "auto":
        return min(AUTO_DEPTH, limit)
    if not isinstance(depth, int | np.integer) or depth < 0:
        raise ValueError(f"depth must be 'auto' or a non-negative integer, got {depth!r}.")
    if depth > limit:
        raise ValueError(f"depth={depth} is too large: the limit for {n_nodes} nodes is {limit}.")
    return int(depth)
