import enum
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from rdkit import Chem

from graphhaar.inputs.collections.read import as_batch, holds_graphs
from tests.graph_oracle import random_graph


def contents(batch):
    arrays = [batch.node_starts, batch.arc_starts, batch.targets]
    for attributes in batch.node_attributes, batch.arc_attributes:
        for each in attributes.values():
            arrays += [part for part in (each.keys, each.values) if part is not None]
    return [each.tolist() for each in arrays]


def attribute_of(entries):
    graph = nx.Graph()
    graph.add_nodes_from((node, {"a": entry}) for node, entry in enumerate(entries))
    return as_batch([graph]).node_attributes["a"]


@pytest.fixture
def graphs():
    random = np.random.default_rng(0)
    kinds = nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph
    return [random_graph(random, size, kind=kind) for size in (6, 0, 9) for kind in kinds]


@pytest.mark.parametrize("rows", [slice(2, 10), np.array([9, 4, 0, 9]), np.arange(12) % 3 == 0])
def test_a_part_of_a_batch_is_the_batch_of_that_part(graphs, rows):
    part = [graphs[row] for row in np.arange(12)[rows]]
    assert contents(as_batch(graphs)[rows]) == contents(as_batch(part))


def test_removing_nodes_is_as_in_networkx(graphs):
    batch = as_batch(graphs)
    is_removed = np.concatenate([np.arange(len(graph)) == 2 for graph in graphs])
    for graph in graphs:
        graph.remove_nodes_from([2])
    assert contents(batch.without(is_removed)) == contents(as_batch(graphs))


def test_every_arc_is_read_and_the_graphs_are_unchanged(graphs):
    before = pickle.dumps([(list(g.nodes(data=True)), list(g.edges(data=True))) for g in graphs])
    for graph in graphs:
        batch = as_batch([graph])
        arcs = sorted(zip(batch.sources.tolist(), batch.targets.tolist(), strict=True))
        assert arcs == sorted(graph.to_directed().edges())
    after = pickle.dumps([(list(g.nodes(data=True)), list(g.edges(data=True))) for g in graphs])
    assert before == after


def test_a_view_of_a_graph_shows_only_its_own_nodes_and_edges(graphs):
    view = graphs[8].subgraph(range(1, 8))
    batch, nodes = as_batch([view]), np.array(list(view))
    arcs = zip(nodes[batch.sources].tolist(), nodes[batch.targets].tolist(), strict=True)
    assert sorted(arcs) == sorted(view.to_directed().edges)
    levels = [level for _, level in view.nodes(data="level")]
    assert batch.node_attributes["level"].values.ravel().tolist() == levels


def test_text_and_booleans_are_categories_and_numbers_are_values():
    shade = enum.Enum("Shade", "DARK").DARK
    found = attribute_of(["C", True, np.True_, shade, 1, 2.5, None, np.nan, "", pd.NA, {"x": 1}])
    texts = [found.texts.get(key) for key in found.keys.tolist()]
    assert texts == ["C", "True", "True", "Shade.DARK"] + [None] * 7
    assert_array_equal(found.values[:, 0], [np.nan] * 4 + [1, 2.5] + [np.nan] * 5)


def test_vectors_of_any_type_are_values():
    found = attribute_of([(1, 2), [3, 4], np.array([[5], [6]]), None, np.nan])
    assert_array_equal(found.values, [[1, 2], [3, 4], [5, 6], [np.nan] * 2, [np.nan] * 2])


@pytest.mark.parametrize(
    ("entries", "message"),
    [([(1, 2), (1, 2, 3)], "'a' holds vectors of length 2 and"), ([1, np.inf], "'a' holds inf")],
)
def test_values_that_cannot_be_used_name_their_attribute(entries, message):
    with pytest.raises(ValueError, match=message):
        attribute_of(entries)


@pytest.mark.parametrize("hold", [list, tuple, pd.Series, lambda X: np.fromiter(X, object)])
def test_any_sequence_may_hold_the_graphs(graphs, hold):
    assert contents(as_batch(hold(graphs))) == contents(as_batch(graphs))


@pytest.mark.parametrize("X", [np.eye(3), [[1, 2]], pd.DataFrame({"a": [1]}), [], "CC", None])
def test_other_input_holds_no_graphs(X):
    assert not holds_graphs(X)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (nx.path_graph(3), "X is one graph"),
        ([nx.path_graph(3), np.eye(3)], "Sample 1 of X is of type ndarray"),
        ([None, Chem.MolFromSmiles("C")], "Sample 0 of X is None.*SMILES"),
        ([Chem.MolFromSmiles("C"), nx.path_graph(3)], "Sample 1 .* not an RDKit molecule"),
        ({"a": nx.path_graph(3)}, "must be a list.*got dict"),
        ([Chem.MolFromSmiles("C(C)(C)(C)(C)C", sanitize=False)], "molecule 0: .*valence"),
    ],
)
def test_what_is_not_a_list_of_graphs_is_named(X, message):
    with pytest.raises(ValueError, match=message):
        as_batch(X)


def test_atoms_are_nodes_and_bonds_are_edges():
    molecules = [Chem.MolFromSmiles(each) for each in ("CC=O", "", "[Na+]")]
    batch = as_batch(molecules)
    assert batch.sizes.tolist() == [3, 0, 1]
    elements, bonds = batch.node_attributes["element"], batch.arc_attributes["bond"]
    assert [elements.texts[key] for key in elements.keys.tolist()] == ["C", "C", "O", "Na"]
    assert batch.node_attributes["hydrogens"].values.ravel().tolist() == [3, 1, 0, 0]
    arcs = zip(batch.sources, batch.targets, map(bonds.texts.get, bonds.keys.tolist()), strict=True)
    assert list(arcs) == [(0, 1, "SINGLE"), (1, 0, "SINGLE"), (1, 2, "DOUBLE"), (2, 1, "DOUBLE")]
