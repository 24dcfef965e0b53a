import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

from graphhaar.datasets import load_mnist
from graphhaar.datasets.sphere_digits import project, random_frames
from graphhaar.graphs import Sphere, as_arrays


def test_projection_equals_the_formula():
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(300, 784), dtype=np.uint8)
    frames, zooms = random_frames(300, "uniform", rng), rng.uniform(0.75, 0.95, 300)
    points = as_arrays(Sphere(501)).positions
    signals = project(images, frames, zooms, points)
    for signal, image, frame, zoom in zip(signals, images, frames, zooms, strict=True):
        ahead, right, up = (points @ frame).T
        places = 13.5 * (1 + zoom * np.array([-up, right]) / ahead)
        expected = ndimage.map_coordinates(image.reshape(28, 28), places, float, order=1)
        assert_allclose(signal, expected * (ahead > 0), atol=0.01)


def test_points_on_the_horizon_and_behind_read_nothing():
    points = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0], [1, -0.999999, -0.999999]])
    signals = project(np.full((1, 784), 9), np.eye(3)[None], np.ones(1), points)
    assert signals.tolist() == [[9, 0, 0, 0, 9]]


def test_frames_have_the_stated_spread():
    rng = np.random.default_rng(0)
    small, uniform = (random_frames(4000, kind, rng) for kind in ("small", "uniform"))
    for frames in (small, uniform):
        assert np.abs(frames @ frames.transpose(0, 2, 1) - np.eye(3)).max() < 1e-12
    turns = np.degrees(np.arccos((np.trace(small, axis1=1, axis2=2) - 1) / 2))
    assert np.median(turns) == pytest.approx(14, abs=1)
    assert_allclose(np.linalg.det(uniform), 1)
    assert stats.kstest(uniform[:, 2, 0], stats.uniform(-1, 2).cdf).pvalue > 0.01


@pytest.mark.parametrize("rotation", ["small", "uniform"])
def test_samples_depend_on_the_seed_alone(rotation):
    sphere = Sphere(200)
    X, y = sphere.sample_mnist(rotation=rotation)
    labels = load_mnist()[1]
    assert (X.shape, X.dtype) == ((4500, 200), np.float32)
    assert_array_equal(y, labels[labels != 9])
    assert_array_equal(sphere.sample_mnist(600, rotation, n_jobs=1)[0], X[:600])
    assert not np.array_equal(sphere.sample_mnist(600, rotation, random_state=1)[0], X[:600])


def test_a_subgraph_samples_its_own_nodes():
    sphere = Sphere(300)
    part = sphere.subgraph(range(100, 200)).copy()
    assert_array_equal(part.sample_mnist(20)[0], sphere.sample_mnist(20)[0][:, list(part)])


@pytest.mark.parametrize(
    ("n_nodes", "arguments", "cause"),
    [
        (9, {"n_samples": 4501}, "has 4500 digits"),
        (9, {"n_samples": -1}, "n_samples must be"),
        (9, {"rotation": "large"}, "rotation must be"),
        (0, {}, "pos"),
    ],
)
def test_bad_arguments(n_nodes, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Sphere(n_nodes).sample_mnist(**arguments)
