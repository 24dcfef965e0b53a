"""Checks of what was learned against what is true, and pictures of both."""

from graphhaar.analysis.connected_sets import connectivity, count_connected
from graphhaar.analysis.geometry import edge_scores, position_error

__all__ = ["connectivity", "count_connected", "edge_scores", "position_error"]
