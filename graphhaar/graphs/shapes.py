"""Standard shapes: networkx graphs on the nodes 0..n-1, each with a ``"pos"``.

Each is empty when called with no arguments, which is how networkx starts a copy or a subgraph.
"""

import networkx as nx
import numpy as np
from numpy.typing import ArrayLike

from graphhaar.checks.names import nodes_in_order
from graphhaar.checks.parameters import as_generator, check_count
from graphhaar.graphs.from_networkx import node_positions
from graphhaar.graphs.neighbors import check_radius, chord, nearby_pairs


class Ring(nx.Graph):
    """A cycle whose node ``i`` lies on the unit circle at the angle ``2 pi i / n_nodes``.

    Examples
    --------
    >>> sorted(Ring(64)[0])
    [1, 63]
    """

    def __init__(self, n_nodes: int = 0) -> None:
        super().__init__()
        nodes = np.arange(check_count("n_nodes", n_nodes, least=0))
        angles = np.linspace(0, 2 * np.pi, n_nodes, endpoint=False)
        edges = np.column_stack([nodes, np.roll(nodes, -1)]) if n_nodes > 1 else np.empty((0, 2))
        _fill(self, np.column_stack([np.cos(angles), np.sin(angles)]), edges)

    def sample_gaussian(
        self,
        n_samples: int,
        correlation: ArrayLike = (1, 0.44, 0.06),
        random_state: int | np.random.Generator | None = 0,
    ) -> np.ndarray:
        """Draw signals from a stationary Gaussian process of mean zero on the ring.

        Nodes ``k`` steps apart have the covariance ``correlation[k]``, and 0 past its end.

        Returns
        -------
        X : ndarray of shape (n_samples, n_nodes), float64

        Examples
        --------
        >>> X = Ring(64).sample_gaussian(20_000, correlation=(1, 0.4))
        >>> np.cov(X.T)[0, 1].round(1).item()
        0.4
        """
        n_nodes = len(self)
        degrees = {degree for _, degree in self.degree}
        if degrees != {min(n_nodes - 1, 2)} or not nx.is_connected(self):
            raise ValueError("sample_gaussian needs nodes that form one cycle.")
        given = np.asarray(correlation, dtype=np.float64)
        if given.ndim != 1 or not given.size or not np.isfinite(given).all():
            raise ValueError(f"correlation must list one number a lag, got {correlation!r}.")
        lags = np.minimum(np.arange(n_nodes), np.arange(n_nodes, 0, -1))
        spectrum = np.fft.rfft(np.pad(given, (0, n_nodes))[lags]).real
        if spectrum.min() < -1e-9 * spectrum.max():
            raise ValueError(
                f"No process on a ring of {n_nodes} nodes has this correlation: "
                f"its spectrum falls to {spectrum.min():.3g}, below zero."
            )
        shape = (check_count("n_samples", n_samples), n_nodes)
        noise = as_generator(random_state).standard_normal(shape)
        signals = np.fft.irfft(np.fft.rfft(noise) * np.sqrt(spectrum.clip(0)), n_nodes)
        step = {node: index for index, node in enumerate(nx.dfs_preorder_nodes(self))}
        return signals.take([step[node] for node in nodes_in_order(self)], axis=1)


class Path(nx.Graph):
    """A chain whose node ``i`` lies at ``(i, 0)``: the graph of a time series.

    Examples
    --------
    >>> list(Path(3).edges)
    [(0, 1), (1, 2)]
    """

    def __init__(self, n_nodes: int = 0) -> None:
        super().__init__()
        nodes = np.arange(check_count("n_nodes", n_nodes, least=0))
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
        if not isinstance(diagonal, bool | np.bool_):
            raise ValueError(
                f"diagonal must be True or False, got {diagonal!r}. A Grid has two sides; "
                f"for three, use Volume({rows}, {columns}, {diagonal})."
            )
        rows = check_count("rows", rows, least=0)
        columns = rows if columns is None else check_count("columns", columns, least=0)
        node = np.arange(rows * columns).reshape(rows, columns)
        links = _along_axes(node)
        if diagonal:
            links += [(node[:-1, :-1], node[1:, 1:]), (node[:-1, 1:], node[1:, :-1])]
        row, column = np.indices(node.shape).reshape(2, node.size)
        _fill(self, np.column_stack([column, -row]), _as_edges(links))


