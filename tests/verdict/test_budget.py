"""The budget and the decision, on findings that are made up."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from pointsure.verdict.accuracies import ACCURACIES, INCLUDED
from pointsure.verdict.budget import Ledger
from pointsure.verdict.decision import Share, decide
from pointsure.verdict.findings import ALL_WAYS, HEIGHT, Offset, Readings, Scatter, Suspicion
from pointsure.verdict.tails import SIGMAS_95, Exact, Normal

COUNT, TOLERANCE_MM = 40, np.float32(10)
UP = np.tile(np.float32([0, 0, 1]), (COUNT, 1))
PLACING = INCLUDED["absolute"] - {"local"}
RANKS = {"fail": 0, "undecided": 1, "pass": 2}


def noise(sigma_mm, source="model"):
    size_mm = np.full(COUNT, SIGMAS_95 * sigma_mm, np.float32)
    return Scatter(
        source=source,
        parts=frozenset({"local"}),
        tail=Normal(),
        sizes_mm=Readings(size_mm, size_mm, size_mm),
        bounds={"local": ALL_WAYS},
        normals=UP,
    )


def offset(vector_mm, ways=ALL_WAYS, source="points"):
    vectors_mm = np.tile(np.float32(vector_mm), (COUNT, 1))
    bounds = dict.fromkeys(PLACING, ways)
    return Offset(
        source=source, parts=PLACING, least_mm=vectors_mm, best_mm=vectors_mm, bounds=bounds
    )


def chances(findings, accuracy="absolute"):
    return Ledger(findings, COUNT, TOLERANCE_MM).add_up(accuracy).chances


def result(findings, accuracy="absolute"):
    least, _, most = chances(findings, accuracy)
    return decide([Share(least.mean(), most.mean())])


@st.composite
def findings(draw, source):
    """Any finding, of any size."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    scale_mm = draw(st.sampled_from([0.5, 3, 8, 40]))
    sizes_mm = Readings(*np.sort(random.exponential(scale_mm, (3, COUNT)), axis=0).astype("f4"))
    kind = draw(st.sampled_from(["noise", "measured", "offset", "drift", "suspicion"]))
    if kind == "noise":
        return replace(noise(0, source), sizes_mm=sizes_mm)
    if kind == "measured":
        parts = INCLUDED["absolute"]
        return replace(noise(0, source), sizes_mm=sizes_mm, tail=Exact(), parts=parts)
    if kind == "suspicion":
        odds = Readings(*np.sort(random.random(3)))
        return Suspicion(
            source=source, parts=PLACING, sizes_mm=sizes_mm, heights_mm=sizes_mm, chances=odds
        )
    moved = offset(random.normal(0, scale_mm, 3), draw(st.integers(0, 3)), source)
    moved = replace(moved, least_mm=moved.best_mm * np.float32(random.random()))
    if kind == "drift" and source == "a":  # A scan has one set of passes.
        bounds = {"drift": ALL_WAYS}
        return replace(moved, parts=frozenset(bounds), bounds=bounds, between_passes=True)
    return moved


LEDGERS = st.tuples(*map(findings, "abcd")).map(list)


@pytest.mark.parametrize(("across_mm", "along_mm"), [(0, 0), (5, 0), (0, 8), (4, 6), (12, 0)])
def test_the_parts_add_as_displacements_do(across_mm, along_mm):
    room_mm = np.sqrt(100 - along_mm**2)
    wanted = norm.cdf(room_mm, across_mm, 3) - norm.cdf(-room_mm, across_mm, 3)
    for reading in chances([noise(3), offset([along_mm, 0, across_mm])]):
        assert reading == pytest.approx(wanted, abs=0.01)


def test_what_nothing_bounds_counts_against_a_pass_and_never_towards_a_fail():
    assert np.isnan(chances([]).best).all()
    assert [result([], each) for each in ACCURACIES] == ["undecided"] * 4
    assert [result([each]) for each in (noise(1), offset([0, 0, 1]))] == ["undecided"] * 2
    assert [result([each]) for each in (noise(9), offset([0, 0, 11]))] == ["fail"] * 2
    assert result([noise(1), offset([0, 0, 1])]) == "pass"


def test_heights_pass_only_the_vertical():
    heights = [noise(1), offset([0, 0, 1], HEIGHT)]
    assert (result(heights, "vertical"), result(heights)) == ("pass", "undecided")
    assert not Ledger(heights, COUNT, TOLERANCE_MM).cover("absolute").controlled.any()


@settings(max_examples=100)
@given(LEDGERS, st.permutations(range(4)), st.sampled_from(ACCURACIES))
def test_order_does_not_matter_and_the_best_lies_in_the_range(listed, order, accuracy):
    least, best, most = found = chances(listed, accuracy)
    np.testing.assert_array_equal(found, chances([listed[n] for n in order], accuracy))
    assert (least <= most).all() and not (best < least).any() and not (best > most).any()


@settings(max_examples=100)
@given(LEDGERS, findings("e"), st.sampled_from(ACCURACIES))
def test_more_evidence_of_a_fault_never_improves_a_result(listed, more, accuracy):
    together = result([*listed, more], accuracy)
    if "fail" in (result(listed, accuracy), result([more], accuracy)):
        assert together == "fail"


@settings(max_examples=100)
@given(LEDGERS, st.floats(0, 15), st.floats(1, 3))
def test_a_larger_fault_never_improves_a_result(listed, size_mm, factor):
    small, large = (
        result([*listed[1:], offset([0, 0, size], source="e")])
        for size in (size_mm, factor * size_mm)
    )
    assert RANKS[large] <= RANKS[small]


@pytest.mark.parametrize(
    ("shares", "wanted"),
    [
        ([Share(0.95, 0.95)], "pass"),
        ([Share(0.9499, 0.9499)], "fail"),
        ([Share(0.9, 0.99)], "undecided"),
        ([Share(0.99, 1), Share(0.9, 0.94)], "fail"),
        ([Share(0.99, 1), Share(0, 1, required=False)], "pass"),
        ([Share(0.99, 1), Share(0.85, 0.85, required=False)], "pass"),
        ([Share(0.99, 1), Share(0.7, 0.7, required=False, points=1000)], "fail"),
        ([Share(0.99, 1), Share(0.7, 0.7, required=False, points=10)], "pass"),
        ([], "undecided"),
    ],
)
def test_the_decision(shares, wanted):
    assert decide(shares) == decide(shares[::-1]) == wanted
