"""One small simulated site in map coordinates, labelled and assessed once, and a browser."""

import json
import os
import shutil
from dataclasses import replace
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from support import run

import pointsure
from pointsure.simulate.hall import Hall
from pointsure.simulate.scene import CLASS_NAMES
from reporting.pages import FROZEN, ORIGIN, SCAN_NAME, SCAN_POINTS, VIEW_POINTS, WALL_NAME


@pytest.fixture(scope="package", autouse=True)
def small_view():
    """So that a small cloud is sampled, as a real one is. Its still is a quarter of the size."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pointsure.reporting.pictures.sample.VIEW_POINTS", VIEW_POINTS)
        patch.setattr("pointsure.reporting.pictures.still._WIDTH", 800)
        patch.setattr("pointsure.reporting.pictures.still._HEIGHT", 500)
        yield


@pytest.fixture(scope="package")
def site(tmp_path_factory, small_view):
    """A noisy scan is labelled, then assessed, with markup in its file names and class names."""
    if not find_spec("torch"):
        pytest.skip("the extra segment is not installed")
    folder, hall = tmp_path_factory.mktemp("site"), Hall(seed=3)
    scan, reference = hall.scan(SCAN_POINTS, 2), hall.reference(120_000)
    model = pointsure.Segmenter.load(FROZEN / "segmenter-1.zip")
    model.class_names = CLASS_NAMES | {2: WALL_NAME}
    model.save(folder / "labels.zip")
    for cloud, name in ((scan, SCAN_NAME), (reference, "reference.laz")):
        pointsure.write(replace(cloud, xyz=cloud.xyz + ORIGIN), folder / name)
    names = ("labelled.laz", "out.laz", "out.html", "errors.zip")
    labelled, output, page, errors = (folder / name for name in names)
    run("segment", "predict", folder / SCAN_NAME, "--model", folder / "labels.zip", "-o", labelled)
    printed = run(
        "assess", labelled, "--reference", folder / "reference.laz", "-o", output, "--json",
        "--tolerance-mm", 30, "--sample-points", 3000, "--save-model", errors, "--report", page,
        code=1,
    )  # fmt: skip
    return SimpleNamespace(
        folder=folder,
        output=output,
        page=page,
        summary=json.loads(printed.stdout),
        labels=json.loads((folder / "labelled.laz.json").read_text()),
    )


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    if not (path and find_spec("playwright")):
        if os.environ.get("POINTSURE_REQUIRE_BROWSER") == "1":
            pytest.fail("Chromium and Playwright are required, and one is absent")
        pytest.skip("Chromium or Playwright is absent")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # With no graphics card, Chromium draws WebGL in software only if told to.
        flags = ["--enable-unsafe-swiftshader"]
        with playwright.chromium.launch(executable_path=path, args=flags) as browser:
            yield browser
