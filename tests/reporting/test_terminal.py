"""The printed answer: short for every job, with nothing hidden that limits it."""

import re
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointsure.core.errors import spelling_options
from pointsure.jobs.common.summaries import read_summary
from pointsure.labels.evaluation.ablation import AblationArm, SeedSpread
from pointsure.labels.evaluation.audit import SuspectRegion, Swap
from pointsure.labels.record import TrainingRecord
from pointsure.labels.scores import Scores, UncertaintyScores
from pointsure.reporting.page import html_fragment
from pointsure.reporting.reasons import sentence_for, told
from pointsure.reporting.terminal import describe
from pointsure.stats.metrics import Interval
from pointsure.summaries import accuracy, alignment, change, files, labels
from pointsure.summaries.run import FileRecord, Summary
from pointsure.verdict.accuracies import ACCURACIES
from pointsure.verdict.record import Finding
from reporting.pages import FROZEN, text, verdict_like

STORED = {
    path.name.partition(".")[0]: read_summary(path)
    for path in [*(FROZEN / "summaries-1").glob("*.json"), FROZEN / "labelled-2.laz.json"]
}
FOLDER = Path("/srv", *["a-long-name-of-a-folder"] * 6)
PLACES = [[691_234.12, 5_334_567.89, 512.34]] * 4
LIMITS = [
    Finding("unbounded", {"share": 0.5, "plan_share": 0.5, "height_share": 0.0}, ["shape"]),
    Finding("classes", {"1": 20.0, "2": 50.0}),
    Finding("check_points", {"count": 32, "effective_count": 30, "vertical_rmse_mm": 4.0}),
    Finding("suspect", {"share": 0.02}),
    Finding("free_directions", places=[[0.7, 0.7, 0.0]]),
    Finding("loose_directions", places=[[0.0, 0.0, 1.0]]),
    *map(Finding, ("no_drift_stated", "registered", "adjusted", "chosen_by_error")),
    *map(Finding, ("design_or_scan", "not_scanned", "from_a_later_release")),
]


def words(printed):
    return " ".join(printed.split())


def fits(printed):
    lines = printed.splitlines()
    return len(lines) <= 20 and max(map(len, lines)) <= 100


def many_check_points():
    summary = STORED["check-points"]
    points = [replace(summary.check_points.points[0], id=f"CP{n}") for n in range(101)]
    return replace(summary, check_points=replace(summary.check_points, points=points))


def many_files():
    summary = STORED["reference-run"]
    paths = [FOLDER / f"tile-of-the-northern-hall-{n}.laz" for n in range(1000)]
    parts = [replace(summary.parts[0], kind="file", name=path.name) for path in paths]
    failing = Finding("parts_fail_delivery", {part.title: 0.5 for part in parts})
    remedy = Finding("survey_walls_and_floors", places=PLACES)
    inputs = [FileRecord("scan", str(path), 1, str(n)) for n, path in enumerate(paths)]
    return replace(
        summary,
        run=replace(summary.run, inputs=inputs),
        parts=parts,
        verdict=verdict_like(summary, "undecided", 0.5, 0.99, failing, *LIMITS[:3], remedy),
        written=[*paths, FOLDER / "pointsure.json", FOLDER / "report.html"],
    )


def demo():
    summary = replace(STORED["reference-run"], check_points=STORED["check-points"].check_points)
    entries = {each.name: getattr(summary, each.name) for each in fields(summary)}
    entries["verdict"] = verdict_like(summary, "pass", 0.96, 0.99, LIMITS[2], basis="both")
    drift = accuracy.DriftDemo(29.0, "fail", 30.0, 2.0, Path("demo/drift-report.html"))
    return accuracy.DemoSummary(
        **entries, true_coverage=0.95, label_accuracy=0.9, drift=drift, report=Path("demo/r.html")
    )


def model_jobs():
    known = STORED["reference-run"]
    pair = accuracy.PairRecord(known.scan, known.frame, known.reference, 2000, 1000)
    yield accuracy.TrainSummary(
        run=known.run, pairs=[pair] * 200, training=known.training, written=[Path("m.zip")]
    )
    rises = dict.fromkeys(known.training.importance or ["planarity"], Interval(1.0, 0.1, [1.0]))
    yield accuracy.ExplainSummary(
        run=known.run,
        scan=known.scan,
        points=20,
        base_mm=10.0,
        shap_mm=dict.fromkeys(rises, 1.0),
        permutation_mm={"xgboost": rises},
        written=[],
    )


