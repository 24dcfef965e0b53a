import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmwrite, savemat
from scipy.spatial import distance_matrix

from graphhaar.datasets import Signals, read_graph
from graphhaar.graphs import Grid, Path, Ring, as_arrays, graph_from_coordinates

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*are read as weights")

ADJACENCY = np.array([[0, 2, 0, 0], [2, 0, 0, 0.5], [0, 0, 0, 1], [0, 0.5, 1, 0]])
NAMES = ["x", "y", "café", "NA"]
IDS = ["30", "7", "100", "12"]
SHUFFLE = [2, 0, 3, 1]
POINTS = np.array([[48.5, -3.25], [48.75, -3], [47, -2.5], [47.25, -4.01]])


def signals(columns, n_samples=9):
    width = columns if isinstance(columns, int) else len(columns)
    return Signals(np.zeros((n_samples, width)), None, None, columns, [])


def edges_of(table):
    return nx.to_pandas_edgelist(nx.from_pandas_adjacency(table))


FORMS = {
    "edges": lambda table: edges_of(table).to_csv(index=False),
    "edges, index": lambda table: edges_of(table).to_csv(header=["u", "v", "Weight"]),
    "edges, reordered": lambda table: edges_of(table).iloc[:, ::-1].to_csv(index=False),
    "edges, bare": lambda table: edges_of(table).to_csv(sep=" ", index=False, header=False),
    "edges, European": lambda table: edges_of(table).to_csv(sep=";", decimal=",", index=False),
    "edges, networkx": lambda t: "\n".join(nx.generate_edgelist(nx.from_pandas_adjacency(t))),
    "edges, networkx with commas and NumPy": lambda table: "".join(
        f"{u},{v},{{'weight': np.float64({w})}}\n" for u, v, w in edges_of(table).astype(str).values
    ),
    "adjacency, R": lambda table: table.to_csv(sep=" ", index_label=False, quoting=1),
    "adjacency": lambda table: table.to_csv(),
    "adjacency, rows reordered": lambda table: table.iloc[::-1].to_csv(index_label="node"),
    "adjacency, header": lambda table: table.to_csv(index=False),
    "adjacency, row names": lambda table: table.to_csv(header=False),
    "graphml": lambda table: "\n".join(nx.generate_graphml(nx.from_pandas_adjacency(table))),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("in_file", "columns"),
    [
        (NAMES, NAMES),
        (["X", "Y", "CAFE\N{COMBINING ACUTE ACCENT}", "na"], NAMES),
        ([30, 7, 100, 12], ["030", "007", "100", "012"]),
        (range(4), 4),
        (range(1, 5), 4),
    ],
)
def test_every_form_gives_the_same_graph_in_column_order(write, form, in_file, columns):
    text = FORMS[form](pd.DataFrame(ADJACENCY, in_file, in_file).iloc[SHUFFLE, SHUFFLE])
    graph = read_graph(write(text, "g.graphml" if form == "graphml" else "g.txt"), signals(columns))
    assert list(graph) == (columns if columns != 4 else [0, 1, 2, 3])
    assert_array_equal(nx.to_numpy_array(graph), ADJACENCY)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_an_adjacency_without_names_matches_by_position(write, tmp_path, size):
    matrix = ADJACENCY[:size, :size]
    np.savetxt(tmp_path / "g.csv", matrix + np.eye(size), "%g", delimiter=",")
    np.save(tmp_path / "g.npy", matrix)
    for name in ("g.csv", "g.npy"):
        graph = read_graph(tmp_path / name, signals(IDS[:size]))
        assert_array_equal(nx.to_numpy_array(graph, IDS[:size]), matrix)


def test_three_weighted_edges_are_no_adjacency_table(write):
    graph = read_graph(write("0,1,5\n1,2,6\n0,2,7\n"), signals(3))
    assert_array_equal(nx.to_numpy_array(graph), [[0, 5, 7], [5, 0, 6], [7, 6, 0]])


def test_distances_become_closeness(write):
    graph = read_graph(write("from,to,cost\n0,1,100\n1,2,300\n2,3,900\n"), signals(4))
    assert_allclose(as_arrays(graph).weights, [0.75, 0.5, 0.25])


