"""Whether the columns of a table are a series as they stand, which needs no recovery."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from graphhaar.checks.arrays import sample_size
from graphhaar.inputs.signals import FEWEST_TIMES, spread_sample

_SAMPLES, _FEWEST_VALUES, _MOST_VALUES = 64, 1 << 15, 1 << 18
_FAINT = 0.04  # of the usual difference between columns
_BEYOND_CHANCE = 5  # standard errors
_NEARER = 0.75  # neighbours differ by less than this share of what other columns do
_OPPOSED = 0.2  # a correlation this far below 0 is not found across an image
_SHORTEST_ROW = 4
_OTHER_UNIT = 6  # times the spread of the column before
_FEW_JUMPS = 0.1  # of the columns
_ROW_AS_NEAR = 3  # the pixel below differs by at most this many times what the next one does


class ColumnOrder(NamedTuple):
    has_one_unit: bool  # neighbouring columns have about the same spread
    is_smooth: bool  # neighbouring columns vary together more than others do
    has_rows: bool  # so do columns a fixed distance apart, as in a flattened image

    @property
    def is_series(self) -> bool:
        return self.has_one_unit and self.is_smooth and not self.has_rows


def column_order(signals: np.ndarray) -> ColumnOrder:
    """Judge the order of the nodes by how the differences between them grow with distance."""
    if (n_nodes := signals.shape[1]) < FEWEST_TIMES:
        return ColumnOrder(False, False, False)
    n_values = min(_MOST_VALUES, max(_FEWEST_VALUES, _SAMPLES * sample_size(signals)))
    sample = spread_sample(signals, n_values)
    ordered = np.sort(sample, axis=0).astype(np.float64)  # missing readings come last
    counts = np.maximum(1, (~np.isnan(ordered)).sum(axis=0, keepdims=True))
    low, middle, high = (np.take_along_axis(ordered, counts * q // 10, 0)[0] for q in (1, 5, 9))
    with np.errstate(all="ignore"):
        jumps = abs(np.diff(np.log(high - low), axis=0)) > np.log(_OTHER_UNIT)
    jumps &= (high > low)[1:] & (high > low)[:-1]
    signs = 1.0 * (sample > middle) - (sample < middle)  # no glitch or unit can dominate these
    power = (abs(fft.rfft(signs, 2 * n_nodes, axis=1)) ** 2).sum(axis=(0, 2))
    likeness = fft.irfft(power)[:n_nodes] / np.arange(n_nodes, 0, -1)
    gaps = likeness[0] - likeness
    usual = np.median(gaps[2 : n_nodes // 2 + 1])
    margin = usual * max(_FAINT, _BEYOND_CHANCE / np.sqrt(signs.size))
    # A faint likeness counts too, if it is sure and no far column has as much.
    is_faint = gaps[1] + margin < gaps[_SHORTEST_ROW : n_nodes // 2 + 1].min()
    is_smooth = gaps[1] < _NEARER * usual or is_faint
    widths = np.arange(_SHORTEST_ROW, n_nodes // _SHORTEST_ROW + 1)
    widths = widths[n_nodes % widths == 0]
    is_dip = gaps[widths] < np.minimum(_NEARER * gaps[widths // 2], _ROW_AS_NEAR * gaps[1])
    is_dip &= likeness[widths // 2] > -_OPPOSED * likeness[0]  # or else it is a wave's period
    return ColumnOrder(bool(jumps.mean() < _FEW_JUMPS), bool(is_smooth), bool(is_dip.any()))
