"""Signals as the learners of pairs and graphs take them: one moment each, and no gaps."""

import warnings
from typing import Any

import numpy as np

from graphhaar.graphs import GraphArrays
from graphhaar.inputs.signals import check_signals


def signals_to_pair(X: Any, graph: GraphArrays | None) -> np.ndarray:
    """Samples x nodes x channels, without padding; a missing reading is its node's median."""
    shape = graph.image_shape if graph else None
    is_time = "auto" if np.ndim(X) < 4 or shape else True
    signals = check_signals(X, shape, finite=False, time=is_time)
    if signals.ndim == 4:  # each moment of a recording is a signal on the sensors
        signals = np.moveaxis(signals, 3, 1).reshape(-1, *signals.shape[1:3])
    if not (is_missing := np.isnan(signals)).any():
        return signals
    with warnings.catch_warnings(action="ignore"):  # of a node with no reading
        medians = np.nan_to_num(np.nanmedian(signals, axis=0))
    return np.where(is_missing, medians, signals)[~is_missing.all(axis=(1, 2))]
