"""Checks of the classifier and the regressor: each step must take what the one before gives."""

import math
from typing import Any, get_args

import numpy as np

from graphhaar.learners import GaussianSVC, OrthogonalLeastSquares
from graphhaar.learners.ridge.kernels import LinearRidge
from graphhaar.models.blend.members import Blend, Features, Learner, Member, Spread, View
from graphhaar.models.readings.bridging import N_OWN_CLUES
from graphhaar.models.readings.cleaning import Cleaning
from graphhaar.models.readings.filling import Neighbours
from graphhaar.models.readings.scaling import Scaling
from graphhaar.models.summary import Training
from graphhaar.scattering import HaarWords
from graphhaar.scattering.transforms.transformer import CircuitTransformer
from graphhaar.storage.checks.require import (
    require,
    require_count,
    require_floats,
    require_indices,
    require_shape,
)
from graphhaar.storage.checks.transformers import (
    Shape,
    check_sensors_read,
    check_signals,
    sample_shape,
    sensors_and_steps,
)
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans


def check_classifier(model: Any) -> None:
    require_shape(model.classes_, (None,), "classes_")
    _check_model(model, len(model.classes_))
    require(model.slope_ is None or 0 < model.slope_ < np.inf, "slope_")
    require(0 <= model.bend_ < np.inf, "bend_")
    for member in model.members_:
        if isinstance(member.learner, GaussianSVC):
            require(np.array_equal(model.classes_, member.learner.classes_), "classes_")


def check_regressor(model: Any) -> None:
    require_floats(model.target_scale_, (None,), "target_scale_")
    n_targets = len(model.target_scale_)
    require_floats(np.atleast_1d(model.target_mean_), (n_targets,), "target_mean_")
    _check_model(model, n_targets)


def _check_model(model: Any, n_scores: int) -> None:
    check_signals(model)
    require(all(type(name) is str for name in model.channel_names_ or ()), "channel_names_")
    require(type(model.blend_) is Blend and len(model.blend_.intercept) == n_scores, "blend_")
    require(isinstance(model.training_, Training | None), "training_")
    shape, cleaning = sample_shape(model), model.blend_.cleaning
    if cleaning is not None and (cleaning.n_steps or model.n_times_):
        wanted = len(cleaning.is_never_flat), cleaning.n_steps
        require(sensors_and_steps(shape) == wanted, "cleaning")
    elif cleaning is not None:
        require(len(cleaning.is_never_flat) == math.prod(shape), "cleaning")
    for view in dict.fromkeys(member.view for member in model.members_):
        if not view.stretched:
            _check_view_reads(view, shape)
            continue
        require(cleaning is not None and cleaning.usual_steps, "stretched")
        n_steps = cleaning.usual_steps
        _check_view_reads(view, (*shape[:2], n_steps) if model.n_times_ else (n_steps, shape[1]))


def _check_view_reads(view: View, shape: Shape) -> None:
    features = view.features
    if view.scaling is not None:
        require(view.scaling.offset.shape == shape, "scaling")
    if isinstance(features, HaarWords):
        own = sample_shape(features)
        require(sensors_and_steps(own) == sensors_and_steps(shape), "the words' input")
    elif isinstance(features, CircuitTransformer):  # it reads a recording's steps as channels
        require(sample_shape(features) == (shape[0], math.prod(shape[1:])), "scattering")
    elif features is not None:
        check_sensors_read(features.sensors, shape)
        _check_steps(features, shape)


def _check_steps(features: BandCovariances | Spectra | WindowMeans, shape: Shape) -> None:
    n_steps = sensors_and_steps(shape)[1]
    if isinstance(features, BandCovariances):
        require(features.bands[-1] < n_steps.bit_length(), "bands")
    elif isinstance(features, WindowMeans):
        require(features.starts[-1] < n_steps, "starts")
    else:  # only NumPy runs here, so it is safe to try
        try:
            table = features.coefficients(np.zeros((1, *shape)))
        except ValueError:
            table = np.empty(0)
        require(table.size == features.n_columns, "the number of bands")


def check_blend(blend: Blend) -> None:
    require(isinstance(blend.cleaning, Cleaning | None), "cleaning")
    require({type(member) for member in blend.members} == {Member}, "members")
    for member in blend.members:
        require_floats(blend.intercept, (_sizes(member.learner)[1],), "intercept")


