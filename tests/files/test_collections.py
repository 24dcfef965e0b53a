import shutil
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from rdkit import Chem

from graphhaar.datasets import read_graphs

TU = {
    "A": "1, 2\n2, 1\n2, 3\n3, 2\n5, 4\n",
    "graph_indicator": "1\n1\n1\n2\n2\n3\n",
    "graph_labels": "1\n-1\n1\n",
    "node_labels": "0\n7\n0\n7\n7\n2\n",
    "node_attributes": "0.5, 1\n1.5, 2\n2.5, 3\n3.5, 4\n4.5, 5\n5.5, 6\n",
    "edge_labels": "1\n1\n2\n2\n3\n",
}


@pytest.fixture
def write_tu(tmp_path):
    def write_set(**changes):
        (tmp_path / "TOY" / "raw").mkdir(parents=True)
        for part, text in (TU | changes).items():
            if text is not None:
                (tmp_path / "TOY" / "raw" / f"TOY_{part}.txt").write_bytes(text.encode())
        return tmp_path / "TOY"

    return write_set


@pytest.mark.parametrize("form", ["folder", "zip", "windows"])
def test_a_tu_set(write_tu, tmp_path, form):
    as_windows = {part: "\ufeff" + text.replace("\n", "\r\n") + "\r\n" for part, text in TU.items()}
    path = write_tu(**as_windows if form == "windows" else {})
    if form == "zip":
        path = shutil.make_archive(tmp_path / "toy", "zip", tmp_path, "TOY")
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("__MACOSX/TOY/._TOY_A.txt", "\0")
    graphs, labels = read_graphs(path)
    assert labels.tolist() == [1, -1, 1]
    edges = [list(graph.edges(data="label")) for graph in graphs]
    assert edges == [[(0, 1, "1"), (1, 2, "2")], [(0, 1, "3")], []]
    assert graphs[1].nodes[1] == {"label": "7", "values": (4.5, 5.0)}
    assert list(map(len, graphs)) == [3, 2, 1]


@pytest.mark.parametrize("title", ["Toy\n", "Toy set, version 2\n\n", "Toy set\nExported today\n"])
def test_a_tu_set_under_titles(write_tu, title):
    with pytest.warns(UserWarning, match="title"):
        graphs, labels = read_graphs(write_tu(**{part: title + TU[part] for part in TU}))
    assert (labels.tolist(), list(map(len, graphs))) == ([1, -1, 1], [3, 2, 1])


def test_a_tu_set_of_targets_and_one_without_answers(write_tu):
    path = write_tu(graph_labels=None, graph_attributes="0.5\n2\n-1\n")
    assert read_graphs(path).labels.tolist() == [0.5, 2, -1]
    (path / "raw" / "TOY_graph_attributes.txt").unlink()
    assert read_graphs(path).labels is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": "1, 2\n0, 1\n"}, r"TOY_A.txt, line 2: a node's number .* from 1 to 6"),
        ({"A": "1, 2\n3, 4\n"}, "line 2: the edge joins nodes of two different graphs"),
        ({"A": "1, 2, 3\n"}, "must hold 2 number"),
        ({"graph_indicator": None}, "lacks a file whose name ends in _graph_indicator.txt"),
        ({"node_labels": "1\n2\n"}, "node_labels.txt: it has 2 lines, but the set has 6 nodes"),
        ({"graph_labels": "1\n2\n"}, "it has 2 lines, but the set has 3 graphs"),
        ({"more_A": "1, 2\n"}, "2 sets of graphs"),
    ],
)
def test_a_bad_tu_set_names_the_cause(write_tu, change, message):
    with pytest.raises(ValueError, match=message):
        read_graphs(write_tu(**change))


@pytest.fixture
def folder(tmp_path):
    for size in 2, 3, 10:
        graph = nx.path_graph(size)
        graph.graph["node_default"] = {"kind": "plain"}
        graph.add_node(0, kind="first", mass=1.5)
        nx.set_edge_attributes(graph, "12.5", "length")
        nx.write_graphml(graph, tmp_path / f"g{size}.graphml")
    return tmp_path


@pytest.mark.parametrize(
    "table",
    [
        "file,y\ng10.graphml,b\ng2.graphml,a\ng3.graphml,a\n",
        "y;name\nb;G10\na;g2\na;g3\n",
        "data\\g10.graphml\tb\ndata/g2.graphml\ta\ng3\ta\n",
    ],
)
def test_graphml_files_are_matched_with_rows_by_name(folder, table):
    (folder / "labels.csv").write_text(table)
    (folder / "README.txt").write_text("Three paths.")
    found = read_graphs(folder)
    assert list(map(len, found.X)) == [10, 2, 3]
    assert found.labels.tolist() == ["b", "a", "a"]
    assert found.names == ["g10.graphml", "g2.graphml", "g3.graphml"]


