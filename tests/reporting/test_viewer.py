"""The 3D view of a small scene in map coordinates, in which the right picture is known."""

import json

import numpy as np
import pytest
from support import run

import pointsure
from reporting.browsing import (
    WITHOUT_WEBGL,
    coloured,
    dead_links,
    off_screen,
    opened,
    orange,
    picked,
    picture,
)
from reporting.pages import ORIGIN, table, text

NAMES = {code: f"Suspended ceiling with services in fire zone {code}" for code in range(40)}
PATCH = np.array([[1.5, 0.0, 1.0], [2.5, 0.1, 2.0]])
"""It stands 50 mm off the south wall, so that this wall hides it from the first camera."""


def cube(start, step):
    u, v = (each.ravel() for each in np.mgrid[start:4:step, start:4:step])
    faces = [np.roll([u, v, 0 * u + side], n, axis=0).T for side in (0, 4) for n in range(3)]
    return np.concatenate(faces)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """A closed cube of 4 m, whose 40 classes are stripes along x."""
    folder = tmp_path_factory.mktemp("room")
    true = cube(0.05, 0.1)
    xyz = true + np.random.default_rng(0).uniform(-0.004, 0.004, true.shape)
    bad = ((true >= PATCH[0]) & (true <= PATCH[1])).all(1)
    xyz = np.r_[xyz, true[bad] + [0, 0.05, 0] + np.linspace(0, 0.004, bad.sum())[:, None]]
    classes = {"classification": (10 * xyz[:, 0]).clip(0, 39).astype(np.uint8)}
    pointsure.write(pointsure.Cloud(xyz + ORIGIN, classes), folder / "scan.ply")
    pointsure.write(pointsure.Cloud(cube(0.013, 0.05) + ORIGIN), folder / "reference.ply")
    output, page = folder / "out.ply", folder / "r.html"
    pair = (folder / "scan.ply", "--reference", folder / "reference.ply", "--keep-unmatched")
    run("distance", *pair, "--tolerance-mm", 30, "-o", output)
    names = ",".join(f"{code}={name}" for code, name in NAMES.items())
    parties = ("--project", "Hall <3>", "--client", "Müller & Sons", "--author", "A. Surveyor")
    run("report", output, "-o", page, "--class-names", names, *parties)
    return page


@pytest.fixture(scope="module")
def loaded(browser, room):
    with opened(browser, room) as page:
        page.wait_for_selector("body.is-live")
        yield page


@pytest.fixture
def page(loaded):
    loaded.select_option("#field", index=0)
    loaded.dispatch_event("#reset", "click")
    return loaded


def place(page):
    return np.array([float(picked(page)[axis]) for axis in "xyz"]) - ORIGIN


def test_a_jump_shows_the_bad_points_that_a_wall_hid(page):
    page.fill("#cut", "0")
    hidden = orange(picture(page)).sum()
    page.click("#region-R1 .jump")
    assert orange(picture(page)).sum() > max(20 * hidden, 1000)
    page.press("#scene", "Enter")
    assert abs(place(page) - PATCH.mean(0)).max() < 0.3
    page.click("#back")
    assert page.evaluate("document.activeElement.textContent") == "R1"


@pytest.mark.parametrize(("side", "axis", "sign"), [(1, 2, -1), (3, 0, 1), (4, 1, -1), (6, 1, -1)])
def test_it_is_cut_from_any_side(page, side, axis, sign):
    page.dispatch_event("#front", "click")
    page.select_option("#side", index=side)
    picture(page)  # The label changes with the next frame.
    assert page.inner_text("#cut-text").endswith((f"{ORIGIN[axis] + 2:.2f}", "50% of the way in"))
    for _ in range(3):
        page.press("#scene", "n")
        assert sign * (place(page)[axis] - 2) < 0.01


