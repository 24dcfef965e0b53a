from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from graphhaar.graphs import as_arrays
from graphhaar.scattering.neighbors.directions import direction_fields
from graphhaar.scattering.neighbors.pyramid import Pyramid
from graphhaar.scattering.transforms import on_pyramid
from graphhaar.scattering.transforms.on_pyramid import PyramidScattering

GRAPHS = {
    "tree": nx.random_labeled_tree(150, seed=0),
    "star": nx.star_graph(99),
    "random": nx.gnm_random_graph(300, 3000, seed=0),
    "hubs": nx.barabasi_albert_graph(200, 2, seed=0),
    "pieces": nx.disjoint_union_all([nx.star_graph(30), nx.complete_graph(9), nx.empty_graph(7)]),
    "no edges": nx.empty_graph(11),
    "one node": nx.empty_graph(1),
}


def weighted(name, random):
    graph = as_arrays(GRAPHS[name])
    return replace(graph, weights=random.uniform(0.1, 1, len(graph.edges)))


def plainly(pyramid, x, last, max_order):
    """The definition, for one signal: each map by its name and scales, in each window."""
    maps = {("mean", ()): x}
    for level in range(last + 1):
        weights = pyramid.graphs[level].toarray().astype(float)
        weights += np.diag(weights.sum(axis=1) == 0)  # a node alone pairs with itself
        walk = weights / weights.sum(axis=1, keepdims=True)
        for (name, scales), values in list(maps.items()):
            maps[name, scales] = (values + walk @ values) / 2
            if len(scales) < max_order and level < len(pyramid.parents):
                variation = (walk * abs(values[:, None] - values)).sum(axis=1)
                maps[name if scales else "variation", (*scales, level + 1)] = variation
                if not scales:
                    maps["above", (level + 1,)] = np.maximum(values - walk @ values, 0)
                    maps["below", (level + 1,)] = np.maximum(walk @ values - values, 0)
        if level < last:
            own, above = pyramid.labels(level), pyramid.labels(level + 1)
            sizes = np.bincount(above)
            maps = {path: np.bincount(above, each[own]) / sizes for path, each in maps.items()}
    return {path: (values + walk @ values) / 2 for path, values in maps.items()}


@pytest.mark.parametrize("settings", [{}, {"max_order": 3, "invariant": True}, {"max_order": 0}])
@pytest.mark.parametrize("name", GRAPHS)
def test_equals_the_definition(name, settings, random):
    graph = weighted(name, random)
    X = random.normal(size=(2, graph.n_nodes, 2))
    pooled = gh.PooledHaarScattering(graph, square_root=False, **settings).fit_layout(X, None)
    found, expected = pooled.on_pyramid_, {}
    for channel in range(2):
        maps = plainly(found.pyramid, X[1, :, channel], found.level, pooled.max_order_)
        for (first, scales), values in maps.items():
            for window, value in enumerate(values):
                parts = f"t0_c{channel}_window{window}", first, *map(str, scales)
                expected["_".join(parts)] = value
    names = pooled.get_feature_names_out()
    assert sorted(names) == sorted(expected)
    assert_allclose(pooled.transform(X)[1], [expected[each] for each in names], atol=1e-6)


@pytest.mark.parametrize("name", GRAPHS)
def test_nodes_halve_and_edges_follow(name, random):
    pyramid = Pyramid.of(weighted(name, random).adjacency())
    assert pyramid.n_sets[-1] == 1
    for below, graph in zip(pyramid.n_sets, pyramid.graphs[1:], strict=False):
        assert graph.shape[0] <= (below + 1) // 2
        assert graph.nnz <= 24 * graph.shape[0]


def test_sets_are_connected_and_follow_heavy_edges():
    tree = GRAPHS["tree"]
    pyramid = Pyramid.of(as_arrays(tree).adjacency())
    for labels in map(pyramid.labels, range(len(pyramid.graphs))):
        assert all(nx.is_connected(tree.subgraph(np.flatnonzero(labels == k))) for k in set(labels))
    ring = nx.cycle_graph(4)
    ring.add_weighted_edges_from([(1, 2, 1e300), (3, 0, 1e299)])
    assert Pyramid.of(as_arrays(ring).adjacency()).labels(1).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("name", ["tree", "pieces"])
