"""Classify signals on graphs by Haar scattering, whether or not the graph is known."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphhaar import runtime as runtime  # notes the time, for the kernel cache
from graphhaar.version import __version__ as __version__

if TYPE_CHECKING:
    import graphhaar.analysis as analysis
    import graphhaar.datasets as datasets
    from graphhaar.geometry import *  # noqa: F403
    from graphhaar.graphs import *  # noqa: F403
    from graphhaar.learners import *  # noqa: F403
    from graphhaar.matching import *  # noqa: F403
    from graphhaar.models import *  # noqa: F403
    from graphhaar.scattering import *  # noqa: F403
    from graphhaar.storage import *  # noqa: F403

# Names are imported on first use, so that "import graphhaar" loads none of the dependencies.
_EXPORTS = {
    "geometry": ["learn_graph"],
    "graphs": [
        "Grid",
        "Path",
        "Ring",
        "Sphere",
        "Volume",
        "graph_from_coordinates",
        "graph_from_mesh",
    ],
    "learners": ["GaussianSVC", "OrthogonalLeastSquares"],
    "matching": ["match", "max_weight_matching", "min_weight_matching"],
    "models": [
        "HaarForecaster",
        "HaarNodeClassifier",
        "HaarNodeRegressor",
        "HaarScatteringClassifier",
        "HaarScatteringRegressor",
        "fill",
        "validate",
    ],
    "scattering": [
        "FreeHaarScattering",
        "HaarScattering",
        "HaarWords",
        "Partition",
        "PooledHaarScattering",
        "haar_basis",
        "haar_transform",
        "interlaced_pairings",
        "inverse_haar_transform",
        "learn_partition",
        "pair_costs",
        "reconstruct",
        "scatter",
        "scatter_interlaced",
    ],
    "storage": ["load", "save"],
}
_SUBPACKAGES = ["analysis", "datasets", *_EXPORTS]
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = ["analysis", "datasets", *_HOME]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOME:
        return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
