"""What ``clean`` removes, what it must keep, and how it hands the rest on."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from support import real, run, run_json

import pointsure
from benchmarks import clean_scenes as scenes
from pointsure.core.fields import REFLECTION, STRAY, TRANSIENT
from pointsure.simulate.building import Building, shell
from pointsure.simulate.intruders import walking

pytestmark = [
    pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]


def marks(cloud, **options):
    return pointsure.clean(cloud, mark=True, **options).cloud["outlier"]


def room(*things):
    route_m = np.array([(1.5, 1.5), (6.5, 1.5), (6.5, 4.5), (1.5, 4.5)])
    return Building.of_boxes([*shell(8, 6, 3), *things], route_m)


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    """A walk with 30 mm of drift, past a person, among thin things. Its last points are birds."""
    thin = [(0, 3, 2.5, 8, 3.006, 2.506), (3, 0.03, 0.03, 3.04, 0.9, 2.05)]
    thin += [(x, 5.4, 0.03, x + 0.02, 5.42, 1.1) for x in np.arange(1, 4, 0.12)]
    person = walking(np.array([(5.5, 3.0, 0), (4, 3, 0), (1, 2.6, 0)]), 4, wait_s=3)
    scene = scenes.Scene.of(replace(room(*thin), visitors=[person]).scan(40, 2500, 0.03), thin)
    scene.cloud.xyz[-5:], scene.truth[-5:] = np.random.default_rng(0).uniform(9, 40, (5, 3)), STRAY
    folder = tmp_path_factory.mktemp("passed")
    pointsure.write(scene.cloud, folder / "scan.laz")
    result = pointsure.clean(folder / "scan.laz", trajectory=scene.trajectory(folder), mark=True)
    return scene, folder, result


def test_a_person_goes_and_thin_things_stay(passed):
    scene, _, result = passed
    found = result.cloud["outlier"]
    assert np.mean(found[scene.truth == TRANSIENT] == TRANSIENT) > 0.9
    assert np.mean(found[scene.truth == 0] == 0) > 0.999
    assert np.mean(found[scene.thin] == 0) > 0.997
    assert (found[-5:] == STRAY).all()
    record = result.summary.outliers
    assert [record.strays, record.transients, 0] == np.bincount(found, minlength=4)[1:].tolist()
    assert (record.not_sought, record.regions[0].kind) == ({}, "transient")


def test_the_command_in_tiles_writes_what_was_not_marked(passed, tmp_path):
    _, folder, marked = passed
    output, page, layers = (tmp_path / name for name in ("out.laz", "out.html", "out.gpkg"))
    options = "--trajectory", folder / "path.csv", "--tile-points", 40_000, "--report", page
    summary = run_json("clean", folder / "scan.laz", "-o", output, *options, "--geopackage", layers)
    kept, written = marked.cloud.select(marked.cloud["outlier"] == 0), pointsure.read(output)
    np.testing.assert_array_equal(written.xyz, kept.xyz)
    np.testing.assert_array_equal(written["gps_time"], kept["gps_time"])
    assert "outlier" not in written.fields
    assert summary["outliers"] == marked.summary.to_dict()["outliers"]
    assert 'id="region-X1"' in page.read_text("utf-8")
    with closing(sqlite3.connect(layers)) as database:
        assert database.execute("SELECT kind FROM outliers_regions").fetchone() == ("transient",)
    run("report", output, "-o", tmp_path / "later.html")


def test_without_positions_it_says_so_and_finds_strays_alone(passed, tmp_path):
    scene, folder, _ = passed
    result = pointsure.clean(folder / "scan.laz")
    record = result.summary.outliers
    kinds = "mixed_pixels", "transients", "reflections"
    assert record.not_sought == dict.fromkeys(kinds, "no_positions")
    assert (record.transients, len(result.cloud)) == (0, len(scene.cloud) - record.strays)
    assert 5 <= record.strays < 50
    result.write(tmp_path / "again.ply")
    assert pointsure.read(tmp_path / "again.ply").fields.keys() == result.cloud.fields.keys()
    assert json.loads((tmp_path / "again.ply.json").read_text())["marked"] is False


def test_assess_gives_outliers_no_bound_and_no_rescan(passed):
    scene, folder, cleaned = passed
    given = {"trajectory": folder / "path.csv", "tolerance_mm": 100}
    alone = pointsure.assess(folder / "scan.laz", **given)
    found = alone.cloud["outlier"]
    np.testing.assert_array_equal(found, cleaned.cloud["outlier"])
    assert np.isnan(alone.cloud["error_p95_mm"][found > 0]).all()
    assert not alone.cloud["controlled"][found > 0].any()
    assert "outliers" in [each.code for each in alone.summary.verdict.findings]

    from pointsure.verdict.rescan import RescanFinder

    far_mm = np.where(scene.truth == TRANSIENT, np.float32(500), np.float32(1))
    for codes, regions in (0 * found, True), (scene.truth, False):
        finder = RescanFinder(scene.cloud, len(found), 100)
        finder.add(scene.cloud, {"measured_error_mm": far_mm, "outlier": codes}, far_mm > 100)
        assert bool(finder.regions()) == regions


@pytest.mark.parametrize("width_m", [0.9, 1.8])
def test_a_door_that_is_opened_stays_and_a_box_that_is_taken_goes(width_m):
    shut, opened = (4, 2, 0.02, 4.04, 2 + width_m, 2.05), (4, 2, 0.02, 4.9, 2.04, 2.05)
    early, late = (
        room(*things).scan(2, 30_000, 0, 0.002)
        for things in ([shut, (2, 3, 0, 2.6, 3.6, 1.2)], [opened])
    )
    late.cloud["point_source_id"][:] += 2
    xyz_m, ids = (
        np.r_[get(early), get(late)]
        for get in (lambda s: s.true_m, lambda s: s.cloud["point_source_id"])
    )
    cloud = pointsure.Cloud(xyz_m, {"point_source_id": ids})
    found = marks(scenes.Scene(cloud, np.r_[early.path_m, late.path_m], None).from_stations().cloud)
    box = (abs(xyz_m - [2.3, 3.3, 0.65]) < [0.32, 0.32, 0.6]).all(1)
    assert np.mean(found[box] == TRANSIENT) > 0.9
    assert np.mean(found[~box & (xyz_m[:, 2] > 0.06)] > 0) < 0.0005


@pytest.mark.parametrize("kind", ["mirror", "window", "wet floor", "doorway"])
def test_images_go_and_a_twin_room_stays(kind):
    scene = scenes.glazed(kind, 7, 4, 25_000).from_stations()
    found = marks(scene.cloud)
    assert np.mean(found[scene.truth == 0] > 0) < 0.001
    if kind == "doorway":
        assert REFLECTION not in found
    else:
        # The image of a window's sill lies on the real sill.
        clear = scene.cloud.xyz[:, 0] > scene.cloud.xyz[scene.truth == REFLECTION, 0].min() + 0.3
        assert np.mean(found[(scene.truth == REFLECTION) & clear] == REFLECTION) > 0.85


def _with_stairwell():
    below = [(8, 0, -3.2, 8.2, 6, 0), (0, 6, -3.2, 8, 6.2, 0), (0, 0, -3.4, 8, 6, -3.2)]
    return [*shell(8, 6, 3)[1:], (0, 0, -0.25, 5, 6, 0), (5, 0, -0.25, 8, 4.9, 0), *below]


def _with_twin(thick_m, sill_m):
    wall = [(0, 0, 2, 3), (3.6, 0, 6, 3), (2, 2.1, 3.6, 3), (2, -0.1, 3.6, sill_m)]
    wall = [(8, y, z, 8 + thick_m, north, top) for y, z, north, top in wall]
    cabinets = [(x, 2, 0, x + 0.6, 3.4, 2) for x in (0, 15.4 + thick_m)]
    return [*shell(16 + thick_m, 6, 3), *wall, *cabinets]


@pytest.mark.parametrize(
    "boxes",
    [
        [*shell(8, 6, 3), (3, 0, 0, 4.6, 0.8, 0.75), (3, 5.2, 0.72, 5, 5.9, 0.75)],
        _with_stairwell(),
        _with_twin(0.15, 0.9),
        _with_twin(0.075, -0.05),
    ],
    ids=["tables", "stairwell", "hatch", "thin partition"],
)
def test_a_symmetric_building_has_no_reflections(boxes):
    building = Building.of_boxes(boxes, np.array([(3, 3), (5.5, 2.5), (4, 3.5)]))
    scene = scenes.Scene.of(building.scan(2, 50_000, 0, 0.002)).from_stations()
    assert REFLECTION not in marks(scene.cloud)


def test_a_site_too_large_for_one_sample_of_rays_still_shows_its_mirror(monkeypatch):
    monkeypatch.setattr("pointsure.cleaning.districts.SAMPLE_RAYS", 20_000)
    scene = scenes.glazed("mirror", 7, 4, 25_000).from_stations()
    assert np.mean((marks(scene.cloud) == REFLECTION) != (scene.truth == REFLECTION)) < 0.002


def test_the_zeros_that_stand_for_no_return_go():
    site_m = np.random.default_rng(0).normal([5e5, 5e6, 100], [2, 2, 0.002], (5000, 3))
    found = marks(np.r_[np.zeros((400, 3)), site_m])
    assert found[:400].all()
    assert found[400:].mean() < 0.002


def test_mixed_pixels_go_from_between_an_edge_and_a_wall():
    random = np.random.default_rng(0)
    across, up = np.mgrid[-150:150, -100:100].reshape(2, -1) * 0.002
    depths_m = np.where(across < 0, 4.0, 5.0)
    mixed = (across == 0) & (random.random(len(up)) < 0.5)
    depths_m[mixed] = random.uniform(4.15, 4.85, mixed.sum())
    xyz_m = np.c_[1 + 0 * up, across, up] * (depths_m + random.normal(0, 0.001, len(up)))[:, None]
    cloud = pointsure.Cloud(xyz_m, {"point_source_id": np.ones(len(up), np.uint16)})
    found = marks(scenes.Scene(cloud, np.zeros((1, 4)), None).from_stations().cloud)
    assert np.mean(found[mixed] == STRAY) > 0.9
    assert not found[~mixed].any()


def test_a_flock_and_low_points_go_but_power_lines_and_a_forest_floor_stay():
    random = np.random.default_rng(0)
    forest, ground = scenes.forest(0, 0.005, 60_000)
    along_m = random.uniform(0, 120, 60)
    wire_m = np.c_[along_m, 0.5 * along_m, 45 + ((along_m - 60) / 40) ** 2]
    flock_m = random.normal([60, 90, 90], 1, (80, 3))
    low_m = np.c_[np.full(5, 3), np.arange(10, 110, 20), -np.arange(3, 8)]
    found = marks(np.r_[flock_m, low_m, wire_m, forest.xyz])
    assert found[:85].all()
    assert np.mean(found[85:145] == 0) > 0.95
    assert np.mean(found[145:][ground] == 0) > 0.995


@pytest.mark.parametrize(
    "xyz_m", [np.ones((1, 3)), np.ones((99, 3)), np.outer(range(99), [1, 0, 0])]
)
def test_a_cloud_with_no_surface_loses_nothing(xyz_m):
    assert not marks(xyz_m).any()


def test_in_the_real_hall_every_lone_point_goes():
    scan = pointsure.read(real("pairs/hall/scan.laz"))
    found = marks(scan.xyz) > 0
    outside = np.flatnonzero((abs(scan.xyz - np.median(scan.xyz, 0)) > [25, 25, 15]).any(1))
    near_m = KDTree(scan.xyz[outside]).query(scan.xyz[outside], 2)[0][:, 1]
    assert (near_m > 5).sum() >= 3
    assert found[outside[near_m > 5]].all()
    assert found.mean() < 0.001


def test_real_airborne_tiles_lose_only_what_was_added():
    tile = pointsure.read(real("labelled/airborne/train/village_2819_32247.laz"))
    cloud, kinds = scenes.with_birds(tile, 1, 60)
    found = marks(cloud) > 0
    assert found[kinds == 0].mean() < 0.001
    assert min(found[kinds == 1].mean(), found[kinds == 2].mean()) > 0.95
