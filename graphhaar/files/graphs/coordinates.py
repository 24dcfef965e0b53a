"""Tables of node coordinates: x, y and z, or latitude and longitude."""

import re
from typing import Any

import networkx as nx
import numpy as np

from graphhaar.files.graphs.node_names import NodeMatcher
from graphhaar.files.sources import blaming
from graphhaar.files.tables.table import Table
from graphhaar.graphs.coordinates import graph_from_coordinates, latitude_and_longitude

_PART = r"(\d+(?:[.,]\d+)?)\s*"
_ANGLE = re.compile(rf"(-?){_PART}[°º]?\s*(?:{_PART}['′’]\s*(?:{_PART}[\"″”']*)?)?\s*([NSEW]?)")


def coordinate_columns(names: list[str]) -> tuple[list[int], str] | None:
    """The places of the coordinates among lower-case ``names``, and their metric."""
    if places := latitude_and_longitude(names):
        return places, "haversine"
    words = [re.split(r"[\W_]+", name) for name in names]
    axes = {"x", "easting"}, {"y", "northing"}, {"z"}
    x, y, z = ([i for i, name in enumerate(words) if axis.intersection(name)] for axis in axes)
    return (x + y + z[:1], "euclidean") if len(x) == len(y) == 1 else None


def read_points(
    table: Table, nodes: NodeMatcher, columns: list[int], metric: str, has_header: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The coordinates in each row, and the column of the signals that the row is about, or -1."""
    others = [column for column in range(table.width) if column not in columns]
    if metric == "haversine":
        table.parse(has_header, range(table.width))
        latitudes, longitudes = _degrees(table, columns[0], "NS"), _degrees(table, columns[1], "EW")
        points = np.column_stack([latitudes, longitudes])
    else:
        table.parse(has_header, others)
        points = table.numbers(columns, gaps=True)
        if len(columns) == 3 and np.isnan(points[:, 2]).all():  # as BIDS writes a flat layout
            points = points[:, :2]

    # A number after the coordinates, such as an altitude, names no node unless the names match.
    counts = {
        column: count
        for column in others
        if (count := nodes.count_names(table.text(column, may_be_empty=True).tolist()))
        or column < min(columns)
        or not table.is_number(table.head[0][column])
    }
    if not counts:
        return points, nodes.require_count(len(points))
    names = table.text(max(counts, key=counts.__getitem__)).tolist()
    return points, nodes.match_list(names, may_have_more=True)


def link_points(
    nodes: NodeMatcher, places: np.ndarray, points: np.ndarray, metric: str, **linking: Any
) -> nx.Graph:
    """The neighbour graph on the columns, where column ``places[i]`` lies at ``points[i]``."""
    ordered = np.full((len(nodes.labels), points.shape[1]), np.nan)
    ordered[places[places >= 0]] = points[places >= 0]
    with blaming(nodes.path):
        graph = graph_from_coordinates(ordered, metric=metric, **linking)
    return nx.relabel_nodes(graph, dict(enumerate(nodes.labels)))


def _degrees(table: Table, column: int, sides: str) -> np.ndarray:
    """Angles written as ``-3.5``, ``3.5W`` or ``3°30'00"W``; ``sides`` is "NS" or "EW"."""
    angles = table.numbers_or_nan(column)
    cells = table.text(column, may_be_empty=True).tolist()
    for row in np.flatnonzero(np.isinf(angles)).tolist():
        if match := _ANGLE.fullmatch(cells[row].upper()):
            minus, *parts, side = match.groups("0")
            degrees, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
            if side in sides and max(minutes, seconds) < 60:
                sign = -1 if minus or side == sides[1] else 1
                angles[row] = sign * (degrees + minutes / 60 + seconds / 3600)
    name, limit = ("latitude", 90) if sides == "NS" else ("longitude", 360)
    if (is_bad := np.abs(angles) > limit).any():
        row = int(is_bad.argmax())
        raise table.error(f"{cells[row]!r} is not a {name} in degrees.", row, column)
    return angles
