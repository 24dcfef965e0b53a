from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import trimesh
from numpy.testing import assert_array_equal

import graphhaar as gh
from graphhaar.graphs import as_arrays
from graphhaar.graphs.meshes import surface_triangles
from tests.simulated import ball

VERTICES, FACES = ball(30, (1, 2, 3))


def test_every_form_of_a_mesh_gives_its_edges_and_positions():
    solid = trimesh.Trimesh(VERTICES, FACES, process=False)
    like_nilearn = SimpleNamespace(coordinates=VERTICES, faces=FACES)
    graphs = gh.graph_from_mesh(solid), gh.graph_from_mesh(VERTICES.tolist(), 1.0 * FACES)
    for graph in map(as_arrays, [solid, like_nilearn, (VERTICES, FACES), *graphs]):
        assert graph.edges.tolist() == sorted(solid.edges_unique.tolist())
        assert_array_equal(graph.positions, VERTICES)


def test_the_left_hemisphere_comes_first():
    left, right = (SimpleNamespace(coordinates=VERTICES + x, faces=FACES) for x in (-5, 5))
    graph = gh.graph_from_mesh(SimpleNamespace(parts={"right": right, "left": left}))
    assert [min(part) for part in nx.connected_components(graph)] == [0, 30]
    assert_array_equal(as_arrays(graph).positions[:30], left.coordinates)


def test_a_quadrilateral_has_no_diagonal_and_an_unused_vertex_stays():
    graph = gh.graph_from_mesh(VERTICES[:5], [[0, 1, 2, 4]])
    assert (len(graph), sorted(graph.edges)) == (5, [(0, 1), (0, 4), (1, 2), (2, 4)])


def test_matrices_are_not_taken_for_meshes():
    names = ["faces", "parts"]
    for matrix in ((0, 1), (1, 0)), pd.DataFrame([[0, 1], [1, 0]], names, names):
        assert as_arrays(matrix).edges.tolist() == [[0, 1]]


def test_triangles_are_found_on_surfaces_alone(random):
    found = surface_triangles(30, as_arrays((VERTICES, FACES)).edges)
    cliques = nx.enumerate_all_cliques(gh.graph_from_mesh(VERTICES, FACES))
    assert sorted(found.tolist()) == sorted(sorted(each) for each in cliques if len(each) == 3)
    nearest = gh.graph_from_coordinates(random.random((200, 2)), 5)
    others = gh.Sphere(200), gh.Sphere(200, 5), gh.Grid(9, 9, diagonal=True), nx.star_graph(50)
    for graph in map(as_arrays, [nearest, *others]):
        assert surface_triangles(graph.n_nodes, graph.edges) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((VERTICES, FACES + 1), "subtract 1"),
        ((VERTICES, -FACES), "numbered 0 to 29"),
        ((FACES, VERTICES), "swapped"),
        ((VERTICES.T, FACES), "2 or 3 coordinates"),
        ((VERTICES, FACES[:, :2]), "3 or more vertices"),
        ((VERTICES, [[0, 1, 2], [0, 1, 2, 3]]), "rows of one length"),
        ((VERTICES * np.nan, FACES), "Vertex 0"),
        (("bunny.ply",), "use read_graph"),
    ],
)
def test_bad_meshes_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gh.graph_from_mesh(*arguments)
