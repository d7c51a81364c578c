import csv
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gis import layer_by_gdal, read_layer
from sites import MAP_M, ground
from support import plane, real, refusal, run, run_json

import pointsure
from pointsure.core.transforms import pose_matrix
from pointsure.registration.uncertainty import PlaceError
from pointsure.reporting.terminal import describe
from pointsure.simulate.hall import Hall

FIELDS = ("change_mm", "lod95_mm", "significant", "change_status", "change_region")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Simulated ground, of which four square metres sank by 40 mm."""
    folder, random = tmp_path_factory.mktemp("change"), np.random.default_rng(0)
    site = SimpleNamespace(**{n: folder / f"{n}.laz" for n in ("before", "after", "output")})
    for path, depth_m in ((site.before, 0), (site.after, 0.04)):
        xyz = plane(80, 0.1) + random.normal(0, [0.03, 0.03, 0.002], (6400, 3))
        xyz[(abs(xyz[:, :2] - 3) < 1).all(1), 2] -= depth_m
        ids = random.integers(1, 3, len(xyz), np.uint16)
        pointsure.write(pointsure.Cloud(xyz, {"point_source_id": ids}), path)
    site.summary = run_json("change", site.before, site.after, "-o", site.output)
    return site


def assert_as_whole(site, result):
    whole = pointsure.read(site.output).fields
    for name in FIELDS:
        np.testing.assert_array_equal(result.cloud.fields[name], whole[name])
    assert result.summary.to_dict()["regions"] == site.summary["regions"]


def test_the_region_is_in_the_summary_the_table_and_a_later_report(site):
    (region,) = site.summary["regions"]
    assert abs(region["volume_m3"] + 0.16) < region["volume_u95_m3"] < 0.04
    (row,) = csv.DictReader(
        site.output.with_name("output.laz.regions.csv").read_text("utf-8-sig").splitlines()
    )
    assert (row["kind"], float(row["volume_m3"])) == ("moved", region["volume_m3"])
    run("report", site.output, "-o", page := site.output.with_suffix(".html"))
    text = page.read_text("utf-8")
    assert "1 region changed" in text and 'id="changes"' in text and "map-detected_mm" in text


def test_a_layer_has_the_outline_and_not_the_box(tmp_path):
    """A ring of ground sank. Its box would hold the corners, and the middle."""
    after, layers = ground(1), tmp_path / "regions.gpkg"
    after[abs(np.hypot(*(after[:, :2] - 5).T) - 2.5) < 0.7, 2] -= 0.05
    pointsure.change(ground(0) + MAP_M, after + MAP_M, output=tmp_path / "out.laz")
    run("export", tmp_path / "out.laz", "--geopackage", layers, "--crs", "EPSG:25832")
    (row,) = read_layer(layers, "regions")
    assert (row["direction"], row["vector_z_mm"]) == ("down", pytest.approx(-50, abs=4))
    (feature,) = layer_by_gdal(layers, "regions")["features"]
    rings_m = [ring - MAP_M[:2] - 5 for ring in feature["geometry"]["coordinates"]]
    for ring_m, radius_m in zip(rings_m, (3.2, 1.8), strict=True):
        np.testing.assert_allclose(np.hypot(*ring_m.T), radius_m, atol=0.3)


def test_a_least_change_is_stated_in_the_answer(site):
    summary = run_json("change", site.before, site.after, "--least-change-mm", 60)
    assert (summary["regions"], summary["volumes"], summary["least_change_mm"]) == ([], None, 60)
    assert "60 mm" in run("change", site.before, site.after, "--least-change-mm", 60).stdout


def test_tiles_give_the_same_as_the_whole(site):
    assert_as_whole(site, pointsure.change(site.before, site.after, tile_points=2000))


def test_a_cluster_gives_the_same_as_the_whole(site):
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **place) as cluster:
        shared = {"tile_points": 4000, "scheduler": cluster.scheduler_address}
        assert_as_whole(site, pointsure.change(site.before, site.after, **shared))


def test_feet_give_the_same_millimetres(site):
    clouds = [pointsure.read(path) for path in (site.before, site.after)]
    feet = [
        pointsure.Cloud(each.xyz / 0.3048, each.fields, horizontal_unit="ft") for each in clouds
    ]
    (region,), (wanted,) = pointsure.change(*feet).summary.regions, site.summary["regions"]
    assert region.volume_m3 == pytest.approx(wanted["volume_m3"], rel=0.03)
    np.testing.assert_allclose(0.3048 * np.array(region.centre), wanted["centre"], atol=0.05)


@pytest.mark.parametrize("marked", [False, True])
def test_registration_rests_on_what_did_not_move(marked, monkeypatch):
    """A third of the hall's floor rises by 15 mm, and the later scan is in another frame."""
    # A known error of the pose, which must show in the level and in the range of the volume.
    monkeypatch.setattr(PlaceError, "sigma_m", lambda _, xyz_m: np.full(len(xyz_m), 0.004))
    xyz = Hall(0).reference(60_000).xyz
    before, after = xyz[::2], xyz[1::2].copy()
    low, high = np.quantile(after[:, 1], [0.1, 0.45])
    floor = abs(after[:, 2] - np.quantile(after[:, 2], 0.05)) < 0.02
    moved = floor & (after[:, 1] > low) & (after[:, 1] < high)
    after[moved, 2] += 0.015
    pose = pose_matrix([3, -2, 0.5], [np.cos(0.2), 0, 0, np.sin(0.2)])
    after = after @ pose[:3, :3].T + pose[:3, 3]
    result = pointsure.change(
        before, after, register=True, stable=after[~moved] if marked else None
    )
    np.testing.assert_allclose(result.summary.registration.matrix @ pose, np.eye(4), atol=0.001)
    np.testing.assert_array_equal(result.cloud.xyz, after)
    assert np.median(result.cloud.fields["change_mm"][moved]) == pytest.approx(15, abs=1)
    assert f"{result.summary.registration.matrix[0][0]:.15f}" in describe(result.summary, True)
    assert np.nanmin(result.cloud.fields["lod95_mm"]) == pytest.approx(1.96 * 4, abs=0.5)
    floor = result.summary.regions[0]
    assert floor.volume_u95_m3 >= 1.96 * 0.004 * floor.area_m2


