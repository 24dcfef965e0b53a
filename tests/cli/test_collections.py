import io
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphhaar as gh


@pytest.fixture
def molecules(tmp_path):
    rows = [
        ("C" * carbons + tail, "alcohol" if tail.endswith("O") else "other", carbons + 0.5)
        for carbons, tail in product(range(1, 8), ["O", "(C)O", "N", "OC"])
    ]
    table = pd.DataFrame(rows, columns=["SMILES", "kind", "size"])
    table.to_csv(tmp_path / "molecules.csv", index=False)
    return table


def test_from_smiles_to_a_table_of_answers(run, molecules, tmp_path):
    fit = run("fit molecules.csv --label kind --folds 2 -o model.npz --plot atoms.png")
    assert fit.status == 0
    assert "element (categories)" in fit.out
    assert "plain ridge" in fit.out
    assert "not from 'size'" in fit.err
    assert (tmp_path / "atoms.png").stat().st_size > 10_000

    (tmp_path / "new.csv").write_text("name,structure\na,CCCCCCCCO\nb,C1CC\nc,CCCCCCCCN\n")
    plain = run("predict model.npz new.csv")
    assert plain.out == "alcohol\n\nother\n"
    assert "line 3, column 'structure': 'C1CC' is no SMILES" in plain.err
    table = pd.read_csv(io.StringIO(run("predict model.npz new.csv --probabilities").out))
    assert table.columns.tolist() == ["name", "structure", "prediction", "P(alcohol)", "P(other)"]
    assert table["P(alcohol)"][0] > 0.5 > table["P(alcohol)"][2]


def test_targets_of_molecules(run, molecules):
    assert run("fit molecules.csv --target size --no-validation -o model.npz").err == ""
    answers = np.array(run("predict model.npz molecules.csv").out.split(), float)
    assert np.abs(answers - molecules["size"]).mean() < 0.3


@pytest.mark.parametrize(
    "options", ["--label kind --ignore SMILES", "--label SMILES --ignore kind"]
)
def test_smiles_that_have_another_role_are_no_input(run, molecules, tmp_path, options):
    pd.concat([molecules] * 2).to_csv(tmp_path / "twice.csv", index=False)
    assert "samples of 1 node" in run(f"fit twice.csv {options} --no-validation -o model.npz").out


def test_a_folder_of_graphml_and_a_tu_set(run, tmp_path):
    (tmp_path / "nets").mkdir()
    rows = ["file,shape"]
    for size, make in product(range(4, 14), (nx.path_graph, nx.cycle_graph)):
        nx.write_graphml(make(size), tmp_path / "nets" / f"{make.__name__}{size}.graphml")
        rows.append(f"{make.__name__}{size},{make.__name__[:-6]}")
    (tmp_path / "nets" / "labels.csv").write_text("\n".join(rows))
    assert run("fit nets --no-validation -o model.npz --plot nodes.png").status == 0
    table = run("predict model.npz nets --table").out.splitlines()
    assert table[:2] == ["graph,prediction", "cycle_graph4.graphml,cycle"]

    (tmp_path / "tu").mkdir()
    (tmp_path / "tu" / "X_A.txt").write_text("1,2\n2,3\n3,4\n5,6\n6,7\n7,8\n8,5\n")
    (tmp_path / "tu" / "X_graph_indicator.txt").write_text("1\n" * 4 + "2\n" * 4)
    assert run("predict model.npz tu").out == "path\ncycle\n"
    assert "it has no labels" in run("fit tu -o other.npz").err
    assert "so no --graph" in run("fit nets --graph ring -o other.npz").err


def test_a_model_saved_from_python(run, molecules, tmp_path):
    graphs = gh.datasets.read_graphs(tmp_path / "molecules.csv", "kind")
    gh.save(gh.HaarScatteringClassifier().fit(*graphs), tmp_path / "model.npz")
    assert run("predict model.npz molecules.csv").out.split() == molecules["kind"].tolist()
