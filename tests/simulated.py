"""Small data sets in which the truth is known."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import graphhaar as gh

# For a test that gives a model strange readings on purpose, and is not about its warning.
ignores_doubts = pytest.mark.filterwarnings("ignore:.*samples .the first is")


def textures(n_samples, n_nodes=32):
    """Two classes on a ring that differ in roughness alone, so only geometry tells them apart."""
    X, y = np.empty((n_samples, n_nodes)), np.arange(n_samples) % 2
    for label, correlation in enumerate([0.48, 0.1]):
        X[y == label] = gh.Ring(n_nodes).sample_gaussian(n_samples // 2, (1, correlation), label)
    return X, y


def table(n_samples, n_columns=6, seed=0):
    """Unrelated columns, of which the first two tell two classes apart 96% of the time."""
    X = np.random.default_rng(seed).normal(size=(n_samples, n_columns))
    y = np.arange(n_samples) % 2
    X[:, :2] += 2.5 * y[:, None]
    return X, y


def waves(n_samples, n_steps=48, seed=0, noise=0.2):
    """Slow and fast waves of any phase."""
    random, y = np.random.default_rng(seed), np.arange(n_samples) % 2
    phases = np.outer(0.25 + 0.2 * y, np.arange(n_steps)) + random.uniform(0, 7, (n_samples, 1))
    return np.sin(phases) + random.normal(0, noise, phases.shape), y


def recordings(n_samples, n_sensors=6, n_steps=48, seed=0, carriers=(1, 2)):
    """Noise with a shared background, to which the ``carriers`` add a slow or a fast wave."""
    random = np.random.default_rng(seed + 1000)
    X = random.normal(0, 0.5, (n_samples, n_sensors, n_steps))
    X += random.normal(0, 0.3, (n_samples, 1, n_steps))
    wave, y = waves(n_samples, n_steps, seed, noise=0)
    X[:, carriers] += wave[:, None]
    return X, y


def shortened(X, shortest, seed=0):
    """A list of the samples, each cut to a length of its own; the first stays whole."""
    lengths = np.random.default_rng(seed).integers(shortest, X.shape[-1] + 1, len(X))
    return [X[0], *(x[..., :length] for x, length in zip(X[1:], lengths[1:], strict=True))]


def padded(samples):
    X = np.full((len(samples), *max(each.shape for each in samples)), np.nan)
    for row, each in zip(X, samples, strict=True):
        row[..., : each.shape[-1]] = each
    return X


def with_gaps(X, share, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def lower_limits(monkeypatch, regime):
    """Make a few hundred samples so many that they are "refitted", or go to the "svm" or "sums"."""
    limits = {"TRIED": 180}
    if regime != "refitted":
        limits |= {"EXACT": 200, "WIDE": 128}
    if regime == "sums":
        limits |= {"SVM": 200}
    for name, value in limits.items():
        monkeypatch.setattr(f"graphhaar.models.blend.sizes.{name}", value)


def ball(n_vertices, stretch=(1, 1, 1)):
    """The vertices and faces of a sphere or an egg."""
    points = np.array([point for _, point in gh.Sphere(n_vertices).nodes(data="pos")])
    return points * stretch, ConvexHull(points).simplices
