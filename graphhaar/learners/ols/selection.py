"""Greedy orthogonal least squares, for each target apart, from rows of the Gram matrix."""

from itertools import chain, cycle, islice

import numpy as np
from numpy.typing import NDArray

from graphhaar.learners.ols.forecast import likely_picks
from graphhaar.learners.ols.gram import UnitColumns
from graphhaar.learners.ols.products import GROUP
from graphhaar.runtime.parallel import progress_bar, run_blocks, single_threaded_blas

# Rounding swamps a unit column that has less squared norm than this outside the picks.
_NOISE = {"float32": 1e-4, "float64": 1e-10}
_LARGEST_SQUARED_WEIGHTS = 1e12  # past this, an output column is the input's rounding error
_CACHE_VALUES = 1 << 25
_THREADED_FEATURES = 8192
_WHOLE_GRAM_FEATURES = 8192
_ROWS_A_PASS = 10  # about as many as can be computed while the table streams from memory
_FORECAST_VALUES = 1 << 24  # a pass over this many values outlasts one target's forecast


def select_features(
    columns: UnitColumns, quotas: dict[int, int], progress: str | None, *, exact: bool
) -> list[NDArray[np.intp]]:
    """Return the features that each target picks, in order; ``quotas`` maps it to how many.

    Every target advances until its best feature has no Gram row yet. One pass over the data
    then serves them all, and spare room in that pass goes to likely later picks.

    A feature that float32 cannot tell from the earlier picks is passed over, unless ``exact``
    is set and it may be the best: then the selection starts again in float64.
    """
    rank_bound = min(columns.n_samples - 1, columns.n_features)
    searches = [_Search(columns, each, min(quota, rank_bound)) for each, quota in quotas.items()]
    n_jobs = columns.n_jobs if columns.n_features >= _THREADED_FEATURES else 1
    may_restart = exact and columns.dtype == np.float32
    total = sum(search.quota for search in searches)
    with single_threaded_blas(), progress_bar(progress, total) as advance:
        rows = dict(enumerate(columns.gram())) if _whole_gram_pays(columns, searches) else {}
        while True:
            advance(sum(run_blocks(lambda search: search.advance(rows), searches, n_jobs)))
            if may_restart and any(search.is_doubtful for search in searches):
                break
            waiting = [search for search in searches if search.best >= 0]
            if not waiting:
                return [np.array(search.picks, dtype=np.intp) for search in searches]
            while rows and len(rows) * columns.n_features > _CACHE_VALUES:
                del rows[next(iter(rows))]
            wanted = _next_rows(waiting, rows, columns)
            fetched = columns.gram_rows(np.array(wanted)).astype(columns.dtype)
            rows.update(zip(wanted, fetched, strict=True))
    rows.clear()
    searches.clear()
    return select_features(columns.in_float64(), quotas, progress, exact=True)


def orthonormalize(gram: NDArray[np.float64]) -> tuple[list[int], NDArray[np.float64]]:
    """Run Gram-Schmidt on unit columns known by their ``gram`` matrix, skipping dependent ones.

    Returns the positions kept, and the upper triangular matrix that makes them orthonormal.
    """
    kept: list[int] = []
    projections, weights = np.zeros_like(gram), np.zeros_like(gram)
    for position, row in enumerate(gram):
        rank = len(kept)
        along_earlier = projections[:rank, position]
        remainder = row[position:] - along_earlier @ projections[:rank, position:]
        combination = np.append(-(weights[:rank, :rank] @ along_earlier), 1)
        if remainder[0] * _LARGEST_SQUARED_WEIGHTS > combination @ combination:
            norm = np.sqrt(remainder[0])
            projections[rank, position:] = remainder / norm
            weights[: rank + 1, rank] = combination / norm
            kept.append(position)
    return kept, weights[: len(kept), : len(kept)]


class _Search:
    """One target's picks so far, and what is left of each feature once they are projected out."""

    def __init__(self, columns: UnitColumns, target: int, quota: int) -> None:
        self.quota = quota
        self.picks: list[int] = []
        self.noise = _NOISE[columns.dtype.name]
        self.is_doubtful = False  # whether a feature lost in the noise may have been the best
        # Row k: the inner product of every feature with the k-th orthonormal direction.
        self.projections = np.empty((quota, columns.n_features), dtype=columns.dtype)
        self.correlations = columns.target_sums[target].copy()  # with the target's residual
        self.squared_norms = (columns.inverse_norm > 0).astype(np.float64)
        self._rank_features()

    def advance(self, gram_rows: dict[int, NDArray]) -> int:
        """Pick features for as long as their rows are known; return how many."""
        n_before = len(self.picks)
        while self.best in gram_rows:
            self._take_best(gram_rows[self.best])
        return len(self.picks) - n_before

    def forecast(self, gram_rows: dict[int, NDArray], count: int) -> list[int]:
        """Guess which features without a row will be picked next."""
        n_picks = len(self.picks)
        state = self.gains, self.correlations, self.squared_norms, self.projections[:n_picks]
        return likely_picks(*state, gram_rows, min(count, self.quota - n_picks))

    def _take_best(self, gram_row: NDArray) -> None:
        earlier = self.projections[: len(self.picks)]
        norm = np.sqrt(self.squared_norms[self.best])
        projection = (gram_row - earlier[:, self.best] @ earlier) / norm
        self.correlations -= projection * (self.correlations[self.best] / norm)
        self.squared_norms -= projection**2
        self.squared_norms[self.best] = self.correlations[self.best] = 0
        self.projections[len(self.picks)] = projection
        self.picks.append(self.best)
        self._rank_features()

    def _rank_features(self) -> None:
        """Set ``gains``, the fall in squared residual that each feature offers, and ``best``."""
        if len(self.picks) == self.quota:
            self.best = -1
            return
        is_noise = self.squared_norms <= self.noise
        self.gains = self.correlations**2 / np.maximum(self.squared_norms, self.noise)
        self.gains[is_noise] = -1
        best = int(self.gains.argmax())
        self.best = -1 if is_noise[best] else best
        # Give each feature lost in the noise the smallest norm that rounding could be hiding.
        smallest = np.maximum(self.squared_norms[is_noise] - self.noise / 50, self.noise / 1000)
        hoped_for = self.correlations[is_noise] ** 2 / smallest
        self.is_doubtful |= hoped_for.max(initial=-1) > self.gains[best]


def _whole_gram_pays(columns: UnitColumns, searches: list[_Search]) -> bool:
    """Compare half the Gram matrix with the passes, in units of one row of a large product."""
    quotas = [search.quota for search in searches]
    passes_cost = 1.5 * sum(quotas) + 4 * max(quotas)
    return columns.n_features <= min(max(2 * passes_cost, 256), _WHOLE_GRAM_FEATURES)


def _next_rows(
    waiting: list[_Search], known: dict[int, NDArray], columns: UnitColumns
) -> list[int]:
    """Return the features that the targets wait for, then forecasts, then runners-up."""
    wanted = list(dict.fromkeys(search.best for search in waiting))
    share = _ROWS_A_PASS // len(waiting)
    if share > 2 and columns.X.size >= _FORECAST_VALUES * len(waiting):
        forecasts = chain.from_iterable(search.forecast(known, share) for search in waiting)
        wanted = list(dict.fromkeys([*wanted, *forecasts]))
    for search in islice(cycle(waiting), -len(wanted) % GROUP):
        search.gains[[*known, *wanted]] = -1
        if search.gains.max() >= 0:
            wanted.append(int(search.gains.argmax()))
    return wanted
