"""How soon the app shows a large cloud, whether zooming reaches every point, and its ruler

``python -m benchmarks.app [viewer] [ruler]`` runs some parts only. ``viewer`` needs Chromium. It
takes the file that POINTSURE_KEEP_COPC names, or else writes 100 million points, which needs 10 GB.
"""

import os
import shutil
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
from laspy.copc import Bounds, load_octree_for_query

import pointsure
from benchmarks.common import span, spawn, store
from benchmarks.copc import write_halls
from pointsure.app.ruler import Assurance, End, measure_between
from pointsure.simulate.hall import Hall
from pointsure.simulate.survey import SURVEY_ERROR_MM, survey

PARTS = ("viewer", "ruler")
TRIES, PLACES, PAIRS = 3, 3, 20_000
READING_S = 10
"""How long the first page is looked at. Meanwhile the app loads its libraries."""
NEAR_M = 0.1
_FINISHED = """() => {
  const gl = document.querySelector("canvas").getContext("webgl2");
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
}"""
# The page keeps this clock, since asking it from outside takes a while.
_FIRST_PICTURE = """() => new Promise((resolve) => {
  const start = performance.now(), observer = new MutationObserver(() => {
    if (!Number(document.querySelector(".viewer")?.dataset.drawn)) return;
    observer.disconnect();
    (FINISHED)();
    resolve((performance.now() - start) / 1000);
  });
  observer.observe(document.body, { subtree: true, attributeFilter: ["data-drawn"] });
  document.querySelector("#files .look").click();
})""".replace("FINISHED", _FINISHED)


@contextmanager
def browser_on(folder):
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "pointsure", "app", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            address = app.stdout.readline().strip()
            given = {"executable_path": shutil.which("chromium")}
            with (
                sync_playwright() as playwright,
                playwright.chromium.launch(
                    **given, args=["--enable-unsafe-swiftshader"]
                ) as browser,
            ):
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                page.set_default_timeout(300_000)
                page.goto(address)
                yield page
        finally:
            app.terminate()


def large_file(folder):
    path = folder / "halls.copc.laz"
    if kept := os.environ.get("POINTSURE_KEEP_COPC"):
        path.hardlink_to(kept)
    else:
        write_halls(scan := folder / "scan.laz", 100)
        spawn("filter", scan, "-o", path)
        scan.unlink()
    return path


def seconds_until(page, selector, start):
    page.evaluate("new Promise(requestAnimationFrame)")
    page.wait_for_selector(selector)
    page.evaluate(_FINISHED)
    return time.perf_counter() - start


def viewer(folder):
    path, first_s, asked = large_file(folder), [], set()
    for attempt in range(TRIES):
        shutil.rmtree(folder / ".pointsure", ignore_errors=True)
        with browser_on(folder) as page:
            page.on("request", lambda request: asked.add(request.headers.get("range", "")))
            page.wait_for_timeout(1000 * READING_S)
            start = time.perf_counter()
            first_s.append(page.evaluate(_FIRST_PICTURE))
            if attempt == TRIES - 1:
                whole_s = seconds_until(page, ".viewer[aria-busy=false]", start)
                drawn = int(page.get_attribute(".viewer", "data-drawn"))
                zooms = [zoom_in(page, path, asked, n) for n in range(PLACES)]
    zoom_s, needed, fetched = zip(*zooms, strict=True)
    yield "Processes that wanted a core, on average", f"{os.getloadavg()[0]:.1f}"
    yield "Points in the file", f"{laspy.open(path).header.point_count:,}"
    yield f"From the click to the first picture, in {TRIES} tries", f"{span(first_s)} s"
    yield "Until the first view is complete", f"{whole_s:.1f} s, for {drawn:,} points"
    yield f"Zooming in until every point in view is drawn, at {PLACES} places", f"{span(zoom_s)} s"
    yield (
        "Nodes that laspy finds there, and those that the viewer read",
        f"{sum(needed)} and {sum(fetched)}",
    )


def zoom_in(page, path, asked, number):
    """Double-click a place, and go on to a view a few metres wide."""
    page.click("text=Reset")
    page.wait_for_selector(".viewer[aria-busy=false]")
    page.click("text=Plan")
    seconds_until(page, ".viewer[aria-busy=false]", 0)
    box, start = page.locator("canvas").bounding_box(), time.perf_counter()
    share = 0.3 + 0.17 * number
    page.mouse.dblclick(box["x"] + share * box["width"], box["y"] + 0.5 * box["height"])
    place = np.array([float(page.inner_text(f"dt[data-field={axis}] + dd")) for axis in "xyz"])
    while not page.text_content("#scale-bar text").endswith("mm"):
        page.click("[aria-label='Zoom in']")
        page.evaluate("new Promise(requestAnimationFrame)")
    seconds = seconds_until(page, ".viewer[data-complete=true]", start)
    with laspy.CopcReader.open(path) as reader:
        near = Bounds(place - NEAR_M, place + NEAR_M)
        nodes = load_octree_for_query(reader.source, reader.copc_info, reader.root_page, near)
    ranges = {f"bytes={node.offset}-{node.offset + node.byte_size - 1}" for node in nodes}
    return seconds, len(ranges), len(ranges & asked)


def ruler():
    """A distance is off by no more than the sum of its ends' true errors."""
    for seed, drift_mm in ((11, 5), (12, 30)):
        hall = Hall(seed)
        scan, checks = hall.scan(200_000, drift_mm=drift_mm), {"check_points": survey(hall)}
        checks["survey_error_mm"] = SURVEY_ERROR_MM, SURVEY_ERROR_MM
        for name, evidence in {
            "A reference of half, and check points": {
                "reference": hall.reference(800_000),
                **checks,
            },
            "The scan alone": {},
        }.items():
            cloud = pointsure.assess(scan, tolerance_mm=30, **evidence).cloud
            rows = np.random.default_rng(seed).integers(len(cloud), size=(PAIRS, 2))
            found = [
                measure_between(*(_end(cloud, n) for n in pair), Assurance("absolute"))
                for pair in rows
            ]
            u95_mm = np.array([each.u95_mm for each in found], float)
            bounded = np.array([each.is_bounded for each in found])
            holds = cloud["true_error_mm"][rows].sum(1) <= u95_mm
            partly = ~bounded & np.isfinite(u95_mm)
            shares = (
                f"{m.mean():.0%}, holding for {holds[m].mean():.1%}" if m.any() else "none"
                for m in (bounded, partly)
            )
            yield name, drift_mm, *shares, f"{np.nanmedian(u95_mm):.0f}"


def _end(cloud, row):
    return End(tuple(cloud.xyz[row]), {name: each[row] for name, each in cloud.fields.items()})


def main(parts):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    if "viewer" in parts:
        with TemporaryDirectory() as folder:
            store("app.viewer", ["What", "Measured"], viewer(Path(folder)))
    if "ruler" in parts:
        header = [
            "Evidence",
            "Drift (mm)",
            "Given as bounded",
            "Given with “or more”",
            "Median (mm)",
        ]
        store("app.ruler", header, ruler())


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
