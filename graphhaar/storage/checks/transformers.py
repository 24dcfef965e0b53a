"""Checks of the transformers and their geometry."""

import math
from typing import Any

import numpy as np

from graphhaar.geometry import Layout
from graphhaar.geometry.domains import Product
from graphhaar.scattering import FreeHaarScattering, HaarScattering, HaarWords, PooledHaarScattering
from graphhaar.scattering.engine.circuit import TAP, Circuit
from graphhaar.scattering.pairing.partition import check_pairs
from graphhaar.scattering.transforms.patches import count_patch_columns
from graphhaar.scattering.transforms.pooled import DEEPEST_BY_DEFAULT
from graphhaar.scattering.transforms.sensors import Sensors
from graphhaar.scattering.transforms.words.families import Group
from graphhaar.scattering.transforms.words.transformer import Words
from graphhaar.storage.checks.learners import check_columns
from graphhaar.storage.checks.require import require, require_count, require_floats, require_indices

Shape = tuple[int, ...]  # of one sample: nodes, channels, and the steps of a recording


def sample_shape(estimator: Any) -> Shape:
    shape = estimator.n_features_in_, estimator.n_channels_
    return shape if estimator.n_times_ is None else (*shape, estimator.n_times_)


def sensors_and_steps(shape: Shape) -> tuple[int, int]:
    """What ``by_sensor`` makes of such a sample."""
    return (shape[1], shape[0]) if len(shape) == 2 else (shape[0] * shape[1], shape[2])


def check_signals(estimator: Any) -> None:
    check_columns(estimator)
    n_nodes, order = estimator.n_features_in_, estimator.column_order_
    require_count(estimator.n_channels_, 1, np.inf, "n_channels_")
    if estimator.n_times_ is not None:
        require_count(estimator.n_times_, 1, np.inf, "n_times_")
    require(estimator.aligns_by_name_ in (True, False), "aligns_by_name_")
    require(estimator.image_shape_ is None or len(estimator.image_shape_) > 1, "image_shape_")
    require(estimator.node_names_ is None or len(estimator.node_names_) == n_nodes, "node_names_")
    if order is not None:
        require_indices(order, (n_nodes,), n_nodes, "column_order_")


def check_transformer(transformer: Any) -> None:
    check_signals(transformer)
    require(transformer.n_times_ is None, "n_times_")
    _check_reads(transformer, math.prod(sample_shape(transformer)), "the number of nodes")


def _check_reads(transformer: Any, n_inputs: int, name: str) -> None:
    """The circuit has been checked in itself; it must also read only what there is."""
    require(type(transformer._circuit) is Circuit, "the circuit")
    terms = transformer._circuit.reads.terms
    require_indices(terms, terms.shape, n_inputs, name)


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


def check_haar_words(transformer: HaarWords) -> None:
    check_signals(transformer)
    shape, mix = sample_shape(transformer), transformer.mix_
    n_sensors, n_steps = sensors_and_steps(shape)
    check_sensors_read(transformer.sensors_, shape)
    require(len(transformer.layout_.positions) == n_steps, "layout_")
    require_floats(mix, (None, n_sensors), "mix_")
    _check_reads(transformer, len(mix) * n_steps, "mix_")
    for words in transformer.words_:
        require_indices(words.signals, words.maps.shape, len(mix), "mix_")
    require(sum(each.n_columns for each in transformer.words_) == transformer.n_columns, "words_")


def check_words(words: Words) -> None:
    require(type(words.group) is Group and min(words.windows) > 0, "a group of words")
    shape = words.group.n_words, words.group.n_letters
    require_indices(words.maps, shape, math.inf, "a group of words")
    require_floats(words.thresholds, shape, "a group of words")


def check_group(group: Group) -> None:
    for name in "family", "scale", "dilation", "n_words", "n_letters":
        require_count(getattr(group, name), 0, math.inf, name)


def check_sensors(sensors: Sensors) -> None:
    require_floats(sensors.offset, (None,), "the sensors' offset")
    require_floats(sensors.factor, sensors.offset.shape, "the sensors' factor")


def check_sensors_read(sensors: Sensors, shape: Shape) -> None:
    n_steps = shape[0] if len(shape) == 2 else 0
    require(type(sensors) is Sensors, "sensors")
    require(len(sensors.offset) == sensors_and_steps(shape)[0], "the number of sensors")
    require((sensors.n_channels, sensors.n_steps) == (shape[1], n_steps), "the sensors' shape")
