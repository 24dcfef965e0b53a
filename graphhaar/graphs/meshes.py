"""Triangle meshes: reading those of other libraries, and finding the triangles of a graph."""

from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_LEAST_ON_SURFACE = 0.9  # of the edges; a scan has a few flaws


class Mesh(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray

    def edges(self) -> np.ndarray:
        """Each side of each face, so most come twice."""
        return np.stack([self.faces, np.roll(self.faces, 1, axis=1)], axis=2).reshape(-1, 2)


def is_mesh(value: Any) -> bool:
    """Whether it is a mesh of nilearn or trimesh, or a pair of vertices and faces."""
    if isinstance(value, tuple) and len(value) == 2:
        # An adjacency matrix of two nodes is a pair too, but of rows.
        return all(getattr(each, "ndim", None) == 2 for each in value)
    attributes = {*dir(type(value)), *getattr(value, "__dict__", ())}  # not a DataFrame's columns
    return bool(attributes & {"faces", "parts"}) and not isinstance(value, PurePath)


def as_mesh(mesh: Any) -> Mesh:
    """The hemispheres of a nilearn ``PolyMesh`` follow each other, the left one first."""
    if hasattr(mesh, "parts"):
        parts = [as_mesh(mesh.parts[side]) for side in sorted(mesh.parts)]
        starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
        faces = [part.faces + start for part, start in zip(parts, starts, strict=True)]
        return Mesh(np.vstack([part.vertices for part in parts]), np.vstack(faces))
    if isinstance(mesh, tuple):
        return checked_mesh(*mesh)
    return checked_mesh(
        mesh.vertices if hasattr(mesh, "vertices") else mesh.coordinates, mesh.faces
    )


def checked_mesh(vertices: Any, faces: Any) -> Mesh:
    try:
        vertices, faces = np.array(vertices, np.float64), np.array(faces, np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            "A mesh's vertices and faces must be tables of numbers, each with rows of one length."
        ) from None
    if vertices.ndim != 2 or vertices.shape[1] not in (2, 3):
        raise ValueError(
            f"vertices must have 2 or 3 coordinates a row, got shape {vertices.shape}."
        )
    if faces.ndim != 2 or faces.shape[1] < 3 or not len(faces):
        raise ValueError(f"faces must have 3 or more vertices a row, got shape {faces.shape}.")
    if not (is_finite := np.isfinite(vertices).all(axis=1)).all():
        raise ValueError(f"Vertex {is_finite.argmin()} has a coordinate that is not finite.")
    if (faces != np.round(faces)).any():
        raise ValueError("faces must hold the numbers of vertices. Are the two arguments swapped?")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise ValueError(
            f"faces holds {faces.min():.0f} to {faces.max():.0f}, but the vertices are numbered "
            f"0 to {len(vertices) - 1}. If the faces count from 1, subtract 1."
        )
    return Mesh(vertices, faces.astype(np.int64))


def surface_triangles(n_nodes: int, edges: np.ndarray) -> np.ndarray | None:
    """The triangles of a graph in which nearly every edge is a side of one or two; else None.

    ``edges`` are distinct pairs ``i < j``.

    >>> surface_triangles(4, np.array([[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]])).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    if not 0 < _LEAST_ON_SURFACE * len(edges) <= 3 * n_nodes:  # Euler's formula
        return None
    # Each edge points to its end of higher degree, so that a hub's edges are not compared.
    degrees = np.bincount(edges.ravel())
    edges = np.where(degrees[edges[:, :1]] > degrees[edges[:, 1:]], edges[:, ::-1], edges)
    onward = sparse.csr_array((np.ones(len(edges), bool), edges.T), (n_nodes, n_nodes))
    sides, corners = onward[edges[:, 0]].multiply(onward[edges[:, 1]]).nonzero()
    triangles = np.sort(np.column_stack([edges[sides], corners]))
    keys = triangles[:, [0, 0, 1]] * n_nodes + triangles[:, [1, 2, 2]]
    n_on_surface = np.count_nonzero(np.unique(keys, return_counts=True)[1] <= 2)
    return triangles if n_on_surface >= _LEAST_ON_SURFACE * len(edges) else None
