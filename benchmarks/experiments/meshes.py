"""Signals on meshes and other irregular graphs: datasets/meshes.md."""

import numpy as np
from scipy import ndimage

import graphhaar as gh
from benchmarks.experiments.series import path_of
from benchmarks.experiments.splits import Split
from graphhaar.graphs import as_arrays

N_CONDITIONS, N_ACTIVATIONS = 6, 3


def load_mesh(name, positions="pos"):
    with np.load(path_of("meshes", f"{name}.npz")) as file:
        return file[positions], file["faces"]


def digits_on_mesh(settings):
    """Each digit is moved a little, and shone through Spot along its thinnest axis."""
    random, mesh = np.random.default_rng(settings.seed), load_mesh("spot")
    images, y = (each[:1500] for each in gh.datasets.load_mnist())
    centred = mesh[0] - mesh[0].mean(axis=0)
    flat = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
    plane = 17 * flat / abs(flat).max(axis=0) @ [1, 1j]  # in pixels
    turns, shifts = random.normal(0, 0.25, (len(y), 1)), random.normal(0, 2, (len(y), 2))
    moved = plane * np.exp(1j * turns) + (shifts + 13.5) @ [[1], [1j]]
    X = [
        ndimage.map_coordinates(image.reshape(28, 28), [at.real, at.imag], np.float32, order=1)
        for image, at in zip(images, moved, strict=True)
    ]
    yield Split.of(np.array(X), y, slice(1000), slice(1000, None), mesh)


def cortical_maps(settings):
    """Each condition activates three places, which differ between people, in smooth noise."""
    random, mesh = np.random.default_rng(settings.seed), load_mesh("fsaverage5")
    sphere = _unit(load_mesh("fsaverage5", "pos_sphere")[0])
    y, adjacency = np.arange(480) % N_CONDITIONS, as_arrays(mesh).adjacency()
    places = random.choice(sphere, (N_CONDITIONS, N_ACTIVATIONS))
    widths = random.uniform(0.05, 0.12, (N_CONDITIONS, N_ACTIVATIONS, 1))
    noise = random.normal(size=(len(y), len(sphere)))
    for _ in range(4):
        noise += noise @ adjacency / adjacency.sum(axis=0)
    cosines = _unit(random.normal(places[y], 0.15)) @ sphere.T
    X = noise / noise.std() + 3 * np.exp((cosines - 1) / widths[y] ** 2).sum(axis=1)
    yield Split.of(X.astype(np.float32), y, slice(180), slice(180, None), mesh)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
