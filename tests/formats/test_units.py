from contextlib import nullcontext
from dataclasses import replace

import laspy
import numpy as np
import pyproj
import pytest
from support import run, run_json

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.core.crs import from_keys, from_wkt
from pointsure.formats.units import (
    describe_frame,
    require_metric,
    require_same_frame,
    warn_if_millimetres,
)


def planes(path, crs=None, keys=None):
    """Two points 0.1 unit apart in height, and 1 unit in x."""
    header = laspy.LasHeader(point_format=6 if crs else 1)
    if crs:
        header.add_crs(pyproj.CRS(crs))
    if keys:
        rows = [(1, 1, 0, len(keys)), *((key, 0, 1, value) for key, value in keys.items())]
        header.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", np.array(rows, "<u2").tobytes()))
    las = laspy.LasData(header)
    las.xyz = np.array([[10, 10, 10], [11, 10, 10.1]])
    las.write(path)
    return path


def stating(crs, version="WKT1_GDAL", name="cloud"):
    return Cloud(np.empty((0, 3)), name=name, **vars(from_wkt(pyproj.CRS(crs).to_wkt(version))))


@pytest.mark.parametrize(
    ("stated", "across_mm", "up_mm"),
    [
        ({"crs": "EPSG:2263"}, 304.8006096, 30.48006096),
        ({"crs": "EPSG:2992"}, 304.8, 30.48),
        ({"crs": "EPSG:26910+6360"}, 1000, 30.48006096),
        ({"keys": {3072: 26910}}, 1000, 100),
        ({"keys": {3072: 26995, 3076: 9003}}, 304.8006096, 30.48006096),
        ({"keys": {3076: 9002, 4099: 9001}}, 304.8, 100),
        ({"keys": {3072: 26910, 4096: 6360}}, 1000, 30.48006096),
        ({}, 1000, 100),
    ],
)
def test_feet_are_not_taken_for_metres(stated, across_mm, up_mm, tmp_path):
    cloud = pointsure.read(planes(tmp_path / "in.las", **stated))
    assert cloud.xyz[1].tolist() == pytest.approx([11, 10, 10.1])
    assert 1000 * np.ptp(cloud.xyz_m, axis=0) == pytest.approx([across_mm, 0, up_mm], rel=1e-8)


@pytest.mark.parametrize("suffix", ["las", "ply", "pcd"])
@pytest.mark.parametrize("source", ["in.las", "in.xyz"])
def test_units_given_by_hand_travel_with_the_output(source, suffix, tmp_path, saved):
    planes(tmp_path / "in.las"), saved("in.xyz", "10 10 10\n11 10 10.1\n")
    pointsure.write(pointsure.read(tmp_path / source, units="mm,US-ft"), tmp_path / f"o.{suffix}")
    back = pointsure.read(tmp_path / f"o.{suffix}")
    assert (back.crs, back.horizontal_unit, back.vertical_unit) == (
        None,
        "millimetre",
        "US survey foot",
    )
    np.testing.assert_allclose(back.xyz[1], [11, 10, 10.1])


def test_planes_a_tenth_of_a_us_foot_apart_from_file_to_file(tmp_path):
    floor = np.mgrid[:30, :30, :1].reshape(3, -1).T * 0.5 + [1e6, 2e5, 10]
    paths = {name: tmp_path / f"{name}.laz" for name in ("scan", "reference", "utm", "out")}
    for name, crs, height in (("scan", 2263, 0.1), ("reference", 2263, 0), ("utm", 26918, 0)):
        cloud = replace(stating(crs), xyz=floor + np.array([0, 0, height]))
        pointsure.write(cloud, paths[name])
    command = ["distance", paths["scan"], "-o", paths["out"], "--method", "c2c", "--reference"]
    assert "another CRS" in run(*command, paths["utm"], code=2).stderr
    run(*command, paths["reference"])
    out = laspy.read(paths["out"])
    np.testing.assert_allclose(out["distance_mm"], 30.48, atol=1e-3)
    np.testing.assert_array_equal(out.xyz, laspy.read(paths["scan"]).xyz)


