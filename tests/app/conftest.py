"""One folder of small simulated scans, one app on it, and one page."""

from contextlib import closing
from dataclasses import replace

import pytest
from reporting.conftest import browser  # noqa: F401
from reporting.pages import ORIGIN

import pointsure
from app.serving import App
from pointsure.simulate.hall import Hall


@pytest.fixture(scope="package")
def app(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("app") / "site").mkdir()
    scan = Hall(0).scan(8000)
    pointsure.write(replace(scan, xyz=scan.xyz + ORIGIN), folder / "scan.laz")
    served = App(folder)
    yield served
    assert served.stop() == 0


@pytest.fixture(scope="package")
def shared_page(app, browser):  # noqa: F811
    with closing(browser.new_page(viewport={"width": 1100, "height": 520})) as page:
        page.set_default_timeout(60_000)
        page.goto(app.address)
        yield page


@pytest.fixture
def page(app, shared_page):
    """Whatever a test does, no script fails, and nothing is asked of another server."""
    faults = []

    def logged(message):
        # The browser logs every refusal, such as that of a form.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def requested(request):
        if not request.url.startswith(("data:", f"http://127.0.0.1:{app.port}/")):
            faults.append(request.url)

    listeners = {"console": logged, "pageerror": lambda e: faults.append(e), "request": requested}
    if app.token not in shared_page.url:
        shared_page.goto(app.address)
    for event, listener in listeners.items():
        shared_page.on(event, listener)
    yield shared_page
    for event, listener in listeners.items():
        shared_page.remove_listener(event, listener)
    assert not faults
