"""The first screen, and figures that must not seem to contradict each other."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support import plane, run

import pointsure
from pointsure.core.notices import recording_warnings, warn
from pointsure.jobs.common.page import write_report
from pointsure.jobs.common.run import Run
from pointsure.jobs.common.summaries import read_summary
from pointsure.reporting.file_names import FileNames
from pointsure.reporting.reasons import sentence_for
from pointsure.reporting.terminal import describe
from pointsure.reporting.words import Term
from pointsure.summaries.run import FileRecord
from pointsure.verdict.record import Finding
from reporting.pages import FROZEN, WALL_NAME, part, shows, table, text, verdict_like

CLOUD = FROZEN / "assessed-xgboost-1.laz"


@pytest.fixture(scope="module")
def stored():
    return read_summary(CLOUD.with_name(f"{CLOUD.name}.json"))


@pytest.fixture
def page_of(stored, tmp_path, monkeypatch):
    """The page of the stored summary, with some entries changed."""
    monkeypatch.setattr("pointsure.reporting.subjects.view.draw_still", lambda *_: "data:,")

    def write(**changes):
        cloud = pointsure.read(CLOUD).select(slice(300))
        write_report(replace(stored, **changes), cloud, tmp_path / "r.html")
        return tmp_path / "r.html"

    return write


def test_the_first_screen_gives_the_verdicts_own_figures_and_names(site):
    verdict = site.summary["verdict"]
    shares = re.findall(r"[\d.]+%", text(part(site.page, "finding")))
    for shown, name in zip(shares, ("share", "least_share", "most_share"), strict=False):
        assert shows(shown, verdict[name])
    for accuracy, result in verdict["results"].items():
        assert re.search(rf"{accuracy}( \(chosen\))?: {result}", text(part(site.page, "verdict")))
    assert "reference.laz" in text(part(site.page, "rests-on"))
    assert "class 2" in verdict["failing_parts"] and WALL_NAME in text(part(site.page, "found"))


@pytest.mark.parametrize(
    ("word", "term"),
    [
        ("LOA", Term.LOA),
        ("95th", Term.PERCENTILE),
        (r"\bbound\b", Term.BOUND),
        ("apply", Term.APPLICABLE),
        ("RMS", Term.RMS),
        ("scanner pass", Term.SCANNER_PASS),
        (r"\bnoise\b", Term.NOISE),
        ("held-out", Term.HELD_OUT),
        ("IoU", Term.IOU),
    ],
)
def test_each_term_is_explained_once_and_no_later_than_where_it_first_stands(site, word, term):
    markup = re.sub(
        r'<div class="live".*?<figure', "<figure", site.page.read_text("utf-8"), flags=re.S
    )
    before, _ = markup.split(f"<dfn>{term.value[0]}")
    assert not any(re.search(word, text(each)) for each in before.split("<section")[:-1])


def test_each_finding_stands_once_and_under_the_heading_of_its_role(page_of, stored):
    findings = {
        "next": Finding("use_one_datum"),
        "limits": Finding("adjusted"),
        "found": Finding("parts_fail_alone", {"file a.laz": 0.9}),
    }
    page = page_of(verdict=verdict_like(stored, "undecided", 0.9, 0.97, *findings.values()))
    for heading, finding in findings.items():
        assert sentence_for(finding) in text(part(page, heading))
        assert text(page).count(sentence_for(finding)) == 1


def test_a_verdict_that_was_stored_as_words_alone_shows_them(page_of, stored):
    page = page_of()
    assert f'class="headline {stored.verdict.result}"' in page.read_text("utf-8")
    assert text(part(page, "finding")) == stored.verdict.reason
    assert sentence_for(Finding("before_budget")) in text(part(page, "limits"))


@pytest.mark.parametrize(
    ("r2", "coverage", "figure"), [(0.09, 0.95, "9%"), (0.6, 0.8, "80.0%"), (0.6, 0.95, "")]
)
def test_a_weak_model_is_said_on_the_first_screen(page_of, stored, r2, coverage, figure):
    held = stored.training.held_out
    scores = held.model | {"r2": r2, "coverage_95": coverage}
    held = replace(held, model=scores, error_beats_constant=True)
    page = page_of(training=replace(stored.training, held_out=held, error_weight=1.0))
    said = part(page, "rests-on")
    assert figure in text(said) and ('class="alarm"' in said) == bool(figure)


def test_a_pass_has_no_percentile_of_the_bound_beside_it(page_of, stored):
    figures = replace(stored.figures, bound=replace(stored.figures.bound, p95_mm=987.6))
    passing = verdict_like(stored, "pass", 0.96, 0.98)
    assert "987.6" not in text(page_of(figures=figures, verdict=passing))
    assert "987.6" in describe(replace(stored, figures=figures, verdict=passing), details=True)


def test_figures_that_do_not_decide_are_kept_off_the_first_screen(page_of, stored):
    page = page_of(verdict=verdict_like(stored, "fail", 0, 0.8, basis="internal"))
    assert "LOA" not in text(part(page, "verdict"))
    assert text(part(page, "not-deciding"))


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
    assert 'class="headline pass"' in page.read_text("utf-8")
    assert "class 1 and class 2 pass." in first and "class 3" not in first
    assert not re.search(r"(ithin|meets?|needs) 20 mm", text(page))
    points, share = table(page, "ballot")["All the judged points"]
    assert points == "1,800" and re.fullmatch(r"(99\.\d% to )?100\.0%", share)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_the_terminal_and_the_page_give_the_classes_their_names(three_classes, tmp_path):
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
    assert "raised slab" in run(*job, "--class-names", "1=floor,2=raised slab", code=1).stdout
    printed = describe(read_summary(tmp_path / "o.ply.json"), details=True)
    assert len(re.findall(r"^raised slab +900 ", printed, re.MULTILINE)) == 2
    run("report", tmp_path / "o.ply", "-o", tmp_path / "r.html")
    verdicts = {name: cells[-1] for name, cells in table(tmp_path / "r.html", "each-class").items()}
    assert verdicts == {"raised slab": "fail", "class 3": "undecided", "floor": "pass"}


def test_a_labelled_scan_keeps_the_names_of_its_model(site):
    printed = describe(read_summary(site.output.with_name("out.laz.json")), details=True)
    assert re.search(r"^floor +[\d,]+ ", printed, re.MULTILINE)


def test_a_command_in_a_message_is_shown_as_code(page_of, stored):
    run = replace(stored.run, warnings=["Run `pointsure filter --where <b>` on a`b`.laz."])
    page = page_of(
        run=run, verdict=verdict_like(stored, "undecided", 0, 1, Finding("place_passes"))
    )
    assert "<code>pointsure register</code>" in part(page, "next")
    assert "<code>pointsure filter --where &lt;b&gt;</code> on a`b`.laz" in part(page, "warnings")


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_a_note_on_storage_stands_with_the_files_and_not_among_the_warnings(
    three_classes, tmp_path, monkeypatch
):
    monkeypatch.setattr("pointsure.reporting.subjects.view.draw_still", lambda *_: "data:,")
    (scan, reference), page = three_classes, tmp_path / "r.html"
    withheld = np.arange(len(scan)) < 5
    scan = scan.with_fields({"c2c_mm": np.zeros(len(scan), "f4"), "withheld": withheld})
    pointsure.write(scan, tmp_path / "scan.ply")
    job = pointsure.distance(
        tmp_path / "scan.ply", reference, output=tmp_path / "o.ply", report=page
    )
    assert set() < set(job.summary.run.storage_notes) < set(job.summary.run.warnings)
    assert "withheld" in part(page, "warnings") and "c2c_mm" not in part(page, "warnings")
    assert "c2c_mm" in part(page, "settings")


def test_a_warning_of_an_input_is_no_note_on_storage():
    job = Run("distance", [FileRecord("scan", "a.laz", 1, "")], [])
    with recording_warnings() as job.warnings, pytest.warns(match="a.laz"), job.storing():
        warn("a.laz may be damaged.")
    assert job.record().warnings and not job.record().storage_notes
