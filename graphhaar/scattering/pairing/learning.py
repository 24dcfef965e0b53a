"""Learning pairings without labels: layer by layer, the matching of least total cost."""

from typing import Any

import numpy as np

from graphhaar.checks.arrays import column_names, float_type
from graphhaar.checks.names import as_names
from graphhaar.checks.parameters import as_generator
from graphhaar.graphs import GraphArrays, as_arrays
from graphhaar.graphs.alignment import align_with_graph
from graphhaar.inputs.signals import check_signals
from graphhaar.matching import match, match_edges
from graphhaar.runtime.parallel import progress_bar, slices
from graphhaar.runtime.vectors import aligned, lane_count
from graphhaar.scattering.engine.circuit import Butterflies
from graphhaar.scattering.engine.run import apply_butterflies
from graphhaar.scattering.pairing.costs import all_pair_costs, check_criterion, check_node_limit
from graphhaar.scattering.pairing.edge_costs import edge_costs
from graphhaar.scattering.pairing.partition import Partition, parent_sets, resolve_depth
from graphhaar.scattering.pairing.table import Table

METHODS = ("exact", "greedy")

_TIE_BREAK = 1e-6  # relative noise on edge weights


def learn_partition(
    X: Any,
    depth: int | str = "auto",
    graph: Any = None,
    criterion: str = "l1",
    method: str = "exact",
    *,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Partition:
    """Pair nodes, then pairs of nodes, and so on, so that the signals vary least within sets.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_nodes) or (n_samples, n_nodes, n_channels), or None
        Signals; one partition serves all channels. With ``None``, the graph's weights decide.
    depth : int or "auto"
        Levels to learn, at most ``ceil(log2(n_nodes))``. ``"auto"`` is 4, or that limit.
    graph : networkx graph or adjacency matrix, optional
        Join two sets only if an edge does, so that every set is connected. Time and memory are
        then linear in the edges; without a graph they are quadratic in the nodes.
    criterion : {"l1", "mixed"}
        See :func:`pair_costs`.
    method : {"exact", "greedy"}
        See :func:`match`.
    random_state : int, optional
        Breaks ties between edges when ``X`` is ``None``.
    n_jobs : int, optional
        Threads; by default, all that are allowed.
    verbose : bool
        Show a progress bar.

    Examples
    --------
    >>> learn_partition([[0, 9, 1, 8], [5, 2, 6, 2]], depth=1).sets(1)
    [array([0, 2]), array([1, 3])]
    """
    check_pairing_options(criterion, method)
    graph = None if graph is None else as_arrays(graph)
    names, signals = column_names(X), None
    if X is not None:
        signals = check_signals(X, None if graph is None else graph.image_shape)
        if graph is not None:
            order, graph = align_with_graph(signals, names, graph)
            if order is not None and names is not None:
                signals, names = signals[:, order], [names[index] for index in order]
    elif graph is None:
        raise ValueError("learn_partition needs signals, a graph, or both.")
    if names is None and graph is not None and graph.is_labelled:
        names = as_names(graph.nodes)

    n_nodes = graph.n_nodes if signals is None else signals.shape[1]
    depth = resolve_depth(depth, n_nodes)
    if signals is None:
        pairs = _pair_by_weight(graph, depth, method, as_generator(random_state))
    else:
        progress = "Pairing" if verbose else None
        pairs = pair_structured(signals, depth, graph, criterion, method, n_jobs, progress)
    return Partition(n_nodes, pairs, names)


def check_pairing_options(criterion: str, method: str) -> None:
    check_criterion(criterion)
    if method not in METHODS:
        raise ValueError(f"method must be one of {METHODS}, got {method!r}.")


def pair_structured(
    signals: np.ndarray,
    depth: int,
    graph: GraphArrays | None,
    criterion: str,
    method: str,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[np.ndarray]:
    """The pairs of rows at each level, for validated signals."""
    if graph is None:
        check_node_limit(signals.shape[1], "Give a graph, so that only its edges are compared.")
    edges = None if graph is None else graph.edges
    # An offset changes no pair, but would take the place of significant digits.
    offset = np.clip(0, float(signals.min()), float(signals.max()))
    channels = [_by_node(channel, offset) for channel in np.moveaxis(signals, 2, 0)]
    table, levels = Table.of_nodes(signals.shape[1]), []
    with progress_bar(progress, depth) as advance:
        for _ in range(depth):
            n_sets = len(table.sizes)
            costs = _row_costs(channels, table, edges, criterion, n_jobs)
            if edges is None:
                pairs = match(costs, method).pairs
            else:
                pairs = match_edges(n_sets, edges, costs, method).pairs
                edges, _ = _contract(edges, pairs, n_sets)
            table, butterflies = table.pair_rows(pairs)
            for values in channels:
                _apply_to_all_samples(butterflies, values)
            levels.append(pairs)
            advance(1)
    return levels


def pair_freely(
    signals: np.ndarray, depth: int, criterion: str, method: str, n_jobs: int | None = None
) -> list[np.ndarray]:
    """The pairs of coefficients in each layer of a free scattering of one channel."""
    check_node_limit(
        signals.shape[1],
        "Free scattering always compares them all: use fewer nodes, or HaarScattering, which "
        "can follow a graph's edges.",
    )
    values, layers = _by_node(signals[:, :, 0], 0.0), []
    nodes = Table.of_nodes(len(values))  # every coefficient is a row of its own
    for _ in range(depth):
        layers.append(match(_row_costs([values], nodes, None, criterion, n_jobs), method).pairs)
        _apply_to_all_samples(Butterflies.in_place(layers[-1]), values)
    return layers


def _pair_by_weight(
    graph: GraphArrays, depth: int, method: str, random: np.random.Generator
) -> list[np.ndarray]:
    """Two sets are as close as the weights of all edges between them add up to."""
    n_sets, edges, weights, levels = graph.n_nodes, graph.edges, graph.weights, []
    for _ in range(depth):
        costs = -weights * (1 + _TIE_BREAK * random.random(len(edges)))
        levels.append(match_edges(n_sets, edges, costs, method).pairs)
        edges, weights = _contract(edges, levels[-1], n_sets, weights)
        n_sets -= len(levels[-1])
    return levels


def _contract(
    edges: np.ndarray, pairs: np.ndarray, n_sets: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The edges between the sets of the next level, and the total weight behind each."""
    first, second = parent_sets(pairs, n_sets)[edges.T]
    keys = np.minimum(first, second) * n_sets + np.maximum(first, second)
    keys, merged_into = np.unique(keys, return_inverse=True)
    merged = np.column_stack(np.divmod(keys, n_sets))
    is_link = merged[:, 0] != merged[:, 1]
    return merged[is_link], np.bincount(merged_into, weights, len(keys))[is_link]


def _row_costs(
    channels: list[np.ndarray],
    table: Table,
    edges: np.ndarray | None,
    criterion: str,
    n_jobs: int | None,
) -> np.ndarray:
    """The cost of pairing the rows at each edge, or of all two rows as a matrix.

    For sets of m and n nodes, sqrt(2) |v a - u b| = sqrt(2mn / (m + n)) |a / √m - b / √n|:
    rows are scaled one by one, compared, and the result is scaled pair by pair.
    """
    n_sets = len(table.sizes)
    if edges is None:
        first, second = np.ogrid[:n_sets, :n_sets]
        parts = (all_pair_costs(_dense(values, table), criterion, n_jobs) for values in channels)
    else:
        first, second = edges.T
        parts = (edge_costs(values, table, edges, criterion, n_jobs) for values in channels)
    costs = next(parts)
    for part in parts:
        costs += part
    if np.ptp(table.sizes):
        squared = 2 / ((1 / table.sizes)[first] + (1 / table.sizes)[second])
        costs *= squared if criterion == "mixed" else np.sqrt(squared)
    if criterion == "mixed":
        # A blank row costs nothing beside any other. Above twice the largest cost, swapping
        # partners always pays, so blank rows pair with each other first.
        is_lit = np.any([values.any(axis=1) for values in channels], axis=0)[table.cells]
        is_blank = np.bincount(table.rows, is_lit, n_sets) == 0
        costs[is_blank[first] != is_blank[second]] += 3 * costs.max(initial=0) or 1
    return costs


def _dense(values: np.ndarray, table: Table) -> np.ndarray:
    """The table as (samples, rows, columns), with zeros for the columns that a row lacks."""
    used, columns = np.unique(table.columns, return_inverse=True)
    dense = np.zeros((len(used), len(table.sizes), values.shape[1]), values.dtype)
    scales = (1 / np.sqrt(table.sizes)).astype(values.dtype)
    dense[columns, table.rows] = values[table.cells] * scales[table.rows, None]
    return dense.T


def _by_node(channel: np.ndarray, offset: float) -> np.ndarray:
    """A row for each node, padded with zero samples to a whole number of vectors."""
    (n_samples, n_nodes), dtype = channel.shape, float_type(channel)
    values = aligned(np.zeros, (n_nodes, n_samples + -n_samples % lane_count(dtype)), dtype)
    for nodes in slices(n_nodes, 256):
        for rows in slices(n_samples, 256):
            values[nodes, rows] = channel[rows, nodes].T
    if offset:
        values[:, :n_samples] -= dtype.type(offset)
    return values


def _apply_to_all_samples(butterflies: Butterflies, values: np.ndarray) -> None:
    n_vectors = values.shape[1] // lane_count(values.dtype)
    whole_rows = Butterflies(butterflies.cells * n_vectors, butterflies.weights)
    apply_butterflies(whole_rows, 0, len(whole_rows.cells), values)
