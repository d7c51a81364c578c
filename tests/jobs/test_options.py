"""An option is declared once, and means the same in Python, in the terminal and in a file."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plane, refusal, run, run_json

import pointsure
from pointsure.core.options import declared
from pointsure.jobs.options import JOBS, AssessOptions, FilterOptions

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pointsure.write(pointsure.Cloud(plane(30, height_m=0.004)), "scan.laz")
    pointsure.write(pointsure.Cloud(plane(30)), "reference.laz")
    return "scan.laz", "--reference", "reference.laz"


@given(
    st.lists(st.integers(0, 255), min_size=1, max_size=5), st.sampled_from([",", ", ", ";", " "])
)
def test_a_list_is_the_same_however_it_is_given(codes, separator):
    spellings = codes, np.array(codes), separator.join(map(str, codes)), list(map(str, codes))
    for each in spellings:
        assert FilterOptions("a.laz", classes=each).classes == tuple(codes)


def test_every_job_and_the_error_model_read_a_list_alike():
    for inputs in ("Time, color", ["colour", "time"]):
        assert AssessOptions("a", reference="b", inputs=inputs).inputs == ("colour", "time")
        assert pointsure.ErrorModel(inputs=inputs)._options.inputs == ("colour", "time")


@pytest.mark.parametrize("kind", JOBS.values(), ids=JOBS)
def test_every_default_passes_its_own_check_and_no_flag_stands_twice(kind):
    options = declared(kind).values()
    for each in options:
        if not each.required and each.default is not None:
            assert each.check(each.default) == each.default
    flags = [flag for each in options for flag in each.flags]
    assert len(flags) == len(set(flags))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("reach_m", -1),
        ("tolerance_mm", float("nan")),
        ("tile_points", 1500.5),
        ("class_tolerances_mm", "2=30,2=40"),
        ("require_each", "room"),
        ("raster_fields", "z"),
    ],
)
def test_a_refusal_names_the_option_as_its_reader_types_it(pair, tmp_path, name, value):
    flag = f"--{name.replace('_', '-')}"
    typed = refusal("distance", *pair, f"{flag}={value}", folder=tmp_path)
    assert flag in typed and name not in typed
    with pytest.raises(pointsure.PointsureError, match=name) as refused:
        pointsure.distance("scan.laz", "reference.laz", **{name: value})
    assert "--" not in str(refused.value)


def test_a_job_with_an_answer_needs_no_output(pair, tmp_path):
    assert run_json("distance", *pair, "--tolerance-mm", 3, code=1)["written"] == []
    assert len(list(tmp_path.iterdir())) == 2
    assert "--output" in refusal("filter", "scan.laz", folder=tmp_path)
    assert "--reference" in refusal("distance", "scan.laz", folder=tmp_path)


def test_details_give_the_rest(pair):
    words = "distance", *pair, "--tolerance-mm", 9
    short, full = run(*words), run(*words, "--details")
    assert len(short.output.splitlines()) <= 25
    assert len(full.stdout.splitlines()) > len(short.stdout.splitlines())
    result = pointsure.distance("scan.laz", "reference.laz", tolerance_mm=9)
    assert len(result.details().splitlines()) == len(full.stdout.splitlines())
    assert "--" not in repr(result)


def test_the_small_jobs_take_and_give_results(pair, tmp_path):
    scan = (
        plane(30, height_m=0.004) * [1, 1, 0]
        + np.c_[np.zeros((900, 2)), np.repeat([2e-3, 9e-3], 450)]
    )
    measured = pointsure.distance(scan, "reference.laz", tolerance_mm=5, output="o.laz")
    kept = pointsure.filter(measured, where="c2c_mm < 5")
    assert (kept.summary.kept, len(kept.cloud)) == (450, 450)
    kept.write("kept.laz")
    assert pointsure.info("kept.laz").summary.points == pointsure.info(kept).summary.points == 450
    assert pointsure.features(kept, features="paper").cloud["planarity"].shape == (450,)
    for earlier in (measured, "o.laz"):
        assert all(path.is_file() for path in pointsure.export(earlier, tables="t").summary.written)
    assert pointsure.report("o.laz", output="r.html").summary.jobs == ["distance"]
    with pytest.raises(pointsure.PointsureError, match="gives no cloud"):
        _ = pointsure.info("o.laz").cloud
