"""``adjust`` on wide drift, with trusted passes, with control, and where it must not move."""

import csv
from dataclasses import replace

import laspy
import numpy as np
import pytest
import rooms
from scipy.spatial.transform import Rotation
from support import real, refusal, run, run_json

import pointsure
from pointsure import Cloud, PointsureWarning
from pointsure.core.cloud import NORMALS
from pointsure.simulate.building import Building, shell

ID = "point_source_id"


def errors_mm(true_m, xyz_m):
    return 1000 * np.linalg.norm(rooms.without_common_motion(true_m, xyz_m) - true_m, axis=1)


def misplaced(xyz_m, rows, shift_m=(2.4, 1.8, 0), heading_deg=20):
    xyz_m, middle_m = xyz_m.copy(), xyz_m[rows].mean(0)
    turn = Rotation.from_euler("z", heading_deg, degrees=True)
    xyz_m[rows] = turn.apply(xyz_m[rows] - middle_m) + middle_m + shift_m
    return xyz_m


@pytest.fixture(scope="module")
def walk():
    return Building.of("hall", 3).scan(24, 2000, 3)


@pytest.fixture(scope="module")
def stations():
    survey = Building.of("hall", 4).scan(5, 8000, 0)
    return Cloud(survey.true_m, {ID: survey.cloud[ID]})


def test_metres_of_drift_are_mended_with_the_path_and_an_honest_sigma(walk, tmp_path):
    np.savetxt(route := tmp_path / "route.txt", walk.path_m, "%.5f")
    result = pointsure.adjust(walk.cloud, trajectory=route, output=tmp_path / "o.laz")
    found, left_mm = result.summary.passes, errors_mm(walk.true_m, result.cloud.xyz)
    assert found.drift_rms_mm == pytest.approx(rooms.apart_mm(walk.true_m, walk.cloud.xyz), 0.02)
    assert found.wide and not found.contradicts and left_mm.max() < 10
    ratios = left_mm / result.cloud["position_sigma_mm"]
    assert np.mean(ratios < 2) > 0.9 and 0.4 < np.median(ratios) < 1.3
    path = np.loadtxt(tmp_path / "o.laz.trajectory.csv", delimiter=",", skiprows=1)
    true_m, mended_m = (
        np.r_[walk.true_m, walk.true_path_m[:, 1:]],
        np.r_[result.cloud.xyz, path[:, 1:4]],
    )
    assert errors_mm(true_m, mended_m)[-len(path) :].max() < 5


@pytest.mark.parametrize("kind", ["time alone", "time that restarts"])
def test_a_walk_needs_no_ids(walk, kind):
    times = walk.cloud["gps_time"]
    if kind == "time that restarts":
        times = (np.arange(len(times)) - np.searchsorted(times, times)) * 5e-5
    result = pointsure.adjust(Cloud(walk.cloud.xyz, {"gps_time": times}), tile_points=20_000)
    assert errors_mm(walk.true_m, result.cloud.xyz).max() < 10


def test_wide_drift_fails_a_scan_alone(walk):
    verdict = pointsure.assess(walk.cloud, tolerance_mm=200).summary.verdict
    assert set(verdict.results.values()) <= {"fail", "undecided"} and verdict.result == "fail"


def test_a_station_that_lies_metres_off_comes_back_and_the_others_stay(stations):
    wrong = stations[ID] == 3
    normals = Rotation.from_euler("z", 20 * wrong[:, None], degrees=True).apply([1.0, 0, 0])
    scan = Cloud(
        misplaced(stations.xyz, wrong), stations.fields | dict(zip(NORMALS, normals.T, strict=True))
    )
    mended = pointsure.adjust(scan).cloud
    assert abs(mended.xyz - stations.xyz).max() < 0.01
    np.testing.assert_allclose(mended["nx"], 1, atol=1e-4)


def test_a_station_of_another_place_exits_3_and_the_output_remembers(stations, tmp_path):
    other = Building.of("bays", 1).scan(3, 8000, 0)
    alien_m = other.true_m[other.cloud[ID] == 1] + [4, 3, 0]
    ids = np.r_[stations[ID], np.full(len(alien_m), 6, np.uint16)]
    pointsure.write(Cloud(np.r_[stations.xyz, alien_m], {ID: ids}), scan := tmp_path / "s.laz")
    found = run_json("adjust", scan, "-o", tmp_path / "o.laz", code=3)["passes"]
    assert found["contradicted"] == ["6"]
    assert pointsure.read(tmp_path / "o.laz")["moved_mm"].max() < 10
    run("filter", tmp_path / "o.laz", "--where", f"{ID} < 6", "-o", tmp_path / "copy.laz")
    verdict = pointsure.assess(
        tmp_path / "copy.laz", tolerance_mm=50, accuracy="local"
    ).summary.verdict
    assert verdict.result == "undecided" and "passes_clash" in {f.code for f in verdict.findings}


