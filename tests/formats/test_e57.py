import laspy
import numpy as np
import pytest
from pye57 import E57, libe57

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.formats.files import CloudWriter, open_cloud, source_of


def structure(image, entries):
    node = libe57.StructureNode(image)
    for name, value in entries.items():
        if isinstance(value, dict):
            value = structure(image, value)
        if isinstance(value, str):
            value = libe57.StringNode(image, value)
        node.set(name, libe57.FloatNode(image, value) if np.isscalar(value) else value)
    return node


def write_scans(path, *scans):
    """Each scan is its columns and its other nodes. A tuple is an integer column and its top."""
    with E57(str(path), "w") as file:
        image = file.image_file
        image.extensionsAdd("nor", "http://www.libe57.org/E57_NOR_surface_normals.txt")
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
    pose = {"pose": {"rotation": dict.fromkeys("wxyz", 3)}}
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
        CloudWriter(tmp_path / "a.e57", source_of(Cloud(np.eye(3))), {"error_mm": np.float32})


QUARTER_TURN = {"w": 0.5**0.5, "x": 0, "y": 0, "z": 0.5**0.5}
GPS_START_S = 1_400_000_000.0


def posed(x, rotation=QUARTER_TURN):
    return {"pose": {"rotation": rotation, "translation": {"x": x, "y": 54e5, "z": 10}}}


@pytest.fixture
def two_stations(tmp_path):
    columns = cartesian([1, 2, 3], [2, 0, 0]) | {
        "nor:normalX": [1, 0],
        "nor:normalY": [0, 0],
        "nor:normalZ": [0, 1],
        "timeStamp": [0.25, 1.5],
        "returnIndex": ([0, 1], 3),
        "returnCount": ([2, 2], 4),
    }
    scans = [
        (columns, posed(x) | {"name": name, "acquisitionStart": {"dateTimeValue": start}})
        for x, name, start in ((5e5, "north", GPS_START_S), (5e5 + 9, "south", GPS_START_S + 60))
    ]
    return write_scans(tmp_path / "two.e57", *scans)


def test_stations_normals_and_time_are_read(two_stations):
    cloud = pointsure.read(two_stations).select([3, 0])
    assert [(each.number, each.name) for each in cloud.stations] == [(1, "north"), (2, "south")]
    assert cloud.scanner_xyz_m.tolist() == [[5e5 + 9, 54e5, 10], [5e5, 54e5, 10]]
    normals = np.column_stack([cloud.fields[name] for name in ("nx", "ny", "nz")])
    np.testing.assert_allclose(normals, [[0, 0, 1], [0, 1, 0]], atol=1e-7)
    assert (cloud.fields["gps_time"] - GPS_START_S).tolist() == [61.5, 0.25]


def test_points_without_their_numbers_get_no_scanner(two_stations):
    assert np.isnan(open_cloud(two_stations).read(()).scanner_xyz_m).all()


def test_each_station_goes_back_as_a_scan_with_its_pose(two_stations, tmp_path):
    cloud = pointsure.read(two_stations)
    pointsure.write(cloud.select([2, 0, 3, 1]), tmp_path / "out.e57")
    with E57(str(tmp_path / "out.e57")) as file:
        header, raw = file.get_header(1), file.read_scan_raw(1, ignore_unsupported_fields=True)
        assert (file.scan_count, header["name"].value()) == (2, "south")
        assert header.translation.tolist() == [5e5 + 9, 54e5, 10]
        np.testing.assert_allclose(header.rotation, list(QUARTER_TURN.values()), atol=1e-15)
        assert header["acquisitionStart"]["dateTimeValue"].value() == GPS_START_S + 60
    np.testing.assert_allclose(raw["cartesianX"], [1, 2], atol=1e-8)
    back = pointsure.read(tmp_path / "out.e57")
    np.testing.assert_allclose(back.xyz, cloud.xyz, rtol=0, atol=1e-8)
    for name, values in cloud.fields.items():
        np.testing.assert_allclose(back.fields[name], values, rtol=0, atol=1e-7, err_msg=name)


