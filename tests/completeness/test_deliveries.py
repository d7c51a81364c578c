"""Simulated airborne deliveries against a quality level, and the command."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support import refusal, run, run_json

import pointsure
from benchmarks.coverage_scenes import MAP_ORIGIN, flight, inside, room, without
from pointsure.completeness import returns
from pointsure.core.cloud import STATION
from pointsure.formats.gis.polygons import polygon_rings

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

GOOD = flight(60)
LOCAL_M = GOOD.xyz - MAP_ORIGIN
CHECKS = ("density", "distribution", "voids", "within_strips", "between_strips")


def square(west_m, south_m, east_m, north_m):
    return inside(LOCAL_M, (west_m, south_m, -9, east_m, north_m, 9))


def checked(cloud, level="QL2", **options):
    """Return the summary, and the checks that did not pass."""
    summary = pointsure.coverage(cloud, quality_level=level, **options).summary
    assert tuple(each.name for each in summary.verdict.checks) == CHECKS
    checks = summary.verdict.checks
    return summary, {
        each.name: each.doubt or each.result for each in checks if each.result != "pass"
    }


def test_ground_under_roofs_and_trees_is_not_missing():
    xyz, random = GOOD.xyz.copy(), np.random.default_rng(0)
    tree = square(42, 20, 55, 40)
    xyz[square(5, 10, 18, 25), 2] = 110
    xyz[tree, 2] += random.uniform(4, 18, tree.sum())
    summary, faults = checked(replace(GOOD, xyz=xyz))
    assert (summary.holes, faults, summary.verdict.result) == ([], {}, "pass")
    assert pointsure.coverage(xyz).summary.holes == []


def test_the_counts_equal_plain_ones_in_any_number_of_panels(monkeypatch):
    cloud = GOOD.with_fields({"return_number": 1 + np.uint8(np.arange(len(GOOD)) % 4 == 0)})
    cloud = cloud.select(~square(20, 20, 23.4, 23.4))
    summary = checked(cloud)[0]
    first, plan_m = summary.first_returns, cloud.xyz[cloud["return_number"] == 1, :2]
    blocks = [tuple(each) for each in (plan_m // first.block_m).tolist()]
    held, steps = set(blocks), (-1, 0, 1)
    inner = {(x, y) for x, y in held if all((x + i, y + j) in held for i in steps for j in steps)}
    plan_m = plan_m[[each in inner for each in blocks]]
    assert first.count == len(plan_m)
    assert first.area_m2 == pytest.approx(len(inner) * first.block_m**2)
    assert first.filled_cells == len(np.unique(plan_m // 1.42, axis=0))
    monkeypatch.setattr(returns, "_PANEL", 60)
    monkeypatch.setattr(returns, "_MARGIN", 20)
    again = checked(cloud, tile_points=6000)[0]
    assert (again.first_returns, again.holes) == (first, summary.holes) and len(again.holes) == 1


@pytest.mark.parametrize("width_m", [20, 3.3])
def test_a_void_fails_the_level(width_m):
    summary, faults = checked(GOOD.select(~square(20, 20, 20 + width_m, 20 + width_m)))
    (void,) = summary.holes
    assert faults == {"voids": "fail"} and void.kind == "void"
    assert void.area_m2 == pytest.approx(width_m**2, rel=0.2)


@pytest.mark.parametrize(
    ("field", "value"), [("withheld", 1), ("classification", 18), ("return_number", 2)]
)
def test_only_usable_first_returns_fill_a_void(field, value):
    values = GOOD.fields.get(field, np.zeros(len(GOOD), np.uint8)).copy()
    values[square(20, 20, 30, 30)] = value
    assert checked(GOOD.with_fields({field: values}))[1] == {"voids": "fail"}


def test_water_excuses_a_void_and_a_gap_between_strips_is_no_pass():
    classes = np.where(square(19, 19, 41, 41), 9, 2).astype(np.uint8)
    lake = GOOD.with_fields({"classification": classes}).select(~square(20, 20, 40, 40))
    summary, faults = checked(lake)
    assert faults == {} and [each.water for each in summary.holes] == [True]
    assert checked(GOOD.select(~square(10, -1, 15, 61)))[1] == {"voids": "may_be_excused"}


@pytest.mark.parametrize(
    ("cut", "area_m2"), [((5, -1, 22, 61), 1020), ((20, -1, 40, 20), 400)], ids=["strip", "tile"]
)
def test_a_wide_gap_that_opens_onto_the_rim_is_no_pass(cut, area_m2):
    summary, faults = checked(GOOD.select(~square(*cut)))
    assert faults == {"voids": "may_be_excused"}
    assert [each.area_m2 for each in summary.holes] == pytest.approx([area_m2], rel=0.1)


def test_a_site_in_the_shape_of_an_l_passes():
    assert checked(GOOD.select(~square(30, 30, 61, 61)))[1] == {}


def test_a_strip_that_overlaps_no_other_is_not_passed_with_them():
    lone = LOCAL_M[:, 0] > 45
    cloud = replace(GOOD, xyz=GOOD.xyz + np.outer(lone, [0, 0, 0.5]))
    cloud = cloud.with_fields({STATION: np.where(lone, np.uint16(3), GOOD[STATION])})
    assert checked(cloud)[1] == {"between_strips": "lone_strips"}


def test_a_dense_part_does_not_make_up_for_a_thin_one():
    thin = (LOCAL_M[:, 0] > 40) & (np.arange(len(GOOD)) % 5 < 3)
    summary, faults = checked(GOOD.select(~thin))
    assert summary.first_returns.density_per_m2 > 4 and faults["density"] == "uneven"


@pytest.mark.parametrize(
    ("options", "name", "value"),
    [
        ({"step_m": 0.082}, "between_strips", 82),
        ({"noise_m": 0.09}, "within_strips", 90),
        ({"per_m2": 1.3}, "density", 1.75),
    ],
)
def test_each_fault_fails_its_own_check(options, name, value):
    summary, faults = checked(flight(60, **options))
    assert faults[name] == summary.verdict.result == "fail"
    assert summary.verdict.checks[CHECKS.index(name)].value == pytest.approx(value, rel=0.05)


def test_copies_of_points_add_no_density():
    thin = flight(60, per_m2=1.3)
    assert checked(thin.select(np.arange(len(thin)).repeat(2)))[1]["density"] == "fail"


def test_what_the_file_cannot_show_is_undecided():
    summary, faults = checked(GOOD.xyz)
    assert list(faults.values()) == ["no_return_numbers"] * 3 + ["no_strips"] * 2
    assert summary.verdict.result == "undecided"
    assert checked(GOOD.xyz, "QL1")[1]["density"] == "fail"


def test_the_buffers_of_tiles_count_once(tmp_path):
    for name, rows in ("a", LOCAL_M[:, 0] < 40), ("b", LOCAL_M[:, 0] > 20):
        pointsure.write(GOOD.select(rows), tmp_path / f"{name}.las")
    assert checked(tmp_path)[0].first_returns.count == pytest.approx(
        checked(GOOD)[0].first_returns.count, abs=3
    )


def test_the_command_writes_outlines_a_table_and_a_report(tmp_path):
    scan, output = tmp_path / "scan.laz", tmp_path / "out.laz"
    xyz_m = without(room(spacing_m=0.06), (1, 1, 0, 4, 4, 0)) + MAP_ORIGIN
    pointsure.write(pointsure.Cloud(xyz_m, crs="EPSG:32632"), scan)
    assert run_json("coverage", scan)["verdict"] is None
    words = "coverage", scan, "-o", output, "--spacing-mm", 90, "--geopackage", tmp_path / "a.gpkg"
    summary = run_json(*words, code=1)
    ((x, y),) = (
        (ring - MAP_ORIGIN[:2]).T for ring in polygon_rings(summary["holes"][0]["outline"])
    )
    assert (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 == pytest.approx(9, rel=0.1)
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as database:
        layers = database.execute(
            "SELECT table_name, geometry_type_name FROM gpkg_geometry_columns"
        )
        assert dict(layers) == {"holes": "POLYGON", "stands": "POINT"}
    assert len((tmp_path / "out.laz.holes.csv").read_text().splitlines()) == 2
    run("report", output, "-o", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    # On the plan, the elevation and the still.
    assert page.count("<polyline") == 3 * (1 + len(summary["stands"]))
    assert 'id="region-H1"' in page and 'id="region-S1"' in page
    assert "QL3" in refusal("coverage", scan, "--quality-level", "QL9", folder=tmp_path)
