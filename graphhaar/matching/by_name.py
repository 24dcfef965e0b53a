"""networkx's two weighted matchings: the same arguments and results, from our solver."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np

from graphhaar.matching.inputs import edge_weights, graph_edges
from graphhaar.matching.interface import match_edges
from graphhaar.matching.rounding import Rounding, exact_bits
from graphhaar.matching.sparse import solve_sparse

Pairs = set[tuple[Hashable, Hashable]]


def max_weight_matching(G: Any, maxcardinality: bool = False, weight: Any = "weight") -> Pairs:
    """Return disjoint edges of the greatest total weight, as a set of pairs of nodes.

    It stands in for :func:`networkx.max_weight_matching`. Among matchings of equal weight, and
    in the order within a pair, the two may choose differently.

    Parameters
    ----------
    G : networkx.Graph
        Undirected, and no multigraph. Self-loops are ignored.
    maxcardinality : bool, default=False
        Choose only among the matchings with the most pairs.
    weight : hashable or None, default="weight"
        The attribute that holds an edge's weight. An edge without it weighs 1.

    Examples
    --------
    >>> import networkx as nx
    >>> G = nx.Graph()
    >>> G.add_weighted_edges_from([("a", "b", 2), ("b", "c", 5), ("c", "d", 2)])
    >>> max_weight_matching(G)
    {('b', 'c')}
    >>> sorted(max_weight_matching(G, maxcardinality=True))
    [('a', 'b'), ('c', 'd')]
    """
    return _match_by_name(G, weight, -1, maxcardinality)


def min_weight_matching(G: Any, weight: Any = "weight") -> Pairs:
    """Return as many disjoint edges as possible, of the least total weight.

    It stands in for :func:`networkx.min_weight_matching`; see :func:`max_weight_matching`.

    Examples
    --------
    >>> import networkx as nx
    >>> G = nx.Graph()
    >>> G.add_weighted_edges_from([("a", "b", 2), ("b", "c", 1)])
    >>> min_weight_matching(G)
    {('b', 'c')}
    """
    return _match_by_name(G, weight, 1, needs_most_pairs=True)


def _match_by_name(graph: Any, weight: Any, sign: int, needs_most_pairs: bool) -> Pairs:
    """Minimise the total of ``sign * weight``."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise TypeError(
            f"G must be a networkx graph, got {type(graph).__name__}; match takes arrays."
        )
    if graph.is_directed() or graph.is_multigraph():
        kind = "directed" if graph.is_directed() else "multigraph"
        raise nx.NetworkXNotImplemented(f"not implemented for {kind} type")

    nodes, edges, weights = graph_edges(graph, weight)
    costs = edge_weights(nodes, edges, weights, forbidding=sign * np.inf) * sign
    is_useful = costs < np.inf if needs_most_pairs else costs <= 0
    edges, costs = edges[is_useful], costs[is_useful]
    if np.abs(costs).max(initial=0) >= 2 ** (exact_bits(len(nodes)) - 1):
        given = [weights[index] for index in np.flatnonzero(is_useful)]
        if all(isinstance(each, Integral) for each in given):
            whole = [sign * int(each) for each in given]
            return _named(nodes, _match_integers(len(nodes), edges, whole, needs_most_pairs))
    return _named(nodes, _match_floats(len(nodes), edges, costs, needs_most_pairs))


def _match_floats(
    n_nodes: int, edges: np.ndarray, costs: np.ndarray, needs_most_pairs: bool
) -> np.ndarray:
    if needs_most_pairs:
        return match_edges(n_nodes, edges, costs).pairs
    # Two nodes left apart pay as much as a pair of cost 0.
    rounding = Rounding.spanning(float(costs.min(initial=0)), 0.0, n_nodes)
    penalty = int(rounding.to_integers(np.zeros(1))[0]) // 2
    mates, _ = solve_sparse(n_nodes, edges, costs, rounding, penalty)
    return edges[mates[edges[:, 0]] == edges[:, 1]]


def _match_integers(
    n_nodes: int, edges: np.ndarray, costs: list[int], needs_most_pairs: bool
) -> np.ndarray:
    """networkx is exact on integers of any size, so those that we would round go to it."""
    import networkx as nx

    offset = max(costs) if needs_most_pairs else 0  # it counts alike in every largest matching
    gains = [offset - cost for cost in costs]
    if max(gains) < 2 ** exact_bits(n_nodes):
        return _match_floats(n_nodes, edges, -np.array(gains, np.float64), needs_most_pairs)
    numbered = nx.Graph()
    numbered.add_weighted_edges_from(zip(*edges.T.tolist(), gains, strict=True))
    pairs = nx.max_weight_matching(numbered, needs_most_pairs, backend="networkx")
    return np.sort(list(pairs))


def _named(nodes: list[Hashable], pairs: np.ndarray) -> Pairs:
    return {(nodes[left], nodes[right]) for left, right in pairs.tolist()}
