"""What the browser tests share: opening a page, and reading its 3D view."""

import base64
import io
from contextlib import contextmanager

import numpy as np
from PIL import Image

WITHOUT_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"
_OFF_SCREEN = """() => [...document.querySelectorAll("main *")].filter((each) => {
  const box = each.getBoundingClientRect();
  return box.width && (box.left < 0 || box.right > innerWidth + 0.5);
}).map((each) => each.outerHTML.slice(0, 80))"""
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
    page.set_default_timeout(60_000)
    page.add_init_script(before)
    page.goto(path.as_uri())
    yield page
    page.close()
    assert not faults


def decoded(address):
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return np.asarray(image.convert("RGB")).astype(int)


def picture(page):
    """The points alone, without the marks and buttons above them."""
    return decoded(page.evaluate(_PICTURE))


def coloured(pixels):
    return np.ptp(pixels, axis=2) > 25


def orange(pixels):
    return pixels[..., 0] > pixels[..., 2] + 40


def picked(page):
    """The rows of the point's panel, by title."""
    titles, values = (page.locator(f"#point {tag}:visible") for tag in ("dt", "dd"))
    return dict(zip(titles.all_inner_texts(), values.all_inner_texts(), strict=True))


def off_screen(page):
    """What a reader would have to scroll sideways to see."""
    return page.evaluate(_OFF_SCREEN)


def dead_links(page):
    dead = "all => all.map(a => a.hash).filter(hash => !document.querySelector(hash))"
    return page.eval_on_selector_all("a", dead)
