"""Graphs: standard shapes, the conversion of a user's graph to arrays, and geometry recovery."""

from graphhaar.graphs.convert import GraphArrays, as_arrays
from graphhaar.graphs.coordinates import graph_from_coordinates
from graphhaar.graphs.shapes import Grid, Path, Ring, Sphere

__all__ = ["GraphArrays", "Grid", "Path", "Ring", "Sphere", "as_arrays", "graph_from_coordinates"]
