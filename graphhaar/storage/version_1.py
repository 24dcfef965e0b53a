"""Reading files of format version 1, with the constants that belong to it.

Version 1 stored no circuits. It derived them on loading: from the pairs, which involves no choice,
or from a layout and the constants below. Never change them.
"""

from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.require import require_count
from graphhaar.geometry.domains import LINE, PLANE, RING, SPHERE
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.spacing import spacing
from graphhaar.geometry.surfaces import ProductSurface, SphereSurface, Surface, lengths_and_turns
from graphhaar.inputs.estimator import SignalsMixin
from graphhaar.inputs.signals import FEWEST_TIMES
from graphhaar.scattering import PooledHaarScattering
from graphhaar.scattering.transforms.patches import WindowShape
from graphhaar.storage.circuits import checked_circuit
from graphhaar.storage.schema import ESTIMATORS
from graphhaar.storage.version_2 import BUILDERS_OF_VERSION_2 as BUILDERS
from graphhaar.storage.version_2 import build, with_axes

_DOMAINS = {"line": LINE, "ring": RING, "plane": PLANE, "sphere": SPHERE}
_WINDOW_SHAPE = WindowShape(width=0.55, reach=2.5)
_BAND_HALF_WIDTH = 0.35
_CELLS_PER_NODE = 16
_MOST_ROTATIONS = 720  # a quarter of a degree apart: more is an edit, and would take long to build


def _layout(parts: dict[str, Any]) -> Layout:
    return BUILDERS["Layout"]({"domain": _DOMAINS[parts.pop("kind")], **parts})


def _transformer(name: str, parts: dict[str, Any]) -> Any:
    """Add the circuit, after checking every number that says how much there is to build."""
    if "n_features_in_" not in parts:
        return BUILDERS[name](parts)
    parts = with_axes(parts | {"n_times_": None})
    if name == "PooledHaarScattering":
        parts["on_pyramid_"] = None
    transformer = ESTIMATORS[name].unchecked(parts)
    SignalsMixin._check(transformer)
    if isinstance(transformer, PooledHaarScattering):
        transformer._check_settings()
        require_count(transformer.n_rotations, 1, _MOST_ROTATIONS, "n_rotations")
        stages = list(transformer._plain_stages())
        if transformer.layout_ is not None:  # without one, version 1 returned its input
            stages[:0] = transformer._patch_stages(_surface(transformer.layout_), _WINDOW_SHAPE)
    else:
        stages = list(transformer._stages())
    return build(name, **parts, _circuit=checked_circuit(stages))


def _surface(layout: Layout) -> Surface:
    """Version 1 knew no lattices: it scaled all axes alike, by the usual distance between nodes."""
    points = layout.positions[layout.placed]
    if layout.domain == SPHERE:
        return SphereSurface(points, _BAND_HALF_WIDTH)
    if layout.domain == RING:
        arcs = len(points) * lengths_and_turns(points, RING.closed)
        return ProductSurface(arcs, np.array([len(points)], np.float64), is_regular=False)
    middle = np.linalg.norm(points - np.median(points, axis=0), axis=1).argmin()
    coordinates = (points - points[middle]) / spacing(points, _CELLS_PER_NODE)
    return ProductSurface(coordinates, np.zeros(points.shape[1]), is_regular=False)


def _classifier(parts: dict[str, Any]) -> Any:
    """Its one pipeline becomes a blend of one member, which cleans nothing and is uncalibrated."""
    if "n_features_in_" in parts:
        standardized = bool(parts["cv_results_"]["standardize"][parts["best_index_"]])
        view, svm = _view(standardized, **parts.pop("features_")), parts.pop("svm_")
        steps = {"ols": parts.pop("ols_"), "spread": parts.pop("spread_"), "learner": svm}
        member = BUILDERS["Member"]({"view": view, **steps, "weight": 1.0})
        blend = {"cleaning": None, "members": (member,), "intercept": np.zeros(len(svm.classes_))}
        parts |= {"blend_": BUILDERS["Blend"](blend), "slope_": None, "training_": None}
        parts |= {"bend_": 0.0, "channel_names_": None}
        # So many channels would be taken for time if the model were fitted again.
        parts |= {"n_times_": None, "time": parts["n_channels_"] < FEWEST_TIMES and "auto"}
    return BUILDERS["HaarScatteringClassifier"](parts)


def _view(standardized: bool, scaling: Any, scattering: Any, signal_weight: float) -> Any:
    name = "standardised signals" if standardized else "signals"
    if scattering is not None:
        name = "pooled scattering" if isinstance(scattering, PooledHaarScattering) else "scattering"
        if standardized:
            name += ", standardised"
        if signal_weight:
            name += ", beside the signals"
    parts = {"name": name, "scaling": scaling, "features": scattering, "stretched": False}
    return BUILDERS["View"](parts | {"standardized": standardized, "signal_weight": signal_weight})


def _spread(parts: dict[str, Any]) -> Any:
    """All columns were divided by one radius; without one, each sample by its own norm."""
    radius = parts.pop("radius")
    factor = np.full_like(parts["centre"], 1 / (radius or 1))
    return BUILDERS["Spread"]({"factor": factor, "normalize": radius is None, **parts})


# These give what version 2 held, and any other kind is read as in version 2.
BUILDERS_OF_VERSION_1 = BUILDERS | {
    "Layout": _layout,
    "Features": dict,
    "Spread": _spread,
    "HaarScatteringClassifier": _classifier,
    **{
        name: partial(_transformer, name)
        for name in ("FreeHaarScattering", "HaarScattering", "PooledHaarScattering")
    },
}
