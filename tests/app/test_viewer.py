"""In Chromium: what the viewer draws, read back from its pixels."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from reporting.browsing import coloured, orange
from reporting.pages import ORIGIN
from scipy.ndimage import center_of_mass, label
from support import plane, run

import pointsure
from app.serving import click_at, ending, millimetres_per_pixel, picked, picture, settled
from pointsure.reporting.pictures.drawing import _where_applicable
from pointsure.reporting.pictures.scales import CODE_COLOURS, Scale
from pointsure.verdict.sizes import deciding_mm

GAP_MM, US_FOOT_M = 40, 1200 / 3937
PATCH = np.array([[1.0, 0, 0.8], [1.6, 0.1, 1.4]])
"""The part of a wall that stands 60 mm into its room."""


def look_at(app, page, *names):
    run = app.begin("view", cloud=list(names))
    page.goto(f"{app.address}#/run/{run['id']}")
    page.wait_for_selector(f"#runs [aria-current][href$='{run['id']}']")
    assert ending(page) == "done"
    settled(page)
    return run


def colour_by(page, name):
    value = page.get_attribute(f"#colour-by [data-name={name}]", "value")
    page.select_option("#colour-by", value)


def rgb(colour):
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def room(spacing_m):
    """All six faces of 3 x 2.4 x 2 m, so that a wall is hidden from every side."""
    size, faces = np.array([3, 2.4, 2]), []
    for axis in range(3):
        a, b = (np.arange(0, size[n], spacing_m) for n in range(3) if n != axis)
        grid = np.reshape(np.meshgrid(a, b), (2, -1)).T
        faces += [np.insert(grid, axis, level, axis=1) for level in (0, size[axis])]
    return np.concatenate(faces)


@pytest.fixture(scope="module")
def judged(app):
    """The command wrote it, as PLY and with no app."""
    xyz = room(0.05) + np.random.default_rng(0).normal(0, 0.002, 3)
    xyz[((xyz >= PATCH[0] - 0.01) & (xyz <= PATCH[1])).all(1), 1] += 0.06
    for name, points in ("room.laz", xyz), ("true-room.laz", room(0.03)):
        pointsure.write(pointsure.Cloud(points + ORIGIN), app.folder / name)
    given = app.folder / "room.laz", "--reference", app.folder / "true-room.laz"
    run("distance", *given, "--tolerance-mm", 30, "-o", app.folder / "room.ply", code=0)
    return pointsure.read(app.folder / "room.ply")


def test_a_section_shows_two_passes_as_far_apart_as_its_ruler_says(app, page):
    """In feet, far out on a map grid, and with points all through the section's depth."""
    sheet = plane(40, 0.01)[:, [2, 0, 1]]
    xyz_m = np.r_[sheet, sheet + np.array([GAP_MM / 1000, 0.005, 0])] + ORIGIN
    fields = {"point_source_id": np.repeat(np.uint16([1, 2]), len(sheet))}
    fields["error_p95_mm"] = np.repeat(np.float32([2, 3]), len(sheet))
    cloud = pointsure.Cloud(xyz_m / US_FOOT_M, fields, crs="EPSG:2263")
    pointsure.write(cloud, app.folder / "sheets.laz")
    look_at(app, page, "sheets.laz")
    colour_by(page, "pass")
    page.select_option("#cut", "y")
    page.fill("#cut-thickness", "200")
    page.press("#cut-thickness", "Enter")

    pixels = picture(page)
    sheets = [np.argwhere((pixels == rgb(CODE_COLOURS[n])).all(2)) for n in (1, 2)]
    first, second = (each[:, 1].mean() for each in sheets)
    assert (second - first) * millimetres_per_pixel(page) == pytest.approx(GAP_MM, abs=1.5)

    page.click("button[data-tool=ruler]")
    for x in first, second:
        click_at(page, x, sheets[0][len(sheets[0]) // 3, 0])
    length_m, _, _, u95_mm, *_ = page.inner_text("#distance").split()
    assert (1000 * float(length_m), float(u95_mm)) == (pytest.approx(GAP_MM, abs=0.2), 5)
    settled(page)
    assert page.text_content("#ruler-caption") == page.inner_text("#distance")
    # No summary says what those bounds include.
    assert page.get_attribute("#distance", "data-bounded") == "false"
    doubts = [each.get_attribute("data-doubt") for each in page.locator(".doubt").all()]
    assert doubts == ["unknown_accuracy", "height_unit_assumed"]
    assert float(picked(page)["feet"][:-3]) == pytest.approx(GAP_MM / 1000 / US_FOOT_M, abs=1e-3)

    page.click(".legend button >> nth=0")
    pixels = picture(page)
    assert [(pixels == rgb(CODE_COLOURS[n])).all(2).any() for n in (1, 2)] == [False, True]

    assert "height" in picked(page)
    page.select_option("#cut", "z")
    for _ in range(2):
        page.press("canvas", "Enter")
    page.wait_for_selector("#distance")
    assert "height" not in picked(page)


def test_a_cloud_keeps_its_units_and_takes_none_from_another_clouds_summary(app, page):
    def metres_per_unit(run):
        return app.ask(f"runs/{app.ended(run)['id']}/scene")[1]["metres_per_unit"]

    in_feet = pointsure.Cloud(plane(10, 1.0) + ORIGIN, crs="EPSG:2263")
    pointsure.write(in_feet, app.folder / "feet.laz")
    converted = app.begin("filter", cloud=["feet.laz"], output="feet.csv")
    assert metres_per_unit(converted) == pytest.approx([US_FOOT_M] * 3)
    assert metres_per_unit(app.begin("view", cloud=["feet.csv"])) == metres_per_unit(converted)
    page.goto(f"{app.address}#/run/{converted['id']}")
    page.wait_for_selector(f"#runs [aria-current][href$='{converted['id']}']")
    page.select_option(".actions select", "assess")
    assert page.input_value("#field-units") == "US survey foot"

    np.savetxt(app.folder / "feet.csv", plane(10, 0.3) + ORIGIN, delimiter=",")
    assert metres_per_unit(app.begin("view", cloud=["feet.csv"])) == [1, 1, 1]


def test_a_jump_leaves_its_subject_visible(app, page, judged):
    look_at(app, page, "room.ply")
    jump = page.frame_locator("iframe").locator("#region-R1 .jump:enabled")
    jump.wait_for()
    page.select_option("#cut", "z")
    page.fill("#cut-at", str(ORIGIN[2] + 0.3))
    page.press("#cut-at", "Enter")
    assert not orange(picture(page)).any()

    jump.click()
    pixels = picture(page)
    in_patch = ((judged.xyz - ORIGIN >= PATCH[0] - 0.01) & (judged.xyz - ORIGIN <= PATCH[1])).all(1)
    assert label(orange(pixels))[1] >= 0.9 * np.sum(judged["c2c_mm"][in_patch] > 35)
    assert orange(pixels).sum() > 0.3 * coloured(pixels).sum()
    row, column = np.argwhere(orange(pixels))[orange(pixels).sum() // 2]
    click_at(page, column, row)
    place = np.array([float(picked(page)[axis]) for axis in "xyz"]) - ORIGIN
    assert (place >= PATCH[0] - 0.01).all() and (place <= PATCH[1]).all()


def test_a_point_has_the_colour_and_the_values_that_the_report_gives_it(app, page, judged):
    run = look_at(app, page, "room.ply")
    report = app.request(f"/{app.token}/runs/{run['id']}/report")[1].decode()
    packed = json.loads(report.partition('id="points">')[2].partition("</script>")[0])
    own = packed["fields"][0]
    scale = Scale(**{name: own[name] for name in vars(Scale("", ""))})
    page.select_option("#cut", "y")
    page.fill("#cut-at", str(ORIGIN[1] + 0.03))
    page.press("#cut-at", "Enter")
    pixels = picture(page)
    assert page.text_content("#colour-by option:checked") == scale.title
    for wanted in orange(pixels), coloured(pixels) & ~orange(pixels):
        row, column = np.argwhere(wanted)[wanted.sum() // 2]
        click_at(page, column, row)
        values = picked(page)
        page.keyboard.press("Escape")
        nearest = abs(judged.xyz - [float(values[axis]) for axis in "xyz"]).max(1).argmin()
        point = judged.select([nearest])
        assert float(values["c2c_mm"].split()[0]) == pytest.approx(point["c2c_mm"][0], abs=0.05)
        assert abs(pixels[row, column] - scale.colours(point[scale.name])[0]).max() <= 1


def test_the_viewer_derives_the_reports_own_fields_as_the_report_does(app, page):
    names = "c2c_mm", "measured_error_mm", "error_p95_mm", "within_tolerance", "applicable"
    table = np.array(list(product([1, np.nan], [2, np.nan], [3, np.nan], [0.5], [0, 1])))
    script = """async ([address, names, rows]) => {
      const column = (n) => ({ at: 8 * n, type: "float64", scale: 1, offset: 0 });
      const columns = names.map((name, n) => [name, column(n)]);
      const header = { pointDataRecordLength: 8 * names.length, scale: [], offset: [] };
      const fields = new (await import(address)).Fields(Object.fromEntries(columns), header);
      const node = { points: { records: new DataView(new Float64Array(rows.flat()).buffer) } };
      const drawn = (name) => [name, rows.map((_, i) => fields.drawn(node, name)(i))];
      return Object.fromEntries(["judged_mm", "error_p95_mm", "within_tolerance"].map(drawn));
    }"""
    drawn = page.evaluate(script, [f"/{app.token}/static/viewer/fields.js", names, table.tolist()])
    fields = dict(zip(names, table.T, strict=True))
    np.testing.assert_equal(
        {name: np.array(values) for name, values in drawn.items()},
        {"judged_mm": deciding_mm(fields), **_where_applicable(fields)},
    )


def test_zooming_in_reaches_every_point(app, page, monkeypatch):
    """With small nodes and a small allowance, 4,096 points need what 100 million do."""
    monkeypatch.setattr("pointsure.formats.las.copc.octree.LEAF_POINTS", 100)
    monkeypatch.setattr("pointsure.formats.las.copc.octree._GRID_LEVELS", 3)
    monkeypatch.setattr("pointsure.formats.las.copc.hierarchy.PAGE_LEVELS", 2)
    monkeypatch.setattr("pointsure.formats.las.copc.hierarchy.LEAST_PAGE_NODES", 2)
    cloud = pointsure.Cloud(plane(64, 0.05) + ORIGIN)
    pointsure.write(cloud, app.folder / "floor.copc.laz")

    def with_small_allowance(route):
        script = route.fetch().text().replace("MOST_POINTS = 5e6", "MOST_POINTS = 1000")
        script = script.replace("SURVEY_POINTS = 20000", "SURVEY_POINTS = 200")
        route.fulfill(body=script, content_type="text/javascript")

    page.route("**/octree.js", with_small_allowance, times=1)
    page.reload()
    page.wait_for_selector("#runs a")
    run = look_at(app, page, "floor.copc.laz")
    assert not list((app.folder / ".pointsure" / run["id"]).glob("*.laz"))
    viewer = settled(page)
    assert viewer.get_attribute("data-complete") == "false"
    assert 0 < int(viewer.get_attribute("data-drawn")) <= 1000

    page.click("text=Plan")
    page.evaluate(
        "for (let n = 0; n < 3; n++) document.querySelector('[aria-label=\"Zoom in\"]').click()"
    )
    drawn = (picture(page) < 250).any(2)
    assert viewer.get_attribute("data-complete") == "true"
    spots, count = label(drawn)
    centres = np.array(center_of_mass(drawn, spots, range(1, count + 1)))
    step = 50 / millimetres_per_pixel(page)
    rows, columns = np.rint(np.ptp(centres, axis=0) / step) + 1
    assert count == rows * columns
    assert (np.array([rows, columns]) + 1 >= np.array(drawn.shape) / step).all()

    # The file is the user's own, so the viewer must not read another in its place.
    pointsure.write(replace(cloud, xyz=cloud.xyz[:50]), app.folder / "floor.copc.laz")
    assert app.ask(f"runs/{run['id']}/cloud")[0] == 410
    page.goto("about:blank")
