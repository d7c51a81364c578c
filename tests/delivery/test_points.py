"""Choosing fields and points, and converting."""

import laspy
import numpy as np
import pytest
from support import plane, refusal, run, run_json

import pointsure

FIELDS = {
    "c2c_mm": np.float32([0.1, 5, 15, np.nan, 40, 0.3]),
    "tilt angle": np.int8([-128, -3, 0, 3, 20, 127]),
    "classification": np.uint8([2, 2, 6, 6, 7, 1]),
    "u_total": np.ones(6, np.float32),
    "u_epistemic": np.ones(6, np.float32),
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("points") / "i.laz"
    xyz = np.c_[np.arange(6), np.zeros(6), [12.33, 12.34, 12.35, 12.36, 12.37, 112.38]]
    pointsure.write(pointsure.Cloud(xyz, FIELDS, "EPSG:2154"), path)
    return path


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["c2c_mm <= 0.1"], [0]),
        (["C2C_MM>=15"], [2, 4]),
        (["15 > c2c_mm"], [0, 1, 5]),
        (["c2c_mm != 5"], [0, 2, 4, 5]),
        (["c2c_mm = NaN"], [3]),
        (["c2c_mm != nan", "classification == 2, 6"], [0, 1, 2]),
        (["12.34 < z <= 12.36"], [2, 3]),
        (["abs(tilt angle) > 3"], [0, 4, 5]),
        (["classification < 300 and classification > -1"], [0, 1, 2, 3, 4, 5]),
        (["x = 0 OR classification = 6 and c2c_mm < 1e2"], [0, 2]),
    ],
)
def test_where_keeps_the_right_points(source, tmp_path, conditions, kept):
    job = ["filter", source, "-o", tmp_path / "o.las", *(f"--where={each}" for each in conditions)]
    run(*job)
    assert pointsure.read(tmp_path / "o.las")["x"].tolist() == kept
    run(*job, "--invert")
    assert pointsure.read(tmp_path / "o.las")["x"].tolist() == sorted({*range(6)} - {*kept})


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--where=c2c < 5", "Did you mean c2c_mm?"),
        ("--where=c2c_mm", "a field, a sign and a number"),
        ("--where=c2c_mm < 1,5", "decimals with a point"),
        ("--where=c2c_mm < 5 mm", "without a unit"),
        ("--where=c2c_mm < nan", "takes one number"),
        ("--fields=c2c", "Did you mean c2c_mm?"),
        ("--drop-fields=p_*", "do not have"),
        ("--drop-fields=z", "coordinates always stay"),
    ],
)
def test_refusals(source, tmp_path, option, cause):
    assert cause in refusal("filter", source, option, "-o", tmp_path / "o.laz", folder=tmp_path)


def test_filter_without_a_rule_converts(source, tmp_path):
    assert run_json("filter", source, "-o", tmp_path / "o.las")["kept"] == 6
    before, after = pointsure.read(source), pointsure.read(tmp_path / "o.las")
    assert (after.crs, list(after.fields)) == (before.crs, list(before.fields))
    for name in [*"xyz", *before.fields]:
        assert np.array_equal(after[name], before[name], equal_nan=True)


@pytest.mark.parametrize("suffix", ["laz", "ply", "pcd", "csv"])
@pytest.mark.parametrize(
    ("options", "written", "warned"),
    [
        ("--fields standard,c2c_mm", {"classification", "c2c_mm"}, False),
        ("--fields x,y,z,U_*", {"u_total", "u_epistemic"}, True),
        ("--drop-fields u_*;tilt*;classification", {"c2c_mm"}, False),
    ],
)
def test_only_the_chosen_fields_are_written(source, tmp_path, suffix, options, written, warned):
    result = run("filter", source, "-o", tmp_path / f"o.{suffix}", *options.split())
    found = pointsure.read(tmp_path / f"o.{suffix}", units="m")
    assert {name for name in FIELDS if name in found and found[name].any()} == written
    assert ("standard fields are left out" in result.stderr) == warned
    for name in written:
        assert np.allclose(found[name], FIELDS[name], equal_nan=True)


def test_a_result_writes_the_chosen_fields(tmp_path):
    scan = pointsure.Cloud(
        plane(30) + np.random.default_rng(0).normal(0, 0.001, (900, 3)), {"own": np.ones(900)}
    )
    result = pointsure.distance(scan, plane(30), fields="input,c2c_mm")
    result.write(tmp_path / "o.ply")
    assert list(pointsure.read(tmp_path / "o.ply").fields) == ["own", "c2c_mm"]
    result.write(tmp_path / "o.ply", fields=["unmatched"])
    assert list(pointsure.read(tmp_path / "o.ply").fields) == ["unmatched"]
    report = ["report", tmp_path / "o.ply", "-o", tmp_path / "r.html"]
    assert "without --fields" in refusal(*report, folder=tmp_path)


@pytest.mark.parametrize(("before", "after"), [(3, 1), (2, 0), (8, 6)])
def test_las_has_no_place_for_a_colour_that_is_left_out(tmp_path, before, after):
    las = laspy.create(point_format=before)
    las.xyz, las.red = np.eye(3), [1, 2, 3]
    las.write(tmp_path / "i.las")
    dropped = "red,green,blue" + ",nir" * (before == 8)
    run("filter", tmp_path / "i.las", "-o", tmp_path / "o.las", "--drop-fields", dropped)
    assert laspy.read(tmp_path / "o.las").point_format.id == after


def test_filter_fills_a_folder_once(source, tmp_path):
    """One tile has a field that the other lacks, and one keeps no point."""
    cloud, tiles = pointsure.read(source), [tmp_path / "a.laz", tmp_path / "b.laz"]
    pointsure.write(cloud.select([0, 1]), tiles[0])
    pointsure.write(cloud.select([2, 4]).with_fields({"own": np.ones(2)}), tiles[1])
    job = ["filter", *tiles, "-o", tmp_path / "out", "--fields", "standard,c2c_mm", "--where"]
    assert run_json(*job, "c2c_mm > 20")["kept"] == 1
    first, second = (pointsure.read(tmp_path / "out" / each.name) for each in tiles)
    assert (len(first), second["x"].tolist(), "own" in second) == (0, [4], False)
    assert "Nothing has changed" in run(*job, "c2c_mm > 20").stderr
    assert run_json(*job, "c2c_mm > 1")["kept"] == 3


def test_a_cloud_gives_its_fields_by_name():
    cloud = pointsure.Cloud(np.eye(3), {"c2c_mm": np.arange(3)})
    assert (cloud["c2c_mm"].tolist(), cloud["y"].tolist()) == ([0, 1, 2], [0, 1, 0])
    assert "c2c_mm" in cloud and "label" not in cloud
    with pytest.raises(KeyError, match=r"^The cloud has no field 'label'.*c2c_mm"):
        cloud["label"]
    with pytest.raises(pointsure.PointsureError, match="select"):
        cloud[cloud["c2c_mm"] > 0]
