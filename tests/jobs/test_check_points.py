"""``assess --check-points`` and ``adjust --control-points``, on simulated ground and rooms."""

import csv
import re

import numpy as np
import pytest
from rooms import room
from scipy.spatial.transform import Rotation
from support import refusal, run, run_json
from surveys import ORIGIN, ground, on_ground, save, surveyed

import pointsure
from pointsure.core.cloud import NORMALS, Cloud, Station
from pointsure.core.errors import InputError
from pointsure.core.transforms import pose_matrix
from pointsure.jobs.common.summaries import read_summary
from pointsure.reporting.terminal import describe
from pointsure.verdict.record import Finding

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

SCAN, POINTS, UP = ground(12_000), surveyed(), np.array([0, 0, 1.0])
US_FOOT = 1200 / 3937


def assessed(points, tolerance_mm=25, scan=SCAN, **options):
    options.setdefault("accuracy", "vertical")
    return pointsure.assess(scan, check_points=points, tolerance_mm=tolerance_mm, **options).summary


@pytest.fixture(scope="module")
def scan_file(tmp_path_factory):
    pointsure.write(SCAN, path := tmp_path_factory.mktemp("ground") / "scan.laz")
    return path


@pytest.mark.parametrize(
    ("how", "unit", "options"),
    [
        ({"header": "", "row": "{p},{n},{e},{z},GND"}, 1, {}),
        ({"header": "", "row": "{p},{e},{n},{z},GND"}, US_FOOT, {"check_point_units": "us-ft"}),
        ({"header": "Nr;Y;X;Höhe", "row": "{p};{e};{n};{z}", "decimal": ","}, 1, {}),
    ],
)
def test_spellings(tmp_path, how, unit, options):
    record = assessed(save(tmp_path / "p.csv", POINTS / unit, **how), None, **options).check_points
    assert record.count == 32 and record.mean_mm == pytest.approx(6, abs=0.3)
    assert record.mean_interval_mm[0] < record.mean_mm < record.mean_interval_mm[1]


@pytest.mark.parametrize(
    ("count", "tolerance_mm", "result"), [(32, 25, "pass"), (32, 6, "fail"), (2, 14, "undecided")]
)
def test_verdicts(count, tolerance_mm, result):
    summary = assessed(POINTS[:count], tolerance_mm)
    assert (summary.verdict.result, summary.verdict.basis) == (result, "check_points")
    assert summary.verdict.results["absolute"] == ("fail" if result == "fail" else "undecided")
    if count == 32:  # 6 mm and 1.645 times the noise.
        assert summary.check_points.directions[0].p95_mm == pytest.approx(10.9, abs=0.5)
        assert summary.check_points.directions[0].loa == 30


def test_few_points_need_a_wide_margin():
    corners = on_ground(np.array([[2, 1], [18, 1], [2, 11], [18, 11], [10, 6.0]]))
    corners[:, 2] += [0.002, -0.002, -0.002, 0.002, 0]
    assert [assessed(corners, each).verdict.result for each in (14, 60)] == ["undecided", "pass"]


def test_a_cluster_passes_nothing_until_the_advice_is_followed():
    cluster = on_ground(1 + np.random.default_rng(0).random((12, 2)))
    summary = assessed(cluster)
    more = summary.check_points.more_points
    assert (
        summary.verdict.result == "undecided"
        and f"about {more.count} more" in summary.verdict.reason
    )
    assert "The points are not well distributed over the site." in summary.check_points.asprs.unmet
    added = on_ground(np.array(more.places)[:, :2] - ORIGIN[:2])
    assert assessed(np.r_[cluster, added]).verdict.result == "pass"


def test_a_blunder_counts_until_it_is_excluded():
    points = np.r_[POINTS, POINTS[:1] + 100]
    points[6] -= 0.45 * UP
    summary = assessed(points)
    record = summary.check_points
    assert summary.verdict.result == "undecided" and summary.verdict.findings[-1] == Finding(
        "look_at_check_points", names=["7"]
    )
    assert [each.id for each in record.points if each.blunder] == ["7"]
    assert record.points[6].residual_mm == pytest.approx(456, abs=2)
    assert record.points[32].residual_mm is None and "no points there" in record.points[32].note
    assert (record.count, record.without_blunders.count) == (32, 31)
    assert record.rmse_mm > 80 > 6.3 > record.without_blunders.rmse_mm
    summary = assessed(points, exclude_points=[7])
    assert summary.verdict.result == "pass" and summary.check_points.count == 31


def test_points_that_are_far_off_count_at_their_distance():
    summary = assessed(POINTS - UP * (np.arange(32) < 4)[:, None])
    assert summary.verdict.result != "pass" and "gross_check_points" in codes(summary)
    assert summary.check_points.points[0].residual_mm == pytest.approx(1006, abs=2)


