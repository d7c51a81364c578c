"""Files written by other software, against answers found with other readers."""

import json

import numpy as np
import pytest
from support import DATA, real, run_json

import pointsure

_ANSWERS = DATA / "formats" / "expected.json"
FILES = json.loads(_ANSWERS.read_text())["files"] if _ANSWERS.exists() else {"absent": None}


@pytest.mark.parametrize("name", FILES)
def test_count_bounds_and_units(name):
    found, expected = run_json("info", real(f"formats/{name}")), FILES[name]
    assert found["points"] == expected["valid_points"]
    for key in ("horizontal_unit", "vertical_unit"):
        assert found[key] == expected[key]
    for key in ("min", "max"):
        assert found[key] == (expected[key] and pytest.approx(expected[key], abs=1e-7, rel=0))


@pytest.mark.parametrize("suffix", ["laz", "ply", "pcd", "csv", "e57"])
@pytest.mark.parametrize("name", FILES)
def test_round_trip_with_an_added_field(name, suffix, tmp_path, notices):
    cloud = pointsure.read(real(f"formats/{name}")).select(slice(5000))
    added = np.linspace(0, 80, len(cloud), dtype=np.float32)
    cloud, path = cloud.with_fields({"error_mm": added}), tmp_path / f"out.{suffix}"
    if suffix == "e57" and cloud.horizontal_unit == "degree":
        with pytest.raises(pointsure.PointsureError, match="degree"):
            pointsure.write(cloud, path)
        return
    pointsure.write(cloud, path)
    back = pointsure.read(path)
    assert len(back) == len(cloud)
    if suffix == "e57":
        np.testing.assert_allclose(back.xyz, cloud.xyz_m, rtol=0, atol=1e-8)
        assert notices.said("error_mm")
        return
    np.testing.assert_allclose(back.xyz, cloud.xyz, rtol=0, atol=5.1e-5)
    np.testing.assert_array_equal(back.fields["error_mm"].astype(np.float32), added)
    for field, values in cloud.fields.items() if len(cloud) else ():
        if values.ndim == 1 and (suffix == "laz" or field not in ("red", "green", "blue")):
            np.testing.assert_array_equal(back.fields[field].astype(values.dtype), values, field)
    if suffix != "csv":
        assert (back.horizontal_unit, back.vertical_unit) == (
            cloud.horizontal_unit,
            cloud.vertical_unit,
        )


def test_rotated_scans_land_on_their_source_with_their_stations():
    scans = pointsure.read(real("formats/made__three_scans_rotated.e57"))
    source = pointsure.read(real("formats/pdal__autzen-utm.las"))
    np.testing.assert_allclose(scans.xyz, source.xyz[:300], rtol=0, atol=1e-4)
    assert set(scans.fields["point_source_id"]) == {1, 2, 3}


def test_no_return_is_numbered_past_the_last():
    fields = pointsure.read(real("formats/libe57__ColourRepresentation.e57")).fields
    assert set(fields["return_number"]) == set(fields["number_of_returns"]) == {1}


def test_pcd_and_las_of_one_survey_agree():
    pcd, las = (pointsure.read(real(f"formats/pdal__autzen-utm.{end}")) for end in ("pcd", "las"))
    for name in ("intensity", "classification", "gps_time", "point_source_id", "red"):
        np.testing.assert_array_equal(pcd.fields[name], las.fields[name])


def test_unit_keys_survive_a_move_to_wkt(tmp_path):
    cloud = pointsure.read(real("formats/pdal__mvk-thin.las"))
    moved = cloud.with_fields({"classification": np.full(len(cloud), 64)})
    pointsure.write(moved, tmp_path / "out.las")
    back = pointsure.read(tmp_path / "out.las")
    assert back.horizontal_unit == back.vertical_unit == "US survey foot"
    assert "Mississippi West" in back.crs
