import struct

import numpy as np
import pypcd4
import pytest
import trimesh

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.formats.files import open_cloud

AXES = "property float x\nproperty float y\nproperty float z\n"


def ply(encoding, count, more="", before=""):
    return f"ply\nformat {encoding} 1.0\n{before}element vertex {count}\n{AXES}{more}end_header\n"


def pcd(encoding, count, fields="x y z", sizes="4 4 4", types="F F F", counts="1 1 1"):
    return (
        f"VERSION .5\nFIELDS {fields}\nSIZE {sizes}\nTYPE {types}\nCOUNT {counts}\n"
        f"WIDTH {count}\nHEIGHT 1\nPOINTS {count}\nDATA {encoding}\n"
    )


def test_text_keeps_map_coordinates_whatever_type_it_declares(saved):
    row = "500000.1234 5400000.5678 10.0001\n"
    for path in (saved("a.ply", ply("ascii", 1) + row), saved("a.pcd", pcd("ascii", 1) + row)):
        assert pointsure.read(path).xyz.tolist() == [[500000.1234, 5400000.5678, 10.0001]]


def test_big_endian_ply_after_another_element(saved, notices):
    more, before = "property float scalar_Intensity\n", "element camera 1\nproperty short f\n"
    content = ply("binary_big_endian", 1, more, before).encode()
    cloud = pointsure.read(saved("a.ply", content + struct.pack(">h4f", 9, 1, 5e6, 3, 70)))
    assert cloud.xyz.tolist() == [[1, 5e6, 3]]
    assert cloud.fields["intensity"].tolist() == [70]
    assert notices.said("32-bit floats, in steps of 0.5")


@pytest.mark.parametrize(("top", "byte"), [(65_535, 255), (200, 200)])
def test_trimesh_reads_our_ply(top, byte, tmp_path):
    colour = dict.fromkeys(("red", "green", "blue"), np.array([top, 0, 0], np.uint16))
    cloud = Cloud(np.eye(3) + 5e6, {"error mm": np.arange(3)} | colour)
    pointsure.write(cloud, tmp_path / "a.ply")
    stored = trimesh.load(tmp_path / "a.ply").metadata["_ply_raw"]["vertex"]["data"]
    assert stored.dtype.names == ("x", "y", "z", "red", "green", "blue", "scalar_error_mm")
    assert stored[0].tolist() == (5e6 + 1, 5e6, 5e6, byte, byte, byte, 0)


def test_a_name_that_cloudcompare_would_take_for_colour(tmp_path, notices):
    pointsure.write(Cloud(np.eye(3), {"predicted": np.ones(3)}), tmp_path / "a.ply")
    assert notices.said("scalar_predicted")


def test_pypcd4_reads_our_pcd(tmp_path):
    colour = {"red": [255, 0, 0], "green": [1, 0, 0], "blue": [2, 0, 0]}
    cloud = Cloud(np.eye(3) + 5e6, {"error_mm": np.arange(3.0)} | colour, horizontal_unit="foot")
    pointsure.write(cloud, tmp_path / "a.pcd")
    stored = pypcd4.PointCloud.from_path(tmp_path / "a.pcd").pc_data
    assert stored["x"].tolist() == [5e6 + 1, 5e6, 5e6]
    assert stored["error_mm"].tolist() == [0, 1, 2]
    assert stored["rgb"].view(np.uint32)[0] == 0xFF0102


@pytest.mark.parametrize("packed", ["16711938", "2.3418413e-38"])
def test_packed_colour_in_text_and_holes(packed, saved):
    header = pcd("ascii", 2, "x y z rgb", "4 4 4 4", "F F F F", "1 1 1 1")
    source = open_cloud(saved("a.pcd", f"{header}nan nan nan 0\n1 2 3 {packed}\n"))
    assert source.dropped == {"no return": 1}
    assert [values.tolist() for values in source.read().fields.values()] == [[65535], [257], [514]]


def test_padding_is_no_field(saved):
    header = pcd("binary", 1, "x y z _ v _", "4 4 4 1 2 1", "F F F U I U", "1 1 1 4 1 2")
    cloud = pointsure.read(saved("a.pcd", header.encode() + struct.pack("<3f4xh2x", 1, 2, 3, -7)))
    assert {name: values.tolist() for name, values in cloud.fields.items()} == {"v": [-7]}


def test_compressed_pcd_stores_field_after_field(saved):
    header = pcd("binary_compressed", 2, "x y z h", "4 4 4 1", "F F F U", "1 1 1 2")
    plain = struct.pack("<6f4B", 1, 4, 2, 5, 3, 6, 10, 11, 20, 21)
    packed = bytes([len(plain) - 1]) + plain  # One literal run.
    cloud = pointsure.read(saved("a.pcd", header.encode() + struct.pack("<II", 29, 28) + packed))
    assert cloud.xyz.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert cloud.fields["h"].tolist() == [[10, 11], [20, 21]]


