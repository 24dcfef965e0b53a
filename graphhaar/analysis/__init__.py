"""Checks of what was learned against what is true, and pictures of both."""

from graphhaar.analysis.connected_sets import connectivity, count_connected
from graphhaar.analysis.geometry import edge_scores, position_error
from graphhaar.analysis.importance import frequency_importance, node_importance, time_importance
from graphhaar.analysis.orders import energy_by_order, variance_by_order
from graphhaar.analysis.plots.charts import (
    plot_connectivity,
    plot_error_by_transforms,
    plot_ring_recovery,
)
from graphhaar.analysis.plots.importance import plot_importance
from graphhaar.analysis.plots.on_graphs import plot_partition, plot_signal
from graphhaar.analysis.ring import correlation_gap, ring_recovery, ring_sample_bound

__all__ = [
    "connectivity",
    "correlation_gap",
    "count_connected",
    "edge_scores",
    "energy_by_order",
    "frequency_importance",
    "node_importance",
    "plot_connectivity",
    "plot_error_by_transforms",
    "plot_importance",
    "plot_partition",
    "plot_ring_recovery",
    "plot_signal",
    "position_error",
    "ring_recovery",
    "ring_sample_bound",
    "time_importance",
    "variance_by_order",
]
