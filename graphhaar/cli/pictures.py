"""The pictures of ``fit`` and ``connectivity``. Figures are made without pyplot, so no window."""

from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

from graphhaar import analysis
from graphhaar.cli.pairing import signals_to_pair
from graphhaar.datasets import Graphs, Signals
from graphhaar.geometry import learn_graph
from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.inputs.signals import spread_sample
from graphhaar.scattering import Partition, learn_partition

_LONGEST_TITLE = 40  # characters


def geometry_to_draw(inputs: Signals, given: nx.Graph | None) -> tuple[GraphArrays, np.ndarray]:
    """The graph, given or learned, and a sample of the signals on it, with no gaps."""
    graph = None if given is None else as_arrays(given)
    signals = spread_sample(signals_to_pair(inputs.X, graph))
    if graph is None:
        graph = as_arrays(learn_graph(signals))
        if not isinstance(inputs.columns, int):
            graph = replace(graph, nodes=list(inputs.columns))
    return graph, signals


def draw_model(model: Any, inputs: Signals, graph: GraphArrays, signals: np.ndarray) -> Figure:
    """The graph with its sets of like nodes; and each node's importance."""
    partition = learn_partition(signals, graph=graph)
    level = min(partition.depth, 2 if graph.n_nodes < 100 else 3)
    importance = np.asarray(analysis.node_importance(model, inputs.X, inputs.labels, n_draws=4000))

    figure = Figure((12, 5.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    analysis.plot_partition(partition, graph, level, ax=left)
    source = "Learned graph" if model.graph is None else "Given graph"
    left.set_title(f"{source}: sets of up to {2**level} nodes that vary alike")
    analysis.plot_signal(importance, graph, ax=right)
    right.set_title("Importance of each node to the model")
    return figure


def draw_some_graphs(model: Any, inputs: Graphs) -> Figure:
    """The importance of each node, in graphs that span the labels or the first target."""
    answers = np.asarray(inputs.labels).reshape(len(inputs.X), -1)[:, 0]
    rows = [row for row in np.argsort(answers, stable=True) if _has_nodes(inputs.X[row])]
    figure = Figure((12, 9), layout="constrained")
    for ax, place in zip(figure.subplots(2, 2).flat, np.linspace(0, len(rows) - 1, 4), strict=True):
        row = rows[int(place)]
        graph = inputs.X[row]
        importance = np.asarray(analysis.node_importance(model, graph, answers[row]))
        analysis.plot_importance(importance.reshape(len(importance), -1)[:, 0], graph, ax=ax)
        ax.set_title(f"{inputs.names[row][:_LONGEST_TITLE]}: {answers[row]}", parse_math=False)
    return figure


def _has_nodes(graph: Any) -> bool:
    """A molecule from a table always has atoms."""
    return not isinstance(graph, nx.Graph) or len(graph) > 0


def draw_connectivity(partition: Partition, graph: GraphArrays, active: np.ndarray) -> Figure:
    """The sets of the first levels on the graph, and the share that is connected at each."""
    levels = range(1, min(partition.depth, 3) + 1)
    figure = Figure((11, 9), layout="constrained")
    *maps, chart = (figure.add_subplot(2, 2, place + 1) for place in range(len(levels) + 1))
    for level, ax in zip(levels, maps, strict=True):
        analysis.plot_partition(partition, graph, level, active, ax=ax)
    analysis.plot_connectivity(analysis.connectivity(partition, graph, active), ax=chart)
    figure.suptitle("Sets learned without the graph; black lines join the pieces of a broken one")
    return figure
