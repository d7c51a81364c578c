"""One small simulated scene for each way in which a verdict could be wrong."""

import re

import numpy as np
import pytest
import rooms
from hypothesis import given, settings
from hypothesis import strategies as st
from reporting.pages import part, text
from scipy.ndimage import gaussian_filter, map_coordinates
from surveys import ground, surveyed

import pointsure
from pointsure import Cloud
from pointsure.core.words import percent

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

ROOM_M, UP = (6, 4, 3), np.array([0, 0, 1.0])


def box(count, noise_m=0.002, size_m=ROOM_M, seed=0):
    random = np.random.default_rng([seed, count])
    return rooms.scanned(random, [rooms.box(random, count, size_m)], noise_m).xyz


def sheet(count, corner, u, v, noise_m=0.002):
    random = np.random.default_rng(count)
    return rooms.scanned(random, [rooms.sheet(random, count, corner, u, v)], noise_m).xyz


def targets(size_m=ROOM_M):
    """Four on each face of a room."""
    places = [(a, b) for a in (0.2, 0.8) for b in (0.3, 0.7)]
    rows = [np.insert(each, axis, end) for axis in range(3) for end in (0, 1) for each in places]
    return np.array(rows) * size_m


def measured(scan, reference, tolerance_mm=30, **options):
    return pointsure.distance(scan, reference, tolerance_mm=tolerance_mm, **options).summary.verdict


SCAN, REFERENCE = box(12_000), box(60_000, 0.0003)


@pytest.fixture(scope="module")
def model():
    return pointsure.ErrorModel(method="plane", sample_points=3000).fit(box(24_001), REFERENCE)


def test_a_good_scan_passes_by_a_reference_or_by_check_points():
    by_points = pointsure.assess(SCAN, check_points=targets(), tolerance_mm=30).summary.verdict
    for verdict in (measured(SCAN, REFERENCE), by_points):
        assert set(verdict.results.values()) == {"pass"} and not verdict.unchecked


def test_the_end_walls_of_a_corridor_show_a_shift_for_all_its_points():
    scan, reference = (box(n, size_m=(40, 2, 2.5)) for n in (20_000, 100_000))
    result = pointsure.distance(scan + np.array([0.3, 0, 0]), reference, tolerance_mm=50)
    assert np.nanmedian(result.cloud["c2c_mm"]) < 50
    assert np.nanmedian(result.cloud["measured_error_mm"]) == pytest.approx(300, abs=10)
    assert list(result.summary.verdict.results.values()) == ["fail", "pass", "pass", "pass"]


def test_half_a_reference_never_vouches_for_the_other_half():
    scan = box(16_000, size_m=(14, 4, 3))
    scan[:, 2] += 0.1 * ((scan[:, 0] - 7) / 7).clip(0)
    reference = box(80_000, 0.0003, (14, 4, 3))
    options = {"reference": reference[reference[:, 0] < 7], "sample_points": 1000}
    result = pointsure.assess(scan, tolerance_mm=40, **options)
    assert result.summary.verdict.result == "undecided"
    assert {"shape", "frame"} <= set(result.summary.verdict.unchecked)
    assert not result.cloud["controlled"][scan[:, 0] > 8.5].any()
    assert all(place[0] > 6 for place in result.summary.verdict.findings[-1].places)


@pytest.mark.parametrize("behind_m", [0.2, 0.7])
def test_a_ghost_wall_stops_a_pass(behind_m):
    ghost = sheet(1800, [0, 4 + behind_m, 0], [6, 0, 0], [0, 0, 3])
    verdict = measured(np.r_[SCAN, ghost], REFERENCE)
    assert verdict.results["absolute"] != "pass" != verdict.results["local"]
    assert verdict.least_share < 0.88


def test_a_reference_that_was_averaged_from_the_scan_passes_nothing():
    scan = box(40_000, 0.01)
    cells = np.unique(np.floor(scan / 0.08), axis=0, return_inverse=True)[1]
    centroids = np.stack([np.bincount(cells, each) for each in scan.T], 1)
    verdict = measured(scan, centroids / np.bincount(cells)[:, None], 80)
    assert set(verdict.results.values()) == {"undecided"}


def test_a_sparse_reference_does_not_fail_a_good_scan():
    result = pointsure.distance(SCAN, box(8000, 0.0003), tolerance_mm=20)
    assert np.nanmedian(result.cloud["c2c_mm"]) > 40
    assert result.summary.verdict.result != "fail" and result.summary.verdict.share > 0.95


def test_a_reference_that_is_denser_than_its_noise_still_shows_a_shift():
    scan, reference = (box(n, 0.004, (1, 0.8, 0.6)) for n in (8000, 300_000))
    assert measured(scan, reference, 40).result == "pass"
    assert measured(scan + np.array([0.05, 0, 0]), reference, 40).most_share < 0.2