def test_one_station_keeps_its_number_and_pose_in_e57_and_pcd(two_stations, tmp_path):
    south = pointsure.read(two_stations).select([2, 3])
    pointsure.write(south, tmp_path / "south.e57")
    pointsure.write(pointsure.read(tmp_path / "south.e57"), tmp_path / "south.pcd")
    (station,) = pointsure.read(tmp_path / "south.pcd").stations
    assert station.number == 2
    np.testing.assert_allclose(station.pose, south.stations[1].pose, rtol=0, atol=1e-12)


def test_a_pose_that_is_only_an_origin_is_no_scanner(tmp_path):
    shared = write_scans(tmp_path / "a.e57", *[(cartesian([1, 1, 1]), posed(5e5))] * 2)
    absent = write_scans(tmp_path / "b.e57", (cartesian([1, 1, 1]), {}))
    pointsure.write(Cloud(np.eye(3) + 5e5), tmp_path / "ours.e57")
    for path in (shared, absent, tmp_path / "ours.e57"):
        assert np.isnan(pointsure.read(path).scanner_xyz_m).all()


def test_joined_files_tell_real_stations_from_made_up_ones(two_stations, saved):
    ptx = "1\n1\n7 8 9\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n7 8 9 1\n1 0 0 0.5\n"
    paths = [saved("tile.xyz", "1 2 3\n"), two_stations, saved("c.ptx", ptx)]
    source = open_cloud(paths, units="mm")
    assert [each.made_up for each in source.template.stations] == [True, False, False, False]
    assert source.file_of(np.arange(6)).tolist() == [0, 1, 1, 1, 1, 2]
    x_m = source.read().scanner_xyz_m[:, 0]
    np.testing.assert_allclose(x_m, [np.nan, 500, 500, 500.009, 500.009, 0.007])


def test_flight_lines_beside_stations_get_no_scanner(two_stations, tmp_path, notices):
    pointsure.write(Cloud(np.eye(3), {"point_source_id": np.ones(3, int)}), tmp_path / "a.las")
    assert not pointsure.read([two_stations, tmp_path / "a.las"]).stations
    assert notices.said("positions are not used")


def test_an_unfilled_rotation_is_no_rotation(tmp_path):
    scan = cartesian([1, 2, 3]), posed(5e5, dict.fromkeys("wxyz", 0))
    cloud = pointsure.read(write_scans(tmp_path / "a.e57", scan))
    assert cloud.xyz.tolist() == [[5e5 + 1, 54e5 + 2, 13]]


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(-1, 1, [1024, 1536]), (0, 2048, [1024, 0.5])]
)
def test_intensities_of_all_scans_share_one_scale(low, high, expected, tmp_path):
    def scan(value, low, high):
        limits = {"intensityLimits": {"intensityMinimum": low, "intensityMaximum": high}}
        return cartesian([1, 1, 1]) | {"intensity": [value]}, limits

    path = write_scans(tmp_path / "a.e57", scan(1024, 0, 2048), scan(0.5, low, high))
    assert pointsure.read(path).fields["intensity"].tolist() == expected


def test_las_gets_adjusted_gps_time_and_returns_from_one(two_stations, tmp_path):
    pointsure.write(pointsure.read(two_stations), tmp_path / "a.las")
    las = laspy.read(tmp_path / "a.las")
    assert las.header.global_encoding.gps_time_type == laspy.header.GpsTimeType.STANDARD
    assert (las.gps_time - 4e8).tolist() == [0.25, 1.5, 60.25, 61.5]
    assert (list(las.return_number), set(las.number_of_returns)) == ([1, 2, 1, 2], {2})
    pointsure.write(pointsure.read(tmp_path / "a.las"), tmp_path / "back.e57")
    assert pointsure.read(tmp_path / "back.e57").fields["gps_time"][0] == GPS_START_S + 0.25
