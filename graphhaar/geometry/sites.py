"""One unrotated lattice over a layout, at the nodes' own spacing."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphhaar.geometry.domains import PLANE
from graphhaar.geometry.layout import Layout
from graphhaar.geometry.surfaces import ProductSurface, averages


@dataclass(frozen=True, eq=False)
class Sites:
    """A box of lattice sites, and how to read their values from the nodes.

    Attributes
    ----------
    shape : tuple of int
        A plane has the rows and columns of an upright image.
    closed : tuple of bool
        The axes that wrap round.
    from_nodes : sparse matrix of shape (n_sites, n_nodes)
        Sites run row by row. Where the nodes sit on a lattice, each site reads its node with the
        weight 1 (the mean, if nodes share it), and a site outside the mask reads nothing.
        Otherwise every site is interpolated from the nearest nodes.
    """

    shape: tuple[int, ...]
    closed: tuple[bool, ...]
    from_nodes: sparse.csr_array


def lattice_sites(layout: Layout) -> Sites | None:
    """Return the lattice over a product of lines and rings, or None for a sphere, which has none.

    Examples
    --------
    >>> sites = lattice_sites(Layout.line(3))
    >>> sites.shape, sites.closed, sites.from_nodes.toarray().tolist()
    ((3,), (False,), [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    """
    surface = layout.surface
    if not isinstance(surface, ProductSurface):
        return None
    closed = surface.closed
    first = np.where(closed, 0, np.rint(surface.coordinates.min(axis=0)))
    stop = np.where(closed, surface.periods, np.rint(surface.coordinates.max(axis=0)) + 1)
    shape = tuple((stop - first).astype(int).tolist())
    size, nodes = math.prod(shape), np.flatnonzero(layout.placed)
    if surface.is_regular:
        steps = (surface.coordinates - first).astype(np.int64)
        rows = np.ravel_multi_index(tuple(steps.T), shape, mode="wrap")
        weights = np.ones(len(nodes))
    else:
        points = surface.embed(first + np.indices(shape).reshape(len(shape), -1).T)
        entries = surface.interpolation(points, 1.0).tocoo()
        weights, rows, nodes = entries.data, entries.row, nodes[entries.col]
    if layout.domain == PLANE:
        x, y = np.divmod(rows, shape[1])
        rows, shape = (shape[1] - 1 - y) * shape[0] + x, shape[::-1]
    return Sites(shape, closed, averages(weights, rows, nodes, (size, len(layout.positions))))