def test_e57_gets_metres(tmp_path, notices):
    pointsure.write(pointsure.read(planes(tmp_path / "in.las", "EPSG:2992")), tmp_path / "o.e57")
    assert pointsure.read(tmp_path / "o.e57").xyz[0].tolist() == pytest.approx([3.048] * 3)
    assert notices.said("converted")


def test_assumptions_are_stated(tmp_path):
    path = planes(tmp_path / "in.las")
    assert "metres (assumed" in run("info", path).stdout
    assert run_json("info", path, "--units", "ft")["horizontal_unit"] == "foot"
    assert "Give m, mm" in run("info", path, "--units", "furlong", code=2).stderr
    frame = describe_frame(stating("EPSG:2263"))
    assert frame.assumed
    assert frame.statement.endswith("US survey feet, heights assumed to be in US survey feet")
    assert not describe_frame(stating("EPSG:26910+5703")).assumed


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2314"])
def test_degrees_and_unknown_units_are_refused(crs):
    with pytest.raises(PointsureError, match="Reproject"):
        require_metric(stating(crs))


def patch(corner, width, height):
    return np.random.default_rng(0).random((400, 3)) * [width, width, height] + corner


@pytest.mark.parametrize("suffix", ["csv", "las", "ply", "pcd"])
@pytest.mark.parametrize(
    ("corner", "width", "height", "refused"),
    [
        ([9.1, 48.7, 300], 0.001, 0, True),
        ([-33.9, 151.2, 20], 0.02, 0.01, True),
        ([-0.1, 51.5, 0], 0.2, 80, True),
        ([-0.1, -0.06, 0.02], 0.17, 0.16, False),  # An object on a bench.
        ([0.3, 0.2, 0], 0.004, 0, False),
        ([12, 30, 0], 0.1, 0, False),  # A patch of a floor.
        ([9.1, 48.7, 0], 0.3, 15, False),  # A column.
        ([150, 200, 0], 0.01, 0, False),
    ],
)
def test_degrees_that_no_crs_states(corner, width, height, refused, suffix, tmp_path):
    pointsure.write(Cloud(patch(corner, width, height)), path := tmp_path / f"a.{suffix}")
    cloud = pointsure.read(path)
    with pytest.raises(PointsureError, match="look like degrees") if refused else nullcontext():
        require_metric(cloud)
    np.testing.assert_array_equal(pointsure.read(path, units="m").xyz_m, cloud.xyz)


def test_degrees_are_described_but_not_measured(tmp_path):
    np.savetxt(path := tmp_path / "a.xyz", patch([9.1, 48.7, 300], 0.001, 0), "%.9f")
    assert run_json("info", path)["spacing_mm"] is None
    np.savetxt(other := tmp_path / "b.xyz", patch([9.1, 48.7, 300.03], 0.001, 0), "%.9f")
    command = ["distance", path, "--reference", other, "-o", tmp_path / "out.laz"]
    assert "--units m" in run(*command, code=2).stderr


FEET = pyproj.CRS(2264).to_wkt("WKT1_GDAL")


@pytest.mark.parametrize(
    "wkt",
    [FEET[:-1], FEET[:200], "[" + FEET, FEET.replace(',UNIT["US', '],UNIT["US'), "NC State Plane"],
    ids=range(5),
)
def test_a_crs_that_cannot_be_read_needs_units(wkt, tmp_path):
    las = laspy.read(path := planes(tmp_path / "in.las"))
    las.header.vlrs.append(laspy.VLR("LASF_Projection", 2112, "", wkt.encode()))
    las.write(path)
    for reading in (lambda: pointsure.read(path), lambda: Cloud(las.xyz, crs=wkt).xyz_m):
        with pytest.raises(PointsureError, match=r"CRS that cannot be read.*`units`"):
            reading()
    pointsure.write(pointsure.read(path, units="us-ft"), tmp_path / "out.las")
    heights_m = pointsure.read(tmp_path / "out.las").xyz_m[:, 2]
    assert 1000 * np.ptp(heights_m) == pytest.approx(30.48006096)


@pytest.mark.parametrize("keys", [{3072: 1234}, {3072: 32767, 3076: 32767}])
def test_keys_that_cannot_be_read_need_units(keys, tmp_path):
    with pytest.raises(PointsureError, match="CRS that cannot be read"):
        pointsure.read(planes(tmp_path / "in.las", keys=keys))