def test_equal_rooms_side_by_side_are_not_taken_for_one():
    room = rooms.room(16_000)
    scan = Cloud(
        np.r_[room.xyz, np.add(rooms.room(16_000, 0.6, seed=1).xyz, [8, 0, 0])],
        {ID: np.r_[room[ID], room[ID] + 4]},
    )
    with pytest.warns(PointsureWarning, match="never meet"):
        result = pointsure.adjust(scan)
    assert np.ptp(result.cloud.xyz[:, 0]) > 13 and not result.summary.passes.contradicts


def test_sigma_grows_along_a_walk_that_never_returns():
    survey = Building.of("corridor").scan(30, 2500, 0.05)
    result = pointsure.adjust(survey.cloud, fixed_passes=[1])
    sigma_mm, frames = result.cloud["position_sigma_mm"], survey.cloud[ID]
    start, middle, end = (np.median(sigma_mm[frames == n]) for n in (2, 12, 30))
    assert start < middle < end
    found, far_m = result.summary.passes.certainty, survey.true_m[:, 0].max()
    assert found.control_point[0] > far_m / 2 and np.ptp(np.array(found.loop)[:, 0]) > far_m / 5


def test_fixed_passes_stay_and_the_others_come_to_them(tmp_path):
    scan = rooms.room(24_000)
    high = replace(scan, xyz=scan.xyz + np.outer(scan[ID] == 4, [0, 0, 0.2]))
    mended = pointsure.adjust(high, fixed_passes="1,2,3").cloud
    assert not mended["moved_mm"][scan[ID] < 4].any()
    assert abs(mended.xyz - scan.xyz).max() < 0.002
    pointsure.write(high, path := tmp_path / "s.laz")
    for words, named in (("--fixed-passes 7", "'7'"), ("--fixed-passes 1 --level", "--level")):
        assert named in refusal("adjust", path, *words.split(), folder=tmp_path)


def test_a_tilted_scan_is_named_and_levelled(stations):
    tilted = replace(
        stations, xyz=Rotation.from_rotvec([2, 1.5, 0], degrees=True).apply(stations.xyz)
    )
    summary = pointsure.assess(tilted, tolerance_mm=30).summary
    assert summary.passes.tilt_deg == pytest.approx(2.5, abs=0.05)
    assert "not_upright" in {each.code for each in summary.verdict.findings}
    heights_m = pointsure.adjust(tilted.xyz, level=True).cloud.xyz[:, 2] - stations.xyz[:, 2]
    assert np.degrees(np.ptp(heights_m) / np.ptp(stations.xyz[:, 0])) < 0.05


def test_a_sloping_floor_is_no_tilt():
    room = rooms.room(16_000, size_m=(12, 4, 3)).xyz
    ramp = room + np.outer(0.04 * room[:, 0], [0, 0, 1])
    assert pointsure.assess(ramp).summary.passes.tilt_deg is None
    with pytest.raises(pointsure.PointsureError, match="which way is up"):
        pointsure.adjust(ramp, level=True)


