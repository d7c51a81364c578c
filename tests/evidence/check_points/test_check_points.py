"""Measuring a scan at surveyed points, and fitting it to them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pointsure.evidence.check_points import control, surface
from pointsure.evidence.check_points.control import fit_control
from pointsure.evidence.check_points.placing import Placement, place
from pointsure.evidence.check_points.residuals import find_blunders, measure
from pointsure.evidence.check_points.site import Site
from pointsure.formats.survey import Survey
from pointsure.geometry.patch import Patch

RANDOM = np.random.default_rng(0)


def sheet(corner, u, v, per_m2=900, noise_m=0.002):
    count = int(per_m2 * np.linalg.norm(np.cross(u, v)))
    flat = corner + RANDOM.random((count, 2)) @ np.array([u, v], float)
    return flat + RANDOM.normal(0, noise_m, flat.shape)


def indexed(*parts):
    xyz = np.concatenate(parts)
    index = Patch.of(xyz).whole
    return index, Site.of(index, xyz[::4])


@pytest.fixture(scope="module")
def yard():
    """A floor and two walls, with a kerb, a bush, a ramp and a doubled patch."""
    return indexed(
        sheet([0, 0, 0], [6, 0, 0], [0, 6, 0]),
        sheet([0, 0, 0], [6, 0, 0], [0, 0, 3]),
        sheet([0, 0, 0], [0, 6, 0], [0, 0, 3]),
        sheet([6, 0, 0.12], [1, 0, 0], [0, 6, 0]),
        sheet([0, 6, 0], [2, 0, 0], [0, 2, 1]),
        sheet([4, 4, 0.03], [1, 0, 0], [0, 1, 0]),
        [7, 0, 0] + RANDOM.random((6000, 3)) * [2, 2, 0.6],
    )


def measured(scan, *points):
    placement = Placement(Survey.of(points, "points"), 0)
    return measure(*scan, placement, lambda xyz_m: np.full(xyz_m.shape, 2.0))


@pytest.mark.parametrize(
    ("point", "residual_mm", "kind"),
    [
        ([2, 2, -0.01], 10, "level"),
        ([2, 3, 0.49], -490, "level"),
        ([3, 2, -0.49], 490, "level"),
        ([1, 7, 0.48], 20, "level"),  # On the ramp it is vertical, and not along the normal.
        ([4.5, 4.5, 0], 15, "level"),  # Both sheets of a doubled surface count.
        ([0.02, 3, 1.5], -20, "steep"),
        ([3, -0.02, 1.5], 20, "steep"),
    ],
)
def test_residuals(yard, point, residual_mm, kind):
    found = measured(yard, point)
    assert 1000 * found.residuals_m[0] == pytest.approx(residual_mm, abs=3 if point[0] > 4 else 1.2)
    assert found.kinds[0] == kind


@pytest.mark.parametrize(
    ("point", "reason"),
    [
        ([6, 3, 0.06], surface.EDGE),
        ([0, 3, 0], surface.EDGE),
        ([8, 1, 0.2], surface.ROUGH),
        ([20, 3, 0], surface.OFF_SCAN),
    ],
)
def test_reasons(yard, point, reason):
    found = measured(yard, point)
    assert found.reasons == [reason] and not found.measured[0]


@pytest.mark.parametrize("height_m", [0.9, -7])
def test_a_point_over_or_under_the_scan_counts_however_far(yard, height_m):
    assert measured(yard, [3, 3, height_m]).residuals_m == pytest.approx([-height_m], abs=0.01)


def test_a_clean_surface_is_always_measured_and_its_error_is_right(yard):
    found = measured(yard, *np.c_[0.5 + 3 * RANDOM.random((150, 2)), np.zeros(150)])
    assert found.measured.all()
    assert np.std(found.residuals_m / found.errors_m) == pytest.approx(1, abs=0.25)


def test_blunders_stand_out_from_the_others_and_from_the_noise():
    def flagged(*values_mm):
        return np.flatnonzero(
            find_blunders(np.array(values_mm) / 1e3, np.full(len(values_mm), 3e-3))
        )

    assert list(flagged(6, 6.1, 5.9, 6, 9, 60, -300)) == [5, 6]
    assert list(flagged(6, 300)) == [1]
    assert not len(flagged(300, 310)) and not len(flagged(*RANDOM.normal(0, 40, 30)))


FLOOR = [[1, 1, 0], [5, 1, 0], [1, 5, 0], [3, 5, 0], [3, 3, 0], [5, 3, 0], [2, 2, 0]]
WALLS = [[0, 1, 1], [0, 5, 2], [0, 3, 1], [1, 0, 2], [5, 0, 1], [3, 0, 2]]


def fitted(scan, points):
    return fit_control(*scan, place(*scan, [Survey.of(points, "points")], "--control-point"))


def test_control_finds_a_rigid_motion(yard):
    turn, points = Rotation.from_rotvec([0.002, -0.003, 0.004]), np.array(FLOOR + WALLS, float)
    fit = fitted(yard, truth := turn.apply(points) + np.array([0.05, -0.08, 0.2]))
    assert not fit.free and not fit.blunders.any()
    assert abs(points @ fit.matrix_m[:3, :3].T + fit.matrix_m[:3, 3] - truth).max() < 0.0015


@pytest.mark.parametrize(("rows", "tilts"), [([4], 2), ([0, 1], 1), (range(7), 0)])
def test_control_on_a_floor_moves_only_what_it_fixes(yard, rows, tilts):
    fit = fitted(yard, np.array(FLOOR)[list(rows)] + np.array([0, 0, -0.04]))
    assert {"east", "north", "heading"} <= set(fit.free) and "height" not in fit.free
    assert len(fit.free) == 3 + tilts
    corners = np.array([[0, 0, 0], [9, 0, 0], [0, 8, 3]])
    moves = corners @ (fit.matrix_m[:3, :3] - np.eye(3)).T + fit.matrix_m[:3, 3]
    np.testing.assert_allclose(moves, [[0, 0, -0.04]] * 3, atol=0.003)


def test_a_wrong_control_point_does_not_tilt_the_scan(yard):
    points = np.array(FLOOR, float) + np.array([0, 0, 30])
    points[1, 2] += 0.1
    fit = fitted(yard, points)
    assert list(np.flatnonzero(fit.blunders)) == [1]
    assert 1000 * fit.after.residuals_m == pytest.approx([0, -100, 0, 0, 0, 0, 0], abs=1.5)


def test_good_control_points_are_seldom_taken_for_blunders():
    """A fit without the outermost of a few points misses it by much more than the others."""
    random, flagged = np.random.default_rng(0), 0
    for _ in range(100):
        design = np.c_[np.zeros((6, 2)), np.ones(6), random.uniform(-2, 2, (6, 2)), np.zeros(6)]
        gaps_m = random.normal(0, 0.005, 6)
        flagged += control._solve(design, gaps_m, np.arange(6), np.full(6, 0.003))[2].any()
    assert flagged <= 3
