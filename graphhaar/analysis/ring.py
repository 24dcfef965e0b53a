"""How many samples of a stationary Gaussian process it takes to find the ring under it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.graphs import Ring
from graphhaar.runtime.parallel import run_tasks
from graphhaar.scattering.pairing.learning import check_pairing_options, learn_partition

if TYPE_CHECKING:
    import pandas as pd

PAPER_CORRELATION = (1, 0.44, 0.06)


def ring_recovery(
    n_nodes: ArrayLike,
    n_samples: ArrayLike,
    correlation: ArrayLike = PAPER_CORRELATION,
    n_trials: int = 100,
    criterion: str = "l1",
    method: str = "exact",
    *,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> "pd.DataFrame":
    """Estimate the probability that a learned first pairing joins only neighbours on the ring.

    Parameters
    ----------
    n_nodes, n_samples : int or array-like of int
        The sizes of ring and of sample to try. In a trial, each sample extends the smaller ones.
    correlation : array-like
        See :meth:`graphhaar.Ring.sample_gaussian`.
    n_trials : int, default=100
        The standard error of an estimate is at most ``0.5 / sqrt(n_trials)``.
    criterion : {"l1", "mixed"}
    method : {"exact", "greedy"}
    random_state : int, numpy.random.Generator or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False

    Returns
    -------
    DataFrame
        A row for each of ``n_nodes`` and a column for each of ``n_samples``, both sorted.

    Examples
    --------
    >>> ring_recovery(32, [2, 2000], n_trials=10).loc[32].tolist()
    [0.0, 1.0]
    """
    import pandas as pd

    check_pairing_options(criterion, method)
    check_count("n_trials", n_trials, 1)
    sizes, counts = _sorted_counts("n_nodes", n_nodes, 2), _sorted_counts("n_samples", n_samples, 1)
    seeds = as_generator(random_state).integers(2**63, size=(len(sizes), n_trials))
    trials = [
        (ring, counts, correlation, criterion, method, seed)
        for ring, row in zip(map(Ring, sizes), seeds, strict=True)
        for seed in row
    ]
    successes = run_tasks(_try_to_recover, trials, n_jobs, "trials" if verbose else None)
    return pd.DataFrame(
        np.reshape(successes, (len(sizes), n_trials, len(counts))).mean(axis=1),
        index=pd.Index(sizes, name="n_nodes"),
        columns=pd.Index(counts, name="n_samples"),
    )


def correlation_gap(correlation: ArrayLike = PAPER_CORRELATION) -> float:
    """Return by how much neighbours stand out from all other pairs, or 0 if they do not.

    With ``rho`` the correlation at each lag, 1 at lag 0 and 0 past its end::

        (sqrt(1 - max(rho[2:])) - sqrt(1 - rho[1]))**2

    Examples
    --------
    >>> round(correlation_gap((1, 0.44, 0.06)), 4)
    0.0489
    """
    rho = np.pad(_normalised(correlation), (0, 2))
    return float(max(np.sqrt(1 - rho[2:].max()) - np.sqrt(1 - rho[1]), 0) ** 2)


def ring_sample_bound(
    n_nodes: int, correlation: ArrayLike = PAPER_CORRELATION, failure: float = 0.2
) -> float:
    """Return a number of samples past which the ring is missed with probability under ``failure``.

    For ``d`` nodes whose correlation matrix has the largest eigenvalue ``norm``::

        pi**3 * norm / (2 * correlation_gap) * d * (3 * log(d) - log(failure))

    This has the form of the paper's Theorem 3.2, but its constant was derived again and not
    checked against the paper's. It is very loose, and infinite when there is no gap.

    Examples
    --------
    >>> round(ring_sample_bound(64), -3)
    571000.0
    """
    check_count("n_nodes", n_nodes, 2)
    if not 0 < failure < 1:
        raise ValueError(f"failure must be a probability between 0 and 1, got {failure!r}.")
    rho = np.pad(_normalised(correlation), (0, n_nodes))[: n_nodes // 2 + 1]
    if not (gap := correlation_gap(rho)):
        return np.inf
    norm = np.fft.hfft(rho, n_nodes).max()  # the eigenvalues of a circulant matrix
    return float(np.pi**3 * norm / (2 * gap) * n_nodes * (3 * np.log(n_nodes) - np.log(failure)))


def _try_to_recover(
    ring: Ring, counts: list[int], correlation: ArrayLike, criterion: str, method: str, seed: int
) -> list[bool]:
    random = np.random.default_rng(seed)
    # Scrambled, so that ties broken by column order cannot pass for recovery.
    places = random.permutation(len(ring))
    signals = ring.sample_gaussian(counts[-1], correlation, random)[:, places]
    successes = []
    for count in counts:
        partition = learn_partition(signals[:count], 1, None, criterion, method, n_jobs=1)
        steps = np.abs(np.diff(places[partition.pairs[0]]))
        successes.append(bool(np.all((steps == 1) | (steps == len(ring) - 1))))
    return successes


def _sorted_counts(name: str, values: ArrayLike, least: int) -> list[int]:
    counts = np.unique(values).tolist()
    for count in counts or [values]:
        check_count(name, count, least)
    return counts


def _normalised(correlation: ArrayLike) -> np.ndarray:
    given = np.asarray(correlation, dtype=np.float64)
    if given.ndim != 1 or not given.size or not 0 < np.abs(given).max() == given[0] < np.inf:
        raise ValueError(
            "correlation must list one number a lag, with the largest, a positive variance, "
            f"first; got {correlation!r}."
        )
    return given / given[0]
