"""Guessing a target's next picks, so that one pass over the data fetches rows for several.

Each pick changes every gain, so the runners-up of today are seldom the picks of tomorrow. But the
rows that were fetched and not picked approximate all the others (Nyström's method), and selection
can be rehearsed on those. A wrong guess costs time, and never changes a pick.
"""

from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

_N_CANDIDATES = 2048
_N_LANDMARKS = 128
_NOISE = 1e-4  # above float32's rounding of a Gram matrix of unit columns


def likely_picks(
    gains: NDArray,
    correlations: NDArray,
    squared_norms: NDArray,
    projections: NDArray,
    rows: dict[int, NDArray],
    count: int,
) -> list[int]:
    """Return up to ``count`` features without a Gram row in ``rows``, in the order expected.

    The arrays describe what is left of each feature once the picks so far are projected out.
    """
    n_candidates = min(_N_CANDIDATES, len(gains))
    candidates = np.sort(np.argpartition(gains, -n_candidates)[-n_candidates:])
    unpicked = (feature for feature in reversed(rows) if gains[feature] >= 0)
    landmarks = {feature: rows[feature] for feature in islice(unpicked, _N_LANDMARKS)}
    factors = _nystrom_factors(landmarks, projections, candidates)

    correlations, squared_norms = correlations[candidates], squared_norms[candidates]
    rehearsed = np.empty((2 * count, n_candidates), factors.dtype)
    wanted: list[int] = []
    for step in range(len(rehearsed)):
        gains = correlations**2 / np.maximum(squared_norms, _NOISE) * (squared_norms > _NOISE)
        best = gains.argmax()
        if len(wanted) == count or gains[best] == 0:
            break
        if (feature := int(candidates[best])) not in rows:
            wanted.append(feature)
        row = factors[:, best] @ factors - rehearsed[:step, best] @ rehearsed[:step]
        norm = np.sqrt(squared_norms[best])
        rehearsed[step] = projection = row / norm
        correlations -= projection * (correlations[best] / norm)
        squared_norms -= projection**2
        squared_norms[best] = 0
    return wanted


def _nystrom_factors(
    landmarks: dict[int, NDArray], projections: NDArray, candidates: NDArray[np.intp]
) -> NDArray:
    """Return ``F`` such that ``F.T @ F`` approximates the candidates' remaining Gram matrix."""
    if not landmarks:
        return np.empty((0, len(candidates)), projections.dtype)
    columns = np.concatenate([list(landmarks), candidates])
    along_picks = projections.take(columns, axis=1)
    remaining = np.array([row.take(columns) for row in landmarks.values()])
    remaining -= along_picks[:, : len(landmarks)].T @ along_picks
    among, across = np.hsplit(remaining, [len(landmarks)])
    # Pivoting stops short of the landmarks that the others already span.
    lower, order, rank, _ = lapack.dpstrf(among, tol=_NOISE, lower=True)
    inverse, _ = lapack.dtrtri(lower[:rank, :rank], lower=True) if rank else (lower[:0, :0], 0)
    return np.tril(inverse).astype(across.dtype) @ across[order[:rank] - 1]
