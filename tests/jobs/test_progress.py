"""A caller can follow a job, and stop it."""

import threading
from collections import defaultdict

import pytest
from support import plane

import pointsure
from pointsure.core.threads import map_in_threads, use_threads
from pointsure.simulate.hall import Hall

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture
def job(tmp_path):
    pointsure.write(pointsure.Cloud(plane(50, height_m=0.004)), scan := tmp_path / "scan.laz")
    pointsure.write(pointsure.Cloud(plane(50)), reference := tmp_path / "reference.laz")
    files = {
        "output": tmp_path / "out",
        "raster": tmp_path / "o.tif",
        "report": tmp_path / "o.html",
    }
    files["save_settings"] = tmp_path / "o.toml"
    return lambda: pointsure.distance(scan, reference, tolerance_mm=9, tile_points=1000, **files)


def test_each_stage_runs_from_nothing_to_its_total(job):
    stages = defaultdict(list)
    with pointsure.progress(lambda title, done, total: stages[title].append((done, total))):
        job()
    assert {"Measuring", "Writing"} <= stages.keys()
    for reports in stages.values():
        assert reports[0][0] == 0 and reports[-1][0] == reports[-1][1]
        assert all(0 <= done <= total for done, total in reports)
    assert len(stages["Measuring"]) > 3


def test_one_tile_also_reports_its_parts():
    shares = []

    def follow(title, done, total):
        if title == "Describing":
            shares.append(done / total)

    with pointsure.progress(follow):
        pointsure.features(Hall(0).scan(100_000))
    assert shares == sorted(shares) and any(0.2 < share < 0.8 for share in shares)


def test_a_job_that_is_cancelled_at_any_stage_leaves_nothing(job, tmp_path):
    before, cancelled_at = sorted(tmp_path.rglob("*")), set()

    def attempt():
        cancel = threading.Event()

        def follow(title, done, total):
            if title not in cancelled_at and not cancel.is_set():
                cancelled_at.add(title)
                cancel.set()

        try:
            with pointsure.progress(follow, cancel=cancel):
                job()
        except pointsure.Cancelled:
            assert sorted(tmp_path.rglob("*")) == before
            return False
        assert not cancel.is_set()
        return True

    while not attempt():
        pass
    assert {"Measuring", "Writing", "Drawing the report"} <= cancelled_at


@pytest.mark.parametrize("threads", [1, 2])
def test_no_more_work_is_started_after_cancelling(threads):
    cancel, done = threading.Event(), []

    def work(number):
        done.append(number)
        cancel.set()

    with (
        pytest.raises(pointsure.Cancelled),
        use_threads(threads),
        pointsure.progress(cancel=cancel),
    ):
        map_in_threads(work, range(1000))
    assert len(done) <= threads
