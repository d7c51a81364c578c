"""A page of each kind of evidence, in map coordinates, as a client reads it on a phone."""

import re
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import rooms
from designs import ROOM, box, scan_of, write_obj

import pointsure
from pointsure.reporting.subjects.check_points import after_fail
from reporting.browsing import dead_links, decoded, off_screen, opened, orange, picked, picture
from reporting.pages import ORIGIN, viewed

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

IDS = [f"SITE-A-GROUND-FLOOR-TARGET{number:03}" for number in range(24)]
WALL = "Basic Wall East"
_BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


def room(**options):
    cloud = rooms.room(16_000, **options)
    return replace(cloud, xyz=cloud.xyz + ORIGIN)


def alone(folder):
    return pointsure.assess(room(drift_m=0.01), tolerance_mm=60)


def drifted(folder):
    return pointsure.assess(room(drift_m=0.04), tolerance_mm=15)


def no_tolerance(folder):
    floor = np.random.default_rng(0).uniform([1, 1, 0], [5, 3, 0], (len(IDS), 3))
    floor[3, 2] += 0.4
    rows = (f"{id},{x},{y},{z}" for id, (x, y, z) in zip(IDS, floor + ORIGIN, strict=True))
    (folder / "points.csv").write_text("\n".join(["id,x,y,z", *rows]))
    return pointsure.assess(room(), check_points=folder / "points.csv", exclude_points=IDS[3:4])


def changed(folder):
    """The top of the west wall has moved east, and a table top has vanished."""
    after = room(seed=1)
    x, y, z = (after.xyz - ORIGIN).T
    after.xyz[(x < 0.02) & (abs(y - 2) < 1.5) & (abs(z - 2.25) < 0.65), 0] += 0.2
    table = np.random.default_rng(0).uniform([3, 1.5, 0.8], [4, 2.5, 0.805], (200, 3))
    return pointsure.change(np.r_[room().xyz, table + ORIGIN], after.xyz)


def design(folder):
    """A wall stands further into the room than the view's points lie apart."""
    built = ROOM | {"East": ROOM["East"].moved(-0.13, 0, 0)}
    hidden = [box(f"Buried {n}", (n / 3, 2, -2), (n / 3 + 0.1, 2.1, -1)) for n in range(21)]
    named = ROOM | {"East": ROOM["East"]._replace(name=WALL)}
    write_obj(folder / "design.obj", [*named.values(), *hidden])
    scan = scan_of(built.values(), 16_000)
    return pointsure.distance(scan, reference=folder / "design.obj", tolerance_mm=15)


def registered(folder):
    reference = scan_of(ROOM.values(), 16_000, seed=1).xyz + ORIGIN
    scan = scan_of(ROOM.values(), 8_000).xyz
    pairs = np.c_[scan[:4], scan[:4] + ORIGIN]
    return pointsure.register(scan, reference=reference, picked_pairs=pairs)


@pytest.fixture(scope="module")
def made(browser, tmp_path_factory):
    """Each job runs once, and its page stays open."""

    @cache
    def make(job):
        path = tmp_path_factory.mktemp(job.__name__) / "r.html"
        (result := job(path.parent)).report(path)
        page = pages.enter_context(opened(browser, path, 360))
        if job is not registered:  # Its page has no pictures.
            page.wait_for_selector("body.is-live")
        return SimpleNamespace(summary=result.summary, path=path, page=page)

    with ExitStack() as pages:
        yield make


@pytest.mark.parametrize(
    ("job", "tone", "section"),
    [
        (alone, "undecided", "passes"),
        (drifted, "fail", "passes"),
        (no_tolerance, "plain", "check-points"),
        (changed, "plain", "change"),
        (design, "fail", "design"),
        (registered, "plain", "registration"),
    ],
)
def test_each_kind_of_evidence_gets_a_whole_page(made, job, tone, section):
    page = made(job).page
    assert page.inner_text(f".headline.{tone} .sentence")
    assert all(page.inner_text(row) for row in ("#rests-on", "#limits", "#next"))
    # A small phone shows 640 pixels.
    assert (
        page.eval_on_selector("#next li", "e => e.getBoundingClientRect().bottom + scrollY") < 640
    )
    assert page.locator(f"#contents a[href='#{section}']").count() == 1
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))
    if job is not registered:
        page.dispatch_event("#reset", "click")
        whole = picture(page)
        page.locator(".jump").first.dispatch_event("click")
        assert (picture(page) != whole).any()
        page.press("#scene", "Enter")
        assert page.is_visible("#point")
    assert off_screen(page) == dead_links(page) == []
    assert not re.search(r"\b(None|nan|NaN|undefined)\b(?! [a-z])|`", page.inner_text("main"))