def check_member(member: Member) -> None:
    require(type(member.view) is View and type(member.learner) in get_args(Learner), "a member")
    require(0 < member.weight < np.inf, "weight")
    width = member.view.n_columns
    if (ols := member.ols) is not None:
        require(type(ols) is OrthogonalLeastSquares and ols.n_features_in_ == width, "ols")
        width = ols.n_components_
    if member.spread is not None:
        require(type(member.spread) is Spread and len(member.spread.centre) == width, "spread")
    require(_sizes(member.learner)[0] == width, "learner")


def _sizes(learner: Learner) -> tuple[int, ...]:
    """How many columns it reads, and how many scores it gives."""
    if isinstance(learner, GaussianSVC):
        return learner.n_features_in_, len(learner.classes_)
    if isinstance(learner, LinearRidge):
        return learner.weights.shape
    return learner.landmarks.points.shape[1], len(learner.linear.intercept)


def check_view(view: View) -> None:
    require(isinstance(view.features, Features | None), "features")
    require(isinstance(view.scaling, Scaling | None), "scaling")
    require(0 <= view.signal_weight < np.inf, "signal_weight")
    require(
        view.scaling is not None or not (view.features is None or view.signal_weight), "scaling"
    )


def check_spread(spread: Spread) -> None:
    require_floats(spread.centre, (None,), "centre")
    require_floats(spread.factor, spread.centre.shape, "factor")


def check_scaling(scaling: Scaling) -> None:
    require_floats(scaling.offset, np.shape(scaling.offset), "offset")
    require_floats(scaling.factor, scaling.offset.shape, "factor")


def check_cleaning(cleaning: Cleaning) -> None:
    require(type(cleaning.neighbours) is Neighbours, "neighbours")
    n_sensors, limits = len(cleaning.neighbours.means), cleaning.limits
    require_shape(limits, (2, n_sensors), "limits")
    require(limits.dtype.kind == "f" and (limits[0] <= limits[1]).all(), "limits")
    if cleaning.bridging is not None:
        n_clues = N_OWN_CLUES + cleaning.neighbours.others.shape[1]
        require_floats(cleaning.bridging, (n_sensors, n_clues), "bridging")
    require_shape(cleaning.is_never_flat, (n_sensors,), "is_never_flat")
    require(cleaning.is_never_flat.dtype == bool, "is_never_flat")
    require_count(cleaning.n_steps, 0, np.inf, "n_steps")
    require_count(cleaning.usual_steps, 0, cleaning.n_steps, "usual_steps")


def check_neighbours(neighbours: Neighbours) -> None:
    require_floats(neighbours.means, (None,), "means")
    n_sensors = len(neighbours.means)
    require_floats(neighbours.deviations, (n_sensors,), "deviations")
    require_indices(neighbours.others, (n_sensors, None), n_sensors, "others")
    require_floats(neighbours.correlations, neighbours.others.shape, "correlations")
    require(abs(neighbours.correlations).max() <= 1, "correlations")


def check_covariances(covariances: BandCovariances) -> None:
    bands, n_sensors = np.array(covariances.bands), len(covariances.sensors.offset)
    require_indices(bands, (None,), np.inf, "bands")
    require((bands[1:] > bands[:-1]).all(), "bands")
    require_floats(covariances.whitenings, (len(bands), None, n_sensors), "whitenings")


def check_spectra(spectra: Spectra) -> None:
    require_floats(spectra.whitening, (None, len(spectra.sensors.offset)), "whitening")
    require_floats(spectra.usual, (len(spectra.whitening), None), "usual")
    require(spectra.usual.min() > 0, "usual")
    require(
        isinstance(spectra.frequencies, range) and spectra.frequencies.start >= 0, "frequencies"
    )
    require(spectra.usual.shape[1] <= spectra.n_bands <= 1 << 16, "n_bands")


def check_window_means(means: WindowMeans) -> None:
    require_indices(means.starts, (None,), np.inf, "starts")
    require((means.starts[1:] > means.starts[:-1]).all(), "starts")
    if means.whitening is not None:
        require_floats(means.whitening, (None, len(means.sensors.offset)), "whitening")
