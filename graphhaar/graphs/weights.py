"""The one rule for what the number on an edge means.

A *weight* is closeness, and a *distance* its opposite. The number's name says which it is,
whether that is a column's, an edge attribute's or a table's. A number with no name is a weight,
unless it :func:`looks_like_distances`: then the caller asks.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal

import numpy as np

Meaning = Literal["weight", "distance"]

_WEIGHT_WORDS = {"weight", "weights", "closeness", "similarity", "strength", "affinity"}
_DISTANCE_WORDS = {"distance", "distances", "dist", "length", "lengths", "cost", "dissimilarity"}
_MOST_NODES_TO_COMPARE = 64  # the comparison is cubic in them


def meaning_of(name: Hashable) -> Meaning | None:
    """What a name says that its numbers are. Of two such words, the last is the noun.

    >>> [meaning_of(name) for name in ("Weight", "roadLength_km", "inverse distance", "lanes")]
    ['weight', 'distance', 'weight', None]
    """
    words = _words(name)
    for word in reversed(words):
        if word in _WEIGHT_WORDS or words == ["w"]:
            return "weight"
        if word in _DISTANCE_WORDS:
            return "weight" if {"inv", "inverse"}.intersection(words) else "distance"
    return None


def _words(name: Hashable) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]


def find_edge_values(names: Iterable[Hashable]) -> tuple[int, Meaning] | None:
    """The place and meaning of the name that holds the edges' numbers, if one does.

    ``weight`` itself is preferred, then a name of one word, then a weight to a distance.

    >>> find_edge_values(["from", "to", "max_weight", "Length"])
    (3, 'distance')
    """
    ranked = [
        ((name != "weight", len(_words(name)) > 1, meaning != "weight"), place, meaning)
        for place, name in enumerate(names)
        if (meaning := meaning_of(name))
    ]
    return min(ranked)[1:] if ranked else None


def as_weights(
    nodes: Sequence[Hashable], edges: np.ndarray, values: np.ndarray, meaning: Meaning = "weight"
) -> np.ndarray:
    """Check the numbers on ``edges``, which hold places in ``nodes``, and return weights."""
    if (invalid := np.flatnonzero(~np.isfinite(values) | (values < 0))).size:
        first, second = (nodes[index] for index in edges[invalid[0]])
        reason = "A weight is closeness, so it" if meaning == "weight" else "A distance"
        raise ValueError(
            f"The {meaning} of edge ({first!r}, {second!r}) is {values[invalid[0]]}. "
            f"{reason} must be finite and not negative."
        )
    return values if meaning == "weight" else closeness(values)


def closeness(lengths: np.ndarray) -> np.ndarray:
    """Weights in (0, 1] that fall as edges get longer, whatever the unit of length."""
    return 1 / (1 + lengths / (np.median(lengths[lengths > 0]) if lengths.any() else 1))


def looks_like_distances(n_nodes: int, edges: np.ndarray, values: np.ndarray) -> bool:
    """Whether numbers that have no name are more likely distances than weights.

    Pass every entry that was listed, self-loops included. A table of all pairs is judged by its
    numbers. Among fewer pairs, only a listed 0 from a node to itself, and hardly elsewhere, tells.
    """
    is_loop = edges[:, 0] == edges[:, 1]
    between = values[~is_loop]
    if values[is_loop].any() or not between.size or not np.isfinite(between).all():
        return False
    if between.min() < 0 or np.ptp(between) == 0:
        return False
    if n_nodes > 3 and np.count_nonzero(between) >= 0.45 * n_nodes * (n_nodes - 1):
        table = _table_of_some(n_nodes, edges, values)
        longer, shorter = np.maximum(table, table.T), np.minimum(table, table.T)
        if np.count_nonzero(longer) >= 0.8 * len(table) * (len(table) - 1):
            # The way back, where it is listed, is about as long.
            is_symmetric = shorter.sum() >= 0.8 * longer[shorter > 0].sum()
            return bool(is_symmetric) and _is_like_a_metric(longer)
    return bool(is_loop.any() and np.mean(between > 0) > 0.9)


def _table_of_some(n_nodes: int, edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    step = -(-n_nodes // _MOST_NODES_TO_COMPARE)
    is_kept = (edges % step == 0).all(axis=1)
    table = np.zeros((-(-n_nodes // step),) * 2)
    table[tuple(edges[is_kept].T // step)] = values[is_kept] / values.max()
    return table


def _is_like_a_metric(table: np.ndarray) -> bool:
    """Distances obey the triangle inequality, and grow as two nodes see the others less alike."""
    first, second = np.triu_indices(len(table), 1)
    direct, gaps = table[first, second], np.abs(table[first] - table[second])
    np.put_along_axis(gaps, np.column_stack([first, second]), 0, axis=1)
    unlikeness = gaps.sum(axis=1)
    if np.ptp(direct) == 0 or np.ptp(unlikeness) == 0:
        return False
    agreement = np.corrcoef(direct, unlikeness)[0, 1]
    shortest = (table[first] + table[second]).min(axis=1)  # by way of any node
    # Numbers within a factor of two of each other obey the inequality whatever they mean.
    if (direct <= 1.01 * shortest).all() and direct.max() > 2 * direct.min():
        return bool(agreement > 0)
    # Squared distances and travel times break it, but hardly twice over. Few pairs agree by chance.
    is_nearly_metric = np.mean(direct > 2.01 * shortest) <= 0.02
    return bool(is_nearly_metric and agreement > max(0.3, 2.2 / np.sqrt(len(direct))))
