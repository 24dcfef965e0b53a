"""Signals on known graphs, for the tests of recovery and for its benchmark."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

import graphhaar as gh
from graphhaar.graphs import as_arrays


def on_grid(images):
    n_samples, rows, columns = images.shape[:3]
    return images.reshape(n_samples, rows * columns, -1), gh.Grid(rows, columns)


def gaussian_field(graph, length, n_samples, rng, power=2, noise=0.0):
    """Signals whose correlation is exp(-(distance / length)^power / power)."""
    points = as_arrays(graph).positions
    covariance = np.exp(-((cdist(points, points) / length) ** power) / power)
    factor = np.linalg.cholesky(covariance + (1e-8 + noise**2) * np.eye(len(points)))
    return rng.standard_normal((n_samples, len(points))) @ factor.T, graph


def garments(textures, rng):
    """Textured silhouettes that are nearly symmetric about the middle, as pictures of clothes."""
    n_samples = len(textures)
    y, x = np.indices((28, 28)) - 13.5
    outline = ndimage.gaussian_filter1d(rng.standard_normal((n_samples, 28, 1)), 3, axis=1)
    widths = 9 * outline + rng.uniform(4, 11, (n_samples, 1, 1))
    heights = rng.uniform(5, 20, (n_samples, 1, 1))
    middles = rng.normal(0, 0.6, (n_samples, 1, 1))
    inside = np.clip(widths - abs(x - middles), 0, 1) * np.clip(heights - abs(y), 0, 1)
    shades = rng.uniform(0, 0.7, (n_samples, 1, 1)) + 0.4 * textures / 255
    return inside * (shades + rng.normal(0, 0.04, inside.shape))
