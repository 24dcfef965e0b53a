"""Lay out a graph from its edges alone."""
