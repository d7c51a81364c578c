"""Awkward clouds: other units and formats, strays, and next to no points."""

import base64
import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from support import run

import pointsure
from pointsure.reporting.pictures import maps, sample
from pointsure.reporting.pictures.sample import JUDGED
from pointsure.reporting.pictures.scales import NO_VALUE, Scale
from reporting.pages import ORIGIN, VIEW_POINTS, shows, table, text, viewed


def floor(points, seed=0):
    return np.random.default_rng(seed).random((points, 3)) * [10, 5, 0.01]


def measure(folder, xyz, suffix=".laz", fields=None, options=(), page_options=()):
    scan, reference, page = folder / "scan.ply", folder / "reference.ply", folder / "r.html"
    pointsure.write(pointsure.Cloud(xyz, fields or {}), scan)
    pointsure.write(pointsure.Cloud(xyz + np.array([0, 0, 0.004])), reference)
    run("distance", scan, "--reference", reference, "-o", folder / f"out{suffix}", *options)
    run("report", folder / f"out{suffix}", "-o", page, *page_options)
    return page


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".csv"])
def test_units_come_from_the_summary(tmp_path, suffix):
    page = measure(tmp_path, floor(300), suffix, options=("--units", "ft,m"))
    assert viewed(page)["metresPerUnit"] == [0.3048, 0.3048, 1]
    assert "feet, heights in metres" in text(page)
    np.testing.assert_allclose(viewed(page)["fields"]["c2c_mm"], 4, atol=0.01)


@pytest.mark.parametrize("xyz", [np.ones((1, 3)), np.ones((500, 3)), floor(200) * [0, 0, 900]])
def test_a_point_a_pile_and_a_pole_get_a_page(tmp_path, xyz):
    page = measure(tmp_path, xyz, options=["--keep-unmatched"] * (len(xyz) == 1))
    assert viewed(page)["count"] == len(xyz)
    assert shows(table(page, "sizes")["Measured distance"][0], len(xyz))


def test_title_note_and_class_names(tmp_path):
    classes = {"classification": np.arange(400, dtype=np.uint8) % 2 + 1}
    options = ("--title", "Halle <Süd>", "--note", "For A & B", "--class-names", "2 = Wände")
    page = measure(tmp_path, floor(400), fields=classes, page_options=options)
    assert "Halle <Süd> For A & B" in text(page)
    assert list(table(page, "by-class")) == ["class 1", "Wände"]


def draw(xyz, values, chunk_points=7000, boxes=()):
    cloud = pointsure.Cloud(xyz, {JUDGED: values})
    starts = range(0, len(xyz), chunk_points)
    chunks = (cloud.select(slice(start, start + chunk_points)) for start in starts)
    return sample.draw_sample(chunks, len(xyz), 1, boxes)


def test_the_sample_is_even_and_keeps_the_worst_whatever_the_chunks():
    xyz = floor(200_000)
    xyz = xyz[np.argsort(xyz[:, 0])]
    values = np.random.default_rng(1).random(len(xyz))
    values[::3] = np.nan
    box = np.array([[1, 1, 0], [1.2, 1.2, 1]])
    drawn, other = (draw(xyz, values, size, [box]) for size in (7000, 90_000))
    np.testing.assert_array_equal(drawn.view.xyz, other.view.xyz)
    even = drawn.view.xyz[drawn.reasons == sample.EVEN]
    assert len(even) == VIEW_POINTS
    np.testing.assert_allclose(np.histogram(even[:, 0], 5)[0], VIEW_POINTS / 5, rtol=0.08)
    assert set(np.sort(values[np.isfinite(values)])[-300:]) < set(drawn.view.fields[JUDGED])

    def inside(points):
        return ((points >= box[0]) & (points <= box[1])).all(1).sum()

    assert inside(drawn.view.xyz) == inside(xyz) > 100


def test_strays_spoil_neither_the_maps_nor_the_camera():
    xyz = floor(20_000) + ORIGIN
    xyz[:1000] = 0
    xyz[1000:1040] += np.random.default_rng(2).normal(0, 40, (40, 3))
    drawn = draw(xyz, np.zeros(len(xyz)))
    np.testing.assert_allclose(drawn.box - ORIGIN, [[0, 0, 0], [10, 5, 0]], atol=0.5)
    assert maps.off_map_share(drawn, maps.lay_grids(drawn)) == pytest.approx(0.052, abs=0.005)


def test_a_map_puts_each_value_in_its_place():
    xyz = floor(20_000)
    values = np.where(xyz[:, 0] < 5, np.nan, np.where(xyz[:, 1] > 2.5, 30.0, 0.0))
    drawn, scale = draw(xyz, values), Scale(JUDGED, "", "mm", 0, 10, past=20)
    plan = maps.lay_grids(drawn)[0]
    address = plan.picture(scale, drawn.even.fields[JUDGED])
    picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))

    centres = {"R1": [8, 4], "R2": [1, 1], "R3": [8.1, 4], "R4": [50, 1], "wall": [10.6, 2]}
    pins = plan.pins({tag: SimpleNamespace(centre=c, min=c, max=c) for tag, c in centres.items()})
    assert pins[100, plan.up.at(2)] == ["wall"]  # Its middle lies behind its scanned face.
    assert pins[plan.across.at(8), plan.up.at(4)] == ["R1", "R3"] and pins[None] == ["R4"]

    def colour(x, y):
        across, down = plan.across.at(x) / 100, 1 - plan.up.at(y) / 100
        return (
            "#" + bytes(picture.getpixel((across * picture.width, down * picture.height))[:3]).hex()
        )

    assert [colour(2, 2), colour(8, 1), colour(8, 4)] == [
        NO_VALUE,
        scale.stops[0],
        scale.ramp[-1][1],
    ]
