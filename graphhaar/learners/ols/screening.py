"""Narrowing a table too large to hold down to a pool of features worth selecting from."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.blocks import FeatureBlocks
from graphhaar.learners.ols.gram import UnitColumns
from graphhaar.learners.ols.selection import select_features
from graphhaar.learners.ols.targets import Targets

N_PARTS = 2
_SUBSAMPLE_VALUES = 200_000_000
_SUBSAMPLE_ROWS = 8000
_RARE_CLASS_ROWS = 20


def screen_features(
    blocks: FeatureBlocks,
    targets: Targets,
    quotas: dict[int, int],
    n_jobs: int | None,
    progress: str | None,
) -> NDArray[np.intp]:
    """Split the features in two, and return those that OLS picks from either half.

    Each half is searched on its own stratified subsample and for the full quotas, so the pool
    is up to twice the size of the final selection.
    """
    # A fixed shuffle, so that no pattern in the order of the features favours one half.
    shuffled = np.random.default_rng(0).permutation(blocks.n_features)
    picks = []
    for number, half in enumerate(np.array_split(shuffled, N_PARTS)):
        features = np.sort(half)
        n_rows = min(_SUBSAMPLE_ROWS, _SUBSAMPLE_VALUES // len(half) + 1)
        rows = _subsample(targets.strata, n_rows, number)
        table = blocks.gather(rows, features, n_jobs, progress)
        columns = UnitColumns(table, targets.at(rows), n_jobs)
        picks += [
            features[each] for each in select_features(columns, quotas, progress, exact=False)
        ]
        del table, columns  # before the next subsample is allocated
    return np.unique(np.concatenate(picks))


def _subsample(codes: NDArray[np.intp], n_rows: int, number: int) -> NDArray[np.intp]:
    """Return about ``n_rows`` evenly spaced samples; subsamples overlap only in rare classes."""
    counts = np.bincount(codes)
    stride = max(N_PARTS, -(-len(codes) // n_rows))
    fewest = max(1, min(_RARE_CLASS_ROWS, n_rows // (4 * len(counts))))
    strides = np.clip(counts // fewest, 1, stride)
    members = [
        np.flatnonzero(codes == code)[number % step :: step] for code, step in enumerate(strides)
    ]
    return np.sort(np.concatenate(members))
