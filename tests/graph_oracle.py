"""Haar steps on a networkx graph, written plainly and slowly, and random graphs to try them on."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np


def step(graph, x):
    """The total, mean, largest, smallest and variation. Nodes are 0 to n - 1, the rows of ``x``."""
    results = np.zeros((5, *x.shape))
    for node in graph:
        others = list(graph[node])
        weights = np.array([graph[node][other].get("weight", 1.0) for other in others])
        results[1:4, node] = x[node]
        if others:
            results[0, node] = weights @ x[others]
            results[2, node], results[3, node] = x[others].max(axis=0), x[others].min(axis=0)
        if weights.sum() > 0:
            results[1, node] = np.average(x[others], axis=0, weights=weights)
            results[4, node] = np.average(abs(x[others] - x[node]), axis=0, weights=weights)
    return results


def maps(graph, x):
    """By name."""
    found = {"own": x}
    found |= zip(["sum", "mean", "max", "min", "variation"], step(graph, x), strict=True)
    found["sum_of_sum"], _, found["max_of_sum"], found["min_of_sum"], _ = step(graph, found["sum"])
    found["max_of_max"] = step(graph, found["max"])[2]
    found["mean_of_mean"] = step(graph, found["mean"])[1]
    found["mean_of_variation"] = step(graph, found["variation"])[1]
    identity = np.eye(len(graph))
    walk = (identity + step(graph, identity)[1]) / 2
    for time in 2, 4, 8, 16:
        found[f"smooth{time}"] = np.linalg.matrix_power(walk, time) @ x
        finer = np.linalg.matrix_power(walk, time // 2) @ x
        found[f"wavelet{time}"] = finer - found[f"smooth{time}"]
        found[f"envelope{time}"] = walk @ walk @ abs(found[f"wavelet{time}"])
    return found


def structure(graph):
    """Exact for every node, however costly."""
    rows = []
    for node in sorted(graph):
        distances = Counter(nx.single_source_shortest_path_length(graph, node).values())
        rest = nx.restricted_view(graph, [node], [])
        squares, shortest = 0, np.inf
        for first, second in combinations(graph[node], 2):
            squares += len(set(rest[first]) & set(rest[second]))
            if nx.has_path(rest, first, second):
                shortest = min(shortest, nx.shortest_path_length(rest, first, second) + 2)
        counts = np.log1p([nx.triangles(graph, node), squares, distances[2], distances[3]])
        cycle = 3 / shortest if shortest <= 8 else 0
        rows.append([np.log1p(graph.degree[node]), nx.clustering(graph, node), *counts, cycle])
    return np.array(rows)


def min_max_of_neighborhoods(first, second, weights):
    """The kernel of exact words, on the attributes ``label`` of the nodes and the edges."""
    counts = [_neighborhoods(graph, weights) for graph in (first, second)]
    return (counts[0] & counts[1]).total() / (counts[0] | counts[1]).total()


def _neighborhoods(graph, weights):
    colors, counts = dict(graph.nodes(data="label")), Counter()
    for weight in weights:
        for color in colors.values():
            counts[color] += weight
        around = {
            node: sorted((edge["label"], colors[other]) for other, edge in graph[node].items())
            for node in graph
        }
        colors = {node: (colors[node], *around[node]) for node in graph}
    return counts


def random_graph(random, n_nodes, degree=2.5, kind=nx.Graph):
    """With text, whole numbers and vectors on the nodes, and text and weights on the edges."""
    graph = kind()
    for node in range(n_nodes):
        label, level = "abc"[random.integers(3)], int(random.integers(3))
        graph.add_node(node, label=label, level=level, vector=random.normal(size=2))
    for _ in range(int(degree * n_nodes / 2) if n_nodes > 1 else 0):
        ends = random.choice(n_nodes, 2, replace=kind is not nx.Graph).tolist()
        graph.add_edge(*ends, label="xy"[random.integers(2)], weight=random.integers(1, 64) / 16)
    return graph


def shuffled(graph, random):
    """The same graph, with other keys for its nodes, and its nodes and edges in another order."""
    nodes, edges = list(graph.nodes(data=True)), list(graph.edges(data=True))
    keys = dict(zip(graph, random.permutation(len(graph)).tolist(), strict=True))
    copy = type(graph)()
    for place in random.permutation(len(nodes)):
        copy.add_node(keys[nodes[place][0]], **nodes[place][1])
    for place in random.permutation(len(edges)):
        first, second, attributes = edges[place]
        copy.add_edge(keys[first], keys[second], **attributes)
    return copy
