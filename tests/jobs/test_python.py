"""Python and the command run the same jobs."""

import gc
import json
import tempfile

import numpy as np
import pytest
from support import plane, run, run_json

import pointsure
from pointsure.engine.runner import Engine
from pointsure.formats.las.reader import LasReader

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


def timeless(summary):
    """Without what differs between any two runs: the clock, the command line and the names."""
    record = {name: summary["run"][name] for name in ("job", "inputs", "settings", "warnings")}
    return summary | {"run": record, "written": None}


def same_fields(one, other):
    np.testing.assert_array_equal(one.xyz, other.xyz)
    assert list(one.fields) == list(other.fields)
    for name, values in one.fields.items():
        np.testing.assert_array_equal(values, other.fields[name], name)


def test_assess_gives_what_the_command_gives(site, tmp_path):
    scan, reference = site.scan, site.reference
    options = {"tolerance_mm": 60, "sample_points": 9000, "accuracy": "local"}
    result = pointsure.assess(scan, reference=reference, **options)
    same_fields(result.cloud, pointsure.read(site.output))
    assert result.summary.verdict.result == site.summary["verdict"]["result"]
    assert timeless(result.summary.to_dict()) == timeless(site.summary)

    result.write(tmp_path / "o.laz")
    result.report(tmp_path / "report.html")
    for name in ("o.laz", "o.laz.regions.csv"):
        assert (tmp_path / name).read_bytes() == site.output.with_name(name).read_bytes()
    saved = json.loads((tmp_path / "o.laz.json").read_text())
    assert saved["run"]["output"]["sha256"] == site.summary["run"]["output"]["sha256"]
    assert "PASS" in (tmp_path / "report.html").read_text().upper()
    assert "PASS" in repr(result) and "PASS" in result._repr_html_().upper()
    with pytest.raises(pointsure.PointsureError, match="never overwritten"):
        result.write(scan)


def test_a_model_is_a_path_or_an_error_model(site):
    scan, stored = pointsure.read(site.scan), pointsure.read(site.output)
    for model in (site.model, pointsure.ErrorModel.load(site.model)):
        found = pointsure.assess(scan, model=model).cloud
        np.testing.assert_array_equal(found.fields["error_mm"], stored.fields["error_mm"])


def test_distance_takes_arrays_clouds_paths_and_results(tmp_path):
    scan, reference = plane(50, height_m=0.004), plane(50)
    pointsure.write(pointsure.Cloud(scan), path := tmp_path / "scan.laz")
    earlier = pointsure.distance(scan, reference)
    for given in (scan, scan.tolist(), pointsure.Cloud(scan), path, [str(path)], earlier):
        result = pointsure.distance(given, reference, tolerance_mm=3)
        assert result.cloud.fields["c2c_mm"] == pytest.approx(4)
        assert result.summary.verdict.result == "fail"
    assert [each.name for each in tmp_path.iterdir()] == ["scan.laz"]


def test_validate_gives_the_scores_and_the_points_of_the_command(site, tmp_path):
    options = {"folds": 2, "preset": "fast", "sample_points": 2000}
    words = [
        each for name, value in options.items() for each in (f"--{name.replace('_', '-')}", value)
    ]
    printed = run_json(
        "validate", site.scan, "--reference", site.reference, "-o", tmp_path / "o.laz", *words
    )
    result = pointsure.validate(site.scan, site.reference, **options)
    assert result.summary.to_dict()["metrics"]["r2"] == printed["metrics"]["r2"]
    same_fields(result.cloud, pointsure.read(tmp_path / "o.laz"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            {"reach": 1},
            "reach is no option of this job. Did you mean reach_m\\? Its options are .*reach_m",
        ),
        ({"units": "ft"}, "horizontal_unit"),
        ({"tolerance_mm": -1}, "above 0"),
        ({"tolerance_mm": "5"}, "tolerance_mm is '5'; give a number"),
        ({"method": "mesh"}, "The reference has no triangles"),
    ],
)
def test_a_wrong_argument_is_named(arguments, words):
    with pytest.raises(pointsure.PointsureError, match=words):
        pointsure.distance(plane(30, height_m=0.004), plane(30), **arguments)


