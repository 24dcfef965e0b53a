"""Interlaced pairings: a binary tree of free transforms that together lose nothing.

Two pairings are *interlaced* when following their pairs in turn visits every index. The walk is
a cycle if both pair everything, and a path if two indices are left single, as with an odd count.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.inputs.signals import check_signals
from graphhaar.scattering.engine.circuit import Circuit
from graphhaar.scattering.engine.run import run_circuit
from graphhaar.scattering.pairing.partition import check_pairs, resolve_depth
from graphhaar.scattering.transforms.free import free_stage

MAX_COEFFICIENTS = 1 << 21  # of one channel of one signal

Pairings = Sequence[Sequence[Any]]  # by transform, then layer


class Walk(NamedTuple):
    """The way through two interlaced pairings. Link ``k`` joins nodes ``k - 1`` and ``k`` of it.

    The first and last links are the same pair on a cycle. On a path, they join each end to itself.
    """

    nodes: np.ndarray
    sides: np.ndarray  # for each link, the pairing that holds it: 0 or 1
    links: np.ndarray  # (n_nodes + 1, 2), i <= j


def interlaced_pairings(
    n_nodes: int, depth: int | str = "auto", random_state: Any = 0
) -> list[list[np.ndarray]]:
    """Draw ``2**depth`` free transforms from which :func:`reconstruct` recovers a signal.

    They are the paths down a binary tree: each layer is followed by two interlaced pairings,
    and the binary digits of a transform's number say which one it takes.

    Parameters
    ----------
    n_nodes : int
        At least 3; ``n_nodes * 2**depth`` is at most 2,097,152.
    depth : int or "auto"
        Layers; ``"auto"`` is 4, or as many as the nodes allow.
    random_state : int, numpy.random.Generator or None, default=0

    Returns
    -------
    list of list of ndarray of shape (n_nodes // 2, 2)
        By transform, then layer.

    Examples
    --------
    >>> [layers[0].tolist() for layers in interlaced_pairings(4, depth=1)]
    [[[0, 2], [1, 3]], [[0, 1], [2, 3]]]
    """
    check_count("n_nodes", n_nodes, 3)  # two nodes have only one pairing
    depth = resolve_depth(depth, n_nodes)
    check_count("depth", depth, 1)
    if int(n_nodes) << depth > MAX_COEFFICIENTS:
        raise ValueError(
            f"{2**depth:,} transforms of {n_nodes:,} nodes are past the limit of "
            f"{MAX_COEFFICIENTS:,} coefficients a signal. Lower the depth."
        )
    random = as_generator(random_state)

    def draw_two() -> list[np.ndarray]:
        cycle = random.permutation(n_nodes)
        turns = (np.roll(cycle, -shift)[: n_nodes - n_nodes % 2] for shift in (0, 1))
        return [check_pairs(turn.reshape(-1, 2), n_nodes, "A layer") for turn in turns]

    transforms: list[list[np.ndarray]] = [[]]
    for _ in range(depth):
        transforms = [[*layers, pairs] for layers in transforms for pairs in draw_two()]
    return transforms


def scatter_interlaced(X: Any, pairings: Pairings, *, n_jobs: int | None = None) -> np.ndarray:
    """Return the free scattering of each signal along each transform of ``pairings``.

    In each layer, a pair ``i < j`` leaves ``(a + b) / √2`` at ``i`` and ``|a - b| / √2`` at ``j``.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
    pairings : list of list of array-like of shape (n_pairs, 2)
        From :func:`interlaced_pairings`, or of the same form.
    n_jobs : int, optional
        Threads; by default, all that are allowed.

    Returns
    -------
    ndarray of shape (n_samples, 2**depth * n_channels * n_nodes)
        By transform, channel, then index.

    Examples
    --------
    >>> scatter_interlaced(np.ones((5, 10)), interlaced_pairings(10, depth=3)).shape
    (5, 80)
    """
    signals, n_nodes = check_signals(X, finite=False), len(walk_tree(pairings)[0][0].nodes)
    _, n_columns, n_channels = signals.shape
    if n_columns != n_nodes:
        raise ValueError(f"The pairings have {n_nodes} nodes, but X has {n_columns} columns.")
    stages = [
        free_stage(layers, n_nodes, channel, n_channels)
        for layers in pairings
        for channel in range(n_channels)
    ]
    return run_circuit(Circuit.of(stages), signals, n_jobs=n_jobs)


def walk_tree(pairings: Pairings) -> list[list[Walk]]:
    """Check that the pairings are an interlaced tree, and return the walks of each layer."""
    depth = len(pairings[0]) if len(pairings) else 0
    if not depth or len(pairings) != 2**depth or any(len(each) != depth for each in pairings):
        raise ValueError(
            "The pairings are not interlaced: that takes 2**depth transforms of depth layers "
            f"each, got {len(pairings)} of {depth}. Build them with interlaced_pairings."
        )
    n_nodes = 1 + max(int(np.max(layers[0], initial=0)) for layers in pairings)
    tree = []
    for layer in range(depth):
        span, branches = len(pairings) >> (layer + 1), []
        for first in range(0, len(pairings), span):
            shared = [
                check_pairs(pairings[each][layer], n_nodes, f"pairings[{each}][{layer}]")
                for each in range(first, first + span)
            ]
            if not all(np.array_equal(pairs, shared[0]) for pairs in shared):
                raise ValueError(
                    f"The pairings are not interlaced: transforms {first} to {first + span - 1} "
                    f"must share layer {layer}. Build them with interlaced_pairings."
                )
            branches.append((f"pairings[{first}][{layer}]", shared[0]))
        siblings = zip(branches[::2], branches[1::2], strict=True)
        tree.append([_walk(dict(two), n_nodes) for two in siblings])
    return tree


def _walk(two_pairings: dict[str, np.ndarray], n_nodes: int) -> Walk:
    mates = np.tile(np.arange(n_nodes), (2, 1))
    for side, pairs in enumerate(two_pairings.values()):
        mates[side, pairs] = pairs[:, ::-1]
    # Start from an end if there is one, and else from node 0.
    side, start = divmod(int(np.argmax(mates == np.arange(n_nodes))), n_nodes)
    rows = np.arange(0, mates.size + 1, 2)
    steps = sparse.csr_array((np.ones(mates.size), mates.T.ravel(), rows), (n_nodes, n_nodes))
    nodes = depth_first_order(steps, start, return_predecessors=False)
    if len(nodes) < n_nodes:
        raise ValueError(
            f"{' and '.join(two_pairings)} are not interlaced: following their pairs in turn "
            f"from node {start} reaches only {len(nodes)} of the {n_nodes} nodes."
        )
    if mates[side, start] != start:  # a cycle, whichever way round the search went
        side = int(mates[0, start] == nodes[1])
    sides, ends = (side + np.arange(n_nodes + 1)) % 2, np.append(nodes, nodes[-1])
    return Walk(nodes, sides, np.sort(np.column_stack([ends, mates[sides, ends]]), axis=1))
