"""Structured Haar scattering along one partition."""

from functools import lru_cache
from typing import Any

import numpy as np

from graphhaar.checks.arrays import column_names
from graphhaar.checks.names import order_by_name
from graphhaar.checks.parameters import check_count
from graphhaar.inputs.signals import check_signals
from graphhaar.scattering.engine.circuit import Butterflies, Circuit, Stage, Sums
from graphhaar.scattering.engine.run import run_circuit
from graphhaar.scattering.pairing.partition import Partition
from graphhaar.scattering.pairing.table import top_table


def scatter(
    X: Any, partition: Partition, max_order: int | None = None, *, n_jobs: int | None = None
) -> np.ndarray:
    """Return the Haar scattering coefficients of each signal.

    At each level, column ``q`` of two paired sets, ``a`` and ``b``, gives columns ``2q`` and
    ``2q + 1`` of their union::

        u * a + v * b   and   |v * a - u * b|

    ``u**2`` and ``v**2`` are the shares of the union's nodes that the two sets hold. The
    transform keeps the norm of a signal and never increases a distance.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
        A DataFrame is aligned by name if the partition has names.
    partition : Partition
    max_order : int, optional
        Leave out, and never compute, coefficients behind more absolute values than this.
    n_jobs : int, optional
        Threads; by default, all that are allowed.

    Returns
    -------
    ndarray of shape (n_samples, n_coefficients)
        By channel, set, then ``q``: one for each value of the input when nothing is left out.
        float32 for float32 and small integers, else float64.

    Examples
    --------
    >>> scatter([[1, 3, 8, 4]], Partition(4, [[(0, 1), (2, 3)], [(0, 1)]]))
    array([[8., 4., 3., 1.]])
    """
    signals = signals_on(partition, X, finite=False)
    return run_circuit(_circuit(partition, max_order, signals.shape[2]), signals, n_jobs=n_jobs)


def signals_on(partition: Partition, X: Any, *, finite: bool = True) -> np.ndarray:
    """Validated signals with a column for each node of the partition, in its order."""
    if not isinstance(partition, Partition):
        raise TypeError(f"Expected a Partition, got a {type(partition).__name__}.")
    names, shape = column_names(X), np.shape(X)
    is_image = len(shape) > 2 and shape[1] * shape[2] == partition.n_nodes
    signals = check_signals(
        X, (shape[1], shape[2]) if is_image else None, finite=finite or bool(names)
    )
    if (order := order_by_name(names, partition.names)) is not None:
        signals = signals[:, order]
    if signals.shape[1] != partition.n_nodes:
        raise ValueError(
            f"The partition has {partition.n_nodes} nodes, but X has {signals.shape[1]} columns."
        )
    return signals


def structured_stage(
    partition: Partition, max_order: int | None, channel: int, n_channels: int
) -> Stage:
    if max_order is not None:
        check_count("max_order", max_order, 0)
    table, butterflies = top_table(partition, max_order)
    reads = Sums.picking_channel(channel, partition.n_nodes, n_channels)
    # Finish one set before starting the next, while its cells are in the nearest cache.
    by_set = np.argsort(partition.labels(partition.depth)[butterflies.cells[:, 0]], stable=True)
    butterflies = Butterflies(*(array[by_set] for array in butterflies))
    return Stage(reads, butterflies, table.cells)


@lru_cache(maxsize=4)
def _circuit(partition: Partition, max_order: int | None, n_channels: int) -> Circuit:
    return Circuit.of(
        [structured_stage(partition, max_order, each, n_channels) for each in range(n_channels)]
    )
