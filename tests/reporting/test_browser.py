"""The page in Chromium."""

import re

import numpy as np
import pytest

import pointsure
from reporting.browsing import coloured, decoded, opened, picked, picture
from reporting.pages import SCAN_NAME, WALL_NAME


@pytest.fixture(scope="module")
def loaded(browser, site):
    with opened(browser, site.page) as page:
        page.wait_for_selector("body.is-live")
        yield page


@pytest.fixture
def page(loaded):
    loaded.select_option("#field", index=0)
    loaded.click("#reset")
    loaded.check("#worst")
    return loaded


def drag(page, button="left"):
    page.hover("#scene")
    box = page.locator("#scene").bounding_box()
    page.mouse.down(button=button)
    page.mouse.move(box["x"] + box["width"] / 2 + 60, box["y"] + box["height"] / 2 + 20)
    page.mouse.up(button=button)


def test_points_are_drawn_as_in_the_still(page):
    pixels = picture(page)
    assert 0.05 < coloured(pixels).mean() < 0.7
    still = decoded(page.get_attribute(".still img", "src"))
    outlines = []
    for each in (pixels, still):
        rows, columns = np.nonzero(coloured(each))
        middle = np.array(each.shape[:2])[:, None] / 2
        outlines.append(np.percentile((rows, columns) - middle, [5, 50, 95], axis=1) / len(each))
    np.testing.assert_allclose(*outlines, atol=0.03)


def test_each_control_changes_the_picture(page):
    controls = {
        "orbit": lambda: drag(page),
        "pan": lambda: drag(page, "right"),
        "wheel": lambda: (page.hover("#scene"), page.mouse.wheel(0, -200)),
        "keys": lambda: page.press("#scene", "ArrowLeft"),
        "worst": lambda: page.uncheck("#worst"),
        "cut": lambda: page.fill("#cut", "1400"),
        **{n: lambda n=n: page.click(f"#{n}") for n in ("plan", "front", "zoom-in", "zoom-out")},
    }
    first = before = picture(page)
    for name, use in controls.items():
        use()
        after = picture(page)
        assert (after != before).any(2).mean() > 0.002, name
        before = after
    page.check("#worst")
    page.click("#reset")
    np.testing.assert_array_equal(picture(page), first)


def test_each_field_has_its_colours_and_legend(page):
    names = page.eval_on_selector_all("#field option", "all => all.map(each => each.value)")
    pictures = set()
    for name in names:
        page.select_option("#field", name)
        pictures.add(picture(page).tobytes())
        legend = page.locator(".live .legend:visible")
        assert legend.get_attribute("data-field") == name
        assert "30 mm\ntolerance" in legend.inner_text() or not name.endswith("_mm")
    assert len(pictures) == len(names) > 10


def test_the_threshold_leaves_the_points_over_it(page):
    def blue_and_orange():
        red, _, blue = picture(page).transpose(2, 0, 1)
        return (blue > red + 25).sum(), (red > blue + 40).sum()

    assert min(blue_and_orange()) > 500
    page.fill("#threshold", "50")
    blue, orange = blue_and_orange()
    assert page.inner_text("#threshold-text") == "Only over 30 mm"
    assert blue == 0 and orange > 500


def test_points_where_the_model_does_not_apply_are_grey(page):
    page.select_option("#field", "applicable")
    page.click(".live .legend:visible [data-code='1']")
    assert coloured(picture(page)).any()
    for name in ("error_p95_mm", "error_mm", "loa"):
        page.select_option("#field", name)
        pixels = picture(page)
        assert (pixels < 250).any() and not coloured(pixels).any()
        assert "model does not apply" in page.inner_text(".live .legend:visible")


def test_the_panel_shows_no_certain_estimate_and_none_beside_a_measurement(page):
    page.select_option("#field", "c2c_mm")
    page.press("#scene", "n")
    assert picked(page)["Within the tolerance"] == "no"
    assert "Estimated 95% bound" in page.inner_text("#overruled")
    assert "Estimated" not in page.inner_text("#picked")
    page.select_option("#field", "unmatched")
    page.click(".live .legend:visible [data-code='0']")
    page.press("#scene", "Enter")
    chance = picked(page)["Chance of being within 30 mm"]
    assert re.fullmatch(r"(over )?\d\d?\.\d%", chance) and not page.is_visible("#overruled")


def test_a_click_gives_a_true_point_in_map_coordinates(page, site):
    picture(page)
    page.click("#scene")
    shown, cloud = picked(page), pointsure.read(site.output)
    gaps = abs(cloud.xyz - [float(shown[axis]) for axis in "xyz"]).max(1)
    assert gaps.min() < 1e-4
    bound_mm = float(shown["Estimated 95% bound"].removesuffix(" mm"))
    assert bound_mm == pytest.approx(cloud.fields["error_p95_mm"][gaps.argmin()], abs=0.06)


def test_a_listed_region_is_a_jump_away(page):
    tags, pictures = ["R1", "R2", "D1", "D2"], set()
    for tag in tags:
        page.dispatch_event(f"#region-{tag} .jump", "click")
        pixels = picture(page)
        assert coloured(pixels).any(), tag
        pictures.add(pixels.tobytes())
    assert len(pictures) == len(tags)
    assert page.locator("#scene").bounding_box()["y"] < 200


def test_markup_in_names_stays_text(page):
    assert page.inner_text("h1") == SCAN_NAME
    assert WALL_NAME in page.text_content(".legend[data-field=label]")
    assert page.locator("#injected, img[src=x]").count() == 0


def test_the_policy_forbids_the_network(page):
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert {s for s in sources if not s.startswith("'sha256-")} == {
        "'none'",
        "data:",
        "'unsafe-inline'",
    }


def test_it_prints_with_a_still(page):
    pages = re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter"))
    assert 4 <= len(pages) <= 10
    page.emulate_media(media="print")
    assert page.is_visible(".still img") and not page.is_visible("#scene")
    page.emulate_media(media="null")
