from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointsure.geometry.feature_names import CELLS, FROM_INPUT, FULL
from pointsure.reporting.pictures.axes import Axis
from pointsure.reporting.subjects.accuracy import classes_meeting
from pointsure.reporting.subjects.model import describe_feature
from pointsure.verdict.loa import LEVELS
from pointsure.verdict.tally import Classes, Level


@pytest.mark.parametrize(
    ("tolerance_mm", "levels", "sentence"),
    [
        (None, [30, 30, 20], "wall and floor meet LOA30; pipe meets LOA20"),
        (None, [30, 10, 10], "wall meets LOA30; floor and pipe do not meet LOA20"),
        (15, [30, 30, 20], "wall and floor meet 15 mm; pipe does not"),
        (15, [20, 20, 20], "no class meets 15 mm"),
        (15, [30, 40, 30], "every class meets 15 mm"),
        (15, [30, 30, None], "wall and floor meet 15 mm"),
        (15, [20, None, None], "wall does not meet 15 mm"),
    ],
)
def test_the_sentence_on_classes(tolerance_mm, levels, sentence):
    results = SimpleNamespace(
        tolerance_mm=tolerance_mm, class_name=("wall", "floor", "pipe").__getitem__
    )
    shares = dict.fromkeys(LEVELS, 0.2)
    figures = {
        code: SimpleNamespace(
            measured_level=loa and Level(1, 1, loa, shares, 0.65 + loa / 99), estimated_level=None
        )
        for code, loa in enumerate(levels)
    }
    said = classes_meeting(results, Classes("label", figures), ["measured", "estimated"])
    assert said == [f"As measured, {sentence}."]


def test_every_feature_has_words():
    for name in (*FULL, *CELLS, *(name for names in FROM_INPUT.values() for name in names)):
        assert describe_feature(name) != name


@given(st.floats(-1e7, 1e7), st.floats(0.01, 1e5))
def test_ticks_say_where_they_are(low, span):
    axis = Axis(low, low + span)
    ticks = axis.ticks(6)
    assert 2 <= len(ticks) <= 7
    for at, label in ticks:
        assert axis.at(float(label.replace("−", "-"))) == pytest.approx(at, abs=0.01)