def test_a_panel_of_which_the_reference_saw_one_face_does_not_fail():
    front, back = (([3 + x, 0.3, 0], [0, 3.4, 0], [0, 0, 2.8]) for x in (0, 0.05))
    scan = np.r_[SCAN, sheet(1100, *front), sheet(1101, *back)]
    assert measured(scan, np.r_[REFERENCE, sheet(5500, *front, 0.0003)], 25).result != "fail"


def test_a_doubled_outer_wall_is_no_panel():
    doubled = sheet(2000, [0, 4.05, 0], [6, 0, 0], [0, 0, 3])
    assert measured(np.r_[SCAN, doubled], REFERENCE, 25).result == "fail"


def test_the_references_own_error_makes_a_pass_harder():
    results = [measured(SCAN, REFERENCE, reference_error_mm=mm).result for mm in (2, 25)]
    assert results == ["pass", "undecided"]


def test_gravel_is_no_noise_but_roughness_on_every_face_is():
    random = np.random.default_rng(0)
    relief_m = gaussian_filter(random.normal(size=(800, 800)), 2)
    plan_m = 4 * random.random((15_000, 2))
    heights_m = map_coordinates(0.012 * relief_m / relief_m.std(), 199 * plan_m.T, order=1)
    scans = np.c_[plan_m, heights_m], box(15_000, 0.012)
    results = [pointsure.assess(each, tolerance_mm=15).summary.verdict.result for each in scans]
    assert results == ["undecided", "fail"]


def test_strays_get_no_bound():
    strays = np.random.default_rng(0).uniform([0, 0, 15], [6, 4, 80], (20, 3))
    cloud = pointsure.assess(np.r_[SCAN, strays], tolerance_mm=30).cloud
    for name in ("error_p95_mm", "within_tolerance"):
        assert np.isnan(cloud[name][-20:]).all() and np.isnan(cloud[name]).mean() < 0.02


def test_grass_of_another_class_takes_no_part():
    soil, grass = ground(12_000, 0).xyz, ground(12_000, 0, seed=5).xyz
    grass[:, 2] += np.random.default_rng(0).uniform(0.02, 0.25, len(grass))
    scan = Cloud(np.r_[soil, grass], {"classification": np.repeat(np.uint8([2, 3]), 12_000)})
    options = {"check_points": surveyed(), "classes": [2], "accuracy": "vertical"}
    summary = pointsure.assess(scan, tolerance_mm=25, **options).summary
    assert summary.verdict.result == "pass" and summary.passes.noise_mm < 4
    assert summary.check_points.rmse_mm < 1.5


def test_the_fields_hold_the_offset_that_check_points_show():
    cloud = pointsure.assess(SCAN + 0.1 * UP, check_points=targets(), tolerance_mm=30).cloud
    assert np.nanmedian(cloud["error_p95_mm"]) == pytest.approx(103, abs=5)
    assert np.nanmax(cloud["within_tolerance"]) < 0.01


def test_check_points_taken_from_the_scan_cannot_check_it():
    scan = ground(12_000, 0.05, 0.004)
    options = {"check_points": scan.xyz[::300], "accuracy": "vertical", "tolerance_mm": 40}
    assert pointsure.assess(scan, **options).summary.verdict.result == "undecided"


def test_a_clearly_bad_strip_fails_the_delivery():
    strip = SCAN[:, 0] < 0.5
    strip &= SCAN[:, 2] < 0.01
    scan = Cloud(SCAN + np.outer(strip, 0.06 * UP), {"point_source_id": np.uint16(1 + strip)})
    verdict = measured(scan, REFERENCE)
    assert (verdict.result, verdict.failing_parts) == ("fail", ("pass 2",))
    assert verdict.share > 0.97


def test_a_model_alone_passes_only_local_and_only_if_the_drift_is_bounded(model):
    def results(scan, **options):
        verdict = pointsure.assess(scan, model=model, tolerance_mm=30, **options).summary.verdict
        return [name for name, result in verdict.results.items() if result == "pass"]

    passes = rooms.room(24_000, noise_m=0.002)
    assert results(passes) == results(passes.xyz, passes="none") == ["local"]
    assert not results(passes.xyz)
    assert results(pointsure.adjust(rooms.room(24_000, 0.02, 0.002))) == ["local"]


@pytest.mark.parametrize("move_m", [(1.5, 1.5, 1.5), (0, 0, 1), (0, 0, 6)])
def test_a_pass_that_lies_metres_off_does_not_pass(model, move_m):
    scan = rooms.room(24_000, noise_m=0.002)
    scan.xyz[scan["point_source_id"] == 4] += move_m
    verdict = pointsure.assess(scan, model=model, tolerance_mm=30).summary.verdict
    assert "pass" not in verdict.results.values()


