"""Ring, path, grid and sphere: networkx graphs on the nodes 0..n-1, each with a ``"pos"``.

Each is empty when called with no arguments, which is how networkx starts a copy or a subgraph.
"""

import networkx as nx
import numpy as np

from graphhaar.graphs.neighbors import checked_count, chord, nearby_pairs


class Ring(nx.Graph):
    """A cycle whose node ``i`` lies on the unit circle at the angle ``2 pi i / n_nodes``.

    Examples
    --------
    >>> sorted(Ring(64)[0])
    [1, 63]
    """

    def __init__(self, n_nodes: int = 0) -> None:
        super().__init__()
        nodes = np.arange(checked_count("n_nodes", n_nodes, least=0))
        angles = np.linspace(0, 2 * np.pi, n_nodes, endpoint=False)
        edges = np.column_stack([nodes, np.roll(nodes, -1)]) if n_nodes > 1 else np.empty((0, 2))
        _fill(self, np.column_stack([np.cos(angles), np.sin(angles)]), edges)


class Path(nx.Graph):
    """A chain whose node ``i`` lies at ``(i, 0)``: the graph of a time series.

    Examples
    --------
    >>> list(Path(3).edges)
    [(0, 1), (1, 2)]
    """

    def __init__(self, n_nodes: int = 0) -> None:
        super().__init__()
        nodes = np.arange(checked_count("n_nodes", n_nodes, least=0))
        positions = np.column_stack([nodes, np.zeros(n_nodes)])
        _fill(self, positions, np.column_stack([nodes[:-1], nodes[1:]]))


class Grid(nx.Graph):
    """The pixels of an image: node ``r * columns + c`` lies at ``(c, -r)``, so it draws upright.

    Parameters
    ----------
    rows, columns : int
        The image's height and width; square when ``columns`` is left out.
    diagonal : bool, default=False
        Link each pixel to 8 neighbours instead of 4.

    Examples
    --------
    >>> sorted(Grid(3, 3)[4]), Grid(3, 3, diagonal=True).degree[4]
    ([1, 3, 5, 7], 8)
    """

    def __init__(self, rows: int = 0, columns: int | None = None, diagonal: bool = False) -> None:
        super().__init__()
        rows = checked_count("rows", rows, least=0)
        columns = rows if columns is None else checked_count("columns", columns, least=0)
        node = np.arange(rows * columns).reshape(rows, columns)
        links = [(node[:, :-1], node[:, 1:]), (node[:-1], node[1:])]
        if diagonal:
            links += [(node[:-1, :-1], node[1:, 1:]), (node[:-1, 1:], node[1:, :-1])]
        edges = np.concatenate([np.stack(ends, axis=-1).reshape(-1, 2) for ends in links])
        row, column = np.indices(node.shape).reshape(2, node.size)
        _fill(self, np.column_stack([column, -row]), edges)


class Sphere(nx.Graph):
    """Uniform random points on the unit sphere, each linked to its neighbours.

    Parameters
    ----------
    n_nodes : int
    n_neighbors : int, default=8
        Two points are linked when either is among the other's ``n_neighbors`` nearest.
    radius : float, optional
        Link the points within this angle, in radians, instead.
    random_state : int, numpy.random.Generator or None, default=0

    Examples
    --------
    >>> min(degree for _, degree in Sphere(500).degree)
    8
    """

    def __init__(
        self,
        n_nodes: int = 0,
        n_neighbors: int = 8,
        radius: float | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        super().__init__()
        if checked_count("n_nodes", n_nodes, least=0):
            points = np.random.default_rng(random_state).standard_normal((n_nodes, 3))
            points /= np.linalg.norm(points, axis=1, keepdims=True)
            _fill(self, points, nearby_pairs(points, n_neighbors, chord(radius)))


def _fill(graph: nx.Graph, positions: np.ndarray, edges: np.ndarray) -> None:
    points = map(tuple, positions.astype(np.float64).tolist())
    graph.add_nodes_from((node, {"pos": point}) for node, point in enumerate(points))
    graph.add_edges_from(zip(*edges.T.tolist(), strict=True))
