"""GraphML from networkx, igraph, Gephi, OSMnx and yEd.

networkx's reader refuses a file for attributes that we never need, so this one takes only text.
"""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import networkx as nx
import numpy as np

from graphhaar.files.graphs.coordinates import coordinate_columns, link_points
from graphhaar.files.graphs.node_names import NodeMatcher
from graphhaar.files.sources import FilePath, file_error, opened
from graphhaar.files.tables.cells import as_number
from graphhaar.graphs.weights import Meaning


def read_graphml(path: FilePath, nodes: NodeMatcher, meaning: Meaning | None) -> nx.Graph:
    graph = _parse(path)
    # igraph, Gephi and yEd number the nodes, as 0 or n0, and keep any names in an attribute.
    namings = [[str(name) for _, name in graph.nodes(data=key)] for key in ("name", "label")]
    names = max(list(graph), *namings, key=nodes.count_names)
    if not nodes.count_names(names) and all(name[1:].isdecimal() for name in names):
        is_unnamed = all(set(naming) == {"None"} for naming in namings) or not nodes.names
        names = [name.removeprefix("n") for name in names] if is_unnamed else names
    places = nodes.match_list(names)
    result = nodes.graph_like(graph, places, meaning)

    keys = sorted({key for _, attributes in graph.nodes(data=True) for key in attributes})
    if coordinates := coordinate_columns(keys):
        columns, metric = coordinates
        if metric == "euclidean" and re.search("4326|longlat", graph.graph["crs"]):
            columns, metric = columns[1::-1], "haversine"
        cells = [[graph.nodes[node].get(keys[i], "") for i in columns] for node in graph]
        points = np.array([[as_number(cell) for cell in row] for row in cells])
        placed = link_points(nodes, places, points, metric, n_neighbors=1)
        nx.set_node_attributes(result, nx.get_node_attributes(placed, "pos"), "pos")
    return result


def _parse(path: FilePath) -> nx.MultiGraph:
    """The graph with its attributes as text; those of nodes are named in lower case."""
    with opened(path) as file:
        content = file.getvalue()
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise file_error(path, f"this is not valid GraphML: {error}.") from None
    if len(tops := root.findall("{*}graph")) != 1:
        raise file_error(path, f"a GraphML file must hold one graph, not {len(tops)}.")
    keys = root.findall("{*}key")
    name_of = {key.get("id"): key.get("attr.name", key.get("id", "")) for key in keys}
    defaults = {
        kind: {
            name_of[key.get("id")]: key.findtext("{*}default", "").strip()
            for key in keys
            if key.get("for", "all") in (kind, "all")
        }
        for kind in ("graph", "node", "edge")
    }

    def attributes(element: Element, kind: str) -> dict[str, str]:
        own = {
            name_of.get(data.get("key"), data.get("key", "")): (data.text or "").strip()
            for data in element.iterfind("{*}data")
        }
        return {name: text for name, text in (defaults[kind] | own).items() if text}

    graph = nx.MultiGraph(crs=attributes(tops[0], "graph").get("crs", ""))
    for node in root.iterfind(".//{*}node"):
        if node.find("{*}graph") is None:  # a node that holds a graph is a frame around others
            named = {name.lower(): text for name, text in attributes(node, "node").items()}
            graph.add_nodes_from([(node.get("id", ""), _drawn_by_yed(node) | named)])
    for edge in root.iterfind(".//{*}edge"):
        ends = edge.get("source", ""), edge.get("target", "")
        graph.add_edges_from([(*ends, attributes(edge, "edge"))])
    return graph


def _drawn_by_yed(node: Element) -> dict[str, str]:
    label, box = node.findtext(".//{*}NodeLabel", "").strip(), node.find(".//{*}Geometry")
    position = {} if box is None else {axis: box.get(axis, "") for axis in "xy"}
    return position | ({"label": label} if label else {})