def test_one_crs_in_two_and_three_dimensions():
    solid = stating(pyproj.CRS(25832).to_3d(), "WKT2_2019")
    for version in ("WKT1_GDAL", "WKT1_ESRI", "WKT2_2019"):
        require_same_frame(stating(25832, version), solid)
    with pytest.raises(PointsureError, match="another CRS"):
        require_same_frame(stating(25833), solid)


@pytest.mark.parametrize(
    ("datum", "same"),
    [
        ("North American Vertical Datum 1988", True),
        ("North_American_Vertical_Datum_of_1988", True),
        ("NAVD88", True),
        ("unknown", True),
        ("National Geodetic Vertical Datum 1929", False),
        ("Site datum", False),
    ],
)
def test_one_vertical_datum_with_and_without_its_code(datum, same):
    vertical = f'VERT_CS["NAVD88 height",VERT_DATUM["{datum}",2005],UNIT["metre",1]]'
    wkt = f'COMPD_CS["c",{pyproj.CRS(26910).to_wkt("WKT1_GDAL")},{vertical}]'
    for version in ("WKT1_GDAL", "WKT2_2019"):
        with nullcontext() if same else pytest.raises(PointsureError, match="another CRS"):
            require_same_frame(Cloud(np.eye(3), crs=wkt), stating("EPSG:26910+5703", version))


def test_degrees_by_keys_with_no_code():
    assert from_keys({1024: 2, 2048: 32767}).horizontal_unit == "degree"


@pytest.mark.parametrize("crs", ["EPSG:25832", "EPSG:2154", "EPSG:2263", "EPSG:31467"])
def test_one_crs_in_any_spelling_is_one_frame(crs, notices):
    for version in ("WKT1_ESRI", "WKT2_2019"):
        require_same_frame(stating(crs), stating(crs, version))
    require_same_frame(stating(crs), stating(f"{crs}+5703"))
    assert not notices.messages


@pytest.mark.parametrize(
    "pair",
    [
        ("EPSG:25832", "EPSG:25833"),
        ("EPSG:26910", "EPSG:26710"),
        ("EPSG:25832+7837", "EPSG:25832+5709"),
    ],
)
def test_different_systems_are_refused_with_the_way_out(pair):
    with pytest.raises(PointsureError, match=r"scan is in .* reference is in .*Reproject"):
        require_same_frame(stating(pair[0], name="scan"), stating(pair[1], name="reference"))


def test_feet_beside_a_file_that_states_nothing(notices):
    require_same_frame(stating("EPSG:25832"), Cloud(np.empty((0, 3))))
    assert not notices.messages
    require_same_frame(stating("EPSG:2263"), Cloud(np.empty((0, 3))))
    assert notices.said("`units`")


def test_files_in_different_units_are_not_joined(tmp_path):
    paths = [planes(tmp_path / f"{code}.las", keys={3076: code}) for code in (9001, 9002)]
    with pytest.raises(PointsureError, match="not one cloud"):
        pointsure.read(paths)
    assert len(pointsure.read(paths, units="m")) == 4


@pytest.mark.parametrize(
    ("spacing_m", "extent_m", "warned"),
    [
        (0.005, 30, False),
        (0.5, 2000, False),
        (1.2, 200, False),
        (5, 30_000, True),
        (1.5, 3000, True),
    ],
)
def test_millimetres_taken_for_metres(spacing_m, extent_m, warned, notices):
    warn_if_millimetres("scan", spacing_m, extent_m)
    assert notices.said("units='mm'") == warned


def test_a_cloud_made_in_python_takes_its_crs_or_a_short_name_for_its_unit():
    xyz = np.full((1, 3), 3937.0)
    assert pointsure.Cloud(xyz, crs="EPSG:2263").xyz_m == pytest.approx(1200)
    assert pointsure.Cloud(xyz, horizontal_unit="us-ft").xyz_m == pytest.approx(1200)
    assert pointsure.Cloud(xyz, crs="EPSG:2263", horizontal_unit="m").xyz_m == pytest.approx(3937)