def test_another_geoid():
    summary = assessed(POINTS - 47.3 * UP)
    assert summary.verdict.result == "undecided" and "other_datum" in codes(summary)
    assert summary.check_points.mean_mm == pytest.approx(47_306, abs=0.5)
    assert not summary.check_points.asprs.statements


def test_a_poor_survey_neither_passes_nor_fails_a_scan():
    points = POINTS + np.random.default_rng(0).normal(0, 0.02, (32, 1)) * UP
    assert assessed(points).verdict.result == "fail"
    assert assessed(points, survey_error_mm="20,20").verdict.result == "undecided"


def test_picked_pairs_give_all_three_axes():
    summary = assessed(
        np.c_[POINTS + np.array([0.024, -0.018, 0.006]), POINTS],
        survey_error_mm=(4, 3),
        asprs_class_cm="4,0.75",
        accuracy="absolute",
    )
    asprs = summary.check_points.asprs
    assert summary.verdict.result == "fail" and summary.verdict.reason.count("mm in 3D")
    expected = np.hypot(6, 3), np.hypot(30, 4), np.linalg.norm([6, 3, 30, 4])
    assert (asprs.rmse_v_mm, asprs.rmse_h_mm, asprs.rmse_3d_mm) == pytest.approx(expected)
    assert "for a 0.75 (cm) RMSE_V" in asprs.statements[0] and "= 0.67 (cm)" in asprs.statements[0]
    assert [(each.met, each.best_cm) for each in asprs.classes][:2] == [(False, 2.5), (False, 15)]
    assert all("not under 25%" in each for each in asprs.unmet) and len(asprs.unmet) == 2


FLOOR = np.c_[np.mgrid[0.7:6:1.5, 0.7:4:1.3].reshape(2, -1).T, np.zeros(12)]
WALLS = np.array(
    [[x, y, z] for z in (1, 2) for x, y in ((0, 1), (0, 3), (6, 1), (6, 3), (2, 0), (4, 4))]
)


def test_walls_check_the_plan_and_face_the_scanner():
    xyz = room(24_000).xyz + np.array([0.04, 0, 0])
    scan = Cloud(xyz, stations=(Station(1, pose=pose_matrix([3, 2, 1.5])),))
    summary = assessed(np.r_[FLOOR, WALLS], scan=scan, accuracy="absolute")
    assert summary.verdict.result == "fail" and "across walls" in summary.verdict.reason
    found = [each.residual_mm for each in summary.check_points.points[12:]]
    assert found == pytest.approx([40, 40, -40, -40, 0, 0] * 2, abs=2)
    assert not any(each.blunder for each in summary.check_points.points)


def test_drift_counts_though_the_check_points_fit():
    summary = assessed(FLOOR, 14, room(40_000, drift_m=0.02), accuracy="absolute")
    assert summary.verdict.result == "fail" and abs(summary.check_points.mean_mm) < 4


@pytest.fixture(scope="module")
def wavy():
    """A scan with waves of 14 mm, which its noise does not show, and a model of them."""
    scan, truth = ground(6000, 0, 0.001), ground(30_000, 0, 0, seed=2)
    scan.xyz[:, 2] += 0.014 * np.sin(scan.xyz[:, 0] * np.pi / 2)
    return scan, pointsure.ErrorModel(method="plane", sample_points=1000).fit(scan, truth)


@pytest.mark.parametrize(("low_m", "result"), [(0, "pass"), (0.017, "undecided")])
def test_a_models_errors_and_an_offset_that_each_pass_alone_are_joined(wavy, low_m, result):
    points = on_ground(np.mgrid[2:20:2, 1:12:3].reshape(2, -1).T) - low_m * UP
    assert assessed(points, scan=wavy[0]).verdict.result == "pass"
    assert assessed(points, scan=wavy[0], model=wavy[1]).verdict.result == result


def test_tiles_change_nothing():
    whole, tiled = (assessed(POINTS[:8], **each) for each in ({}, {"tile_points": 5000}))
    assert whole.to_dict()["check_points"] == tiled.to_dict()["check_points"]


def codes(summary):
    return {finding.code for finding in summary.verdict.findings}


def test_the_command_its_table_and_its_report(scan_file, tmp_path):
    points = save(tmp_path / "p.csv", POINTS[:6], row="=<b>{p},{e},{n},{z}")
    output, page = tmp_path / "o.laz", tmp_path / "r.html"
    run("assess", scan_file, "--check-points", points, "-o", output)
    summary = read_summary(tmp_path / "o.laz.json")
    text = " ".join(describe(summary, details=True).split())
    assert "=<b>6" in text and summary.check_points.asprs.statements[0] in text
    with (tmp_path / "o.laz.check_points.csv").open() as file:
        assert [row["id"] for row in csv.DictReader(file)] == [f"'=<b>{n}" for n in range(1, 7)]
    run("report", output, "-o", page)
    html = page.read_text("utf-8")
    assert "=<b>" not in html and html.count("=&lt;b&gt;6") >= 2
    assert len(re.findall(r'class="arrow"[^>]*rotate\(-90', html)) == 6


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (POINTS + 900, [], "No point of"),
        (POINTS / US_FOOT, [], "--check-point-units us-ft"),
        (POINTS, ["--exclude-points", "P1,Q9"], "'Q9'"),
        (POINTS, ["--survey-error-mm", "1,-2"], "as in 5,3"),
    ],
)
def test_refusals(scan_file, tmp_path, points, options, cause):
    arguments = "--check-points", save(tmp_path / "p.csv", points), "-o", tmp_path / "o.laz"
    assert cause in refusal("assess", scan_file, *arguments, *options, folder=tmp_path)


