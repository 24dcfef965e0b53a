"""Every kind of value that a model file may hold. Loading builds nothing else.

The names are part of the format: they stay the same when a class moves or is renamed.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse

from graphhaar.graphs.meshes import as_mesh, is_mesh
from graphhaar.scattering.engine.circuit import Circuit
from graphhaar.storage import graphs
from graphhaar.storage.circuits import circuit_from, circuit_parts
from graphhaar.storage.schema import SCHEMA
from graphhaar.storage.splitters import SPLITTERS, splitter_arguments


class Kind(NamedTuple):
    """How to take a value apart into simpler ones, and to put it together again."""

    take_apart: Callable[[Any], Any]
    put_together: Callable[[Any], Any]


def kind_of(value: Any) -> str:
    """The name in ``KINDS`` under which ``value`` is saved."""
    if type(value) in _NAME_OF_CLASS:
        return _NAME_OF_CLASS[type(value)]
    if is_mesh(value):
        return "mesh"
    if isinstance(value, nx.Graph):
        return "graph"
    if sparse.issparse(value):
        return "sparse"
    if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
        return "scalar"
    if isinstance(value, np.ndarray):
        return "objects"
    if isinstance(value, Mapping):
        return "mapping"
    if hasattr(value, "columns") and hasattr(value, "loc"):
        return "DataFrame"
    raise TypeError(
        f"a value of type {type(value).__name__} cannot be saved. Replace it with numbers, text "
        "or tuples of them, or pickle the model."
    )


def _call(cls: type, arguments: dict[str, Any]) -> Any:
    return cls(**arguments)


def _scalar_parts(value: np.generic) -> list[Any]:
    return [value.dtype.str, float(value) if isinstance(value, np.floating) else value.item()]


def _objects(parts: list[Any]) -> np.ndarray:
    shape, items = parts
    return np.fromiter(items, dtype=object).reshape(shape)


def _random_state_parts(random: np.random.RandomState) -> dict[str, Any]:
    state: Any = random.get_state(legacy=False)
    if state["bit_generator"] != "MT19937":
        raise TypeError(f"a RandomState on {state['bit_generator']} cannot be saved. Give a seed.")
    return state


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    if not 0 <= state["state"]["pos"] <= len(state["state"]["key"]) == 624:  # NumPy trusts it
        raise ValueError("the RandomState points outside its own state")
    random = np.random.RandomState(0)
    random.set_state(state)
    return random


KINDS: dict[str, Kind] = {
    "bytes": Kind(bytes.hex, bytes.fromhex),
    "float": Kind(repr, float),  # NaN and infinity, which JSON lacks
    "frozenset": Kind(list, frozenset),
    "mapping": Kind(lambda mapping: [list(item) for item in mapping.items()], dict),
    "range": Kind(lambda each: [each.start, each.stop, each.step], lambda parts: range(*parts)),
    "tuple": Kind(list, tuple),
    "objects": Kind(lambda array: [list(array.shape), array.ravel().tolist()], _objects),
    "scalar": Kind(_scalar_parts, lambda parts: np.array(parts[1], dtype=parts[0])[()]),
    "RandomState": Kind(_random_state_parts, _random_state),
    "graph": Kind(graphs.networkx_parts, graphs.networkx_graph),
    "mesh": Kind(lambda mesh: list(as_mesh(mesh)), tuple),
    "sparse": Kind(graphs.sparse_parts, graphs.sparse_matrix),
    "DataFrame": Kind(graphs.data_frame_parts, graphs.data_frame),
    "Circuit": Kind(circuit_parts, circuit_from),
    **{name: Kind(entry.take_apart, entry.put_together) for name, entry in SCHEMA.items()},
    **{name: Kind(splitter_arguments, partial(_call, cls)) for name, cls in SPLITTERS.items()},
}
BUILDERS = {name: kind.put_together for name, kind in KINDS.items()}
_NAME_OF_CLASS: dict[type, str] = {
    **{cls: cls.__name__ for cls in (bytes, float, frozenset, range, tuple)},
    **{entry.cls: name for name, entry in SCHEMA.items()},
    **{cls: name for name, cls in SPLITTERS.items()},
    Circuit: "Circuit",
    np.random.RandomState: "RandomState",
}
