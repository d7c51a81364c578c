"""Choosing fields and points, and converting."""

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
    pointsure.distance(scan, plane(30), fields="input,c2c_mm").write(tmp_path / "o.ply")
    assert list(pointsure.read(tmp_path / "o.ply").fields) == ["own", "c2c_mm"]


def test_a_cloud_gives_its_fields_by_name():
    cloud = pointsure.Cloud(np.eye(3), {"c2c_mm": np.arange(3)})
    assert (cloud["c2c_mm"].tolist(), cloud["y"].tolist()) == ([0, 1, 2], [0, 1, 0])
    assert "c2c_mm" in cloud and "label" not in cloud
    with pytest.raises(KeyError, match=r"^The cloud has no field 'label'.*c2c_mm"):
        cloud["label"]
    with pytest.raises(pointsure.PointsureError, match="select"):
        cloud[cloud["c2c_mm"] > 0]
