"""Checks of what was learned against what is true, and pictures of both."""

from graphhaar.analysis.connected_sets import connectivity, count_connected

__all__ = ["connectivity", "count_connected"]
