"""Unseen is not wrong, and wrong is not unseen."""

import numpy as np
import pytest
from support import real

import pointsure
from pointsure.core.fields import MATCHED, OUT_OF_REACH, UNSEEN
from pointsure.evidence.reference.matching import doubled_limit_m, match
from pointsure.evidence.reference.references import CloudReference, MeshReference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.tree import build_tree
from pointsure.simulate.hall import Hall


def plane(spacing_m, seed=0, noise_m=0.0, side_m=0.45):
    random = np.random.default_rng(seed)
    side = round(side_m / spacing_m) + 1
    plan = np.indices((side, side)).reshape(2, -1).T + random.uniform(-0.3, 0.3, (side**2, 2))
    return np.c_[plan * spacing_m, random.normal(0, noise_m, side**2)]


def cloud(xyz):
    return CloudReference(PointIndex.of(build_tree(xyz)))


def square(width_m=0.45):
    corners = np.array([[0, 0, 0], [width_m, 0, 0], [width_m, 0.45, 0], [0, 0.45, 0]])
    return MeshReference.of(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def measure(scan, reference, tolerance_mm=None):
    patch, settings = Patch.of(scan), MatchSettings()
    distance_m, status = match(
        patch.tree, patch.own, patch.whole, reference, settings, tolerance_mm=tolerance_mm
    )
    return 1000 * patch.by_row(distance_m), patch.by_row(status)


FLOORS = {"cloud": lambda: cloud(plane(0.003, 9)), "mesh": square}
either = pytest.mark.parametrize("floor", FLOORS.values(), ids=FLOORS)


@either
def test_noise_far_above_the_spacing_keeps_its_tails(floor):
    distance_mm, status = measure(plane(0.003, noise_m=0.015), floor())
    assert np.mean(status == MATCHED) > 0.995
    assert np.percentile(distance_mm[status == MATCHED], 95) == pytest.approx(1.96 * 15, rel=0.02)


@either
def test_a_doubled_wall_is_an_error(floor):
    wall = plane(0.004)
    distance_mm, status = measure(np.r_[wall, wall + np.r_[0, 0, 0.04]], floor(), 20)
    assert np.mean(status == MATCHED) > 0.99
    assert np.median(distance_mm[len(wall) :]) == pytest.approx(40, abs=0.1)


@either
def test_the_far_side_of_a_wall_is_unseen(floor):
    wall = plane(0.004)
    status = measure(np.r_[wall, wall + np.r_[0, 0, 0.15]], floor())[1]
    assert np.mean(status[: len(wall)] == MATCHED) > 0.99
    assert (status[len(wall) :] == UNSEEN).all()


@either
def test_a_stack_of_unseen_shelves_is_not_noise(floor):
    shelves = [plane(0.004) + np.r_[0, 0, height_m] for height_m in (0.2, -0.2, 0.1, 0)]
    assert (measure(np.concatenate(shelves), floor())[1][: len(shelves[0])] == UNSEEN).all()


@either
def test_outliers_and_shifted_patches_are_errors(floor):
    scan = plane(0.004)
    shifted = (abs(scan[:, :2] - 0.2) < 0.1).all(1)
    scan[shifted, 2] = 0.03
    outliers = np.flatnonzero(~shifted)[1000:-1000:700]
    scan[outliers, 2] = -0.02
    status = measure(np.r_[scan, [[0.2, 0.2, 0.6]]], floor(), 20)[1]
    assert (status[:-1][shifted] == MATCHED).all()
    assert (status[outliers] == MATCHED).all()
    assert status[-1] == OUT_OF_REACH


@pytest.mark.parametrize("half", [lambda: cloud(plane(0.003)[: 151 * 67]), lambda: square(0.2)])
def test_what_lies_past_the_reference_is_out_of_reach(half):
    scan = plane(0.004, 1, noise_m=0.001)
    status = measure(scan, half())[1]
    assert np.mean(status[scan[:, 0] < 0.18] == MATCHED) > 0.99
    assert (status[scan[:, 0] > 0.22] == OUT_OF_REACH).all()


@pytest.mark.parametrize("scale", [0.02, 1, 20])
@pytest.mark.parametrize(("gap_mm", "expected"), [(50, MATCHED), (300, UNSEEN)])
def test_doubling_is_told_from_a_far_side_at_any_scale(scale, gap_mm, expected):
    wall = plane(0.04, side_m=4)
    scan, reference = np.r_[wall, wall + np.r_[0, 0, gap_mm / 1000]], plane(0.02, 9, side_m=4)
    patch, settings = Patch.of(scale * scan), MatchSettings(reach_m=0.5 * scale)
    reference = cloud(scale * reference)
    found = match(patch.tree, patch.own, patch.whole, reference, settings, tolerance_mm=25 * scale)
    status = patch.by_row(found.status)
    assert np.mean(status[len(wall) :] == expected) > 0.99


@pytest.mark.parametrize(
    ("side_m", "spacing_m", "tolerance_mm", "least_mm", "most_mm"),
    [
        (0.2, 0.002, None, 10, 12),
        (0.2, 0.002, 0.5, 5, 5),
        (10, 0.03, None, 80, 80),
        (10, 0.03, 30, 80, 80),
        (10, 0.03, 100, 250, 250),
        (50, 0.3, None, 450, 700),
    ],
)
def test_the_doubled_limit(side_m, spacing_m, tolerance_mm, least_mm, most_mm):
    limit_m = doubled_limit_m(cloud(plane(spacing_m, side_m=side_m)), tolerance_mm)
    assert least_mm <= round(1000 * limit_m, 6) <= most_mm


def test_the_rim_of_a_simulated_hall_makes_no_false_failures():
    scan = Hall(0).scan(60_000)
    x, true_mm = scan.xyz[:, 0], scan.fields["true_error_mm"]
    distance_mm, status = measure(scan.xyz, cloud(Hall(0).reference(600_000).xyz), 30)
    assert not ((status == MATCHED) & (x > 6.95) & (distance_mm > 30) & (true_mm < 20)).any()
    assert (status[x > 7.05] == OUT_OF_REACH).all()
    assert np.mean(status[(x < 6.9) & (true_mm > 30)] == MATCHED) > 0.98


def test_errors_beside_a_rim_that_is_not_convex_are_kept():
    floor, scan = plane(0.01, 9, side_m=2), plane(0.015, noise_m=0.001, side_m=2)
    past_m = (scan[:, :2] - 1).min(1)
    shifted = (abs(scan[:, :2] - [0.75, 1.5]) < 0.15).all(1)
    scan[shifted, 2] = 0.04
    outliers = [[0.98, 1.2, 0.05], [-0.05, 1, 0]]
    status = measure(np.r_[scan, outliers], cloud(floor[floor[:, :2].min(1) < 1]), 20)[1]
    corner = (scan[:, :2] < 1.1).all(1)
    assert (status[:-2][(past_m > 0.02) & ~corner] == OUT_OF_REACH).all()
    assert (status[:-2][past_m < -0.05] == MATCHED).all()
    assert (status[-2:] == MATCHED).all()


def test_a_sparse_reference_still_saw_the_surface():
    assert (measure(plane(0.004), cloud(plane(0.05)))[1] == MATCHED).all()


def test_offsets_and_sides_by_hand():
    turn = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]])
    corners = np.array([[0, 0, 0], [4, 0, 0], [4, 1, 0.0]]) @ turn
    spots = np.array([[3, 0.5, 0.02], [2, -0.3, -0.4]]) @ turn
    mesh = MeshReference.of(corners, np.array([[0, 1, 2]]))
    expected = np.array([[0, 0, -0.02], [0, 0.3, 0.4]]) @ turn
    np.testing.assert_allclose(mesh.offsets(spots, 1), expected, atol=1e-6)
    np.testing.assert_allclose(mesh.surface(spots).signed_m, [0.02, -0.5], atol=1e-6)
    surface = cloud(plane(0.05)).surface(spots)
    np.testing.assert_allclose(surface.height_m * surface.normal[:, 2], [0.02, -0.4], atol=1e-6)


@pytest.mark.parametrize(
    ("pair", "axis", "side"), [("motorcycle", 0, 1), ("motorcycle", 2, -1), ("bunny", 0, -1)]
)
def test_half_a_real_reference_measures_what_the_whole_does(pair, axis, side):
    scan, whole = (pointsure.read(real(f"pairs/{pair}/{n}.laz")).xyz for n in ("scan", "reference"))
    half = whole[side * (whole[:, axis] - np.median(scan[:, axis])) < 0]
    (half_mm, half_status), (whole_mm, status) = (measure(scan, cloud(r)) for r in (half, whole))
    kept = half_status == MATCHED
    assert 0.47 < kept.mean() < 0.52
    expected_mm = np.percentile(whole_mm[kept & (status == MATCHED)], 95)
    assert np.percentile(half_mm[kept], 95) == pytest.approx(expected_mm, rel=0.02)
