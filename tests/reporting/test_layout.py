"""Where labels stand, and from where the first view looks."""

import numpy as np
import pytest
import rooms
from hypothesis import given, settings
from hypothesis import strategies as st

import pointsure
from pointsure.evidence.passes.record import CrossSection, Timeline
from pointsure.reporting.pictures.charts import GapChart
from pointsure.reporting.pictures.lettering import place_labels, shared_start
from pointsure.reporting.pictures.opening import YAW, camera, opening
from pointsure.reporting.pictures.sample import draw_sample


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 40))
def test_labels_stay_on_the_picture_and_off_each_other(seed, letters):
    spots = np.random.default_rng(seed).uniform(0, [100, 60], (30, 2)).tolist()
    labels = place_labels(spots, ["x" * letters] * 30, 2, 60)
    low = np.array([(each.x, each.y - 1) for each in labels])
    high = low + np.array([1.2 * letters, 2])
    assert low.min() >= 0 and (high <= [100, 60]).all()
    assert ((low[:, None] < high) & (high[:, None] > low)).all(2).sum() == len(labels)


def test_only_whole_words_and_no_digits_are_said_once_for_all_ids():
    assert shared_start(["SITE-A-CP101", "SITE-A-CP102"]) == "SITE-A-CP"
    assert shared_start(["SITE-A-NE", "SITE-A-NW"]) == "SITE-A-"
    assert shared_start(["SITE-A-", "SITE-A-1"]) == shared_start(["SITE-A-CP101"]) == ""


def test_long_names_of_passes_stand_whole_below_their_chart():
    names = [f"north-hall-station-{number}.laz" for number in range(3)]
    chart = GapChart(Timeline(names, [3.0] * 3, [1.0] * 3))
    assert [chart.numbered[int(tick)] for _, tick in chart.columns().across] == names


def test_a_stored_section_is_captioned_by_what_it_draws():
    section = CrossSection([0, 0, 0], 89.8, [0, 1, 0, 1], [2, 2, -2, -2], [0] * 4, [0, 0, 1, 1])
    assert (section.levels_mm, section.drawn_gap_mm) == ([2, -2], 4)


@pytest.fixture(scope="module")
def storeys():
    """Three rooms of 3 m, one on the other."""
    room = rooms.box(np.random.default_rng(0), 4000)[0]
    xyz = np.concatenate([room + np.array([0, 0, z]) for z in (0, 3, 6)])
    return draw_sample([pointsure.Cloud(xyz)], len(xyz), 0, [])


@pytest.mark.parametrize(
    ("box", "least_z", "most_z"),
    [
        ([[2, 1.5, -0.1], [4, 2.5, 0.1]], 0.1, 3),
        ([[2, 1.5, 5.9], [4, 2.5, 6.1]], 6.1, 9),
        ([[2, 1.5, 6.5], [3, 2.5, 7.5]], 7, 9),  # It has vanished, and so has no points.
    ],
)
def test_the_first_view_opens_the_storey_of_its_subject(storeys, box, least_z, most_z):
    assert opening(storeys, [], 0.25) == (4.5, YAW)
    assert least_z <= opening(storeys, [np.array(box)], 0.25)[0] < most_z


def test_the_first_view_turns_to_a_subject_that_a_wall_would_hide(storeys):
    cut_z, yaw = opening(storeys, [np.array([[2, 3.9, 0.2], [4, 4.1, 2.5]])], 0.25)
    assert cut_z == 4.5 and camera(yaw)[2, 1] > 0
