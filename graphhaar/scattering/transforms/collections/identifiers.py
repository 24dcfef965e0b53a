"""Telling names and ids from signals.

An id says where an item stood in a file, and files are often sorted by class. A model that read
ids would validate well and then fail on new graphs.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphhaar.graphs.weights import meaning_of
from graphhaar.inputs.collections.attributes import MISSING, Attribute
from graphhaar.scattering.transforms.collections.hashing import keys_of_numbers

_FEWER_THAN_CHANCE = 10  # times; not "never", since two people in a graph may share a name
_FEWEST_TO_TELL = 3  # items, in all or in the usual graph; two may differ for good reason
_FILLED = 0.9  # of their range, by numbers that count
_ID_NAME = re.compile(r"(id|idx|index|key|name|number)$|^id[\W_]", re.IGNORECASE)


class _Repeats(NamedTuple):
    are_rare: bool  # no graph holds an entry twice, or most entries occur once in all
    are_avoided: bool  # they recur between graphs, but within one far less than by chance


def is_identifier(name: str, attribute: Attribute, owners: np.ndarray) -> bool:
    """Whether the attribute only tells items, or graphs, apart. ``owners`` holds their graphs."""
    is_first = np.diff(owners, prepend=-1) > 0
    if not is_first.all() and _is_even_in_graphs(attribute, is_first):
        attribute, owners = attribute[is_first], owners[is_first]
    if attribute.keys is not None and any(_repeats(attribute.keys, owners)):
        return True
    if attribute.values is None or attribute.values.shape[1] > 1 or meaning_of(name):
        return False
    numbers = attribute.values[:, 0]
    if (np.abs(numbers - np.round(numbers)) > 0).any():
        return False
    repeats = _repeats(keys_of_numbers(numbers), owners)
    # Whole measurements, such as populations, may all differ too. But they leave gaps.
    is_counter = repeats.are_rare and (_ID_NAME.search(name) or _leave_few_gaps(numbers, owners))
    return bool(repeats.are_avoided or is_counter)


def _is_even_in_graphs(attribute: Attribute, is_first: np.ndarray) -> bool:
    """Whether each item equals the one before it in its graph."""
    parts = (part for part in (attribute.keys, attribute.values) if part is not None)
    later = np.flatnonzero(~is_first)
    return all(np.array_equal(part[later], part[later - 1], equal_nan=True) for part in parts)


def _repeats(keys: np.ndarray, owners: np.ndarray) -> _Repeats:
    is_given = keys != MISSING
    if 2 * np.count_nonzero(is_given) <= len(keys):  # a mark on a few items is a signal
        return _Repeats(False, False)
    codes, owners = pd.factorize(keys[is_given])[0], owners[is_given]
    counts, sizes = np.bincount(codes), np.bincount(owners)
    are_single = bool(2 * np.count_nonzero(counts == 1) > len(codes) >= _FEWEST_TO_TELL)
    if np.median(sizes[sizes > 0]) < _FEWEST_TO_TELL:
        return _Repeats(are_single, False)
    found = _n_pairs(np.bincount(pd.factorize(owners * len(counts) + codes)[0]))
    by_chance = _n_pairs(sizes) * _n_pairs(counts) / _n_pairs(np.array([len(codes)]))
    return _Repeats(are_single or not found, _FEWER_THAN_CHANCE * max(found, 1) < by_chance)


def _n_pairs(counts: np.ndarray) -> float:
    return float(counts @ (counts - 1.0)) / 2


def _leave_few_gaps(numbers: np.ndarray, owners: np.ndarray) -> bool:
    """Whether the numbers fill their range, over all graphs or within most of them."""
    column = pd.Series(numbers)
    by_graph = column.groupby(owners).agg(["min", "max", "nunique"]).query("nunique > 1")
    is_filled = by_graph["nunique"] > _FILLED * (by_graph["max"] - by_graph["min"])
    return column.nunique() > _FILLED * (column.max() - column.min()) or is_filled.mean() > 0.5
