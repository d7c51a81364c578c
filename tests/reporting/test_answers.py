"""The first screen, and figures that must not seem to contradict each other."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support import plane, run

import pointsure
from pointsure.jobs.common.summaries import read_summary
from pointsure.jobs.report import write_report
from pointsure.reporting.file_names import FileNames
from pointsure.reporting.text import describe
from pointsure.summaries.run import FileRecord
from pointsure.verdict.record import Finding
from reporting.pages import FROZEN, part, table, text

CLOUD = FROZEN / "assessed-xgboost-1.laz"


@pytest.fixture(scope="module")
def stored():
    return read_summary(CLOUD.with_name(f"{CLOUD.name}.json"))


@pytest.fixture
def page_of(stored, tmp_path, monkeypatch):
    """The page of the stored summary, with some entries changed."""
    monkeypatch.setattr("pointsure.reporting.sections.view.draw_still", lambda *_: "data:,")

    def write(**changes):
        cloud = pointsure.read(CLOUD).select(slice(300))
        write_report(replace(stored, **changes), cloud, tmp_path / "r.html")
        return tmp_path / "r.html"

    return write


def verdict_like(stored, result, least, most, *findings, basis="estimated"):
    share = Finding("share", {"share": (least + most) / 2, "least": least, "most": most})
    changes = {"least_share": least, "most_share": most, "findings": [share, *findings]}
    chosen = {"accuracy": "absolute", "results": {"absolute": result}}
    return replace(stored.verdict, result=result, basis=basis, **chosen, **changes)


def test_the_first_screen_gives_the_four_answers(site):
    finding, reason = text(part(site.page, "finding")), site.summary["verdict"]["reason"]
    assert finding.partition(". ")[0] in reason
    assert "class 1 (" in reason and "floor (" in finding
    assert "measured against a reference, reference.laz" in text(part(site.page, "rests-on"))
    assert "Nothing bounds the shape and position" in text(part(site.page, "not-checked"))
    assert "Do not use the scan as it is for work that needs 30 mm" in text(part(site.page, "next"))


def test_each_term_is_explained_once_and_where_it_first_stands(site):
    markup = re.sub(
        r'<div class="live".*?<figure', "<figure", site.page.read_text("utf-8"), flags=re.S
    )
    for word, term in (
        ("LOA", "LOA"),
        ("bound", "Bound"),
        ("apply", "Applicable"),
        ("RMSE", "RMS"),
    ):
        before, _ = markup.split(f"<dfn>{term}")
        sections = [text(each) for each in before.split("<section")]
        assert word in sections[-1] and not any(word in each for each in sections[:-1]), word


def test_the_reason_is_told_in_its_three_parts(page_of, stored):
    remedy, alone = Finding("use_one_datum"), Finding("parts_fail_alone", {"pass 2": 0.9})
    verdict = verdict_like(stored, "undecided", 0.9, 0.97, remedy, Finding("adjusted"), alone)
    page = page_of(verdict=verdict)
    assert "allows 90.0% to 97.0%" in text(part(page, "finding"))
    assert text(part(page, "finding")).endswith("fail: pass 2 (at most 90.0% within).")
    assert text(part(page, "not-checked")).startswith("The scan was adjusted")
    assert text(part(page, "next")).endswith("bring both into one system, and run again.")


@pytest.mark.parametrize(
    ("r2", "coverage", "words"),
    [(0.09, 0.95, "only 9%"), (0.6, 0.8, "only 80.0%"), (0.6, 0.95, "")],
)
def test_a_weak_model_is_said_on_the_first_screen(page_of, stored, r2, coverage, words):
    held = stored.training.held_out
    scores = held.model | {"r2": r2, "coverage_95": coverage}
    held = replace(held, model=scores, error_beats_constant=True)
    said = text(
        part(
            page_of(training=replace(stored.training, held_out=held, error_weight=1.0)), "rests-on"
        )
    )
    assert words in said and ("The model is weak" in said) == bool(words)


def test_a_pass_has_no_percentile_of_the_bound_beside_it(page_of, stored):
    figures = replace(stored.figures, bound=replace(stored.figures.bound, p95_mm=987.6))
    passing = verdict_like(stored, "pass", 0.96, 0.98)
    words = text(page_of(figures=figures, verdict=passing))
    assert "987.6" not in words and "still likely to be within it" in words
    assert "An estimate is no certificate" in words


def test_figures_that_do_not_decide_are_kept_off_the_first_screen(page_of, stored):
    page = page_of(verdict=verdict_like(stored, "fail", 0, 0.8, basis="internal"))
    assert "LOA" not in text(part(page, "verdict"))
    assert "do not decide" in text(part(page, "not-deciding"))


def test_the_page_names_no_folder(site):
    assert site.folder.name not in site.page.read_text("utf-8")


def test_files_keep_only_the_folders_that_tell_them_apart():
    paths = ["/home/ann/2025/hall.laz", "/home/ann/2026/hall.laz", r"C:\Jobs\Secret\points.csv"]
    inputs = [FileRecord("scan", path, 1, str(n)) for n, path in enumerate(paths)]
    names = FileNames([SimpleNamespace(run=SimpleNamespace(inputs=inputs, output=None))])
    assert names.in_text(" and ".join(paths)) == "2025/hall.laz and 2026/hall.laz and points.csv"
    typed = f"pointsure change {paths[0]} /home/ann/2026 --work-folder=/mnt/x/w --note 'A/B c'"
    assert (
        names.in_command(typed)
        == "pointsure change 2025/hall.laz 2026 --work-folder=w --note 'A/B c'"
    )


def test_the_terminal_gives_a_regions_corners_and_the_order(stored):
    box = {"min": [0.004, -1.239, 2], "max": [5.001, 1, 2.5], "centre": [4, 0, 2.1]}
    words = " ".join(describe(replace(stored, regions=[replace(stored.regions[0], **box)])).split())
    assert "0.00, -1.24, 2.00 5.01, 1.00, 2.50" in words and "by their mean error" in words


def test_the_terminal_explains_the_bound_and_the_constant_guess_within_its_width(stored):
    printed = describe(replace(stored, regions=[], caveat="An estimate sees little. " * 9))
    words = " ".join(printed.split())
    assert "A bound is a cautious limit" in words and "mean of the training distances" in words
    assert "On held-out regions" in words and "the cut" not in words
    assert max(map(len, printed.splitlines())) <= 100


def test_the_terminal_gives_the_corners_of_a_region_to_review():
    labelled = read_summary(FROZEN / "labelled-1.laz.json")
    region = replace(labelled.regions[0], min=[0.004, -1.239, 2], max=[5.001, 1, 2.5])
    words = " ".join(describe(replace(labelled, regions=[region])).split())
    assert "0.00, -1.24, 2.00 5.01, 1.00, 2.50" in words


def test_a_histogram_says_from_what_size_it_leaves_points_out(page_of, stored):
    found = stored.figures.bound.histogram
    assert found.above
    assert f"Not drawn: {found.above:,} points over {found.edges_mm[-1]:g} mm." in text(page_of())


@pytest.fixture(scope="module")
def three_classes():
    """Three strips of a floor. Class 2 is 30 mm high, and the reference misses half of class 3."""
    flat = plane(60, 0.05)
    codes = np.digitize(flat[:, 0], [0.74, 1.49]).astype(np.uint8) + 1
    scan = flat + np.outer(np.where(codes == 2, 0.03, 0.002), [0, 0, 1])
    return pointsure.Cloud(scan, {"classification": codes}), flat[flat[:, 0] < 2.2]


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_no_class_is_said_to_pass_that_is_undecided(three_classes, tmp_path):
    pointsure.distance(*three_classes, tolerance_mm=20, report=(page := tmp_path / "r.html"))
    sentence = "Class by class: class 1 passes; class 2 fails; class 3 is undecided."
    assert sentence in text(part(page, "verdict"))


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_classes_with_their_own_tolerances_are_not_said_to_meet_the_least(three_classes, tmp_path):
    page = tmp_path / "r.html"
    pointsure.distance(*three_classes, class_tolerances_mm={1: 20, 2: 50}, report=page)
    first = text(part(page, "verdict"))
    assert "The scan meets the tolerances that were set for its classes." in first
    assert "class 1 and class 2 pass." in first and "class 3" not in first
    assert not re.search(r"(ithin|meets?|needs) 20 mm", text(page))
    points, share = table(page, "ballot")["All the judged points"]
    assert points == "1,800" and re.fullmatch(r"(99\.\d% to )?100\.0%", share)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_the_terminal_and_the_page_give_names_beside_the_codes(three_classes, tmp_path):
    scan, reference = tmp_path / "scan.ply", tmp_path / "reference.ply"
    pointsure.write(three_classes[0], scan)
    pointsure.write(pointsure.Cloud(three_classes[1]), reference)
    job = (
        "distance",
        scan,
        "--reference",
        reference,
        "-o",
        tmp_path / "o.ply",
        "--tolerance-mm",
        20,
    )
    assert "give --class-names" in run(*job, code=1).stdout
    printed = run(*job, "--class-names", "1=floor,2=raised slab", code=1).stdout
    assert len(re.findall(r"^2 raised slab +900 ", printed, re.MULTILINE)) == 2
    run("report", tmp_path / "o.ply", "-o", tmp_path / "r.html")
    assert "floor passes; raised slab fails" in text(tmp_path / "r.html")


def test_a_labelled_scan_keeps_the_names_of_its_model(site):
    printed = describe(read_summary(site.output.with_name("out.laz.json")))
    assert re.search(r"^1 floor +[\d,]+ ", printed, re.MULTILINE)