def test_a_large_result_waits_on_disk_until_it_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pointsure.write(pointsure.Cloud(plane(60, height_m=0.004)), scan := tmp_path / "scan.laz")
    one, other = (pointsure.distance(scan, plane(30, 0.02), tile_points=1000) for _ in range(2))
    assert len(list(tmp_path.glob("pointsure-work-*"))) == 2
    assert "cloud" not in vars(one)
    del one
    gc.collect()
    assert len(list(tmp_path.glob("pointsure-work-*"))) == 1
    same_fields(other.cloud, pointsure.distance(scan, plane(30, 0.02)).cloud)
    written = pointsure.distance(scan, plane(30, 0.02), tile_points=1000, output=tmp_path / "o.laz")
    same_fields(other.cloud, written.cloud)
    del other
    gc.collect()
    assert not list(tmp_path.glob("pointsure-work-*"))


@pytest.mark.parametrize(("from_files", "kept"), [(True, 1), (False, 0)])
def test_a_stopped_run_keeps_only_tiles_that_can_be_resumed(
    tmp_path, monkeypatch, from_files, kept
):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Engine, "finish", stop)
    clouds = {tmp_path / "a.laz": plane(40, height_m=0.004), tmp_path / "b.laz": plane(30, 0.02)}
    for path, xyz in clouds.items():
        pointsure.write(pointsure.Cloud(xyz), path)
    given = clouds.keys() if from_files else clouds.values()
    with pytest.raises(KeyboardInterrupt):
        pointsure.distance(*given, tile_points=1000, work_folder=tmp_path)
    assert len(list(tmp_path.glob("pointsure-work-*"))) == kept


def test_a_result_keeps_its_points_when_the_array_changes():
    scan = plane(30, height_m=0.004)
    result = pointsure.distance(scan, plane(30))
    scan += 1
    np.testing.assert_array_equal(result.cloud.xyz, plane(30, height_m=0.004))


def test_a_large_result_never_gives_the_points_of_a_later_run(tmp_path):
    options = {"tile_points": 1000, "output": tmp_path / "o.laz"}
    first, last = (
        pointsure.distance(plane(40, height_m=height_m), plane(30, 0.02), **options)
        for height_m in (0.004, 0.009)
    )
    assert last.cloud["c2c_mm"].min() == pytest.approx(9)
    with pytest.raises(pointsure.PointsureError, match=r"o\.laz has changed"):
        first.write(tmp_path / "first.laz")


def test_another_model_in_memory_is_no_repeat_of_a_run(site, tmp_path):
    pointsure.write(pointsure.read(site.scan).select(slice(3000)), scan := tmp_path / "scan.laz")
    rough = plane(60) + np.random.default_rng(0).normal(0, 0.002, (3600, 3))
    models = [
        pointsure.ErrorModel(sample_points=1000).fit(rough * [1, 1, factor], plane(60))
        for factor in (1, 2)
    ]
    one, other = (
        pointsure.assess(scan, model=model, output=tmp_path / "out").cloud["error_mm"].mean()
        for model in models
    )
    assert one < other


def test_distance_asks_for_the_points_that_the_reference_missed():
    scan = plane(40, height_m=0.004)
    result = pointsure.distance(np.r_[scan, scan + 9], plane(40), tolerance_mm=10)
    assert "of 50.0% of the points" in result.summary.verdict.reason


@pytest.mark.parametrize("tile_points", [1000, 100_000])
@pytest.mark.parametrize("suffix", [".laz", ".las", ".ply"])
def test_each_input_is_decoded_once(tmp_path, monkeypatch, tile_points, suffix):
    scan, reference = tmp_path / "scan.laz", tmp_path / "reference.laz"
    pointsure.write(pointsure.Cloud(plane(50, height_m=0.004)), scan)
    pointsure.write(pointsure.Cloud(plane(60)), reference)
    passes, chunks = [], LasReader.chunks
    monkeypatch.setattr(
        LasReader,
        "chunks",
        lambda self, *rest: passes.append(self.template.name) or chunks(self, *rest),
    )
    files = ["-o", tmp_path / f"o{suffix}", "--report", tmp_path / "o.html"]
    run("distance", scan, "--reference", reference, *files, "--tile-points", tile_points)
    assert passes == [str(scan), str(reference)]