def targets(size_m, count=30):
    random = np.random.default_rng(5)
    inner = random.permutation(rooms.box(random, 4000, size_m)[0])
    clear = np.sort(np.minimum(inner, size_m - inner), axis=1)[:, 1] > 0.6
    faces = np.minimum(inner, size_m - inner).argmin(1)
    return np.concatenate([inner[clear & (faces == axis)][: count // 3] for axis in range(3)])


@pytest.mark.parametrize("fault", ["none", "scale", "bow"])
def test_control_points_take_out_scale_and_bending_only_if_they_show_them(fault):
    size_m = np.array([30, 10, 4])
    scan = rooms.room(80_000, 0.005, 0.002, size_m)
    true_m = rooms.room(80_000, 0, 0.002, size_m).xyz
    moves_m = {
        "none": 0.0,
        "scale": 0.002 * true_m,
        "bow": np.outer((true_m[:, 0] / 15 - 1) ** 2, [0, 0.03, 0.05]),
    }[fault]
    control = targets(size_m) + np.random.default_rng(0).normal(0, 0.001, (30, 3))
    result = pointsure.adjust(replace(scan, xyz=scan.xyz + moves_m + 0.02), control_points=control)
    found, left_mm = (
        result.summary.control_points,
        1000 * np.linalg.norm(result.cloud.xyz - true_m, axis=1),
    )
    assert np.sqrt(np.mean(left_mm**2)) < 5
    assert np.mean(left_mm < 2 * result.cloud["position_sigma_mm"]) > 0.85
    assert found.scale_ppm == pytest.approx(-2000 * (fault == "scale"), abs=150)
    assert (found.bend_mm > 0) == (fault == "bow")


@pytest.mark.parametrize("thick_m", [0.05, 0.12, 0.3])
def test_the_faces_of_a_free_wall_are_not_pulled_together(thick_m):
    random, passes = np.random.default_rng(0), []
    for y_m in (0, thick_m):
        wall = rooms.sheet(random, 6000, [0, y_m, 0], [10, 0, 0], [0, 0, 3])
        ground = rooms.sheet(random, 6000, [0, -4, 0], [10, 0, 0], [0, 8, 0])
        passes.append(tuple(map(np.concatenate, zip(wall, ground, strict=True))))
    scan = rooms.scanned(random, passes, moves_m=[[0, 0, 0], [0, 0, 0.01]])
    with pytest.warns(PointsureWarning, match="two faces"):
        result = pointsure.adjust(scan)
    moves_mm = 1000 * (result.cloud.xyz - scan.xyz)
    assert abs(moves_mm[:, :2]).max() < 2 and abs(moves_mm[:, 2]).mean() == pytest.approx(5, 0.1)
    assert result.summary.passes.may_be_faces


def test_a_stray_far_away_changes_nothing(tmp_path):
    scan = rooms.room(24_000, 0.02)
    strayed = Cloud(np.r_[scan.xyz, [[1e6, 0, 0]]], {ID: np.r_[scan[ID], np.uint16(2)]})
    header = laspy.LasHeader(point_format=6)
    header.scales = [0.001] * 3
    stored = laspy.LasData(header)
    stored.xyz, stored[ID] = strayed.xyz, strayed[ID]
    stored.write(path := tmp_path / "s.laz")
    mended = pointsure.adjust(path, output=tmp_path / "o.laz").cloud
    assert rooms.apart_mm(rooms.room(24_000).xyz, mended.xyz[:-1]) < 1
    with (tmp_path / "o.laz.corrections.csv").open() as file:
        assert [round(float(row["move_rms_mm"])) for row in csv.DictReader(file)] == [20] * 4


def test_a_real_station_that_lies_metres_off_comes_back():
    scan, true_m = (pointsure.read(real(f"drift/stations/{n}.laz")) for n in ("scan", "truth"))
    moved = replace(scan, xyz=misplaced(scan.xyz, scan[ID] == np.median(scan[ID])))
    assert rooms.apart_mm(true_m.xyz, pointsure.adjust(moved).cloud.xyz) < 6


def furnished(boxes, size_m, places_m, points=8000):
    """Simulated stations in a corridor. ``boxes`` gives what stands there for each of them."""
    parts = []
    for number, place_m in enumerate(places_m):
        building = Building.of_boxes([*shell(*size_m), *boxes(number)], np.array([place_m] * 2))
        parts.append(building.scan(1, points, 0, 0.003, number).true_m)
    ids = np.repeat(np.arange(1, len(parts) + 1), list(map(len, parts))).astype(np.uint16)
    return Cloud(np.concatenate(parts), {ID: ids})


@pytest.mark.parametrize("thing", ["a door that was shut once", "a trolley that was moved"])
def test_one_thing_that_moved_is_no_drift(thing):
    def boxes(station):
        if thing == "a door that was shut once":
            return [(20, 0, 0, 20.05, 2.4, 2.7)] * (station == 2)
        return [(19 + 0.4 * (station == 2), 0, 0, 20 + 0.4 * (station == 2), 0.9, 1.8)]

    scan = furnished(boxes, (90, 2.4, 2.7), [(x, 1.5) for x in (15, 17.5, 21.5, 24)])
    result = pointsure.adjust(scan)
    assert result.cloud["moved_mm"].max() < 5 and not result.summary.passes.contradicts
    assert pointsure.assess(scan, tolerance_mm=20).summary.verdict.result == "undecided"


def test_a_station_that_only_pillars_show_to_be_off_comes_back():
    along_m = 2, 5, 9.5, 12, 16.2, 18, 21.5, 25, 29.3, 33
    pillars = [
        (x, 5.5 * (n % 2), 0, x + 0.5, 5.5 * (n % 2) + 0.5, 3) for n, x in enumerate(along_m)
    ]
    scan = furnished(lambda _: pillars, (36, 6, 3), [(x, 3) for x in range(3, 34, 4)], 12_000)
    moved = replace(scan, xyz=scan.xyz + np.outer(scan[ID] == 5, [1, 0, 0]))
    assert errors_mm(scan.xyz, pointsure.adjust(moved).cloud.xyz).max() < 10


def test_poses_are_not_blended_across_a_jump():
    true_m = Building.of("hall", 3).scan(300, 100, 0).true_m
    times = np.arange(len(true_m)) / 500
    scan = Cloud(true_m + np.outer(times > 33.3, [0.8, 0.5, 0.3]), {"gps_time": times})
    assert np.mean(errors_mm(true_m, pointsure.adjust(scan).cloud.xyz) > 50) < 0.002


def test_parts_that_never_meet_the_rest_have_no_sigma():
    room, annex = rooms.room(16_000, 0.02), rooms.room(8000, seed=1)
    scan = Cloud(np.r_[room.xyz, annex.xyz + 20], {ID: np.r_[room[ID], annex[ID] + 4]})
    with pytest.warns(PointsureWarning, match="never meet"):
        sigma_mm = pointsure.adjust(scan).cloud["position_sigma_mm"]
    np.testing.assert_array_equal(np.isnan(sigma_mm), scan[ID] > 4)
