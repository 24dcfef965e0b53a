import numpy as np
import pytest
from numpy.testing import assert_allclose

from graphhaar.datasets import Signals, read_graph
from graphhaar.graphs import as_arrays

pytestmark = pytest.mark.filterwarnings("error")

SIGNALS = Signals(np.zeros((9, 3)), None, None, list("abc"), [])
NODES = '<node id="c"/><node id="a"/><node id="b"/>'


@pytest.fixture
def read(write):
    def read_path(keys="", nodes=NODES, ids="abc", values=("", "")):
        data = [f'<data key="k">{value}</data>' if value else "" for value in values]
        edges = [f'<edge source="{ids[i]}" target="{ids[i + 1]}">{data[i]}</edge>' for i in (0, 1)]
        text = (
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="urn:yed">'
            f"{keys}<graph>{nodes}{''.join(edges)}</graph></graphml>"
        )
        graph = as_arrays(read_graph(write(text, "g.graphml"), SIGNALS))
        assert graph.edges.tolist() == [[0, 1], [1, 2]]
        return graph

    return read_path


@pytest.mark.parametrize(
    ("name", "default", "values", "weights"),
    [
        ("weight", "<default>10</default>", ("", "2"), [10, 2]),
        ("Weight", "<default/>", ("9", "1"), [9, 1]),
        ("length", "", ("10", "30"), [1 / 1.5, 1 / 2.5]),
        ("lanes", "", ("2", "3"), [1, 1]),
    ],
)
def test_numbers_on_edges(read, name, default, values, weights):
    key = f'<key id="k" for="edge" attr.name="{name}" attr.type="string">{default}</key>'
    assert_allclose(read(key, values=values).weights, weights)


def test_attributes_that_are_not_needed_do_no_harm(read):
    keys = '<key id="n" for="node"/><key id="t" attr.name="tags" attr.type="vector_float"/>'
    nodes = NODES.replace('"c"/>', '"c"><data key="t">1, 2</data></node>')
    assert read(keys, nodes).nodes == list("abc")


def test_nodes_numbered_from_n0(read):
    nodes = '<node id="n2"/><node id="n0"/><node id="n1"/>'
    assert read(nodes=nodes, ids=["n0", "n1", "n2"]).nodes == list("abc")


def test_a_group_drawn_in_yed_is_no_node(read):
    a, b, c = (
        f'<node id="{number}"><data key="g"><y:NodeLabel>{name}</y:NodeLabel></data></node>'
        for number, name in zip("735", "abc", strict=True)
    )
    assert read(nodes=f'{c}<node id="0"><graph>{a}{b}</graph></node>', ids="735").n_nodes == 3


def test_degrees_from_osmnx_keep_their_proportions(read):
    keys = "".join(f'<key id="{name}" attr.name="{name}"/>' for name in ("crs", "x", "y"))
    nodes = '<data key="crs">epsg:4326</data>' + "".join(
        f'<node id="{name}"><data key="x">{x}</data><data key="y">{y}</data></node>'
        for name, x, y in [("a", 10, 60), ("b", 10.02, 60), ("c", 10.02, 60.01)]
    )
    sides = np.diff(read(keys, nodes).positions, axis=0)
    assert_allclose(sides, 0.01 * np.eye(2), atol=1e-5)
