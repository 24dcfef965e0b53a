"""The mathematics, written plainly and slowly from the formulas. It shares no code with graphhaar.

A row is a pair (nodes, columns), where columns maps q to that coefficient's value in each sample.
"""

import itertools
import math

import networkx as nx
import numpy as np


def first_layer(X):
    return [([node], {0: values}) for node, values in enumerate(np.asarray(X, float).T)]


def weights(first, second):
    m, n = len(first[0]), len(second[0])
    return math.sqrt(m / (m + n)), math.sqrt(n / (m + n))


def join(first, second):
    (u, v), a, b = weights(first, second), first[1], second[1]
    columns = {}
    for q in a.keys() | b.keys():
        if q in a and q in b:
            columns[2 * q] = u * a[q] + v * b[q]
            columns[2 * q + 1] = abs(v * a[q] - u * b[q])
        else:
            columns[2 * q] = a[q] if q in a else b[q]
    return sorted(first[0] + second[0]), columns


def next_layer(rows, pairs):
    paired = {index for pair in pairs for index in pair}
    singles = [row for index, row in enumerate(rows) if index not in paired]
    return sorted(
        [join(rows[i], rows[j]) for i, j in pairs]
        + [(nodes, {2 * q: value for q, value in columns.items()}) for nodes, columns in singles],
        key=lambda row: row[0],
    )


def scatter(X, levels, max_order=math.inf):
    rows = first_layer(X)
    for pairs in levels:
        rows = next_layer(rows, pairs)
    return np.column_stack(
        [
            columns[q]
            for _, columns in rows
            for q in sorted(columns)
            if bin(q).count("1") <= max_order
        ]
    )


def free_scatter(X, layers):
    values = np.array(X, float)
    for i, j in itertools.chain(*layers):
        a, b = values[:, i].copy(), values[:, j].copy()
        values[:, i], values[:, j] = (a + b) / math.sqrt(2), abs(a - b) / math.sqrt(2)
    return values


def row_cost(first, second, criterion):
    (u, v), a, b = weights(first, second), first[1], second[1]
    cost = 0.0
    for q in a.keys() | b.keys():
        difference = math.sqrt(2) * (v * a.get(q, 0) - u * b.get(q, 0))
        variation = abs(difference).sum()
        cost += variation if criterion == "l1" else variation**2 - difference.sum() ** 2
    return cost


def best_pairing(rows, criterion, graph=None):
    """The number of pairs and the total cost of the best matching of rows."""
    allowed = nx.Graph()
    for (i, first), (j, second) in itertools.combinations(enumerate(rows), 2):
        if graph is None or any(graph.has_edge(a, b) for a in first[0] for b in second[0]):
            allowed.add_edge(i, j, weight=row_cost(first, second, criterion))
    pairs = nx.min_weight_matching(allowed)
    return len(pairs), sum(allowed.edges[pair]["weight"] for pair in pairs)


def random_levels(n_nodes, depth, random, complete=True):
    """Random pairs for each level: as many as possible, or any number."""
    levels = []
    for _ in range(depth):
        n_pairs = n_nodes // 2 if complete else random.integers(n_nodes // 2 + 1)
        levels.append(random.permutation(n_nodes)[: 2 * n_pairs].reshape(-1, 2))
        n_nodes -= n_pairs
    return levels


def word_shares(signals, closed, groups):
    """The share of each value of each word in ``signals``, which is (n_signals, *lattice)."""
    shares = []
    for words in groups:
        group = words.group
        maps = _signed_maps(_source(signals, closed, group), closed, group)
        windows = [maps]
        for axis, count in enumerate(words.windows, 2):
            cuts = [maps.shape[axis] * window // count for window in range(1, count)]
            windows = [part for each in windows for part in np.split(each, cuts, axis)]
        for window in windows:
            for letters in zip(words.maps, words.signals, words.thresholds, strict=True):
                bits = [window[q, s] > limit for q, s, limit in zip(*letters, strict=True)]
                values = sum(bit.ravel() << place for place, bit in enumerate(bits))
                shares.append(np.bincount(values, minlength=2 ** len(bits)) / len(values))
    return np.concatenate(shares)


def _pair_along(x, axis, shift, wraps):
    """Each value and the one ``shift`` further on; None if the axis is too short."""
    if wraps:
        return x, np.roll(x, -shift, axis)
    places = np.arange(x.shape[axis] - shift)
    return (x.take(places, axis), x.take(places + shift, axis)) if len(places) else None


def _running_mean(x, width, closed):
    for level in range(width.bit_length() - 1):
        for axis, wraps in enumerate(closed, 1):
            if pair := _pair_along(x, axis, 2**level, wraps):
                x = (pair[0] + pair[1]) / 2
    return x


def _source(x, closed, group):
    if group.scale:
        x = _running_mean(x, group.scale, closed)
        if pair := _pair_along(x, -1, group.scale, closed[-1]):
            x = (pair[0] - pair[1]) / 2
            x = x if group.source == "slope" else abs(x)
    return _running_mean(x, group.width, closed)


def _signed_maps(x, closed, group):
    """(maps, signals, *positions): all sums and differences of the patch round each position."""
    span, kept = (2 ** (group.depth // len(closed)) - 1) * group.dilation, [slice(None)] * 2
    for axis, wraps in enumerate(closed, 1):
        kept.append(slice(None, None, 1 if wraps else group.stride))
        if not wraps:
            before = -(((x.shape[axis] - 1) % group.stride - span) // 2)
            padding = [
                (before, span - before) if each == axis else (0, 0) for each in range(x.ndim)
            ]
            x = np.pad(x, padding, "constant" if group.pads_zeros else "edge")
    maps = x[None]
    for level in range(group.depth):
        doublings, axis = divmod(level, len(closed))
        a, b = _pair_along(maps, axis + 2, group.dilation << doublings, closed[axis])
        maps = np.concatenate([a + b, a - b]) / 2
    return maps[tuple(kept)]
