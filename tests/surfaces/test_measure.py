"""Rooms whose surfaces, spans and faults are known."""

import csv
import math
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import real, refusal, run, run_json

import pointsure
from benchmarks import coverage_scenes
from benchmarks.measure import MAP_M, same_spans
from benchmarks.measure_scenes import Room, faces_found, scan_boxes
from pointsure.simulate.building import shell

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

FURNITURE = [
    (1, 1, 0, 3, 2.2, 0.75),
    (4, 0, 0, 5.5, 0.6, 2.1),
    (0, 3, 0, 0.6, 5, 2.3),
    (3, 3, 0, 3.5, 3.5, 2.8),
]
FURNISHED = coverage_scenes.room((6, 5, 2.8), 0.06, FURNITURE, 0.001)
KINDS = ["floor", "ceiling", *["wall"] * 4]


def measured(cloud, **options):
    return pointsure.measure(cloud, **options).summary


def scanned(boxes, places_m, points=60_000):
    return scan_boxes(boxes, np.array(places_m, float), np.random.default_rng(0), points, 0.002).xyz


def floor(shape, noise_m=0.001, count=30_000, seed=0):
    random = np.random.default_rng(seed)
    x, y = random.uniform([-2.5, -2], [2.5, 2], (count, 2)).T
    return np.c_[x, y, shape(x, y) + random.normal(0, noise_m, count)]


def only_surface(xyz_m, **options):
    (surface,) = measured(xyz_m, **options).surfaces
    return surface


def square(x, y, width_m):
    return np.maximum(abs(x), abs(y)) < width_m / 2


def bump(x, y):
    return 0.006 * np.exp(-(x**2 + y**2) / (2 * 0.25**2))


def distances_m(summary):
    return sorted(each.distance_m for each in summary.spans)


def test_a_room_has_six_surfaces_and_three_spans_but_no_furniture():
    result = pointsure.measure(FURNISHED, tolerance_mm=5)
    summary, numbers = result.summary, result.cloud["surface"]
    assert [each.kind for each in summary.surfaces] == KINDS
    assert distances_m(summary) == pytest.approx([2.8, 5, 6], abs=2e-4)
    assert {(e.state, *e.leaves_out) for e in summary.surfaces} == {("within", "drift", "level")}
    assert {tuple(each.leaves_out) for each in summary.spans} == {("drift", "scale")}
    assert summary.verdict.result == "pass"
    assert summary.surfaces[1].area_m2 == pytest.approx(30, rel=0.03)
    off_m = np.minimum(abs(FURNISHED), abs(FURNISHED - [6, 5, 2.8])).min(1)
    assert not numbers[off_m > 0.03].any()
    assert np.mean(numbers[off_m < 0.003] > 0) > 0.98


def test_a_tilted_scan_in_feet_on_a_map_grid_has_the_same_spans():
    xyz_m = Rotation.from_euler("zx", [30, 15], degrees=True).apply(FURNISHED) + MAP_M
    summary = measured(pointsure.Cloud(xyz_m / 0.3048, horizontal_unit="ft"), passes="none")
    assert [each.kind for each in summary.surfaces] == KINDS
    assert distances_m(summary) == pytest.approx([2.8, 5, 6], abs=2e-4)
    assert summary.surfaces[0].tilt_mm_per_m == pytest.approx(
        1000 * math.tan(math.radians(15)), abs=0.1
    )
    assert summary.spans[0].centre == pytest.approx(xyz_m.mean(0) / 0.3048, abs=1)
    assert summary.spans[0].leaves_out == ["scale"]


@pytest.mark.parametrize("thick_m", [0.06, 0.15])
def test_a_partition_with_a_doorway_parts_two_rooms(thick_m):
    parts = (0, 0, 1.5, 2.7), (2.4, 0, 4, 2.7), (1.5, 2.1, 2.4, 2.7)
    partition = [(4, y, z, 4 + thick_m, north, top) for y, z, north, top in parts]
    xyz_m = scanned([*shell(9, 4, 2.7), *partition], [(2, 2, 1.5), (6.5, 2, 1.5)])
    summary = measured(xyz_m, tolerance_mm=8)
    assert distances_m(summary) == pytest.approx([2.7, 2.7, 4, 4, 4, 5 - thick_m], abs=5e-4)
    assert len(summary.surfaces) == 12
    assert max(each.least_gap_mm for each in summary.surfaces) < 1