@pytest.mark.parametrize("name", ["a.ply", "a.pcd"])
def test_points_that_are_not_finite_are_dropped_and_counted(name, saved):
    rows = np.array([[np.nan, 0, 0], [1, 2, 3], [0, -np.inf, 0]], "<f4")
    headers = (
        (ply("ascii", 3), ply("binary_little_endian", 3))
        if "ply" in name
        else (pcd("ascii", 3), pcd("binary", 3))
    )
    for content in (
        headers[0] + "nan 0 0\n1 2 3\n0 -inf 0\n",
        headers[1].encode() + rows.tobytes(),
    ):
        source = open_cloud(saved(name, content))
        assert (source.read().xyz.tolist(), source.dropped) == ([[1, 2, 3]], {"no return": 2})


@pytest.mark.parametrize(
    ("encoding", "order"),
    [("ascii", ""), ("binary_little_endian", "<"), ("binary_big_endian", ">")],
)
def test_lists_in_and_before_the_points_are_passed_over(encoding, order, saved, notices):
    more = "property list ushort int views\nproperty uchar class\n"
    header = ply(encoding, 2, more, "element camera 1\nproperty list uchar float k\n").encode()
    values = 1, 9, 1, 2, 3, 2, 70, 71, 5, 4, 5, 6, 0, 8
    body = (
        struct.pack(f"{order}Bf3fH2iB3fHB", *values)
        if order
        else b"1 9\n1 2 3 2 70 71 5\n4 5 6 0 8\n"
    )
    cloud = pointsure.read(saved("a.ply", header + body))
    assert cloud.xyz.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert cloud.fields["classification"].tolist() == [5, 8]
    assert notices.said("views")
    with pytest.raises(PointsureError, match=r"a\.ply"):
        pointsure.read(saved("a.ply", header + body[:-3]))


def test_a_tail_of_zeros_is_told_with_both_counts(saved, notices):
    content = struct.pack("<3f", 1, 2, 3) + bytes(36)
    pointsure.read(saved("a.ply", ply("binary_little_endian", 4).encode() + content))
    assert notices.said("claims 4 points") and notices.said("all but the first 1")


def test_a_viewpoint_is_a_station(saved):
    def viewed(viewpoint):
        header = pcd("ascii", 1).replace("POINTS", f"VIEWPOINT {viewpoint}\nPOINTS")
        return pointsure.read(saved("a.pcd", header + "1 2 3\n"))

    assert not viewed("0 0 0 1 0 0 0").stations
    cloud = viewed("7 8 9 0 0 0 1")
    assert (cloud.xyz.tolist(), cloud.scanner_xyz_m.tolist()) == ([[1, 2, 3]], [[7, 8, 9]])
    np.testing.assert_allclose(cloud.stations[0].pose[:3, :3], np.diag([-1, -1, 1]))


REFUSED = [
    ("a.ply", ply("binary_little_endian", 10**15) + "x" * 24, "but it holds 2"),
    ("a.ply", ply("binary_little_endian", 1) + "0" * 24, "far too large|more than the 1"),
    ("a.ply", ply("ascii", 10**15) + "1 2 3\n", "but holds 1"),
    ("a.ply", ply("ascii", 1) + "1 2 3\n4 5 6\n", "more than the 1"),
    ("a.ply", ply("ascii", 1, "property uchar class\n") + "1 2 3 300\n", "cannot hold"),
    ("a.ply", ply("ascii", 1).replace(" z", " w"), r"no x, y and z \(found: x, y, w\)"),
    ("a.ply", ply("ascii", 1)[:-11], "no end"),
    ("a.ply", "1 2 3\n", "not a PLY"),
    ("a.pcd", pcd("binary", 10**15) + "x" * 24, "but it holds 2"),
    ("a.pcd", pcd("binary", 1) + "0" * 24, "claims 1 points, but it holds 2"),
    ("a.pcd", pcd("ascii", 1, counts="1 1 999999999"), "limit"),
    ("a.pcd", pcd("binary_compressed", 1).encode() + b"\2\0\0\0\x0c\0\0\0\0a", "do not unpack"),
    ("a.pcd", pcd("ascii", 1, sizes="4 4"), "do not agree"),
    (
        "a.pcd",
        pcd("binary_compressed", 10**8).encode() + struct.pack("<II", 0, 12 * 10**8),
        "claims",
    ),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_refused_with_the_cause(name, content, cause, saved):
    with pytest.raises(PointsureError, match=cause):
        pointsure.read(saved(name, content))
