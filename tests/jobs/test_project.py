"""A survey of several tiles: a verdict for each part, tolerances by class, and folders."""

import json
import shutil

import numpy as np
import pytest
from support import plane, real, refusal, run, run_json

import pointsure
from pointsure import Cloud
from pointsure.engine import chunks, cutting
from pointsure.formats.files import open_cloud
from pointsure.jobs.common import destination
from pointsure.reporting.terminal import describe

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

ORIGIN = np.array([500_000, 5_000_000, 100])
LIFTED = "small.laz"


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Ground with 3 mm of noise. A small tile is 90 mm too high, and class 5 has 25 mm of noise."""
    folder, random = tmp_path_factory.mktemp("survey"), np.random.default_rng(0)
    (folder / "tiles").mkdir()
    pointsure.write(Cloud(plane(200, 0.02) + ORIGIN, crs="EPSG:25832"), folder / "reference.laz")
    xyz = plane(100, 0.04)
    trees = (random.random(len(xyz)) < 0.02) & (xyz[:, 0] < 3)
    xyz[:, 2] = random.normal(0, np.where(trees, 0.025, 0.003))
    tile = np.where((xyz[:, :2] > 3.3).all(1), 3, xyz[:, 0] // 1.4)
    xyz[tile == 3, 2] += 0.09
    fields = {"classification": np.where(trees, 5, 2).astype(np.uint8)}
    cloud = Cloud(xyz + ORIGIN, fields, "EPSG:25832")
    for number, name in enumerate(["a.laz", "b.las", "c.laz", LIFTED]):
        pointsure.write(cloud.select(tile == number), folder / "tiles" / name)
    return folder


def measure(survey, **options):
    return pointsure.distance(survey / "tiles", survey / "reference.laz", **options)


def command(survey, output, tiles=None):
    given = tiles or survey / "tiles", "--reference", survey / "reference.laz"
    return "distance", *given, "-o", output, "--tolerance-mm", 40


def test_a_small_tile_that_fails_is_named_everywhere(survey, tmp_path):
    text = run(*command(survey, tmp_path / "o.laz"), "--report", tmp_path / "r.html", code=1).stdout
    assert text.startswith("FAIL") and f"file {LIFTED}" in " ".join(text.split())
    summary = json.loads((tmp_path / "o.laz.json").read_text())
    files = {part["name"]: part for part in summary["parts"] if part["kind"] == "file"}
    assert [part["result"] for part in files.values()] == ["pass", "pass", "pass", "fail"]
    assert summary["verdict"]["failing_parts"] == [f"file {LIFTED}", "class 5"]
    assert summary["regions"][0]["file"] == LIFTED
    assert (tmp_path / "o.laz.regions.csv").read_text().splitlines()[1].endswith(LIFTED)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert LIFTED in page[: page.index('id="each-part"')]
    assert LIFTED in page[page.index('id="region-R1"') :].partition("</tr>")[0]
    assert f"R1 in {LIFTED}" in " ".join(text.split())
    sizes_mm = pointsure.read(tmp_path / "o.laz").fields["c2c_mm"][: files["a.laz"]["points"]]
    assert files["a.laz"]["p95_mm"] == pytest.approx(np.nanpercentile(sizes_mm, 95), rel=0.02)
    assert files["a.laz"]["rmse_mm"] == pytest.approx(np.nanmean(sizes_mm**2) ** 0.5, rel=1e-4)


def test_a_part_can_fail_the_whole(survey, tmp_path):
    given = *command(survey, tmp_path / "o.laz"), "--require-each", "Class"
    assert "class 5" in run_json(*given, code=1)["verdict"]["reason"].partition("delivery:")[2]
    assert (
        measure(survey, tolerance_mm=150, require_each="file,class").summary.verdict.result
        == "pass"
    )


def test_a_lifted_tile_is_named_even_if_the_rest_is_a_copy_of_the_reference(survey):
    copy = pointsure.read(survey / "tiles")
    copy.xyz[copy.xyz[:, 2] > 100.075, 2] -= 0.09
    summary = pointsure.distance(survey / "tiles", copy, tolerance_mm=40).summary
    assert summary.reference.check.copied and summary.verdict.result == "fail"
    files = [part.result for part in summary.parts if part.kind == "file"]
    assert files == ["undecided", "undecided", "undecided", "fail"]
    assert f"file {LIFTED}" in summary.verdict.reason


def test_each_pass_is_judged(survey):
    cloud = pointsure.read(survey / "tiles")
    cloud.fields["point_source_id"] = np.where(cloud.xyz[:, 2] > 100.075, 12, 7).astype(np.uint16)
    summary = pointsure.distance(cloud, survey / "reference.laz", tolerance_mm=40).summary
    assert [(p.name, p.result) for p in summary.parts if p.kind == "pass"] == [
        ("7", "pass"),
        ("12", "fail"),
    ]


@pytest.mark.parametrize(
    ("options", "limits_mm"),
    [
        ({"classes": "5", "tolerance_mm": 20}, {5: 20}),
        ({"class_tolerances_mm": "2 = 20; 5=80"}, {2: 20, 5: 80}),
        ({"class_tolerances_mm": {5: 80}, "tolerance_mm": 4}, {2: 4, 5: 80}),
    ],
)
def test_each_class_is_held_to_its_own_tolerance(survey, options, limits_mm):
    result = measure(survey, keep_unmatched=True, **options)
    fields = result.cloud.fields
    limit_mm = np.array([limits_mm.get(code, np.nan) for code in fields["classification"]])
    within = np.where(np.isnan(limit_mm), np.nan, fields["c2c_mm"] <= limit_mm)
    np.testing.assert_array_equal(fields["within_tolerance"], within)
    verdict = result.summary.verdict
    assert verdict.share == pytest.approx(np.nanmean(within))
    assert verdict.class_tolerances_mm[5] == limits_mm[5]
    table = describe(result.summary, details=True).partition("Each class")[2]
    rows = [row.split()[1:] for row in table.splitlines()[2:4]]
    assert {int(row[0]): float(row[3]) for row in rows if row[3] != "-"} == limits_mm


def test_estimates_and_noise_heed_each_class_too(site):
    scan = pointsure.read(site.scan)
    scan = scan.select(scan.xyz[:, 0] < 4)
    first, second = np.argsort(-np.bincount(scan.fields["classification"]))[:2].tolist()
    codes = scan.fields["classification"]
    for evidence in ({"model": site.model, "passes": "none"}, {}):
        alike = pointsure.assess(scan, tolerance_mm=9, **evidence)
        own = pointsure.assess(scan, class_tolerances_mm={first: 9, second: 200}, **evidence)
        chance, usual = (each.cloud.fields["within_tolerance"] for each in (own, alike))
        # Without a model, the classes that are not judged take no part in the noise.
        expected = pytest.approx(np.nanmean(usual[codes == first]), abs=1e-7 if evidence else 0.02)
        assert np.nanmean(chance[codes == first]) == expected
        assert np.nanmean(chance[codes == second]) > max(0.99, np.nanmean(usual[codes == second]))
        assert np.isnan(chance[~np.isin(codes, [first, second])]).all()
        verdict = own.summary.verdict
        assert verdict.least_share <= np.nanmean(chance) <= verdict.most_share


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--classes", "9"], "none can be judged"),
        (["--classes", "ground"], "whole numbers"),
        (["--class-tolerances-mm", "2=30,2=40"], "each class code once"),
        (["--class-tolerances-mm", "2=0"], "above 0"),
        (["--classes", "2", "--class-tolerances-mm", "5=30"], "leaves it out"),
        (["--require-each", "tile"], "file, pass, class"),
    ],
)
def test_bad_choices_are_refused(survey, tmp_path, options, message):
    assert message in refusal(*command(survey, tmp_path / "out"), *options, folder=tmp_path)


def test_a_folder_gets_the_points_of_the_merged_cloud_under_the_tiles_names(survey, tmp_path):
    summary = run_json(*command(survey, out := tmp_path / "out"), code=1)
    names = sorted(path.name for path in (survey / "tiles").iterdir())
    assert sorted(p.name for p in out.iterdir()) == [*names, "summary.json", "summary.regions.csv"]
    assert json.loads((out / "summary.json").read_text()) == summary
    merged = pointsure.read(survey / "tiles")
    whole = pointsure.distance(merged, survey / "reference.laz", tolerance_mm=40).cloud
    found = pointsure.read(out)
    assert found.fields.keys() == whole.fields.keys()
    for name, values in whole.fields.items():
        # Each file may have its own shift, which a merged cloud does not show.
        np.testing.assert_allclose(found[name], values, 0, 3 * (name == "measured_error_mm"))
    for name in names:
        given, written = (pointsure.read(folder / name) for folder in (survey / "tiles", out))
        assert (written.crs, written.xyz.tobytes()) == (given.crs, given.xyz.tobytes())
    run("report", out, "-o", tmp_path / "r.html")
    measure(survey, tolerance_mm=40).write(tmp_path / "again")
    assert (tmp_path / "again" / LIFTED).read_bytes() == (out / LIFTED).read_bytes()


def test_each_file_keeps_the_fields_that_only_it_has(tmp_path):
    xyz, extra = plane(20), np.arange(400.0)
    pointsure.write(Cloud(xyz, {"extra": extra}), tmp_path / "a.ply")
    (tmp_path / "b.xyz").write_text("\n".join(f"{x + 1} {y} {z}" for x, y, z in xyz))
    run("features", tmp_path / "a.ply", tmp_path / "b.xyz", "-o", tmp_path / "out")
    first, second = (pointsure.read(tmp_path / "out" / name) for name in ("a.ply", "b.laz"))
    np.testing.assert_array_equal(first.fields["extra"], extra)
    np.testing.assert_allclose(second.xyz[:, 0], xyz[:, 0] + 1, atol=1e-6)
    assert "planarity" in first.fields.keys() & second.fields.keys()


def test_a_second_run_leaves_what_is_unchanged(survey, tmp_path):
    tiles, out = shutil.copytree(survey / "tiles", tmp_path / "tiles"), tmp_path / "out"

    def rewritten(*options):
        before = {path.name: path.stat().st_ino for path in out.glob("*.la?")}
        said = run(*command(survey, out, tiles), *options, code=1).stderr
        names = [p.name for p in out.glob("*.la?") if p.stat().st_ino != before.get(p.name)]
        return sorted(names), "no work is repeated" in said

    assert len(rewritten()[0]) == 4
    assert rewritten() == ([], True)
    (out / "b.las").write_bytes(b"damaged")
    assert rewritten() == (["b.las"], False)
    small = pointsure.read(tiles / LIFTED)
    small.xyz += 0.005
    pointsure.write(small, tiles / LIFTED)
    assert rewritten() == ([LIFTED], False)
    assert len(rewritten("--method", "plane")[0]) == 4


def test_a_second_run_replaces_the_report_of_another_run(survey, tmp_path):
    page = tmp_path / "report.html"
    given = *command(survey, tmp_path / "out", survey / "tiles"), "--report", page
    run(*given, code=1)
    assert "no work is repeated" in run(*given, code=1).stderr
    page.write_text("The report on another scan.")
    run(*given, code=1)
    assert LIFTED in page.read_text(encoding="utf-8")


def test_bad_tiles_stop_the_run_before_any_work(survey, tmp_path):
    tiles = shutil.copytree(survey / "tiles", tmp_path / "tiles")
    given = command(survey, tmp_path / "out", tiles)
    assert "is an input" in refusal(*command(survey, tiles, tiles), folder=tmp_path)
    pointsure.write(Cloud(plane(9) + ORIGIN, crs="EPSG:25833"), tiles / "other.laz")
    assert "other.laz" in refusal(*given, folder=tmp_path)
    (tiles / "other.laz").write_bytes((tiles / "a.laz").read_bytes()[:3000])
    message = refusal(*given, folder=tmp_path)
    assert "other.laz is damaged" in message
    assert "Reading" not in message
    pointsure.write(Cloud(plane(9) + ORIGIN, crs="EPSG:25832"), tiles / "other.laz")
    shutil.copy(tiles / "other.laz", tiles / "OTHER.copc.laz")
    assert "both be written" in refusal(*given, folder=tmp_path)


@pytest.mark.parametrize("output", ["o.laz", "folder"])
def test_workers_decode_and_encode_the_same_bytes(tmp_path, monkeypatch, output):
    distributed = pytest.importorskip("distributed")
    for module in (chunks, cutting, destination):
        monkeypatch.setattr(module, "CHUNK_POINTS", 50_000)
    xyz, tiles = (
        plane(340) + np.random.default_rng(0).normal(0, 0.002, (340**2, 3)),
        tmp_path / "in",
    )
    tiles.mkdir()
    for number, part in enumerate(np.split(xyz, [70_001, 70_500])):
        pointsure.write(Cloud(np.r_[part, [[0, 0, 0], [40, 40, 1]]]), tiles / f"{number}.laz")
    options = {"reference": plane(30, 0.1), "tolerance_mm": 40, "keep_unmatched": True}
    (tmp_path / "local").mkdir()
    local = pointsure.distance(tiles, output=tmp_path / "local" / output, **options).summary
    monkeypatch.setattr("pointsure.formats.las.reader.LasReader.chunks", None)
    monkeypatch.setattr("pointsure.formats.las.writer.LasWriter.write", None)
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **place) as c:
        options |= {"scheduler": c.scheduler_address, "tile_points": 60_000}
        shared = pointsure.distance(tiles, output=tmp_path / output, **options).summary
    assert shared.run.output.sha256 == local.run.output.sha256
    for name in ("figures", "verdict", "regions", "parts"):
        assert shared.to_dict()[name] == local.to_dict()[name]


@pytest.mark.parametrize("name", ["laspy__simple.copc.laz", "laspy__plane.laz", "pdal__1.2_2.las"])
def test_any_range_of_a_file_decodes_alone(name):
    source = open_cloud(real(f"formats/{name}"))
    whole, count = source.read(), source.point_count
    for start, stop in [(0, count), (count // 3, count // 2 + 1), (count - 1, count)]:
        part = source.between(start, stop)
        np.testing.assert_array_equal(part.xyz, whole.xyz[start:stop])
        assert all(np.array_equal(part.fields[n], v[start:stop]) for n, v in whole.fields.items())