def test_each_storey_and_each_arm_of_a_room_has_its_own_spans():
    boxes = [
        *shell(8, 7, 5.6),
        (0, 0, 2.7, 8, 7, 2.9),
        (4, 4, 0, 8, 7, 2.7),
        (1, 1, 3.6, 3, 2, 3.65),
    ]
    summary = measured(scanned(boxes, [(2.5, 2.5, 1.5), (4, 4, 4.4)]))
    assert distances_m(summary) == pytest.approx([2.7, 2.7, 4, 4, 7, 7, 8, 8], abs=1e-3)
    floors = [each.centre[2] for each in summary.surfaces if each.kind == "floor"]
    assert sorted(floors) == pytest.approx([0, 2.9], abs=1e-3)


def test_walls_that_are_not_parallel_have_no_span():
    xyz_m = FURNISHED.copy()
    xyz_m[:, 0] *= 1 + 0.05 * xyz_m[:, 1]
    summary = measured(xyz_m)
    assert [each.kind for each in summary.surfaces] == KINDS
    assert distances_m(summary) == pytest.approx([2.8, 5], abs=2e-4)


@pytest.mark.parametrize("slope", [0.08, 0.15, 0.17])
def test_a_ramp_is_no_fault_of_its_floor(slope):
    summary = measured(floor(lambda x, y: slope * x.clip(0)), tolerance_mm=3)
    assert sorted(each.tilt_mm_per_m for each in summary.surfaces) == pytest.approx(
        [0, 1000 * slope], abs=0.1
    )
    assert summary.verdict.result == "pass"


@pytest.mark.parametrize("count", [4000, 12_000, 50_000])
def test_noise_is_not_read_as_unevenness(count):
    for seed in range(3):
        surface = only_surface(floor(lambda x, y: 0, 0.005, count, seed), tolerance_mm=3)
        assert surface.least_gap_mm < 1
        assert (surface.state, surface.cause) == ("undecided", "too_noisy") or count == 50_000


def test_a_bump_is_found_in_that_noise():
    result = pointsure.measure(xyz_m := floor(bump, 0.005, 50_000), tolerance_mm=3)
    (surface,) = result.summary.surfaces
    assert (surface.state, result.summary.verdict.result) == ("outside", "fail")
    assert abs(surface.gap_mm - 6) < surface.gap_u95_mm < 2.5
    assert math.hypot(*surface.gap_at[:2]) < 0.3
    assert result.cloud["unevenness_mm"][square(*xyz_m.T[:2], 0.2)].mean() == pytest.approx(
        5, abs=1
    )


@pytest.mark.parametrize(
    ("shape", "length_m", "gap_mm"),
    [
        (lambda x, y: 0.004 * x**2, 2, 4),
        (lambda x, y: -0.004 * y**2, 3, 9),
        (lambda x, y: -0.002 * (x + y) ** 2, 2, 4),
        (lambda x, y: 0.015 * square(x, y, 1), 2, 15),
        (lambda x, y: -7 * bump(x / 1.6, y / 1.6), 2, 40.2),
    ],
    ids=["hollow", "ridge", "across", "plateau", "deep dip"],
)
def test_the_range_of_a_gap_holds_its_size(shape, length_m, gap_mm):
    surface = only_surface(floor(shape), straightedge_m=length_m, tolerance_mm=2)
    assert abs(surface.gap_mm - gap_mm) <= surface.gap_u95_mm < 0.3 * gap_mm
    assert surface.state == "outside"


@pytest.mark.parametrize("height_mm", [30, -40, -90])
def test_a_ledge_or_a_pit_is_left_out_but_stops_a_pass(height_mm):
    surface = only_surface(floor(lambda x, y: height_mm / 1000 * square(x, y, 0.6)), tolerance_mm=5)
    assert (surface.state, surface.cause) == ("undecided", "ledge")
    assert surface.ledge_mm == pytest.approx(abs(height_mm), abs=2)


