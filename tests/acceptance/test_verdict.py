import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pointsure.acceptance.conformity import Applicability, Conformity, deciding_mm
from pointsure.acceptance.verdict import Evidence, decide

from pointsure import Cloud
from pointsure.acceptance.counts import VerdictCounts
from pointsure.acceptance.loa import level_of
from pointsure.acceptance.tally import ClassTally
from pointsure.errormodel.bound import BoundCalibration

NAN = np.nan
GOOD, BAD = (5, 1, 1, NAN), (50, 0, 1, NAN)
"""The measured distance, the chance, whether applicable, and the distance if unseen."""
STRANGE, UNSEEN = (NAN, 1, 0, NAN), (NAN, 1, 1, 200)


def likely(chance):
    return NAN, chance, 1, NAN


def verdict_of(kinds, chunks=1, **more):
    points = np.repeat(np.array(list(kinds), np.float32), list(kinds.values()), axis=0)
    counts = VerdictCounts(10)
    for part in np.array_split(points, chunks):
        fields = dict(zip(["c2c_mm", "within_tolerance", "applicable"], part.T, strict=False))
        counts.add(fields, part[:, 3])
    return counts.verdict(**more)


@pytest.mark.parametrize(
    ("counts", "result", "basis", "words"),
    [
        ({GOOD: 95, BAD: 5}, "pass", "measured", "As measured, 95.0%"),
        ({GOOD: 94, BAD: 6}, "fail", "measured", "As measured, 94.0%"),
        ({GOOD: 9499, BAD: 501}, "fail", "measured", "94.99%"),
        ({GOOD: 96, STRANGE: 4}, "pass", "measured", "at least 96.0%"),
        ({BAD: 6, STRANGE: 94}, "fail", "measured", "at most 94.0%"),
        ({likely(0.97): 100}, "pass", "estimated", "As estimated"),
        ({likely(0.93): 100}, "fail", "estimated", "As estimated"),
        ({GOOD: 50, likely(0.92): 50}, "pass", "both", "96.0%"),
        ({GOOD: 50, likely(0.875): 50}, "fail", "both", "93.8%"),
        ({GOOD: 90, STRANGE: 10}, "undecided", "both", "10 points to which no"),
        ({GOOD: 90, UNSEEN: 10}, "undecided", "both", "10 unmatched points"),
        ({STRANGE: 100}, "undecided", "estimated", "0.0% to 100.0%"),
    ],
)
def test_the_rule(counts, result, basis, words):
    verdict = verdict_of(counts)
    assert (verdict.result, verdict.basis) == (result, basis)
    assert words in verdict.reason
    assert verdict.reason.startswith("Drift was not checked.") == (basis != "measured")


@pytest.mark.parametrize("kind", [GOOD, BAD])
def test_an_objection_leaves_any_scan_undecided(kind):
    verdict = verdict_of({kind: 100}, objections=["The clouds are not registered."])
    assert (verdict.result, verdict.reason) == ("undecided", "The clouds are not registered.")


@pytest.mark.parametrize(
    ("most_share", "result", "basis"), [(0.6, "fail", "internal"), (0.99, "pass", "estimated")]
)
def test_the_scans_own_overlap_checks_drift_and_can_fail_it(most_share, result, basis):
    overlap = Evidence("internal", 0, most_share, "The passes were compared.")
    verdict = verdict_of({likely(0.97): 100}, others=[overlap])
    assert (verdict.result, verdict.basis, verdict.unchecked) == (result, basis, ())
    verdict = decide(10, [overlap], unchecked=["scale", "position"])
    assert verdict.reason.startswith("Scale and position were not checked.")


@given(st.lists(st.integers(1, 50), min_size=5, max_size=5), st.integers(1, 4))
def test_the_shares_are_stated_apart_and_add_up(sizes, chunks):
    good, bad, estimated, unseen, strange = sizes
    kinds = (GOOD, BAD, likely(0.5), UNSEEN, STRANGE)
    found = verdict_of(dict(zip(kinds, sizes, strict=True)), chunks)
    groups = (found.measured, found.estimated, found.unseen, found.not_applicable)
    assert [group.points for group in groups] == [good + bad, estimated, unseen, strange]
    assert (found.measured.within_share, found.estimated.within_share) == (good / (good + bad), 0.5)
    assert found.least_share == pytest.approx((good + estimated / 2) / sum(sizes))
    assert found.most_share - found.least_share == pytest.approx((unseen + strange) / sum(sizes))


def test_the_levels_of_accuracy():
    sizes_mm = [0, 1, 1.01, 5, 5.01, 15, 15.01, 50, 50.01, 1e6]
    assert level_of(sizes_mm).tolist() == [50, 50, 40, 40, 30, 30, 20, 20, 10, 10]


def test_decisions_rest_on_the_measurement_or_an_applicable_bound():
    fields = {
        "c2c_mm": np.array([3, NAN, NAN, 7]),
        "error_mm": np.ones(4),
        "error_p95_mm": np.full(4, 20.0),
        "applicable": np.array([1, 1, 0, 0]),
    }
    assert np.array_equal(deciding_mm(fields), [3, 20, NAN, 7], equal_nan=True)


def test_walls_meet_a_level_and_pipes_do_not():
    sizes_mm = np.repeat(np.float32([14, 60, 14, 16]), [95, 5, 94, 6])
    codes = {"classification": np.zeros(200), "label": np.repeat([2, 5], 100)}
    cloud = Cloud(np.zeros((200, 3)), codes)
    tally = ClassTally(cloud)
    tally.add(cloud, {"c2c_mm": sizes_mm})
    classes = tally.classes()
    assert classes.field == "label"
    assert {code: f.measured_level.loa for code, f in classes.figures.items()} == {2: 30, 5: 20}


def test_a_model_that_suits_under_half_of_a_scan_applies_to_none_of_it():
    calibration = BoundCalibration.learn(1.0, np.zeros(100), np.linspace(-3, 0, 100))
    ones = np.ones(3, np.float32)
    found = {"error_mm": ones, "error_p95_mm": 9 * ones, "applicable": np.uint8([1, 0, 0])}
    fields = Conformity(calibration, Applicability(1 / 3, 1.0), 1e-3).fields(found)
    assert not fields["applicable"].any()
    assert fields["within_tolerance"].max() < 1e-3
