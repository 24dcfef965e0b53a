"""The nodes, edges and positions of a networkx graph, in the order of the columns.

Iterators that run in C read a large graph about twice as fast as loops would.
"""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import chain, compress
from typing import Any

import networkx as nx
import numpy as np

from graphhaar.checks.names import counts_up, nodes_in_order
from graphhaar.graphs.weights import Meaning, find_edge_values, meaning_of


def read_edges(
    graph: nx.Graph, nodes: list[Hashable]
) -> tuple[np.ndarray, np.ndarray, Meaning | None]:
    """The places in ``nodes`` of the edges' ends, their numbers, and what those are named as."""
    edges, attributes = _edges_and_attributes(graph, nodes)
    return edges, *_edge_values(nodes, edges, attributes, graph.graph.get("edge_default", {}))


def _edges_and_attributes(graph: nx.Graph, nodes: list[Hashable]) -> tuple[np.ndarray, list[dict]]:
    place = {} if counts_up(nodes) else {node: index for index, node in enumerate(nodes)}

    def places(labels: Iterable[Hashable]) -> np.ndarray:
        return np.fromiter(map(place.__getitem__, labels) if place else labels, np.int64)

    if graph.is_multigraph():
        listed = list(graph.edges(data=True))
        ends = places(chain.from_iterable(edge[:2] for edge in listed))
        return ends.reshape(-1, 2), [attributes for _, _, attributes in listed]
    around = dict(graph.adjacency())
    first = places(around).repeat(np.fromiter(map(len, around.values()), np.int64))
    second = places(chain.from_iterable(around.values()))
    is_kept = (first <= second) | graph.is_directed()
    attributes = chain.from_iterable([neighbors.values() for neighbors in around.values()])
    edges = np.column_stack([first[is_kept], second[is_kept]])
    return edges, list(compress(attributes, is_kept.tolist()))


def _edge_values(
    nodes: list[Hashable], edges: np.ndarray, attributes: list[dict], defaults: dict
) -> tuple[np.ndarray, Meaning | None]:
    """The edges' numbers and what their name means. ``defaults`` are those of a GraphML file."""
    keys = list(dict.fromkeys(chain(chain.from_iterable(filter(None, attributes)), defaults)))
    keys = [key for key in keys if meaning_of(key) and _is_numeric(key, [defaults, *attributes])]
    if (found := find_edge_values(keys)) is None:
        return np.ones(len(edges)), None
    key, meaning = keys[found[0]], found[1]
    values, is_given = np.ones(len(edges)), np.zeros(len(edges), bool)
    for index, own in enumerate(attributes):
        if key in own or key in defaults:
            value = own[key] if key in own else defaults[key]
            try:
                values[index], is_given[index] = float(value), True
            except (TypeError, ValueError):
                first, second = (nodes[end] for end in edges[index])
                raise ValueError(
                    f"The {key} of edge ({first!r}, {second!r}) is {value!r}, not a number."
                ) from None
    if meaning == "distance" and (is_known := is_given & np.isfinite(values)).any():
        values[~is_given] = np.median(values[is_known])  # 1 means nothing without a unit
    return values, meaning


def _is_numeric(key: Hashable, attributes: list[dict]) -> bool:
    """Not so ``weight_class="heavy"``. In ``weight`` itself, a word is a mistake to report."""
    for own in attributes:
        with suppress(KeyError, TypeError, ValueError):
            float(own[key])
            return True
    return key == "weight"


def node_positions(graph: nx.Graph, nodes: list[Hashable] | None = None) -> np.ndarray | None:
    """The ``"pos"`` of the nodes, as in :attr:`GraphArrays.positions`."""
    attributes = dict(iter(graph.nodes(data=True)))
    given = [attributes[node].get("pos") for node in nodes or nodes_in_order(graph)]
    is_placed = [position is not None for position in given]
    if not any(is_placed):
        return None
    try:
        points = _as_rows(list(compress(given, is_placed)))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f'The "pos" of every node must hold the same count of numbers: {error}'
        ) from None
    if len(points) == len(given) and np.isfinite(points).all():
        return points
    positions = np.full((len(given), points.shape[1]), np.nan)
    positions[is_placed] = points
    positions[~np.isfinite(positions).all(axis=1)] = np.nan
    return None if np.isnan(positions).all() else positions


def _as_rows(points: list[Any]) -> np.ndarray:
    if set(map(type, points)) == {tuple} and len(set(map(len, points))) == 1:
        return np.fromiter(chain.from_iterable(points), np.float64).reshape(len(points), -1)
    return np.array(points, np.float64).reshape(len(points), -1)
