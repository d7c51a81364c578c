"""What the page says, against the summary that ``--json`` printed."""

import json
import re
import shutil

import numpy as np
import pytest
from scipy.spatial import KDTree
from support import run, run_json

import pointsure
from pointsure.simulate.scene import CLASS_NAMES
from reporting.pages import (
    FROZEN,
    SCAN_NAME,
    SCAN_POINTS,
    VIEW_POINTS,
    WALL_NAME,
    part,
    shows,
    table,
    text,
    viewed,
)

NAMES = {str(code): name for code, name in (CLASS_NAMES | {2: WALL_NAME}).items()}
SIZES = ("points", "mean_mm", "median_mm", "rmse_mm", "p95_mm", "max_mm")


def assert_shown(cells, values):
    for cell, value in zip(cells, values, strict=True):
        assert shows(cell, value), (cells, values)


def test_the_verdict_comes_first(site):
    words = text(site.page)
    assert words.index("The scan does not meet the 30 mm tolerance.") < words.index("Colour by")
    assert "Simulated data." in words


def test_figures_equal_the_json(site):
    summary, figures = site.summary, site.summary["figures"]
    sizes = table(site.page, "sizes")["Measured distance"]
    assert_shown(sizes, [figures["measured"][size] for size in SIZES])
    typical = re.findall(r"([\d.]+) mm", part(site.page, "bounds"))
    assert_shown(typical, [figures[name]["median_mm"] for name in ("error", "bound")])
    for basis, cells in table(site.page, "levels").items():
        level = figures[f"{basis.lower()}_level"]
        assert_shown(cells[:2], [level["points"], level["p95_mm"]])
        assert_shown(cells[4:], level["shares"].values())
    assert_shown(table(site.page, "ballot")["Measured"], summary["verdict"]["measured"].values())
    most = table(site.page, "ballot")["The whole scan"][1].split(" to ")[-1]
    assert most in summary["verdict"]["reason"]
    held = summary["training"]["held_out"]
    scores = table(site.page, "held-out")
    for title, name in (("Error: RMSE, mm", "rmse_mm"), ("Bound: median, mm", "median_bound_mm")):
        assert_shown(scores[title], [held["model"][name], held["constant"][name]])
    rescans = table(site.page, "rescans")
    assert len(rescans) == min(len(summary["regions"]), 10) > 0
    for cells, region in zip(rescans.values(), summary["regions"], strict=False):
        corners = [cell.split(", ") for cell in cells[:2]]
        np.testing.assert_allclose(np.double(corners), [region["min"], region["max"]], 0, 0.01)
        assert_shown(cells[2:5], [region[name] for name in ("points", "share", "mean_value")])
    for file in (
        *summary["run"]["inputs"],
        summary["run"]["output"],
        *site.labels["run"]["inputs"],
    ):
        assert text(site.page).count(file["sha256"]) == 1


def test_both_halves_share_the_page(site):
    by_class, classes = table(site.page, "by-class"), table(site.page, "classes")
    for code, figures in site.summary["classes"]["figures"].items():
        labels = site.labels["classes"][code]
        assert_shown(classes[NAMES[code]][1:3], [labels["points"], labels["mean"]["confidence"]])
        if level := figures["measured_level"]:
            points, p95, reached, within = by_class[NAMES[code]][:4]
            assert reached == f"LOA{level['loa']}"
            assert_shown([points, p95], [level["points"], level["p95_mm"]])
            assert shows(within, level["within_share"])
    assert SCAN_NAME in text(site.page)


def test_the_view_holds_true_points_and_all_the_worst(site):
    cloud, view = pointsure.read(site.output), viewed(site.page)
    gaps, rows = KDTree(cloud.xyz).query(view["xyz"])
    assert gaps.max() < 1e-4
    assert len(rows) < SCAN_POINTS
    assert "This view holds a sample" in text(site.page)
    for name in view["fields"].keys() - {"judged_mm"}:
        grey = np.isnan(view["fields"][name]) & (cloud.fields["applicable"][rows] == 0)
        stored = np.where(grey, np.nan, cloud.fields[name][rows])
        np.testing.assert_allclose(view["fields"][name], stored, 1e-4, 1e-30)
    assert {"c2c_mm", "error_p95_mm", "loa", "label", "u_epistemic"} < view["fields"].keys()
    assert set(np.argsort(-np.nan_to_num(cloud.fields["c2c_mm"]))[:20]) < set(rows)
    assert set(np.argsort(cloud.fields["confidence"])[:20]) < set(rows)


def test_the_command_gives_the_same_page_after_the_files_moved(site, tmp_path):
    for name in ("out.laz", "out.laz.json", "labelled.laz.json"):
        shutil.copy(site.folder / name, tmp_path)
    (site.folder / "labelled.laz.json").rename(site.folder / "away")
    try:
        made = run_json("report", tmp_path / "out.laz", "-o", tmp_path / "again.html")
    finally:
        (site.folder / "away").rename(site.folder / "labelled.laz.json")
    assert made["jobs"] == ["segment predict", "assess"]
    assert (tmp_path / "again.html").read_bytes() == site.page.read_bytes()


