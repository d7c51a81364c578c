"""The manual's examples give the exit codes that they state, and its links and pages hold."""

import ast
import inspect
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from designs import changed_hall, write_ifc
from scipy.spatial.transform import Rotation
from support import real, run
from surveys import ORIGIN, ground, on_ground, save, surveyed

import pointsure
from benchmarks import stored
from benchmarks.clean_scenes import walk
from benchmarks.common import store
from pointsure.simulate.hall import Hall
from pointsure.simulate.survey import survey

ROOT = Path(__file__).resolve().parents[1]
README, MANUAL = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))
FENCE = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RELEASED = FENCE.findall((ROOT / "tests" / "released_examples.txt").read_text("utf-8"))
SCAN_POINTS, DENSE_POINTS = 8000, 30_000
"""Most examples need few points. Check points on walls, and a registration, need more."""
OUTPUT_OPTIONS = ("-o", "--report", "--save-model", "--raster", "--geopackage", "--tables")


def commands(block):
    """Yield each command's words, and its exit code: 0, or that of a comment ``# exits 3``."""
    for line in re.findall(r"^\$ pointsure (.*)", block.replace("\\\n", ""), re.MULTILINE):
        stated = re.search(r"# exits (\d+)", line)
        yield shlex.split(line, comments=True), int(stated[1]) if stated else 0


def value_of(option, words):
    return words[words.index(option) + 1]


def check(words, code):
    result = run(*words, code=code)
    for option in set(OUTPUT_OPTIONS) & set(words):
        assert Path(value_of(option, words)).exists(), words
    return result


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The simulated files that the examples name."""
    folder, hall = tmp_path_factory.mktemp("examples"), Hall(0)
    clouds = {
        "scan": hall.scan(SCAN_POINTS),
        "hall": hall.scan(DENSE_POINTS),
        "drifted": hall.scan(DENSE_POINTS, drift_mm=60),
        "next-scan": Hall(1).scan(DENSE_POINTS),
        "reference": hall.reference(60_000),
    }
    turn = Rotation.from_euler("z", 40, degrees=True)
    clouds["turned"] = pointsure.Cloud(turn.apply(clouds["hall"].xyz))
    terrain = ground(12_000)
    true_m = terrain.xyz[:, 2] - on_ground((terrain.xyz - ORIGIN)[:, :2])[:, 2]
    clouds["terrain"] = terrain.with_fields({"true_error_mm": 1000 * abs(true_m)})
    for seed, name in enumerate(["train/a", "train/b", "train/c", "test/d"], 2):
        clouds[name] = Hall(seed).scan(4000)
    for name, cloud in clouds.items():
        (folder / name).parent.mkdir(exist_ok=True)
        pointsure.write(cloud, folder / f"{name}.laz")
    walked = walk("bays", 0, frames=24, points=1000, people=2)
    pointsure.write(walked.cloud, folder / "walk.laz")
    walked.trajectory(folder)
    floor_m = clouds["reference"].xyz[clouds["reference"]["classification"] == 1]
    save(folder / "control.csv", floor_m[9 :: len(floor_m) // 6])
    save(folder / "points.csv", survey(hall), row="CP{p},{e},{n},{z}")
    save(folder / "ground.csv", surveyed())
    write_ifc(folder / "design.ifc", changed_hall(hall, furnished=False)[0])
    return folder


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
@pytest.mark.parametrize(
    "page", [p for p in MANUAL if FENCE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_examples_give_their_exit_codes(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    names = {}
    for kind, block in FENCE.findall(page.read_text("utf-8")):
        if kind == "python":
            exec(block, names)
        else:
            for words, code in commands(block):
                check(words, code)


def test_the_stated_verdicts_are_true_by_a_wide_margin(files):
    """A design is left out, because its verdict is on the building and not on the scan."""
    shares = {0: [], 1: [], 3: []}
    for page in MANUAL:
        for _, block in FENCE.findall(page.read_text("utf-8")):
            for words, code in commands(block):
                judged = words[0] in ("assess", "distance") and "--tolerance-mm" in words
                if judged and "design.ifc" not in words:
                    true_mm = pointsure.read(files / words[1])["true_error_mm"]
                    shares[code].append(
                        np.mean(true_mm <= float(value_of("--tolerance-mm", words)))
                    )
    assert min(shares[0]) > 0.98
    assert max(shares[1]) < 0.8
    assert min(shares[3]) > 0.98  # These scans are good, and only the evidence is lacking.


def test_the_readme_shows_the_figures_that_its_command_prints(tmp_path, monkeypatch):
    shutil.copytree(real("check-points/marsh"), tmp_path / "marsh", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path)
    ((_, block),) = FENCE.findall(README.read_text("utf-8"))
    ((words, code),) = commands(block)
    answer = block.replace("\\\n", "").partition("\n")[2]
    shown, printed = (re.findall(r"\d+\.\d+", text) for text in (answer, check(words, code).stdout))
    assert shown and set(shown) <= set(printed)


def test_the_released_commands_and_options_are_still_known(tmp_path, monkeypatch):
    """The parser refuses an unknown command or option before it prints the help."""
    monkeypatch.chdir(tmp_path)
    lines = [words for _, block in RELEASED for words, _ in commands(block)]
    assert lines
    for words in lines:
        run(*words, "--help")
    run("assess", "scan.laz", "--no-such-option", "--help", code=2)


def test_the_released_functions_still_take_their_arguments():
    trees = [ast.parse(block) for kind, block in RELEASED if kind == "python"]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    own = [call for call in calls if re.fullmatch(r"pointsure\.\w+", ast.unparse(call.func))]
    assert own
    for call in own:
        keywords = {keyword.arg: None for keyword in call.keywords}
        inspect.signature(getattr(pointsure, call.func.attr)).bind(*call.args, **keywords)


def test_the_readme_leads_to_every_page():
    table = README.read_text("utf-8").partition("## Manual")[2]
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", table)) == {page.name for page in MANUAL}


def test_the_manual_names_all_that_is_public():
    manual = "".join(page.read_text("utf-8") for page in MANUAL)
    named = set(re.findall(r"(?:`|pointsure\.)(\w+)", manual))
    assert set(pointsure.__all__) - {"__version__"} <= named


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *MANUAL], ids=lambda p: p.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_results_page_is_in_step_with_the_stored_tables():
    assert stored.PAGE.read_text("utf-8") == stored.page(), "Run python -m benchmarks.stored."


def test_every_stored_table_has_a_benchmark_that_writes_it():
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "benchmarks").glob("*.py"))
    kept = {f"{name}.{key}" for name in stored.NAMES for key in stored.load(name)}
    assert set(re.findall(r'\bstore\(\s*"([\w.]+)"', sources)) == kept
    assert {path.stem for path in stored.FOLDER.glob("*.json")} == set(stored.NAMES)


def test_a_run_replaces_its_own_figures_and_keeps_the_method(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "FOLDER", shutil.copytree(stored.FOLDER, tmp_path / "results"))
    monkeypatch.setattr("sys.argv", ["passes.py", "real"])
    before = stored.load("passes")
    store("passes.real", ["Scan", "Gap"], [["a", 1.5]])
    after = stored.load("passes")
    old, new = before.pop("real"), after.pop("real")
    assert after == before and new.method == old.method
    assert new.measured.lines == ["Scan | Gap", "a | 1.5"]
    assert new.measured.command == "python -m benchmarks.passes real"
    assert old.measured.remarks and not new.measured.remarks
