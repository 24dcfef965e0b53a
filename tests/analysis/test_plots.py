import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection, TriMesh
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from graphhaar import Grid, Partition, Path, Ring, Sphere, learn_partition
from graphhaar.analysis import (
    plot_connectivity,
    plot_error_by_transforms,
    plot_partition,
    plot_ring_recovery,
    plot_signal,
)
from tests.simulated import ball


@pytest.fixture
def ax():
    figure = Figure(figsize=(3, 3))
    yield figure.subplots()
    figure.draw_without_rendering()


def dots(ax):
    return next(each for each in ax.collections if isinstance(each, EllipseCollection))


def segments(ax):
    lines = [each for each in ax.collections if isinstance(each, LineCollection)]
    return [np.reshape(each.get_segments(), (-1, 2, 2)) for each in lines]


def placed(graph, positions):
    nx.set_node_attributes(graph, dict(enumerate(positions)), "pos")
    return graph


GRAPHS = {
    "ring": Ring(9),
    "small sphere": Sphere(20),
    "one node": nx.empty_graph(1),
    "no edges": np.zeros((7, 7)),
    "star": nx.star_graph(8),
    "parts": nx.disjoint_union_all([nx.path_graph(2), nx.cycle_graph(5), nx.empty_graph(3)]),
    "large, tuple labels": nx.grid_2d_graph(15, 20),
    "some positions": placed(nx.cycle_graph(30), [(0, 0), (1, 2), (3, 1)]),
    "one position": placed(nx.cycle_graph(4), [(5, 5)]),
    "four dimensions": placed(nx.cycle_graph(6), np.random.default_rng(0).random((6, 4))),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_every_node_gets_its_own_visible_dot(name, ax):
    graph = GRAPHS[name]
    assert plot_signal(np.arange(len(graph)), graph, ax=ax) is ax
    points = np.asarray(dots(ax).get_offsets())
    assert_array_equal(dots(ax).get_array(), np.arange(len(graph)))
    assert all(ax.viewLim.contains(*point) for point in points)
    assert (pdist(points) > 0.002 * ax.viewLim.width).all()


@pytest.mark.parametrize("name", GRAPHS)
def test_a_set_has_one_colour(name, ax):
    partition = learn_partition(None, graph=GRAPHS[name])
    colours = dots(plot_partition(partition, GRAPHS[name], ax=ax)).get_facecolor()
    assert all(
        len(np.unique(colours[nodes], axis=0)) == 1 for nodes in partition.sets(partition.depth)
    )
    assert not len(segments(ax)[-1])  # all sets are connected


@pytest.mark.parametrize("n_isolated", [0, 1])
def test_a_layout_keeps_neighbours_close(n_isolated, ax):
    graph = nx.disjoint_union(nx.cycle_graph(400), nx.empty_graph(n_isolated))
    points = dots(plot_signal(np.zeros(len(graph)), graph, ax=ax)).get_offsets()[:400]
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 0.02 * pdist(points).max()


@pytest.mark.parametrize("shape", [(12,), (3, 4), (12, 3), (3, 4, 3)])
def test_a_grid_is_an_image(shape, ax, random):
    signal = random.integers(256, size=shape, dtype=np.uint8)
    image = plot_signal(signal, Grid(3, 4), ax=ax).images[0].get_array()
    assert image.shape[:2] == (3, 4)
    assert_allclose(image.reshape(shape), signal / 255 if signal.size == 36 else signal)


def test_a_sphere_is_an_upright_map(ax):
    sphere = Sphere(2000)
    points = np.array([point for _, point in sphere.nodes(data="pos")])
    image = 2 * plot_signal((points + 1) / 2, sphere, ax=ax).images[0].get_array() - 1
    centre, top, east = image[150, 300], image[0, 300], image[150, 462]
    assert_allclose([centre, east, top], np.eye(3), atol=0.15)


def test_no_edge_is_drawn_across_the_map(ax):
    plot_partition(learn_partition(None, graph=Sphere(500)), Sphere(500), ax=ax)
    assert np.ptp(segments(ax)[0][:, :, 0], axis=1).max() < 1.5


def test_a_path_is_a_curve(ax):
    plot_signal([5, 7, 6], Path(3), ax=ax)
    assert_array_equal(ax.collections[-1].get_offsets(), [(0, 5), (1, 7), (2, 6)])


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_a_signal_is_aligned_by_name(kind, ax):
    plot_signal(kind({"c": 3, "a": 1, "b": np.nan}), nx.cycle_graph("abc"), vmin=0, ax=ax)
    assert_array_equal(np.ma.filled(dots(ax).get_array(), np.nan), [1, np.nan, 3])
    assert dots(ax).get_clim() == (0, 3)


def test_stray_pieces_are_joined_and_neighbouring_sets_differ(ax):
    names = ["5", "4", "3", "2", "1", "0"]
    partition = Partition(6, [[(0, 2), (1, 5), (3, 4)]], names)
    plot_partition(partition, Path(6), active=[0, 1, 2, 3, 4], ax=ax)
    _, inner, gaps = segments(ax)
    assert np.sort(inner[:, :, 0]).tolist() == [[1, 2]]
    assert np.sort(gaps[:, :, 0]).tolist() == [[3, 5]]
    assert len(np.unique(dots(ax).get_facecolor(), axis=0)) == 4  # three sets, and grey


def drawn(graph, ax, **options):
    plot_signal(np.zeros(len(graph)), graph, ax=ax, **options)
    return np.asarray(dots(ax).get_offsets())


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("axes", [[0, 1, 2], [0, 2, 1], [2, 0, 1], [2, 1, 0]])
@pytest.mark.parametrize("turn", [0, 0.5])
def test_a_skeleton_stands_whichever_axis_is_its_height(axes, turn, ax, random):
    across, height, depth = random.normal(size=(3, 20)) * [[0.2], [0.6], [0.03]]
    turned = (across + 1j * depth) * np.exp(1j * turn)
    body = np.column_stack([turned.real, height, turned.imag + 3])[:, axes]
    x, y = drawn(placed(nx.path_graph(20), body), ax).T
    assert np.corrcoef(y, height)[0, 1] > 0.99
    assert np.corrcoef(x, across)[0, 1] > 0.95


@pytest.mark.parametrize(("radius", "centre"), [(1, 0), (0.09, (0, -0.02, 0.04))])
def test_a_scalp_is_seen_from_above_with_its_low_electrodes_outermost(radius, centre, ax):
    depth, angle = np.radians(np.mgrid[20:111:30, 0:360:45]).reshape(2, -1)
    compass = np.column_stack([np.cos(angle), np.sin(angle)])
    head = np.column_stack([np.sin(depth)[:, None] * compass, np.cos(depth)])
    points = drawn(placed(nx.empty_graph(32), radius * head + centre), ax)
    assert_allclose(points, depth[:, None] * compass, atol=1e-6)


def pixel(ax, point):
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    x, y = ax.transData.transform(point).astype(int)
    return np.asarray(canvas.buffer_rgba())[-y, x, :3] / 255


def test_a_scalp_is_filled_between_its_electrodes_and_only_inside_its_outline(ax):
    depth, angle = np.radians(np.mgrid[20:111:30, 0:360:45]).reshape(2, -1)
    head = np.c_[np.sin(depth) * np.cos(angle), np.sin(depth) * np.sin(angle), np.cos(depth)]
    forward = np.where(np.arange(32) == 5, np.nan, depth * np.sin(angle))
    plot_signal(forward, placed(nx.empty_graph(32), head), labels=False, ax=ax)
    _, _, bottom, top = ax.images[0].get_extent()
    expected = np.linspace(top, bottom, 200).clip(np.nanmin(forward), np.nanmax(forward))
    assert_allclose(ax.images[0].get_array()[:, 100], expected, atol=1e-6)
    assert (pixel(ax, (0.9 * top, 0.9 * top)) == 1).all()


@pytest.mark.parametrize(
    ("view", "point", "nearest"),
    [((0, 0), (0, 0), 0), ((0, 90), (0, 0), 1), ((90, 0), (0, 0), 2), ((0, 0, 90), (2.5, 0), 2)],
)
def test_a_mesh_is_opaque_and_seen_from_where_it_is_asked(view, point, nearest, ax):
    vertices, faces = ball(400, (1, 2, 3))
    plot_signal(1.0 * (vertices > [0.7, 1.4, 2.1]), (vertices, faces), view=view, ax=ax)
    assert np.flatnonzero(pixel(ax, point) > 0.1).tolist() == [nearest]


def test_a_mesh_is_shaded(ax):
    plot_signal(np.ones((400, 3)), ball(400, (1, 2, 2)), ax=ax)
    assert pixel(ax, (-0.4, 0.8)).mean() > pixel(ax, (1.2, -1.3)).mean() + 0.2


def test_sets_that_touch_on_a_mesh_differ_in_colour(ax):
    vertices, faces = ball(400, (1, 2, 3))
    partition = learn_partition(None, depth=3, graph=(vertices, faces))
    (mesh,) = plot_partition(partition, (vertices, faces), ax=ax).collections
    assert isinstance(mesh, TriMesh)
    hues = mesh.get_facecolor()[:, :3] / mesh.get_facecolor()[:, :3].sum(axis=1, keepdims=True)
    first, second = faces[:, :2].T
    sets, is_alike = partition.labels(3), np.isclose(hues[first], hues[second]).all(axis=1)
    assert_array_equal(is_alike, sets[first] == sets[second])


@pytest.mark.parametrize(
    ("values", "options", "limits", "cmap"),
    [
        ([-1, 0, np.nan, 3], {}, (-3, 3), "RdBu_r"),
        ([-1, 0, 2, 3], {"cmap": "PiYG"}, (-3, 3), "PiYG"),
        ([-1, 0, 2, 3], {"vmax": 2}, (-1, 2), "viridis"),
        ([1, 2, 2, 3], {"norm": "log"}, (1, 3), "viridis"),
    ],
)
def test_signed_values_are_centred_at_zero(values, options, limits, cmap, ax):
    shown = dots(plot_signal(values, Ring(4), colorbar=False, ax=ax, **options))
    assert (shown.get_clim(), shown.get_cmap().name) == (limits, cmap)


def test_a_volume_is_drawn_slice_by_slice(ax):
    volume = nx.grid_graph((3, 4, 5))
    nx.set_node_attributes(volume, {node: node for node in volume}, "pos")
    assert pdist(drawn(volume, ax)).min() == 1
    assert_allclose(np.linalg.norm(np.diff(segments(ax)[0], axis=1), axis=2), 1)


def test_isolated_nodes_leave_most_of_the_picture_to_the_others(ax):
    points = drawn(nx.disjoint_union(nx.star_graph(19), nx.empty_graph(2000)), ax)
    assert (np.ptp(points[:20], axis=0) > 0.6 * np.ptp(points, axis=0)).all()
    assert points[20:, 1].max() < points[:20, 1].min()
    assert texts(ax) == ["no edges"]


@pytest.mark.parametrize(
    ("graph", "labels", "expected"),
    [
        (nx.star_graph(["hub", "$a", "$b$", "c"]), None, ["hub", "$a", "$b$", "c"]),
        (Ring(5), False, []),
        (Ring(81), None, []),
        (Ring(81), ["07", 3], ["7", "3"]),
        (Grid(2, 2), True, ["0", "1", "2", "3"]),
    ],
)
def test_nodes_are_named_where_they_are_few_or_asked_for(graph, labels, expected, ax):
    points = drawn(graph, ax, labels=labels)
    assert texts(ax) == expected
    for text in ax.texts:
        own = points[[str(node) for node in graph].index(text.get_text())]
        assert np.linalg.norm(own - text.get_position()) < 0.2 * ax.viewLim.width
    ax.clear()
    plot_partition(learn_partition(None, graph=graph), graph, labels=labels, ax=ax)
    assert texts(ax) == expected


def test_the_names_of_close_nodes_do_not_overlap(ax):
    drawn(placed(nx.empty_graph(4), [(0, 0), (0.01, 0), (0, 0.01), (1, 1)]), ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 4


def test_a_curve_names_its_nodes_along_the_axis(ax):
    plot_signal([5, 7, 6], nx.relabel_nodes(Path(3), dict(enumerate("xyz"))), ax=ax)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["x", "y", "z"]


def test_curves_are_in_per_cent(ax):
    plot_connectivity({"l1": [1, 0.5, np.nan]}, ax=ax)
    plot_error_by_transforms([1, 10], [0.2, 0.1], ax=ax)
    assert_allclose(ax.lines[0].get_xydata(), [(0, 100), (1, 50), (2, np.nan)])
    assert_allclose(ax.lines[1].get_xydata(), [(1, 20), (10, 10)])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["l1"]


def test_the_recovery_map_has_nodes_across_and_a_contour(ax):
    table = pd.DataFrame([[0, 1, 1], [0, 0, 1]], index=[8, 16], columns=[10, 20, 30])
    cells, contour = plot_ring_recovery(table, ax=ax).collections
    assert_array_equal(cells.get_array(), table.T)
    assert_allclose(contour.allsegs[0][0][[0, -1]].sum(axis=0), (8 + 16, 18 + 28))


def test_a_new_figure_is_made_without_axes():
    ax = plot_ring_recovery(pd.DataFrame([[1.0]], index=[8], columns=[10]))
    assert ax.figure is pyplot.gcf()
    pyplot.close("all")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot_signal(np.ones(5), Ring(4)), "4 nodes, but the signal has 5"),
        (lambda: plot_signal(np.ones((2, 4)), Ring(4)), "Expected one signal"),
        (lambda: plot_signal(-np.ones((4, 3)), Ring(4)), "red, green and blue"),
        (lambda: plot_signal(np.ones(4), Ring(4), labels=[4]), "'4', which is not a node"),
        (lambda: plot_signal(np.ones(4), Ring(4), view=(0, 0)), "view is for a triangle mesh"),
        (lambda: plot_signal([], nx.Graph()), "no nodes"),
        (lambda: plot_partition(Partition(5, []), Ring(4)), "the partition has 5"),
        (lambda: plot_partition(Partition(4, []), Ring(4), 1), "level must be"),
        (lambda: plot_connectivity([100, 98]), "not per cent"),
        (lambda: plot_error_by_transforms([1, 2], [0.1]), "must have the shape"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_matplotlib_is_optional():
    script = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from graphhaar.analysis import plot_connectivity; plot_connectivity([1])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "ImportError: Plots need matplotlib: pip install 'graphhaar[plot]'" in result.stderr
