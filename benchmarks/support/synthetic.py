"""Labelled signals of any size. The classes overlap, so accuracy can rise with the samples."""

import numpy as np
from scipy.ndimage import gaussian_filter

import graphhaar as gh
from graphhaar.runtime.parallel import slices

N_CLASSES = 4


def bursts(n_samples, n_steps, seed=0):
    """Noise, and somewhere in it a short oscillation whose frequency depends on the class."""
    random = np.random.default_rng(seed)
    y = random.integers(N_CLASSES, size=n_samples)
    radians_a_step = 0.4 + 0.25 * y[:, None] + random.normal(0, 0.05, (n_samples, 1))
    middle, phase = random.random((2, n_samples, 1))
    offsets = np.arange(n_steps) - n_steps * (0.2 + 0.6 * middle)
    envelope = 1.5 * np.exp(-np.square(offsets / (n_steps / 8)))
    burst = envelope * np.sin(radians_a_step * offsets + 2 * np.pi * phase)
    return (burst + random.standard_normal(burst.shape)).astype(np.float32), y


def write_bursts(path, n_samples, n_steps):
    """Write a .npy file in blocks, and return its labels. A shorter file is a part of a longer."""
    X = np.lib.format.open_memmap(path, "w+", np.float32, (n_samples, n_steps))
    y = np.empty(n_samples, int)
    for seed, block in enumerate(slices(n_samples, 10_000), start=1):
        X[block], y[block] = bursts(block.stop - block.start, n_steps, seed)
    X.flush()
    return y


def smooth_images(n_samples, side):
    """Noise on a grid, in classes of smoothness."""
    random, y = np.random.default_rng(0), np.arange(n_samples) % N_CLASSES
    X = np.empty((n_samples, side * side), np.float32)
    for row, label in zip(X, y, strict=True):
        row[:] = gaussian_filter(random.normal(size=(side, side)), 1 + label / 10).ravel()
    return X, y, gh.Grid(side, side)


def waves_on_sphere(n_samples, n_nodes):
    """Noise, and a plane wave in any direction whose length depends on the class."""
    random, sphere = np.random.default_rng(0), gh.Sphere(n_nodes)
    points = np.array([position for _, position in sphere.nodes(data="pos")])
    y = random.integers(N_CLASSES, size=n_samples)
    X = random.standard_normal((n_samples, n_nodes), np.float32)
    for row, label in zip(X, y, strict=True):
        direction = random.standard_normal(3)
        wave = direction / np.linalg.norm(direction) * random.normal(6 + 3 * label, 0.7)
        row += np.sin(points @ wave + random.uniform(0, 2 * np.pi))
    return X, y, sphere
