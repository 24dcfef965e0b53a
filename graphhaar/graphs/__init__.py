"""Graphs: standard shapes, the conversion of a user's graph to arrays, and geometry recovery."""

from graphhaar.graphs.arrange import layout_graph
from graphhaar.graphs.convert import GraphArrays, as_arrays
from graphhaar.graphs.coordinates import graph_from_coordinates
from graphhaar.graphs.layout import Layout
from graphhaar.graphs.learn import learn_graph
from graphhaar.graphs.recovery import recover_layout
from graphhaar.graphs.shapes import Grid, Path, Ring, Sphere

__all__ = [
    "GraphArrays",
    "Grid",
    "Layout",
    "Path",
    "Ring",
    "Sphere",
    "as_arrays",
    "graph_from_coordinates",
    "layout_graph",
    "learn_graph",
    "recover_layout",
]
