"""Reading files of format version 2, with the constants that belong to it. Never change them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from graphhaar.checks.require import require, require_shape
from graphhaar.storage.kinds import BUILDERS


def build(kind: str, **parts: Any) -> Any:
    return BUILDERS[kind](parts)


def with_axes(parts: dict[str, Any], is_series: bool = False) -> dict[str, Any]:
    """Version 2 kept what the axes mean in seven attributes."""
    n_nodes, n_channels, n_times = (
        parts["n_features_in_"],
        parts.pop("n_channels_"),
        parts.pop("n_times_"),
    )
    shape = (n_nodes, n_channels) if n_times is None else (n_nodes, n_channels, n_times)
    axes = build(
        "Axes",
        shape=(n_channels, 1, n_nodes) if is_series else shape,
        steps_first=is_series,
        image_shape=parts.pop("image_shape_"),
        names=parts.pop("node_names_"),
        last_names=parts.pop("channel_names_", None),
        order=parts.pop("column_order_"),
        # It read names only from the columns of a table.
        matches_names=parts.pop("aligns_by_name_") and n_times is None and n_channels == 1,
        sampling_rate=None,
    )
    return parts | {"axes_": axes}


def _transformer(kind: str, parts: dict[str, Any]) -> Any:
    if "n_features_in_" not in parts:
        return BUILDERS[kind](parts)
    newer = {"on_pyramid_": None} if kind == "PooledHaarScattering" else {}
    return BUILDERS[kind](with_axes(parts) | newer)


def _model(kind: str, parts: dict[str, Any]) -> Any:
    """Its views read a series as a signal on the steps."""
    if "n_features_in_" not in parts:
        return BUILDERS[kind](parts)
    blend = parts["blend_"]
    if blend.cleaning is None:
        blend = replace(
            blend, cleaning=_no_cleaning(parts["n_features_in_"] * parts["n_channels_"])
        )
    is_series = blend.cleaning.time is not None and parts["n_times_"] is None
    views = {m.view: replace(m.view, steps_as_nodes=is_series) for m in blend.members}
    members = tuple(replace(member, view=views[member.view]) for member in blend.members)
    parts = with_axes(parts, is_series) | {"blend_": replace(blend, members=members)}
    parts["spreads_"] = ()
    if "classes_" in parts:
        slope, bend, offsets = parts.pop("slope_"), parts.pop("bend_"), 0 * blend.intercept
        curve = {"slope": slope, "bend": bend, "offsets": offsets, "least_share": 0.02}
        parts["curve_"] = None if slope is None else build("Curve", **curve)
    return BUILDERS[kind](parts)


def _no_cleaning(n_sensors: int) -> Any:
    """For a model of version 1, which finds no faults and refuses missing readings."""
    require(n_sensors < 1 << 30, "the number of nodes")
    anything = np.repeat([[-np.inf], [np.inf]], n_sensors, axis=1)
    return _cleaning(anything, None, None, np.zeros(n_sensors, bool), 0, 0)


def _cleaning(
    limits: Any, neighbours: Any, bridging: Any, is_never_flat: Any, n_steps: int, usual_steps: int
) -> Any:
    """It knew only its limits, and took a sensor for stuck only if that was exactly flat."""
    require_shape(is_never_flat, (None,), "is_never_flat")
    time = (
        build("Lengths", longest=n_steps, usual=usual_steps, shortest=0, chance=1e-3)
        if n_steps
        else None
    )
    return build(
        "Cleaning",
        sound=limits,
        limits=limits,
        least_activity=np.where(is_never_flat, 1e-300, 0),
        most_replaced=0.5,
        neighbours=neighbours,
        bridging=None if bridging is None else build("Bridging", weights=bridging, longest_gap=3),
        profiles=None,
        time=time,
    )


def _member(weight: float, **parts: Any) -> Any:
    return build("Member", **parts, curve=None, weights=np.array([weight], np.float64))


def _landmarks(points: Any, gamma: float) -> Any:
    return build("Landmarks", points=points, kernel=build("Gaussian", gamma=gamma))


_UNCOUNTED = dict.fromkeys(["n_unused", "n_out_of_range", "n_stuck", "n_missing_targets"], 0)
_UNLISTED = {"target_codes": (), "class_counts": (), "recalls": (), "chance": np.nan}

# Any other kind is read as it is today.
BUILDERS_OF_VERSION_2: dict[str, Any] = BUILDERS | {
    "BandCovariances": lambda parts: build("BandCovariances", **parts, floor=0.1),
    "Spectra": lambda parts: build("Spectra", **parts, floor=0.2, taper=0.125),
    "WindowMeans": lambda parts: build("WindowMeans", **parts, is_shape=False, band=None),
    "Neighbours": lambda parts: build("Neighbours", **parts, is_twin=parts["others"] < 0),
    "Blend": lambda parts: build("Blend", **parts, gap_drift=None),
    "View": lambda parts: build("SignalView", **parts, steps_as_nodes=False),
    "Training": lambda parts: build("Training", **parts, **_UNCOUNTED, **_UNLISTED),
    "Cleaning": lambda parts: _cleaning(**parts),
    "Member": lambda parts: _member(**parts),
    "Landmarks": lambda parts: _landmarks(**parts),
    "GaussianRidge": BUILDERS["KernelRidge"],
    **{
        kind: partial(_transformer, kind)
        for kind in ("FreeHaarScattering", "HaarScattering", "HaarWords", "PooledHaarScattering")
    },
    **{
        kind: partial(_model, kind)
        for kind in ("HaarScatteringClassifier", "HaarScatteringRegressor")
    },
}
