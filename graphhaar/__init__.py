"""Classify signals on graphs by Haar scattering, whether or not the graph is known."""

__version__ = "0.1.0"
