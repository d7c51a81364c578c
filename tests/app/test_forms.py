"""The forms come from the options, and a filled one gives the job what its command would."""

import shlex
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointsure.app import forms
from pointsure.app.filled import FormError, field_at_fault, read_form
from pointsure.app.folder import Folder
from pointsure.cli.app import app as command
from pointsure.core.options import Option, declared
from pointsure.core.values import POSITIVE, Clouds
from pointsure.formats.gis.qml import style_path
from pointsure.jobs.options import JOBS, AssessOptions, JobOptions, Writing


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("forms")
    (root / "tiles").mkdir()
    for name in (
        "a.laz",
        "-b.laz",
        "it's $HOME.laz",
        "m.zip",
        "old.laz",
        "old.laz.json",
        "tiles/1.laz",
    ):
        (root / name).touch()
    return Folder(root)


def fields(form, folded):
    return {f.name: f for group in form.groups if group.folded == folded for f in group.fields}


def parsed_by_the_command(line):
    words, leaf = shlex.split(line)[1:], command
    while hasattr(leaf, "commands"):
        leaf = leaf.commands[words.pop(0)]
    typed = leaf.make_context("pointsure", words).params
    given = {name: each for name, each in typed.items() if each not in (None, ())}
    return {n: leaf.options[n].parse(e) if isinstance(e, str) else e for n, e in given.items()}


def faults(job, folder, **values):
    with pytest.raises(FormError) as raised:
        read_form(job, values, folder)
    return raised.value.messages


@pytest.mark.parametrize("job", JOBS)
def test_a_form_has_every_option_and_shows_few_at_first(job):
    form, options = forms.form_of(job), declared(JOBS[job])
    first, folded = fields(form, False), fields(form, True)
    assert sorted([*first, *folded]) == sorted(options.keys() - {"scheduler"})
    assert {name for name, each in options.items() if each.required} <= first.keys()
    assert 0 < len(first) <= 7
    labels = [each.label for each in (first | folded).values()]
    assert len(set(labels)) == len(labels)


def test_a_new_job_gets_its_form_from_its_options_alone(monkeypatch):
    @dataclass(frozen=True)
    class Sweep(Writing, JobOptions):
        """Sweep a floor."""

        scan: Annotated[str, Option(Clouds(), "The scan.", is_argument=True)]
        _: KW_ONLY
        broom_width_m: Annotated[float, Option(POSITIVE, "How wide it is.")] = 0.4

    monkeypatch.setitem(forms.KINDS, "sweep", Sweep)
    form = forms.form_of("sweep")
    broom, output = fields(form, True)["broom_width_m"], fields(form, False)["output"]
    assert (form.title, form.is_main, output.ending) == ("Sweep", True, ".laz")
    assert (broom.label, broom.unit, broom.usual) == ("Broom width", "m", "0.4")


@pytest.mark.parametrize(
    ("job", "values"),
    [
        ("assess", {"scan": ["a.laz", "it's $HOME.laz"], "reference": ["tiles", "old.laz"]}),
        ("assess", {"scan": "a.laz", "class_names": "1=a b,2=c", "classes": "2, 6", "seed": ""}),
        ("change", {"after": "old.laz", "before": "a.laz", "register": True, "lod": "m3c2"}),
        ("filter", {"cloud": "a.laz", "output": "o.laz", "where": ["-2 < z < 3", "", "x > 1"]}),
        ("train", {"pair": ["a.laz", "old.laz", "tiles", "a.laz"], "output": "o.zip"}),
        ("segment_predict", {"cloud": "a.laz", "model": "m.zip", "method": "mc"}),
        ("report", {"cloud": ["old.laz"], "output": "r.html", "title": '--help "me"; $(x)'}),
    ],
)
def test_the_command_repeats_the_run(job, values, folder):
    filled = read_form(job, values, folder)

    def checked(arguments):
        options = vars(JOBS[job].of(arguments))
        return {n: list(each) if isinstance(each, tuple) else each for n, each in options.items()}

    assert checked(parsed_by_the_command(filled.command)) == checked(filled.arguments)


def test_a_name_that_looks_like_an_option_stays_a_file(folder):
    filled = read_form("distance", {"scan": "-b.laz", "reference": "-b.laz"}, folder)
    assert parsed_by_the_command(filled.command) == dict.fromkeys(filled.arguments, ("./-b.laz",))


@given(
    st.sampled_from(sorted(declared(AssessOptions))), st.text("019.,-e=/ anift\n\0é", max_size=8)
)
def test_any_text_is_taken_or_gets_a_message(folder, name, text):
    try:
        filled = read_form("assess", {"scan": "a.laz", name: text}, folder)
    except FormError as error:
        assert all(error.messages.values())
    else:
        assert isinstance(AssessOptions.of(filled.arguments), AssessOptions)


def test_each_wrong_field_gets_its_own_message(folder):
    wrong = {"tolerance_mm": "2,5", "check_points": "absent.csv", "report": "r.laz"}
    wrong |= {"output": "absent/o.laz", "accuracy": "high"}
    assert faults("assess", folder, **wrong).keys() == {"scan", *wrong}
    assert faults("assess", folder, scan="a.laz", cell_m="1").keys() == {"cell_m"}
    assert faults("filter", folder, cloud="a.laz").keys() == {"output"}
    assert faults("filter", folder, cloud="a.laz", output="./a.laz").keys() == {"output"}
    assert faults("train", folder, pair=["a.laz", ""], output="o.zip").keys() == {"pair"}
    assert faults("change", folder, before=["a.laz", "old.laz"], after="a.laz").keys() == {"before"}


def test_a_settings_file_fills_the_form_but_names_no_cluster(folder):
    (folder.root / "s.toml").write_text("scan = 'a.laz'\noutput = 'old.laz'")
    filled = read_form("assess", {"settings": "s.toml"}, folder)
    assert filled.replaces == ["old.laz", "old.laz.json"]
    (folder.root / "s.toml").write_text("scan = 'a.laz'\nscheduler = 'none'")
    assert "settings" in faults("assess", folder, settings="s.toml")


def test_it_knows_what_an_output_would_replace(folder):
    def replaces(output):
        return read_form("clean", {"scan": "a.laz", "output": output}, folder).replaces

    assert replaces("new.laz") == replaces("old") == []
    assert replaces("tiles/../old.laz") == ["old.laz", "old.laz.json"]
    assert replaces("tiles") == ["tiles/1.laz"]
    style_path(folder.root / "old.copc.laz").touch()
    assert replaces("old.copc.laz") == [style_path(Path("old.copc.laz")).name]
    (folder.root / "pointsure-demo").mkdir()
    (folder.root / "pointsure-demo/report.html").touch()
    assert read_form("demo", {}, folder).replaces == ["pointsure-demo/report.html"]


def test_a_message_of_the_job_goes_to_the_field_that_it_names_first():
    values = {"scan": ["a.laz"], "reference": ["ref-a.laz"], "output": "a.laz-2.laz"}
    for message, name in {
        f"ref-a.laz is in feet. Give {forms.spelling('units')}.": "reference",
        f"{forms.spelling('passes')} is wrong for a.laz.": "passes",
        "a.laz-2.laz is read-only.": "output",
        "The disk is full.": "",
    }.items():
        assert field_at_fault("assess", values, message) == name
