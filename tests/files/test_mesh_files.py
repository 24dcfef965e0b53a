import gzip

import numpy as np
import pytest
import trimesh
from nibabel.gifti import GiftiDataArray, GiftiImage
from numpy.testing import assert_allclose, assert_array_equal

from graphhaar.datasets import read_graph, read_signals
from graphhaar.graphs import as_arrays
from tests.simulated import ball

VERTICES, FACES = ball(12, (1, 2, 3))
# A vertex that no face uses, and one at the place of another, must keep their columns.
VERTICES, FACES = np.vstack([[9, 9, 9], VERTICES, VERTICES[:1]]), FACES + 1
FACES[FACES[:, 0] == 1, 0] = 13


def obj(corner="{0}", halfway=""):
    lines = [f"v {x} {y} {z}" for x, y, z in VERTICES] + [f"vt 0 {k / 60}" for k in range(60)]
    lines.append("vn 0 0 1")
    for number, face in enumerate(FACES + 1):
        lines += halfway.splitlines() if number == 10 else []
        corners = (corner.format(vertex, 3 * number + k + 1) for k, vertex in enumerate(face))
        lines.append("f " + " ".join(corners))
    return "\n".join(lines).encode()


def exported(kind, **options):
    content = trimesh.Trimesh(VERTICES, FACES, process=False).export(file_type=kind, **options)
    return content.encode() if isinstance(content, str) else content


def gifti(with_faces=True):
    arrays = [GiftiDataArray(VERTICES.astype(np.float32), "pointset")]
    arrays += [GiftiDataArray(FACES.astype(np.int32), "triangle")] if with_faces else []
    return GiftiImage(darrays=arrays).to_bytes()


def read(tmp_path, name, content, n_columns=14):
    np.save(tmp_path / "maps.npy", np.random.default_rng(0).random((3, n_columns)))
    (tmp_path / name).write_bytes(content)
    return as_arrays(read_graph(tmp_path / name, read_signals(tmp_path / "maps.npy")))


FILES = {
    "plain.obj": obj(),
    "windows.OBJ": b"\xef\xbb\xbf" + obj().replace(b"\n", b"\r\n"),
    "seams.obj": obj("{0}/{1}/1"),
    "normals.obj": obj("{0}//1"),
    "materials.obj": b"mtllib lost.mtl\n" + obj("{0}/{1}", "o lid\ng lid\nusemtl red"),
    "binary.ply": exported("ply"),
    "text.ply": exported("ply", encoding="ascii"),
    "plain.off": exported("off"),
    "pial.surf.gii": gifti(),
    "pial.gii.gz": gzip.compress(gifti()),
}


@pytest.mark.parametrize("name", FILES)
def test_vertices_keep_the_order_of_the_file(name, tmp_path):
    graph = read(tmp_path, name, FILES[name])
    assert_allclose(graph.positions, VERTICES, atol=1e-6)
    assert_array_equal(graph.edges, as_arrays((VERTICES, FACES)).edges)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cloud.obj", b"v 0 0 0\nv 1 0 0\n", "no faces"),
        ("values.gii", gifti(with_faces=False), "no faces"),
        ("cut.gii", gifti()[:500], "cut, damaged"),
        ("cut.ply", exported("ply")[:300], "cut, damaged"),
        ("table.off", b"a,b\n1,2\n", "cut, damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(name, content, message, tmp_path):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(tmp_path, name, content)


def test_another_number_of_vertices_is_refused(tmp_path):
    with pytest.raises(ValueError, match="14 nodes, but the signals have 12 columns"):
        read(tmp_path, "plain.obj", obj(), 12)
