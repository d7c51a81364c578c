"""In Chromium: each main job from the first page to its result, and runs that end otherwise."""

import json
import os
import shlex
import shutil
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest
from reporting.pages import FROZEN, ORIGIN
from support import run

import pointsure
from app.serving import ending, fill_in, picture, settled, until
from pointsure.app.forms import KINDS, form_of
from pointsure.simulate.hall import Hall

MARKUP = "<img src=x onerror=alert(1)>&'.laz"
MAIN_JOBS = {
    "assess": {"scan": "scan.laz", "tolerance_mm": 3},
    "adjust": {"scan": "scan.laz"},
    "clean": {"scan": "scan.laz"},
    "coverage": {"scan": "scan.laz"},
    "measure": {"scan": "scan.laz"},
    "register": {"scan": "later.laz", "reference": "scan.laz"},
    "change": {"before": "scan.laz", "after": "later.laz"},
    "segment_predict": {"cloud": "scan.laz", "model": "labels.zip"},
}
SLOW = {"scan": "dense.laz", "tile_points": "1000", "report": "slow.html", "tables": "new/tables"}
"""So many tiles take long enough to be stopped, and they make a work folder."""


@pytest.fixture(scope="module", autouse=True)
def scans(app):
    dense = Hall(0).scan(24_000)
    pointsure.write(dense := replace(dense, xyz=dense.xyz + ORIGIN), app.folder / "dense.laz")
    pointsure.write(dense.select(slice(1, None, 3)), app.folder / "later.laz")
    shutil.copy(FROZEN / "segmenter-1.zip", app.folder / "labels.zip")


def under_way(app):
    return until(lambda: list(app.folder.glob("pointsure-work-*")))


def test_every_main_job_is_tried():
    assert {job for job in KINDS if form_of(job).is_main} == {*MAIN_JOBS, "view"}


@pytest.mark.parametrize("job", MAIN_JOBS)
def test_a_main_job_goes_from_the_first_page_to_its_result(app, page, job):
    fill_in(page, job, **MAIN_JOBS[job])
    assert ending(page) == "done", page.inner_text(".notes")
    record = app.ask("runs")[1][0]
    assert (record["job"], record["message"]) == (job, "")
    output = app.folder / record["values"]["output"]
    summary = json.loads(output.with_name(f"{output.name}.json").read_text())
    assert page.text_content("#command") == summary["run"]["command"]
    assert record["result"] == (summary.get("verdict") or {}).get("result")
    page.frame_locator("iframe").locator("#contents").wait_for()
    assert (picture(page) < 250).any(2).mean() > 0.02
    points = len(pointsure.read(app.folder / record["subject"] if job == "clean" else output))
    assert settled(page).get_attribute("data-drawn") == str(points)


def test_files_are_picked_and_the_shown_command_repeats_the_run(app, page, monkeypatch):
    (app.folder / "day <b>1").mkdir()
    for name, rows in (MARKUP, slice(3000)), ("second.laz", slice(3000, None)):
        part = pointsure.read(app.folder / "scan.laz").select(rows)
        pointsure.write(part, app.folder / "day <b>1" / name)
    page.click("#new-job")
    page.click(".more > summary")
    page.click("[data-job=filter]")
    page.click("[data-name=cloud] >> text=Choose…")
    page.click("dialog >> text=day <b>1")
    page.get_by_label(f"Add {MARKUP}").check()
    page.click("dialog >> text=second.laz")
    page.click("dialog .primary")
    page.fill("#field-where", f"z > {ORIGIN[2] + 1}")
    page.fill("#field-output", "high.ply")
    page.click("[type=submit]")
    assert ending(page) == "done"
    kept = pointsure.read(app.folder / "high.ply")
    assert settled(page).get_attribute("data-drawn") == str(len(kept))
    assert page.inner_text("h1") == page.inner_text("#runs [aria-current] b") == MARKUP
    assert not any(frame.locator("img[src=x]").count() for frame in page.frames)

    monkeypatch.chdir(app.folder)
    (app.folder / "high.ply").unlink()
    run(*shlex.split(page.text_content("#command"))[1:])
    np.testing.assert_array_equal(pointsure.read("high.ply").xyz, kept.xyz)


def test_bad_input_gets_its_message_beside_the_field(app, page):
    def wrong():
        page.wait_for_selector(".field .problem:not(:empty)")
        found = page.locator(".field:has(.problem:not(:empty)):visible").all()
        return [each.get_attribute("data-name") for each in found]

    fill_in(page, "assess", scan="absent.laz", tolerance_mm="-3", seed="x")
    assert wrong() == ["scan", "tolerance_mm", "seed"]
    assert page.evaluate("document.activeElement.id") == "field-scan"

    # Only the job can tell that this is no cloud.
    (app.folder / "broken.laz").write_bytes(b"no cloud" * 100)
    fill_in(page, "assess", scan="scan.laz", reference="broken.laz", output="")
    assert ending(page) == "failed"
    assert wrong() == ["reference"]


