"""Features of real digits that are correlated as scattering coefficients are."""

from functools import cache

import numpy as np

from graphhaar.datasets import load_mnist
from graphhaar.runtime.parallel import slices

SHIFTS = [(down, right) for down in range(3) for right in range(-2, 3) if (down, right) > (0, 0)]
SHIFTS += [(0, 4), (4, 0)]
WINDOWS = np.exp(-((np.arange(28) - np.arange(1.5, 28, 4)[:, None]) ** 2) / 10).astype(np.float32)


@cache
def digit_features(n_samples, n_features):
    """Return local averages of one and two absolute differences of MNIST, and the labels."""
    pixels, labels = load_mnist("train")
    features = np.empty((n_samples, n_features), dtype=np.float32)
    for rows in slices(n_samples, 100):
        images = pixels[rows].T.reshape(28, 28, -1).astype(np.float32, order="C")
        first = [_difference(images, shift) for shift in SHIFTS]
        second = (_difference(image, shift) for image in first for shift in SHIFTS)
        averages = [_average(image) for layer in ([images], first, second) for image in layer]
        features[rows] = np.sqrt(np.concatenate(averages)[:n_features].T)
    return features, labels[:n_samples]


def _difference(images, shift):
    return np.abs(images - np.roll(images, shift, axis=(0, 1)))


def _average(images):
    return (WINDOWS @ (WINDOWS @ images.reshape(28, -1)).reshape(7, 28, -1)).reshape(49, -1)
