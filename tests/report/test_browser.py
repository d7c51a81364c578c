"""The page in Chromium."""

import base64
import io
import re
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import pointsure
from report.pages import SCAN_NAME, WALL_NAME

_PICTURE = """async () => {
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return document.getElementById("scene").toDataURL();
}"""


@contextmanager
def opened(browser, path, width=780, before="", **options):
    """Whatever a test does, the page must make no error, no dialog and no request."""
    page, faults = browser.new_page(viewport={"width": width, "height": 320}, **options), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or faults.append(r.url))
    page.add_init_script(before)
    page.goto(path.as_uri())
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def loaded(browser, site):
    with opened(browser, site.page) as page:
        page.wait_for_selector("body.is-live")
        yield page


@pytest.fixture
def page(loaded):
    loaded.select_option("#field", index=0)
    loaded.check("#worst")
    loaded.click("#reset")
    return loaded


def decoded(address):
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return np.asarray(image.convert("RGB")).astype(int)


def picture(page):
    """The points alone, without the marks and buttons above them."""
    return decoded(page.evaluate(_PICTURE))


def coloured(pixels):
    return np.ptp(pixels, axis=2) > 25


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
        "cut": lambda: page.fill("#cut", "80"),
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
        assert "mm" in legend.inner_text() or not name.endswith("_mm")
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


def test_the_legend_hides_a_class(page):
    page.select_option("#field", "label")
    before = coloured(picture(page)).mean()
    page.click(".live .legend:visible [data-code='2']")
    assert 0 < coloured(picture(page)).mean() < 0.9 * before


def test_a_click_gives_a_true_point_in_map_coordinates(page, site):
    picture(page)
    page.click("#scene")
    titles, values = (page.locator(f"#picked {tag}").all_inner_texts() for tag in ("dt", "dd"))
    shown, cloud = dict(zip(titles, values, strict=True)), pointsure.read(site.output)
    gaps = abs(cloud.xyz - [float(shown[axis]) for axis in "xyz"]).max(1)
    assert gaps.min() < 1e-4
    bound_mm = float(shown["Estimated 95% bound"].removesuffix(" mm"))
    assert bound_mm == pytest.approx(cloud.fields["error_p95_mm"][gaps.argmin()], abs=0.06)


def test_each_listed_region_is_a_jump_away(page):
    tags, pictures = page.locator(".jump").all_inner_texts(), set()
    assert {"R1", "D1"} <= set(tags)
    for tag in tags:
        page.dispatch_event(f"[data-region={tag}]", "click")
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


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_it_prints_with_a_still(page, paper):
    pages = re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))
    assert 4 <= len(pages) <= 8
    page.emulate_media(media="print")
    assert page.is_visible(".still img") and not page.is_visible("#scene")
    page.emulate_media(media="null")


def test_a_phone_without_webgl_gets_the_still_and_no_sideways_scroll(browser, site):
    without = "HTMLCanvasElement.prototype.getContext = () => null"
    with opened(browser, site.page, 360, without) as page:
        assert page.is_visible(".still img") and not page.is_visible("#field")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
