import tomllib
from pathlib import Path

import pytest
from support import plane, refusal, run, run_json

import pointsure
from pointsure.jobs.common.calling import perform
from pointsure.jobs.common.settings_file import with_settings
from pointsure.jobs.options import SegmentTrainOptions, TrainOptions


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job").mkdir()
    for name, height_m in {"a": 0.002, "b": 0.02, "reference": 0}.items():
        pointsure.write(pointsure.Cloud(plane(20, 0.05, height_m)), f"job/{name}.las")


def saved(text, encoding="utf-8"):
    Path("job/s.toml").write_text(text, encoding)
    return "--settings", "job/s.toml"


def test_typed_options_override_a_section_which_overrides_the_top():
    top = "scan = 'a.las'\nreference = 'ref*.las'\noutput = 'o.las'\ntolerance-mm = 1\n"
    own = "[distance]\nTolerance_mm = 5\nkeep-unmatched = true\n[segment.predict]\nviews = 2\n"
    settings = saved((top + own).replace("\n", "\r\n"), "utf-8-sig")
    summary = run_json("distance", *settings)
    assert (summary["verdict"]["tolerance_mm"], summary["scan"]["name"]) == (5, "job/a.las")
    assert summary["run"]["settings"]["matching"]["keep_unmatched"]
    typed = ["job/b.las", "--tolerance-mm", 10, "--unset", "keep-unmatched"]
    summary = run_json("distance", *settings, *typed, code=1)
    assert (summary["verdict"]["tolerance_mm"], summary["scan"]["name"]) == (10, "job/b.las")
    assert not summary["run"]["settings"]["matching"]["keep_unmatched"]


def test_saved_settings_repeat_a_failing_run_from_another_folder(monkeypatch):
    job = ["job/b.las", "--reference", "job/reference.las", "-o", 'o "ü".las', "--method", "plane"]
    first = run_json("distance", *job, "--tolerance-mm", 5, "--save-settings", "job/s.toml", code=1)
    monkeypatch.chdir("job")
    again = run_json("distance", "--settings", "s.toml", code=1)
    assert again["run"]["settings"] == first["run"]["settings"]
    assert again["run"]["output"] == first["run"]["output"] | {"path": '../o "ü".las'}
    assert "reach-m" not in tomllib.loads(Path("s.toml").read_text("utf-8"))["distance"]


def test_settings_can_be_saved_in_a_new_output_folder():
    run("filter", "job/a.las", "-o", "out", "--save-settings", "out/s.toml")
    stored = tomllib.loads(Path("out/s.toml").read_text())
    assert stored == {"filter": {"cloud": ["../job/a.las"], "output": "."}}


def test_pairs_and_lists_go_out_and_come_back():
    text = "pair = [['a', 'b'], ['c', 'd']]\noutput = 'm.zip'\ninputs = ['intensity', 'colour']"
    given = with_settings(TrainOptions, {"settings": saved(text)[1], "save_settings": "again.toml"})
    first = perform(lambda options: options, TrainOptions, given)
    again = TrainOptions.of(with_settings(TrainOptions, {"settings": "again.toml"}))
    assert (first.pair, first.output, first.inputs) == (again.pair, again.output, again.inputs)
    assert first.pair[1] == (Path("job/c"), Path("job/d"))
    assert first.inputs == ("intensity", "colour")


def test_python_reads_and_saves_the_same_files():
    text = "[distance]\nreference = 'ref*.las'\ntolerance-mm = 5\nclass-names = {0 = 'a, b'}"
    first = pointsure.distance("job/b.las", settings=saved(text)[1], save_settings="again.toml")
    assert (first.summary.verdict.result, first.summary.class_names) == ("fail", {0: "a, b"})
    again = run_json("distance", "--settings", "again.toml", code=1)
    assert again["run"]["settings"] == first.summary.run.settings
    with pytest.raises(pointsure.PointsureError, match="save_settings"):
        pointsure.distance(plane(20), "job/reference.las", save_settings="array.toml")
    assert not Path("array.toml").exists()


def test_a_file_that_the_release_saved_still_opens():
    path = Path(__file__).parents[1] / "frozen" / "settings-1.toml"
    given = with_settings(SegmentTrainOptions, {"settings": path})
    options = perform(lambda options: options, SegmentTrainOptions, given)
    assert given["json"]
    assert [each.name for each in [*options.clouds, *options.unlabelled]] == ["a.laz", "b.laz", "c"]
    assert (options.start.name, options.ignore, options.inputs) == ("old.zip", (0, 1, 7), ())
    assert options.class_names == {1: "floor", 2: "outer wall"}
    assert (options.steps, options.dropout_rate) == (50, 0.2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tolerence-mm = 5", "key tolerence-mm, which `pointsure distance` does not know. Did you"),
        ("min-confidence = 0.9", "It belongs under [filter]"),
        ("[distance]\n[filter]\ninvret = true", "key invret"),
        ("[distanse]\nreach-m = 1", "section distanse"),
        ("[filter]\ninvert = true", "no section [distance]"),
        ("[segment]\nseed = 1", "[segment.train]"),
        ("method = 'c2c'\ndistance-method = 'plane'", "has both"),
        ("settings = 'other.toml'", "key settings"),
        ("reach-m = 1,5", "line 1"),
        ("reach-m = 'far'", "It is set in job/s.toml"),
        ("reach-m = true", "give a number"),
        ("keep-unmatched = 'no'", "true or false"),
        ('report = "C:\\new\\report.html"', "single quotes"),
        ("report = ['a.html', 'b.html']", "one path"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, cause):
    job = ["distance", "job/a.las", "--reference", "job/reference.las", "-o", "o.las"]
    assert cause in refusal(*job, *saved(text), folder=tmp_path)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--save-settings job/s.toml", "never overwritten"),
        ("--save-settings job/b.las", "ends in .toml"),
        ("--save-settings new.toml --reach-m -1", "above 0"),
        ("--unset reach-m", "does not set"),
        ("--reference job/a.las job/b.las", "unclear what job/b.las is"),
    ],
)
def test_nothing_is_saved_after_a_refusal(tmp_path, words, cause):
    settings = saved("scan = 'a.las'\nreference = 'reference.las'\noutput = 'o.las'")
    assert cause in refusal("distance", *settings, *words.split(), folder=tmp_path)


def test_every_command_takes_settings():
    assert run_json("info", *saved("[info]\ncloud = ['a.las', 'b.las']"))["points"] == 800
    assert "--save-settings" in run("segment", "evaluate", "--help").stdout


def test_a_deeply_dotted_key_is_refused_before_it_is_parsed(tmp_path):
    for key in ("a" + ".a" * 30_000, '"a"' + '."#"' * 3000):
        assert "2,000 dots" in refusal("info", "job/a.las", *saved(f"{key} = 1"), folder=tmp_path)
    many = ", ".join(["'a.las'"] * 3000)
    assert run_json("info", *saved(f"cloud = [{many}]  # {'.' * 3000}"))["points"] == 400
