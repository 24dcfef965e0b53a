"""Checks that the parts of a loaded estimator fit together.

Kernels trust their indices, so a file that was edited has to be refused before one of them runs.
"""

from typing import Any

import numpy as np

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.models import HaarScatteringClassifier
from graphhaar.scattering.engine.circuit import PRUNED, Circuit
from graphhaar.scattering.transforms.transformer import ScatteringTransformer


def complete_and_check(estimator: Any) -> None:
    """Derive what is not saved, and raise if the fitted state contradicts itself."""
    _require(estimator.n_features_in_ > 0, "n_features_in_")
    if hasattr(estimator, "feature_names_in_"):
        _require(len(estimator.feature_names_in_) == estimator.n_features_in_, "feature_names_in_")
    if isinstance(estimator, ScatteringTransformer):
        _check_signals(estimator)
        estimator._build()
        _check_circuit(estimator._circuit, estimator.n_features_in_ * estimator.n_channels_)
    elif isinstance(estimator, OrthogonalLeastSquares):
        _check_ols(estimator)
    elif isinstance(estimator, GaussianSVC):
        _check_svm(estimator)
    else:
        _check_signals(estimator)
        _check_classifier(estimator)


def _check_signals(estimator: Any) -> None:
    n_nodes, order = estimator.n_features_in_, estimator.column_order_
    _require(estimator.n_channels_ > 0, "n_channels_")
    _require(estimator.aligns_by_name_ in (True, False), "aligns_by_name_")
    _require(estimator.image_shape_ is None or len(estimator.image_shape_) > 1, "image_shape_")
    _require(estimator.node_names_ is None or len(estimator.node_names_) == n_nodes, "node_names_")
    if order is not None:
        _require_indices(order, (n_nodes,), n_nodes, "column_order_")


def _check_circuit(circuit: Circuit, n_inputs: int) -> None:
    _require(_lies_within(circuit.reads.terms, n_inputs), "the number of nodes")
    for sums in circuit.reads, circuit.windows:
        _require_finite(sums.weights, sums.terms.shape, "a weight")
    cells, lengths = np.hsplit(circuit.butterflies.cells, [4])
    ends = cells + lengths
    is_inside = (cells >= (0, 0, 0, PRUNED)).all() and (ends <= circuit.n_cells).all()
    _require(is_inside, "a pairing")
    _, _, taps, windows, *_ = circuit.bounds.T
    terms = circuit.windows.starts[windows]
    for stage in range(len(circuit.options)):
        reach = circuit.windows.terms[terms[stage] : terms[stage + 1]].max(initial=0)
        own_taps = circuit.taps[taps[stage] : taps[stage + 1]]
        _require(_lies_within(own_taps, circuit.n_cells - int(reach)), "a window")


def _check_ols(ols: OrthogonalLeastSquares) -> None:
    shape = (ols.n_components_,)
    _require_indices(ols.selected_, shape, ols.n_features_in_, "selected_")
    _require_finite(ols.mean_, shape, "mean_")
    _require(ols.selected_classes_.shape == shape, "selected_classes_")
    _require(sum(map(len, ols.weights_)) == ols.n_components_, "weights_")
    for weights in ols.weights_:
        _require_finite(weights, (len(weights),) * 2, "weights_")


def _check_svm(svm: GaussianSVC) -> None:
    (n_classes,), n_support = svm.classes_.shape, len(svm.support_)
    _require(n_classes > 1, "classes_")
    _require(0 < svm.gamma_ < np.inf, "gamma_")
    _require_indices(svm.n_support_, (n_classes,), n_support + 1, "n_support_")
    _require(svm.n_support_.sum() == n_support, "n_support_")
    _require_finite(svm.dual_coef_, (n_classes - 1, n_support), "dual_coef_")
    _require_finite(svm.intercept_, (n_classes * (n_classes - 1) // 2,), "intercept_")
    _require_finite(svm._centre, (svm.n_features_in_,), "_centre")
    _require_finite(svm._coordinates, (n_support, svm.n_features_in_), "_coordinates")
    _require(svm._half_norms.shape == (n_support,), "_half_norms")


def _check_classifier(model: HaarScatteringClassifier) -> None:
    shape, features = (model.n_features_in_, model.n_channels_), model.features_
    _require_finite(features.scaling.offset, shape, "offset")
    _require_finite(features.scaling.factor, shape, "factor")
    if (scattering := features.scattering) is not None:
        _require((scattering.n_features_in_, scattering.n_channels_) == shape, "scattering")
    width = features.n_features
    if model.ols_ is not None:
        _require(model.ols_.n_features_in_ == width, "ols_")
        width = model.ols_.n_components_
    _require_finite(model.spread_.centre, (width,), "spread_")
    _require(model.svm_.n_features_in_ == width, "svm_")
    _require(np.array_equal(model.classes_, model.svm_.classes_), "classes_")


def _require_finite(array: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    is_float = array.dtype in (np.float32, np.float64)
    _require(is_float and array.shape == shape and np.isfinite(array).all(), name)


def _require_indices(array: np.ndarray, shape: tuple[int, ...], limit: int, name: str) -> None:
    _require(array.dtype.kind == "i" and array.shape == shape and _lies_within(array, limit), name)


def _lies_within(indices: np.ndarray, limit: int) -> bool:
    return bool(((indices >= 0) & (indices < limit)).all())


def _require(condition: Any, name: str) -> None:
    if not condition:
        raise ValueError(f"{name} does not fit the rest")
