"""What the app's tests share: the command in a process of its own, and its page in Chromium."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from reporting.browsing import decoded

PATIENCE_S = 300
"""A job may have to compile its kernels."""
_ENDED = ".run:not([data-state=waiting], [data-state=running])"


class App:
    def __init__(self, folder):
        self.folder = folder
        self.start()

    def start(self):
        command = [sys.executable, "-m", "pointsure", "app", self.folder, "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().rstrip("\n")
        printed = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=([\w-]{32,})", self.address)
        self.port, self.token = int(printed[1]), printed[2]

    def stop(self):
        self.process.terminate()
        self.process.stdout.close()
        return self.process.wait()

    def request(self, path, body=None, method=None, **headers):
        """Return the status and the content. The path goes as it is given."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        sent = None if body is None else json.dumps(body)
        connection.request(method or ("GET" if body is None else "POST"), path, sent, headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    def ask(self, path, body=None, method=None):
        status, content = self.request(f"/{self.token}/{path}", body, method)
        return status, json.loads(content)

    def begin(self, job, replace=(), **values):
        status, run = self.ask("runs", {"job": job, "values": values, "replace": list(replace)})
        assert status == 200, run
        return run

    def now(self, run):
        return next(each for each in self.ask("runs")[1] if each["id"] == run["id"])

    def ended(self, run):
        until(lambda: self.now(run)["state"] not in ("waiting", "running"))
        return self.now(run)

    def files(self):
        """All that is in the folder, but for the app's own records."""
        walked = os.walk(self.folder)  # Unlike rglob, it lets a folder vanish meanwhile.
        found = (Path(at, name) for at, folders, files in walked for name in folders + files)
        return {path for path in found if ".pointsure" not in path.parts}

    def job_processes(self):
        """On Linux, they are the children of one of the app's children."""
        return [job for child in _children(self.process.pid) for job in _children(child)]


def _children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def until(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def fill_in(page, job, **values):
    """Go from the first page to the job's form, and send it."""
    page.click("#new-job")
    if not page.locator(f"[data-job={job}]").is_visible():
        page.click(".more > summary")
    page.click(f"[data-job={job}]")
    for name, value in values.items():
        field = page.locator(f"#field-{name}")
        for fold in page.locator("details:not([open])", has=field).element_handles():
            fold.evaluate("fold => { fold.open = true; }")
        field.check() if value is True else field.fill(str(value))
    page.click("[type=submit]")


def ending(page):
    return page.wait_for_selector(_ENDED, timeout=1000 * PATIENCE_S).get_attribute("data-state")


def settled(page):
    """Wait until the viewer has drawn all that it means to."""
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.wait_for_selector(".viewer[aria-busy=false]")


def picture(page):
    """The points alone, without the marks and panels above them."""
    settled(page)
    return decoded(page.evaluate("document.querySelector('canvas').toDataURL()"))


def click_at(page, x, y):
    page.locator("canvas").click(position={"x": float(x), "y": float(y)}, force=True)


def picked(page):
    """The rows of the point's panel, by field."""
    rows = "all => all.map(each => [each.dataset.field, each.nextSibling.textContent])"
    return dict(page.eval_on_selector_all(".readout dt", rows))


def millimetres_per_pixel(page):
    """As the scale bar says."""
    length, unit = page.text_content("#scale-bar text").split()
    pixels = page.eval_on_selector("#scale-bar path", "path => path.getBBox().width")
    return float(length) * {"mm": 1, "m": 1000}[unit] / pixels
