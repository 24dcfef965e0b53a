import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem

from graphhaar.inputs.collections.read import as_batch
from graphhaar.scattering.neighbors.maps import MAPS
from graphhaar.scattering.transforms.collections.channels import Channels
from graphhaar.scattering.transforms.collections.exact import MinMaxKernel
from graphhaar.scattering.transforms.collections.words import GraphWords
from graphhaar.views.collections import ExactWords
from tests import graph_oracle
from tests.graph_oracle import random_graph, shuffled

KINDS = nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph


def some_graphs(seed=0, count=20):
    random = np.random.default_rng(seed)
    return [random_graph(random, size) for size in random.integers(5, 15, count)]


def draw(graphs):
    return GraphWords.draw(as_batch(graphs), np.random.default_rng(0))


def channels_of(training, graph):
    channels = Channels.learn(as_batch(training))
    return dict(zip(channels.names, channels(as_batch([graph]))[1].T, strict=False))


@pytest.fixture(scope="module")
def words():
    return draw([*some_graphs(), random_graph(np.random.default_rng(0), 9, kind=nx.MultiDiGraph)])


def test_counts_and_moments_match_the_oracle(words):
    random = np.random.default_rng(1)
    graphs = [random_graph(random, size) for size in (3, 61, 1, 70, 64)]  # across tiles of 64
    counts, moments = words.pooled(as_batch(graphs))
    for row, graph in enumerate(graphs):
        signals = words.channels(as_batch([graph]))[1][:, : len(words.channels.names)]
        for _, _, edge in graph.edges(data=True):
            edge["weight"] = float(np.float32(edge["weight"] / words.channels.weighting.usual))
        by_name = graph_oracle.maps(graph, signals)
        maps = np.array([by_name[each.name] for each in MAPS])
        expected = np.stack([maps.mean(1), maps.std(1), maps.max(1), maps.min(1)], axis=1)
        assert_allclose(moments[row], expected, rtol=1e-6, atol=1e-9)

        letters = maps[words.letter_maps, :, words.letter_channels] > words.thresholds[:, None]
        expected = []
        for n_letters, n_words in words.groups:
            own, letters = np.split(letters, [n_letters * n_words])
            values = np.tensordot(2 ** np.arange(n_letters), own.reshape(n_letters, n_words, -1), 1)
            expected += [(values == value).sum(axis=1) for value in range(2**n_letters)]
        assert_array_equal(counts[row], np.concatenate(expected))


def test_a_columns_name_spells_what_it_counts(words):
    graph = some_graphs(1)[0]
    nx.set_edge_attributes(graph, words.channels.weighting.usual, "weight")
    batch, channels = as_batch([graph]), words.channels.names
    nx.set_edge_attributes(graph, 1.0, "weight")
    maps = graph_oracle.maps(graph, words.channels(batch)[1])
    names = [column.name for column in words.describe_columns()]
    assert len(set(names)) == words.n_columns
    for name, count in zip(names[::7], words.pooled(batch).counts[0, ::7], strict=True):
        holds = [
            (maps[source][:, channels.index(channel)] > float(limit)) == (side == "above")
            for source, channel, side, limit in re.findall(r" (\w+)\((\S+)\) (\w+) ([^,]+)", name)
        ]
        assert np.all(holds, axis=0).sum() == count


def test_exact_words_match_the_oracle():
    graphs, weights = some_graphs(count=8), np.array([1, 0.5, 0.25])
    batch = as_batch(graphs)
    table = ExactWords("exact", Channels.learn(batch), False, weights)(batch)
    expected = [
        [graph_oracle.min_max_of_neighborhoods(first, second, weights) for second in graphs]
        for first in graphs[:3]
    ]
    assert_allclose(MinMaxKernel()(table[:3], table), expected, rtol=1e-6)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(0, 80), st.floats(0, 30), st.sampled_from(KINDS))
def test_features_depend_on_neither_numbering_nor_company(words, seed, n_nodes, degree, kind):
    random = np.random.default_rng(seed)
    graph = random_graph(random, n_nodes, degree, kind)
    alone, among = as_batch([graph]), as_batch([*some_graphs(seed, 3), shuffled(graph, random)])
    assert_array_equal(words.pooled(alone).counts[0], words.pooled(among).counts[3])
    assert_allclose(words.pooled(alone).moments[0], words.pooled(among).moments[3], 1e-6, 1e-9)
    exact = ExactWords("exact", words.channels, True, np.ones(4))
    assert (exact(alone) != exact(among)[3:]).nnz == 0


def test_the_numbering_of_training_graphs_changes_no_word():
    graphs, random = some_graphs(), np.random.default_rng(0)
    for graph in graphs:  # enough values to be reduced to components
        nx.set_node_attributes(graph, {node: random.normal(size=30) for node in graph}, "wide")
    renumbered = [shuffled(graph, random) for graph in graphs]
    assert_array_equal(draw(graphs)(as_batch(graphs)), draw(renumbered)(as_batch(graphs)))