def test_graphml_without_a_table_keeps_types_and_defaults(folder):
    graphs, labels = read_graphs(folder)
    assert list(map(len, graphs)) == [2, 3, 10]
    assert labels is None
    assert list(graphs[0].nodes.values()) == [{"kind": "first", "mass": 1.5}, {"kind": "plain"}]
    assert graphs[0].edges["0", "1"] == {"length": 12.5}


def test_a_graphml_file_without_a_row_is_left_out(folder):
    (folder / "labels.csv").write_text("file,size,day\ng2,2,mon\ng3,3,tue\n")
    with pytest.warns(UserWarning, match="no row for 'g10.graphml'"):
        found = read_graphs(folder, group="day", targets=["size"])
    assert (found.labels.tolist(), found.groups.tolist()) == ([2.0, 3.0], ["mon", "tue"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("y.csv", "file,y\ng2,a\ng4,b\n", "line 3, column 'file': .* no GraphML file 'g4'"),
        ("y.csv", "file,y\ng2,a\ng2.graphml,b\n", "two rows name the file 'g2.graphml'"),
        ("y.csv", "y\na\nb\na\n", "no column names the GraphML files"),
        ("g4.graphml", "<graphml><graph>", "g4.graphml: the file is cut, damaged"),
    ],
)
def test_a_bad_graphml_folder_names_the_cause(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        read_graphs(folder)


def spelled(molecules):
    return [Chem.MolToSmiles(each) for each in molecules]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("smiles,y\nCCO,0.5\nC#N,1.5\n[Na+],2\n", {}),
        ("CCO 0.5\nC#N 1.5\n[Na+] 2\n", {}),
        ("name;Structure;y\nethanol;CCO;0,5\nx;C#N;1,5\nsodium;[Na+];2\n", {"targets": ["y"]}),
        ("solvent,SMILES,y\nO,CCO,0.5\nO,C#N,1.5\nCO,[Na+],2\n", {"targets": [-1]}),
        ("a,b,y\nO,CCO,0.5\nO,C#N,1.5\nCO,[Na+],2\n", {"targets": ["y"], "smiles": "b"}),
    ],
)
def test_a_table_of_smiles(write, text, options):
    molecules, targets = read_graphs(write(text), **options)
    assert spelled(molecules) == ["CCO", "C#N", "[Na+]"]
    assert_array_equal(targets, [0.5, 1.5, 2])


def test_smiles_in_a_workbook_beside_labels_that_are_smiles_too(tmp_path):
    table = pd.DataFrame({"compound": ["CCO", "CN", "CCC"], "y": ["P", "N", "P"], "note": 1})
    table.to_excel(tmp_path / "table.xlsx", index=False)
    molecules, labels = read_graphs(tmp_path / "table.xlsx", "y")
    assert (spelled(molecules), labels.tolist()) == (["CCO", "CN", "CCC"], ["P", "N", "P"])


@pytest.mark.parametrize("cell", ["C1CC", "", "C CO", "CC–O"])
def test_rows_without_a_molecule_or_a_label_are_left_out(write, cell):
    path = write(f"smiles,y\nCCO,a\n{cell},b\nCC,\nCN,b\n")
    with pytest.warns(UserWarning, match="left out") as caught:
        found = read_graphs(path, "y")
    assert "line 3, column 'smiles'" in str(caught[0].message)
    assert "1 sample(s) have no label" in str(caught[1].message)
    assert (found.names, found.labels.tolist()) == (["CCO", "CN"], ["a", "b"])


def test_a_column_of_ids_is_not_taken_for_labels(write):
    assert read_graphs(write("smiles,id\nCCO,1\nCC,2\nCN,3\n")).labels is None
    assert np.shape(read_graphs(write("CCO\nCC\nCN\n")).X) == (3,)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,b\nCC,CO\nCN,CS\n", "'a', 'b'.*--smiles"), ("a,b\n1,2\n3,4\n", "none seem to")],
)
def test_a_table_without_one_column_of_smiles_asks(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_graphs(write(text))


def test_a_column_of_smiles_that_is_not_there(write):
    with pytest.raises(ValueError, match="nothing is named 'structure'"):
        read_graphs(write("smiles,y\nCC,a\nCN,b\n"), smiles="structure")
