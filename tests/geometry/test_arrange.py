import tracemalloc
from dataclasses import replace
from functools import reduce

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

import graphhaar as gh
from graphhaar.geometry import lattice_sites, layout_graph
from graphhaar.graphs import as_arrays

TILT = Rotation.from_rotvec([0.3, -0.8, 0.5])
POINTS = np.random.default_rng(0).random((300, 2))
ANGLES = np.random.default_rng(0).uniform(0, 2 * np.pi, 40)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def from_positions(points):
    graph = nx.Graph()
    graph.add_nodes_from((node, {"pos": point}) for node, point in enumerate(points))
    return layout_graph(as_arrays(graph))


def from_edges(graph):
    return layout_graph(replace(as_arrays(graph), positions=None))


def in_space(points):
    return TILT.apply(np.pad(points, [(0, 0), (0, 3 - points.shape[1])])) + 5


@pytest.mark.parametrize(
    ("graph", "kind"),
    [
        (gh.Path(7), "line"),
        (gh.Grid(1, 5), "line"),
        (gh.Ring(3), "ring"),
        (gh.Ring(4), "ring"),
        (gh.Grid(2, 2), "plane"),
        (gh.Grid(2, 500), "plane"),
        (gh.Sphere(50), "sphere"),
    ],
)
def test_standard_graphs(graph, kind):
    assert layout_graph(as_arrays(graph)).kind == kind


def test_planar_positions_are_kept_with_duplicates_and_gaps():
    points = np.vstack([POINTS, POINTS[:5], np.full((3, 2), np.nan)])
    layout = from_positions(points)
    assert layout.kind == "plane"
    np.testing.assert_array_equal(layout.positions, points)


@pytest.mark.parametrize(
    ("points", "kind"), [(POINTS[:, :1], "line"), (POINTS, "plane"), (CIRCLE, "ring")]
)
def test_flat_shapes_tilted_in_space_keep_their_distances(points, kind):
    layout = from_positions(in_space(points))
    assert layout.kind == kind
    np.testing.assert_allclose(pdist(layout.positions), pdist(points), atol=1e-9)


def test_an_arc_is_a_line():
    is_on_arc = ANGLES < 2.5
    layout = from_positions(3 * CIRCLE[is_on_arc] @ [[0, 1], [-1, 0]])
    assert layout.kind == "line"
    np.testing.assert_allclose(pdist(layout.positions), pdist(ANGLES[is_on_arc, None]), atol=1e-9)


def test_a_sphere_anywhere_gives_unit_vectors_and_a_cap_a_plane():
    directions = as_arrays(gh.Sphere(500)).positions
    np.testing.assert_allclose(from_positions(6371 * directions + 9).positions, directions)
    cap = directions[directions[:, 0] > 0.8]
    layout = from_positions(cap)
    assert layout.kind == "plane"
    np.testing.assert_allclose(pdist(layout.positions), 2 * np.arcsin(pdist(cap) / 2), rtol=0.1)


def test_useless_positions_leave_it_to_the_edges():
    volume = np.random.default_rng(0).random((30, 3))
    assert from_positions(volume) is None
    for points in (volume, np.ones((30, 2)), POINTS[:3]):
        cycle = nx.cycle_graph(30)
        nx.set_node_attributes(cycle, dict(enumerate(points)), "pos")
        assert layout_graph(as_arrays(cycle)).kind == "ring"


@pytest.mark.parametrize("shape", [(9, 14), (4, 300)])
def test_a_grid_is_exact_from_its_edges(shape):
    grid = as_arrays(gh.Grid(*shape))
    grid = grid.take(np.random.default_rng(0).permutation(grid.n_nodes))
    positions = from_edges(grid).positions
    np.testing.assert_allclose(pdist(positions, "cityblock"), pdist(grid.positions, "cityblock"))


@pytest.mark.parametrize(
    ("graph", "kind", "most_disparity"),
    [
        (gh.Path(2), "line", 1e-12),
        (gh.Path(40), "line", 1e-12),
        (gh.Ring(40), "ring", 1e-12),
        (gh.graph_from_coordinates(POINTS), "plane", 0.03),
        (nx.hexagonal_lattice_graph(8, 8), "plane", 0.01),
        (gh.Grid(9, 14, diagonal=True), "plane", 0.01),
        (gh.Sphere(1000), "sphere", 0.01),
    ],
)
def test_edges_alone_give_the_true_shape(graph, kind, most_disparity):
    layout = from_edges(graph)
    true = as_arrays(graph).positions[:, : layout.positions.shape[1]]
    assert layout.kind == kind
    assert procrustes(true, layout.positions)[2] < most_disparity


@pytest.mark.parametrize(
    ("rings", "lines", "name"),
    [
        ([24], [8], "cylinder"),
        ([3], [9], "cylinder"),
        ([15, 7], [], "torus"),
        ([], [2, 30], "plane"),
        ([], [6, 5, 4], "volume"),
        ([5], [3, 4, 2], "lattice of 4 dimensions"),
    ],
)
def test_a_product_of_cycles_and_paths_is_exact(rings, lines, name, random):
    factors = [*map(nx.cycle_graph, rings), *map(nx.path_graph, lines)]
    graph = as_arrays(reduce(nx.cartesian_product, factors))
    graph = graph.take(random.permutation(graph.n_nodes))
    layout = layout_graph(graph)
    sites = lattice_sites(layout)
    assert layout.kind == name
    expected = [(side, True) for side in rings] + [(side, False) for side in lines]
    assert sorted(zip(sites.shape, sites.closed, strict=True)) == sorted(expected)
    lattice = nx.grid_graph(sites.shape[::-1], periodic=sites.closed[::-1])
    adjacency = sites.from_nodes @ graph.adjacency() @ sites.from_nodes.T
    np.testing.assert_array_equal(adjacency.toarray(), nx.to_numpy_array(lattice, sorted(lattice)))