def file_jobs():
    known, names = STORED["alone"], [f"a_field_with_a_long_name_{n}" for n in range(300)]
    yield files.CloudInfo(
        run=known.run,
        format="LAZ 1.4",
        files=1000,
        points=256,
        dropped={"no return": 1},
        min=PLACES[0],
        max=PLACES[0],
        spacing_mm=5.0,
        horizontal_unit="metre",
        vertical_unit="metre",
        frame=known.frame,
        fields=dict.fromkeys(names, "float32"),
        classes=dict.fromkeys(range(256), 1),
        stations=40,
        triangles=12,
    )
    manifest = dict.fromkeys(names, "x" * 300)
    yield files.ModelInfo(run=known.run, format="model", kind="error", manifest=manifest)
    yield replace(STORED["filter"], failing=dict.fromkeys(names, 1), kept_uncontrolled=1)
    yield files.ExportSummary(run=known.run, cloud=known.scan, written=[FOLDER / "a.tif"])
    yield files.ReportSummary(run=known.run, jobs=["assess"], classes=None, written=[FOLDER])


def label_jobs():
    known, codes = STORED["labelled-2"], list(range(60))
    chosen = {"backbone": "voxel", "whole_shapes": False, "voxel_m": 0.1}
    run, held = replace(known.run, settings=chosen), known.held_out
    names, shares = {code: f"suspended ceiling {code}" for code in codes}, dict.fromkeys(codes, 0.5)
    counts = dict.fromkeys(codes, 100)
    record = TrainingRecord(60, 1.0, 2, 6000, counts, ["intensity"], 0.1, held, [])
    yield labels.SegmentTrainSummary(run=run, model=FOLDER, class_names=names, training=record)

    curves = dict.fromkeys(("kept", "oacc", "miou"), np.linspace(0.05, 1, 20))
    doubt = UncertaintyScores(0.9, {10: 0.5}, {10: 0.5}, curves, shares)
    scores = Scores(
        **vars(held.methods[known.method]),
        iou=shares,
        class_coverage=shares,
        accuracy=shares,
        confusion=np.full((60, 60), 1 / 60),
        reliability={},
        uncertainty={"pe": doubt},
        seconds=1.0,
    )
    yield labels.EvaluateSummary(
        run=run,
        output=None,
        clouds=2,
        points=6000,
        classes=codes,
        class_names=names,
        class_points=counts,
        methods={"nsa": scores},
    )
    region = SuspectRegion(**vars(known.regions[0]), cloud="a.laz", given=1, suggested=2)
    yield labels.AuditSummary(
        run=run,
        output=FOLDER,
        folds=3,
        block_m=2.0,
        suspect_above=0.7,
        class_names=names,
        clouds=[labels.AuditedCloud(Path("a.laz"), None, 1000, 10)] * 100,
        swaps=[Swap(1, 2, 10)] * 100,
        regions=[region] * 100,
        agreement=shares,
    )
    scored = [
        "miou",
        "macc",
        "oacc",
        "error_auroc",
        *(f"ranking_iou_{n}" for n in (10, 30, 50, 70)),
    ]
    spreads = dict.fromkeys(scored, SeedSpread(0.5, 0.1, [0.4, 0.6]))
    arms = [AblationArm(f"study {n % 7}", f"arm {n}", [60], spreads) for n in range(40)]
    yield labels.AblateSummary(
        run=run, seeds=2, corrupt=0.1, scored_on="held-out blocks", arms=arms
    )


SUMMARIES = [
    *STORED.values(),
    *(many_check_points(), many_files(), demo()),
    *(*model_jobs(), *file_jobs(), *label_jobs()),
]


def test_every_kind_of_summary_is_tried():
    every = (
        kind for m in (accuracy, alignment, change, files, labels) for kind in vars(m).values()
    )
    kinds = {kind for kind in every if isinstance(kind, type) and issubclass(kind, Summary)}
    assert set(map(type, SUMMARIES)) == kinds - {Summary}


