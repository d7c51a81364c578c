"""ASPRS statements, from residuals that are known exactly."""

from dataclasses import replace

import numpy as np
import pytest
from surveys import ground, surveyed

import pointsure
from pointsure.core.errors import InputError
from pointsure.evidence.check_points.record import SurveyedPoint
from pointsure.evidence.check_points.settings import CheckPointSettings
from pointsure.evidence.check_points.standards import asprs
from pointsure.reporting.terminal import describe

EVEN_MM = [10.0, -10.0] * 15
UNSEEN = SurveyedPoint("", [0, 0, 0], None, False, False, None, None, "", "far_off")


def point(z_mm, kind="level", x_mm=0.0):
    return SurveyedPoint("", [0, 0, 0], z_mm, False, True, kind, [x_mm, 0.0, z_mm], "", None)


def stated(heights_mm=EVEN_MM, more=(), survey_mm=(5, 5), clustered=False, class_cm=2):
    classes_cm = CheckPointSettings(check_points="p.csv", asprs_class_cm=class_cm).asprs_classes_cm
    return asprs([*map(point, heights_mm), *more], survey_mm, clustered, classes_cm)


def test_a_class_is_met_when_every_condition_holds():
    found = stated()
    assert found.statements[0].startswith("This data set was tested to meet ASPRS")
    assert "for a 2 (cm) RMSE_V" in found.statements[0] and "= 1.12 (cm)." in found.statements[0]
    assert (found.classes[0].met, found.classes[0].best_cm) == (True, 1.5)


@pytest.mark.parametrize(
    ("change", "words", "best_cm"),
    [
        ({"heights_mm": EVEN_MM[1:]}, "needs 30", None),
        ({"heights_mm": [21, -21] * 15}, "RMSE", 2.5),
        ({"heights_mm": [15, -5] * 15}, "mean", 2.5),
        ({"heights_mm": [*EVEN_MM, 61]}, "over three times", 2.5),
        ({"survey_mm": (5, 10.5)}, "over half", 2.5),
        ({"survey_mm": None}, "survey_error_mm", None),
        ({"clustered": True}, "well distributed", None),
        ({"more": [UNSEEN]}, "unexplained", None),
    ],
)
def test_each_condition_alone_withholds_the_claim(change, words, best_cm):
    found = stated(**change)
    assert "tested to meet" not in found.statements[0]
    assert (found.classes[0].met, found.classes[0].best_cm) == (False, best_cm)
    assert words in found.unmet[0] and len(found.unmet) == len(stated().unmet) + 1


def test_points_that_were_set_aside_are_explained_and_do_not_count():
    aside = [replace(each, used=False, why_unused="set_aside") for each in (point(900), UNSEEN)]
    assert stated(more=aside) == stated()
    assert not stated(EVEN_MM[1:], aside).classes[0].met


def test_with_no_class_named_it_gives_the_figures_and_the_best_class():
    found = stated(heights_mm := [*EVEN_MM, 3, 70], class_cm=None)
    assert "tested to meet" not in found.statements[0] and "a 2.5 (cm)" in found.statements[0]
    assert (found.classes[0].met, found.classes[0].best_cm) == (None, 2.5)
    sizes = np.mean(heights_mm), 6.5, np.std(heights_mm, ddof=1), (7909 / 32) ** 0.5
    assert tuple(vars(found.figures[0]).values()) == pytest.approx(("z", 32, -10, 70, *sizes))


def test_the_reduced_statement_opens_with_the_class():
    statement = stated([10]).statements[0]
    assert statement.startswith("This data set was produced to meet a 2 (cm) RMSE_V")
    assert "ONLY 1 checkpoints" in statement and "does not meet" not in statement
    assert "does not meet" in stated([30]).statements[0]
    assert "produced" not in stated([10], class_cm=None).statements[0]


def test_each_test_has_its_own_class_and_the_3d_one_names_its_area():
    pairs = [point(each, "pair", 2 * each) for each in EVEN_MM]
    found = stated([], pairs, class_cm="2,1.5,3")
    assert {each.axis: each.met for each in found.classes} == {"V": True, "H": False, "3D": True}
    assert found.statements[2].endswith("RMSE_3D = 2.35 (cm) within the NVA tested area.")
    assert [each.axis for each in found.figures] == ["x", "y", "z"]
    wall = point(0, "steep", 400)
    assert [e.met for e in stated([], [*pairs, wall], class_cm=5).classes] == [True, False, False]


@pytest.mark.parametrize("given", ["", "five", 0, -1, "nan", "1,2,3,4"])
def test_a_class_that_is_no_size_is_refused(given):
    with pytest.raises(InputError, match="asprs_class_cm is"):
        CheckPointSettings(asprs_class_cm=given)


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_a_point_off_the_scan_blocks_the_claim_until_it_is_excluded(tmp_path):
    points = np.r_[surveyed(), surveyed(1) + np.array([40, 0, 0])]
    options = {"check_points": points, "survey_error_mm": 2, "asprs_class_cm": 5}
    blocked = pointsure.assess(ground(), **options)
    assert not blocked.summary.check_points.asprs.classes[0].met and "not met" in str(blocked)
    result = pointsure.assess(ground(), exclude_points=33, report=tmp_path / "r.html", **options)
    assert result.summary.check_points.asprs.classes[0].met and "not met" not in str(result)
    printed = " ".join(describe(result.summary, details=True).split())
    for text in (printed, (tmp_path / "r.html").read_text("utf-8")):
        assert "tested to meet" in text and "Std. dev." in text
