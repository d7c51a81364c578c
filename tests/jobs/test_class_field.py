"""After a reviewer corrects ``classification``, ``label`` is out of date."""

import numpy as np
import pytest
from support import plane, refusal, run_json

import pointsure
from pointsure.verdict.tally import ClassTally

LABEL = np.uint8([2, 2, 2, 6, 6, 6])
CORRECTED = np.uint8([2, 6, 6, 6, 6, 6])


def _cloud(**fields):
    return pointsure.Cloud(np.arange(6)[:, None] * [1, 0, 0], {"label": LABEL, **fields})


@pytest.mark.parametrize(
    ("fields", "choice", "kept", "warned"),
    [
        ({"classification": CORRECTED}, None, 3, True),
        ({"classification": CORRECTED}, "classification", 5, False),
        ({"classification": CORRECTED}, "label", 3, False),
        ({"classification": LABEL}, None, 3, False),
        ({"classification": 0 * LABEL}, None, 3, False),
        ({"classification": CORRECTED, "withheld": np.uint8(LABEL != CORRECTED)}, None, 3, False),
    ],
)
def test_filter_warns_of_corrections_and_follows_the_choice(tmp_path, fields, choice, kept, warned):
    pointsure.write(_cloud(**fields), path := tmp_path / "in.laz")
    options = ["--class-field", choice] if choice else []
    summary = run_json("filter", path, "--classes", 6, "-o", tmp_path / "out.laz", *options)
    assert (summary["kept"], summary["class_field"]) == (kept, choice or "label")
    assert ["disagree" in each for each in summary["run"]["warnings"]] == [True] * warned


def test_a_field_that_is_not_there_is_refused(tmp_path):
    pointsure.write(_cloud(), path := tmp_path / "in.ply")
    options = ["--classes", 6, "--class-field", "kind", "-o", tmp_path / "out.ply"]
    assert "has no kind field" in refusal("filter", path, *options, folder=tmp_path)


def test_the_table_by_class_warns_of_corrections_and_follows_the_choice():
    cloud = _cloud(classification=CORRECTED, c2c_mm=np.ones(6, np.float32))

    def points(choice):
        tally = ClassTally(cloud, choice)
        for chunk in (cloud.select(slice(2)), cloud.select(slice(2, None))):
            tally.add(chunk, chunk.fields)
        return {code: each.points for code, each in tally.classes().figures.items()}

    with pytest.warns(pointsure.PointsureWarning, match="disagree"):
        assert points(None) == {2: 3, 6: 3}
    assert points("classification") == {2: 1, 6: 5}


def test_the_report_can_take_its_classes_from_the_corrections(tmp_path):
    scan, reference, output = (tmp_path / name for name in ("scan.laz", "floor.laz", "out.laz"))
    fields = {"label": np.resize(LABEL, 900), "classification": np.resize(CORRECTED, 900)}
    pointsure.write(pointsure.Cloud(plane(30, height_m=0.004), fields), scan)
    pointsure.write(pointsure.Cloud(plane(40)), reference)
    measured = run_json("distance", scan, "--reference", reference, "-o", output)
    assert any("disagree" in each for each in measured["run"]["warnings"])
    made = run_json("report", output, "-o", tmp_path / "r.html", "--class-field", "classification")
    assert made["classes"]["field"] == "classification"
    assert made["classes"]["figures"]["6"]["points"] == 750