@pytest.mark.parametrize(
    ("text", "message", "edges"),
    [
        ("x,y,120\nNA,café,5400\n", "read as weights.*--graph-holds", [[0, 1], [2, 3]]),
        ("x,y\n", r"2 column\(s\) are not in the graph", [[0, 1]]),
        ("1,2\n3,4\n", "read as positions", [[0, 1], [2, 3]]),
        ("from,to,lanes\nx,y,2\nNA,café,3\n", "'lanes': it is not read", [[0, 1], [2, 3]]),
    ],
)
def test_what_is_assumed_is_said(write, text, message, edges):
    with pytest.warns(UserWarning, match=message):
        arrays = as_arrays(read_graph(write(text), signals(NAMES)))
    assert (arrays.nodes, arrays.edges.tolist()) == (NAMES, edges)


@pytest.mark.parametrize(
    ("names", "metric"), [(["Latitude", "Longitude"], "haversine"), (["x (m)", "Y"], "euclidean")]
)
def test_coordinates_find_the_column_that_names_the_nodes(write, names, metric):
    table = pd.DataFrame(POINTS, columns=names)
    expected = graph_from_coordinates(table.set_axis(IDS), n_neighbors=1, metric=metric)
    shuffled = table.assign(town=list("abcd"), sensor=IDS).iloc[SHUFFLE, ::-1]
    for text in (shuffled.to_csv(), table.assign(altitude=[7, 1, 1, 5]).to_csv(index=False)):
        graph = read_graph(write(text), signals(IDS), n_neighbors=1)
        assert list(graph) == IDS
        assert nx.utils.graphs_equal(graph, expected)


def test_a_catalogue_of_stations_in_degrees_minutes_and_seconds(write):
    text = """Nom,Latitude,Longitude
        d,47°15'N,4°00'36W
        unused,1,2
        c,47N,-2°30′
        a,48°30'00"N,3°15'00"W
        b,48.75,3 W"""
    with pytest.warns(UserWarning, match="1 nodes have no column"):
        graph = read_graph(write(text), signals(list("abcd")))
    expected = graph_from_coordinates(POINTS, metric="haversine")
    assert_allclose(as_arrays(graph).positions, as_arrays(expected).positions)


def test_graphml_names_and_positions_in_attributes(tmp_path):
    graph = nx.DiGraph([("n0", "n1")])
    graph.nodes["n0"].update(name="b", x=1.5, y=2)
    graph.nodes["n1"].update(name="a", x=3.0, y=4)
    nx.write_graphml(graph, tmp_path / "g.graphml")
    read = read_graph(tmp_path / "g.graphml", signals(["a", "b"]))
    assert list(read.nodes(data="pos")) == [("a", (3, 4)), ("b", (1.5, 2))]
    assert list(read.edges) == [("a", "b")]


@pytest.mark.parametrize(
    ("name", "shape"), [("ring", Ring(6)), ("Path", Path(6)), ("grid:2x3", Grid(2, 3))]
)
def test_named_shapes_take_the_columns_in_order(name, shape):
    columns = list("543210")
    arrays = as_arrays(read_graph(name, signals(columns)))
    assert arrays.nodes == columns
    assert_array_equal(arrays.edges, as_arrays(shape).edges)
    assert_array_equal(arrays.positions, as_arrays(shape).positions)


