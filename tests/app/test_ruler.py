"""The ruler claims no more than the points' own fields show."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointsure.app.ruler import Assurance, End, measure_between

BOUNDED = {"error_p95_mm": 4.0, "controlled": 1, "applicable": 1, "outlier": 0}


def measured(fields, accuracy="absolute", **assurance):
    first, second = End((5e5, 6e6, 10), BOUNDED), End((5e5 + 3, 6e6 + 4, -2), fields)
    return measure_between(first, second, Assurance(accuracy, **assurance))


@pytest.mark.parametrize("accuracy", ["absolute", "relative"])
def test_bounded_ends_give_the_sum_of_their_bounds(accuracy):
    found = measured(BOUNDED | {"error_p95_mm": 7.0}, accuracy)
    assert (found.distance_m, found.horizontal_m, found.vertical_m) == (13, 5, -12)
    assert (found.u95_mm, found.is_bounded, found.doubts) == (11, True, {})


@pytest.mark.parametrize(
    ("fields", "accuracy", "u95_mm", "doubts"),
    [
        (BOUNDED, "local", 8, {"local"}),
        (BOUNDED, None, 8, {"unknown_accuracy"}),
        (BOUNDED | {"controlled": 0}, "absolute", 8, {"uncontrolled"}),
        ({"error_p95_mm": 4.0}, "absolute", 8, {"uncontrolled"}),
        ({"measured_error_mm": 2.0, "controlled": 1}, "absolute", 6, {"partial"}),
        ({"noise_mm": 3.0, "position_sigma_mm": 4.0}, "absolute", 13.8, {"partial"}),
        ({"c2c_mm": 1.0}, "absolute", None, {"no_bound"}),
        (BOUNDED | {"error_p95_mm": math.nan}, "absolute", None, {"no_bound"}),
        (BOUNDED | {"error_p95_mm": None}, "local", None, {"no_bound"}),
        (BOUNDED | {"applicable": 0}, "absolute", None, {"not_applicable"}),
        (BOUNDED | {"outlier": 2}, "absolute", None, {"outlier"}),
    ],
)
def test_what_is_not_bounded_is_said(fields, accuracy, u95_mm, doubts):
    found = measured(fields, accuracy)
    assert found.u95_mm == (u95_mm and pytest.approx(u95_mm))
    assert not found.is_bounded and found.doubts.keys() == doubts


def test_bounds_for_heights_serve_only_the_height():
    found = measured(BOUNDED, "vertical")
    assert (found.u95_mm, found.vertical_u95_mm, list(found.doubts)) == (None, 8, ["vertical"])


def test_a_design_bounds_no_error_and_an_assumed_unit_is_said():
    found = measured(BOUNDED, against_design=True, unit_assumed=True)
    assert (found.u95_mm, found.doubts.keys()) == (None, {"design", "unit_assumed"})


@given(*[st.tuples(*[st.floats(-1, 1)] * 3)] * 4)
def test_the_bound_holds_whichever_way_the_ends_err(first, second, first_error, second_error):
    def scanned(place, error):
        moved = tuple(p + e / 100 for p, e in zip(place, error, strict=True))
        return End(moved, BOUNDED | {"error_p95_mm": 10 * math.hypot(*error)})

    ends = scanned(first, first_error), scanned(second, second_error)
    found = measure_between(*ends, Assurance("relative"))
    assert 1000 * abs(found.distance_m - math.dist(first, second)) <= found.u95_mm + 1e-9