def test_labels_given_after_the_estimate_break_it_down_too(site, tmp_path):
    first, second, page = tmp_path / "first.ply", tmp_path / "second.ply", tmp_path / "r.html"
    run("assess", site.folder / SCAN_NAME, "--model", site.folder / "errors.zip", "-o", first)
    labelling = ("segment", "predict", first, "--model", site.folder / "labels.zip", "-o", second)
    run(*labelling, "--probabilities", "--report", page)
    fields = pointsure.read(second).fields
    labels = fields["label"][fields["applicable"] == 1]
    by_class = table(page, "by-class")
    for code, points in zip(*np.unique(labels, return_counts=True), strict=True):
        assert shows(by_class[NAMES[str(code)]][0], points)
    assert "not compared with a reference" in text(page)
    assert "As estimated cautiously" in text(page)
    assert "p_2" in viewed(page)["fields"]

    # A summary of some other file by that name must not be taken in.
    saved = tmp_path / "first.ply.json"
    summary = json.loads(saved.read_text())
    summary["run"]["output"]["sha256"] = "0" * 64
    saved.write_text(json.dumps(summary))
    assert run_json("report", second, "-o", page)["jobs"] == ["segment predict"]
    assert "LOA" not in text(page)
    assert "error_mm" not in viewed(page)["fields"]


def test_a_model_that_does_not_apply_gives_no_figure_to_rely_on(site, tmp_path):
    scan, page = tmp_path / "rough.laz", tmp_path / "r.html"
    cloud = pointsure.read(site.output)  # Its measurements are stale, and must not be shown.
    cloud.xyz[:] = (cloud.xyz - cloud.xyz.min(0)) * 40
    pointsure.write(pointsure.Cloud(cloud.xyz, {"c2c_mm": cloud.fields["c2c_mm"]}), scan)
    model = site.folder / "errors.zip"
    run("assess", scan, "--model", model, "-o", tmp_path / "o.laz", "--report", page)
    words = text(page)
    assert "The accuracy of this scan cannot be stated." in words
    assert "THE MODEL DOES NOT APPLY" in words
    assert "Simulated" not in words
    assert "card-estimated" not in page.read_text("utf-8")
    fields = viewed(page)["fields"]
    assert "c2c_mm" not in fields
    assert np.isnan(next(iter(fields.values()))).all()  # The first view is grey.


def test_validate_reports_without_an_output(site, tmp_path):
    scan, reference, page = (
        site.folder / SCAN_NAME,
        site.folder / "reference.laz",
        tmp_path / "r.html",
    )
    quick = ("--sample-points", 1000, "--folds", 2, "--preset", "fast")
    summary = run_json("validate", scan, "--reference", reference, *quick, "--report", page)
    cells = table(page, "held-out")["Error: RMSE, mm"]
    for cell, name in zip(cells, ("metrics", "constant", "without_cut"), strict=True):
        score = summary[name]["rmse_mm"]
        assert_shown(cell.split(" ± "), [score["mean"], score["ci95"]])
    assert VIEW_POINTS <= viewed(page)["count"] < summary["scan"]["points"]


def test_evaluate_reports_without_a_cloud(site, tmp_path):
    page, model = tmp_path / "r.html", site.folder / "labels.zip"
    summary = run_json(
        "segment", "evaluate", FROZEN / "assessed-xgboost-1.laz", "--model", model, "--report", page
    )
    cells = table(page, "label-scores")["Points labelled rightly (oAcc)"]
    assert_shown(cells, [scores["oacc"] for scores in summary["methods"].values()])
    assert shows(table(page, "classes")[WALL_NAME][1], summary["class_points"]["2"])


def edit(path, change):
    summary = json.loads(path.read_text())
    change(summary)
    path.write_text(json.dumps(summary))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda saved: saved.unlink(), "has no summary"),
        (lambda saved: saved.write_bytes(saved.read_bytes()[:500]), "is damaged"),
        (lambda saved: saved.write_text("[]"), "is damaged"),
        (lambda saved: edit(saved, lambda s: s.pop("figures")), "is damaged"),
        (lambda saved: edit(saved, lambda s: s["verdict"].update(result="ok")), "verdict.result"),
        (lambda saved: edit(saved, lambda s: s.pop("applicability")), "is damaged"),
        (lambda saved: edit(saved, lambda s: s.update(summary_version=2, run=0)), "newer"),
        (lambda saved: edit(saved, lambda s: s["run"].update(job="train")), "has no report"),
        (lambda saved: saved.with_suffix("").write_bytes(b"other"), "describes another file"),
    ],
)
def test_a_bad_summary_is_refused(site, tmp_path, spoil, message):
    for name in ("out.laz", "out.laz.json"):
        shutil.copy(site.folder / name, tmp_path)
    spoil(tmp_path / "out.laz.json")
    result = run("report", tmp_path / "out.laz", "-o", tmp_path / "r.html", code=2)
    assert message in result.stderr
    assert {path.name for path in tmp_path.iterdir()} <= {"out.laz", "out.laz.json"}


def test_slips_of_the_hand_are_refused(site, tmp_path):
    page, reference = tmp_path / "r.html", site.folder / "reference.laz"
    assert "ends in .html" in run("report", site.output, "-o", reference, code=2).stderr
    assert "Give the cloud" in run("report", f"{site.output}.json", "-o", page, code=2).stderr
    assert "1=floor" in run("report", site.output, "-o", page, "--class-names", "a", code=2).stderr


def test_labelling_twice_keeps_the_verdict(site, tmp_path):
    cloud = FROZEN / "assessed-xgboost-1.laz"
    for name in ("once.laz", "twice.laz"):
        model = site.folder / "labels.zip"
        run("segment", "predict", cloud, "--model", model, "-o", cloud := tmp_path / name)
    told = run_json("report", cloud, "-o", tmp_path / "r.html")
    assert told["jobs"] == ["assess", "segment predict"]