class Volume(nx.Graph):
    """The voxels of a box, each linked to the 6 that share a face with it.

    Node ``(i * rows + j) * columns + k`` lies at ``(i, j, k)``, so signals of shape
    ``(n_samples, slices, rows, columns)`` fit it as they are. One side alone gives a cube.

    Examples
    --------
    >>> sorted(Volume(3, 3, 3)[13])
    [4, 10, 12, 14, 16, 22]
    """

    def __init__(
        self, slices: int = 0, rows: int | None = None, columns: int | None = None
    ) -> None:
        super().__init__()
        if (rows is None) != (columns is None):
            raise ValueError("A Volume takes three sides, or one for a cube. For two, use Grid.")
        sides = {"slices": slices, "rows": rows, "columns": columns}
        shape = [
            check_count(name, slices if side is None else side, least=0)
            for name, side in sides.items()
        ]
        node = np.arange(np.prod(shape)).reshape(shape)
        _fill(self, np.indices(shape).reshape(3, node.size).T, _as_edges(_along_axes(node)))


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
        check_radius(radius)
        if check_count("n_nodes", n_nodes, least=0):
            points = as_generator(random_state).standard_normal((n_nodes, 3))
            points /= np.linalg.norm(points, axis=1, keepdims=True)
            _fill(self, points, nearby_pairs(points, n_neighbors, radius and chord(radius)))

    def sample_mnist(
        self,
        n_samples: int | None = None,
        rotation: str = "small",
        subset: str = "bundled",
        random_state: int | np.random.Generator | None = 0,
        n_jobs: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Project the MNIST digits 0 to 8 on the sphere, each in a random frame.

        With the frame ``Q`` and ``c = Q.T @ pos``, a node with ``c[0] > 0`` reads the image, which
        spans ``[-1, 1]`` both ways, at ``h * (c[1], c[2]) / c[0]`` by bilinear interpolation.
        The zoom ``h`` is uniform in [0.75, 0.95]. All other nodes are 0.

        Parameters
        ----------
        n_samples : int, optional
            Take the first so many digits; by default all, which is 4,500 for ``"bundled"``.
        rotation : {"small", "uniform"}, default="small"
            Turns of about 14 degrees, or any rotation with equal probability.
        subset : {"bundled", "train", "test"}, default="bundled"
            As for :func:`graphhaar.datasets.load_mnist`.
        random_state : int, numpy.random.Generator or None, default=0
        n_jobs : int, optional

        Returns
        -------
        X : ndarray of shape (n_samples, n_nodes), float32, from 0 to 255
        y : ndarray of shape (n_samples,), int64

        Examples
        --------
        >>> X, y = Sphere(1024).sample_mnist(100, rotation="uniform")
        >>> X.shape, int(y.max())
        ((100, 1024), 8)
        """
        # Imported here because the readers in that package import this one.
        from graphhaar.datasets.sphere_digits import digits_on_sphere

        points = node_positions(self)
        if points is None or points.shape[1] != 3 or np.isnan(points).any():
            raise ValueError('sample_mnist needs nodes that each have a "pos" in three dimensions.')
        if n_samples is not None:
            check_count("n_samples", n_samples)
        rng = as_generator(random_state)
        return digits_on_sphere(points, n_samples, rotation, subset, rng, n_jobs)


def _along_axes(node: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The two ends of the edges along each axis of a box of nodes, from the last axis."""
    return [
        (node.take(range(side - 1), axis), node.take(range(1, side), axis))
        for axis, side in reversed(list(enumerate(node.shape)))
    ]


def _as_edges(links: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    return np.concatenate([np.stack(ends, axis=-1).reshape(-1, 2) for ends in links])


def _fill(graph: nx.Graph, positions: np.ndarray, edges: np.ndarray) -> None:
    points = map(tuple, positions.astype(np.float64).tolist())
    graph.add_nodes_from((node, {"pos": point}) for node, point in enumerate(points))
    graph.add_edges_from(zip(*edges.T.tolist(), strict=True))
