"""Jobs that write COPC, what follows them, and the QGIS styles beside COPC files and rasters."""

import hashlib
from xml.etree import ElementTree

import laspy
import numpy as np
import pytest
import rooms
from support import plane, run, run_json

import pointsure
from pointsure import Cloud
from pointsure.formats.files import open_cloud
from pointsure.formats.las.copc import octree
from pointsure.formats.restarts import restarting_times
from pointsure.reporting.contents import pictured_fields
from pointsure.reporting.pictures.drawing import draw_pictures
from pointsure.reporting.pictures.scales import BLUES, NO_VALUE
from pointsure.reporting.results import Results

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(autouse=True)
def small_nodes(monkeypatch, tmp_path):
    monkeypatch.setattr(octree, "LEAF_POINTS", 1000)
    monkeypatch.setattr(octree, "_GRID_LEVELS", 4)
    monkeypatch.chdir(tmp_path)


def slope():
    """It rises from the reference by 10 mm in a metre."""
    xyz = plane(60, 0.02)
    xyz[:, 2] = xyz[:, 0] / 100
    fields = {"number": np.arange(len(xyz), dtype=np.uint32), "classification": xyz[:, 0] > 0.5}
    return Cloud(xyz, fields, "EPSG:25832", "metre")


def measured(**options):
    return pointsure.distance(slope(), plane(70, 0.02), **options)


def style(path):
    return ElementTree.parse(path).getroot()


def ramp(path):
    return [(float(each.get("value")), each.get("color")) for each in style(path).iter("item")]


def by_number(cloud):
    return cloud.select(np.argsort(cloud["number"]))


def test_only_the_file_changes_its_order_and_tiles_change_no_byte(tmp_path):
    whole = measured(output="whole.copc.laz", threads=1)
    tiled = measured(output="tiled.copc.laz", tile_points=2000)
    whole.write("later.copc.laz")
    for ending in (".copc.laz", ".copc.qml"):
        names = "whole", "tiled", "later"
        assert len({(tmp_path / f"{name}{ending}").read_bytes() for name in names}) == 1
    stored = pointsure.read("tiled.copc.laz")
    assert (np.diff(stored["number"].astype(int)) < 0).any()
    for result in (whole, tiled):
        np.testing.assert_array_equal(result.cloud["number"], np.arange(len(stored)))
        np.testing.assert_array_equal(result.cloud["c2c_mm"], by_number(stored)["c2c_mm"])
    checksum = hashlib.sha256((tmp_path / "whole.copc.laz").read_bytes()).hexdigest()
    assert whole.summary.run.output.sha256 == checksum
    assert not list(tmp_path.glob(".*"))


def test_the_command_tells_of_the_order_and_later_jobs_take_its_output(tmp_path):
    pointsure.write(slope(), "scan.ply")
    pointsure.write(Cloud(plane(70, 0.02)), "reference.laz")
    words = "distance", "scan.ply", "--reference", "reference.laz", "--tolerance-mm", 5
    assert "order" in run(*words, "-o", "out.copc.laz", code=1).stderr
    assert run_json("report", "out.copc.laz", "-o", "page.html")["jobs"] == ["distance"]
    found = run_json("filter", "out.copc.laz", "--where", "x < 0.49", "-o", "part.copc.laz")
    assert found["written"] == ["part.copc.laz", "part.copc.laz.json", "part.copc.qml"]
    with laspy.CopcReader.open("part.copc.laz") as reader:
        assert len(reader.query()) == found["kept"] == 25 * 60
    run("export", "part.copc.laz", "--raster", "part.tif")
    assert ramp("out.copc.qml") == ramp("part.copc.qml") == ramp("part.qml")
    assert ramp("part.qml")[3] == (5, BLUES[-1])

    run("filter", "out.copc.laz", "-o", "folder")
    plain = pointsure.read(tmp_path / "folder" / "out.laz")
    np.testing.assert_array_equal(plain["number"], pointsure.read("out.copc.laz")["number"])
    assert run_json("filter", "out.copc.laz", "--where", "x > 9", "-o", "no.copc.laz")["kept"] == 0


@pytest.mark.parametrize("tolerance_mm", [None, 4])
def test_the_styles_have_the_colours_of_the_report(tolerance_mm):
    result = measured(output="out.copc.laz", raster="out.tif", tolerance_mm=tolerance_mm)
    results = Results([result.summary])
    pictures = draw_pictures(results, open_cloud("out.copc.laz"), pictured_fields(results), None)
    assert ramp("out.copc.qml") == ramp("out.qml") == pictures.scales["c2c_mm"].ramp
    cloud, raster = style("out.copc.qml").find("renderer"), style("out.qml").find("pipe/*")
    assert (cloud.get("type"), cloud.get("attribute")) == ("ramp", "c2c_mm")
    assert (raster.get("type"), raster.get("band")) == ("singlebandpseudocolor", "1")