def test_it_asks_if_both_axis_orders_fit(tmp_path):
    points = save(tmp_path / "p.csv", FLOOR[:9], header="")
    with pytest.raises(InputError, match="'id,x,y,z' or check_point_columns='id,y,x,z'"):
        assessed(points, scan=room(8000))
    with pytest.raises(InputError, match="exclude_points has no use"):
        pointsure.assess(SCAN, exclude_points="1")


def test_control_points_hold_the_scan_and_never_check_it(scan_file, tmp_path):
    control, every = save(tmp_path / "c.csv", POINTS[:8]), save(tmp_path / "p.csv", POINTS[:20])
    held, page, output = tmp_path / "held.laz", tmp_path / "r.html", ["-o", tmp_path / "o.laz"]
    record = run_json(
        "adjust", scan_file, "--control-points", control, "-o", held, "--report", page
    )
    assert record["control_points"]["free"] == ["east", "north", "heading"]
    assert "Control points" in page.read_text("utf-8")
    assert pointsure.read(held).fields["moved_mm"].mean() == pytest.approx(6, abs=0.5)
    assert "cannot check" in refusal(
        "assess", held, "--check-points", control, *output, folder=tmp_path
    )
    checked = run_json("assess", held, "--check-points", every, *output)["check_points"]
    assert checked["count"] == 12 and abs(checked["mean_mm"]) < 0.7
    # It is remembered through later jobs too.
    assert (
        run_json("assess", output[1], "--check-points", every, "-o", tmp_path / "p.laz")[
            "check_points"
        ]["count"]
        == 12
    )


def test_a_folder_remembers_its_control_and_sees_that_an_array_changed(scan_file, tmp_path):
    pointsure.adjust(scan_file, control_points=POINTS[:4], output=f"{tmp_path}/held/")
    for high_m, result in ((0, "pass"), (0.1, "fail")):
        points = np.r_[POINTS[:4], POINTS[4:] + high_m * UP]
        summary = assessed(points, scan=tmp_path / "held", output=f"{tmp_path}/checked/")
        assert (summary.verdict.result, summary.check_points.count) == (result, 28)


def test_control_by_pairs_turns_normals_too_and_refuses_another_frame():
    turn, normals = Rotation.from_euler("z", 0.03), np.tile([1.0, 0, 0], (len(SCAN), 1))
    scan = SCAN.with_fields(dict(zip(NORMALS, normals.T, strict=True)))
    truth = turn.apply(POINTS[:5] - ORIGIN) + ORIGIN + 200
    held = pointsure.adjust(scan, control_points=np.c_[POINTS[:5], truth], tile_points=5000).cloud
    assert abs(held.xyz - turn.apply(SCAN.xyz - ORIGIN) - ORIGIN - 200).max() < 1e-5
    assert held.fields["ny"] == pytest.approx(np.sin(0.03))
    with pytest.raises(InputError, match="No shift and small turn"):
        pointsure.adjust(SCAN, control_points=np.c_[POINTS[:5], truth[:, [1, 0, 2]]])


def test_control_follows_the_mending_of_drift():
    scan = room(40_000, drift_m=0.02)
    scan.xyz += np.array([0.05, -0.03, 0.04])
    held = pointsure.adjust(scan, control_points=np.r_[FLOOR[::2], WALLS[:6]])
    summary = assessed(np.r_[FLOOR, WALLS], 14, held)
    assert summary.check_points.count == 12 and summary.check_points.rmse_mm < 1.5
    assert summary.verdict.result == "pass"


def test_after_registering_the_errors_of_shape_and_the_offset_are_joined():
    """The scan lies 17 mm too high. Its waves of 14 mm pass through zero at the check points."""
    scan, reference = room(12_000, noise_m=0.001).xyz, room(40_000, noise_m=0.0005, seed=1).xyz
    scan[:, 2] += 0.017 + 0.014 * np.sin((scan[:, 0] - 0.7) * np.pi / 1.5)
    options = {"reference": reference, "register": True, "initial_matrix": np.eye(4)}
    verdict = assessed(FLOOR, scan=scan, method="plane", sample_points=1000, **options).verdict
    unplaced = pointsure.assess(scan, tolerance_mm=25, sample_points=1000, **options)
    assert unplaced.summary.verdict.result == "pass"
    assert verdict.result != "pass" and verdict.share < 0.95