def middles(page, selector):
    boxes = page.eval_on_selector_all(selector, _BOXES)
    return np.array([[b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes])


def test_the_gap_that_a_section_draws_is_that_of_its_caption(made):
    page, scanned = made(drifted).page, "#doubled figure:first-child"
    ticks = page.locator(f"{scanned} .tick.y").all_text_contents()
    ticks_mm = [float(each.replace("−", "-")) for each in ticks]
    mm_per_pixel = abs(np.polyfit(middles(page, f"{scanned} .tick.y")[:, 1], ticks_mm, 1)[0])
    heights = middles(page, f"{scanned} circle")[:, 1] * mm_per_pixel
    lower = heights > (heights.min() + heights.max()) / 2
    drawn_mm = np.median(heights[lower]) - np.median(heights[~lower])
    (said_mm,) = re.findall(r"([\d.]+) mm", page.inner_text("#doubled .small"))
    assert min(lower.sum(), (~lower).sum()) >= 8
    assert drawn_mm == pytest.approx(float(said_mm), abs=1)
    assert drawn_mm == pytest.approx(made(drifted).summary.passes.section.gap_mm, abs=1)
    assert drawn_mm == pytest.approx(2 * 40 / 3**0.5, abs=4)
    assert np.ptp(middles(page, "#doubled figure + figure circle")[:, 1]) * mm_per_pixel < 25


def test_a_jump_to_a_wall_that_stands_forward_shows_it_and_names_it(made):
    page = made(design).page
    page.dispatch_event("#region-6 .jump", "click")
    assert orange(picture(page)).mean() > 0.08
    page.press("#scene", "Enter")
    assert float(picked(page)["x"]) == pytest.approx(7.87, abs=0.02)
    assert picked(page)["Element"] == f"6, {WALL}" and WALL in page.inner_text("#focus-text")


def test_a_wall_that_fails_is_named_first_with_its_way_and_has_its_pin(made):
    page = made(design).page
    assert WALL in page.inner_text("#finding") and WALL in page.inner_text("#sign-off")
    assert re.search(rf"{WALL}.* west\b", page.inner_text("#found li"))
    assert page.locator("#map-element_state .pin").all_inner_texts() == ["6"]
    (foot, *_), (arrow, *_) = (
        middles(page, f"#map-element_state .pointers {each}") for each in ("circle", ".arrow")
    )
    assert arrow[0] < foot[0] - 10 and arrow[1] == pytest.approx(foot[1], abs=2)


def test_paper_shows_what_is_folded_away(made):
    page = made(design).page
    assert not page.is_visible("#unscanned-elements")
    page.emulate_media(media="print")
    assert page.locator("#unscanned-elements tbody tr:visible").count() == 21
    page.emulate_media(media="null")
    page.click("details:has(+ .folded #unscanned-elements) summary")
    assert page.is_visible("#unscanned-elements")


def test_a_jump_to_a_failing_part_shows_its_points_alone_and_back_returns(made):
    page = made(drifted).page
    assert page.locator("#found a[href='#each-part']").count() == 1
    jump = page.locator("#each-pass .jump").last
    jump.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    jump.click()
    for _ in range(2):
        page.press("#scene", "n")
        assert picked(page)["Scanner pass"] == jump.inner_text()
    assert abs(page.evaluate("scrollY") - scrolled) > 300
    page.go_back()
    page.wait_for_function("y => Math.abs(scrollY - y) < 5", arg=scrolled)


def test_the_first_view_and_the_still_show_the_largest_change_and_what_vanished(made):
    page, (moved, vanished) = made(changed).page, made(changed).summary.regions
    assert (moved.what, vanished.what) == ("moved east", "vanished")
    view = viewed(made(changed).path)
    assert moved.centre[2] < view["cut"] < ORIGIN[2] + 2.95  # The roof is off all the same.
    assert [each["tag"] for each in view["pointers"]] == ["C1", "C2"]
    assert view["pointers"][0]["way"] == pytest.approx([1, 0, 0], abs=0.05)
    (box,) = (np.array(each["corners"]) for each in view["traces"])
    assert [box.min(0).tolist(), box.max(0).tolist()] == [vanished.min, vanished.max]
    page.dispatch_event("#reset", "click")
    picture(page)
    red, green, _ = decoded(page.eval_on_selector("#marks", "e => e.toDataURL()")).transpose(
        2, 0, 1
    )
    assert (red > green + 80).sum() > 50
    page.emulate_media(media="print")
    assert page.locator(".still .on-desk text").all_text_contents() == [
        "C1: moved east",
        "C2: vanished",
    ]
    assert page.is_visible(".still polyline") and page.is_visible(".still .arrow")
    page.emulate_media(media="null")


def test_the_next_worst_place_is_a_change_and_never_noise(made):
    page = made(changed).page
    page.dispatch_event("#reset", "click")
    for tag in ("C1", "C2", "C1"):
        page.dispatch_event("#next-worst", "click")
        assert page.inner_text("#focus-text").startswith(tag)
    assert picked(page)["Region"] == "C1, moved east"
    assert abs(float(picked(page)["Change along the normal"][:-3])) == pytest.approx(200, abs=10)


def test_an_excluded_point_is_named_in_the_headline_and_where_the_client_signs(made):
    page, point = made(no_tolerance).page, made(no_tolerance).summary.check_points.points[3]
    for where in ("#finding", "#sign-off"):
        assert f"{IDS[3]} ({abs(point.residual_mm):.1f} mm" in page.inner_text(where)


def test_a_jump_to_a_blunder_shows_the_scan_below_it(made):
    page = made(no_tolerance).page
    page.locator("#residuals .jump").nth(3).dispatch_event("click")
    page.press("#scene", "Enter")
    assert float(picked(page)["z"]) == pytest.approx(ORIGIN[2], abs=0.02)


@pytest.mark.parametrize(("width", "least"), [(780, 20), (360, 10)])
def test_ids_on_the_plan_are_whole_and_clear_of_each_other(made, width, least):
    page, labels = made(no_tolerance).page, "#map-residuals .labels text:visible"
    page.set_viewport_size({"width": width, "height": 320})
    (start,) = re.findall("“(.*)”", page.inner_text("#map-residuals figcaption"))
    ids = {start + each for each in page.locator(labels).all_text_contents()}
    boxes = page.eval_on_selector_all(labels, _BOXES)
    page.set_viewport_size({"width": 360, "height": 320})
    assert {IDS[3]} < ids <= set(IDS) and len(ids) >= least
    low, high = (np.array([[b[x], b[y]] for b in boxes]) for x, y in ("xy", ("right", "bottom")))
    overlaps = ((low[:, None] < high - 1) & (high[:, None] > low + 1)).all(2)
    assert overlaps.sum() == len(ids)  # Each with itself.


@pytest.mark.parametrize(
    ("blunder", "rest_mm", "advised"),
    [(True, (0, 3), ["look"]), (False, (40, 41), ["move"]), (True, (40, 41), ["look", "move"])],
)
def test_a_move_is_advised_only_if_the_points_but_the_blunders_agree_on_one(
    made, blunder, rest_mm, advised
):
    checks = made(no_tolerance).summary.check_points
    (heights,) = checks.directions
    rest = replace(heights.figures, mean_mm=rest_mm[0], rmse_mm=rest_mm[1])
    points = [replace(each, used=each.used or blunder) for each in checks.points]
    checks = replace(checks, points=points, directions=[replace(heights, without_blunders=rest)])
    steps = [str(each) for each in after_fail(checks, tolerance_mm=20)]
    assert ["look" if IDS[3] in each else "move" * ("40.0 mm" in each) for each in steps] == advised
