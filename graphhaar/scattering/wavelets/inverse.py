"""Recovers signals from their scattering along interlaced pairings, last layer first.

A pair gives back its two values, but not which is where. Each node lies in one pair of each of
two pairings, so the right way round is the one in which every two such pairs agree on their node.
"""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from graphhaar.checks.arrays import float_type
from graphhaar.inputs.signals import check_signals
from graphhaar.runtime.kernel import kernel
from graphhaar.runtime.parallel import run_blocks, slices
from graphhaar.scattering.wavelets.interlacing import Pairings, Walk, walk_tree

_VALUES_PER_BLOCK = 1 << 21
_ROUNDINGS_PER_LAYER = 4  # the default tolerance, in machine epsilons
_DISTINCT = 4  # tolerances by which two solutions must differ to count as two


class _Solutions(NamedTuple):
    """Every layer that fits the transforms below it: one a signal, unless values alternate."""

    signals: np.ndarray  # sorted
    values: np.ndarray


def reconstruct(
    coefficients: Any,
    pairings: Pairings,
    *,
    tolerance: float | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Return the signals whose :func:`scatter_interlaced` is ``coefficients``.

    Parameters
    ----------
    coefficients : array-like of shape (n_samples, 2**depth * n_channels * n_nodes)
    pairings : list of list of array-like of shape (n_pairs, 2)
        From :func:`interlaced_pairings`, or of the same form.
    tolerance : float, optional
        How far two pairs may disagree on a node, as a share of the signal's largest coefficient.
        The default allows for rounding in the type of ``coefficients``; raise it for noise.
    n_jobs : int, optional
        Threads; by default, all that are allowed.

    Returns
    -------
    ndarray of shape (n_samples, n_nodes), or (n_samples, n_nodes, n_channels) for several channels

    Raises
    ------
    ValueError
        If the pairings are not interlaced, if no signal has these coefficients, or if two have:
        a signal that alternates between two values round a cycle looks the same with them swapped.

    Examples
    --------
    >>> from graphhaar.scattering import interlaced_pairings, scatter_interlaced
    >>> pairings = interlaced_pairings(6, depth=2)
    >>> reconstruct(scatter_interlaced([[3, -1, 4, 1, -5, 9]], pairings), pairings).round(9)
    array([[ 3., -1.,  4.,  1., -5.,  9.]])
    """
    tree, coefficients = walk_tree(pairings), check_signals(coefficients)
    n_samples, n_nodes, dtype = len(coefficients), len(tree[0][0].nodes), float_type(coefficients)
    n_channels, left_over = divmod(coefficients.shape[1], len(pairings) * n_nodes)
    if left_over or coefficients.shape[2] > 1:
        raise ValueError(
            f"{len(pairings)} transforms of {n_nodes} nodes give {len(pairings) * n_nodes} "
            f"columns a channel, but the coefficients have {coefficients[0].size}."
        )
    if tolerance is None:
        tolerance = _ROUNDINGS_PER_LAYER * (len(tree) + 1) * float(np.finfo(dtype).eps)
    elif not isinstance(tolerance, Real) or not tolerance > 0:
        raise ValueError(f"tolerance must be a positive number, got {tolerance!r}.")
    signals = np.empty((n_samples, n_nodes, n_channels), dtype)

    def solve_block(rows: slice) -> None:
        block = coefficients[rows].reshape(-1, len(pairings), n_channels, n_nodes)
        for channel in range(n_channels):
            leaves = block[:, :, channel].astype(np.float64)
            solutions = _climb(tree, leaves, tolerance * np.abs(leaves).max(axis=(1, 2)))
            _require_one_each(solutions, rows)
            signals[rows, :, channel] = solutions.values

    block_size = max(1, _VALUES_PER_BLOCK // coefficients.shape[1])
    run_blocks(solve_block, slices(n_samples, block_size), n_jobs)
    return signals[:, :, 0] if n_channels == 1 else signals


def _require_one_each(solutions: _Solutions, rows: slice) -> None:
    counts = np.bincount(solutions.signals, minlength=rows.stop - rows.start)
    if counts.min() == 0:
        raise ValueError(
            f"No signal has the coefficients of row {rows.start + counts.argmin()}. Check that "
            "they come from these pairings; if they are rounded or noisy, raise the tolerance."
        )
    if counts.max() > 1:
        raise ValueError(
            f"Row {rows.start + counts.argmax()} is ambiguous: the signal, or a layer of it, "
            "alternates between two values round a cycle of the pairings, and swapping the two "
            "gives the same coefficients. Use pairings from another random_state."
        )


def _climb(tree: list[list[Walk]], leaves: np.ndarray, slack: np.ndarray) -> _Solutions:
    layers = [_Solutions(np.arange(len(leaves)), leaf) for leaf in leaves.transpose(1, 0, 2)]
    for walks in reversed(tree):
        siblings = zip(walks, layers[::2], layers[1::2], strict=True)
        layers = [_undo_layer(walk, first, second, slack) for walk, first, second in siblings]
    return layers[0]


def _undo_layer(walk: Walk, first: _Solutions, second: _Solutions, slack: np.ndarray) -> _Solutions:
    """The layers that the two pairings of ``walk`` turn into one of ``first`` and of ``second``."""
    left, right = _equal_entries(first.signals, second.signals)
    signals = first.signals[left]
    both = np.hstack([first.values[left], second.values[right]])
    sums, differences = (walk.links + walk.sides[:, None] * len(walk.nodes)).T
    is_pair = sums != differences  # a single node passed through unchanged
    middles = both.take(sums, axis=1) * np.where(is_pair, np.sqrt(0.5), 1)
    radii = both.take(differences, axis=1) * np.where(is_pair, np.sqrt(0.5), 0)
    is_possible = radii.min(axis=1) >= -slack[signals]
    _orient(middles, radii, np.empty((len(walk.nodes), 2), np.uint8))

    # Where all middles are equal, turning every link round may fit too. Nothing else can.
    is_level = np.ptp(middles, axis=1) <= _DISTINCT * slack[signals]
    turned = np.flatnonzero(is_level)
    turned = turned[np.abs(radii[turned]).max(axis=1) > _DISTINCT * slack[signals[turned]]]
    if len(turned):
        rows = np.sort(np.concatenate([np.arange(len(signals)), turned]))
        signs = np.where(np.diff(rows, prepend=-1), 1, -1)[:, None]
        signals, is_possible = signals[rows], is_possible[rows]
        middles, radii = middles[rows], signs * radii[rows]

    from_behind, from_ahead = (middles + radii)[:, :-1], (middles - radii)[:, 1:]
    disagreement = from_ahead - from_behind
    fits = is_possible & (np.abs(disagreement).max(axis=1) <= slack[signals])
    values = (from_behind + disagreement / 2)[fits]
    return _Solutions(signals[fits], values.take(np.argsort(walk.nodes), axis=1))


def _equal_entries(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All ``(i, j)`` with ``first[i] == second[j]``, for sorted arrays."""
    starts, stops = np.searchsorted(second, [first, first + 1])
    left = np.repeat(np.arange(len(first)), stops - starts)
    return left, starts[left] + np.arange(len(left)) - np.searchsorted(left, left)


@kernel(allocates=False)
def _orient(middles: np.ndarray, radii: np.ndarray, came_from: np.ndarray) -> None:
    """Sign each radius so that links, which run from middle - radius to middle + radius, meet.

    Viterbi's algorithm finds the signs of least total gap. Choosing link by link would not do:
    where a value repeats, rounding would decide, and the mistake would spread.
    """
    n_nodes = len(came_from)
    for row in range(len(middles)):
        middle, radius = middles[row], radii[row]
        # The last link is the first one again, so each way round for it is tried in full.
        kept = _least_gaps(middle, radius, False, came_from)
        is_turned = _least_gaps(middle, radius, True, came_from) < kept
        if not is_turned:
            _least_gaps(middle, radius, False, came_from)
        for link in range(n_nodes, -1, -1):
            if is_turned:
                radius[link] = -radius[link]
            is_turned = link > 0 and came_from[link - 1, int(is_turned)] == 1


@kernel(allocates=False)
def _least_gaps(
    middle: np.ndarray, radius: np.ndarray, ends_turned: bool, came_from: np.ndarray
) -> float:
    """The least total gap; ``came_from[k, s]`` is 1 if link k is turned when link k + 1 is s."""
    kept, turned = (np.inf, 0.0) if ends_turned else (0.0, np.inf)
    for node in range(len(came_from)):
        high, low = middle[node] + radius[node], middle[node] - radius[node]
        next_low = middle[node + 1] - radius[node + 1]
        next_high = middle[node + 1] + radius[node + 1]
        to_kept = kept + abs(high - next_low), turned + abs(low - next_low)
        to_turned = kept + abs(high - next_high), turned + abs(low - next_high)
        came_from[node, 0] = to_kept[1] < to_kept[0]
        came_from[node, 1] = to_turned[1] < to_turned[0]
        kept, turned = min(to_kept), min(to_turned)
    return turned if ends_turned else kept
