import numpy as np
import pytest
from pye57 import E57, libe57

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.formats.files import check_output, open_cloud, source_of


def structure(image, entries):
    node = libe57.StructureNode(image)
    for name, value in entries.items():
        if isinstance(value, dict):
            value = structure(image, value)
        node.set(name, libe57.FloatNode(image, value) if np.isscalar(value) else value)
    return node


def write_scans(path, *scans):
    """Each scan is its columns and its other nodes. A tuple is an integer column and its top."""
    with E57(str(path), "w") as file:
        image = file.image_file
        for columns, nodes in scans:
            kinds, arrays, buffers = {}, [], libe57.VectorSourceDestBuffer()
            for name, column in columns.items():
                values, top = column if isinstance(column, tuple) else (column, None)
                kinds[name] = libe57.IntegerNode(image, 0, 0, top) if top else 0.0
                arrays.append(np.array(values, float))
                buffers.append(libe57.SourceDestBuffer(image, name, arrays[-1], len(values), True))
            codecs = libe57.VectorNode(image, True)
            points = libe57.CompressedVectorNode(image, structure(image, kinds), codecs)
            file.data3d.append(structure(image, nodes | {"points": points}))
            writer = points.writer(buffers)
            writer.write(len(values))
            writer.close()
    return path


def cartesian(*points):
    return dict(zip(("cartesianX", "cartesianY", "cartesianZ"), np.transpose(points), strict=True))


def test_poses_spherical_scans_and_invalid_points(tmp_path):
    quarter_turn = {"z": 0.5**0.5, "y": 0, "x": 0, "w": 0.5**0.5}
    pose = {"pose": {"rotation": quarter_turn, "translation": {"x": 5e5, "y": 54e5, "z": 10}}}
    states = {"cartesianInvalidState": ([0, 1, 2], 2)}
    spherical = {
        "sphericalRange": [2, 9],
        "sphericalAzimuth": [np.pi / 2, 0],
        "sphericalElevation": [np.pi / 6, 0],
        "sphericalInvalidState": ([0, 2], 2),
    }
    path = write_scans(
        tmp_path / "a.e57",
        (cartesian([1, 2, 3], [1, 0, 0], [0, 0, 0]) | states, pose),
        (spherical, {}),
    )
    source = open_cloud(path)
    cloud = source.read()
    expected = [[499_998, 5_400_001, 13], [0, 3**0.5, 1]]
    np.testing.assert_allclose(cloud.xyz, expected, rtol=0, atol=1e-9)
    assert cloud.fields["point_source_id"].tolist() == [1, 2]
    assert source.dropped == {"marked invalid": 3}


def test_colour_of_8_and_16_bits_and_fields_that_one_scan_lacks(tmp_path, notices):
    def scan(value, top):
        names = ("colorRed", "colorGreen", "colorBlue")
        return cartesian([1, 1, 1]) | dict.fromkeys(names, ([value], top))

    scans = (scan(51, 255) | {"intensity": [0.5]}, {}), (scan(40_000, 65_535), {})
    cloud = pointsure.read(write_scans(tmp_path / "a.e57", *scans))
    assert cloud.fields["red"].tolist() == [13_107, 40_000]
    assert "intensity" not in cloud.fields
    assert notices.said("have intensity")


def test_a_pile_at_the_scanner_is_warned_of(tmp_path, notices):
    pose = {"pose": {"translation": {"x": 1, "y": 2, "z": 3}}}
    open_cloud(write_scans(tmp_path / "a.e57", (cartesian([1, 1, 1], *[[0, 0, 0]] * 20), pose)))
    assert notices.said("20 points exactly at a scanner's origin")


def test_stations_count_on_through_a_folder(tmp_path, saved):
    write_scans(tmp_path / "a.e57", *[(cartesian([1, 1, 1]), {})] * 2)
    saved("b.xyz", "1 2 3\n")
    write_scans(tmp_path / "c.e57", (cartesian([1, 1, 1]), {}))
    assert pointsure.read(tmp_path).fields["point_source_id"].tolist() == [1, 2, 3, 4]


def test_a_rotation_that_is_none_is_refused(tmp_path):
    pose = {"pose": {"rotation": dict.fromkeys("wxyz", 0)}}
    with pytest.raises(PointsureError, match="quaternion"):
        pointsure.read(write_scans(tmp_path / "a.e57", (cartesian([1, 1, 1]), pose)))


def test_pye57_reads_our_map_coordinates(tmp_path):
    xyz = np.array([[500_000.1234, 5_400_000.5678, 100.0001], [500_100, 5_400_100, 101]])
    pointsure.write(Cloud(xyz, {"intensity": np.array([0.25, 0.5])}), tmp_path / "a.e57")
    with E57(str(tmp_path / "a.e57")) as file:
        scan = file.read_scan(0, intensity=True, ignore_missing_fields=True)
    np.testing.assert_allclose(scan["cartesianY"], xyz[:, 1], rtol=0, atol=1e-8)
    assert scan["intensity"].tolist() == [0.25, 0.5]


def test_results_are_refused_before_the_work(tmp_path):
    with pytest.raises(PointsureError, match=r"cannot hold the results \(error_mm\)"):
        check_output(tmp_path / "a.e57", source_of(Cloud(np.eye(3))), {"error_mm": np.float32})