def test_neither_the_order_of_atoms_nor_explicit_hydrogens_change_a_word():
    spellings = ["N[C@@H](Cc1ccccc1)C(=O)O", "OC(=O)[C@@H](N)CC1=CC=CC=C1", "CC[O-]"]
    molecules = [Chem.MolFromSmiles(each) for each in spellings]
    table = draw(molecules)(as_batch(molecules))
    assert_array_equal(table[0], table[1])
    assert (table[0] != table[2]).any()
    assert_array_equal(draw(molecules)(as_batch(list(map(Chem.AddHs, molecules)))), table)


def test_arcs_both_ways_are_an_edge_and_one_way_is_not(words):
    graph = some_graphs()[0]
    both_ways, one_way = graph.to_directed(), graph.to_directed()
    one_way.remove_edge(*next(iter(graph.edges)))
    table = words(as_batch([graph, both_ways, one_way]))
    assert_array_equal(table[0], table[1])
    assert (table[0] != table[2]).any()


IDS = {
    "text, unique": ("who", lambda graph, node, random: f"n{graph}_{node}"),
    "text, in every graph": ("who", lambda graph, node, random: f"n{node}"),
    "counter": ("who", lambda graph, node, random: 15 * graph + node),
    "place in the graph": ("who", lambda graph, node, random: float(node)),
    "offset for each graph": ("who", lambda graph, node, random: 1000 * graph + node),
    "of the graph": ("who", lambda graph, node, random: graph),
    "of the graph, as text": ("who", lambda graph, node, random: f"g{graph}"),
    "sparse, but named": ("userId", lambda graph, node, random: int(random.integers(2**40))),
}


@pytest.mark.parametrize(("name", "make"), IDS.values(), ids=IDS)
def test_names_and_ids_are_no_signal(name, make):
    plain, named, random = some_graphs(), some_graphs(), np.random.default_rng(0)
    for number, graph in enumerate(named):
        for node, attributes in graph.nodes(data=True):
            attributes[name] = make(number, node, random)
        for place, (_, _, attributes) in enumerate(graph.edges(data=True)):
            attributes[name] = make(number, place, random)
    words = draw(named)
    assert words.channels.nodes.identifiers == words.channels.edges.identifiers == (name,)
    assert_array_equal(words(as_batch(named)), draw(plain)(as_batch(plain)))


SIGNALS = {
    "population": lambda node, random: int(random.integers(10**7)),
    "age": lambda node, random: int(random.integers(90)),
    "word": lambda node, random: f"w{random.integers(60)}",
    "role": lambda node, random: {0: "source", 1: "sink"}.get(node),
    "humid": lambda node, random: random.random(),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_measurements_and_marks_are_not_taken_for_ids(name):
    graphs, random = some_graphs(count=40), np.random.default_rng(0)
    for graph in graphs:
        nx.set_node_attributes(graph, {node: SIGNALS[name](node, random) for node in graph}, name)
    assert any(each.startswith(name) for each in Channels.learn(as_batch(graphs)).names)


def test_a_measurement_of_the_whole_graph_is_a_signal():
    graphs, random = some_graphs(), np.random.default_rng(0)
    for graph in graphs:
        nx.set_node_attributes(graph, int(random.integers(20, 80)), "age")
        nx.set_node_attributes(graph, "fm"[random.integers(2)], "sex")
    assert Channels.learn(as_batch(graphs)).nodes.identifiers == ()


def test_part_of_a_batch_may_have_no_edges():
    batch = as_batch([*some_graphs(count=1), nx.empty_graph(3)])
    assert Channels.learn(batch[1:]).edges.idle == ("label", "weight")


def test_every_one_of_many_categories_has_a_channel():
    graph = nx.path_graph(3000)
    nx.set_node_attributes(graph, {node: f"k{node % 300}" for node in graph}, "kind")
    lit = [values for name, values in channels_of([graph], graph).items() if "kind=" in name]
    assert len(lit) < 50
    assert_array_equal(np.sum(lit, axis=0), 1)


def test_new_categories_light_nothing_and_missing_values_are_the_mean():
    graph = nx.path_graph(2)
    graph.add_node(0, label="new", level=7, vector=(np.nan, 1e30))
    found = channels_of(some_graphs(), graph)
    assert not any(values.any() for name, values in found.items() if "=" in name)
    assert found["vector(0)"].tolist() == [0, 0]
    assert found["level"][0] > 5
    assert np.isfinite(draw(some_graphs()).pooled(as_batch([graph])).moments).all()


@pytest.mark.parametrize(("name", "heavier"), [("weight", 1), ("length_km", 0)])
def test_a_weight_is_closeness_and_a_distance_its_opposite(name, heavier):
    graph = nx.Graph([(0, 1, {name: 2.0}), (0, 2, {name: -6.0})])
    neighbors, _ = Channels.learn(as_batch([graph]))(as_batch([graph]))
    assert neighbors.weights[:2].argmax() == heavier


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": None}, "No node has the attribute 'label'"),
        ({"label": 3}, "'label' holds numbers, but held text"),
        ({"level": "3"}, "'level' holds text, but held numbers"),
        ({"vector": (1, 2, 3)}, "length 3, but of length 2 in training"),
    ],
)
def test_attributes_in_another_form_than_in_training_are_refused(words, change, message):
    graph = some_graphs()[0]
    nx.set_node_attributes(graph, dict.fromkeys(graph, change))
    with pytest.raises(ValueError, match=message):
        words.channels.read([graph])
