"""A picture of one graph or molecule, with its nodes coloured by their importance."""

from typing import TYPE_CHECKING, Any, NamedTuple

import networkx as nx
import numpy as np

from graphhaar.analysis.plots.charts import axes_to_draw_on
from graphhaar.analysis.plots.page import on_page
from graphhaar.graphs import as_arrays
from graphhaar.inputs.collections.from_rdkit import atoms_that_are_nodes, standard_form
from graphhaar.inputs.collections.read import is_one_graph

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 80  # nodes
_DIAMETER = 0.62  # of a dot, in the usual distance between neighbours
_LINE_GAP = 0.1  # between the lines of a double bond, in the same unit
_DARK = 0.6  # of the colour scale; past it, text is white
_TEXT_STYLE: Any = {"ha": "center", "va": "center_baseline", "size": "small", "parse_math": False}


class _Drawing(NamedTuple):
    points: np.ndarray
    spacing: float
    edges: np.ndarray
    n_lines: list[int]  # of each edge
    texts: list[str]


def plot_importance(
    importance: Any, graph: Any, *, label: Any = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw one graph or molecule, red where a node raises the answer and blue where it lowers it.

    A molecule is laid out by RDKit. A graph's nodes lie at their ``"pos"``, or else by its edges.

    Parameters
    ----------
    importance : Series, dict or array-like of shape (n_nodes,)
        From :func:`node_importance`. A Series or a dict is aligned by node.
    graph : networkx graph or RDKit molecule
    label : str, optional
        The node attribute to write on each node, in place of its key. Atoms show their element.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> ax = plot_importance([0.1, -0.4, 0.9, 0.0], nx.star_graph(3))
    """
    if not is_one_graph(graph):
        raise TypeError(
            f"Expected a networkx graph or an RDKit molecule, got {type(graph).__name__}."
        )
    is_graph = isinstance(graph, nx.Graph)
    values = _in_order(importance, list(graph) if is_graph else atoms_that_are_nodes(graph))
    drawing = _of_graph(graph, label) if is_graph else _of_molecule(graph)
    ax = axes_to_draw_on(ax)
    from matplotlib.collections import EllipseCollection, LineCollection

    ax.add_collection(LineCollection(_lines(drawing), colors="0.45", linewidths=1, zorder=1))
    size, limit = _DIAMETER * drawing.spacing, np.abs(values).max() or 1.0
    style = {"array": values, "cmap": "RdBu_r", "edgecolors": "0.45", "linewidths": 0.6}
    style |= {"offsets": drawing.points, "offset_transform": ax.transData, "zorder": 2}
    dots = EllipseCollection(size, size, 0, units="xy", clim=(-limit, limit), **style)
    ax.add_collection(dots, False)
    if len(values) <= _MOST_NAMED:
        for (x, y), text, value in zip(drawing.points, drawing.texts, values, strict=True):
            color = "white" if abs(value) > _DARK * limit else "black"
            ax.text(x, y, text, color=color, **_TEXT_STYLE)
    ax.update_datalim([drawing.points.min(axis=0) - size, drawing.points.max(axis=0) + size])
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.figure.colorbar(dots, ax=ax, shrink=0.6, label="importance")
    return ax


def _in_order(importance: Any, nodes: list) -> np.ndarray:
    if not nodes:
        raise ValueError("The graph has no nodes to draw.")
    if np.ndim(importance) > 1 or len(importance) != len(nodes):
        raise ValueError(
            f"Expected one value for each of the {len(nodes)} nodes, got {np.shape(importance)}."
        )
    if not hasattr(importance, "items"):
        return np.asarray(importance, np.float64)
    by_node = dict(importance.items())
    if lacking := [node for node in nodes if node not in by_node]:
        raise ValueError(f"The importance has no value for node {lacking[0]!r}.")
    return np.array([by_node[node] for node in nodes], np.float64)


def _of_graph(graph: nx.Graph, label: Any) -> _Drawing:
    """Only the edges and any positions shape the picture: weights may be of any sign."""
    place = {node: number for number, node in enumerate(graph)}
    plain = nx.empty_graph(len(graph))
    plain.add_edges_from((place[first], place[second]) for first, second in graph.edges())
    nx.set_node_attributes(plain, {place[n]: pos for n, pos in graph.nodes(data="pos")}, "pos")
    arrays = as_arrays(plain)
    page = on_page(arrays)
    texts = [
        str(node if label is None else own.get(label, "")) for node, own in graph.nodes.items()
    ]
    return _Drawing(page.points, page.spacing, arrays.edges, [1] * len(arrays.edges), texts)


def _of_molecule(given: Any) -> _Drawing:
    from rdkit import Chem
    from rdkit.Chem import rdDepictor

    molecule = standard_form(given)
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    rdDepictor.Compute2DCoords(molecule, bondLength=1.0)
    bonds = list(molecule.GetBonds())
    return _Drawing(
        molecule.GetConformer().GetPositions()[:, :2],
        1.0,
        np.array([(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in bonds], np.intp),
        [max(1, int(bond.GetBondTypeAsDouble())) for bond in bonds],
        [atom.GetSymbol() for atom in molecule.GetAtoms()],
    )


def _lines(drawing: _Drawing) -> list[np.ndarray]:
    lines = []
    for ends, count in zip(drawing.points[drawing.edges], drawing.n_lines, strict=True):
        across = _LINE_GAP * (ends[1] - ends[0])[::-1] * (1, -1)
        lines += [ends + (line - (count - 1) / 2) * across for line in range(count)]
    return lines
