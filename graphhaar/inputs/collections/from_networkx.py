"""A list of networkx graphs as one batch. Iterators that run in C do the work of loops."""

from collections.abc import Mapping, Sequence
from itertools import chain, count
from operator import methodcaller

import networkx as nx
import numpy as np

from graphhaar.inputs.collections.attributes import Attribute, read_attribute
from graphhaar.inputs.collections.batch import GraphBatch, starts_of

_MOST_ATTRIBUTES = 2000  # each is looked up on every node

_values_of = methodcaller("values")


def batch_of_graphs(graphs: Sequence[nx.Graph]) -> GraphBatch:
    """Nodes come in the order of ``list(graph)``. Their keys and ``graph.graph`` are not read."""
    sizes: list[int] = []
    degrees: list[int] = []
    targets: list[int] = []
    on_nodes: list[Mapping] = []
    on_arcs: list[Mapping] = []
    for graph in graphs:
        nodes, around = dict(iter(graph.nodes(data=True))), dict(graph.adjacency())
        place = dict(zip(nodes, count(len(on_nodes))))
        neighbors = list(map(around.__getitem__, nodes))
        sizes.append(len(nodes))
        on_nodes += nodes.values()
        if graph.is_multigraph():
            for own in neighbors:
                degrees.append(sum(map(len, own.values())))
                for other, parallel in own.items():
                    targets += [place[other]] * len(parallel)
                    on_arcs += parallel.values()
        else:
            degrees += map(len, neighbors)
            targets += map(place.__getitem__, chain.from_iterable(neighbors))
            on_arcs += chain.from_iterable(map(_values_of, neighbors))
    return GraphBatch(
        starts_of(sizes),
        starts_of(degrees),
        np.array(targets, np.int64),
        _read_attributes(on_nodes, "node"),
        _read_attributes(on_arcs, "edge"),
    )


def _read_attributes(items: list[Mapping], kind: str) -> dict[str, Attribute]:
    names = sorted(set(chain.from_iterable(filter(None, items))), key=str)
    if len(names) > _MOST_ATTRIBUTES:
        raise ValueError(
            f"The {kind}s have {len(names)} different attributes, and the limit is "
            f"{_MOST_ATTRIBUTES}. Put their numbers into one vector."
        )
    return {
        str(name): read_attribute([item.get(name) for item in items], f"{kind} attribute {name!r}")
        for name in names
    }