def test_time_that_restarts_with_each_frame_hides_no_drift():
    scan = rooms.room(24_000, 0.15)
    scan = scan.select(np.lexsort((scan["true_mm"] % 0.01, scan["point_source_id"])))
    times = np.arange(len(scan)) % 1000 * 1e-4
    summary = pointsure.assess(Cloud(scan.xyz, {"gps_time": times}), tolerance_mm=30).summary
    assert summary.passes.drift_rms_mm == pytest.approx(150, rel=0.02)
    assert summary.verdict.result == "fail"


@settings(max_examples=4)
@given(st.floats(0, 0.02), st.sampled_from(["absolute", "vertical", "relative", "local"]))
def test_the_summary_the_terminal_the_page_and_the_fields_give_one_share(
    tmp_path_factory, shift_m, accuracy
):
    page = tmp_path_factory.mktemp("share") / "r.html"
    options = {"check_points": targets(), "accuracy": accuracy, "report": page}
    result = pointsure.assess(box(6000, 0.006) + shift_m, tolerance_mm=14, **options)
    share = result.summary.to_dict()["verdict"]["share"]
    assert share == pytest.approx(np.nanmean(result.cloud["within_tolerance"]), abs=1e-5)
    for words in (" ".join(str(result).split()), text(part(page, "finding"))):
        assert re.findall(r"(\S+%) of the points are within 14 mm", words) == [percent(share)]


def hills(count, noise_m):
    random = np.random.default_rng(count)
    plan_m = 30 * random.random((count, 2))
    return np.c_[plan_m, 0.9 * np.sin(plan_m / 3).sum(1) + random.normal(0, noise_m, count)]


@pytest.mark.parametrize(("shift_m", "result"), [(0, "pass"), (0.1, "fail"), (0.3, "fail")])
def test_gentle_slopes_show_a_shift_in_plan(shift_m, result):
    scan = hills(15_000, 0.003) + np.array([shift_m, 0, 0])
    results = measured(scan, hills(80_000, 0.001), 40).results
    assert (results["absolute"], results["relative"]) == (result, "pass")


def test_one_room_that_slipped_stops_a_pass_though_few_of_its_points_show_it():
    scan, reference = (
        np.concatenate([box(count, seed=n) + np.array([6.3 * n, 0, 0]) for n in range(7)])
        for count in (4000, 20_000)
    )
    assert measured(scan, reference, 40).result == "pass"
    scan[12_000:16_000, 1] += 0.1
    assert measured(scan, reference, 40).least_share < 0.9


def test_one_end_wall_that_is_out_of_place_does_not_fail_a_corridor():
    scan, reference = (box(n, size_m=(40, 3, 3)) for n in (20_000, 100_000))
    scan[scan[:, 0] > 39.5, 0] += 0.1
    assert measured(scan, reference, 40).result == "undecided"


def test_walls_that_are_not_judged_still_show_a_shift():
    classes = {"classification": np.where(SCAN[:, 2] < 0.01, 2, 6).astype(np.uint8)}
    scans = (Cloud(SCAN + np.array([shift_m, 0, 0]), classes) for shift_m in (0, 0.1))
    assert [measured(each, REFERENCE, classes=[2]).result for each in scans] == ["pass", "fail"]


def test_check_points_vouch_for_no_other_storey():
    scan = np.concatenate([box(10_000, seed=n) + (n - 1) * 3.3 * UP for n in range(3)])
    cloud = pointsure.assess(scan, check_points=targets(), tolerance_mm=30).cloud
    controlled = [each.mean() for each in np.array_split(cloud["controlled"], 3)]
    assert controlled == pytest.approx([0, 1, 0], abs=0.1)


def test_walls_that_meet_do_not_excuse_a_pass_that_slid_along_them():
    scan = rooms.room(24_000, noise_m=0.002, size_m=(7, 5, 3))
    back, along = scan["point_source_id"] > 2, scan.xyz[:, 0] / 7
    fields = {"gps_time": np.where(back, 200 - 90 * along, 90 * along)}
    slid = Cloud(scan.xyz + np.outer(back, [0.27, 0, 0]), fields)
    summary = pointsure.assess(slid, check_points=targets((7, 5, 3)), tolerance_mm=30).summary
    assert summary.verdict.result != "pass"


def test_a_scan_is_not_placed_by_the_reference_that_it_was_registered_to():
    registered = pointsure.register(SCAN + 0.05, REFERENCE, initial_matrix=np.eye(4))
    for reference in (REFERENCE, REFERENCE[::2]):
        results = measured(registered, reference, 40).results
        assert (results["absolute"], results["relative"]) == ("undecided", "pass")


def test_doubled_end_walls_show_that_a_part_of_the_points_slipped():
    scan, reference = (box(n, size_m=(30, 10, 3)) for n in (20_000, 100_000))
    scan[::3, 0] += 0.15
    assert measured(scan, reference, 40).least_share < 0.8
