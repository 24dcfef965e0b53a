"""Graphs from the coordinates of their nodes: in space, on the globe, or on a mesh."""

import re
from collections.abc import Iterable
from typing import Any

import networkx as nx
import numpy as np

from graphhaar.graphs.convert import as_arrays
from graphhaar.graphs.meshes import checked_mesh, is_mesh
from graphhaar.graphs.neighbors import check_radius, chord, nearby_pairs
from graphhaar.graphs.weights import closeness

# A map of everything within this angle of its centre stretches no distance by more than 21%.
WIDEST_REGION = np.radians(60)


def graph_from_coordinates(
    points: Any, n_neighbors: int = 8, radius: float | None = None, metric: str = "euclidean"
) -> nx.Graph:
    """Link nearby points into a graph whose nodes have a ``"pos"``.

    An edge of length ``d`` has the weight ``1 / (1 + d / s)``, where ``s`` is the median length.

    Parameters
    ----------
    points : array or DataFrame of shape (n_nodes, n_dimensions)
        A DataFrame's index labels the nodes. A row with a NaN is a node without edges or position.
    n_neighbors : int, default=8
        Two points are linked when either is among the other's ``n_neighbors`` nearest.
    radius : float, optional
        Link the points within this distance instead. For ``"haversine"`` it is in degrees of arc,
        each 111.2 km on Earth.
    metric : {"euclidean", "haversine"}, default="euclidean"
        ``"haversine"`` reads latitude and longitude in degrees: in that order, or by name from a
        DataFrame. For points within 60 degrees of their centre, ``"pos"`` is then (east, north) on
        an azimuthal equidistant map, in degrees of arc; for a wider spread it is a unit vector.

    Examples
    --------
    >>> cities = [(48.86, 2.35), (51.51, -0.13), (52.52, 13.40), (52.23, 21.01)]
    >>> list(graph_from_coordinates(cities, n_neighbors=1, metric="haversine").edges)
    [(0, 1), (2, 3)]
    """
    if metric not in ("euclidean", "haversine"):
        raise ValueError(f"metric must be 'euclidean' or 'haversine', got {metric!r}.")
    check_radius(radius)
    nodes, points = _labelled_points(points, metric)
    placed = np.flatnonzero(~np.isnan(points).any(axis=1))
    if not placed.size:
        raise ValueError("points holds no complete row of coordinates.")
    points = positions = points[placed]
    if metric == "haversine":
        points = _unit_vectors(points)
        positions = _on_map_if_regional(points)
        radius = radius and chord(np.radians(radius))
    pairs = nearby_pairs(points, n_neighbors, radius)
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    if metric == "haversine":
        lengths = 2 * np.arcsin(np.minimum(lengths / 2, 1))

    graph = nx.Graph()
    graph.add_nodes_from(nodes)
    labels = [nodes[index] for index in placed.tolist()]
    for label, position in zip(labels, positions.tolist(), strict=True):
        graph.nodes[label]["pos"] = tuple(position)
    for first, second, weight in zip(*pairs.T.tolist(), closeness(lengths).tolist(), strict=True):
        graph.add_edge(labels[first], labels[second], weight=weight)
    return graph


def graph_from_mesh(mesh: Any, faces: Any = None) -> nx.Graph:
    """Return the graph of a mesh: a node with a ``"pos"`` for each vertex, and the faces' sides.

    Estimators and plots also take a mesh as it is, which is quicker for a large one.

    Parameters
    ----------
    mesh : mesh of nilearn or trimesh, or array of shape (n_vertices, 2 or 3)
        Of two hemispheres, the left one's vertices come first.
    faces : array of shape (n_faces, n_corners), optional
        With an array of vertices: the numbers, from 0, of each face's vertices, in order round it.

    Examples
    --------
    >>> square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    >>> list(graph_from_mesh(square, [(0, 1, 2), (0, 2, 3)]).edges)
    [(0, 1), (0, 2), (0, 3), (1, 2), (2, 3)]
    """
    if faces is None and not is_mesh(mesh):
        raise ValueError(
            "Pass a mesh of nilearn or trimesh, or both vertices and faces; got only a "
            f"{type(mesh).__name__}. For a file, use read_graph."
        )
    arrays, graph = as_arrays(mesh if faces is None else checked_mesh(mesh, faces)), nx.Graph()
    positions = np.asarray(arrays.positions).tolist()
    graph.add_nodes_from((node, {"pos": tuple(place)}) for node, place in enumerate(positions))
    graph.add_edges_from(arrays.edges.tolist())
    return graph


def latitude_and_longitude(names: Iterable[Any]) -> list[int] | None:
    """The places of the columns whose names say latitude and longitude, if there are both."""
    words = [re.split(r"[^a-z]+", str(name).lower()) for name in names]
    places = [
        [place for place, name in enumerate(words) if spellings.intersection(name)]
        for spellings in ({"lat", "latitude"}, {"lon", "lng", "long", "longitude"})
    ]
    return places[0] + places[1] if len(places[0]) == len(places[1]) == 1 else None


def _labelled_points(points: Any, metric: str) -> tuple[list[Any], np.ndarray]:
    nodes = None
    if hasattr(points, "iloc"):
        if not points.index.is_unique:
            repeated = points.index[points.index.duplicated()].tolist()[0]
            raise ValueError(f"The index of points names node {repeated!r} twice.")
        nodes = points.index.tolist()
        names = getattr(points, "columns", [])
        if metric == "haversine" and (places := latitude_and_longitude(names)):
            points = points.iloc[:, places]
    try:
        points = np.asarray(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"points must be a table of numbers: {error}") from None
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2 or not points.size:
        raise ValueError(f"points must have shape (n_nodes, n_dimensions), got {points.shape}.")
    if np.isinf(points).any():
        raise ValueError(f"Row {np.isinf(points).any(axis=1).argmax()} of points is infinite.")
    return nodes or list(range(len(points))), points


def _unit_vectors(degrees: np.ndarray) -> np.ndarray:
    if degrees.shape[1] != 2:
        raise ValueError(
            f"metric='haversine' takes latitude and longitude, got {degrees.shape[1]} columns."
        )
    if (is_wrong := (np.abs(degrees) > (90, 360)).any(axis=1)).any():
        raise ValueError(
            f"{tuple(degrees[is_wrong][0].tolist())} is not a latitude and a longitude, "
            "in that order and in degrees."
        )
    latitude, longitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _on_map_if_regional(vectors: np.ndarray) -> np.ndarray:
    x, y, z = vectors.sum(axis=0)
    latitude, longitude = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
    centre, east = _unit_vectors(np.array([[latitude, longitude], [0, longitude + 90]]))
    tangent = vectors @ np.column_stack([east, np.cross(centre, east)])
    angles = np.arctan2(np.linalg.norm(tangent, axis=1), vectors @ centre)
    if angles.max() > WIDEST_REGION:
        return vectors
    return np.degrees(tangent / np.sinc(angles / np.pi)[:, None])
