"""The one place that decides whether samples run in time, and along which axis."""

import numpy as np

from graphhaar.graphs import GraphArrays
from graphhaar.inputs.containers import Given
from graphhaar.inputs.order import column_order
from graphhaar.inputs.signals import FEWEST_TIMES, as_signals, spread_sample

FIRST, LAST = 1, -1  # the axis of the array, whose axis 0 is the samples

_FEWEST_LENGTHS = 3  # with fewer, a table may just lack its last column now and then


def find_time_axis(
    given: Given, graph: GraphArrays | None, time: bool | str, finds_series: bool
) -> int | None:
    """``FIRST``, ``LAST`` or None. What the container says counts first, and the values last."""
    shape = given.array.shape
    path = graph.n_nodes if graph is not None and is_path(graph) else None
    rows_are_nodes = graph is not None and path is None and graph.n_nodes == shape[1]
    if given.rows_are_steps and time and not rows_are_nodes:
        return FIRST
    if given.uneven_axes:
        return FIRST if len(shape) == 2 or (path and given.uneven_axes == {1}) else LAST
    if time and len(shape) > 2:
        is_asked = time is True or given.sampling_rate is not None
        is_along_path = len(shape) == 3 and path == shape[1] >= shape[2]
        is_across_path = len(shape) == 3 and path == shape[2] != shape[1]
        if is_asked or is_across_path or (shape[-1] >= FEWEST_TIMES and not is_along_path):
            return LAST
    if not finds_series or len(shape) > 3 or (graph is not None and path is None):
        return None
    if graph is None and time != "auto":
        return FIRST if time else None
    signals = as_signals(given.array, is_recording=False)
    order = column_order(signals)
    is_series = path is not None or order.is_series or _is_padded(signals)
    return FIRST if order.has_one_unit and is_series else None


def is_path(graph: GraphArrays) -> bool:
    """Whether the edges join each node to the next, and no others."""
    steps = graph.edges[:, 1] - graph.edges[:, 0]
    return len(steps) == graph.n_nodes - 1 and bool((steps == 1).all())


def _is_padded(signals: np.ndarray) -> bool:
    """Whether most missing values lie at the ends of rows, which end at several places."""
    is_blank = np.isnan(spread_sample(signals, 1 << 18)).all(axis=2)
    n_trailing = np.argmin(is_blank[:, ::-1], axis=1)
    return len(np.unique(n_trailing)) >= _FEWEST_LENGTHS and 2 * n_trailing.sum() > is_blank.sum()