@pytest.mark.parametrize(
    "shape",
    [
        lambda x, y: 0.03 * np.exp(-(x**2 + y**2) / (2 * 0.05**2)),
        lambda x, y: 0.03 * (abs(x) < 0.05),
        lambda x, y: -0.03 * (abs(x) < 0.05),
        lambda x, y: -0.04 * square(x, y, 0.2),
        lambda x, y: 0.06 * (x > 0),
    ],
    ids=["lump", "ridge", "groove", "pothole", "step"],
)
def test_a_fault_that_leaves_the_layer_of_a_floor_stops_a_pass(shape):
    surfaces = measured(floor(shape), tolerance_mm=3).surfaces
    assert {each.state for each in surfaces} in ({"undecided"}, {"outside"})


def test_a_stair_is_no_fault_of_its_floors():
    summary = measured(floor(lambda x, y: 0.17 * (x > 0)), tolerance_mm=3)
    assert [each.state for each in summary.surfaces] == ["within"] * 2


def wall(shape):
    return floor(shape)[:, [0, 2, 1]]


@pytest.mark.parametrize("height_mm", [7, 15, -15])
def test_a_board_or_a_door_does_not_fail_its_wall(height_mm):
    surface = only_surface(wall(lambda x, y: height_mm / 1000 * square(x, y, 1)), tolerance_mm=3)
    assert (surface.kind, surface.state, surface.cause) == ("wall", "undecided", "ledge")
    assert surface.ledge_mm == pytest.approx(abs(height_mm), abs=2)
    assert surface.least_gap_mm == 0
    assert surface.gap_mm + surface.gap_u95_mm > abs(height_mm)


def test_a_bump_fails_its_wall_even_beside_a_thin_board():
    xyz_m = wall(lambda x, y: 3 * bump(x + 1, y) + 0.006 * square(x - 1, y, 1))
    assert only_surface(xyz_m, tolerance_mm=3).state == "outside"


@pytest.mark.parametrize(
    "is_seen",
    [lambda x, y: x < 1.5, lambda x, y: (abs(x - 3) > 2.4) | (abs(y - 2.5) > 1.9)],
    ids=["one end", "the rim"],
)
def test_a_floor_that_is_mostly_hidden_does_not_pass(is_seen):
    xyz_m = coverage_scenes.room((6, 5, 2.8), 0.06, [], 0.001)
    summary = measured(xyz_m[(xyz_m[:, 2] > 0.02) | is_seen(*xyz_m.T[:2])], tolerance_mm=5)
    assert [each.cause for each in summary.surfaces] == ["hidden", *[None] * 5]


def small_room(*boxes):
    return coverage_scenes.room((4, 3, 2.8), 0.06, boxes, 0.001)


BARE = small_room()


def with_a_wavy_partition(xyz_m):
    _, y, z = xyz_m[xyz_m[:, 0] < 0.005].T
    return np.r_[xyz_m, np.c_[2 + 0.06 * np.sin(7 * y), y, z]]


@pytest.mark.parametrize(
    ("xyz_m", "cause", "axis", "at_m"),
    [
        (with_a_wavy_partition(BARE), "unmeasured", 0, 2),
        (small_room((0, 0, 0, 0.6, 3, 2.5)), "no_wall", 0, 0),
        (BARE[BARE[:, 2] > 0.02], "no_floor", 1, 1.5),
        (BARE[abs(BARE[:, 2] - 1.4) < 1.38], "no_floor", 2, 0),
    ],
    ids=["waves", "cabinets", "no floor", "walls alone"],
)
def test_a_surface_that_is_missing_stops_a_pass(xyz_m, cause, axis, at_m):
    summary = measured(xyz_m, tolerance_mm=5)
    assert {each.state for each in summary.surfaces} == {"within"}
    (missing,) = summary.verdict.missing
    assert (summary.verdict.result, missing.cause) == ("undecided", cause)
    assert missing.near[axis] == pytest.approx(at_m, abs=0.3)