def test_it_asks_before_it_replaces_a_file(app, page):
    (kept := app.folder / "kept.laz").write_bytes(b"mine")
    before = app.ask("runs")
    fill_in(page, "filter", cloud="scan.laz", output="kept.laz")
    assert page.inner_text("dialog .names") == "kept.laz"
    page.keyboard.press("Enter")  # The harmless answer has the focus.
    page.wait_for_selector("[type=submit]:enabled")
    assert (kept.read_bytes(), app.ask("runs")) == (b"mine", before)
    page.click("[type=submit]")
    page.click("dialog .danger")
    assert ending(page) == "done"
    assert len(pointsure.read(kept)) == 8000


def test_a_file_that_only_the_job_knows_of_is_not_replaced_unasked(app):
    (side := app.folder / "summary.json").write_text("mine")
    (app.folder / "from").mkdir()
    shutil.copy(app.folder / "scan.laz", app.folder / "from/tile.laz")
    values = {"cloud": ["from/tile.laz"], "output": "."}
    before, stopped = app.files(), app.ended(app.begin("filter", **values))
    assert (stopped["state"], stopped["in_the_way"]) == ("failed", ["summary.json"])
    assert (side.read_text(), app.files()) == ("mine", before)
    assert app.ended(app.begin("filter", stopped["in_the_way"], **values))["state"] == "done"
    assert json.loads(side.read_text())["run"]["job"] == "filter"
    side.unlink()


def test_a_model_is_saved_though_it_goes_through_a_second_draft(app):
    reference = Hall(0).reference(30_000)
    pointsure.write(replace(reference, xyz=reference.xyz + ORIGIN), app.folder / "reference.laz")
    pair = ["scan.laz", "reference.laz"]
    learned = app.ended(app.begin("train", pair=pair, output="errors.zip", sample_points="1000"))
    assert (learned["state"], learned["written"][0]) == ("done", "errors.zip")
    assert pointsure.info(app.folder / "errors.zip").summary.kind


def test_cancelling_a_job_of_several_steps_removes_what_it_had_finished(app):
    before, demo = app.files(), app.begin("demo")
    until((app.folder / "pointsure-demo" / "simulated-scan.laz").exists)
    app.ask(f"runs/{demo['id']}/cancel", {})
    assert (app.ended(demo)["state"], app.files()) == ("cancelled", before)


def test_cancel_leaves_nothing_behind(app, page):
    before = app.files()
    fill_in(page, "assess", **SLOW)
    under_way(app)
    waiting = app.begin("info", cloud=["scan.laz"])
    assert app.ask(f"runs/{waiting['id']}/cancel", {})[1]["state"] == "cancelled"
    page.wait_for_selector(".stages progress[value]")
    page.click("#cancel")
    assert ending(page) == "cancelled"
    assert app.files() == before
    assert page.input_value("#field-tile_points") == "1000"


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the job's process in /proc")
@pytest.mark.parametrize(
    ("sent", "state"), [("SIGKILL", "failed"), ("SIGSTOP", "cancelled")], ids=["killed", "stuck"]
)
def test_a_job_that_is_killed_or_stuck_leaves_the_app_running(app, sent, state):
    before, slow = app.files(), app.begin("assess", **SLOW, output="slow.laz")
    under_way(app)
    (process,) = app.job_processes()
    os.kill(process, getattr(signal, sent))
    if state == "cancelled":
        app.ask(f"runs/{slow['id']}/cancel", {})
    assert app.ended(slow)["state"] == state
    assert (app.files(), app.job_processes()) == (before, [])
    assert app.ended(app.begin("info", cloud=["scan.laz"]))["state"] == "done"


def test_earlier_runs_are_there_after_a_restart(app, page):
    done = app.ended(app.begin("clean", scan=["scan.laz"], output="again.ply", tile_points="5000"))
    assert not list(app.folder.glob("pointsure-work-*"))
    before, slow = app.files(), app.begin("assess", **SLOW, output="slow.laz")
    under_way(app)
    page.goto("about:blank")
    app.process.kill()
    app.stop()
    until(lambda: app.files() == before)  # The job notices, and tidies up by itself.
    (damaged := app.folder / ".pointsure" / "damaged").mkdir()
    (damaged / "run.json").write_text('{"id": "damaged"')
    old_token = app.token
    app.start()

    assert app.request(f"/?token={old_token}")[0] == 403
    assert (app.now(done), app.now(slow)["state"]) == (done, "interrupted")
    page.goto(app.address)
    page.click(f"#runs a[href$='{done['id']}']")
    page.frame_locator("iframe").locator("#contents").wait_for()
    assert page.text_content("#command") == done["command"]
    assert settled(page).get_attribute("data-drawn") == "8000"
