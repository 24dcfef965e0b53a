"""Meshes in OBJ, PLY and OFF, through trimesh, and in GIFTI, through nibabel."""

import io
import re
from typing import Any
from xml.parsers.expat import ExpatError

import networkx as nx
import numpy as np

from graphhaar.files.graphs.node_names import NodeMatcher
from graphhaar.files.sources import (
    FilePath,
    blaming,
    ending,
    file_error,
    opened,
    read_text,
    reporting_damage,
    require_extra,
)
from graphhaar.graphs import graph_from_mesh

MESH_ENDINGS = ".obj", ".ply", ".off", ".gii"
# Their parsers check little, so a bad file fails wherever it first gets in their way.
_DAMAGE = LookupError, TypeError, NameError, AssertionError, ExpatError


def read_mesh(path: FilePath, nodes: NodeMatcher, encoding: str | None) -> nx.Graph:
    """The vertices are the columns, in the order of the file."""
    vertices, faces = (
        _read_gifti(path) if ending(path) == ".gii" else _read_by_trimesh(path, encoding)
    )
    if not len(faces):
        raise file_error(path, "it holds no faces, so it is not a surface.")
    nodes.require_count(len(vertices))
    with blaming(path):
        graph = graph_from_mesh(vertices, faces)
    return nx.relabel_nodes(graph, dict(enumerate(nodes.labels)))


def _read_gifti(path: FilePath) -> tuple[Any, Any]:
    require_extra(path, "nibabel", "gifti")
    from nibabel.gifti import GiftiImage

    with opened(path, *_DAMAGE) as file:
        return GiftiImage.from_bytes(file.read()).agg_data(("pointset", "triangle"))


def _read_by_trimesh(path: FilePath, encoding: str | None) -> tuple[Any, Any]:
    """By default trimesh merges, splits and reorders vertices, which would misplace the signals."""
    require_extra(path, "trimesh", "mesh")
    import trimesh

    if ending(path) == ".ply":
        with opened(path) as file:
            content = file.read()
    else:
        # Without the corners' textures and normals, as in "7/2/3", no vertex is split or dropped.
        content = re.sub(r"/\S*", "", read_text(path, encoding)).encode("ascii", "replace")
    as_written: dict[str, Any] = {"process": False, "maintain_order": True, "fix_texture": False}
    with reporting_damage(path, *_DAMAGE):
        scene = trimesh.load_scene(
            io.BytesIO(content), ending(path)[1:], skip_materials=True, **as_written
        )
    parts = [part for part in scene.geometry.values() if isinstance(part, trimesh.Trimesh)]
    if not parts:
        return (), ()
    # The parts of an OBJ file, one for each material, all number the same vertices.
    return max((part.vertices for part in parts), key=len), np.vstack([p.faces for p in parts])