@pytest.mark.parametrize("summary", SUMMARIES, ids=lambda summary: type(summary).__name__)
def test_every_job_answers_on_one_screen_and_repeats_no_warning(summary):
    short, full = describe(summary), describe(summary, details=True)
    assert fits(short), short
    assert short.splitlines()[0][:40] == full.splitlines()[0][:40]
    for printed in (short, full, text(html_fragment(summary))):
        assert not re.search(r"\b(None|nan)\b(?! [a-z])", printed)
    assert not any(warning in words(full) for warning in summary.run.warnings)


def test_details_list_what_the_short_answer_leaves_out():
    summary = many_check_points()
    assert "details()" in describe(summary) and "CP100" not in describe(summary)
    assert len(re.findall(r"^CP\d+ ", describe(summary, details=True), re.MULTILINE)) == 101


def test_details_give_each_score_of_a_validation():
    summary = STORED["validate"]
    printed = describe(summary, details=True)
    assert summary.run.settings["model"]["learner"] in printed
    for name in ("rmse_mm", "mae_mm", "medae_mm"):
        assert f"{summary.metrics[name].mean:.2f} ± " in printed
    assert len(re.findall(r"^Error: right to \d0 mm", printed, re.MULTILINE)) == 5


def test_details_keep_to_the_width_at_map_coordinates():
    summary = STORED["reference-run"]
    box = {"min": [691_234.004, 5_334_567, 512], "max": [691_239.001, 5_334_568, 512.5]}
    regions = [replace(summary.regions[0], **box, file="tile-of-the-northern-hall.laz")]
    printed = describe(replace(summary, regions=regions), details=True)
    assert max(map(len, printed.splitlines())) <= 100
    assert "691234.00, 5334567.00, 512.00 691239.01, 5334568.00, 512.50" in words(printed)
    assert "tile-of-the-northern-hall.laz" in printed


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(range(len(LIMITS))), max_size=6), st.sampled_from(ACCURACIES))
def test_nothing_that_limits_a_pass_is_hidden_or_said_twice(chosen, accuracy):
    summary, limits = STORED["reference-run"], [LIMITS[number] for number in sorted(chosen)]
    alone = Finding("parts_fail_alone", {"class 4": 0.9})
    verdict = verdict_like(summary, "pass", 0.96, 0.99, alone, *limits, accuracy=accuracy)
    printed = describe(
        replace(summary, verdict=verdict, written=[FOLDER / name for name in "abcde"])
    )
    assert fits(printed) and f"{accuracy} (chosen): pass" in printed
    for sentence in (sentence_for(alone), *told(limits, "limit")):
        assert words(printed).count(sentence) == 1, printed
    assert len(told(limits, "limit")) == len(limits)


def test_limits_that_no_screen_could_hold_are_said_to_go_on():
    summary = STORED["reference-run"]
    names = {1: "floor " * 200, 2: "wall " * 200}
    verdict = verdict_like(summary, "pass", 0.96, 0.99, *LIMITS)
    printed = describe(replace(summary, verdict=verdict, class_names=names))
    assert fits(printed) and "MORE LIMITS" in printed


def test_a_finding_that_was_a_warning_is_not_said_again():
    summary, datum = STORED["check-points"], Finding("other_datum", {"offset_m": 47.0})
    verdict = verdict_like(summary, "undecided", 0, 1, datum, Finding("use_one_datum"))
    printed = words(describe(replace(summary, verdict=verdict), details=True))
    assert "47.00" not in printed and sentence_for(Finding("use_one_datum")) in printed


def test_a_job_that_wrote_nothing_names_no_file():
    summary = STORED["design"]
    unsaved = replace(summary, run=replace(summary.run, output=None), written=[])
    assert "design.laz" in describe(summary)
    assert "design.laz" not in describe(unsaved, details=True)


def test_a_next_step_spells_an_option_as_its_reader_does():
    summary = replace(STORED["alone"], verdict=None, regions=[])
    assert "tolerance_mm" in describe(summary)
    with spelling_options(lambda name: "--" + name.replace("_", "-")):
        assert "--tolerance-mm" in describe(summary)


@pytest.mark.parametrize("details", [False, True])
def test_a_users_text_cannot_steer_the_terminal(details):
    summary, name = STORED["check-points"], "a\x1b[2J\nPASS"
    points = [replace(point, id=name) for point in summary.check_points.points]
    record = replace(summary.check_points, name=name, points=points)
    printed = describe(replace(summary, check_points=record, written=[Path(name)]), details)
    assert "\x1b" not in printed and "\nPASS" not in printed and r"a\x1b[2J\nPASS" in printed
