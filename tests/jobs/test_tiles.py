"""Tiles with buffers, and a folder that is written again."""

import os
import signal
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest
from gis import read_raster
from hypothesis import given
from hypothesis import strategies as st
from support import plane, refusal, run, run_json

import pointsure
from pointsure.engine.runner import Engine
from pointsure.formats.repeats import SAME_PLACE, find_repeats

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_tiles(folder, xyz, buffer_m, fields=None):
    Path(folder).mkdir()
    for i, j in np.ndindex(2, 2):
        inside = (abs(xyz[:, :2] - [5 + 10 * i, 5 + 10 * j]) <= 5 + buffer_m).all(1)
        pointsure.write(pointsure.Cloud(xyz, fields or {}).select(inside), f"{folder}/{i}{j}.laz")


@pytest.fixture
def ground():
    """Simulated ground, of which 7% lies 60 mm too high, far from any buffer."""
    random = np.random.default_rng(0)
    xyz = (
        np.c_[random.uniform(0, 19.99, (6000, 2)), random.normal(0, 0.003, 6000)].round(3) + 0.0004
    )
    xyz[(abs(xyz[:, :2] - 3.5) < 2.7).all(1), 2] += 0.06
    pointsure.write(pointsure.Cloud(plane(101, 0.2)), "reference.laz")
    return xyz


@pytest.mark.parametrize("tile_points", [2000, 100_000])
def test_buffers_change_no_share_raster_or_field_and_are_still_written(ground, tile_points):
    results = []
    for buffer_m in (0, 3):
        write_tiles(folder := f"tiles{buffer_m}", ground, buffer_m)
        options = {"raster": f"{folder}.tif", "raster_fields": "density", "cell_m": 2}
        options |= {"method": "plane", "tolerance_mm": 30, "tile_points": tile_points}
        results.append(pointsure.distance(folder, "reference.laz", **options))
    plain, buffered = results
    assert plain.summary.verdict.result == buffered.summary.verdict.result == "fail"
    assert buffered.summary.verdict.share == pytest.approx(plain.summary.verdict.share)
    sizes = [[part.points for part in each.summary.parts] for each in results]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.01)
    assert buffered.summary.figures.points == len(ground) == len(plain.cloud)
    assert len(buffered.cloud) == len(ground) + buffered.summary.scan.repeated > 1.5 * len(ground)
    assert buffered.summary.scan.withheld == 0
    np.testing.assert_array_equal(read_raster("tiles3.tif")[0], read_raster("tiles0.tif")[0])
    pointsure.export("tiles3", raster="later.tif", raster_fields="density", cell_m=2)
    np.testing.assert_array_equal(read_raster("later.tif")[0], read_raster("tiles0.tif")[0])
    rows = {tuple(xyz): row for row, xyz in enumerate(plain.cloud.xyz.round(4).tolist())}
    twins = [rows[tuple(xyz)] for xyz in buffered.cloud.xyz.round(4).tolist()]
    for name in ("c2c_mm", "within_tolerance"):
        np.testing.assert_allclose(buffered.cloud[name], plain.cloud[name][twins], atol=1e-3)


def judged(scan, **options):
    return pointsure.distance(scan, "reference.laz", method="plane", tolerance_mm=30, **options)


@pytest.mark.parametrize("grids", ["one", "each its own"])
def test_buffers_count_once_after_rounding_and_after_joining(ground, grids):
    ground[:, :2] += np.random.default_rng(1).uniform(0, 0.001, (len(ground), 2))
    Path("tiles").mkdir()
    for i, j in np.ndindex(2, 2):
        own = ground[(abs(ground[:, :2] - [5 + 10 * i, 5 + 10 * j]) <= 8).all(1)]
        header = laspy.LasHeader(point_format=6)
        header.scales = [0.001] * 3
        header.offsets = np.full(3, 0.0004) if grids == "one" else own.min(0)
        tile = laspy.LasData(header)
        tile.xyz = own
        tile.write(f"tiles/{i}{j}.laz")
    share = judged(ground).summary.verdict.share
    pointsure.filter("tiles", output="merged.laz")
    for result in (
        judged("tiles", output="joined.laz"),
        judged("joined.laz"),
        judged("merged.laz"),
    ):
        assert result.summary.verdict.share == pytest.approx(share, abs=0.001)
        assert result.summary.figures.points == len(ground)
        assert np.isfinite(result.cloud["c2c_mm"]).all()


def test_buffers_are_no_neighbours_and_no_second_pass_of_the_scanner(ground):
    write_tiles("tiles", ground, 3)
    whole = pointsure.features(ground, features="paper").cloud
    tiled = pointsure.features("tiles", features="paper").cloud
    first = np.unique(tiled.xyz.round(4), axis=0, return_index=True)[1]
    order = np.unique(ground.round(4), axis=0, return_index=True)[1]
    assert np.mean(abs(tiled["radius_kNN"][first] - whole["radius_kNN"][order]) < 1e-4) > 0.99
    assert pointsure.assess("tiles").summary.passes.count == 0


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 40)), min_size=2, max_size=6))
def test_the_repeats_are_the_points_that_an_earlier_file_has(ranges):
    files = [np.arange(start, start + size) for start, size in ranges]
    clouds = [pointsure.Cloud(np.outer(each, [1.0, 0.5, 0.01]) + 5e5) for each in files]
    found = find_repeats(lambda: clouds, np.cumsum(list(map(len, files))), SAME_PLACE, False)
    expected = np.concatenate(
        [np.isin(each, np.concatenate([[-1], *files[:n]])) for n, each in enumerate(files)]
    )
    assert (found.count if found else 0) == expected.sum()
    if found:
        np.testing.assert_array_equal(found.mask(1, len(expected) - 1), expected[1:])


