"""The classes that a model file may hold, and the fields that are saved for each.

The names of classes and fields are part of the format. They stay the same when the code moves.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphhaar.geometry.domains import Product, UnitSphere
from graphhaar.geometry.layout import Layout
from graphhaar.graphs import GraphArrays
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ridge.kernels import GaussianRidge, Landmarks, LinearRidge
from graphhaar.models import HaarScatteringClassifier, HaarScatteringRegressor
from graphhaar.models.blend.members import Blend, Member, Spread, View
from graphhaar.models.readings.cleaning import Cleaning
from graphhaar.models.readings.filling import Neighbours
from graphhaar.models.readings.scaling import Scaling
from graphhaar.models.summary import Training
from graphhaar.scattering import (
    FreeHaarScattering,
    HaarScattering,
    HaarWords,
    Partition,
    PooledHaarScattering,
)
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.scattering.transforms.words.families import Group
from graphhaar.scattering.transforms.words.transformer import Words
from graphhaar.storage.checks import learners, models, transformers
from graphhaar.storage.splitters import SPLITTERS
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans


@dataclass(frozen=True)
class Record:
    """A class whose constructor takes the ``fields``. ``check`` raises if they disagree."""

    cls: type
    fields: tuple[str, ...]
    check: Callable[[Any], None] = lambda _: None

    def take_apart(self, value: Any) -> dict[str, Any]:
        return {name: getattr(value, name) for name in self.fields}

    def put_together(self, parts: dict[str, Any]) -> Any:
        self._refuse_unknown(parts, self.fields)
        value = self.cls(**{name: parts[name] for name in self.fields})
        self.check(value)
        return value

    def _refuse_unknown(self, parts: dict[str, Any], known: tuple[str, ...]) -> None:
        if unknown := parts.keys() - known:
            raise ValueError(f"{min(unknown)!r} is no field of {self.cls.__name__}")


@dataclass(frozen=True)
class Estimator(Record):
    """Its parameters; once fitted, all the ``fields`` and those of ``optional`` that it has."""

    optional: tuple[str, ...] = ()

    @property
    def _settings(self) -> tuple[str, ...]:
        return *self.cls().get_params(deep=False), "_sklearn_output_config"

    @property
    def _fitted(self) -> tuple[str, ...]:
        return *self.fields, *self.optional, "feature_names_in_"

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
            if missing := [name for name in self.fields if name not in parts]:
                raise KeyError(missing[0])
            if isinstance(estimator, CircuitTransformer):
                estimator._names = []  # a cache
            self.check(estimator)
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


_SIGNALS = (
    "n_features_in_",
    "n_channels_",
    "n_times_",
    "image_shape_",
    "node_names_",
    "column_order_",
    "aligns_by_name_",
)
_TRANSFORMER = (*_SIGNALS, "_circuit")
_MODEL = (*_SIGNALS, "channel_names_", "blend_", "training_", "best_index_", "cv_results_")

ESTIMATORS = {
    "FreeHaarScattering": Estimator(
        FreeHaarScattering, (*_TRANSFORMER, "depth_", "pairings_"), transformers.check_free
    ),
    "HaarScattering": Estimator(
        HaarScattering, (*_TRANSFORMER, "depth_", "partitions_"), transformers.check_structured
    ),
    "PooledHaarScattering": Estimator(
        PooledHaarScattering,
        (*_TRANSFORMER, "layout_", "depth_", "max_order_", "steps_", "window_", "invariant_")
        + ("channel_mix_",),
        transformers.check_pooled,
    ),
    "HaarWords": Estimator(
        HaarWords,
        (*_TRANSFORMER, "layout_", "sensors_", "mix_", "words_"),
        transformers.check_haar_words,
    ),
    "OrthogonalLeastSquares": Estimator(
        OrthogonalLeastSquares,
        ("n_features_in_", "n_components_", "selected_", "selected_classes_", "mean_", "weights_"),
        learners.check_ols,
        optional=("classes_",),
    ),
    "GaussianSVC": Estimator(
        GaussianSVC,
        ("n_features_in_", "classes_", "class_weight_", "gamma_", "support_", "n_support_")
        + ("dual_coef_", "intercept_", "_centre", "_coordinates", "_half_norms"),
        learners.check_svm,
    ),
    "HaarScatteringClassifier": Estimator(
        HaarScatteringClassifier, (*_MODEL, "classes_", "slope_", "bend_"), models.check_classifier
    ),
    "HaarScatteringRegressor": Estimator(
        HaarScatteringRegressor, (*_MODEL, "target_mean_", "target_scale_"), models.check_regressor
    ),
}
RECORDS = {
    "Partition": Record(Partition, ("n_nodes", "pairs", "names")),  # it checks itself
    "Layout": Record(Layout, ("domain", "positions", "fit"), transformers.check_layout),
    "Product": Record(Product, ("closed",), transformers.check_product),
    "UnitSphere": Record(UnitSphere, ()),
    "GraphArrays": Record(
        GraphArrays, ("nodes", "edges", "weights", "positions", "image_shape", "is_labelled")
    ),
    "Words": Record(
        Words, ("group", "windows", "signals", "maps", "thresholds"), transformers.check_words
    ),
    "Group": Record(
        Group,
        ("family", "source", "scale", "width", "dilation", "stride", "depth", "n_words")
        + ("n_letters", "n_windows", "pads_zeros"),
        transformers.check_group,
    ),
    "Sensors": Record(
        Sensors, ("offset", "factor", "n_channels", "n_steps"), transformers.check_sensors
    ),
    "BandCovariances": Record(
        BandCovariances, ("sensors", "bands", "whitenings"), models.check_covariances
    ),
    "Spectra": Record(
        Spectra, ("sensors", "whitening", "frequencies", "n_bands", "usual"), models.check_spectra
    ),
    "WindowMeans": Record(
        WindowMeans, ("sensors", "starts", "whitening"), models.check_window_means
    ),
    "LinearRidge": Record(LinearRidge, ("weights", "intercept"), learners.check_linear_ridge),
    "Landmarks": Record(Landmarks, ("points", "gamma"), learners.check_landmarks),
    "GaussianRidge": Record(GaussianRidge, ("landmarks", "linear"), learners.check_gaussian_ridge),
    "Neighbours": Record(
        Neighbours, ("means", "deviations", "others", "correlations"), models.check_neighbours
    ),
    "Cleaning": Record(
        Cleaning,
        ("limits", "neighbours", "bridging", "is_never_flat", "n_steps", "usual_steps"),
        models.check_cleaning,
    ),
    "Scaling": Record(Scaling, ("offset", "factor"), models.check_scaling),
    "View": Record(
        View,
        ("name", "scaling", "features", "standardized", "stretched", "signal_weight"),
        models.check_view,
    ),
    "Spread": Record(Spread, ("centre", "factor", "normalize"), models.check_spread),
    "Member": Record(Member, ("view", "ols", "spread", "learner", "weight"), models.check_member),
    "Blend": Record(Blend, ("cleaning", "members", "intercept"), models.check_blend),
    "Training": Record(
        Training, ("n_samples", "n_distinct", "n_missing", "n_edges", "held_out_by", "score")
    ),
}
SCHEMA: dict[str, Record] = {**ESTIMATORS, **RECORDS}
