"""Features of recordings by band, against plain formulas and known signals."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import logm

from graphhaar.inputs.moments import Moments
from graphhaar.inputs.signals import by_sensor
from graphhaar.scattering.transforms.sensors import Sensors, whitening
from graphhaar.views import bands
from graphhaar.views.bands import BandCovariances, Spectra, WindowMeans, even_starts


def means(sensors, X):
    return WindowMeans(sensors, even_starts(by_sensor(X).shape[2], 12))


LEARNERS = {
    "covariances": BandCovariances.learn,
    "spectra": lambda sensors, sample: next(Spectra.learn(sensors, sample)),
    "means": lambda sensors, X: means(sensors, X),
    "whitened means": lambda sensors, X: means(sensors, X).whitened(X),
    "waves": lambda sensors, X: replace(means(sensors, X), band=(2, 5)),
    "shapes": lambda sensors, X: replace(means(sensors, X), is_shape=True),
}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def learn(name, X):
    return LEARNERS[name](Sensors.of(Moments.measure(X)), X)


def test_covariances_are_matrix_logarithms_of_haar_wavelet_coefficients(random):
    X = random.normal(size=(5, 3, 1, 64))
    features = learn("covariances", X)
    table = features.coefficients(X).reshape(5, len(features.bands), -1)
    first, second = np.triu_indices(3)
    for place, band in enumerate(features.bands):
        wavelet = np.repeat([1, -1], 2 ** (band - 1)) if band else [1]
        filtered = [np.correlate(sensor, wavelet) for sensor in features.sensors(X)[2]]
        mixed = features.whitenings[place] @ filtered
        matrix = logm(mixed @ mixed.T / mixed.shape[1] + bands.BandCovariances.floor * np.eye(3))
        expected = matrix[first, second] * np.where(first == second, 1, np.sqrt(2))
        assert_allclose(table[2, place], expected, atol=1e-4)


@pytest.mark.parametrize("n_steps", [64, 1001])
@pytest.mark.parametrize("share", [0.2, 0.7])
def test_a_tone_shows_in_its_sensor_and_at_its_frequency(random, n_steps, share):
    X = random.normal(size=(40, 4, 1, n_steps))
    features = learn("spectra", X)
    X[:, 2] += np.sin(np.pi * share * np.arange(n_steps))
    powers = features.coefficients(X).mean(axis=0).reshape(4, -1)
    sensor, band = np.unravel_index(powers.argmax(), powers.shape)
    assert (sensor, band / powers.shape[1]) == (2, pytest.approx(share, abs=0.04))
    assert list(features.describe_columns())[powers.argmax()].nodes == (2,)


def test_window_means_cover_every_step_once(random):
    X = random.normal(size=(5, 3, 1, 50))
    features = learn("means", X)
    windows = np.split(features.sensors(X), features.starts[1:], axis=2)
    expected = np.stack([window.mean(axis=2) for window in windows], axis=2)
    assert_allclose(features.coefficients(X), expected.reshape(5, -1), atol=1e-6)


@pytest.mark.parametrize("n_most", [3, 6, 8])
def test_whitening_leaves_uncorrelated_signals_of_unit_variance(random, n_most):
    sample = (np.eye(8) + random.random((8, 8))) @ random.normal(size=(30, 8, 400))
    mixed = np.hstack(whitening(sample, n_most) @ sample)
    assert_allclose(np.cov(mixed), np.eye(n_most), atol=0.05)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 2), (3, 1, 9), (600, 1, 8)], ids=str)
@pytest.mark.parametrize("scale", [0, 1])
def test_any_recording_gives_finite_named_columns(random, name, shape, scale):
    X = random.normal(size=(4, *shape))
    features = learn(name, 1 + scale * X)
    table, columns = features.coefficients(X), list(features.describe_columns())
    assert table.dtype == np.float32
    assert np.isfinite(table).all()
    assert table.shape[1] == features.n_columns == len({column.name for column in columns})


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-13), (1e9, 1), (0, 1e100)])
def test_offsets_and_scales_change_nothing(random, name, offset, scale):
    X = random.normal(size=(20, 3, 1, 40))
    moved = offset + scale * X
    assert_allclose(learn(name, moved).coefficients(moved), learn(name, X).coefficients(X), 0, 2e-3)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_sensor_that_never_varied_is_ignored(random, name):
    X = random.normal(size=(20, 3, 1, 40))
    still = X * [[[1]], [[0]], [[1]]]
    features = learn(name, still)
    assert_array_equal(features.coefficients(X), features.coefficients(still))