def test_the_table_lists_the_nodes_that_each_window_depends_on(name):
    pooled = gh.PooledHaarScattering(GRAPHS[name])
    coefficients, table = pooled.fit_transform(np.eye(len(GRAPHS[name]))), pooled.feature_table()
    assert pooled.layout_ is None
    assert abs(coefficients).max(axis=1).min() > 0
    for values, nodes, order in zip(coefficients.T, table.nodes, table.order, strict=True):
        assert set(nodes) >= set(np.flatnonzero(values))
        assert order or nodes == tuple(np.flatnonzero(values))


def test_blocks_threads_and_precision_change_nothing(random):
    X = random.normal(size=(90, 300, 3))
    pooled = gh.PooledHaarScattering(GRAPHS["random"], decorrelate=True, n_jobs=2).fit(X)
    whole = pooled.transform(X)
    assert_allclose(pooled.transform(X[77:78]), whole[77:78], atol=1e-12)
    single = pooled.transform(X.astype(np.float32))
    assert single.dtype == np.float32
    assert_allclose(single, whole, atol=2e-3)
    mixed = X @ pooled.channel_mix_.T
    assert_allclose(gh.PooledHaarScattering(GRAPHS["random"]).fit_transform(mixed), whole)


def test_maps_that_are_kept_apart_give_the_same_columns(random, monkeypatch):
    X = random.normal(size=(3, 300))
    pooled = gh.PooledHaarScattering(GRAPHS["random"], max_order=3).fit(X)
    expected = pooled.transform(X)
    monkeypatch.setattr(on_pyramid, "_VALUES_PER_STEP", 1)
    assert_array_equal(pooled.transform(X), expected)


def test_depth_and_window_set_the_scales_and_the_windows():
    X = np.ones((1, 150))
    pooled = gh.PooledHaarScattering(GRAPHS["tree"], depth=2, window=5).fit(X)
    table = pooled.feature_table()
    assert set(table.scales) == {(), (1,), (2,), (1, 2)}
    assert 3 <= (table.order == 0).sum() <= 12


def test_slopes_tell_the_way_that_a_signal_rises():
    grid = as_arrays(gh.Grid(8, 8))
    pyramid = Pyramid.of(grid.adjacency())
    slopes = PyramidScattering(pyramid, 1, 6, 1, range(1, 2), "slopes", direction_fields(grid))
    x = grid.positions[:, 0]
    east, west = slopes.coefficients(np.array([x, -x]))
    names = [path.name for path in slopes.paths]
    assert (names[east.argmax()], names[west.argmax()]) == ("rise0", "fall0")
    assert east[names.index("rise3")] < 1e-3  # nothing changes toward the north


def test_lengths_are_those_of_all_channels_however_they_are_turned(random):
    adjacency = weighted("hubs", random).adjacency()
    pyramid, X = Pyramid.of(adjacency), random.normal(size=(19, 200, 3))
    finest = PyramidScattering(pyramid, 3, 0, 1, range(1, 2), "lengths", blur=0, square_root=False)
    walk = adjacency.toarray() / adjacency.sum(axis=1)[:, None]
    assert_allclose(finest.coefficients(X), np.linalg.norm(X - walk @ X, axis=2), atol=1e-6)
    deep = PyramidScattering(pyramid, 3, 2, 3, range(1, 3), "lengths")
    moved = X @ np.linalg.qr(random.normal(size=(3, 3))).Q + [1, 2, 3]
    assert_allclose(deep.coefficients(moved), deep.coefficients(X), atol=1e-5)
    assert len({column.name for column in deep.describe_columns()}) == deep.n_columns


def test_without_positions_fields_are_hops_within_each_component():
    fields = direction_fields(as_arrays(nx.disjoint_union(nx.path_graph(5), nx.path_graph(3))))
    assert_array_equal(fields[:, 0], [0, 1, 2, 3, 4, 0, 1, 2])


def test_extremes_follow_the_height_of_a_peak_more_than_its_area():
    pyramid = Pyramid.of(as_arrays(gh.Ring(64)).adjacency())
    X = np.zeros((2, 64))
    X[0, :8], X[1, :32] = 2, 1
    high, wide = PyramidScattering(pyramid, 1, 6, 1, range(1, 2), "extremes").coefficients(X)
    assert high[0] > 1.5 * wide[0]
    assert high[1] == wide[1] == 0
