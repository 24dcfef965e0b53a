"""One attribute of all the nodes, or all the edges, of a batch of graphs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from hashlib import blake2b
from numbers import Real
from typing import Any, Self

import numpy as np

MISSING = np.uint64(0)  # the key of no category

_CATEGORY_TYPES = str, bytes, bool, np.bool_, Enum
_LARGEST_VALUE = 1e100  # its square, summed over any number of nodes, is still finite


@dataclass(frozen=True, eq=False)
class Attribute:
    """Text and booleans are categories, and numbers and vectors are values.

    An attribute may hold some of each. A category's key is a hash of its text, so that it is the
    same in every batch and every process.
    """

    keys: np.ndarray | None  # uint64, for each item; None if the items have only values
    values: np.ndarray | None  # float64, a row for each item; NaN where it has none
    texts: dict[int, str]  # of the keys

    def __getitem__(self, items: np.ndarray | slice) -> Self:
        keys = None if self.keys is None else self.keys[items]
        values = None if self.values is None else self.values[items]
        return replace(self, keys=keys, values=values)

    def is_given(self) -> np.ndarray:
        """Which items have a category or a value."""
        parts = [] if self.keys is None else [self.keys != MISSING]
        if self.values is not None:
            parts.append(~np.isnan(self.values).all(axis=1))
        return np.any(parts, axis=0)


def key_of(text: str) -> int:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little") | 1  # never MISSING


def read_attribute(entries: Sequence[Any], title: str) -> Attribute:
    """``None``, NaN, empty text and objects of any other kind count as missing."""
    kinds = set(map(type, entries)) - {type(None)}
    category_kinds = {kind for kind in kinds if issubclass(kind, _CATEGORY_TYPES)}
    keys = values = None
    texts: dict[int, str] = {}
    if category_kinds:
        keys, texts = _read_categories(_only(entries, category_kinds, kinds))
    if value_kinds := kinds - category_kinds:
        values = _read_values(_only(entries, value_kinds, kinds), value_kinds, title)
    if keys is None and values is None:
        keys = np.full(len(entries), MISSING)
    return Attribute(keys, values, texts)


def _only(entries: Sequence[Any], wanted: set[type], kinds: set[type]) -> Sequence[Any]:
    if wanted == kinds:
        return entries
    return [entry if type(entry) in wanted else None for entry in entries]


def _read_categories(entries: Sequence[Any]) -> tuple[np.ndarray | None, dict[int, str]]:
    keys = dict.fromkeys(entries, int(MISSING))
    texts = {}
    for entry in keys:
        if entry is not None and str(entry):
            keys[entry] = key_of(str(entry))
            texts[keys[entry]] = str(entry)
    if not texts:
        return None, texts
    return np.fromiter(map(keys.__getitem__, entries), np.uint64, len(entries)), texts


def _read_values(entries: Sequence[Any], kinds: set[type], title: str) -> np.ndarray | None:
    values = None
    if all(issubclass(kind, Real | tuple | list | np.ndarray) for kind in kinds):
        with suppress(TypeError, ValueError):  # a vector is missing, or has another length
            values = np.array(entries, np.float64).reshape(len(entries), -1)
    if values is None:
        values = _read_one_by_one(entries, title)
    if (too_large := np.abs(values) > _LARGEST_VALUE).any():
        raise ValueError(
            f"The {title} holds {values[too_large][0]}. Values must be finite and within "
            f"±{_LARGEST_VALUE:g}; use NaN or None where one is missing."
        )
    return None if np.isnan(values).all() else values


def _read_one_by_one(entries: Sequence[Any], title: str) -> np.ndarray:
    vectors = {}
    for item, entry in enumerate(entries):
        with suppress(TypeError, ValueError):
            vector = np.asarray(entry, np.float64).ravel()
            if not np.isnan(vector).all():
                vectors[item] = vector
    lengths = sorted(set(map(len, vectors.values()))) or [1]
    if len(lengths) > 1:
        raise ValueError(
            f"The {title} holds vectors of length {lengths[0]} and of length {lengths[-1]}. "
            "Give them one length, or remove the attribute."
        )
    values = np.full((len(entries), lengths[0]), np.nan)
    for item, vector in vectors.items():
        values[item] = vector
    return values
