import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.ndimage import gaussian_filter

import graphhaar as gh
from graphhaar.geometry import recover_layout
from graphhaar.geometry.recovery.correlation import read
from graphhaar.geometry.recovery.first_look import FirstLook
from graphhaar.graphs import as_arrays


def smooth(random, *shape):
    return gaussian_filter(random.normal(size=(200, *shape)), [0] + [1.2] * len(shape))


def look_at(X, random):
    return FirstLook(read(X.reshape(len(X), -1, 1), random, None))


@pytest.mark.parametrize("shape", [(14, 14), (8, 30), (30, 8)])
def test_flattened_images_get_their_own_grid(shape, random):
    images = smooth(random, *shape)
    images[:, 0] = 0
    layout = recover_layout(images.reshape(200, -1, 1))
    assert_array_equal(layout.positions, as_arrays(gh.Grid(*shape)).positions)


def test_series_volumes_and_scrambled_images_are_no_image_as_they_stand(random):
    scrambled = random.permutation(smooth(random, 12, 12).reshape(200, -1), axis=1)
    for X in smooth(random, 144), smooth(random, 8, 8, 8), scrambled:
        assert look_at(X, random).as_image(X[0].size) is None


def test_wide_noise_and_followers_of_hubs_are_hopeless(random):
    hubs = random.normal(size=(200, 5))
    followers = np.repeat(hubs, 200, axis=1) + random.normal(size=(200, 1000)) * np.tile(
        np.linspace(0.1, 1.5, 200), 5
    )
    assert look_at(followers, random).is_hopeless()
    assert look_at(random.normal(size=(200, 1000)), random).is_hopeless()


def test_a_geometry_among_noise_or_in_copies_is_not_hopeless(random):
    image = smooth(random, 15, 15).reshape(200, -1)
    for X in np.hstack([image, random.normal(size=(200, 800))]), np.tile(image, 16):
        assert not look_at(random.permutation(X, axis=1), random).is_hopeless()
