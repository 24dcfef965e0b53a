"""Every kind of value that a model file may hold. Loading builds nothing else.

The names are part of the format: they stay the same when a class moves or is renamed.
"""

import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn import model_selection

from graphhaar.geometry import Layout
from graphhaar.geometry.domains import LINE, PLANE, RING, SPHERE, Product
from graphhaar.graphs import GraphArrays
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.models import HaarScatteringClassifier
from graphhaar.models.features import Features, Scaling
from graphhaar.models.head import Spread
from graphhaar.scattering import FreeHaarScattering, HaarScattering, Partition, PooledHaarScattering
from graphhaar.storage import graphs
from graphhaar.storage.consistency import complete_and_check

ESTIMATORS: dict[str, type] = {
    "FreeHaarScattering": FreeHaarScattering,
    "GaussianSVC": GaussianSVC,
    "HaarScattering": HaarScattering,
    "HaarScatteringClassifier": HaarScatteringClassifier,
    "OrthogonalLeastSquares": OrthogonalLeastSquares,
    "PooledHaarScattering": PooledHaarScattering,
}
_DATACLASSES: dict[str, type] = {
    "Features": Features,
    "GraphArrays": GraphArrays,
    "Partition": Partition,
    "Scaling": Scaling,
    "Spread": Spread,
}
_SPLITTERS: dict[str, type] = {
    name: getattr(model_selection, name)
    for name in (
        "GroupKFold",
        "GroupShuffleSplit",
        "KFold",
        "LeaveOneGroupOut",
        "LeaveOneOut",
        "LeavePGroupsOut",
        "LeavePOut",
        "PredefinedSplit",
        "RepeatedKFold",
        "RepeatedStratifiedKFold",
        "ShuffleSplit",
        "StratifiedGroupKFold",
        "StratifiedKFold",
        "StratifiedShuffleSplit",
        "TimeSeriesSplit",
    )
}
# The first two are derived on loading; a request for metadata belongs to a meta-estimator's fit.
_UNSAVED_ATTRIBUTES = ("_circuit", "_names", "_metadata_request")


class Kind(NamedTuple):
    """How to take a value apart into simpler ones, and to put it together again."""

    take_apart: Callable[[Any], Any]
    put_together: Callable[[Any], Any]


def kind_of(value: Any) -> str:
    """The name in ``KINDS`` under which ``value`` is saved."""
    if type(value) in _NAME_OF_CLASS:
        return _NAME_OF_CLASS[type(value)]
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


def _estimator_parts(estimator: Any) -> dict[str, Any]:
    parts = {key: item for key, item in vars(estimator).items() if key not in _UNSAVED_ATTRIBUTES}
    cv = parts.get("cv")
    if not isinstance(cv, int | np.generic | list | tuple | np.ndarray | None) and (
        type(cv) not in _SPLITTERS.values()
    ):
        # It plays no part in predicting, so it must not cost a trained model.
        warnings.warn(f"cv is a {type(cv).__name__}, and is saved as None.", stacklevel=2)
        parts["cv"] = None
    return parts


def _estimator(cls: type, parts: dict[str, Any]) -> Any:
    estimator = cls()  # a parameter that is newer than the file keeps its default
    for key, value in parts.items():
        if key.startswith("__") or callable(getattr(cls, key, None)):
            raise ValueError(f"{key!r} is no attribute of {cls.__name__}")
        setattr(estimator, key, value)
    if any(key.endswith("_") for key in parts):
        complete_and_check(estimator)
    return estimator


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _splitter_arguments(splitter: Any) -> dict[str, Any]:
    known = vars(splitter) | getattr(splitter, "cvargs", {})  # where repeated ones keep n_splits
    return {name: known[name] for name in inspect.signature(type(splitter)).parameters}


def _layout_parts(layout: Layout) -> dict[str, Any]:
    closed = getattr(layout.domain, "closed", None)
    return {"closed": closed, "positions": layout.positions, "fit": layout.fit}


def _layout(parts: dict[str, Any]) -> Layout:
    if "kind" in parts:
        domain = {each.name: each for each in (LINE, RING, PLANE, SPHERE)}[parts["kind"]]
    else:
        domain = Product(parts["closed"]) if parts["closed"] else SPHERE
    return Layout(domain, parts["positions"], parts["fit"])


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
    "Layout": Kind(_layout_parts, _layout),
    "graph": Kind(graphs.networkx_parts, graphs.networkx_graph),
    "sparse": Kind(graphs.sparse_parts, graphs.sparse_matrix),
    "DataFrame": Kind(graphs.data_frame_parts, graphs.data_frame),
    **{name: Kind(_estimator_parts, partial(_estimator, cls)) for name, cls in ESTIMATORS.items()},
    **{name: Kind(_fields, partial(_call, cls)) for name, cls in _DATACLASSES.items()},
    **{name: Kind(_splitter_arguments, partial(_call, cls)) for name, cls in _SPLITTERS.items()},
}
_NAME_OF_CLASS: dict[type, str] = {
    **{cls: cls.__name__ for cls in (bytes, float, frozenset, range, tuple)},
    **{cls: name for name, cls in (ESTIMATORS | _DATACLASSES | _SPLITTERS).items()},
    np.random.RandomState: "RandomState",
    Layout: "Layout",
}
