"""Holes of known size in simulated rooms, and in real scans."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import real

import pointsure
from benchmarks import coverage_scenes as scenes
from benchmarks.coverage_scenes import face, room, without
from pointsure.core.cloud import STATION
from pointsure.simulate.building import Building, shell

CABINETS = [(1, 1, 0, 2, 2.5, 1.2), (4, 0, 0, 5.5, 0.6, 2), (3, 3, 0, 3.6, 3.6, 3)]
ROOM, RANDOM = room(spacing_m=0.05), np.random.default_rng(0)


def covered(cloud, **options):
    return pointsure.coverage(cloud, **options).summary


def results(summary):
    return {each.name: (each.result, each.doubt) for each in summary.verdict.checks}


def test_a_complete_room_passes_with_its_cabinets_column_and_desks():
    sides = ((0, 3.3), (2.6, 3.6)), ((0, 3.6), (0.5, 4.6)), ((0, 4.6), (2.6, 5))
    desks = [face(RANDOM, (*low, 0.75), (*high, 0.75), 0.05) for low, high in sides]
    summary = covered(np.concatenate([room(cabinets=CABINETS), *desks]), spacing_mm=70)
    assert (summary.holes, summary.stands, summary.verdict.result) == ([], [], "pass")


@pytest.mark.parametrize(
    ("cut", "areas_m2"),
    [
        ((1, 1, 0, 4, 4, 0), [9]),
        ((6, 1, 1, 6, 1.5, 1.5), [0.25]),
        ((-1, -1, 0, 1, 1, 0), [1]),
        ((-1, -1, -1, 1, 1, 1), [1, 1, 1]),
        ((2, -1, 0, 3, 6, 0), [5]),
        ((4, -1, 0, 7, 6, 0), [10]),
        ((0.5, 0.5, 0, 5.5, 4.5, 0), [20]),
    ],
    ids=["floor", "wall", "corner", "three faces", "wall to wall", "one end", "most of the floor"],
)
def test_a_hole_has_its_area_and_stops_a_pass(cut, areas_m2):
    summary = covered(without(ROOM, cut), spacing_mm=70)
    assert [each.area_m2 for each in summary.holes] == pytest.approx(areas_m2, rel=0.2)
    assert {each.kind for each in summary.holes} == {"void"}
    assert summary.verdict.result != "pass"


def test_neither_a_tilt_nor_map_coordinates_nor_feet_nor_strays_hide_a_hole():
    strays_m = np.r_[RANDOM.random((300, 3)) * [6, 5, 3], RANDOM.normal(0, 300, (50, 3))]
    turn = Rotation.from_euler("zx", [33, 20], degrees=True)
    xyz_m = turn.apply(np.r_[without(ROOM, (1, 1, 0, 4, 4, 0)), strays_m]) + scenes.MAP_ORIGIN
    summary = covered(pointsure.Cloud(xyz_m / 0.3048, {}, None, "ft"), spacing_mm=70)
    (hole,) = summary.holes
    assert hole.area_m2 == pytest.approx(9, rel=0.05) and summary.verdict.result == "fail"
    middle_m = turn.apply([2.5, 2.5, 0]) + scenes.MAP_ORIGIN
    assert math.dist(0.3048 * np.array(hole.centre), middle_m) < 0.1


def test_the_shadow_of_a_cabinet_is_missing_but_its_footprint_is_not():
    (hole,) = covered(without(room(cabinets=CABINETS), (2, 1, 0, 3, 2.5, 0))).holes
    assert hole.area_m2 == pytest.approx(1.5, rel=0.2) and hole.min[0] > 1.9


@pytest.mark.parametrize(
    ("cut", "shift_m"), [((1, 1, 0, 2, 2, 0), (0, 0, 3.25)), ((0, 1, 1, 0, 2, 2), (6.12, 0, 0))]
)
def test_the_other_face_of_a_slab_or_a_wall_does_not_fill_a_hole(cut, shift_m):
    (hole,) = covered(np.r_[room(), without(room(seed=1), cut) + shift_m]).holes
    assert hole.area_m2 == pytest.approx(1, rel=0.15)


def test_a_hole_shows_in_a_tunnel_and_through_heavy_noise():
    turns, along_m = RANDOM.random((2, 20_000)) * [[2 * np.pi], [4]]
    tunnel_m = np.c_[1.5 * np.cos(turns), along_m, 1.5 * np.sin(turns)]
    tunnel_m = tunnel_m[(abs(turns - 0.8) > 1 / 3) | (abs(along_m - 2) > 0.5)]
    noisy_m = without(room((4, 4, 3), 0.025, noise_m=0.03), (1, 1, -0.2, 2, 2, 0.2))
    for xyz_m in tunnel_m, noisy_m:
        assert [each.area_m2 for each in covered(xyz_m).holes] == pytest.approx([1], rel=0.15)


def test_beams_over_open_ground_do_not_cut_its_hole_up():
    ground_m = without(face(RANDOM, (0, 0, 0), (8, 8, 0), 0.05), (3, 3, 0, 5, 5, 0))
    beams = [face(RANDOM, (x, 1, 3), (x + 0.1, 7, 3), 0.05) for x in (3.4, 4.4)]
    summary = covered(np.concatenate([ground_m, *beams]))
    assert summary.surface.from_above
    assert [each.area_m2 for each in summary.holes] == pytest.approx([4], rel=0.1)


def test_the_gaps_between_a_tripods_rings_are_no_holes_but_its_blind_circle_is():
    mesh = Building.of_boxes(shell(16, 12, 4), None).mesh
    (hole,) = covered(scenes.from_stations(mesh, [(4, 4, 1.5)], 0.3, 2, noise_m=0.01)).holes
    assert hole.area_m2 == pytest.approx(np.pi * 0.75, rel=0.15) and hole.kind == "void"


def test_only_rays_tell_a_window_from_a_shadow_and_the_first_stand_sees_the_shadow():
    wall = [(8, 0, 0, 8.2, 2, 3), (8, 3.5, 0, 8.2, 6, 3), (8, 2, 0, 8.2, 3.5, 1)]
    wall += [(8, 2, 2.2, 8.2, 3.5, 3)]
    mesh = Building.of_boxes([*shell(12, 6, 3), *wall, (4.5, 4, 0, 5.3, 5, 1)], None).mesh
    cloud = scenes.from_stations(mesh, [(2, 2, 1.5), (3, 4, 1.5)], 0.8)
    summary, blind = covered(cloud), covered(cloud.xyz)
    *shadows, window = summary.holes
    assert {each.kind for each in shadows} == {"shadow"}
    assert window.kind == "opening" and window.area_m2 == pytest.approx(1.8, rel=0.15)
    assert {each.kind for each in blind.holes} == {"void"}
    stand = summary.stands[0]
    assert stand.fills_m2 > 0.9 * summary.surface.areas_m2["shadow"]
    assert stand.centre[0] > 5.3 and abs(stand.floor_z) < 0.02
    assert all(each.centre[0] < 8 for each in summary.stands), "Nobody can get behind the window."


@pytest.mark.parametrize(
    ("cut", "length_m"),
    [((4, 3, -1, 7, 6, 4), 14), ((-1, 0, -1, 7, 0, 4), 18), ((-1, -1, 0, 7, 6, 0), 22)],
    ids=["a corner", "a wall", "the floor"],
)
def test_a_room_that_breaks_off_does_not_pass(cut, length_m):
    summary = covered(without(ROOM, cut), spacing_mm=70)
    assert results(summary)["holes"] == ("undecided", "breaks_off")
    assert summary.surface.breaks_off.length_m == pytest.approx(length_m, rel=0.3)
    assert all(each.floor_z < 1 for each in summary.stands), "Nobody stands on the ceiling."


def test_the_rims_of_a_facade_a_roofless_room_and_long_tables_are_no_breaks():
    tables = [face(RANDOM, (x, 1, 0.75), (x + 1.6, 4, 0.75), 0.05) for x in (1, 3.6)]
    facade_m, roofless_m = ROOM[ROOM[:, 1] < 0.02], ROOM[ROOM[:, 2] < 2.9]
    for xyz_m in facade_m, roofless_m, np.concatenate([ROOM, *tables]):
        assert covered(xyz_m, spacing_mm=70).verdict.result == "pass"


def test_a_slice_that_is_gone_leaves_a_hole_in_each_surface():
    holes = covered(without(ROOM, (2, -1, -1, 3.5, 6, 4))).holes
    assert [each.area_m2 for each in holes] == pytest.approx([7.5, 7.5, 4.5, 4.5], rel=0.2)


@pytest.mark.parametrize(("sill_m", "passes"), [(1, True), (0, False)], ids=["window", "door"])
def test_a_room_behind_a_door_is_missing_but_one_behind_a_window_is_not(sill_m, passes):
    wall = [(6, 0, 0, 6.15, 1.5, 3), (6, 3.5, 0, 6.15, 5, 3), (6, 1.5, 2.6, 6.15, 3.5, 3)]
    wall += [(6, 1.5, -0.1, 6.15, 3.5, sill_m - 0.01)]
    mesh = Building.of_boxes([*shell(12, 5, 3), *wall], None).mesh
    summary = covered(scenes.from_stations(mesh, [(2, 2, 1.5), (4.3, 3, 1.5)]), spacing_mm=200)
    assert (summary.verdict.result == "pass", not summary.stands) == (passes, passes)


def test_a_puddle_that_mirrors_the_room_is_no_sure_opening():
    mesh = Building.of_boxes(shell(6, 5, 3), None).mesh
    cloud = scenes.from_stations(mesh, [(1.5, 2.5, 1.5), (3.5, 1, 1.5)], 0.8)
    wet = scenes.inside(cloud.xyz, (4, 3, 0, 5.2, 4.2, 0))
    places_m = np.array([each.pose[:3, 3] for each in cloud.stations])[cloud[STATION] - 1]
    images_m = cloud.xyz + wet[:, None] * (cloud.xyz - places_m) / 2
    summary = covered(replace(cloud, xyz=images_m), spacing_mm=200)
    assert results(summary)["holes"] == ("undecided", "may_reflect")


def test_a_walks_trajectory_shows_its_shadows(tmp_path):
    boxes = [*shell(8, 6, 3), (3, 3, 0, 5, 3.6, 2)]
    walk = Building.of_boxes(boxes, np.array([(2.0, 1), (6, 1)])).scan(12, 6000, 0)
    np.savetxt(tmp_path / "path.csv", walk.path_m, delimiter=",", header="time,x,y,z", comments="")
    summary = covered(walk.cloud, trajectory=tmp_path / "path.csv")
    floor = next(each for each in summary.holes if abs(each.centre[2]) < 0.1)
    assert floor.kind == "shadow" and floor.centre[1] > 3.6


def test_a_void_in_a_wall_may_be_a_window_so_it_cannot_fail_the_scan():
    summary = covered(without(ROOM, (6, 1, 1, 6, 3, 2)), spacing_mm=70)
    assert results(summary) == {"spacing": ("pass", None), "holes": ("undecided", "may_be_real")}


def test_a_sparse_area_is_measured_on_its_wall_and_fails_the_scan():
    patch = (0, 1, 0.5), (0, 4, 2.5)
    xyz_m = np.r_[without(ROOM, (*patch[0], *patch[1])), face(RANDOM, *patch, 0.11)]
    result = pointsure.coverage(xyz_m, spacing_mm=70)
    (hole,) = result.summary.holes
    assert (hole.kind, hole.upright, result.summary.verdict.result) == ("sparse", True, "fail")
    assert (hole.area_m2, hole.spacing_mm) == pytest.approx((6, 110), rel=0.2)
    assert np.median(result.cloud["spacing_mm"]) == pytest.approx(50, rel=0.06)


@pytest.mark.parametrize(
    ("steps_m", "copies", "spacing_mm", "result"),
    [
        ((0.01, 0.01), 1, 10, "pass"),
        ((0.01, 0.01), 1, 9.5, "fail"),
        ((0.01, 0.01), 2, 9, "fail"),
        ((0.004, 0.1), 1, 90, "fail"),
    ],
)
def test_neither_copies_nor_dense_lines_flatter_the_spacing(steps_m, copies, spacing_mm, result):
    grid_m = np.mgrid[: 1.5 : steps_m[0], : 1.5 : steps_m[1], :1].reshape(3, -1).T
    xyz_m = Rotation.from_euler("y", 40, degrees=True).apply(grid_m.repeat(copies, 0))
    summary = covered(xyz_m, spacing_mm=spacing_mm)
    assert summary.surface.spacing_mm == pytest.approx(1000 * steps_m[1], rel=0.08)
    assert summary.verdict.result == result


@pytest.mark.parametrize(
    "xyz_m", [np.zeros((1, 3)), np.zeros((99, 3)), np.arange(300)[:, None] * [0.01, 0, 0]]
)
def test_points_that_make_no_surface_are_undecided(xyz_m):
    assert covered(xyz_m, spacing_mm=50).verdict.result == "undecided"


def test_tiles_and_threads_change_nothing():
    xyz_m = without(ROOM, (1, 1, 0, 4, 4, 0))
    whole = pointsure.coverage(xyz_m, spacing_mm=70, threads=1)
    tiled = pointsure.coverage(xyz_m, spacing_mm=70, tile_points=9000)
    assert whole.summary.to_dict() | {"run": 0} == tiled.summary.to_dict() | {"run": 0}
    assert np.array_equal(whole.cloud["spacing_mm"], tiled.cloud["spacing_mm"])


def test_holes_in_a_real_office_are_found():
    xyz_m, cuts = scenes.cut_holes(pointsure.read(real("drift/stations/truth.laz")).xyz, 12, 0)
    holes = covered(xyz_m).holes
    assert [scenes.area_found(holes, each) for each in cuts] == pytest.approx([1] * 12, rel=0.2)