def test_a_strip_over_cabinets_does_not_speak_for_its_wall():
    summary = measured(small_room((0, 0, 0, 4, 0.6, 2.1)), tolerance_mm=5)
    assert [each.cause for each in summary.surfaces] == [*[None] * 5, "hidden"]


@pytest.mark.parametrize(("height_mm", "has_walls"), [(10, True), (-5, False)])
def test_a_floor_that_curls_at_an_edge_does_not_pass(height_mm, has_walls):
    xyz_m, on = BARE.copy(), BARE[:, 2] < 0.005
    xyz_m[on, 2] += height_mm / 1000 * (1 - xyz_m[on, 0] / 0.3).clip(0) ** 2
    xyz_m = Rotation.from_euler("z", 33, degrees=True).apply(xyz_m[on | has_walls])
    surface = measured(xyz_m, tolerance_mm=3).surfaces[0]
    assert (surface.state, surface.cause) == ("undecided", "curl")
    assert surface.curl_mm == pytest.approx(abs(height_mm), abs=3)
    assert abs(surface.gap_mm - abs(height_mm) * (1 - 0.3 / 4) ** 2) < surface.gap_u95_mm


def test_skirting_boards_are_no_curl():
    xyz_m = small_room((0, 0, 0, 0.018, 3, 0.07), (0, 0, 0, 4, 0.08, 0.1))
    summary = measured(xyz_m, tolerance_mm=3)
    assert (summary.verdict.result, summary.surfaces[0].curl_mm) == ("pass", None)


def test_a_floor_and_one_wall_are_no_room():
    summary = measured(BARE[BARE[:, [0, 2]].min(1) < 0.005], tolerance_mm=3)
    assert (len(summary.surfaces), summary.verdict.result) == (2, "pass")


def test_thin_points_never_earn_a_pass():
    xyz_m = floor(lambda x, y: 0, count=40_000)
    kept = (xyz_m[:, 0] < 1) | (np.arange(len(xyz_m)) % 80 == 0)
    assert only_surface(xyz_m, tolerance_mm=3).state == "within"
    assert only_surface(xyz_m[kept], tolerance_mm=3).cause == "too_sparse"


@pytest.mark.parametrize("apart_m", [0.008, 0.03])
def test_passes_that_nothing_tells_apart_do_not_fail_a_floor(apart_m):
    second = np.random.default_rng(1).random(30_000) < 0.5
    summary = measured(floor(lambda x, y: apart_m * second * (x > 0)), tolerance_mm=3)
    assert summary.verdict.result == "undecided"


def test_shared_noise_does_not_fail_a_room():
    cloud = Room.bare().scan(np.random.default_rng(0), 1, 60_000, 0.001, shared_m=0.0015)
    summary = measured(cloud, tolerance_mm=3)
    assert {each.cause for each in summary.surfaces} == {"too_noisy"}


@pytest.fixture(scope="module")
def drifted(tmp_path_factory):
    """A room with one leaning wall and a bump, from stations that lie 8 mm off."""
    room, path = Room.bare(furniture=FURNITURE[1:2]), tmp_path_factory.mktemp("room") / "scan.laz"
    room.faces[2].slopes[1], room.faces[1].bump = 0.01, (2, 2.5, 0.008, 1.2)
    pointsure.write(room.scan(np.random.default_rng(0), 2, 60_000, 0.001, drift_m=0.008), path)
    return room, path


