import configparser
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphhaar as gh
from tests.matching.cost_families import EDGE_COSTS, GRAPHS, sparse_costs

CALLS = [
    ("max_weight_matching", {}),
    ("max_weight_matching", {"maxcardinality": True}),
    ("min_weight_matching", {}),
]
each_call = pytest.mark.parametrize(("name", "options"), CALLS)


def assert_as_good_as_networkx(graph, name, options, tolerance=0):
    ours, theirs = (getattr(module, name)(graph, **options) for module in (gh, nx))
    assert isinstance(ours, set)
    assert nx.is_matching(graph, ours)
    totals = [sum(graph.edges[pair]["weight"] for pair in pairs) for pairs in (ours, theirs)]
    assert abs(totals[0] - totals[1]) <= tolerance
    if options or name.startswith("min"):
        assert len(ours) == len(theirs)


def graphs_with(weights):
    nodes = st.sampled_from([0, 1, 2, 3, "a", "b", "c", (0, 1), 2.5, frozenset()])
    edges = st.lists(st.tuples(nodes, nodes, st.fixed_dictionaries({"weight": weights})))
    return edges.map(nx.Graph)


@each_call
@settings(max_examples=60, deadline=None, derandomize=True)
@given(graph=graphs_with(st.integers(-4, 9)))
def test_small_graphs_equal_networkx(name, options, graph):
    assert_as_good_as_networkx(graph, name, options)


@each_call
@pytest.mark.parametrize("offsets", [[2**60], [0, 2**49], [0, 2**60, -(10**30)]])
@settings(max_examples=15, deadline=None, derandomize=True)
@given(data=st.data())
def test_integers_of_any_size_are_exact(name, options, offsets, data):
    weights = st.tuples(st.sampled_from(offsets), st.integers(0, 9)).map(sum)
    assert_as_good_as_networkx(data.draw(graphs_with(weights)), name, options)


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("costs", EDGE_COSTS)
def test_the_heaviest_matching_of_any_size_equals_networkx(kind, costs):
    matrix = sparse_costs(kind, costs, 120, np.random.default_rng(2))
    matrix.data -= 0.3 * matrix.data.mean()
    assert_as_good_as_networkx(nx.Graph(matrix), "max_weight_matching", {}, 1e-9)


def test_an_infinite_weight_forbids_a_pair_or_is_named():
    graph = nx.Graph([("a", "b", {"gain": -np.inf}), ("b", "c", {"gain": -1})])
    assert gh.max_weight_matching(graph, True, "gain") == {("b", "c")}
    with pytest.raises(ValueError, match=r"\('a', 'b'\) has weight -inf"):
        gh.min_weight_matching(graph, "gain")


@pytest.mark.parametrize("function", [gh.max_weight_matching, gh.min_weight_matching])
def test_other_kinds_of_graph_are_refused_as_in_networkx(function):
    for graph in nx.DiGraph(), nx.MultiGraph():
        with pytest.raises(nx.NetworkXNotImplemented):
            function(graph)
    with pytest.raises(TypeError, match="match takes arrays"):
        function(np.ones((2, 2)))


@pytest.fixture
def run_registered(tmp_path):
    """Run Python with the entry points of setup.cfg, whether or not graphhaar is installed."""
    root, setup = Path(__file__).parents[2], configparser.ConfigParser()
    setup.read(root / "setup.cfg")
    (folder := tmp_path / "graphhaar-0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: graphhaar\nVersion: 0\n")
    groups = setup["options.entry_points"].items()
    (folder / "entry_points.txt").write_text("".join(f"[{name}]{rows}\n" for name, rows in groups))

    def run(*arguments, **variables):
        variables["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(root)])
        command, environment = [sys.executable, *arguments], os.environ | variables
        done = subprocess.run(
            command, env=environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_backend_loads_only_when_asked_and_sees_edits(run_registered):
    script = """
import sys, networkx as nx
assert not {"numba", "graphhaar.matching"} & set(sys.modules)
assert "graphhaar" in nx.max_weight_matching.backends
G = nx.path_graph("abc")
for edge in "ab", "bc":
    G[edge[0]][edge[1]]["weight"] = ord(edge[0])
    print(nx.max_weight_matching(G, backend="graphhaar"))
print(nx.min_weight_matching(G, backend="graphhaar"), "graphhaar.matching" in sys.modules)
"""
    lines = run_registered("-W", "error::UserWarning", "-c", script).splitlines()
    assert lines == ["{('a', 'b')}", "{('b', 'c')}", "{('a', 'b')} True"]


def test_networkxs_own_tests_pass_on_the_backend(run_registered):
    script = """
import sys, pytest
from graphhaar.matching import by_name
calls, solve = [], by_name._match_by_name
by_name._match_by_name = lambda *given, **more: calls.append(1) or solve(*given, **more)
tests = "networkx.algorithms.tests.test_matching"
code = pytest.main(["-q", "-p", "no:cacheprovider", "--noconftest", "--pyargs", tests])
print(len(calls))
sys.exit(code)
"""
    variables = {"NETWORKX_BACKEND_PRIORITY": "graphhaar", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert int(run_registered("-c", script, **variables).split()[-1]) >= 30
