"""Real processes are killed in mid-run. The Dask scheduler and workers listen on loopback only."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from support import refusal, run

import pointsure

TILES = 23


@pytest.fixture(scope="module")
def scan(site, tmp_path_factory):
    """A quarter of the site, which is enough for a run to be stopped in its middle."""
    cloud, path = pointsure.read(site.scan), tmp_path_factory.mktemp("quarter") / "scan.laz"
    pointsure.write(cloud.select(cloud.xyz[:, 0].argsort()[: len(cloud) // 4]), path)
    return path


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextmanager
def process(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A shell's background job ignores Ctrl-C, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    child = subprocess.Popen(command, **quiet)
    signal.signal(signal.SIGINT, before)
    with child:
        try:
            yield child
        finally:
            child.kill()


def finished_tiles(folder):
    return {
        path: path.stat().st_ino for path in folder.glob("pointsure-work-*/*-estimates-*.arrays")
    }


def assess(site, scan, folder):
    return ["assess", scan, "--model", site.model, "-o", folder / "o.laz", "--tile-points", 1250]


@pytest.fixture(scope="module")
def undisturbed(site, scan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    run(*assess(site, scan, folder))
    return (folder / "o.laz").read_bytes()


def stop_in_mid_run(arguments, folder, how):
    with process("pointsure", *arguments) as child:
        wait_for(lambda: len(finished_tiles(folder)) >= 2)
        child.send_signal(how)
        code = child.wait()
    assert 2 <= len(finished_tiles(folder)) < TILES
    assert not (folder / "o.laz").exists()
    return code


@pytest.mark.parametrize(("how", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_killed_run_resumes_from_its_tiles(
    site, scan, tmp_path, undisturbed, monkeypatch, how, code
):
    assert stop_in_mid_run(assess(site, scan, tmp_path), tmp_path, getattr(signal, how)) == code
    done, redone = len(finished_tiles(tmp_path)), []
    estimate = pointsure.evidence.model.estimator.Estimator.estimate_patch
    monkeypatch.setattr(
        "pointsure.evidence.model.estimator.Estimator.estimate_patch",
        lambda *given, **named: redone.append(1) or estimate(*given, **named),
    )
    assert "Resuming" in run(*assess(site, scan, tmp_path)).stderr
    assert done + len(redone) == TILES
    assert (tmp_path / "o.laz").read_bytes() == undisturbed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["o.laz", "o.laz.json"]


@pytest.mark.parametrize("change", ["input", "settings"])
def test_tiles_of_another_job_are_never_reused(site, scan, tmp_path, undisturbed, change):
    own, cloud = tmp_path / "scan.laz", pointsure.read(scan)
    other = ["--units", "ft"] if change == "settings" else []
    own.write_bytes(scan.read_bytes())
    if change == "input":
        pointsure.write(cloud.select(slice(None, None, -1)), own)
    stop_in_mid_run([*assess(site, own, tmp_path), *other], tmp_path, signal.SIGKILL)
    own.write_bytes(scan.read_bytes())
    assert "Resuming" not in run(*assess(site, own, tmp_path)).stderr
    assert (tmp_path / "o.laz").read_bytes() == undisturbed


def test_a_cluster_that_loses_a_worker_gives_the_local_output(site, scan, tmp_path, undisturbed):
    pytest.importorskip("distributed")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", card := tmp_path / "scheduler.json"]
    worker = ["dask", "worker", *local, "--nthreads", 1, "--no-nanny"]
    with process("dask", "scheduler", *local, "--port", 0), process(*worker) as first:
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        cluster = ["--scheduler", json.loads(card.read_text())["address"]]
        with process("pointsure", *assess(site, scan, tmp_path), *cluster) as job:
            wait_for(lambda: len(finished_tiles(tmp_path)) >= 2)
            first.kill()
            first.wait()
            assert len(finished_tiles(tmp_path)) < TILES
            with process(*worker):
                assert job.wait(120) == 0
                files = ["-o", tmp_path / "learned.laz", "--tile-points", 60_000]
                run("assess", site.scan, *site.learning, *files, *cluster)
    assert (tmp_path / "o.laz").read_bytes() == undisturbed
    assert (tmp_path / "learned.laz").read_bytes() == site.output.read_bytes()
    assert not list(tmp_path.glob("pointsure-work-*"))


def test_a_scheduler_that_does_not_answer_is_named(site, scan, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("pointsure.engine.cluster._CONNECT_S", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        message = refusal(*assess(site, scan, tmp_path), "--scheduler", address, folder=tmp_path)
    assert f"No Dask scheduler answers at {address}" in message
