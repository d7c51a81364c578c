"""``assess`` with no reference, and ``adjust``, on simulated scans whose errors are known."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import rooms
from scipy.stats import foldnorm
from support import refusal, run, run_json

import pointsure
from pointsure import Cloud, PointsureWarning
from pointsure.core.cloud import Station
from pointsure.simulate.building import Building
from pointsure.simulate.hall import Hall
from pointsure.verdict.tails import bound_with_offset

ID = "point_source_id"


@pytest.fixture(scope="module")
def doubled():
    return rooms.room(40_000, 0.02)


@pytest.fixture(scope="module")
def walk():
    """A walk with no ids, and the same with 25 mm of smooth drift."""
    scan = Hall(0).scan(60_000, drift_mm=0)
    times = scan.fields["gps_time"]
    return scan.xyz, Cloud(scan.xyz + rooms.smooth_drift_m(times, 0.025), {"gps_time": times})


def test_a_room_with_no_drift_passes_only_local_and_its_bound_holds():
    result = pointsure.assess(rooms.room(40_000), tolerance_mm=14)
    fields, verdict = result.cloud.fields, result.summary.verdict
    assert np.median(fields["drift_mm"]) < 1
    assert 0.92 < np.mean(fields["true_mm"] <= fields["error_p95_mm"]) < 0.98
    assert list(verdict.results.values()) == ["undecided", "undecided", "undecided", "pass"]
    assert (verdict.basis, verdict.unchecked) == ("internal", ("shape", "frame"))
    assert "survey check points" in verdict.reason
    assert "LOA" not in str(result)


def local_verdict(scan, tolerance_mm=14):
    return pointsure.assess(scan, tolerance_mm=tolerance_mm, accuracy="local")


def test_only_points_that_two_passes_saw_count_towards_a_pass():
    scan = rooms.room(40_000, size_m=(12, 4, 3))
    once = scan.select((scan.xyz[:, 0] < 9) | (scan[ID] == 1))
    result = local_verdict(once)
    assert result.summary.verdict.result == "undecided"
    controlled, x_m = result.cloud["controlled"], once.xyz[:, 0]
    assert controlled[x_m > 11.5].mean() < 0.02 and controlled[x_m < 8].mean() > 0.95


def test_a_scan_alone_passes_no_tolerance_that_it_misses():
    scan = rooms.room(40_000, 0.004)
    along_mm = 4 * np.sqrt(2 / 3)
    limit_mm = float(np.quantile(np.hypot(scan["true_mm"], along_mm), 0.93))
    assert local_verdict(scan, limit_mm).summary.verdict.result != "pass"


def test_neighbouring_frames_of_a_walk_do_not_confirm_each_other():
    walk = Building.of("corridor").scan(40, 1000, 0).cloud
    verdict = local_verdict(walk, 50).summary.verdict
    assert verdict.result == "undecided" and verdict.controlled_share < 0.5


@pytest.mark.parametrize("kind", ["two channels", "a rounded copy"])
def test_passes_that_share_their_errors_confirm_nothing(kind):
    one = rooms.room(30_000, noise_m=0.005).xyz
    if kind == "two channels":
        fields = {ID: np.arange(len(one), dtype=np.uint16) % 2, "gps_time": 100 + one[:, 0]}
        scan = Cloud(one, fields)
    else:
        scan = Cloud(np.r_[one, one.round(3)], {ID: np.uint16([1, 2]).repeat(len(one))})
    assert local_verdict(scan, 50).summary.verdict.result == "undecided"


def test_a_doubled_room_fails_and_is_reported(doubled, tmp_path):
    pointsure.write(doubled, scan := tmp_path / "scan.laz")
    summary = run_json("assess", scan, "-o", tmp_path / "o.laz", "--tolerance-mm", 14, code=1)
    fields, found = pointsure.read(tmp_path / "o.laz").fields, summary["passes"]
    assert np.median(fields["drift_mm"]) == pytest.approx(20, 0.05)
    assert np.median(fields["noise_mm"]) == pytest.approx(3, 0.05)
    # A point's error is its whole displacement, and not only the part across its surface.
    on_faces = np.isin(rooms.room(40_000, 0, 0).xyz, (0, 6, 4, 3))
    along_mm = np.linalg.norm(20 * rooms.TETRAHEDRON[fields[ID] - 1] * ~on_faces, axis=1)
    errors_mm = np.hypot(fields["true_mm"], along_mm)
    assert 0.92 < np.mean(errors_mm <= fields["error_p95_mm"]) < 0.98
    assert (found["count"], found["source"], len(found["pairs"])) == (4, ID, 6)
    assert summary["regions"][0]["basis"] == "internal"
    run("report", tmp_path / "o.laz", "-o", page := tmp_path / "r.html")
    for part in ("map-drift_mm", "gaps", "doubled", "pass-rows", "pass-pairs"):
        assert f'id="{part}"' in page.read_text()


@pytest.mark.parametrize("sigma_mm", [0.01, 3])
def test_the_bound_with_an_offset_is_the_folded_normals(sigma_mm):
    ratios = np.linspace(0, 8, 81)
    found_mm = bound_with_offset(np.full(81, 1.96 * sigma_mm), ratios * sigma_mm)
    np.testing.assert_allclose(found_mm, sigma_mm * foldnorm.ppf(0.95, ratios), 0.005)


def test_noise_depends_neither_on_its_pieces_nor_on_the_searches_that_it_spares(
    doubled, monkeypatch
):
    whole = pointsure.assess(doubled).cloud
    monkeypatch.setattr("pointsure.evidence.passes.points._PIECE_POINTS", 3000)
    monkeypatch.setattr(
        "pointsure.evidence.passes.witness.surely_crowded",
        lambda tree, *_: np.zeros(len(tree), bool),
    )
    for name, values in pointsure.assess(doubled).cloud.fields.items():
        np.testing.assert_array_equal(values, whole[name])


def test_files_are_passes_in_tiles_as_in_memory(doubled, tmp_path):
    paths = [tmp_path / f"{number}.laz" for number in range(1, 5)]
    for number, path in enumerate(paths, 1):
        pointsure.write(Cloud(doubled.xyz[doubled.fields[ID] == number]), path)
    whole, tiled = (pointsure.assess(paths, tile_points=size) for size in (50_000, 9000))
    assert whole.summary.passes.source == "file"
    assert whole.summary.passes.passes[1].name == "2.laz"
    assert whole.summary.passes.drift_rms_mm == pytest.approx(20, 0.05)
    for name in ("noise_mm", "drift_mm", "error_p95_mm"):
        np.testing.assert_array_equal(whole.cloud.fields[name], tiled.cloud.fields[name])
    run("adjust", *paths, "-o", f"{tmp_path}/mended/")
    for path, move_m in zip(paths, 0.02 * rooms.TETRAHEDRON, strict=True):
        mended = pointsure.read(tmp_path / "mended" / path.name)
        assert abs(mended.xyz + move_m - pointsure.read(path).xyz).max() < 0.001


@pytest.mark.parametrize("kind", ["bare", "tiles", "constant", "one sweep"])
def test_with_no_passes_it_gives_noise_and_moves_nothing(kind):
    xyz = rooms.room(20_000).xyz
    fields = {
        "tiles": {ID: (xyz[:, 0] // 2 + 1).astype(np.uint16)},
        "constant": {ID: np.ones(len(xyz), np.uint16), "gps_time": np.zeros(len(xyz))},
        "one sweep": {"gps_time": np.arctan2(xyz[:, 1] - 2, xyz[:, 0] - 3) + 9},
    }.get(kind, {})
    result = pointsure.assess(Cloud(xyz, fields), tolerance_mm=14)
    assert result.summary.passes.noise_mm == pytest.approx(3, 0.1)
    assert "drift" in result.summary.verdict.unchecked
    assert np.isnan(result.cloud.fields["drift_mm"]).all()
    mended = pointsure.adjust(Cloud(xyz, fields))
    assert np.array_equal(mended.cloud.xyz, xyz)
    assert not mended.summary.moved


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
@pytest.mark.parametrize("points", [1, 40, 2000])
def test_points_on_no_surface_are_undecided(points, tmp_path):
    random = np.random.default_rng(0)
    fields = {ID: random.integers(1, 3, points).astype(np.uint16), "time": random.random(points)}
    cloud = Cloud(random.random((points, 3)), fields)
    result = pointsure.assess(cloud, tolerance_mm=5, report=tmp_path / "r.html")
    assert result.summary.verdict.result == "undecided"
    assert not pointsure.adjust(cloud).summary.moved


def test_adjust_keeps_every_field_and_lists_its_corrections(doubled, tmp_path):
    corner = np.array([2e6, 6e5, 300])
    feet = replace(
        doubled, xyz=doubled.xyz / 0.3048 + corner, horizontal_unit="ft", vertical_unit="ft"
    )
    pointsure.write(feet, scan := tmp_path / "scan.laz")
    summary = run_json("adjust", scan, "-o", tmp_path / "o.laz", "--tile-points", 15_000)
    given, mended = pointsure.read(scan), pointsure.read(tmp_path / "o.laz")
    assert all(np.array_equal(mended.fields[name], each) for name, each in given.fields.items())
    wanted_mm = -20 * rooms.TETRAHEDRON
    moves_mm = 1000 * (mended.xyz_m - given.xyz_m)
    np.testing.assert_allclose(moves_mm, wanted_mm[given.fields[ID] - 1], atol=1)
    with (tmp_path / "o.laz.corrections.csv").open(encoding="utf-8-sig") as file:
        listed_mm = [[float(row[f"shift_{x}_mm"]) for x in "xyz"] for row in csv.DictReader(file)]
    np.testing.assert_allclose(listed_mm, wanted_mm, atol=0.3)
    held = summary["passes"]["held_out"]
    assert held["after_mm"] < 1.2 * held["noise_mm"] < held["before_mm"] / 5
    run("report", tmp_path / "o.laz", "-o", page := tmp_path / "r.html")
    assert f"by {summary['passes']['drift_rms_mm']:.1f} mm RMS" in page.read_text()


@pytest.mark.parametrize("name", ["GpsTime", "scalar_timestamp"])
def test_smooth_drift_is_removed_from_a_walk(walk, name):
    true_m, scan = walk
    times = (scan.fields["gps_time"] + 604_770) % 604_800  # A new GPS week starts half way.
    result = pointsure.adjust(Cloud(scan.xyz, {name: times}))
    assert (result.summary.passes.source, result.summary.passes.time_field) == ("time", name)
    assert rooms.apart_mm(true_m, result.cloud.xyz) < 0.2 * rooms.apart_mm(true_m, scan.xyz)


def test_points_with_no_time_are_named_and_stay(walk):
    times = np.where(np.arange(len(walk[1])) % 10, walk[1].fields["gps_time"], np.nan)
    with pytest.warns(PointsureWarning, match="10.00% .* have no gps_time"):
        moved_mm = pointsure.adjust(walk[1].with_fields({"gps_time": times})).cloud.fields[
            "moved_mm"
        ]
    assert np.array_equal(moved_mm == 0, np.isnan(times))


def test_drift_wider_than_a_cell_is_mended():
    true_m, scan = rooms.room(60_000).xyz, rooms.room(60_000, 0.5)
    result = pointsure.adjust(scan)
    assert result.summary.passes.drift_rms_mm == pytest.approx(500, 0.01)
    assert rooms.apart_mm(true_m, result.cloud.xyz) < 5


def test_drift_that_cannot_be_tested_is_not_given_as_zero(doubled, monkeypatch):
    monkeypatch.setattr("pointsure.evidence.passes.fitting.HELD_OUT_SHARE", 0.002)
    result = pointsure.assess(doubled, tolerance_mm=14)
    assert np.isnan(result.cloud["drift_mm"]).all()
    assert "drift" in result.summary.verdict.unchecked


def test_clutter_is_no_region_to_rescan():
    """The room is too noisy. The bush has no surface, and is given the same noise."""
    bush_m = np.random.default_rng(0).uniform([8, 2, 1], [9, 3, 2], (3000, 3))
    regions = pointsure.assess(
        np.r_[rooms.room(20_000).xyz, bush_m], tolerance_mm=3
    ).summary.regions
    assert regions and all(region.max[0] < 6.1 for region in regions)


def test_a_bare_floor_is_merged_without_sliding():
    floor = rooms.floors()
    with pytest.warns(PointsureWarning, match="parallel sheets alone"):
        result = pointsure.adjust(floor)
    moves_mm = 1000 * (result.cloud.xyz - floor.xyz)
    np.testing.assert_allclose(moves_mm[:, :2], 0, atol=0.05)
    np.testing.assert_allclose(moves_mm[:, 2], np.where(floor.fields[ID] == 1, 10, -10), atol=0.4)
    free = {"shift along x", "shift along y", "turn about z"}
    assert set(result.summary.passes.passes[0].free) == free
    vertical = result.summary.passes.pairs[0].vertical
    assert (vertical.mean_mm, vertical.rmsd_mm) == pytest.approx((-20, 20), abs=0.3)


@pytest.mark.filterwarnings("ignore:.*parallel sheets alone")
@pytest.mark.parametrize(("gap_m", "result"), [(0.04, "fail"), (0.1, "undecided")])
def test_two_sheets_that_may_be_a_slab_do_not_fail(gap_m, result):
    verdict = pointsure.assess(rooms.floors(gap_m=gap_m), tolerance_mm=14).summary.verdict
    assert verdict.result == result and verdict.share < 0.1


def standing_at(cloud, *positions):
    poses = [np.r_[np.c_[np.eye(3), position], [[0, 0, 0, 1]]] for position in positions]
    return replace(cloud, stations=tuple(Station(n, "", pose) for n, pose in enumerate(poses, 1)))


def test_stations_tell_a_slab_from_a_doubled_floor_and_move_with_their_points():
    slab = pointsure.adjust(standing_at(rooms.floors(), [3, 2, -1.5], [3, 2, 1.5]))
    assert not slab.summary.moved
    floor = pointsure.adjust(standing_at(rooms.floors(), [2, 2, 1.5], [4, 2, 1.5]))
    assert floor.summary.passes.source == "stations"
    heights_m = [station.pose[2, 3] for station in floor.cloud.stations]
    assert heights_m == pytest.approx([1.51, 1.49], abs=3e-4)


def test_stations_in_files_of_their_own_are_mended(doubled, tmp_path):
    for number in range(1, 5):
        own = Cloud(doubled.xyz[doubled.fields[ID] == number], {}, None, "m", "m")
        pointsure.write(standing_at(own, [number, 2, 1.5]), tmp_path / f"{number}.e57")
    result = pointsure.adjust(tmp_path)
    assert result.summary.passes.source == "stations"
    stood_m = np.array([[number, 2, 1.5] for number in range(1, 5)])
    found_m = [station.pose[:3, 3] for station in result.cloud.stations]
    np.testing.assert_allclose(found_m, stood_m - 0.02 * rooms.TETRAHEDRON, atol=3e-4)


def test_a_door_and_a_partition_are_not_drift():
    cloud, thin = rooms.two_rooms(60_000)
    result = pointsure.assess(cloud, tolerance_mm=10)
    assert result.cloud.fields["drift_mm"].max() < 1
    assert np.mean(result.cloud.fields["error_p95_mm"][thin] < 10) > 0.99
    assert result.summary.verdict.most_share > 0.99


def test_rooms_that_share_only_a_wall_are_not_pulled_together(doubled):
    next_door = doubled.xyz + np.array([6.15, 0, 0])
    ids = np.r_[doubled.fields[ID], doubled.fields[ID] + 4, np.full(3, 9, np.uint16)]
    cloud = Cloud(np.r_[doubled.xyz, next_door, np.eye(3)], {ID: ids})
    with pytest.warns(PointsureWarning) as caught:
        drift_mm = pointsure.assess(cloud).cloud.fields["drift_mm"]
    np.testing.assert_allclose(drift_mm, np.where(ids == 9, np.nan, 20), atol=1)
    told = " ".join(str(each.message) for each in caught)
    assert "2 groups that never meet" in told
    assert "overlaps the scanner pass 9," in told


def test_options_that_do_not_suit_the_scan_are_refused(tmp_path):
    pointsure.write(Hall(0).scan(2000), scan := tmp_path / "scan.laz")
    pointsure.write(Cloud(rooms.room(2000).xyz), bare := tmp_path / "bare.laz")
    np.savetxt(
        late := tmp_path / "late.txt", Hall(0).trajectory() + np.array([5000, 0, 0, 0]), "%.3f"
    )
    for words, *arguments in [
        ("on the same clock", scan, "--trajectory", late),
        ("needs several files", scan, "--passes", "file"),
        ("constant or mostly missing", bare, "--passes", "time"),
    ]:
        assert words in refusal("adjust", *arguments, "-o", tmp_path / "o.laz", folder=tmp_path)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_drift_that_a_model_never_learned_widens_its_bound_and_stops_a_pass(site):
    scan = Hall(0).scan(100_000, drift_mm=20)
    true_mm = scan.fields["true_error_mm"]
    options = {"model": site.model, "tolerance_mm": float(np.quantile(true_mm, 0.93))}
    seen, blind = (pointsure.assess(scan, passes=each, **options) for each in ("auto", "none"))
    np.testing.assert_array_equal(seen.cloud.fields["error_mm"], blind.cloud.fields["error_mm"])
    covered = [np.mean(true_mm <= each.cloud.fields["error_p95_mm"]) for each in (seen, blind)]
    assert covered[0] > max(covered[1], 0.95)
    assert seen.summary.verdict.least_share < 0.93
    assert "drift" not in seen.summary.verdict.unchecked
    assert "no_drift_stated" in {finding.code for finding in blind.summary.verdict.findings}


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_a_model_that_learned_from_passes_runs_without_them(tmp_path):
    np.savetxt(route := tmp_path / "route.txt", Hall(0).trajectory(), "%.4f")
    scan, model = Hall(0).scan(20_000), tmp_path / "m.zip"
    options = {"inputs": "noise,drift,range,incidence", "sample_points": 1000, "save_model": model}
    pointsure.assess(scan, reference=Hall(0).reference(100_000), trajectory=route, **options)
    result = pointsure.assess(scan, model=model, passes="none", trajectory=route)
    assert result.summary.applicability.share > 0.8
    with pytest.raises(pointsure.PointsureError, match="Give `trajectory`"):
        pointsure.assess(scan, model=model)