def test_codes_get_a_colour_each_and_other_bands_their_own_range():
    cloud = slope()
    outlier = np.r_[9, np.arange(len(cloud) - 1) % 2].astype(np.uint8)
    cloud = cloud.with_fields({"outlier": outlier})
    pointsure.filter(cloud, output="a.copc.laz", raster="a.tif", raster_fields="classification,z")
    categories = {each.get("value"): each.attrib for each in style("a.copc.qml").iter("category")}
    assert list(categories) == ["0", "1", "2", "3", "9"]
    assert categories["1"]["label"] == "stray"
    assert categories["9"]["color"] == "{},{},{},255".format(*bytes.fromhex(NO_VALUE[1:]))
    palette = {each.get("value"): each.get("color") for each in style("a.qml").iter("paletteEntry")}
    assert (list(palette), len({*palette.values()})) == (["0", "1"], 2)
    for band, top in {"z": 0.0114, "outlier:count": 25, "density": 2500}.items():
        pointsure.export(cloud, raster="a.tif", raster_fields=band, cell_m=0.1)
        assert ramp("a.qml")[-1] == (pytest.approx(top, rel=0.25), BLUES[-1])


def test_a_cloud_with_no_results_shows_its_colours_or_its_heights():
    cloud = slope().with_fields({"c2c_mm": np.full(3600, np.nan, np.float32)})
    pointsure.filter(cloud, output="a.copc.laz")
    assert style("a.copc.qml").find("renderer").get("attribute") == "Z"
    colours = dict.fromkeys(("red", "green", "blue"), np.full(3600, 30_000, np.uint16))
    pointsure.filter(cloud.with_fields(colours), output="a.copc.laz")
    assert style("a.copc.qml").findtext("renderer/redContrastEnhancement/maxValue") == "65535"


def test_only_an_unchanged_style_of_ours_is_replaced(tmp_path):
    path = tmp_path / "a.qml"
    pointsure.export(slope(), raster="a.tif")
    first = path.read_bytes()
    assert not pointsure.export(slope(), raster="a.tif", raster_fields="z").summary.run.warnings
    assert path.read_bytes() != first
    for content in (first.replace(b'opacity="1"', b'opacity="0.5"'), b"<qgis/>", b""):
        path.write_bytes(content)
        summary = pointsure.export(slope(), raster="a.tif").summary
        assert (path.read_bytes(), len(summary.run.warnings)) == (content, 1)
        assert [each.name for each in summary.written] == ["a.tif"]
    (tmp_path / "b.qml").mkdir()
    assert len(pointsure.export(slope(), raster="b.tif").summary.run.warnings) == 1
    both = pointsure.filter(slope(), output="c.copc.laz", raster="c.copc.tif").summary
    assert (len(both.run.warnings), style("c.copc.qml")[0].tag) == (1, "renderer")


def test_tiles_with_buffers_count_once_after_they_are_joined():
    cloud = slope()
    for name, rows in {"a.laz": cloud.xyz[:, 0] < 0.8, "b.laz": cloud.xyz[:, 0] > 0.4}.items():
        pointsure.write(cloud.select(rows), name)
    pointsure.filter(["a.laz", "b.laz"], output="joined.copc.laz")
    once = np.concatenate([c["number"] for c in open_cloud("joined.copc.laz").distinct_chunks(999)])
    np.testing.assert_array_equal(np.sort(once), cloud["number"])


def walk(times):
    """Four passes that lie 150 mm apart, and that only their times tell."""
    scan = rooms.room(24_000, 0.15)
    scan = scan.select(np.lexsort((scan["true_mm"] % 0.01, scan["point_source_id"])))
    return Cloud(scan.xyz, {"t": times(np.arange(len(scan)))})


def test_a_time_that_started_again_with_each_frame_is_not_taken_for_one_that_runs_on():
    written = pointsure.filter(walk(lambda rows: rows % 1000 * 1e5), output="a.copc.laz")
    assert len(written.summary.run.warnings) == 1
    pointsure.filter("a.copc.laz", output="plain.laz")
    for name in ("a.copc.laz", "plain.laz"):
        with pytest.raises(pointsure.PointsureError, match="each frame"):
            pointsure.assess(name, passes="time")


def test_a_brief_time_is_normal_for_a_tile_but_not_for_a_whole_scan():
    tile = slope().with_fields({"gps_time": 4e8 + np.arange(3600) / 36_000})
    assert not pointsure.filter(tile, output="a.copc.laz").summary.run.warnings
    with pytest.raises(pointsure.PointsureError, match="each frame"):
        pointsure.assess("a.copc.laz", passes="time")


def test_the_nodes_are_not_taken_for_frames(monkeypatch):
    monkeypatch.setattr(octree, "LEAF_POINTS", 20_000)
    monkeypatch.setattr(octree, "_GRID_LEVELS", 7)
    scan = walk(lambda rows: rows / 100)
    scan.xyz[0] = 1e5  # Each level down to the room then runs through all its times.
    pointsure.write(scan, "a.copc.laz")
    stored = pointsure.read("a.copc.laz")
    assert restarting_times([(stored.xyz, stored.fields)], ["t"]) == ["t"]
    passes = pointsure.assess("a.copc.laz").summary.passes
    assert passes.time_field == "t"
    assert passes.drift_rms_mm == pytest.approx(150, rel=0.1)
