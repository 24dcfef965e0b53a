"""Between Python values and JSON with arrays on the side.

Null, booleans, finite numbers, text and lists stand for themselves. Anything else is an object of
one entry, ``{kind: parts}``, whose parts are encoded in turn.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from graphhaar.storage.kinds import BUILDERS, KINDS, kind_of
from graphhaar.storage.schema import SCHEMA

_LONG_LIST = 32  # items from which an array is the smaller and faster form


class Encoder:
    """Turns values into JSON, and collects the ``arrays`` and ``shared`` objects that it names."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.shared: list[Any] = []
        # Node names are shared by every partition, and are stored once. Holding each value keeps
        # its id from being used again.
        self._seen: dict[int, tuple[Any, Any]] = {}

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, self._encode_compound(value)
        elif isinstance(node := self._seen[id(value)][1], dict) and node.keys() <= SCHEMA.keys():
            # A model caches by identity, so what was one object must load as one. Changing the
            # node in place also turns its first use into a reference.
            self.shared.append(dict([node.popitem()]))
            node["shared"] = len(self.shared) - 1
        return self._seen[id(value)][1]

    def _encode_compound(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            name = f"array{len(self.arrays)}"
            self.arrays[name] = np.asarray(value)
            return {"array": name}
        if type(value) is dict and all(type(key) is str for key in value):
            return {"dict": {key: self._encode_entry(key, item) for key, item in value.items()}}
        if type(value) is list:
            if (packed := _pack(value)) is None:
                return [self.encode(item) for item in value]
            name, parts = packed
        else:
            name = kind_of(value)
            parts = KINDS[name].take_apart(value)
        return {name: self.encode(parts)}

    def _encode_entry(self, key: str, value: Any) -> Any:
        try:
            return self.encode(value)
        except TypeError as error:
            raise TypeError(f"{key}: {error}") from None


class Decoder:
    """Turns the JSON of an :class:`Encoder` back into values."""

    def __init__(
        self,
        arrays: dict[str, np.ndarray],
        shared: Sequence[Any] = (),
        builders: Mapping[str, Callable] = BUILDERS,
    ) -> None:
        self._arrays = arrays
        self._shared = dict(enumerate(shared))
        self._builders = builders
        self._built: dict[int, Any] = {}

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((name, parts),) = node.items()
        if name == "array":
            return self._arrays[parts]
        if name == "shared":
            if parts not in self._built:
                if parts not in self._shared:  # popping it ends an object that holds itself
                    raise ValueError(f"shared object {parts} is missing")
                self._built[parts] = self.decode(self._shared.pop(parts))
            return self._built[parts]
        if name == "dict":
            return {key: self.decode(item) for key, item in parts.items()}
        if name in _UNPACK:
            return _UNPACK[name](self.decode(parts))
        if name not in self._builders:
            raise ValueError(f"{name!r} is not a kind of value that a model holds")
        return self._builders[name](self.decode(parts))


def _pack(items: list) -> tuple[str, Any] | None:
    """A long list of like items as arrays, under a name from ``_UNPACK``."""
    if len(items) < _LONG_LIST or len(set(map(type, items))) > 1:
        return None
    first = items[0]
    if type(first) in (bool, int, float, str):
        array = np.array(items)
        # NumPy drops NUL from the end of text, and rounds integers that fit no one type.
        is_exact = array.dtype.kind == np.dtype(type(first)).kind and array.tolist() == items
        return ("items", array) if is_exact else None
    if isinstance(first, np.ndarray | np.generic):
        is_alike = len({(item.shape, item.dtype) for item in items}) == 1
        return ("rows", np.array(items)) if is_alike else None
    if type(first) is tuple and first and len(set(map(len, items))) == 1:
        return "tuples", [list(column) for column in zip(*items, strict=True)]
    return None


_UNPACK: dict[str, Any] = {
    "items": np.ndarray.tolist,
    "rows": list,
    "tuples": lambda columns: list(zip(*columns, strict=True)),
}
