"""For each class, the check that the parts of a loaded object fit together.

Kernels trust their indices, so a file that was edited has to be refused before one of them runs.
"""

from typing import Any

import numpy as np

from graphhaar.geometry import Layout
from graphhaar.geometry.domains import Product
from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.scattering import FreeHaarScattering, HaarScattering, PooledHaarScattering
from graphhaar.scattering.engine.circuit import TAP
from graphhaar.scattering.pairing.partition import check_pairs
from graphhaar.scattering.transforms.patches import count_patch_columns
from graphhaar.scattering.transforms.pooled import DEEPEST_BY_DEFAULT
from graphhaar.storage.require import require, require_count, require_floats, require_indices


def check_columns(estimator: Any) -> None:
    require_count(estimator.n_features_in_, 1, np.inf, "n_features_in_")
    if hasattr(estimator, "feature_names_in_"):
        require(len(estimator.feature_names_in_) == estimator.n_features_in_, "feature_names_in_")


def check_signals(estimator: Any) -> None:
    check_columns(estimator)
    n_nodes, order = estimator.n_features_in_, estimator.column_order_
    require_count(estimator.n_channels_, 1, np.inf, "n_channels_")
    require(estimator.aligns_by_name_ in (True, False), "aligns_by_name_")
    require(estimator.image_shape_ is None or len(estimator.image_shape_) > 1, "image_shape_")
    require(estimator.node_names_ is None or len(estimator.node_names_) == n_nodes, "node_names_")
    if order is not None:
        require_indices(order, (n_nodes,), n_nodes, "column_order_")


def check_transformer(transformer: Any) -> None:
    """The circuit has been checked in itself; it must also read only what there is."""
    check_signals(transformer)
    terms = transformer._circuit.reads.terms
    n_inputs = transformer.n_features_in_ * transformer.n_channels_
    require_indices(terms, terms.shape, n_inputs, "the number of nodes")


def check_structured(transformer: HaarScattering) -> None:
    check_transformer(transformer)
    for channels in transformer.partitions_:
        require(len(channels) == transformer.n_channels_, "partitions_")
        for partition in channels:
            require(partition.n_nodes == transformer.n_features_in_, "the number of nodes")
            require(partition.depth == transformer.depth_, "depth_")


def check_free(transformer: FreeHaarScattering) -> None:
    check_transformer(transformer)
    for channels in transformer.pairings_:
        require(len(channels) == transformer.n_channels_, "pairings_")
        for layers in channels:
            require(len(layers) == transformer.depth_, "depth_")
            for pairs in layers:
                check_pairs(pairs, transformer.n_features_in_, "A layer")


def check_pooled(pooled: PooledHaarScattering) -> None:
    check_transformer(pooled)
    check_pooled_settings(pooled)
    if pooled.layout_ is not None:
        n_taps = np.diff(pooled._circuit.bounds[:2, TAP]).item()
        require(n_taps == count_patch_columns(pooled.depth_, pooled.max_order_), "depth_")


def check_pooled_settings(pooled: PooledHaarScattering) -> None:
    n_nodes = pooled.n_features_in_
    require_count(pooled.depth_, 0, max(DEEPEST_BY_DEFAULT, n_nodes.bit_length()), "depth_")
    require_count(pooled.max_order_, 0, np.inf, "max_order_")
    require(pooled.window_ >= 1, "window_")
    steps = np.array(pooled.steps_)  # they double, from the nodes' own spacing up
    require(
        1 <= steps[0] <= steps[-1] <= n_nodes and (steps[1:] > 1.9 * steps[:-1]).all(), "steps_"
    )
    require_floats(pooled.channel_mix_, (pooled.n_channels_,) * 2, "channel_mix_")
    if pooled.layout_ is not None:
        require(len(pooled.layout_.positions) == n_nodes, "the number of nodes")


def check_layout(layout: Layout) -> None:
    points = layout.positions[layout.placed]
    require(len(points), "positions")
    require_floats(points, (len(points), layout.domain.n_coordinates), "positions")


def check_product(domain: Product) -> None:
    is_tuple = type(domain.closed) is tuple
    require(is_tuple and set(map(type, domain.closed)) == {bool}, "the domain")


def check_ols(ols: OrthogonalLeastSquares) -> None:
    check_columns(ols)
    shape = (ols.n_components_,)
    require_indices(ols.selected_, shape, ols.n_features_in_, "selected_")
    require_floats(ols.mean_, shape, "mean_")
    require(ols.selected_classes_.shape == shape, "selected_classes_")
    require(sum(map(len, ols.weights_)) == ols.n_components_, "weights_")
    for weights in ols.weights_:
        require_floats(weights, (len(weights),) * 2, "weights_")


def check_svm(svm: GaussianSVC) -> None:
    check_columns(svm)
    (n_classes,), n_support = svm.classes_.shape, len(svm.support_)
    require(n_classes > 1, "classes_")
    require(0 < svm.gamma_ < np.inf, "gamma_")
    require_indices(svm.n_support_, (n_classes,), n_support + 1, "n_support_")
    require(svm.n_support_.sum() == n_support, "n_support_")
    require_floats(svm.dual_coef_, (n_classes - 1, n_support), "dual_coef_")
    require_floats(svm.intercept_, (n_classes * (n_classes - 1) // 2,), "intercept_")
    require_floats(svm._centre, (svm.n_features_in_,), "_centre")
    require_floats(svm._coordinates, (n_support, svm.n_features_in_), "_coordinates")
    require(svm._half_norms.shape == (n_support,), "_half_norms")


def check_classifier(model: Any) -> None:
    check_signals(model)
    shape, features = (model.n_features_in_, model.n_channels_), model.features_
    require_floats(features.scaling.offset, shape, "offset")
    require_floats(features.scaling.factor, shape, "factor")
    if (scattering := features.scattering) is not None:
        require((scattering.n_features_in_, scattering.n_channels_) == shape, "scattering")
    width = features.n_features
    if model.ols_ is not None:
        require(model.ols_.n_features_in_ == width, "ols_")
        width = model.ols_.n_components_
    require_floats(model.spread_.centre, (width,), "spread_")
    require(model.svm_.n_features_in_ == width, "svm_")
    require(np.array_equal(model.classes_, model.svm_.classes_), "classes_")
