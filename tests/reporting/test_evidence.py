"""A page of each kind of evidence, in map coordinates, as a client reads it on a phone."""

import re
from dataclasses import replace

import numpy as np
import pytest
import rooms
from designs import ROOM, scan_of, write_obj

import pointsure
from reporting.browsing import dead_links, off_screen, opened, picture
from reporting.pages import ORIGIN

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


def room(**options):
    cloud = rooms.room(16_000, **options)
    return replace(cloud, xyz=cloud.xyz + ORIGIN)


def alone(folder):
    return pointsure.assess(room(drift_m=0.01), tolerance_mm=60)


def drifted(folder):
    return pointsure.assess(room(drift_m=0.04), tolerance_mm=15)


def no_tolerance(folder):
    floor = np.random.default_rng(0).uniform([1, 1, 0], [5, 3, 0], (12, 3))
    return pointsure.assess(room(), check_points=floor + ORIGIN)


def changed(folder):
    after = room(seed=1)
    x, y, _ = (after.xyz - ORIGIN).T
    after.xyz[(x < 0.02) & (abs(y - 2) < 1), 0] += 0.06
    return pointsure.change(room(), after)


def design(folder):
    built = ROOM | {"Square": ROOM["Square"].moved(0.04, 0, 0)}
    write_obj(folder / "design.obj", ROOM.values())
    scan = scan_of(built.values(), 16_000)
    return pointsure.distance(scan, reference=folder / "design.obj", tolerance_mm=15)


def registered(folder):
    reference = scan_of(ROOM.values(), 16_000, seed=1).xyz + ORIGIN
    scan = scan_of(ROOM.values(), 8_000).xyz
    pairs = np.c_[scan[:4], scan[:4] + ORIGIN]
    return pointsure.register(scan, reference=reference, picked_pairs=pairs)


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
def test_each_kind_of_evidence_gets_a_whole_page(browser, tmp_path, job, tone, section):
    job(tmp_path).report(tmp_path / "r.html")
    with opened(browser, tmp_path / "r.html", 360) as page:
        assert page.inner_text(f".headline.{tone} .sentence")
        assert all(page.inner_text(row) for row in ("#rests-on", "#limits", "#next"))
        assert page.locator(f"#contents a[href='#{section}']").count() == 1
        ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
        assert len(ids) == len(set(ids))
        if job is not registered:  # Its page has no pictures.
            page.wait_for_selector("body.is-live")
            whole = picture(page)
            page.locator(".jump").first.dispatch_event("click")
            assert (picture(page) != whole).any()
            page.press("#scene", "Enter")
            assert page.is_visible("#point")
        assert off_screen(page) == dead_links(page) == []
        assert not re.search(r"\b(None|nan|NaN|undefined)\b(?! [a-z])", page.inner_text("main"))
