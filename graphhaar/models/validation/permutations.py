"""A permutation test. Nothing here may be tuned on the true labels, or it would favour them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from graphhaar.inputs.collections.batch import GraphBatch
from graphhaar.learners.ridge.algebra import inner_products, product
from graphhaar.learners.ridge.held_out import RidgeProblem
from graphhaar.learners.ridge.kernels import Kernels, is_scaled
from graphhaar.models.blend.hold_out import HoldOut
from graphhaar.models.blend.spread import Spread
from graphhaar.models.blend.targets import Targets
from graphhaar.models.blend.training_set import TrainingSet
from graphhaar.runtime.parallel import slices
from graphhaar.views.view import Candidate

MOST_SAMPLES = 1000  # for the kernels; each permutation takes time quadratic in them
_PENALTIES = 0.1, 3.0
_VALUES_AT_ONCE = 1 << 24
_LEAST_DEVIATION = 1e-3  # of the variance of the targets; less may be rounding
_FEWEST_TO_SEE_DRIFT = 20  # samples
_DRIFT = 3.5  # standard errors
_TIE = 1e-3  # standard deviations; closer statistics may differ by rounding alone


class Exchange(NamedTuple):
    """Which samples may trade their targets if these have nothing to do with the signals."""

    groups: np.ndarray  # numbered from 0
    moves_groups: bool  # whether each has one target, so that whole groups trade theirs
    shifts: bool  # whether neighbours are alike, so that targets must keep their neighbours

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """For each sample, the one whose target it takes."""
        groups, sizes = self.groups, np.bincount(self.groups)
        members, starts = np.argsort(groups, stable=True), sizes.cumsum() - sizes
        if self.moves_groups:
            return random.permutation(members[starts])[groups]
        places = np.argsort(members) - starts[groups]
        if self.shifts:
            # Targets bounce off the end. Were they to wrap round, only shifted ones would jump.
            periods = 2 * sizes[groups]
            places = (places + random.integers(2 * sizes)[groups]) % periods
            return members[starts[groups] + np.minimum(places, periods - 1 - places)]
        return np.lexsort((random.random(len(groups)), groups))[starts[groups] + places]

    def describe(self, n_permutations: int) -> str:
        n_groups = self.groups.max() + 1
        moves = "shifts" if self.shifts and not self.moves_groups else "permutations"
        words = f"{n_permutations:,} {moves} of the targets of {len(self.groups):,} samples"
        if n_groups == 1:
            return words
        return f"{words}, {'between' if self.moves_groups else 'within'} {n_groups:,} groups"


def find_exchange(hold_out: HoldOut, rows: np.ndarray, products: list[np.ndarray]) -> Exchange:
    """For ``rows`` of the samples, whose ``products`` show whether neighbours are alike."""
    groups, moves_groups = np.zeros(len(rows), np.intp), False
    if hold_out.groups is not None:
        is_used = hold_out.targets.weights > 0
        pairs = np.column_stack([hold_out.groups, np.nan_to_num(hold_out.targets.values)])[is_used]
        moves_groups = len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 0]))
        groups = np.unique(hold_out.groups[rows], return_inverse=True)[1]
    return Exchange(groups, moves_groups, any(_drifts(each, groups) for each in products))


def _drifts(products: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a sample lies nearer to the next than to the third after it, in its own group.

    Samples that are only sorted by class, or that alternate, do not.
    """
    first = np.flatnonzero(groups[:-3] == groups[3:])
    if len(first) < _FEWEST_TO_SEE_DRIFT:
        return False
    near, far = (
        products.diagonal()[first + lag] - 2 * products[first, first + lag] for lag in (1, 3)
    )
    return bool(np.mean(far - near) * np.sqrt(len(first)) > _DRIFT * np.std(far - near))


def p_value(statistics: np.ndarray, tie: float = 1e-12) -> float:
    """The first is that of the true targets, and counts as one of the permutations."""
    return float(np.mean(~(statistics < statistics[0] - tie)))


def permute_on_kernels(
    model: Any,
    samples: Any,
    hold_out: HoldOut,
    rows: np.ndarray,
    n_permutations: int,
    random: np.random.Generator,
) -> tuple[float, Exchange]:
    """``samples`` are what ``model`` has read: graphs, or a reading of signals."""
    targets = hold_out.targets.at(rows)
    blind = hold_out.at(rows, replace(targets, values=np.zeros_like(targets.values)))
    if isinstance(samples, GraphBatch):
        graphs = samples[rows]
        data, tried = model._propose_for_graphs(graphs, model._draw_words(graphs), blind)
    else:
        data, tried, _ = model._propose(samples._replace(signals=samples.signals[rows]), blind)
    kernels = list(_kernels(data, tried))
    exchange = find_exchange(hold_out, rows, kernels if data.hold_out.may_overlap else [])
    blocks = data.hold_out.blocks([])[0]  # no stretches, whose ends would favour some shifts

    # Held-out residuals are R Y, whatever the targets Y. So their sum of squares is that of the
    # products of the entries of R'R, found here once, with those of Y Y'.
    identity = np.eye(len(rows))
    ridge = RidgeProblem(identity, np.ones(len(rows)), blocks, model.n_jobs)
    forms = np.empty((len(kernels), len(_PENALTIES), identity.size), np.float32)
    for i, j in np.ndindex(forms.shape[:2]):
        residuals = identity[blocks.rows] - ridge.solve(kernels[i], _PENALTIES[j]).held_out
        forms[i, j] = inner_products(residuals.T.astype(np.float32), model.n_jobs).ravel()
    orders = [np.arange(len(rows)), *(exchange.draw(random) for _ in range(n_permutations))]
    flat = forms.reshape(-1, identity.size)
    errors = np.hstack(
        [
            product(flat, _target_products(targets, orders[some]).T, model.n_jobs)
            for some in slices(len(orders), _VALUES_AT_ONCE // identity.size)
        ],
        dtype=np.float64,
    )
    # The true targets count in the mean and deviation like any others, which keeps the test exact.
    deviations = errors.std(axis=1, keepdims=True).clip(_LEAST_DEVIATION)
    gains = (errors.mean(axis=1, keepdims=True) - errors) / deviations
    return p_value(gains.max(axis=0), _TIE), exchange


def _kernels(data: TrainingSet, tried: list[Candidate]) -> Iterator[np.ndarray]:
    blocks = data.cleaned()
    for (view, scaled), alike in groupby(tried, lambda each: (each.view, is_scaled(each.kernel))):
        table = data.table(view, blocks)
        table = Spread.of(table, view.column_groups())(table) if scaled else table
        kernels = Kernels(table, data.n_jobs)
        yield from (kernels.centred(each.kernel) for each in alike)


def _target_products(targets: Targets, orders: list[np.ndarray]) -> np.ndarray:
    """A row for each order: the entries of Y Y', for Y centred and of unit norm."""
    values = targets.matrix()[np.array(orders)]
    values -= values.mean(axis=1, keepdims=True)
    values /= np.linalg.norm(values, axis=(1, 2), keepdims=True).clip(1e-12)
    values = values.astype(np.float32)
    return (values @ values.mT.copy()).reshape(len(orders), -1)