def test_a_thin_section_goes_through_the_picked_point_and_is_seen_face_on(page):
    page.press("#scene", "n")
    height = place(page)[2] + ORIGIN[2]
    page.select_option("#thin", index=1)
    pixels = picture(page)
    assert page.inner_text("#cut-text") == f"Section at z = {height:.2f}"
    rows, columns = np.nonzero(coloured(pixels))
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), rel=0.03)  # The four walls: a square,
    middle = pixels[rows.min() + 40 : rows.max() - 40, columns.min() + 40 : columns.max() - 40]
    assert orange(pixels).any() and not coloured(middle).any()  # with no floor inside.


def test_the_keyboard_picks_and_the_panel_closes_and_covers_nothing(page, room):
    page.fill("#cut", "0")
    worst = np.sort(pointsure.read(room.with_name("out.ply")).fields["c2c_mm"])[::-1]
    for expected in worst[:3]:
        page.press("#scene", "n")
        assert picked(page)["Measured distance"] == f"{expected:.1f} mm"
    stage, panel = (page.locator(each).bounding_box() for each in ("#scene", "#point"))
    assert panel["x"] >= stage["x"] + stage["width"]
    for close in (lambda: page.keyboard.press("Escape"), lambda: page.click("#close")):
        page.press("#scene", "Enter")
        assert page.is_visible("#point")
        close()
        assert not page.is_visible("#point")


def test_hidden_classes_stay_hidden_when_the_colouring_changes(page):
    whole = coloured(picture(page)).sum()
    page.select_option("#field", "classification")
    page.dispatch_event(".live .legend:visible [data-code='39']", "click")
    page.select_option("#field", index=0)
    assert coloured(picture(page)).sum() < 0.99 * whole
    assert page.inner_text("#hidden-text").endswith("fire zone 39")
    page.click("#show-all")
    assert coloured(picture(page)).sum() == whole


def test_a_region_is_printed_and_outlined_by_its_true_corners(page, room):
    region = json.loads(room.with_name("out.ply.json").read_text())["regions"][0]
    low, high = (np.array(cell.split(", "), float) for cell in table(room, "rescans")["R1"][:2])
    for slack in (region["min"] - low, high - region["max"]):
        assert ((slack > -1e-4) & (slack < 0.01)).all()
    assert "Worst first means" in text(room)
    # The plan shows the cube with 2% of room on each side.
    plan, outline = (
        page.locator(f"#map-c2c_mm {each}").first.bounding_box() for each in ("img", ".outline")
    )
    across = [outline["x"] - plan["x"], outline["x"] + outline["width"] - plan["x"]]
    found = np.array(across) / plan["width"] * 4.16 - 0.08 + ORIGIN[0]
    np.testing.assert_allclose(found, [low[0], high[0]], rtol=0, atol=0.03)


def test_the_contents_name_every_part_and_no_link_is_dead(page):
    headings = [
        each.removesuffix("Contents").strip() for each in page.locator("h2").all_text_contents()
    ]
    assert page.locator("#contents a").all_inner_texts() == headings
    assert {"3D view", "Sign-off"} < set(headings)
    assert dead_links(page) == []


def test_a_phone_shows_every_column_and_paper_has_room_to_sign(browser, room):
    with opened(browser, room, 360, WITHOUT_WEBGL) as page:
        assert page.is_visible(".still img") and not page.is_visible("#field")
        assert off_screen(page) == []
        assert page.locator("#by-class tr:visible").count() > 40
        assert page.locator("#rescans [data-title='Mean, mm']").first.is_visible()
        page.set_viewport_size({"width": 665, "height": 900})  # A4, less its margins.
        page.emulate_media(media="print")
        assert off_screen(page) == []
        for name in ("Hall <3>", "Müller & Sons", "A. Surveyor"):
            assert name in page.inner_text("header") and name in page.inner_text(".signature")
        lines = page.locator(".signature div", has_text="Signature").all()
        assert len(lines) == 3 and all(line.bounding_box()["height"] > 55 for line in lines)
