"""The orthogonal Haar wavelets of a partition: scattering without the absolute values."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from graphhaar.inputs.signals import check_signals
from graphhaar.scattering.engine.circuit import PRUNED, Butterflies, Circuit, Stage, Sums
from graphhaar.scattering.engine.run import run_circuit
from graphhaar.scattering.pairing.partition import Partition
from graphhaar.scattering.pairing.table import top_table
from graphhaar.scattering.transforms.coefficients import signals_on


def haar_transform(X: Any, partition: Partition, *, n_jobs: int | None = None) -> np.ndarray:
    """Return the coefficients of each signal in the basis of :func:`haar_basis`.

    This is ``X @ haar_basis(partition).T``, in time linear in the nodes at any depth.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
        A DataFrame is aligned by name if the partition has names.
    partition : Partition
    n_jobs : int, optional
        Threads; by default, all that are allowed.

    Returns
    -------
    ndarray of shape (n_samples, n_nodes), or (n_samples, n_nodes, n_channels) for several channels
        From coarse to fine. float32 for float32 and small integers, else float64.

    Examples
    --------
    >>> haar_transform([[1, 3, 8, 4]], Partition(4, [[(0, 1), (2, 3)], [(0, 1)]])).round(2)
    array([[ 8.  , -4.  , -1.41,  2.83]])
    """
    return _run(signals_on(partition, X, finite=False), partition, False, n_jobs)


def inverse_haar_transform(
    coefficients: Any, partition: Partition, *, n_jobs: int | None = None
) -> np.ndarray:
    """Return the signals whose :func:`haar_transform` is ``coefficients``.

    This is ``coefficients @ haar_basis(partition)``, with the nodes in the partition's order.

    Examples
    --------
    >>> partition = Partition(4, [[(0, 1), (2, 3)], [(0, 1)]])
    >>> inverse_haar_transform([[8, -4, 0, 0]], partition).round(2)
    array([[2., 2., 6., 6.]])
    """
    unnamed = check_signals(coefficients, finite=False)  # its columns are not nodes
    return _run(signals_on(partition, unnamed, finite=False), partition, True, n_jobs)


def haar_basis(partition: Partition) -> sparse.csr_array:
    """Return the partition's orthonormal Haar basis, one vector a row.

    First come the indicators of the top sets, scaled to unit norm. Then, from the top level down,
    each set with halves ``A`` and ``B``, where ``A`` holds its smallest node, has the wavelet::

        sqrt(|A| |B| / (|A| + |B|)) * (1_A / |A| - 1_B / |B|)

    Level ``j`` has ``len(partition.pairs[j - 1])`` wavelets, ordered by smallest node.

    Examples
    --------
    >>> haar_basis(Partition(3, [[(0, 1)], [(0, 1)]])).toarray().round(2)
    array([[ 0.58,  0.58,  0.58],
           [ 0.41,  0.41, -0.82],
           [ 0.71, -0.71,  0.  ]])
    """
    if not isinstance(partition, Partition):
        raise TypeError(f"Expected a Partition, got a {type(partition).__name__}.")
    means, sizes = _means_over_sets(partition, partition.depth)
    blocks = [sparse.diags_array(np.sqrt(sizes)) @ means]
    for level in reversed(range(partition.depth)):
        means, sizes = _means_over_sets(partition, level)
        first, second = partition.pairs[level].T
        scales = 1 / np.sqrt(1 / sizes[first] + 1 / sizes[second])
        blocks.append((means[first] - means[second]).multiply(scales[:, None]))
    return sparse.csr_array(sparse.vstack(blocks))


def _means_over_sets(partition: Partition, level: int) -> tuple[sparse.csr_array, np.ndarray]:
    """The row ``1_A / |A|`` for each set ``A`` of a level, and the sizes ``|A|``."""
    labels = partition.labels(level)
    sizes = np.bincount(labels)
    return sparse.csr_array((1 / sizes[labels], (labels, np.arange(len(labels))))), sizes


def _run(
    signals: np.ndarray, partition: Partition, inverse: bool, n_jobs: int | None
) -> np.ndarray:
    n_samples, n_nodes, n_channels = signals.shape
    output = run_circuit(_circuit(partition, inverse, n_channels), signals, n_jobs=n_jobs)
    if n_channels == 1:
        return output
    return output.reshape(n_samples, n_channels, n_nodes).transpose(0, 2, 1)


@lru_cache(maxsize=4)
def _circuit(partition: Partition, inverse: bool, n_channels: int) -> Circuit:
    """Order 0 of the scattering, but each difference stays, signed, in the pair's second cell."""
    table, sums = top_table(partition, max_order=0)
    pairs, weights = sums.cells[:, :2], sums.weights
    details = np.split(pairs[:, 1], np.cumsum([len(level) for level in partition.pairs], dtype=int))
    reads, taps = np.arange(partition.n_nodes), np.concatenate([table.cells, *details[::-1]])
    if inverse:  # a reflection undoes itself
        reads, taps, pairs, weights = np.argsort(taps), reads, pairs[::-1], weights[::-1]
    steps = _reflections(pairs, weights, spare=partition.n_nodes)
    inputs = [Sums.picking(reads * n_channels + channel) for channel in range(n_channels)]
    return Circuit.of([Stage(channel, steps, taps) for channel in inputs])


def _reflections(pairs: np.ndarray, weights: np.ndarray, spare: int) -> Butterflies:
    """(a, b) -> (u a + v b, v a - u b) in place, from butterflies that give only their sum."""
    (a, b), (u, v) = pairs.T, weights.T
    steps = [
        # (left, right, result), (left weight, right weight)
        ((a, b, spare), (v, -u)),
        ((a, b, a), (u, v)),
        ((spare, spare, b), (1.0, 0.0)),
    ]
    cells, factors = np.empty((len(pairs), 3, 5), np.int64), np.empty((len(pairs), 3, 2))
    for index, (places, scales) in enumerate(steps):
        cells[:, index] = np.column_stack(np.broadcast_arrays(*places, PRUNED, 1))
        factors[:, index] = np.column_stack(scales)
    return Butterflies(cells.reshape(-1, 5), factors.reshape(-1, 2))
