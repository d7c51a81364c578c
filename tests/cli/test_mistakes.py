"""Slips in a command that would otherwise change the verdict in silence."""

import os

import numpy as np
import pytest
from support import plane, run, run_json

import pointsure
from pointsure.core.threads import thread_count, use_threads

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, x_m in (("scan", 0.01), ("west", 0), ("east", 3)):
        pointsure.write(pointsure.Cloud(np.add(plane(30, 0.1), [x_m, 0, 0])), f"{name}.laz")


@pytest.mark.parametrize(
    "words",
    [
        "--method plane scan.laz --reference west.laz east.laz",
        "scan.laz --reference=west.laz east.laz",
        "--reference west.laz --reference east.laz scan.laz",
    ],
)
def test_every_tile_after_the_option_is_a_reference(words):
    summary = run_json("distance", *words.split())
    assert (summary["scan"]["points"], summary["reference"]["points"]) == (900, 1800)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["distance", "--reference", "west.laz", "east.laz", "scan.laz"], "east.laz"),
        (["assess", "scan.laz", "--check-points", "a.csv", "--check-points", "b.csv"], "twice"),
        (["distance", "scan.laz", "--reference", ""], "--reference"),
        (["filter", "scan.laz", "-o", ""], "-o"),
        (["assess", "scan.laz", "--reference-units", "mm"], "--reference"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, words, named):
    assert named in run(*words, code=2).stderr
    assert len(list(tmp_path.iterdir())) == 3


def test_more_threads_than_cores_are_not_started():
    with use_threads(100_000):
        assert thread_count() <= os.cpu_count()


def test_a_job_with_no_report_says_so():
    with pytest.raises(pointsure.PointsureError, match="filter"):
        pointsure.filter("scan.laz", where="x > 1").report("page.html")
