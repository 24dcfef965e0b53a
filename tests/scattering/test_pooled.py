import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import graphhaar as gh
from tests import oracle


def scatter_patch(patches, depth, max_order):
    """Scatter patches of shape (samples, x, y), pairing along x and y in turn."""
    side = patches.shape[1]
    places = [(x, y) for x in range(side) for y in range(side)]
    places.sort(key=lambda p: sum((p[bit % 2] >> bit // 2 & 1) << bit for bit in range(depth)))
    levels = [np.arange(2**depth >> level).reshape(-1, 2) for level in range(depth)]
    return oracle.scatter(np.array([patches[:, x, y] for x, y in places]).T, levels, max_order)


def at_positions(points):
    graph = nx.empty_graph(len(points))
    nx.set_node_attributes(graph, dict(enumerate(points)), "pos")
    return graph


@pytest.mark.parametrize("max_order", [0, 2, 4])
def test_equals_scattering_every_patch_and_averaging(random, max_order):
    width, height, spacing = 12, 8, 4
    images = random.normal(size=(3, width, height))
    graph = at_positions([(x, y) for x in range(width) for y in range(height)])
    pooled = gh.PooledHaarScattering(graph, 4, max_order, n_rotations=1, window=spacing)

    # Blank the rim, so that it does not matter how values are extended beyond it.
    images[:, [0, 1, -2, -1]] = images[:, :, [0, 1, -2, -1]] = 0
    padded = np.pad(images, [(0, 0), (2, 2), (2, 2)])
    corners = np.array(list(np.ndindex(width + 1, height + 1)))
    patches = [scatter_patch(padded[:, x : x + 4, y : y + 4], 4, max_order) for x, y in corners]
    expected = []
    for window in np.ndindex(width // spacing, height // spacing):
        distances = np.linalg.norm(corners - spacing * np.add(window, 0.5), axis=1) / (
            0.55 * spacing
        )
        weights = np.exp(-(distances**2) / 2) * (distances <= 2.5)
        mean = np.average(patches, axis=0, weights=weights)
        expected.append(np.sign(mean) * np.sqrt(abs(mean)))
    assert_allclose(pooled.fit_transform(images.reshape(3, -1)), np.hstack(expected), atol=1e-7)


def test_turning_the_sphere_changes_little(random):
    sphere = gh.Sphere(2000)
    points = np.array([position for _, position in sphere.nodes(data="pos")])
    centres = Rotation.random(3 * 12, random).apply([0, 0, 1]).reshape(3, 12, 3)
    turned = Rotation.random(None, random).apply(points)
    sharpness = np.reshape([12, 15, 18], (3, 1, 1))
    X, Y = (np.exp(sharpness * (centres @ p.T - 1)).sum(axis=1) for p in (points, turned))
    pooled = gh.PooledHaarScattering(sphere).fit(X)
    S, T = pooled.transform(X), pooled.transform(Y)
    distances = np.linalg.norm(S[:, None] - T, axis=2)
    assert np.diag(distances).max() < 0.02 * np.linalg.norm(S[0])
    assert np.diag(distances).max() < 0.5 * distances[~np.eye(3, dtype=bool)].min()


@pytest.mark.parametrize("invariant", [False, True])
@pytest.mark.parametrize(
    "shape",
    ["ring", "path", "grid", "strip", "sphere", "scattered", "clusters", "coincident", "partly"],
)
def test_every_node_reaches_the_output(random, shape, invariant):
    points = random.random((60, 2))
    graph = {
        "ring": lambda: gh.Ring(45),
        "path": lambda: gh.Path(3),
        "grid": lambda: nx.grid_2d_graph(7, 9),
        "strip": lambda: gh.Grid(2, 40),
        "sphere": lambda: gh.Sphere(100),
        "scattered": lambda: at_positions(points),
        "clusters": lambda: at_positions(points + 1000 * random.integers(0, 2, (60, 2))),
        "coincident": lambda: at_positions(np.round(points)),
        "partly": lambda: nx.compose(nx.empty_graph(70), at_positions(points)),
    }[shape]()
    pooled = gh.PooledHaarScattering(graph, invariant=invariant).fit(random.random((9, len(graph))))
    assert pooled.layout_ is not None
    assert abs(pooled.transform(np.eye(len(graph)))).max(axis=1).min() > 0


def test_a_constant_signal_has_only_order_zero(random):
    pooled = gh.PooledHaarScattering(at_positions(random.random((200, 2))))
    coefficients = pooled.fit_transform(np.ones((1, 200)))[0]
    expected = np.where(pooled.feature_table().order == 0, 2 ** (pooled.depth_ / 4), 0)
    assert_allclose(coefficients, expected, atol=1e-6)


def test_columns_that_show_no_geometry_keep_their_own_order(random):
    X = random.normal(size=(200, 20))
    expected = gh.PooledHaarScattering(gh.Path(20)).fit_transform(X)
    assert_array_equal(gh.PooledHaarScattering().fit_transform(X), expected)


@pytest.mark.parametrize("invariant", [False, True])
@pytest.mark.parametrize("graph", [gh.Ring(20), gh.Grid(12, 9), gh.Volume(7, 4, 5)], ids=str)
def test_the_table_lists_the_nodes_that_each_column_depends_on(graph, invariant):
    graph = nx.compose(graph, nx.empty_graph(len(graph) + 1))
    impulses = np.eye(len(graph))[:, :, None] * [1, 1]
    pooled = gh.PooledHaarScattering(graph, invariant=invariant, n_rotations=3)
    coefficients, table = pooled.fit_transform(impulses), pooled.feature_table()
    for column in np.flatnonzero(table.order == 0):
        assert table.nodes.iloc[column] == tuple(np.flatnonzero(coefficients[:, column]))


def test_a_volume_equals_scattering_every_patch(random):
    volumes = np.pad(random.normal(size=(3, 2, 3, 4)), [(0, 0)] + [(2, 2)] * 3)  # a blank rim
    pooled = gh.PooledHaarScattering(gh.Volume(6, 7, 8), 3, 3, 1, invariant=True, square_root=False)
    padded = np.pad(volumes, [(0, 0)] + [(1, 1)] * 3)
    levels = [np.arange(8 >> level).reshape(-1, 2) for level in range(3)]
    patches = [padded[:, i : i + 2, j : j + 2, k : k + 2] for i, j, k in np.ndindex(7, 8, 9)]
    expected = [oracle.scatter(patch.reshape(3, 8, order="F"), levels, 3) for patch in patches]
    assert_allclose(pooled.fit_transform(volumes.reshape(3, -1)), np.mean(expected, 0), atol=1e-9)


def test_large_images_get_more_sizes_of_patch_and_no_more_windows():
    small, large = (
        gh.PooledHaarScattering(gh.Grid(n, n)).fit(np.ones((1, n, n))) for n in (32, 64)
    )
    assert (small.steps_, large.steps_) == ([1], [1, 2])
    assert len(large.get_feature_names_out()) == 2 * len(small.get_feature_names_out())


def test_decorrelating_finds_what_the_channels_share(random):
    grey = random.random((20, 16, 1)) + 0.01 * random.random((20, 16, 3))
    pooled = gh.PooledHaarScattering(gh.Ring(16), decorrelate=True).fit(grey)
    assert_allclose(pooled.channel_mix_[0], 3**-0.5, atol=0.01)
    separate = gh.PooledHaarScattering(gh.Ring(16)).fit_transform(grey @ pooled.channel_mix_.T)
    assert_allclose(pooled.transform(grey), separate, atol=1e-6)


@pytest.mark.parametrize("name", ["depth", "max_order", "n_rotations", "window", "invariant"])
def test_bad_parameters_are_named(name):
    with pytest.raises(ValueError, match=name):
        gh.PooledHaarScattering(gh.Ring(8), **{name: -1}).fit(np.eye(8))


@pytest.mark.parametrize("graph", [gh.Path(500), gh.Ring(1000), gh.Grid(60, 60)], ids=str)
def test_the_finest_detail_survives_on_large_layouts(graph):
    stripes = (-1.0) ** np.arange(len(graph))[None]
    coefficients = gh.PooledHaarScattering(graph, square_root=False).fit_transform(stripes)
    depth = 6  # an orthonormal transform puts all of a patch of stripes in one coefficient
    assert coefficients.max() == pytest.approx(2 ** (depth / 2), rel=1e-4)


def test_patches_that_would_not_fit_in_memory_are_refused():
    with pytest.raises(ValueError, match="over 8 GB. Lower depth or max_order"):
        gh.PooledHaarScattering(gh.Grid(128, 128), 14, None).fit(np.ones((1, 128, 128)))