def test_a_grid_fits_images_or_their_pixels():
    images = Signals(np.zeros((5, 2, 3)), None, None, 2, [])
    assert as_arrays(read_graph("grid:2x3", images)).image_shape == (2, 3)
    with pytest.raises(ValueError, match="9 nodes, but the signals have 4 columns.*transposed"):
        read_graph("grid:3x3", signals(4))
    with pytest.raises(ValueError, match="such as grid:28x28"):
        read_graph("grid:28", signals(4))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "from,to\na,b\n\nb,z\n", "have no column in the signals: 'z'"),
        ("g.csv", "a,b,1\nb,c,-1\n", r"line 2, column 2 \(from 0\): .* negative"),
        ("g.csv", "a,b\nc,\n", "line 2, column 1 .*empty"),
        ("g.csv", "Roads,,\na,b,2\nb,c,3\n", "line 1: this may be a title"),
        ("g.csv", "a\nb\n", "neither an edge list"),
        ("g.csv", "1.5,2.5\n" * 4, "may be coordinates or edges"),
        ("g.csv", "0,1,0,0,0\n" * 5, "5 nodes, but the signals have 4"),
        ("g.csv", "0,1,0,0\n" * 3, "square, not 3 by 4"),
        ("g.csv", "NA,1,0,0\n" + "0,1,0,0\n" * 3, "line 1, column 0 .*missing value"),
        ("g.csv", ",a,b,c,d\n" + "".join(f"{n},0,1,0,0\n" for n in "abcz"), "'d' has a column but"),
        ("g.csv", "id,x,y\na,0,0\nb,1,1\na,2,2\n", "node 'a' is listed twice"),
        ("g.csv", "id,x,y\na,0,0\nb,1,1\nc,2,2\nz,3,3\n", "have no column in the signals: 'z'"),
        ("g.csv", "id,lat,lon\na,-118,34\n", "line 2, column 'lat': '-118' is not a latitude"),
        ("g.csv", "id,lat,lon\na,3°W,48°N\n", "'3°W' is not a latitude"),
        ("g.graphml", "<graphml><graph>", "not valid GraphML.*line 1"),
    ],
)
def test_an_error_names_file_place_and_cause(write, name, text, message):
    path = write(text, name)
    with pytest.raises(ValueError, match=message) as caught:
        read_graph(path, signals(list("abcd")))
    assert str(caught.value).startswith(str(path))


def test_altitudes_are_not_taken_for_node_numbers(write):
    path = write("name,x,y,altitude\na,0,0,7\nb,1,0,2\nc,0,1,5\n")
    with pytest.raises(ValueError, match="3 nodes, but the signals have 9 columns.*transposed"):
        read_graph(path, signals(9, n_samples=3))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("g.mtx", mmwrite),
        ("g.npz", sparse.save_npz),
        ("g.mat", lambda path, matrix: savemat(path, {"X": np.ones((9, 4)), "A": matrix})),
    ],
)
def test_sparse_matrices(tmp_path, name, save):
    save(tmp_path / name, sparse.csr_array(ADJACENCY))
    assert_array_equal(nx.to_numpy_array(read_graph(tmp_path / name, signals(IDS))), ADJACENCY)


@pytest.mark.parametrize("columns", [4, list("abcd")])
@pytest.mark.parametrize(
    "comment", ["", "# Nodes: 4\n", "# 0 3\n", "#made by hand\n#two columns\n"]
)
def test_node_i_is_column_i_and_a_comment_is_no_edge(write, columns, comment):
    graph = read_graph(write(comment + "2 3\n1 2\n0 1\n0 2\n"), signals(columns))
    assert as_arrays(graph).edges.tolist() == [[0, 1], [0, 2], [1, 2], [2, 3]]


@pytest.mark.parametrize("form", ["matrix", "list"])
def test_distances_without_a_name_are_asked_about(write, form):
    distances = distance_matrix(POINTS, POINTS)
    table = pd.DataFrame(distances, IDS, IDS)
    path = write(table.to_csv() if form == "matrix" else table.stack().to_csv(header=False))
    with pytest.raises(ValueError, match="look like distances.*--graph-holds"):
        read_graph(path, signals(IDS))
    assert_allclose(nx.to_numpy_array(read_graph(path, signals(IDS), holds="weights")), distances)
    pairs = distances[np.triu_indices(4, 1)]
    named = write(table.to_csv(index_label="distance_km"), "named.csv")
    for graph in read_graph(path, signals(IDS), holds="distances"), read_graph(named, signals(IDS)):
        assert_allclose(as_arrays(graph).weights, 1 / (1 + pairs / np.median(pairs)))


@pytest.mark.parametrize(
    ("points", "columns", "holds", "metric"),
    [
        (np.array([[1, 3], [1, 0], [2, 2], [0, 3]]), 4, "xy", "euclidean"),
        (POINTS, IDS, "latlon", "haversine"),
    ],
)
def test_coordinates_without_names_are_asked_about(write, points, columns, holds, metric):
    path = write(pd.DataFrame(points, None if columns == 4 else IDS).to_csv(header=False))
    with pytest.raises(ValueError, match="may be coordinates or edges.*--graph-holds"):
        read_graph(path, signals(columns))
    expected = as_arrays(graph_from_coordinates(points, metric=metric)).positions
    assert_allclose(as_arrays(read_graph(path, signals(columns), holds=holds)).positions, expected)