def test_points_that_coincide_by_chance_or_are_withheld_are_no_repeats():
    random = np.random.default_rng(0)
    scans = [
        pointsure.Cloud(np.c_[random.integers(0, 200, (4000, 2)), np.zeros(4000)]) for _ in "ab"
    ]
    assert find_repeats(lambda: scans, np.array([4000, 8000]), SAME_PLACE, False) is None
    flagged = scans[0].with_fields({"withheld": np.ones(4000, np.uint8)})
    assert (
        find_repeats(lambda: [flagged, scans[0]], np.array([4000, 8000]), SAME_PLACE, False) is None
    )


JOB = "filter", "tiles", "-o", "out"


def test_a_rerun_removes_only_what_it_wrote_for_a_tile_that_is_gone(ground):
    write_tiles("tiles", ground, 0)
    run(*JOB)
    Path("out/notes.ply").write_text("mine")
    Path("out/01.laz").write_bytes(Path("tiles/00.laz").read_bytes())
    for name in ("01.laz", "11.laz"):
        Path("tiles", name).unlink()
    kept, removed = run_json(*JOB)["run"]["warnings"]
    assert "01.laz" in kept and "11.laz" in removed
    left = {each.name for each in Path("out").iterdir()}
    assert left == {"00.laz", "01.laz", "10.laz", "notes.ply", "summary.json"}


@pytest.mark.parametrize("deleted", [False, True])
def test_a_folder_may_be_filled_by_one_run_for_each_tile(ground, deleted):
    write_tiles("tiles", ground, 0)
    for path in sorted(Path("tiles").iterdir()):
        run("filter", path, "-o", "out/")
        if deleted:
            path.unlink()
    assert len(list(Path("out").glob("*.laz"))) == 4


def test_a_run_that_fails_removes_nothing(ground, tmp_path):
    write_tiles("tiles", ground, 0)
    run(*JOB)
    Path("tiles/11.laz").unlink()
    assert "--raster-fields" in refusal(
        *JOB, "--raster", "r.tif", "--raster-fields", "q", folder=tmp_path
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_renames_leaves_a_whole_new_folder(ground, monkeypatch, stop):
    write_tiles("tiles", ground, 0)
    run(*JOB)
    replace = Path.replace

    def interrupted(self, target):
        signal.raise_signal(stop)
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    kept = run_json(*JOB, "--where", "z > 0")["kept"]
    assert len(pointsure.read("out")) == kept < len(ground)


def test_a_signal_that_is_lost_in_a_generators_clean_up_still_stops_the_job(ground, monkeypatch):
    def loses_it():
        try:
            yield
        finally:
            signal.raise_signal(signal.SIGTERM)

    finish = Engine.finish

    def finish_after_losing(*arguments):
        next(loses_it())
        return finish(*arguments)

    monkeypatch.setattr(Engine, "finish", finish_after_losing)
    result = run("features", "reference.laz", "-o", "o.laz", code=130)
    assert "Traceback" not in result.output and not Path("o.laz").exists()


def test_a_drive_that_numbers_every_file_0(ground, monkeypatch, tmp_path):
    stat = Path.stat

    def unnumbered(self, **options):
        found = stat(self, **options)
        return os.stat_result((found.st_mode, 0, *found[2:]))

    run("filter", "reference.laz", "-o", "o.laz")
    monkeypatch.setattr(Path, "stat", unnumbered)
    run("filter", "reference.laz", "-o", "o.laz")
    assert "is an input" in refusal("filter", "o.laz", "-o", tmp_path / "o.laz", folder=tmp_path)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("distance same.laz --reference reference.laz", 0),
        ("distance reference.laz --reference same.laz", 2),
        ("assess same.laz --tolerance-mm 50", 3),
        ("change same.laz reference.laz", 2),
    ],
)
def test_a_cloud_of_equal_points_gets_an_answer_or_a_refusal(ground, words, code):
    pointsure.write(pointsure.Cloud(np.tile([1, 1, 0.001], (5000, 1))), "same.laz")
    run(*words.split(), code=code)


@pytest.mark.parametrize("seed", range(3))
def test_a_cloud_of_a_few_distinct_points_is_measured(ground, seed):
    few = np.c_[np.random.default_rng(seed).uniform(1, 9, (2, 2)), [0.2, 0.2]]
    found = pointsure.distance(
        np.repeat(few, 50_000, 0), "reference.laz", method="plane", tolerance_mm=50
    )
    assert found.cloud["c2c_mm"] == pytest.approx(200)
    assert found.summary.verdict.result != "pass"


def test_core_points_from_a_table_take_the_crs_of_the_scans(ground):
    corner = np.array([1e6, 2e5, 0])
    for name, lift in ("before.laz", 0), ("after.laz", 0.1):
        pointsure.write(pointsure.Cloud(ground + corner + [0, 0, lift], crs="EPSG:2263"), name)
    np.savetxt(
        "core.csv", plane(5, 2) + corner + [8, 8, 0], "%.3f", ",", header="x,y,z", comments=""
    )
    pointsure.change("before.laz", "after.laz", core_points="core.csv", lod="m3c2", output="o.laz")
    found = pointsure.read("o.laz")
    assert (found.crs, found.horizontal_unit) == (pointsure.read("after.laz").crs, "US survey foot")
    assert np.nanmedian(found["change_mm"]) == pytest.approx(30.5, abs=1)