def test_an_error_model_joins_the_level():
    model, hall = Path(__file__).parents[1] / "frozen" / "error-xgboost-1.zip", Hall(0).scan(16_000)
    before, after = (pointsure.Cloud(hall.xyz[n::2]) for n in range(2))
    result = pointsure.change(before, after, model=model)
    assert result.summary.level.learned_from == ["stable_majority", "error_model"]
    plain = pointsure.change(before, after).cloud.fields["lod95_mm"]
    assert not np.array_equal(result.cloud.fields["lod95_mm"], plain, equal_nan=True)
    assert result.cloud.fields["significant"].mean() < 0.08


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--cylinder-radius-m", 0], "--cylinder-radius-m is 0.0; give a number above 0"),
        (["--normal-radius-m", 300], "Give it in metres"),
        (["--registration-error-mm", "nan"], "0 or more"),
        (["--least-change-mm", -1], "0 or more"),
        (["--lod", "m3c2", "--stable", "far.ply"], "--stable has no use"),
        (["--stable", "far.ply"], "Only 0 points of"),
        (["--core-points", "far.ply"], "No core point has"),
        (["--core-points", "absent.ply"], "absent.ply"),
    ],
)
def test_bad_input_is_refused(site, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    pointsure.write(pointsure.Cloud(plane(20, 0.1, 50)), "far.ply")
    arguments = "change", site.before, site.after, "-o", "out.laz", *options
    assert words in refusal(*arguments, folder=tmp_path)


def test_epochs_in_different_frames_are_refused(site):
    with pytest.raises(pointsure.PointsureError, match="try `register`"):
        pointsure.change(site.before, plane(20, 0.1, 50))


def test_in_a_real_office_the_regions_are_furniture():
    before, after = (real(f"pairs/open-space/{name}.laz") for name in ("reference", "scan"))
    regions = pointsure.change(before, after).summary.regions
    assert {"appeared", "vanished"} <= {region.kind for region in regions}
    assert 8 <= len(regions) <= 25 and max(max(region.size_m) for region in regions) < 2.5


def test_on_a_real_building_site_the_default_finds_the_pad_as_marked_ground_does():
    before, after = (
        pointsure.read(real(f"change/construction/{n}.ply")) for n in ("before", "after")
    )
    x, y, _ = after.xyz.T
    pads = [
        max(
            pointsure.change(before, after, stable=stable).summary.regions,
            key=lambda r: r.fill_m3 or 0,
        )
        for stable in (None, after.select((x > 29) & (x < 32.5) & (y < 7)))
    ]
    assert pads[0].direction == "up" and pads[0].mean_mm == pytest.approx(120, rel=0.2)
    assert pads[0].fill_m3 == pytest.approx(pads[1].fill_m3, rel=0.2)
