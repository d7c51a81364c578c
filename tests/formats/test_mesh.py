import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from pointsure import PointsureError
from pointsure.formats.mesh.reader import is_mesh, read_mesh, triangulate

# An L of area 3, starting at a corner from which a fan would spill over the notch.
OUTLINE = np.array([[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]])
VERTICES = OUTLINE + np.array([500_000.0001, 5_400_000.0002, 10])
ROWS = [" ".join(map(str, row)) for row in VERTICES.tolist()]


def read_surface(path, units=None):
    mesh = read_mesh(path, units)
    return mesh.vertices.xyz_m, mesh.triangles


def test_a_nan_vertex_is_not_dropped_from_under_the_faces(saved):
    header = "ply\nformat ascii 1.0\nelement vertex 4\n" + "".join(
        f"property float {axis}\n" for axis in "xyz"
    )
    header += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    with pytest.raises(PointsureError, match="NaN"):
        read_surface(saved("a.ply", header + "nan 0 0\n1 0 0\n0 1 0\n0 0 1\n3 0 1 2\n"))


def area(vertices, triangles):
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def ply_header(encoding, faces):
    axes = "".join(f"property double {axis}\n" for axis in "xyz")
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex 6\n{axes}element face {faces}\n"
        "property uchar flag\nproperty list uchar int vertex_indices\nend_header\n"
    )


FILES = {
    "a.obj": "mtllib absent.mtl\n"
    + "".join(f"v {row}\n" for row in ROWS)
    + "f 1/1 2//1 3 \\\n-3 5 6\n",
    "text.ply": ply_header("ascii", 1) + "\n".join([*ROWS, "0 6 0 1 2 3 4 5"]),
    "mixed.ply": ply_header("binary_little_endian", 3).encode()
    + VERTICES.tobytes()
    + struct.pack("<2B3i2B3i2B4i", 0, 3, 1, 2, 3, 0, 3, 1, 3, 4, 0, 4, 0, 1, 4, 5),
}


@pytest.mark.parametrize("name", FILES)
def test_a_concave_floor_at_map_coordinates(name, saved):
    path = saved(name, FILES[name])
    vertices_m, triangles = read_surface(path)
    assert is_mesh(path)
    np.testing.assert_array_equal(vertices_m, VERTICES)
    assert area(vertices_m, triangles) == pytest.approx(3)


@pytest.mark.parametrize("kind", ["obj", "ply", "stl", "stl_ascii"])
def test_a_box_from_trimesh_in_millimetres(kind, saved):
    content = trimesh.creation.box([1000, 2000, 3000]).export(file_type=kind)
    assert area(*read_surface(saved(f"box.{kind[:3]}", content), "mm")) == pytest.approx(22)
    with pytest.raises(PointsureError, match="box"):
        read_surface(saved(f"box.{kind[:3]}", content[: len(content) // 3]))


@given(
    st.lists(st.floats(0.2, 5), min_size=4, max_size=30), st.permutations(range(3)), st.booleans()
)
def test_any_star_keeps_its_area(radii, axes, clockwise):
    step = 2 * np.pi / len(radii)
    angles = step * np.arange(len(radii)) * (-1 if clockwise else 1)
    vertices = (np.array([np.cos(angles), np.sin(angles), 0 * angles]) * radii).T[:, axes]
    triangles = triangulate(vertices, np.arange(len(radii))[None])
    expected = np.dot(radii, np.roll(radii, 1)) * np.sin(step) / 2
    assert area(vertices, triangles) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("v 0 0 0\n", "no faces"),
        ("v 0 0 0\nf 1 1 2\n", "names a vertex"),
        ("v 0 0 0\nf 0 1 1\n", "names a vertex"),
        ("v 0 0 0\nf 1 1 99999999999999999999\n", "line 2"),
        ("v 0 nan 0\nf 1 1 1\n", "NaN"),
        ("v 0 0\nf 1 1 1\n", "line 1"),
    ],
)
def test_refused_with_the_cause(content, cause, saved):
    with pytest.raises(PointsureError, match=cause):
        read_surface(saved("a.obj", content))


def test_a_ply_without_faces_is_a_cloud(saved):
    assert not is_mesh(saved("a.ply", ply_header("ascii", 0) + "\n".join(ROWS)))