def test_drift_is_taken_out_and_the_command_writes_everything(drifted, tmp_path):
    (room, scan), output = drifted, tmp_path / "out.laz"
    run(
        "measure",
        scan,
        "-o",
        output,
        "--tolerance-mm",
        5,
        "--geopackage",
        tmp_path / "s.gpkg",
        code=1,
    )
    summary = pointsure.measure(scan, tolerance_mm=5, tile_points=20_000, threads=1)
    assert np.array_equal(summary.cloud["surface"], pointsure.read(output)["surface"])
    summary = summary.summary
    for surface, face in zip(summary.surfaces, faces_found(room, summary), strict=True):
        assert surface.state == ("outside" if face.bump else "within")
        assert abs(surface.tilt_mm_per_m - face.tilt_mm_per_m) < surface.tilt_u95_mm_per_m
        assert surface.leaves_out == ["level"]
    assert distances_m(summary) == pytest.approx([2.8, 5, 6], abs=5e-4)

    with (tmp_path / "out.laz.surfaces.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["kind"], float(row["gap_mm"])) for row in csv.DictReader(file)]
    assert rows == [(each.kind, each.gap_mm) for each in summary.surfaces]
    with closing(sqlite3.connect(tmp_path / "s.gpkg")) as layers:
        counts = [
            layers.execute(f"SELECT count(*) FROM {n}").fetchone() for n in ("surfaces", "spans")
        ]
    assert counts == [(6,), (3,)]
    run("report", output, "-o", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8").count('id="surface-map-') == 6


def test_check_points_bound_scale_and_level(drifted):
    room, cloud = drifted[0], pointsure.read(drifted[1])
    xyz_m = 1.001 * Rotation.from_rotvec([0.002, 0, 0]).apply(cloud.xyz - [3, 2.5, 1]) + [3, 2.5, 1]
    points_m = room.check_points(np.random.default_rng(0), 0.0005)
    summary = measured(replace(cloud, xyz=xyz_m), check_points=points_m)
    assert summary.scale_and_level.scale_ppm == pytest.approx(1000, abs=200)
    for surface, face in zip(summary.surfaces, faces_found(room, summary), strict=True):
        assert abs(surface.tilt_mm_per_m - face.tilt_mm_per_m) < surface.tilt_u95_mm_per_m < 4
    for span, true_m in zip(
        sorted(summary.spans, key=lambda e: e.distance_m), [2.8, 5, 6], strict=True
    ):
        assert 1000 * abs(span.distance_m - true_m) < span.u95_mm < 10
    assert not any(each.leaves_out for each in (*summary.surfaces, *summary.spans))


def test_check_points_on_the_floor_bound_no_width():
    plan_m = [(0.3, 0.3), (3.5, 0.3), (5.6, 1), (5.6, 4.6), (1, 4.6), (4.5, 2.5), (2, 3)]
    points_m = np.c_[plan_m, np.random.default_rng(0).normal(0, 0.001, 7)]
    summary = measured(FURNISHED, check_points=points_m, passes="none")
    assert summary.surfaces[0].leaves_out == []
    assert [each.leaves_out for each in summary.spans] == [["scale"]] * 3


@pytest.mark.parametrize(
    "xyz_m",
    [
        np.zeros((1, 3)),
        np.ones((300, 3)),
        np.outer(range(500), [0.01, 0, 0]),
        np.random.default_rng(0).normal(size=(2000, 3)),
    ],
    ids=["point", "pile", "line", "haze"],
)
def test_a_scan_with_no_surface_is_undecided(xyz_m, tmp_path):
    pointsure.write(pointsure.Cloud(xyz_m), scan := tmp_path / "scan.laz")
    summary = run_json("measure", scan, "--tolerance-mm", 3, "-o", tmp_path / "out.laz", code=3)
    assert (summary["surfaces"], summary["spans"]) == ([], [])


def test_a_straightedge_of_no_length_is_refused(drifted, tmp_path):
    assert "--straightedge-m" in refusal(
        "measure", drifted[1], "--straightedge-m", 0, folder=tmp_path
    )


def test_the_spans_from_two_real_stations_agree():
    cloud = pointsure.read(real("drift/stations/truth.laz"))
    pairs = list(
        same_spans(*(measured(cloud.select(cloud["point_source_id"] == n)) for n in (1, 5)))
    )
    assert len(pairs) >= 4
    for first, second in pairs:
        assert 1000 * abs(first.distance_m - second.distance_m) < math.hypot(
            first.u95_mm, second.u95_mm
        )
    assert np.median([each.u95_mm for pair in pairs for each in pair]) < 10


def test_the_floor_of_the_real_hall_slopes():
    cloud = pointsure.read(real("pairs/hall/scan.laz"))
    largest = measured(cloud.xyz[::12]).surfaces[0]
    assert largest.kind == "floor"
    assert math.degrees(math.atan(largest.tilt_mm_per_m / 1000)) == pytest.approx(2.6, abs=0.05)
