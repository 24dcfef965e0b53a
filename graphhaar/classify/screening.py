"""Narrowing a table too large to hold down to a pool of features worth selecting from."""

import numpy as np
from numpy.typing import NDArray

from graphhaar.classify.blocks import FeatureBlocks
from graphhaar.classify.gram import UnitColumns
from graphhaar.classify.selection import select_features

_SUBSAMPLE_VALUES = 200_000_000
_SUBSAMPLE_ROWS = 8000
_N_SUBSAMPLES = 2


def screen_features(
    blocks: FeatureBlocks,
    codes: NDArray[np.intp],
    quotas: dict[int, int],
    n_jobs: int | None,
    progress: str | None,
) -> NDArray[np.intp]:
    """Return the features that OLS picks on any of a few disjoint, stratified subsamples."""
    n_rows = max(1, min(_SUBSAMPLE_ROWS, _SUBSAMPLE_VALUES // blocks.n_features))
    stride = max(_N_SUBSAMPLES, -(-blocks.n_samples // n_rows))
    by_class = np.argsort(codes, kind="stable")
    picks = []
    for offset in range(_N_SUBSAMPLES):
        rows = np.sort(by_class[offset::stride])
        table = blocks.gather(rows, None, n_jobs, progress)
        columns = UnitColumns(table, codes[rows], codes.max() + 1, n_jobs)
        picks += select_features(columns, quotas, progress)
        del table, columns  # before the next subsample is allocated
    return np.unique(np.concatenate(picks))
