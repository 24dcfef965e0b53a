"""The classes that a model file may hold, and how each is taken apart.

The names of classes and fields are part of the format. They stay the same when the code moves.
"""

import dataclasses
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphhaar.cleaning.bridging import Bridging
from graphhaar.cleaning.cleaning import Cleaning
from graphhaar.cleaning.filling import Neighbours
from graphhaar.cleaning.lengths import Lengths
from graphhaar.cleaning.profiles import Profiles
from graphhaar.geometry.domains import Product, UnitSphere
from graphhaar.geometry.layout import Layout
from graphhaar.graphs import GraphArrays
from graphhaar.inputs.axes import Axes
from graphhaar.inputs.clock import Clock
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ridge.kernels import Gaussian, KernelRidge, Landmarks, LinearRidge
from graphhaar.learners.trees.trees import Trees
from graphhaar.models import (
    HaarForecaster,
    HaarNodeClassifier,
    HaarNodeRegressor,
    HaarScatteringClassifier,
    HaarScatteringRegressor,
)
from graphhaar.models.blend.calibration import Curve
from graphhaar.models.blend.gap_drift import GapDrift
from graphhaar.models.blend.members import Blend, Member
from graphhaar.models.blend.spread import Spread
from graphhaar.models.collections import GraphInput
from graphhaar.models.forecasting.blend import Mix, Validation
from graphhaar.models.forecasting.clues import Outlook
from graphhaar.models.forecasting.members import Members
from graphhaar.models.forecasting.shared import Shared
from graphhaar.models.forecasting.units import Units
from graphhaar.models.nodes.known import KnownLabels
from graphhaar.models.summary import Training
from graphhaar.scattering import (
    FreeHaarScattering,
    HaarScattering,
    HaarWords,
    Partition,
    PooledHaarScattering,
)
from graphhaar.scattering.neighbors.pyramid import Pyramid
from graphhaar.scattering.neighbors.structure import Search
from graphhaar.scattering.transforms.collections.categories import Categories
from graphhaar.scattering.transforms.collections.channels import Channels, Weighting
from graphhaar.scattering.transforms.collections.coding import Coding
from graphhaar.scattering.transforms.collections.exact import MinMaxKernel
from graphhaar.scattering.transforms.collections.values import Values
from graphhaar.scattering.transforms.collections.words import GraphWords
from graphhaar.scattering.transforms.on_pyramid import PyramidScattering
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.scattering.transforms.words.families import Group
from graphhaar.scattering.transforms.words.transformer import Words
from graphhaar.storage.splitters import SPLITTERS
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans
from graphhaar.views.collections import ExactWords, MapMoments, MapTotals, WordCounts
from graphhaar.views.faults import Faults
from graphhaar.views.nodes.features import Columns, NodeFeatures
from graphhaar.views.nodes.implied import Implied
from graphhaar.views.nodes.labels import Diffusion
from graphhaar.views.nodes.table import NodeTable, NodeView
from graphhaar.views.scaling import Scaling
from graphhaar.views.view import SignalView

# Each declares what is saved of it, and has a check that raises if those parts disagree.
_ESTIMATORS = (
    *(FreeHaarScattering, HaarScattering, HaarWords, PooledHaarScattering),
    *(GaussianSVC, OrthogonalLeastSquares, HaarScatteringClassifier, HaarScatteringRegressor),
    *(HaarForecaster, HaarNodeClassifier, HaarNodeRegressor),
)
_RECORDS = (
    *(Axes, GraphArrays, Layout, Partition, Product, Pyramid, PyramidScattering, UnitSphere),
    *(Bridging, Cleaning, Lengths, Neighbours, Profiles),
    *(BandCovariances, Faults, Group, Scaling, Sensors, SignalView, Spectra, WindowMeans, Words),
    *(Categories, Channels, Coding, GraphInput, GraphWords, Search, Values, Weighting),
    *(ExactWords, MapMoments, MapTotals, MinMaxKernel, WordCounts),
    *(Columns, Diffusion, Implied, KnownLabels, NodeFeatures, NodeTable, NodeView, Trees),
    *(Clock, Members, Shared, Mix, Outlook, Units, Validation),
    *(Gaussian, KernelRidge, Landmarks, LinearRidge),
    *(Blend, Curve, GapDrift, Member, Spread, Training),
)


@dataclass(frozen=True)
class Record:
    """A class whose constructor takes its fields."""

    cls: Any

    @property
    def fields(self) -> tuple[str, ...]:
        if dataclasses.is_dataclass(self.cls):
            return tuple(field.name for field in dataclasses.fields(self.cls))
        return self.cls._fields

    def take_apart(self, value: Any) -> dict[str, Any]:
        return {name: getattr(value, name) for name in self.fields}

    def put_together(self, parts: dict[str, Any]) -> Any:
        self._refuse_unknown(parts, self.fields)
        value = self.cls(**{name: parts[name] for name in self.fields})
        if hasattr(value, "check"):
            value.check()
        return value

    def _refuse_unknown(self, parts: dict[str, Any], known: tuple[str, ...]) -> None:
        if unknown := parts.keys() - known:
            raise ValueError(f"{min(unknown)!r} is no field of {self.cls.__name__}")


@dataclass(frozen=True)
class Estimator(Record):
    """Its parameters; once fitted, all its ``_fields``, and its names and classes if it has any."""

    @property
    def _settings(self) -> tuple[str, ...]:
        return *self.cls().get_params(deep=False), "_sklearn_output_config"

    @property
    def _fitted(self) -> tuple[str, ...]:
        return *self.fields, "channels_", "classes_", "feature_names_in_"

    def take_apart(self, value: Any) -> dict[str, Any]:
        names = self._settings + self._fitted
        parts = {name: getattr(value, name) for name in names if name in vars(value)}
        if not _is_savable_cv(cv := parts.get("cv")):
            # It plays no part in predicting, so it must not cost a trained model.
            warnings.warn(f"cv is a {type(cv).__name__}, and is saved as None.", stacklevel=2)
            parts["cv"] = None
        return parts

    def put_together(self, parts: dict[str, Any]) -> Any:
        estimator = self.unchecked(parts)
        if not parts.keys().isdisjoint(self._fitted):
            unneeded = self.cls._signal_fields if "channels_" in parts else ()
            if missing := [name for name in self.fields if name not in (*parts, *unneeded)]:
                raise KeyError(missing[0])
            if isinstance(estimator, CircuitTransformer):
                estimator._names = []  # a cache
            estimator._check()
        return estimator

    def unchecked(self, parts: dict[str, Any]) -> Any:
        self._refuse_unknown(parts, self._settings + self._fitted)
        estimator = self.cls()  # a parameter that is newer than the file keeps its default
        for name, value in parts.items():
            setattr(estimator, name, value)
        return estimator


def _is_savable_cv(cv: Any) -> bool:
    is_plain = isinstance(cv, int | np.generic | list | tuple | np.ndarray | None)
    return is_plain or type(cv) in SPLITTERS.values()


ESTIMATORS = {cls.__name__: Estimator(cls) for cls in _ESTIMATORS}
SCHEMA: dict[str, Record] = {**ESTIMATORS, **{cls.__name__: Record(cls) for cls in _RECORDS}}
