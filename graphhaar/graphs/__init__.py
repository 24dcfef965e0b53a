"""Graphs: standard shapes, graphs from coordinates, and the one conversion to arrays."""

from graphhaar.graphs.convert import GraphArrays, as_arrays
from graphhaar.graphs.coordinates import graph_from_coordinates, graph_from_mesh
from graphhaar.graphs.shapes import Grid, Path, Ring, Sphere, Volume

__all__ = [
    "GraphArrays",
    "Grid",
    "Path",
    "Ring",
    "Sphere",
    "Volume",
    "as_arrays",
    "graph_from_coordinates",
    "graph_from_mesh",
]
