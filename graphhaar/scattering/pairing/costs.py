"""The cost of pairing each two nodes, by either criterion."""

from typing import Any

import numpy as np

from graphhaar.checks.arrays import column_names, require_finite
from graphhaar.inputs.signals import check_signals
from graphhaar.scattering.pairing.byte_differences import add_byte_differences
from graphhaar.scattering.pairing.differences import add_differences

CRITERIA = ("l1", "mixed")
MAX_NODES = 20_000  # the matrix alone is then 3.2 GB


def pair_costs(X: Any, criterion: str = "l1", *, n_jobs: int | None = None) -> np.ndarray:
    """Return what it costs to pair each two nodes.

    For nodes with values ``a`` and ``b`` over the samples, summed over channels::

        l1     sum(|a - b|)
        mixed  4 * sum(max(a - b, 0)) * sum(max(b - a, 0))

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
        Signals on at most 20,000 nodes.
    criterion : {"l1", "mixed"}
    n_jobs : int, optional
        Threads; by default, all that are allowed.

    Returns
    -------
    ndarray of shape (n_nodes, n_nodes), float64

    Examples
    --------
    >>> pair_costs([[0, 1, 5], [2, 2, 0]])
    array([[0., 1., 7.],
           [1., 0., 6.],
           [7., 6., 0.]])
    """
    check_criterion(criterion)
    signals = check_signals(X, finite=False)
    check_node_limit(
        signals.shape[1], "Give a graph to learn_partition, which compares only edges."
    )
    costs = all_pair_costs(signals, criterion, n_jobs)
    if not np.isfinite(costs.sum()):
        require_finite(signals, column_names(X))
        raise ValueError("The signals are too large: their pair costs overflow. Rescale them.")
    return costs


def check_criterion(criterion: str) -> None:
    if criterion not in CRITERIA:
        raise ValueError(f"criterion must be one of {CRITERIA}, got {criterion!r}.")


def check_node_limit(n_nodes: int, way_out: str) -> None:
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"Comparing all pairs of {n_nodes:,} nodes is past the limit of {MAX_NODES:,}. "
            + way_out
        )


def all_pair_costs(signals: np.ndarray, criterion: str, n_jobs: int | None) -> np.ndarray:
    """:func:`pair_costs` without the checks."""
    costs = np.zeros((signals.shape[1],) * 2)
    add = add_byte_differences if signals.dtype == np.uint8 else add_differences
    for channel in signals.transpose(2, 0, 1):
        if criterion == "l1":
            add(channel, False, costs, n_jobs)
        else:
            excess = np.zeros_like(costs)
            add(channel, True, excess, n_jobs)
            with np.errstate(over="ignore", invalid="ignore"):
                costs += 4 * excess * excess.T
    return costs
