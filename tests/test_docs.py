"""The manual's examples run, page by page, on small simulated files; and its links hold."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from designs import changed_hall, write_ifc
from typer.testing import CliRunner

import pointsure
from pointsure.cli.app import app
from pointsure.simulate.hall import Hall

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ROUTE = re.compile(r"^\| ([^|]*) \| `pointsure ([^`]*)` \|", re.MULTILINE)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, hall = tmp_path_factory.mktemp("examples"), Hall(0)
    clouds = {"scan": hall.scan(8000), "reference": hall.reference(60_000)}
    for seed, name in enumerate(["next-scan", "train/a", "train/b", "train/c", "test/d"], 1):
        clouds[name] = Hall(seed).scan(8000)
    for name, cloud in clouds.items():
        (folder / name).parent.mkdir(exist_ok=True)
        pointsure.write(cloud, folder / f"{name}.laz")
    with (folder / "model.obj").open("w") as file:
        np.savetxt(file, hall.mesh()[0], "v %.5f %.5f %.5f")
        np.savetxt(file, hall.mesh()[1] + 1, "f %d %d %d")
    floor = clouds["reference"].xyz[
        abs(clouds["reference"].xyz[:, 2] - clouds["reference"].xyz[:, 2].min()) < 0.01
    ]
    for name, xyz in (
        ("points", floor[:: len(floor) // 12]),
        ("control", floor[9 :: len(floor) // 6]),
    ):
        rows = (f"CP{n},{x},{y},{z}\n" for n, (x, y, z) in enumerate(xyz))
        (folder / f"{name}.csv").write_text("id,x,y,z\n" + "".join(rows))
    write_ifc(folder / "design.ifc", changed_hall(hall, furnished=False)[0])
    return folder


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if FENCE.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    names = {}
    for kind, text in FENCE.findall(page.read_text()):
        if kind == "python":
            exec(text, names)
            continue
        for line in re.findall(r"^\$ pointsure (.*)", text.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(line, comments=True))
            judged = line.startswith(("assess", "distance")) and "--tolerance-mm" in line
            verdicts = (1, 3) if judged else ()
            assert result.exit_code in (0, *verdicts), f"{line}\n{result.output}"


def test_each_kind_of_evidence_leads_from_the_readme_to_a_report(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    shutil.copy("reference.laz", "before.laz")
    shutil.copy("scan.laz", "after.laz")
    readme, ending = PAGES[0].read_text(), "-o out.laz --report report.html"
    routes = dict(ROUTE.findall(readme))
    kinds = (
        "Only a scan",
        "Check points",
        "A reference",
        "An error model",
        "A design",
        "two dates",
        "frame",
    )
    assert all(kind in have for kind, have in zip(kinds, routes, strict=True))
    assert f"Add `{ending}` to each command" in readme
    for line in routes.values():
        result = CliRunner().invoke(app, f"{line} {ending}")
        assert result.exit_code in (0, 1, 3), f"{line}\n{result.output}"
        assert 'id="next"' in Path("report.html").read_text("utf-8")
        Path("report.html").unlink()


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text().split("## Manual")[1]))
    assert linked == {page.name for page in PAGES[1:]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