def test_a_weighted_ring_is_no_list_of_coordinates(write):
    graph = read_graph(write("0,1,5\n1,2,6\n2,3,7\n3,0,8\n"), signals(4))
    assert as_arrays(graph).weights.tolist() == [5, 8, 6, 7]


@pytest.mark.parametrize("header", ["name\tx\ty\tz", "id\tEasting\tNorthing\tz"])
def test_electrodes_with_missing_coordinates(write, header):
    rows = "a\t0\t0\tn/a\nb\t1\t0\tn/a\nc\t0\t2\tn/a\nECG\tn/a\tn/a\tn/a\n"
    with pytest.warns(UserWarning, match="lack a coordinate and get no edges: 'ECG'"):
        graph = read_graph(write(f"{header}\n{rows}"), signals(["a", "b", "c", "ECG"]))
    assert_array_equal(as_arrays(graph).positions, [[0, 0], [1, 0], [0, 2], [np.nan] * 2])


@pytest.mark.parametrize(("top", "mark"), [("#made by hand\n#two columns\n", ""), ("", "#")])
def test_comments_without_a_space_and_names_that_look_like_them(write, top, mark):
    a, b, c = (mark + name for name in "abc")
    graph = read_graph(write(f"{top}{a} {b}\n{b} {c}\n"), signals([a, b, c]))
    assert list(graph.edges) == [(a, b), (b, c)]


def test_names_in_a_parquet_index(tmp_path):
    pytest.importorskip("pyarrow")
    table = pd.DataFrame(POINTS, NAMES[2:] + IDS[2:], ["lat", "lon"])
    table.iloc[SHUFFLE].to_parquet(path := tmp_path / "g.parquet")
    graph = read_graph(path, signals(list(table.index)))
    assert nx.utils.graphs_equal(graph, graph_from_coordinates(table, metric="haversine"))


def test_categories_lie_beside_a_shape():
    with_valve = Signals(np.zeros((9, 5)), None, None, [*"abc", "v=on", "v=off"], [], None, 2)
    assert dict(read_graph("ring", with_valve).degree) == {
        "a": 2,
        "b": 2,
        "c": 2,
        "v=on": 0,
        "v=off": 0,
    }


@pytest.mark.parametrize("header", ["a,b,c,d,name\n", "a,b,c,d,\n", ""])
def test_an_adjacency_table_may_have_its_names_last(write, header):
    text = header + "0,1,0,0,a\n1,0,1,0,b\n0,1,0,1,c\n0,0,1,0,d\n"
    graph = read_graph(write(text), signals(list("dbca")))
    assert sorted(map(sorted, graph.edges)) == [["a", "b"], ["b", "c"], ["c", "d"]]


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(note=["new", "", "old door", ""]),
        lambda table: table.replace(0, np.nan),
        lambda table: table.replace(0, np.nan).where(np.tri(4) > 0),
    ],
    ids=["notes", "no zeros", "a triangle"],
)
def test_adjacency_tables_as_people_keep_them(write, change):
    path = write(change(pd.DataFrame(ADJACENCY, NAMES, NAMES)).to_csv())
    with pytest.warns(UserWarning, match="read as no edge|'note': it is left out"):
        assert_array_equal(nx.to_numpy_array(read_graph(path, signals(NAMES))), ADJACENCY)


def test_an_adjacency_table_may_lack_its_diagonal_but_not_a_number_among_zeros(write):
    table = pd.DataFrame(ADJACENCY, NAMES, NAMES)
    graph = read_graph(write(table.mask(np.eye(4) > 0)[::-1].to_csv()), signals(NAMES))
    assert_array_equal(nx.to_numpy_array(graph), ADJACENCY)
    with pytest.raises(ValueError, match="line 2, column 'y': the cell is empty"):
        read_graph(write(table.replace(2, np.nan).to_csv()), signals(NAMES))


def test_totals_are_no_part_of_an_adjacency_table(write):
    text = pd.DataFrame(ADJACENCY, NAMES, NAMES).to_csv() + "Total,2,2.5,1,1.5\n"
    with pytest.raises(ValueError, match="is square, not 6 by 5. Has it totals"):
        read_graph(write(text), signals(NAMES))