def test_turning_a_cylinder_changes_no_invariant_coefficient(random):
    cylinder = nx.cartesian_product(nx.cycle_graph(24), nx.path_graph(8))
    X = random.random((3, 24, 8))
    pooled = gh.PooledHaarScattering(cylinder, invariant=True).fit(X.reshape(3, -1))
    turned = np.roll(X, 5, axis=1)
    np.testing.assert_allclose(*(pooled.transform(each.reshape(3, -1)) for each in (X, turned)))


@pytest.mark.parametrize("edge", [(0, 783), (100, 600), (0, 27)])
def test_one_stray_edge_leaves_the_grid(edge):
    grid = gh.Grid(28, 28)
    grid.add_edge(*edge)
    found, true = from_edges(grid).positions, as_arrays(grid).positions
    np.testing.assert_allclose(pdist(found), pdist(true))


@pytest.mark.parametrize("edge", [(300, 303), (300, 302)])
def test_a_short_stray_edge_barely_bends_the_grid(edge):
    grid = gh.Grid(28, 28)
    grid.add_edge(*edge)
    assert procrustes(as_arrays(grid).positions, from_edges(grid).positions)[2] < 0.001


@pytest.mark.parametrize("node", [0, 3, 37])
@pytest.mark.parametrize("graph", [gh.Grid(28, 28), gh.Path(60), gh.Volume(4)], ids=str)
def test_one_wild_position_leaves_the_lattice(graph, node):
    spoilt = graph.copy()
    spoilt.nodes[node]["pos"] = np.full(len(graph.nodes[0]["pos"]), -9999)
    found, true = (layout_graph(as_arrays(each)).positions for each in (spoilt, graph))
    np.testing.assert_allclose(pdist(found), pdist(true))


def test_a_wild_position_among_scattered_ones_is_unknown():
    layout = from_positions(np.vstack([POINTS, [-9999, 0.5]]))
    assert layout.placed.tolist() == [True] * 300 + [False]


def with_river(graph, bank):
    """The graph without the edges that cross the line x = bank."""
    x = {node: position[0] for node, position in graph.nodes(data="pos")}
    graph = nx.Graph(graph)
    graph.remove_edges_from([(a, b) for a, b in graph.edges if (x[a] < bank) != (x[b] < bank)])
    return graph


def test_positions_do_not_join_the_banks_of_a_river():
    assert layout_graph(as_arrays(with_river(gh.graph_from_coordinates(POINTS), 0.5))) is None
    grid = with_river(gh.Grid(12, 12), 5.5)
    west, east = (sorted(bank) for bank in nx.connected_components(grid))
    positions = layout_graph(as_arrays(grid)).positions
    assert cdist(positions[west], positions[east]).min() > 4


def test_a_few_missing_edges_or_touching_corners_leave_the_positions():
    grid = gh.Grid(12, 12)
    grid.remove_edges_from([(30, 31), (80, 92)])
    corners = nx.Graph(grid.subgraph(n for n in grid if (n // 12 < 6) == (n % 12 < 6)))
    for graph in map(as_arrays, [grid, corners]):
        np.testing.assert_array_equal(layout_graph(graph).positions, graph.positions)


def test_a_curved_surface_is_not_flattened():
    sheet = gh.graph_from_coordinates(POINTS)
    nx.set_node_attributes(sheet, dict(enumerate(np.c_[POINTS, np.sin(9 * POINTS[:, 0])])), "pos")
    assert layout_graph(as_arrays(sheet)) is None


def test_dense_weights_are_read_as_closeness():
    layout = from_edges(np.exp(-cdist(POINTS, POINTS)))
    assert procrustes(POINTS, layout.positions)[2] < 0.03


def test_thick_curves_are_curves():
    assert from_edges(nx.power(nx.cycle_graph(60), 3)).kind == "ring"
    assert from_edges(nx.power(nx.path_graph(60), 3)).kind == "line"


def test_components_lie_apart_and_isolated_nodes_nowhere():
    parts = [nx.grid_2d_graph(6, 6), nx.grid_2d_graph(4, 5), nx.empty_graph(3)]
    layout = from_edges(nx.disjoint_union_all(parts))
    assert layout.placed.tolist() == [True] * 56 + [False] * 3
    assert cdist(layout.positions[:36], layout.positions[36:56]).min() > 4


@pytest.mark.parametrize(
    "graph",
    [
        nx.empty_graph(1),
        nx.empty_graph(9),
        nx.star_graph(3),
        nx.star_graph(30),
        nx.balanced_tree(2, 6),
        nx.random_labeled_tree(200, seed=0),
        nx.complete_graph(20),
        nx.gnm_random_graph(300, 900, seed=0),
        nx.hypercube_graph(6),
        nx.cartesian_product(nx.star_graph(3), nx.star_graph(3)),
    ],
)
def test_no_layout(graph):
    assert from_edges(graph) is None


@pytest.mark.parametrize("make", [gh.Sphere, nx.star_graph])
def test_memory_is_linear_in_the_nodes(make):
    graph = as_arrays(make(20_000))
    tracemalloc.start()
    from_edges(graph)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000**2 / 2
