import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import graphhaar as gh
from graphhaar.geometry import Layout, lattice_sites, layout_graph
from graphhaar.geometry.domains import LINE, PLANE, RING
from graphhaar.geometry.positions import layout_positions
from graphhaar.graphs import as_arrays


@pytest.mark.parametrize(
    ("graph", "name", "shape", "closed"),
    [
        (gh.Path(1), "line", (1,), (False,)),
        (gh.Path(2), "line", (2,), (False,)),
        (gh.Path(500), "line", (500,), (False,)),
        (gh.Ring(3), "ring", (3,), (True,)),
        (gh.Ring(4), "ring", (4,), (True,)),
        (gh.Ring(31), "ring", (31,), (True,)),
        (gh.Grid(2, 2), "plane", (2, 2), (False,) * 2),
        (gh.Grid(2, 30), "plane", (2, 30), (False,) * 2),
        (gh.Volume(2), "volume", (2, 2, 2), (False,) * 3),
        (gh.Volume(3, 4, 5), "volume", (3, 4, 5), (False,) * 3),
        (gh.Volume(3, 1, 5), "plane", (5, 3), (False,) * 2),
    ],
)
def test_each_node_of_a_shape_has_its_own_site(graph, name, shape, closed):
    layout = layout_graph(as_arrays(graph))
    sites = lattice_sites(layout)
    assert (layout.domain.name, layout.is_regular) == (name, True)
    assert (sites.shape, sites.closed) == (shape, closed)
    assert_array_equal(sites.from_nodes.data, np.ones(len(graph)))
    in_order = sorted if isinstance(graph, gh.Volume) and name == "plane" else list
    assert in_order(sites.from_nodes.indices) == list(range(len(graph)))


def test_a_mask_of_oblong_voxels_leaves_the_other_sites_empty(random):
    mask = np.linalg.norm(np.indices((9, 9, 9)) - 4, axis=0) <= 4
    voxels = random.permutation(np.argwhere(mask))
    sites = lattice_sites(layout_positions(np.round(voxels * [3.5, 3.75, 1 / 3] - 70, 3)))
    image = random.random(mask.shape) * mask
    assert_array_equal(sites.from_nodes @ image[tuple(voxels.T)], image.ravel())


def test_a_product_wraps_along_its_rings():
    domain = RING * LINE
    steps = np.indices((6, 4)).reshape(2, -1).T
    sites = lattice_sites(Layout(domain, domain.positions_of(steps), 1.0))
    assert (sites.shape, sites.closed) == ((6, 4), (True, False))
    assert_array_equal(sites.from_nodes.toarray(), np.eye(24))


def test_unplaced_nodes_are_not_read_and_a_shared_site_reads_the_mean():
    sites = lattice_sites(Layout(LINE, np.array([[0], [np.nan], [1], [1], [2]]), 1.0))
    assert_array_equal(sites.from_nodes @ [1, 1000, 2, 4, 5], [1, 3, 5])
    assert lattice_sites(Layout.line(1)).shape == (1,)


def test_scattered_nodes_are_interpolated(random):
    points = random.random((400, 2))
    layout = Layout(PLANE, points, 1.0)
    sites = lattice_sites(layout)
    assert not layout.is_regular
    assert_allclose(sites.from_nodes.sum(axis=1), 1)
    image = (sites.from_nodes @ points[:, 0]).reshape(sites.shape)
    assert np.abs(image - np.linspace(0, 1, sites.shape[1])).mean() < 0.03


def test_scattered_whole_numbers_are_no_lattice(random):
    assert not Layout(PLANE, random.integers(30, size=(60, 2)) * 1.0, 1.0).is_regular


def test_a_sphere_has_no_lattice():
    assert lattice_sites(layout_graph(as_arrays(gh.Sphere(100)))) is None


def test_a_volume_is_the_product_of_three_paths():
    volume = gh.Volume(2, 3, 4)
    expected = nx.convert_node_labels_to_integers(nx.grid_graph([4, 3, 2]), ordering="sorted")
    assert nx.utils.edges_equal(volume.edges, expected.edges)
    assert as_arrays(volume).image_shape == (2, 3, 4)
    assert nx.utils.graphs_equal(volume.copy(), volume)
    with pytest.raises(ValueError, match=r"Volume\(16, 16, 16\)"):
        gh.Grid(16, 16, 16)


@pytest.mark.parametrize("shape", [gh.Ring(12), gh.Grid(3, 4), gh.Volume(2, 2, 3)], ids=str)
def test_a_shape_written_to_graphml_as_documented_keeps_its_layout(shape, tmp_path):
    graph = shape.copy()
    for attributes in graph.nodes.values():
        attributes.update(zip("xyz", attributes.pop("pos"), strict=False))
    nx.write_graphml(graph, tmp_path / "graph.graphml")
    np.save(tmp_path / "signals.npy", np.eye(12))
    signals = gh.datasets.read_signals(tmp_path / "signals.npy")
    read = gh.datasets.read_graph(tmp_path / "graph.graphml", signals)
    assert_allclose(*(layout_graph(as_arrays(each)).positions for each in (read, shape)))
