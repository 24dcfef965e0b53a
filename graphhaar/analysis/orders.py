"""How energy and variance are shared among the orders of a structured scattering."""

from typing import Any

import numpy as np

from graphhaar.learners.moments import moments_from, sums_about
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.scattering.pairing.partition import Partition
from graphhaar.scattering.pairing.table import top_table
from graphhaar.scattering.transforms.coefficients import scatter, signals_on

_VALUES_PER_BLOCK = 1 << 20


def energy_by_order(X: Any, partition: Partition, *, n_jobs: int | None = None) -> np.ndarray:
    """Return the share of the signals' energy, ``sum(X**2)``, in the coefficients of each order.

    The shares add up to 1, so their tail is what ``max_order`` leaves out.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
    partition : Partition
    n_jobs : int, optional

    Returns
    -------
    ndarray of shape (partition.depth + 1,)

    Examples
    --------
    >>> energy_by_order([[1, 3]], Partition(2, [[(0, 1)]]))
    array([0.8, 0.2])
    """
    means, variances = _moments(X, partition, n_jobs)
    energies = _sum_by_order(means**2 + variances, partition)
    if not energies.any():
        raise ValueError("The signals are all zero, so they have no energy to share out.")
    return energies / energies.sum()


def variance_by_order(X: Any, partition: Partition, *, n_jobs: int | None = None) -> np.ndarray:
    """Return the total variance of one top set's coefficients of each order.

    Variances are over the samples, summed over channels and averaged over the top sets.
    For white Gaussian noise and full sets, order ``m`` has about
    ``comb(depth, m) * (1 - 2 / pi)**m``, which is Table 1 of the paper.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels)
    partition : Partition
    n_jobs : int, optional

    Returns
    -------
    ndarray of shape (partition.depth + 1,)

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal((100_000, 2))
    >>> variance_by_order(noise, Partition(2, [[(0, 1)]])).round(1)
    array([1. , 0.4])
    """
    _, variances = _moments(X, partition, n_jobs)
    return _sum_by_order(variances, partition) / (partition.labels(partition.depth).max() + 1)


def _moments(X: Any, partition: Partition, n_jobs: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each coefficient, without holding those of all samples."""
    signals = signals_on(partition, X)
    origin = scatter(signals[:1].astype(np.float64), partition)[0]

    def sum_block(rows: slice) -> np.ndarray:
        coefficients = scatter(signals[rows].astype(np.float64), partition, n_jobs=1)
        return sums_about(origin, coefficients, np.float64)

    blocks = slices(len(signals), max(32, _VALUES_PER_BLOCK // len(origin)))
    return moments_from(np.sum(run_blocks(sum_block, blocks, n_jobs), axis=0), origin, len(signals))


def _sum_by_order(values: np.ndarray, partition: Partition) -> np.ndarray:
    orders = np.bitwise_count(top_table(partition, None)[0].columns)
    return np.bincount(orders, values.reshape(-1, len(orders)).sum(axis=0), partition.depth + 1)
